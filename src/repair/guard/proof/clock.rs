//! Records of how long a tab was in front, which go wrong when a change of tab is skipped.

use std::rc::Rc;

use super::state::Split;
use super::{Prover, Refusal};
use crate::flow::Leak;
use crate::flow::summary::{Birth, Change, Deed, Entry, Reading, Run, RunId};
use crate::platform::{Context, listener};
use crate::repair::guard::graph::Step;
use crate::repair::guard::sources::File;
use crate::script::{Span, is_library};

impl<'p> Prover<'p> {
    /// A record that waits for a timer, which the next event cancels, tells how long a tab was in front.
    pub(super) fn cancels_no_record(
        &self,
        split: &Split<'_, 'p>,
        leak: &Leak,
    ) -> Result<(), Refusal> {
        let steps = &split.skipped.reach.steps;
        let timers =
            steps.iter().filter(|(_, act)| matches!(act.deed, Deed::Calls(_, Entry::Timer)));
        let is_write = |(run, act): &Step<'_>| {
            leak.route.hops.first().is_some_and(|it| it.spot == self.graph.spot(*run, act.span))
        };
        match steps.iter().find(|(_, act)| act.deed == Deed::Cancels) {
            Some(step) if self.graph.reach(timers.copied()).steps.iter().any(is_write) => {
                Err(self.because("the timer of the last normal tab would not be cancelled", *step))
            }
            _ => Ok(()),
        }
    }

    /// A tracker that is not told of a private tab goes on counting for the last normal one.
    pub(super) fn stops_no_clock(&self, split: &Split<'_, 'p>, leak: &Leak) -> Result<(), Refusal> {
        let steps = &split.skipped.reach.steps;
        self.runs_on(self.skipped_restart(steps))?;
        let names_a_tab = |(_, act): &Step<'_>| match act.deed {
            Deed::Writes(slot, Birth::Shared, Change::Record | Change::Id)
                if !slot.is_collection() =>
            {
                Some(slot)
            }
            _ => None,
        };
        let current = Vec::from_iter(steps.iter().filter_map(names_a_tab));
        let is_per_tab =
            steps.iter().any(|(_, it)| matches!(it.deed, Deed::Reads(_, Reading::ById)));
        let stores = !is_per_tab
            && steps.iter().any(|(_, it)| {
                matches!(it.deed, Deed::Stores(..) | Deed::Writes(_, Birth::Entry, _))
            });
        let readers = current.iter().flat_map(|slot| self.graph.accesses(*slot));
        let readers = Vec::from_iter(
            readers.filter(|(_, it)| matches!(it.deed, Deed::Reads(..))).map(|(run, _)| run),
        );
        let readers = self.graph.handlers(&readers);
        let misses_the_change = !only_credits(steps, leak);
        let own = split.handlers.iter().filter(|_| stores && misses_the_change);
        let watch = own.chain(&readers).find_map(|it| self.stopwatches(*it).first().copied());
        let other_sign = || {
            let notice = misses_the_change.then(|| self.is_told_of_no_tab(split.skipped)).flatten();
            notice.or_else(|| readers.iter().find_map(|it| self.ticks(*it)))
        };
        self.runs_on(watch.or_else(|| other_sign().map(|(run, act)| (run, act.span))))
    }

    /// If the browser's events make the entries, the time from one to the next tells how long a tab
    /// was in front. Any page may work that out, however it has come by them.
    pub(super) fn leaves_no_gap(&self, split: &Split<'_, 'p>) -> Result<(), Refusal> {
        let registrations = self.graph.registrations(&split.handlers);
        if registrations.iter().all(|it| listener::is_a_request(&it.event)) {
            return Ok(());
        }
        let summary = self.graph.summary;
        let is_a_script =
            |(_, run): &(RunId, &Run)| run.function.is_none() && run.context != Context::Content;
        let mut scripts = (0..).zip(&summary.runs).filter(is_a_script).map(|(id, _)| id);
        self.runs_on(scripts.find_map(|run| {
            let file = self.file(run).filter(|_| !is_library(summary.file_of(run)))?;
            let is_own = |it: &&Span| self.sources.is_authors(summary.file_of(run), it.start);
            file.outline().gaps.iter().find(is_own).map(|it| (run, *it))
        }))
    }

    /// A stopwatch whose start is not moved on would give a private tab's time to a normal one.
    fn skipped_restart(&self, steps: &[Step<'p>]) -> Option<(RunId, Span)> {
        let starts = steps.iter().filter_map(|(_, act)| match act.deed {
            Deed::Writes(slot, Birth::Shared, Change::Other) if !slot.is_collection() => Some(slot),
            _ => None,
        });
        let mut reads = starts.flat_map(|slot| self.graph.accesses(slot));
        reads.find(|it| self.is_in_a_stopwatch(*it)).map(|(run, act)| (run, act.span))
    }

    pub(super) fn is_in_a_stopwatch(&self, (run, act): Step<'_>) -> bool {
        let is_in_one =
            |file: Rc<File<'_>>| file.outline().stopwatches.iter().any(|it| it.contains(act.span));
        matches!(act.deed, Deed::Reads(..)) && self.file(run).is_some_and(is_in_one)
    }

    fn runs_on(&self, clock: Option<(RunId, Span)>) -> Result<(), Refusal> {
        let Some((run, span)) = clock else { return Ok(()) };
        let place = self.place(&self.graph.spot(run, span));
        Err(format!(
            "the time in a private tab would be counted for the last normal one, at {place}"
        ))
    }

    /// Where a handler in the background works out how long something took.
    pub(super) fn stopwatches(&self, handler: RunId) -> Vec<(RunId, Span)> {
        let summary = self.graph.summary;
        let mut found = Vec::new();
        for &run in self
            .handler(handler)
            .called
            .iter()
            .filter(|it| summary.run(**it).context == Context::Background)
        {
            let (Some(file), Some(function)) = (self.file(run), summary.run(run).function) else {
                continue;
            };
            let is_own = |it: &&Span| {
                function.contains(**it)
                    && file.outline().function_at(**it) == Some(function)
                    && !file.outline().is_a_local_moment(**it)
            };
            found.extend(file.outline().stopwatches.iter().filter(is_own).map(|it| (run, *it)));
        }
        found.sort_unstable();
        found
    }

    pub(super) fn is_a_clock(&self, handler: RunId) -> bool {
        !self.stopwatches(handler).is_empty() || self.ticks(handler).is_some()
    }

    /// Where a timer adds to an entry that an earlier event has named.
    pub(super) fn ticks(&self, handler: RunId) -> Option<Step<'p>> {
        let adds = |(_, act): &&Step<'_>| {
            matches!(
                act.deed,
                Deed::Writes(_, _, Change::Record) | Deed::Writes(_, Birth::Entry, _)
            )
        };
        self.is_timer(handler).then(|| self.handler(handler).steps.iter().find(adds).copied())?
    }
}

/// Whether all that is skipped is to credit the tab that has been left with its time, so that the
/// clock still learns of the next one.
fn only_credits(steps: &[Step<'_>], leak: &Leak) -> bool {
    let mut keys = steps.iter().map(|(_, it)| it.deed).filter(|it| matches!(it, Deed::Files(_)));
    let first = keys.next();
    let sets_the_clock = |(_, act): &Step<'_>| match act.deed {
        Deed::Writes(slot, Birth::Shared, _) => !slot.is_collection(),
        _ => false,
    };
    leak.route.is_of_earlier_tab
        && keys.all(|it| Some(it) == first)
        && !steps.iter().any(sets_the_clock)
}
