//! Which calls share an activation.
//!
//! Calls with different arguments get activations of their own, so that a helper does not mix up
//! its callers' data and a dispatcher follows each message to its own handler. Each function has an
//! allowance of steps for that. Past it, calls are merged: that loses precision, never a flow.
//!
//! The small helpers that a script calls while it loads are never merged. A bundler passes every
//! module through a few of them, and each such call is made once.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::{Activation, Arguments, Engine, Entry};
use crate::flow::heap::{ActivationId, Closure, Kind, ObjectId};
use crate::flow::ir::FunctionIndex;
use crate::flow::known::Subject;
use crate::flow::limits::{
    ALLOWANCE, DATA_ALLOWANCE, DISPATCH_ALLOWANCE, LARGE_BUNDLE_BYTES, MAX_DISTINCT_FACTS,
    MAX_HELPER_DEPTH, MAX_HELPER_SIZE, MAX_PRESSURE, REALMS_PER_ADD_ON, SMALL_FUNCTION,
    STEPS_PER_HALVING,
};
use crate::flow::names::Name;
use crate::flow::value::{Thing, Value};
use crate::platform::Context;

#[derive(Default)]
pub(super) struct Contexts {
    /// By closure, and a hash of what tells its calls apart.
    activations: FxHashMap<(ObjectId, u64), ActivationId>,
    /// The activation that a call in an activation last made, with its hash. While nothing else
    /// calls it, it can follow that call's values as they grow.
    latest: FxHashMap<u64, (ActivationId, u64)>,
    shared: FxHashSet<ActivationId>,
    /// The steps spent on each function that has been called, by script and index.
    spent: FxHashMap<(u32, FunctionIndex), u64>,
    /// Closures that were handed to other code, which may call them in ways that are not followed.
    escaped: Vec<ObjectId>,
}

impl Contexts {
    pub(super) fn charge(&mut self, closure: Closure, steps: u64) {
        *self.spent.entry((closure.script, closure.function)).or_default() += steps;
    }

    /// Each function that was called, by script and index, with its steps. The most come first.
    pub(super) fn costliest(&self) -> impl Iterator<Item = ((u32, FunctionIndex), u64)> + use<> {
        let mut all =
            Vec::from_iter(self.spent.iter().map(|(function, steps)| (*function, *steps)));
        all.sort_by_key(|(function, steps)| (std::cmp::Reverse(*steps), *function));
        all.into_iter()
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Engine<'_> {
    /// `template` describes the call, and becomes the activation if there is none for it yet.
    pub(super) fn activation_for(
        &mut self,
        object: ObjectId,
        template: Activation,
        this: &Value,
        arguments: &Arguments,
    ) -> ActivationId {
        let Activation { closure, known, is_event, caller, .. } = template;
        let function = self.function_of(closure);
        let site = caller.map(|(site, _)| (self.frame.script, site.span));
        let this = function.this.map(|_| this);
        let inputs = || this.into_iter().chain(arguments.values());
        let has_data = inputs().flat_map(Value::things).any(|thing| self.seems_private(thing));
        // Such calls, as a bundler's `require(42)`, give the same wherever they are made.
        let is_constant = !arguments.positional.is_empty()
            && inputs().all(|it| {
                it.is_empty() || matches!(it.only(), Some(Thing::Text(_) | Thing::Number(_)))
            });

        let mut exact = FxHasher::default();
        (is_event, known, has_data, site.filter(|_| !is_constant)).hash(&mut exact);
        for value in inputs() {
            let facts = value.facts().filter(|_| value.len() <= MAX_DISTINCT_FACTS);
            facts.for_each(|fact| (fact.thing, fact.known).hash(&mut exact));
            exact.write_u8(0);
        }
        let exact = (object, exact.finish());
        let call = hash((object, caller.map(|(site, _)| site), self.frame.round, known));
        let latest = self.contexts.latest.get(&call).copied();
        if let Some(&id) = self.contexts.activations.get(&exact) {
            if latest.is_none_or(|(latest, _)| latest != id) {
                self.contexts.shared.insert(id);
            }
            return id;
        }
        // The same call again, with values that have grown, leaves no activation behind.
        if let Some((id, old)) = latest.filter(|(id, _)| !self.contexts.shared.contains(id)) {
            let earlier = &self.activations[id as usize];
            if arguments.includes(&earlier.arguments)
                && this.is_none_or(|it| it.includes(&earlier.this))
            {
                self.contexts.activations.remove(&(object, old));
                self.contexts.activations.insert(exact, id);
                self.contexts.latest.insert(call, (id, exact.1));
                return id;
            }
        }

        let allowance = match caller {
            Some((_, Entry::Message)) => DISPATCH_ALLOWANCE,
            _ if is_constant => DISPATCH_ALLOWANCE,
            // These pages mostly show what the background has, and seldom keep any of it.
            _ if matches!(self.context(), Context::Options | Context::Page) => ALLOWANCE,
            _ if has_data || inputs().any(|it| matches!(it.only(), Some(Thing::Text(_)))) => {
                DATA_ALLOWANCE
            }
            _ => ALLOWANCE,
        };
        let allowance = allowance
            >> (self.pressure(closure) / if allowance == DISPATCH_ALLOWANCE { 3 } else { 1 });
        let spent =
            self.contexts.spent.get(&(closure.script, closure.function)).copied().unwrap_or(0);
        let mut key = exact;
        let outer = &self.activations[self.frame.activation as usize];
        let is_direct = matches!(caller, Some((_, Entry::Call)));
        let helper_depth = outer.helper_depth.filter(|_| is_direct).and_then(|depth| match spent {
            0 => Some(0),
            _ => Some(depth + 1)
                .filter(|it| *it <= MAX_HELPER_DEPTH && function.size <= MAX_HELPER_SIZE),
        });
        if spent > allowance && helper_depth.is_some() {
            key.1 = call;
        } else if spent > allowance {
            let site = site.filter(|_| {
                function.size <= SMALL_FUNCTION
                    && spent <= DISPATCH_ALLOWANCE >> self.pressure(closure)
            });
            // A missing argument often ends a function early, and opt-in data must stay so.
            let is_missing = |index| arguments.get(index).things().all(|it| it == Thing::Nothing);
            let guards = known.about(Subject::Event);
            let tag =
                self.tag_of(&arguments.get(0)).filter(|_| self.pressure(closure) < MAX_PRESSURE);
            key.1 = hash((site, is_event, has_data, guards, is_missing(0), tag));
        }
        if spent > allowance
            && let Some(&id) = self.contexts.activations.get(&key)
        {
            self.activations[id as usize].is_merged = true;
            return id;
        }
        let id = self.add_activation(template);
        self.activations[id as usize].helper_depth = helper_depth;
        self.activations[id as usize].arguments = arguments.clone();
        self.contexts.activations.insert(key, id);
        if key == exact {
            self.contexts.latest.insert(call, (id, exact.1));
        }
        id
    }

    /// What a message says that it is for. There are few, so even merged calls are kept apart by it.
    fn tag_of(&self, message: &Value) -> Option<Name> {
        let message = message.only()?.object()?;
        Name::TAGS.iter().find_map(|tag| match self.heap.peek_property(message, *tag)?.only() {
            Some(Thing::Text(name)) => Some(name),
            _ => None,
        })
    }

    /// How many times the allowances of the closure's realm have been halved. A small extension is
    /// analysed with full precision, and a large one in time that grows with its size.
    pub(super) fn pressure(&self, closure: Closure) -> u64 {
        let realm = &self.realms[closure.realm as usize];
        let haste = if matches!(realm.context, Context::Options | Context::Page) { 4 } else { 1 };
        // Each module of a legacy add-on is a realm, so none of them need spend much by itself.
        let share = if self.scripts.legacy.is_some() { self.steps / REALMS_PER_ADD_ON } else { 0 };
        (realm.spent.max(share) * haste / STEPS_PER_HALVING).min(MAX_PRESSURE)
    }

    /// Frameworks and libraries call handlers in ways that the analysis loses track of.
    pub(super) fn call_escaped_closures(&mut self) -> bool {
        let escaped = std::mem::take(&mut self.contexts.escaped);
        for &object in &escaped {
            if let Kind::Closure(closure) = self.heap.kind(object)
                && !self.contexts.spent.contains_key(&(closure.script, closure.function))
                && self.may_matter(closure)
            {
                self.start(closure, true);
            }
        }
        !escaped.is_empty()
    }

    /// Most of a large bundle is libraries, whose idle parts are not worth starting.
    pub(in crate::flow) fn may_matter(&self, closure: Closure) -> bool {
        let text = &self.scripts.scripts[closure.script as usize].text;
        let code = &text[self.function_of(closure).span.range()];
        text.len() < LARGE_BUNDLE_BYTES
            || ["storage.", "sendMessage", "tabs."].iter().any(|it| code.contains(it))
    }

    pub(in crate::flow) fn note_escape(&mut self, value: &Value) {
        for object in value.things().filter_map(Thing::object) {
            if let Kind::Closure(closure) = self.heap.kind(object)
                && !self.contexts.spent.contains_key(&(closure.script, closure.function))
            {
                self.contexts.escaped.push(object);
            }
        }
    }

    /// Whether a function of a popup that was never called looks as if it saves something.
    pub(in crate::flow) fn may_have_missed_a_write(&self) -> bool {
        let popups = self.scripts.realms.iter().filter(|realm| realm.context == Context::Popup);
        popups.flat_map(|realm| &realm.scripts).any(|&script| {
            let text = &self.scripts.scripts[script].text;
            let functions =
                self.program(script as u32).map_or(&[][..], |program| &program.functions);
            (1..).zip(functions.iter().skip(1)).any(|(index, function)| {
                !self.contexts.spent.contains_key(&(script as u32, index))
                    && text[function.span.range()].contains(".set(")
            })
        })
    }

    pub(in crate::flow) fn was_called(&self, functions: &Value) -> bool {
        functions.things().filter_map(Thing::object).all(|object| match self.heap.kind(object) {
            Kind::Closure(it) => self.contexts.spent.contains_key(&(it.script, it.function)),
            _ => true,
        })
    }
}
