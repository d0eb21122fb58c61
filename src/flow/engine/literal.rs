//! Object literals and classes.

use super::{Engine, Key};
use crate::flow::heap::Kind;
use crate::flow::ir::{Class, FunctionIndex, Property};
use crate::flow::limits::MAX_SIZE_FOR_OVERRIDES;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl<'p> Engine<'p> {
    pub(super) fn define_all(&mut self, object: Fact, properties: &'p [Property], span: Span) {
        let mut evaluate = |property: &'p Property| match property {
            Property::Field(key, value) => (Some(self.eval(key)), self.eval(value)),
            Property::Getter(key, function) => {
                (Some(self.eval(key)), self.accessor(*function, Thing::Getter))
            }
            Property::Setter(key, function) => {
                (Some(self.eval(key)), self.accessor(*function, Thing::Setter))
            }
            Property::Spread(source) => (None, self.eval(source)),
        };
        let parts = Vec::from_iter(properties.iter().map(&mut evaluate));
        // A later property takes the place of an earlier one. Only short literals rely on that.
        let mut replaced = vec![Vec::new(); parts.len()];
        for at in (1..parts.len()).rev().filter(|_| parts.len() <= MAX_SIZE_FOR_OVERRIDES) {
            let surely = match (&properties[at], &parts[at]) {
                (Property::Field(..), (Some(key), _)) => {
                    Vec::from_iter(key.only().filter(|it| matches!(it, Thing::Text(_))))
                }
                (Property::Spread(_), (_, source)) => self.sure_keys(source),
                _ => Vec::new(),
            };
            replaced[at - 1] = [&replaced[at][..], &surely].concat();
        }
        for (at, ((key, value), replaced)) in parts.iter().zip(&replaced).enumerate() {
            let Some(key) = key else {
                self.copy_properties(object, value, replaced, span);
                for name in self.optional_keys(value) {
                    let text = Thing::Text(name);
                    let may_give = |(key, _): &(Option<Value>, Value)| {
                        key.as_ref().is_some_and(|it| it.only() == Some(text))
                    };
                    if !replaced.contains(&text) && !parts[..at].iter().any(may_give) {
                        self.define(object, &Key::Named(name), &Thing::Nothing.into(), span);
                    }
                }
                continue;
            };
            if key.only().is_some_and(|it| replaced.contains(&it)) {
                continue;
            }
            for key in self.keys(key) {
                if matches!(key, Key::Named(name) if is_handler(self.names.text(name))) {
                    self.note_escape(value);
                }
                match key {
                    Key::Named(Name::PROTO) => self.set_parent(&object.into(), value),
                    _ => self.define(object, &key, value, span),
                }
            }
        }
    }

    /// The keys that `source` has only at times, as `test && { key }` and `test ? { key } : {}` do.
    pub(in crate::flow) fn optional_keys(&mut self, source: &Value) -> Vec<Name> {
        let objects = Vec::from_iter(source.things().filter_map(Thing::object));
        if objects.len() > 2 || objects.iter().any(|it| self.heap.kind(*it) != Kind::Plain) {
            return Vec::new();
        }
        let has_other = source.things().any(|it| it.object().is_none());
        let names = Vec::from_iter(objects.into_iter().map(|it| self.heap.names(it)));
        let is_optional = |it: &&Name| has_other || names.iter().any(|all| !all.contains(it));
        let optional = names.iter().flatten().filter(is_optional);
        optional.filter(|it| !it.is_hidden() && !it.is_pattern()).copied().collect()
    }

    /// The keys that `source` has whichever object it is.
    fn sure_keys(&mut self, source: &Value) -> Vec<Thing> {
        let only = source.things().next().filter(|_| source.len() == 1).and_then(Thing::object);
        let Some(object) = only.filter(|it| self.heap.kind(*it) == Kind::Plain) else {
            return Vec::new();
        };
        let mut names = self.heap.names(object);
        names.retain(|it| !it.is_hidden() && !it.is_pattern());
        // One that is assigned to seems undefined if it may not be there yet.
        names.retain(|it| {
            !self.assigns(*it)
                || self.heap.get(object, *it).things().all(|thing| thing != Thing::Nothing)
        });
        names.into_iter().map(Thing::Text).collect()
    }

    fn accessor(&mut self, function: FunctionIndex, thing: fn(u32) -> Thing) -> Value {
        let closure = self.closure(function).thing.object();
        closure.map(|closure| thing(closure).into()).unwrap_or_default()
    }

    pub(super) fn class(&mut self, class: &'p Class) -> Value {
        let function = &self.frame.program.functions[class.constructor as usize];
        let span = function.span;
        if let Some(library) = self.library_function(function) {
            class.name.iter().for_each(|name| self.assign(name, &library, span));
            return library;
        }
        let constructor = self.closure(class.constructor);
        let value = Value::from(constructor);
        let prototypes = self.load(&value, &Key::Named(Name::PROTOTYPE), span);
        if let Some((variable, parent)) = &class.parent {
            let parent = self.eval(parent);
            self.write_variable(*variable, &parent, span);
            let inherited = self.load(&parent, &Key::Named(Name::PROTOTYPE), span);
            self.set_parent(&value, &parent);
            self.set_parent(&prototypes, &inherited);
        }
        for prototype in prototypes.facts() {
            self.define_all(prototype, &class.methods, span);
        }
        self.define_all(constructor, &class.static_methods, span);
        if let Some(name) = &class.name {
            self.assign(name, &value, span);
        }
        if let Some(initializer) = class.initializer {
            let initializer = self.closure(initializer).into();
            self.call(&initializer, &value, &super::Arguments::default(), span, super::Entry::Call);
        }
        value
    }
}

/// The name of a prop such as `onClick`, through which a framework takes a handler.
fn is_handler(name: &str) -> bool {
    name.strip_prefix("on").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
}
