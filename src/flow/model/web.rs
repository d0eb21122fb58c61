//! The web platform: timers, storage, requests and workers.

use super::handle::{FROM_WORKERS, TO_WORKERS, root_for};
use crate::flow::Sinks;
use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::names::{ApiId, Name};
use crate::flow::summary::{Deed, Effect};
use crate::flow::trail::Trail;
use crate::flow::value::{Node, Thing, Value};
use crate::platform::table::web;
use crate::platform::{Browser, Context, Data, Shape, Sink, Store};
use crate::script::Span;

pub(super) const WINDOWS: [Context; 4] =
    [Context::Background, Context::Options, Context::Page, Context::Popup];

const PAGE_STORAGE: &str = "pageStorage";
const STORAGE_METHODS: [&str; 6] = ["clear", "getItem", "key", "length", "removeItem", "setItem"];

const FUNCTIONS: [&str; 31] = [
    "BroadcastChannel",
    "CustomEvent",
    "dispatchEvent",
    "addEventListener",
    "console",
    "customElements",
    "Date",
    "eval",
    "Event",
    "FormData",
    "getComputedStyle",
    "getSelection",
    "importScripts",
    "IntersectionObserver",
    "Math",
    "MessageEvent",
    "MutationObserver",
    "Number",
    "Option",
    "parseInt",
    "postMessage",
    "prompt",
    "queueMicrotask",
    "requestAnimationFrame",
    "requestIdleCallback",
    "setInterval",
    "setTimeout",
    "structuredClone",
    "URL",
    "WebAssembly",
    "Worker",
];

impl Engine<'_> {
    pub(super) fn web_global(&mut self, realm: u32, name: &str) -> Option<Value> {
        let is_page = self.document(realm) == Node::Page;
        Some(match name {
            "window" if self.may_be_a_worker(realm) => {
                let global = self.reference(self.realms[realm as usize].global);
                Value::from(global).or(&Thing::Nothing.into())
            }
            // A page that nothing declares may be a frame of any other, or be opened by one.
            "top" | "parent" | "opener" if self.realms[realm as usize].context == Context::Page => {
                self.windows_of(&WINDOWS)
            }
            "window" | "self" | "globalThis" | "top" | "parent" | "frames" => {
                self.reference(self.realms[realm as usize].global).into()
            }
            // As in `frames[0]`.
            _ if is_page && name.parse::<u8>().is_ok() => {
                self.reference(self.realms[realm as usize].global).into()
            }
            // In Firefox, that is the page's window.
            "content" if is_page => self.reference(self.realms[realm as usize].global).into(),
            "close" | "exportFunction" | "cloneInto" if is_page => self.api(name),
            "document" | "event" => Thing::Node(self.document(realm)).into(),
            "location" => self.location(realm),
            // These are the page's own, and go with its window.
            "localStorage" | "sessionStorage" if is_page => self.api(PAGE_STORAGE),
            "sessionStorage" => {
                let storage = self.web_session_storage(realm);
                self.reference(storage).into()
            }
            _ if is_page && web::PAGE_GLOBALS.contains(&name) => of_page(),
            "history" | "performance" | "PerformanceObserver" | "ReportingObserver" if is_page => {
                self.api(name)
            }
            "open" if self.realms[realm as usize].context == Context::Popup => self.api(name),
            "WebSocket" | "EventSource" if !self.watches_sends() => return None,
            "registration" if is_page => return None,
            _ if FUNCTIONS.contains(&name) || web::leads_to_a_sink(name) => self.api(name),
            _ => return None,
        })
    }

    /// The global objects of the extension's pages of these kinds.
    pub(super) fn windows_of(&self, contexts: &[Context]) -> Value {
        let pages = self.realms.iter().filter(|it| contexts.contains(&it.context));
        pages.map(|it| self.reference(it.global)).collect()
    }

    fn may_be_a_worker(&self, realm: u32) -> bool {
        match self.realms[realm as usize].context {
            Context::Background => {
                self.target.browser == Browser::Chromium && !self.target.background_is_persistent
            }
            context => context == Context::Worker,
        }
    }

    pub(super) fn web_session_storage(&mut self, realm: u32) -> ObjectId {
        self.singleton("sessionStorage", realm, Kind::Open { parent: None, is_stored: false })
    }

    /// What the platform table makes of a member such as `navigator.mediaSession`.
    pub(super) fn web_member(&mut self, owner: &str, member: ApiId) -> Option<Value> {
        let path = self.names.text(member).clone();
        let is_page = self.document(self.frame.realm) == Node::Page;
        if owner == PAGE_STORAGE {
            let is_method = STORAGE_METHODS.iter().any(|it| path[owner.len() + 1..] == **it);
            return (!is_method).then(of_page);
        }
        match web::sink(&path) {
            Some(sink) if !sink.writers.is_empty() && sink.store != Store::LocalStorage => {
                Some(if is_page { of_page() } else { self.api(&root_for(&path)) })
            }
            _ => (is_page && web::PAGE_GLOBALS.contains(&&*path)).then(of_page),
        }
    }

    /// `window.onload = …` and the like.
    pub(in crate::flow) fn store_global(&mut self, name: Name, value: &Value, span: Span) {
        let event = self
            .names
            .text(name)
            .strip_prefix("on")
            .filter(|it| it.chars().all(char::is_lowercase));
        if let Some(event) = event.map(str::to_owned).filter(|_| !self.declares(name)) {
            self.add_global_listener(&event, value, span);
        }
    }

    /// Returns whether the assignment has been dealt with.
    pub(super) fn store_in_web_api(
        &mut self,
        api: ApiId,
        key: &Key,
        value: &Value,
        span: Span,
    ) -> bool {
        if self.names.text(api) != "localStorage" {
            return self.listen_to_handle(api, value);
        }
        self.note_keys([key.clone()], Deed::Files, span);
        self.note_sink_key(&key.value(), span);
        self.keep_in(Store::LocalStorage, &key.value().or(value), span);
        true
    }

    pub(super) fn web_function(
        &mut self,
        api: ApiId,
        path: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        if self.is_handle(api) {
            return Some(self.call_handle(api, path, arguments, span));
        }
        let (first, here) = (arguments.get(0), self.document(self.frame.realm));
        self.note_web_function(path, &first, span);
        match path {
            "setTimeout"
            | "setInterval"
            | "requestAnimationFrame"
            | "requestIdleCallback"
            | "queueMicrotask" => {
                let (this, site) = (Thing::Unknown.into(), self.site(span));
                self.record.for_flows.repeating.extend((path == "setInterval").then_some(site));
                self.call(
                    &self.functions_in(&first),
                    &this,
                    &arguments.skip(2),
                    span,
                    Entry::Timer,
                );
            }
            "addEventListener" => {
                let event = self.texts(&first).pop().unwrap_or_default();
                self.add_global_listener(&event, &arguments.get(1), span);
            }
            "postMessage" if self.context() == Context::Worker => {
                self.post_event(FROM_WORKERS, &first, span)
            }
            "importScripts" => arguments.values().for_each(|address| drop(self.import(address))),
            "localStorage.setItem" => {
                self.note_sink_key(&first, span);
                self.keep_in(Store::LocalStorage, &arguments.all(), span);
            }
            "getSelection" | "prompt" if here == Node::Page => {
                return Some(self.private_here(Data::PageContent, span));
            }
            "prompt" if self.context() == Context::Popup => {
                return Some(self.private_here(Data::TypedText, span));
            }
            "FormData" => {
                let data = self.construct_unknown(arguments, span);
                let has_text = first.things().any(|it| it == Thing::Node(Node::TextField));
                return Some(if has_text {
                    self.private_here(Data::TypedText, span)
                } else {
                    data
                });
            }
            "Option" => {
                for (part, given) in [("text", first), ("value", arguments.all())] {
                    let part = Key::Named(self.names.of(part));
                    self.store_on_node(Node::Inert, &part, &given, span);
                }
                return Some(self.value(Thing::Node(Node::Inert)));
            }
            "getComputedStyle" => return Some(self.value(Thing::Node(here))),
            "Audio" => {
                let (player, source) = (Node::Inert, Key::Named(self.names.of("src")));
                self.store_on_node(player, &source, &first, span);
                return Some(self.value(Thing::Node(player)));
            }
            "pageStorage.getItem" => return Some(self.private_here(Data::PageContent, span)),
            // Chromium opens it in the popup's own profile, which is the normal one.
            "open" => {
                self.note_effect(span, Effect::Navigates);
                self.note_effect(span, Effect::UsesApi);
                if !self.follows_its_window() {
                    self.keep_in(Store::History, &first, span);
                }
                return Some(self.value(Thing::Unknown));
            }
            "PerformanceObserver" | "ReportingObserver" => {
                self.call_back(&first, [of_page()], span, Entry::Later);
                return Some(self.value(Thing::Unknown));
            }
            _ if path.starts_with("performance.getEntries") => {
                let name = self.private_here(Data::Address, span);
                let entry = self.record_of(&[("name", &name)], span.end, 0);
                return Some(self.array_of(&entry, span.end, 1));
            }
            "MutationObserver" | "IntersectionObserver" | "Image" => {
                let site = self.site(span);
                self.record.for_flows.repeating.extend((here == Node::Page).then_some(site));
                self.call_with_node(here, &first, span);
                return Some(self.value(Thing::Node(Node::Inert)));
            }
            "URL" => {
                // One that starts out harmless may have its query filled in later.
                let made = self.computed_from(&arguments.positional);
                let is_fixed = arguments.all().things().all(|it| matches!(it, Thing::Text(_)));
                return Some(if is_fixed { self.open_object(false, span) } else { made });
            }
            "fetch" => return Some(self.fetch(arguments, span)),
            _ if web::sink(path).is_some_and(|sink| sink.store == Store::Outside) => {
                self.note_effect(span, Effect::UsesApi);
                self.keep_in(Store::Outside, &arguments.all(), span);
                return Some(self.value(Thing::Unknown));
            }
            "navigator.sendBeacon" if self.watches_sends() => {
                self.keep_in(Store::Network, &arguments.all(), span)
            }
            "navigator.clipboard.readText" | "navigator.clipboard.read" => {
                let text = self.clipboard(span);
                return Some(self.promise_of(&text, span.end));
            }
            // The page calls these, with what it likes.
            "exportFunction" | "cloneInto" => {
                let functions = self.callbacks_in(&first, span);
                self.call_back(&functions, [of_page(), of_page()], span, Entry::Later);
                return Some(first);
            }
            _ if path.starts_with("WebAssembly") => {
                return Some(self.api("WebAssembly.exports")).inspect(|_| {
                    self.record.escape(self.site(span), "WebAssembly", &arguments.all());
                });
            }
            _ if path.starts_with("Math") => {
                return Some(self.computed_from(&arguments.positional));
            }
            _ if ["console", "Date", "localStorage"].iter().any(|root| path.starts_with(root)) => {}
            _ => return None,
        }
        Some(self.value(Thing::Plain))
    }

    pub(super) fn clipboard(&mut self, span: Span) -> Value {
        let context = self.context();
        // In Chromium, that is how an offscreen document reads it for the background.
        let serves_all =
            context.is_shared() || (context == Context::Page && !self.follows_its_window());
        if serves_all && !self.frame.is_event {
            self.let_start_up_meet_events();
        }
        match context {
            // It may have been copied in any window, so no witness speaks for it.
            _ if serves_all => self.private(Data::Clipboard, Subject::Kept, Trail::NONE, span),
            Context::Options => self.value(Thing::Plain),
            _ => self.private_here(Data::Clipboard, span),
        }
    }

    fn note_web_function(&mut self, path: &str, first: &Value, span: Span) {
        let deed = match path {
            "localStorage.setItem" => Deed::Files,
            "localStorage.getItem" => Deed::Recalls,
            "localStorage.removeItem" => {
                self.note(span, Deed::Erases);
                Deed::Empties
            }
            "prompt" => return self.note_effect(span, Effect::Draws),
            "close" => return self.note_effect(span, Effect::Navigates),
            _ => return,
        };
        let keys = self.keys(first);
        self.note_keys(keys, deed, span);
    }

    pub(super) fn keep_in(&mut self, store: Store, value: &Value, span: Span) {
        self.write_to(Sink::all(store), &Arguments::of([value.clone()]), span);
    }

    pub(super) fn note_sink_key(&mut self, key: &Value, span: Span) {
        let site = self.site(span);
        self.record.for_flows.keys.entry(site).or_default().add_all(key);
    }

    pub(super) fn watches_sends(&self) -> bool {
        self.target.sinks == Sinks::AndServers
    }

    /// The normal profile's cache is keyed by address, unless the request stays out of it.
    pub(super) fn fetch(&mut self, arguments: &Arguments, span: Span) -> Value {
        let [cache, method, credentials] = ["cache", "method", "credentials"]
            .map(|name| self.field(&arguments.get(1), name, span));
        let cache = cache.facts().filter(|it| !it.known.is_normal(Subject::Event)).collect();
        let is_cached =
            !self.texts(&cache).iter().any(|mode| mode == "no-store") && self.may_get(&method);
        if self.watches_sends() {
            self.keep_in(Store::Network, &arguments.all(), span);
        } else if is_cached {
            self.keep_in(Store::NetworkCache, &arguments.get(0), span);
        } else if arguments.get(0).only() == Some(Thing::Private(Subject::Event))
            && self.texts(&credentials) != ["omit"]
        {
            // The request goes to the private site itself, whose answer may set a cookie.
            self.keep_in(Store::Cookies, &arguments.get(0), span);
        }
        self.note_effect(span, Effect::Sends);
        let answer = self.answer_from(&arguments.get(0), span);
        answer.or(&self.computed_from(&arguments.positional)).or(&self.value(Thing::Unknown))
    }

    /// What a server says is as private as what it is asked, or as the page whose own server it is.
    pub(super) fn answer_from(&mut self, address: &Value, span: Span) -> Value {
        let mut answer = self.computed_from(std::slice::from_ref(address));
        let is_on_site = |it: &str| it.is_empty() || it.starts_with(['/', '?']);
        if self.context() == Context::Content && self.texts(address).iter().any(|it| is_on_site(it))
        {
            answer.add_all(&self.private_here(Data::PageContent, span));
        }
        answer
    }

    /// Whether a request's method may be the one whose answers are cached.
    pub(super) fn may_get(&self, method: &Value) -> bool {
        let methods = self.texts(method);
        methods.is_empty() || methods.iter().any(|method| method.eq_ignore_ascii_case("get"))
    }

    fn add_global_listener(&mut self, event: &str, listener: &Value, span: Span) {
        if event == "message" && self.context() == Context::Worker {
            return self.listen(TO_WORKERS, listener);
        }
        if matches!(event, "error" | "unhandledrejection")
            && let Some(error) = self.uncaught(span)
        {
            let [source, line, column] = [(); 3].map(|()| Value::from(Thing::Plain));
            let arguments = [error.clone(), source, line, column, error];
            self.call_back(listener, arguments, span, Entry::Later);
        }
        self.call_with_node(self.document(self.frame.realm), listener, span);
    }
}

fn of_page() -> Value {
    Thing::Host(Shape::OfPage, Subject::Event).into()
}
