//! Expressions that tell by their form what they are for: to ask for presence, to blank, to fail, to leave.

use swc_ecma_ast::{self as ast, Expr};

use super::elements::is_empty;
use crate::script::callee_name;

/// The receiver, for a call of `then` with a function that may have a parameter.
pub(super) fn promise_whose_value_is_taken(call: &ast::CallExpr) -> Option<&Expr> {
    let callee = call.callee.as_expr()?.as_member().filter(|it| it.prop.is_ident_with("then"))?;
    let ignores_it = match &*call.args.first()?.expr {
        Expr::Arrow(it) => it.params.is_empty(),
        Expr::Fn(it) => it.function.params.is_empty(),
        _ => false,
    };
    (!ignores_it).then(|| callee.obj.unwrap_parens())
}

/// As `!visit || visit.site === null` is.
pub(super) fn is_for_presence(test: &Expr) -> bool {
    match test.unwrap_parens() {
        Expr::Ident(_) | Expr::Member(_) => true,
        Expr::OptChain(it) => it.base.is_member(),
        Expr::Unary(it) => is_for_presence(&it.arg),
        Expr::Bin(it) if it.op.may_short_circuit() => {
            is_for_presence(&it.left) && is_for_presence(&it.right)
        }
        Expr::Bin(it) => is_for_presence(&it.left) && is_nothing(&it.right),
        _ => false,
    }
}

fn is_nothing(value: &Expr) -> bool {
    match value {
        Expr::Lit(ast::Lit::Str(text)) => text.value.is_empty(),
        _ => value.is_null() || value.is_ident_ref_to("undefined"),
    }
}

pub(super) fn is_a_blank(expression: &Expr) -> bool {
    expression.as_assign().is_some_and(|it| it.op == ast::AssignOp::Assign && is_nothing(&it.right))
}

pub(super) fn may_be_a_blank(expression: &Expr) -> bool {
    let is_blank = |it: &Expr| {
        is_nothing(it)
            || is_empty(it)
            || matches!(it, Expr::Lit(ast::Lit::Num(it)) if it.value == 0.0)
    };
    let assignment = expression.as_assign().filter(|it| it.op == ast::AssignOp::Assign);
    assignment.is_some_and(|it| match it.right.unwrap_parens() {
        Expr::Cond(it) => is_nothing(&it.cons) || is_nothing(&it.alt),
        Expr::Bin(it) => it.op.may_short_circuit() && is_nothing(&it.right),
        value => is_blank(value),
    })
}

/// As `location.href = page` and `location.assign(page)` are.
pub(super) fn is_a_departure(expression: &Expr) -> bool {
    let is_of_location = |it: &ast::MemberExpr, names: &[&str]| {
        callee_name(&it.obj) == Some("location")
            && names.iter().any(|name| it.prop.is_ident_with(name))
    };
    match expression {
        Expr::Assign(it) => match it.left.as_simple() {
            Some(ast::SimpleAssignTarget::Member(it)) => {
                it.prop.is_ident_with("location") || is_of_location(it, &["href"])
            }
            Some(ast::SimpleAssignTarget::Ident(it)) => it.sym == "location",
            _ => false,
        },
        Expr::Call(it) => {
            let callee = it.callee.as_expr().and_then(|it| it.as_member());
            callee.is_some_and(|it| is_of_location(it, &["assign", "replace"]))
        }
        _ => false,
    }
}

pub(super) fn is_a_rejection(expression: &Expr) -> bool {
    let callee = expression.as_call().and_then(|it| it.callee.as_expr()?.as_member());
    callee.is_some_and(|it| it.obj.is_ident_ref_to("Promise") && it.prop.is_ident_with("reject"))
}

/// As `{ ...state, theme }` is, also on one side of `?:`.
pub(super) fn is_a_changed_copy(expression: &Expr) -> bool {
    match expression.unwrap_parens() {
        Expr::Object(it) => it.props.iter().any(ast::PropOrSpread::is_spread),
        Expr::Cond(it) => is_a_changed_copy(&it.cons) || is_a_changed_copy(&it.alt),
        _ => false,
    }
}
