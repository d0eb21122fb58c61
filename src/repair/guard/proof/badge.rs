//! A count in the badge only shows the record, as a list in the popup does.

use super::Prover;
use super::skipped::Skipped;
use crate::flow::summary::{Change, Deed, Effect, Reading, Slot};
use crate::repair::guard::graph::Step;

impl Prover<'_> {
    /// Whether it gives the badge a number, or a colour that is always the same. An icon or a sign
    /// may be a warning about the tab.
    pub(super) fn shows_a_count(&self, (run, act): Step<'_>) -> bool {
        const NUMBERS: [&str; 3] = ["String(", "${", "+"];
        let Some(file) = self.file(run).filter(|_| act.deed == Deed::Causes(Effect::Decorates))
        else {
            return false;
        };
        let call = &file.text[act.span.range()];
        let text = call.split_once("setBadgeText").and_then(|(_, it)| it.split_once("text"));
        text.is_some_and(|(_, text)| NUMBERS.iter().any(|it| text.contains(it)))
            || (call.contains("Color") && !call.contains('?'))
    }

    /// Whether the badge counts something in the record that the skipped code adds to.
    pub(super) fn shows_the_record(&self, (run, act): Step<'_>, skipped: &Skipped<'_>) -> bool {
        let is_record = |slot: Slot| {
            let key = self.graph.summary.stored.get(&slot.holder).and_then(|it| it.key);
            skipped.reach.steps.iter().any(|(_, it)| match it.deed {
                Deed::Writes(written, _, Change::Record) => {
                    written.is_collection() && written.holder == slot.holder
                }
                Deed::Files(filed) => key == Some(filed),
                _ => false,
            })
        };
        let reads = Vec::from_iter(self.graph.reads_in(run, act.span));
        self.shows_a_count((run, act))
            && reads.iter().any(|(slot, _)| is_record(*slot))
            && reads.iter().all(|(_, it)| *it != Reading::ById)
    }
}
