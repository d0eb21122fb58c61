//! Variables, and the patterns that assign to them.
//!
//! A variable that only its own function uses lives in a register, and has the value that was last
//! assigned on the current path. Any other lives in a cell, and has every value that it ever had.

use super::{Engine, Key};
use crate::flow::heap::{ActivationId, CellId, Kind};
use crate::flow::ir::{
    Assigned, Comparison, Expression, Pattern, UNDECLARED, Variable, VariableIndex,
};
use crate::flow::names::Name;
use crate::flow::summary::{Birth, Deed, Holder, Reading, Slot};
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl<'p> Engine<'p> {
    pub(super) fn read_variable(&mut self, index: VariableIndex, span: Span) -> Value {
        let variable = &self.frame.program.variables[index as usize];
        let value = if let Some((module, name)) = variable.import {
            self.read_import(module, name, span)
        } else if variable.slot == UNDECLARED {
            Thing::Unknown.into()
        } else if let Some(value) = self.register(variable).and_then(|it| it.as_ref()) {
            value.clone()
        } else {
            let owner = self.owner_of(variable);
            let value = self.read_cell(owner, variable);
            if variable.is_captured && variable.is_reassigned {
                let slot =
                    Slot { holder: Holder::Variable(self.cell(owner, variable)), part: None };
                self.note(span, Deed::Reads(slot, Reading::Other));
            }
            match variable.is_captured {
                false if value.is_empty() => Thing::Nothing.into(),
                true if variable.is_reassigned => self.as_mutable(value),
                _ => value,
            }
        };
        value.given(self.frame.known)
    }

    /// Runs `body` where `test` has this outcome. If it is as in `typeof it === "object"`, the
    /// variable is only what fits that meanwhile.
    pub(super) fn narrowed<T>(
        &mut self,
        test: &Expression,
        holds: bool,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (operands, holds) = match test {
            Expression::Not(test) => return self.narrowed(test, !holds, body),
            Expression::Compare(Comparison::Equal, operands) => (&**operands, holds),
            _ => return body(self),
        };
        let ([Expression::TypeOf(operand), Expression::Text(wanted)]
        | [Expression::Text(wanted), Expression::TypeOf(operand)]) = operands
        else {
            return body(self);
        };
        let Expression::Variable(index, _) = **operand else { return body(self) };
        let variable = &self.frame.program.variables[index as usize];
        let whole =
            self.register(variable).filter(|_| !variable.is_reassigned).and_then(|it| it.clone());
        let Some(whole) = whole else { return body(self) };
        let wanted = Thing::Text(self.name(*wanted));
        let fits = |fact: &Fact| {
            self.type_of(&(*fact).into())
                .things()
                .any(|it| it == Thing::Plain || (it == wanted) == holds)
        };
        let part = whole.facts().filter(fits).collect();
        self.frame.registers[variable.slot as usize] = Some(part);
        let result = body(self);
        self.frame.registers[variable.slot as usize] = Some(whole);
        result
    }

    pub(in crate::flow) fn read_cell(&mut self, owner: ActivationId, variable: &Variable) -> Value {
        let cell = self.cell(owner, variable);
        let value = self.heap.read(cell);
        if self.outlives_event(owner) { self.kept(value) } else { self.as_of_now(value) }
    }

    pub(super) fn write_variable(&mut self, index: VariableIndex, value: &Value, span: Span) {
        let variable = &self.frame.program.variables[index as usize];
        if variable.slot == UNDECLARED {
            return;
        }
        if let Some(register) = self.register(variable) {
            *register = Some(value.clone());
        }
        if variable.is_captured || variable.is_reassigned {
            let owner = self.owner_of(variable);
            let cell = self.cell(owner, variable);
            if variable.is_captured && variable.is_reassigned {
                let birth = match self.outlives_event(owner) {
                    true => Birth::Shared,
                    false => Birth::Made(owner, variable.ready_at.max(variable.scope.start)),
                };
                let slot = Slot { holder: Holder::Variable(cell), part: None };
                self.note(span, Deed::Writes(slot, birth, self.change(value)));
            }
            let kept = if self.outlives_event(owner) {
                let kept = self.keep(value, span);
                self.note_latest(&kept, span);
                Some(kept)
            } else {
                self.to_last(value, false).or_else(|| self.keep_at_start(value, owner, span))
            };
            self.heap.write(cell, kept.as_ref().unwrap_or(value));
        }
    }

    pub(super) fn read_global(&mut self, name: Name, span: Span) -> Value {
        let global = self.global_object();
        let value = self.load(&global, &Key::Named(name), span);
        value.given(self.frame.known)
    }

    pub(in crate::flow) fn global_object(&self) -> Value {
        self.reference(self.realms[self.frame.realm as usize].global).into()
    }

    pub(super) fn assign(&mut self, pattern: &'p Pattern, value: &Value, span: Span) {
        match pattern {
            Pattern::Ignore => {}
            Pattern::Variable(index) => self.write_variable(*index, value, span),
            Pattern::Global(symbol) => {
                let global = self.reference(self.realms[self.frame.realm as usize].global);
                self.store_global(self.name(*symbol), value, span);
                self.define(global, &Key::Named(self.name(*symbol)), value, span);
            }
            Pattern::Member(member) => {
                let (object, key) = (self.eval(&member.object), self.eval(&member.key));
                if let (Expression::Member(class), Some(Thing::Text(name))) =
                    (&member.object, key.only())
                    && matches!(class.key, Expression::Text(it) if self.name(it) == Name::PROTOTYPE)
                    && object.only() == Some(Thing::Unknown)
                {
                    self.add_to_unknown_prototype(name, value);
                }
                let picked = self.with_picks(&object, value);
                self.store_all(&object, &key, picked.as_ref().unwrap_or(value), span);
            }
            Pattern::Default(parts) => {
                let (target, default) = &**parts;
                let mut defined: Value =
                    value.facts().filter(|it| it.thing != Thing::Nothing).collect();
                let may_be_missing =
                    |fact| self.truth(fact).is_none() || fact.thing == Thing::Nothing;
                if value.facts().any(may_be_missing) && !value.has_flag() {
                    defined.add_all(&self.eval(default));
                }
                self.assign(target, &defined, span);
            }
            Pattern::Array(array) => {
                for (index, part) in array.parts.iter().enumerate() {
                    let element = self.element_at(value, index, span);
                    self.assign(part, &element, span);
                }
                if let Some(rest) = &array.rest {
                    let elements = self.elements(value, span);
                    let list = self.array_of(&elements, array.at, 0);
                    self.assign(rest, &list, span);
                }
            }
            Pattern::Object(object) => {
                let mut taken = Vec::new();
                for (key, part) in &object.parts {
                    let key = self.eval(key);
                    taken.extend(key.things());
                    let property = self.load_all(value, &key, span);
                    self.assign(part, &property, span);
                }
                if let Some(rest) = &object.rest {
                    let copy = self.allocate(Kind::Plain, object.at, 0);
                    let copy = self.reference(copy);
                    self.copy_properties(copy, value, &taken, span);
                    self.assign(rest, &copy.into(), span);
                }
            }
        }
    }

    /// The value that a compound assignment starts from.
    pub(super) fn read_target(&mut self, target: &'p Pattern, span: Span) -> Value {
        match target {
            Pattern::Variable(index) => self.read_variable(*index, span),
            Pattern::Global(symbol) => self.read_global(self.name(*symbol), span),
            Pattern::Member(member) => self.member(member),
            _ => Value::default(),
        }
    }

    /// After a jump, a variable may have any value that it ever had.
    pub(super) fn forget(&mut self, assigned: &Assigned) {
        for variable in self.registers_in(assigned) {
            let old = self.frame.registers[variable.slot as usize].take();
            // A counter will not stay at its first value. Saying so now saves an evaluation.
            if old.is_some_and(|old| matches!(old.only(), Some(Thing::Number(_)))) {
                let cell = self.cell(self.frame.activation, variable);
                self.heap.write(cell, &Fact::new(Thing::Plain, self.frame.known).into());
            }
        }
    }

    pub(super) fn save(&self, assigned: &Assigned) -> Vec<(usize, Option<Value>)> {
        let mut slots: Vec<_> = self.registers_in(assigned).map(|it| it.slot as usize).collect();
        slots.sort_unstable();
        slots.dedup();
        slots.into_iter().map(|slot| (slot, self.frame.registers[slot].clone())).collect()
    }

    fn registers_in(&self, assigned: &Assigned) -> impl Iterator<Item = &'p Variable> + use<'p> {
        let program = self.frame.program;
        let indices =
            &self.frame.function.assignments[assigned.start as usize..assigned.end as usize];
        let variables = indices.iter().map(|index| &program.variables[*index as usize]);
        variables.filter(|variable| !variable.is_captured && variable.slot != UNDECLARED)
    }

    /// A captured variable has one too, in its own function, if it never changes.
    fn register(&mut self, variable: &Variable) -> Option<&mut Option<Value>> {
        let is_own =
            || self.activations[self.frame.activation as usize].closure.function == variable.owner;
        let has_one = !variable.is_captured || (!variable.is_reassigned && is_own());
        self.frame.registers.get_mut(variable.slot as usize).filter(|_| has_one)
    }

    fn owner_of(&self, variable: &Variable) -> ActivationId {
        let mut id = self.frame.activation;
        loop {
            let closure = &self.activations[id as usize].closure;
            match closure.scope {
                Some(outer) if closure.function != variable.owner => id = outer,
                _ => return id,
            }
        }
    }

    fn cell(&mut self, owner: ActivationId, variable: &Variable) -> CellId {
        let (cells, slot) = (&mut self.activations[owner as usize].cells, variable.slot as usize);
        if cells.len() <= slot {
            cells.resize(slot + 1, None);
        }
        *cells[slot].get_or_insert_with(|| self.heap.new_cell())
    }
}
