//! What keeps the analysis short on code that was built to make it long.
//!
//! Time is counted in steps, so that a result does not depend on the machine.

use super::Engine;
use crate::flow::ir::Program;
use crate::flow::value;
use crate::package::Limits;
use crate::script::{Body, Scripts};

/// The budget is this many steps, plus this many for each expression in the package.
const BASE: u64 = 20_000_000;
const PER_EXPRESSION: u64 = 50;

/// What a cell or an object of the heap counts as, so that a budget stays within 1 GB.
const STEPS_PER_THING: u64 = 17;

/// When it has run out, the scripts that have spent little go on for this part of it more. So the
/// script that used it up cannot hide a leak in another.
const RESERVE: u64 = 8;
const LITTLE: u64 = 64;

/// Calls and imports are queued once this much stack is in use. Only a very long chain of imports,
/// or of calls from deeply nested code, gets there.
pub(crate) const STACK_FOR_CALLS: usize = 8 << 20;

/// A thorough analysis is tried after a quick one of up to this many steps, and has this many.
const MOST_STEPS_FOR_RETRY: u64 = 1_000_000;
const THOROUGH: u64 = 3_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::flow) enum Effort {
    /// Each function has a share of steps. Past that its values are cut down, and it runs less often.
    Quick,
    /// Nothing is cut short, so it reaches the fixpoint or the end of its budget.
    Thorough,
}

impl Effort {
    /// How many objects a value takes.
    pub(in crate::flow) fn objects_in_a_value(self) -> usize {
        if self == Self::Quick { 32 } else { 1024 }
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
        most if effort == Effort::Thorough => most.min(THOROUGH),
        most => most.min(BASE + expressions * PER_EXPRESSION),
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
        self.effort == Effort::Thorough
    }

    /// A thorough analysis that runs out is thrown away, so it need not finish even one call.
    pub(in crate::flow) fn has_given_up(&self) -> bool {
        self.is_thorough() && !self.is_within_budget()
    }

    /// Every cut-off that may lose a flow comes through here.
    pub(super) fn cut_short(&mut self) {
        self.note_omission();
        if self.is_noting && (self.frame.activation as usize) < self.activations.len() {
            self.record.cut_short.insert(self.frame.activation);
        }
    }

    /// Whether it has reached the fixpoint, with nothing left out on the way.
    pub(in crate::flow) fn is_complete(&self) -> bool {
        self.is_within_budget()
            && !self.record.has_overflowed
            && self.record.cut_short.is_empty()
            && self.heap.worklist.tired().is_empty()
    }

    /// Whether a thorough analysis may get to the end, where this one has not.
    pub(in crate::flow) fn is_worth_redoing(&self, limits: &Limits) -> bool {
        let is_raised = limits.analysis_steps() > Limits::default().analysis_steps();
        !self.is_complete()
            && self.is_within_budget()
            && (is_raised || self.cost() <= MOST_STEPS_FOR_RETRY)
    }

    pub(super) fn has_steps_left(&self) -> bool {
        let reserve = if self.is_thorough() { 0 } else { self.budget / RESERVE };
        self.cost() < self.budget + reserve
    }

    pub(super) fn may_run(&self, script: u32) -> bool {
        let is_modest = || self.cost_by_script[script as usize] < self.budget / LITTLE;
        self.is_within_budget() || (self.has_steps_left() && is_modest())
    }

    /// Time or memory, whichever is further gone. Copying and searching show only in the reads.
    fn cost(&self) -> u64 {
        let things = self.heap.size() + 2 * self.activations.len();
        // Where values may be large, so is the work of one step.
        let joined = if self.is_thorough() { value::facts_joined() } else { 0 };
        (self.steps + (self.heap.reads() + joined) / 8).max(STEPS_PER_THING * things as u64)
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
