//! Maps and sets, and the methods that they share with plain objects.

use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::limits::MAX_PAIRS;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl Engine<'_> {
    pub(super) fn collection_method(
        &mut self,
        collection: Fact,
        object: ObjectId,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let (this, key) = (Value::from(collection), arguments.get(0));
        let kind = self.heap.kind(object);
        let listed = match name {
            "has" if kind == Kind::Array => {
                return Some(self.contains(&this, Name::ENTRIES, &key, span));
            }
            "has" | "hasOwnProperty" => return Some(self.contains(&this, Name::KEYS, &key, span)),
            "get" => return Some(self.load_all(&this, &key, span)),
            "set" | "append" => {
                self.store_all(&this, &key, &arguments.get(1), span);
                return Some(this);
            }
            "delete" | "clear" => {
                match name {
                    "clear" => self.clear(&this, span),
                    _ => self.remove(&this, &key, span),
                }
                return Some(self.value(Thing::Plain));
            }
            "forEach" if kind == Kind::Map => {
                let (values, keys) =
                    (self.values_of(collection, object, span), self.keys_of(&this, span));
                if let Some(values) = self.settled(values) {
                    let passed = Arguments::of([values, keys.or(&Thing::Plain.into()), this]);
                    let callback = self.functions_in(&key);
                    self.call(&callback, &arguments.get(1), &passed, span, Entry::Callback);
                }
                return Some(self.value(Thing::Nothing));
            }
            "keys" if kind == Kind::Array => self.elements(&this, span),
            "keys" => self.keys_of(&this, span),
            "values" => self.values_of(collection, object, span),
            "entries" if self.is_set(object) => {
                let elements = self.elements(&this, span);
                self.array_of(&elements, span.end, 1)
            }
            "entries" => self.entries_of(&this, span),
            "Symbol.iterator" if kind == Kind::Map => self.entries_of(&this, span),
            _ => return None,
        };
        Some(self.array_of(&listed, span.end, 0))
    }

    /// What `for…in` visits.
    pub(in crate::flow) fn keys_of(&mut self, collections: &Value, span: Span) -> Value {
        let mut keys = Value::default();
        for collection in collections.facts() {
            let Thing::Object(object, _) = collection.thing else {
                keys.add_all(&match collection.thing {
                    Thing::Private(_) | Thing::Serialized(..) => {
                        self.load_builtin(collection, &Key::Any, span)
                    }
                    Thing::Nothing => Value::default(),
                    _ => Value::of(Thing::Plain, collection.path()),
                });
                continue;
            };
            self.note_read(object, &Key::Any, span);
            let mut own = self.heap.get(object, Name::KEYS);
            if self.heap.kind(object).is_stored() {
                own = own.facts().filter(|key| key.thing != Thing::Plain).collect();
                own.add_all(&Thing::Pattern(Name::LISTED).into());
                self.note_listing(object);
            } else if matches!(
                self.heap.kind(object),
                Kind::Array | Kind::Open { .. } | Kind::Global(_) | Kind::Proxy
            ) {
                own.add_all(&Thing::Plain.into());
                if self.heap.kind(object).is_open() {
                    own.add_all(&Thing::Serialized(object, Subject::Event).into());
                }
            } else {
                for name in self.heap.names(object).into_iter().filter(|name| name.is_enumerable())
                {
                    own.add_all(&Thing::key(name).into());
                }
            }
            keys.add_all(&self.out_of(collection, own));
        }
        keys
    }

    /// `[key, value]` pairs.
    pub(super) fn entries_of(&mut self, collections: &Value, span: Span) -> Value {
        let keys = self.keys_of(collections, span);
        let is_named = |fact: &Fact| matches!(fact.thing, Thing::Text(_));
        let (named, others): (Value, Value) = keys.facts().partition(is_named);
        let groups = match named.facts().count() <= MAX_PAIRS {
            true => named.facts().map(Value::from).chain([others]).collect(),
            false => vec![keys],
        };
        let mut pairs = Value::default();
        for key in groups.into_iter().filter(|key| !key.is_empty()) {
            let purpose = if let Some(Thing::Text(name)) = key.only() { name.number() } else { 1 };
            let value = self.load_all(collections, &key, span);
            pairs.add_all(&self.array_of_arguments(
                &Arguments::of([key, value]),
                span.end,
                !purpose,
            ));
        }
        pairs
    }

    /// A map or an object, from pairs.
    pub(super) fn collect_entries(&mut self, kind: Kind, entries: &Value, span: Span) -> Value {
        let collection = self.allocate(kind, span.end, 6);
        let collection = self.reference(collection);
        for pair in self.elements(entries, span).facts() {
            let [key, value] = [0, 1].map(|index| self.element_at(&pair.into(), index, span));
            for key in self.keys(&key) {
                self.define(collection, &key, &value, span);
            }
        }
        collection.into()
    }
}
