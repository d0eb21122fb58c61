//! Collections that change by being replaced with a copy, as in `list = [...list, item]`.

use super::Engine;
use crate::flow::ir::{Assign, Call, Expression, Member, Pattern, Property};

/// How the value of an assignment comes from its target.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Remake {
    Same,
    Filtered,
    Extended,
}

impl Engine<'_> {
    /// `None` if the new value is no copy of the old.
    pub(super) fn remake(&self, assign: &Assign) -> Option<Remake> {
        self.remake_of(&assign.target, &assign.value)
    }

    /// As `table = rest` does, after `const { [id]: gone, ...rest } = table`.
    pub(super) fn takes_a_local_copy(&self, assign: &Assign) -> bool {
        let variable = |index: &u32| &self.frame.program.variables[*index as usize];
        let is_shared = match &assign.target {
            Pattern::Variable(it) => variable(it).is_captured && variable(it).is_reassigned,
            Pattern::Member(it) => matches!(it.key, Expression::Text(_)),
            target => matches!(target, Pattern::Global(_)),
        };
        self.frame.is_event
            && is_shared
            && matches!(&assign.value, Expression::Variable(it, _) if !variable(it).is_captured)
    }

    fn remake_of(&self, target: &Pattern, value: &Expression) -> Option<Remake> {
        let of = |it| self.remake_of(target, it);
        let extended_if = |adds: bool| move |it| if adds { Remake::Extended } else { it };
        match value {
            Expression::Array(_, items) => {
                let copy = items.iter().filter(|it| it.is_spread).find_map(|it| of(&it.value));
                copy.map(extended_if(items.len() > 1))
            }
            Expression::Object(_, properties) => {
                let copy = properties.iter().find_map(|it| match it {
                    Property::Spread(part) => of(part),
                    _ => None,
                });
                copy.map(extended_if(properties.iter().any(has_computed_key)))
            }
            Expression::Logical(it) => of(&it.left),
            Expression::Conditional(it) => of(&it.then).max(of(&it.otherwise)),
            Expression::Call(call) => self.remake_by_call(target, call),
            _ => is_target(target, value).then_some(Remake::Same),
        }
    }

    fn remake_by_call(&self, target: &Pattern, call: &Call) -> Option<Remake> {
        let (receiver, name) = match &call.callee {
            Expression::Member(it) if let Expression::Text(name) = it.key => {
                (Some(&it.object), name)
            }
            Expression::Global(name, _) if call.is_new => (None, *name),
            _ => return None,
        };
        let mut operands = receiver.into_iter().chain(call.arguments.iter().map(|it| &it.value));
        let copy = operands.clone().find_map(|it| self.remake_of(target, it))?;
        let is_entry = |it: &Expression| matches!(it, Expression::Object(_, all) if all.iter().any(has_computed_key));
        match &**self.names.text(self.name(name)) {
            "concat" => Some(Remake::Extended),
            "assign" if operands.any(is_entry) => Some(Remake::Extended),
            "filter" => Some(copy.max(Remake::Filtered)),
            "slice" | "map" | "sort" | "toSorted" | "reverse" | "from" | "Set" | "Map" => {
                Some(copy)
            }
            _ => None,
        }
    }
}

fn has_computed_key(property: &Property) -> bool {
    matches!(property, Property::Field(key, _) if !matches!(key, Expression::Text(_)))
}

fn is_target(target: &Pattern, value: &Expression) -> bool {
    match (target, value) {
        (Pattern::Variable(one), Expression::Variable(other, _))
        | (Pattern::Global(one), Expression::Global(other, _)) => one == other,
        (Pattern::Member(one), Expression::Member(other)) => is_same_member(one, other),
        _ => false,
    }
}

fn is_same_member(one: &Member, other: &Member) -> bool {
    let is_same = |one: &Expression, other: &Expression| match (one, other) {
        (Expression::Variable(one, _), Expression::Variable(other, _))
        | (Expression::Global(one, _), Expression::Global(other, _))
        | (Expression::Text(one), Expression::Text(other)) => one == other,
        (Expression::Member(one), Expression::Member(other)) => is_same_member(one, other),
        _ => false,
    };
    is_same(&one.object, &other.object) && is_same(&one.key, &other.key)
}
