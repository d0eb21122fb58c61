//! Which calls share an activation, and what it is to evaluate one.
//!
//! Calls with different arguments get activations of their own, so that a helper does not mix up
//! its callers' data and a dispatcher follows each message to its own handler. Each function has an
//! allowance of steps for that. Past it, calls are merged: that loses precision, never a flow.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::{Engine, Frame};
use crate::flow::heap::{ActivationId, CellId, Closure, Kind, ObjectId};
use crate::flow::ir::{Function, FunctionIndex};
use crate::flow::known::{Known, Subject};
use crate::flow::names::Name;
use crate::flow::trail::Site;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

const ALLOWANCE: u64 = 1_500;
/// For calls that pass private data or a message, or nothing but constants.
const GENEROUS_ALLOWANCE: u64 = 40_000;
/// Past its allowance, a function up to this size still gets an activation for each call site.
const SMALL_FUNCTION: u32 = 60;
/// Deeper calls are queued, so that the native stack stays shallow.
const MAX_DEPTH: u32 = 48;

pub(in crate::flow) struct Activation {
    pub(in crate::flow) closure: Closure,
    /// The first call.
    pub(in crate::flow) caller: Option<(Site, Entry)>,
    pub(in crate::flow) arguments: Arguments,
    pub(in crate::flow) is_event: bool,
    this: Value,
    known: Known,
    result: CellId,
    /// The cells of its variables, by slot, for those that need one.
    pub(super) cells: Vec<Option<CellId>>,
    pub(super) is_waiting: bool,
    pub(super) has_stopped_waiting: bool,
    is_running: bool,
}

#[derive(Debug, Clone, Default)]
pub(in crate::flow) struct Arguments {
    pub(in crate::flow) positional: SmallVec<[Value; 3]>,
    /// What any later argument may be, after a spread of unknown length.
    pub(in crate::flow) more: Value,
}

/// How a function comes to be called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::flow) enum Entry {
    Call,
    /// By a built-in, at once, as `map` does.
    Callback,
    /// By a promise or an API, as part of the same event.
    Later,
    Timer,
    /// By the browser, for an event that may be of either mode.
    Event,
    Message,
}

/// What one more evaluation of a finished activation shows.
#[derive(Default)]
pub(in crate::flow) struct Inspection {
    pub(in crate::flow) variables: Vec<Option<Value>>,
    pub(in crate::flow) calls: Vec<(Span, ActivationId)>,
    /// Where it does something that the user or another script would miss.
    pub(in crate::flow) effects: Vec<Span>,
}

#[derive(Default)]
pub(super) struct Contexts {
    activations: FxHashMap<(ObjectId, u64), ActivationId>,
    /// The steps spent on each function that has been called, by script and index.
    spent: FxHashMap<(u32, FunctionIndex), u64>,
    /// Closures that were handed to other code, which may call them in ways that are not followed.
    pub(super) escaped: Vec<ObjectId>,
}

impl Arguments {
    pub(in crate::flow) fn of(values: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: values.into_iter().collect(), more: Value::default() }
    }

    pub(in crate::flow) fn get(&self, index: usize) -> Value {
        let missing = || Value::from(Thing::Nothing).or(&self.more);
        self.positional.get(index).cloned().unwrap_or_else(missing)
    }

    pub(in crate::flow) fn skip(&self, count: usize) -> Self {
        Self { more: self.more.clone(), ..Self::of(self.positional.iter().skip(count).cloned()) }
    }

    pub(in crate::flow) fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain([&self.more])
    }

    pub(in crate::flow) fn all(&self) -> Value {
        self.values().flat_map(Value::facts).collect()
    }

    pub(in crate::flow) fn append(&mut self, later: Self) {
        if self.more.is_empty() {
            self.positional.extend(later.positional);
            self.more = later.more;
        } else {
            self.more.add_all(&later.all());
        }
    }

    /// Returns whether they grew.
    fn add_all(&mut self, other: &Self) -> bool {
        let mut grew = false;
        while self.positional.len() < other.positional.len() {
            self.positional.push(self.get(self.positional.len()));
            grew = true;
        }
        for (index, value) in self.positional.iter_mut().enumerate() {
            grew |= match other.positional.get(index) {
                Some(other) => value.add_all(other),
                None => value.add_all(&other.get(index)),
            };
        }
        self.more.add_all(&other.more) | grew
    }
}

impl<'p> Engine<'p> {
    pub(in crate::flow) fn function_of(&self, closure: Closure) -> &'p Function {
        let program = self.program(closure.script).unwrap_or(self.frame.program);
        &program.functions[closure.function as usize]
    }

    /// Calls a closure, and returns what it is known to return so far.
    pub(super) fn enter(
        &mut self,
        (callee, closure): (Fact, Closure),
        this: &Value,
        arguments: &Arguments,
        span: Span,
        entry: Entry,
    ) -> Value {
        let Some(object) = callee.thing.object() else { return Value::default() };
        let is_shared = self.realms[closure.realm as usize].context.is_shared();
        let mut known = closure.known | (self.frame.known | callee.path()).for_callee();
        if entry == Entry::Event && is_shared {
            // A test made while the listener was added says nothing of the events to come.
            known = known.settings();
        }
        let starts_event = matches!(entry, Entry::Timer | Entry::Event | Entry::Message);
        let is_event = !is_shared || self.frame.is_event || starts_event;
        let template = Activation {
            caller: Some((self.site(span), entry)),
            is_event,
            known,
            ..Activation::new(closure)
        };
        let id = self.activation_for(object, template, this, arguments);

        let activation = &mut self.activations[id as usize];
        let grew = activation.arguments.add_all(arguments) | activation.this.add_all(this);
        if grew || !known.includes(activation.known) {
            activation.known = activation.known & known;
            self.heap.worklist.wake(id);
        }
        let is_due = matches!(entry, Entry::Call | Entry::Callback | Entry::Message);
        let (is_running, result) = (activation.is_running, activation.result);
        if is_due && !is_running && self.frame.depth < MAX_DEPTH && self.heap.worklist.take(id) {
            self.evaluate(id, None);
        }
        if let Some(inspection) = &mut self.frame.inspection {
            inspection.calls.push((span, id));
        }
        // Nothing takes what a listener or a timer returns.
        let is_dropped = matches!(entry, Entry::Timer | Entry::Event);
        if is_dropped { Value::default() } else { self.heap.read(result) }
    }

    /// Starts a function that nothing calls, such as the top level of a script.
    pub(super) fn start(&mut self, closure: Closure, is_event: bool) -> ActivationId {
        let unknown = Value::from(Thing::Unknown);
        let arguments = Arguments { more: unknown.clone(), ..Arguments::default() };
        self.add_activation(Activation {
            is_event,
            arguments,
            this: unknown,
            ..Activation::new(closure)
        })
    }

    /// Frameworks and libraries call handlers in ways that the analysis loses track of.
    pub(super) fn call_escaped_closures(&mut self) -> bool {
        let escaped = std::mem::take(&mut self.contexts.escaped);
        for &object in &escaped {
            if let Kind::Closure(closure) = self.heap.kind(object)
                && !self.contexts.spent.contains_key(&(closure.script, closure.function))
            {
                self.start(closure, true);
            }
        }
        !escaped.is_empty()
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

    pub(in crate::flow) fn was_called(&self, functions: &Value) -> bool {
        functions.things().filter_map(Thing::object).all(|object| match self.heap.kind(object) {
            Kind::Closure(it) => self.contexts.spent.contains_key(&(it.script, it.function)),
            _ => true,
        })
    }

    /// Runs a model between evaluations, as if `activation` had called it.
    pub(in crate::flow) fn as_if_in(
        &mut self,
        activation: ActivationId,
        body: impl FnOnce(&mut Self),
    ) {
        let closure = self.activations[activation as usize].closure;
        (self.frame.activation, self.frame.script, self.frame.realm) =
            (activation, closure.script, closure.realm);
        body(self);
    }

    pub(in crate::flow) fn inspect(&mut self, activation: ActivationId) -> Inspection {
        self.evaluate(activation, Some(Inspection::default())).unwrap_or_default()
    }

    pub(in crate::flow) fn note_effect(&mut self, span: Span) {
        if let Some(inspection) = &mut self.frame.inspection {
            inspection.effects.push(span);
        }
    }

    pub(super) fn evaluate(
        &mut self,
        id: ActivationId,
        inspection: Option<Inspection>,
    ) -> Option<Inspection> {
        if self.steps >= self.budget && inspection.is_none() {
            return None;
        }
        let activation = &mut self.activations[id as usize];
        (activation.is_running, activation.is_waiting) = (true, false);
        let Activation { closure, known, is_event, result, .. } = *activation;
        let (this, arguments) = (activation.this.clone(), activation.arguments.clone());
        let function = self.function_of(closure);
        let frame = Frame {
            activation: id,
            script: closure.script,
            realm: closure.realm,
            known,
            is_event,
            inspection,
            function,
            registers: vec![None; function.variables.len()],
            depth: self.frame.depth + 1,
            ..Frame::idle(self.program(closure.script)?)
        };
        let outer = std::mem::replace(&mut self.frame, frame);
        let outer_reader = std::mem::replace(&mut self.heap.reader, id);
        let (steps, spent_by_callees) = (self.steps, std::mem::take(&mut self.callee_steps));

        let is_top_level = closure.scope.is_none();
        if is_top_level {
            self.load_imports();
        }
        self.bind_parameters(&this, &arguments);
        if self.execute_all(&function.body) {
            let nothing = self.value(Thing::Nothing);
            self.frame.result.add_all(&nothing);
        }
        self.frame.known = known;
        if is_top_level {
            self.publish_exports();
        }
        let returned = self.returned();
        self.heap.write(result, &returned);

        let spent = self.steps - steps;
        *self.contexts.spent.entry((closure.script, closure.function)).or_default() +=
            spent - self.callee_steps + 8;
        self.callee_steps = spent_by_callees + spent;
        self.activations[id as usize].is_running = false;
        self.heap.reader = outer_reader;
        let frame = std::mem::replace(&mut self.frame, outer);
        frame.inspection.map(|inspection| Inspection { variables: frame.registers, ..inspection })
    }

    fn bind_parameters(&mut self, this: &Value, arguments: &Arguments) {
        let function = self.frame.function;
        let span = Span { end: function.span.start, ..function.span };
        if let Some(variable) = function.this {
            self.write_variable(variable, this, span);
        }
        if let Some(variable) = function.arguments {
            let list = self.array_of_arguments(arguments, span.start, 1);
            self.write_variable(variable, &list, span);
        }
        for (index, parameter) in function.parameters.iter().enumerate() {
            self.assign(parameter, &arguments.get(index), span);
        }
        if let Some(rest) = &function.rest {
            let list =
                self.array_of_arguments(&arguments.skip(function.parameters.len()), span.start, 2);
            self.assign(rest, &list, span);
        }
    }

    fn returned(&mut self) -> Value {
        let result = std::mem::take(&mut self.frame.result);
        let function = self.frame.function;
        if let Some(library) = function.signature.and_then(|it| self.library_returns(it)) {
            return library;
        }
        if !function.is_async && !function.is_generator {
            return result;
        }
        let object = self.coroutine();
        self.resolve(object, &result);
        self.reference(object).into()
    }

    /// The promise or generator that the current function returns.
    pub(super) fn coroutine(&mut self) -> ObjectId {
        let function = self.frame.function;
        let kind = if function.is_generator { Kind::Generator } else { Kind::Promise };
        let round = std::mem::take(&mut self.frame.round);
        let object = self.allocate(kind, function.span.start, 3);
        self.frame.round = round;
        object
    }

    fn activation_for(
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
        let inputs = || this.into_iter().chain(arguments.values()).flat_map(Value::facts);
        let has_data = inputs().any(|fact| self.seems_private(fact.thing));
        // Such calls, as a bundler's `require(42)`, give the same wherever they are made.
        let is_constant = inputs().next().is_some()
            && inputs().all(|fact| matches!(fact.thing, Thing::Text(_) | Thing::Number(_)));

        let mut hasher = FxHasher::default();
        (is_event, known, site.filter(|_| !is_constant)).hash(&mut hasher);
        for value in this.into_iter().chain(arguments.values()) {
            value.facts().for_each(|fact| (fact.thing, fact.known).hash(&mut hasher));
            Name::EMPTY.hash(&mut hasher);
        }
        let mut key = (object, hasher.finish());
        if let Some(&id) = self.contexts.activations.get(&key) {
            return id;
        }

        let is_message = caller.is_some_and(|(_, entry)| entry == Entry::Message);
        let allowance =
            if has_data || is_constant || is_message { GENEROUS_ALLOWANCE } else { ALLOWANCE };
        if self
            .contexts
            .spent
            .get(&(closure.script, closure.function))
            .is_some_and(|it| *it > allowance)
        {
            let site = site.filter(|_| function.size <= SMALL_FUNCTION);
            let mut hasher = FxHasher::default();
            (is_event, has_data, known.is_normal(Subject::Event), site).hash(&mut hasher);
            key.1 = !hasher.finish();
            if let Some(&id) = self.contexts.activations.get(&key) {
                return id;
            }
        }
        let id = self.add_activation(Activation { arguments: arguments.clone(), ..template });
        self.contexts.activations.insert(key, id);
        id
    }

    pub(in crate::flow) fn seems_private(&self, thing: Thing) -> bool {
        match thing {
            Thing::Object(object, _) | Thing::Serialized(object, _) => {
                self.heap.object(object).held_data
            }
            Thing::Flag(_) => true,
            _ => thing.subject().is_some(),
        }
    }

    fn add_activation(&mut self, activation: Activation) -> ActivationId {
        let id = self.activations.len() as ActivationId;
        let Closure { script, function, .. } = activation.closure;
        // Charged at once, since a queued activation has not spent anything yet.
        *self.contexts.spent.entry((script, function)).or_default() += 8;
        self.activations.push(Activation { result: self.heap.new_cell(), ..activation });
        self.heap.worklist.wake(id);
        id
    }
}

impl Activation {
    fn new(closure: Closure) -> Self {
        Self {
            closure,
            caller: None,
            arguments: Arguments::default(),
            is_event: false,
            this: Value::default(),
            known: closure.known,
            result: 0,
            cells: Vec::new(),
            is_waiting: false,
            has_stopped_waiting: false,
            is_running: false,
        }
    }
}
