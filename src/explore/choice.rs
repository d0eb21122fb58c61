//! Settings that name one of many things to do, such as the action of a gesture or of a key.
//!
//! A run logs only the alternatives up to the one that it takes, and the solver would go through
//! them one by one. The code says which of them a suspected leak is in.

use std::collections::BTreeSet;

use swc_ecma_ast::BinaryOp;

use super::aim::Aim;
use super::observe::Log;
use super::settings::StoredSettings;
use crate::flow::Spot;
use crate::package::Package;
use crate::symbolic::{Entry, Instrumented, Logged, Operand, Operation, Site};

/// A stored text, and the one that would lead to an aim in its place.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Choice {
    pub(super) stored: String,
    pub(super) wanted: String,
    /// Whether the code tests for it just before the leak. Otherwise it only stands near it.
    pub(super) is_label: bool,
}

pub(super) struct Chooser<'a> {
    pub(super) package: &'a Package,
    pub(super) instrumented: &'a Instrumented,
}

impl Chooser<'_> {
    pub(super) fn choices(
        &self,
        logs: &[Log],
        settings: &StoredSettings,
        aim: &Aim,
    ) -> BTreeSet<Choice> {
        let (texts, lead_up) = (settings.texts(), aim.lead_up(self.package));
        let (mut labelled, mut listed) = (BTreeSet::new(), Vec::new());
        for entry in logs.iter().flat_map(|log| &log.entries) {
            let operands = || entry.operands.iter().chain([&entry.result]);
            let Some(stored) = operands().filter_map(Logged::text).find(|it| texts.contains(it))
            else {
                continue;
            };
            let choice = |wanted: &str, is_label| Choice {
                stored: stored.into(),
                wanted: wanted.into(),
                is_label,
            };
            let labels = aim.spots().filter_map(|spot| self.label_before(spot, entry.site));
            labelled.extend(labels.map(|it| choice(&it, true)));
            let named = self.rivals(entry).filter(|it| it.len() > 2);
            listed.extend(
                named.filter_map(|it| Some((lead_up.rfind(it)? + it.len(), choice(it, false)))),
            );
        }
        // Of a table's entries, the leak is in the last one that begins before it.
        let nearest = listed.into_iter().max().filter(|_| labelled.is_empty());
        labelled.extend(nearest.map(|(_, choice)| choice));
        labelled.retain(|it| it.wanted != it.stored);
        labelled
    }

    /// The text of the last `case` or comparison before `spot` that has this site's subject.
    fn label_before(&self, spot: &Spot, first: usize) -> Option<String> {
        let (sites, subject) = (&self.instrumented.sites, &self.instrumented.sites[first]);
        let is_around = (subject.operation == Operation::Switch || is_equality(subject))
            && self.instrumented.path_of(subject) == spot.file
            && subject.function.contains(spot.span);
        let name = subject.operands.iter().find(|it| matches!(it, Operand::Named(_)));
        let has_name = |site: &Site| name.is_some_and(|it| site.operands.contains(it));
        let is_alternative = |(after, site): &(usize, &Site)| match site.operation {
            Operation::Case(distance) => {
                distance == *after || has_name(&sites[first + after - distance])
            }
            _ => is_equality(site) && has_name(site) && site.operands.contains(&Operand::Literal),
        };
        let is_before = |it: &&Site| it.file == subject.file && it.span.start < spot.span.start;
        let before = sites[first..].iter().take_while(|it| is_around && is_before(it));
        let (_, label) = before.enumerate().filter(is_alternative).last()?;
        let code = self.package.text(&spot.file)?;
        code.get(label.span.range())?.split(['"', '\'', '`']).nth(1).map(str::to_owned)
    }

    /// The keys of the table that a text was looked up in, or what it was compared with.
    fn rivals<'e>(&self, entry: &'e Entry) -> impl Iterator<Item = &'e str> {
        let site = &self.instrumented.sites[entry.site];
        let rivals = match (&site.operation, &*entry.operands) {
            (Operation::Lookup, [Logged::List(keys)]) => keys,
            (_, both) if is_equality(site) => both,
            _ => &[][..],
        };
        rivals.iter().filter_map(Logged::text)
    }
}

fn is_equality(site: &Site) -> bool {
    matches!(site.operation, Operation::Binary(BinaryOp::EqEq | BinaryOp::EqEqEq))
}
