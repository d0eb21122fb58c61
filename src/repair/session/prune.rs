//! Takes out of a part of the runtime what one extension does not need.
//!
//! `rewrites/session/runtime.d.ts` describes the `settings` and `uses` that are replaced by their
//! values here. The parts are written so that a condition, or the value of an unused name, does
//! nothing that is needed.

use rustc_hash::FxHashMap;
use serde_json::Value;
use swc_common::util::take::Take;
use swc_common::{DUMMY_SP, Spanned};
use swc_ecma_ast::{
    self as ast, BinaryOp, CallExpr, Decl, Expr, Id, Lit, ModuleDecl, ModuleItem, ObjectPatProp,
    Pat, Stmt, UnaryOp,
};
use swc_ecma_visit::{Visit, VisitMut, VisitMutWith, VisitWith};

use super::reach::Reach;
use crate::script::callee_name;

/// The functions of the runtime that adapt the members which their first argument matches.
pub(super) const ADAPTERS: [&str; 5] = ["adapt", "answer", "divide", "intercept", "rewriteEvent"];

/// The statements of `module`, without its imports and with its exports as plain declarations.
pub(super) fn prune(mut module: ast::Module, settings: &Value, reach: &Reach) -> Vec<Stmt> {
    module.visit_mut_with(&mut Folder { settings, reach });
    loop {
        let mut counter = Counter::default();
        module.visit_with(&mut counter);
        let mut sweeper = Sweeper { mentions: counter.0, has_changed: false };
        module.visit_mut_with(&mut sweeper);
        if !sweeper.has_changed {
            break;
        }
    }
    let statement = |item| match item {
        ModuleItem::Stmt(statement) => Some(statement).filter(|it| !is_idle(it)),
        ModuleItem::ModuleDecl(ModuleDecl::ExportDecl(export)) => {
            Some(Stmt::Decl(starting_at(export.decl, export.span)))
        }
        ModuleItem::ModuleDecl(_) => None,
    };
    module.body.into_iter().filter_map(statement).collect()
}

/// Puts values in, and takes the branches that they decide.
struct Folder<'f> {
    settings: &'f Value,
    reach: &'f Reach,
}

impl Folder<'_> {
    /// Whether the extension can reach what the call's pattern matches, if it has one.
    fn is_reached(&self, call: &CallExpr, functions: &[&str]) -> Option<bool> {
        let name = callee_name(call.callee.as_expr()?)?;
        match &*call.args.first().filter(|_| functions.contains(&name))?.expr {
            Expr::Lit(Lit::Regex(pattern)) => Some(self.reach.uses(&pattern.exp)),
            _ => None,
        }
    }

    fn folded(&self, expression: &mut Expr) -> Option<Expr> {
        Some(match expression {
            Expr::Member(member) => {
                match (&*member.obj.as_ident()?.sym, &*member.prop.as_ident()?.sym) {
                    ("settings", name) => literal(self.settings.get(name)?),
                    ("incognify", "off") if self.settings["userSwitch"] == false => false.into(),
                    _ => return None,
                }
            }
            Expr::Call(call) => self.is_reached(call, &["uses"])?.into(),
            Expr::Unary(it) if it.op == UnaryOp::Bang => (!truth(&it.arg)?).into(),
            Expr::Cond(it) => *if truth(&it.test)? { it.cons.take() } else { it.alt.take() },
            Expr::Bin(it) => match (it.op, truth(&it.left), truth(&it.right)) {
                (BinaryOp::EqEqEq | BinaryOp::NotEqEq, ..) => {
                    let [left, right] = [&it.left, &it.right].map(|side| side.as_lit()?.as_str());
                    ((left?.value == right?.value) == (it.op == BinaryOp::EqEqEq)).into()
                }
                (BinaryOp::LogicalAnd, Some(true), _) | (BinaryOp::LogicalOr, Some(false), _) => {
                    *it.right.take()
                }
                (BinaryOp::LogicalAnd | BinaryOp::LogicalOr, Some(_), _) => *it.left.take(),
                (BinaryOp::LogicalOr, _, Some(false)) if it.right.as_lit()?.is_bool() => {
                    *it.left.take()
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

impl VisitMut for Folder<'_> {
    fn visit_mut_expr(&mut self, expression: &mut Expr) {
        expression.visit_mut_children_with(self);
        if let Some(folded) = self.folded(expression) {
            *expression = folded;
        }
    }

    fn visit_mut_stmt(&mut self, statement: &mut Stmt) {
        statement.visit_mut_children_with(self);
        match statement {
            Stmt::If(it) => match truth(&it.test) {
                Some(true) => *statement = moved_to(*it.cons.take(), it.span),
                Some(false) => *statement = it.alt.take().map_or_else(Stmt::dummy, |it| *it),
                None => {}
            },
            Stmt::Expr(it)
                if it.expr.as_call().and_then(|it| self.is_reached(it, &ADAPTERS))
                    == Some(false) =>
            {
                *statement = Stmt::dummy();
            }
            _ => {}
        }
    }

    /// A block that was a branch, and declares nothing, needs no braces.
    fn visit_mut_stmts(&mut self, statements: &mut Vec<Stmt>) {
        statements.visit_mut_children_with(self);
        let unwrapped = statements.take().into_iter().flat_map(|statement| match statement {
            Stmt::Block(block) if !block.stmts.iter().any(Stmt::is_decl) => block.stmts,
            other => vec![other],
        });
        *statements = unwrapped.collect();
    }
}

/// How often each name stands in the code, with its declaration.
#[derive(Default)]
struct Counter(FxHashMap<Id, usize>);

impl Visit for Counter {
    fn visit_ident(&mut self, name: &ast::Ident) {
        *self.0.entry(name.to_id()).or_default() += 1;
    }

    /// A function that only calls itself is not used.
    fn visit_var_declarator(&mut self, declarator: &ast::VarDeclarator) {
        let own = declarator.name.as_ident().map(|it| it.to_id());
        let before = own.as_ref().and_then(|id| self.0.get(id).copied()).unwrap_or(0);
        declarator.visit_children_with(self);
        self.0.extend(own.map(|id| (id, before + 1)));
    }
}

/// Takes out the names that nothing uses, and the statements that are left with nothing to do.
struct Sweeper {
    mentions: FxHashMap<Id, usize>,
    has_changed: bool,
}

impl Sweeper {
    fn is_used(&self, name: &ast::Ident) -> bool {
        self.mentions.get(&name.to_id()) != Some(&1)
    }

    /// Returns whether any of it is left.
    fn trim(&mut self, pattern: &mut Pat) -> bool {
        match pattern {
            Pat::Ident(name) => self.is_used(name),
            Pat::Object(object) if !object.props.iter().any(ObjectPatProp::is_rest) => {
                let count = object.props.len();
                object.props.retain(|it| it.as_assign().is_none_or(|it| self.is_used(&it.key)));
                self.has_changed |= object.props.len() < count;
                !object.props.is_empty()
            }
            _ => true,
        }
    }

    fn is_needed(&mut self, statement: &mut Stmt) -> bool {
        let is_needed = match statement {
            Stmt::Decl(Decl::Fn(function)) => self.is_used(&function.ident),
            Stmt::Decl(Decl::Var(variables)) => {
                variables.decls.iter_mut().any(|it| self.trim(&mut it.name))
            }
            other => !is_idle(other),
        };
        self.has_changed |= !is_needed;
        is_needed
    }
}

impl VisitMut for Sweeper {
    fn visit_mut_stmts(&mut self, statements: &mut Vec<Stmt>) {
        statements.visit_mut_children_with(self);
        statements.retain_mut(|statement| self.is_needed(statement));
    }

    fn visit_mut_module_items(&mut self, items: &mut Vec<ModuleItem>) {
        items.visit_mut_children_with(self);
        items.retain_mut(|item| item.as_mut_stmt().is_none_or(|it| self.is_needed(it)));
    }

    fn visit_mut_if_stmt(&mut self, statement: &mut ast::IfStmt) {
        statement.visit_mut_children_with(self);
        statement.alt.take_if(|it| is_idle(it));
    }
}

fn is_idle(statement: &Stmt) -> bool {
    match statement {
        Stmt::Empty(_) => true,
        Stmt::Block(block) => block.stmts.is_empty(),
        Stmt::Expr(it) => it.expr.is_lit(),
        Stmt::If(it) => it.alt.is_none() && is_idle(&it.cons),
        _ => false,
    }
}

fn truth(expression: &Expr) -> Option<bool> {
    match expression {
        Expr::Lit(Lit::Bool(it)) => Some(it.value),
        Expr::Lit(Lit::Null(_)) => Some(false),
        Expr::Lit(Lit::Str(it)) => Some(!it.value.is_empty()),
        Expr::Array(_) => Some(true),
        _ => None,
    }
}

fn literal(value: &Value) -> Expr {
    match value {
        Value::Bool(it) => (*it).into(),
        Value::String(text) => text.as_str().into(),
        Value::Array(all) => {
            let elems = all.iter().map(|it| Some(literal(it).into())).collect();
            ast::ArrayLit { span: DUMMY_SP, elems }.into()
        }
        _ => ast::Null { span: DUMMY_SP }.into(),
    }
}

/// A comment belongs to the position at which a statement starts.
fn moved_to(mut statement: Stmt, span: swc_common::Span) -> Stmt {
    let first = match &mut statement {
        Stmt::Block(block) => block.stmts.first_mut(),
        other => Some(other),
    };
    match first {
        Some(Stmt::Expr(it)) => it.span = it.span.with_lo(span.lo),
        Some(Stmt::If(it)) => it.span = it.span.with_lo(span.lo),
        Some(Stmt::Decl(it)) => *it = starting_at(it.take(), span),
        _ => {}
    }
    statement
}

fn starting_at(mut declaration: Decl, span: swc_common::Span) -> Decl {
    let moved = declaration.span().with_lo(span.lo);
    match &mut declaration {
        Decl::Class(it) => it.class.span = moved,
        Decl::Fn(it) => it.function.span = moved,
        Decl::Var(it) => it.span = moved,
        _ => {}
    }
    declaration
}
