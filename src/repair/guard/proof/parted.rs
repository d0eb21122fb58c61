//! What a handler skips for a private tab, and what it is sure to do, once a guard has joined a test
//! of the author's.

use rustc_hash::FxHashSet;

use super::Prover;
use super::skipped::{EVERYTHING, Skipped};
use crate::flow::Spot;
use crate::flow::summary::{Deed, RunId};
use crate::repair::Plan;
use crate::repair::guard::Guard;
use crate::repair::guard::graph::{Graph, Step};
use crate::repair::guard::outline::Outline;
use crate::repair::guard::path::before;
use crate::script::Span;

pub(super) struct Parted<'p> {
    pub(super) handler: RunId,
    pub(super) skipped: Skipped<'p>,
    /// What is done whenever the test is, if there is a visit under way.
    pub(super) sure: Vec<Step<'p>>,
    /// The part of `sure` that is the author's answer to a page that is left out.
    pub(super) instead: Vec<Step<'p>>,
}

/// The acts of one run, by what the test has to do with them.
struct Spans {
    all: Vec<(Span, Deed)>,
    /// The test itself, or the calls that lead to it.
    ways: Vec<Span>,
    closed: FxHashSet<Span>,
}

impl<'p> Prover<'p> {
    /// The places in the author's text that the edited `handler` gets to for normal windows alone.
    pub(super) fn closed_places(
        &self,
        handler: RunId,
        after: &Graph<'_>,
        plan: &Plan,
    ) -> FxHashSet<Spot> {
        let summary = after.summary;
        let spot =
            |run: RunId, span: Span| after.spot(run, before(summary.file_of(run), span, plan));
        let is_the_handler = |run: &RunId| {
            summary.file_of(*run) == self.graph.summary.file_of(handler)
                && summary.run(*run).function.map(|it| spot(*run, it))
                    == self.graph.function(handler)
        };
        let runs =
            (0..summary.runs.len() as RunId).filter(is_the_handler).filter(|it| after.is_live(*it));
        let (mut closed, mut open) = (FxHashSet::default(), FxHashSet::default());
        for (run, act) in after.reach(runs.flat_map(|it| after.acts(it))).steps {
            if act.is_guarded { &mut closed } else { &mut open }.insert(spot(run, act.span));
        }
        &closed - &open
    }

    /// `runs` are those of the function that the test is in.
    pub(super) fn part(
        &self,
        handler: RunId,
        guard: &Guard,
        runs: &[RunId],
        closed: &FxHashSet<Spot>,
    ) -> Parted<'p> {
        let is_closed = |(run, act): Step<'_>| closed.contains(&self.graph.spot(run, act.span));
        let goes_on = |step: Step<'_>| !step.1.is_guarded && !is_closed(step);
        let open = self.graph.reach_where(self.graph.acts(handler), goes_on);
        let roots = open.steps.iter().copied().filter(|it| !it.1.is_guarded && is_closed(*it));

        let leads_there = |run: RunId| runs.iter().any(|it| self.handler(run).called.contains(it));
        let mut sure = FxHashSet::default();
        for run in open.called.iter().copied().chain([handler]) {
            let (Some(file), acts) = (self.file(run), || self.graph.acts(run)) else { continue };
            let calls =
                acts().filter(|it| matches!(it.1.deed, Deed::Calls(it, _) if leads_there(it)));
            let own = runs.contains(&run).then_some(guard.covers.span);
            let spans = Spans {
                all: acts().map(|(_, act)| (act.span, act.deed)).collect(),
                ways: calls.map(|(_, act)| act.span).chain(own).collect(),
                closed: acts().filter(|it| is_closed(*it)).map(|(_, act)| act.span).collect(),
            };
            let function = self.graph.summary.run(run).function.unwrap_or(EVERYTHING);
            let own = acts()
                .filter(|it| goes_on(*it) && spans.is_sure(file.outline(), function, it.1.span));
            sure.extend(own.map(|(run, act)| (run, act.span)));
        }
        let is_sure = |(run, act): Step<'_>| sure.contains(&(run, act.span));
        let surely = |steps: Vec<Step<'p>>| {
            let all = self.graph.reach_where(steps, is_sure).steps;
            Vec::from_iter(all.into_iter().filter(|it| is_sure(*it)))
        };
        let sure = surely(self.graph.acts(handler).collect());

        let file = self.sources.file(&guard.covers.file);
        let branches = file.iter().flat_map(|it| &it.outline().branches);
        let decided = branches.filter(|(test, _)| test.contains(guard.covers.span));
        let whole = decided.map(|(_, whole)| *whole).max_by_key(|it| it.len()).unwrap_or_default();
        let region =
            Span { start: guard.covers.span.end, ..guard.function.1.unwrap_or(EVERYTHING) };
        let instead = sure.iter().copied().filter(|(run, act)| {
            runs.contains(run) && whole.contains(act.span) && region.contains(act.span)
        });
        let runs = runs.iter().copied().filter(|it| self.handler(handler).called.contains(it));
        Parted {
            handler,
            skipped: Skipped { runs: runs.collect(), region, reach: self.graph.reach(roots) },
            instead: surely(instead.collect()),
            sure,
        }
    }
}

impl Spans {
    /// Whether no test but the author's test of the page, or one for a visit under way, keeps a
    /// private tab from the code at `act`.
    fn is_sure(&self, outline: &Outline, function: Span, act: Span) -> bool {
        let is_own = |it: &Span| function.contains(*it) && *it != function;
        let mut arms = outline.arms.iter().filter(|it| is_own(it) && it.contains(act));
        let mut jumps = outline
            .jumps
            .iter()
            .filter(|it| is_own(&it.span) && it.span.end <= act.start && it.target.contains(act));
        arms.all(|arm| {
            self.ways.iter().any(|it| arm.contains(*it))
                || self.is_the_only_way(outline, *arm, act)
                || self.asks_for_a_visit(outline, *arm)
        }) && jumps.all(|jump| {
            let arm =
                outline.arms.iter().filter(|it| it.contains(jump.span)).min_by_key(|it| it.len());
            self.ways.iter().any(|it| it.start >= jump.span.end)
                || arm.is_some_and(|arm| {
                    self.are_closed(|it| arm.contains(it)) || self.asks_for_a_visit(outline, *arm)
                })
        })
    }

    /// Whether what runs in place of `arm` is for normal windows alone.
    fn is_the_only_way(&self, outline: &Outline, arm: Span, act: Span) -> bool {
        outline.branch_of(arm).is_some_and(|(test, whole)| {
            self.are_closed(|it| {
                it.start >= test.end
                    && !arm.contains(it)
                    && (whole.contains(it) || !outline.may_lead_to(act, it))
            })
        })
    }

    fn are_closed(&self, is_meant: impl Fn(Span) -> bool) -> bool {
        let mut meant =
            self.all.iter().map(|(span, _)| *span).filter(|it| is_meant(*it)).peekable();
        meant.peek().is_some() && meant.all(|it| self.closed.contains(&it))
    }

    /// As `if (!current) return;` does, with nothing of the tab or the event in the test.
    fn asks_for_a_visit(&self, outline: &Outline, arm: Span) -> bool {
        outline.branch_of(arm).is_some_and(|(test, _)| {
            let deeds = || self.all.iter().filter(|it| test.contains(it.0)).map(|it| it.1);
            outline.presences.contains(&test)
                && !deeds().any(|it| it == Deed::Obtains)
                && (self.ways.is_empty() || deeds().any(|it| matches!(it, Deed::Reads(..))))
        })
    }
}
