//! The keys under which a write saves private data.
//!
//! A key names the shared state or the collection that the data is in, as `state.visits` does. The
//! fields of one record, as in `last: { url, title }`, are not a part of it.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::sources::Reads;
use crate::flow::engine::{Engine, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::limits::{
    MAX_KEY_PARTS, MAX_PARTS_OF_ENTRY, MAX_PARTS_SEARCHED, MAX_PATHS_TO_OBJECT,
};
use crate::flow::names::{GAP, Name};
use crate::flow::summary::Slot;
use crate::flow::trail::{Site, Trail};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::Store;

/// Private data in what is saved.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) key: Option<String>,
    pub(super) fact: Fact,
    /// The innermost place in long-lived state that is saved as it is. `None` for data in a copy.
    pub(super) slot: Option<Slot>,
}

/// The properties that lead from a sink's argument to a part of it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct KeyPath {
    names: SmallVec<[Name; MAX_KEY_PARTS]>,
    /// How many of them are the key. The others join it if a collection follows.
    length: usize,
    is_complete: bool,
}

impl Engine<'_> {
    /// The objects from which private data can be reached.
    pub(super) fn holders_of_data(&self) -> FxHashSet<ObjectId> {
        let (mut wholes, mut pending) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for holder in self.heap.objects().filter(|it| !self.heap.kind(*it).is_function()) {
            for thing in self.heap.peek_all(holder).flat_map(|(_, value)| value.things()) {
                match thing {
                    Thing::Object(part, _) | Thing::Serialized(part, _) => {
                        wholes.entry(part).or_default().push(holder)
                    }
                    Thing::Private(_) | Thing::Host(..) => pending.push(holder),
                    _ => {}
                }
            }
        }
        let mut holders = FxHashSet::default();
        while let Some(holder) = pending.pop() {
            pending.extend(
                holders
                    .insert(holder)
                    .then(|| wholes.remove(&holder))
                    .flatten()
                    .into_iter()
                    .flatten(),
            );
        }
        holders
    }

    /// With whether all of `value` was searched.
    pub(super) fn private_parts(
        &mut self,
        site: Site,
        store: Store,
        value: &Value,
        (holders, reads): (&FxHashSet<ObjectId>, &Reads),
    ) -> (Vec<Part>, bool) {
        let start = self.first_key(site, store);
        let mut queue = VecDeque::from_iter(value.facts().map(|it| (it, start.clone(), None)));
        let (mut parts, mut seen) = (Vec::new(), FxHashSet::default());
        let most = if store == Store::Memory && start.is_complete {
            MAX_PARTS_OF_ENTRY
        } else {
            MAX_PARTS_SEARCHED
        };
        let mut visits = FxHashMap::<_, usize>::default();
        let mut has_room = |fact: Fact, path: &KeyPath| {
            let count = visits
                .entry((fact.thing, fact.known, fact.sealed, path.names.first().copied()))
                .or_default();
            *count += 1;
            *count <= MAX_PATHS_TO_OBJECT
        };
        let may_lead_to_data = |fact: &Fact| match fact.thing {
            Thing::Object(object, _) | Thing::Serialized(object, _) => holders.contains(&object),
            thing => thing.may_carry_data(),
        };
        self.at_write(site, |engine, running| {
            while seen.len() + parts.len() < most
                && let Some((fact, path, slot)) = queue.pop_front()
            {
                if engine.is_private_data(fact) {
                    parts.push(Part { key: engine.spell(&path), fact, slot });
                } else if seen.insert((fact.thing, fact.known, fact.sealed, path.clone()))
                    && has_room(fact, &path)
                    && let Some((object, names)) = engine.saved_names(running, fact)
                {
                    for name in names {
                        let content = engine.heap.get(object, name);
                        let content: Value = content.facts().filter(may_lead_to_data).collect();
                        if content.is_empty() {
                            continue;
                        }
                        let (inner, path) =
                            (engine.out_of(fact, content), engine.longer(&path, object, name));
                        let is_lasting = engine.heap.object(object).is_lasting;
                        let slot = is_lasting.then(|| engine.slot(object, &Key::of(name))).or(slot);
                        queue.extend(inner.facts().map(|it| (it, path.clone(), slot)));
                        for text in engine.texts_put_in((object, name), reads) {
                            let texts = engine.out_of(fact, text.into());
                            queue.extend(texts.facts().map(|it| (it, path.clone(), slot)));
                        }
                    }
                }
            }
        });
        (parts, queue.is_empty())
    }

    /// Each with all that its write reads, since `push(url, title)` keeps both.
    fn texts_put_in(&mut self, property: (ObjectId, Name), reads: &Reads) -> Vec<Fact> {
        let texts = self.record.for_flows.texts.get(&property).into_iter().flatten();
        let reads_in = |&write: &Site| {
            let own = reads.get(&write.activation).into_iter().flatten();
            own.filter(move |(_, read)| write.span.contains(read.span))
        };
        // The other writes to long-lived state are found by their slot.
        let texts = texts.filter(|(write, text)| {
            text.thing.subject() != Some(Subject::Kept) || reads_in(write).count() > 1
        });
        let with_reads = |(write, text): (&Site, &Fact)| {
            let trail = reads_in(write).fold(text.trail, |trail, &(kind, read)| {
                let further = self.trails.step(Trail::NONE, kind, read);
                self.trails.joined(trail, further)
            });
            Fact { trail, ..*text }
        };
        let is_collection = property.1.is_hidden() && property.1 != Name::KEYS;
        match is_collection {
            true => texts.map(with_reads).collect(),
            false => texts.map(|(_, text)| *text).collect(),
        }
    }

    /// The areas of `storage` take an object whose properties are the keys.
    fn first_key(&self, site: Site, store: Store) -> KeyPath {
        if let Some(key) = self.record.for_flows.keys.get(&site) {
            let name = match key.only() {
                Some(Thing::Text(name) | Thing::Pattern(name)) => name,
                _ => Name::ANY,
            };
            let is_complete = store == Store::IndexedDb;
            return KeyPath { names: [name][..].into(), length: 1, is_complete };
        }
        let is_area = match store {
            Store::Memory => self.record.for_flows.session_writes.contains(&site),
            _ => store.may_be(Store::StorageLocal),
        };
        KeyPath { is_complete: !is_area, ..KeyPath::default() }
    }

    fn longer(&self, path: &KeyPath, holder: ObjectId, name: Name) -> KeyPath {
        let is_part_of_itself = self
            .heap
            .peek_property(holder, name)
            .is_some_and(|it| it.things().any(|it| it.object() == Some(holder)));
        let holder = self.heap.object(holder);
        let mut path = path.clone();
        if path.is_complete || name == Name::INNER || (is_part_of_itself && !path.names.is_empty())
        {
            return path;
        }
        let is_collection =
            name.is_hidden() || name.is_pattern() || matches!(holder.kind, Kind::Array | Kind::Map);
        if path.names.is_empty() {
            path.names.push(if name.is_hidden() { Name::ANY } else { name });
            path.length = 1;
        } else if is_collection {
            (path.length, path.is_complete) = (path.names.len(), true);
        } else if path.names.len() == MAX_KEY_PARTS || path.names.contains(&name) {
            path.is_complete = true;
        } else {
            path.names.push(name);
            if holder.is_lasting || holder.kind.is_stored() {
                path.length = path.names.len();
            }
        }
        path
    }

    fn spell(&self, path: &KeyPath) -> Option<String> {
        let word = |name: &Name| match *name {
            Name::ANY | Name::LISTED => GAP.to_string(),
            name => self.names.text(name).to_string(),
        };
        (path.length > 0)
            .then(|| Vec::from_iter(path.names[..path.length].iter().map(word)).join("."))
    }
}
