//! Windows, tabs, pages and channels, and the elements of the add-on's own documents.

use super::{Call, PERSISTED};
use crate::flow::engine::{Engine, Entry, Key};
use crate::flow::heap::Kind;
use crate::flow::known::{Known, Subject};
use crate::flow::summary::Effect;
use crate::flow::trail::Trail;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::legacy::{self, Service};
use crate::platform::{Content, Context, Shape, Store};
use crate::script::Span;
use crate::script::legacy::Scope;

impl Engine<'_> {
    pub(super) fn host_member(
        &mut self,
        host: Fact,
        shape: Shape,
        name: &str,
        span: Span,
    ) -> Value {
        let content = legacy::member(shape, name);
        match (content, shape, name) {
            (_, _, "messageManager" | "port") => self.service(Service::Messages),
            (Content::Harmless, Shape::ChromeWindow, _) => self.browser_global(name, span),
            (Content::Harmless, ..) => Value::of(Thing::Plain, host.path()),
            // A window that was put by at start-up is the one that its listeners are about.
            _ if shape.is_of_a_browser_window() && host.thing.subject() == Some(Subject::Kept) => {
                self.content(content, Subject::Event, Trail::NONE, span).given(self.frame.known)
            }
            _ => {
                let subject = host.thing.subject().unwrap_or(Subject::Event);
                self.content(content, subject, host.trail, span).given(host.path())
            }
        }
    }

    pub(super) fn host_method(&mut self, host: Fact, shape: Shape, call: Call<'_>) -> Value {
        let Call { method, arguments, span } = call;
        match (shape, method) {
            (Shape::SdkTab, "on" | "once" | "attach" | "postMessage") => self.sdk_tab_method(call),
            (_, "setUserData") => {
                let parked = self.singleton("user data", 0, Kind::Plain);
                self.heap.object_mut(parked).is_lasting = true;
                self.store_all(
                    &self.reference(parked).into(),
                    &arguments.get(0),
                    &arguments.get(1),
                    span,
                );
            }
            (_, "getUserData") => {
                let parked = self.singleton("user data", 0, Kind::Plain);
                return self.load_all(&self.reference(parked).into(), &arguments.get(0), span);
            }
            (Shape::ChromeWindow, "openDialog") => self.open_dialog(call),
            (Shape::ChromePart, "getElementById") => {
                return self
                    .xul_method(call)
                    .unwrap_or_else(|| self.value(Thing::Node(Node::Inert)));
            }
            (Shape::ChromeWindow, "setTimeout" | "setInterval") => {
                return self.call_service(Service::Timer, &Value::default(), call);
            }
            (_, "getInterface")
                if self
                    .code_at(span)
                    .rsplit('(')
                    .next()
                    .is_some_and(|it| it.contains("DOMWindow") && !it.contains("Utils")) =>
            {
                let window = if shape.is_of_a_browser_window() {
                    Shape::ChromeWindow
                } else {
                    Shape::ContentWindow
                };
                return host
                    .becomes(Thing::Host(window, host.thing.subject().unwrap_or(Subject::Event)))
                    .into();
            }
            _ if ["set", "cancel", "add", "remove", "load"]
                .iter()
                .any(|it| method.starts_with(it)) =>
            {
                self.note_effect(span, Effect::UsesApi);
            }
            _ => {}
        }
        let member = self.host_member(host, shape, method, span);
        let own = member.facts().filter(|fact| fact.thing.object().is_some()).collect();
        let returned = self.call(&own, &host.into(), arguments, span, Entry::Call);
        if own.is_empty() { member } else { returned }
    }

    /// What the overlays have added to the browser's window.
    fn browser_global(&mut self, name: &str, span: Span) -> Value {
        let realm = (0..self.realms.len())
            .find(|it| self.scope_of(*it as u32) == Some(Scope::BrowserWindow));
        let name = self.names.of(name);
        match realm.filter(|_| self.declares(name) || self.assigns(name)) {
            Some(realm) => {
                let global = self.reference(self.realms[realm].global).into();
                self.load(&global, &Key::Named(name), span)
            }
            None => self.value(Thing::Unknown),
        }
    }

    pub(super) fn xul_method(&mut self, Call { method, arguments, .. }: Call<'_>) -> Option<Value> {
        let layout = self.layout().filter(|_| method == "getElementById")?;
        let id = self.texts(&arguments.get(0)).pop()?;
        if matches!(&*id, "content" | "appcontent" | "urlbar" | "browser" | "searchbar") {
            let is_browsers = self.scope_of(self.frame.realm) != Some(Scope::Window);
            return is_browsers.then(|| self.value(Thing::Host(Shape::Tabbrowser, Subject::Event)));
        }
        let fields = &self.scripts.realms[self.frame.realm as usize].fields;
        let takes_text = self.context() == Context::Popup
            && fields.iter().any(|it| it.takes_text && it.id.as_deref() == Some(&id));
        let element =
            self.value(Thing::Node(if takes_text { Node::TextField } else { Node::Inert }));
        Some(match layout.persisted.get(&*id) {
            Some(saved) => element.or(&self.api(&format!("{PERSISTED}{saved}"))),
            None => element,
        })
    }

    /// `PrivateBrowsingUtils.isWindowPrivate(about)` and its like.
    pub(super) fn is_private(&mut self, about: &Value) -> Value {
        let subject = |fact: Fact| match fact.thing {
            Thing::Host(shape, Subject::Kept) if shape.is_of_a_browser_window() => {
                Some(Subject::Event)
            }
            Thing::Host(_, subject) => Some(subject),
            _ => None,
        };
        // A window that the analysis has lost track of is taken for the right one.
        let subject = about.facts().find_map(subject).unwrap_or(Subject::Event);
        Value::flag(subject, Known::NOTHING)
    }

    /// A private window is left out of the session file, and so are the values that it is given.
    pub(super) fn keep_in_session(&mut self, Call { method, arguments, span }: Call<'_>) {
        let mut value = arguments.all();
        if !method.contains("Global") {
            value = value.given(Known::normal(Subject::Event));
        }
        self.keep_in(Store::WindowState, &value, span);
    }
}
