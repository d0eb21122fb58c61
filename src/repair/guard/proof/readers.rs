//! Code that runs for a private tab with other values than before, and all that reads what it writes.

use rustc_hash::FxHashSet;

use super::skipped::Skipped;
use super::{Prover, Refusal};
use crate::flow::summary::{Birth, Change, Deed, Effect, RunId};
use crate::platform::Context;
use crate::repair::guard::graph::Step;

pub(super) fn decorates((_, act): Step<'_>) -> bool {
    act.deed == Deed::Causes(Effect::Decorates)
}

impl<'p> Prover<'p> {
    /// Follows what `told` writes to the handlers that read it, and what those write in turn. None
    /// may have an effect but those that only `show` the record. Returns them.
    pub(super) fn only_feeds_records(
        &self,
        told: &Skipped<'p>,
        show: &dyn Fn(Step<'_>) -> bool,
    ) -> Result<FxHashSet<RunId>, Refusal> {
        let summary = self.graph.summary;
        let acts = |step: &&Step<'_>| !show(**step) && self.effect(**step, told).is_some();
        if let Some(step) = told.reach.steps.iter().find(acts) {
            return Err(self.because("the tab is used for more than the record,", *step));
        }
        let (mut pending, mut seen) = (told.reach.steps.clone(), FxHashSet::default());
        while let Some((run, write)) = pending.pop() {
            let readers = match write.deed {
                Deed::Writes(slot, Birth::Shared | Birth::Entry, Change::Record | Change::Id) => {
                    Vec::from_iter(self.graph.accesses(slot))
                }
                Deed::Files(key) if self.stores_private_data((run, write)) => {
                    Vec::from_iter(self.graph.recalls(key))
                }
                _ => continue,
            };
            for step in readers.into_iter().filter(|(_, it)| !matches!(it.deed, Deed::Writes(..))) {
                if self.edits_the_record_by(step) {
                    return Err(
                        self.because("the user can ask for a change by the tab in front,", step)
                    );
                }
                let reader = summary.run(step.0);
                let is_content = reader.context == Context::Content;
                let handlers = self.graph.handlers(&[step.0]).into_iter();
                for handler in handlers.filter(|it| {
                    (reader.is_event || is_content) && !self.graph.serves_own_pages(*it)
                }) {
                    if !seen.insert(handler) {
                        continue;
                    }
                    if is_content || self.acts_besides(handler, |it| show(it) || self.uploads(it)) {
                        return Err(self.because(
                            "what is kept of the tab is used for more than the record,",
                            step,
                        ));
                    }
                    pending.extend(&self.handler(handler).steps);
                }
            }
        }
        match told.reach.partial {
            None => Ok(seen),
            Some(_) => Err("the analysis did not follow all that is done with the tab".into()),
        }
    }

    /// As `delete totals[visit.host]` does, for a button in the popup and for nothing else.
    fn edits_the_record_by(&self, (run, read): Step<'_>) -> bool {
        let edits = |(_, act): Step<'_>| {
            let is_an_edit = match act.deed {
                Deed::Writes(slot, birth, _) => slot.is_collection() && self.lasts(slot, birth),
                deed => matches!(deed, Deed::Stores(..) | Deed::Erases),
            };
            is_an_edit && act.span.contains(read.span)
        };
        let function = self.graph.function(run);
        let mut runs = function.iter().flat_map(|it| self.graph.runs_of(&it.file, Some(it.span)));
        matches!(read.deed, Deed::Reads(slot, _) if !slot.is_collection())
            && self.graph.acts(run).any(edits)
            && runs.all(|it| self.is_for_own_pages(it))
    }

    /// Whether the write at the same place is of private data.
    pub(super) fn stores_private_data(&self, (run, write): Step<'_>) -> bool {
        let mut acts = self.graph.acts(run);
        acts.any(|(_, it)| it.span == write.span && matches!(it.deed, Deed::Stores(_, true)))
    }
}
