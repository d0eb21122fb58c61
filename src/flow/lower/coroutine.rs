//! Async functions that a compiler turned into generators, read as async functions again.
//!
//! ```js
//! _asyncToGenerator(function* () { … })              // an async function
//! __awaiter(this, void 0, void 0, function* () { … }) // a call of one
//! ```

use swc_ecma_ast::{self as ast, Expr};

use super::Lowerer;
use super::machine::Compiled;
use crate::flow::ir::{Argument, Expression};

impl Lowerer<'_> {
    pub(super) fn coroutine_call(&mut self, call: &ast::CallExpr) -> Option<Expression> {
        let function = coroutine(&call.args.last()?.expr)?;
        let passes_on = match &call.args[..] {
            [_] => None,
            [this, arguments, .., _] if !this.expr.is_lit() || this.expr.is_null() => {
                Some(arguments)
            }
            _ => return None,
        };
        let index = self.function(function);
        let callee = Expression::Function(self.set_kind(index, true, false));
        let Some(arguments) = passes_on else { return Some(callee) };
        let mut lowered = self.invocation(call.span, callee, []);
        lowered.this = Some(self.expression(&call.args[0].expr));
        if arguments.expr.is_ident() || arguments.expr.is_array() {
            let value = self.expression(&arguments.expr);
            lowered.arguments = [Argument { value, is_spread: true }].into();
        }
        Some(Expression::Call(Box::new(lowered)))
    }
}

/// A generator function, or one that runs a state machine, which Babel passes through `mark`.
fn coroutine(expression: &Expr) -> Option<&ast::Function> {
    match expression.unwrap_parens() {
        Expr::Fn(ast::FnExpr { function, .. }) => {
            let last = function.body.as_ref()?.stmts.last();
            let returned = last.and_then(|last| last.as_return_stmt()?.arg.as_ref()?.as_call());
            let runs_machine = returned.and_then(Compiled::in_call).is_some();
            (runs_machine || (function.is_generator && !function.is_async)).then_some(function)
        }
        Expr::Call(mark)
            if mark.args.len() == 1 && mark.args[0].expr.unwrap_parens().is_fn_expr() =>
        {
            coroutine(&mark.args[0].expr)
        }
        _ => None,
    }
}
