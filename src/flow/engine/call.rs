//! Calls: finding what is called, and with what.

use super::{Arguments, Engine, Entry, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::ir::{Argument, Call, Expression};
use crate::flow::limits::{GRACE, MAX_NESTING};
use crate::flow::names::Name;
use crate::flow::summary::{Deed, Effect};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::{Context, pure};
use crate::script::Span;

impl<'p> Engine<'p> {
    pub(super) fn call_expression(&mut self, call: &'p Call) -> Value {
        let (target, key) = match &call.callee {
            Expression::Member(member) if call.this.is_none() && !call.is_new => {
                (self.eval(&member.object), Some(self.eval(&member.key)))
            }
            callee => (self.eval(callee), None),
        };
        if self.frame.inspection.is_some() {
            self.note_method(call);
        }
        let this = match (&call.this, &call.callee) {
            (Some(this), _) => self.eval(this),
            // Outside strict mode, this is a way to get at the global object.
            (None, Expression::Function(_)) => self.global_object().or(&Thing::Nothing.into()),
            (None, _) => Thing::Nothing.into(),
        };
        let mut arguments = self.arguments(&call.arguments, call.span);
        for argument in &mut arguments.positional {
            let Some(settled) = self.settled(std::mem::take(argument)) else {
                return Value::default();
            };
            self.note_escape(&settled);
            *argument = settled;
        }
        let Some(target) = self.settled(target) else { return Value::default() };

        if matches!(
            self.activations[self.frame.activation as usize].caller,
            Some((_, Entry::Message))
        ) {
            self.note(call.span, Deed::Passes);
        }
        if matches!(call.callee, Expression::Global(name, _) if self.names.text(self.name(name)) == "clearTimeout")
        {
            self.note(call.span, Deed::Cancels);
        }
        if !self.is_understood(call, &target) {
            self.note_effect(call.span, Effect::Unknown);
        }

        if call.this.is_some() && matches!(call.callee, Expression::Variable(..)) {
            self.call_builtin_parent(&target, &this, &arguments, call.span);
        }

        let mut result = match key.map(|key| self.settled(key)) {
            Some(Some(key)) if call.is_optional && self.lacks(&target, &key, call.span) => {
                self.value(Thing::Nothing)
            }
            Some(Some(key)) => self.call_methods(&target, &key, &arguments, call.span),
            Some(None) => return Value::default(),
            None if call.is_new => self.construct(&target, &target, &arguments, call.span),
            None => self.call(&target, &this, &arguments, call.span, Entry::Call),
        };
        // A function that only checks, and throws, returns only where its check holds.
        if !result.is_empty() && result.things().all(|thing| thing == Thing::Nothing) {
            self.frame.known |= result.implied().for_callee();
        }
        if call.is_optional {
            result.extend(target.facts().filter(|fact| fact.thing == Thing::Nothing));
        }
        if let [Argument { value: Expression::Text(name), .. }] = &*call.arguments {
            result = self.as_setting(self.name(*name), result);
        }
        result.given(self.frame.known)
    }

    /// Whether `objects` are all literals that have no such property, as in `options.onDone?.()`.
    fn lacks(&mut self, objects: &Value, key: &Value, span: Span) -> bool {
        let is_literal = |it| self.heap.kind(it) == Kind::Plain && !self.heap.has(it, Name::PARENT);
        objects.things().all(|it| it.object().is_some_and(is_literal))
            && self.load_all(objects, key, span).things().all(|it| it == Thing::Nothing)
    }

    /// Whether all that `call` may be of is known, as far as its `target` tells: the receiver of a
    /// method, or else the callee. The models speak for the methods that they are asked about.
    fn is_understood(&self, call: &Call, target: &Value) -> bool {
        let name = |symbol| &**self.names.text(self.name(symbol));
        let is_vague = |thing| match thing {
            Thing::Object(object, _) => self.heap.kind(object).is_open(),
            thing => matches!(thing, Thing::Unknown | Thing::Plain),
        };
        match &call.callee {
            Expression::Global(global, _) if pure::is_function(name(*global)) => true,
            Expression::Member(member) if call.this.is_none() && !call.is_new => {
                let is_pure =
                    matches!(member.key, Expression::Text(it) if pure::is_method(name(it)));
                is_pure || member.is_optional || target.things().any(|it| it != Thing::Nothing)
            }
            Expression::Member(member) if let Expression::Global(root, _) = member.object => {
                pure::is_function(name(root)) || !target.things().any(is_vague)
            }
            _ => !target.things().any(is_vague),
        }
    }

    fn note_method(&mut self, call: &Call) {
        let method = match &call.callee {
            Expression::Member(member) if let Expression::Text(name) = member.key => {
                self.name(name)
            }
            _ => Name::EMPTY,
        };
        let forwards = call.arguments.iter().any(|it| it.is_spread);
        self.frame.inspection.iter_mut().for_each(|it| {
            it.methods.push((call.span, method));
            it.forwarding.extend(forwards.then_some(call.span));
        });
    }

    pub(super) fn arguments(&mut self, written: &'p [Argument], span: Span) -> Arguments {
        let mut arguments = Arguments::default();
        for argument in written {
            let value = self.eval(&argument.value);
            let added =
                if argument.is_spread { self.spread(&value, span) } else { Arguments::of([value]) };
            arguments.append(added);
        }
        arguments
    }

    pub(in crate::flow) fn call(
        &mut self,
        callee: &Value,
        this: &Value,
        arguments: &Arguments,
        span: Span,
        entry: Entry,
    ) -> Value {
        self.nested(|engine| {
            let mut answers = Answers::default();
            for fact in callee.facts() {
                let answer = engine.call_fact(fact, this, arguments, span, entry);
                match fact.thing.object().map(|it| engine.heap.kind(it)) {
                    Some(Kind::Closure(_)) => answers.definite.absorb(answer),
                    _ => answers.add(answer),
                }
            }
            answers.into_value()
        })
    }

    /// Calls the functions among `callbacks` for a built-in, which passes over anything else.
    pub(in crate::flow) fn call_back(
        &mut self,
        callbacks: &Value,
        arguments: impl IntoIterator<Item = Value>,
        span: Span,
        entry: Entry,
    ) -> Value {
        let functions = self.functions_in(callbacks);
        self.call(&functions, &Thing::Unknown.into(), &Arguments::of(arguments), span, entry)
    }

    /// Calls what is assigned to a property such as `onload` of `target`, which is its `this`.
    pub(in crate::flow) fn call_handlers(
        &mut self,
        handlers: &Value,
        target: Fact,
        event: Value,
        span: Span,
    ) {
        let handlers = self.functions_in(handlers);
        self.call(&handlers, &target.into(), &Arguments::of([event]), span, Entry::Later);
    }

    pub(in crate::flow) fn functions_in(&self, value: &Value) -> Value {
        let is_function = |fact: &Fact| match fact.thing {
            Thing::Object(object, _) => self.heap.kind(object).is_function(),
            thing => matches!(thing, Thing::Api(_)),
        };
        value.facts().filter(is_function).collect()
    }

    /// `new callee(…)`, for an instance of `class`.
    pub(in crate::flow) fn construct(
        &mut self,
        callee: &Value,
        class: &Value,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let mut result = Value::default();
        for fact in callee.facts() {
            let constructor = match fact.thing {
                Thing::Nothing => continue,
                Thing::Object(object, _) if self.heap.kind(object) == Kind::Bound => {
                    let made = self.nested(|this| match this.unbound(fact, arguments, span) {
                        Some((target, _, all)) => this.construct(&target, &target, &all, span),
                        None => Value::default(),
                    });
                    result.add_all(&made);
                    continue;
                }
                Thing::Object(object, _) if self.heap.kind(object).is_function() => object,
                _ => {
                    result.add_all(&self.construct_builtin(fact, arguments, span));
                    continue;
                }
            };
            let instance = self.allocate(Kind::Plain, span.start, constructor.wrapping_add(16));
            let instance = Value::from(self.reference(instance));
            let class = if class.only() == callee.only() { &fact.into() } else { class };
            let prototype = self.load(class, &Key::Named(Name::PROTOTYPE), span);
            self.set_parent(&instance, &prototype);
            let returned = self.call(&fact.into(), &instance, arguments, span, Entry::Call);
            let is_object = |fact: &Fact| matches!(fact.thing, Thing::Object(..) | Thing::Api(_));
            result.extend(returned.facts().filter(is_object));
            if returned.is_empty() || !returned.facts().all(|fact| is_object(&fact)) {
                result.add_all(&instance);
            }
        }
        result
    }

    /// Runs a model that calls back into the engine, unless too many already have.
    pub(in crate::flow) fn nested(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        // Merged values can make one call stand for thousands.
        let is_overdue = self.steps - self.callee_steps > self.frame.deadline.saturating_add(GRACE);
        if self.frame.nesting >= if is_overdue { 1 } else { MAX_NESTING }
            || !self.may_run(self.frame.script)
        {
            // Past the usual depth, only a function that seems to wrap itself is left.
            if is_overdue {
                self.cut_short()
            } else {
                self.note_omission()
            }
            return Value::default();
        }
        self.steps += 1;
        self.frame.nesting += 1;
        let result = body(self);
        self.frame.nesting -= 1;
        if self.frame.nesting == 0 {
            self.frame.unwrapped.clear();
        }
        result
    }

    fn call_methods(
        &mut self,
        receivers: &Value,
        key: &Value,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let mut answers = Answers::default();
        for key in self.keys(key) {
            for receiver in receivers.holders().filter(|fact| fact.thing != Thing::Nothing) {
                answers.add(self.call_method(receiver, &key, arguments, span));
            }
        }
        answers.into_value()
    }

    fn call_method(
        &mut self,
        receiver: Fact,
        key: &Key,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        if matches!(key, Key::Named(name) if self.names.text(*name) == "setState")
            && self.context() != Context::Background
        {
            self.set_state(&receiver.into(), &arguments.get(0), span);
        }
        if let Key::Named(name) = *key
            && receiver.thing.object().is_none()
            && self.assigns(name)
            && !pure::is_method(self.names.text(name))
        {
            let answer = self.call_added_method(receiver, name, arguments, span);
            if !answer.is_empty() {
                return answer.or(&self.call_own_method(receiver, key, arguments, span));
            }
        }
        self.call_own_method(receiver, key, arguments, span)
    }

    fn call_own_method(
        &mut self,
        receiver: Fact,
        key: &Key,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let this = Value::from(receiver);
        let method = match (receiver.thing, key) {
            (Thing::Object(object, _), Key::Named(name)) => match self.heap.kind(object) {
                Kind::Map | Kind::Promise | Kind::Channel => None,
                Kind::Global(_) | Kind::Proxy => Some(self.load(&this, key, span)),
                _ => self.find_method(receiver, object, *name, span),
            },
            (Thing::Api(api), Key::Named(name))
                if matches!(&**self.names.text(*name), "call" | "apply" | "bind")
                    && self.names.text(api) != "Reflect" =>
            {
                None
            }
            // As in `this[message.command](message)`.
            (Thing::Object(object, _), Key::Any) => {
                let prototypes = self.heap.get(object, Name::PARENT);
                Some(self.load(&this.clone().or(&prototypes), key, span))
            }
            (Thing::Object(..) | Thing::Api(_), _) => Some(self.load(&this, key, span)),
            _ => None,
        };
        match (method, key) {
            (Some(method), _) => {
                let is_global = matches!(receiver.thing, Thing::Object(it, _) if matches!(self.heap.kind(it), Kind::Global(_)));
                let is_pure = if is_global { pure::is_function } else { pure::is_method };
                if !matches!(key, Key::Named(it) if is_pure(self.names.text(*it)))
                    && method.things().any(|it| it == Thing::Unknown)
                {
                    self.note_effect(span, Effect::Unknown);
                }
                self.call(&method, &this, arguments, span, Entry::Call)
            }
            (None, Key::Named(name)) => self.builtin_method(receiver, *name, arguments, span),
            (None, _) => self.builtin_method(receiver, Name::EMPTY, arguments, span),
        }
    }

    /// `None` unless the extension's own code has given the object something to call.
    fn find_method(
        &mut self,
        receiver: Fact,
        object: ObjectId,
        name: Name,
        span: Span,
    ) -> Option<Value> {
        let found = self.lookup(receiver, object, name, span);
        let is_callable = |thing: Thing| match thing {
            Thing::Object(object, _) => self.heap.kind(object).is_function(),
            thing => matches!(thing, Thing::Api(_) | Thing::Unknown),
        };
        let has_method = found.things().any(is_callable);
        has_method.then_some(found)
    }

    /// What a call of a bound function comes to: the function, its `this` and all its arguments.
    fn unbound(
        &mut self,
        callee: Fact,
        arguments: &Arguments,
        span: Span,
    ) -> Option<(Value, Value, Arguments)> {
        // Merged values can make it seem that a function is bound to itself.
        let object = callee.thing.object().filter(|it| !self.frame.unwrapped.contains(it))?;
        self.frame.unwrapped.push(object);
        let target = self.heap.get(object, Name::INNER).given(callee.path());
        let bound = self.spread(&callee.into(), span);
        let mut all = bound.skip(1);
        all.append(arguments.clone());
        Some((target, bound.get(0), all))
    }

    fn call_fact(
        &mut self,
        callee: Fact,
        this: &Value,
        arguments: &Arguments,
        span: Span,
        entry: Entry,
    ) -> Value {
        let (object, subject) = match callee.thing {
            _ if self.has_given_up() => return Value::default(),
            thing if thing.is_lost() => {
                self.record.give_to_lost(self.site(span), &arguments.all());
                return self.call_unknown(&callee.into(), arguments, span);
            }
            Thing::Object(object, subject) => (object, subject),
            // As in `(tab.incognito ? storage.session : storage.local).set(…)`.
            Thing::Api(api) if !self.frame.known.includes(callee.path()) => {
                let given = |value: &Value| value.clone().given(callee.path());
                let arguments = Arguments {
                    more: given(&arguments.more),
                    ..Arguments::of(arguments.positional.iter().map(given))
                };
                let outer = self.frame.known;
                self.frame.known |= callee.path();
                let result = self.call_api(api, this, &arguments, span);
                self.frame.known = outer;
                return result;
            }
            Thing::Api(api) => return self.call_api(api, this, arguments, span),
            Thing::Node(_) => return self.builtin_method(callee, Name::EMPTY, arguments, span),
            Thing::Unknown => return self.call_unknown(&Value::default(), arguments, span),
            // Unknown code has made a function of this data.
            Thing::Private(_) | Thing::Serialized(..) => {
                return self.call_unknown(&callee.into(), arguments, span);
            }
            _ => return Value::default(),
        };
        match self.heap.kind(object) {
            Kind::Closure(closure) => {
                self.heap.get(object, Name::INNER);
                self.call_black_box(self.function_of(closure), arguments, span)
                    .unwrap_or_else(|| self.enter((callee, closure), this, arguments, span, entry))
            }
            Kind::Bound => match self.unbound(callee, arguments, span) {
                Some((target, this, all)) => self.call(&target, &this, &all, span, entry),
                None => Value::default(),
            },
            Kind::Resolver(promise) => {
                self.note(
                    span,
                    Deed::Settles(self.birth(callee.becomes(Thing::Object(promise, subject)))),
                );
                // As when start-up sleeps in a loop, or waits for an event.
                let is_later = self.frame.is_event || entry.starts_event();
                if is_later && self.heap.object(promise).is_lasting {
                    self.let_start_up_meet_events();
                }
                self.resolve(promise, &arguments.get(0).given(self.frame.known));
                self.value(Thing::Nothing)
            }
            Kind::Post(channel) => self.post(channel, arguments, span),
            Kind::Open { .. } => self.call_unknown(&callee.into(), arguments, span),
            Kind::Proxy => self.call_through_proxy(callee, this, arguments, span, entry),
            _ => Value::default(),
        }
    }
}

/// The results of the functions that one call may be of.
#[derive(Default)]
struct Answers {
    definite: Value,
    /// From callees that the analysis has lost track of.
    vague: Value,
}

impl Answers {
    fn add(&mut self, answer: Value) {
        let is_vague = answer
            .things()
            .all(|thing| matches!(thing, Thing::Plain | Thing::Unknown) || thing.is_lost());
        if is_vague { &mut self.vague } else { &mut self.definite }.absorb(answer);
    }

    /// Beside a function that answers with a witness, the vague ones are taken to be that one.
    fn into_value(self) -> Value {
        if self.definite.has_flag() { self.definite } else { self.definite.or(&self.vague) }
    }
}
