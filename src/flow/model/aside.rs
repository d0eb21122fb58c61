//! Ways by which data gets from one place to another with no variable between them: exceptions,
//! rejections, what `RegExp` remembers, the answers to requests, messages between windows, and the
//! names that an API hands back.

use super::handle::REQUEST;
use crate::flow::engine::Engine;
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::names::Name;
use crate::flow::value::{Thing, Value};
use crate::script::Span;

const ERRORS: &str = "errors";
pub(super) const LAST_ERROR: &str = "last error";
pub(super) const LAST_MATCH: &str = "last match";
pub(super) const WINDOW_MESSAGES: &str = "window messages";
/// The APIs that hand back the name which they were given to `create`.
pub(super) const KEEP_NAMES: [&str; 2] = ["alarms", "notifications"];

/// What a function `set…` takes, and its `get…` hands back.
pub(super) const HANDED_BACK: [&str; 6] =
    ["BadgeText", "Panel", "Popup", "TabValue", "Title", "WindowValue"];

impl Engine<'_> {
    /// Also a promise's rejection.
    pub(in crate::flow) fn throw(&mut self, error: &Value) {
        let data = self.serialized(std::slice::from_ref(error));
        self.pass_aside(ERRORS, &data);
        // One of the extension's own making may be given private data later, or have methods.
        let is_own = |it: ObjectId| !self.heap.kind(it).is_open();
        let own: Value = error.facts().filter(|it| it.thing.object().is_some_and(is_own)).collect();
        let place = self.place_of(ERRORS);
        self.heap.set(place, Name::INNER, &own);
    }

    /// Any error of the realm may be the one that is caught.
    pub(in crate::flow) fn caught(&mut self) -> Value {
        self.passed_aside(ERRORS).or(&self.value(Thing::Unknown))
    }

    /// What a global listener for errors or rejections gets, if any of them is private. `onerror`
    /// gets the message in place of the event.
    pub(super) fn uncaught(&mut self, span: Span) -> Option<Value> {
        let error = Some(self.passed_aside(ERRORS)).filter(|it| !it.is_empty())?;
        let fields = ["error", "message", "reason"].map(|name| (name, &error));
        Some(self.record_of(&fields, span.end, 0).or(&error))
    }

    /// Only what is private matters, and is kept.
    pub(super) fn pass_aside(&mut self, way: &'static str, value: &Value) {
        let private: Value = value
            .facts()
            .filter(|it| it.thing.may_carry_data() && self.seems_private(it.thing))
            .collect();
        if !private.is_empty() {
            let place = self.place_of(way);
            self.heap.set(place, Name::INNER, &private);
        }
    }

    pub(super) fn passed_aside(&mut self, way: &'static str) -> Value {
        let place = self.place_of(way);
        self.heap.get(place, Name::INNER).given(self.frame.known)
    }

    /// Each realm has its own errors, requests and `RegExp`.
    fn place_of(&mut self, way: &'static str) -> ObjectId {
        let realm = if matches!(way, ERRORS | LAST_ERROR | LAST_MATCH | REQUEST) {
            self.frame.realm
        } else {
            0
        };
        self.singleton(way, realm, Kind::Plain)
    }

    /// The private data that any earlier event has set for one of [`HANDED_BACK`].
    pub(super) fn handed_back(&mut self, part: &'static str) -> Value {
        let place = self.place_of(part);
        let text = self.heap.get(place, Name::INNER);
        self.kept(text).or(&self.value(Thing::Unknown))
    }

    /// Adds to a collection that the browser holds for the background, or with `None`, takes from it.
    pub(super) fn keep_in_memory(&mut self, place: ObjectId, entry: Option<Value>, span: Span) {
        let Some(entry) = entry else { return self.heap.object_mut(place).is_pruned = true };
        let kept = self.keep(&entry, span);
        self.record.growth(self.site(span), self.reference(place), Name::ENTRIES, &kept);
    }

    /// The private names that any earlier event has given to the API that `path` is in.
    pub(super) fn names_kept_by(&mut self, path: &str) -> Value {
        let api = KEEP_NAMES.into_iter().find(|it| path.split('.').next() == Some(it));
        let Some(place) = api.map(|it| self.place_of(it)) else { return Value::default() };
        let names = self.heap.get(place, Name::INNER);
        self.kept(names)
    }
}
