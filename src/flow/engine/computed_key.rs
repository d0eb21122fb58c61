//! Properties whose keys are built at run time.

use super::{Engine, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl Engine<'_> {
    /// A private key finds what was put under one, or under a constant that looks like a site. It may
    /// also pick any element of a list, any handler of a table, and any of its records.
    pub(super) fn load_by_data(&mut self, holder: Fact, object: ObjectId, key: &Key) -> Value {
        let mut found = self.open_part(object, Name::ENTRIES);
        if let Key::Data(_) = key {
            self.record.recalled.extend(found.things().filter_map(Thing::object));
        }
        found.add_all(&self.heap.get(object, Name::ENTRIES));
        let is_list = self.heap.kind(object) == Kind::Array;
        let names =
            Vec::from_iter(self.heap.names(object).into_iter().filter(|it| it.is_enumerable()));
        let is_table = matches!(key, Key::Data(_)) && self.are_alike(object, &names);
        for name in names {
            let value = self.heap.get(object, name);
            if is_list
                || is_table
                || name == Name::ANY
                || self.names.text(name).contains(['.', '/'])
            {
                found.add_all(&value);
            } else {
                found.add_all(&self.functions_in(&value));
            }
        }
        self.note_pick(&found, &key.value());
        // As a home-made encoding looks its digits up.
        let is_alphabet =
            is_list && found.len() > 1 && found.things().all(|it| matches!(it, Thing::Text(_)));
        let mut found = self.out_of(holder, found);
        if is_alphabet {
            found.add_all(&self.computed_from(&[key.value()]));
        }
        found.or(&self.matched_in_table(object, &key.value()))
    }

    /// Whether these properties of `table` are several records with the same first field.
    fn are_alike(&mut self, table: ObjectId, names: &[Name]) -> bool {
        let mut first_field = |name: &Name| {
            let entry = self.heap.get(table, *name).only()?.object()?;
            let fields = (self.heap.kind(entry) == Kind::Plain).then(|| self.heap.names(entry))?;
            fields.into_iter().find(|it| !it.is_hidden())
        };
        let [first, others @ ..] = names else { return false };
        let field = first_field(first);
        field.is_some() && !others.is_empty() && others.iter().all(|it| first_field(it) == field)
    }

    /// `object[key]`, for any key that matches `pattern`.
    pub(super) fn load_like(
        &mut self,
        holder: Fact,
        object: ObjectId,
        pattern: Name,
        span: Span,
    ) -> Value {
        let mut found = self.open_part(object, pattern).or(&self.under_any_key(object, pattern));
        let parents = self.heap.get(object, Name::PARENT);
        for link in parents.things().filter_map(Thing::object).chain([object]) {
            for name in self.heap.names(link) {
                // As in `` sites[`key-${host}`] ``, where the host is not known to be private.
                if self.names.overlap(pattern, name) || name == Name::ENTRIES {
                    found.add_all(&self.heap.get(link, name));
                }
            }
        }
        let found = self.out_of(holder, found);
        self.run_getters(found, holder, span)
    }

    /// What was written under the patterns that `name` matches.
    pub(super) fn under_patterns(&mut self, object: ObjectId, name: Name) -> Value {
        let mut found = Value::default();
        for pattern in self.heap.get(object, Name::PATTERNS).things() {
            if let Thing::Pattern(pattern) = pattern
                && self.names.overlap(pattern, name)
            {
                found.add_all(&self.heap.get(object, pattern));
            }
        }
        found
    }

    /// What was written under an unknown key, as the property `name` may be. Where stored data was
    /// copied key by key, each name gets a part of its own, which its neighbours do not share.
    pub(super) fn under_any_key(&mut self, object: ObjectId, name: Name) -> Value {
        let mut found = Value::default();
        for fact in self.heap.get(object, Name::ANY).facts() {
            let stored = fact.thing.object().filter(|_| self.heap.is_stored(fact.thing));
            if stored.is_some() {
                let part = self.stored_part(object, name);
                found.add(Fact {
                    thing: part.about(fact.thing.subject().unwrap_or_default()),
                    ..fact
                });
            }
            if stored.is_none_or(|stored| !self.heap.names(stored).is_empty()) {
                found.add(fact);
            }
        }
        found
    }
}
