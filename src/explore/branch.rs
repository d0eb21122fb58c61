//! A branch that an episode did not take, and the episode that would take it.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use super::Effort;
use super::episode::{Episode, Texts};
use super::settings::StoredSettings;
use crate::browser::Markers;
use crate::symbolic::{
    self, Assignment, Decision, HAS_SOLVER, Problem, Role, Solution, Term, Value,
};

/// An episode that was played, with the path condition of each of its tasks.
pub(super) struct Path {
    pub(super) episode: Episode,
    pub(super) inputs: Assignment,
    pub(super) settings: StoredSettings,
    pub(super) tasks: Vec<Vec<Decision>>,
}

#[derive(Clone)]
pub(super) struct Branch {
    pub(super) path: Rc<Path>,
    pub(super) task: usize,
    pub(super) decision: usize,
}

/// The decisions that have been made, or are on the agenda.
#[derive(Default)]
pub(super) struct Seen {
    alone: HashSet<Decision>,
    /// Each with the few before it. Those may be an earlier task's, since a log leaves out what
    /// repeats.
    ways: HashSet<Vec<Decision>>,
}

impl Seen {
    const LONGEST_WAY: usize = 6;

    pub(super) fn add(&mut self, tasks: &[Vec<Decision>]) {
        let all = Vec::from_iter(tasks.iter().flatten());
        for (at, &decision) in all.iter().enumerate() {
            self.insert(all[..at].iter().copied(), decision.clone());
        }
    }

    /// Conditions that were met one at a time have yet to be met together. So with `combines`, a
    /// known decision is new after others than before.
    pub(super) fn is_new(&mut self, branch: &Branch, combines: bool) -> bool {
        let (tasks, goal) = (&branch.path.tasks, branch.goal());
        let is_unmet = || !tasks.iter().flatten().any(|it| *it == goal);
        let before = tasks[..branch.task].iter().flatten();
        let before = before.chain(&tasks[branch.task][..branch.decision]);
        let (is_new, is_new_way) = self.insert(before, goal.clone());
        is_new || (combines && is_new_way && is_unmet())
    }

    fn insert<'d>(
        &mut self,
        before: impl DoubleEndedIterator<Item = &'d Decision>,
        decision: Decision,
    ) -> (bool, bool) {
        let mut way = Vec::from_iter(before.rev().take(Self::LONGEST_WAY).cloned());
        way.push(decision.clone());
        (self.alone.insert(decision), self.ways.insert(way))
    }
}

impl Branch {
    /// The decision as it has to be.
    pub(super) fn goal(&self) -> Decision {
        let decision = &self.path.tasks[self.task][self.decision];
        Decision { condition: decision.condition.clone().negated(), ..*decision }
    }

    /// The value that it plainly asks a setting to have, if it is about one.
    pub(super) fn setting(&self) -> Option<Value> {
        Some(self.path.settings.plain_solution(&self.goal().condition)?.1)
    }

    pub(super) fn solve(
        &self,
        markers: &Markers,
        time_limit: Duration,
        effort: &mut Effort,
    ) -> Option<Episode> {
        let Path { episode, inputs, settings, .. } = &*self.path;
        let solved = match settings.plain_solution(&self.goal().condition) {
            Some(value) => inputs.clone().into_iter().chain([value]).collect(),
            None if HAS_SOLVER => self.ask_solver(markers, time_limit, effort)?,
            None => return None,
        };
        let episode = Episode { texts: Texts::from_inputs(&solved, markers), ..episode.clone() };
        let changes = settings.changes(&solved);
        Some(if changes.is_empty() { episode } else { episode.with_settings(changes) })
    }

    /// Earlier tasks may have led to this one, as a content script's does to the listener for its
    /// message, or be other listeners of the same event. So they bind only if they can.
    fn ask_solver(
        &self,
        markers: &Markers,
        time_limit: Duration,
        effort: &mut Effort,
    ) -> Option<Assignment> {
        let Path { episode, inputs, tasks, .. } = &*self.path;
        let conditions = |decisions: &[Decision]| -> Vec<Term> {
            let binding = decisions.iter().filter(|it| it.role != Role::Suggestion);
            binding.map(|it| it.condition.clone()).collect()
        };
        let mut own = conditions(&tasks[self.task][..self.decision]);
        own.extend(episode.scope.iter().flat_map(|scope| scope.conditions()));
        let earlier = conditions(&tasks[..self.task].concat());
        let all = (!earlier.is_empty()).then(|| [&*own, &earlier].concat());

        let words: Vec<_> = markers.iter().map(|(_, word)| word.to_owned()).collect();
        all.into_iter().chain([own]).find_map(|premises| {
            effort.solver_calls += 1;
            let Solution::Found(solved) = symbolic::solve(&Problem {
                goal: self.goal().condition,
                premises,
                inputs,
                domains: &Texts::domains(),
                markers: &words,
                time_limit,
            }) else {
                return None;
            };
            effort.solved += 1;
            Some(solved)
        })
    }
}
