//! What the engine notes on its way, to be judged once nothing grows any more.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::{ActivationId, ObjectId};
use super::names::Name;
use super::trail::{Site, Trail};
use super::value::{Fact, Thing, Value};
use super::{Crossing, Spot};
use crate::platform::{Data, Gesture, Store};

/// A way of taking entries out, which empties a collection or not by where they are added.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Removal {
    /// Of the one for this event's tab or address.
    OfOneEntry,
    /// The same, in an event that need not follow the one that adds it.
    MayNeverCome,
    /// By a copy that is made when a tab has closed.
    ByCopy,
}

#[derive(Default)]
pub(super) struct Record {
    /// What each call of a sink is given.
    pub(super) writes: FxHashMap<(Site, Store), Value>,
    /// What is passed to code that cannot be analysed, by a description of that code.
    pub(super) escapes: FxHashMap<(Site, &'static str), Value>,
    /// What is added to collections in long-lived state.
    pub(super) growth: FxHashMap<(Site, ObjectId), Value>,
    pub(super) removals: FxHashSet<(ObjectId, Site, Removal)>,
    /// Whether `storage.session` is written when a tab has closed.
    pub(super) updates_session_on_closing: bool,
    /// What is put in single variables and properties of a background that is never suspended.
    pub(super) latest: FxHashMap<Site, Value>,
    /// What is given to a web page, or to an API that does something with it.
    pub(super) shown: FxHashMap<Site, Value>,
    /// Stored data that was looked up by a private key.
    pub(super) recalled: FxHashSet<ObjectId>,
    /// The listeners that each call of `addListener` is given, with the event.
    pub(super) registrations: BTreeMap<(Site, String), Value>,
    /// The trail of the id that a query is given.
    pub(super) asked_about: FxHashMap<Site, Trail>,
    /// The queries that are given an id which an earlier event has kept.
    pub(super) asked_about_earlier: FxHashSet<Site>,
    pub(super) per_tab_writes: FxHashSet<Site>,
    /// The sinks that are only reached for a normal event.
    pub(super) guarded_writes: FxHashSet<Site>,
    /// The activations that read `inIncognitoContext` where it is always false.
    pub(super) blind_tests: FxHashSet<ActivationId>,
    /// Where a constant string that uses the extension APIs is run as code.
    pub(super) evaluated_code: FxHashSet<Site>,
    /// The keys that are taken out of `storage.session`.
    pub(super) removed_from_session: Value,
    pub(super) clears_session: bool,
    /// The stored values that are counted up or down.
    pub(super) counted: FxHashSet<ObjectId>,
    /// The objects that some value had no room for.
    pub(super) dropped: FxHashSet<ObjectId>,
    /// What is put into such an object, or passed to such a function.
    pub(super) given_to_lost: FxHashMap<Site, Value>,
    /// The calls on such an object that look like calls of an extension API.
    pub(super) lost_api_calls: FxHashSet<Site>,
    /// The activations in which a call was passed over.
    pub(super) cut_short: FxHashSet<ActivationId>,
    /// Whether a library for IndexedDB was recognised inside a script.
    pub(super) bundles_database: bool,
    /// Where the background first reads a global whose name it builds at run time.
    pub(super) computed_global: Option<Site>,
    /// Whether private data is put into the address of the options page.
    pub(super) options_take_data: bool,
    /// Whether the background is seen to listen for any event.
    pub(super) listens: bool,
    /// Whether an API is reached by a name that stands in no script, or that has no row.
    pub(super) hides_names: bool,
    /// The first call, for some window, of each API that a private instance skips or refuses.
    pub(super) held_back: BTreeMap<String, Site>,
    /// The background's calls of the APIs that a private instance makes only on request.
    pub(super) on_request: BTreeMap<Site, String>,
    /// A popup's calls that change something for its own side only, such as an alarm or a rule.
    pub(super) one_sided: FxHashSet<Site>,
    /// The calls that may be a crossing, by where they are made.
    pub(super) crossings: BTreeSet<(Crossing, Site)>,
    pub(super) for_flows: FlowRecord,
}

/// What tells the flows through one sink apart. It never decides whether there is a leak.
#[derive(Default)]
pub(super) struct FlowRecord {
    /// The data that each write puts in long-lived state.
    pub(super) keeps: FxHashMap<Site, Value>,
    /// The private text that each call or assignment puts in a property. The property keeps one trail.
    pub(super) texts: FxHashMap<(ObjectId, Name), BTreeMap<Site, Fact>>,
    pub(super) reads: FxHashSet<(Site, Data)>,
    /// The key that a sink is given apart from its value.
    pub(super) keys: FxHashMap<Site, Value>,
    pub(super) session_writes: FxHashSet<Site>,
    /// The name of the last object store of IndexedDB that an activation opened.
    pub(super) object_stores: FxHashMap<ActivationId, Value>,
    /// The functions that handle a gesture, each with whether it is made on a web page's own element.
    pub(super) handlers: FxHashSet<(ObjectId, Gesture, bool)>,
    /// The calls that add such a listener. `None` is for an event that browsing is enough for.
    pub(super) listeners: BTreeSet<(Site, Option<(Gesture, bool)>)>,
    /// The calls whose callback a timer or a web page goes on calling by itself.
    pub(super) repeating: FxHashSet<Site>,
    /// The calls that make a menu item with an `onclick`.
    pub(super) menu_items: FxHashSet<Site>,
    /// The arguments of the calls that inject a file into a tab.
    pub(super) injections: FxHashMap<Site, Value>,
    /// What each reported sink is given, once the leaks are judged.
    pub(super) arrived: Vec<(Spot, Site, Store, Value)>,
}

impl Record {
    pub(super) fn write(&mut self, site: Site, store: Store, value: &Value) {
        self.writes.entry((site, store)).or_default().add_all(value);
    }

    pub(super) fn show(&mut self, site: Site, value: &Value) {
        if value.things().any(Thing::may_carry_data) {
            self.shown.entry(site).or_default().add_all(value);
        }
    }

    pub(super) fn escape(&mut self, site: Site, into: &'static str, value: &Value) {
        self.escapes.entry((site, into)).or_default().add_all(value);
    }

    pub(super) fn give_to_lost(&mut self, site: Site, value: &Value) {
        let mut data =
            value.facts().filter(|it| it.thing.may_carry_data() && !it.thing.is_lost()).peekable();
        if data.peek().is_some() {
            self.given_to_lost.entry(site).or_default().extend(data);
        }
    }

    /// Those that the call of `addListener` at `call` is for.
    pub(super) fn events_at(&self, call: Site) -> impl Iterator<Item = &str> {
        let later = self.registrations.range((call, String::new())..);
        later.take_while(move |((at, _), _)| *at == call).map(|((_, event), _)| &**event)
    }

    /// `part` is the hidden property of `holder` that `value` goes into.
    pub(super) fn growth(&mut self, site: Site, holder: Fact, part: Name, value: &Value) {
        let Thing::Object(object, _) = holder.thing else { return };
        if !value.things().any(Thing::may_carry_data) {
            return;
        }
        self.per_tab_writes.extend((part == Name::BY_ID).then_some(site));
        self.growth.entry((site, object)).or_default().add_all(value);
    }
}
