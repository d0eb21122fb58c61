//! Writing and deleting properties.

use super::{Arguments, Engine, Entry, Key};
use crate::flow::heap::{Kind, LOST, ObjectId};
use crate::flow::known::Subject;
use crate::flow::names::Name;
use crate::flow::summary::Effect;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl Engine<'_> {
    /// `objects[key] = value`.
    pub(in crate::flow) fn store_all(
        &mut self,
        objects: &Value,
        key: &Value,
        value: &Value,
        span: Span,
    ) {
        if !value.things().any(Thing::may_carry_data) {
            self.note_blanking(objects, key);
            self.blank_entry(objects, key, value);
        }
        for key in self.keys(key) {
            for holder in objects.facts() {
                self.steps += 1;
                self.store(holder, &key, value, span);
            }
        }
    }

    /// Gives new instances a field. A setter still takes it.
    pub(super) fn initialize(&mut self, objects: &Value, key: &Value, value: &Value, span: Span) {
        for key in self.keys(key) {
            for holder in objects.facts() {
                let is_plain =
                    holder.thing.object().is_some_and(|it| self.heap.kind(it) == Kind::Plain);
                match key {
                    Key::Named(name) if is_plain && !self.may_have_setter(name) => {
                        self.define(holder, &key, value, span);
                    }
                    _ => self.store(holder, &key, value, span),
                }
            }
        }
    }

    pub(in crate::flow) fn store(&mut self, holder: Fact, key: &Key, value: &Value, span: Span) {
        let Thing::Object(object, _) = holder.thing else {
            return self.store_builtin(holder, key, value, span);
        };
        match (self.heap.kind(object), key) {
            (Kind::Proxy, _) => return self.store_through_proxy(holder, object, key, value, span),
            (Kind::Global(_), Key::Named(name)) => self.store_global(*name, value, span),
            (Kind::Array, Key::Named(Name::LENGTH)) => {
                self.note_removal(&holder.into(), key, span);
                return self.prune(object);
            }
            (Kind::Open { .. }, Key::Named(name)) if self.names.text(*name).starts_with("on") => {
                let event = self.serialized(&[holder.into()]).or(&Thing::Unknown.into());
                self.call_handlers(value, holder, event, span);
            }
            (_, Key::Named(Name::PROTO)) => return self.set_parent(&holder.into(), value),
            _ => {}
        }
        // Any of its properties may be one that shows.
        if self.as_node(holder).is_some() {
            self.note_effect(span, Effect::Draws);
        }
        // One that was defined under a computed key may be this property's, or not.
        if self.may_have_setter(Name::ANY) && self.heap.has(object, Name::ANY) {
            self.run_setters(holder, object, Name::ANY, value, span);
        }
        if let Key::Named(name) = *key {
            if self.may_have_setter(name) && self.run_setters(holder, object, name, value, span) {
                return;
            }
            // Unlike a property of a literal, it can be read before it is there.
            if !self.heap.has(object, name) && name != Name::PROTOTYPE && !value.is_empty() {
                self.heap.set_later(object, name, &Thing::Nothing.into());
            }
        }
        self.define(holder, key, value, span);
    }

    /// Gives an object a property of its own, as a literal does.
    pub(in crate::flow) fn define(&mut self, holder: Fact, key: &Key, value: &Value, span: Span) {
        let Thing::Object(object, _) = holder.thing else { return };
        if object == LOST {
            return self.record.give_to_lost(self.site(span), &key.value().or(value));
        }
        self.note_write(holder, key, value, span);
        let (name, key) = match key {
            Key::Named(name) => (*name, None),
            Key::Like(pattern) => {
                self.heap.set(object, Name::PATTERNS, &Thing::Pattern(*pattern).into());
                (*pattern, None)
            }
            Key::Id(_) => (Name::BY_ID, Some(key.value())),
            Key::Data(_) => (Name::ENTRIES, Some(key.value())),
            Key::Any | Key::Unnamed => (Name::ANY, Some(key.value())),
        };
        if value.things().any(|thing| matches!(thing, Thing::Setter(_))) {
            self.vocabulary.setters.insert(name);
        }
        let is_long_lived = self.is_long_lived(holder);
        // It goes into this object only on the paths on which this is the object.
        let narrowed =
            (!self.frame.known.includes(holder.path())).then(|| value.clone().given(holder.path()));
        let value = narrowed.as_ref().unwrap_or(value);
        let key = key.map(|key| key.given(holder.path()));
        for (name, value) in
            [(name, value)].into_iter().chain(key.as_ref().map(|key| (Name::KEYS, key)))
        {
            let kept = if is_long_lived {
                Some(self.keep(value, span))
            } else {
                let maker = self.heap.object(object).maker;
                self.to_last(value, name == Name::BY_ID)
                    .or_else(|| self.keep_at_start(value, maker, span))
            };
            let value = kept.as_ref().unwrap_or(value);
            if is_long_lived && (name.is_hidden() || name.is_pattern()) {
                self.record.growth(self.site(span), holder, name, value);
            } else if is_long_lived && holder.thing.subject() == Some(Subject::Event) {
                self.note_latest(value, span);
            }
            if value.things().any(|thing| self.seems_private(thing)) {
                self.heap.object_mut(object).held_data = true;
                let text = value.facts().find(|it| matches!(it.thing, Thing::Private(_)));
                if let Some(text) = text.filter(|_| span.len() > 0) {
                    let site = self.site(span);
                    self.record
                        .for_flows
                        .texts
                        .entry((object, name))
                        .or_default()
                        .insert(site, text);
                }
            }
            match is_long_lived {
                true => self.heap.set_later(object, name, value),
                false => self.heap.set(object, name, value),
            }
        }
        if key.is_some() || value.things().any(Thing::may_carry_data) {
            self.join_whole(object);
        }
    }

    pub(in crate::flow) fn may_have_setter(&self, name: Name) -> bool {
        self.vocabulary.setters.contains(&name)
    }

    /// `Reflect.get(object, key, receiver)` or `Reflect.set(object, key, value, receiver)`, as
    /// `super.name` does it. `None` if the property has no such accessor.
    pub(in crate::flow) fn run_accessors(
        &mut self,
        arguments: &Arguments,
        receiver: &Value,
        span: Span,
    ) -> Option<Value> {
        let Thing::Text(name) = arguments.get(1).only()? else { return None };
        let mut accessors = Value::default();
        for object in arguments.get(0).things().filter_map(Thing::object) {
            for thing in self.inherited(object, name).things() {
                if let (Thing::Getter(it), 3) | (Thing::Setter(it), 4) =
                    (thing, arguments.positional.len())
                {
                    accessors.add(self.reference(it));
                }
            }
        }
        (!accessors.is_empty())
            .then(|| self.call(&accessors, receiver, &arguments.skip(2), span, Entry::Call))
    }

    fn run_setters(
        &mut self,
        holder: Fact,
        object: ObjectId,
        name: Name,
        value: &Value,
        span: Span,
    ) -> bool {
        let own = self.heap.get(object, name);
        let found = if own.is_empty() { self.inherited(object, name) } else { own };
        let setters = found.things().filter_map(|thing| match thing {
            Thing::Setter(setter) => Some(self.reference(setter)),
            _ => None,
        });
        let setters: Value = setters.collect();
        self.call(&setters, &holder.into(), &Arguments::of([value.clone()]), span, Entry::Call);
        !setters.is_empty()
    }

    pub(in crate::flow) fn set_parent(&mut self, objects: &Value, parent: &Value) {
        let parent =
            parent.things().filter(|thing| matches!(thing, Thing::Object(..) | Thing::Api(_)));
        let parent = parent
            .map(|thing| Fact::new(thing.about(Subject::Event), Default::default()))
            .collect();
        for object in objects.things().filter_map(Thing::object).filter(|it| *it != LOST) {
            self.heap.set(object, Name::PARENT, &parent);
        }
    }
}
