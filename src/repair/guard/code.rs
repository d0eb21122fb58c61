//! The expressions that guards add, built as trees and printed by swc, so that their brackets are
//! right by construction.

use swc_common::DUMMY_SP;
use swc_ecma_ast::{self as ast, BinaryOp, Expr, UnaryOp};
use swc_ecma_transforms_base::fixer::fixer;
use swc_ecma_visit::VisitMutWith;

use crate::script::{Insertion, Span};

/// Stands for the author's expression. An assignment needs brackets wherever any argument would.
const HOLE: &str = "$0 = $1";

#[derive(Debug, Clone)]
pub(super) struct Code(Box<Expr>);

impl Code {
    pub(super) fn name(name: &str) -> Self {
        Self(Box::new(identifier(name).into()))
    }

    pub(super) fn text(text: &str) -> Self {
        Self(text.into())
    }

    pub(super) fn empty_object() -> Self {
        Self(ast::ObjectLit::default().into())
    }

    pub(super) fn empty_array() -> Self {
        Self(ast::ArrayLit::default().into())
    }

    pub(super) fn new_instance(class: &str) -> Self {
        Self(
            ast::NewExpr {
                callee: Self::name(class).0,
                args: Some(Vec::new()),
                ..Default::default()
            }
            .into(),
        )
    }

    /// `key` is a name or an index.
    pub(super) fn member(self, key: &str, is_optional: bool) -> Self {
        let prop = match key.parse::<f64>() {
            Ok(index) => ast::ComputedPropName { span: DUMMY_SP, expr: index.into() }.into(),
            Err(_) => ast::MemberProp::Ident(key.into()),
        };
        let is_chain = is_optional || self.0.is_opt_chain();
        let member = ast::MemberExpr { span: DUMMY_SP, obj: self.0, prop };
        if !is_chain {
            return Self(member.into());
        }
        let base = Box::new(ast::OptChainBase::Member(member));
        Self(ast::OptChainExpr { span: DUMMY_SP, optional: is_optional, base }.into())
    }

    pub(super) fn call(self, arguments: impl IntoIterator<Item = Self>) -> Self {
        let args = arguments.into_iter().map(|it| it.0.into()).collect();
        Self(ast::CallExpr { callee: ast::Callee::Expr(self.0), args, ..Default::default() }.into())
    }

    /// `(parameter) => self`, where `parameter` may start with `...`.
    pub(super) fn given(self, parameter: &str) -> Self {
        let parameter = match parameter.strip_prefix("...") {
            Some(name) => {
                let arg = Box::new(identifier(name).into());
                ast::RestPat { span: DUMMY_SP, dot3_token: DUMMY_SP, arg, type_ann: None }.into()
            }
            None => identifier(parameter).into(),
        };
        let body = Box::new(ast::ArrowFunctionBody::Expr(self.0));
        Self(ast::ArrowExpr { params: vec![parameter], body, ..Default::default() }.into())
    }

    pub(super) fn negated(self) -> Self {
        match *self.0 {
            Expr::Bin(it) if it.op == BinaryOp::EqEqEq => {
                Self(ast::BinExpr { op: BinaryOp::NotEqEq, ..it }.into())
            }
            _ => self.after(UnaryOp::Bang),
        }
    }

    pub(super) fn dropped(self) -> Self {
        self.after(UnaryOp::Void)
    }

    pub(super) fn equals(self, other: Self) -> Self {
        self.with(BinaryOp::EqEqEq, other)
    }

    pub(super) fn or(self, other: Self) -> Self {
        self.with(BinaryOp::LogicalOr, other)
    }

    pub(super) fn and(self, other: Self) -> Self {
        self.with(BinaryOp::LogicalAnd, other)
    }

    pub(super) fn chooses(self, yes: Self, no: Self) -> Self {
        Self(ast::CondExpr { span: DUMMY_SP, test: self.0, cons: yes.0, alt: no.0 }.into())
    }

    pub(super) fn print(mut self) -> String {
        self.0.visit_mut_with(&mut fixer(None));
        swc_ecma_codegen::to_code(&self.0).replace("=>", " => ")
    }

    /// Puts what `build` makes round the author's expression at `span`. Unless the result
    /// `stands_alone`, as an argument does, it is put in brackets.
    pub(super) fn round(
        text: &str,
        span: Span,
        stands_alone: bool,
        build: impl FnOnce(Self) -> Self,
    ) -> Vec<Insertion> {
        let left = ast::BindingIdent::from(identifier("$0")).into();
        let hole = ast::AssignExpr {
            span: DUMMY_SP,
            op: ast::AssignOp::Assign,
            left,
            right: Self::name("$1").0,
        };
        let is_path =
            text[span.range()].chars().all(|it| it.is_alphanumeric() || "._$".contains(it));
        let built = build(if is_path { Self::name(HOLE) } else { Self(hole.into()) });
        let is_bare = stands_alone || built.0.is_unary();
        let text = if is_bare { built.print() } else { format!("({})", built.print()) };
        let (before, after) = text.rsplit_once(HOLE).unwrap_or((&text, ""));
        let insertions = [Insertion::new(span.start, before), Insertion::new(span.end, after)];
        insertions.into_iter().filter(|it| !it.text.is_empty()).collect()
    }

    /// Puts what `build` makes after the author's operand at `span`, which binds tighter than that.
    pub(super) fn beside(
        span: Span,
        needs_brackets: bool,
        build: impl FnOnce(Self) -> Self,
    ) -> Vec<Insertion> {
        let text = build(Self::name(HOLE)).print().replacen(HOLE, "", 1);
        match needs_brackets {
            true => vec![Insertion::new(span.start, "("), Insertion::new(span.end, text + ")")],
            false => vec![Insertion::new(span.end, text)],
        }
    }

    fn after(self, op: UnaryOp) -> Self {
        Self(ast::UnaryExpr { span: DUMMY_SP, op, arg: self.0 }.into())
    }

    fn with(self, op: BinaryOp, other: Self) -> Self {
        Self(ast::BinExpr { span: DUMMY_SP, op, left: self.0, right: other.0 }.into())
    }
}

fn identifier(name: &str) -> ast::Ident {
    ast::Ident::new_no_ctxt(name.into(), DUMMY_SP)
}
