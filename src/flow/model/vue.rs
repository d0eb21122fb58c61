//! Vue's components in the options style, whose parts all share one `this`.

use crate::flow::engine::{Arguments, Engine, Entry};
use crate::flow::heap::Kind;
use crate::flow::value::{Thing, Value};
use crate::script::Span;

const HOOKS: [&str; 4] = ["created", "beforeMount", "mounted", "updated"];

impl Engine<'_> {
    /// `options` is an object literal with `methods`. Its template may call any of them.
    pub(in crate::flow) fn vue_component(&mut self, options: &Value, span: Span) {
        let instance = self.allocate(Kind::Plain, span.start, 15);
        let (instance, none) = (self.reference(instance), Arguments::default());
        let [data, methods, watchers] =
            ["data", "methods", "watch"].map(|name| self.field(options, name, span));
        let state =
            self.call(&self.functions_in(&data), &instance.into(), &none, span, Entry::Call);
        self.copy_properties(instance, &state.or(&data).or(&methods), &[], span);

        let mut functions = self.elements(&methods.or(&watchers), span);
        for hook in HOOKS {
            functions.add_all(&self.field(options, hook, span));
        }
        let anything = Arguments { more: Thing::Unknown.into(), ..none };
        for function in self.functions_in(&functions).facts() {
            self.call(&function.into(), &instance.into(), &anything, span, Entry::Later);
        }
    }
}
