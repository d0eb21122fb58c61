//! What skipped code does to the flow of control: results, jumps, local variables and answers.

use super::skipped::{EVERYTHING, Skipped};
use super::{Prover, Refusal};
use crate::flow::Spot;
use crate::flow::summary::{Act, Deed, Entry, RunId};
use crate::repair::guard::{Guard, Skips};
use crate::script::Span;

impl Prover<'_> {
    /// No result, jump, local variable or next round may depend on the skipped code.
    pub(super) fn keeps_the_flow(
        &self,
        guard: &Guard,
        skipped: &Skipped<'_>,
    ) -> Result<(), Refusal> {
        let (path, function) = (&guard.function.0, guard.function.1);
        let file = self.sources.file(path).ok_or_else(|| format!("{path} cannot be read"))?;
        let (outline, region) = (file.outline(), skipped.region);
        let at = |span| self.place(&Spot { file: path.clone(), span });
        let leaves = matches!(guard.skips, Skips::Rest | Skips::Listener(_));
        if (leaves && skipped.runs.iter().any(|run| self.result_is_used(guard, *run)))
            || (guard.skips == Skips::Elements
                && skipped.runs.iter().any(|run| {
                    self.answers(*run)
                        && !self.graph.serves_own_pages(*run)
                        && region.end >= function.unwrap_or_default().end
                }))
        {
            return Err(format!(
                "the function at {} gives an answer",
                at(function.unwrap_or_default())
            ));
        }
        if let Some(function) = function.filter(|_| leaves) {
            self.only_listens(&Spot { file: path.clone(), span: function })?;
        }
        if guard.skips == Skips::Elements {
            return Ok(());
        }
        let mut jumps = outline
            .jumps
            .iter()
            .filter(|it| region.contains(it.span) && !region.contains(it.target));
        if let Some(jump) = jumps.find(|it| !leaves || Some(it.target) != function) {
            return Err(format!("the code that it would skip has a jump at {}", at(jump.span)));
        }
        for (id, name) in &outline.names {
            let is_local =
                name.bindings.first().is_some_and(|it| outline.function_at(*it) == function)
                    && function.is_some();
            let is_set = name.bindings.iter().any(|it| region.contains(*it));
            if (is_local || name.bindings.first().is_some_and(|it| region.contains(*it)))
                && is_set
                && region != EVERYTHING
                && let Some(outside) = name.uses.iter().find(|it| !region.contains(**it))
            {
                return Err(format!(
                    "the code that it would skip sets `{}`, which is used at {}",
                    id.0,
                    at(*outside)
                ));
            }
        }
        let is_again = |run: &RunId| {
            self.graph.summary.file_of(*run) == path
                && self.graph.summary.run(*run).function == function
        };
        match skipped.reach.called.iter().any(is_again) {
            true => Err(format!(
                "the code that it would skip starts the next round of {}",
                at(function.unwrap_or_default())
            )),
            false => Ok(()),
        }
    }

    pub(super) fn result_is_used(&self, guard: &Guard, run: RunId) -> bool {
        let is_taken = |&(caller, entry): &(RunId, Entry)| match entry {
            Entry::Event | Entry::Message => self.answers(run),
            _ if matches!(guard.skips, Skips::Listener(_)) => false,
            Entry::Timer => false,
            Entry::Call | Entry::Callback | Entry::Answer | Entry::Later => {
                let calls =
                    self.graph.acts(caller).filter(|(_, it)| it.deed == Deed::Calls(run, entry));
                let file = self.file(caller);
                let is_dropped = |act: &Act| {
                    let around = file.as_ref().and_then(|it| it.surroundings(act.span));
                    around.is_some_and(|it| {
                        it.is_dropped()
                            && (entry != Entry::Callback || it.method.as_deref() == Some("forEach"))
                    })
                };
                !calls.into_iter().all(|(_, act)| is_dropped(act))
            }
        };
        self.graph.summary.run(run).returns && self.graph.callers(run).iter().any(is_taken)
    }

    /// A listener for messages may answer, or act on, some that the analysis has not seen sent.
    fn only_listens(&self, function: &Spot) -> Result<(), Refusal> {
        let registrations = self.graph.summary.registrations_of(function);
        let Some(file) = self
            .sources
            .file(&function.file)
            .filter(|_| registrations.iter().any(|it| it.event.contains(".onMessage")))
        else {
            return Ok(());
        };
        let outline = file.outline();
        let runs = self.graph.runs_of(&function.file, Some(function.span));
        // One that is sent nothing is analysed for any message.
        let is_sent_any = runs
            .iter()
            .any(|it| matches!(self.graph.summary.run(*it).caller, Some((_, Entry::Message))));
        let acts = Vec::from_iter(
            runs.into_iter()
                .flat_map(|it| self.graph.acts(it))
                .filter(|(_, it)| it.deed == Deed::Passes),
        );
        let is_unseen = |call: &&Span| {
            function.span.contains(**call)
                && outline.function_at(**call) == Some(function.span)
                && !acts.iter().any(|(_, act)| act.span == **call)
        };
        if let Some(call) = outline.calls.iter().find(is_unseen).filter(|_| is_sent_any) {
            let place = self.place(&Spot { span: *call, ..function.clone() });
            return Err(format!("the analysis has not seen the message that leads to {place}"));
        }
        let responder =
            file.signature(function.span).and_then(|it| Some(it.parameters.get(2)?.span));
        let uses_it = responder
            .is_some_and(|it| outline.name_at(it).is_none_or(|name| !name.uses.is_empty()));
        match uses_it || outline.jumps.iter().any(|it| it.target == function.span && it.has_value) {
            true => Err(format!("the function at {} gives an answer", self.place(function))),
            false => Ok(()),
        }
    }
}
