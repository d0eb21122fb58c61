//! The five conditions of a guard. Whatever cannot be shown counts against it.
//!
//! This module knows nothing of how guards are placed. It is given the edits, the witness and what
//! is said to be skipped, reads the edited text afresh, and asks the analysis's summary.

mod asked;
mod badge;
mod calls;
mod clock;
mod companions;
mod control;
mod decisions;
mod edited;
mod filtered;
mod latest;
mod lookup;
mod no_tab;
mod outcome;
mod own_test;
mod parted;
mod readers;
mod removals;
mod skipped;
mod state;
mod stopped;
mod stored;
mod visit;
mod witness;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::edited::Edited;
use super::graph::{Graph, Reach, Step};
use super::outline::Outline;
use super::sources::{File, Sources};
use super::{Guard, Skips};
use crate::flow::summary::RunId;
use crate::flow::{Leak, Sinks, Spot};
use crate::platform::Browser;
use crate::repair::Plan;
use crate::script::{Insertion, Span, line_and_column};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Condition {
    /// The witness is about the tab that the data came from, is unchanged, and is always there.
    Witness,
    /// What is skipped does nothing but record.
    OnlyRecords,
    /// A signature or call changes only where every caller and callee is known.
    KnownCalls,
    /// The edits are in the author's code.
    OwnCode,
    /// The result is a valid script, with the statements and directives that it had.
    Syntax,
}

/// Why a guard is not placed. It completes "since …".
pub(super) type Refusal = String;

/// What a safe guard costs. The least is the best.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Proof {
    /// Whether the record changes what happens in a tab, which it then no longer does in private.
    pub(super) stops_a_feature: bool,
    /// Whether the toolbar button is no longer made to show the record, for a private tab.
    pub(super) skips_the_button: bool,
}

pub(super) struct Prover<'p> {
    sources: &'p Sources<'p>,
    graph: &'p Graph<'p>,
    browser: Browser,
    sinks: Sinks,
    /// All that each handler leads to.
    handlers: RefCell<FxHashMap<RunId, Rc<Reach<'p>>>>,
    /// A test switches one off, to show that it is needed.
    waived: Option<Condition>,
}

impl<'p> Prover<'p> {
    pub(super) fn new(
        sources: &'p Sources<'p>,
        graph: &'p Graph<'p>,
        (browser, sinks): (Browser, Sinks),
        waived: Option<Condition>,
    ) -> Self {
        Self { sources, graph, browser, sinks, handlers: RefCell::default(), waived }
    }

    /// What needs no parsing of the edited text comes first. `plan` has the guard and those before it.
    pub(super) fn prove(
        &self,
        guard: &Guard,
        leak: &Leak,
        plan: &dyn Fn() -> Plan,
    ) -> Result<Proof, Refusal> {
        self.require(Condition::OwnCode, || self.edits_own_code(guard))?;
        self.require(Condition::Witness, || self.witness_fits(guard, leak))?;
        let proof = self.require(Condition::OnlyRecords, || match &guard.skips {
            Skips::Cache => Ok(Proof::default()),
            Skips::Tab(parts) => self.stops_the_clock(guard, parts).map(|()| Proof::default()),
            Skips::Branch => self.leaves_a_page_out(guard, leak, &plan()),
            _ => self.only_records(guard, leak),
        })?;
        let edited = self.require(Condition::Syntax, || Edited::all(self.sources, guard))?;
        self.require(Condition::Syntax, || edited.iter().try_for_each(|it| it.is_sound(guard)))?;
        self.require(Condition::Witness, || self.witness_is_stable(guard, &edited))?;
        self.require(Condition::KnownCalls, || self.calls_are_known(guard, leak, &edited))?;
        Ok(proof)
    }

    /// Whether the file is still valid with all of `insertions`, which are those of several guards.
    pub(super) fn fit_together(&self, path: &str, insertions: &[Insertion]) -> Result<(), Refusal> {
        let edited = Edited::read(self.sources, path, insertions.to_vec());
        self.require(Condition::Syntax, || match edited.map(|it| it.is_valid(true)) {
            Some(Ok(())) => Ok(()),
            _ => Err(format!("it does not fit with another guard in {path}")),
        })
    }

    fn require<T: Default>(
        &self,
        condition: Condition,
        check: impl FnOnce() -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let result = check();
        if self.waived == Some(condition) { Ok(result.unwrap_or_default()) } else { result }
    }

    fn edits_own_code(&self, guard: &Guard) -> Result<(), Refusal> {
        for (path, insertions) in &guard.changes {
            if insertions.first().is_some_and(|it| !self.sources.is_authors(path, it.at)) {
                return Err(format!("it would have to go into a library's code in {path}"));
            }
        }
        Ok(())
    }

    /// The script that `run` is in.
    fn file(&self, run: RunId) -> Option<Rc<File<'p>>> {
        self.sources.file(self.graph.summary.file_of(run))
    }

    fn handler(&self, run: RunId) -> Rc<Reach<'p>> {
        let reach = || {
            let mut reach = self.graph.reach(self.graph.acts(run));
            reach.called.insert(run);
            Rc::new(reach)
        };
        self.handlers.borrow_mut().entry(run).or_insert_with(reach).clone()
    }

    /// Whether one of some `places` of its script is in the very function of `run`.
    fn has_one_of(&self, run: RunId, places: fn(&Outline) -> &Vec<Span>) -> bool {
        let function = self.graph.summary.run(run).function;
        self.file(run).is_some_and(|file| {
            places(file.outline()).iter().any(|it| file.outline().function_at(*it) == function)
        })
    }

    fn is_at_same_place(&self, (run, act): Step<'_>, (other_run, other): Step<'_>) -> bool {
        let file = |run: RunId| self.graph.summary.run(run).file;
        act.span == other.span && file(run) == file(other_run)
    }

    /// As `file:line`.
    pub(super) fn place(&self, spot: &Spot) -> String {
        let text = self.sources.package.text(&spot.file).unwrap_or_default();
        format!("{}:{}", spot.file, line_and_column(&text, spot.span.start).0)
    }
}
