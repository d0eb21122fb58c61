//! The guards that could close a leak, the most natural first. Whether one is safe is not asked here.

mod door;
mod further_in;
pub(super) mod legacy;
mod own_test;

use super::graph::Graph;
use super::outline::Listening;
use super::sources::Sources;
use super::{Guard, Helper, Skips, list, skip};
use crate::flow::route::{Hop, Route, Test, Witness};
use crate::flow::summary::{Act, Deed, Registration};
use crate::flow::{Leak, Spot};
use crate::platform::Browser;
use crate::script::{Insertion, Span};

pub(super) struct Placer<'p> {
    pub(super) sources: &'p Sources<'p>,
    pub(super) graph: &'p Graph<'p>,
    pub(super) browser: Browser,
    pub(super) method: legacy::Method,
}

/// Ways to write one guard, the smallest first. If one leaves the leak open, so would the others.
pub(super) type Family = Vec<Guard>;

type Changes = Vec<(String, Vec<Insertion>)>;

impl Placer<'_> {
    pub(super) fn families(&self, leak: &Leak) -> Vec<Family> {
        let mut families = Vec::new();
        for route in std::iter::successors(Some(&leak.route), |it| it.next.as_deref()) {
            families.extend(self.doors(route));
            families.extend(route.list.iter().filter_map(|query| self.filters(query)));
            families.extend(self.early_returns(route));
            families.extend(self.further_in(leak, route, skip::skips));
            families.extend(self.further_in(leak, route, skip::nulls));
            families.extend(self.entries(route));
            families.extend(self.filter_in_write(route));
            families.extend(self.further_in(leak, route, skip::uncached));
        }
        families.extend(self.own_tests(&leak.route));
        families.retain(|family| !family.is_empty());
        // An id needs a helper, so a flag further in is the smaller edit.
        families.sort_by_key(|family| {
            family[0].witness.as_ref().is_some_and(|it| it.test == Test::TabId)
        });
        families
            .into_iter()
            .map(|family| family.into_iter().filter_map(|it| self.with_helper(it)).collect())
            .collect()
    }

    fn filters(&self, query: &Hop) -> Option<Family> {
        let Spot { file: path, span } = &query.spot;
        let file = self.sources.file(path)?;
        let around = file.surroundings(*span)?;
        let callback = around.arguments.as_ref()?.last().and_then(|last| file.signature(last.span));
        let guard = |insertions| {
            Guard::new(query, Skips::Elements, *span, vec![(path.clone(), insertions)])
        };
        let mut acts = self.acts_beside(query).filter(|it| it.span == *span);
        // An answer that is dropped goes to a callback, though the analysis may not know which.
        let calls_back = around.is_dropped()
            || acts.any(|it| matches!(it.deed, Deed::Calls(..) | Deed::Settles(_)));
        let filters = list::filters(&file.text, (*span, &around), calls_back, callback.as_ref());
        Some(filters.into_iter().map(guard).collect())
    }

    /// For a list that has other uses too, and that the write itself goes through once.
    fn filter_in_write(&self, route: &Route) -> Option<Family> {
        let (query, write) = (route.list.as_ref()?, route.hops.first()?);
        let reads =
            self.acts_beside(write).filter(|it| matches!(it.deed, Deed::Walks | Deed::Picks));
        let mut walks = reads.map(|it| it.span).filter(|it| it.start < write.spot.span.end);
        let walk = walks
            .next()
            .filter(|first| write.spot.span.contains(*first) && walks.all(|it| it == *first))?;
        let method = self.sources.file(&query.spot.file)?.surroundings(query.spot.span)?.method?;
        let file = self.sources.file(&write.spot.file)?;
        let around = file.surroundings(walk).filter(|it| it.method.as_deref() == Some("map"))?;
        // With an index, this callback or a later one may count on every element being there.
        file.signature(around.arguments?.first()?.span)?;
        let mut callbacks =
            file.outline().functions.iter().filter(|it| write.spot.span.contains(**it));
        let takes_an_index =
            callbacks.any(|it| file.signature(*it).is_none_or(|it| it.parameters.len() > 1));
        let filter = list::filter_call(&method).filter(|_| !takes_an_index)?;
        let changes =
            vec![(write.spot.file.clone(), vec![Insertion::new(around.object?.end, filter)])];
        Some(vec![Guard::new(write, Skips::Elements, write.spot.span, changes)])
    }

    /// All that the function of `hop` does.
    fn acts_beside(&self, hop: &Hop) -> impl Iterator<Item = &Act> {
        let runs = self.graph.runs_of(&hop.spot.file, hop.function).into_iter();
        runs.flat_map(|run| &self.graph.summary.run(run).acts)
    }

    /// A background that is suspended has to learn the tabs again before an event is handled.
    fn with_helper(&self, mut guard: Guard) -> Option<Guard> {
        if guard.witness.as_ref().is_none_or(|it| it.test != Test::TabId) {
            return Some(guard);
        }
        if self.sources.package.manifest().background_is_persistent() {
            return Some(Guard { helper: Some(Helper::Tabs), ..guard });
        }
        let runs = self.graph.runs_of(&guard.function.0, guard.function.1);
        let mut registrations = self.graph.registrations(&runs);
        if let Skips::Listener(own) = &guard.skips {
            registrations.retain(|it| it.call == *own);
        }
        for registration in self.graph.in_step_with(&registrations) {
            let (path, uses) = (&registration.call.file, self.uses_of_listener(registration)?);
            let opening =
                uses.iter().map(|it| Insertion::new(it.start, "incognifyWhenTabsAreKnown("));
            let closing = uses.iter().map(|it| Insertion::new(it.end, ")"));
            let opening = (path.clone(), opening.collect());
            if guard.changes.contains(&opening) {
                continue;
            }
            guard.changes.insert(0, opening);
            guard.changes.push((path.clone(), closing.collect()));
            guard.wraps.push(registration.call.clone());
        }
        Some(Guard { helper: Some(Helper::TabsAfterWaking), ..guard })
    }

    /// The argument of `addListener`, wherever its file adds, removes or asks for it in those words.
    fn uses_of_listener(&self, registration: &Registration) -> Option<Vec<Span>> {
        let file = self.sources.file(&registration.call.file)?;
        let calls = &file.outline().listenings;
        let own = calls.iter().find(|it| it.call == registration.call.span)?;
        let is_same = |it: &&Listening| it.words(&file.text) == own.words(&file.text);
        Some(calls.iter().filter(is_same).map(|it| it.listener).collect())
    }
}

impl Guard {
    /// One in the function of `hop`.
    fn new(hop: &Hop, skips: Skips, covers: Span, mut changes: Changes) -> Self {
        changes.retain(|(_, insertions)| !insertions.is_empty());
        Self {
            changes,
            function: (hop.spot.file.clone(), hop.function),
            skips,
            covers: Spot { file: hop.spot.file.clone(), span: covers },
            witness: None,
            listener: None,
            passed_to: None,
            wraps: Vec::new(),
            helper: None,
        }
    }

    /// With a witness that is in scope at `hop`.
    fn testing(self, witness: &Witness, hop: &Hop) -> Self {
        let listener = hop.function.map(|span| Spot { file: hop.spot.file.clone(), span });
        Self { witness: Some(witness.clone()), listener, ..self }
    }
}

/// The hops that have a witness, each with one of its witnesses, from the write outwards.
fn witnesses(route: &Route) -> impl DoubleEndedIterator<Item = (usize, &Witness)> {
    let hops = route.hops.iter().enumerate();
    hops.flat_map(|(index, hop)| {
        // The first of a list may be missing, and reads less well.
        let (firsts, others): (Vec<_>, Vec<_>) = hop
            .witnesses
            .iter()
            .partition(|it| it.path.first().is_some_and(|(name, _)| *name == "0"));
        others.into_iter().chain(firsts).map(move |witness| (index, witness))
    })
}
