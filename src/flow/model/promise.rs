//! Promises. One has every value that it may resolve to. Rejections go the way of exceptions.

use crate::flow::engine::{Arguments, Engine, Entry};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::names::Name;
use crate::flow::value::{Thing, Value};
use crate::script::Span;

impl Engine<'_> {
    pub(in crate::flow) fn resolve(&mut self, promise: ObjectId, value: &Value) {
        let value = self.resolved(value);
        self.heap.set(promise, Name::INNER, &value);
    }

    /// `await value`. What follows runs only if it resolves, and so knows what that implies.
    pub(in crate::flow) fn wait_for(&mut self, value: &Value) -> Value {
        let resolved = self.resolved(value);
        let resolved = self.given_by_thenables(&resolved).or(&resolved);
        self.frame.known |= resolved.implied().for_callee();
        resolved
    }

    /// What objects with a `then` of their own hand to it.
    fn given_by_thenables(&mut self, value: &Value) -> Value {
        let (then, mut given) = (self.names.of("then"), Value::default());
        for fact in value.facts() {
            let Some(object) = fact.thing.object().filter(|it| self.heap.kind(*it) == Kind::Plain)
            else {
                continue;
            };
            let mut method = self.heap.get(object, then);
            for parent in self.heap.get(object, Name::PARENT).things().filter_map(Thing::object) {
                method.add_all(&self.heap.get(parent, then));
            }
            let method = self.functions_in(&method);
            if !method.is_empty() {
                let span = Span::default();
                let (promise, resolve) = self.promise_with_resolver(span);
                self.call(&method, &fact.into(), &Arguments::of([resolve]), span, Entry::Call);
                given.add_all(&self.heap.get(promise, Name::INNER));
            }
        }
        given
    }

    pub(in crate::flow) fn promise_of(&mut self, value: &Value, at: u32) -> Value {
        let promise = self.allocate(Kind::Promise, at, 7);
        self.resolve(promise, value);
        self.reference(promise).into()
    }

    pub(super) fn new_promise(&mut self, executor: &Value, span: Span) -> Value {
        let (promise, resolve) = self.promise_with_resolver(span);
        let reject = self.api("Promise.reject");
        self.call_back(executor, [resolve, reject], span, Entry::Callback);
        self.reference(promise).into()
    }

    pub(super) fn promise_with_resolver(&mut self, span: Span) -> (ObjectId, Value) {
        let promise = self.allocate(Kind::Promise, span.end, 8);
        let resolver = self.allocate(Kind::Resolver(promise), span.end, 9);
        (promise, self.reference(resolver).into())
    }

    pub(super) fn promise_function(
        &mut self,
        path: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let first = arguments.get(0);
        let value = match path.strip_prefix("Promise.")? {
            "resolve" => first,
            "reject" => {
                self.throw(&first);
                Value::default()
            }
            "race" => self.elements(&first, span),
            "any" => {
                let errors = self.caught();
                let errors = self.array_of(&errors, span.end, 0);
                let aggregate = self.record_of(&[("errors", &errors)], span.end, 1);
                self.throw(&aggregate);
                self.elements(&first, span)
            }
            "all" => {
                let mut items = self.spread(&first, span);
                items
                    .positional
                    .iter_mut()
                    .chain([&mut items.more])
                    .for_each(|it| *it = self.resolved(it));
                // It resolves when they all have.
                let is_ready = items.positional.iter().all(|item| !item.is_empty());
                if is_ready {
                    self.array_of_arguments(&items, span.end, 0)
                } else {
                    Value::default()
                }
            }
            "allSettled" => {
                let values = self.elements(&first, span);
                let (value, reason) = (self.resolved(&values), self.caught());
                let fields =
                    [("value", &value), ("reason", &reason), ("status", &Thing::Plain.into())];
                let outcomes = self.record_of(&fields, span.end, 1);
                self.array_of(&outcomes, span.end, 0)
            }
            "withResolvers" => {
                let (promise, resolve) = self.promise_with_resolver(span);
                let fields = [("promise", &self.reference(promise).into()), ("resolve", &resolve)];
                return Some(self.record_of(&fields, span.end, 0));
            }
            _ => return None,
        };
        Some(self.promise_of(&value, span.end))
    }

    pub(super) fn promise_method(
        &mut self,
        promise: &Value,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let none = Value::default();
        let (on_value, on_error) = match name {
            "then" => (arguments.get(0), arguments.get(1)),
            "catch" => (none, arguments.get(0)),
            "finally" => {
                self.call_back(&arguments.get(0), [], span, Entry::Answer);
                return Some(promise.clone());
            }
            _ => return None,
        };
        self.note_unknown_callback(&on_value, span);
        let mut next = self.resolved(promise);
        if !self.functions_in(&on_value).is_empty() {
            next = self.given_by_thenables(&next).or(&next);
            let outer = self.frame.known;
            next = self.settled(next).map_or_else(Value::default, |value| {
                self.frame.known |= value.implied();
                self.call_back(&on_value, [value], span, Entry::Answer)
            });
            self.frame.known = outer;
        }
        if !self.functions_in(&on_error).is_empty() {
            let error = self.caught();
            next.add_all(&self.call_back(&on_error, [error], span, Entry::Answer));
        }
        Some(self.promise_of(&next, span.end))
    }

    /// Gives an API's answer to its callback, if the last argument is one, and as a promise.
    pub(super) fn answer(&mut self, value: &Value, arguments: &Arguments, span: Span) -> Value {
        let last = arguments.positional.last().cloned().unwrap_or_default().or(&arguments.more);
        if !self.functions_in(&last).is_empty()
            && let Some(value) = self.settled(value.clone())
        {
            self.call_back(&last, [value], span, Entry::Answer);
        }
        self.promise_of(value, span.end)
    }

    pub(in crate::flow) fn resolved(&mut self, value: &Value) -> Value {
        let mut resolved = Value::default();
        for fact in value.facts() {
            match fact.thing {
                Thing::Object(promise, _)
                    if matches!(self.heap.kind(promise), Kind::Promise | Kind::Generator) =>
                {
                    let inner = self.heap.get(promise, Name::INNER);
                    resolved.add_all(&self.out_of(fact, inner));
                }
                _ => _ = resolved.add(fact),
            }
        }
        resolved
    }
}
