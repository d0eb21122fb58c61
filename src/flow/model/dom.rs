//! The DOM. In a content script its text is the private page's; in a popup, only what is typed.

use super::aside::WINDOW_MESSAGES;
use super::form::property_of;
use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::names::Name;
use crate::flow::summary::Effect;
use crate::flow::trail::Move;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::table::web;
use crate::platform::{Context, Data, Store, pure};
use crate::script::Span;

const ADDRESS_PARTS: [&str; 7] =
    ["host", "hostname", "origin", "pathname", "search", "hash", "href"];

/// What is put into one of these comes out of the others.
const TEXT_PARTS: [&str; 7] =
    ["textContent", "innerText", "innerHTML", "outerText", "outerHTML", "nodeValue", "text"];

/// A popup may read these back from its own elements.
const LABELS: [&str; 3] = ["alt", "placeholder", "title"];

/// What is put into one of these may name something to load.
const MARKUP_AND_STYLES: [&str; 6] =
    ["innerHTML", "outerHTML", "style", "cssText", "background", "backgroundImage"];

const TAKE_TEXT: [&str; 6] = [
    "append",
    "prepend",
    "createTextNode",
    "insertAdjacentText",
    "insertAdjacentHTML",
    "replaceChildren",
];

/// The properties and methods that lead from a node to those around it, in the DOM and in jQuery.
#[rustfmt::skip]
const SURROUNDINGS: [&str; 17] = [
    "closest", "contentDocument", "contentWindow", "getRootNode", "next", "nextElementSibling", "nextSibling",
    "offsetParent", "ownerDocument", "parent", "parentElement", "parentNode", "parents", "prev",
    "previousElementSibling", "previousSibling", "siblings",
];

const TAKE_NODES: [&str; 5] =
    ["append", "appendChild", "insertBefore", "prepend", "replaceChildren"];

impl Engine<'_> {
    /// Whether `member` may lead from a content script's own node into the page.
    fn leads_to_the_page(&self, node: Node, member: &str) -> bool {
        node != Node::Page && self.context() == Context::Content && SURROUNDINGS.contains(&member)
    }

    /// One of the extension's own nodes gets `children`, whose text it then has.
    pub(super) fn take_in(&mut self, children: &Value, span: Span) {
        let mut text: Value =
            children.facts().filter(|it| matches!(it.thing, Thing::Private(_))).collect();
        if children.only() == Some(Thing::Node(Node::Page)) {
            text = self.private_here(Data::PageContent, span);
        }
        let slot = self.names.of(TEXT_PARTS[0]);
        self.put_on_nodes(slot, &text);
    }

    pub(super) fn node_property(&mut self, node: Node, key: &Key, span: Span) -> Value {
        let &Key::Named(name) = key else { return Thing::Node(node).into() };
        let text = self.names.text(name).clone();
        match (node, &*text) {
            (_, "location") => return self.location(self.frame.realm).given(self.frame.known),
            _ if self.leads_to_the_page(node, &text) => {
                return Value::from(Thing::Node(node)).or(&Thing::Node(Node::Page).into());
            }
            (Node::Inert, "clipboardData") if self.context() == Context::Popup => {
                return Thing::Node(Node::TextField).into();
            }
            (_, "innerHTML" | "outerHTML") if self.shows_links() => {
                let links = self.names.of("href");
                let text = self.text_of(node, name, span);
                return text.or(&self.found_on_nodes(links));
            }
            (_, "baseURI") if self.context() == Context::Content => {
                return self.private_here(Data::Address, span);
            }
            (_, "defaultView") => return self.global_object(),
            (_, "contentWindow") if node != Node::Page && self.context() != Context::Content => {
                return self.windows_of(&[Context::Page]).or(&Thing::Node(node).into());
            }
            (Node::Page, _) if let Some(data) = web::node_member(&text) => {
                return self.private_here(data, span);
            }
            (Node::Page, _) if web::PAGE_LABELS.contains(&&*text) => {
                return self.private_here(Data::PageContent, span);
            }
            _ if web::is_number_or_flag(&text) => return Thing::Plain.into(),
            (Node::TextField, "value" | "getData") => {
                return self.private_here(Data::TypedText, span);
            }
            _ if TEXT_PARTS.contains(&&*text) => return self.text_of(node, name, span),
            // A canvas of its own shows what it has drawn from the page.
            (_, "toDataURL") if self.context() == Context::Content => {
                return self.private_here(Data::PageContent, span);
            }
            // That of a template is a node.
            (_, "content") => return self.own_property(node, name).or(&Thing::Node(node).into()),
            (_, "data") => {
                return self.passed_aside(WINDOW_MESSAGES).or(&self.own_property(node, name));
            }
            (_, "files") => return Thing::Unknown.into(),
            // Its entries are the node's own, as expandos are.
            (_, "dataset") => return Thing::Node(node).into(),
            // One that the extension assigns to is an expando.
            (Node::Page, _) if web::may_tell_of_page(&text) && !self.assigns(name) => {
                return self.private_here(Data::PageContent, span).or(&Thing::Node(node).into());
            }
            _ => {}
        }
        self.own_property(node, name)
    }

    fn text_of(&mut self, node: Node, part: Name, span: Span) -> Value {
        match node == Node::TextField && self.has_editable_element() {
            true => self.private_here(Data::TypedText, span),
            false => self.own_property(node, part),
        }
    }

    /// A page's link gives its address when it is made a string.
    pub(super) fn text_of_nodes(&mut self, value: &Value, span: Span) -> Value {
        match value.things().any(|it| it == Thing::Node(Node::Page)) {
            true => self.private_here(Data::Address, span),
            false => Value::default(),
        }
    }

    /// An anchor takes an address apart, and expandos hold data for a later click.
    fn own_property(&mut self, node: Node, name: Name) -> Value {
        let text = self.names.text(name).clone();
        let name = match ADDRESS_PARTS.contains(&&*text) {
            true if node == Node::Link => return Thing::Plain.into(),
            true if node == Node::Anchor || self.shows_links() => self.names.of("href"),
            true => return Thing::Plain.into(),
            false => self.slot_of(name),
        };
        let builtin =
            if web::node_member(&text).is_some() { Thing::Plain } else { Thing::Node(node) };
        self.found_on_nodes(name).or(&builtin.into())
    }

    /// Whether any node may be a link whose address the extension has set, and reads again.
    fn shows_links(&self) -> bool {
        matches!(self.context(), Context::Popup | Context::Page)
    }

    /// Where what is put into a property of the extension's own nodes is found again.
    fn slot_of(&mut self, name: Name) -> Name {
        let text = &**self.names.text(name);
        // Nobody types into the background's page, so a field there only decodes text.
        let is_text = TEXT_PARTS.contains(&text) || (text == "value" && self.context().is_shared());
        match text {
            _ if is_text => self.names.of(TEXT_PARTS[0]),
            "currentSrc" => self.names.of("src"),
            _ => name,
        }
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
        let is_in_a_page = self.context() == Context::Content;
        self.store_on_custom_elements(name, value, span);
        if node == Node::Script && text == "src" {
            self.import(value);
        }
        if MARKUP_AND_STYLES.contains(&&*text) {
            self.load_what_is_named(value, span);
        }
        if &*text == "innerHTML" && self.context() == Context::Background {
            // The images in a page's markup load, even in an element that is never shown.
            let is_of_page = |it: &Fact| {
                self.trails.steps(it.trail).iter().any(|it| it.0 == Move::Read(Data::PageContent))
            };
            let markup = value
                .facts()
                .filter(|it| matches!(it.thing, Thing::Private(_)) && is_of_page(it))
                .collect();
            if !Value::is_empty(&markup) {
                self.keep_in(Store::NetworkCache, &markup, span);
            }
        }
        if let Some(event) = text.strip_prefix("on") {
            self.note_handler(Thing::Node(node), event, value, span);
            self.call_with_node(node, value, span);
        } else if text == "src" && self.watches_sends() {
            self.keep_in(Store::Network, value, span);
        } else if text == "cookie" && self.context() != Context::Content {
            self.keep_in(Store::Cookies, value, span);
        } else if (text == "src" || (text == "href" && node == Node::Link))
            && self.context() != Context::Content
        {
            self.keep_in(Store::NetworkCache, value, span);
        } else if (text == "href" && (node == Node::Anchor || self.shows_links()))
            || web::node_member(&text).is_none()
            || (self.context() == Context::Popup && LABELS.contains(&&*text))
            || (text == "value" && self.holds_values(node))
            // A text field's value is private anyway, and no list's.
            || (node != Node::Page && is_in_a_page && (node == Node::Inert || text != "value"))
            || (node != Node::Page && self.slot_of(name) == self.names.of(TEXT_PARTS[0]))
        {
            let carried: Value =
                value.facts().filter(|fact| fact.thing.subject().is_some()).collect();
            let slot = self.slot_of(name);
            self.put_on_nodes(slot, &carried);
            // A list has the text of an option that has no value.
            if node == Node::Inert && is_in_a_page && TEXT_PARTS.contains(&&*text) {
                let slot = self.names.of("value");
                self.put_on_nodes(slot, &carried);
            }
        }
    }

    /// Markup or a style that is made from private data may name an image with it.
    fn load_what_is_named(&mut self, value: &Value, span: Span) {
        let closure = self.activations[self.frame.activation as usize].closure;
        let code = || {
            let text = &self.scripts.scripts[closure.script as usize].text;
            &text[closure.scope.map_or(span, |_| self.function_of(closure).span).range()]
        };
        // The extension's other pages mostly show images that they have stored.
        if matches!(self.context(), Context::Popup | Context::Background)
            && value.things().any(|it| self.seems_private(it))
            && fills_in_an_address(code())
        {
            self.keep_in(Store::NetworkCache, value, span);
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
            if name == "insertAdjacentHTML" {
                self.load_what_is_named(&text, span);
            }
        }
        if node != Node::Page && TAKE_NODES.contains(&name) {
            self.take_in(&arguments.get(0), span);
        }
        if self.leads_to_the_page(node, name) {
            return self.value(Thing::Node(node)).or(&self.value(Thing::Node(Node::Page)));
        }
        let property = match name {
            // A popup knows the fields in the markup that its scripts write.
            "attachShadow" if self.context() == Context::Popup => {
                return self.value(Thing::Node(self.document(self.frame.realm)));
            }
            "createElement" | "createElementNS" | "attachShadow" | "createDocumentFragment" => {
                let tags = self.texts(&arguments.all());
                let is_among = |names: &[&str]| tags.iter().any(|tag| names.contains(&&**tag));
                let made = match self.context() {
                    _ if is_among(&["a"]) => Node::Anchor,
                    _ if is_among(&["link"]) => Node::Link,
                    // A content script's runs in the page's own world.
                    context if context != Context::Content && is_among(&["script"]) => Node::Script,
                    Context::Content if !is_among(&["option", "select"]) => Node::TextField,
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
                let property = self.names.of(property_of(self.names.text(name)));
                let value = self.node_property(node, &Key::Named(name), span);
                let value = value.or(&self.found_on_nodes(property));
                return value
                    .facts()
                    .filter(|it| it.thing != Thing::Node(node))
                    .collect::<Value>()
                    .or(&Thing::Plain.into());
            }
            "assign" | "replace" if node == Node::Link => {
                self.keep_in(Store::NetworkCache, &arguments.get(0), span);
                return self.value(Thing::Nothing);
            }
            "execCommand" if self.texts(&arguments.get(0)).iter().any(|it| it == "paste") => {
                let text = self.clipboard(span);
                for part in ["value", TEXT_PARTS[0], "getData"].map(|it| self.names.of(it)) {
                    self.put_on_nodes(part, &text);
                }
                return self.value(Thing::Plain);
            }
            "write" | "writeln" if self.context() != Context::Content => {
                self.load_scripts_in(&arguments.all());
                self.note_effect(span, Effect::Draws);
                return self.value(Thing::Nothing);
            }
            "setData" => {
                let (slot, data) = (self.names.of("getData"), self.serialized(&[arguments.get(1)]));
                self.put_on_nodes(slot, &data);
                self.note_effect(span, Effect::Draws);
                return self.value(Thing::Nothing);
            }
            "toBlob" if self.context() == Context::Content => {
                let image = self.private_here(Data::PageContent, span);
                return self.call_back(&arguments.get(0), [image], span, Entry::Later);
            }
            "val" if is_getter => "value",
            "html" if is_getter => "innerHTML",
            "text" | "attr" | "prop" if is_getter => "textContent",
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
        let node = self.value(Thing::Node(node));
        let arguments = Arguments::of([node.clone(), node.clone()]);
        let listeners = self.literals_in(callbacks);
        self.call_methods_of(&listeners, &["handleEvent"], &arguments, span, Entry::Later);
        let callbacks = self.callbacks_in(callbacks, span);
        self.call(&callbacks, &node, &arguments, span, Entry::Later)
    }
}

/// Whether `code` puts a value into an address that an element loads, in markup or in a style.
fn fills_in_an_address(code: &str) -> bool {
    let mut addresses = ["src=", "url("].into_iter().flat_map(|it| code.split(it).skip(1));
    addresses.any(|rest| {
        let (address, after) =
            rest.split_at(rest.find([' ', '+', '>', '\n']).unwrap_or(rest.len()));
        address.contains("${") || after.trim_start().starts_with('+')
    })
}
