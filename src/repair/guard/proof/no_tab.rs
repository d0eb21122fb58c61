//! The second condition, for a guard that tells a time tracker "no tab" in place of a private one.
//!
//! The extension must [know that state](super::stopped) already, and do nothing with the tab in front but count its time.

use super::readers::decorates;
use super::skipped::Skipped;
use super::{Prover, Refusal};
use crate::flow::summary::{Change, Deed, RunId, Slot};
use crate::repair::guard::Guard;
use crate::repair::guard::graph::Step;
use crate::script::Span;

const NO_CLOCK: &str = "the analysis sees no clock to stop";

impl<'p> Prover<'p> {
    /// `parts` are the arguments of the guard's call, or the value of its assignment, that give way to `null`.
    pub(super) fn stops_the_clock(&self, guard: &Guard, parts: &[Span]) -> Result<(), Refusal> {
        let runs = self.graph.runs_of(&guard.function.0, guard.function.1);
        let whole = guard.covers.span;
        let select = |region: Span, is_it: &dyn Fn(Span) -> bool| {
            let acts = runs.iter().flat_map(|run| self.graph.acts(*run));
            let reach = self.graph.reach(acts.filter(|(_, act)| is_it(act.span)));
            Skipped { runs: runs.clone(), region, reach }
        };
        for part in parts {
            let operand = select(*part, &|it| part.contains(it));
            self.keeps_the_flow(guard, &operand)?;
            self.only_computes(&operand)?;
        }
        let told = select(whole, &|it| it == whole);
        let current =
            Vec::from_iter(told.reach.steps.iter().filter_map(|(_, act)| match act.deed {
                Deed::Writes(slot, birth, _) if !told.has_made(birth) && !slot.is_collection() => {
                    Some(slot)
                }
                _ => None,
            }));
        let is_call = self
            .sources
            .file(&guard.covers.file)
            .and_then(|it| it.surroundings(whole)?.arguments)
            .is_some();
        match is_call {
            true => self.is_called_so_for_no_tab(guard, parts, &told)?,
            false if current.is_empty() => return Err(NO_CLOCK.into()),
            false => {
                current.iter().try_for_each(|slot| self.readers_expect_no_tab(*slot, false))?
            }
        }
        if !is_call && !current.iter().any(|it| self.follows_the_tab_in_front(*it)) {
            return Err("what a normal tab has begun would be dropped".into());
        }
        self.hears_of_every_tab(&told, &current)?;
        self.only_the_clock_waits(&current, &self.graph.handlers(&runs))?;
        let handlers = self.only_feeds_records(&told, &decorates)?;
        if !(handlers.iter().any(|it| self.is_a_clock(*it))
            || (is_call && self.is_told_of_no_tab(&told).is_some()))
        {
            return Err(NO_CLOCK.into());
        }
        match is_call {
            true => self.resets_with_no_tab(&told),
            false => {
                self.resets_with_no_tab(&select(whole, &|_| true))?;
                self.restarts_the_clock(&told, &current, &handlers)
            }
        }
    }

    /// Otherwise `slot` holds a job, such as a call or a download, that goes on behind a private tab.
    fn follows_the_tab_in_front(&self, slot: Slot) -> bool {
        let writes = self.graph.accesses(slot).filter(|it| matches!(it.1.deed, Deed::Writes(..)));
        let writers = Vec::from_iter(writes.map(|(run, _)| run));
        let asks_for_it = |run: &RunId| self.has_one_of(*run, |it| &it.activity);
        let is_a_switch =
            |event: &str| ["tabs.onActivated", "windows.onFocusChanged"].contains(&event);
        self.graph.registrations(&writers).iter().any(|it| is_a_switch(&it.event))
            || self
                .graph
                .handlers(&writers)
                .into_iter()
                .any(|it| self.handler(it).called.iter().any(asks_for_it))
    }

    fn only_computes(&self, operand: &Skipped<'p>) -> Result<(), Refusal> {
        let does_more = |step: &&Step<'_>| match step.1.deed {
            Deed::Writes(_, birth, _) => !operand.has_made(birth),
            Deed::Stores(..) | Deed::Erases | Deed::Cancels => true,
            _ => self.effect(**step, operand).is_some(),
        };
        match operand.reach.steps.iter().find(does_more) {
            Some(step) => {
                Err(self.because("the value that it would leave out has an effect", *step))
            }
            None if operand.reach.partial.is_some() => {
                Err("the analysis did not follow all of the value that it would leave out".into())
            }
            None => Ok(()),
        }
    }

    /// A handler that leaves the clock alone while the site is the same would go on counting when
    /// the user opens that site in a private window.
    fn hears_of_every_tab(&self, told: &Skipped<'p>, current: &[Slot]) -> Result<(), Refusal> {
        let compares_the_site = |&&(run, act): &&Step<'_>| {
            matches!(act.deed, Deed::Reads(slot, _) if current.iter().any(|it| it.overlaps(slot)))
                && !told.reach.called.contains(&run)
                && self.is_equated_to_a_site((run, act))
        };
        for handler in self.graph.handlers(&told.runs) {
            if let Some(step) = self.handler(handler).steps.iter().find(compares_the_site) {
                return Err(
                    self.because("a private tab of the same site would not stop the clock,", *step)
                );
            }
        }
        Ok(())
    }

    /// Code that runs only while a tab is `current` must be no timer's next round, and not the only
    /// place where the time that `handlers` credit is saved. Nor may "no tab" mean "just started".
    pub(super) fn only_the_clock_waits(
        &self,
        current: &[Slot],
        handlers: &[RunId],
    ) -> Result<(), Refusal> {
        let stores = |(_, act): &Step<'_>| matches!(act.deed, Deed::Stores(..));
        let mut events = handlers.iter().filter(|it| self.graph.summary.run(**it).is_event);
        let is_saved_at_once = events.all(|it| {
            self.stopwatches(*it).is_empty() || self.handler(*it).steps.iter().any(stores)
        });
        for &slot in current.iter().filter(|it| self.holds_a_record(**it)) {
            let is_cleared = self.graph.accesses(slot).any(|(run, act)| {
                self.graph.summary.run(run).is_event
                    && matches!(act.deed, Deed::Writes(_, _, Change::Clear | Change::Other))
            });
            for (run, read) in self.graph.accesses(slot).filter(|it| !self.is_for_own_pages(it.0)) {
                let Some(file) = self.file(run) else { continue };
                let outline = file.outline();
                let tests = outline.branches.iter().filter(|(test, _)| test.contains(read.span));
                for &(test, whole) in tests.filter(|it| outline.presences.contains(&it.0)) {
                    let leaves = outline.jumps.iter().any(|it| whole.contains(it.span));
                    let waits = self.graph.acts(run).filter(|(_, act)| {
                        act.span.start >= test.end && (leaves || whole.contains(act.span))
                    });
                    let waits = self.graph.reach(waits).steps;
                    let has_else = outline
                        .alternatives
                        .iter()
                        .any(|it| outline.branch_of(*it) == Some((test, whole)));
                    if waits.iter().any(|it| self.repeats(*it) || (stores(it) && !is_saved_at_once))
                        || (has_else && !is_cleared)
                    {
                        return Err(self.because(
                            "more than the clock would wait for a normal tab",
                            (run, read),
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn is_equated_to_a_site(&self, (run, read): Step<'_>) -> bool {
        self.file(run).is_none_or(|file| {
            let is_site = |it: &Span| !file.text[it.range()].to_lowercase().ends_with("id");
            file.outline().equated.iter().any(|it| it.contains(read.span) && is_site(it))
        })
    }
}
