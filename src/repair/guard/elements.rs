//! The ways in which code takes single elements from a list. These go wrong when one is left out.

use swc_ecma_ast::{self as ast, BinaryOp, Expr};
use swc_ecma_visit::{Visit, VisitWith};

use crate::script::callee_name;

pub(super) enum Pick<'e> {
    /// As `list.find(test)` and `list[list.indexOf(it)]` are.
    Search,
    /// The first or the last.
    End,
    /// The one at the index that this variable holds.
    At(&'e ast::Ident),
    /// The one at an index that comes from elsewhere, as in `list[message.index]`.
    Given,
}

pub(super) fn pick(expression: &Expr) -> Option<Pick<'_>> {
    let index = match (expression, called_method(expression)) {
        (_, Some("find" | "findLast")) => return Some(Pick::Search),
        (Expr::Call(call), Some("at")) => &call.args.first()?.expr,
        (Expr::Member(member), _) => &member.prop.as_computed()?.expr,
        _ => return None,
    };
    match &**index {
        Expr::Ident(variable) => Some(Pick::At(variable)),
        Expr::Lit(ast::Lit::Num(_)) | Expr::Unary(_) => Some(Pick::End),
        Expr::Bin(it) if callee_name(&it.left) == Some("length") => Some(Pick::End),
        Expr::Member(_) => Some(Pick::Given),
        index => gives_an_index(index).then_some(Pick::Search),
    }
}

pub(super) fn gives_an_index(expression: &Expr) -> bool {
    let method = called_method(expression.unwrap_parens());
    matches!(method, Some("findIndex" | "findLastIndex" | "indexOf" | "lastIndexOf"))
}

/// The lists that `expression` makes a longer one from.
pub(super) fn extended_by(expression: &Expr) -> Vec<&Expr> {
    match expression {
        Expr::Array(array) if array.elems.len() > 1 => {
            let spread = array.elems.iter().flatten().filter(|it| it.spread.is_some());
            spread.map(|it| it.expr.unwrap_parens()).collect()
        }
        Expr::Call(call) if called_method(expression) == Some("concat") => {
            let receiver = call.callee.as_expr().and_then(|it| it.as_member()).map(|it| &*it.obj);
            receiver.into_iter().chain(call.args.iter().map(|it| &*it.expr)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether it is as in `events[i + 1].at - event.at`, or `next.at - event.at`.
pub(super) fn is_a_gap(expression: &Expr) -> bool {
    let Some(difference) = expression.as_bin().filter(|it| it.op == BinaryOp::Sub) else {
        return false;
    };
    let [left, right] = [&difference.left, &difference.right].map(|side| {
        let mut operand = Operand::default();
        side.visit_with(&mut operand);
        operand
    });
    (left.is_neighbour || right.is_neighbour)
        && left.properties.iter().any(|it| right.properties.contains(it))
}

fn called_method(expression: &Expr) -> Option<&str> {
    callee_name(expression.as_call()?.callee.as_expr()?)
}

#[derive(Default)]
struct Operand {
    properties: Vec<swc_atoms::Atom>,
    is_neighbour: bool,
}

impl Visit for Operand {
    fn visit_member_prop(&mut self, property: &ast::MemberProp) {
        match property {
            ast::MemberProp::Ident(it) if it.sym != "length" => {
                self.properties.push(it.sym.clone())
            }
            ast::MemberProp::Computed(it) => self.is_neighbour |= it.expr.is_bin(),
            _ => {}
        }
    }

    fn visit_ident(&mut self, name: &ast::Ident) {
        self.is_neighbour |= ["next", "prev"].iter().any(|it| name.sym.starts_with(it));
    }
}
