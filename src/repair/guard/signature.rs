//! The head of a function, to which a parameter may have to be added.

use swc_ecma_ast::{self as ast, Stmt};
use swc_ecma_visit::{Visit, VisitWith};

use super::syntax::{Summary, directives, summary};
use crate::script::Span;

#[derive(Debug)]
pub(super) struct Signature {
    pub(super) span: Span,
    pub(super) parameters: Vec<Parameter>,
    pub(super) body: Span,
    /// `None` for an arrow function that has no block.
    pub(super) statements: Option<Vec<Summary>>,
    pub(super) directives: usize,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub(super) span: Span,
    pub(super) is_name: bool,
    /// The name, if it is a parameter such as `...rest`.
    rest: Option<String>,
    /// An object pattern to which a property can be added.
    pub(super) is_open_pattern: bool,
    /// The properties that such a pattern takes under their own names.
    pub(super) shorthands: Vec<String>,
}

impl Signature {
    /// The index and the name of a parameter such as `...rest`.
    pub(super) fn rest(&self) -> Option<(usize, &str)> {
        Some((self.parameters.len().checked_sub(1)?, self.parameters.last()?.rest.as_deref()?))
    }
}

pub(super) fn signature(program: &ast::Program, function: Span) -> Option<Signature> {
    let mut finder = FunctionFinder { target: function, found: None };
    program.visit_with(&mut finder);
    finder.found
}

struct FunctionFinder {
    target: Span,
    found: Option<Signature>,
}

impl FunctionFinder {
    fn offer<'n>(
        &mut self,
        span: Span,
        parameters: impl Iterator<Item = &'n ast::Pat>,
        body: Span,
        statements: Option<&[Stmt]>,
    ) {
        let parameter = |pattern: &ast::Pat| Parameter {
            span: Span::of(pattern),
            is_name: pattern.is_ident(),
            rest: pattern.as_rest().and_then(|it| Some(it.arg.as_ident()?.sym.to_string())),
            is_open_pattern: pattern
                .as_object()
                .is_some_and(|it| !it.props.iter().any(|it| it.is_rest())),
            shorthands: Vec::from_iter(
                (pattern.as_object().iter().flat_map(|it| &it.props))
                    .filter_map(|it| Some(it.as_assign()?.key.sym.to_string())),
            ),
        };
        if span == self.target {
            self.found = Some(Signature {
                span,
                parameters: parameters.map(parameter).collect(),
                body,
                statements: statements.map(|all| all.iter().map(summary).collect()),
                directives: statements.map_or(0, directives),
            });
        }
    }
}

impl Visit for FunctionFinder {
    fn visit_stmt(&mut self, statement: &Stmt) {
        if Span::of(statement).contains(self.target) {
            statement.visit_children_with(self);
        }
    }

    fn visit_function(&mut self, function: &ast::Function) {
        self.offer(
            Span::of(function),
            function.params.iter().map(|it| &it.pat),
            Span::of(&function.body),
            function.body.as_ref().map(|it| &it.stmts[..]),
        );
        function.visit_children_with(self);
    }

    fn visit_arrow_expr(&mut self, arrow: &ast::ArrowExpr) {
        let statements = arrow.body.as_function_body().map(|it| &it.stmts[..]);
        self.offer(Span::of(arrow), arrow.params.iter(), Span::of(&arrow.body), statements);
        arrow.visit_children_with(self);
    }
}
