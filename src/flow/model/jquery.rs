//! The methods by which jQuery writes to nodes, reads forms and makes requests. Its `$` is a node.

use super::form::property_of;
use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::Kind;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::script::Span;

impl Engine<'_> {
    /// Sees a call of a node's method, and gives what the DOM's model would not.
    pub(super) fn jquery_method(
        &mut self,
        node: Node,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let (first, second) = (arguments.get(0), arguments.get(1));
        match (name, arguments.positional.len()) {
            ("text" | "html" | "val", 1) => {
                let property = match name {
                    "text" => "textContent",
                    "html" => "innerHTML",
                    _ => "value",
                };
                self.put_private(node, property, &first, span);
            }
            ("attr" | "data" | "prop", 2) => {
                for attribute in self.texts(&first) {
                    self.put_private(node, &property_of(&attribute), &second, span);
                }
            }
            ("attr" | "data" | "prop", 1) => {
                self.put_all(node, &first, span);
                let mut found = Value::default();
                for attribute in self.texts(&first) {
                    let key = Key::Named(self.names.of(property_of(&attribute)));
                    found.add_all(&self.node_property(node, &key, span));
                }
                return found.facts().filter(|it| it.thing.may_carry_data()).collect();
            }
            // As in `$("<a>", { href })`.
            ("", 2) => self.put_all(node, &second, span),
            ("serialize" | "serializeArray", 0) => {
                let key = Key::Named(self.names.of("value"));
                return self.node_property(node, &key, span);
            }
            ("ajax" | "get" | "getJSON", 1..) => return self.jquery_request(arguments, span),
            _ => {}
        }
        Value::default()
    }

    fn put_private(&mut self, node: Node, property: &str, value: &Value, span: Span) {
        if value.things().any(|it| self.seems_private(it)) {
            let key = Key::Named(self.names.of(property));
            self.store_on_node(node, &key, value, span);
        }
    }

    fn put_all(&mut self, node: Node, attributes: &Value, span: Span) {
        let attributes = self.literals_in(attributes);
        let names = self.keys_of(&attributes, span);
        for name in self.texts(&names) {
            let value = self.field(&attributes, &name, span);
            self.put_private(node, &property_of(&name), &value, span);
        }
    }

    /// Nothing comes of `list.get(0)`, whose argument is no address.
    fn jquery_request(&mut self, arguments: &Arguments, span: Span) -> Value {
        let all = arguments.all();
        let options = self.literals_in(&all);
        let address = self.field(&options, "url", span).or(&arguments.get(0));
        let is_address = |it: &Fact| matches!(it.thing, Thing::Text(_) | Thing::Private(_));
        let address: Value = address.facts().filter(is_address).collect();
        if address.is_empty() {
            return address;
        }
        let method = self.field(&options, "type", span).or(&self.field(&options, "method", span));
        let options = self.record_of(&[("method", &method)], span.end, 9);
        let answer = self.fetch(&Arguments::of([address, options]), span);
        let callbacks = self.callbacks_in(&all, span);
        self.call_back(&callbacks, [answer.clone()], span, Entry::Later);
        answer
    }

    pub(super) fn literals_in(&self, value: &Value) -> Value {
        let is_literal =
            |it: &Fact| it.thing.object().is_some_and(|it| self.heap.kind(it) == Kind::Plain);
        value.facts().filter(is_literal).collect()
    }
}
