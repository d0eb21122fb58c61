//! State that says where the user is. If a private tab does not change it, whatever happens next is
//! put down to the last normal one.

use super::state::Split;
use super::{Prover, Refusal};
use crate::flow::summary::{Birth, Change, Deed, Entry, Reading, RunId, Slot};
use crate::repair::guard::graph::Step;
use crate::script::Span;

pub(super) const STANDS_IN: &str = "the last normal tab would stand in for a private one";

impl<'p> Prover<'p> {
    pub(super) fn leaves_no_stand_in(&self, split: &Split<'_, 'p>) -> Result<(), Refusal> {
        let registrations = self.graph.registrations(&split.handlers);
        let follows_focus = registrations
            .iter()
            .any(|it| matches!(&*it.event, "tabs.onActivated" | "windows.onFocusChanged"));
        for &write in &split.skipped.reach.steps {
            let Deed::Writes(slot, birth @ (Birth::Shared | Birth::Entry), change) = write.1.deed
            else {
                continue;
            };
            let is_latest = birth == Birth::Shared
                && (matches!(change, Change::Record | Change::Id) || self.names_an_entry(write))
                && !self.adds_up(write);
            if slot.is_collection() || !(is_latest || follows_focus) {
                continue;
            }
            let goes_on = |read: &Step<'p>| {
                is_latest
                    && matches!(read.1.deed, Deed::Reads(it, _) if it.overlaps(slot) && !it.is_collection())
                    && split.may_follow(*read)
            };
            if let Some(read) = split.rest.iter().find(|it| goes_on(it)) {
                return Err(self.because(STANDS_IN, *read));
            }
            let is_misled = |handler: RunId| match self.is_timer(handler) {
                true => follows_focus && self.counts(handler),
                false => {
                    is_latest
                        && !split.handlers.contains(&handler)
                        && self.records_an_event(handler)
                }
            };
            let misleads = |read: &Step<'p>| {
                if self.is_the_same_code(split, *read) || split.same_event.contains(&read.0) {
                    return is_latest
                        && follows_focus
                        && self.takes_the_earlier_value(*read, write);
                }
                self.graph.handlers(&[read.0]).into_iter().any(is_misled)
            };
            let mut reads = self
                .graph
                .accesses(slot)
                .filter(|(_, it)| matches!(it.deed, Deed::Reads(..)) && !it.is_guarded);
            if let Some(read) = reads.find(misleads) {
                return Err(self.because(STANDS_IN, read));
            }
        }
        Ok(())
    }

    /// As with `log.push({ ...visit, next: tab.url })`, after which `visit` is replaced all the same.
    pub(super) fn drops_no_earlier_visit(&self, split: &Split<'_, 'p>) -> Result<(), Refusal> {
        let is_replaced = |slot: Slot| {
            let is_it =
                |(_, it): &Step<'_>| it.deed == Deed::Writes(slot, Birth::Shared, Change::Record);
            !slot.is_collection() && split.rest.iter().any(is_it)
        };
        let has_one = |&&(run, write): &&Step<'_>| {
            // The first read is of the list that is written to.
            let values = Span { start: write.span.start + 1, ..write.span };
            matches!(write.deed, Deed::Writes(_, _, Change::Record) | Deed::Stores(..))
                && self.graph.reads_in(run, values).any(|(slot, _)| is_replaced(slot))
        };
        match split.skipped.reach.steps.iter().find(has_one) {
            Some(step) => {
                Err(self.because("the last normal tab's part of the entry would be lost", *step))
            }
            None => Ok(()),
        }
    }

    /// The same for a key of storage that is overwritten, and that `read` gets in another handler.
    /// A key of the tab's own may be missing, if that is tested.
    pub(super) fn stored_is_no_stand_in(&self, read: Step<'_>) -> Result<(), Refusal> {
        let file = self.file(read.0);
        let is_expected = file.is_some_and(|it| {
            it.text[read.1.span.range()].ends_with(']') && it.outline().is_tested(read.1.span)
        });
        let mut handlers = self.graph.handlers(&[read.0]).into_iter();
        match !is_expected && handlers.any(|it| !self.is_timer(it) && self.records_an_event(it)) {
            true => Err(self.because("what would not be stored goes into another record", read)),
            false => Ok(()),
        }
    }

    /// So is the listener of any event that is about no tab.
    pub(super) fn is_timer(&self, handler: RunId) -> bool {
        self.graph.callers(handler).iter().any(|(_, entry)| *entry == Entry::Timer)
    }

    /// Whether it is at a place that is skipped, though maybe for another caller.
    pub(super) fn is_the_same_code(&self, split: &Split<'_, 'p>, step: Step<'_>) -> bool {
        split.skipped.reach.steps.iter().any(|it| self.is_at_same_place(*it, step))
    }

    /// As `current = sites[host]` does, though the entry itself holds nothing private.
    pub(super) fn names_an_entry(&self, (run, write): Step<'_>) -> bool {
        self.graph.acts(run).any(|(_, act)| {
            let is_by_data = matches!(
                act.deed,
                Deed::Reads(_, Reading::ByData) | Deed::Writes(_, _, Change::Record)
            );
            is_by_data && write.span.contains(act.span)
        })
    }

    /// Whether a write is made from the value that it replaces, as with `+=`.
    pub(super) fn adds_up(&self, (run, write): Step<'_>) -> bool {
        self.graph
            .reads_in(run, write.span)
            .any(|(read, _)| matches!(write.deed, Deed::Writes(slot, ..) if slot == read))
    }

    fn counts(&self, handler: RunId) -> bool {
        let is_lasting = |(_, act): &&Step<'_>| {
            matches!(act.deed, Deed::Writes(_, Birth::Shared | Birth::Entry, Change::Other))
        };
        self.handler(handler).steps.iter().filter(is_lasting).any(|it| self.adds_up(*it))
    }

    fn records_an_event(&self, handler: RunId) -> bool {
        // The extension's pages also have settings stored, which are about no tab.
        let is_asked = self.graph.serves_own_pages(handler);
        let keeps = |(_, act): &Step<'_>| match act.deed {
            _ if act.is_guarded => false,
            Deed::Stores(store, is_private) => {
                store.excuse().is_none() && (is_private || !is_asked)
            }
            Deed::Writes(_, Birth::Shared, Change::Record) | Deed::Writes(_, Birth::Entry, _) => {
                true
            }
            _ => false,
        };
        self.graph.summary.run(handler).is_event && self.handler(handler).steps.iter().any(keeps)
    }

    /// To test it, as for a repeated address, is not to take it.
    fn takes_the_earlier_value(&self, (run, read): Step<'_>, write: Step<'_>) -> bool {
        let file = self.file(run);
        let is_later = self.graph.function(run) == self.graph.function(write.0)
            && read.span.start >= write.1.span.end;
        !is_later
            && file.is_none_or(|it| {
                !it.outline().conditions.iter().any(|test| test.contains(read.span))
            })
    }
}
