//! Whether the author's way for a page that is left out also ends the visit that is under way.

use rustc_hash::FxHashSet;

use super::parted::Parted;
use super::{Prover, Refusal};
use crate::flow::Leak;
use crate::flow::summary::{Birth, Change, Deed, RunId, Slot, is_fixed_key};
use crate::repair::guard::Guard;
use crate::repair::guard::graph::Step;
use crate::repair::guard::outline::Outline;
use crate::script::Span;

const RUNS_ON: &str = "the clock is not stopped for a page that is left out,";

impl<'p> Prover<'p> {
    /// The last normal tab must get its time, and no more. Returns whether a feature is lost.
    pub(super) fn ends_the_visit(
        &self,
        parted: &Parted<'p>,
        guard: &Guard,
        leak: &Leak,
        has_clock: bool,
    ) -> Result<bool, Refusal> {
        let Parted { handler, skipped, sure, .. } = parted;
        // The first act that uses the time speaks for a stopwatch.
        let is_at = |(run, watch): (RunId, Span), step: &Step<'_>| {
            let later = self.graph.acts(run).filter(|(_, act)| act.span.end > watch.start);
            later
                .min_by_key(|(_, act)| act.span.end)
                .is_some_and(|it| self.is_at_same_place(it, *step))
        };
        let watches = self.stopwatches(*handler);
        let has_its_own =
            watches.iter().any(|it| parted.instead.iter().any(|step| is_at(*it, step)));
        for watch in watches {
            let is_in = |steps: &[Step<'_>]| steps.iter().any(|it| is_at(watch, it));
            if is_in(&skipped.reach.steps) && !is_in(sure) && !has_its_own {
                return Err(format!(
                    "{RUNS_ON} at {}",
                    self.place(&self.graph.spot(watch.0, watch.1))
                ));
            }
        }
        let split = self.split(guard, skipped);
        self.cancels_no_record(&split, leak)?;
        let mut names =
            skipped.reach.steps.iter().filter(|it| self.names_the_tab(**it, parted)).peekable();
        let is_named = names.peek().is_some();
        match names.find(|it| !self.is_undone(**it, parted)) {
            Some(step) if has_clock => Err(self.because(RUNS_ON, *step)),
            Some(_) => self.state_is_spared(guard, skipped, leak),
            None if is_named || parted.instead.iter().any(|it| records(*it)) => Ok(false),
            None if skipped.reach.steps.iter().any(|it| records(*it)) => {
                self.leaves_no_gap(&split).map(|()| false)
            }
            None => Ok(false),
        }
    }

    /// Whether it puts down where the user is, for a later event.
    fn names_the_tab(&self, step: Step<'_>, parted: &Parted<'p>) -> bool {
        match step.1.deed {
            Deed::Writes(slot, birth, change) if !slot.is_collection() => {
                let lasts = birth == Birth::Shared
                    || self
                        .graph
                        .summary
                        .stored
                        .get(&slot.holder)
                        .is_some_and(|it| it.is_whole || it.key.is_none());
                lasts
                    && (matches!(change, Change::Record | Change::Id) || self.names_an_entry(step))
            }
            Deed::Files(key) if is_fixed_key(key) && self.stores_private_data(step) => {
                self.graph.recalls(key).any(|it| {
                    self.graph.summary.run(it.0).is_event
                        && !self.is_for_own_pages(it.0)
                        && !parted.skipped.reach.steps.contains(&it)
                })
            }
            _ => false,
        }
    }

    /// Whether the handler still forgets what `write` would have replaced.
    fn is_undone(&self, (_, write): Step<'_>, parted: &Parted<'p>) -> bool {
        let stored = |slot: Slot| self.graph.summary.stored.get(&slot.holder).map(|it| it.key);
        let is_in = |(run, act): Step<'_>, set: fn(&Outline) -> &FxHashSet<Span>| {
            self.file(run).is_some_and(|it| set(it.outline()).contains(&act.span))
        };
        // A flag, as in `last.closed = true`, counts only in the author's answer to such a page.
        let forgets = |step: Step<'_>| {
            is_in(step, |it| &it.blanks)
                || (is_in(step, |it| &it.switches) && parted.instead.contains(&step))
        };
        parted.sure.iter().any(|&step| match (write.deed, step.1.deed) {
            (Deed::Writes(slot, ..), Deed::Writes(other, ..)) => {
                let is_alike = slot.part == other.part
                    && stored(slot).is_some()
                    && stored(slot) == stored(other);
                (slot == other || is_alike) && forgets(step)
            }
            (Deed::Files(key), Deed::Writes(slot, ..)) => {
                stored(slot).is_some_and(|it| it.is_none_or(|it| it == key))
                    && forgets(step)
                    && parted.sure.iter().any(|it| it.1.deed == write.deed)
            }
            (Deed::Files(key), Deed::Empties(other)) => key == other,
            _ => false,
        })
    }
}

fn records((_, act): Step<'_>) -> bool {
    matches!(act.deed, Deed::Stores(..) | Deed::Writes(_, Birth::Shared | Birth::Entry, _))
}
