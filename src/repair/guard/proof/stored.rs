//! What skipped code would have stored, and what other code does with those keys.

use std::collections::BTreeSet;

use super::latest::STANDS_IN;
use super::state::Split;
use super::{Prover, Refusal};
use crate::flow::Leak;
use crate::flow::summary::{
    Birth, Change, Deed, Effect, Entry, Origin, Reading, RunId, Slot, is_fixed_key,
};
use crate::platform::{Context, Store};
use crate::repair::guard::graph::{Reach, Step, is_own_page};
use crate::repair::guard::{Guard, Skips};

const READ_BACK: &str = "what would not be stored is read back";

impl<'p> Prover<'p> {
    /// Returns whether what is stored changes what happens in a tab.
    pub(super) fn storage_is_spared(
        &self,
        guard: &Guard,
        split: &Split<'_, 'p>,
        leak: &Leak,
    ) -> Result<bool, Refusal> {
        let steps = &split.skipped.reach.steps;
        let is_earlier = |(run, act): &Step<'_>| {
            split.skipped.runs.contains(run) && act.span.end <= guard.covers.span.start
        };
        let hands_over = |(_, act): &Step<'_>| match act.deed {
            Deed::Stores(store, _) => store != Store::History,
            Deed::Writes(slot, Birth::Shared, Change::Record) => !slot.is_collection(),
            _ => false,
        };
        // Whoever has sent the data may go on when it is answered.
        let senders = Vec::from_iter(split.handlers.iter().flat_map(|it| self.senders(*it)));
        let senders = self.graph.same_event(&senders);
        let afterwards = Vec::from_iter(
            BTreeSet::from_iter(senders).into_iter().flat_map(|it| self.graph.acts(it)),
        );
        let navigates = |step: &&Step<'_>| {
            (step.1.deed == Deed::Causes(Effect::Navigates) || self.departs(**step))
                && split.still_runs(step.1)
                && !is_earlier(step)
        };
        if steps.iter().any(hands_over)
            && let Some(step) = split.rest.iter().chain(&afterwards).find(navigates)
        {
            return Err(self.because(
                "a tab is closed, opened or reloaded as if the data had been stored,",
                *step,
            ));
        }
        if guard.skips != Skips::Elements {
            self.loses_no_count(split)?;
            self.saves_nothing_of_other_tabs(guard, split, leak)?;
        }
        let later = self.after_the_write(guard, leak).steps;
        let reads_it_back = |(_, act): &&Step<'_>| {
            let Deed::LooksUp(store) = act.deed else { return false };
            split.still_runs(act)
                && steps.iter().any(|(_, it)| it.deed == Deed::Stores(store, true))
        };
        if let Some(step) = later.iter().find(reads_it_back) {
            return Err(self.because(READ_BACK, *step));
        }
        let mut stops_a_feature = false;
        for (_, write) in steps {
            let Deed::Files(key) = write.deed else { continue };
            let recalls =
                |steps: &[Step<'_>]| steps.iter().any(|(_, it)| it.deed == Deed::Recalls(key));
            if guard.skips != Skips::Elements {
                self.empties_no_outbox(guard, split, key)?;
            }
            let is_overwritten = !recalls(steps) && !recalls(&split.rest);
            let is_extended = recalls(steps)
                || split.rest.iter().any(|it| it.1.deed == Deed::Recalls(key) && is_earlier(it));
            stops_a_feature |= !is_extended && self.page_waits_for_the_write(split);
            for step in self.graph.recalls(key).filter(|(_, act)| split.still_runs(act)) {
                self.does_without_stored_entry(split, step, key)?;
                // The same read, for another message or caller, is for the same write.
                let is_elsewhere =
                    !split.rest.iter().chain(steps).any(|it| self.is_at_same_place(*it, step));
                let is_a_shown_list =
                    is_extended && is_fixed_key(key) && self.graph.is_in_own_page(step.0);
                if is_elsewhere && guard.skips == Skips::Elements {
                    stops_a_feature |= self.does_more_than_reopen(step);
                } else if is_elsewhere {
                    stops_a_feature |= self.is_used_elsewhere(split, step, key, is_overwritten)?
                        || self.updates_a_known_entry(split, step.0)
                        || (is_overwritten && self.may_redirect_to(split, step.0));
                } else if later.contains(&step)
                    && step.1.deed == Deed::Recalls(key)
                    && !is_a_shown_list
                {
                    return Err(self.because(READ_BACK, step));
                } else {
                    stops_a_feature |=
                        self.decides_by_an_entry(split) || self.is_for_a_page(step.0, split);
                }
            }
        }
        Ok(stops_a_feature)
    }

    /// What is sent between reading `key` and the skipped write may be what that write takes out.
    fn empties_no_outbox(
        &self,
        guard: &Guard,
        split: &Split<'_, 'p>,
        key: u32,
    ) -> Result<(), Refusal> {
        for &run in &split.skipped.runs {
            let earlier =
                self.graph.acts(run).filter(|(_, act)| act.span.end <= guard.covers.span.start);
            let recalls = |step: &Step<'_>| {
                self.graph.reach([*step]).steps.iter().any(|it| it.1.deed == Deed::Recalls(key))
            };
            let is_read_outside =
                split.rest.iter().any(|it| it.0 != run && it.1.deed == Deed::Recalls(key));
            let since = earlier.skip_while(|it| !is_read_outside && !recalls(it));
            let sends = |(_, act): &Step<'_>| {
                act.deed == Deed::Causes(Effect::Sends) && split.still_runs(act)
            };
            if let Some(step) = self.graph.reach(since).steps.into_iter().find(sends) {
                return Err(self.because("a queue would not be saved without what is sent", step));
            }
        }
        Ok(())
    }

    /// Whether `reader` is in a page that the handler may put in place of a blocked one.
    fn may_redirect_to(&self, split: &Split<'_, 'p>, reader: RunId) -> bool {
        self.graph.summary.run(reader).context == Context::Page
            && split.handlers.iter().any(|it| self.answers(*it) && !self.is_asked(*it))
    }

    /// Whether one of the extension's pages goes to another address there.
    pub(super) fn departs(&self, (run, act): Step<'_>) -> bool {
        self.graph.is_in_own_page(run)
            && self.file(run).is_some_and(|it| it.outline().departures.contains(&act.span))
    }

    /// A timer, or another tab's event, only happens to find a private tab in front. What it saves
    /// beside that tab's data must still be saved.
    fn saves_nothing_of_other_tabs(
        &self,
        guard: &Guard,
        split: &Split<'_, 'p>,
        leak: &Leak,
    ) -> Result<(), Refusal> {
        let origin = guard.witness.as_ref().and_then(|it| it.origin.as_ref());
        let is_in_front = matches!(origin, Some(Origin::Call(call)) if !self.is_an_event(call));
        // A private tab's event may cancel the timer of a normal one.
        let is_delayed = origin.is_some() && split.rest.iter().any(|it| it.1.deed == Deed::Cancels);
        if !(is_in_front || is_delayed)
            || leak.route.list.is_some()
            || split.handlers.iter().all(|it| self.is_asked(*it))
        {
            return Ok(());
        }
        let steps = &split.skipped.reach.steps;
        let is_of_others = |(_, act): &&Step<'_>| match act.deed {
            Deed::Walks => true,
            Deed::Saves(holder) => {
                let uses = self.graph.accesses(Slot { holder, part: None });
                let mut writes = uses.filter(|(_, it)| matches!(it.deed, Deed::Writes(..)));
                let is_changed_here = |(_, it): &Step<'_>| matches!(it.deed, Deed::Writes(slot, ..) if slot.holder == holder);
                !steps.iter().any(is_changed_here)
                    && writes.any(|(run, write)| {
                        self.graph.summary.run(run).is_event
                            && !self.is_for_own_pages(run)
                            && !matches!(
                                write.deed,
                                Deed::Writes(_, Birth::Made(..), Change::Record)
                            )
                    })
            }
            _ => false,
        };
        let lists = split.rest.iter().filter(|it| is_delayed && it.1.deed == Deed::Walks);
        match steps.iter().chain(lists).find(is_of_others) {
            Some(step) => {
                Err(self.because("what normal tabs have changed would not be saved", *step))
            }
            None => Ok(()),
        }
    }

    /// A stored count that is skipped with the record must only be shown: no effect may go by it,
    /// and no other code may count it up or down.
    fn loses_no_count(&self, split: &Split<'_, 'p>) -> Result<(), Refusal> {
        for &write in &split.skipped.reach.steps {
            let Deed::Files(key) = write.1.deed else { continue };
            let mut stored = self.graph.summary.stored.values();
            let counts_it_alone =
                |step: &Step<'_>| step.1.deed == write.1.deed && !self.stores_private_data(*step);
            let uses_it = |&(reader, read): &Step<'_>| {
                let others = self.graph.handlers(&[reader]).into_iter();
                let mut others = others.filter(|it| !split.handlers.contains(it));
                split.still_runs(read)
                    && !self.is_for_own_pages(reader)
                    && (self.acts_beyond_showing(reader)
                        || others.any(|it| self.handler(it).steps.iter().any(counts_it_alone)))
            };
            if stored.any(|it| it.is_counted && it.key == Some(key))
                && let Some((run, read)) = self.graph.recalls(key).find(uses_it)
            {
                let other = self.place(&self.graph.spot(run, read.span));
                let what = format!("the code that it would skip stores a count that {other} uses,");
                return Err(self.because(&what, write));
            }
        }
        Ok(())
    }

    /// Whether one of the extension's pages does this or has asked for it by a message, maybe by way of
    /// other scripts, and takes its answer from a change of storage.
    fn page_waits_for_the_write(&self, split: &Split<'_, 'p>) -> bool {
        let summary = self.graph.summary;
        let is_of_storage =
            |event: &str| event.starts_with("storage.") && event.ends_with(".onChanged");
        let listeners = summary.registrations.iter().filter(|it| is_of_storage(&it.event));
        let listeners = listeners.flat_map(|it| &it.listeners);
        let runs = listeners.flat_map(|it| self.graph.runs_of(&it.file, Some(it.span)));
        let pages =
            Vec::from_iter(runs.map(|it| summary.run(it).context).filter(|it| is_own_page(*it)));
        let receivers = split.skipped.reach.steps.iter().filter_map(|(_, act)| match act.deed {
            Deed::Calls(listener, Entry::Message) => Some(listener),
            _ => None,
        });
        let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(receivers));
        pending.extend(&split.handlers);
        while let Some(handler) = pending.pop() {
            let senders = self.senders(handler);
            let is_the_writer = split.handlers.contains(&handler).then_some(&handler);
            if senders
                .iter()
                .chain(is_the_writer)
                .any(|it| pages.contains(&summary.run(*it).context))
            {
                return true;
            }
            pending.extend(senders.into_iter().filter(|it| seen.insert(*it)));
        }
        false
    }

    /// The handlers that lead to a message which `handler` gets.
    pub(super) fn senders(&self, handler: RunId) -> Vec<RunId> {
        let senders = self.graph.callers(handler).iter().filter(|it| it.1 == Entry::Message);
        self.graph.handlers(&Vec::from_iter(senders.map(|(run, _)| *run)))
    }

    /// What follows the guarded code in its function, and each call that leads there in that call's.
    fn after_the_write(&self, guard: &Guard, leak: &Leak) -> Reach<'p> {
        let is_entry = guard.skips_only_an_entry(leak);
        let hops = leak.route.hops.iter();
        let outwards = hops.skip_while(|it| !is_entry && !guard.covers.span.contains(it.spot.span));
        let steps = outwards.enumerate().flat_map(|(index, hop)| {
            let call = if index == 0 && !is_entry { guard.covers.span } else { hop.spot.span };
            let calls_back = index == 0 && (is_entry || matches!(guard.skips, Skips::Write(_)));
            let file = self.sources.file(&hop.spot.file);
            let is_later = move |(_, act): &Step<'_>| {
                (act.span.start >= call.end
                    && file.as_ref().is_none_or(|it| it.outline().may_lead_to(call, act.span)))
                    || (act.span.contains(call) && (act.span != call || calls_back))
            };
            let runs = self.graph.runs_of(&hop.spot.file, hop.function).into_iter();
            runs.flat_map(|run| self.graph.acts(run)).filter(is_later)
        });
        self.graph.reach(steps)
    }

    /// Whether the user asks for each handler that leads to `run`.
    fn is_only_asked_for(&self, run: RunId) -> bool {
        self.graph.handlers(&[run]).into_iter().all(|it| self.is_asked(it))
    }

    /// To open the tabs of a record again, when the user asks for that, is a way to look at it.
    fn does_more_than_reopen(&self, (reader, _): Step<'_>) -> bool {
        let is_asked = self.is_only_asked_for(reader);
        let opens = |(run, act): Step<'_>| {
            let does =
                |deed| self.graph.acts(run).any(|(_, it)| it.span == act.span && it.deed == deed);
            self.shows_a_count((run, act))
                || (is_asked && does(Deed::Causes(Effect::Navigates)) && !does(Deed::Steers))
        };
        match self.graph.summary.run(reader) {
            run if run.context == Context::Content => self.graph.pages_are_changed(),
            run => run.is_event && self.acts_besides(reader, opens),
        }
    }

    /// Whether a handler that leads to `reader` opens tabs in a loop.
    pub(super) fn opens_many(&self, reader: RunId) -> bool {
        let is_repeated = |&(run, act): &Step<'_>| {
            let is_in_a_loop = self
                .file(run)
                .is_some_and(|it| it.outline().repeated.iter().any(|it| it.contains(act.span)));
            act.deed == Deed::Causes(Effect::Navigates)
                && (is_in_a_loop
                    || self.graph.callers(run).iter().any(|(_, entry)| *entry == Entry::Callback))
        };
        self.graph
            .handlers(&[reader])
            .into_iter()
            .all(|it| self.handler(it).steps.iter().any(is_repeated))
    }

    fn is_used_elsewhere(
        &self,
        split: &Split<'_, 'p>,
        step: Step<'_>,
        key: u32,
        is_overwritten: bool,
    ) -> Result<bool, Refusal> {
        let reader = self.graph.summary.run(step.0);
        if reader.context == Context::Content {
            return Ok(self.graph.pages_are_changed());
        }
        if !reader.is_event {
            return Ok(false);
        }
        if self.is_for_own_pages(step.0) {
            return Ok(self.page_needs_the_entry(split, step, key, is_overwritten));
        }
        if is_overwritten {
            self.stored_is_no_stand_in(step)?;
        }
        let mut passes_it_on = false;
        for handler in self.graph.handlers(&[step.0]) {
            let reach = self.handler(handler);
            let does = |is_it: fn(Deed) -> bool| reach.steps.iter().any(|(_, act)| is_it(act.deed));
            if is_overwritten && self.is_timer(handler) && does(|it| matches!(it, Deed::Stores(..)))
            {
                return Err(self.because(
                    "the time in a private tab would be counted for the last normal one,",
                    step,
                ));
            }
            if is_overwritten && is_fixed_key(key) && does(|it| it == Deed::Steers) {
                return Err(self.because(STANDS_IN, step));
            }
            let files_it = reach.steps.iter().any(|(_, act)| act.deed == Deed::Files(key));
            passes_it_on |= !files_it && does(|it| matches!(it, Deed::Writes(_, Birth::Shared, _)));
        }
        let is_asked = self.is_only_asked_for(step.0);
        Ok(passes_it_on
            || (self.acts_beyond_showing(step.0)
                && (!is_asked || !self.opens_many(step.0) || self.does_more_than_reopen(step))))
    }

    /// Whether a content script reads the key for more than to add to it.
    fn is_for_a_page(&self, reader: RunId, split: &Split<'_, 'p>) -> bool {
        let leads_to_the_write = || {
            let called = self.graph.reach(self.graph.acts(reader)).called;
            split.skipped.runs.iter().any(|run| *run == reader || called.contains(run))
        };
        self.graph.summary.run(reader).context == Context::Content
            && self.graph.pages_are_changed()
            && !leads_to_the_write()
    }

    /// Whether the rest of the handler looks the event's own entry up, to leave or to have an effect.
    fn decides_by_an_entry(&self, split: &Split<'_, 'p>) -> bool {
        let lookups =
            split.rest.iter().filter(|(_, it)| matches!(it.deed, Deed::Reads(_, Reading::ByData)));
        let has_effects = split.rest.iter().any(|(_, it)| matches!(it.deed, Deed::Causes(_)));
        lookups.filter(|_| has_effects).any(|&(run, lookup)| {
            let Some(file) = self.file(run) else {
                return true;
            };
            let outline = file.outline();
            outline.branches.iter().filter(|(test, _)| test.contains(lookup.span)).any(
                |(_, whole)| {
                    let within = self
                        .graph
                        .reach(self.graph.acts(run).filter(|(_, it)| whole.contains(it.span)));
                    outline.jumps.iter().any(|it| whole.contains(it.span))
                        || within.steps.iter().any(|(_, it)| matches!(it.deed, Deed::Causes(_)))
                },
            )
        })
    }
}
