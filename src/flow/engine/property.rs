//! Keys, and reading properties.

use smallvec::SmallVec;

use super::{Arguments, Engine, Entry};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::names::Name;
use crate::flow::trail::{Site, Trail};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::Context;
use crate::script::Span;

#[derive(Debug, Clone)]
pub(in crate::flow) enum Key {
    Named(Name),
    /// Any that matches a pattern.
    Like(Name),
    /// The id of a tab or window.
    Id(Fact),
    /// One that may be private data itself.
    Data(Value),
    /// An unknown one, for reading stored data. It is none of the names that the code spells out.
    Unnamed,
    Any,
}

impl Key {
    pub(in crate::flow) fn of(name: Name) -> Self {
        if name.is_pattern() { Self::Like(name) } else { Self::Named(name) }
    }

    pub(in crate::flow) fn value(&self) -> Value {
        match self {
            Self::Named(name) => Thing::Text(*name).into(),
            Self::Like(pattern) => Thing::Pattern(*pattern).into(),
            Self::Id(id) => (*id).into(),
            Self::Data(data) => data.clone(),
            Self::Any | Self::Unnamed => Thing::Plain.into(),
        }
    }
}

impl Engine<'_> {
    pub(in crate::flow) fn keys(&mut self, value: &Value) -> SmallVec<[Key; 1]> {
        let mut keys = SmallVec::new();
        let (mut data, mut is_unknown) = (Value::default(), false);
        for fact in value.facts() {
            match fact.thing {
                Thing::Text(name) | Thing::Api(name) => keys.push(Key::Named(name)),
                Thing::Pattern(Name::LISTED) => is_unknown = true,
                Thing::Pattern(pattern) => keys.push(Key::Like(pattern)),
                Thing::Number(number) => keys.push(Key::Named(self.names.of_number(number))),
                Thing::TabId(_) | Thing::WindowId(_) => keys.push(Key::Id(fact)),
                thing if thing.is_lost() => is_unknown = true,
                Thing::Nothing if value.things().nth(1).is_some() => {}
                thing if thing.may_carry_data() && self.seems_private(thing) => {
                    data.add(fact);
                }
                // An object may be given private data later, so it is recorded as a key too.
                Thing::Object(..) | Thing::Serialized(..) => {
                    data.add(fact);
                    is_unknown = true;
                }
                // A key that was private, on a path where it is not, is still no constant.
                Thing::Plain if fact.known.is_normal(Subject::Event) => _ = data.add(fact),
                _ => is_unknown = true,
            }
        }
        let has_private = data.things().any(|thing| self.seems_private(thing));
        keys.extend((is_unknown && !has_private).then_some(Key::Any));
        keys.extend((!data.is_empty()).then_some(Key::Data(data)));
        keys
    }

    pub(in crate::flow) fn load_all(&mut self, objects: &Value, key: &Value, span: Span) -> Value {
        let mut value = Value::default();
        // As in `storage[tab.incognito ? "session" : "local"]`.
        let common = key.implied();
        if key.len() == 2 && key.facts().all(|it| it.thing.is_constant() && it.path() != common) {
            for key in key.facts() {
                value.add_all(&self.load_all(objects, &key.into(), span).given(key.path()));
            }
            return value;
        }
        let keys = self.keys(key);
        if !keys.iter().any(|key| matches!(key, Key::Any)) {
            keys.iter().for_each(|key| value.absorb(self.load(objects, key, span)));
            // As with the name of a site that an address has matched.
            if matches!(keys[..], [Key::Named(_), .., Key::Data(_)]) {
                self.note_pick(&value, key);
            }
            return value;
        }
        // A date or a counter is not the name of one of the things that the extension stores.
        let is_listed = key.things().any(|it| it == Thing::Pattern(Name::LISTED));
        let (stored, others): (Value, Value) =
            objects.facts().partition(|it| !is_listed && self.heap.is_stored(it.thing));
        for key in &keys {
            if matches!(key, Key::Any | Key::Id(_)) {
                value.add_all(&self.load(&others, key, span));
            }
            if !stored.is_empty() {
                let key = if let Key::Any = key { &Key::Unnamed } else { key };
                value.add_all(&self.load(&stored, key, span));
            }
        }
        value
    }

    pub(in crate::flow) fn load(&mut self, objects: &Value, key: &Key, span: Span) -> Value {
        let mut value = Value::default();
        for holder in objects.holders() {
            self.steps += 1;
            value.absorb(match holder.thing {
                Thing::Object(object, _) => self.load_from(holder, object, key, span),
                _ => self.load_builtin(holder, key, span),
            });
        }
        match key {
            Key::Named(name) | Key::Like(name) => self.as_setting(*name, value),
            _ => value,
        }
    }

    pub(in crate::flow) fn field(&mut self, objects: &Value, name: &str, span: Span) -> Value {
        let key = Key::Named(self.names.of(name));
        self.load(objects, &key, span)
    }

    fn load_from(&mut self, holder: Fact, object: ObjectId, key: &Key, span: Span) -> Value {
        let kind = self.heap.kind(object);
        if kind == Kind::Proxy {
            return self.load_through_proxy(holder, object, key, span);
        }
        self.note_read(object, key, span);
        let missing = Fact::new(Thing::Nothing, holder.path());
        self.record.hides_names |= matches!(kind, Kind::Global(_))
            && matches!(key, Key::Like(_) | Key::Any | Key::Unnamed)
            && self.context() != Context::Content;
        let name = match *key {
            Key::Named(name) => name,
            Key::Like(pattern) => {
                return self.load_like(holder, object, pattern, span).or(&missing.into());
            }
            Key::Id(id) => return self.load_by_id(holder, object, id),
            Key::Data(_) | Key::Unnamed => {
                return self.load_by_data(holder, object, key).or(&missing.into());
            }
            Key::Any => {
                if matches!(kind, Kind::Global(_)) && self.context() == Context::Background {
                    self.record
                        .computed_global
                        .get_or_insert(Site { activation: self.frame.activation, span });
                }
                return self.values_of(holder, object, span).or(&missing.into());
            }
        };
        match (kind, name) {
            (Kind::Closure(_), Name::PROTOTYPE) if !self.heap.has(object, name) => {
                let prototype =
                    self.heap.new_object(Kind::Plain, self.heap.object(object).is_lasting);
                self.heap.set(object, name, &Thing::Object(prototype, Subject::Event).into());
                self.heap.set(
                    prototype,
                    Name::CONSTRUCTOR,
                    &Thing::Object(object, Subject::Event).into(),
                );
            }
            (Kind::Array | Kind::Open { .. }, Name::LENGTH) => {
                return missing.becomes(Thing::Plain).into();
            }
            (_, Name::PROTO) => {
                return self.heap.get(object, Name::PARENT).or(&Thing::Unknown.into());
            }
            (Kind::Open { .. }, _) => {
                let found = self.heap.get(object, name).or(&self.open_part(object, name));
                let found = found.or(&self.under_patterns(object, name));
                return self.out_of(holder, found);
            }
            _ => {}
        }
        let mut value = self.lookup(holder, object, name, span);
        if let Kind::Global(realm) = kind {
            value = self.with_builtin_global(realm, name, value).given(holder.path());
        } else if kind != Kind::Plain
            && self.names.text(name).starts_with(|c: char| c.is_ascii_digit())
        {
            let entries =
                self.heap.get(object, Name::ENTRIES).or(&self.heap.get(object, Name::ANY));
            value.add_all(&self.out_of(holder, entries));
            value.add(missing);
        }
        if value.is_empty() {
            value = self.builtin_property(holder, kind, name, span);
            // A message has what its sender gave it, and nothing else.
            if holder.trail != Trail::NONE && holder.thing.subject() == Some(Subject::Event) {
                return value;
            }
        }
        if self.assigns(name) { self.as_mutable(value) } else { value }
    }

    /// An own or inherited property. Empty if there is none.
    pub(in crate::flow) fn lookup(
        &mut self,
        holder: Fact,
        object: ObjectId,
        name: Name,
        span: Span,
    ) -> Value {
        let mut found = self.heap.get(object, name);
        if found.is_empty() {
            found = self.inherited(object, name);
        } else if found.things().all(|thing| thing <= Thing::Plain) {
            found.add_all(&self.under_patterns(object, name));
            // A field that is only declared, as a subclass of Dexie has one for each table.
            if found.only().is_none() && self.heap.has(object, Name::PARENT) {
                let inherited = self.inherited_past(object, name, true);
                found.extend(inherited.facts().filter(|it| matches!(it.thing, Thing::Api(_))));
            }
            // A write under an unknown key, as when stored settings replace their defaults.
            found.extend(self.under_any_key(object, name).facts().filter(|fact| {
                fact.thing.object().is_none_or(|object| self.heap.kind(object).is_open())
                    && !matches!(fact.thing, Thing::Text(_))
            }));
        }
        let found = self.out_of(holder, found);
        self.run_getters(found, holder, span)
    }

    pub(super) fn inherited(&mut self, object: ObjectId, name: Name) -> Value {
        self.inherited_past(object, name, false)
    }

    fn inherited_past(&mut self, object: ObjectId, name: Name, skips_own: bool) -> Value {
        let mut found = Value::default();
        let mut chain: SmallVec<[ObjectId; 4]> = SmallVec::from_slice(&[object]);
        let mut next = 0;
        while let Some(&link) = chain.get(next) {
            next += 1;
            self.steps += u64::from(next > 4);
            if !(skips_own && link == object) && found.add_all(&self.heap.get(link, name)) {
                continue;
            }
            for parent in self.heap.get(link, Name::PARENT).things() {
                match parent {
                    Thing::Object(parent, _) if !chain.contains(&parent) => chain.push(parent),
                    // Such as a class that extends Dexie.
                    Thing::Api(api) if self.is_handle(api) => {
                        found.add_all(&self.api_member(api, name));
                    }
                    _ => {}
                }
            }
        }
        if found.is_empty() && !matches!(self.heap.kind(object), Kind::Global(_) | Kind::Array) {
            for link in chain {
                found.add_all(&self.under_any_key(link, name));
                found.add_all(&self.under_patterns(link, name));
            }
            found
                .extend((!found.is_empty()).then(|| Fact::new(Thing::Nothing, Default::default())));
        }
        found
    }

    pub(super) fn run_getters(&mut self, value: Value, holder: Fact, span: Span) -> Value {
        if !value.things().any(|thing| matches!(thing, Thing::Getter(_) | Thing::Setter(_))) {
            return value;
        }
        let mut result = Value::default();
        for fact in value.facts() {
            match fact.thing {
                Thing::Getter(getter) => {
                    let (getter, none) = (self.reference(getter).into(), Arguments::default());
                    result.add_all(&self.call(&getter, &holder.into(), &none, span, Entry::Call));
                }
                Thing::Setter(_) => {}
                _ => _ = result.add(fact),
            }
        }
        result.given(holder.path())
    }

    /// The values of all its own properties, and its elements.
    pub(in crate::flow) fn values_of(
        &mut self,
        holder: Fact,
        object: ObjectId,
        span: Span,
    ) -> Value {
        self.note_read(object, &Key::Any, span);
        let mut values = self.open_part(object, Name::ENTRIES);
        for name in self.heap.names(object).into_iter().filter(|name| name.is_enumerable()) {
            let value = self.heap.get(object, name);
            self.steps += 1 + value.len() as u64 / 2;
            values.add_all(&value);
        }
        let values = self.out_of(holder, values);
        self.run_getters(values, holder, span)
    }
}
