//! Whether the author's way for a page that is left out also ends the visit that is under way.

use rustc_hash::FxHashSet;

use super::parted::Parted;
use super::skipped::{EVERYTHING, Skipped};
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
        let has_its_own = watches.iter().any(|watch| {
            parted.instead.iter().any(|(run, _)| *run == watch.0)
                && !skipped.reach.steps.iter().any(|it| is_at(*watch, it))
        });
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

    /// What must hold of a tracker as a whole, once it takes a private tab for no page.
    pub(super) fn clock_stands_still(
        &self,
        guard: &Guard,
        affected: &Skipped<'p>,
        handlers: &[RunId],
    ) -> Result<(), Refusal> {
        let only_follows_a_tab = |handler| self.graph.only_hears(handler, "tabs.onUpdated");
        let hears_of_switches = !handlers.iter().all(|it| only_follows_a_tab(*it));
        for &handler in handlers.iter().filter(|it| self.graph.summary.run(**it).is_event) {
            let reach = self.graph.reach(self.graph.acts(handler));
            let whole = Skipped { runs: vec![handler], region: EVERYTHING, reach };
            self.resets_with_no_tab(&whole)?;
            let mut earlier =
                whole.reach.steps.iter().filter(|it| !affected.reach.steps.contains(it));
            if !(hears_of_switches && only_follows_a_tab(handler))
                && let Some(step) = earlier.find(|it| self.compares_the_site(**it))
            {
                return Err(
                    self.because("a private tab of the same site would not stop the clock,", *step)
                );
            }
        }
        let is_stored =
            |(_, act): &&Step<'_>| matches!(act.deed, Deed::Files(key) if is_fixed_key(key));
        match affected.reach.steps.iter().find(is_stored).filter(|_| self.gives_undefined(guard)) {
            Some(step) => Err(self.because("`undefined` would not replace what is stored", *step)),
            None => Ok(()),
        }
    }

    fn compares_the_site(&self, (run, act): Step<'_>) -> bool {
        let Deed::Reads(slot, _) = act.deed else { return false };
        self.is_record_or_stored(slot) && self.is_equated_to_a_site((run, act))
    }

    /// Whether that is the value for a page that is left out. Chromium does not store it.
    fn gives_undefined(&self, guard: &Guard) -> bool {
        let Some(file) = self.sources.file(&guard.covers.file) else { return true };
        let outline = file.outline();
        let mut decided =
            outline.branches.iter().filter(|(test, _)| test.contains(guard.covers.span));
        let has_value =
            outline.jumps.iter().any(|it| Some(it.target) == guard.function.1 && it.has_value);
        decided.any(|(_, whole)| {
            let mut arms = outline.arms.iter().filter(|arm| whole.contains(**arm));
            let mut jumps = outline.jumps.iter().filter(|it| whole.contains(it.span));
            arms.any(|arm| matches!(&file.text[arm.range()], "undefined" | "void 0"))
                || (has_value && jumps.any(|it| !it.has_value))
        })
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
                self.is_alike(slot, other) && forgets(step)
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
