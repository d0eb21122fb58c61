//! The DOM. In a content script its text is the private page's; in a popup, only what is typed.

use super::aside::WINDOW_MESSAGES;
use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::names::Name;
use crate::flow::summary::Effect;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::table::web;
use crate::platform::{Context, Data, Shape, Store, pure};
use crate::script::Span;

const ADDRESS_PARTS: [&str; 7] =
    ["host", "hostname", "origin", "pathname", "search", "hash", "href"];

/// Those of the address of an extension's own page that whoever opens it can fill in.
const QUERY_PARTS: [&str; 3] = ["search", "hash", "href"];

/// What is put into one of these comes out of the others.
const TEXT_PARTS: [&str; 7] =
    ["textContent", "innerText", "innerHTML", "outerText", "outerHTML", "nodeValue", "text"];

const TAKE_TEXT: [&str; 6] = [
    "append",
    "prepend",
    "createTextNode",
    "insertAdjacentText",
    "insertAdjacentHTML",
    "replaceChildren",
];

impl Engine<'_> {
    /// `document`, and whatever is reached from it without a selector that says more.
    pub(super) fn document(&self, realm: u32) -> Node {
        let realm = &self.scripts.realms[realm as usize];
        match realm.context {
            Context::Content => Node::Page,
            Context::Popup if realm.fields.iter().any(|field| field.takes_text) => Node::TextField,
            _ => Node::Inert,
        }
    }

    pub(super) fn location(&mut self, realm: u32) -> Value {
        match self.realms[realm as usize].context {
            _ if self.document(realm) == Node::Page => {
                Thing::Host(Shape::Location, Subject::Event).into()
            }
            Context::Page => Thing::Object(self.own_location(), Subject::Event).into(),
            _ => Thing::Plain.into(),
        }
    }

    /// Notes an address that a tab is sent to, as `blocked.html?site=…` is.
    pub(in crate::flow) fn open_own_page(&mut self, address: &Value, has_fragment: bool) {
        let is_private = |fact: &Fact| {
            matches!(
                fact.thing,
                Thing::Private(Subject::Event) | Thing::Serialized(_, Subject::Event)
            )
        };
        let (location, query) = (self.own_location(), address.facts().filter(is_private).collect());
        for part in QUERY_PARTS.into_iter().filter(|it| has_fragment || *it != "hash") {
            let part = self.names.of(part);
            self.heap.set(location, part, &query);
        }
    }

    fn own_location(&mut self) -> ObjectId {
        let location = self.singleton("location", 0, Kind::Plain);
        for name in QUERY_PARTS.map(|it| self.names.of(it)).into_iter().chain([Name::ANY]) {
            self.heap.set(location, name, &Thing::Plain.into());
        }
        location
    }

    pub(super) fn node_property(&mut self, node: Node, key: &Key, span: Span) -> Value {
        let &Key::Named(name) = key else { return Thing::Node(node).into() };
        let text = self.names.text(name).clone();
        match (node, &*text) {
            (_, "location") => return self.location(self.frame.realm).given(self.frame.known),
            (_, "defaultView") => return self.global_object(),
            (Node::Page, _) if let Some(data) = web::node_member(&text) => {
                return self.private_here(data, span);
            }
            (Node::Page, _) if web::PAGE_LABELS.contains(&&*text) => {
                return self.private_here(Data::PageContent, span);
            }
            _ if is_number_or_flag(&text) => return Thing::Plain.into(),
            (Node::TextField, "value") => return self.private_here(Data::TypedText, span),
            (_, "data") => {
                return self.passed_aside(WINDOW_MESSAGES).or(&self.own_property(node, name));
            }
            (_, "files") => return Thing::Unknown.into(),
            // Its entries are the node's own, as expandos are.
            (_, "dataset") => return Thing::Node(node).into(),
            _ => {}
        }
        self.own_property(node, name)
    }

    /// An anchor takes an address apart, and expandos hold data for a later click.
    fn own_property(&mut self, node: Node, name: Name) -> Value {
        let text = self.names.text(name).clone();
        let name = match ADDRESS_PARTS.contains(&&*text) {
            true if node == Node::Anchor => self.names.of("href"),
            true => return Thing::Plain.into(),
            false => self.slot_of(name),
        };
        let properties = self.singleton("nodes", self.frame.realm, Kind::Plain);
        let builtin =
            if web::node_member(&text).is_some() { Thing::Plain } else { Thing::Node(node) };
        self.heap.get(properties, name).or(&builtin.into())
    }

    /// Where what is put into a property of the extension's own nodes is found again.
    fn slot_of(&mut self, name: Name) -> Name {
        let text = &**self.names.text(name);
        // Nobody types into the background's page, so a field there only decodes text.
        let is_text = TEXT_PARTS.contains(&text) || (text == "value" && self.context().is_shared());
        if is_text { self.names.of(TEXT_PARTS[0]) } else { name }
    }

    pub(super) fn store_on_node(&mut self, node: Node, key: &Key, value: &Value, span: Span) {
        // Nobody sees the background's page, and an anchor there only takes an address apart.
        if self.context() != Context::Background {
            self.note_effect(span, Effect::Draws);
        }
        if self.context() == Context::Content {
            self.record.show(self.site(span), value);
        }
        let &Key::Named(name) = key else { return };
        let text = self.names.text(name).clone();
        if text.starts_with("on") {
            self.call_with_node(node, value, span);
        } else if text == "src" && self.watches_sends() {
            self.keep_in(Store::Network, value, span);
        } else if text == "cookie" && self.context() != Context::Content {
            self.keep_in(Store::Cookies, value, span);
        } else if text == "src" && self.context() != Context::Content {
            self.keep_in(Store::NetworkCache, value, span);
        } else if (node == Node::Anchor && text == "href")
            || web::node_member(&text).is_none()
            || (node != Node::Page && self.slot_of(name) == self.names.of(TEXT_PARTS[0]))
        {
            let carried: Value =
                value.facts().filter(|fact| fact.thing.subject().is_some()).collect();
            let (properties, slot) =
                (self.singleton("nodes", self.frame.realm, Kind::Plain), self.slot_of(name));
            self.heap.set(properties, slot, &carried);
        }
    }

    /// With an empty `name`, the node is itself called, as jQuery's `$` is.
    pub(super) fn node_method(
        &mut self,
        node: Node,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let is_getter = arguments.positional.len() <= usize::from(matches!(name, "attr" | "prop"));
        if node != Node::Page && TAKE_TEXT.contains(&name) {
            let key = Key::Named(self.names.of(TEXT_PARTS[0]));
            let text = self.computed_from(&arguments.positional);
            if text.things().any(|it| self.seems_private(it)) {
                self.store_on_node(node, &key, &text, span);
            }
        }
        let property = match name {
            "createElement" | "createElementNS" | "attachShadow" | "createDocumentFragment" => {
                let tags = self.texts(&arguments.all());
                let is_among = |names: &[&str]| tags.iter().any(|tag| names.contains(&&**tag));
                let made = match self.context() {
                    _ if is_among(&["a"]) => Node::Anchor,
                    Context::Content if !is_among(&["select"]) => Node::TextField,
                    Context::Popup if is_among(&["input", "textarea"]) => Node::TextField,
                    _ => Node::Inert,
                };
                return self.value(Thing::Node(made));
            }
            "getElementById" | "querySelector" | "find" | "" => {
                let found = self.select(node, name, &arguments.get(0));
                self.call_with_node(node, &arguments.all(), span);
                return found;
            }
            "setAttribute" => {
                self.store_all(
                    &Thing::Node(node).into(),
                    &arguments.get(0),
                    &arguments.get(1),
                    span,
                );
                return self.value(Thing::Nothing);
            }
            "getAttribute"
                if node != Node::Page
                    && let Some(Thing::Text(name)) = arguments.get(0).only() =>
            {
                let value = self.node_property(node, &Key::Named(name), span);
                return value
                    .facts()
                    .filter(|it| it.thing != Thing::Node(node))
                    .collect::<Value>()
                    .or(&Thing::Plain.into());
            }
            "val" if is_getter => "value",
            "text" | "html" | "attr" | "prop" if is_getter => "textContent",
            _ if web::node_member(name).is_some() && !matches!(name, "text" | "data") => name,
            "map" => {
                let mapped = self.call_with_node(node, &arguments.get(0), span);
                return self.array_of(&mapped, span.end, 0);
            }
            _ => {
                if !pure::is_method(name) || matches!(name, "add" | "append" | "text") {
                    self.note_effect(span, Effect::Draws);
                }
                self.call_with_node(node, &arguments.all(), span);
                return self.value(Thing::Node(node));
            }
        };
        let key = Key::Named(self.names.of(property));
        self.node_property(node, &key, span)
    }

    pub(super) fn call_with_node(&mut self, node: Node, callbacks: &Value, span: Span) -> Value {
        let (node, callbacks) = (self.value(Thing::Node(node)), self.callbacks_in(callbacks, span));
        let arguments = Arguments::of([node.clone(), node.clone()]);
        self.call(&callbacks, &node, &arguments, span, Entry::Later)
    }

    /// In a popup, the page's markup says whether an element with a given id takes text.
    fn select(&self, within: Node, method: &str, selectors: &Value) -> Value {
        let realm = &self.scripts.realms[self.frame.realm as usize];
        let find = |selector: Fact| match selector.thing {
            Thing::Node(node) => node,
            Thing::Text(name) if realm.context == Context::Popup && name != Name::EMPTY => {
                let text = &**self.names.text(name);
                let id =
                    if method == "getElementById" { Some(text) } else { text.strip_prefix('#') };
                let Some(id) = id.filter(|id| !id.contains([' ', '>', '.', '['])) else {
                    return within;
                };
                let is_text =
                    realm.fields.iter().any(|it| it.takes_text && it.id.as_deref() == Some(id));
                let is_field = realm.fields.iter().any(|it| it.id.as_deref() == Some(id));
                if is_text {
                    Node::TextField
                } else if is_field {
                    Node::Inert
                } else {
                    within
                }
            }
            _ => within,
        };
        selectors
            .facts()
            .map(|selector| Fact::new(Thing::Node(find(selector)), self.frame.known))
            .collect()
    }
}

fn is_number_or_flag(property: &str) -> bool {
    const ENDINGS: [&str; 10] =
        ["Code", "Height", "Index", "Key", "Left", "Rate", "Time", "Top", "Width", "Count"];
    matches!(property, "checked" | "duration" | "height" | "length" | "muted" | "volume" | "width")
        || ENDINGS.iter().any(|ending| property.ends_with(ending))
}
