//! A scenario as the one sequence of actions that every player of it follows.

use super::{Scenario, Step};
use crate::browser::Mode;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// Turns to the window of the phase with this index.
    Enter(usize, Mode),
    Step(Mode, Step),
    /// Ends a phase: the popup closes, and timers and alarms get their turn.
    Leave,
    EndPrivateSession,
}

impl Scenario {
    pub(crate) fn actions(&self) -> Vec<Action> {
        let (mut actions, mut is_private_open) = (Vec::new(), false);
        for (index, phase) in self.phases.iter().enumerate() {
            let stays_open = phase.window == Mode::Private || phase.keep_private_open;
            if std::mem::replace(&mut is_private_open, stays_open) && !stays_open {
                actions.push(Action::EndPrivateSession);
            }
            actions.push(Action::Enter(index, phase.window));
            actions.extend(phase.steps.iter().map(|step| Action::Step(phase.window, step.clone())));
            actions.push(Action::Leave);
        }
        actions.extend(is_private_open.then_some(Action::EndPrivateSession));
        actions
    }
}
