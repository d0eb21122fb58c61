//! Turns swc's syntax tree into the [IR](super::ir). This module keeps track of functions and
//! variables; its children each translate one kind of syntax.

mod bundle;
mod class;
mod coroutine;
mod expression;
mod literal;
mod machine;
mod module;
mod pattern;
mod statement;

use rustc_hash::FxHashMap;
use swc_atoms::Atom;
use swc_ecma_ast as ast;

use super::ir::{
    Assign, AssignOperator, Assigned, Expression, Function, FunctionIndex, Pattern, Program,
    Statement, Symbol, UNDECLARED, Variable, VariableIndex,
};
use super::telltale::Telltales;
use crate::script::{Parsed, Span};

pub(super) fn lower(parsed: &Parsed) -> Program {
    let mut lowerer = Lowerer {
        parsed,
        program: Program::default(),
        symbols: FxHashMap::default(),
        variables: FxHashMap::default(),
        constant_calls: FxHashMap::default(),
        current: 0,
        receiver: 0,
        scope: Span::default(),
        parent_class: None,
        with_objects: Vec::new(),
        machine: None,
        decrements: 0,
    };
    lowerer.in_function(Span { start: 0, end: u32::MAX }, false, |this| match &parsed.program {
        ast::Program::Script(script) => this.statements(&script.body),
        ast::Program::Module(module) => this.module(module),
    });
    lowerer.program.assigned_names.sort_unstable();
    lowerer.program.assigned_names.dedup();
    lowerer.program
}

struct Lowerer<'a> {
    parsed: &'a Parsed,
    program: Program,
    symbols: FxHashMap<Atom, (Symbol, Telltales)>,
    variables: FxHashMap<ast::Id, VariableIndex>,
    /// The constants that each variable is called with, as a bundler's `require` is.
    constant_calls: FxHashMap<VariableIndex, Vec<Atom>>,
    current: FunctionIndex,
    /// The function whose `this` and `arguments` are in scope: not an arrow.
    receiver: FunctionIndex,
    /// The innermost block.
    scope: Span,
    /// The variable that `super` reads, and whether the member being lowered is static.
    parent_class: Option<(VariableIndex, bool)>,
    /// The variables that hold the objects of the `with` statements around, from the outermost.
    with_objects: Vec<VariableIndex>,
    machine: Option<machine::Machine>,
    /// How many `--` and `-=` there have been so far.
    decrements: usize,
}

impl Lowerer<'_> {
    fn function(&mut self, function: &ast::Function) -> FunctionIndex {
        let index = self.in_function(function.span.into(), false, |this| {
            this.parameters(function.params.iter().map(|parameter| &parameter.pat));
            this.statements(function.body.iter().flat_map(|body| &body.stmts))
        });
        self.set_kind(index, function.is_async, function.is_generator)
    }

    fn arrow(&mut self, arrow: &ast::ArrowExpr) -> FunctionIndex {
        let index = self.in_function(arrow.span.into(), true, |this| {
            this.parameters(arrow.params.iter());
            match &*arrow.body {
                ast::ArrowFunctionBody::FunctionBody(body) => this.statements(&body.stmts),
                ast::ArrowFunctionBody::Expr(body) => {
                    vec![Statement::Return(this.expression(body))]
                }
            }
        });
        self.set_kind(index, arrow.is_async, false)
    }

    fn set_kind(&mut self, index: FunctionIndex, is_async: bool, is_generator: bool) -> u32 {
        let function = &mut self.program.functions[index as usize];
        (function.is_async, function.is_generator) = (is_async, is_generator);
        index
    }

    fn in_function(
        &mut self,
        span: Span,
        is_arrow: bool,
        body: impl FnOnce(&mut Self) -> Vec<Statement>,
    ) -> FunctionIndex {
        let index = self.program.functions.len() as FunctionIndex;
        self.program.functions.push(Function {
            span,
            outermost_owner: index,
            ..Function::default()
        });
        let outer = (self.current, self.receiver, self.scope, self.machine.take());
        (self.current, self.scope) = (index, span);
        if !is_arrow {
            self.receiver = index;
        }
        self.current().body = body(self);
        let function = self.current();
        function.inner_telltales |= function.telltales;
        let Function { inner_telltales, outermost_owner, .. } = *function;
        (self.current, self.receiver, self.scope, self.machine) = outer;
        let outer = self.current();
        outer.inner_telltales |= inner_telltales;
        outer.outermost_owner = outer.outermost_owner.min(outermost_owner);
        index
    }

    fn current(&mut self) -> &mut Function {
        &mut self.program.functions[self.current as usize]
    }

    fn symbol(&mut self, text: &Atom) -> Symbol {
        let (symbol, telltales) = self.symbols.get(text).copied().unwrap_or_else(|| {
            let entry = (self.program.symbols.len() as Symbol, Telltales::of(text));
            self.program.symbols.push(text.clone());
            self.symbols.insert(text.clone(), entry);
            entry
        });
        self.current().telltales |= telltales;
        symbol
    }

    fn text(&mut self, text: impl Into<Atom>) -> Expression {
        Expression::Text(self.symbol(&text.into()))
    }

    /// Notes that the current function uses the variable that `name` stands for.
    fn variable(&mut self, name: &ast::Ident) -> VariableIndex {
        let id = name.to_id();
        let index = self.variables.get(&id).copied().unwrap_or_else(|| {
            let index = self.new_variable(&name.sym, self.current);
            self.variables.insert(id, index);
            index
        });
        self.use_variable(index)
    }

    fn use_variable(&mut self, index: VariableIndex) -> VariableIndex {
        let variable = &mut self.program.variables[index as usize];
        let owner = variable.owner;
        variable.is_captured |= owner != self.current;
        let function = self.current();
        function.outermost_owner = function.outermost_owner.min(owner);
        index
    }

    fn new_variable(&mut self, name: &Atom, owner: FunctionIndex) -> VariableIndex {
        let name = self.symbol(name);
        let variable = Variable { name, owner, slot: UNDECLARED, ..Variable::default() };
        self.program.variables.push(variable);
        self.program.variables.len() as VariableIndex - 1
    }

    /// Gives a variable its slot in `owner`. A second declaration is an assignment.
    fn declare_in(&mut self, owner: FunctionIndex, index: VariableIndex, ready_at: u32) {
        let variable = &mut self.program.variables[index as usize];
        if variable.slot != UNDECLARED {
            return self.note_assignment(index);
        }
        let slots = &mut self.program.functions[owner as usize].variables;
        (variable.owner, variable.slot) = (owner, slots.len() as u32);
        (variable.scope, variable.ready_at) = (self.scope, ready_at);
        slots.push(index);
    }

    fn note_assignment(&mut self, index: VariableIndex) {
        self.program.variables[index as usize].is_reassigned = true;
        self.current().assignments.push(index);
    }

    /// A variable that the source has no name for. It is never ready, so no guard will name it.
    fn hidden_variable(&mut self, owner: FunctionIndex) -> VariableIndex {
        let index = self.new_variable(&Atom::default(), owner);
        self.declare_in(owner, index, u32::MAX);
        index
    }

    fn this(&mut self) -> Expression {
        if self.receiver == 0 {
            return Expression::GlobalObject;
        }
        self.implicit_variable(|function| &mut function.this)
    }

    fn implicit_variable(
        &mut self,
        field: fn(&mut Function) -> &mut Option<VariableIndex>,
    ) -> Expression {
        let owner = self.receiver;
        let existing = *field(&mut self.program.functions[owner as usize]);
        let index = existing.unwrap_or_else(|| self.hidden_variable(owner));
        *field(&mut self.program.functions[owner as usize]) = Some(index);
        Expression::Variable(self.use_variable(index), Span::default())
    }

    /// Runs `lower`, and also returns which variables the code that it lowered assigns to.
    fn tracking<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, Assigned) {
        let start = self.current().assignments.len() as u32;
        let lowered = lower(self);
        (lowered, start..self.current().assignments.len() as u32)
    }
}

fn assign(span: Span, target: Pattern, value: Expression) -> Expression {
    Expression::Assign(Box::new(Assign { span, target, value, operator: AssignOperator::Replace }))
}
