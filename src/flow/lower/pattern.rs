//! Whatever receives a value: declarations, parameters and the targets of assignments.

use swc_ecma_ast as ast;

use super::Lowerer;
use crate::flow::ir::{Destructuring, Expression, Pattern};

/// What a name in a pattern does.
#[derive(Clone, Copy)]
pub(super) enum Binding {
    /// It declares a variable that has its value from this offset on.
    Declare(u32),
    Assign,
}

impl Lowerer<'_> {
    pub(super) fn parameters<'n>(&mut self, parameters: impl Iterator<Item = &'n ast::Pat>) {
        for parameter in parameters {
            let pattern = self.pattern(parameter, Binding::Declare(0));
            match parameter {
                ast::Pat::Rest(_) => self.current().rest = Some(pattern),
                _ => self.current().parameters.push(pattern),
            }
        }
    }

    pub(super) fn pattern(&mut self, pattern: &ast::Pat, binding: Binding) -> Pattern {
        match pattern {
            ast::Pat::Ident(name) => self.bind(name, binding),
            ast::Pat::Array(array) => self.array_pattern(array, binding),
            ast::Pat::Object(object) => self.object_pattern(object, binding),
            ast::Pat::Rest(rest) => self.pattern(&rest.arg, binding),
            ast::Pat::Assign(default) => {
                let target = self.pattern(&default.left, binding);
                Pattern::Default(Box::new((target, self.expression(&default.right))))
            }
            ast::Pat::Expr(target) => self.target_expression(target),
            ast::Pat::Invalid(_) => Pattern::Ignore,
        }
    }

    pub(super) fn bind(&mut self, name: &ast::Ident, binding: Binding) -> Pattern {
        if self.parsed.is_global(name.ctxt) {
            let symbol = self.symbol(&name.sym);
            match binding {
                Binding::Declare(_) => self.program.globals.push(symbol),
                Binding::Assign => self.program.assigned_names.push(symbol),
            }
            return Pattern::Global(symbol);
        }
        let variable = self.variable(name);
        match binding {
            Binding::Declare(ready_at) => self.declare_in(self.current, variable, ready_at),
            Binding::Assign => self.note_assignment(variable),
        }
        Pattern::Variable(variable)
    }

    pub(super) fn target(&mut self, target: &ast::AssignTarget) -> Pattern {
        use ast::{AssignTarget::*, AssignTargetPat as Pat, SimpleAssignTarget as Target};
        match target {
            Simple(Target::Ident(name)) => self.bind(name, Binding::Assign),
            Simple(Target::Member(member)) => self.target_member(member),
            Simple(Target::Paren(inner)) => self.target_expression(&inner.expr),
            Pat(Pat::Array(array)) => self.array_pattern(array, Binding::Assign),
            Pat(Pat::Object(object)) => self.object_pattern(object, Binding::Assign),
            _ => Pattern::Ignore,
        }
    }

    pub(super) fn target_expression(&mut self, target: &ast::Expr) -> Pattern {
        match target.unwrap_parens() {
            ast::Expr::Ident(name) => self.bind(name, Binding::Assign),
            ast::Expr::Member(member) => self.target_member(member),
            _ => Pattern::Ignore,
        }
    }

    fn target_member(&mut self, member: &ast::MemberExpr) -> Pattern {
        let member = self.member(member, false);
        if let Expression::Text(name) = member.key {
            self.program.assigned_names.push(name);
        }
        Pattern::Member(member)
    }

    fn array_pattern(&mut self, array: &ast::ArrayPat, binding: Binding) -> Pattern {
        let mut lowered = Destructuring { at: array.span.lo.0, parts: Vec::new(), rest: None };
        for element in &array.elems {
            match element {
                Some(rest @ ast::Pat::Rest(_)) => lowered.rest = Some(self.pattern(rest, binding)),
                Some(part) => lowered.parts.push(self.pattern(part, binding)),
                None => lowered.parts.push(Pattern::Ignore),
            }
        }
        Pattern::Array(Box::new(lowered))
    }

    fn object_pattern(&mut self, object: &ast::ObjectPat, binding: Binding) -> Pattern {
        let mut lowered = Destructuring { at: object.span.lo.0, parts: Vec::new(), rest: None };
        for property in &object.props {
            match property {
                ast::ObjectPatProp::KeyValue(part) => {
                    lowered.parts.push((self.key(&part.key), self.pattern(&part.value, binding)));
                }
                ast::ObjectPatProp::Assign(part) => {
                    let mut target = self.bind(&part.key, binding);
                    if let Some(default) = &part.value {
                        target = Pattern::Default(Box::new((target, self.expression(default))));
                    }
                    lowered.parts.push((self.text(part.key.sym.clone()), target));
                }
                ast::ObjectPatProp::Rest(rest) => {
                    lowered.rest = Some(self.pattern(&rest.arg, binding));
                }
            }
        }
        Pattern::Object(Box::new(lowered))
    }
}
