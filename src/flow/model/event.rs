//! Listeners on an `EventTarget` or in the DOM. The events that an extension dispatches to itself
//! are matched by their type alone.

use super::aside::WINDOW_MESSAGES;
use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::Kind;
use crate::flow::value::{Node, Thing, Value};
use crate::platform::{Context, Gesture};
use crate::script::Span;

/// The events that a web page has again and again while the user only reads it.
const OF_BROWSING: [&str; 9] = [
    "beforeunload",
    "focus",
    "hashchange",
    "mousemove",
    "mouseover",
    "pagehide",
    "popstate",
    "scroll",
    "visibilitychange",
];

impl Engine<'_> {
    /// Sees a call of `method` on anything. Other models still give the call its result.
    pub(super) fn follow_own_events(&mut self, method: &str, arguments: &Arguments, span: Span) {
        if method == "postMessage" {
            let data = self.serialized(&[arguments.get(0)]);
            self.pass_aside(WINDOW_MESSAGES, &data);
        }
        if !matches!(method, "addEventListener" | "dispatchEvent") {
            return;
        }
        let table = self.singleton("events", self.frame.realm, Kind::Plain);
        let first = arguments.get(0);
        let types = if method == "dispatchEvent" {
            self.field(&first, "type", span)
        } else {
            first.clone()
        };
        for kind in types.things() {
            let Thing::Text(name) = kind else { continue };
            if method == "dispatchEvent" {
                let listeners = self.load(&self.reference(table).into(), &Key::Named(name), span);
                self.call_back(&listeners, [first.clone()], span, Entry::Callback);
            } else {
                let listeners = self.callbacks_in(&arguments.get(1), span);
                self.heap.set(table, name, &listeners);
            }
        }
    }

    /// Sees a call of `method` on `target`, which may add a listener as the DOM or jQuery does.
    pub(super) fn note_listener(
        &mut self,
        target: Thing,
        method: &str,
        arguments: &Arguments,
        span: Span,
    ) {
        if matches!(method, "addEventListener" | "on" | "one" | "bind" | "delegate") {
            let lists = self.texts(&arguments.get(0));
            for event in lists.iter().flat_map(|it| it.split(' ')) {
                let event = event.split('.').next().unwrap_or(event);
                self.note_handler(target, event, &arguments.all(), span);
            }
        } else if Gesture::of(method).is_some() {
            self.note_handler(target, method, &arguments.all(), span);
        }
    }

    pub(super) fn note_handler(
        &mut self,
        target: Thing,
        event: &str,
        functions: &Value,
        span: Span,
    ) {
        let is_own = matches!(target, Thing::Node(node) if node != Node::Page);
        let is_on_page = self.context() == Context::Content && !is_own;
        // A window loses the focus whenever the user goes to another tab.
        let gesture =
            Gesture::of(event).filter(|_| event != "blur" || matches!(target, Thing::Node(_)));
        let site = self.site(span);
        self.record.for_flows.listeners.insert((site, gesture.map(|it| (it, is_on_page))));
        self.record
            .for_flows
            .repeating
            .extend((is_on_page && OF_BROWSING.contains(&event)).then_some(site));
        let handlers = functions.things().filter_map(Thing::object);
        self.record
            .for_flows
            .handlers
            .extend(handlers.filter_map(|it| Some((it, gesture?, is_on_page))));
    }

    pub(super) fn new_custom_event(&mut self, arguments: &Arguments, span: Span) -> Value {
        let [detail, data] = ["detail", "data"].map(|it| self.field(&arguments.get(1), it, span));
        self.record_of(
            &[("type", &arguments.get(0)), ("detail", &detail), ("data", &data)],
            span.end,
            0,
        )
    }
}
