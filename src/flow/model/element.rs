//! What an extension adds to the DOM: custom elements, and methods on the browser's prototypes.

use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::limits::MAX_CLASS_DEPTH;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::table::web;
use crate::script::Span;

const INSTANCES: &str = "custom elements";
const ADDED_METHODS: &str = "methods on the browser's prototypes";

const LIFE_CYCLE: [&str; 5] =
    ["connectedCallback", "disconnectedCallback", "firstUpdated", "updated", "render"];

impl Engine<'_> {
    /// `customElements.define`. One instance stands for all of its class.
    pub(super) fn define_element(&mut self, class: &Value, span: Span) {
        self.model.has_custom_elements = true;
        let node = Value::from(Thing::Node(self.document(self.frame.realm)));
        let prototypes = self.load(class, &Key::Named(Name::PROTOTYPE), span);
        for prototype in prototypes.things().filter_map(Thing::object) {
            self.heap.set(prototype, Name::PARENT, &node);
        }
        let none = Arguments::default();
        let element = self.construct(class, class, &none, span);
        let all = self.singleton(INSTANCES, self.frame.realm, Kind::Plain);
        self.heap.set(all, Name::ENTRIES, &element);
        self.call_methods_of(&element, &LIFE_CYCLE, &none, span, Entry::Later);
    }

    /// The node that `holder` is too, if it is a custom element.
    pub(in crate::flow) fn as_node(&mut self, holder: Fact) -> Option<Node> {
        let is_instance =
            |it: &_| self.model.has_custom_elements && self.heap.kind(*it) == Kind::Plain;
        let mut link = holder.thing.object().filter(is_instance)?;
        for _ in 0..MAX_CLASS_DEPTH {
            let parents = self.heap.get(link, Name::PARENT);
            if let Some(Thing::Node(node)) = parents.things().next() {
                return Some(node);
            }
            link = parents.things().find_map(Thing::object)?;
        }
        None
    }

    /// Any node may be a custom element. This calls the methods that those have by this name.
    pub(super) fn call_custom_method(&mut self, name: &str, arguments: &Arguments, span: Span) {
        // Most calls of a node's methods are the DOM's own, and only data makes one matter.
        if arguments.values().flat_map(Value::things).any(|it| self.seems_private(it)) {
            let elements = self.custom_elements();
            self.call_methods_of(&elements, &[name], arguments, span, Entry::Call);
        }
    }

    /// Hands private data that is put on a node to the custom elements' fields and setters.
    pub(super) fn store_on_custom_elements(&mut self, name: Name, value: &Value, span: Span) {
        if !value.things().any(|it| self.seems_private(it)) {
            return;
        }
        let is_of_the_dom = web::node_member(self.names.text(name)).is_some();
        for element in self.custom_elements().facts() {
            if !is_of_the_dom || self.may_have_setter(name) {
                self.store(element, &Key::Named(name), value, span);
            }
            let change = Arguments::of([Thing::Text(name).into(), value.clone(), value.clone()]);
            let callback = ["attributeChangedCallback"];
            self.call_methods_of(&element.into(), &callback, &change, span, Entry::Call);
        }
    }

    fn custom_elements(&mut self) -> Value {
        let all = self.singleton(INSTANCES, self.frame.realm, Kind::Plain);
        self.heap.get(all, Name::ENTRIES)
    }

    /// `Storage.prototype.name = methods`, for any class that the analysis has no model of.
    pub(in crate::flow) fn add_to_unknown_prototype(&mut self, name: Name, methods: &Value) {
        let (added, methods) = (self.added_methods(), self.functions_in(methods));
        self.heap.set(added, name, &methods);
    }

    /// What such methods give for a `receiver` that is none of the extension's objects.
    pub(in crate::flow) fn call_added_method(
        &mut self,
        receiver: Fact,
        name: Name,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let added = self.added_methods();
        let methods = self.heap.get(added, name);
        if methods.is_empty() {
            return methods;
        }
        self.call(&methods, &receiver.into(), arguments, span, Entry::Call)
    }

    fn added_methods(&mut self) -> ObjectId {
        self.singleton(ADDED_METHODS, self.frame.realm, Kind::Plain)
    }
}
