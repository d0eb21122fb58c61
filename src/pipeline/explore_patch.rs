//! Explores a patched package, for a way round its guards and for the edits that have not run.

use std::time::Duration;

use super::edits::Untested;
use super::explore::{Explored, beside};
use super::{Examination, Job, Role, Run, Trial};
use crate::Error;
use crate::browser::Scenario;
use crate::explore::{Aim, Aims, Exploration};
use crate::finding::{Finding, Status};
use crate::flow::Leak;

/// An edit may be in code that nothing reaches, and its leak is confirmed without it.
const BUDGET_FOR_EDITS: Duration = Duration::from_secs(30);

impl Examination {
    /// For a line that was confirmed here, and that a patch closes only as far as the scenario
    /// goes. If exploring the patched package reaches it, both are played with what that found.
    pub(super) fn explore_patch(
        &mut self,
        run: &mut Run<'_>,
        trial: &mut Trial,
    ) -> Result<(), Error> {
        let was_confirmed = |left: &Finding| {
            self.earlier_form_of(left)
                .is_some_and(|it| self.findings[it].status == Status::Confirmed)
        };
        if !trial.patched.findings.iter().any(was_confirmed) {
            return Ok(());
        }
        trial.play(run)?;
        if trial.patched.confirmed().next().is_none()
            && let Some((found, _)) = trial.patched.explore(run, Job::Fix)
        {
            let missed = |it| format!("`check` still suspects the patched package, and {it}");
            trial.missed.extend(found.failures.iter().map(missed));
            trial.one_way = found.one_way;
            if let Some(scenario) = found.scenario {
                *self = self.replayed(scenario, run, trial)?;
            }
        }
        Ok(())
    }

    /// Looks for steps that run the edits which keep a confirmed finding from being verified. If
    /// there are some, both packages are played with them.
    pub(super) fn explore_edits(
        &mut self,
        run: &mut Run<'_>,
        trial: &mut Trial,
    ) -> Result<(), Error> {
        let options = run.options;
        if !options.explore.unwrap_or(!options.names_scenario()) {
            return Ok(());
        }
        trial.play(run)?;
        let untested = trial.untested_edits(self);
        let suspected = Vec::from_iter(untested.iter().filter_map(|it| self.aim_at_edit(it)));
        if suspected.is_empty() || trial.patched.confirmed().next().is_some() {
            return Ok(());
        }
        let aims = Aims { suspected, settled: Vec::new(), is_open_ended: false, is_patient: false };
        let budget = options.explore_time.unwrap_or(BUDGET_FOR_EDITS);
        let Some((Exploration { scenario: Some(scenario), effort, .. }, _)) =
            trial.patched.search(run, &aims, budget)
        else {
            return Ok(());
        };
        let (text, earlier) = (scenario.to_toml(), run.settings.scenario.clone());
        match self.replayed(scenario, run, trial) {
            Ok(replayed) if self.confirmed_beyond(&replayed) == 0 => {
                let more = replayed.confirmed_beyond(self);
                *self = replayed;
                let explored = self.explored.get_or_insert_with(Explored::default);
                explored.effort.episodes += effort.episodes;
                (explored.confirmed, explored.scenario) = (explored.confirmed + more, Some(text));
            }
            worse => {
                run.settings.scenario = earlier;
                let why = worse
                    .err()
                    .map_or("a finding was no longer confirmed".into(), |it| it.to_string());
                self.note(format!("exploring reached an edit, but that did not replay: {why}"));
            }
        }
        Ok(())
    }

    fn aim_at_edit(&self, edit: &Untested) -> Option<Aim> {
        let (code, way) = edit.way.split_last()?;
        let findings = edit.findings.iter().map(|&index| &self.findings[index]);
        let confirmed = Vec::from_iter(findings.filter(|it| it.status == Status::Confirmed));
        let is_for = |leak: &&Leak| {
            confirmed.iter().any(|it| it.file() == leak.sink.file && it.sink.span == leak.sink.span)
        };
        let leaks = Vec::from_iter(self.analysis.leaks.iter().filter(is_for));
        let flows = leaks.iter().flat_map(|it| &it.flows);
        Some(Aim {
            sink: code.clone(),
            store: None,
            context: leaks.first()?.context,
            path: way.to_vec(),
            sources: flows.map(|it| it.source.clone()).collect(),
            is_opt_in: false,
        })
    }

    /// `scenario` is that of `run` from then on.
    fn replayed(
        &self,
        scenario: Scenario,
        run: &mut Run<'_>,
        trial: &mut Trial,
    ) -> Result<Self, Error> {
        run.settings.scenario = scenario;
        beside(Some(trial), run, || self.traced_anew(run, Role::Original))?
    }
}
