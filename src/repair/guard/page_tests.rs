//! The tests by which an author leaves some tabs out, as `if (!tab.url.startsWith("http")) return;` does.

use rustc_hash::{FxHashMap, FxHashSet};
use swc_ecma_ast::{self as ast, BinaryOp, Expr, Id, Stmt, UnaryOp};
use swc_ecma_visit::{Visit, VisitWith};

use crate::script::{Span, callee_name};

pub(super) struct PageTest {
    /// With its `!`, if it has one.
    pub(super) operand: Span,
    /// The operator that it is an operand of.
    pub(super) under: Option<BinaryOp>,
    pub(super) address: Address,
    /// What it gives for a tab that is left out, or else the likelier of the two.
    pub(super) when_left_out: bool,
    /// Whether it only asks if there is a tab or an address, so that `when_left_out` is sure.
    pub(super) is_for_presence: bool,
}

/// An expression that is made from a tab's address alone.
#[derive(Clone, Copy)]
pub(super) struct Address {
    /// Where the tab is asked for it.
    pub(super) read: Span,
    pub(super) tab: Span,
    /// Whether the author reckons with there being no tab.
    pub(super) is_optional: bool,
}

/// `reads` are the places at which the analysis has seen a tab asked for its address.
pub(super) fn page_tests(program: &ast::Program, reads: &[Span]) -> Vec<PageTest> {
    let mut finder = Finder { reads, ..Finder::default() };
    // A tab is tested before its address is read, so the first pass only learns the names.
    program.visit_with(&mut finder);
    finder.found.clear();
    program.visit_with(&mut finder);
    finder.found
}

#[derive(Default)]
struct Finder<'r> {
    reads: &'r [Span],
    tabs: FxHashMap<Id, Address>,
    addresses: FxHashMap<Id, Address>,
    /// The expressions after which an operator can be put, each with the one that it is under.
    operands: FxHashMap<Span, Option<BinaryOp>>,
    /// Those of them of which only the truth matters.
    tested: FxHashSet<Span>,
    found: Vec<PageTest>,
}

impl Finder<'_> {
    fn operand(&mut self, expression: &Expr, under: Option<BinaryOp>, is_tested: bool) {
        self.operands.insert(Span::of(expression), under);
        self.tested.extend(is_tested.then(|| Span::of(expression)));
    }

    fn address(&self, expression: &Expr) -> Option<Address> {
        let expression = expression.unwrap_parens();
        match expression {
            Expr::Ident(name) => self.addresses.get(&name.to_id()).copied(),
            Expr::New(it) if it.callee.is_ident_ref_to("URL") => {
                self.address(&it.args.as_ref()?.first()?.expr)
            }
            Expr::Bin(it) if it.op.may_short_circuit() && it.right.is_lit() => {
                self.address(&it.left)
            }
            _ => {
                let (tab, read) = (&member(expression)?.obj, Span::of(expression));
                match self.reads.contains(&read) && is_path(tab) {
                    true => Some(Address {
                        read,
                        tab: Span::of(tab),
                        is_optional: expression.is_opt_chain(),
                    }),
                    false => self.address(tab),
                }
            }
        }
    }

    /// The address that `atom` judges against a constant or by a function, and whether it gives a boolean.
    fn judged(&self, atom: &Expr) -> Option<(Address, bool)> {
        if let Some(it) = atom.as_bin() {
            let is_equality = matches!(it.op, BinaryOp::EqEqEq | BinaryOp::NotEqEq);
            return Some((
                self.address(&it.left).filter(|_| is_equality && it.right.is_lit())?,
                true,
            ));
        }
        let (callee, [argument]) = call(atom)? else { return None };
        let method = member(callee).and_then(|it| it.prop.as_ident()).map(|it| &*it.sym);
        let is_boolean = matches!(method, Some("endsWith" | "includes" | "startsWith" | "test"));
        let address = match argument.expr.is_lit() {
            true if is_boolean || method == Some("match") => self.address(&member(callee)?.obj),
            _ => self.address(&argument.expr),
        };
        Some((address?, is_boolean))
    }

    fn offer(&mut self, operand: &Expr) -> Option<()> {
        let span = Span::of(operand);
        let under = *self.operands.get(&span)?;
        let negated = operand.as_unary().filter(|it| it.op == UnaryOp::Bang).map(|it| &*it.arg);
        let atom = negated.unwrap_or(operand);
        let tab = atom.as_ident().and_then(|it| self.tabs.get(&it.to_id()));
        let present = tab.map(|it| Address { tab: Span::of(atom), is_optional: false, ..*it });
        let present = present.or_else(|| self.address(atom));
        let (address, is_boolean) = present.map(|it| (it, false)).or_else(|| self.judged(atom))?;
        (is_boolean || negated.is_some() || self.tested.contains(&span)).then(|| {
            self.found.push(PageTest {
                operand: span,
                under,
                address,
                when_left_out: negated.is_some(),
                is_for_presence: present.is_some(),
            })
        })
    }
}

impl Visit for Finder<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::If(it) => self.operand(&it.test, None, true),
            Stmt::Return(ast::ReturnStmt { arg: Some(it), .. }) => self.operand(it, None, false),
            _ => {}
        }
        statement.visit_children_with(self);
    }

    fn visit_var_declarator(&mut self, declarator: &ast::VarDeclarator) {
        let Some(value) = &declarator.init else { return };
        self.operand(value, None, false);
        let is_within = |it: &&Span| Span::of(declarator).contains(**it);
        match &declarator.name {
            ast::Pat::Ident(name) => {
                self.addresses.extend(self.address(value).map(|it| (name.to_id(), it)))
            }
            ast::Pat::Object(pattern) if let Some(&read) = self.reads.iter().find(is_within) => {
                let mut names = pattern.props.iter().filter_map(|it| it.as_assign());
                let name = names.find(|it| it.key.sym == "url" && value.is_ident());
                let address = Address { read, tab: Span::of(value), is_optional: false };
                self.addresses.extend(name.map(|it| (it.key.to_id(), address)));
            }
            _ => {}
        }
        declarator.visit_children_with(self);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let is_tested = self.tested.contains(&Span::of(expression));
        match expression {
            Expr::Cond(it) => self.operand(&it.test, None, true),
            Expr::Paren(it) => self.operand(&it.expr, None, is_tested),
            Expr::Unary(it) if it.op == UnaryOp::Bang && it.arg.is_paren() => {
                self.tested.insert(Span::of(&it.arg));
            }
            Expr::Arrow(it) if let ast::ArrowFunctionBody::Expr(body) = &*it.body => {
                self.operand(body, None, is_tested)
            }
            Expr::Bin(it) if matches!(it.op, BinaryOp::LogicalAnd | BinaryOp::LogicalOr) => {
                self.operand(&it.left, Some(it.op), is_tested);
                self.operand(&it.right, Some(it.op), is_tested);
            }
            _ if let Some((callee, [test])) = call(expression)
                && callee_name(callee) == Some("filter") =>
            {
                self.tested.insert(Span::of(&test.expr));
            }
            _ if let Some(tab) = member(expression).and_then(|it| it.obj.as_ident())
                && self.reads.contains(&Span::of(expression)) =>
            {
                self.tabs.extend(self.address(expression).map(|it| (tab.to_id(), it)));
            }
            _ => {}
        }
        self.offer(expression);
        expression.visit_children_with(self);
    }
}

fn member(expression: &Expr) -> Option<&ast::MemberExpr> {
    expression.as_member().or_else(|| expression.as_opt_chain()?.base.as_member())
}

fn call(expression: &Expr) -> Option<(&Expr, &[ast::ExprOrSpread])> {
    match expression {
        Expr::Call(it) => Some((it.callee.as_expr()?, &it.args)),
        _ => expression.as_opt_chain()?.base.as_call().map(|it| (&*it.callee, &it.args[..])),
    }
}

/// Whether it can be written a second time, as `sender.tab` and `tabs[0]` can.
fn is_path(expression: &Expr) -> bool {
    let is_plain = |key: &ast::MemberProp| {
        key.as_computed().is_none_or(|it| it.expr.is_lit() || it.expr.is_ident())
    };
    expression.is_ident()
        || member(expression).is_some_and(|it| is_plain(&it.prop) && is_path(&it.obj))
}
