//! Checkpoints on the way to chosen places of a script, by which a run tells how near it got.
//!
//! Each is a call of `incognifyPassed`, which `rewrites/probe/checkpoints.js` defines. They are
//! insertions without line breaks, so no line moves, and without quotes, so they fit into code
//! that is injected as text.

use std::mem;

use swc_ecma_ast::{
    ArrowExpr, ArrowFunctionBody, BinExpr, BlockStmt, CondExpr, Constructor, Expr, Function,
    FunctionBody, KeyValueProp, ModuleItem, Program, Stmt, SwitchCase, VarDeclarator,
};
use swc_ecma_visit::{Visit, VisitWith};

use super::quoted::Quoted;
use super::{Insertion, Span};
use crate::package::Limits;

const OPEN: &str = " /*incognify<*/";
const CLOSE: &str = "/*>incognify*/";

#[derive(Clone, Debug)]
pub(crate) struct Checkpoint {
    /// The statement or expression that it is in front of.
    pub(crate) code: Span,
    /// The innermost function round it, or the whole file.
    pub(crate) function: Span,
    /// The condition that decides whether a run comes here from the checkpoint before.
    pub(crate) gate: Option<Span>,
    /// The places that can be reached only through it.
    leads_to: Span,
}

impl Checkpoint {
    pub(crate) fn leads_to(&self, offset: u32) -> bool {
        (self.leads_to.start..self.leads_to.end).contains(&offset)
    }
}

/// The checkpoints before `targets`, those further out first, and the edits that number them from
/// `first_number`.
pub(crate) fn place(
    program: &Program,
    targets: &[u32],
    first_number: usize,
    limits: &Limits,
) -> (Vec<Checkpoint>, Vec<Insertion>) {
    let (checkpoints, insertions) = Default::default();
    let whole = Span { start: 0, end: u32::MAX };
    let mut placer = Placer {
        targets,
        first_number,
        limits,
        checkpoints,
        insertions,
        function: whole,
        gate: None,
    };
    match program {
        Program::Script(script) => placer.list(&script.body, |it| Some(it), whole),
        Program::Module(module) => placer.list(&module.body, ModuleItem::as_stmt, whole),
    }
    (placer.checkpoints, placer.insertions)
}

/// Code as it was before checkpoints were put into it.
pub(crate) fn strip(code: &str) -> String {
    let mut pieces = code.split(OPEN);
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.split_once(CLOSE).map_or("", |(_, after)| after));
    [first].into_iter().chain(rest).collect()
}

struct Placer<'t> {
    targets: &'t [u32],
    first_number: usize,
    limits: &'t Limits,
    checkpoints: Vec<Checkpoint>,
    insertions: Vec<Insertion>,
    function: Span,
    /// For the next checkpoint.
    gate: Option<Span>,
}

impl Placer<'_> {
    fn is_wanted(&self, span: Span) -> bool {
        self.targets.iter().any(|target| (span.start..span.end).contains(target))
    }

    /// Gives the expression that reports it. It may also run where there is no probe.
    fn add(&mut self, code: Span, leads_to: Span) -> String {
        let number = self.first_number + self.checkpoints.len();
        let (function, gate) = (self.function, self.gate.take());
        self.checkpoints.push(Checkpoint { code, function, gate, leads_to });
        format!("typeof incognifyPassed!=typeof void 0&&incognifyPassed({number})")
    }

    fn insert(&mut self, at: u32, text: &str) {
        self.insertions.push(Insertion::new(at, format!("{OPEN}{text}{CLOSE}")));
    }

    /// A declaration leaves the value of a script as it is, which `executeScript` hands back.
    fn add_statement(&mut self, code: Span, leads_to: Span) {
        let call = self.add(code, leads_to);
        self.insert(code.start, &format!(";{{const _={call}}}"));
    }

    /// What lies between statements counts as part of the next, and the end of `whole` as part of
    /// the last.
    fn list<T: VisitWith<Self> + swc_common::Spanned>(
        &mut self,
        items: &[T],
        statement: fn(&T) -> Option<&Stmt>,
        whole: Span,
    ) {
        let is_directive =
            |item: &&T| statement(item).and_then(Stmt::as_expr).is_some_and(|it| it.expr.is_lit());
        let mut items = items.iter().skip_while(is_directive).peekable();
        let (mut start, mut gate) = (whole.start, self.gate.take());
        while let Some(item) = items.next() {
            let code = Span::of(item);
            let end = if items.peek().is_some() { code.end } else { whole.end };
            let own = Span { start: mem::replace(&mut start, end), end };
            let exit = statement(item).and_then(condition_of_exit);
            // One right behind a condition tells it from an exception in the statements that follow.
            let is_on_way = exit.is_some() || gate.is_some();
            let leads_to = if is_on_way { Span { end: whole.end, ..own } } else { own };
            if self.is_wanted(leads_to) {
                self.gate = gate;
                self.add_statement(code, leads_to);
                item.visit_with(self);
            }
            gate = exit;
        }
    }

    /// `whole` ends with the closing brace.
    fn block(&mut self, statements: &[Stmt], whole: Span) {
        if statements.is_empty() && self.is_wanted(whole) {
            self.add_statement(Span { start: whole.end - 1, ..whole }, whole);
        }
        self.list(statements, |it| Some(it), whole);
    }

    /// A place among the parameters is reached when the function is called.
    fn function(&mut self, span: Span, body: Option<&FunctionBody>) {
        let outer = mem::replace(&mut self.function, span);
        body.inspect(|body| self.block(&body.stmts, span));
        self.function = outer;
    }

    /// Text that cannot be read gets a checkpoint that no run passes.
    fn quoted_code(&mut self, value: &Expr) {
        let quoted = self.is_wanted(Span::of(value)).then(|| Quoted::of(value, self.limits));
        let Some(Quoted { span, program }) = quoted.flatten() else { return };
        let outer = mem::replace(&mut self.function, span);
        match program.and_then(Program::script) {
            Some(script) => self.list(&script.body, |it| Some(it), span),
            None => drop(self.add(span, span)),
        }
        self.function = outer;
    }

    fn body(&mut self, body: &Stmt, gate: Span) {
        let code = Span::of(body);
        if !self.is_wanted(code) {
            return;
        }
        self.gate = Some(gate);
        if body.is_block() {
            return body.visit_with(self);
        }
        self.insert(code.start, "{");
        self.add_statement(code, code);
        body.visit_with(self);
        self.insert(code.end, "}");
    }

    fn branch(&mut self, expression: &Expr, leads_to: Span, gate: Option<Span>) {
        if !self.is_wanted(leads_to) {
            return;
        }
        self.gate = gate;
        let code = Span::of(expression);
        let call = self.add(code, leads_to);
        self.insert(code.start, &format!("({call},"));
        expression.visit_with(self);
        self.insert(code.end, ")");
    }
}

impl Visit for Placer<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let body = match statement {
            Stmt::If(choice) => {
                choice.test.visit_with(self);
                let bodies = [&choice.cons].into_iter().chain(&choice.alt);
                return bodies.for_each(|body| self.body(body, Span::of(&*choice.test)));
            }
            Stmt::For(it) => &it.body,
            Stmt::ForIn(it) => &it.body,
            Stmt::ForOf(it) => &it.body,
            Stmt::While(it) => &it.body,
            _ => return statement.visit_children_with(self),
        };
        self.body(body, Span { end: Span::of(&**body).start, ..Span::of(statement) });
    }

    fn visit_block_stmt(&mut self, block: &BlockStmt) {
        self.block(&block.stmts, Span::of(block));
    }

    fn visit_switch_case(&mut self, case: &SwitchCase) {
        let (whole, first) = (Span::of(case), case.cons.first().map(Span::of));
        self.gate = first.map(|first| Span { end: first.start, ..whole });
        self.list(&case.cons, |it| Some(it), whole);
    }

    fn visit_bin_expr(&mut self, binary: &BinExpr) {
        if !binary.op.may_short_circuit() {
            return binary.visit_children_with(self);
        }
        binary.left.visit_with(self);
        self.branch(&binary.right, Span::of(&*binary.right), Some(Span::of(&*binary.left)));
    }

    fn visit_cond_expr(&mut self, choice: &CondExpr) {
        choice.test.visit_with(self);
        for branch in [&choice.cons, &choice.alt] {
            self.branch(branch, Span::of(&**branch), Some(Span::of(&*choice.test)));
        }
    }

    fn visit_key_value_prop(&mut self, property: &KeyValueProp) {
        if property.key.as_ident().is_some_and(|it| it.sym == "code") {
            self.quoted_code(&property.value);
        }
        property.visit_children_with(self);
    }

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        if declarator.name.as_ident().is_some_and(|it| it.sym == "code") {
            declarator.init.iter().for_each(|value| self.quoted_code(value));
        }
        declarator.visit_children_with(self);
    }

    fn visit_function(&mut self, function: &Function) {
        self.function(Span::of(function), function.body.as_ref());
    }

    fn visit_constructor(&mut self, constructor: &Constructor) {
        self.function(Span::of(constructor), constructor.body.as_ref());
    }

    fn visit_arrow_expr(&mut self, arrow: &ArrowExpr) {
        let span = Span::of(arrow);
        let ArrowFunctionBody::Expr(body) = &*arrow.body else {
            return self.function(span, arrow.body.as_function_body());
        };
        let outer = mem::replace(&mut self.function, span);
        self.branch(body, span, None);
        self.function = outer;
    }
}

/// Of a statement such as `if (!tab.url) return;`.
fn condition_of_exit(statement: &Stmt) -> Option<Span> {
    fn exits(statement: &Stmt) -> bool {
        match statement {
            Stmt::Block(block) => block.stmts.last().is_some_and(exits),
            Stmt::Return(_) | Stmt::Throw(_) | Stmt::Break(_) | Stmt::Continue(_) => true,
            _ => false,
        }
    }
    let choice = statement.as_if_stmt()?;
    (exits(&choice.cons) || choice.alt.as_deref().is_some_and(exits))
        .then(|| Span::of(&*choice.test))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::{insert_all, parse};

    /// The gate of each checkpoint that leads to `«`. The edited code must parse, and strip.
    fn gates(marked: &str) -> Vec<String> {
        let (code, at) = (marked.replace('«', ""), marked.find('«').unwrap() as u32);
        let tree = |code: &str| parse(code, false, &Limits::default()).unwrap().program;
        let (checkpoints, mut insertions) = place(&tree(&code), &[at], 0, &Limits::default());
        insertions.sort_by_key(|it| it.at);
        let edited = insert_all(&code, &insertions).unwrap();
        tree(&edited);
        assert_eq!(strip(&edited), code);
        assert!(!code.starts_with('\'') || edited.starts_with('\''));
        let gate = |it: &Checkpoint| code[it.gate.unwrap_or_default().range()].trim().to_owned();
        checkpoints.iter().filter(|it| it.leads_to(at)).map(gate).collect()
    }

    #[test]
    fn each_condition_on_the_way_has_a_checkpoint_behind_it() {
        assert_eq!(gates("'use strict'; a()\n«b()"), [""]);
        assert_eq!(
            gates("on(() => { if (a) return; x(); if (b) «c(); else d() })"),
            ["", "", "a", "", "b"]
        );
        assert_eq!(gates("on(e => a ? b : c && «d())"), ["", "", "a", "c"]);
        assert_eq!(
            gates("l: for (a of b) switch (a) { case 1: «c() }"),
            ["", "for (a of b)", "case 1:"]
        );
    }

    #[test]
    fn code_that_is_injected_as_text_has_checkpoints_too() {
        let gate = |code| gates(code).pop().unwrap();
        assert_eq!(gate("run({ code: `f(${n}); if (a) «b()` })"), "a");
        assert_eq!(gate(r#"const code = 'f("' + name + '");\n' + "a && «b()""#), "a");
        assert_eq!(gates("fail({ code: 'not «found' })").len(), 1);
        assert_eq!(gates("run({ code: 'if (a) { «b(' })").len(), 2, "one that is never passed");
    }

    #[test]
    fn parameters_and_gaps_count_as_the_code_that_follows() {
        assert_eq!(gates("function f(a, «b) { 'use strict'; c() }").len(), 2);
        assert_eq!(gates("class A { m() { «} }").len(), 2);
        assert_eq!(gates("import a from 'a'; export const b = () => { return a; «}").len(), 2);
    }
}
