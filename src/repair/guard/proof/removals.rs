//! Code that takes an entry out of a record. Where a private one is missing, it must not take a
//! normal one in its place.

use super::state::Split;
use super::{Prover, Refusal};
use crate::flow::Leak;
use crate::flow::summary::{Change, Deed, RunId, Slot};
use crate::repair::guard::graph::Step;

impl<'p> Prover<'p> {
    pub(super) fn takes_out_no_other_entry(
        &self,
        split: &Split<'_, 'p>,
        leak: &Leak,
    ) -> Result<(), Refusal> {
        let writes = [&split.skipped.reach.steps[..], &self.later_writes(leak)].concat();
        let would_lack_one = |slot: Slot| {
            let key = self.graph.summary.stored.get(&slot.holder).and_then(|it| it.key);
            writes.iter().any(|(_, write)| match write.deed {
                Deed::Writes(it, _, Change::Record) => it.overlaps(slot),
                Deed::Files(it) => Some(it) == key,
                _ => false,
            })
        };
        let takes_another = |&(step, slot): &(Step<'p>, Slot)| {
            split.still_runs(step.1)
                && would_lack_one(slot)
                && (self.undoes_the_last_entry(split, step)
                    || self.trusts_a_search(split, step, slot))
        };
        match self.graph.removals().find(takes_another) {
            Some((step, _)) => {
                Err(self.because("an earlier entry would be taken for the new one", step))
            }
            None => Ok(()),
        }
    }

    /// What an entry that is kept for a tab goes on to, as when that tab closes.
    fn later_writes(&self, leak: &Leak) -> Vec<Step<'p>> {
        let later = std::iter::successors(leak.route.next.as_deref(), |it| it.next.as_deref());
        let acts = later.filter_map(|it| it.hops.first()).flat_map(|hop| {
            let runs = self.graph.runs_of(&hop.spot.file, hop.function).into_iter();
            runs.flat_map(|run| self.graph.acts(run)).filter(|(_, it)| it.span == hop.spot.span)
        });
        acts.collect()
    }

    /// As a notification's "Undo" does, or a key that reopens a tab.
    fn undoes_the_last_entry(&self, split: &Split<'_, 'p>, (run, act): Step<'_>) -> bool {
        let is_a_pop = || {
            let around = self.file(run).and_then(|it| it.surroundings(act.span));
            around.is_some_and(|it| match it.method.as_deref() {
                Some("shift" | "splice") => !it.is_dropped(),
                method => method == Some("pop"),
            })
        };
        !split.same_event.contains(&run)
            && !self.is_for_own_pages(run)
            && self.graph.handlers(&[run]).into_iter().any(|it| self.is_asked(it))
            && is_a_pop()
    }

    /// As `list.splice(list.indexOf(tab.url), 1)` does, which takes the last entry if it finds none.
    /// A page that knows of no tab can look only for an entry that it shows.
    fn trusts_a_search(&self, split: &Split<'_, 'p>, step: Step<'_>, slot: Slot) -> bool {
        let knows_of_a_tab = |run: RunId| {
            self.graph.is_in_own_page(run)
                && self.graph.acts(run).any(|(_, it)| it.deed == Deed::Obtains)
        };
        let mut runs =
            (0..self.graph.summary.runs.len() as RunId).filter(|it| self.graph.is_live(*it));
        self.file(step.0).is_some_and(|it| it.outline().cuts_at_a_search.contains(&step.1.span))
            && !self.expects_no_entry(split, step, slot)
            && (!self.is_for_own_pages(step.0)
                || self.graph.acts(step.0).any(|(_, it)| it.deed == Deed::Obtains)
                || runs.any(knows_of_a_tab))
    }
}
