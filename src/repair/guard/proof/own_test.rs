//! The second condition, for a guard that joins a test of the author's.
//!
//! A private tab then takes a way that some normal tabs take too, so jumps, locks and results are the
//! author's own affair. What is left to show is that nothing but the record hangs on the test, and
//! that a clock is stopped on that way. The code that it skips is found by analysing the edited
//! package, since the outcome may be carried far by a `null` or the type of an action.

use rustc_hash::FxHashSet;

use super::parted::Parted;
use super::readers::decorates;
use super::skipped::{EVERYTHING, Skipped};
use super::{Proof, Prover, Refusal};
use crate::flow::summary::{Amendment, Birth, Change, Deed, Entry, Reading, RunId};
use crate::flow::{self, Leak};
use crate::repair::Plan;
use crate::repair::guard::Guard;
use crate::repair::guard::graph::{Graph, Step};
use crate::repair::guard::path::{in_authors_text, path_of};
use crate::script::Span;

impl<'p> Prover<'p> {
    pub(super) fn leaves_a_page_out(
        &self,
        guard: &Guard,
        leak: &Leak,
        plan: &Plan,
    ) -> Result<Proof, Refusal> {
        let runs = self.graph.runs_of(&guard.function.0, guard.function.1);
        let tested = runs.iter().flat_map(|run| self.graph.acts(*run));
        let tested = self.graph.reach(tested.filter(|it| guard.covers.span.contains(it.1.span)));
        if let Some(step) = tested.steps.iter().find(|it| self.asks_the_record(**it)) {
            return Err(self.because("the test is about more than the page,", *step));
        }
        let mut listed = Vec::new();
        for &run in &runs {
            listed.extend(self.is_for_one_of_a_list(guard, run)?.then_some(run));
        }
        let affected = self.affected(guard, &runs)?;
        let handlers = self.graph.handlers(&runs);
        let has_clock = self.only_the_record_hangs_on(guard, &affected, &handlers)?;

        let repaired = plan.apply(self.sources.package).map_err(|it| it.to_string())?;
        let remainder = flow::remainder(&repaired, self.browser, self.sinks);
        if remainder.leaks.iter().any(|it| path_of(&in_authors_text(it, plan)) == path_of(leak)) {
            return Err("the data would get past the test".into());
        }
        let after = Graph::new(&remainder.summary);
        let mut stops_a_feature = false;
        for handler in handlers {
            let mut closed = self.closed_places(handler, &after, plan);
            // For a tab of a list, the analysis does not say which code is for normal windows alone.
            let called = &self.handler(handler).called;
            let unsure = affected
                .reach
                .steps
                .iter()
                .filter(|(run, _)| listed.contains(run) && called.contains(run));
            closed.extend(unsure.map(|(run, act)| self.graph.spot(*run, act.span)));
            let parted = self.part(handler, guard, &runs, &closed);
            self.skips_no_choice(&parted, has_clock)?;
            let split = self.split(guard, &parted.skipped);
            self.entries_may_be_missing(&split)?;
            self.only_has_pages_refreshed(&split)?;
            // While the background starts, there is no visit to end.
            if self.graph.summary.run(handler).is_event {
                stops_a_feature |= self.ends_the_visit(&parted, guard, leak, has_clock)?;
            }
        }
        let skips_the_button = affected.reach.steps.iter().any(|it| decorates(*it));
        Ok(Proof { stops_a_feature, skips_the_button })
    }

    /// All that can be told without the edited package. Returns whether time is counted.
    fn only_the_record_hangs_on(
        &self,
        guard: &Guard,
        affected: &Skipped<'p>,
        handlers: &[RunId],
    ) -> Result<bool, Refusal> {
        let readers = self.only_feeds_records(affected, &|it| self.only_shows(it, true))?;
        let has_clock = handlers.iter().any(|it| !self.stopwatches(*it).is_empty())
            || readers.iter().any(|it| !handlers.contains(it) && self.is_a_clock(*it));
        if has_clock {
            self.clock_stands_still(guard, affected, handlers)?;
        } else {
            self.only_feeds_records(affected, &|it| {
                self.shows_the_record(it, affected) || self.answers_a_page(it)
            })?;
        }
        let current = affected.reach.steps.iter().filter_map(|(_, act)| match act.deed {
            Deed::Writes(slot, Birth::Shared, Change::Record) if !slot.is_collection() => {
                Some(slot)
            }
            _ => None,
        });
        let current = Vec::from_iter(current);
        current.iter().try_for_each(|slot| self.readers_expect_no_tab(*slot, true))?;
        self.only_the_clock_waits(&current, handlers)?;
        self.starts_no_timer_for_all(affected)?;
        self.adds_no_listener_to_a_port(affected)?;
        if let Some(step) = affected.reach.steps.iter().find(|it| self.picks_the_foremost(**it)) {
            return Err(
                self.because("a normal tab would be picked in place of a private one", *step)
            );
        }
        Ok(has_clock)
    }

    /// A tracker may show anything on its button, and other code only a count.
    fn only_shows(&self, step: Step<'_>, has_clock: bool) -> bool {
        (has_clock && decorates(step)) || self.shows_a_count(step) || self.answers_a_page(step)
    }

    fn asks_the_record(&self, step: Step<'_>) -> bool {
        match step.1.deed {
            Deed::Reads(slot, reading) => {
                reading != Reading::Other || self.is_record_or_stored(slot)
            }
            deed => matches!(deed, Deed::Recalls(_) | Deed::Causes(_) | Deed::Stores(..)),
        }
    }

    /// Whether `run` is for a tab of a list. It must then have no say in what becomes of the others,
    /// as it would if a loop ended at such a tab.
    fn is_for_one_of_a_list(&self, guard: &Guard, run: RunId) -> Result<bool, Refusal> {
        let is_listed = |(_, act): &Step<'_>| matches!(act.deed, Deed::Locates(_, false));
        let Some(read) = self.graph.acts(run).find(is_listed) else { return Ok(false) };
        let is_one_round = |&(caller, entry): &(RunId, Entry)| {
            let mut calls =
                self.graph.acts(caller).filter(|it| it.1.deed == Deed::Calls(run, entry));
            calls.all(|(_, call)| {
                let around = self.file(caller).and_then(|it| it.surroundings(call.span));
                around.is_some_and(|it| match entry {
                    Entry::Callback => {
                        matches!(it.method.as_deref(), Some("filter" | "forEach" | "map"))
                    }
                    _ => entry == Entry::Call && it.is_dropped(),
                })
            })
        };
        let has_loop = self
            .file(run)
            .is_none_or(|it| it.outline().repeated.iter().any(|it| it.contains(guard.covers.span)));
        let recurs = self.handler(run).steps.iter().any(|(_, act)| {
            matches!(act.deed, Deed::Calls(it, _) if self.graph.function(it) == self.graph.function(run))
        });
        match !has_loop && !recurs && self.graph.callers(run).iter().all(is_one_round) {
            true => Ok(true),
            false => Err(self.because("other tabs of the list may hang on the test", read)),
        }
    }

    fn answers_a_page(&self, (run, act): Step<'_>) -> bool {
        matches!(act.deed, Deed::Settles(_)) && self.answers_own_pages(run)
    }

    /// All that may depend on the test: the rest of its function, and of each caller that gets
    /// something from that.
    fn affected(&self, guard: &Guard, runs: &[RunId]) -> Result<Skipped<'p>, Refusal> {
        let mut pending = Vec::from_iter(runs.iter().map(|run| (*run, guard.covers.span)));
        let (mut seen, mut steps) = (FxHashSet::from_iter(pending.iter().copied()), Vec::new());
        while let Some((run, span)) = pending.pop() {
            let file = self.file(run).filter(|_| !self.graph.summary.run(run).is_partial);
            let file = file.ok_or("the analysis did not follow all that is done with the tab")?;
            let outline = file.outline();
            let follows = |(_, act): &Step<'_>| {
                let has_both = |it: &Span| it.contains(span) && it.contains(act.span);
                let is_later = act.span.start >= span.end && outline.may_lead_to(span, act.span);
                act.span != span
                    && (is_later
                        || act.span.contains(span)
                        || outline.repeated.iter().any(has_both))
            };
            let own = Vec::from_iter(self.graph.acts(run).filter(follows));
            if self.answers(run) && !self.graph.serves_own_pages(run) {
                let function = self.graph.function(run).map(|it| self.place(&it));
                return Err(format!(
                    "the function at {} gives an answer",
                    function.unwrap_or_default()
                ));
            }
            let reach = self.graph.reach(own.iter().copied());
            let fills_in = reach.steps.iter().any(|(_, act)| {
                matches!(act.deed, Deed::Writes(_, Birth::Made(maker, _), _)
                    if maker != run && !reach.called.contains(&maker) && self.graph.summary.run(maker).function.is_some())
            });
            let gives = fills_in || self.result_is_used(guard, run);
            for &(caller, entry) in self.graph.callers(run) {
                if gives && !matches!(entry, Entry::Event | Entry::Message | Entry::Timer) {
                    let calls =
                        self.graph.acts(caller).filter(|it| it.1.deed == Deed::Calls(run, entry));
                    pending
                        .extend(calls.map(|it| (caller, it.1.span)).filter(|it| seen.insert(*it)));
                }
            }
            steps.extend(own);
        }
        let runs = seen.into_iter().map(|(run, _)| run).collect();
        Ok(Skipped { runs, region: EVERYTHING, reach: self.graph.reach(steps) })
    }

    /// No setting may be lost, and no flag stay as it was that other code acts on.
    fn skips_no_choice(&self, parted: &Parted<'p>, has_clock: bool) -> Result<(), Refusal> {
        let is_missed = |&&(_, act): &&Step<'_>| match act.deed {
            Deed::Amends(Amendment::Chooses | Amendment::Removes, _) | Deed::Erases => {
                self.is_asked(parted.handler) && !parted.sure.iter().any(|it| it.1.deed == act.deed)
            }
            Deed::Writes(slot, Birth::Shared, Change::Other | Change::Clear | Change::Defer) => {
                let mut reads =
                    self.graph.accesses(slot).filter(|it| matches!(it.1.deed, Deed::Reads(..)));
                reads.any(|(reader, _)| {
                    self.acts_besides(reader, |it| self.only_shows(it, has_clock))
                })
            }
            _ => false,
        };
        match parted.skipped.reach.steps.iter().find(is_missed) {
            Some(step) => Err(self.because("more than the record would stay as it is", *step)),
            None => Ok(()),
        }
    }
}
