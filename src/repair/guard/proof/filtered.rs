//! What code makes of a list of tabs, where a guard filters it.

use super::skipped::{EVERYTHING, Skipped};
use super::{Prover, Refusal};
use crate::flow::summary::{Deed, Entry, Reading, RunId};
use crate::flow::{Leak, Spot};
use crate::platform::Context;
use crate::repair::guard::Guard;
use crate::repair::guard::graph::Step;
use crate::repair::guard::outline::Name;
use crate::script::Span;

impl Prover<'_> {
    pub(super) fn list_may_be_shorter(
        &self,
        guard: &Guard,
        skipped: &Skipped<'_>,
        leak: &Leak,
    ) -> Result<(), Refusal> {
        if let Some(spot) = self.pick_by_sent_index().or_else(|| self.match_with_rows(skipped)) {
            let place = self.place(&spot);
            return Err(format!("the code at {place} may count on the places in the whole list"));
        }
        if let Some(test) = self.earlier_test_of_the_list(guard, leak) {
            return Err(format!("the test at {} would still see private tabs", self.place(&test)));
        }
        let mut runs = skipped.runs.iter().chain(&skipped.reach.called);
        let names_one = leak.route.list.as_ref().is_some_and(|it| self.names_a_window(&it.spot));
        match names_one || runs.any(|it| self.has_one_of(*it, |it| &it.window_choices)) {
            true => Err("the list may be of one private window, and would be saved empty".into()),
            false => Ok(()),
        }
    }

    fn names_a_window(&self, query: &Spot) -> bool {
        self.sources.file(&query.file).is_some_and(|file| {
            let arguments = file.surroundings(query.span).and_then(|it| it.arguments);
            let mut options = arguments.iter().flatten().filter(|it| !it.is_function);
            options.any(|it| file.text[it.span.range()].contains("windowId"))
        })
    }

    /// From a list of both modes, or from what has been made of it in the same event.
    pub(super) fn takes_one_element(&self, (run, act): Step<'_>) -> bool {
        match act.deed {
            Deed::Picks => true,
            Deed::Reads(_, Reading::ById) => {
                self.file(run).is_some_and(|it| !it.text[act.span.range()].contains(".has("))
            }
            Deed::Walks | Deed::Reads(..) | Deed::Calls(_, Entry::Callback) => {
                self.is_a_search((run, act))
            }
            _ => false,
        }
    }

    /// Whether it takes one tab from a list that its function has sorted, or of those that are active.
    pub(super) fn picks_the_foremost(&self, (run, act): Step<'_>) -> bool {
        let start = self.graph.summary.run(run).function.unwrap_or_default().start as usize;
        act.deed == Deed::Picks
            && self.file(run).is_none_or(|file| {
                let before = &file.text[start..act.span.end as usize];
                [".sort(", ".toSorted(", "active"].iter().any(|it| before.contains(it))
            })
    }

    /// Where a page goes by the places in the list, and its other code has a list too, which it may draw as rows.
    fn match_with_rows(&self, skipped: &Skipped<'_>) -> Option<Spot> {
        let takes_a_place = |callback: RunId| {
            let function = self.graph.summary.run(callback).function;
            let signature = self.file(callback).zip(function).and_then(|(it, at)| it.signature(at));
            signature.is_some_and(|it| it.parameters.len() > 1)
        };
        let goes_by_place = |&&(run, act): &&Step<'_>| {
            self.graph.is_in_own_page(run)
                && match act.deed {
                    Deed::Walks => {
                        self.file(run).is_some_and(|it| it.text[act.span.range()].ends_with(']'))
                    }
                    Deed::Calls(callback, Entry::Callback) => takes_a_place(callback),
                    _ => false,
                }
        };
        let &(run, act) = skipped.reach.steps.iter().find(goes_by_place)?;
        let runs = (0..self.graph.summary.runs.len() as RunId).filter(|it| {
            self.graph.is_in_own_page(*it)
                && !skipped.runs.contains(it)
                && !skipped.reach.called.contains(it)
        });
        let mut others = runs.flat_map(|it| self.graph.acts(it));
        others.any(|(_, it)| it.deed == Deed::Walks).then(|| self.graph.spot(run, act.span))
    }

    /// Where a listener for messages takes one element from a list of both modes by an index that it
    /// does not count up itself. That may be a place in the list that is filtered.
    fn pick_by_sent_index(&self) -> Option<Spot> {
        let summary = self.graph.summary;
        let hears_a_message = |run: RunId| {
            let mut callers =
                std::iter::successors(summary.run(run).caller, |it| summary.run(it.0).caller);
            callers.any(|(_, entry)| entry == Entry::Message)
        };
        let is_by_given_index = |(run, act): &Step<'_>| {
            let Some(file) = self.file(*run) else { return false };
            let index =
                file.text[act.span.range()].strip_suffix(']').and_then(|it| it.rsplit_once('['));
            index.is_some_and(|(_, index)| {
                let counts = ["++", "--", " +="]
                    .map(|step| [format!("{index}{step}"), format!("{step}{index}")]);
                !index.contains(".length")
                    && !counts.iter().flatten().any(|it| file.text.contains(it))
            })
        };
        let steps = (0..summary.runs.len() as RunId).flat_map(|run| self.graph.acts(run));
        let mut walks = steps.filter(|(run, act)| act.deed == Deed::Walks && hears_a_message(*run));
        walks.find(is_by_given_index).map(|(run, act)| self.graph.spot(run, act.span))
    }

    pub(super) fn is_tested(&self, spot: &Spot) -> bool {
        let Some(file) = self.sources.file(&spot.file) else { return false };
        let outline = file.outline();
        // As with `if (!tabs.length) return;` in front of `tabs[0]`.
        let has_one = file.text[spot.span.range()].strip_suffix("[0]").is_some_and(|list| {
            let comes_under = |whole: &Span| {
                whole.contains(spot.span)
                    || outline
                        .jumps
                        .iter()
                        .any(|it| whole.contains(it.span) && it.target.contains(spot.span))
            };
            outline.branches.iter().any(|(test, whole)| {
                test.end <= spot.span.start
                    && file.text[test.range()].contains(&format!("{list}.length"))
                    && comes_under(whole)
            })
        });
        has_one || outline.is_tested(spot.span)
    }

    /// A filter in the write comes too late for an earlier test of the list, as for being empty.
    fn earlier_test_of_the_list(&self, guard: &Guard, leak: &Leak) -> Option<Spot> {
        let write = &guard.covers;
        leak.route.list.as_ref().filter(|it| it.spot != *write)?;
        let file = self.sources.file(&write.file)?;
        let (outline, filter) = (file.outline(), guard.changes.first()?.1.first()?.at);
        let list =
            outline.names.values().find(|name| name.uses.iter().any(|it| it.end == filter))?;
        let decides = |&&(test, whole): &&(Span, Span)| {
            let leaves = || outline.jumps.iter().any(|it| whole.contains(it.span));
            list.uses.iter().any(|it| test.contains(*it))
                && test.end <= write.span.start
                && (whole.contains(write.span) || leaves())
        };
        outline.branches.iter().find(decides).map(|(test, _)| Spot { span: *test, ..write.clone() })
    }

    /// Whether one of the extension's pages does this whatever the filtered list holds, as when it
    /// closes itself, or says how many tabs it has saved.
    pub(super) fn is_apart_from_the_list(
        &self,
        (run, act): Step<'_>,
        skipped: &Skipped<'_>,
    ) -> bool {
        let is_answer = |&(caller, entry): &(RunId, Entry)| {
            entry == Entry::Answer && skipped.runs.contains(&caller)
        };
        let is_called_once =
            skipped.runs.contains(&run) || self.graph.callers(run).iter().all(is_answer);
        let (Some(file), Some(function)) = (self.file(run), self.graph.summary.run(run).function)
        else {
            return false;
        };
        let outline = file.outline();
        let is_in_a_branch = outline
            .statements
            .iter()
            .filter(|it| function.contains(**it) && it.contains(act.span))
            .count()
            > 1;
        let may_be_the_list = |name: &Name| {
            let is_receiver = |it: &Span| {
                it.start == act.span.start
                    && name.bindings.iter().all(|it| !skipped.region.contains(*it))
            };
            let is_count = |it: &Span| file.text[it.end as usize..].starts_with(".length");
            !name.bindings.is_empty()
                && name
                    .uses
                    .iter()
                    .any(|it| act.span.contains(*it) && !is_receiver(it) && !is_count(it))
        };
        self.graph.is_in_own_page(run)
            && is_called_once
            && !is_in_a_branch
            && !outline.names.values().any(may_be_the_list)
    }

    pub(super) fn answers_own_pages(&self, run: RunId) -> bool {
        self.graph.summary.run(run).context == Context::Background && self.is_for_own_pages(run)
    }

    /// The statement of a query, if that only calls back, and otherwise the rest of its function.
    pub(super) fn users_of_answer(&self, guard: &Guard) -> Span {
        let query = guard.covers.span;
        let file = self.sources.file(&guard.covers.file);
        let statements = file.iter().flat_map(|it| &it.outline().statements);
        let function = guard.function.1.unwrap_or(EVERYTHING);
        let statement = statements
            .filter(|it| it.contains(query) && function.contains(**it))
            .min_by_key(|it| it.len());
        match statement {
            Some(statement) if statement.start == query.start => *statement,
            Some(statement) => Span { start: statement.start, end: function.end },
            None => function,
        }
    }

    pub(super) fn passes_the_answer_on(&self, skipped: &Skipped<'_>) -> bool {
        let returns = |run: &RunId| {
            let run = self.graph.summary.run(*run);
            run.returns && run.function.is_some_and(|it| skipped.region.end >= it.end)
        };
        let settles =
            |(_, act): &Step<'_>| matches!(act.deed, Deed::Settles(it) if !skipped.has_made(it));
        skipped.runs.iter().any(returns) || skipped.reach.steps.iter().any(settles)
    }
}
