//! The input resolver: finds the events and values that take an extension to a sink which plain
//! browsing does not reach.
//!
//! An instrumented build plays many short [episodes](episode) in one browser. Each one's log says
//! what to try next: [events](events) that something listens for, [controls](controls) that have
//! appeared, [pages](pages) that scripts expect, and [branches](branch) that the solver can turn.
//! The result is a scenario, and nothing counts until that has been traced in a fresh browser.

mod agenda;
mod aim;
mod answer;
mod branch;
mod choice;
mod controls;
mod episode;
mod events;
mod explorer;
mod markup;
mod named;
mod observe;
mod pages;
mod rehearsal;
mod scenery;
mod scope;
mod settings;
mod walk;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::aim::{Aim, Aims};
use self::explorer::Explorer;
pub(crate) use self::named::with_named_sites;
pub(crate) use self::rehearsal::{has_own_controls, rehearse};
pub(crate) use self::scope::match_patterns;
use crate::browser::{Mode, Phase, Scenario};
use crate::flow::Spot;
use crate::package::Package;
use crate::script::line_and_column;
use crate::symbolic::{self, Detail, HAS_SOLVER};
use crate::trace::{Coverage, Session, Settings, Subject};

/// An extension may hang or crash its browser at one step and be worth exploring at the others.
const MOST_BROWSERS: usize = 3;

/// For an episode that is under way when the time is up.
const GRACE: Duration = Duration::from_secs(60);

/// A clock cannot be set arbitrarily far ahead.
const LONGEST_BUDGET: Duration = Duration::from_hours(24 * 365);

pub(crate) struct Exploration {
    /// The scenario of the settings with what was found added to it, if anything was.
    pub(crate) scenario: Option<Scenario>,
    /// Another arrangement of that, in case its parts get in each other's way.
    pub(crate) apart: Option<Scenario>,
    /// The suspected sinks that were seen to put a marker on its way to the disk.
    pub(crate) written: Vec<Spot>,
    pub(crate) effort: Effort,
    /// What limits the result, as sentences.
    pub(crate) notes: Vec<String>,
    /// Why browsers broke down.
    pub(crate) failures: Vec<String>,
    /// The conditions that never went the other way, behind which a suspected leak may be real.
    pub(crate) one_way: Vec<Spot>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Effort {
    pub(crate) episodes: usize,
    pub(crate) solver_calls: usize,
    pub(crate) solved: usize,
    pub(crate) is_out_of_time: bool,
    pub(crate) has_stalled: bool,
}

/// `coverage` gains what the search reaches. A browser that fails again and again ends it early.
pub(crate) fn explore(
    package: &Package,
    settings: &Settings,
    aims: &Aims,
    budget: Duration,
    coverage: &mut Coverage,
    progress: &dyn Fn(&str),
) -> Exploration {
    let deadline = Instant::now() + budget.min(LONGEST_BUDGET);
    let logged = aims.suspected.iter().filter(|_| tracing::enabled!(tracing::Level::INFO));
    for (number, Aim { sink, store, .. }) in logged.enumerate() {
        let text = package.text(&sink.file).unwrap_or_default();
        let (line, column) = line_and_column(&text, sink.span.start);
        let what = store.map_or_else(|| "code".to_owned(), |it| format!("write to {it}"));
        tracing::info!("aim {number} is the {what} at {}:{line}:{column}", sink.file);
    }
    let watched: Vec<_> = aims.suspected.iter().map(|it| (&*it.sink.file, it.sink.span)).collect();
    let instrumented = symbolic::instrument(package, Detail::Branches, &watched);
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for spot in aims.suspected.iter().flat_map(Aim::spots) {
        let offset = instrumented.offset(&spot.file, spot.span.start);
        places.entry(spot.file.clone()).or_default().push(offset);
    }
    let subject = Subject::watching(&instrumented.package, &places);
    let windows = [Mode::Normal, Mode::Private].map(|window| Phase::new(window, Vec::new()));
    let mut trial = Settings::new(settings.browser);
    trial.executable.clone_from(&settings.executable);
    trial.scenario.phases = windows.into();
    trial.seed = settings.seed;

    let mut explorer =
        Explorer::new(package, &instrumented, aims, &trial.scenario, trial.seed, deadline);
    let (mut notes, mut failures) = (Vec::new(), Vec::new());
    for _ in 0..MOST_BROWSERS {
        let timeout = deadline.saturating_duration_since(Instant::now()) + GRACE;
        let trial = Settings { timeout, ..trial.clone() };
        let work = |session: &mut Session| {
            let result = explorer.run(session, progress);
            coverage.absorb(session.coverage(), |file, at| instrumented.original_offset(file, at));
            result
        };
        let Err(error) = Session::with(&subject, &trial, work) else { break };
        failures.push(format!("exploring was interrupted: {error}"));
        if explorer.effort.episodes == 0 || Instant::now() > deadline {
            break;
        }
    }
    failures.dedup();
    if explorer.has_left_out_setups {
        let note = "exploring reached writes behind several sets of settings and tried no others, \
                    since each makes every run longer; with --explore-time it tries them all";
        notes.push(note.to_owned());
    }
    if !HAS_SOLVER {
        let note = "this build has no solver, so exploring tried events and settings, but no \
                    addresses or texts that only the code's conditions name";
        notes.push(note.to_owned());
    }
    let scenario = explorer.pages.scenario(&settings.scenario, &explorer.found);
    let apart = explorer.pages.scenario_apart(&settings.scenario, &explorer.found);
    let (written, one_way) = (explorer.written_sinks(), explorer.one_way_conditions());
    Exploration { scenario, apart, written, effort: explorer.effort, notes, failures, one_way }
}

#[cfg(test)]
#[cfg(feature = "solver")]
mod tests;
