//! Observers, listeners in windows, and messages from frame scripts and content scripts.

use super::Call;
use crate::flow::engine::{Arguments, Engine, Entry};
use crate::flow::heap::ObjectId;
use crate::flow::known::{Known, Subject};
use crate::flow::names::Name;
use crate::flow::summary::Effect;
use crate::flow::trail::{Move, Trail};
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::legacy;
use crate::platform::{Content, Context, Shape};
use crate::script::Span;
use crate::script::legacy::Scope;

const PROGRESS_METHODS: [&str; 5] =
    ["onLocationChange", "onStateChange", "onProgressChange", "onStatusChange", "onSecurityChange"];

/// What an observer of these sets up is there for all later events.
const STARTING_TOPICS: [&str; 5] = [
    "app-startup",
    "profile-after-change",
    "final-ui-startup",
    "sessionstore-windows-restored",
    "xul-window-visible",
];

impl Arguments {
    pub(super) fn unknown() -> Self {
        Self { more: Thing::Unknown.into(), ..Self::default() }
    }
}

impl Engine<'_> {
    /// Calls `listener` if it is a function, and otherwise those of `methods` that it has.
    pub(super) fn call_listener(
        &mut self,
        listener: &Value,
        methods: &[&str],
        arguments: &Arguments,
        span: Span,
        entry: Entry,
    ) {
        let functions = self.functions_in(listener);
        self.call(&functions, &Thing::Unknown.into(), arguments, span, entry);
        self.call_methods_of(listener, methods, arguments, span, entry);
    }

    pub(in crate::flow) fn call_methods_of(
        &mut self,
        objects: &Value,
        methods: &[&str],
        arguments: &Arguments,
        span: Span,
        entry: Entry,
    ) {
        for object in objects.facts().filter(|fact| fact.thing.object().is_some()).map(Value::from)
        {
            for method in methods {
                let found = self.field(&object, method, span);
                let functions =
                    found.facts().filter(|fact| fact.thing.object().is_some()).collect();
                self.call(&functions, &object, arguments, span, entry);
            }
        }
    }

    /// What the browser hands to a listener that is added at `span`.
    pub(super) fn event_arguments(
        &mut self,
        contents: &[Content],
        subject: Subject,
        span: Span,
    ) -> Arguments {
        let trail = self.trails.step(Trail::NONE, Move::Event, self.site(span));
        Arguments::of(contents.iter().map(|content| self.content(*content, subject, trail, span)))
    }

    /// Sees a call of any method on `target`. Other models still give the call its result.
    pub(super) fn add_legacy_listener(
        &mut self,
        target: Thing,
        Call { method, arguments, span }: Call<'_>,
    ) {
        if matches!(method, "addProgressListener" | "addTabsProgressListener") {
            for name in PROGRESS_METHODS {
                let contents =
                    legacy::listener_method(name, method.contains("Tabs")).unwrap_or_default();
                let passed = self.event_arguments(contents, Subject::Event, span);
                self.call_methods_of(&arguments.get(0), &[name], &passed, span, Entry::Event);
            }
        }
        if method != "addEventListener" {
            return;
        }
        let kind = self.texts(&arguments.get(0)).pop().unwrap_or_default();
        let scope = self.scope_of(self.frame.realm);
        let shape = match target {
            Thing::Host(Shape::ContentNode | Shape::ContentWindow, _) => Some(Shape::PageEvent),
            Thing::Host(Shape::Tabbrowser, _) if kind == "select" => Some(Shape::TabEvent),
            Thing::Host(Shape::Tabbrowser, _) => legacy::event(&kind).or(Some(Shape::PageEvent)),
            Thing::Host(..) => legacy::event(&kind),
            _ if scope == Some(Scope::FrameScript) => Some(Shape::PageEvent),
            _ => legacy::event(&kind).filter(|_| scope == Some(Scope::BrowserWindow)),
        };
        let (passed, entry) = match (shape, target) {
            (Some(shape), _) => {
                (self.event_arguments(&[Content::One(shape)], Subject::Event, span), Entry::Event)
            }
            (None, Thing::Host(..)) if kind == "load" => (
                Arguments::of([Thing::Host(Shape::ChromePart, Subject::Event).into()]),
                Entry::Later,
            ),
            (None, _) => (Arguments::of([Thing::Node(Node::Inert).into()]), Entry::Timer),
        };
        // The models of the web call a function by themselves, with what their own events have.
        match shape.is_some() || matches!(target, Thing::Host(..)) {
            true => self.call_listener(&arguments.get(1), &["handleEvent"], &passed, span, entry),
            false => {
                self.call_methods_of(&arguments.get(1), &["handleEvent"], &passed, span, entry)
            }
        }
    }

    pub(super) fn observer_method(
        &mut self,
        Call { method, arguments, span }: Call<'_>,
    ) -> Option<Value> {
        let (first, second, third) = (arguments.get(0), arguments.get(1), arguments.get(2));
        match method {
            // A branch of the preferences has the observer second, as the SDK has.
            "addObserver" if self.texts(&first).is_empty() => self.observe(&first, &second, span),
            "addObserver" | "add" | "on" | "once" => self.observe(&second, &first, span),
            "notifyObservers" => self.notify(&second, &first, &third, span),
            "notify" | "emit" => self.notify(&first, &second, &third, span),
            _ => return None,
        }
        Some(self.value(Thing::Nothing))
    }

    fn observe(&mut self, observer: &Value, topics: &Value, span: Span) {
        let table = self.table("observers");
        for key in self.table_keys(topics) {
            self.heap.set(table, key, observer);
            let topic = self.names.text(key).clone();
            // Every window's observer hears of every window, so its own is no witness.
            let subject = if self.context().is_shared() { Subject::Event } else { Subject::Listed };
            let (mut passed, entry) = match legacy::topic(&topic) {
                Some(Content::One(Shape::ChromeWindow)) => (
                    Arguments::of([Thing::Host(Shape::ChromeWindow, Subject::Event).into()]),
                    Entry::Later,
                ),
                Some(content) => (self.event_arguments(&[content], subject, span), Entry::Event),
                None if STARTING_TOPICS.contains(&&*topic) => {
                    (Arguments::of([Thing::Unknown.into()]), Entry::Later)
                }
                None => (Arguments::of([Thing::Unknown.into()]), Entry::Timer),
            };
            let topic = if key == Name::ANY { Thing::Plain } else { Thing::Text(key) };
            passed.positional.extend([topic.into(), Thing::Plain.into()]);
            self.call_listener(observer, &["observe", "notify"], &passed, span, entry);
        }
    }

    /// A notification is an event of its own: what it carries is about whichever window is in use,
    /// even if the sender had put it by.
    fn notify(&mut self, topics: &Value, subject: &Value, data: &Value, span: Span) {
        let site = self.site(span);
        let [subject, data] = [subject, data].map(|value| {
            let announce = |mut fact: Fact| {
                if fact.thing.may_carry_data() {
                    fact.trail = self.trails.step(fact.trail, Move::Event, site);
                }
                fact
            };
            let (kept, fresh): (Value, Value) = value
                .facts()
                .map(announce)
                .partition(|it| it.thing.subject() == Some(Subject::Kept));
            self.current(&kept).or(&fresh)
        });
        let table = self.table("observers");
        for key in self.table_keys(topics).into_iter().filter(|key| *key != Name::ANY) {
            let observers = self.heap.get(table, key).or(&self.heap.get(table, Name::ANY));
            let passed = Arguments::of([subject.clone(), Thing::Text(key).into(), data.clone()]);
            self.call_listener(&observers, &["observe"], &passed, span, Entry::Message);
        }
    }

    /// Message managers and the SDK's ports. Messages are matched by name and direction.
    pub(super) fn message_method(
        &mut self,
        Call { method, arguments, span }: Call<'_>,
    ) -> Option<Value> {
        let is_content = self.context() == Context::Content;
        let keys = self.table_keys(&arguments.get(0));
        match method {
            "addMessageListener" | "on" | "once" => {
                let table = self.listeners_in(is_content);
                keys.into_iter().for_each(|key| self.heap.set(table, key, &arguments.get(1)));
                // A content script that is given as a string may send anything of its page.
                let unseen = self.table("unseen messages");
                let sent = self.heap.get(unseen, Name::ENTRIES);
                if !is_content && !sent.is_empty() {
                    self.call_back(&arguments.get(1), [sent], span, Entry::Message);
                }
            }
            "emit" => self.send(&keys, &arguments.skip(1), span),
            "sendAsyncMessage" | "sendSyncMessage" | "sendRpcMessage" | "broadcastAsyncMessage" => {
                let (data, target) =
                    (arguments.get(1), self.value(Thing::Host(Shape::Tabbrowser, Subject::Event)));
                let fields = [
                    ("name", &arguments.get(0)),
                    ("data", &data),
                    ("json", &data),
                    ("target", &target),
                ];
                let message = self.record_of(&fields, span.end, 0);
                self.send(&keys, &Arguments::of([message]), span);
            }
            _ => return None,
        }
        Some(self.value(Thing::Unknown))
    }

    fn send(&mut self, names: &[Name], message: &Arguments, span: Span) {
        self.note_effect(span, Effect::UsesApi);
        let is_content = self.context() == Context::Content;
        let known = if is_content { self.sdk_knowledge() } else { Known::NOTHING };
        let message =
            Arguments::of(message.positional.iter().map(|it| self.sent(it, span).given(known)));
        let table = self.listeners_in(!is_content);
        for &name in names.iter().chain(&[Name::ANY]) {
            let listeners = self.heap.get(table, name);
            self.call_listener(&listeners, &["receiveMessage"], &message, span, Entry::Message);
        }
    }

    fn listeners_in(&mut self, is_content: bool) -> ObjectId {
        self.table(if is_content { "listeners in content" } else { "listeners in chrome" })
    }
}
