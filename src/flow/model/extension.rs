//! The extension APIs, driven by the tables in [`crate::platform`].

use super::aside::{HANDED_BACK, KEEP_NAMES};
use super::handle::NATIVE_PORT;
use super::web::WINDOWS;
use crate::flow::engine::{Activation, Arguments, Engine, Entry};
use crate::flow::heap::Kind;
use crate::flow::known::{Known, Subject};
use crate::flow::record::Removal;
use crate::flow::summary::{Deed, Effect};
use crate::flow::trail::{Move, Trail};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::table::{self, Gives, Member};
use crate::platform::{Browser, Content, Context, Data, Exemption, Sink, Store};
use crate::script::Span;

/// Stands for any part of the API whose name is built at run time.
pub(super) const COMPUTED: &str = "browser.<computed>";

const BUTTONS: [&str; 3] = ["action", "browserAction", "pageAction"];

/// The calls that set something for all windows unless they name a tab or one window, each with the
/// part of its argument that stays.
const SHOWN_EVERYWHERE: [(&str, &str); 7] = [
    ("action.setTitle", "title"),
    ("action.setPopup", "popup"),
    ("browserAction.setTitle", "title"),
    ("browserAction.setPopup", "popup"),
    ("sidebarAction.setTitle", "title"),
    ("sidebarAction.setPanel", "panel"),
    ("sidePanel.setOptions", "path"),
];

impl Engine<'_> {
    /// `path` is as in `tabs.query`.
    pub(super) fn call_extension_api(
        &mut self,
        path: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let (object, method) = path.rsplit_once('.').unwrap_or(("", path));
        if method == "addListener" {
            self.note_effect(span, Effect::UsesApi);
            self.note_registration(object, &arguments.get(0), span);
            self.add_listener(object, arguments, span);
            return self.value(Thing::Nothing);
        }
        let row = match table::member(path) {
            Member::Row(row) => row,
            Member::OfEvent => {
                if !method.starts_with("has") {
                    self.note_effect(span, Effect::UsesApi);
                }
                return self.value(Thing::Plain);
            }
            Member::Inert => return self.value(Thing::Unknown),
            // As after `const action = chrome.action ?? chrome.pageAction`.
            Member::Unknown
                if BUTTONS.contains(&object)
                    && BUTTONS.iter().any(|it| table::row(&format!("{it}.{method}")).is_some()) =>
            {
                return self.value(Thing::Unknown);
            }
            Member::Unknown => return self.call_unknown_api(path, arguments, span),
        };
        self.note_call(row, path, arguments, span);
        if matches!((object, method), ("menus" | "contextMenus", "create" | "update")) {
            let listener = self.field(&arguments.all(), "onclick", span);
            if !self.functions_in(&listener).is_empty() {
                self.record.for_flows.menu_items.insert(self.site(span));
                self.add_listener("menus.onClicked", &Arguments::of([listener]), span);
            }
        }
        if let Some(api) = KEEP_NAMES.into_iter().find(|it| *it == object && method == "create") {
            let name = self.computed_from(&[arguments.get(0)]);
            self.pass_aside(api, &name);
        }
        let text_for =
            |verb| HANDED_BACK.into_iter().find(|it| method.strip_prefix(verb) == Some(it));
        if let Some(part) = text_for("set") {
            let text = self.serialized(&arguments.positional);
            self.pass_aside(part, &text);
        }
        let holds = row.holds(self.target.browser, self.target.background_is_persistent);
        match (object, method) {
            // An item that is not saved still stays in the menu of every window.
            ("menus" | "contextMenus", "create") if !holds => {
                let title = self.field(&arguments.get(0), "title", span);
                let menus = self.singleton("menus", 0, Kind::Plain);
                self.keep_in_memory(menus, Some(title), span);
            }
            ("menus" | "contextMenus", "remove" | "removeAll") => {
                let menus = self.singleton("menus", 0, Kind::Plain);
                self.keep_in_memory(menus, None, span);
            }
            ("contentScripts", "register") => {
                let sites = self.field(&arguments.get(0), "matches", span);
                let scripts = self.singleton("registered scripts", 0, Kind::Plain);
                self.keep_in_memory(scripts, Some(sites), span);
            }
            _ if let Some(&(api, part)) = SHOWN_EVERYWHERE.iter().find(|(it, _)| *it == path) => {
                self.show_everywhere(api, &arguments.get(0), part, span);
            }
            ("notifications", "create" | "update") => {
                let icon = self.field(&arguments.all(), "iconUrl", span);
                self.keep_in(Store::NetworkCache, &icon, span);
            }
            _ => {}
        }
        if let Some(sink) = row.keeps.filter(|_| holds) {
            self.write_to(sink, arguments, span);
            if path == "storage.session.set" {
                self.record.for_flows.session_writes.insert(self.site(span));
                self.record.updates_session_on_closing |= self.is_on_closing();
                let session = self.session_storage();
                self.copy_properties(session, &arguments.get(0), &[], span);
            }
            if !matches!(sink.store, Store::SessionFile | Store::Outside) {
                return self.answer(&self.value(Thing::Unknown), arguments, span);
            }
        }
        self.note_effects(row, path, arguments, span);
        let gives = if holds { row.gives } else { Gives::Nothing };
        let answer = match (object, method) {
            // These are in no tab.
            ("tabs", "getCurrent")
                if matches!(self.context(), Context::Background | Context::Popup) =>
            {
                self.value(Thing::Nothing)
            }
            _ if let Gives::Answer(query) = gives => {
                let mut first = arguments.get(0);
                // An id that is not this event's is one that some event keeps, or has yet to.
                if path == "tabs.get"
                    && first.things().all(|it| matches!(it, Thing::Nothing | Thing::Plain))
                {
                    first = self.value(Thing::TabId(Subject::Kept));
                    if self.settled(Value::default()).is_none() {
                        return self.answer(&Value::default(), arguments, span);
                    }
                }
                let answer = self.query(query, first, span);
                if path == "webRequest.filterResponseData" {
                    return answer;
                }
                answer
            }
            _ if let Gives::Injection = gives => self.execute_script(object, arguments, span),
            // These may give a promise or not, and their value serves as either.
            _ if let Gives::Echo | Gives::Computed = gives => {
                let answer = match gives {
                    Gives::Echo => arguments.get(0).or(&self.value(Thing::Unknown)),
                    _ => self.computed_from(&arguments.positional),
                };
                self.answer(&answer, arguments, span);
                return answer;
            }
            ("runtime" | "extension", "getURL")
                if arguments.get(0).things().all(Thing::is_constant) =>
            {
                return arguments.get(0);
            }
            // A file that private data has picked from the extension's own is still one of those.
            ("runtime" | "extension", "getURL") if !self.texts(&arguments.get(0)).is_empty() => {
                let files = arguments
                    .get(0)
                    .facts()
                    .filter(|it| !matches!(it.thing, Thing::Private(_)))
                    .collect();
                return self.computed_from(&[files]);
            }
            ("runtime" | "extension" | "i18n", "getURL" | "getMessage") => {
                return self.computed_from(&[arguments.all()]);
            }
            ("extension", "isAllowedIncognitoAccess") => self.value(Thing::Bool(true)),
            ("runtime", "getManifest") => return self.value(Thing::Unknown),
            ("extension", "getBackgroundPage") => return self.background_page(),
            ("extension", "getViews") => {
                return self.array_of(&self.windows_of(&WINDOWS), span.end, 0);
            }
            ("runtime", "getBackgroundPage") => self.background_page(),
            ("runtime" | "extension" | "tabs", "connect") => {
                return self.connect(object, arguments, span);
            }
            ("runtime" | "extension" | "tabs", "sendMessage" | "sendRequest") => {
                self.send_message(object, arguments, span)
            }
            ("storage.session", "get") => {
                if !self.frame.is_event {
                    self.let_start_up_meet_events();
                }
                Value::from(self.session_storage()).or(&self.open_object(true, span))
            }
            ("storage.session", "remove" | "clear") => {
                let keys = arguments.get(0);
                let keys = self.flattened(&keys, span).all();
                self.record.removed_from_session.add_all(&keys);
                self.record.clears_session |= method == "clear";
                self.value(Thing::Nothing)
            }
            ("storage.local" | "storage.sync" | "storage.managed", "get") => {
                self.stored(arguments, span)
            }
            _ if let Some(part) = text_for("get") => self.handed_back(part),
            ("runtime", "connectNative") => return self.api(NATIVE_PORT),
            // It may give a promise or not, and an unknown value serves as either.
            _ => {
                let unknown = self.value(Thing::Unknown);
                self.answer(&unknown, arguments, span);
                return unknown;
            }
        };
        self.answer(&answer, arguments, span)
    }

    fn show_everywhere(&mut self, api: &'static str, details: &Value, part: &str, span: Span) {
        let targets = ["tabId", "windowId"].map(|it| self.field(details, it, span));
        if targets.iter().all(|it| !it.is_empty() && it.things().all(|it| it == Thing::Nothing)) {
            let (place, shown) =
                (self.singleton(api, 0, Kind::Plain), self.field(details, part, span));
            // As when a popup is set, opened and set back.
            if !shown.is_empty() && !shown.things().any(|it| self.seems_private(it)) {
                self.record.removals.insert((place, self.site(span), Removal::MayNeverCome));
            }
            self.keep_in_memory(place, Some(shown), span);
        }
    }

    /// A member with no row may keep what it is given, and give private data.
    fn call_unknown_api(&mut self, path: &str, arguments: &Arguments, span: Span) -> Value {
        let is_computed = path.starts_with("<computed>");
        let what = match is_computed {
            true => "an extension API whose name is built at run time",
            false => "an extension API that incognify does not know",
        };
        self.record.escape(self.site(span), what, &arguments.all());
        self.record.hides_names = true;
        self.note_effect(span, Effect::UsesApi);
        let mut answer = self.value(Thing::Unknown);
        if !is_computed {
            answer.add_all(&self.private_here(Data::Unknown, span));
        }
        self.answer(&answer, arguments, span);
        answer
    }

    pub(super) fn note_registration(&mut self, event: &str, listener: &Value, span: Span) {
        let key = (self.site(span), event.to_owned());
        self.record.registrations.entry(key).or_default().add_all(listener);
    }

    /// Records a call that keeps its arguments.
    pub(super) fn write_to(&mut self, sink: Sink, arguments: &Arguments, span: Span) {
        self.note(span, Deed::Stores(sink.store, false));
        let all = arguments.all();
        let mut kept = if sink.fields.is_empty() { all.clone() } else { Value::default() };
        for name in sink.fields {
            kept.add_all(&self.field(&all, name, span));
        }
        let mut known = self.frame.known.settings();
        if let Some(exemption) = sink.exemption {
            let Some(unless_exempt) = self.unless_exempt(exemption, &all, span) else { return };
            known |= unless_exempt;
        }
        let is_temporary = sink.store.is_web_storage()
            || matches!(sink.store, Store::Cookies | Store::NetworkCache);
        if is_temporary && self.follows_its_window() && !self.overhears() {
            known |= Known::normal(Subject::Event);
        }
        // The normal instance of a split background has kept nothing of a private window.
        if self.target.is_split && (known | self.frame.known).is_normal(Subject::Event) {
            known |= Known::normal(Subject::Event) | Known::normal(Subject::Kept);
        }
        if self.context() == Context::Options && !self.overhears() {
            // The answers that it gets are about the window that it is in, which is a normal one.
            known |= Known::normal(Subject::Event);
        }
        if self.frame.known.is_normal(Subject::Event) {
            self.record.guarded_writes.insert(self.site(span));
        }
        if sink.store == Store::NetworkCache {
            // Requests that are made from state are mostly for lists and updates.
            known |= Known::normal(Subject::Kept);
        }
        self.record.write(self.site(span), sink.store, &kept.given(known));
    }

    /// Whether a page of the extension's is handling a browser's event, or a message that it did not
    /// ask for. That reaches it in a normal window too, whichever window it is about.
    fn overhears(&self) -> bool {
        let activation = |number: u32| &self.activations[number as usize];
        let chain = || {
            let caller = |it: &&Activation| Some(activation(it.caller?.0.activation));
            std::iter::successors(Some(activation(self.frame.activation)), caller)
        };
        matches!(self.context(), Context::Popup | Context::Options | Context::Page)
            && !self.target.is_split
            && (chain().any(|it| matches!(it.caller, Some((_, Entry::Event))))
                || chain().last().is_some_and(|it| it.closure.realm != self.frame.realm))
    }

    /// What is known if the exemption does not apply. `None` if it always does.
    fn unless_exempt(
        &mut self,
        exemption: Exemption,
        arguments: &Value,
        span: Span,
    ) -> Option<Known> {
        let (name, exempt) = match exemption {
            Exemption::True(name) => (name, Thing::Bool(true).into()),
            Exemption::False(name) => (name, Thing::Bool(false).into()),
            Exemption::PrivateStore(name) => {
                (name, self.text(self.target.browser.private_cookie_store()))
            }
            Exemption::Equal(name, text) => (name, self.text(text)),
            Exemption::SameTarget => {
                let ids = self.field(arguments, "windowId", span).or(arguments);
                let subjects = ids.things().filter_map(Thing::id_subject).map(Known::normal);
                return Some(subjects.fold(Known::normal(Subject::Event), |all, it| all | it));
            }
        };
        let is_options =
            |fact: &Fact| fact.thing.object().is_some_and(|it| !self.heap.kind(it).is_function());
        let (lists, mut options): (Value, Value) =
            arguments.facts().filter(is_options).partition(|fact| {
                fact.thing.object().is_some_and(|object| self.heap.kind(object) == Kind::Array)
            });
        options.add_all(&self.elements(&lists, span));
        if options.is_empty() {
            return Some(Known::NOTHING);
        }
        let given = self.field(&options, name, span);
        self.paths_of(&self.equal(&given, &exempt))[0]
    }

    fn add_listener(&mut self, event: &str, arguments: &Arguments, span: Span) {
        let listener = arguments.get(0);
        self.record.listens |= self.context() == Context::Background;
        let contents = match table::row(event).map(|row| row.gives) {
            Some(Gives::Message(origin)) => {
                return self.listen_for_messages(origin, listener, span);
            }
            Some(Gives::Port(origin)) => return self.listen_for_ports(origin, &listener, span),
            Some(Gives::Arguments(contents)) => Some(contents),
            None => {
                self.record.hides_names = true;
                Some(&[Content::Private(Data::Unknown); 3][..])
            }
            _ => None,
        };
        // Firefox keeps them only for listeners that are added while the background starts.
        let keeps_filters = self.target.browser == Browser::Chromium || !self.frame.is_event;
        if keeps_filters
            && self.context() == Context::Background
            && !self.target.background_is_persistent
        {
            self.keep_in(Store::ListenerFilters, &arguments.get(1), span);
        }
        let Some(contents) = contents.filter(|_| self.context() != Context::Content) else {
            // What these set up is there for all later events, as if the top level had made it.
            let starts = matches!(event, "runtime.onInstalled" | "runtime.onStartup");
            let detail = self.open_object(event.starts_with("storage"), span);
            if matches!(event, "storage.onChanged" | "storage.session.onChanged") {
                self.add_session_changes(&detail, span);
            }
            let mut named = self.names_kept_by(event);
            if event == "alarms.onAlarm" && !named.is_empty() {
                named = self.record_of(&[("name", &named)], span.end, 0);
            }
            let detail = detail.or(&named);
            let entry = if starts { Entry::Later } else { Entry::Timer };
            self.call_back(&listener, [detail, Thing::Unknown.into()], span, entry);
            return;
        };
        let filter = self.field(&arguments.get(1), "incognito", span);
        let is_filtered = filter.things().all(|it| it == Thing::Bool(false) || it == Thing::Plain)
            && filter.things().any(|it| it == Thing::Bool(false));
        let known =
            if is_filtered { Known::normal(Subject::Event) } else { self.frame.known.settings() };
        let trail = self.trails.step(Trail::NONE, Move::Event, self.site(span));
        let passed: Vec<_> = contents
            .iter()
            .map(|it| self.content(*it, Subject::Event, trail, span).given(known))
            .collect();
        self.call_back(&listener, passed, span, Entry::Event);
    }

    fn background_page(&self) -> Value {
        let background = self.realms.first().filter(|realm| realm.context == Context::Background);
        background.map_or(self.value(Thing::Unknown), |realm| self.reference(realm.global).into())
    }
}
