//! `Proxy`, with its `get`, `set` and `apply` traps. Stores that save themselves are often built on it.

use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl Engine<'_> {
    pub(super) fn new_proxy(&mut self, arguments: &Arguments, span: Span) -> Value {
        let proxy = self.allocate(Kind::Proxy, span.start, 0);
        self.heap.set(proxy, Name::INNER, &arguments.get(0));
        self.heap.set(proxy, Name::PARENT, &arguments.get(1));
        self.reference(proxy).into()
    }

    pub(in crate::flow) fn load_through_proxy(
        &mut self,
        holder: Fact,
        proxy: ObjectId,
        key: &Key,
        span: Span,
    ) -> Value {
        self.nested(|this| {
            let (target, handler, trap) = this.trap(holder, proxy, "get", span);
            if trap.is_empty() {
                return this.load(&target, key, span);
            }
            let arguments = Arguments::of([target, key.value(), holder.into()]);
            this.call(&trap, &handler, &arguments, span, Entry::Call)
        })
    }

    pub(in crate::flow) fn store_through_proxy(
        &mut self,
        holder: Fact,
        proxy: ObjectId,
        key: &Key,
        value: &Value,
        span: Span,
    ) {
        self.nested(|this| {
            let (target, handler, trap) = this.trap(holder, proxy, "set", span);
            if trap.is_empty() {
                target.facts().for_each(|target| this.store(target, key, value, span));
            }
            let arguments =
                Arguments::of([target, key.value(), value.clone(), Thing::Unknown.into()]);
            this.call(&trap, &handler, &arguments, span, Entry::Call)
        });
    }

    pub(in crate::flow) fn call_through_proxy(
        &mut self,
        proxy: Fact,
        this: &Value,
        arguments: &Arguments,
        span: Span,
        entry: Entry,
    ) -> Value {
        let Some(object) = proxy.thing.object() else { return Value::default() };
        let (target, handler, trap) = self.trap(proxy, object, "apply", span);
        if trap.is_empty() {
            return self.call(&target, this, arguments, span, entry);
        }
        let list = self.array_of_arguments(arguments, span.end, 20);
        self.call(&trap, &handler, &Arguments::of([target, this.clone(), list]), span, entry)
    }

    /// The proxy's target, its handler, and the handler's trap called `name`.
    fn trap(
        &mut self,
        holder: Fact,
        proxy: ObjectId,
        name: &str,
        span: Span,
    ) -> (Value, Value, Value) {
        let (target, handler) =
            (self.heap.get(proxy, Name::INNER), self.heap.get(proxy, Name::PARENT));
        let trap = self.field(&handler, name, span);
        (self.out_of(holder, target), handler, self.functions_in(&trap))
    }
}
