//! Expressions.

use super::Engine;
use super::copying::Remake;
use crate::flow::heap::{Closure, Kind};
use crate::flow::ir::{
    Argument, Assign, AssignOperator, Branch, Comparison, Expression, FunctionIndex, Member,
    Pattern,
};
use crate::flow::limits::FACTS_WHEN_CUT_DOWN;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl<'p> Engine<'p> {
    pub(super) fn eval(&mut self, expression: &'p Expression) -> Value {
        if self.must_stop() {
            return Value::default();
        }
        let value = self.eval_once(expression);
        let value = self.with_matches(value);
        self.steps += 1 + value.len() as u64 / 2;
        if value.len() > FACTS_WHEN_CUT_DOWN && self.is_overdue() {
            let kept = self.essence(&value);
            if kept.things().any(Thing::is_lost) {
                self.note_omission();
            }
            return kept;
        }
        value
    }

    /// What an evaluation that is running late goes on with: the private part, and a sample.
    fn essence(&self, value: &Value) -> Value {
        let mut room = [1, FACTS_WHEN_CUT_DOWN];
        let is_kept = |fact: &Fact| match fact.thing {
            thing if thing.is_lost() => true,
            Thing::Text(_)
            | Thing::Pattern(_)
            | Thing::Number(_)
            | Thing::Api(_)
            | Thing::Object(..)
            | Thing::Serialized(..) => {
                let room = &mut room[usize::from(self.seems_private(fact.thing))];
                room.checked_sub(1).inspect(|left| *room = *left).is_some()
            }
            _ => true,
        };
        let (kept, dropped): (Vec<_>, Vec<_>) = value.facts().partition(is_kept);
        let mut kept = Value::from_iter(kept);
        kept.extend((!dropped.is_empty()).then(|| Fact::new(Thing::Plain, value.implied())));
        kept.extend(dropped.into_iter().filter(|it| it.thing > Thing::Unknown).map(Fact::widened));
        kept
    }

    #[inline]
    fn eval_once(&mut self, expression: &'p Expression) -> Value {
        match expression {
            Expression::Nothing => self.value(Thing::Nothing),
            Expression::Bool(truth) => self.value(Thing::Bool(*truth)),
            Expression::Number(number) => self.value(Thing::Number(*number)),
            Expression::Text(symbol) => self.value(Thing::Text(self.name(*symbol))),
            Expression::Plain => self.value(Thing::Plain),
            Expression::Unknown => self.value(Thing::Unknown),
            Expression::Caught => self.caught(),
            Expression::Variable(index, span) => self.read_variable(*index, *span),
            Expression::Global(symbol, span) => self.read_global(self.name(*symbol), *span),
            Expression::Modelled(path) => self.value(Thing::Api(self.name(*path))),
            Expression::GlobalObject => self.global_object(),
            Expression::Function(index) => self
                .library_function(&self.frame.program.functions[*index as usize])
                .unwrap_or_else(|| self.closure(*index).into()),
            Expression::Array(at, items) => self.array(*at, items),
            Expression::Object(at, properties) => {
                let object = self.allocate(Kind::Plain, *at, 0);
                let (span, value) = (Span { start: *at, end: *at }, self.reference(object).into());
                self.define_all(self.reference(object), properties, span);
                if !self.context().is_shared() && self.heap.has(object, Name::METHODS) {
                    self.vue_component(&value, span);
                }
                value
            }
            Expression::Class(class) => self.class(class),
            Expression::Member(member) => self.member(member),
            Expression::Call(call) => {
                self.capping(call.is_capping, |this| this.call_expression(call))
            }
            Expression::Assign(assign) => self.assignment(assign),
            Expression::Delete(member) => {
                let (object, key) = (self.eval(&member.object), self.eval(&member.key));
                self.remove(&object, &key, member.span);
                self.value(Thing::Plain)
            }
            Expression::Has(member) => {
                let (key, object) = (self.eval(&member.key), self.eval(&member.object));
                self.has_property(&object, &key, member.span)
            }
            Expression::Not(operand) => {
                let operand = self.eval(operand);
                self.not(&operand)
            }
            Expression::TypeOf(operand) => {
                let operand = self.eval(operand);
                self.type_of(&operand)
            }
            Expression::Compare(comparison, operands) => {
                let (left, right) = (self.eval(&operands[0]), self.eval(&operands[1]));
                if matches!(comparison, Comparison::Equal) {
                    self.note_match(&left, &right);
                }
                self.compare(*comparison, &left, &right)
            }
            Expression::Concatenate(parts) => self.concatenate(parts),
            Expression::Compute(operands) => {
                let operands: Vec<_> = operands.iter().map(|operand| self.eval(operand)).collect();
                self.note_counting(&operands);
                self.computed_from(&operands)
            }
            Expression::Logical(logical) => self.logical(logical),
            Expression::Conditional(branch) => self.conditional(branch),
            Expression::Sequence(parts) => {
                parts.iter().fold(Value::default(), |_, it| self.eval(it))
            }
            Expression::Await(operand) => {
                let operand = self.eval(operand);
                self.wait_for(&operand)
            }
            Expression::Yield(operand, delegates) => {
                let operand = self.eval(operand);
                if self.frame.function.is_generator {
                    let generator = self.coroutine();
                    let yielded = match delegates {
                        true => self.elements(&operand, Span::default()),
                        false => operand.clone(),
                    };
                    self.heap.set(generator, Name::ENTRIES, &yielded);
                    // What any other `yield` is sent is, by convention, what its operand resolves to.
                    if operand.things().all(|it| it == Thing::Nothing || it.is_constant()) {
                        let sent = self.names.of("sent");
                        return self.heap.get(generator, sent).or(&operand);
                    }
                }
                self.wait_for(&operand)
            }
            Expression::Import(at, address) => {
                let address = self.eval(address);
                let namespace = self.import(&address);
                self.promise_of(&namespace, *at)
            }
        }
    }

    pub(super) fn member(&mut self, member: &'p Member) -> Value {
        let (object, key) = (self.eval(&member.object), self.eval(&member.key));
        let mut value = self.load_all(&object, &key, member.span);
        if member.is_optional {
            value.extend(object.facts().filter(|fact| fact.thing == Thing::Nothing));
        }
        value
    }

    pub(super) fn closure(&mut self, function: FunctionIndex) -> Fact {
        let (script, realm, known) = (self.frame.script, self.frame.realm, self.frame.known);
        let closure =
            Closure { script, function, realm, scope: Some(self.frame.activation), known };
        let object = self.allocate(Kind::Closure(closure), function, u32::MAX);
        if let Kind::Closure(earlier) = &mut self.heap.object_mut(object).kind
            && !known.includes(earlier.known)
        {
            earlier.known = earlier.known & known;
            // Its callers depend on this hidden property, and so call it again.
            self.heap.set(object, Name::INNER, &Thing::Number(i32::from(known.bits())).into());
        }
        self.reference(object)
    }

    /// What comes of an operator or a string method: private if any operand is.
    pub(in crate::flow) fn computed_from(&self, operands: &[Value]) -> Value {
        // An array shows its contents when it is made a string, and so may an object of the browser's.
        self.made_from(operands, |kind| {
            kind == Kind::Array || (kind.is_open() && !kind.is_stored())
        })
    }

    /// What comes of code that may read all that is in the objects among its operands.
    pub(in crate::flow) fn serialized(&self, operands: &[Value]) -> Value {
        self.made_from(operands, |kind| !kind.is_function() && !matches!(kind, Kind::Global(_)))
    }

    fn made_from(&self, operands: &[Value], is_read: fn(Kind) -> bool) -> Value {
        let mut result = Value::default();
        for fact in operands.iter().flat_map(Value::facts) {
            result.extend(match fact.thing {
                Thing::Private(_) | Thing::Serialized(..) => Some(fact.becomes(fact.thing)),
                Thing::Host(shape, subject) if shape.data(self.target.browser).is_some() => {
                    fact.becomes(Thing::Private(subject)).given(fact.known)
                }
                Thing::Object(object, subject) if is_read(self.heap.kind(object)) => {
                    Some(fact.becomes(Thing::Serialized(object, subject)))
                }
                _ => None,
            });
        }
        result.add(Fact::new(Thing::Plain, self.frame.known));
        result
    }

    fn conditional(&mut self, branch: &'p Branch<Expression>) -> Value {
        let test = self.eval(&branch.test);
        let mut result = Value::default();
        let Some(paths) = self.paths(test) else { return result };
        self.either(paths, &branch.assigned, |this, holds| {
            let arm = if holds { &branch.then } else { &branch.otherwise };
            let value = this.narrowed(&branch.test, holds, |this| this.eval(arm));
            result.add_all(&value.given(this.frame.known));
            true
        });
        result
    }

    fn assignment(&mut self, assign: &'p Assign) -> Value {
        let mut value = self.eval(&assign.value);
        if let (AssignOperator::Initialize, Pattern::Member(member)) =
            (assign.operator, &assign.target)
        {
            let (object, key) = (self.eval(&member.object), self.eval(&member.key));
            self.initialize(&object, &key, &value, assign.span);
            return value;
        }
        let is_named = !matches!(&assign.target, Pattern::Member(it) if !matches!(it.key, Expression::Text(_)));
        let remake = self.frame.is_event.then(|| self.remake(assign)).flatten();
        if assign.operator == AssignOperator::Replace {
            let old = |this: &mut Self| {
                this.without_noting(|this| this.read_target(&assign.target, assign.span))
            };
            if self.frame.is_event && is_named && self.is_empty_collection(&assign.value) {
                let old = old(self);
                self.empty(&old, &value);
                self.note_stored_removal(&old, assign.span);
            } else if (remake == Some(Remake::Filtered) || self.takes_a_local_copy(assign))
                && self.is_on_closing()
            {
                let old = old(self);
                self.replace_on_closing(&old, &value, assign.span);
            }
        } else {
            let old = self.read_target(&assign.target, assign.span);
            value = match assign.operator {
                AssignOperator::Combine => {
                    let parts = [old, value];
                    self.note_counting(&parts);
                    self.with_pieces(self.computed_from(&parts), &parts)
                }
                _ => value.or(&old.facts().filter(|fact| fact.thing != Thing::Nothing).collect()),
            };
        }
        self.frame.is_extending = remake == Some(Remake::Extended);
        self.assign(&assign.target, &value, assign.span);
        self.frame.is_extending = false;
        value
    }

    fn array(&mut self, at: u32, items: &'p [Argument]) -> Value {
        let items = self.arguments(items, Span { start: at, end: at });
        self.array_of_arguments(&items, at, 0)
    }
}
