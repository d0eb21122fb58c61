//! Calls that have no model: string methods, most of the web platform, and libraries. The result
//! is as private as the inputs, and any function that is passed gets called with them.

use super::aside::LAST_MATCH;
use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::Kind;
use crate::flow::names::Name;
use crate::flow::summary::Effect;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::{Context, Data, Shape, pure};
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

/// How the names start of a library's functions that write into their first argument.
const WRITERS: [&str; 8] =
    ["assign", "copy", "defaults", "extend", "merge", "mixin", "set", "update"];

/// A home-made encoding looks characters up in a constant that has at least the hexadecimal digits.
const SMALLEST_ALPHABET: usize = 16;

/// Those of the filter for a response, which stands for the content that it passes on.
const STREAM_METHODS: [&str; 5] = ["close", "disconnect", "resume", "suspend", "write"];

impl Engine<'_> {
    pub(super) fn unknown_method(
        &mut self,
        receiver: Fact,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let this = Value::from(receiver);
        if receiver.thing.is_lost() && matches!(name, "addListener" | "executeScript" | "query") {
            self.record.lost_api_calls.insert(self.site(span));
        }
        if matches!(
            name,
            "endsWith" | "includes" | "indexOf" | "match" | "search" | "startsWith" | "test"
        ) {
            self.note_match(&this, &arguments.get(0));
        }
        if name == "includes" {
            self.note_search_for_a_word(&this, &arguments.get(0));
        }
        if matches!(
            name,
            "append" | "delete" | "pop" | "push" | "set" | "shift" | "splice" | "unshift"
        ) {
            self.note_alteration(receiver, span);
        }
        match (name, receiver.thing) {
            ("objectStore" | "createObjectStore", _) => return self.api(super::handle::DATABASE),
            (
                "toString",
                Thing::TabId(_) | Thing::WindowId(_) | Thing::Text(_) | Thing::Pattern(_),
            ) => return this,
            // As in `"storage.local".split(".").reduce((it, name) => it[name], chrome)`.
            ("split", Thing::Text(text))
                if let [separator] = &self.texts(&arguments.get(0))[..]
                    && matches!(&**separator, "." | ":") =>
            {
                let text = self.names.text(text).clone();
                let parts = Arguments::of(text.split(&**separator).map(|part| self.text(part)));
                let purpose = self.names.of(text).number();
                return self.array_of_arguments(&parts, span.end, purpose);
            }
            (_, Thing::Text(text))
                if let Some(result) = self.text_method(receiver, text, name, arguments) =>
            {
                return result;
            }
            ("pipeTo", _) => self.pipe_into(&arguments.get(0), &this, span),
            ("setItem" | "removeItem", Thing::Object(object, _))
                if self.context() == Context::Background
                    && object == self.web_session_storage(self.frame.realm) =>
            {
                self.keep_in_memory(object, (name == "setItem").then(|| arguments.all()), span);
            }
            ("then" | "catch" | "finally", _) => {
                return self.promise_method(&this, name, arguments, span).unwrap_or_default();
            }
            ("call" | "apply" | "bind", Thing::Plain) => return Value::default(),
            ("valueOf", Thing::Object(..)) => return this,
            _ if let Some(added) = self.added_to_prototypes(name) => {
                return self.call(&added, &this, arguments, span, Entry::Call);
            }
            _ => {}
        }
        let is_test = TESTS.contains(&name)
            || name.strip_prefix("is").is_some_and(|it| it.starts_with(char::is_uppercase));
        let is_opaque = matches!(
            receiver.thing,
            Thing::Unknown | Thing::Api(_) | Thing::Object(..) | Thing::Host(Shape::OfPage, _)
        );
        // What comes from storage is plain data, or a handle that speaks for itself.
        let is_stored = receiver.thing.object().is_some_and(|it| self.heap.kind(it).is_stored());
        if matches!(receiver.thing, Thing::Host(Shape::Location, _)) && name != "toString" {
            self.note_effect(span, Effect::Navigates);
        } else if matches!(receiver.thing, Thing::Private(_)) && STREAM_METHODS.contains(&name) {
            self.note_effect(span, Effect::UsesApi);
        } else if matches!(receiver.thing, Thing::Private(_))
            && self.context() == Context::Content
            && !pure::is_method(name)
        {
            // As the selection is, and its ranges.
            self.note_effect(span, Effect::Draws);
            if name == "surroundContents" {
                self.take_in(&this, span);
            }
        } else if is_opaque && !is_stored && !pure::is_method(name) {
            self.note_effect(span, Effect::Unknown);
        }
        if name == "addEventListener" && is_opaque {
            let event = self.serialized(std::slice::from_ref(&this)).or(&Thing::Unknown.into());
            self.call_handlers(&arguments.get(1), receiver, event, span);
        }
        if matches!(name, "exec" | "match" | "search" | "test") {
            let searched = self.computed_from(&[this.clone(), arguments.get(0)]);
            self.pass_aside(LAST_MATCH, &searched);
        }
        let (all, mut operands) = (arguments.all(), vec![this]);
        let mut result = if is_opaque || !self.functions_in(&all).is_empty() {
            self.call_unknown(&operands[0], arguments, span)
        } else {
            operands.push(all);
            self.with_pieces(self.computed_from(&operands), &operands)
        };
        let alphabet = match receiver.thing {
            Thing::Text(text) => self.names.text(text).len() >= SMALLEST_ALPHABET,
            _ => false,
        };
        if alphabet && matches!(name, "indexOf" | "slice" | "substr" | "substring") {
            return result;
        }
        if is_test {
            return Value::of(Thing::Plain, receiver.path());
        }
        if !pure::is_method(name) || name.starts_with("readAs") {
            self.feed(receiver, arguments, &result, span);
        }
        if is_opaque {
            self.fill_in_argument(name, arguments, span);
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

    /// What the extension has added to the language's classes. A polyfill does not count.
    fn added_to_prototypes(&mut self, method: &str) -> Option<Value> {
        let name = self.names.of(method);
        if !self.assigns(name) || pure::is_method(method) {
            return None;
        }
        let mut added = Value::default();
        for class in ["Array", "Function", "Object", "String"] {
            let prototype = self.names.of(format!("{class}.prototype"));
            let additions = self.additions(prototype);
            added.add_all(&self.heap.get(additions, name));
        }
        Some(self.functions_in(&added)).filter(|it| !it.is_empty())
    }

    /// As `_.merge(state, news)` and `encoder.encodeInto(text, bytes)` do.
    fn fill_in_argument(&mut self, name: &str, arguments: &Arguments, span: Span) {
        let (targets, given) = match name {
            "encodeInto" => (arguments.get(1), arguments.get(0)),
            _ if WRITERS.iter().any(|it| name.starts_with(it)) => {
                // jQuery's `extend` may take a flag first.
                let at = usize::from(arguments.get(0).only() == Some(Thing::Bool(true)));
                (arguments.get(at), arguments.skip(at + 1).all())
            }
            _ => return,
        };
        let data = self.serialized(&[given]);
        let data: Value = data.facts().filter(|it| it.thing != Thing::Plain).collect();
        for target in targets.facts().filter(|_| !data.is_empty()) {
            self.define(target, &Key::Any, &data, span);
        }
    }

    /// An object of the browser's or a library's may give back later what it is given now, as a
    /// hash, a stream or a `FileReader` does. So may what has come from one.
    fn feed(&mut self, receiver: Fact, arguments: &Arguments, result: &Value, span: Span) {
        let (Thing::Object(object, subject) | Thing::Serialized(object, subject)) = receiver.thing
        else {
            return;
        };
        let (kind, whole) =
            (self.heap.kind(object), receiver.becomes(Thing::Object(object, subject)));
        if receiver.thing.is_lost() {
            self.record.give_to_lost(self.site(span), &arguments.all());
        } else if kind.is_open() && !kind.is_stored() && !self.is_long_lived(whole) {
            let fed = self.serialized(&[arguments.all(), result.clone()]);
            self.define(whole, &Key::Named(Name::ENTRIES), &fed, span);
        }
    }

    /// `super(…)` in a class that extends one of the language's, such as `Error` or `Set`.
    pub(in crate::flow) fn call_builtin_parent(
        &mut self,
        parent: &Value,
        this: &Value,
        arguments: &Arguments,
        span: Span,
    ) {
        let first = arguments.get(0);
        for parent in parent.things() {
            let (name, value) = match parent {
                Thing::Api(api) if matches!(&**self.names.text(api), "Set" | "Array" | "Map") => {
                    (Name::ENTRIES, self.elements(&first, span))
                }
                Thing::Api(api) if self.names.text(api).ends_with("Event") => {
                    let event = self.new_custom_event(arguments, span);
                    this.facts().for_each(|it| self.copy_properties(it, &event, &[], span));
                    continue;
                }
                Thing::Unknown => {
                    (self.names.of("message"), self.computed_from(std::slice::from_ref(&first)))
                }
                _ => continue,
            };
            let data: Value = value.facts().filter(|it| self.seems_private(it.thing)).collect();
            for instance in this.facts().filter(|_| !data.is_empty()) {
                self.define(instance, &Key::Named(name), &data, span);
            }
        }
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
            // As a library calls the methods of a component that a factory makes.
            let component = self.literals_in(&returned);
            let methods = self.callbacks_in(&component, span);
            if !methods.is_empty() {
                let unknown = Arguments::of([Thing::Unknown.into()]);
                self.call(&methods, &component, &unknown, span, Entry::Later);
            }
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
        // Its callbacks may be handed what it is given later, as a stream's are.
        let object = self.open_object(false, span);
        let made = self.call_unknown(&object, arguments, span);
        let is_itself = |it: &Fact| matches!(it.thing, Thing::Serialized(it, _) if object.only().and_then(Thing::object) == Some(it));
        let made: Value = made.facts().filter(|it| !is_itself(it)).collect();
        let data: Value = made
            .facts()
            .filter(|fact| matches!(fact.thing, Thing::Private(_) | Thing::Serialized(..)))
            .collect();
        data.or(&object)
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
