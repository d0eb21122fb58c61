//! The activations whose inputs have grown since they were last evaluated.
//!
//! Those that have been evaluated least often go first, so that a busy one meets many changes at
//! once. One that has used up its share of steps is *tired*, and runs only in late rounds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::heap::ActivationId;
use super::limits::EAGER_EVALUATIONS;

#[derive(Default)]
pub(super) struct Worklist {
    queue: BinaryHeap<Reverse<(u16, ActivationId)>>,
    tired: Vec<ActivationId>,
    states: Vec<State>,
}

#[derive(Default, Clone, Copy)]
struct State {
    is_stale: bool,
    is_tired: bool,
    evaluations: u16,
}

impl Worklist {
    pub(super) fn wake(&mut self, activation: ActivationId) {
        let index = activation as usize;
        if self.states.len() <= index {
            self.states.resize(index + 1, State::default());
        }
        let state = &mut self.states[index];
        if std::mem::replace(&mut state.is_stale, true) {
        } else if state.is_tired {
            self.tired.push(activation);
        } else {
            self.queue.push(Reverse((state.evaluations, activation)));
        }
    }

    /// Returns whether a caller should evaluate the activation now.
    pub(super) fn take_early(&mut self, activation: ActivationId) -> bool {
        let state = self.states[activation as usize];
        state.evaluations < EAGER_EVALUATIONS && !state.is_tired && self.take(activation)
    }

    pub(super) fn next(&mut self) -> Option<ActivationId> {
        loop {
            let Reverse((_, activation)) = self.queue.pop()?;
            if self.take(activation) {
                return Some(activation);
            }
        }
    }

    pub(super) fn tire(&mut self, activation: ActivationId) {
        self.states[activation as usize].is_tired = true;
    }

    /// The tired activations that are stale.
    pub(super) fn tired(&self) -> &[ActivationId] {
        &self.tired
    }

    /// Queues each of them once more. Returns whether there was any.
    pub(super) fn start_late_round(&mut self) -> bool {
        let any = !self.tired.is_empty();
        self.queue.extend(self.tired.drain(..).map(|activation| Reverse((u16::MAX, activation))));
        any
    }

    fn take(&mut self, activation: ActivationId) -> bool {
        let state = &mut self.states[activation as usize];
        state.evaluations = state.evaluations.saturating_add(state.is_stale.into());
        std::mem::take(&mut state.is_stale)
    }
}
