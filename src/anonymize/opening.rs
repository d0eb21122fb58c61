//! Finds the fault in the user's scenario, with as little of the scenario as shows it.

use std::rc::Rc;

use super::fault::{Fault, FaultKind};
use super::form::Form;
use super::trial::{Run, Sighting, Trials};
use crate::browser::{Mode, Scenario, Step};
use crate::finding::Store;
use crate::{Error, ErrorKind};

/// For a normal window, in place of an address that a private one visits too.
const OTHER_ADDRESS: &str = "https://www.{host}.example/{path}";

pub(super) struct Opening {
    pub(super) form: Form,
    pub(super) run: Rc<Run>,
    pub(super) target: Fault,
    pub(super) others: Vec<Fault>,
}

/// Tries each scenario in turn. `wanted` is the start of a fault's id.
pub(super) fn open(
    trials: &mut Trials,
    scenarios: &[Scenario],
    wanted: &str,
) -> Result<Opening, Error> {
    let mut tried = Vec::new();
    let mut seen = Vec::<Fault>::new();
    for scenario in scenarios.iter().flat_map(variants) {
        if tried.contains(&scenario) {
            continue;
        }
        let form = Form::of(&scenario, &trials.subject.vocabulary);
        let run = trials.play(&form, &form.values())?;
        tried.push(scenario);
        let mut sightings: Vec<_> = run.sightings.iter().collect();
        sightings.sort_by_key(|sighting| rank(&sighting.fault));
        for Sighting { fault, .. } in &sightings {
            if !seen.iter().any(|known| known.id == fault.id) {
                seen.push(fault.clone());
            }
        }
        if let Some(sighting) = sightings.iter().find(|it| it.fault.id.starts_with(wanted)) {
            let target = sighting.fault.clone();
            seen.retain(|other| other.id != target.id);
            (trials.ending, trials.target) = (sighting.when, Some(target.clone()));
            return Ok(Opening { form, run: Rc::clone(&run), target, others: seen });
        }
    }
    Err(not_triggered(wanted, &seen))
}

/// Its private phases alone; then with other addresses in its normal ones; then as it is.
fn variants(scenario: &Scenario) -> [Scenario; 3] {
    let (mut private, mut apart) = (scenario.clone(), scenario.clone());
    private.phases.retain(|phase| phase.window == Mode::Private);
    let visited: Vec<_> =
        private.phases.iter().flat_map(|it| &it.steps).filter_map(Step::url).collect();
    let normal = apart.phases.iter_mut().filter(|phase| phase.window == Mode::Normal);
    for step in normal.flat_map(|phase| &mut phase.steps) {
        if let Step::Visit { url } | Step::NewTab { url } | Step::NewWindow { url } = step
            && visited.contains(&url.as_str())
        {
            OTHER_ADDRESS.clone_into(url);
        }
    }
    [private, apart, scenario.clone()]
}

/// An exception has no id that a user could have seen, and memory is the least sure.
fn rank(fault: &Fault) -> u8 {
    match fault.kind {
        FaultKind::Exception(_) => 0,
        FaultKind::Breach(Store::Memory) => 2,
        FaultKind::Breach(_) => 1,
    }
}

fn not_triggered(wanted: &str, seen: &[Fault]) -> Error {
    let error = |message: String| Error::new(ErrorKind::Settings, message);
    let list = Vec::from_iter(seen.iter().map(Fault::to_string)).join("; ");
    match (wanted, seen) {
        (_, [_, ..]) => error(format!("the input does not trigger the finding `{wanted}`"))
            .help(format!("give --finding the id of one that it does trigger: {list}")),
        _ => error("the input does not trigger a breach or an uncaught exception".to_owned()).help(
            "give the address or the steps that led to the fault; `incognify trace --explore` can look for them",
        ),
    }
}
