//! Async functions that Babel or TypeScript compiled to state machines, read as the generators that
//! they were. They are known by their shape, since minifiers rename the helpers that run them.
//!
//! ```js
//! wrap(function (c) { while (1) switch (c.prev = c.next) { case 0: c.next = 2; return load(); …
//! __generator(this, function (c) { switch (c.label) { case 0: return [4, load()]; …
//! ```

use swc_ecma_ast::{self as ast, Expr};

use super::{Lowerer, assign};
use crate::flow::ir::{Expression, Pattern, State, Statement, VariableIndex};
use crate::script::Span;

pub(super) struct Machine {
    /// The parameter through which the body steers the machine.
    context: ast::Id,
    /// Holds the result of the last `await`.
    sent: VariableIndex,
    /// The label of the state after the one being lowered.
    next: i32,
    targets: Vec<i32>,
}

// The instructions that TypeScript returns in an array. Babel has the first two too.
const RETURN: i32 = 2;
const JUMP: i32 = 3;
const YIELD: i32 = 4;
const DELEGATE: i32 = 5;
const END_FINALLY: i32 = 7;

const LABEL_FIELDS: [&str; 3] = ["next", "n", "label"];

impl Lowerer<'_> {
    /// Lowers a call that runs a state machine, or that asks the machine for a value.
    pub(super) fn machine_call(&mut self, call: &ast::CallExpr) -> Option<Expression> {
        if let Some(sent) = call.callee.as_expr().and_then(|callee| self.machine_value(callee)) {
            return Some(sent);
        }
        let Compiled { span, context, body, cases } = Compiled::in_call(call)?;
        let index = self.in_function(span, false, |this| this.machine_body(context, body, cases));
        let generator = Expression::Function(self.set_kind(index, false, true));
        let mut lowered = self.invocation(call.span, generator, []);
        lowered.this = Some(self.this());
        Some(Expression::Call(Box::new(lowered)))
    }

    pub(super) fn machine_value(&mut self, expression: &Expr) -> Option<Expression> {
        let is_sent = matches!(self.context_field(expression), Some("sent" | "v"));
        self.machine
            .as_ref()
            .filter(|_| is_sent)
            .map(|it| Expression::Variable(it.sent, Span::default()))
    }

    /// Lowers a statement that names the next state. Returns whether it was one.
    pub(super) fn machine_step(&mut self, expression: &Expr, out: &mut Vec<Statement>) -> bool {
        if self.machine.is_none() {
            return false;
        }
        match expression.unwrap_parens() {
            Expr::Seq(steps) => {
                steps.exprs.iter().for_each(|it| self.expression_statement(it, out))
            }
            Expr::Assign(step) => {
                let target = step.left.as_simple().and_then(|target| target.as_member());
                let field = target.zip(self.machine.as_ref());
                let field = field.and_then(|(target, machine)| field_of(target, &machine.context));
                match integer(&step.right) {
                    Some(label) if field.is_some_and(|field| LABEL_FIELDS.contains(&field)) => {
                        self.goto(label, out);
                    }
                    _ => return false,
                }
            }
            _ => return false,
        }
        true
    }

    /// A machine's `return` is an instruction: to wait, to jump, or really to return.
    pub(super) fn machine_return(&mut self, value: &Expr, out: &mut Vec<Statement>) {
        match value.unwrap_parens() {
            Expr::Seq(steps) => {
                let Some((last, first)) = steps.exprs.split_last() else { return };
                first.iter().for_each(|step| self.expression_statement(step, out));
                self.machine_return(last, out);
            }
            Expr::Cond(it) => out.push(self.branch(
                &it.test,
                |this, out| this.machine_return(&it.cons, out),
                |this, out| this.machine_return(&it.alt, out),
            )),
            value => {
                let (code, operand) = self.instruction(value).unwrap_or((YIELD, Some(value)));
                self.machine_instruction(code, operand, out);
            }
        }
    }

    fn machine_instruction(&mut self, code: i32, operand: Option<&Expr>, out: &mut Vec<Statement>) {
        let Some(&Machine { sent, next, .. }) = self.machine.as_ref() else { return };
        let value = operand.map_or(Expression::Nothing, |operand| self.expression(operand));
        match (code, value) {
            (RETURN, value) => return out.push(Statement::Return(value)),
            (JUMP, Expression::Number(label)) => self.goto(label, out),
            (YIELD | DELEGATE, value) => {
                let value = Expression::Await(Box::new(value));
                let span = operand.map(Span::of).unwrap_or_default();
                out.push(Statement::Expression(assign(span, Pattern::Variable(sent), value)));
                self.goto(next, out);
            }
            _ => self.goto(next, out),
        }
        out.push(Statement::Leave);
    }

    fn instruction<'n>(&self, value: &'n Expr) -> Option<(i32, Option<&'n Expr>)> {
        if let Expr::Array(array) = value {
            let part = |index: usize| Some(&*array.elems.get(index)?.as_ref()?.expr);
            return Some((integer(part(0)?)?, part(1)));
        }
        let call = value.as_call()?;
        let argument = |index: usize| call.args.get(index).map(|argument| &*argument.expr);
        let code = match self.context_field(call.callee.as_expr()?)? {
            "stop" => RETURN,
            "finish" | "f" => END_FINALLY,
            "delegateYield" | "d" => return Some((DELEGATE, argument(0))),
            _ => match argument(0)?.as_lit()? {
                ast::Lit::Str(kind) if kind.value == "return" => RETURN,
                ast::Lit::Num(code) => code.value as i32,
                _ => JUMP,
            },
        };
        Some((code, argument(1)))
    }

    fn goto(&mut self, label: i32, out: &mut Vec<Statement>) {
        self.machine.iter_mut().for_each(|machine| machine.targets.push(label));
        out.push(Statement::Goto(label));
    }

    fn machine_body(
        &mut self,
        context: &ast::Ident,
        body: &[ast::Stmt],
        cases: Option<&[ast::SwitchCase]>,
    ) -> Vec<Statement> {
        // The context also holds the compiler's temporaries.
        let target = self.bind(context, super::pattern::Binding::Declare(u32::MAX));
        let temporaries = Expression::Object(context.span.lo.0, Box::default());
        let mut out = vec![Statement::Expression(assign(Span::of(context), target, temporaries))];
        let sent = self.hidden_variable(self.current);
        self.machine =
            Some(Machine { context: context.to_id(), sent, next: 0, targets: Vec::new() });
        out.extend(self.statements(&body[..body.len() - usize::from(cases.is_some())]));

        let cases = cases.unwrap_or_default();
        let label = |case: &ast::SwitchCase| case.test.as_deref().and_then(integer).unwrap_or(-1);
        let mut states = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            let next = cases.get(index + 1).map_or(-1, label);
            self.machine.iter_mut().for_each(|machine| machine.next = next);
            let mut body = self.statements(&case.cons);
            if !matches!(
                body.last(),
                Some(Statement::Leave | Statement::Return(_) | Statement::Throw(_))
            ) {
                self.goto(next, &mut body);
            }
            states.push(State { label: label(case), is_entry: true, body });
        }
        let targets = self.machine.take().map(|machine| machine.targets).unwrap_or_default();
        for state in states.iter_mut().skip(1) {
            state.is_entry = state.label >= 0 && !targets.contains(&state.label);
        }
        out.extend((!states.is_empty()).then_some(Statement::Machine(states)));
        out
    }

    fn context_field<'n>(&self, expression: &'n Expr) -> Option<&'n str> {
        field_of(expression.as_member()?, &self.machine.as_ref()?.context)
    }
}

/// The function that a call hands to the helper that runs state machines.
pub(super) struct Compiled<'n> {
    span: Span,
    context: &'n ast::Ident,
    body: &'n [ast::Stmt],
    cases: Option<&'n [ast::SwitchCase]>,
}

impl<'n> Compiled<'n> {
    pub(super) fn in_call(call: &'n ast::CallExpr) -> Option<Self> {
        let is_typescript = call.args.len() == 2 && call.args[0].expr.is_this();
        let function = call.args.get(usize::from(is_typescript))?.expr.unwrap_parens();
        let function = &function.as_fn_expr()?.function;
        let [context] = &function.params[..] else { return None };
        let context = &context.pat.as_ident()?.id;
        let body = &function.body.as_ref()?.stmts;
        let cases = states(body.last()?, &context.to_id());
        // TypeScript leaves the `switch` out of a function that never waits.
        let is_machine = cases.is_some() || (is_typescript && returns_instruction(body.last()?));
        is_machine.then_some(Self { span: function.span.into(), context, body, cases })
    }
}

/// The cases of a `switch` on the context's label, which may stand in an endless loop.
fn states<'n>(statement: &'n ast::Stmt, context: &ast::Id) -> Option<&'n [ast::SwitchCase]> {
    match statement {
        ast::Stmt::While(endless) => states(&endless.body, context),
        ast::Stmt::For(endless) => states(&endless.body, context),
        ast::Stmt::Block(block) if block.stmts.len() == 1 => states(&block.stmts[0], context),
        ast::Stmt::Switch(switch) => {
            let subject = switch.discriminant.unwrap_parens();
            let label = subject.as_assign().map_or(subject, |assignment| &assignment.right);
            let starts_at_zero = integer(switch.cases.first()?.test.as_deref()?) == Some(0);
            let is_label = LABEL_FIELDS.contains(&field_of(label.as_member()?, context)?);
            (starts_at_zero && is_label).then_some(&switch.cases)
        }
        _ => None,
    }
}

fn returns_instruction(statement: &ast::Stmt) -> bool {
    fn is_instruction(value: &Expr) -> bool {
        match value.unwrap_parens() {
            Expr::Seq(steps) => steps.exprs.last().is_some_and(|last| is_instruction(last)),
            Expr::Cond(branch) => is_instruction(&branch.alt),
            Expr::Array(array) => {
                matches!(array.elems.first(), Some(Some(code)) if integer(&code.expr) == Some(RETURN))
            }
            _ => false,
        }
    }
    statement.as_return_stmt().and_then(|it| it.arg.as_deref()).is_some_and(is_instruction)
}

fn field_of<'n>(member: &'n ast::MemberExpr, context: &ast::Id) -> Option<&'n str> {
    let name = member.obj.as_ident()?;
    let is_context = name.sym == context.0 && name.ctxt == context.1;
    member.prop.as_ident().filter(|_| is_context).map(|field| &*field.sym)
}

fn integer(expression: &Expr) -> Option<i32> {
    Some(expression.as_lit()?.as_num()?.value as i32)
}
