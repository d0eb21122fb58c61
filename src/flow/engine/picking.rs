//! An entry that private data has picked from a table. A count or a time that the same event puts
//! into it says that the user was on that entry's site.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use super::matching::private_part;
use crate::flow::heap::{ActivationId, Kind, ObjectId};
use crate::flow::limits::MAX_STORED_DEPTH;
use crate::flow::names::Name;
use crate::flow::trail::Move;
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::Data;

#[derive(Default)]
pub(super) struct Picks {
    /// The entries that each activation or its callees have picked, and by which data.
    by_activation: FxHashMap<ActivationId, FxHashMap<ObjectId, Value>>,
    /// For each handler and entry, the object that holds that data, so that its readers are woken.
    by_event: FxHashMap<(ActivationId, ObjectId), ObjectId>,
    /// The stored tables whose keys each handler has listed.
    listed: FxHashMap<ActivationId, FxHashSet<ObjectId>>,
}

impl Engine<'_> {
    /// Notes that `key` decides which of the `entries` the code goes on with.
    pub(in crate::flow) fn note_pick(&mut self, entries: &Value, key: &Value) {
        let data = private_part(key);
        if data.is_empty() {
            return;
        }
        for entry in entries.things().filter_map(Thing::object) {
            if self.may_be_saved(entry) {
                self.pick(entry, &data);
            }
        }
    }

    /// Notes that the keys of the stored `table` are gone through.
    pub(in crate::flow) fn note_listing(&mut self, table: ObjectId) {
        let handler = self.handler();
        self.picks.listed.entry(handler).or_default().insert(table);
    }

    /// Notes that `data` is compared with `part`, which may be a key or a field of a stored entry.
    pub(super) fn note_pick_by_part(&mut self, part: &Value, data: &Value) {
        let mut picked = Vec::new();
        for thing in part.things() {
            match thing {
                Thing::Pattern(Name::LISTED) => {
                    picked.extend(self.picks.listed.get(&self.handler()).into_iter().flatten());
                }
                // The deepest part stands for its own fields too.
                Thing::Object(field, _) if self.wholes(field).count() == MAX_STORED_DEPTH => {
                    let is_entry = |it: &ObjectId| {
                        matches!(
                            self.heap.kind(*it),
                            Kind::Open { parent: Some((_, Name::ENTRIES)), .. }
                        )
                    };
                    picked.extend(self.wholes(field).next().filter(is_entry));
                    picked.push(field);
                }
                _ => {}
            }
        }
        picked.into_iter().for_each(|it| self.pick(it, data));
    }

    /// One activation may serve several events, each of which then has what it picks.
    pub(super) fn adopt_picks(&mut self, callee: ActivationId) {
        for (entry, data) in self.picks.by_activation.get(&callee).cloned().unwrap_or_default() {
            self.pick(entry, &data);
        }
    }

    /// `value` as it is assigned to a field of `holders`. A constant resets the field, but for `true`.
    pub(super) fn with_picks(&mut self, holders: &Value, value: &Value) -> Option<Value> {
        if !value.things().any(|it| matches!(it, Thing::Plain | Thing::Bool(true))) {
            return None;
        }
        let mut data = Value::default();
        for holder in holders.things().filter_map(Thing::object) {
            if !self.may_be_saved(holder) {
                continue;
            }
            let wholes = self.wholes(holder).take(1);
            for entry in Vec::from_iter(wholes.chain([holder])) {
                let place = self.picked_in_this_event(entry);
                data.add_all(&self.heap.get(place, Name::INNER));
            }
        }
        let data = private_part(&data.given(self.frame.known));
        (!data.is_empty()).then(|| data.or(value))
    }

    fn may_be_saved(&self, object: ObjectId) -> bool {
        let kind = self.heap.kind(object);
        let lasts = self.heap.object(object).is_lasting || !self.context().is_shared();
        kind.is_stored() || (kind == Kind::Plain && lasts)
    }

    fn pick(&mut self, entry: ObjectId, data: &Value) {
        // A key that is pressed picks a command, which is no site.
        let is_typed = |it: Fact| {
            self.trails.steps(it.trail).iter().any(|(step, _)| *step == Move::Read(Data::TypedText))
        };
        if data.facts().all(is_typed) {
            return;
        }
        let own = self.picks.by_activation.entry(self.frame.activation).or_default();
        own.entry(entry).or_default().add_all(data);
        let place = self.picked_in_this_event(entry);
        self.heap.set(place, Name::INNER, data);
    }

    fn picked_in_this_event(&mut self, entry: ObjectId) -> ObjectId {
        let handler = self.handler();
        let place = self.picks.by_event.entry((handler, entry));
        *place.or_insert_with(|| self.heap.new_object(Kind::Plain, false))
    }

    /// The activation with which the event being handled began.
    fn handler(&self) -> ActivationId {
        let caller = |it: &ActivationId| {
            let (site, way_in) = self.activations[*it as usize].caller?;
            (!way_in.starts_event()).then_some(site.activation)
        };
        std::iter::successors(Some(self.frame.activation), caller).last().unwrap_or_default()
    }
}
