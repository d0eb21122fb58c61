//! A script with one guard's edits, as a parser sees it. Places are given as they were before.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use swc_ecma_ast::{self as ast, Expr, Stmt};
use swc_ecma_visit::{Visit, VisitWith};

use super::Refusal;
use crate::repair::guard::outline::Outline;
use crate::repair::guard::sources::{File, Sources};
use crate::repair::guard::{Guard, Skips};
use crate::script::{Insertion, Span, insert_all, offset_before, parse_file};

pub(super) struct Edited<'p> {
    pub(super) path: String,
    pub(super) original: Rc<File<'p>>,
    /// Of the edited text.
    pub(super) outline: Outline,
    /// The author's functions that have got a parameter.
    pub(super) widened_functions: Vec<Span>,
    /// The author's calls that have got an argument.
    pub(super) widened_calls: Vec<Span>,
    /// The code that an inserted test decides on.
    governed: Vec<Span>,
    has_taken_an_else: bool,
    insertions: Vec<Insertion>,
    /// The parts of the edited text that are new.
    inserted: Vec<Span>,
    /// The end of the function body that is being read.
    body_end: u32,
}

impl<'p> Edited<'p> {
    pub(super) fn all(sources: &Sources<'p>, guard: &Guard) -> Result<Vec<Self>, Refusal> {
        let mut paths = Vec::from_iter(guard.changes.iter().map(|(path, _)| path));
        paths.sort();
        paths.dedup();
        let read = |path: &String| {
            let own = guard.changes.iter().filter(|(other, _)| other == path);
            Self::read(sources, path, own.flat_map(|(_, it)| it.clone()).collect())
                .ok_or_else(|| format!("{path} would no longer parse"))
        };
        paths.into_iter().map(read).collect()
    }

    pub(super) fn read(
        sources: &Sources<'p>,
        path: &str,
        mut insertions: Vec<Insertion>,
    ) -> Option<Self> {
        insertions.sort_by_key(|it| it.at);
        let original = sources.file(path)?;
        let program =
            parse_file(sources.package, path, &insert_all(&original.text, &insertions)?)?.program;
        let mut shift = 0;
        let inserted = insertions.iter().map(|it| {
            let start = it.at + shift;
            shift += it.text.len() as u32;
            Span { start, end: it.at + shift }
        });
        let mut edited = Self {
            path: path.to_owned(),
            original,
            outline: Outline::of(&program),
            widened_functions: Vec::new(),
            widened_calls: Vec::new(),
            governed: Vec::new(),
            has_taken_an_else: false,
            inserted: inserted.collect(),
            insertions,
            body_end: u32::MAX,
        };
        program.visit_with(&mut edited);
        Some(edited)
    }

    /// `span` is in the edited text.
    pub(super) fn is_inserted(&self, span: Span) -> bool {
        self.inserted.iter().any(|it| it.contains(span))
    }

    pub(super) fn is_sound(&self, guard: &Guard) -> Result<(), Refusal> {
        // A filtered list takes the name of the whole one on purpose.
        self.is_valid(guard.skips == Skips::Elements)?;
        let is_as_said = |it: &Span| it.len() == 0 || guard.covers.span.contains(*it);
        if guard.covers.file == self.path && !self.governed.iter().all(is_as_said) {
            return Err(format!("its test would decide on more of {} than it should", self.path));
        }
        Ok(())
    }

    /// `may_capture` lets a new name stand for one that the author's code uses.
    pub(super) fn is_valid(&self, may_capture: bool) -> Result<(), Refusal> {
        let (before, path) = (self.original.outline(), &self.path);
        let starts = self.outline.statements.iter().map(|it| self.before(*it).start);
        let starts = FxHashSet::from_iter(starts);
        if self.has_taken_an_else || !before.statements.iter().all(|it| starts.contains(&it.start))
        {
            return Err(format!("it would run into another statement of {path}"));
        }
        if self.outline.directives != before.directives {
            return Err(format!("a directive in {path} would cease to be one"));
        }
        for (id, name) in &self.outline.names {
            let is_new = |span: &Span| self.is_inserted(Span { start: span.end - 1, ..*span });
            let captures = !may_capture && !name.uses.iter().all(is_new);
            if name.bindings.iter().any(is_new) && (name.bindings.len() > 1 || captures) {
                return Err(format!("the name `{}` is taken in {path}", id.0));
            }
        }
        Ok(())
    }

    fn before(&self, span: Span) -> Span {
        let [start, end] = [span.start, span.end].map(|it| offset_before(&self.insertions, it));
        Span { start, end }
    }

    fn note_parameters<'n>(
        &mut self,
        function: Span,
        mut parameters: impl Iterator<Item = &'n ast::Pat>,
    ) {
        // A wrapper's own parameters change no signature of the author's.
        let span = self.before(function);
        if parameters.any(|it| self.is_inserted(Span::of(it))) && self.is_authors(function) {
            self.widened_functions.push(span);
        }
    }

    /// Whether some of the head of the function at `span` was there before.
    fn is_authors(&self, function: Span) -> bool {
        let head = Span { start: function.start, end: function.start + 2 };
        !self.is_inserted(head)
    }
}

impl Visit for Edited<'_> {
    fn visit_function(&mut self, function: &ast::Function) {
        self.note_parameters(Span::of(function), function.params.iter().map(|it| &it.pat));
        function.visit_children_with(self);
    }

    fn visit_arrow_expr(&mut self, arrow: &ast::ArrowExpr) {
        self.note_parameters(Span::of(arrow), arrow.params.iter());
        arrow.visit_children_with(self);
    }

    fn visit_function_body(&mut self, body: &ast::FunctionBody) {
        let outer = std::mem::replace(&mut self.body_end, Span::of(body).end);
        body.visit_children_with(self);
        self.body_end = outer;
    }

    fn visit_if_stmt(&mut self, statement: &ast::IfStmt) {
        if self.is_inserted(Span::of(&statement.test)) {
            let (mut governed, is_return) =
                (Span::of(&statement.cons), matches!(*statement.cons, Stmt::Return(_)));
            if is_return && self.is_inserted(governed) {
                governed.end = self.body_end;
            }
            self.governed.push(self.before(governed));
            self.has_taken_an_else |= statement.alt.is_some();
        }
        statement.visit_children_with(self);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Cond(it) if self.is_inserted(Span::of(&it.test)) => {
                self.governed.push(self.before(Span::of(&it.alt)));
            }
            Expr::Bin(it) if self.is_inserted(Span::of(&it.left)) => {
                self.governed.push(self.before(Span::of(&it.right)));
            }
            Expr::Call(it) => {
                let span = Span::of(it);
                let is_authors = !self.is_inserted(Span { start: span.end - 1, ..span });
                if is_authors && it.args.iter().any(|it| self.is_inserted(Span::of(&it.expr))) {
                    self.widened_calls.push(self.before(span));
                }
            }
            _ => {}
        }
        expression.visit_children_with(self);
    }
}
