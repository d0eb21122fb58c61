//! Classes, as the constructor and prototype that they stand for.

use swc_ecma_ast::{self as ast, ClassMember, MethodKind};

use super::{Lowerer, assign};
use crate::flow::ir::{
    Argument, AssignOperator, Branch, Call, Class, Expression, FunctionIndex, Member, Pattern,
    Property, Statement,
};
use crate::script::Span;

impl Lowerer<'_> {
    pub(super) fn class(&mut self, name: Option<Pattern>, class: &ast::Class) -> Expression {
        let parent = class.super_class.as_ref();
        let parent = parent.map(|it| (self.hidden_variable(self.current), self.expression(it)));
        let outer = self.parent_class;
        let enter = |is_static| parent.as_ref().map(|(variable, _)| (*variable, is_static));

        self.parent_class = enter(false);
        let constructor = self.constructor(class);
        let methods = self.methods(class, false);
        self.parent_class = enter(true);
        let static_methods = self.methods(class, true);
        // One byte shorter than the constructor, since functions are told apart by their spans.
        let span = Span { start: Span::of(class).start + 1, ..Span::of(class) };
        let has_statics = class.body.iter().any(|member| is_field(member, true));
        let initializer =
            has_statics.then(|| self.in_function(span, false, |this| this.fields(class, true)));
        self.parent_class = outer;

        let class = Class { constructor, name, parent, methods, static_methods, initializer };
        Expression::Class(Box::new(class))
    }

    pub(super) fn parent_class(&mut self) -> Expression {
        let variable = self.parent_class.map(|(variable, _)| self.use_variable(variable));
        variable.map_or(Expression::Unknown, |it| Expression::Variable(it, Span::default()))
    }

    /// Reads `super.name`, or assigns `value` to it. An accessor gets `this`, not the prototype.
    pub(super) fn access_super(
        &mut self,
        property: &ast::SuperPropExpr,
        value: Option<Expression>,
    ) -> Expression {
        let Member { object, key, .. } = *self.super_property(property);
        let model = if value.is_some() { "Reflect.set" } else { "Reflect.get" };
        let callee = Expression::Modelled(self.symbol(&model.into()));
        let arguments = [object, key].into_iter().chain(value).chain([self.this()]);
        let arguments = arguments.map(|value| Argument { value, is_spread: false }).collect();
        Expression::Call(Box::new(Call { arguments, ..self.invocation(property.span, callee, []) }))
    }

    /// `new.target` is the class of `this`, in a call with `new`.
    pub(super) fn new_target(&mut self, span: Span) -> Expression {
        let (object, key) = (self.this(), self.text("constructor"));
        let then = Expression::Member(Box::new(Member { span, object, key, is_optional: false }));
        let (test, otherwise) = (Expression::Plain, Expression::Nothing);
        Expression::Conditional(Box::new(Branch { test, then, otherwise, assigned: 0..0 }))
    }

    pub(super) fn super_property(&mut self, property: &ast::SuperPropExpr) -> Box<Member> {
        let span = property.span.into();
        let member = |object, key| Box::new(Member { span, object, key, is_optional: false });
        let mut object = self.parent_class();
        if matches!(self.parent_class, Some((_, false))) {
            object = Expression::Member(member(object, self.text("prototype")));
        }
        let key = match &property.prop {
            ast::SuperProp::Ident(name) => self.text(name.sym.clone()),
            ast::SuperProp::Computed(key) => self.expression(&key.expr),
        };
        member(object, key)
    }

    fn constructor(&mut self, class: &ast::Class) -> FunctionIndex {
        let written = class.body.iter().find_map(ClassMember::as_constructor);
        let span = written.map_or(Span::of(class), Span::of);
        self.in_function(span, false, |this| {
            let mut body = this.fields(class, false);
            if let Some(written) = written {
                this.parameters(written.params.iter().filter_map(|it| Some(&it.as_param()?.pat)));
                let mut statements =
                    this.statements(written.body.iter().flat_map(|body| &body.stmts));
                statements.iter_mut().for_each(|it| this.mark_initializer(it));
                body.extend(statements);
            } else if class.super_class.is_some() {
                body.insert(0, this.implicit_super_call(class));
            }
            body
        })
    }

    /// `this.name = value` in a constructor is to its instance what a field is.
    fn mark_initializer(&mut self, statement: &mut Statement) {
        let this = self.current().this;
        if let Statement::Expression(Expression::Assign(assign)) = statement
            && let Pattern::Member(member) = &assign.target
            && let (Expression::Variable(object, _), Expression::Text(name)) =
                (&member.object, &member.key)
            && (Some(*object), assign.operator) == (this, AssignOperator::Replace)
            && let Some(at) = self.program.assigned_names.iter().rposition(|it| it == name)
        {
            self.program.assigned_names.remove(at);
            assign.operator = AssignOperator::Initialize;
        }
    }

    fn implicit_super_call(&mut self, class: &ast::Class) -> Statement {
        let value = self.implicit_variable(|function| &mut function.arguments);
        let callee = self.parent_class();
        let call = Call {
            this: Some(self.this()),
            arguments: [Argument { value, is_spread: true }].into(),
            ..self.invocation(class.span, callee, [])
        };
        Statement::Expression(Expression::Call(Box::new(call)))
    }

    fn methods(&mut self, class: &ast::Class, is_static: bool) -> Vec<Property> {
        let method = |member: &ClassMember| {
            let (key, kind, function) = match member {
                ClassMember::Method(it) if it.is_static == is_static => {
                    (self.key(&it.key), it.kind, &it.function)
                }
                ClassMember::PrivateMethod(it) if it.is_static == is_static => {
                    (self.private_key(&it.key), it.kind, &it.function)
                }
                _ => return None,
            };
            let function = self.function(function);
            Some(match kind {
                MethodKind::Method => Property::Field(key, Expression::Function(function)),
                MethodKind::Getter => Property::Getter(key, function),
                MethodKind::Setter => Property::Setter(key, function),
            })
        };
        class.body.iter().filter_map(method).collect()
    }

    /// The fields as assignments to `this`.
    fn fields(&mut self, class: &ast::Class, is_static: bool) -> Vec<Statement> {
        let mut out = Vec::new();
        for member in class.body.iter().filter(|member| is_field(member, is_static)) {
            let (key, value) = match member {
                ClassMember::ClassProp(it) => (self.key(&it.key), &it.value),
                ClassMember::PrivateProp(it) => (self.private_key(&it.key), &it.value),
                ClassMember::StaticBlock(block) => {
                    out.extend(self.statements(&block.body.stmts));
                    continue;
                }
                _ => continue,
            };
            let (span, object) = (Span::of(member), self.this());
            let target =
                Pattern::Member(Box::new(Member { span, object, key, is_optional: false }));
            let value = value.as_ref().map_or(Expression::Nothing, |value| self.expression(value));
            out.push(Statement::Expression(assign(span, target, value)));
        }
        out
    }
}

fn is_field(member: &ClassMember, is_static: bool) -> bool {
    match member {
        ClassMember::ClassProp(field) => field.is_static == is_static,
        ClassMember::PrivateProp(field) => field.is_static == is_static,
        ClassMember::StaticBlock(_) => is_static,
        _ => false,
    }
}
