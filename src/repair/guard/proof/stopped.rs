//! Whether a time tracker already has a state for "no tab", in which its clock stands still.

use rustc_hash::FxHashSet;

use super::skipped::Skipped;
use super::{Prover, Refusal};
use crate::flow::summary::{Act, Birth, Change, Deed, Entry, RunId, Slot};
use crate::repair::guard::Guard;
use crate::repair::guard::graph::{Reach, Step};
use crate::script::Span;

const NO_WAY: &str = "the extension has no way to say that no tab is in front";
const RUNS_ON: &str = "the time in a private tab would be counted for the next normal one,";

/// A call that an event of the browser leads to.
struct Notice<'p> {
    call: Step<'p>,
    callee: RunId,
    /// As they are written, with `null` for `undefined` too.
    arguments: Vec<String>,
}

impl<'p> Prover<'p> {
    /// The author must make the same call with `null` for `parts`, and that must forget the tab.
    pub(super) fn is_called_so_for_no_tab(
        &self,
        guard: &Guard,
        parts: &[Span],
        told: &Skipped<'p>,
    ) -> Result<(), Refusal> {
        let callees = told.reach.steps.iter().filter_map(|(run, act)| match act.deed {
            Deed::Calls(callee, Entry::Call)
                if told.runs.contains(run) && act.span == told.region =>
            {
                Some(callee)
            }
            _ => None,
        });
        let callees = Vec::from_iter(callees);
        let first = *callees.first().ok_or(NO_WAY)?;
        let around =
            self.sources.file(&guard.covers.file).and_then(|it| it.surroundings(told.region));
        let is_dropped = around.is_some_and(|it| it.is_dropped());
        let is_simple = |it: &RunId| {
            self.graph.function(*it) == self.graph.function(first)
                && (is_dropped || !self.graph.summary.run(*it).returns)
        };
        let wanted = self.arguments(&guard.covers.file, told.region, parts);
        let mut notices = self.notices(first, &["tabs.", "windows.", "idle."]).into_iter();
        let has_model = notices.any(|it| {
            Some(&it.arguments) == wanted.as_ref() && self.forgets(&self.handler(it.callee), told)
        });
        (has_model && callees.iter().all(is_simple)).then_some(()).ok_or(NO_WAY.into())
    }

    /// The call by which the author gives `null` to some of the skipped code, when the user goes away.
    pub(super) fn is_told_of_no_tab(&self, skipped: &Skipped<'p>) -> Option<Step<'p>> {
        let records = |run: &RunId| {
            let is_record = |(_, act): &Step<'_>| {
                matches!(act.deed, Deed::Stores(_, true) | Deed::Writes(_, _, Change::Record))
            };
            self.handler(*run).steps.iter().any(is_record)
        };
        let mut runs = Vec::from_iter(skipped.runs.iter().chain(&skipped.reach.called).copied());
        runs.sort_unstable();
        runs.into_iter().find_map(|run| {
            let mut notices = self.notices(run, &["windows.onFocusChanged", "idle."]).into_iter();
            notices
                .find(|it| it.arguments.iter().any(|it| it == "null") && records(&run))
                .map(|it| it.call)
        })
    }

    /// The calls of the function of `run` that come of events whose names start with one of `events`.
    fn notices(&self, run: RunId, events: &[&str]) -> Vec<Notice<'p>> {
        let summary = self.graph.summary;
        let is_wanted = |event: &str| events.iter().any(|it| event.starts_with(it));
        let function = self
            .graph
            .function(run)
            .filter(|_| summary.registrations.iter().any(|it| is_wanted(&it.event)));
        let mut notices = Vec::new();
        for callee in
            function.into_iter().flat_map(|it| self.graph.runs_of(&it.file, Some(it.span)))
        {
            let callers = self.graph.callers(callee).iter().map(|(caller, _)| *caller);
            let callers = callers.filter(|it| {
                self.graph.registrations(&[*it]).iter().any(|it| is_wanted(&it.event))
            });
            let calls = callers
                .flat_map(|it| self.graph.acts(it))
                .filter(|(_, it)| it.deed == Deed::Calls(callee, Entry::Call));
            notices.extend(calls.filter_map(|call| {
                Some(Notice {
                    call,
                    callee,
                    arguments: self.arguments(summary.file_of(call.0), call.1.span, &[])?,
                })
            }));
        }
        notices
    }

    fn arguments(&self, path: &str, call: Span, nulls: &[Span]) -> Option<Vec<String>> {
        let file = self.sources.file(path)?;
        let word = |span: Span| match &file.text[span.range()] {
            text if text != "undefined" && !nulls.contains(&span) => text.to_owned(),
            _ => "null".to_owned(),
        };
        Some(file.surroundings(call)?.arguments?.iter().map(|it| word(it.span)).collect())
    }

    /// Whether `model` clears each variable, and writes each key, that `told` puts a tab's data in.
    fn forgets(&self, model: &Reach<'p>, told: &Skipped<'p>) -> bool {
        told.reach.steps.iter().all(|(_, act)| match act.deed {
            Deed::Writes(slot, Birth::Shared, Change::Record) if !slot.is_collection() => {
                let clears = |(_, it): &&Step<'_>| matches!(it.deed, Deed::Writes(other, _, Change::Clear) if other == slot);
                model.steps.iter().filter(clears).any(|it| !self.may_be_passed_by(*it))
            }
            Deed::Files(_) => model.steps.iter().any(|(_, it)| it.deed == act.deed || it.deed == Deed::Erases),
            _ => true,
        })
    }

    /// Whether its function may return before it.
    fn may_be_passed_by(&self, (run, act): Step<'_>) -> bool {
        let file = self.file(run);
        file.is_none_or(|it| {
            it.outline()
                .jumps
                .iter()
                .any(|it| it.span.end <= act.span.start && it.target.contains(act.span))
        })
    }

    /// Each use of `slot` must be a test that `null` fails, or come under one with no write in between.
    /// Where the author sets it to nothing already, it is enough that no use throws.
    pub(super) fn readers_expect_no_tab(
        &self,
        slot: Slot,
        is_authors: bool,
    ) -> Result<(), Refusal> {
        let summary = self.graph.summary;
        let is_safe = |&(run, read): &Step<'_>| {
            let Some(file) = self.file(run) else { return false };
            let outline = file.outline();
            let is_near = |(other, _): &Step<'_>| summary.run(*other).file == summary.run(run).file;
            let near = || self.graph.accesses(slot).filter(is_near).map(|(_, act)| act);
            let protects = |&(test, whole): &(Span, Span)| {
                let leaves = || {
                    outline
                        .jumps
                        .iter()
                        .any(|it| whole.contains(it.span) && it.target.contains(read.span))
                };
                let between = Span { start: test.start, end: read.span.start };
                test.start <= read.span.start
                    && (whole.contains(read.span) || leaves())
                    && near()
                        .any(|it| test.contains(it.span) && outline.is_tested_for_null(it.span))
                    && !near()
                        .any(|it| matches!(it.deed, Deed::Writes(..)) && between.contains(it.span))
            };
            let has_just_made_it = |write: &Act| {
                let value = file.surroundings(write.span).and_then(|it| it.assigned);
                matches!(write.deed, Deed::Writes(..))
                    && write.span.end <= read.span.start
                    && outline.function_at(write.span) == outline.function_at(read.span)
                    && outline
                        .arms
                        .iter()
                        .all(|it| !it.contains(write.span) || it.contains(read.span))
                    && value.is_some_and(|it| file.text[it.range()].starts_with('{'))
            };
            let cannot_throw = || {
                !file.text[read.span.end as usize..].starts_with('.')
                    || near().any(has_just_made_it)
            };
            (is_authors && cannot_throw())
                || outline.is_tested_for_null(read.span)
                || outline.branches.iter().any(protects)
                || self.is_for_own_pages(run)
        };
        let mut reads =
            self.graph.accesses(slot).filter(|(_, it)| matches!(it.deed, Deed::Reads(..)));
        match reads.find(|it| !is_safe(it)) {
            Some(step) => Err(self.because("some tab is counted on to be in front", step)),
            None => Ok(()),
        }
    }

    /// Each read from storage gives another copy of the same object.
    pub(super) fn is_alike(&self, one: Slot, other: Slot) -> bool {
        let key = |slot: Slot| self.graph.summary.stored.get(&slot.holder).map(|it| it.key);
        one == other || (one.part == other.part && key(one).is_some() && key(one) == key(other))
    }

    /// A count or a start that is reset only while there is a tab would run on for the next normal one.
    pub(super) fn resets_with_no_tab(&self, told: &Skipped<'p>) -> Result<(), Refusal> {
        let steps = &told.reach.steps;
        let sets = |act: &Act, slot: Slot, change: Change| {
            matches!(act.deed, Deed::Writes(it, birth, how)
                if self.is_alike(it, slot) && how == change && self.lasts(it, birth))
        };
        let holds_the_tab = |slot: Slot| {
            !slot.is_collection() && steps.iter().any(|(_, it)| sets(it, slot, Change::Record))
        };
        let needs_a_tab = |&(run, act): &Step<'_>| {
            let Some(file) = self.file(run) else {
                return true;
            };
            let outline = file.outline();
            let decides = |&&(test, whole): &&(Span, Span)| {
                let leaves = || outline.jumps.iter().any(|it| whole.contains(it.span));
                whole.contains(act.span) || (test.end <= act.span.start && leaves())
            };
            outline.branches.iter().filter(decides).any(|(test, _)| {
                self.graph.reads_in(run, *test).any(|(slot, _)| holds_the_tab(slot))
            })
        };
        let runs_on = |(_, read): &&Step<'_>| {
            let Deed::Reads(slot, _) = read.deed else { return false };
            // The fields of a visit end with it.
            let is_of_a_visit = |(_, act): &Step<'_>| matches!(act.deed, Deed::Writes(it, Birth::Entry, _) if it.part == slot.part);
            if steps.iter().any(is_of_a_visit) {
                return false;
            }
            let mut writes = steps
                .iter()
                .filter(|it| {
                    sets(it.1, slot, Change::Other) && !(self.adds_up(**it) && needs_a_tab(it))
                })
                .peekable();
            !slot.is_collection()
                && !holds_the_tab(slot)
                && writes.peek().is_some()
                && writes.all(needs_a_tab)
        };
        match steps.iter().find(runs_on) {
            Some(step) => Err(self.because(RUNS_ON, *step)),
            None => Ok(()),
        }
    }

    /// Each stopwatch must start from a moment that is set whenever the tab is. One that is set only
    /// while there is a tab would give the next normal tab the private one's time.
    pub(super) fn restarts_the_clock(
        &self,
        told: &Skipped<'p>,
        current: &[Slot],
        handlers: &FxHashSet<RunId>,
    ) -> Result<(), Refusal> {
        let goes_with_it = |(run, act): &Step<'_>| {
            let file = self.file(*run);
            file.is_some_and(|it| {
                it.outline()
                    .branches
                    .iter()
                    .all(|(_, it)| !it.contains(act.span) || it.contains(told.region))
            })
        };
        let beside = told.runs.iter().flat_map(|run| self.graph.acts(*run)).filter(goes_with_it);
        let set = Vec::from_iter(beside.filter_map(|(_, act)| match act.deed {
            Deed::Writes(slot, ..) if !slot.is_collection() => Some(slot),
            _ => None,
        }));
        let mut stopwatches = Vec::from_iter(handlers.iter().flat_map(|it| self.stopwatches(*it)));
        stopwatches.sort_unstable();
        let is_restarted = |&(run, watch): &(RunId, Span)| {
            self.graph
                .reads_in(run, watch)
                .any(|(slot, _)| set.contains(&slot) || current.contains(&slot))
        };
        match stopwatches.into_iter().find(|it| !is_restarted(it)) {
            Some((run, watch)) => {
                Err(format!("{RUNS_ON} at {}", self.place(&self.graph.spot(run, watch))))
            }
            None => Ok(()),
        }
    }
}
