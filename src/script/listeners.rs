//! Where a script hands over a function that is to be called for an event.

use std::collections::HashMap;

use swc_ecma_ast::{AssignExpr, CallExpr, Expr, FnDecl, VarDeclarator};
use swc_ecma_visit::{Visit, VisitWith};

use super::{Span, callee_name, parse};
use crate::package::Limits;

pub(crate) struct Listener {
    /// The code that says what it listens for, without white space.
    pub(crate) event: String,
    /// Where it is handed over.
    pub(crate) at: u32,
    /// Where its function begins, if that is written in the same script.
    pub(crate) function: Option<u32>,
}

/// There are none in a script that does not parse.
pub(crate) fn listeners(text: &str, limits: &Limits) -> Vec<Listener> {
    let mut finder = Finder { text, found: Vec::new(), functions: HashMap::new() };
    parse(text, false, limits).iter().for_each(|it| it.program.visit_with(&mut finder));
    let resolve = |(listener, name): (Listener, Option<String>)| {
        let named = name.and_then(|it| *finder.functions.get(&it)?);
        Listener { function: listener.function.or(named), ..listener }
    };
    finder.found.into_iter().map(resolve).collect()
}

struct Finder<'t> {
    text: &'t str,
    /// Each with the name of its function.
    found: Vec<(Listener, Option<String>)>,
    /// `None` for a name that two have.
    functions: HashMap<String, Option<u32>>,
}

impl Finder<'_> {
    fn add(&mut self, whole: Span, handler: &Expr) {
        let own = Span::of(handler);
        let around = [Span { end: own.start, ..whole }, Span { start: own.end, ..whole }];
        let code = around.into_iter().filter_map(|it| self.text.get(it.range()));
        let event = code.flat_map(str::split_whitespace).collect();
        let listener = Listener { event, at: whole.start, function: start_of(handler) };
        self.found.push((listener, handler.as_ident().map(|it| it.sym.to_string())));
    }

    fn declare(&mut self, name: &str, at: u32) {
        self.functions.entry(name.to_owned()).and_modify(|it| *it = None).or_insert(Some(at));
    }
}

impl Visit for Finder<'_> {
    fn visit_call_expr(&mut self, call: &CallExpr) {
        let handler = match call.callee.as_expr().and_then(|it| callee_name(it)) {
            Some("addListener") => call.args.first(),
            Some("addEventListener" | "on") => call.args.get(1),
            _ => None,
        };
        handler.inspect(|it| self.add(Span::of(call), &it.expr));
        call.visit_children_with(self);
    }

    fn visit_assign_expr(&mut self, assignment: &AssignExpr) {
        let property = assignment.left.as_simple().and_then(|it| it.as_member()?.prop.as_ident());
        let handler = &*assignment.right;
        if property.is_some_and(|it| it.sym.starts_with("on")) && !handler.is_lit() {
            self.add(Span::of(assignment), handler);
        }
        assignment.visit_children_with(self);
    }

    fn visit_fn_decl(&mut self, declaration: &FnDecl) {
        self.declare(&declaration.ident.sym, Span::of(&*declaration.function).start);
        declaration.visit_children_with(self);
    }

    fn visit_var_declarator(&mut self, variable: &VarDeclarator) {
        if let (Some(name), Some(at)) =
            (variable.name.as_ident(), variable.init.as_deref().and_then(start_of))
        {
            self.declare(&name.sym, at);
        }
        variable.visit_children_with(self);
    }
}

fn start_of(function: &Expr) -> Option<u32> {
    (function.is_fn_expr() || function.is_arrow()).then(|| Span::of(function).start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listener_has_its_event_and_the_function_that_is_meant() {
        let code = "function save() {} a.onclick = save; a.online = true;
            b.addEventListener('keyup', () => {}, true); tabs.onMoved.addListener(this.moved)";
        let found = listeners(code, &Limits::default());
        let parts =
            found.iter().map(|it| (&*it.event, it.function.map(|at| &code[at as usize..][..5])));
        assert_eq!(
            Vec::from_iter(parts),
            [
                ("a.onclick=", Some("funct")),
                ("b.addEventListener('keyup',,true)", Some("() =>")),
                ("tabs.onMoved.addListener()", None)
            ]
        );
    }
}
