//! Code that is injected into a tab, and what it returns.

use super::aside::LAST_ERROR;
use crate::flow::engine::{Arguments, Engine, Entry};
use crate::flow::heap::{Closure, Kind};
use crate::flow::known::{Known, Subject};
use crate::flow::summary::Effect;
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::{Browser, Context, Data};
use crate::script::Span;

impl Engine<'_> {
    /// Runs an injected function among the content scripts.
    pub(super) fn execute_script(
        &mut self,
        object: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let details = arguments.get(0);
        let functions =
            self.field(&details, "func", span).or(&self.field(&details, "function", span));
        let passed = self.field(&details, "args", span);
        let passed = self.spread(&passed, span);
        let target = self.field(&details, "target", span);
        let tab = self.field(&target, "tabId", span).or(&details);
        let outer = self.enter_tab(&tab, span);
        if self.target.browser == Browser::Chromium {
            // Where the extension has no permission, the error names the page.
            let address = self.without_noting(|this| this.private_here(Data::Address, span));
            self.throw(&address);
            self.pass_aside(LAST_ERROR, &address);
        }

        let realm = self.realms.iter().position(|realm| realm.context == Context::Content);
        let mut result = Value::default();
        for function in functions.things().filter_map(Thing::object) {
            if let (Kind::Closure(closure), Some(realm)) = (self.heap.kind(function), realm) {
                let moved = Kind::Closure(Closure { realm: realm as u32, ..closure });
                let moved = self.allocate(moved, span.end, !function);
                let moved = self.reference(moved).into();
                let returned =
                    self.call(&moved, &Thing::Nothing.into(), &passed, span, Entry::Later);
                result.add_all(&self.resolved(&returned));
            }
        }
        // In the page's own world, a global that the analysis does not know is the page's.
        let world = self.field(&details, "world", span);
        if world.things().any(|it| it != Thing::Nothing) && self.texts(&world) != ["ISOLATED"] {
            result.add_all(&self.private_here(Data::PageContent, span));
        }
        if self.functions_in(&functions).is_empty() {
            self.note_effect(span, Effect::UsesApi);
            let site = self.site(span);
            self.record.for_flows.injections.entry(site).or_default().add_all(&arguments.all());
            result = self.private_here(Data::PageContent, span);
        }
        if object != "tabs" {
            result = self.record_of(
                &[("result", &result), ("frameId", &Thing::Plain.into())],
                span.end,
                1,
            );
        }
        self.frame.known = outer;
        self.array_of(&result, span.end, 0)
    }

    /// What is known of the tab with this id becomes known of the event. Returns what was known.
    pub(super) fn enter_tab(&mut self, id: &Value, span: Span) -> Known {
        for id in id.facts().filter(|id| id.thing.id_subject() == Some(Subject::Event)) {
            self.note_sight(id.trail, span);
        }
        let of_id = |id: Fact| Some(id.known.moved(id.thing.id_subject()?, Subject::Event));
        let outer = self.frame.known;
        if let Some(known) = id.facts().filter_map(of_id).reduce(|a, b| a & b) {
            self.frame.known = outer.settings() | known;
        }
        outer
    }
}
