//! Whether the code that reads a record can do without one of its entries.

use super::state::Split;
use super::{Prover, Refusal};
use crate::flow::Leak;
use crate::flow::summary::{Birth, Change, Deed, Entry, Reading, RunId, Slot, is_fixed_key};
use crate::repair::guard::graph::Step;
use crate::script::Span;

/// How many functions may hand an entry on before it is tested.
const MAX_GETTERS: usize = 3;

impl<'p> Prover<'p> {
    /// Returns whether some entry is looked up to decide what happens in a tab.
    pub(super) fn readers_do_without(
        &self,
        split: &Split<'_, 'p>,
        slot: Slot,
        leak: &Leak,
    ) -> Result<bool, Refusal> {
        let mut stops_a_feature = false;
        for step in self.outside(split, slot) {
            self.reader_does_without(split, step, slot)?;
            stops_a_feature |= self.updates_a_known_entry(split, step.0);
            match step.1.deed {
                Deed::Reads(_, Reading::ById) if self.acts_for_the_tab(step.0) => {
                    return Err(self.because(
                        "what is kept for a tab is used for more than the record,",
                        step,
                    ));
                }
                Deed::Reads(_, Reading::ByData) => {
                    stops_a_feature |= self.acts_beyond_showing(step.0)
                }
                Deed::Reads(_, Reading::Other) => {
                    // One value is what the user is at, and so no list to look through.
                    let is_the_latest = !slot.is_collection() && !split.rest.contains(&step);
                    let is_on_a_tabs_event = || {
                        let mut handlers = self.graph.handlers(&[step.0]).into_iter();
                        handlers.any(|it| !self.is_timer(it) && !self.is_asked(it))
                    };
                    // As in `if (!requests[requestId]) return;`.
                    let is_a_gate = slot.is_collection()
                        && !split.rest.contains(&step)
                        && self.file(step.0).is_some_and(|it| it.outline().is_tested(step.1.span));
                    stops_a_feature |= self.steers_tabs(step.0)
                        || (is_a_gate && self.acts_beyond_showing(step.0))
                        || (is_on_a_tabs_event() && self.decides_an_effect(step, slot))
                        || (is_the_latest && self.does_more_than_leak(step.0, leak));
                }
                Deed::Writes(_, _, Change::Take)
                    if !split.rest.contains(&step) && self.works_a_queue_off(step, leak) =>
                {
                    return Err(self
                        .because("what it would skip puts work in a queue, which is done", step));
                }
                _ => {}
            }
        }
        Ok(stops_a_feature)
    }

    /// Once a tab has closed, a count on the button cannot be about it.
    fn acts_for_the_tab(&self, run: RunId) -> bool {
        match self.graph.only_hears(run, "tabs.onRemoved") {
            true => self.acts_beyond_showing(run),
            false => self.acts_on(run),
        }
    }

    /// The same for stored data, in the handlers that read its `key` at `recall`.
    pub(super) fn does_without_stored_entry(
        &self,
        split: &Split<'_, 'p>,
        recall: Step<'_>,
        key: u32,
    ) -> Result<(), Refusal> {
        let mut uses = self.uses_of_stored(split, recall, key).into_iter();
        uses.try_for_each(|(step, slot)| self.reader_does_without(split, step, slot))
    }

    /// No code may look up an entry that is skipped, in memory or in storage, and not test it.
    pub(super) fn entries_may_be_missing(&self, split: &Split<'_, 'p>) -> Result<(), Refusal> {
        let mut uses = Vec::new();
        for (_, write) in &split.skipped.reach.steps {
            match write.deed {
                Deed::Writes(slot, birth, _) if !split.skipped.has_made(birth) => {
                    uses.extend(self.outside(split, slot).map(|step| (step, slot)));
                }
                Deed::Files(key) => {
                    let recalls = self.graph.recalls(key).filter(|it| split.still_runs(it.1));
                    uses.extend(recalls.flat_map(|it| self.uses_of_stored(split, it, key)));
                }
                _ => {}
            }
        }
        uses.into_iter().try_for_each(|(step, slot)| self.lookup_may_fail(split, step, slot))
    }

    fn uses_of_stored(
        &self,
        split: &Split<'_, 'p>,
        recall: Step<'_>,
        key: u32,
    ) -> Vec<(Step<'p>, Slot)> {
        let mut uses = Vec::new();
        let handlers = self.graph.handlers(&[recall.0]).into_iter();
        for handler in handlers.filter(|it| !self.graph.serves_own_pages(*it)) {
            for &step in self.handler(handler).steps.iter().filter(|it| split.still_runs(it.1)) {
                let (Deed::Reads(slot, _) | Deed::Writes(slot, ..)) = step.1.deed else { continue };
                let stored = self.graph.summary.stored.get(&slot.holder);
                let is_the_recall = step.0 == recall.0 && step.1.span == recall.1.span;
                if stored.is_none_or(|it| it.key != Some(key))
                    && !(is_the_recall && !is_fixed_key(key) && self.is_by_a_key(step))
                {
                    continue;
                }
                uses.push((step, slot));
            }
        }
        uses
    }

    fn lookup_may_fail(
        &self,
        split: &Split<'_, 'p>,
        step: Step<'p>,
        slot: Slot,
    ) -> Result<(), Refusal> {
        match self.is_a_lookup(step) && !self.expects_no_entry(split, step, slot) {
            true => Err(self.because("the entry that it would skip is counted on", step)),
            false => Ok(()),
        }
    }

    /// `step` must neither count on the skipped entry nor take another one for it.
    fn reader_does_without(
        &self,
        split: &Split<'_, 'p>,
        step: Step<'p>,
        slot: Slot,
    ) -> Result<(), Refusal> {
        self.lookup_may_fail(split, step, slot)?;
        if self.takes_another_entry(split, step) {
            return Err(self.because("an earlier entry would be taken for the new one", step));
        }
        Ok(())
    }

    /// Whether it takes an element of a list by its position, to write to it or for the same event.
    fn takes_another_entry(&self, split: &Split<'_, 'p>, (run, read): Step<'_>) -> bool {
        let is_in_an_entry = |(_, act): Step<'_>| match act.deed {
            _ if act.span.end < read.span.end || !split.still_runs(act) => false,
            Deed::Writes(slot, birth, _) if !slot.is_collection() => {
                birth == Birth::Entry || self.graph.summary.stored.contains_key(&slot.holder)
            }
            _ => false,
        };
        let is_by_the_browsers_id = || {
            self.is_by_an_id((run, read))
                && !self.graph.handlers(&[run]).into_iter().any(|it| self.is_asked(it))
        };
        matches!(read.deed, Deed::Reads(_, Reading::Other))
            && self.file(run).is_some_and(|it| it.outline().by_position.contains(&read.span))
            && !is_by_the_browsers_id()
            && (self.graph.acts(run).any(is_in_an_entry) || split.may_follow((run, read)))
            && !self.is_for_own_pages(run)
    }

    /// Whether some handler that leads to `run` works on tabs that it knows from a record.
    fn steers_tabs(&self, run: RunId) -> bool {
        let mut handlers = self.graph.handlers(&[run]).into_iter();
        handlers.any(|it| self.handler(it).steps.iter().any(|(_, act)| act.deed == Deed::Steers))
    }

    /// A queue that leads to nothing but the sink is part of the record.
    fn works_a_queue_off(&self, (run, act): Step<'_>, leak: &Leak) -> bool {
        let file = self.file(run);
        let around = file.and_then(|it| it.surroundings(act.span));
        around.is_some_and(|it| it.method.is_some() && !it.is_dropped())
            && self.does_more_than_leak(run, leak)
    }

    fn does_more_than_leak(&self, run: RunId, leak: &Leak) -> bool {
        self.acts_besides(run, |(run, act)| self.graph.spot(run, act.span) == leak.sink)
    }

    /// Whether a lookup is safe where the entry is missing: its result is tested, it comes under a
    /// test for the entry, or code that still runs has made the entry.
    pub(super) fn expects_no_entry(
        &self,
        split: &Split<'_, 'p>,
        (run, act): Step<'_>,
        slot: Slot,
    ) -> bool {
        let Some(file) = self.file(run) else { return false };
        let outline = file.outline();
        let comes_under = |&(_, whole): &(Span, Span)| {
            whole.contains(act.span) || outline.jumps.iter().any(|it| whole.contains(it.span))
        };
        let mut earlier = self.graph.acts(run).filter(|(_, it)| it.span.start <= act.span.start);
        self.is_tested_by_all(split, (run, act), MAX_GETTERS)
            || earlier.any(|(_, other)| match other.deed {
                Deed::Reads(it, _) if it.overlaps(slot) && self.is_a_lookup((run, other)) => {
                    outline
                        .branches
                        .iter()
                        .filter(|(test, _)| test.contains(other.span))
                        .any(comes_under)
                }
                Deed::Writes(it, _, change) if change != Change::Take && other.span != act.span => {
                    it.overlaps(slot) && split.still_runs(other)
                }
                _ => false,
            })
    }

    /// Whether it reads the entry for the event's own address, tab or request.
    fn is_a_lookup(&self, step: Step<'_>) -> bool {
        matches!(step.1.deed, Deed::Reads(_, reading) if reading != Reading::Other || self.is_by_an_id(step) || self.is_a_search(step) || self.is_by_a_key(step))
    }

    /// Whether it takes one item from what storage has given, by a key in brackets, other than to
    /// pass it on as it is.
    fn is_by_a_key(&self, (run, read): Step<'_>) -> bool {
        let is_recall = |(_, it): Step<'_>| {
            it.span == read.span && matches!(it.deed, Deed::Recalls(key) if !is_fixed_key(key))
        };
        self.graph.acts(run).any(is_recall)
            && self.file(run).is_some_and(|file| {
                let is_passed_on = file.outline().results.contains(&read.span)
                    || file.text[read.span.end as usize..].starts_with(')');
                file.text[read.span.range()].ends_with(']')
                    && !is_passed_on
                    && !file.outline().by_own_key.contains(&read.span)
            })
    }

    pub(super) fn is_a_search(&self, (run, read): Step<'_>) -> bool {
        self.file(run).is_some_and(|it| it.outline().searches.contains(&read.span))
    }

    /// As `pending[details.requestId]` is, of which the analysis knows nothing but its name.
    fn is_by_an_id(&self, (run, read): Step<'_>) -> bool {
        let file = self.file(run);
        file.is_some_and(|file| {
            let key = file.text[read.span.range()]
                .strip_suffix([']', ')'])
                .and_then(|it| it.rsplit(['[', '(']).next());
            key.is_some_and(|it| {
                it.ends_with("requestId") || (it.contains('.') && it.to_lowercase().ends_with("id"))
            })
        })
    }

    /// Whether the value is tested where it is, or else wherever the getter that returns it is called.
    fn is_tested_by_all(
        &self,
        split: &Split<'_, 'p>,
        (run, act): Step<'_>,
        getters: usize,
    ) -> bool {
        let Some(file) = self.file(run) else { return false };
        let is_tested_there = |&(caller, entry): &(RunId, Entry)| {
            let calls =
                self.graph.acts(caller).filter(|(_, it)| it.deed == Deed::Calls(run, entry));
            let mut calls = calls.filter(|(_, it)| split.still_runs(it));
            entry == Entry::Call
                && calls.all(|call| self.is_tested_by_all(split, call, getters - 1))
        };
        let is_returned = getters > 0 && file.outline().results.contains(&act.span);
        file.outline().is_tested(act.span)
            || (is_returned && self.graph.callers(run).iter().all(is_tested_there))
    }
}
