//! A record may be made of several writes: an entry and its id in an index, a counter that names the
//! next entry, or a second list that runs beside the first. They are skipped together, or not at all.

use super::state::Split;
use super::{Prover, Refusal};
use crate::flow::summary::{Birth, Change, Deed, Slot};
use crate::repair::guard::graph::{Step, is_passive};
use crate::repair::guard::{Guard, Skips};
use crate::script::Span;

impl<'p> Prover<'p> {
    pub(super) fn leaves_no_companion(
        &self,
        guard: &Guard,
        split: &Split<'_, 'p>,
    ) -> Result<(), Refusal> {
        if !matches!(guard.skips, Skips::Code | Skips::Write(_) | Skips::Rest) {
            return Ok(());
        }
        let summary = self.graph.summary;
        let skips_a_store =
            split.skipped.reach.steps.iter().any(|(_, it)| matches!(it.deed, Deed::Stores(..)));
        let is_companion = |&&(run, act): &&Step<'_>| {
            let beside = || self.graph.acts(run).map(|(_, it)| it).filter(|it| it.span == act.span);
            let is_one = match act.deed {
                Deed::Stores(store, false) => skips_a_store && is_passive(store),
                Deed::Writes(slot, birth, Change::Other) => {
                    let lasts = birth == Birth::Shared || summary.stored.contains_key(&slot.holder);
                    let is_for_a_tab = beside().any(|it| it.deed == Deed::FilesByTab);
                    lasts
                        && !is_for_a_tab
                        && (slot.is_collection()
                            || (self.adds_up((run, act)) && self.names_the_entry(guard, slot)))
                }
                _ => false,
            };
            is_one
                && summary.run(run).is_event
                && split.same_event.contains(&run)
                && !self.is_other_branch(guard, (run, act))
        };
        match split.rest.iter().find(is_companion) {
            Some(step) => Err(self.because("a part of the same record would still be made", *step)),
            None => Ok(()),
        }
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
