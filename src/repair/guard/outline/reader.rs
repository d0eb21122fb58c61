//! Walks a script once, and fills its outline in.

use super::elements::{self, Pick};
use super::{Jump, Listening, Name, Outline, idioms};
use crate::repair::guard::syntax::directives;
use crate::script::{Span, callee_name};
use rustc_hash::FxHashSet;
use swc_ecma_ast::{self as ast, BinaryOp, Expr, Stmt};
use swc_ecma_visit::{Visit, VisitWith};

#[derive(Default)]
pub(super) struct Reader {
    pub(super) outline: Outline,
    function: Span,
    /// The declared functions, each with its name.
    declared: FxHashSet<(Span, ast::Id)>,
    /// The statements that a jump can leave, within the current function.
    targets: Vec<Target>,
    is_in_var: bool,
    is_in_catch: bool,
    compared: FxHashSet<Span>,
    dropped: FxHashSet<Span>,
}

enum Target {
    Loop(Span),
    Switch(Span),
    Label(swc_atoms::Atom, Span),
}

impl Reader {
    fn in_function(&mut self, span: Span, node: &impl VisitWith<Self>) {
        self.outline.functions.push(span);
        let outer =
            (std::mem::replace(&mut self.function, span), std::mem::take(&mut self.targets));
        let is_in_var = std::mem::take(&mut self.is_in_var);
        node.visit_children_with(self);
        (self.function, self.targets) = outer;
        self.is_in_var = is_in_var;
    }

    fn test(&mut self, expression: &Expr) {
        let expression = expression.unwrap_parens();
        self.outline.tested.insert(Span::of(expression));
        if let Expr::Bin(it) = expression
            && it.op.may_short_circuit()
        {
            self.test(&it.right);
        }
    }

    fn condition(&mut self, test: &Expr, whole: Span) {
        self.outline.presences.extend(idioms::is_for_presence(test).then(|| Span::of(test)));
        self.outline.branches.push((Span::of(test), whole));
        self.outline.conditions.push(Span::of(test));
        self.test(test);
    }

    fn hold(&mut self, name: &ast::Ident, value: &Expr) {
        self.outline.holders.insert(Span::of(value.unwrap_parens()), name.to_id());
        let is_function = value.is_arrow() || value.is_fn_expr();
        self.name(name).values.extend((!is_function).then(|| Span::of(value)));
        let is_time = self.is_time(value);
        self.name(name).is_time |= is_time;
        self.name(name).is_index |= elements::gives_an_index(value);
        self.name(name).is_of_neighbour |= elements::is_of_a_neighbour(value);
    }

    fn note_keys(&mut self, key: Option<&ast::Ident>, object: Option<&ast::Ident>) {
        if let Some(key) = key {
            self.name(key).key_of = object.map(ast::Ident::to_id);
        }
    }

    fn note_element(&mut self, expression: &Expr) {
        let span = Span::of(expression);
        if let Some((list, element)) = elements::walk(expression) {
            self.note_keys(Some(element), elements::keyed_by(list));
        }
        let pick = elements::pick(expression);
        if let (Some(Pick::At(key)), Some(object)) =
            (&pick, expression.as_member().and_then(|it| it.obj.as_ident()))
            && self.name(key).key_of == Some(object.to_id())
        {
            self.outline.by_own_key.insert(span);
        }
        match pick {
            Some(Pick::Search) => _ = self.outline.searches.insert(span),
            Some(Pick::At(index)) if self.name(index).is_index => {
                self.outline.searches.insert(span);
                self.outline.indices.insert(span, index.to_id());
            }
            Some(Pick::At(_) | Pick::Given)
                if self.targets.iter().any(|it| matches!(it, Target::Loop(_))) => {}
            Some(Pick::End | Pick::At(_) | Pick::Given) => {
                _ = self.outline.by_position.insert(span)
            }
            None => {}
        }
        match elements::place_of_cut(expression) {
            Some(Expr::Ident(index)) if self.name(index).is_index => {
                self.outline.cuts_at_a_search.insert(span);
                self.outline.indices.insert(span, index.to_id());
            }
            Some(index) if elements::gives_an_index(index) => {
                self.outline.cuts_at_a_search.insert(span);
            }
            _ => {}
        }
        self.outline.extended.extend(elements::extended_by(expression).into_iter().map(Span::of));
        if let Some(difference) = expression.as_bin().filter(|it| it.op == BinaryOp::Sub) {
            // The position of the last entry.
            if callee_name(&difference.left) == Some("length") && difference.right.is_lit() {
                self.outline.by_position.insert(Span::of(&difference.left));
            }
            let is_result = self.outline.results.contains(&span);
            let moments = [&difference.left, &difference.right].map(|it| elements::moment(it));
            let has_neighbour = moments.into_iter().any(|it| {
                elements::is_of_a_neighbour(it)
                    || it.as_ident().is_some_and(|it| self.name(it).is_of_neighbour)
            });
            let is_a_gap = has_neighbour
                || (!self.is_time(moments[0]) && elements::is_a_gap(moments, is_result));
            self.outline.gaps.extend(is_a_gap.then_some(span));
        }
        self.outline.resets.extend(elements::is_a_reset(expression).then_some(span));
        self.outline.blanks.extend(idioms::is_a_blank(expression).then_some(span));
        self.outline.may_blank.extend(idioms::may_be_a_blank(expression).then_some(span));
        self.outline
            .throws
            .extend((idioms::is_a_rejection(expression) && !self.is_in_catch).then_some(span));
        self.outline.departures.extend(idioms::is_a_departure(expression).then_some(span));
        let is_a_box = expression.as_member().is_some_and(|it| it.prop.is_ident_with("checked"));
        self.outline.boxes.extend(is_a_box.then_some(span));
        let Outline { results, tested, equated, window_choices, .. } = &mut self.outline;
        let chooses = match expression.as_member().and_then(|_| callee_name(expression)) {
            Some("focused") => results.contains(&span) || tested.contains(&span),
            Some("windowId") => equated.contains(&span),
            _ => false,
        };
        window_choices.extend(chooses.then_some(span));
        self.outline.switches.extend(elements::is_a_switch(expression).then_some(span));
        self.outline.counts.extend(elements::is_a_count(expression).then_some(span));
    }

    fn name(&mut self, name: &ast::Ident) -> &mut Name {
        self.outline.names.entry(name.to_id()).or_default()
    }

    /// Whether it is the present moment, in some unit.
    fn is_time(&self, expression: &Expr) -> bool {
        match expression.unwrap_parens() {
            Expr::Ident(it) => {
                it.sym == "now" || self.outline.names.get(&it.to_id()).is_some_and(|it| it.is_time)
            }
            Expr::New(it) => {
                it.callee.is_ident_ref_to("Date") && it.args.as_ref().is_none_or(Vec::is_empty)
            }
            Expr::Unary(it) => self.is_time(&it.arg),
            Expr::Bin(it) if it.op == BinaryOp::Add => self.is_time(&it.right),
            Expr::Bin(it) => it.op == BinaryOp::Div && self.is_time(&it.left),
            Expr::Call(it) => it.callee.as_expr().is_some_and(|callee| match callee_name(callee) {
                Some("now" | "getTime") => true,
                Some("floor" | "round") => it.args.iter().any(|it| self.is_time(&it.expr)),
                _ => false,
            }),
            _ => false,
        }
    }

    fn leave(&mut self, span: Span, label: Option<&ast::Ident>, is_break: bool) {
        let target = self.targets.iter().rev().find_map(|target| match (target, label) {
            (Target::Label(name, span), Some(label)) if *name == label.sym => Some(*span),
            (Target::Loop(span), None) => Some(*span),
            (Target::Switch(span), None) if is_break => Some(*span),
            _ => None,
        });
        self.outline.jumps.push(Jump {
            span,
            target: target.unwrap_or(self.function),
            has_value: false,
        });
    }
}

impl Visit for Reader {
    fn visit_function(&mut self, function: &ast::Function) {
        self.in_function(Span::of(function), function);
    }

    fn visit_arrow_expr(&mut self, arrow: &ast::ArrowExpr) {
        self.outline.results.insert(Span::of(&arrow.body));
        self.in_function(Span::of(arrow), arrow);
    }

    fn visit_constructor(&mut self, constructor: &ast::Constructor) {
        self.in_function(Span::of(constructor), constructor);
    }

    fn visit_function_body(&mut self, body: &ast::FunctionBody) {
        self.outline.directives += directives(&body.stmts);
        body.visit_children_with(self);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        let (span, depth) = (Span::of(statement), self.targets.len());
        self.outline.statements.push(span);
        let loop_test = match statement {
            Stmt::While(it) => Some(Some(&it.test)),
            Stmt::DoWhile(it) => Some(Some(&it.test)),
            Stmt::For(it) => Some(it.test.as_ref()),
            Stmt::ForIn(_) | Stmt::ForOf(_) => Some(None),
            _ => None,
        };
        self.targets.extend(loop_test.map(|_| Target::Loop(span)));
        self.outline.repeated.extend(loop_test.map(|_| span));
        self.outline.loops.extend(loop_test.flatten().map(|test| (Span::of(test), span)));
        match statement {
            Stmt::If(it) => {
                self.condition(&it.test, span);
                self.outline.arms.extend([&it.cons].into_iter().chain(&it.alt).map(Span::of));
                self.outline
                    .alternatives
                    .extend(it.alt.iter().flat_map(|alt| [&it.cons, alt]).map(Span::of));
            }
            Stmt::Switch(it) => {
                self.targets.push(Target::Switch(span));
                self.outline.arms.extend(it.cases.iter().map(Span::of));
                self.outline.alternatives.extend(it.cases.iter().map(Span::of));
                let empties = |case: &&ast::SwitchCase| {
                    case.cons.iter().any(|it| {
                        it.as_return_stmt()
                            .and_then(|it| it.arg.as_deref())
                            .is_some_and(elements::is_empty)
                    })
                };
                self.outline.emptying_cases.extend(it.cases.iter().filter(empties).map(Span::of));
            }
            Stmt::Expr(it) => _ = self.dropped.insert(Span::of(&it.expr)),
            Stmt::Throw(_) if !self.is_in_catch => self.outline.throws.push(span),
            Stmt::Try(_) => self.outline.attempts.push(span),
            Stmt::ForIn(it) => self.note_keys(elements::variable_of(&it.left), it.right.as_ident()),
            Stmt::ForOf(it) => {
                self.note_keys(elements::variable_of(&it.left), elements::keyed_by(&it.right))
            }
            Stmt::Labeled(it) => self.targets.push(Target::Label(it.label.sym.clone(), span)),
            Stmt::Break(it) => self.leave(span, it.label.as_ref(), true),
            Stmt::Continue(it) => self.leave(span, it.label.as_ref(), false),
            Stmt::Return(it) => {
                let has_value = it.arg.is_some();
                let copies = it.arg.as_deref().is_some_and(idioms::is_a_changed_copy);
                self.outline.copiers.extend(copies.then_some(self.function));
                self.outline.results.extend(it.arg.as_ref().map(Span::of));
                self.outline.jumps.push(Jump { span, target: self.function, has_value });
            }
            _ => {}
        }
        statement.visit_children_with(self);
        self.targets.truncate(depth);
    }

    fn visit_catch_clause(&mut self, clause: &ast::CatchClause) {
        let outer = std::mem::replace(&mut self.is_in_catch, true);
        clause.visit_children_with(self);
        self.is_in_catch = outer;
    }

    fn visit_var_decl(&mut self, declaration: &ast::VarDecl) {
        for declarator in &declaration.decls {
            self.is_in_var = declaration.kind == ast::VarDeclKind::Var;
            declarator.name.visit_with(self);
            self.is_in_var = false;
            declarator.init.visit_with(self);
            if let (Some(name), Some(value)) = (declarator.name.as_ident(), &declarator.init) {
                self.hold(name, value);
            }
        }
    }

    fn visit_binding_ident(&mut self, name: &ast::BindingIdent) {
        let is_shared =
            self.is_in_var && self.targets.iter().any(|it| matches!(it, Target::Loop(_)));
        self.name(name).is_var_in_loop |= is_shared;
        self.name(name).bindings.push(name.span.into());
    }

    fn visit_fn_decl(&mut self, declaration: &ast::FnDecl) {
        self.declared.insert((Span::of(&*declaration.function), declaration.ident.to_id()));
        self.name(&declaration.ident).bindings.push(declaration.ident.span.into());
        declaration.visit_children_with(self);
    }

    fn visit_class_decl(&mut self, declaration: &ast::ClassDecl) {
        self.name(&declaration.ident).bindings.push(declaration.ident.span.into());
        declaration.visit_children_with(self);
    }

    fn visit_ident_name(&mut self, name: &ast::IdentName) {
        match &*name.sym {
            "active" => self.outline.activity.push(name.span.into()),
            "currentWindow" | "lastFocusedWindow" => {
                self.outline.window_choices.push(name.span.into())
            }
            _ => {}
        }
    }

    fn visit_prop(&mut self, property: &ast::Prop) {
        if let ast::Prop::Shorthand(name) = property {
            self.name(name).uses.push(name.span.into());
        }
        property.visit_children_with(self);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let span = Span::of(expression);
        self.note_element(expression);
        match expression {
            Expr::Ident(it) => self.name(it).uses.push(span),
            Expr::Update(it) if let Some(name) = it.arg.as_ident() => {
                self.name(name).bindings.push(span)
            }
            Expr::Assign(it) if let Some(name) = it.left.as_ident() => {
                let is_own = self.declared.contains(&(self.function, name.to_id()));
                self.outline.replacements.extend(is_own.then_some(span));
                self.hold(name, &it.right)
            }
            Expr::Assign(it) if names_an_end(&it.left) && self.is_time(&it.right) => {
                self.outline.stopwatches.push(span);
            }
            Expr::Cond(it) => {
                self.condition(&it.test, span);
                self.outline.arms.extend([&it.cons, &it.alt].map(Span::of));
                let is_a_default = [&it.cons, &it.alt].iter().any(|it| it.is_lit());
                self.outline.alternatives.extend(
                    [&it.cons, &it.alt].map(Span::of).into_iter().filter(|_| !is_a_default),
                );
            }
            Expr::Unary(it) if matches!(it.op, ast::UnaryOp::Bang | ast::UnaryOp::TypeOf) => {
                self.outline
                    .passes_null
                    .extend((it.op == ast::UnaryOp::TypeOf).then(|| Span::of(&it.arg)));
                self.test(&it.arg)
            }
            Expr::OptChain(it)
                if let Some(member) = it.base.as_member().filter(|_| it.optional) =>
            {
                self.test(&member.obj)
            }
            Expr::Bin(it) if it.op.may_short_circuit() => {
                self.outline.branches.push((Span::of(&it.left), span));
                self.outline
                    .conditions
                    .extend((it.op == BinaryOp::LogicalAnd).then(|| Span::of(&it.left)));
                self.outline.arms.push(Span::of(&it.right));
                self.test(&it.left);
            }
            Expr::Bin(it) if is_comparison(it.op) => {
                let is_equality = matches!(it.op, BinaryOp::EqEq | BinaryOp::EqEqEq);
                for (side, other) in [(&it.left, &it.right), (&it.right, &it.left)] {
                    let is_length = matches!(callee_name(side), Some("length" | "size"));
                    if is_equality && is_length && !other.is_lit() && !is_constant(other) {
                        self.outline.tallies.push(Span::of(side));
                    }
                    if !matches!(
                        it.op,
                        BinaryOp::Lt | BinaryOp::LtEq | BinaryOp::Gt | BinaryOp::GtEq
                    ) && !other.is_lit()
                        && !other.is_ident_ref_to("undefined")
                    {
                        self.outline.equated.insert(Span::of(side));
                    }
                    let is_loose = matches!(it.op, BinaryOp::EqEq | BinaryOp::NotEq);
                    if !(other.is_null() || (is_loose && other.is_ident_ref_to("undefined"))) {
                        self.outline.passes_null.insert(Span::of(side.unwrap_parens()));
                    }
                    self.test(side);
                    self.compared.insert(Span::of(side.unwrap_parens()));
                }
            }
            Expr::Bin(it) if it.op == BinaryOp::Sub && !self.compared.contains(&span) => {
                // A span of time that is written out gives a moment, such as the start of the week.
                let is_span = it.right.is_lit()
                    || it.right.unwrap_parens().is_bin()
                    || is_constant(&it.right);
                self.outline.stopwatches.extend(
                    ((self.is_time(&it.left) && !is_span) || names_a_start(&it.right))
                        .then_some(Span::of(&it.right)),
                );
            }
            Expr::Await(it) if !self.dropped.contains(&span) => {
                self.outline.awaited.insert(Span::of(it.arg.unwrap_parens()));
            }
            Expr::Call(it) => {
                self.outline.calls.push(span);
                self.outline.awaited.extend(idioms::promise_whose_value_is_taken(it).map(Span::of));
                if let Some(callee) = it.callee.as_expr().and_then(|it| it.as_member())
                    && let Some(method) = callee.prop.as_ident().map(|it| &*it.sym)
                    && matches!(method, "addListener" | "removeListener" | "hasListener")
                    && let Some(listener) = it.args.first()
                {
                    let (event, listener) = (Span::of(&callee.obj), Span::of(&listener.expr));
                    let adds = method == "addListener";
                    self.outline.listenings.push(Listening { call: span, adds, event, listener });
                }
            }
            _ => {}
        }
        expression.visit_children_with(self);
    }
}

fn is_comparison(operator: BinaryOp) -> bool {
    use BinaryOp::{EqEq, EqEqEq, Gt, GtEq, Lt, LtEq, NotEq, NotEqEq};
    matches!(operator, EqEq | EqEqEq | NotEq | NotEqEq | Lt | LtEq | Gt | GtEq)
}

fn is_constant(expression: &Expr) -> bool {
    expression.as_ident().is_some_and(|it| it.sym.len() > 2 && !it.sym.contains(char::is_lowercase))
}

/// As `startTime` and `session.since` do.
fn names_a_start(expression: &Expr) -> bool {
    let name = callee_name(expression).unwrap_or_default().to_lowercase();
    name.contains("since")
        || (name.contains("start") && ["time", "at", "ms"].iter().any(|it| name.ends_with(it)))
}

/// As `visit.end` and `visit.leftAt` do.
fn names_an_end(target: &ast::AssignTarget) -> bool {
    let name = target.as_simple().and_then(|it| it.as_member()?.prop.as_ident());
    name.is_some_and(|name| {
        ["end", "stop", "left", "until", "finish"].iter().any(|it| name.sym.starts_with(it))
    })
}
