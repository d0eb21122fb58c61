//! Private data that stays in memory: in a collection or under a key that nothing takes it out of.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Arrival, Given, sorted};
use crate::flow::Leak;
use crate::flow::engine::{Engine, Entry};
use crate::flow::heap::ObjectId;
use crate::flow::names::Name;
use crate::flow::record::Removal;
use crate::flow::trail::Site;
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::{Context, Store};

impl Engine<'_> {
    /// Marks the collections that their doubtful removals do empty.
    pub(super) fn judge_removals(&mut self) {
        let mut additions = FxHashMap::<_, Vec<_>>::default();
        for (site, object) in self.record.growth.keys() {
            additions.entry(*object).or_default().push(*site);
        }
        let removals = std::mem::take(&mut self.record.removals);
        let grows_meanwhile = |site: Site| {
            let mut copied = removals.iter().filter(|it| it.1 == site);
            copied.any(|(object, ..)| {
                additions
                    .get(object)
                    .into_iter()
                    .flatten()
                    .any(|it| self.order_of(*it, site).is_some())
            })
        };
        let empties = |&&(object, site, removal): &&(ObjectId, Site, Removal)| {
            let added = additions.get(&object).into_iter().flatten();
            let orders = Vec::from_iter(added.filter_map(|it| self.order_of(*it, site)));
            match removal {
                Removal::ByCopy => !grows_meanwhile(site),
                // It makes room for a new entry.
                _ if orders.contains(&Ordering::Greater) => false,
                Removal::OfOneEntry => true,
                Removal::MayNeverCome => !orders.is_empty(),
            }
        };
        for (object, ..) in Vec::from_iter(removals.iter().filter(empties).copied()) {
            self.heap.object_mut(object).is_pruned = true;
        }
    }

    /// When `addition` runs, beside `removal`. `None` unless one event leads to both.
    fn order_of(&self, addition: Site, removal: Site) -> Option<Ordering> {
        let mut is_later = false;
        for outer in
            self.callers(removal).take_while(|it| self.activations[it.activation as usize].is_event)
        {
            if let Some(other) = self.callers(addition).find(|it| it.activation == outer.activation)
            {
                let order = other.span.start.cmp(&outer.span.start);
                return Some(if is_later { Ordering::Less } else { order });
            }
            let entry = self.entry_of(outer);
            if matches!(entry, Some(Entry::Event | Entry::Message)) {
                break;
            }
            is_later |= entry != Some(Entry::Call);
        }
        None
    }

    /// The part of what is written to `storage.session` whose key is never removed.
    pub(super) fn left_in_session(&mut self, items: &Value) -> Value {
        let removed = self.record.removed_from_session.clone();
        if self.record.clears_session {
            return Value::default();
        } else if removed.is_empty() && !self.record.updates_session_on_closing {
            return items.clone();
        }
        let removes_computed = removed.things().any(|it| !it.is_constant());
        let is_removed = |name: Name| match name.is_hidden() || name.is_pattern() {
            true => removes_computed,
            false => removed
                .things()
                .any(|it| matches!(it, Thing::Plain | Thing::Unknown) || it == Thing::Text(name)),
        };
        let mut left = Value::default();
        for item in items.facts() {
            let Some(object) = item.thing.object() else {
                left.extend((!removes_computed).then_some(item));
                continue;
            };
            for name in self.heap.names(object).into_iter().filter(|it| !is_removed(*it)) {
                let content = self.heap.get(object, name);
                // A table that is saved again once a closed tab's entry is out of it.
                let is_mirror = |it: &Fact| {
                    self.record.updates_session_on_closing
                        && it.thing.object().is_some_and(|it| self.heap.object(it).is_pruned)
                };
                let content = content.facts().filter(|it| !is_mirror(it)).collect();
                left.add_all(&self.out_of(item, content));
            }
        }
        left
    }

    /// The objects among `written`, and all their parts.
    pub(super) fn parts_of(&mut self, written: impl Iterator<Item = Fact>) -> FxHashSet<ObjectId> {
        let mut parts = FxHashSet::default();
        self.walk(written, |_, fact| {
            if let Thing::Object(object, _) | Thing::Serialized(object, _) = fact.thing {
                parts.insert(object);
            }
            false
        });
        parts
    }

    /// Private data in collections of the background. Those that are `saved` are findings already.
    pub(super) fn retained(
        &mut self,
        saved: &FxHashSet<ObjectId>,
        given: &mut Given,
    ) -> Vec<Arrival> {
        // Chromium ends the private instance of a split background itself.
        if self.target.is_split {
            return Vec::new();
        }
        let mut settled = self.dropped_with_entries();
        settled.extend(saved);
        let (mut arrivals, mut first_writes) = (Vec::new(), FxHashMap::default());
        for ((site, object), value) in sorted(std::mem::take(&mut self.record.growth)) {
            if !self.heap.object(object).is_pruned
                && !settled.contains(&object)
                && self.context_of(site) == Context::Background
                && let Some(fact) = self.private_in(&value)
            {
                // The first write to a collection stands for all of them.
                let first = *first_writes.entry(object).or_insert_with(|| {
                    arrivals.push(Arrival { site, store: Store::Memory, fact });
                    site
                });
                given.entry((first, Store::Memory)).or_default().push(value);
            }
        }
        arrivals
    }

    /// The writes that leave the last private value in a variable, until another replaces it.
    pub(in crate::flow) fn latest_values(&mut self) -> Vec<Leak> {
        let mut leaks: Vec<Leak> = Vec::new();
        for (site, value) in sorted(std::mem::take(&mut self.record.latest)) {
            let sink = self.spot(site);
            if leaks.iter().all(|it| it.sink != sink)
                && let Some(fact) = self.private_in(&value)
            {
                leaks.push(self.leak(&Arrival { site, store: Store::Memory, fact }, sink));
            }
        }
        leaks
    }

    /// The entries of the tables that are pruned, and their parts.
    fn dropped_with_entries(&self) -> FxHashSet<ObjectId> {
        let parts = |object, is_wanted: fn(Name) -> bool| {
            let values = self.heap.peek_all(object).filter(move |(name, _)| is_wanted(*name));
            values.flat_map(|(_, value)| value.things()).filter_map(Thing::object)
        };
        let tables = self.heap.objects().filter(|it| self.heap.object(*it).is_pruned);
        let is_entry = |name: Name| (name.is_hidden() || name.is_pattern()) && name.is_enumerable();
        let mut pending = Vec::from_iter(tables.flat_map(|table| parts(table, is_entry)));
        let mut dropped = FxHashSet::from_iter(pending.iter().copied());
        while let Some(entry) = pending.pop() {
            // An entry may also refer to state that start-up made for all.
            let is_own = |part: &ObjectId| {
                let (part, entry) = (self.heap.object(*part), self.heap.object(entry));
                !part.is_lasting || (entry.is_lasting && part.maker >= entry.maker)
            };
            pending.extend(
                parts(entry, Name::is_enumerable).filter(is_own).filter(|it| dropped.insert(*it)),
            );
        }
        dropped
    }
}
