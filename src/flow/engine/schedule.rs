//! The order of the work: what runs first, what waits for a value, and what gets a late round.

use std::ops::Range;

use super::{Effort, Engine};
use crate::flow::heap::ActivationId;
use crate::flow::limits::{LATE_ROUNDS, STEPS_FOR_ALL_LATE_ROUNDS, STEPS_FOR_ONE_LATE_ROUND};
use crate::flow::trail::Site;
use crate::flow::value::{self, Thing, Value};
use crate::platform::Browser;

impl Engine<'_> {
    pub(in crate::flow) fn run(&mut self) {
        value::limit_objects(self.effort.objects_in_a_value());
        // Where the budget runs out, it is the least important realms that go short.
        let mut realms: Vec<_> = self.scripts.realms.iter().enumerate().collect();
        realms.sort_by_key(|(_, realm)| realm.context);
        for (index, realm) in realms {
            for &script in &realm.scripts {
                self.load_script(index as u32, script as u32);
            }
            self.drain();
        }
        let mut late_rounds =
            0..if self.effort == Effort::Patient { u32::MAX } else { LATE_ROUNDS };
        loop {
            // A tired activation may have what a waiting one waits for.
            let goes_first = late_rounds.start < LATE_ROUNDS / 2;
            let has_work = (goes_first && self.late_round(&mut late_rounds))
                || self.stop_waiting()
                || self.call_idle_listeners()
                || self.start_legacy_add_on()
                || self.call_escaped_closures()
                || self.call_idle_legacy_methods()
                || self.late_round(&mut late_rounds);
            if !has_work || !self.has_steps_left() {
                break;
            }
            self.drain();
        }
        self.record.dropped = value::take_dropped();
        self.log_spending();
    }

    /// An empty value may yet be filled, by a promise or a later event, and acting on it now would
    /// pass a guard untested. So the activation waits until nothing else is left to do; after that
    /// an empty value is an unknown one.
    pub(in crate::flow) fn settled(&mut self, value: Value) -> Option<Value> {
        if !value.is_empty() {
            return Some(value);
        }
        let activation = &mut self.activations[self.frame.activation as usize];
        if activation.has_stopped_waiting {
            return Some(self.value(Thing::Unknown));
        }
        if !std::mem::replace(&mut activation.is_waiting, true) {
            self.waiting.push(self.frame.activation);
        }
        None
    }

    /// The functions that handle private data, and that were cut short, or whose inputs grew after
    /// their last evaluation.
    pub(in crate::flow) fn unfinished(&self) -> impl Iterator<Item = Site> {
        let has_data = |id: &&ActivationId| {
            let arguments = self.activations[**id as usize].arguments.values();
            arguments.flat_map(Value::things).any(|thing| self.seems_private(thing))
        };
        self.heap.worklist.tired().iter().chain(&self.record.cut_short).filter(has_data).map(
            |&activation| Site {
                activation,
                span: self.function_of(self.activations[activation as usize].closure).span,
            },
        )
    }

    fn drain(&mut self) {
        while let Some(activation) = self.heap.worklist.next().filter(|_| self.has_steps_left()) {
            self.evaluate(activation, None);
        }
    }

    fn late_round(&mut self, rounds: &mut Range<u32>) -> bool {
        // A legacy add-on's methods are called last, so most of its flows need the first round.
        let limit = match rounds.start {
            _ if self.effort == Effort::Patient => u64::MAX,
            0 if self.target.browser == Browser::LegacyFirefox => u64::MAX,
            0 => STEPS_FOR_ONE_LATE_ROUND,
            _ => STEPS_FOR_ALL_LATE_ROUNDS,
        };
        self.steps < limit
            && !self.heap.worklist.tired().is_empty()
            && rounds.next().is_some()
            && self.heap.worklist.start_late_round()
    }

    fn stop_waiting(&mut self) -> bool {
        let waiting = std::mem::take(&mut self.waiting);
        for &id in &waiting {
            let activation = &mut self.activations[id as usize];
            if std::mem::take(&mut activation.is_waiting) {
                activation.has_stopped_waiting = true;
                self.heap.worklist.wake(id);
            }
        }
        !waiting.is_empty()
    }
}
