//! What the members of each [`Service`] do.

use super::Call;
use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::Kind;
use crate::flow::known::{Known, Subject};
use crate::flow::names::Name;
use crate::flow::summary::Effect;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::legacy::{self, SWITCH, Service};
use crate::platform::{Data, Shape, Store};
use crate::script::Span;

/// The methods by which a carrier is given what it holds.
const FILLS: [&str; 11] = [
    "append",
    "appendElement",
    "AppendElement",
    "appendRelativePath",
    "appendStream",
    "init",
    "initWithFile",
    "initWithPath",
    "setData",
    "setProperty",
    "update",
];

impl Engine<'_> {
    pub(super) fn service_member(&mut self, service: Service, name: &str, span: Span) -> Value {
        if let Some(other) = service.member(name) {
            return self.service(other);
        }
        match (service, name) {
            (Service::Windows, "activeWindow" | "mostRecentWindow") => {
                self.window(Shape::ChromeWindow)
            }
            (Service::Windows, "focusedWindow") => self.window(Shape::ContentWindow),
            // Since Firefox 20 these say that no window is private, whatever is so.
            (Service::GlobalPrivateBrowsing, "privateBrowsingEnabled")
            | (Service::PrivateBrowsing, "isActive") => {
                self.record.blind_tests.insert(self.frame.activation);
                Thing::Bool(false).into()
            }
            (Service::PrivateBrowsing, "permanentPrivateBrowsing") => Thing::Plain.into(),
            _ if let Some(value) = self.sdk_member(service, name, span) => value,
            _ => self.member_of(service, name),
        }
    }

    pub(super) fn call_service(&mut self, service: Service, this: &Value, call: Call<'_>) -> Value {
        let Call { method, arguments, span } = call;
        let first = arguments.get(0);
        let modelled = match (service, method) {
            (Service::Own, _) => Some(self.own_components()),
            (Service::Carrier, _)
            | (Service::Directories, "get")
            | (Service::Files, "getFile" | "getDir" | "File") => {
                Some(self.carrier(&arguments.all(), span))
            }
            (_, "getService" | "createInstance" | "QueryInterface") => Some(self.service(service)),
            // `Components.Constructor`.
            (Service::Other, "")
                if let Some(contract) =
                    self.texts(&first).iter().find(|it| it.starts_with('@')) =>
            {
                Some(self.service(Service::of_contract(contract)))
            }
            (Service::Loader, _) => self.loader_method(this, call),
            (Service::Observers, _) => self.observer_method(call),
            (Service::Messages, _) => self.message_method(call),
            (Service::Windows, _) => self.window_method(call),
            (Service::Dialect, _) => Some(self.dialect_helper(call)),
            (Service::Timer, _) => {
                self.call_listener(
                    &first,
                    &["notify", "observe"],
                    &arguments.skip(2),
                    span,
                    Entry::Timer,
                );
                Some(self.value(Thing::Plain))
            }
            (Service::Task, "spawn") => {
                Some(self.call_back(&first, [], span, Entry::Later).or(&Thing::Unknown.into()))
            }
            (Service::Task, _) => Some(first),
            (Service::PrivateBrowsing, "privacyContextFromWindow") => {
                Some(self.window(Shape::LoadContext))
            }
            (Service::PrivateBrowsing, _) if method.starts_with("is") => {
                Some(self.is_private(&first))
            }
            (Service::Preferences, "getBoolPref")
                if self.texts(&first).iter().any(|it| it.ends_with(SWITCH)) =>
            {
                Some(Value::of(Thing::Bool(false), Known::OPT_IN).or(&Thing::Bool(true).into()))
            }
            (Service::Preferences, "addObserver") => {
                self.call_listener(
                    &arguments.get(1),
                    &["observe"],
                    &Arguments::unknown(),
                    span,
                    Entry::Timer,
                );
                None
            }
            // What a private window changes after this is taken out again before anything is saved.
            (Service::Session, "begin") if first.has_flag() => Some(self.not(&first)),
            (Service::Session, _) => Some(self.value(Thing::Plain)),
            (Service::Database, _) if self.only_reads(call) => Some(self.service(Service::Query)),
            _ => self.sdk_method(service, call),
        };
        if let Some(result) = modelled {
            return result;
        }
        if let Some(store) = legacy::sink(Some(service), method) {
            self.write_legacy(store, &Value::default(), call);
            return self.service(service.result(method));
        }
        let result = self.service(service.result(method));
        if let Some(next) = self.promise_method(&result, method, arguments, span) {
            return next;
        }
        let is_lookup = method.starts_with("get") && service != Service::Other;
        let made = self.call_unknown(&Value::default(), arguments, span);
        match service.result(method) {
            Service::Other => made,
            _ => result.or(&made
                .facts()
                .filter(|fact| !is_lookup && fact.thing.may_carry_data())
                .collect()),
        }
    }

    /// A call on something unknown, whose name only a sink has.
    pub(super) fn method_by_name(&mut self, receiver: Fact, call: Call<'_>) -> Option<Value> {
        match call.method {
            "addObserver" | "notifyObservers" => self.observer_method(call),
            "getMostRecentWindow" | "openDialog" => self.window_method(call),
            "isWindowPrivate" | "isContentWindowPrivate" | "isBrowserPrivate" => {
                Some(self.is_private(&call.arguments.get(0)))
            }
            "QueryInterface" => Some(receiver.into()),
            method => {
                let store = legacy::sink(None, method)?;
                self.write_legacy(store, &receiver.into(), call);
                Some(self.value(Thing::Unknown))
            }
        }
    }

    pub(super) fn carrier_method(
        &mut self,
        receiver: Fact,
        Call { method, arguments, span }: Call<'_>,
    ) -> Option<Value> {
        receiver.thing.object()?;
        if method == "clone" {
            return Some(self.carrier(&receiver.into(), span));
        }
        FILLS.contains(&method).then(|| {
            let contents = self.serialized(&[arguments.all()]);
            let key = Key::Named(self.names.of("contents"));
            self.define(receiver, &key, &contents, span);
            self.value(Thing::Nothing)
        })
    }

    fn carrier(&mut self, contents: &Value, span: Span) -> Value {
        let carrier = self.allocate(Kind::Open { parent: None, is_stored: false }, span.end, 4);
        let (key, contents) = (
            Key::Named(self.names.of("contents")),
            self.serialized(std::slice::from_ref(contents)),
        );
        self.define(self.reference(carrier), &key, &contents, span);
        self.reference(carrier).into()
    }

    fn write_legacy(&mut self, store: Store, receiver: &Value, call: Call<'_>) {
        let Call { method, arguments, span } = call;
        if store == Store::WindowState {
            return self.keep_in_session(call);
        }
        let mut kept = arguments.all();
        if method == "createUnique" {
            kept.add_all(receiver);
        }
        // A page that is saved is given as its document.
        for node in arguments
            .all()
            .facts()
            .filter(|it| matches!(it.thing, Thing::Host(Shape::ContentNode, _)))
        {
            kept.add_all(&self.host_member(node, Shape::ContentNode, "outerHTML", span));
        }
        self.keep_in(store, &kept, span);
        self.call_back(&arguments.all(), [Thing::Unknown.into()], span, Entry::Later);
    }

    /// A statement that is joined from private parts is no constant, but its verb is in the code.
    fn only_reads(&self, call: Call<'_>) -> bool {
        let texts = self.texts(&call.arguments.get(0));
        let sql =
            texts.first().map_or(self.code_at(call.span), |it| it.as_str()).to_ascii_lowercase();
        let has = |verbs: &[&str]| verbs.iter().any(|verb| sql.contains(verb));
        has(&["select ", "delete "]) && !has(&["insert ", "update ", "replace "])
    }

    fn window(&self, shape: Shape) -> Value {
        self.value(Thing::Host(shape, Subject::Event))
    }

    fn window_method(&mut self, call: Call<'_>) -> Option<Value> {
        let Call { method, arguments, span } = call;
        Some(match method {
            "getMostRecentWindow" | "getMostRecentBrowserWindow" | "getNext" => {
                self.window(Shape::ChromeWindow)
            }
            "hasMoreElements" => self.value(Thing::Plain),
            "getBrowser" => self.window(Shape::Tabbrowser),
            "getBrowserSelection" => self.private_here(Data::PageContent, span),
            "windows" | "windowIterator" => {
                self.array_of(&self.window(Shape::ChromeWindow), span.end, 0)
            }
            "" => self.window(Shape::ChromeWindow),
            "openDialog" => {
                self.open_dialog(call);
                self.value(Thing::Unknown)
            }
            "addListener" | "registerNotification" | "WindowTracker" => {
                let shape =
                    if method == "addListener" { Shape::ChromePart } else { Shape::ChromeWindow };
                let window =
                    Arguments { more: Thing::Plain.into(), ..Arguments::of([self.window(shape)]) };
                self.call_listener(
                    &arguments.get(0),
                    &["onOpenWindow", "observe", "onTrack"],
                    &window,
                    span,
                    Entry::Later,
                );
                self.value(Thing::Nothing)
            }
            _ => return None,
        })
    }

    /// What follows the features is the dialog's `window.arguments`.
    pub(super) fn open_dialog(&mut self, Call { arguments, span, .. }: Call<'_>) {
        self.note_effect(span, Effect::UsesApi);
        let passed = self.array_of_arguments(&arguments.skip(3), span.end, 5);
        let name = self.names.of("arguments");
        for realm in self.realms_at(&arguments.get(0)) {
            self.heap.set(self.realms[realm as usize].global, name, &passed);
        }
    }

    fn dialect_helper(&mut self, Call { method, arguments, span }: Call<'_>) -> Value {
        let first = arguments.get(0);
        match method {
            "values" => {
                let values = self.elements(&first, span);
                self.array_of(&values, span.end, 6)
            }
            "Iterator" => {
                let entries = self.entries_of(&first, span);
                self.array_of(&entries, span.end, 7)
            }
            "handler" => {
                let takes_text = first.only() == Some(Thing::Bool(true));
                self.call_with_node(
                    if takes_text { Node::TextField } else { Node::Inert },
                    &arguments.get(1),
                    span,
                )
            }
            // All the bindings of a file are one object, whose methods any element may be asked for.
            "binding" => {
                let binding = self.singleton("binding", self.frame.script, Kind::Plain);
                let binding = self.reference(binding);
                self.copy_properties(binding, &arguments.get(1), &[], span);
                let bindings = self.table("roots");
                self.heap.set(bindings, Name::ENTRIES, &binding.into());
                binding.into()
            }
            _ => first,
        }
    }
}
