//! Literals: constants, templates, and the properties of objects.

use swc_ecma_ast as ast;

use super::Lowerer;
use crate::flow::ir::{Argument, Call, Expression, Preset, Property};
use crate::flow::model::lit;

impl Lowerer<'_> {
    pub(super) fn literal(&mut self, literal: &ast::Lit) -> Expression {
        match literal {
            ast::Lit::Str(text) => self.string(text),
            ast::Lit::Bool(it) => Expression::Bool(it.value),
            ast::Lit::Null(_) => Expression::Nothing,
            ast::Lit::Num(it) => number(it.value),
            _ => Expression::Plain,
        }
    }

    pub(super) fn string(&mut self, literal: &ast::Str) -> Expression {
        Expression::Text(self.symbol(&literal.value.to_atom_lossy()))
    }

    pub(super) fn template(&mut self, template: &ast::Tpl) -> Expression {
        let mut parts = Vec::new();
        for (index, quasi) in template.quasis.iter().enumerate() {
            parts.push(Expression::Text(self.symbol(&quasi.raw)));
            parts.extend(template.exprs.get(index).map(|part| self.expression(part)));
        }
        if parts.len() == 1 { parts.remove(0) } else { Expression::Concatenate(parts.into()) }
    }

    /// Templates of markup bind their handlers as in `` html`<input @change=${save}>` ``.
    pub(super) fn tagged_template(&mut self, tagged: &ast::TaggedTpl) -> Expression {
        let tag = self.expression(&tagged.tag);
        if !tagged.tpl.quasis.iter().any(|it| it.raw.contains('<')) {
            let values = Vec::from_iter(tagged.tpl.exprs.iter().map(|it| self.expression(it)));
            let values = [Expression::Plain].into_iter().chain(values);
            let arguments = values.map(|value| Argument { value, is_spread: false }).collect();
            let call = Call { arguments, ..self.invocation(tagged.span, tag, []) };
            return Expression::Call(Box::new(call));
        }
        let mut parts = vec![tag];
        let (mut markup, mut operands) = (String::new(), Vec::new());
        for (before, part) in tagged.tpl.quasis.iter().zip(&tagged.tpl.exprs) {
            markup += &before.raw;
            let Some(model) = lit::binding(&markup) else {
                operands.push(self.expression(part));
                continue;
            };
            let callee = Expression::Modelled(self.symbol(&model.into()));
            let argument = Argument { value: self.expression(part), is_spread: false };
            parts.push(Expression::Call(Box::new(Call {
                this: Some(self.this()),
                arguments: [argument].into(),
                ..self.invocation(before.span, callee, [])
            })));
        }
        parts.push(Expression::Compute(operands.into()));
        Expression::Sequence(parts.into())
    }

    pub(super) fn property(&mut self, property: &ast::PropOrSpread) -> Property {
        let property = match property {
            ast::PropOrSpread::Spread(it) => return Property::Spread(self.expression(&it.expr)),
            ast::PropOrSpread::Prop(property) => &**property,
        };
        match property {
            ast::Prop::Shorthand(name) | ast::Prop::Assign(ast::AssignProp { key: name, .. }) => {
                Property::Field(Expression::Text(self.symbol(&name.sym)), self.name(name))
            }
            ast::Prop::KeyValue(it) => {
                let (key, value) = (self.key(&it.key), self.expression(&it.value));
                if let (Expression::Text(name), Some(default)) = (&key, self.default_in(&value)) {
                    self.program.presets.push(Preset {
                        name: *name,
                        value: default,
                        is_assigned: false,
                        is_change: false,
                    });
                }
                Property::Field(key, value)
            }
            ast::Prop::Method(it) => Property::Field(
                self.key(&it.key),
                Expression::Function(self.function(&it.function)),
            ),
            ast::Prop::Getter(it) => {
                Property::Getter(self.key(&it.key), self.function(&it.function))
            }
            ast::Prop::Setter(it) => {
                Property::Setter(self.key(&it.key), self.function(&it.function))
            }
        }
    }

    /// A boolean, or the one in a setting's description such as `{ type: "boolean", default: false }`.
    fn default_in(&self, value: &Expression) -> Option<bool> {
        let default = |property: &Property| match property {
            Property::Field(Expression::Text(name), Expression::Bool(default)) => {
                let name = &*self.program.symbols[*name as usize];
                matches!(name, "default" | "def" | "defaultValue").then_some(*default)
            }
            _ => None,
        };
        match value {
            Expression::Bool(default) => Some(*default),
            Expression::Object(_, properties) => properties.iter().find_map(default),
            _ => None,
        }
    }
}

/// Only small whole numbers serve as keys and tags.
pub(super) fn number(value: f64) -> Expression {
    let whole = value as i32;
    if f64::from(whole) == value && whole != i32::MIN {
        Expression::Number(whole)
    } else {
        Expression::Plain
    }
}
