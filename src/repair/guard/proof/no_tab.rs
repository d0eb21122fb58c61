//! The second condition, for a guard that tells a time tracker "no tab" in place of a private one.
//!
//! The extension must [know that state](super::stopped) already, and do nothing with the tab in front but count its time.

use rustc_hash::FxHashSet;

use super::skipped::Skipped;
use super::{Prover, Refusal};
use crate::flow::summary::{Birth, Change, Deed, Effect, RunId, Slot};
use crate::platform::Context;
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
            false => current.iter().try_for_each(|slot| self.readers_expect_no_tab(*slot))?,
        }
        self.hears_of_every_tab(&told, &current)?;
        let handlers = self.only_counts_time(&told)?;
        let is_clock = |it: &RunId| !self.stopwatches(*it).is_empty() || self.ticks(*it).is_some();
        if !(handlers.iter().any(is_clock) || (is_call && self.is_told_of_no_tab(&told).is_some()))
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
            let is_site = |text: &str| !text.to_lowercase().ends_with("id");
            matches!(act.deed, Deed::Reads(slot, _) if current.iter().any(|it| it.overlaps(slot)))
                && !told.reach.called.contains(&run)
                && self.file(run).is_none_or(|file| {
                    file.outline()
                        .equated
                        .iter()
                        .any(|it| it.contains(act.span) && is_site(&file.text[it.range()]))
                })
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

    /// Follows what is written to the handlers that read it, and what those write in turn. None may
    /// do more than show it on the toolbar. Returns them.
    fn only_counts_time(&self, told: &Skipped<'p>) -> Result<FxHashSet<RunId>, Refusal> {
        let summary = self.graph.summary;
        let decorates = |(_, act): Step<'_>| act.deed == Deed::Causes(Effect::Decorates);
        let acts = |step: &&Step<'_>| !decorates(**step) && self.effect(**step, told).is_some();
        if let Some(step) = told.reach.steps.iter().find(acts) {
            return Err(self.because("the tab in front is used for more than the record,", *step));
        }
        let (mut pending, mut seen) = (told.reach.steps.clone(), FxHashSet::default());
        while let Some((run, write)) = pending.pop() {
            let is_private = || {
                self.graph.acts(run).any(|(_, it)| {
                    it.span == write.span && matches!(it.deed, Deed::Stores(_, true))
                })
            };
            let readers = match write.deed {
                Deed::Writes(slot, Birth::Shared | Birth::Entry, Change::Record | Change::Id) => {
                    Vec::from_iter(self.graph.accesses(slot))
                }
                Deed::Files(key) if is_private() => Vec::from_iter(self.graph.recalls(key)),
                _ => continue,
            };
            for step in readers.into_iter().filter(|(_, it)| !matches!(it.deed, Deed::Writes(..))) {
                let reader = summary.run(step.0);
                let is_content = reader.context == Context::Content;
                let handlers = self.graph.handlers(&[step.0]).into_iter();
                for handler in handlers.filter(|it| {
                    (reader.is_event || is_content) && !self.graph.serves_own_pages(*it)
                }) {
                    if !seen.insert(handler) {
                        continue;
                    }
                    if is_content || self.acts_besides(handler, decorates) {
                        return Err(self
                            .because("the time in a tab is used for more than the record,", step));
                    }
                    pending.extend(&self.handler(handler).steps);
                }
            }
        }
        match told.reach.partial {
            None => Ok(seen),
            Some(_) => Err("the analysis did not follow all of the tracker".into()),
        }
    }
}
