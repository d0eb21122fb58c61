//! How the extension uses the browser's APIs, which decides what a session repair has to do.

use rustc_hash::FxHashSet;

use crate::flow::engine::{Activation, Engine, Entry};
use crate::flow::summary::{Act, Birth, Change, Deed, PORT_MESSAGE, Slot};
use crate::flow::trail::Site;
use crate::flow::{ApiUse, Crossing, Spot};
use crate::platform::{Context, listener};
use crate::script::Span;

impl Engine<'_> {
    pub(super) fn api_use(&self) -> ApiUse {
        let registrations = || self.record.registrations.keys();
        let starts = Vec::from_iter(
            registrations().filter_map(|(site, event)| is_a_start(event).then_some(*site)),
        );
        let follows_a_message = |site| self.entry_of(site) == Some(Entry::Message);
        let is_late = |(site, event): &(Site, String)| {
            let guards_traffic = event.starts_with("web") || event.starts_with("proxy.");
            event != PORT_MESSAGE
                && (self.callers(*site).skip(1).any(|caller| starts.contains(&caller))
                    || (guards_traffic && self.callers(*site).any(follows_a_message)))
        };
        let held_back = self.record.held_back.iter();
        let unasked = self.record.on_request.iter().find(|(site, _)| self.is_unasked(**site));
        let loaded = self.loaded_at_start(&starts);
        ApiUse {
            options_take_data: self.record.options_take_data,
            choices: self.choices(&loaded),
            crossings: self.crossings(&starts),
            unasked_change: unasked.map(|(site, path)| (path.clone(), self.spot(*site))),
            held_back: held_back.map(|(path, site)| (path.clone(), self.spot(*site))).collect(),
            writes_names_out: !self.record.hides_names,
            listens_from_start: !registrations().any(is_late),
            starts_by_event: self.sets_state_for(|site| starts.contains(&site), &loaded),
        }
    }

    /// `starts` are the calls that listen for the extension's start.
    fn crossings(&self, starts: &[Site]) -> Vec<(Crossing, Spot)> {
        let calls =
            |kind| self.record.crossings.iter().filter(move |it| it.0 == kind).map(|it| it.1);
        let is_from_start = |site: Site| self.callers(site).any(|it| starts.contains(&it));
        let stores = |activation: u32| {
            let mut acts = self.activations[activation as usize].acts.iter();
            acts.any(|it| matches!(it.deed, Deed::Stores(store, _) if store.excuse().is_none()))
        };
        let holds = |&&(kind, site): &&(Crossing, Site)| match kind {
            Crossing::AlarmFromStart => calls(kind).all(is_from_start),
            Crossing::RegistersScript => {
                self.activations[site.activation as usize].is_event
                    && self.context_of(site) != Context::Options
            }
            Crossing::HandsToOptions => {
                !is_from_start(site) && self.callers(site).take(2).any(|it| stores(it.activation))
            }
            _ => true,
        };
        let found = self.record.crossings.iter().filter(holds);
        let mut found = Vec::from_iter(found.map(|(kind, site)| (*kind, self.spot(*site))));
        found.dedup_by_key(|(kind, _)| *kind);
        let is_options = |site| self.context_of(site) == Context::Options;
        if !self.watches_storage() && self.sets_state_for(is_options, &FxHashSet::default()) {
            let mut senders = self.activations.iter().filter_map(|it| it.caller);
            let sender =
                senders.find(|(site, entry)| *entry == Entry::Message && is_options(*site));
            found
                .extend(sender.map(|(site, _)| (Crossing::OptionsTellBackground, self.spot(site))));
        }
        found
    }

    pub(super) fn watches_storage(&self) -> bool {
        let mut registrations = self.record.registrations.keys();
        registrations.any(|(site, event)| {
            event.starts_with("storage.") && self.context_of(*site).is_shared()
        })
    }

    /// Whether `site` is reached by an event that is neither a request nor the extension's start.
    pub(super) fn is_unasked(&self, site: Site) -> bool {
        let events = self.events_behind(site);
        let entries = Vec::from_iter(self.callers(site).filter_map(|it| self.entry_of(it)));
        entries.iter().any(|it| it.starts_event())
            && !entries.contains(&Entry::Message)
            && !events.iter().any(|it| listener::is_a_request(it) || is_a_start(it))
    }

    /// The variables that the background fills by itself when it starts, as from storage.
    fn loaded_at_start(&self, starts: &[Site]) -> FxHashSet<Slot> {
        let is_loader = |&(activation, it): &(u32, &Activation)| {
            let mut callers = self.callers(Site { activation, span: Span::default() });
            let waits = self.function_of(it.closure).is_async
                || matches!(it.caller, Some((_, Entry::Answer)));
            !it.is_event && waits && !callers.any(|caller| starts.contains(&caller))
        };
        let acts = (0..).zip(&self.activations).filter(is_loader).flat_map(|(_, it)| &it.acts);
        let slot = |act: &Act| match act.deed {
            Deed::Writes(slot, ..) => Some(slot),
            _ => None,
        };
        acts.filter_map(slot).collect()
    }

    /// Whether a call that `is_cause` leads to something harmless being put in long-lived state,
    /// other than in the slots that are `loaded`.
    pub(super) fn sets_state_for(
        &self,
        is_cause: impl Fn(Site) -> bool,
        loaded: &FxHashSet<Slot>,
    ) -> bool {
        let follows =
            |activation| self.callers(Site { activation, span: Span::default() }).any(&is_cause);
        let sets = |act: &Act, is_shared| match act.deed {
            Deed::Writes(slot, birth, Change::Other | Change::Defer) if !loaded.contains(&slot) => {
                match birth {
                    Birth::Made(maker, _) => {
                        is_shared && !self.activations[maker as usize].is_event && !follows(maker)
                    }
                    Birth::Shared => true,
                    Birth::Entry => false,
                }
            }
            _ => false,
        };
        (0..).zip(&self.activations).any(|(id, it)| {
            let is_shared = self.realms[it.closure.realm as usize].context.is_shared();
            it.acts.iter().any(|act| sets(act, is_shared)) && follows(id)
        })
    }
}

fn is_a_start(event: &str) -> bool {
    matches!(event, "runtime.onInstalled" | "runtime.onStartup")
}
