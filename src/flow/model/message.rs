//! Messages and ports. A listener is called for each message by itself, so that it follows only
//! the branch that the message's tag selects.

use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::limits::{CLONED_LEVELS, MAX_CLONED};
use crate::flow::names::Name;
use crate::flow::summary::{Birth, Deed, Effect, PORT_MESSAGE};
use crate::flow::trail::{Move, Site, Trail};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::table::Origin;
use crate::platform::{Content, Context, Data, Shape, pure};
use crate::script::Span;

const MESSAGES: &str = "onMessage";
const CONNECTIONS: &str = "onConnect";

/// A listener for messages that the analysis may never see sent.
pub(super) struct Listener {
    function: Value,
    site: Site,
    origin: Origin,
}

impl Engine<'_> {
    pub(super) fn listen_for_messages(&mut self, origin: Origin, function: Value, span: Span) {
        if origin == Origin::Own {
            let channel = self.singleton(MESSAGES, self.frame.realm, Kind::Channel);
            self.heap.set(channel, Name::ENTRIES, &function);
        }
        if self.context() == Context::Background {
            let site = self.site(span);
            self.model.idle_listeners.push(Listener { function, site, origin });
        }
    }

    pub(super) fn listen_for_ports(&mut self, origin: Origin, listener: &Value, span: Span) {
        if origin == Origin::Own {
            let channel = self.singleton(CONNECTIONS, self.frame.realm, Kind::Channel);
            self.heap.set(channel, Name::ENTRIES, listener);
            return;
        }
        // The port belongs to the event, even if start-up adds the listener.
        let was_event = std::mem::replace(&mut self.frame.is_event, true);
        let sender = self.sender_in(Context::Content, span);
        let [(channel, port), _] = self.ports(&Thing::Plain.into(), &sender, span);
        self.call_back(listener, [port.clone()], span, Entry::Event);
        let message = self.message_from(origin, span);
        let listeners = self.heap.get(channel, Name::ENTRIES);
        self.call_back(&listeners, [message, port], span, Entry::Message);
        self.frame.is_event = was_event;
    }

    /// A message whose sender the analysis does not see. What a web page sends is its content.
    fn message_from(&mut self, origin: Origin, span: Span) -> Value {
        match origin {
            Origin::UserScript => self.private_here(Data::PageContent, span),
            Origin::External if self.target.pages_may_connect => {
                self.private_here(Data::PageContent, span)
            }
            Origin::External | Origin::Own => Thing::Unknown.into(),
        }
    }

    /// A listener that no message reached may get some from code that the analysis cannot see.
    pub(in crate::flow) fn call_idle_listeners(&mut self) -> bool {
        let listeners = std::mem::take(&mut self.model.idle_listeners);
        let mut called = false;
        for Listener { function, site, origin } in listeners {
            if origin == Origin::Own && self.was_called(&function) {
                continue;
            }
            called |= !self.was_called(&function);
            self.as_if_in(site.activation, |this| {
                let sender = this.sender_in(Context::Content, site.span);
                let arguments = [this.message_from(origin, site.span), sender, Thing::Plain.into()];
                this.call_back(&function, arguments, site.span, Entry::Event);
            });
        }
        called
    }

    /// Returns the responses. `object` is `tabs` for a message to a tab.
    pub(super) fn send_message(
        &mut self,
        object: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let outer = self.enter_tab(&arguments.get(0), span);
        let message = self.sent(&self.payload(object, arguments), span);
        let sender = self.sender_in(self.context(), span);
        let (response, respond) = self.promise_with_resolver(span);
        if object != "tabs"
            && arguments.positional.last().is_some_and(|it| !self.functions_in(it).is_empty())
        {
            // Its sender waits for the answer.
            self.note(span, Deed::Settles(Birth::Shared));
        }
        let receivers = self.listeners_for(object, MESSAGES);
        let has_content_script = |(context, listeners): &(Context, Value)| {
            *context == Context::Content && !listeners.is_empty()
        };
        if object == "tabs" && !receivers.iter().any(has_content_script) {
            self.note_effect(span, Effect::Unknown);
        }
        for (_, listeners) in receivers {
            let returned =
                self.deliver(&listeners, &message, [sender.clone(), respond.clone()], span);
            let is_promise = |fact: &Fact| {
                fact.thing.object().is_some_and(|it| self.heap.kind(it) == Kind::Promise)
            };
            self.resolve(response, &returned.facts().filter(is_promise).collect());
        }
        self.frame.known = outer;
        let mut response = self.heap.get(response, Name::INNER);
        // A tab may have no content script, and a popup may be closed.
        if !response.is_empty() && (object == "tabs" || self.context() == Context::Background) {
            response.add_all(&self.value(Thing::Nothing));
        }
        if self.context() == Context::Content {
            self.record.show(self.site(span), &response);
        }
        self.cloned(&response, &[], span)
    }

    /// A receiver gets a copy, so what it changes does not change the sender's data.
    /// `path` leads from the whole to `value`.
    fn cloned(&mut self, value: &Value, path: &[Name], span: Span) -> Value {
        if value.len() > MAX_CLONED || path.len() >= CLONED_LEVELS {
            return value.clone();
        }
        let mut copies = Value::default();
        for original in value.facts() {
            let (object, kind, variety) =
                match original.thing.object().map(|it| (it, self.heap.kind(it))) {
                    Some((object, Kind::Plain)) => (object, Kind::Plain, 1),
                    Some((object, Kind::Array)) => (object, Kind::Array, 2),
                    Some((object, Kind::Open { is_stored, .. })) => {
                        (object, Kind::Open { parent: None, is_stored }, 3)
                    }
                    _ => {
                        copies.add(original);
                        continue;
                    }
                };
            let purpose = path
                .iter()
                .fold(variety, |all: u32, name| all.rotate_left(11) ^ name.number() << 2);
            let copy = self.allocate(kind, span.end, !purpose);
            let copy = self.reference(copy);
            for name in self
                .heap
                .names(object)
                .into_iter()
                .filter(|it| it.is_enumerable() || *it == Name::KEYS)
            {
                let part = self.heap.get(object, name);
                let part = self.out_of(original, part);
                let part = self.cloned(&part, &[path, &[name]].concat(), span);
                self.define(copy, &Key::of(name), &part, span);
            }
            copies.extend(copy.given(original.path()));
        }
        copies
    }

    /// Returns the caller's port.
    pub(super) fn connect(&mut self, object: &str, arguments: &Arguments, span: Span) -> Value {
        let name = self.field(&self.payload(object, arguments), "name", span);
        let sender = self.sender_in(self.context(), span);
        let [(_, near), (_, far)] = self.ports(&name, &sender, span);
        for (_, listeners) in self.listeners_for(object, CONNECTIONS) {
            self.call_back(&listeners, [far.clone()], span, Entry::Message);
        }
        near
    }

    /// The two ends of a connection, each with the channel that it listens to.
    fn ports(&mut self, name: &Value, sender: &Value, span: Span) -> [(ObjectId, Value); 2] {
        let [near, far] = [1, 2].map(|purpose| self.allocate(Kind::Channel, span.end, purpose));
        [(near, far, 3), (far, near, 5)].map(|(own, other, purpose)| {
            let post = self.allocate(Kind::Post(other), span.end, purpose);
            let (end, unknown) = (self.api(pure::PORT_END), Thing::Unknown.into());
            let fields = [
                ("name", name),
                ("sender", sender),
                ("onMessage", &self.reference(own).into()),
                ("postMessage", &self.reference(post).into()),
                ("onDisconnect", &end),
                ("disconnect", &unknown),
            ];
            let port = self.record_of(&fields, span.end, purpose + 1);
            self.heap.set(own, Name::INNER, &port);
            (own, port)
        })
    }

    pub(in crate::flow) fn post(
        &mut self,
        channel: ObjectId,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        self.note_effect(span, Effect::Answers);
        let (listeners, port) =
            (self.heap.get(channel, Name::ENTRIES), self.heap.get(channel, Name::INNER));
        let message = self.sent(&arguments.get(0), span);
        self.deliver(&listeners, &message, [port.given(self.frame.known)], span);
        self.value(Thing::Nothing)
    }

    pub(super) fn channel_method(
        &mut self,
        channel: ObjectId,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        if name == "addListener" {
            self.note_registration(PORT_MESSAGE, &arguments.get(0), span);
            self.heap.set(channel, Name::ENTRIES, &arguments.get(0));
        }
        self.value(Thing::Plain)
    }

    fn deliver<const N: usize>(
        &mut self,
        listeners: &Value,
        message: &Value,
        rest: [Value; N],
        span: Span,
    ) -> Value {
        let (objects, others): (Value, Value) =
            message.facts().partition(|it| it.thing.object().is_some());
        let mut returned = Value::default();
        for message in objects.facts().map(Value::from).chain([others]).filter(|it| !it.is_empty())
        {
            let arguments = [message].into_iter().chain(rest.clone());
            returned.add_all(&self.call_back(listeners, arguments, span, Entry::Message));
        }
        returned
    }

    /// A tab may show one of the extension's own pages, whole or in a frame.
    fn listeners_for(&mut self, object: &str, purpose: &'static str) -> Vec<(Context, Value)> {
        let mut listeners = Vec::new();
        for realm in 0..self.realms.len() as u32 {
            let context = self.realms[realm as usize].context;
            let hears =
                context == Context::Page || (context == Context::Content) == (object == "tabs");
            if realm != self.frame.realm && hears {
                let channel = self.singleton(purpose, realm, Kind::Channel);
                listeners.push((context, self.heap.get(channel, Name::ENTRIES)));
            }
        }
        listeners
    }

    /// The argument after the tab's id, or after the extension's own.
    fn payload(&self, object: &str, arguments: &Arguments) -> Value {
        let is_id = |thing| matches!(thing, Thing::Api(_) | Thing::Nothing);
        let has_id = arguments.positional.len() > 1 && arguments.get(0).things().all(is_id);
        arguments.get(usize::from(object == "tabs" || has_id))
    }

    pub(super) fn sent(&mut self, message: &Value, span: Span) -> Value {
        let site = self.site(span);
        let send = |mut fact: Fact| {
            if fact.thing.may_carry_data() {
                fact.trail = self.trails.step(fact.trail, Move::Message, site);
            }
            fact
        };
        message.facts().map(send).collect()
    }

    /// Only a message from a tab says whether it is private.
    fn sender_in(&mut self, context: Context, span: Span) -> Value {
        let tab = match context {
            Context::Content => {
                let trail = self.trails.step(Trail::NONE, Move::Event, self.site(span));
                let sender = self.content(Content::One(Shape::Sender), Subject::Event, trail, span);
                return sender.given(self.frame.known.for_callee());
            }
            Context::Options | Context::Page => Thing::Unknown,
            Context::Background | Context::Popup | Context::Worker => Thing::Nothing,
        };
        let plain = Thing::Plain.into();
        let fields = [("tab", &tab.into()), ("url", &plain), ("origin", &plain), ("id", &plain)];
        self.record_of(&fields, span.end, 13)
    }
}
