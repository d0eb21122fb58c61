//! The ways in which code fills a list and takes single elements from it. These go wrong when one is
//! left out.

use swc_ecma_ast::{self as ast, BinaryOp, Expr};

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
        Expr::Member(_) | Expr::Bin(_) => Some(Pick::Given),
        index => gives_an_index(index).then_some(Pick::Search),
    }
}

/// The first argument, for a call of `splice`.
pub(super) fn place_of_cut(expression: &Expr) -> Option<&Expr> {
    let call = expression.as_call().filter(|_| called_method(expression) == Some("splice"))?;
    Some(call.args.first()?.expr.unwrap_parens())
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

/// Whether it is as in `events[i + 1].at - event.at`, or `end - event.time`. The result of a function
/// of two elements only sorts them.
pub(super) fn is_a_gap([left, right]: [&Expr; 2], is_result: bool) -> bool {
    let Some(earlier) = right.as_member() else { return false };
    let name = earlier.prop.as_ident().map(|it| it.sym.to_lowercase()).unwrap_or_default();
    let is_a_time = matches!(&*name, "t" | "ts" | "when")
        || ["at", "time", "stamp", "date"].iter().any(|it| name.ends_with(it));
    let later = left.as_member().and_then(|it| it.obj.as_ident());
    let is_one_entry = later.zip(earlier.obj.as_ident()).is_some_and(|(a, b)| a.sym == b.sym);
    let is_now = callee_name(left) == Some("timeStamp");
    let only_sorts = is_result && callee_name(left) == callee_name(right);
    is_a_time && !(is_now || is_one_entry || only_sorts)
}

/// What a moment is made from, as `entry.at` is in `new Date(entry.at).getTime()`.
pub(super) fn moment(expression: &Expr) -> &Expr {
    let expression = expression.unwrap_parens();
    let inner = match (expression, called_method(expression)) {
        (Expr::New(it), _) if it.callee.is_ident_ref_to("Date") => {
            it.args.iter().flatten().next().map(|it| &it.expr)
        }
        (Expr::Call(it), Some("parse")) => it.args.first().map(|it| &it.expr),
        (Expr::Call(it), Some("getTime" | "valueOf")) => {
            it.callee.as_expr().and_then(|it| it.as_member()).map(|it| &it.obj)
        }
        (Expr::Unary(it), _) if it.op == ast::UnaryOp::Plus => Some(&it.arg),
        _ => None,
    };
    inner.map_or(expression, |it| moment(it))
}

/// Whether it is taken from the entry beside another, as `log[i + 1]?.at ?? now` is.
pub(super) fn is_of_a_neighbour(expression: &Expr) -> bool {
    let in_member = |member: &ast::MemberExpr| {
        let index = member.prop.as_computed().and_then(|it| it.expr.as_bin());
        index.is_some_and(|it| it.left.is_ident() && it.right.is_lit())
            || is_of_a_neighbour(&member.obj)
    };
    match moment(expression) {
        Expr::Member(it) => in_member(it),
        Expr::OptChain(it) => it.base.as_member().is_some_and(in_member),
        Expr::Cond(it) => is_of_a_neighbour(&it.cons) || is_of_a_neighbour(&it.alt),
        Expr::Bin(it) if it.op.may_short_circuit() => {
            is_of_a_neighbour(&it.left) || is_of_a_neighbour(&it.right)
        }
        _ => false,
    }
}

/// The list and the callback's parameter, for a call such as `list.filter((it) => …)`.
pub(super) fn walk(expression: &Expr) -> Option<(&Expr, &ast::Ident)> {
    let call = expression.as_call()?;
    let parameter = match &*call.args.first()?.expr {
        Expr::Arrow(it) => it.params.first()?,
        Expr::Fn(it) => &it.function.params.first()?.pat,
        _ => return None,
    };
    let walks = matches!(called_method(expression)?, "filter" | "find" | "forEach" | "map");
    Some((&call.callee.as_expr()?.as_member()?.obj, &parameter.as_ident().filter(|_| walks)?.id))
}

/// The variable that `list` holds keys of, as `Object.keys(all).sort()` does.
pub(super) fn keyed_by(list: &Expr) -> Option<&ast::Ident> {
    let call = list.as_call()?;
    match called_method(list)? {
        "keys" => call.args.first()?.expr.as_ident(),
        "filter" | "reverse" | "slice" | "sort" => {
            keyed_by(&call.callee.as_expr()?.as_member()?.obj)
        }
        _ => None,
    }
}

pub(super) fn variable_of(head: &ast::ForHead) -> Option<&ast::Ident> {
    Some(&head.as_var_decl()?.decls.first()?.name.as_ident()?.id)
}

pub(super) fn is_a_reset(expression: &Expr) -> bool {
    expression.as_assign().is_some_and(|it| it.op == ast::AssignOp::Assign && is_empty(&it.right))
}

pub(super) fn is_empty(collection: &Expr) -> bool {
    match collection {
        Expr::Array(array) => array.elems.is_empty(),
        Expr::Object(object) => object.props.is_empty(),
        Expr::New(made) => {
            matches!(callee_name(&made.callee), Some("Map" | "Set"))
                && made.args.iter().all(Vec::is_empty)
        }
        _ => false,
    }
}

/// As `total++`, `total += 1` and `next = (next + 1) % size` are.
pub(super) fn is_a_count(expression: &Expr) -> bool {
    let Expr::Assign(assignment) = expression else { return expression.is_update() };
    match assignment.right.unwrap_parens() {
        Expr::Lit(_) => assignment.op != ast::AssignOp::Assign,
        Expr::Bin(it) => it.op == BinaryOp::Mod || (it.op == BinaryOp::Add && it.right.is_lit()),
        _ => false,
    }
}

/// As `isOn = true` and `isOn = !isOn` are.
pub(super) fn is_a_switch(expression: &Expr) -> bool {
    expression.as_assign().is_some_and(|it| match it.right.unwrap_parens() {
        Expr::Unary(value) => value.op == ast::UnaryOp::Bang,
        value => matches!(value, Expr::Lit(ast::Lit::Bool(_))),
    })
}

fn called_method(expression: &Expr) -> Option<&str> {
    callee_name(expression.as_call()?.callee.as_expr()?)
}
