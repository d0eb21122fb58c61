//! Statements. Blocks are flattened, and every kind of loop becomes one.

use swc_ecma_ast as ast;

use super::pattern::Binding;
use super::{Lowerer, assign};
use crate::flow::ir::{
    AssignOperator, Branch, Each, Expression, Over, Pattern, Property, Statement, Switch, Try,
};
use crate::script::Span;

impl Lowerer<'_> {
    pub(super) fn statements<'n>(
        &mut self,
        statements: impl IntoIterator<Item = &'n ast::Stmt, IntoIter: Clone>,
    ) -> Vec<Statement> {
        let mut out = Vec::new();
        self.hoisted(statements.into_iter(), &mut out);
        out
    }

    /// Function declarations come first, as they do at run time.
    fn hoisted<'n>(
        &mut self,
        statements: impl Iterator<Item = &'n ast::Stmt> + Clone,
        out: &mut Vec<Statement>,
    ) {
        let is_function = |it: &&ast::Stmt| matches!(it, ast::Stmt::Decl(ast::Decl::Fn(_)));
        let functions = statements.clone().filter(is_function);
        for statement in functions.chain(statements.filter(|it| !is_function(it))) {
            self.statement(statement, out);
        }
    }

    pub(super) fn statement(&mut self, statement: &ast::Stmt, out: &mut Vec<Statement>) {
        let (outer, decrements) = (self.scope, self.decrements);
        if !matches!(statement, ast::Stmt::Decl(_)) {
            self.scope = Span::of(statement);
        }
        match statement {
            ast::Stmt::Block(block) => self.hoisted(block.stmts.iter(), out),
            ast::Stmt::Empty(_) | ast::Stmt::Debugger(_) => {}
            ast::Stmt::Expr(it) => self.expression_statement(&it.expr, out),
            ast::Stmt::Decl(declaration) => self.declaration(declaration, out),
            ast::Stmt::Return(it) => self.return_statement(it.arg.as_deref(), out),
            ast::Stmt::Throw(it) => out.push(Statement::Throw(self.expression(&it.arg))),
            ast::Stmt::Break(_) | ast::Stmt::Continue(_) => out.push(Statement::Leave),
            ast::Stmt::If(it) => out.push(self.branch(
                &it.test,
                |this, out| this.statement(&it.cons, out),
                |this, out| it.alt.iter().for_each(|alt| this.statement(alt, out)),
            )),
            ast::Stmt::With(it) => {
                let (variable, object) =
                    (self.hidden_variable(self.current), self.expression(&it.obj));
                out.push(Statement::Expression(assign(
                    self.scope,
                    Pattern::Variable(variable),
                    object,
                )));
                self.with_objects.push(variable);
                self.statement(&it.body, out);
                self.with_objects.pop();
            }
            ast::Stmt::Labeled(it) => {
                out.push(self.region(|this, out| this.statement(&it.body, out)))
            }
            ast::Stmt::While(it) => out.push(self.repeat(Some(&it.test), &it.body, None)),
            ast::Stmt::DoWhile(it) => out.push(self.repeat(None, &it.body, Some(&it.test))),
            ast::Stmt::For(it) => {
                match &it.init {
                    Some(ast::VarDeclOrExpr::VarDecl(list)) => self.declarators(&list.decls, out),
                    Some(ast::VarDeclOrExpr::Expr(init)) => self.expression_statement(init, out),
                    None => {}
                }
                out.push(self.repeat(it.test.as_deref(), &it.body, it.update.as_deref()));
            }
            ast::Stmt::ForIn(it) => out.push(self.each(Over::Keys, &it.left, &it.right, &it.body)),
            ast::Stmt::ForOf(it) => {
                let over = if it.is_await { Over::Resolved } else { Over::Elements };
                out.push(self.each(over, &it.left, &it.right, &it.body));
            }
            ast::Stmt::Switch(it) => out.push(self.switch(it)),
            ast::Stmt::Try(it) => out.push(self.try_statement(it)),
        }
        let is_loop =
            statement.is_for_stmt() || statement.is_while_stmt() || statement.is_do_while();
        if is_loop && self.decrements > decrements {
            self.program.countdowns.push(Span::of(statement));
        }
        self.scope = outer;
    }

    pub(super) fn declaration(&mut self, declaration: &ast::Decl, out: &mut Vec<Statement>) {
        let (name, value) = match declaration {
            ast::Decl::Var(list) => return self.declarators(&list.decls, out),
            ast::Decl::Using(list) => return self.declarators(&list.decls, out),
            ast::Decl::Fn(it) => (&it.ident, Expression::Function(self.function(&it.function))),
            ast::Decl::Class(it) => {
                let name = self.bind(&it.ident, Binding::Declare(0));
                return out.push(Statement::Expression(self.class(Some(name), &it.class)));
            }
            _ => return,
        };
        let target = self.bind(name, Binding::Declare(0));
        out.push(Statement::Expression(assign(name.span.into(), target, value)));
    }

    fn declarators(&mut self, declarators: &[ast::VarDeclarator], out: &mut Vec<Statement>) {
        for declarator in declarators {
            let span = Span::of(declarator);
            let target = self.pattern(&declarator.name, Binding::Declare(span.end));
            let value =
                declarator.init.as_ref().map_or(Expression::Nothing, |it| self.expression(it));
            out.push(Statement::Expression(assign(span, target, value)));
        }
    }

    pub(super) fn expression_statement(
        &mut self,
        expression: &ast::Expr,
        out: &mut Vec<Statement>,
    ) {
        if !self.machine_step(expression, out) {
            let mut lowered = self.expression(expression);
            let method = expression.as_call().and_then(|call| call.callee.as_expr()?.as_member());
            if let (Expression::Call(call), Some(method)) = (&mut lowered, method) {
                call.is_capping = ["shift", "pop"].iter().any(|it| method.prop.is_ident_with(it));
            }
            if !blank_in_literal(out.last_mut(), &lowered) {
                out.push(Statement::Expression(lowered));
            }
        }
    }

    fn return_statement(&mut self, value: Option<&ast::Expr>, out: &mut Vec<Statement>) {
        match value {
            Some(value) if self.machine.is_some() => self.machine_return(value, out),
            Some(value) => out.push(Statement::Return(self.expression(value))),
            None => out.push(Statement::Return(Expression::Nothing)),
        }
    }

    pub(super) fn branch(
        &mut self,
        test: &ast::Expr,
        then: impl FnOnce(&mut Self, &mut Vec<Statement>),
        otherwise: impl FnOnce(&mut Self, &mut Vec<Statement>),
    ) -> Statement {
        let test = self.expression(test);
        let ((then, otherwise), assigned) =
            self.tracking(|this| (this.collect(then), this.collect(otherwise)));
        Statement::If(Box::new(Branch { test, then, otherwise, assigned }))
    }

    fn collect(&mut self, lower: impl FnOnce(&mut Self, &mut Vec<Statement>)) -> Vec<Statement> {
        let mut out = Vec::new();
        lower(self, &mut out);
        out
    }

    fn region(&mut self, lower: impl FnOnce(&mut Self, &mut Vec<Statement>)) -> Statement {
        let (body, assigned) = self.tracking(|this| this.collect(lower));
        Statement::Region(body, assigned)
    }

    fn repeat(
        &mut self,
        test: Option<&ast::Expr>,
        body: &ast::Stmt,
        update: Option<&ast::Expr>,
    ) -> Statement {
        self.region(|this, out| {
            out.extend(test.map(|test| Statement::Expression(this.expression(test))));
            // A region of its own, since the update runs after a `continue` too.
            out.push(this.region(|this, out| this.statement(body, out)));
            out.extend(update.map(|update| Statement::Expression(this.expression(update))));
        })
    }

    fn each(
        &mut self,
        over: Over,
        head: &ast::ForHead,
        collection: &ast::Expr,
        body: &ast::Stmt,
    ) -> Statement {
        let span = Span::of(collection);
        let collection = self.expression(collection);
        let size_before = self.current().size;
        let ((target, body), assigned) = self.tracking(|this| {
            let target = match head {
                ast::ForHead::Pat(target) => this.pattern(target, Binding::Assign),
                ast::ForHead::VarDecl(list) => this.loop_variable(&list.decls, span),
                ast::ForHead::UsingDecl(list) => this.loop_variable(&list.decls, span),
            };
            (target, this.statements([body]))
        });
        let size = self.current().size - size_before;
        Statement::Each(Box::new(Each { span, over, size, target, collection, body, assigned }))
    }

    fn loop_variable(&mut self, declarators: &[ast::VarDeclarator], collection: Span) -> Pattern {
        let binding = Binding::Declare(collection.end);
        declarators.first().map_or(Pattern::Ignore, |first| self.pattern(&first.name, binding))
    }

    fn switch(&mut self, switch: &ast::SwitchStmt) -> Statement {
        let subject = self.expression(&switch.discriminant);
        let (cases, assigned) = self.tracking(|this| {
            let case = |case: &ast::SwitchCase| {
                this.scope = case.span.into();
                (case.test.as_ref().map(|test| this.expression(test)), this.statements(&case.cons))
            };
            switch.cases.iter().map(case).collect()
        });
        Statement::Switch(Box::new(Switch { subject, cases, assigned }))
    }

    fn try_statement(&mut self, statement: &ast::TryStmt) -> Statement {
        let ((body, handler), assigned) = self.tracking(|this| {
            (this.block(&statement.block), statement.handler.as_ref().map(|it| this.catch(it)))
        });
        let finalizer = statement.finalizer.as_ref().map_or(Vec::new(), |block| self.block(block));
        Statement::Try(Box::new(Try { body, handler, finalizer, assigned }))
    }

    fn catch(&mut self, clause: &ast::CatchClause) -> Vec<Statement> {
        self.scope = clause.span.into();
        let mut out = Vec::new();
        if let Some(parameter) = &clause.param {
            let target = self.pattern(parameter, Binding::Declare(0));
            out.push(Statement::Expression(assign(self.scope, target, Expression::Caught)));
        }
        self.hoisted(clause.body.stmts.iter(), &mut out);
        out
    }

    fn block(&mut self, block: &ast::BlockStmt) -> Vec<Statement> {
        self.scope = block.span.into();
        self.statements(&block.stmts)
    }
}

/// Takes `delete entry.url` or `entry.url = ""` into the literal that `previous` has just given to
/// `entry`, so that the object never has the first value. Returns whether it did.
fn blank_in_literal(previous: Option<&mut Statement>, expression: &Expression) -> bool {
    let (member, blank) = match expression {
        Expression::Delete(member) => (member, Expression::Nothing),
        Expression::Assign(it) if it.operator == AssignOperator::Replace => {
            match (&it.target, &it.value) {
                (Pattern::Member(member), Expression::Nothing) => (member, Expression::Nothing),
                (Pattern::Member(member), Expression::Text(text)) => {
                    (member, Expression::Text(*text))
                }
                _ => return false,
            }
        }
        _ => return false,
    };
    let (Expression::Variable(variable, _), Expression::Text(key)) = (&member.object, &member.key)
    else {
        return false;
    };
    let Some(Statement::Expression(Expression::Assign(earlier))) = previous else { return false };
    let is_it = matches!(earlier.target, Pattern::Variable(it) if it == *variable)
        && earlier.operator == AssignOperator::Replace;
    let Expression::Object(_, properties) = &mut earlier.value else { return false };
    if is_it {
        let all = std::mem::take(properties).into_iter();
        *properties = all.chain([Property::Field(Expression::Text(*key), blank)]).collect();
    }
    is_it
}
