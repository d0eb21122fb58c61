//! What keeps the analysis short on code that was built to make it long.
//!
//! Time is counted in steps, so that a result does not depend on the machine.

use super::Engine;
use crate::flow::ir::Program;
use crate::flow::limits::{
    BASE_BUDGET, BUDGET_PER_EXPRESSION, BUDGET_TO_EARN_CLEAN, FUNCTIONS_LOGGED, LITTLE_PART,
    MOST_STEPS_FOR_RETRY, OBJECTS_WHEN_QUICK, OBJECTS_WHEN_THOROUGH, RESERVE_PART, STEPS_PER_THING,
    THOROUGH_BUDGET,
};
use crate::flow::value;
use crate::package::Limits;
use crate::script::{Body, Scripts, line_and_column};

/// Calls and imports are queued once this much stack is in use. Only a very long chain of imports,
/// or of calls from deeply nested code, gets there.
pub(crate) const STACK_FOR_CALLS: usize = 8 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::flow) enum Effort {
    /// Each function has a share of steps. Past that its values are cut down, and it runs less often.
    Quick,
    /// The same, with as many late rounds as it takes.
    Patient,
    /// Nothing is cut short, so it reaches the fixpoint or the end of its budget.
    Thorough,
    /// The same, with a larger budget.
    Exhaustive,
}

impl Effort {
    fn is_thorough(self) -> bool {
        matches!(self, Self::Thorough | Self::Exhaustive)
    }

    /// How many objects a value takes.
    pub(in crate::flow) fn objects_in_a_value(self) -> usize {
        if self.is_thorough() { OBJECTS_WHEN_THOROUGH } else { OBJECTS_WHEN_QUICK }
    }
}

pub(super) fn of(scripts: &Scripts<'_, Program>, limits: &Limits, effort: Effort) -> u64 {
    let size = |body: &Body<Program>| match body {
        Body::Read(program) => program.functions.iter().map(|it| u64::from(it.size)).sum(),
        Body::Broken(_) | Body::Skipped => 0,
    };
    let expressions: u64 = scripts.scripts.iter().map(|script| size(&script.body)).sum();
    let usual = Limits::default().analysis_steps();
    match limits.analysis_steps() {
        raised if raised > usual => raised,
        most if effort == Effort::Thorough => most.min(THOROUGH_BUDGET),
        most if effort != Effort::Quick => most.min(BUDGET_TO_EARN_CLEAN),
        most => most.min(BASE_BUDGET + expressions * BUDGET_PER_EXPRESSION),
    }
}

pub(super) fn stack_position() -> usize {
    let local = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

impl Engine<'_> {
    pub(in crate::flow) fn is_within_budget(&self) -> bool {
        self.cost() < self.budget
    }

    pub(in crate::flow) fn is_thorough(&self) -> bool {
        self.effort.is_thorough()
    }

    /// A later pass that runs out is thrown away, so it need not finish even one call.
    pub(in crate::flow) fn has_given_up(&self) -> bool {
        self.effort != Effort::Quick && !self.is_within_budget()
    }

    /// Notes that a call was passed over for lack of steps.
    pub(super) fn cut_short(&mut self) {
        self.note_omission();
        if self.is_noting && (self.frame.activation as usize) < self.activations.len() {
            self.record.cut_short.insert(self.frame.activation);
        }
    }

    /// Whether it has reached the fixpoint, with nothing left out on the way.
    pub(in crate::flow) fn is_complete(&self) -> bool {
        self.is_within_budget()
            && self.record.dropped.is_empty()
            && self.record.cut_short.is_empty()
            && !self.has_stale_functions()
    }

    /// Whether more late rounds would have anything to do.
    pub(in crate::flow) fn has_stale_functions(&self) -> bool {
        !self.heap.worklist.tired().is_empty()
    }

    /// Whether a thorough analysis may get to the end, where this one has not.
    pub(in crate::flow) fn is_worth_redoing(&self, limits: &Limits) -> bool {
        let is_raised = limits.analysis_steps() > Limits::default().analysis_steps();
        !self.is_complete()
            && self.is_within_budget()
            && (is_raised || self.cost() <= MOST_STEPS_FOR_RETRY)
    }

    pub(super) fn has_steps_left(&self) -> bool {
        let reserve = if self.effort == Effort::Quick { self.budget / RESERVE_PART } else { 0 };
        self.cost() < self.budget + reserve
    }

    pub(super) fn may_run(&self, script: u32) -> bool {
        let is_modest = || self.cost_by_script[script as usize] < self.budget / LITTLE_PART;
        self.is_within_budget() || (self.has_steps_left() && is_modest())
    }

    /// Time or memory, whichever is further gone. Copying and searching show only in the reads.
    fn cost(&self) -> u64 {
        let things = self.heap.size() + 2 * self.activations.len();
        // Where values may be large, so is the work of one step.
        let joined = if self.is_thorough() { value::facts_joined() } else { 0 };
        (self.steps + (self.heap.reads() + joined) / 8).max(STEPS_PER_THING * things as u64)
    }

    /// Logs what the pass has spent, and on which functions.
    pub(super) fn log_spending(&self) {
        tracing::info!(
            effort = ?self.effort,
            cost = self.cost(),
            budget = self.budget,
            activations = self.activations.len(),
            cut_short = self.record.cut_short.len(),
            stale = self.heap.worklist.tired().len(),
            dropped = self.record.dropped.len(),
            "a pass has ended"
        );
        if !tracing::enabled!(tracing::Level::DEBUG) {
            return;
        }
        for (realm, state) in self.scripts.realms.iter().zip(&self.realms) {
            let last = realm.scripts.last().map(|it| &self.scripts.scripts[*it].path);
            tracing::debug!(
                steps = state.spent,
                "spent in the {:?} of {}",
                state.context,
                last.map_or("no script", |it| it)
            );
        }
        for ((script, function), steps) in self.contexts.costliest().take(FUNCTIONS_LOGGED) {
            let file = &self.scripts.scripts[script as usize];
            let span = self.program(script).map(|it| it.functions[function as usize].span);
            let (line, column) = line_and_column(&file.text, span.unwrap_or_default().start);
            tracing::debug!(steps, "spent on the function at {}:{line}:{column}", file.path);
        }
    }

    /// Charges the current script with all since the last call.
    pub(super) fn charge_script(&mut self) {
        let (earlier, now) = (self.charged, self.cost());
        self.charged = now;
        if let Some(cost) = self.cost_by_script.get_mut(self.frame.script as usize) {
            *cost += now - earlier;
        }
    }

    /// Whether the current evaluation has to end where it is.
    pub(super) fn must_stop(&mut self) -> bool {
        if self.is_within_budget() {
            return false;
        }
        self.charge_script();
        !self.may_run(self.frame.script)
    }

    /// Whether the current evaluation has had its share of steps.
    pub(super) fn is_overdue(&self) -> bool {
        self.steps - self.callee_steps > self.frame.deadline
    }

    pub(super) fn has_stack_for_call(&self) -> bool {
        self.stack_start.abs_diff(stack_position()) < STACK_FOR_CALLS
    }
}
