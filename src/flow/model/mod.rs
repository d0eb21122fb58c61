//! Models of everything that an extension calls and does not ship: JavaScript's built-ins, the web
//! platform, the extension APIs and a few libraries. This module finds the right one.

mod array;
mod aside;
mod collection;
mod dom;
mod effects;
mod element;
mod event;
mod extension;
mod form;
mod handle;
mod host;
mod injection;
mod iteration;
mod jquery;
mod legacy;
pub(super) mod library;
pub(super) mod lit;
mod location;
mod message;
mod object;
mod promise;
mod proxy;
mod query;
pub(super) mod react;
mod storage;
mod unknown;
mod vue;
mod web;

use rustc_hash::FxHashMap;

use super::engine::{Arguments, Engine, Entry, Key};
use super::heap::{Kind, ObjectId};
use super::names::{ApiId, Name};
use super::summary::{Deed, Effect};
use super::value::{Fact, Thing, Value};
use crate::flow::limits::MAX_API_DEPTH;
use crate::platform::table;
use crate::platform::{Context, Shape, pure};
use crate::script::Span;

/// The root of the extension APIs, under either of their names.
const EXTENSION: &str = "browser";

/// Built-ins that polyfills replace only in browsers older than any that matter.
const LANGUAGE: [&str; 14] = [
    "Array", "Boolean", "Function", "JSON", "Map", "Object", "Promise", "Proxy", "Reflect", "Set",
    "String", "Symbol", "WeakMap", "WeakSet",
];

/// Globals that module wrappers test for, and browsers do not have.
const ABSENT: [&str; 7] = ["define", "exports", "global", "module", "process", "require", "Deno"];

/// Properties of a private address, answer or file that are the same for countless others.
const TELL_NOTHING: [&str; 4] = ["ok", "protocol", "size", "status"];

#[derive(Default)]
pub(super) struct State {
    /// Objects that there is one of, by purpose and realm.
    singletons: FxHashMap<(&'static str, u32), ObjectId>,
    /// What the extension has assigned to parts of an API.
    additions: FxHashMap<ApiId, ObjectId>,
    idle_listeners: Vec<message::Listener>,
    has_custom_elements: bool,
}

impl Engine<'_> {
    /// `value` is what the realm's scripts have put in the global `name`.
    pub(super) fn with_builtin_global(&mut self, realm: u32, name: Name, value: Value) -> Value {
        let text = self.names.text(name).clone();
        self.record.hides_names |= value.is_empty() && !self.is_written(name);
        match &*text {
            _ if let Some(global) = self.legacy_global(realm, &text, &value) => global,
            // What is assigned to it is a stub for tests, since browsers always have it.
            "chrome" => self.api(EXTENSION),
            "browser" => {
                let defined = value.facts().filter(|fact| fact.thing.object().is_some());
                defined.collect::<Value>().or(&self.api(EXTENSION))
            }
            _ if LANGUAGE.contains(&&*text) => Thing::Api(name).into(),
            "RegExp" if value.is_empty() => Thing::Api(name).into(),
            _ if let Some(library) = self.library_global(&text) => library,
            _ if self.declares(name) && !value.is_empty() => value,
            _ if let Some(builtin) = self.web_global(realm, &text) => builtin,
            _ if !value.is_empty() => value,
            _ if let Some(field) = self.field_with_id(realm, &text) => Thing::Node(field).into(),
            _ if self.declares(name) || self.assigns(name) || ABSENT.contains(&&*text) => {
                Thing::Nothing.into()
            }
            _ => Thing::Unknown.into(),
        }
    }

    /// A property of something that is not an object of the extension's own making.
    pub(super) fn load_builtin(&mut self, holder: Fact, key: &Key, span: Span) -> Value {
        if matches!(holder.thing, Thing::Api(api) if self.names.text(api) == "localStorage") {
            self.note_keys([key.clone()], Deed::Recalls, span);
        }
        match (holder.thing, key) {
            _ if let Some(member) = self.legacy_property(holder, key, span) => member,
            (Thing::Nothing, _) => Value::default(),
            (Thing::Api(api), Key::Named(name)) => self.api_member(api, *name).given(holder.path()),
            (Thing::Api(api), _) => self.computed_api_member(api),
            (Thing::Host(shape, subject), _) => self.host_field(holder, shape, subject, key, span),
            (Thing::Node(node), _) => self.node_property(node, key, span).given(holder.path()),
            (_, Key::Named(Name::LENGTH)) => Value::of(Thing::Plain, holder.path()),
            // As a home-made encoding looks its digits up.
            (Thing::Text(_), Key::Data(index)) => self.computed_from(std::slice::from_ref(index)),
            (Thing::Private(_), Key::Named(name))
                if TELL_NOTHING.contains(&&**self.names.text(*name)) =>
            {
                Value::of(Thing::Plain, holder.path())
            }
            (Thing::Serialized(object, subject), Key::Named(name))
                if self.heap.has(object, *name) =>
            {
                self.load(&holder.becomes(Thing::Object(object, subject)).into(), key, span)
            }
            (Thing::Private(_) | Thing::Serialized(..) | Thing::Unknown, _) => {
                holder.becomes(holder.thing).into()
            }
            _ => Value::of(Thing::Plain, holder.path()),
        }
    }

    pub(super) fn store_builtin(&mut self, holder: Fact, key: &Key, value: &Value, span: Span) {
        let is_handler =
            matches!(key, Key::Named(name) if self.names.text(*name).starts_with("on"));
        match holder.thing {
            _ if self.legacy_store(holder, key, value, span) => {}
            Thing::Node(node) => self.store_on_node(node, key, value, span),
            Thing::Api(api) if self.store_in_web_api(api, key, value, span) => {}
            Thing::Api(api) if is_handler && self.is_handle(api) => {
                let event = self.handle_result(api, span);
                self.call_handlers(value, holder, event, span);
            }
            Thing::Api(_) if matches!(key, Key::Named(it) if self.names.text(*it) == "onmessage") =>
            {
                self.call_with_node(self.document(self.frame.realm), value, span);
            }
            // A loop over an API's methods wraps them in promises, which they give anyway.
            Thing::Api(api)
                if self.names.text(api) != "console"
                    && !matches!(key, Key::Named(name) if self.assigns(*name)) => {}
            Thing::Api(api) => {
                let additions = self.additions(api);
                self.store(self.reference(additions), key, value, span);
            }
            _ if is_handler => {
                let event = Value::from(holder.becomes(holder.thing)).or(&Thing::Unknown.into());
                self.call_back(value, [event], span, Entry::Later);
            }
            Thing::Host(Shape::Location, _) => self.note_effect(span, Effect::Navigates),
            // As an element's `dataset` is.
            Thing::Private(_) if self.context() == Context::Content => {
                self.note_effect(span, Effect::Draws);
                self.note_escape(value);
            }
            Thing::Unknown | Thing::Host(Shape::OfPage, _) => {
                self.note_effect(span, Effect::Unknown);
                self.note_escape(value);
            }
            _ => {
                self.note_alteration(holder, span);
                self.note_escape(value);
            }
        }
    }

    /// A property that an object has from its built-in prototype, or else `undefined`.
    pub(super) fn builtin_property(
        &mut self,
        holder: Fact,
        kind: Kind,
        name: Name,
        span: Span,
    ) -> Value {
        // A field that the code assigns is the class's own, and may not be set yet.
        if (!self.assigns(name) || table::web::node_member(self.names.text(name)).is_some())
            && let Some(node) = self.as_node(holder)
        {
            let absent = Value::of(Thing::Nothing, holder.path());
            return self.node_property(node, &Key::Named(name), span).or(&absent);
        }
        let text = self.names.text(name).clone();
        let thing = match &*text {
            "size" | "length" | "name" if kind != Kind::Plain => Thing::Plain,
            "constructor" => Thing::Unknown,
            "hasOwnProperty" | "toString" => self.method(&text),
            "call" | "apply" | "bind" if kind.is_function() => self.method(&text),
            _ if matches!(kind, Kind::Generator | Kind::Channel) => self.method(&text),
            _ if matches!(kind, Kind::Array | Kind::Map | Kind::Promise) => {
                let mut method = Value::of(self.method(&text), holder.path());
                // As in `tabs.get(id).incognito`, with no `await`.
                if !pure::is_listed_method(&text) && !text.starts_with("Symbol.") {
                    method.add(Fact::new(Thing::Nothing, holder.path()));
                }
                return method;
            }
            _ => Thing::Nothing,
        };
        Value::of(thing, holder.path())
    }

    pub(super) fn builtin_method(
        &mut self,
        receiver: Fact,
        name: Name,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        if self.has_given_up() {
            return Value::default();
        }
        let name = self.names.text(name).clone();
        if let Thing::Node(_) = receiver.thing {
            self.call_custom_method(&name, arguments, span);
        }
        let receiver =
            self.as_node(receiver).map_or(receiver, |it| receiver.becomes(Thing::Node(it)));
        let this = Value::from(receiver);
        let kind = receiver.thing.object().map(|object| self.heap.kind(object));
        if kind != Some(Kind::Channel) {
            self.follow_own_events(&name, arguments, span);
            self.note_listener(receiver.thing, &name, arguments, span);
        }
        let is_function =
            kind.is_some_and(Kind::is_function) || matches!(receiver.thing, Thing::Api(_));
        let modelled = match (receiver.thing, kind) {
            _ if let Some(it) = self.legacy_method(receiver, &name, arguments, span) => Some(it),
            (Thing::Node(node), _) => {
                let of_jquery = self.jquery_method(node, &name, arguments, span);
                Some(self.node_method(node, &name, arguments, span).or(&of_jquery))
            }
            _ if is_function => self.function_method(&this, &name, arguments, span),
            (Thing::Object(channel, _), Some(Kind::Channel)) => {
                Some(self.channel_method(channel, &name, arguments, span))
            }
            (_, Some(Kind::Promise)) => self.promise_method(&this, &name, arguments, span),
            (Thing::Object(object, _), _) => self
                .collection_method(receiver, object, &name, arguments, span)
                .or_else(|| self.array_method(receiver, &name, arguments, span)),
            _ => None,
        };
        modelled.unwrap_or_else(|| self.unknown_method(receiver, &name, arguments, span))
    }

    pub(super) fn call_api(
        &mut self,
        api: ApiId,
        this: &Value,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let path = self.names.text(api).clone();
        if let Some(path) = path.strip_prefix("browser.") {
            return self.call_extension_api(path, arguments, span);
        }
        if let Some(result) = self.legacy_call(api, this, arguments, span) {
            return result;
        }
        let method = path.rsplit('.').next().unwrap_or(&path);
        self.follow_own_events(method, arguments, span);
        self.note_listener(Thing::Api(api), method, arguments, span);
        if path == "navigator.serviceWorker.addEventListener" {
            return self.call_with_node(self.document(self.frame.realm), &arguments.get(1), span);
        }
        if let Some((_, method)) = path.split_once(".prototype.") {
            let method = self.names.of(method);
            let mut result = Value::default();
            for receiver in this.facts().filter(|fact| fact.thing != Thing::Nothing) {
                result.add_all(&self.builtin_method(receiver, method, arguments, span));
            }
            return result;
        }
        self.object_function(&path, arguments, span)
            .or_else(|| self.promise_function(&path, arguments, span))
            .or_else(|| self.array_function(&path, arguments, span))
            .or_else(|| self.react_function(&path, arguments, span))
            .or_else(|| self.element_function(&path, this, arguments, span))
            .or_else(|| self.web_function(api, &path, arguments, span))
            .unwrap_or_else(|| {
                let method = path.rsplit('.').next().unwrap_or_default();
                if !pure::is_function(&path) && !pure::is_method(method) {
                    self.note_effect(span, Effect::Unknown);
                }
                self.call_unknown(&Value::default(), arguments, span)
            })
    }

    pub(super) fn construct_builtin(
        &mut self,
        class: Fact,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let Thing::Api(api) = class.thing else { return self.construct_unknown(arguments, span) };
        match &*self.names.text(api).clone() {
            "WeakMap" if let Some(map) = self.legacy_weak_map(span) => map,
            "Promise" => self.new_promise(&arguments.get(0), span),
            "CustomEvent" | "Event" | "MessageEvent" => self.new_custom_event(arguments, span),
            "Proxy" => self.new_proxy(arguments, span),
            "Map" | "WeakMap" => self.collect_entries(Kind::Map, &arguments.get(0), span),
            "Set" | "WeakSet" => {
                let elements = self.elements(&arguments.get(0), span);
                self.set_of(&elements, span.start)
            }
            "RegExp" => self.computed_from(&[arguments.all()]),
            _ => self.call_api(api, &Value::default(), arguments, span),
        }
    }

    pub(super) fn api_member(&mut self, api: ApiId, name: Name) -> Value {
        let path = self.names.text(api).clone();
        if self.is_handle(api) {
            return self.handle_member(&path, name);
        }
        if path == "RegExp" && self.names.text(name).starts_with(['$', 'l']) {
            return self.passed_aside(aside::LAST_MATCH).or(&Thing::Plain.into());
        }
        if path == "localStorage"
            && !matches!(&**self.names.text(name), "setItem" | "getItem" | "removeItem")
        {
            return Thing::Plain.into();
        }
        if path.starts_with(EXTENSION) && *self.names.text(name) == "inIncognitoContext" {
            return match path == "browser.extension" {
                true => self.in_incognito_context(),
                false => Thing::Nothing.into(),
            };
        }
        // A bundler's glue asks whether the polyfill is a module, and takes its default.
        match &**self.names.text(name) {
            "__esModule" => return Thing::Nothing.into(),
            "default" => return Thing::Api(api).into(),
            _ => {}
        }
        let additions = self.additions(api);
        let mut member = self.heap.get(additions, name);
        member = member.facts().filter(|fact| fact.thing != Thing::Nothing).collect();
        // What replaces a part of an API nearly always wraps it, or stands in where it is missing.
        if path == "browser.storage" || LANGUAGE.iter().any(|root| path.starts_with(root)) {
            member = Value::default();
        }
        if path.split('.').count() >= MAX_API_DEPTH {
            return member.or(&Thing::Unknown.into());
        }
        let child = self.names.child(api, name);
        if !path.starts_with(EXTENSION) {
            return member.or(&self.web_member(&path, child).unwrap_or(Thing::Api(child).into()));
        }
        self.record.hides_names |= !self.is_written(name);
        if self.names.text(name) == "lastError" {
            member.add_all(&self.passed_aside(aside::LAST_ERROR));
        }
        // What the extension has added to an API is all that there is of it.
        if member.things().any(|it| it.object().is_some())
            && path != EXTENSION
            && !table::is_known(&self.names.text(child)[EXTENSION.len() + 1..])
        {
            return member;
        }
        member.or(&Thing::Api(child).into())
    }

    /// Feature tests of these have one outcome.
    pub(super) fn is_always_present(&self, api: ApiId) -> bool {
        let path = self.names.text(api);
        *path == EXTENSION
            || (*path == "browser.extension" && self.context() == Context::Content)
            || LANGUAGE.contains(&path.split('.').next().unwrap_or_default())
    }

    pub(super) fn computed_api_member(&mut self, api: ApiId) -> Value {
        let path = self.names.text(api).clone();
        self.record.hides_names |= path.starts_with(EXTENSION) || path.starts_with("navigator");
        match &*path {
            "browser.storage" => self.api("browser.storage.local"),
            _ if self.is_handle(api) => self.handle_member(&path, Name::EMPTY),
            // As in a loop that wraps each function in a promise. Those that ask for tabs are among them.
            "browser.tabs" | "browser.windows" => {
                let mut members = self.api(extension::COMPUTED);
                for name in ["get", "getAll", "query"] {
                    let member = format!("{path}.{name}");
                    if table::row(&member[EXTENSION.len() + 1..]).is_some() {
                        members.add_all(&self.api(&member));
                    }
                }
                members
            }
            _ if path.starts_with(EXTENSION) => self.api(extension::COMPUTED),
            _ => Thing::Unknown.into(),
        }
    }

    fn function_method(
        &mut self,
        function: &Value,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let passed = match name {
            "call" => arguments.skip(1),
            "apply" => self.spread(&arguments.get(1), span),
            "bind" => return Some(self.bound(function, arguments, span)),
            _ => return None,
        };
        Some(self.call(function, &arguments.get(0), &passed, span, Entry::Call))
    }

    /// `function.bind(…arguments)`.
    fn bound(&mut self, function: &Value, arguments: &Arguments, span: Span) -> Value {
        let bound = self.allocate(Kind::Bound, span.end, 21);
        self.fill(bound, arguments);
        self.heap.set(bound, Name::INNER, function);
        self.note_escape(function);
        self.reference(bound).into()
    }

    fn api(&mut self, path: &str) -> Value {
        Thing::Api(self.names.of(path)).into()
    }

    /// A built-in method, taken off its object.
    fn method(&mut self, name: &str) -> Thing {
        Thing::Api(self.names.of(format!("Object.prototype.{name}")))
    }

    fn singleton(&mut self, purpose: &'static str, realm: u32, kind: Kind) -> ObjectId {
        let entry = self.model.singletons.entry((purpose, realm));
        *entry.or_insert_with(|| self.heap.new_object(kind, false))
    }

    fn additions(&mut self, api: ApiId) -> ObjectId {
        *self.model.additions.entry(api).or_insert_with(|| self.heap.new_object(Kind::Plain, false))
    }

    /// An object with these properties, made at `at`.
    fn record_of(&mut self, fields: &[(&str, &Value)], at: u32, purpose: u32) -> Value {
        let object = self.allocate(Kind::Plain, at, purpose);
        for (name, value) in fields {
            let key = Key::Named(self.names.of(*name));
            self.define(self.reference(object), &key, value, Span { start: at, end: at });
        }
        self.reference(object).into()
    }

    /// Data of unknown shape, made at `span`.
    fn open_object(&mut self, is_stored: bool, span: Span) -> Value {
        let object = self.allocate(Kind::Open { parent: None, is_stored }, span.end, 4);
        self.reference(object).into()
    }

    /// The constant strings that `value` may be.
    fn texts(&self, value: &Value) -> Vec<swc_atoms::Atom> {
        let text = |thing| {
            if let Thing::Text(name) = thing { Some(self.names.text(name).clone()) } else { None }
        };
        value.things().filter_map(text).collect()
    }
}
