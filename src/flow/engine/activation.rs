//! An activation is one function together with one class of calls to it. This is what it is to
//! call one, and to evaluate one.

use std::rc::Rc;

use super::condition::join_ways;
use super::{Arguments, Engine, Frame};
use crate::flow::heap::{ActivationId, CellId, Closure, Kind, ObjectId};
use crate::flow::ir::Function;
use crate::flow::known::Known;
use crate::flow::limits::{MAX_CALL_DEPTH, SHARE, SHARE_PER_EXPRESSION};
use crate::flow::names::Name;
use crate::flow::summary::{Act, Deed};
use crate::flow::trail::Site;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

pub(in crate::flow) struct Activation {
    pub(in crate::flow) closure: Closure,
    /// The first call.
    pub(in crate::flow) caller: Option<(Site, Entry)>,
    pub(in crate::flow) arguments: Arguments,
    pub(in crate::flow) is_event: bool,
    /// Whether it stands for calls whose arguments differ, since its function has used up its allowance.
    pub(in crate::flow) is_merged: bool,
    /// Start-up led to it, but it may run at any later time.
    is_delayed: bool,
    /// `None` unless plain calls lead here from a top level. It counts the calls of small functions
    /// since the last function that was called for the first time.
    pub(super) helper_depth: Option<u8>,
    pub(super) this: Value,
    pub(super) known: Known,
    pub(in crate::flow) result: CellId,
    /// The cells of its variables, by slot, for those that need one.
    pub(super) cells: Vec<Option<CellId>>,
    pub(super) is_waiting: bool,
    pub(super) has_stopped_waiting: bool,
    /// What its last evaluation did.
    pub(in crate::flow) acts: Vec<Act>,
    /// Whether that evaluation left something out.
    pub(super) is_partial: bool,
    is_running: bool,
    spent: u64,
}

/// How a function comes to be called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    Call,
    /// By a built-in, at once, as `map` does.
    Callback,
    /// By a promise or an API, once, as part of the same event.
    Answer,
    /// At any later time, by code that the analysis does not see.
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
    /// The method that each call names, which is empty if it names none.
    pub(in crate::flow) methods: Vec<(Span, Name)>,
    /// The calls that spread a list into their arguments.
    pub(in crate::flow) forwarding: Vec<Span>,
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
        if entry == Entry::Event && is_shared && !self.target.is_split {
            // A test made while the listener was added says nothing of the events to come.
            known = known.settings();
        }
        let is_event = !is_shared || self.frame.is_event || entry.starts_event();
        let template = Activation {
            caller: Some((self.site(span), entry)),
            is_event,
            known,
            ..Activation::new(closure)
        };
        let id = self.activation_for(object, template, this, arguments);

        let is_delayed = !is_event
            && (entry == Entry::Later
                || self.activations[self.frame.activation as usize].is_delayed);
        let activation = &mut self.activations[id as usize];
        let grew = activation.arguments.add_all(arguments)
            | activation.this.add_all(this)
            | (is_delayed && !std::mem::replace(&mut activation.is_delayed, true));
        if grew || !known.includes(activation.known) {
            activation.known = activation.known & known;
            self.heap.worklist.wake(id);
        }
        let is_due = matches!(entry, Entry::Call | Entry::Callback | Entry::Message);
        let (is_running, result) = (activation.is_running, activation.result);
        if is_due
            && !is_running
            && self.frame.depth < MAX_CALL_DEPTH
            && self.has_stack_for_call()
            && self.heap.worklist.take_early(id)
        {
            self.evaluate(id, None);
        }
        self.note(span, Deed::Calls(id, entry));
        if !entry.starts_event() {
            self.adopt_picks(id);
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

    pub(in crate::flow) fn inspect(&mut self, activation: ActivationId) -> Rc<Inspection> {
        if let Some(known) = self.inspections.get(&activation) {
            return known.clone();
        }
        let inspection = self.evaluate(activation, Some(Inspection::default())).unwrap_or_default();
        self.inspections.entry(activation).or_insert(inspection.into()).clone()
    }

    pub(super) fn evaluate(
        &mut self,
        id: ActivationId,
        inspection: Option<Inspection>,
    ) -> Option<Inspection> {
        if inspection.is_none() && !self.may_run(self.activations[id as usize].closure.script) {
            return None;
        }
        let activation = &mut self.activations[id as usize];
        (activation.is_running, activation.is_waiting) = (true, false);
        if self.is_noting {
            activation.acts.clear();
            activation.is_partial = false;
        }
        let Activation { closure, known, is_event, result, .. } = *activation;
        let is_first = activation.is_first();
        let (this, arguments) = (activation.this.clone(), activation.arguments.clone());
        let function = self.function_of(closure);
        let size = u64::from(function.size);
        let share = match self.is_thorough() {
            true => u64::MAX / 2,
            false => size + ((SHARE + SHARE_PER_EXPRESSION * size) >> (self.pressure(closure) / 2)),
        };
        let frame = Frame {
            activation: id,
            script: closure.script,
            realm: closure.realm,
            known,
            is_event,
            is_first,
            inspection,
            function,
            registers: vec![None; function.variables.len()],
            depth: self.frame.depth + 1,
            deadline: self.steps + share,
            ..Frame::idle(self.program(closure.script)?)
        };
        self.charge_script();
        let outer = std::mem::replace(&mut self.frame, frame);
        let outer_reader = std::mem::replace(&mut self.heap.reader, id);
        let (steps, spent_by_callees) = (self.steps, std::mem::take(&mut self.callee_steps));

        let is_top_level = closure.scope.is_none();
        if is_top_level {
            self.load_imports();
        }
        self.bind_parameters(&this, &arguments);
        if self.execute_all(&function.body) {
            self.add_result(self.value(Thing::Nothing));
        }
        self.frame.known = known;
        if is_top_level {
            self.publish_exports();
        }
        let returned = self.returned();
        self.heap.write(result, &returned);

        let spent = self.steps - steps;
        let own = spent - self.callee_steps;
        self.contexts.charge(closure, own);
        self.realms[closure.realm as usize].spent += own;
        self.charge_script();
        self.activations[id as usize].spent += own;
        if self.activations[id as usize].spent > share {
            self.heap.worklist.tire(id);
        }
        self.callee_steps = spent_by_callees + spent;
        self.activations[id as usize].is_running = false;
        if self.activations[id as usize].is_waiting || !self.is_within_budget() {
            self.note_omission();
        }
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

    pub(super) fn add_result(&mut self, value: Value) {
        self.frame.result = join_ways(std::mem::take(&mut self.frame.result), value);
    }

    fn returned(&mut self) -> Value {
        let result = std::mem::take(&mut self.frame.result);
        let function = self.frame.function;
        if let Some(library) = self.library_returns(function) {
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

    pub(in crate::flow) fn seems_private(&self, thing: Thing) -> bool {
        match thing {
            Thing::Object(object, _) | Thing::Serialized(object, _) => {
                self.heap.object(object).held_data
            }
            Thing::Flag(_) => true,
            _ => thing.subject().is_some(),
        }
    }

    pub(super) fn add_activation(&mut self, activation: Activation) -> ActivationId {
        let id = self.activations.len() as ActivationId;
        // Charged at once, since a queued activation has not spent anything yet.
        self.contexts.charge(activation.closure, 8);
        self.activations.push(Activation { result: self.heap.new_cell(), ..activation });
        self.heap.worklist.wake(id);
        id
    }
}

impl Entry {
    pub(in crate::flow) fn starts_event(self) -> bool {
        matches!(self, Self::Timer | Self::Event | Self::Message)
    }
}

impl Activation {
    pub(in crate::flow) fn is_first(&self) -> bool {
        !self.is_event && !self.is_delayed
    }

    fn new(closure: Closure) -> Self {
        Self {
            closure,
            caller: None,
            arguments: Arguments::default(),
            is_event: false,
            is_merged: false,
            is_delayed: false,
            helper_depth: closure.scope.is_none().then_some(0),
            this: Value::default(),
            known: closure.known,
            result: 0,
            cells: Vec::new(),
            is_waiting: false,
            has_stopped_waiting: false,
            acts: Vec::new(),
            is_partial: true,
            is_running: false,
            spent: 0,
        }
    }
}
