//! The second condition: the code that is skipped does nothing but record. What it does to state
//! that other code uses is judged [apart](super::state).

use super::{Proof, Prover, Refusal};
use crate::flow::Leak;
use crate::flow::summary::{Birth, Change, Deed, Effect, Entry, RunId};
use crate::platform::{Store, listener};
use crate::repair::guard::graph::{Reach, Step, is_passive};
use crate::repair::guard::{Guard, Skips};
use crate::script::Span;

/// What a guard keeps private events from.
pub(super) struct Skipped<'p> {
    /// The runs of the function that the guard is in.
    pub(super) runs: Vec<RunId>,
    /// The part of that function.
    pub(super) region: Span,
    pub(super) reach: Reach<'p>,
}

pub(super) const EVERYTHING: Span = Span { start: 0, end: u32::MAX };

impl Skipped<'_> {
    /// Whether the skipped code itself has made a variable or an object, in the same event.
    pub(super) fn has_made(&self, birth: Birth) -> bool {
        let Birth::Made(run, at) = birth else { return false };
        match self.runs.contains(&run) {
            true => (self.region.start..=self.region.end).contains(&at),
            false => self.reach.called.contains(&run),
        }
    }
}

impl<'p> Prover<'p> {
    pub(super) fn only_records(&self, guard: &Guard, leak: &Leak) -> Result<Proof, Refusal> {
        let skipped = self.skipped(guard, leak);
        self.keeps_the_flow(guard, &skipped)?;
        if guard.skips == Skips::Elements {
            self.list_may_be_shorter(guard, &skipped, leak)?;
        }
        let mut skips_the_button = false;
        for &(run, act) in &skipped.reach.steps {
            let spot = self.graph.spot(run, act.span);
            let is_the_leak = spot == leak.sink;
            let what = match act.deed {
                _ if guard.skips == Skips::Elements
                    && self.takes_one_element((run, act))
                    && (!self.is_tested(&spot) || self.picks_the_foremost((run, act))) =>
                {
                    Some("counts on an element of the list")
                }
                Deed::Causes(Effect::Draws | Effect::Unknown)
                    if guard.skips == Skips::Elements
                        && self.is_apart_from_the_list((run, act), &skipped) =>
                {
                    None
                }
                Deed::Writes(_, birth, Change::Defer)
                    if !skipped.has_made(birth) && birth != Birth::Entry =>
                {
                    Some("leaves a function for other code to call")
                }
                Deed::Settles(_)
                    if guard.skips == Skips::Elements && self.answers_own_pages(run) =>
                {
                    None
                }
                Deed::Causes(_) | Deed::Stores(..) if is_the_leak => (guard.covers == spot
                    && self.answer_is_used((run, act), guard))
                .then_some("gives an answer that is used"),
                Deed::Causes(Effect::Decorates) if self.shows_the_record((run, act), &skipped) => {
                    skips_the_button = true;
                    None
                }
                _ => self.effect((run, act), &skipped),
            };
            if let Some(what) = what {
                return Err(format!("the code that it would skip {what} at {}", self.place(&spot)));
            }
        }
        let partial =
            skipped.runs.iter().copied().find(|it| self.graph.summary.run(*it).is_partial);
        if let Some(run) = partial.or(skipped.reach.partial) {
            let spot =
                self.graph.spot(run, self.graph.summary.run(run).function.unwrap_or_default());
            return Err(format!(
                "the analysis did not follow all of the code at {}",
                self.place(&spot)
            ));
        }
        self.stores_nothing_else(guard, &skipped, leak)?;
        let stops_a_feature = self.state_is_spared(guard, &skipped, leak)?;
        Ok(Proof { stops_a_feature: stops_a_feature || !is_passive(leak.store), skips_the_button })
    }

    /// What the act does that would be missed, if anything.
    pub(super) fn effect(
        &self,
        (run, act): Step<'_>,
        within: &Skipped<'_>,
    ) -> Option<&'static str> {
        let is_page = |run: &RunId| self.graph.is_in_own_page(*run);
        // A page that is told of a new entry shows the record.
        let only_shows = is_page(&run) && !within.runs.iter().any(is_page);
        match act.deed {
            Deed::Causes(Effect::Draws | Effect::Unknown) if only_shows => None,
            Deed::Causes(Effect::Answers) => Some("sends a message"),
            _ if sets_an_alarm(act.deed) && self.alarms_only_record() => None,
            Deed::Causes(
                Effect::UsesApi | Effect::Decorates | Effect::Navigates | Effect::Schedules,
            ) => Some("uses an API that has an effect"),
            Deed::Causes(Effect::Draws) => Some("changes a page"),
            Deed::Causes(Effect::Sends) => Some("makes a request"),
            Deed::Causes(Effect::Unknown) => {
                Some("calls something that the analysis does not know")
            }
            Deed::Settles(promise) if !within.has_made(promise) => Some("answers or calls back"),
            Deed::Stores(store, _) if !is_passive(store) => Some("uses an API that has an effect"),
            _ => None,
        }
    }

    /// Whether the code goes on with what the sink gives, for which a guard has only `undefined`.
    fn answer_is_used(&self, (run, act): Step<'_>, guard: &Guard) -> bool {
        let Some(file) = self.file(run) else { return true };
        match act.deed {
            _ if guard.skips != Skips::Code => false,
            Deed::Causes(Effect::Sends) => {
                file.surroundings(act.span).is_none_or(|it| !it.is_dropped())
            }
            Deed::Stores(
                Store::History | Store::StorageLocal | Store::StorageSync | Store::Memory,
                _,
            ) => false,
            Deed::Stores(..) => file.outline().awaited.contains(&act.span),
            _ => false,
        }
    }

    /// Whether an alarm can do no more than a delayed write does.
    fn alarms_only_record(&self) -> bool {
        let alarms =
            self.graph.summary.registrations.iter().filter(|it| it.event == "alarms.onAlarm");
        let listeners = alarms.flat_map(|it| &it.listeners);
        let runs =
            Vec::from_iter(listeners.flat_map(|it| self.graph.runs_of(&it.file, Some(it.span))));
        let only_records = |(_, act): &Step<'_>| match act.deed {
            deed if sets_an_alarm(deed) => true,
            Deed::Causes(_) => false,
            Deed::Stores(store, _) => is_passive(store),
            _ => true,
        };
        !runs.is_empty()
            && runs
                .into_iter()
                .map(|it| self.handler(it))
                .all(|reach| reach.partial.is_none() && reach.steps.iter().all(only_records))
    }

    /// Whether the browser takes what the handler returns.
    pub(super) fn answers(&self, handler: RunId) -> bool {
        let summary = self.graph.summary;
        let registrations = self.graph.function(handler).map(|it| summary.registrations_of(&it));
        summary.run(handler).returns
            && registrations.iter().flatten().any(|it| listener::takes_an_answer(&it.event))
    }

    fn skipped(&self, guard: &Guard, leak: &Leak) -> Skipped<'p> {
        let mut runs = self.graph.runs_of(&guard.function.0, guard.function.1);
        let (mut region, mut call) = (guard.covers.span, None);
        match guard.skips {
            Skips::Code | Skips::Rest | Skips::Tab(_) | Skips::Branch | Skips::Cache => {}
            Skips::Write(operand) => (region, call) = (operand, Some(region)),
            Skips::Listener(_) => {
                let is_by_browser = |run: &RunId| {
                    self.graph
                        .callers(*run)
                        .iter()
                        .any(|(_, it)| matches!(it, Entry::Event | Entry::Message))
                };
                runs.retain(is_by_browser);
                region = EVERYTHING;
            }
            Skips::Elements => region = self.users_of_answer(guard),
        }
        let is_skipped = |(_, act): &Step<'_>| match call {
            Some(call) if act.span == call => {
                !matches!(act.deed, Deed::Calls(..) | Deed::Settles(_))
            }
            _ => region.contains(act.span),
        };
        if let Some((call, function)) = &guard.passed_to {
            // Other callers pass nothing, and so are never skipped.
            let acts = self
                .graph
                .runs_of(&call.file, *function)
                .into_iter()
                .flat_map(|it| self.graph.acts(it));
            let reach = self.graph.reach(acts.filter(|(_, act)| act.span == call.span));
            runs.retain(|run| reach.called.contains(run) || reach.partial.is_some());
        }
        if matches!(guard.skips, Skips::Code | Skips::Write(_)) {
            runs.retain(|run| {
                self.graph.summary.run(*run).is_partial
                    || self.graph.acts(*run).any(|it| is_skipped(&it))
            });
        }
        let steps = runs.iter().flat_map(|run| self.graph.acts(*run)).filter(is_skipped);
        let mut skipped = Skipped { reach: self.graph.reach(steps), runs, region };
        if guard.skips_only_an_entry(leak) {
            // To all that reads the record, it is as if the write had been skipped.
            let is_the_write = |&(run, act): &Step<'_>| {
                matches!(act.deed, Deed::Stores(..) | Deed::Files(_))
                    && leak
                        .route
                        .hops
                        .first()
                        .is_some_and(|it| it.spot == self.graph.spot(run, act.span))
            };
            for run in skipped.runs.clone() {
                skipped
                    .reach
                    .steps
                    .extend(self.handler(run).steps.iter().copied().filter(is_the_write));
            }
        }
        if guard.skips != Skips::Elements {
            skipped.reach.steps.retain(|(_, act)| !act.is_guarded);
        } else if self.passes_the_answer_on(&skipped) {
            let runs = self.graph.handlers(&skipped.runs);
            let reach = self.graph.reach(runs.iter().flat_map(|it| self.graph.acts(*it)));
            skipped = Skipped { runs, region: EVERYTHING, reach };
        }
        let Reach { steps, called, .. } = &mut skipped.reach;
        steps.retain(|it| !(called.contains(&it.0) && self.replaces_itself(*it)));
        skipped
    }

    /// If the whole call is skipped, the next caller does that instead.
    fn replaces_itself(&self, (run, act): Step<'_>) -> bool {
        matches!(act.deed, Deed::Writes(_, _, Change::Defer))
            && self.file(run).is_some_and(|it| it.outline().replacements.contains(&act.span))
    }
}

/// One whose name is private data is a record.
pub(super) fn sets_an_alarm(deed: Deed) -> bool {
    matches!(deed, Deed::Causes(Effect::Schedules) | Deed::Stores(Store::Alarms, false))
}
