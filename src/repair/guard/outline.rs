//! What a script's syntax says of its variables, tests, loops and jumps.

mod elements;
mod idioms;
mod reader;

use rustc_hash::{FxHashMap, FxHashSet};
use swc_ecma_ast::{self as ast, Id};
use swc_ecma_visit::VisitWith;

use self::reader::Reader;
use super::syntax::directives;
use crate::script::Span;

#[derive(Default)]
pub(super) struct Outline {
    pub(super) names: FxHashMap<Id, Name>,
    pub(super) functions: Vec<Span>,
    pub(super) statements: Vec<Span>,
    pub(super) calls: Vec<Span>,
    pub(super) directives: usize,
    /// The tests of `if`, `?:` and `&&`.
    pub(super) conditions: Vec<Span>,
    /// The same, and those of `||` and `??`, each with the whole that it is the test of.
    pub(super) branches: Vec<(Span, Span)>,
    /// Those of the tests that only ask whether some things are there.
    pub(super) presences: FxHashSet<Span>,
    /// The test of each loop that has one, and the loop.
    pub(super) loops: Vec<(Span, Span)>,
    /// All loops.
    pub(super) repeated: Vec<Span>,
    /// Each `throw` and `Promise.reject`, but for those that pass on an error that was caught.
    pub(super) throws: Vec<Span>,
    /// Where a script sends its own page to another address.
    pub(super) departures: FxHashSet<Span>,
    /// Where the state of a check box is read.
    pub(super) boxes: Vec<Span>,
    /// Where code asks for the tab that is active, or whether one is.
    pub(super) activity: Vec<Span>,
    /// Where it keeps to one window: by its id, by the focus, or as the current one.
    pub(super) window_choices: Vec<Span>,
    /// The `try` statements.
    attempts: Vec<Span>,
    /// The code that a test picks: each branch of an `if`, of `?:` or of a `switch`, and the right of `&&`.
    pub(super) arms: Vec<Span>,
    /// Those of them that have another beside them: not an `if` with no `else`, nor the right of `&&`.
    pub(super) alternatives: Vec<Span>,
    /// The cases of a `switch` that return an empty list or object.
    pub(super) emptying_cases: Vec<Span>,
    /// The function of each `return` that gives a changed copy of an object.
    pub(super) copiers: Vec<Span>,
    pub(super) jumps: Vec<Jump>,
    /// The expressions that search a list for one element, as `find` does.
    pub(super) searches: FxHashSet<Span>,
    /// Those that take an element by its position, other than in a loop.
    pub(super) by_position: FxHashSet<Span>,
    /// Those that take an item by a key which a loop has from the same object.
    pub(super) by_own_key: FxHashSet<Span>,
    /// The calls of `splice` at a position that a search has given.
    pub(super) cuts_at_a_search: FxHashSet<Span>,
    /// The assignments of an empty list or object.
    pub(super) resets: FxHashSet<Span>,
    /// Those of `null`, `undefined` or an empty text.
    pub(super) blanks: FxHashSet<Span>,
    /// Those that may put such a value, a zero or an empty list in place of another.
    pub(super) may_blank: FxHashSet<Span>,
    /// Those by which a function replaces itself, as Babel's async functions do at their first call.
    pub(super) replacements: FxHashSet<Span>,
    /// Those that only count.
    pub(super) counts: FxHashSet<Span>,
    /// Those that set a flag.
    pub(super) switches: FxHashSet<Span>,
    /// Where the time of one entry is subtracted from another time than the present.
    pub(super) gaps: Vec<Span>,
    /// Each earlier moment that the time since is worked out, other than to compare it, and each
    /// assignment of an end to a visit.
    pub(super) stopwatches: Vec<Span>,
    /// The lengths that are compared with a number that is not written out, to see whether all are in.
    pub(super) tallies: Vec<Span>,
    /// The expressions that are tested for being equal to another, which is not written out.
    pub(super) equated: FxHashSet<Span>,
    /// The expressions whose value a function returns.
    pub(super) results: FxHashSet<Span>,
    /// The promises whose value is taken.
    pub(super) awaited: FxHashSet<Span>,
    pub(super) listenings: Vec<Listening>,
    /// The expressions that may be `undefined` without harm, since they are tested or have a default.
    tested: FxHashSet<Span>,
    /// Those of them whose test takes `null` for a value, as `!== ""` does.
    passes_null: FxHashSet<Span>,
    /// The lists that a longer one is made from, as in `[entry, ...list]`.
    extended: FxHashSet<Span>,
    /// The variable that each expression is assigned to.
    holders: FxHashMap<Span, Id>,
    /// The variable that holds the index, for each search that is as in `list[index]` or `list.splice(index)`.
    indices: FxHashMap<Span, Id>,
}

#[derive(Default)]
pub(super) struct Name {
    /// Its declarations and assignments, in order.
    pub(super) bindings: Vec<Span>,
    pub(super) uses: Vec<Span>,
    /// The expressions that are assigned to it, other than functions.
    pub(super) values: Vec<Span>,
    /// All rounds of a loop share such a variable.
    pub(super) is_var_in_loop: bool,
    is_time: bool,
    /// Whether it holds the result of a search such as `indexOf`.
    is_index: bool,
    /// Whether it holds something of the entry before or after another, as `list[i + 1].at` is.
    is_of_neighbour: bool,
    /// The variable whose keys it goes through.
    key_of: Option<Id>,
}

/// A call of `addListener`, `removeListener` or `hasListener`.
pub(super) struct Listening {
    pub(super) call: Span,
    pub(super) adds: bool,
    event: Span,
    pub(super) listener: Span,
}

impl Listening {
    /// The event and the listener, as they are written in `text`.
    pub(super) fn words<'t>(&self, text: &'t str) -> (&'t str, &'t str) {
        let event = &text[self.event.range()];
        let event =
            event.strip_prefix("chrome.").or(event.strip_prefix("browser.")).unwrap_or(event);
        (event, &text[self.listener.range()])
    }
}

/// A `return`, `break` or `continue`.
pub(super) struct Jump {
    pub(super) span: Span,
    /// The function or statement that it leaves.
    pub(super) target: Span,
    pub(super) has_value: bool,
}

impl Outline {
    pub(super) fn of(program: &ast::Program) -> Self {
        let mut reader = Reader::default();
        if let ast::Program::Script(script) = program {
            reader.outline.directives = directives(&script.body);
        }
        program.visit_with(&mut reader);
        reader.outline
    }

    /// The innermost one.
    pub(super) fn function_at(&self, span: Span) -> Option<Span> {
        self.functions.iter().copied().filter(|it| it.contains(span)).min_by_key(|it| it.len())
    }

    /// Whether the code at `later` can run after that at `first`, in the same call of their function.
    pub(super) fn may_lead_to(&self, first: Span, later: Span) -> bool {
        let has_both = |it: &Span| it.contains(first) && it.contains(later);
        let arms = |span: Span| self.arms.iter().filter(move |arm| arm.contains(span));
        let leaves = |jump: &Jump| {
            first.end <= jump.span.end
                && jump.span.end <= later.start
                && has_both(&jump.target)
                && arms(jump.span).all(|arm| arm.contains(first))
                && !self.attempts.iter().any(|it| it.contains(jump.span))
                && !self.repeated.iter().any(|it| it.contains(jump.span) && !it.contains(first))
        };
        let parts = |(test, whole): &(Span, Span)| {
            let own = self.arms.iter().filter(|it| it.start >= test.end && whole.contains(**it));
            let earlier = own.min_by_key(|it| (it.start, u32::MAX - it.end));
            has_both(whole) && earlier.is_some_and(|it| it.contains(first) && !it.contains(later))
        };
        self.repeated.iter().any(has_both)
            || !(self.jumps.iter().any(leaves) || self.branches.iter().any(parts))
    }

    /// The test that picks `arm`, with the whole that it is the test of. `None` for a `case`.
    pub(super) fn branch_of(&self, arm: Span) -> Option<(Span, Span)> {
        let around = self
            .branches
            .iter()
            .filter(|(test, whole)| test.end <= arm.start && whole.contains(arm));
        let (test, whole) = *around.min_by_key(|(_, whole)| whole.len())?;
        let is_between =
            |it: &Span| *it != arm && it.contains(arm) && whole.contains(*it) && *it != whole;
        (!self.arms.iter().any(is_between)).then_some((test, whole))
    }

    /// All the alternatives of the statement that `arm` is one of.
    pub(super) fn rivals_of(&self, arm: Span) -> Vec<Span> {
        let whole = |arm: Span| {
            let around = self.statements.iter().filter(|it| it.contains(arm) && **it != arm);
            around.min_by_key(|it| it.len())
        };
        self.alternatives.iter().copied().filter(|it| whole(*it) == whole(arm)).collect()
    }

    /// The variables that the pattern at `span` declares, each with its place. For a function, those
    /// are its parameters.
    pub(super) fn binds_within(&self, span: Span) -> impl Iterator<Item = (Span, &Name)> {
        let is_in_a_statement = move |at: Span| {
            self.statements.iter().any(|it| it.contains(at) && span.contains(*it) && *it != span)
        };
        let is_own = move |at: Span| {
            let function = self.function_at(at);
            span.contains(at)
                && !is_in_a_statement(at)
                && function.is_none_or(|it| it.contains(span))
        };
        let declared = self.names.values().filter_map(|name| Some((*name.bindings.first()?, name)));
        declared.filter(move |(at, _)| is_own(*at))
    }

    pub(super) fn name_at(&self, span: Span) -> Option<&Name> {
        self.names.values().find(|name| name.uses.contains(&span) || name.bindings.contains(&span))
    }

    /// Whether `span` is a local constant for a moment, so that the time since is one event's own.
    pub(super) fn is_a_local_moment(&self, span: Span) -> bool {
        self.name_at(span).is_some_and(|name| {
            name.is_time && matches!(name.bindings[..], [only] if self.function_at(only).is_some())
        })
    }

    /// Whether the code tests the value at `span`, or the variable that it is put in.
    pub(super) fn is_tested(&self, span: Span) -> bool {
        self.tests_of(span).next().is_some()
    }

    pub(super) fn is_tested_for_null(&self, span: Span) -> bool {
        self.tests_of(span).any(|it| !self.passes_null.contains(&it))
    }

    /// Whether the assignment at `span` comes under a test of its target, as in `if (!list) list = []`.
    pub(super) fn is_set_up(&self, text: &str, span: Span) -> bool {
        text[span.range()].split_once('=').is_some_and(|(target, _)| {
            let mut tests = self.branches.iter().filter(|(_, whole)| whole.contains(span));
            tests.any(|(test, _)| text[test.range()].contains(target.trim()))
        })
    }

    /// Whether a longer list is made from the one at `span`.
    pub(super) fn is_extended(&self, span: Span) -> bool {
        self.uses_of(span).any(|it| self.extended.contains(&it))
    }

    fn tests_of(&self, span: Span) -> impl Iterator<Item = Span> {
        self.uses_of(span).filter(|it| self.tested.contains(it))
    }

    /// The expression itself, and each use of the variable that holds it or its index.
    fn uses_of(&self, span: Span) -> impl Iterator<Item = Span> {
        let variables = [&self.holders, &self.indices].map(|it| self.names.get(it.get(&span)?));
        variables.into_iter().flatten().flat_map(|name| name.uses.iter().copied()).chain([span])
    }
}
