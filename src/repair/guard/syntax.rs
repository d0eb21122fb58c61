//! The syntax round a place that is to be edited.

use swc_ecma_ast::{self as ast, Expr, Stmt};
use swc_ecma_visit::{Visit, VisitWith};

use crate::script::Span;

const MAX_PRECEDING: usize = 3;

/// An expression, and what encloses it within its function.
#[derive(Debug, Default)]
pub(super) struct Surroundings {
    pub(super) usage: Usage,
    /// The object that it assigns into, or calls a method of.
    pub(super) object: Option<Span>,
    /// The method's name, or `None` for an assignment or a plain call.
    pub(super) method: Option<String>,
    /// Its right side, if it is an assignment with `=`.
    pub(super) assigned: Option<Span>,
    /// `None` unless it is a call without a spread.
    pub(super) arguments: Option<Vec<Argument>>,
    /// Outermost first. Empty in an arrow function that has no block.
    pub(super) statements: Vec<Statement>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Usage {
    /// It is the whole of its statement, but for `await` or `void`.
    Statement,
    /// Its value is dropped, as in a sequence or on the right of `&&`.
    Dropped,
    /// It is the body of an arrow function.
    ArrowBody,
    #[default]
    Used,
}

#[derive(Debug)]
pub(super) struct Argument {
    pub(super) span: Span,
    pub(super) is_function: bool,
}

#[derive(Debug)]
pub(super) struct Statement {
    pub(super) own: Summary,
    /// The few statements just before it.
    pub(super) preceding: Vec<Summary>,
    /// `None` if it is the bare body of an `if` or a loop.
    pub(super) following: Option<Vec<Summary>>,
}

#[derive(Debug, Clone)]
pub(super) struct Summary {
    pub(super) span: Span,
    pub(super) is_expression: bool,
    /// The test, if it is an `if`.
    pub(super) test: Option<Span>,
    pub(super) declares: Vec<String>,
    pub(super) returns_a_value: bool,
}

impl Surroundings {
    /// Whether nothing takes the expression's value.
    pub(super) fn is_dropped(&self) -> bool {
        matches!(self.usage, Usage::Statement | Usage::Dropped)
    }
}

pub(super) fn surroundings(program: &ast::Program, target: Span) -> Option<Surroundings> {
    let mut finder = ExpressionFinder { target, found: None, statements: Vec::new(), usage: None };
    program.visit_with(&mut finder);
    finder.found
}

struct ExpressionFinder {
    target: Span,
    found: Option<Surroundings>,
    statements: Vec<Statement>,
    /// The expression that is known not to be [`Usage::Used`].
    usage: Option<(Span, Usage)>,
}

impl ExpressionFinder {
    fn is_inside(&self, node: &impl swc_common::Spanned) -> bool {
        self.found.is_none() && Span::of(node).contains(self.target)
    }

    fn visit_list<'n>(&mut self, list: impl Iterator<Item = &'n Stmt>) {
        let list: Vec<_> = list.collect();
        if let Some(index) = list.iter().position(|statement| self.is_inside(*statement)) {
            let summaries = |part: &[&Stmt]| part.iter().copied().map(summary).collect();
            let preceding = summaries(&list[index.saturating_sub(MAX_PRECEDING)..index]);
            self.enter(list[index], preceding, Some(summaries(&list[index + 1..])));
        }
    }

    fn enter(
        &mut self,
        statement: &Stmt,
        preceding: Vec<Summary>,
        following: Option<Vec<Summary>>,
    ) {
        self.statements.push(Statement { own: summary(statement), preceding, following });
        if let Stmt::Expr(it) = statement {
            self.usage = Some((Span::of(&it.expr), Usage::Statement));
        }
        statement.visit_children_with(self);
    }
}

impl Visit for ExpressionFinder {
    fn visit_module_items(&mut self, items: &[ast::ModuleItem]) {
        self.visit_list(items.iter().filter_map(ast::ModuleItem::as_stmt));
        let declarations = items.iter().filter_map(ast::ModuleItem::as_module_decl);
        declarations.for_each(|declaration| declaration.visit_with(self));
    }

    fn visit_stmts(&mut self, statements: &[Stmt]) {
        self.visit_list(statements.iter());
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        if self.is_inside(statement) {
            self.enter(statement, Vec::new(), None);
        }
    }

    fn visit_function_body(&mut self, body: &ast::FunctionBody) {
        if self.is_inside(body) {
            self.statements.clear();
            body.visit_children_with(self);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if !self.is_inside(expression) {
            return;
        }
        let span = Span::of(expression);
        let usage =
            self.usage.filter(|(of, _)| *of == span).map_or(Usage::Used, |(_, usage)| usage);
        if span == self.target && !expression.is_paren() {
            let statements = std::mem::take(&mut self.statements);
            self.found = Some(Surroundings { usage, statements, ..describe(expression) });
            return;
        }
        let part = if usage == Usage::Statement { Usage::Dropped } else { usage };
        let inner = match expression {
            Expr::Paren(it) => Some((&*it.expr, usage)),
            Expr::Await(it) => Some((&*it.arg, usage)),
            Expr::Unary(it) if it.op == ast::UnaryOp::Void => {
                Some((&*it.arg, if usage == Usage::Statement { usage } else { Usage::Dropped }))
            }
            Expr::Bin(it) if it.op.may_short_circuit() => Some((&*it.right, part)),
            Expr::Cond(it) => {
                Some((if self.is_inside(&it.cons) { &*it.cons } else { &*it.alt }, part))
            }
            Expr::Seq(it) => it.exprs.iter().find(|it| self.is_inside(*it)).map(|inner| {
                (&**inner, if Span::of(inner).end == span.end { part } else { Usage::Dropped })
            }),
            Expr::Arrow(it) if let ast::ArrowFunctionBody::Expr(body) = &*it.body => {
                self.statements.clear();
                Some((&**body, Usage::ArrowBody))
            }
            _ => None,
        };
        self.usage = inner.map(|(inner, usage)| (Span::of(inner), usage));
        expression.visit_children_with(self);
    }
}

fn describe(expression: &Expr) -> Surroundings {
    let (callee, arguments) = match expression {
        Expr::Call(call) => (call.callee.as_expr().and_then(|it| it.as_member()), Some(&call.args)),
        Expr::OptChain(chain) if let Some(call) = chain.base.as_call() => {
            let member = call.callee.as_opt_chain().and_then(|chain| chain.base.as_member());
            (member.or(call.callee.as_member()), Some(&call.args))
        }
        Expr::Assign(it) => (it.left.as_simple().and_then(|target| target.as_member()), None),
        Expr::Update(it) => (it.arg.as_member(), None),
        _ => (None, None),
    };
    let argument = |it: &ast::ExprOrSpread| {
        let is_function = matches!(it.expr.unwrap_parens(), Expr::Fn(_) | Expr::Arrow(_));
        it.spread.is_none().then(|| Argument { span: Span::of(&it.expr), is_function })
    };
    Surroundings {
        object: callee.map(|member| Span::of(&member.obj)),
        method: callee
            .filter(|_| arguments.is_some())
            .and_then(|it| Some(it.prop.as_ident()?.sym.to_string())),
        assigned: expression
            .as_assign()
            .filter(|it| it.op == ast::AssignOp::Assign)
            .map(|it| Span::of(&it.right)),
        arguments: arguments.and_then(|list| list.iter().map(argument).collect()),
        ..Surroundings::default()
    }
}

/// How many of the statements at the start of `body` are such as `"use strict"`.
pub(super) fn directives(body: &[Stmt]) -> usize {
    let is_text = |it: &Expr| matches!(it, Expr::Lit(ast::Lit::Str(_)));
    body.iter().take_while(|it| it.as_expr().is_some_and(|it| is_text(&it.expr))).count()
}

pub(super) fn summary(statement: &Stmt) -> Summary {
    let declarators =
        statement.as_decl().and_then(|it| it.as_var()).map_or(&[][..], |it| &it.decls);
    let mut facts = StatementFacts::default();
    declarators.iter().for_each(|declarator| declarator.name.visit_with(&mut facts));
    let declares = std::mem::take(&mut facts.names);
    statement.visit_with(&mut facts);
    Summary {
        span: Span::of(statement),
        is_expression: statement.is_expr(),
        test: statement.as_if_stmt().map(|it| Span::of(&it.test)),
        declares,
        returns_a_value: facts.returns_a_value,
    }
}

#[derive(Default)]
struct StatementFacts {
    names: Vec<String>,
    returns_a_value: bool,
}

impl Visit for StatementFacts {
    fn visit_binding_ident(&mut self, name: &ast::BindingIdent) {
        self.names.push(name.sym.to_string());
    }

    fn visit_return_stmt(&mut self, statement: &ast::ReturnStmt) {
        self.returns_a_value |= statement.arg.is_some();
    }

    fn visit_function(&mut self, _: &ast::Function) {}

    fn visit_expr(&mut self, _: &Expr) {}
}
