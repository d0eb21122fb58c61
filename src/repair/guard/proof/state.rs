//! What skipped code does to variables and objects that other code uses.
//!
//! A *record* holds private data. Other code may read it, if it can do without an entry. All other
//! state, such as a lock, a queue's position or a count, must matter to nothing but the skipped code.

use rustc_hash::FxHashSet;

use super::skipped::Skipped;
use super::{Prover, Refusal};
use crate::flow::Leak;
use crate::flow::summary::{Act, Birth, Change, Deed, Effect, Entry, Reading, RunId, Slot};
use crate::repair::guard::graph::Step;
use crate::repair::guard::{Guard, Skips};
use crate::script::Span;

/// The skipped code, and the rest of the handlers that it is part of.
pub(super) struct Split<'a, 'p> {
    pub(super) skipped: &'a Skipped<'p>,
    pub(super) handlers: Vec<RunId>,
    inside: FxHashSet<*const Act>,
    pub(super) rest: Vec<Step<'p>>,
    /// The runs that the handlers lead to, but not by way of a listener that they add to a page.
    pub(super) same_event: FxHashSet<RunId>,
}

impl Split<'_, '_> {
    pub(super) fn still_runs(&self, act: &Act) -> bool {
        !act.is_guarded && !self.inside.contains(&std::ptr::from_ref(act))
    }

    /// Whether `step` is part of the same event, and not ahead of the skipped code in its function.
    pub(super) fn may_follow(&self, (run, act): Step<'_>) -> bool {
        let is_earlier =
            self.skipped.runs.contains(&run) && act.span.end <= self.skipped.region.start;
        self.same_event.contains(&run) && !is_earlier
    }
}

impl<'p> Prover<'p> {
    /// Returns whether the record changes what happens in a tab.
    pub(super) fn state_is_spared(
        &self,
        guard: &Guard,
        skipped: &Skipped<'p>,
        leak: &Leak,
    ) -> Result<bool, Refusal> {
        let split = self.split(guard, skipped);
        self.erases_nothing_beside(guard, &split, leak)?;
        if guard.skips != Skips::Elements {
            self.gives_no_outcome(&split)?;
            self.stand_in_is_not_kept(guard, &split)?;
            self.starts_no_timer_for_all(skipped)?;
            self.adds_no_listener_to_a_port(skipped)?;
            self.only_has_pages_refreshed(&split)?;
            self.drops_no_earlier_visit(&split)?;
        }
        self.takes_out_no_other_entry(&split, leak)?;
        let mut written = Vec::new();
        for &(run, act) in &skipped.reach.steps {
            if let Deed::Writes(slot, birth, change) = act.deed
                && !skipped.has_made(birth)
                && !written.iter().any(|(it, _)| *it == (slot, birth, change))
            {
                written.push(((slot, birth, change), (run, act)));
            }
        }
        if only_describes(skipped) {
            let readers =
                written.iter().map(|((slot, ..), _)| self.readers_do_without(&split, *slot, leak));
            return Ok(readers.collect::<Result<Vec<_>, _>>()?.contains(&true));
        }
        self.stops_no_clock(&split, leak)?;
        self.cancels_no_record(&split, leak)?;
        if guard.skips != Skips::Elements {
            self.leaves_no_stand_in(&split)?;
        }
        if guard.witness.is_some() && leak.route.list.is_some() {
            self.keeps_elements_apart(&split)?;
        }
        let mut stops_a_feature = self.storage_is_spared(guard, &split, leak)?;
        for &((slot, birth, change), step) in &written {
            self.rest_does_without(&split, slot, leak)?;
            if change == Change::Record && guard.skips != Skips::Elements {
                self.rest_acts_without(&split, slot)?;
            }
            stops_a_feature |=
                self.is_given_to_a_tab(slot) || self.is_asked_for_by_tab(&split, step);
            let counts_tabs = leak.route.list.is_some()
                && guard.witness.is_some()
                && change == Change::Other
                && matches!(birth, Birth::Made(..));
            if let Some(tally) = self.tally(slot).or(counts_tabs.then_some(step)) {
                return Err(
                    self.because("code would wait for ever for the count to be full,", tally)
                );
            }
            let adds = |((other, _, change), _): &((Slot, _, _), _)| {
                other.overlaps(slot) && *change == Change::Record
            };
            let is_record = match change {
                Change::Record => true,
                // To take something out is part of a record only where it makes room.
                Change::Take if guard.skips != Skips::Elements => written.iter().any(adds),
                _ => birth == Birth::Entry || self.holds_a_record(slot),
            };
            match is_record {
                true => stops_a_feature |= self.readers_do_without(&split, slot, leak)?,
                false => self.matters_to_nothing(&split, slot, step)?,
            }
        }
        self.leaves_no_companion(guard, &split, leak)?;
        if guard.skips != Skips::Elements {
            self.leaves_no_gap(&split)?;
            stops_a_feature = stops_a_feature
                || self.rest_goes_by_the_record(&split)
                || self.is_saved_for_pages(&split);
        }
        Ok(stops_a_feature)
    }

    pub(super) fn split<'a>(&self, guard: &Guard, skipped: &'a Skipped<'p>) -> Split<'a, 'p> {
        let inside = FxHashSet::from_iter(
            skipped.reach.steps.iter().map(|(_, act)| std::ptr::from_ref(*act)),
        );
        let handlers = match guard.skips {
            Skips::Listener(_) => skipped.runs.clone(),
            _ => self.graph.handlers(&skipped.runs),
        };
        let is_left =
            |(_, act): &Step<'_>| !act.is_guarded && !inside.contains(&std::ptr::from_ref(*act));
        let rest = handlers
            .iter()
            .flat_map(|it| Vec::from_iter(self.handler(*it).steps.iter().copied().filter(is_left)));
        let same_event = self.graph.same_event(&handlers);
        Split { skipped, rest: rest.collect(), same_event, handlers, inside }
    }

    /// A test of one element of a list says nothing of the others, or of what they have been put in.
    fn keeps_elements_apart(&self, split: &Split<'_, 'p>) -> Result<(), Refusal> {
        let all = || split.skipped.reach.steps.iter().chain(&split.rest);
        let mut reads = all().filter(|(_, act)| matches!(act.deed, Deed::Picks | Deed::Walks));
        let first = reads.next().map(|(_, act)| act.span);
        let gathers = |(_, act): &&Step<'_>| matches!(act.deed, Deed::Writes(_, _, Change::Record));
        let compares = |(run, act): &&Step<'_>| {
            let method = self.file(*run).and_then(|it| it.surroundings(act.span)?.method);
            act.deed == Deed::Walks && method.as_deref() == Some("reduce")
        };
        let other = reads.find(|(_, act)| Some(act.span) != first);
        match other.or(split.rest.iter().find(gathers)).or(split.rest.iter().find(compares)) {
            Some(step) => {
                Err(self.because("it would test one tab of a list, whose others are used", *step))
            }
            None => Ok(()),
        }
    }

    fn tally(&self, slot: Slot) -> Option<Step<'p>> {
        self.graph.accesses(slot).find(|(run, act)| {
            let file = self.file(*run);
            file.is_some_and(|it| it.outline().tallies.iter().any(|it| it.contains(act.span)))
        })
    }

    fn is_given_to_a_tab(&self, slot: Slot) -> bool {
        let used = &self.graph.summary.used_writes;
        !used.is_empty()
            && self
                .graph
                .accesses(slot)
                .any(|(run, act)| used.contains(&self.graph.spot(run, act.span)))
    }

    /// Whether `write` goes to what is kept for one tab, and the user can ask for that.
    fn is_asked_for_by_tab(&self, split: &Split<'_, 'p>, (run, write): Step<'_>) -> bool {
        let mut tables =
            self.graph.reads_in(run, write.span).filter(|(_, it)| *it == Reading::ById);
        tables.any(|(table, _)| {
            let mut uses =
                self.outside(split, table).filter(|it| matches!(it.1.deed, Deed::Reads(..)));
            uses.any(|(reader, read)| {
                let takes_one = self
                    .file(reader)
                    .is_some_and(|it| it.text[read.span.range()].ends_with([']', ')']));
                takes_one
                    && self
                        .graph
                        .handlers(&[reader])
                        .into_iter()
                        .any(|it| self.is_asked(it) && !split.handlers.contains(&it))
            })
        })
    }

    /// Whether later events see what is written there.
    pub(super) fn lasts(&self, slot: Slot, birth: Birth) -> bool {
        birth == Birth::Shared || self.graph.summary.stored.contains_key(&slot.holder)
    }

    /// Whether it holds a record in memory, or is part of stored data.
    pub(super) fn is_record_or_stored(&self, slot: Slot) -> bool {
        self.holds_a_record(slot) || self.graph.summary.stored.contains_key(&slot.holder)
    }

    pub(super) fn holds_a_record(&self, slot: Slot) -> bool {
        self.graph
            .accesses(slot)
            .any(|(_, it)| matches!(it.deed, Deed::Writes(_, _, Change::Record)))
    }

    /// The same handler must not go on with what the skipped code has begun, or wait for it in a loop.
    fn rest_does_without(
        &self,
        split: &Split<'_, 'p>,
        slot: Slot,
        leak: &Leak,
    ) -> Result<(), Refusal> {
        for &(run, act) in &split.rest {
            if !split.same_event.contains(&run) {
                continue;
            }
            let is_start = !self.graph.summary.run(run).is_event;
            match act.deed {
                Deed::Writes(other, birth, _)
                    if other.overlaps(slot) && !is_start && !is_set_up(run, act, birth) =>
                {
                    return Err(self.because(
                        "it would skip one half of a change, whose other half is",
                        (run, act),
                    ));
                }
                Deed::Writes(_, Birth::Shared, Change::Record)
                    if self.reads(run, slot) && split.skipped.runs.contains(&run) =>
                {
                    return Err(self.because(
                        "the record would still be trimmed for the new entry",
                        (run, act),
                    ));
                }
                Deed::Writes(_, birth, _)
                    if (birth == Birth::Entry && self.reads(run, slot))
                        || (birth == Birth::Shared && self.keeps_an_entry((run, act), slot)) =>
                {
                    return Err(
                        self.because("an earlier entry would be taken for the new one", (run, act))
                    );
                }
                Deed::Reads(other, _)
                    if other.overlaps(slot) && self.is_in_loop_test((run, act), leak) =>
                {
                    return Err(self
                        .because("the code that it would skip is a step of the loop", (run, act)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn reads(&self, run: RunId, slot: Slot) -> bool {
        self.graph.acts(run).any(
            |(_, act)| matches!(act.deed, Deed::Reads(it, Reading::Other) if it.overlaps(slot)),
        )
    }

    /// As `current = sites[host]` does.
    fn keeps_an_entry(&self, (run, write): Step<'_>, slot: Slot) -> bool {
        self.graph
            .reads_in(run, write.span)
            .any(|(it, reading)| reading == Reading::ByData && it.overlaps(slot))
    }

    fn is_in_loop_test(&self, (run, act): Step<'_>, leak: &Leak) -> bool {
        let path = self.graph.summary.file_of(run);
        let leads_there = |whole: Span| {
            leak.route.hops.iter().any(|it| it.spot.file == path && whole.contains(it.spot.span))
        };
        let file = self.sources.file(path);
        file.is_none_or(|it| {
            it.outline()
                .loops
                .iter()
                .any(|(test, whole)| test.contains(act.span) && leads_there(*whole))
        })
    }

    fn matters_to_nothing(
        &self,
        split: &Split<'_, 'p>,
        slot: Slot,
        write: Step<'_>,
    ) -> Result<(), Refusal> {
        let is_for_an_event = |run: RunId| {
            let mut entries =
                self.graph.handlers(&[run]).into_iter().flat_map(|it| self.graph.callers(it));
            entries.any(|(_, entry)| matches!(entry, Entry::Event | Entry::Message))
        };
        let matters = |step: &Step<'p>| match step.1.deed {
            _ if split.rest.contains(step) => matches!(step.1.deed, Deed::Reads(..)),
            _ if self.is_the_same_code(split, *step) => false,
            Deed::Writes(_, Birth::Shared, _) => {
                is_for_an_event(step.0) && !self.is_for_own_pages(step.0)
            }
            Deed::Reads(_, reading) => {
                self.acts_on(step.0)
                    || (reading != Reading::Other && !self.expects_no_entry(split, *step, slot))
            }
            _ => false,
        };
        match self.outside(split, slot).find(matters) {
            Some((run, act)) => {
                let other = self.place(&self.graph.spot(run, act.span));
                Err(self.because(
                    &format!("the code that it would skip changes state that {other} uses,"),
                    write,
                ))
            }
            None => Ok(()),
        }
    }

    /// The uses of `slot` that private events still get to.
    pub(super) fn outside<'a>(
        &'a self,
        split: &'a Split<'_, 'p>,
        slot: Slot,
    ) -> impl Iterator<Item = Step<'p>> + use<'a, 'p> {
        self.graph.accesses(slot).filter(|(_, act)| split.still_runs(act))
    }

    pub(super) fn is_for_own_pages(&self, run: RunId) -> bool {
        self.graph.handlers(&[run]).into_iter().all(|it| self.graph.serves_own_pages(it))
    }

    /// Whether some handler that leads to `run` has an effect, other than in the extension's pages.
    pub(super) fn acts_on(&self, run: RunId) -> bool {
        self.acts_besides(run, |_| false)
    }

    /// The same, where a count on the toolbar button and a regular upload do not count.
    pub(super) fn acts_beyond_showing(&self, run: RunId) -> bool {
        self.acts_besides(run, |step| self.shows_a_count(step) || self.uploads(step))
    }

    /// Whether it is a request that no tab's event leads to. What comes of its answer counts apart.
    pub(super) fn uploads(&self, (run, act): Step<'_>) -> bool {
        let is_regular = |it: RunId| self.is_timer(it) || self.graph.serves_own_pages(it);
        act.deed == Deed::Causes(Effect::Sends)
            && self.graph.handlers(&[run]).into_iter().all(is_regular)
    }

    pub(super) fn acts_besides(&self, run: RunId, is_excused: impl Fn(Step<'_>) -> bool) -> bool {
        let has_effect = |handler: RunId| {
            let reach = self.handler(handler);
            if self.answers(handler) || reach.partial.is_some() {
                return true;
            }
            let called = reach.called.clone();
            let whole = Skipped {
                runs: vec![handler],
                region: Span { start: 0, end: u32::MAX },
                reach: super::Reach { called, ..Default::default() },
            };
            let effect = reach.steps.iter().find_map(|it| {
                self.effect(*it, &whole).filter(|_| !is_excused(*it)).map(|what| (what, *it))
            });
            if let Some((what, step)) = effect {
                tracing::debug!("a handler that reads the record {}", self.because(what, step));
            }
            effect.is_some()
        };
        let mut handlers = self.graph.handlers(&[run]).into_iter();
        handlers.any(|it| !self.graph.serves_own_pages(it) && has_effect(it))
    }

    pub(super) fn because(&self, what: &str, (run, act): Step<'_>) -> Refusal {
        format!("{what} at {}", self.place(&self.graph.spot(run, act.span)))
    }
}

/// Whether all that is skipped is as in `visit.title = tab.title`, for a visit that an earlier event
/// has begun. That is no change of tab, and a private tab's data is never meant for a normal visit.
fn only_describes(skipped: &Skipped<'_>) -> bool {
    let acts = || skipped.reach.steps.iter().map(|(_, act)| *act);
    // In other calls there may be no tab, or a visit that began as the background started.
    let is_of_a_visit =
        |it: &&Act| matches!(it.deed, Deed::Writes(_, Birth::Entry, Change::Record));
    let writes = FxHashSet::from_iter(acts().filter(is_of_a_visit).map(|it| it.span));
    !writes.is_empty()
        && acts().all(|act| match act.deed {
            Deed::Writes(slot, ..) => !slot.is_collection() && writes.contains(&act.span),
            deed => matches!(deed, Deed::Reads(..) | Deed::Sees(_) | Deed::Obtains | Deed::Passes),
        })
}

/// Whether a write only gives a new variable its first value.
fn is_set_up(run: RunId, act: &Act, birth: Birth) -> bool {
    birth == Birth::Made(run, act.span.end)
}
