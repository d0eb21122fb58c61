//! A record may be made of several writes: an entry and its id in an index, a list that is emptied and
//! filled, or an address and the time that goes with it. They are skipped together, or not at all.

use super::state::Split;
use super::{Prover, Refusal};
use crate::flow::Leak;
use crate::flow::summary::{Amendment, Birth, Change, Deed, Effect, Reading, Slot, is_fixed_key};
use crate::platform::Context;
use crate::repair::guard::graph::{Step, is_passive};
use crate::repair::guard::{Guard, Skips};
use crate::script::Span;

impl<'p> Prover<'p> {
    pub(super) fn leaves_no_companion(
        &self,
        guard: &Guard,
        split: &Split<'_, 'p>,
        leak: &Leak,
    ) -> Result<(), Refusal> {
        if !matches!(guard.skips, Skips::Code | Skips::Write(_) | Skips::Rest) {
            return Ok(());
        }
        let summary = self.graph.summary;
        let skipped = &split.skipped.reach.steps;
        let skips_a_store = skipped.iter().any(|(_, it)| matches!(it.deed, Deed::Stores(..)));
        let is_entry = guard.skips_only_an_entry(leak);
        let removes =
            |(_, act): &&Step<'_>| matches!(act.deed, Deed::Amends(Amendment::Removes, _));
        if let Some(step) = skipped.iter().find(removes).filter(|_| is_entry) {
            return Err(self.because("the record would be saved without the removal", *step));
        }
        let is_companion = |&&(run, act): &&Step<'_>| {
            let is_one = match act.deed {
                Deed::Stores(store, false) => {
                    skips_a_store && is_passive(store) && self.uses_a_variable((run, act))
                }
                // Which entry has the higher count tells what the private tab showed.
                Deed::Writes(slot, birth, _)
                    if self.is_beside_a_skipped_field(split, slot, birth) =>
                {
                    true
                }
                Deed::Writes(..) => self.belongs_to_a_record(guard, is_entry, (run, act)),
                _ => false,
            };
            is_one
                && summary.run(run).is_event
                && split.same_event.contains(&run)
                && !self.is_other_branch(guard, (run, act))
        };
        let companion = split.rest.iter().find(is_companion).copied();
        match companion.or_else(|| self.other_half_in_a_page(split)) {
            Some(step) => Err(self.because("a part of the same record would still be made", step)),
            None => Ok(()),
        }
    }

    /// What is removed from storage before or after the write makes room for it, or is replaced by it.
    /// Behind a filter the write still follows, as it does where no private window is open.
    pub(super) fn erases_nothing_beside(
        &self,
        guard: &Guard,
        split: &Split<'_, 'p>,
        leak: &Leak,
    ) -> Result<(), Refusal> {
        if guard.skips == Skips::Elements || leak.route.is_kept {
            return Ok(());
        }
        let beside = leak.route.hops.iter().flat_map(|hop| {
            let (file, call) = (self.sources.file(&hop.spot.file), hop.spot.span);
            let may_both_run = move |(_, act): &Step<'_>| {
                let (first, later) =
                    if act.span.start < call.start { (act.span, call) } else { (call, act.span) };
                first.contains(later)
                    || file.as_ref().is_none_or(|it| it.outline().may_lead_to(first, later))
            };
            let runs = self.graph.runs_of(&hop.spot.file, hop.function).into_iter();
            let runs = runs
                .filter(|it| split.same_event.contains(it) && self.graph.summary.run(*it).is_event);
            runs.flat_map(|run| self.graph.acts(run)).filter(may_both_run)
        });
        let steps = self.graph.reach(beside).steps;
        match steps.iter().find(|(_, act)| act.deed == Deed::Erases && split.still_runs(act)) {
            Some(step) => Err(self.because("stored data would still be removed", *step)),
            None => Ok(()),
        }
    }

    /// Whether `slot` is a field of a stored entry, another of whose fields is skipped.
    fn is_beside_a_skipped_field(&self, split: &Split<'_, 'p>, slot: Slot, birth: Birth) -> bool {
        let is_stored_entry =
            self.graph.summary.stored.get(&slot.holder).is_some_and(|it| !it.is_whole);
        let is_other_field = |(_, act): &Step<'_>| matches!(act.deed, Deed::Writes(it, _, Change::Record) if it.holder == slot.holder && !it.is_collection());
        is_stored_entry
            && !matches!(birth, Birth::Made(..))
            && split.skipped.reach.steps.iter().any(is_other_field)
    }

    /// A bare count, a flag and what is kept for a tab stand by themselves.
    fn belongs_to_a_record(&self, guard: &Guard, is_entry: bool, (run, act): Step<'_>) -> bool {
        let Deed::Writes(slot, birth, change) = act.deed else { return false };
        let summary = self.graph.summary;
        let is_for_a_tab =
            self.graph.acts(run).any(|(_, it)| it.span == act.span && it.deed == Deed::FilesByTab);
        // A copy that was read from storage is dropped with the write.
        let lasts =
            birth == Birth::Shared || (is_entry && summary.stored.contains_key(&slot.holder));
        let Some(file) = self.file(run).filter(|_| lasts && !is_for_a_tab) else { return false };
        let (outline, is_scalar) = (file.outline(), !slot.is_collection());
        match change {
            // The analysis sees in a list all that it is ever given.
            Change::Record | Change::Other if is_scalar && outline.resets.contains(&act.span) => {
                self.is_saved(slot) && !outline.is_set_up(&file.text, act.span)
            }
            Change::Other if is_scalar && outline.counts.contains(&act.span) => {
                self.names_the_entry(guard, slot)
            }
            Change::Other if is_scalar && outline.switches.contains(&act.span) => false,
            Change::Other => !is_scalar || self.is_saved(slot),
            _ => false,
        }
    }

    /// A write of constants, such as of a default, belongs to no entry.
    fn uses_a_variable(&self, (run, act): Step<'_>) -> bool {
        let Some(file) = self.file(run) else { return true };
        let mut declared = file
            .outline()
            .names
            .iter()
            .filter(|(id, it)| !it.bindings.is_empty() || id.0 == "Date");
        declared.any(|(_, name)| {
            name.uses.iter().any(|it| act.span.contains(*it) && it.start > act.span.start)
        })
    }

    fn is_saved(&self, slot: Slot) -> bool {
        let is_read_to_be_stored = |(run, act): Step<'_>| {
            matches!(act.deed, Deed::Reads(..))
                && !self.is_in_a_stopwatch((run, act))
                && self.graph.acts(run).any(|(_, it)| matches!(it.deed, Deed::Stores(..)))
        };
        self.graph.summary.saved.contains(&slot.holder)
            || self.graph.accesses(slot).any(is_read_to_be_stored)
    }

    /// Where the record is one value under a fixed key, a content script's other values may go with it.
    fn other_half_in_a_page(&self, split: &Split<'_, 'p>) -> Option<Step<'p>> {
        let summary = self.graph.summary;
        let all = || split.skipped.reach.steps.iter().chain(&split.rest);
        let is_replaced = |(_, act): &Step<'_>| matches!(act.deed, Deed::Files(key) if is_fixed_key(key) && all().all(|(_, it)| it.deed != Deed::Recalls(key)));
        split.skipped.reach.steps.iter().find(|it| is_replaced(it))?;
        let pages = (0..).zip(&summary.runs).filter(|(_, run)| run.context == Context::Content);
        pages.flat_map(|(run, _)| self.graph.acts(run)).find(|&(run, act)| {
            let is_a_choice =
                |(_, it): Step<'_>| it.span == act.span && matches!(it.deed, Deed::Amends(..));
            matches!(act.deed, Deed::Stores(_, false))
                && split.still_runs(act)
                && !self.graph.acts(run).any(is_a_choice)
        })
    }

    /// The rest of the event must not act on the record as if the entry were in it.
    pub(super) fn rest_acts_without(
        &self,
        split: &Split<'_, 'p>,
        slot: Slot,
    ) -> Result<(), Refusal> {
        let acts_on_it = |&&(run, read): &&Step<'_>| {
            matches!(read.deed, Deed::Reads(it, Reading::Other) if it.overlaps(slot))
                && split.may_follow((run, read))
                && self.decides_an_effect((run, read), slot)
        };
        match split.rest.iter().find(acts_on_it) {
            Some(step) => {
                Err(self.because("the handler would act on the record without the entry", *step))
            }
            None => Ok(()),
        }
    }

    /// Whether `read` is in a test that leads to an effect, or gives one its only value.
    pub(super) fn decides_an_effect(&self, (run, read): Step<'_>, slot: Slot) -> bool {
        let Some(file) = self.file(run) else { return true };
        let branches = file.outline().branches.iter().filter(|(test, _)| test.contains(read.span));
        let decided = Vec::from_iter(branches.map(|(_, whole)| *whole));
        let jumps = file.outline().jumps.iter();
        let exits =
            Vec::from_iter(jumps.filter(|it| decided.iter().any(|whole| whole.contains(it.span))));
        let follows = |(_, act): &Step<'_>| {
            decided.iter().any(|it| it.contains(act.span))
                || (!slot.is_collection()
                    && exits
                        .iter()
                        .any(|it| it.span.end <= act.span.start && it.target.contains(act.span)))
                || (!slot.is_collection() && act.span.contains(read.span))
        };
        let consequences = self.graph.reach(self.graph.acts(run).filter(follows)).steps;
        consequences.iter().any(|(run, act)| match act.deed {
            Deed::Causes(Effect::Draws | Effect::Unknown) => !self.graph.is_in_own_page(*run),
            Deed::Causes(Effect::Decorates) => !slot.is_collection(),
            deed => matches!(deed, Deed::Causes(_)),
        })
    }

    /// Whether the skipped code reads `slot`, as `ring[next] = url; next++` does.
    fn names_the_entry(&self, guard: &Guard, slot: Slot) -> bool {
        let runs = self.graph.runs_of(&guard.function.0, guard.function.1).into_iter();
        let mut reads = runs.flat_map(|it| self.graph.reads_in(it, guard.covers.span));
        reads.any(|(it, _)| it == slot)
    }

    /// Whether each of the two is in a branch that the other is not in.
    fn is_other_branch(&self, guard: &Guard, (run, act): Step<'_>) -> bool {
        let Some(file) =
            self.file(run).filter(|_| self.graph.summary.file_of(run) == guard.covers.file)
        else {
            return false;
        };
        let function = self.graph.summary.run(run).function;
        let parts = |one: Span, other: Span| {
            file.outline().arms.iter().any(|arm| arm.contains(one) && !arm.contains(other))
        };
        function == guard.function.1
            && parts(act.span, guard.covers.span)
            && parts(guard.covers.span, act.span)
    }
}
