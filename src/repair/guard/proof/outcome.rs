//! What skipped code gives to the rest by other ways than its result: an error, a field of a reply,
//! a listener, a timer that serves all tabs.

use super::skipped::{EVERYTHING, Skipped, sets_an_alarm};
use super::state::Split;
use super::{Prover, Refusal};
use crate::flow::Spot;
use crate::flow::summary::{Act, Birth, Deed, Entry, Holder, PORT_MESSAGE, RunId, Slot};
use crate::repair::guard::graph::Step;
use crate::repair::guard::{Guard, Skips};
use crate::script::Span;

impl<'p> Prover<'p> {
    /// Where the rest answers or has an effect, that must not go by an error or a field that the
    /// skipped code would have given.
    pub(super) fn gives_no_outcome(&self, split: &Split<'_, 'p>) -> Result<(), Refusal> {
        let (skipped, summary) = (split.skipped, self.graph.summary);
        let acts =
            |step: &Step<'_>| split.may_follow(*step) && self.effect(*step, skipped).is_some();
        if !split.rest.iter().any(acts) && !split.handlers.iter().any(|it| self.answers(*it)) {
            return Ok(());
        }
        let mut runs = Vec::from_iter(skipped.runs.iter().chain(&skipped.reach.called).copied());
        runs.sort_unstable();
        if let Some(place) = runs.into_iter().find_map(|run| self.throws(run, skipped)) {
            return Err(format!("the code that it would skip may throw at {place}"));
        }
        if let Some(step) = skipped.reach.steps.iter().find(|it| it.1.deed == Deed::Alters) {
            let what = "the code that it would skip changes an object that its caller may use";
            return Err(self.because(what, *step));
        }
        let fills_in = |&&(run, act): &&Step<'_>| {
            let is_only_saved = |slot: Slot, maker| {
                summary.saved.contains(&slot.holder)
                    && maker == run
                    && !self.is_used_later(act, run, skipped)
            };
            matches!(act.deed, Deed::Writes(slot, birth @ Birth::Made(maker, _), _)
                if matches!(slot.holder, Holder::Object(_))
                    && (summary.run(maker).is_event || !summary.run(maker).context.is_shared())
                    && !slot.is_collection()
                    && !skipped.has_made(birth)
                    && !self.lasts(slot, birth)
                    && !is_only_saved(slot, maker))
        };
        match skipped.reach.steps.iter().find(fills_in) {
            Some(step) => {
                Err(self.because("the code that it would skip fills in its caller's object", *step))
            }
            None => Ok(()),
        }
    }

    /// What stands in for a skipped call must not become the end of a queue, as it would in
    /// `queue = queue.then(job)`.
    pub(super) fn stand_in_is_not_kept(
        &self,
        guard: &Guard,
        split: &Split<'_, 'p>,
    ) -> Result<(), Refusal> {
        let (call, skipped) = (guard.covers.span, split.skipped);
        let around = self.sources.file(&guard.covers.file).and_then(|it| it.surroundings(call));
        if guard.skips != Skips::Code || around.is_none_or(|it| it.is_dropped()) {
            return Ok(());
        }
        let replaces = |&&(run, act): &&Step<'_>| {
            let Deed::Writes(slot, birth, _) = act.deed else { return false };
            let mut earlier = self.graph.acts(run).chain(skipped.reach.steps.iter().copied());
            skipped.runs.contains(&run)
                && act.span.end >= call.end
                && !matches!(birth, Birth::Made(maker, _) if maker == run)
                && earlier.any(|(_, it)| matches!(it.deed, Deed::Reads(it, _) if it.overlaps(slot)))
        };
        match split.rest.iter().find(replaces) {
            Some(step) => Err(self.because("what stands in for the call would be kept", *step)),
            None => Ok(()),
        }
    }

    /// Whether the variable that `write` goes through is read after the skipped code, other than to be stored.
    fn is_used_later(&self, write: &Act, run: RunId, skipped: &Skipped<'_>) -> bool {
        let Some(file) = self.file(run) else { return true };
        let is_stored = |at: &Span| {
            self.graph
                .acts(run)
                .any(|(_, it)| matches!(it.deed, Deed::Stores(..)) && it.span.contains(*at))
        };
        let names = file.outline().names.values();
        let mut written = names.filter(|it| it.uses.iter().any(|it| it.start == write.span.start));
        written
            .any(|name| name.uses.iter().any(|it| it.start >= skipped.region.end && !is_stored(it)))
    }

    fn throws(&self, run: RunId, skipped: &Skipped<'_>) -> Option<String> {
        let (file, function) = (self.file(run)?, self.graph.summary.run(run).function);
        let region = if skipped.runs.contains(&run) { skipped.region } else { EVERYTHING };
        let mut throws = file.outline().throws.iter().filter(|it| region.contains(**it));
        let path = self.graph.summary.file_of(run);
        let own = throws.find(|it| {
            file.outline().function_at(**it) == function && self.sources.is_authors(path, it.start)
        })?;
        Some(self.place(&self.graph.spot(run, *own)))
    }

    /// A skipped message to one of the extension's pages must only make it read the record again.
    /// Any other may be an answer that the page waits for, or a job such as copying.
    pub(super) fn only_has_pages_refreshed(&self, split: &Split<'_, 'p>) -> Result<(), Refusal> {
        let is_asked = split.handlers.iter().any(|it| self.graph.serves_own_pages(*it));
        let is_more = |&&(run, act): &&Step<'_>| {
            let Deed::Calls(listener, Entry::Message) = act.deed else { return false };
            let does = |is_it: fn(Deed) -> bool| {
                self.handler(listener).steps.iter().any(|it| is_it(it.1.deed))
            };
            self.graph.is_in_own_page(listener)
                && !self.graph.is_in_own_page(run)
                && does(|it| matches!(it, Deed::Causes(_)))
                && (is_asked
                    || !does(|it| matches!(it, Deed::Recalls(_) | Deed::Calls(_, Entry::Message))))
        };
        match split.skipped.reach.steps.iter().find(is_more) {
            Some(step) => Err(self.because("the code that it would skip sends a message", *step)),
            None => Ok(()),
        }
    }

    /// What such a listener does comes later, and is no part of the skipped code's summary.
    pub(super) fn adds_no_listener_to_a_port(&self, skipped: &Skipped<'p>) -> Result<(), Refusal> {
        let summary = self.graph.summary;
        let is_in = |call: &Spot, run: &RunId| {
            let region = if skipped.runs.contains(run) { Some(skipped.region) } else { None };
            let function = summary.run(*run).function.unwrap_or(EVERYTHING);
            summary.file_of(*run) == call.file
                && function.contains(call.span)
                && region.is_none_or(|it| it.contains(call.span))
        };
        let mut calls = summary.registrations.iter().filter(|it| it.event == PORT_MESSAGE);
        match calls.find(|it| {
            skipped.runs.iter().chain(&skipped.reach.called).any(|run| is_in(&it.call, run))
        }) {
            Some(it) => Err(format!(
                "the code that it would skip listens to a port at {}",
                self.place(&it.call)
            )),
            None => Ok(()),
        }
    }

    /// The background starts only once, maybe with a private tab in front. An alarm that is not set
    /// again when it rings never rings again.
    pub(super) fn starts_no_timer_for_all(&self, skipped: &Skipped<'p>) -> Result<(), Refusal> {
        let registrations = self.graph.registrations(&self.graph.handlers(&skipped.runs));
        let has_rung = registrations.iter().any(|it| it.event == "alarms.onAlarm");
        let is_one = |&&(run, act): &&Step<'_>| {
            let is_start = !self.graph.summary.run(run).is_event;
            (is_start && self.repeats((run, act)))
                || ((is_start || has_rung) && sets_an_alarm(act.deed))
        };
        match skipped.reach.steps.iter().find(is_one) {
            Some(step) => {
                Err(self.because("the code that it would skip starts a timer for all tabs", *step))
            }
            None => Ok(()),
        }
    }

    /// Whether it starts an interval, or a timer that sets itself again.
    pub(super) fn repeats(&self, (run, act): Step<'_>) -> bool {
        let Deed::Calls(callee, Entry::Timer) = act.deed else { return false };
        let is_again = |(_, it): &Step<'_>| {
            it.span == act.span && matches!(it.deed, Deed::Calls(_, Entry::Timer))
        };
        self.file(run).is_none_or(|it| it.text[act.span.range()].contains("setInterval("))
            || self.handler(callee).steps.iter().any(is_again)
    }
}
