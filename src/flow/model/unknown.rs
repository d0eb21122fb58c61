//! Calls that have no model: string methods, most of the web platform, and libraries. The result
//! is as private as the inputs, and any function that is passed gets called with them.

use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::Kind;
use crate::flow::names::Name;
use crate::flow::summary::Effect;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::{Data, Shape, pure};
use crate::script::Span;

/// Methods whose answer is a yes or no, or a position, which gives no data away.
const TESTS: [&str; 16] = [
    "endsWith",
    "every",
    "findIndex",
    "has",
    "hasOwnProperty",
    "includes",
    "indexOf",
    "isArray",
    "isInteger",
    "isNaN",
    "lastIndexOf",
    "localeCompare",
    "search",
    "some",
    "startsWith",
    "test",
];

/// Methods whose answer comes from their receiver, whatever they are asked for.
const LOOKUPS: [&str; 7] = ["get", "getItem", "filter", "find", "slice", "substr", "substring"];

impl Engine<'_> {
    pub(super) fn unknown_method(
        &mut self,
        receiver: Fact,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let this = Value::from(receiver);
        match (name, receiver.thing) {
            ("objectStore" | "createObjectStore", _) => return self.api(super::handle::DATABASE),
            (
                "toString",
                Thing::TabId(_) | Thing::WindowId(_) | Thing::Text(_) | Thing::Pattern(_),
            ) => return this,
            // As in `"storage.local".split(".").reduce((it, name) => it[name], chrome)`.
            ("split", Thing::Text(text)) if self.texts(&arguments.get(0)) == ["."] => {
                let text = self.names.text(text).clone();
                let parts = Arguments::of(text.split('.').map(|part| self.text(part)));
                let purpose = self.names.of(text).number();
                return self.array_of_arguments(&parts, span.end, purpose);
            }
            (_, Thing::Text(text))
                if let Some(result) = self.text_method(receiver, text, name, arguments) =>
            {
                return result;
            }
            ("then" | "catch" | "finally", _) => {
                return self.promise_method(&this, name, arguments, span).unwrap_or_default();
            }
            ("call" | "apply" | "bind", Thing::Plain) => return Value::default(),
            _ => {}
        }
        let is_test = TESTS.contains(&name)
            || name.strip_prefix("is").is_some_and(|it| it.starts_with(char::is_uppercase));
        let is_opaque = matches!(
            receiver.thing,
            Thing::Unknown | Thing::Api(_) | Thing::Object(..) | Thing::Host(Shape::OfPage, _)
        );
        if matches!(receiver.thing, Thing::Host(Shape::Location, _)) && name != "toString" {
            self.note_effect(span, Effect::Navigates);
        } else if is_opaque && !pure::is_method(name) {
            self.note_effect(span, Effect::Unknown);
        }
        let (all, mut operands) = (arguments.all(), vec![this]);
        let mut result = if is_opaque || !self.functions_in(&all).is_empty() {
            self.call_unknown(&operands[0], arguments, span)
        } else {
            operands.push(all);
            self.computed_from(&operands)
        };
        if is_test {
            return Value::of(Thing::Plain, receiver.path());
        }
        // As with a hash or a `FileReader`, which gives back later what it is fed now.
        let is_fed = matches!(name, "file" | "update" | "write") || name.starts_with("readAs");
        if is_fed
            && receiver.thing.object().is_some_and(|it| self.heap.kind(it).is_open())
            && !self.is_long_lived(receiver)
        {
            let fed = self.serialized(&[arguments.all()]);
            self.define(receiver, &Key::Named(Name::ENTRIES), &fed, span);
        }
        if LOOKUPS.contains(&name) {
            result = self.serialized(&operands[..1]);
        }
        if name == "split" {
            let parts = self.computed_from(&operands[..1]);
            return self.array_of(&parts, span.end, 0);
        }
        // A string's methods give strings, which nothing calls.
        let result: Value = result.facts().filter(|fact| fact.thing != Thing::Unknown).collect();
        result.or(&self.value(if is_opaque { Thing::Unknown } else { Thing::Plain }))
    }

    pub(in crate::flow) fn call_unknown(
        &mut self,
        receiver: &Value,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let all = arguments.all();
        let inputs = self.serialized(&[receiver.clone(), all.clone()]);
        let mut result: Value = inputs.facts().filter(|fact| fact.thing != Thing::Plain).collect();
        result.add_all(&self.value(Thing::Unknown));
        // As with `new FormData(form)`, or a library that is handed the document.
        if arguments.get(0).only() == Some(Thing::Node(Node::Page)) {
            result.add_all(&self.private_here(Data::PageContent, span));
        }

        let callbacks = self.callbacks_in(&all, span);
        if !callbacks.is_empty() {
            // As with `_.each(tabs, (tab) => …)`.
            let is_array = |fact: &Fact| {
                fact.thing.object().is_some_and(|it| self.heap.kind(it) == Kind::Array)
            };
            let elements = self.elements(&all.facts().filter(is_array).collect(), span);
            let passed = if elements.is_empty() { result.clone() } else { elements };
            let returned = self.call_back(&callbacks, [passed.clone(), passed], span, Entry::Later);
            result.add_all(&self.serialized(&[returned]));
            // As with `_.debounce(save)`.
            if self.functions_in(&all).things().eq(arguments.get(0).things())
                && matches!(receiver.only(), None | Some(Thing::Unknown))
            {
                result.add_all(&arguments.get(0));
            }
        }
        result
    }

    pub(super) fn construct_unknown(&mut self, arguments: &Arguments, span: Span) -> Value {
        let made = self.call_unknown(&Value::default(), arguments, span);
        let data: Value = made
            .facts()
            .filter(|fact| matches!(fact.thing, Thing::Private(_) | Thing::Serialized(..)))
            .collect();
        data.or(&self.open_object(false, span))
    }

    /// The functions among the arguments, and in their options.
    pub(super) fn callbacks_in(&mut self, arguments: &Value, span: Span) -> Value {
        let mut callbacks = self.functions_in(arguments);
        for options in arguments.facts() {
            // As AngularJS takes a controller: `["$scope", function ($scope) { … }]`.
            if options.thing.object().is_some_and(|it| self.heap.kind(it) == Kind::Array) {
                let elements = self.elements(&options.into(), span);
                let is_name = |thing| matches!(thing, Thing::Text(_));
                if elements.things().any(is_name) {
                    callbacks.add_all(&self.functions_in(&elements));
                }
            }
            if options.thing.object().is_some_and(|it| self.heap.has(it, Name::PARENT)) {
                let listener = self.field(&options.into(), "handleEvent", span);
                callbacks.add_all(&self.functions_in(&listener));
            }
            if let Thing::Object(object, _) = options.thing
                && self.heap.kind(object) == Kind::Plain
                && !self.heap.has(object, Name::PARENT)
                && self.heap.object(object).is_lasting != self.frame.is_event
            {
                let values = self.load(&options.into(), &Key::Any, span);
                let may_matter = |object| match self.heap.kind(object) {
                    Kind::Closure(closure) => self.may_matter(closure),
                    _ => false,
                };
                callbacks
                    .extend(values.facts().filter(|it| it.thing.object().is_some_and(may_matter)));
            }
        }
        callbacks.facts().filter(|fact| fact.thing.object().is_some()).collect()
    }
}
