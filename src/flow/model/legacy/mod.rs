//! The Mozilla platform. Each function here that returns an `Option` answers only for a legacy
//! add-on, and only where the models of the web do not apply.
//!
//! A [`Service`] is an API whose path is `moz:NUMBER`, and a member of one is `moz:NUMBER.NAME`.

mod events;
mod host;
mod idle;
mod modules;
mod sdk;
mod services;

use swc_atoms::Atom;

use crate::flow::engine::{Arguments, Engine, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::names::{ApiId, Name};
use crate::flow::trail::Trail;
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::legacy::{self, Service};
use crate::platform::{Content, Shape, Store};
use crate::script::Span;
use crate::script::legacy::{HELPERS, Layout, Scope};

/// The path of an element whose attributes are saved starts so, and ends in their names.
const PERSISTED: &str = "persisted:";

/// A call of a method, whatever it is called on.
#[derive(Clone, Copy)]
struct Call<'c> {
    method: &'c str,
    arguments: &'c Arguments,
    span: Span,
}

impl<'p> Engine<'p> {
    /// `own` is what the realm's scripts have put in the global.
    pub(super) fn legacy_global(&mut self, realm: u32, name: &str, own: &Value) -> Option<Value> {
        let scope = self.layout()?.scopes[realm as usize];
        let is_defined = own.things().any(|thing| thing != Thing::Nothing);
        let has_tabs = matches!(scope, Scope::BrowserWindow | Scope::Window);
        let builtin = match (name, scope) {
            // Another realm may yet put something here.
            ("browser" | "chrome" | "arguments", _) => {
                return Some(own.clone().or(&Thing::Unknown.into()));
            }
            // A loader of the add-on's own builds its scopes in ways that are not followed.
            ("require" | "define", Scope::Module | Scope::BrowserWindow) => {
                self.member_of(Service::Loader, name)
            }
            _ if is_defined => return None,
            (HELPERS, _) => self.service(Service::Dialect),
            ("Iterator", _) => self.member_of(Service::Dialect, name),
            ("exports" | "module", Scope::Module) => self.module_global(realm, name),
            ("self", Scope::ContentScript) => self.service(Service::SdkSelf),
            ("content", Scope::FrameScript) => {
                Thing::Host(Shape::ContentWindow, Subject::Event).into()
            }
            ("docShell", Scope::FrameScript) => {
                Thing::Host(Shape::LoadContext, Subject::Event).into()
            }
            ("sendAsyncMessage" | "sendSyncMessage" | "addMessageListener", _) => {
                self.member_of(Service::Messages, name)
            }
            ("openDialog", _) => self.member_of(Service::Windows, name),
            ("opener", Scope::Window) => Thing::Host(Shape::ChromeWindow, Subject::Event).into(),
            ("getBrowser" | "getBrowserSelection", _) if has_tabs => {
                self.member_of(Service::Windows, name)
            }
            _ if has_tabs && let Some(Content::One(shape)) = legacy::global(name) => {
                Thing::Host(shape, Subject::Event).into()
            }
            _ if let Some(service) = Service::of_global(name) => self.service(service),
            (_, Scope::Module) => self.borrowed_global(realm, name)?,
            _ => return None,
        };
        Some(builtin.or(&own.facts().filter(|fact| fact.thing != Thing::Nothing).collect()))
    }

    pub(super) fn legacy_property(&mut self, holder: Fact, key: &Key, span: Span) -> Option<Value> {
        self.layout()?;
        let name = self.name_in(key);
        match holder.thing {
            Thing::Host(shape, _) if shape.is_legacy() => {
                Some(self.host_member(holder, shape, &name, span))
            }
            Thing::Api(api) => {
                let (service, _) = self.service_at(api)?;
                Some(self.service_member(service, &name, span).given(holder.path()))
            }
            Thing::Node(_) if matches!(&*name, "popupNode" | "commandDispatcher") => {
                Some(self.content(legacy::global(&name)?, Subject::Event, Trail::NONE, span))
            }
            _ => None,
        }
    }

    /// Returns whether the assignment has been dealt with.
    pub(super) fn legacy_store(
        &mut self,
        holder: Fact,
        key: &Key,
        value: &Value,
        span: Span,
    ) -> bool {
        let Thing::Api(api) = holder.thing else { return false };
        let name = self.name_in(key);
        if let Some(saved) = self.names.text(api).strip_prefix(PERSISTED) {
            if saved.split_whitespace().any(|it| it == &*name) {
                self.keep_in(Store::WindowState, value, span);
            }
            return true;
        }
        let store = match self.service_at(api).map(|(service, _)| service) {
            Some(Service::Fuel | Service::SimplePrefs) => Store::Preferences,
            Some(Service::SimpleStorage) => Store::SimpleStorage,
            Some(Service::Database) => Store::Database,
            Some(Service::PageGlobal) => {
                self.expose_to_page(value, span);
                return true;
            }
            Some(_) => {
                self.note_escape(value);
                return true;
            }
            None => return false,
        };
        self.note_sink_key(&key.value(), span);
        self.keep_in(store, &key.value().or(value), span);
        true
    }

    /// A method that the add-on has not defined.
    pub(super) fn legacy_method(
        &mut self,
        receiver: Fact,
        method: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        self.layout()?;
        let call = Call { method, arguments, span };
        self.add_legacy_listener(receiver.thing, call);
        match receiver.thing {
            Thing::Host(shape, _) if shape.is_legacy() => {
                Some(self.host_method(receiver, shape, call))
            }
            Thing::Node(_) => self.xul_method(call),
            Thing::Object(..) if method == "QueryInterface" => Some(receiver.into()),
            Thing::Object(..) if method == "__defineGetter__" => {
                Some(self.define_lazily(&receiver.into(), arguments, span))
            }
            Thing::Object(object, _) if !self.heap.kind(object).is_open() => None,
            Thing::Api(_) => None,
            _ => {
                self.carrier_method(receiver, call).or_else(|| self.method_by_name(receiver, call))
            }
        }
    }

    pub(super) fn legacy_call(
        &mut self,
        api: ApiId,
        this: &Value,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        self.layout()?;
        let path = self.names.text(api).clone();
        if let Some((element, "setAttribute")) =
            path.split_once('.').filter(|_| path.starts_with(PERSISTED))
        {
            let element = self.api(element);
            self.store_all(&element, &arguments.get(0), &arguments.get(1), span);
            return Some(self.value(Thing::Nothing));
        }
        let Some((service, method)) = self.service_at(api) else {
            self.add_legacy_listener(Thing::Api(api), Call { method: &path, arguments, span });
            return None;
        };
        Some(self.call_service(service, this, Call { method: &method, arguments, span }))
    }

    /// Its keys are windows and nodes, so its entries go when they do.
    pub(super) fn legacy_weak_map(&mut self, span: Span) -> Option<Value> {
        self.layout()?;
        let map = self.allocate(Kind::Map, span.end, 0);
        self.heap.object_mut(map).is_pruned = true;
        Some(self.reference(map).into())
    }

    fn layout(&self) -> Option<&'p Layout<'p>> {
        self.scripts.legacy.as_ref()
    }

    pub(in crate::flow) fn scope_of(&self, realm: u32) -> Option<Scope> {
        Some(self.layout()?.scopes[realm as usize])
    }

    fn service(&mut self, service: Service) -> Value {
        self.api(&format!("moz:{}", service.number()))
    }

    fn member_of(&mut self, service: Service, name: &str) -> Value {
        self.api(&format!("moz:{}.{name}", service.number()))
    }

    /// The service, and the name of its member, which may be empty.
    fn service_at(&self, api: ApiId) -> Option<(Service, Atom)> {
        let path = self.names.text(api).strip_prefix("moz:")?;
        let (number, member) = path.split_once('.').unwrap_or((path, ""));
        Some((Service::with_number(number.parse().ok()?)?, member.into()))
    }

    /// Empty for an index, or a key that is not known.
    fn name_in(&self, key: &Key) -> Atom {
        match key {
            Key::Named(name)
                if !self.names.text(*name).starts_with(|it: char| it.is_ascii_digit()) =>
            {
                self.names.text(*name).clone()
            }
            _ => Atom::default(),
        }
    }

    /// A table that the whole add-on shares.
    fn table(&mut self, purpose: &'static str) -> ObjectId {
        self.singleton(purpose, 0, Kind::Plain)
    }

    /// The constant strings in `value` as keys of a table, or else the key for any.
    fn table_keys(&mut self, value: &Value) -> Vec<Name> {
        let texts = self.texts(value).into_iter();
        let keys: Vec<_> = texts.map(|text| self.names.of(text)).collect();
        if keys.is_empty() { vec![Name::ANY] } else { keys }
    }

    /// The code at `span`, in the script that is running.
    fn code_at(&self, span: Span) -> &'p str {
        self.scripts.scripts[self.frame.script as usize].text.get(span.range()).unwrap_or_default()
    }
}
