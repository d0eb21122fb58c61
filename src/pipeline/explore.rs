//! When the input resolver runs, what it aims at, and what becomes of what it finds.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::run::{Role, Run};
use super::{Examination, Job, Options, Report, Trial};
use crate::Error;
use crate::explore::{self, Aim, Aims, Effort, Exploration};
use crate::finding::{Finding, Status};
use crate::flow::{Leak, Spot};
use crate::package::disk;
use crate::platform::Trigger;
use crate::trace::{Coverage, Settings};

const DEFAULT_BUDGET: Duration = Duration::from_secs(90);

/// What exploring did for one package.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Explored {
    #[serde(flatten)]
    pub(crate) effort: Effort,
    /// How many more findings are confirmed than without it.
    pub(crate) confirmed: usize,
    /// The text of the scenario that confirmed them.
    pub(crate) scenario: Option<String>,
}

impl fmt::Display for Explored {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { effort, confirmed, .. } = self;
        write!(formatter, "explored: {} tried, {confirmed} more confirmed", effort.episodes)?;
        if effort.is_out_of_time {
            formatter.write_str("; time ran out, and --explore-time gives more")?;
        } else if effort.has_stalled {
            formatter
                .write_str("; the tries came no nearer, and --explore-time makes them go on")?;
        }
        Ok(())
    }
}

impl Report {
    /// The text of a scenario file that replays what exploring found, if it confirmed anything.
    pub fn scenario(&self) -> Option<&str> {
        self.explored.as_ref()?.scenario.as_deref()
    }

    /// Writes [`Self::scenario`], if there is one, whole or not at all.
    pub fn save_scenario(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.scenario().map_or(Ok(()), |text| disk::write_file(path.as_ref(), text.as_bytes()))
    }
}

impl Examination {
    /// Traces, and explores if that is called for. What that finds is traced in its turn, and if
    /// it confirms more, it is the scenario of `run` from then on. A patch that will likely be
    /// verified is played meanwhile.
    pub(super) fn trace_and_explore(
        &mut self,
        run: &mut Run<'_>,
        job: Job,
        mut trial: Option<&mut Trial>,
    ) -> Result<(), Error> {
        let (options, role) =
            (run.options, if job == Job::Trace { Role::Only } else { Role::Original });
        // The patch is verified with what exploring finds, and would be played twice.
        let is_last_run = !self.may_explore(options, job) || self.browsing_should_confirm_all();
        let early_trial = trial.as_deref_mut().filter(|_| is_last_run);
        let search = || self.trace(run, role).map(|()| self.explore(run, job));
        let Some((found, coverage)) = beside(early_trial, run, search)?? else {
            return Ok(());
        };
        let mut explored = Explored { effort: found.effort, confirmed: 0, scenario: None };
        let (mut failures, has_found) = (found.failures, found.scenario.is_some());
        let known = BTreeSet::from_iter(self.confirmed().map(|it| it.id.clone()));
        for (turn, scenario) in found.scenario.into_iter().chain(found.apart).enumerate() {
            // In front, they may in their turn keep the scenario from showing something.
            let lost = |replayed: &Self| if turn > 0 { self.confirmed_beyond(replayed) } else { 0 };
            let text = scenario.to_toml();
            let replay = Run { settings: Settings { scenario, ..run.settings.clone() }, ..*run };
            match beside(trial.as_deref_mut(), &replay, || self.traced_anew(&replay, role))? {
                Ok(replayed) if replayed.confirmed_beyond(self) > lost(&replayed) => {
                    explored.confirmed =
                        replayed.confirmed().filter(|it| !known.contains(&it.id)).count();
                    explored.scenario = Some(text);
                    (*self, *run) = (replayed, replay);
                }
                Ok(_) => {}
                Err(error) => {
                    failures.push(format!("what exploring found did not replay: {error}"));
                    break;
                }
            }
            if found.written.iter().all(|it| self.confirmed().any(|known| sink_of(known) == *it)) {
                break;
            }
        }
        if has_found && explored.scenario.is_none() && failures.is_empty() {
            self.note("exploring reached a sink, but a replay confirmed nothing new");
        }
        if let Some(observation) = &mut self.observation {
            observation.coverage.absorb(&coverage, |_, offset| offset);
        }
        // A search that was asked for and broke down is no pass.
        let is_asked_for = options.explore == Some(true) && self.findings.is_empty();
        let list = if is_asked_for { &mut self.failed_runs } else { &mut self.exploring_notes };
        list.extend(failures.into_iter().map(Into::into));
        self.exploring_notes.extend(found.notes.into_iter().map(Into::into));
        self.explored = Some(explored);
        Ok(())
    }

    fn may_explore(&self, options: &Options, job: Job) -> bool {
        options.explore.unwrap_or_else(|| {
            job == Job::Fix
                && !options.names_scenario()
                && self.package.manifest().legacy().is_none()
                && !(self.aims(options).suspected.is_empty() && self.not_analysed.is_empty())
        })
    }

    fn browsing_should_confirm_all(&self) -> bool {
        let mut leaks = self.analysis.leaks.iter().filter(|it| it.store.excuse().is_none());
        self.not_analysed.is_empty()
            && leaks
                .all(|it| !it.is_opt_in && it.flows.iter().any(|it| it.trigger == Trigger::Silent))
    }

    /// With all that the runs so far have covered. `None` if there is no call for it.
    pub(super) fn explore(&mut self, run: &Run<'_>, job: Job) -> Option<(Exploration, Coverage)> {
        let options = run.options;
        if !self.may_explore(options, job) {
            return None;
        }
        if self.package.manifest().legacy().is_some() {
            self.note(
                "a legacy add-on is not explored; what needs more than browsing needs a scenario",
            );
            return None;
        }
        self.search(run, &self.aims(options), options.explore_time.unwrap_or(DEFAULT_BUDGET))
    }

    /// `None` unless the package has been traced.
    pub(super) fn search(
        &self,
        run: &Run<'_>,
        aims: &Aims,
        budget: Duration,
    ) -> Option<(Exploration, Coverage)> {
        let progress = |step: &str| run.options.report_progress(&format!("Exploring: {step}"));
        let mut coverage = self.observation.as_ref()?.coverage.clone();
        let found =
            explore::explore(&self.package, &run.settings, aims, budget, &mut coverage, &progress);
        Some((found, coverage))
    }

    /// Verification counts on each confirmed finding having leaked in the one scenario that it plays.
    pub(super) fn traced_anew(&self, run: &Run<'_>, role: Role) -> Result<Self, Error> {
        let mut anew = self.anew();
        anew.trace(run, role)?;
        Ok(anew)
    }

    pub(super) fn confirmed_beyond(&self, earlier: &Self) -> usize {
        self.confirmed().filter(|it| !earlier.confirmed().any(|known| known.id == it.id)).count()
    }

    pub(super) fn confirmed(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.status == Status::Confirmed)
    }

    /// A leak behind a setting is only a note until it is seen, so it is aimed at too.
    fn aims(&self, options: &Options) -> Aims {
        let settled = self.confirmed().chain(&self.accepted);
        let settled: Vec<_> = settled.map(sink_of).collect();
        let is_open = |leak: &&Leak| leak.store.excuse().is_none() && !settled.contains(&leak.sink);
        let aim = |leak: &Leak| Aim {
            sink: leak.sink.clone(),
            store: Some(leak.store),
            context: leak.context,
            path: path_of(leak),
            sources: leak.flows.iter().map(|it| it.source.clone()).collect(),
            is_opt_in: leak.is_opt_in,
        };
        let suspected = self.analysis.leaks.iter().filter(is_open).map(aim).collect();
        let is_open_ended = options.explore == Some(true);
        let is_patient = is_open_ended || options.explore_time.is_some();
        // What the analysis could not follow may hold a leak that nobody suspects.
        let is_open_ended = is_open_ended || !self.not_analysed.is_empty();
        Aims { suspected, settled, is_open_ended, is_patient }
    }
}

fn sink_of(finding: &Finding) -> Spot {
    Spot { file: finding.file().to_owned(), span: finding.sink.span }
}

/// The places on the way of its own path and of its first few flows, those that are asked for
/// first: where the analysis has merged callers, they are the likeliest to be real.
fn path_of(leak: &Leak) -> Vec<Spot> {
    const MOST_FLOWS: usize = 4;
    let mut flows = Vec::from_iter(&leak.flows);
    flows.sort_by_key(|it| (Reverse(it.trigger), it.steps.len()));
    let of_flows = flows.into_iter().take(MOST_FLOWS).flat_map(|it| &it.steps);
    let mut seen = BTreeSet::new();
    let spots = leak.steps.iter().chain(of_flows).map(|(_, spot)| spot);
    spots.filter(|it| seen.insert(*it)).cloned().collect()
}

/// Does `work` while `trial` is played on another core, if there is one.
pub(super) fn beside<T: Send>(
    trial: Option<&mut Trial>,
    run: &Run<'_>,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Error> {
    let run = Run { is_silent: true, ..run.unrecorded() };
    let trial = trial.filter(|_| rayon::current_num_threads() > 1);
    let (done, played) = rayon::join(work, || trial.map_or(Ok(()), |trial| trial.play(&run)));
    played.map(|()| done)
}
