//! Expressions.

use swc_ecma_ast::{self as ast, AssignOp, BinaryOp, UnaryOp};

use super::literal::number;
use super::pattern::Binding;
use super::{Lowerer, assign};
use crate::flow::ir::{
    Argument, Assign, AssignOperator, Branch, Call, Comparison, Expression, Logical,
    LogicalOperator, Member, Pattern, Preset,
};
use crate::flow::model::react;
use crate::script::{Span, callee_name};

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, expression: &ast::Expr) -> Expression {
        use ast::Expr;
        self.current().size += 1;
        match expression {
            Expr::Ident(name) => self.name(name),
            Expr::This(_) => self.this(),
            Expr::Lit(literal) => self.literal(literal),
            Expr::Paren(inner) => self.expression(&inner.expr),
            Expr::Member(member) => self
                .machine_value(expression)
                .unwrap_or_else(|| Expression::Member(self.member(member, false))),
            Expr::SuperProp(property) => self.access_super(property, None),
            Expr::MetaProp(it) if it.kind == ast::MetaPropKind::NewTarget => {
                self.new_target(it.span.into())
            }
            Expr::Call(call) => self.call(call),
            Expr::New(new) => {
                let callee = self.expression(&new.callee);
                let call = self.invocation(new.span, callee, new.args.iter().flatten());
                Expression::Call(Box::new(Call { is_new: true, ..call }))
            }
            Expr::OptChain(chain) => match &*chain.base {
                ast::OptChainBase::Member(member) => Expression::Member(self.member(member, true)),
                ast::OptChainBase::Call(call) => {
                    let callee = self.expression(&call.callee);
                    let call = self.invocation(chain.span, callee, &call.args);
                    Expression::Call(Box::new(Call { is_optional: true, ..call }))
                }
            },
            Expr::Fn(function) => self.function_expression(function),
            Expr::Arrow(arrow) => Expression::Function(self.arrow(arrow)),
            Expr::Class(class) => {
                let name = class.ident.as_ref().map(|name| self.bind(name, Binding::Declare(0)));
                self.class(name, &class.class)
            }
            Expr::Array(array) => {
                let hole = || Argument { value: Expression::Nothing, is_spread: false };
                let items = array.elems.iter();
                let items = items.map(|it| it.as_ref().map_or_else(hole, |it| self.argument(it)));
                let lowered = Expression::Array(array.span.lo.0, items.collect());
                self.mark_libraries(&lowered, array.span.into());
                lowered
            }
            Expr::Object(object) => {
                let properties = object.props.iter().map(|property| self.property(property));
                let lowered = Expression::Object(object.span.lo.0, properties.collect());
                self.mark_libraries(&lowered, object.span.into());
                lowered
            }
            Expr::Tpl(template) => self.template(template),
            Expr::TaggedTpl(tagged) => self.tagged_template(tagged),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Bin(binary) => self.binary(binary),
            Expr::Update(update) => {
                self.decrements += usize::from(update.op == ast::UpdateOp::MinusMinus);
                let (span, target) = (update.span.into(), self.target_expression(&update.arg));
                let (value, operator) = (Expression::Plain, AssignOperator::Combine);
                Expression::Assign(Box::new(Assign { span, target, value, operator }))
            }
            Expr::Assign(assignment) => self.assignment(assignment),
            Expr::Cond(it) => {
                let test = self.expression(&it.test);
                let ((then, otherwise), assigned) =
                    self.tracking(|this| (this.expression(&it.cons), this.expression(&it.alt)));
                Expression::Conditional(Box::new(Branch { test, then, otherwise, assigned }))
            }
            Expr::Seq(it) => {
                Expression::Sequence(it.exprs.iter().map(|it| self.expression(it)).collect())
            }
            Expr::Await(it) => Expression::Await(Box::new(self.expression(&it.arg))),
            Expr::Yield(it) => {
                let value = it.arg.as_ref().map_or(Expression::Nothing, |it| self.expression(it));
                Expression::Yield(Box::new(value), it.delegate)
            }
            _ => Expression::Unknown,
        }
    }

    pub(super) fn name(&mut self, name: &ast::Ident) -> Expression {
        if name.sym == "arguments" && self.receiver != 0 {
            self.implicit_variable(|function| &mut function.arguments)
        } else if !self.parsed.is_global(name.ctxt) {
            Expression::Variable(self.variable(name), name.span.into())
        } else if name.sym == "undefined" {
            Expression::Nothing
        } else {
            let (symbol, span) = (self.symbol(&name.sym), name.span.into());
            self.program.reads_api_root |= matches!(&*name.sym, "chrome" | "browser");
            let objects = self.with_objects.clone().into_iter();
            // Inside `with`, it is a property of the object if that has one.
            objects.fold(Expression::Global(symbol, span), |right, object| {
                let object = Expression::Variable(self.use_variable(object), span);
                let member =
                    Member { span, object, key: Expression::Text(symbol), is_optional: false };
                let (operator, left) =
                    (LogicalOperator::IfNothing, Expression::Member(Box::new(member)));
                Expression::Logical(Box::new(Logical { operator, left, right, assigned: 0..0 }))
            })
        }
    }

    pub(super) fn member(&mut self, member: &ast::MemberExpr, is_optional: bool) -> Box<Member> {
        let object = self.expression(&member.obj);
        let key = match &member.prop {
            ast::MemberProp::Ident(name) => Expression::Text(self.symbol(&name.sym)),
            ast::MemberProp::PrivateName(name) => self.private_key(name),
            ast::MemberProp::Computed(key) => self.expression(&key.expr),
        };
        Box::new(Member { span: member.span.into(), object, key, is_optional })
    }

    pub(super) fn key(&mut self, key: &ast::PropName) -> Expression {
        match key {
            ast::PropName::Ident(name) => Expression::Text(self.symbol(&name.sym)),
            ast::PropName::Str(text) => self.string(text),
            ast::PropName::Num(key) => number(key.value),
            ast::PropName::Computed(key) => self.expression(&key.expr),
            ast::PropName::BigInt(_) => Expression::Plain,
        }
    }

    pub(super) fn private_key(&mut self, name: &ast::PrivateName) -> Expression {
        self.text(format!("#{}", name.name))
    }

    pub(super) fn invocation<'n>(
        &mut self,
        span: swc_common::Span,
        callee: Expression,
        arguments: impl IntoIterator<Item = &'n ast::ExprOrSpread>,
    ) -> Call {
        let arguments = arguments.into_iter().map(|argument| self.argument(argument)).collect();
        Call {
            span: span.into(),
            callee,
            this: None,
            arguments,
            is_new: false,
            is_capping: false,
            is_optional: false,
        }
    }

    /// Judges the presets in the arguments of `call`, which come after the `earlier` ones.
    fn note_changes(&mut self, call: &ast::CallExpr, earlier: usize) {
        let Some(method) = call.callee.as_expr().and_then(|it| it.as_member()) else { return };
        let owner = method.obj.as_member().and_then(|it| it.prop.as_ident());
        let is_change = match owner.map(|it| &*it.sym) {
            Some("local" | "sync") if method.prop.is_ident_with("set") => self.current != 0,
            Some("onInstalled") => false,
            _ => return,
        };
        self.program.presets[earlier..].iter_mut().for_each(|it| it.is_change = is_change);
    }

    fn call(&mut self, call: &ast::CallExpr) -> Expression {
        if let Some(lowered) = self.machine_call(call).or_else(|| self.coroutine_call(call)) {
            return lowered;
        }
        let (callee, is_on_super) = match &call.callee {
            ast::Callee::Expr(callee)
                if let Some(name) =
                    callee_name(callee).filter(|it| react::is_modelled(it, call.args.len()))
                    // Authors call their own helpers so.
                    && !callee.is_ident_ref_to("memo") =>
            {
                (Expression::Modelled(self.symbol(&format!("React.{name}").into())), false)
            }
            ast::Callee::Expr(callee) if let ast::Expr::SuperProp(property) = &**callee => {
                (Expression::Member(self.super_property(property)), true)
            }
            ast::Callee::Expr(callee) => (self.expression(callee), false),
            ast::Callee::Super(_) => (self.parent_class(), true),
            ast::Callee::Import(_) => {
                let address = call.args.first().map(|it| self.expression(&it.expr));
                let address = Box::new(address.unwrap_or(Expression::Nothing));
                return Expression::Import(call.span.lo.0, address);
            }
        };
        let this = is_on_super.then(|| self.this());
        let earlier = self.program.presets.len();
        let lowered = Call { this, ..self.invocation(call.span, callee, &call.args) };
        self.note_changes(call, earlier);
        let call = lowered;
        self.note_callee(&call.callee);
        if let [only] = &*call.arguments {
            self.note_constant_call(&call.callee, &only.value);
        }
        Expression::Call(Box::new(call))
    }

    fn note_callee(&mut self, callee: &Expression) {
        let (mut root, mut depth) = (callee, 0);
        while let Expression::Member(member) = root {
            (root, depth) = (&member.object, depth + 1);
        }
        if let Expression::Global(name, _) = root {
            self.program.called_globals.push(*name);
            let is_api = matches!(&*self.program.symbols[*name as usize], "chrome" | "browser");
            self.program.uses_api_by_name |= is_api && depth > 1;
        }
    }

    fn argument(&mut self, argument: &ast::ExprOrSpread) -> Argument {
        Argument { value: self.expression(&argument.expr), is_spread: argument.spread.is_some() }
    }

    pub(super) fn function_expression(&mut self, function: &ast::FnExpr) -> Expression {
        let name = function.ident.as_ref().map(|name| self.bind(name, Binding::Declare(u32::MAX)));
        let value = Expression::Function(self.function(&function.function));
        match name {
            Some(name) => assign(Span::of(function), name, value),
            None => value,
        }
    }

    fn unary(&mut self, unary: &ast::UnaryExpr) -> Expression {
        match (unary.op, self.expression(&unary.arg)) {
            // How minifiers write `true`, `false` and `undefined`.
            (UnaryOp::Bang, Expression::Number(number)) => Expression::Bool(number == 0),
            (UnaryOp::Void, Expression::Number(_)) => Expression::Nothing,
            (UnaryOp::Minus, Expression::Number(number)) => Expression::Number(-number),
            (UnaryOp::Bang, operand) => Expression::Not(Box::new(operand)),
            (UnaryOp::TypeOf, operand) => Expression::TypeOf(Box::new(operand)),
            (UnaryOp::Void, operand) => Expression::Sequence([operand, Expression::Nothing].into()),
            (UnaryOp::Delete, Expression::Member(member)) => Expression::Delete(member),
            (_, operand) => Expression::Compute([operand].into()),
        }
    }

    fn binary(&mut self, binary: &ast::BinExpr) -> Expression {
        let left = self.expression(&binary.left);
        let (right, assigned) = self.tracking(|this| this.expression(&binary.right));
        let logical = |operator, left, right| {
            Expression::Logical(Box::new(Logical { operator, left, right, assigned }))
        };
        let compare =
            |comparison, left, right| Expression::Compare(comparison, Box::new([left, right]));
        let not = |operand| Expression::Not(Box::new(operand));
        match binary.op {
            BinaryOp::LogicalAnd => logical(LogicalOperator::And, left, right),
            BinaryOp::LogicalOr => logical(LogicalOperator::Or, left, right),
            BinaryOp::NullishCoalescing => logical(LogicalOperator::IfNothing, left, right),
            BinaryOp::EqEq | BinaryOp::EqEqEq => compare(Comparison::Equal, left, right),
            BinaryOp::NotEq | BinaryOp::NotEqEq => not(compare(Comparison::Equal, left, right)),
            BinaryOp::Lt => compare(Comparison::Less, left, right),
            BinaryOp::GtEq => not(compare(Comparison::Less, left, right)),
            BinaryOp::Gt => compare(Comparison::Greater, left, right),
            BinaryOp::LtEq => not(compare(Comparison::Greater, left, right)),
            BinaryOp::InstanceOf => compare(Comparison::Other, left, right),
            BinaryOp::In => {
                let span = binary.span.into();
                Expression::Has(Box::new(Member {
                    span,
                    object: right,
                    key: left,
                    is_optional: false,
                }))
            }
            BinaryOp::Add => {
                let mut parts = match left {
                    Expression::Concatenate(parts) => parts.into_vec(),
                    left => vec![left],
                };
                parts.push(right);
                Expression::Concatenate(parts.into())
            }
            _ => Expression::Compute([left, right].into()),
        }
    }

    fn assignment(&mut self, assignment: &ast::AssignExpr) -> Expression {
        self.decrements += usize::from(assignment.op == ast::AssignOp::SubAssign);
        if let Some(ast::SimpleAssignTarget::SuperProp(property)) = assignment.left.as_simple() {
            let value = self.expression(&assignment.right);
            return self.access_super(property, Some(value));
        }
        let (target, value) = (self.target(&assignment.left), self.expression(&assignment.right));
        if let (Pattern::Member(member), Expression::Bool(value)) = (&target, &value)
            && let Expression::Text(name) = member.key
        {
            self.program.presets.push(Preset {
                name,
                value: *value,
                is_assigned: true,
                is_change: false,
            });
        }
        let operator = match assignment.op {
            AssignOp::Assign => AssignOperator::Replace,
            operator if operator.may_short_circuit() => AssignOperator::Default,
            _ => AssignOperator::Combine,
        };
        Expression::Assign(Box::new(Assign {
            span: assignment.span.into(),
            target,
            value,
            operator,
        }))
    }
}
