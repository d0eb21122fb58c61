//! Reads an episode's log: what it covered, and what its scripts were looking for.

use std::collections::{BTreeSet, HashSet};

use super::agenda::Gain;
use super::aim::Aim;
use super::events::{self, Event};
use super::markup::markup_for;
use crate::symbolic::{Entry, Instrumented, Logged, Operand, Operation, Site};

/// The log of one task.
pub(super) struct Log {
    pub(super) time: u64,
    /// The extension's page or worker that it ran in. `None` for a content script.
    pub(super) page: Option<String>,
    pub(super) entries: Vec<Entry>,
}

#[derive(Clone)]
pub(super) struct Coverage<'a> {
    sites: &'a [Site],
    /// For each site, the aims whose paths pass through its function.
    aims_at: Vec<Vec<usize>>,
    pub(super) is_reached: Vec<bool>,
    /// Each site with the truth of its result.
    covered: HashSet<(usize, bool)>,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(instrumented: &'a Instrumented, aims: &[Aim]) -> Self {
        let aims_at = |site: &Site| {
            let passes =
                |&at: &usize| aims[at].passes_through(instrumented.path_of(site), site.function);
            (0..aims.len()).filter(passes).collect()
        };
        Self {
            sites: &instrumented.sites,
            aims_at: instrumented.sites.iter().map(aims_at).collect(),
            is_reached: vec![false; aims.len()],
            covered: HashSet::new(),
        }
    }

    pub(super) fn add(&mut self, log: &Log) -> Gain {
        let mut gain = Gain::Nothing;
        for entry in &log.entries {
            if self.covered.insert((entry.site, entry.result.is_truthy())) {
                let is_on_path = self.is_on_path(entry.site);
                gain = gain.max(if is_on_path { Gain::NewCodeOnPath } else { Gain::NewCode });
            }
        }
        gain
    }

    /// The numbers of those that have not been reached.
    pub(super) fn open_aims(&self) -> impl Iterator<Item = usize> {
        (0..self.is_reached.len()).filter(|&aim| !self.is_reached[aim])
    }

    pub(super) fn is_new(&self, log: &Log) -> bool {
        log.entries.iter().any(|it| !self.covered.contains(&(it.site, it.result.is_truthy())))
    }

    pub(super) fn has_gone_both_ways(&self, site: usize) -> bool {
        [true, false].into_iter().all(|way| self.covered.contains(&(site, way)))
    }

    /// The conditions on the way to a leak that has not been reached which always came out the same.
    pub(super) fn one_way_conditions(&self) -> impl Iterator<Item = &'a Site> {
        let has_gone = |at, way| self.covered.contains(&(at, way));
        self.sites.iter().enumerate().filter_map(move |(at, site)| {
            let is_open = site.operation.is_condition() && self.is_on_path(at);
            (is_open && has_gone(at, true) != has_gone(at, false)).then_some(site)
        })
    }

    /// Whether a leak that has not been reached yet passes through the site's function.
    pub(super) fn is_on_path(&self, site: usize) -> bool {
        self.aims_at.get(site).into_iter().flatten().any(|&aim| !self.is_reached[aim])
    }

    /// The selectors with which content scripts found nothing.
    pub(super) fn missing_elements(&self, logs: &[Log]) -> BTreeSet<String> {
        let is_empty = |result: &Logged| !result.is_truthy() || *result == Logged::List(Vec::new());
        let selector = |(entry, site): (&Entry, &Site)| {
            let Operation::Method(method) = site.operation else { return None };
            let argument = entry.operands.last()?.text().filter(|_| is_empty(&entry.result))?;
            let selector = match method {
                "querySelector" | "querySelectorAll" | "closest" | "getElementsByTagName" | "$" => {
                    argument.to_owned()
                }
                "getElementById" => format!("#{argument}"),
                "getElementsByClassName" => format!(".{}", argument.replace(' ', ".")),
                _ => return None,
            };
            markup_for(&selector).map(|_| selector)
        };
        self.in_content_scripts(logs).filter_map(selector).collect()
    }

    /// The events that content scripts listen or test for, each with the site that shows it.
    pub(super) fn awaited_events(&self, logs: &[Log]) -> Vec<(usize, Event)> {
        let events = |(entry, site): (&Entry, &Site)| {
            let compared = |subject: &Site, value: &Logged| match &subject.operands[0] {
                Operand::Named(property) => Some(events::presses_of(property, value.value()?)),
                _ => None,
            };
            let events = match site.operation {
                Operation::Method("addEventListener" | "on") => {
                    let types = entry.operands.iter().find_map(Logged::text)?.split(' ');
                    types.flat_map(events::heard_by).collect()
                }
                Operation::Binary(_) => compared(site, entry.operands.get(1)?)?,
                Operation::Case(distance) => {
                    compared(&self.sites[entry.site - distance], &entry.result)?
                }
                _ => return None,
            };
            Some(Vec::from_iter(events.into_iter().map(|event| (entry.site, event))))
        };
        self.in_content_scripts(logs).filter_map(events).flatten().collect()
    }

    fn in_content_scripts<'l>(
        &'l self,
        logs: &'l [Log],
    ) -> impl Iterator<Item = (&'l Entry, &'l Site)> {
        let entries = logs.iter().filter(|log| log.page.is_none()).flat_map(|log| &log.entries);
        entries.map(|entry| (entry, &self.sites[entry.site]))
    }
}
