//! Statements. Each returns whether the code after it can be reached.

use super::Engine;
use crate::flow::heap::Kind;
use crate::flow::ir::{Assigned, Branch, Each, Over, State, Statement, Switch, Try};
use crate::flow::known::Known;
use crate::flow::limits::MAX_SIZE_FOR_ROUNDS;
use crate::flow::names::Name;
use crate::flow::value::{Thing, Value};

impl<'p> Engine<'p> {
    pub(super) fn execute_all(&mut self, statements: &'p [Statement]) -> bool {
        statements.iter().all(|statement| self.execute(statement))
    }

    fn execute(&mut self, statement: &'p Statement) -> bool {
        match statement {
            Statement::Expression(expression) => drop(self.eval(expression)),
            Statement::If(branch) => return self.execute_if(branch),
            Statement::Return(expression) => {
                let value = self.eval(expression).given(self.frame.known);
                self.add_result(value);
                return false;
            }
            Statement::Throw(expression) => {
                let error = self.eval(expression);
                self.throw(&error);
                return false;
            }
            Statement::Leave => return false,
            Statement::Region(body, assigned) => self.region(assigned, |this| {
                // A loop's test is its first statement.
                let test = body.first().and_then(|it| {
                    if let Statement::Expression(it) = it { Some(it) } else { None }
                });
                this.capping_if(test, |this| this.execute_all(body));
            }),
            Statement::Each(each) => self.execute_each(each),
            Statement::Switch(switch) => return self.execute_switch(switch),
            Statement::Try(statement) => return self.execute_try(statement),
            Statement::Machine(states) => return self.execute_machine(states),
            Statement::Goto(label) => self.frame.states.push((*label, self.frame.known)),
        }
        true
    }

    fn execute_if(&mut self, branch: &'p Branch<Vec<Statement>>) -> bool {
        let test = self.eval(&branch.test);
        let Some(paths) = self.paths(test) else { return false };
        self.either(paths, &branch.assigned, |this, holds| {
            let body = if holds { &branch.then } else { &branch.otherwise };
            this.narrowed(&branch.test, holds, |this| {
                this.capping_if(Some(&branch.test).filter(|_| holds), |this| this.execute_all(body))
            })
        })
    }

    /// Code that may run any number of times, and stop anywhere.
    fn region(&mut self, assigned: &Assigned, body: impl FnOnce(&mut Self)) {
        let known = self.frame.known;
        self.forget(assigned);
        body(self);
        self.forget(assigned);
        self.frame.known = known;
    }

    fn execute_each(&mut self, each: &'p Each) {
        let collection = self.eval(&each.collection);
        let items = match each.over {
            Over::Keys => self.keys_of(&collection, each.span),
            Over::Elements => self.elements(&collection, each.span),
            Over::Resolved => {
                let elements = self.elements(&collection, each.span);
                self.resolved(&elements)
            }
        };
        let Some(items) = self.settled(items) else { return };
        self.for_each_round(&items, each.size, |this, item| {
            this.region(&each.assigned, |this| {
                this.frame.known |= item.implied();
                this.assign(&each.target, item, each.span);
                this.execute_all(&each.body);
            });
        });
    }

    /// Runs `body` for each constant string by itself, so that `to[key] = from[key]` copies each
    /// property to its namesake and no other. `size` is that of the code that `body` runs.
    pub(in crate::flow) fn for_each_round(
        &mut self,
        items: &Value,
        size: u32,
        mut body: impl FnMut(&mut Self, &Value),
    ) {
        // Nested loops would multiply.
        if self.frame.round != 0 || size > MAX_SIZE_FOR_ROUNDS {
            return body(self, items);
        }
        let mut others = Value::default();
        for item in items.facts() {
            match self.key_of_item(item.thing) {
                Some(name) => {
                    self.frame.round = name.number() + 1;
                    body(self, &item.into());
                }
                None => _ = others.add(item),
            }
        }
        self.frame.round = 0;
        if !others.is_empty() {
            body(self, &others);
        }
    }

    /// The item if it is a constant string, or its first element if it is a pair that has one.
    fn key_of_item(&mut self, item: Thing) -> Option<Name> {
        let first = match item {
            Thing::Object(pair, _) if self.heap.kind(pair) == Kind::Array => {
                let zero = self.names.of_number(0);
                self.heap.get(pair, zero).only()?
            }
            _ => item,
        };
        if let Thing::Text(name) | Thing::Pattern(name) = first { Some(name) } else { None }
    }

    fn execute_switch(&mut self, switch: &'p Switch) -> bool {
        let subject = self.eval(&switch.subject);
        let Some(subject) = self.settled(subject) else { return false };
        let mut unmatched = subject.clone();
        let mut entries = Vec::with_capacity(switch.cases.len());
        for (label, _) in &switch.cases {
            let label = label.as_ref().map(|label| self.eval(label));
            let label = label.map(|label| self.settled(label).unwrap_or_default());
            if let Some(only) = label.as_ref().and_then(Value::only).filter(|it| it.is_constant()) {
                unmatched =
                    unmatched.facts().filter(|fact| fact.thing.without_witness() != only).collect();
            }
            label.iter().for_each(|it| self.note_match(&subject, it));
            entries.push(label.map(|label| self.paths_of(&self.equal(&subject, &label))[1]));
        }
        let default = (!unmatched.is_empty()).then(|| unmatched.implied());
        self.region(&switch.assigned, |this| {
            let before = this.frame.known;
            let mut falls_through = None;
            for (entry, (_, body)) in entries.into_iter().zip(&switch.cases) {
                let entry = entry.unwrap_or(default).map(|known| known | before);
                falls_through = this.attempt(meet(entry, falls_through), &switch.assigned, body);
            }
        });
        true
    }

    fn execute_try(&mut self, statement: &'p Try) -> bool {
        let before = self.frame.known;
        let mut after = self.execute_all(&statement.body).then_some(self.frame.known);
        if let Some(handler) = &statement.handler {
            let caught = self.attempt(Some(before), &statement.assigned, handler);
            self.forget(&statement.assigned);
            after = meet(after, caught);
        }
        self.frame.known = before;
        let goes_on = self.execute_all(&statement.finalizer) && after.is_some();
        self.frame.known |= after.unwrap_or_default();
        goes_on
    }

    /// States are taken in order. A jump backwards can know no less than the first way in did.
    fn execute_machine(&mut self, states: &'p [State]) -> bool {
        let before = self.frame.known;
        for state in states {
            let jumps = self.frame.states.iter().filter(|(label, _)| *label == state.label);
            let entry = jumps.map(|(_, known)| *known).reduce(|a, b| a & b);
            let entry = if state.is_entry { Some(before) } else { entry };
            self.attempt(entry, &(0..self.frame.function.assignments.len() as u32), &state.body);
        }
        false
    }

    /// Runs `body` if it has a way in. Returns what is known at its end, if it gets there.
    fn attempt(
        &mut self,
        entry: Option<Known>,
        assigned: &Assigned,
        body: &'p [Statement],
    ) -> Option<Known> {
        self.frame.known = entry?;
        self.forget(assigned);
        self.execute_all(body).then_some(self.frame.known)
    }
}

/// What is known where two paths join, either of which may not exist.
pub(super) fn meet(a: Option<Known>, b: Option<Known>) -> Option<Known> {
    a.zip(b).map(|(a, b)| a & b).or(a).or(b)
}
