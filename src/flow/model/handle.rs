//! *Handles*, such as IndexedDB, the Cache API and a worker: everything reached from one is the same
//! handle again, until a method that writes is called. That also covers the libraries that wrap them.

use std::sync::LazyLock;

use crate::flow::engine::{Arguments, Engine, Entry};
use crate::flow::heap::Kind;
use crate::flow::names::{ApiId, Name};
use crate::flow::summary::{Deed, Effect};
use crate::flow::value::{Thing, Value};
use crate::platform::Store;
use crate::platform::table::web::{self, WebSink};
use crate::script::Span;

pub(super) const DATABASE: &str = "indexedDB";
pub(super) const REQUEST: &str = "XMLHttpRequest";
pub(super) const NATIVE_PORT: &str = "nativePort";

// All workers share one channel in each direction, and all broadcasts one.
pub(super) const TO_WORKERS: &str = "to workers";
pub(super) const FROM_WORKERS: &str = "from workers";
const BROADCASTS: &str = "broadcasts";

/// The handles that are no sinks of the web platform, with the methods that write.
const OTHER_HANDLES: [(&str, Store, &[&str]); 3] = [
    (NATIVE_PORT, Store::Outside, &["postMessage"]),
    ("Worker", Store::Memory, &[]),
    ("BroadcastChannel", Store::Memory, &[]),
];

/// The root of each handle, its store, and the methods that write.
static HANDLES: LazyLock<Vec<(String, Store, &[&str])>> = LazyLock::new(|| {
    let is_handle = |it: &&WebSink| match it.store {
        Store::LocalStorage => false,
        store => store == Store::Network || !it.writers.is_empty(),
    };
    let sinks = web::SINKS.iter().filter(is_handle);
    let sinks = sinks.flat_map(|it| it.entries.iter().map(|entry| (*entry, it.store, it.writers)));
    sinks.chain(OTHER_HANDLES).map(|(entry, store, all)| (root_for(entry), store, all)).collect()
});

impl Engine<'_> {
    pub(in crate::flow) fn is_handle(&self, api: ApiId) -> bool {
        handle(self.names.text(api)).is_some()
    }

    pub(super) fn handle_member(&mut self, path: &str, name: Name) -> Value {
        let root_name = root(path);
        let root = self.names.of(root_name);
        let member = Value::from(Thing::Api(self.names.child(root, name)));
        match &**self.names.text(name) {
            "result" | "value" => {
                let record = self.singleton(
                    "record",
                    self.frame.activation,
                    Kind::Open { parent: None, is_stored: true },
                );
                member.or(&self.reference(record).into())
            }
            name if name.starts_with("response") && root_name == REQUEST => {
                member.or(&self.passed_aside(REQUEST))
            }
            _ => member,
        }
    }

    /// What a handle gives: itself, or something that was stored.
    pub(super) fn handle_result(&mut self, api: ApiId, span: Span) -> Value {
        let path = self.names.text(api).clone();
        self.api(&format!("{}.result", root(&path))).or(&self.open_object(true, span))
    }

    pub(super) fn call_handle(
        &mut self,
        api: ApiId,
        path: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let method = path.rsplit('.').next().unwrap_or_default();
        let result = self.handle_result(api, span);
        if matches!(handle(path), Some((Store::NetworkCache | Store::Network, _))) {
            self.note_effect(span, Effect::Sends);
        }
        if root(path) == REQUEST && method == "open" {
            let answer = self.answer_from(&arguments.get(1), span);
            self.pass_aside(REQUEST, &answer);
        }
        if root(path) == DATABASE {
            self.note_object_store(method, arguments, span);
        }
        if method == "clear"
            || ["delete", "bulkDelete", "remove"].iter().any(|it| method.starts_with(it))
        {
            self.note(span, Deed::Erases);
        }
        if let Some((store, _)) = handle(path).filter(|_| matches!(method, "get" | "match")) {
            self.note(span, Deed::LooksUp(store));
        }
        match handle(path) {
            Some((Store::Memory, _)) if method == "postMessage" => {
                self.post_event(channels(path).1, &arguments.get(0), span)
            }
            Some((Store::Memory, _)) => self.listen(channels(path).0, &arguments.get(1)),
            Some((Store::NetworkCache | Store::Network, _)) if self.watches_sends() => {
                if matches!(
                    method,
                    "open" | "setRequestHeader" | "send" | "WebSocket" | "EventSource"
                ) {
                    self.keep_in(Store::Network, &arguments.all(), span)
                }
            }
            Some((Store::NetworkCache, _)) if !self.may_get(&arguments.get(0)) => {}
            Some((store, writers)) if writers.contains(&method) || method.is_empty() => {
                self.keep_in(store, &arguments.all(), span)
            }
            _ => {}
        }
        if let Some(next) = self.promise_method(&result, method, arguments, span) {
            return next;
        }
        let (callbacks, passed) =
            (self.functions_in(&arguments.all()), Arguments::of([result.clone()]));
        let returned = self.call(&callbacks, &Thing::Api(api).into(), &passed, span, Entry::Later);
        if matches!(method, "update" | "modify") && root(path) == DATABASE {
            // The callback changes the record that it is given, or returns a new one.
            self.keep_in(Store::IndexedDb, &returned.or(&result), span);
        }
        result
    }

    /// A library takes the name of the object store, or a key, in front of the value.
    fn note_object_store(&mut self, method: &str, arguments: &Arguments, span: Span) {
        let (first, stores) = (arguments.get(0), &mut self.record.for_flows.object_stores);
        let is_name = matches!(first.only(), Some(Thing::Text(_)));
        if matches!(method, "objectStore" | "table") {
            stores.insert(self.frame.activation, first);
        } else if is_name && arguments.positional.len() > 1 {
            self.note_sink_key(&first, span);
        } else if let Some(store) = stores.get(&self.frame.activation).cloned() {
            self.note_sink_key(&store, span);
        }
    }

    /// `source.pipeTo(targets)`, as into a file.
    pub(super) fn pipe_into(&mut self, targets: &Value, source: &Value, span: Span) {
        for target in targets.things() {
            if let Thing::Api(api) = target
                && let Some((store @ Store::Files, _)) = handle(self.names.text(api))
            {
                self.keep_in(store, source, span);
            }
        }
    }

    pub(super) fn listen(&mut self, channel: &'static str, listener: &Value) {
        let channel = self.singleton(channel, 0, Kind::Channel);
        self.heap.set(channel, Name::ENTRIES, &self.functions_in(listener));
    }

    pub(super) fn post_event(&mut self, channel: &'static str, message: &Value, span: Span) {
        let channel = self.singleton(channel, 0, Kind::Channel);
        let event = self.record_of(&[("data", message)], span.end, 0);
        self.post(channel, &Arguments::of([event]), span);
    }

    /// Takes an assignment such as `worker.onmessage = …`. Returns whether `api` is such a handle.
    pub(super) fn listen_to_handle(&mut self, api: ApiId, listener: &Value) -> bool {
        let path = self.names.text(api);
        let is_for_messages = matches!(handle(path), Some((Store::Memory, _)));
        if is_for_messages {
            self.listen(channels(path).0, listener);
        }
        is_for_messages
    }
}

/// The channel that a handle for messages listens to, and the one that it posts to.
fn channels(path: &str) -> (&'static str, &'static str) {
    if root(path) == "Worker" { (FROM_WORKERS, TO_WORKERS) } else { (BROADCASTS, BROADCASTS) }
}

/// A root is one name, so an entry such as `navigator.storageBuckets` loses its dots.
pub(super) fn root_for(entry: &str) -> String {
    entry.replace('.', " ")
}

fn root(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

fn handle(path: &str) -> Option<(Store, &'static [&'static str])> {
    let root = root(path);
    HANDLES.iter().find(|(name, ..)| name == root).map(|(_, store, writers)| (*store, *writers))
}
