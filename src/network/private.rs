//! The same comparison with only one question: does anything of a private window get out?

use std::collections::{BTreeMap, BTreeSet};

use super::Setup;
use super::compare::Comparison;
use super::flow::Flow;
use super::laboratory::Laboratory;
use super::recording::Recording;
use super::sighting::coverage;
use crate::Error;
use crate::browser::Mode;
use crate::finding::{Evidence, Store};
use crate::package::Package;
use crate::trace::{Breach, Window};

/// What a package lets out of private windows, and what it sends for normal ones.
#[derive(Debug, Default)]
pub(crate) struct Outflow {
    pub(crate) breaches: Vec<Breach>,
    pub(crate) notes: Vec<String>,
    /// Each as the sentence that would report its loss.
    normal: BTreeSet<String>,
}

pub(crate) fn private_outflow(package: &Package, setup: &Setup) -> Result<Outflow, Error> {
    find(&mut Laboratory::in_browser(package, setup))
}

fn find(laboratory: &mut Laboratory) -> Result<Outflow, Error> {
    let same = laboratory.inputs.clone();
    let changed = same.changing_markers(|marker| marker.mode == Mode::Private);
    let first = laboratory.run(&same, "with the first input")?;
    let (markers, first) = (laboratory.markers_in(&first), first.recording);
    let is_explained = coverage(markers.iter().map(|(_, hit)| (hit.flow, &hit.range)));

    let mut runs: [Vec<Recording>; 2] = Default::default();
    let mut changes = Vec::new();
    let plan = [
        (1, &changed, "with private data changed"),
        (0, &same, "with the first input again"),
        (1, &changed, "with private data changed again"),
    ];
    for (side, inputs, purpose) in plan.into_iter().filter(|_| !first.flows.is_empty()) {
        runs[side].push(laboratory.run(inputs, purpose)?.recording);
        let comparison = Comparison {
            same: &Vec::from_iter([&first].into_iter().chain(&runs[0])),
            changed: &Vec::from_iter(&runs[1]),
            is_constant: &|word| laboratory.is_constant(word),
        };
        changes = comparison.changes(&is_explained);
        if changes.is_empty() {
            break;
        }
    }

    let mut found = BTreeMap::<_, BTreeSet<_>>::new();
    let mut add = |flow: &Flow, part: &str, marker: &[u8], form: &str| {
        let found_in = format!("a message to {}", flow.site);
        let marker = String::from_utf8_lossy(marker).into_owned();
        let evidence =
            Evidence { part: part.into(), marker, found_in, form: form.into(), residue: false };
        found.entry((flow.call.is_none(), flow.call.clone())).or_default().insert(evidence);
    };
    let mut normal = BTreeSet::new();
    for (marker, hit) in &markers {
        let (flow, part) = (&first.flows[hit.flow], marker.kind.description());
        if marker.mode == Mode::Private {
            let form = super::leak::form_name(Some(hit.form), flow.field_at(hit.range.start));
            add(flow, part, same.markers.word(*marker).as_bytes(), form);
        } else {
            let site = same.markers.blank(&flow.site);
            normal.insert(format!(
                "{site} no longer gets the {part} of the normal window in phase {}",
                marker.phase + 1
            ));
        }
    }
    for change in &changes {
        add(&first.flows[change.flow], "data", &change.values[0], Evidence::BY_TWIN);
    }
    let is_normal = |flow: &&Flow| flow.moment.is_some_and(|it| it.window == Window::Normal);
    let sites = first.flows.iter().filter(is_normal).map(|flow| same.markers.blank(&flow.site));
    normal.extend(sites.map(|site| format!("{site} no longer gets anything from a normal window")));

    let mut notes = Vec::from_iter(laboratory.notes.iter().cloned());
    notes.extend(laboratory.is_incomplete.then(|| super::INCOMPLETE.to_owned()));
    let breach =
        |((_, site), evidence)| Breach::new(site, Store::Network, Vec::from_iter(evidence));
    Ok(Outflow { breaches: found.into_iter().map(breach).collect(), notes, normal })
}

impl Outflow {
    /// What this one sends for normal windows and `patched` does not, as sentences.
    pub(crate) fn lost_in(&self, patched: &Self) -> Vec<String> {
        self.normal.difference(&patched.normal).cloned().collect()
    }
}
