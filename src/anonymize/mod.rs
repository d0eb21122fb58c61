//! Anonymous reports: another input that gives the same fault, and tells as little as it can of
//! the user's own. The method is that of Louro, Garcia and Romano's MultiPathPrivacy.
//!
//! The scenario becomes a [form](form) with holes for its inputs, and is [reduced](reduce). A
//! [search](search) that knows nothing of the user's values finds the paths to the fault, whose
//! disjunction is the [condition](condition) that new values are [drawn](draw) from.

mod condition;
mod draw;
mod fault;
mod form;
mod input;
mod news;
mod opening;
mod path;
mod paths;
mod reduce;
mod reproduction;
mod residue;
mod search;
mod stage;
mod subject;
mod trial;

use std::rc::Rc;
use std::time::{Duration, Instant};

use fastrand::Rng;

use self::condition::{Condition, Question};
use self::draw::{Marking, draw};
pub(crate) use self::fault::{Fault, FaultKind};
use self::form::Form;
use self::opening::Opening;
pub use self::paths::Paths;
use self::reduce::reduce;
pub(crate) use self::reproduction::Disclosure;
pub use self::reproduction::Reproduction;
pub(crate) use self::residue::Marked;
pub(crate) use self::subject::Subject;
use self::trial::{Run, Trials};
use crate::browser::Scenario;
use crate::finding::Store;
use crate::symbolic::{Assignment, Slicer};
use crate::trace::{self, Session, Settings};
use crate::{Error, ErrorKind};

/// One browser plays all the trials, and gets the time of this many ordinary runs for them.
const RUNS_WORTH: u32 = 6;

pub(crate) struct Request<'a> {
    pub(crate) settings: &'a Settings,
    /// The start of the fault's id, or empty for any.
    pub(crate) finding: &'a str,
    /// For looking for other paths.
    pub(crate) time: Duration,
    pub(crate) progress: &'a dyn Fn(&str),
}

/// Starts from the first of the scenarios that gives a fault.
pub(crate) fn anonymize(
    subject: &Subject,
    request: &Request,
    scenarios: &[Scenario],
    paths: Option<&Paths>,
) -> Result<Reproduction, Error> {
    in_browser(subject, request, |trials| reproduce(trials, request, scenarios, paths))
}

pub(crate) fn find_paths(subject: &Subject, request: &Request) -> Result<Paths, Error> {
    in_browser(subject, request, |trials| {
        Paths::find(trials, request.finding, request.settings.seed, Instant::now() + request.time)
    })
}

fn in_browser<T>(
    subject: &Subject,
    request: &Request,
    work: impl FnOnce(&mut Trials) -> Result<T, Error>,
) -> Result<T, Error> {
    let settings = Settings {
        scenario: stage::scenery(&Scenario::default()),
        timeout: request.settings.timeout * RUNS_WORTH + request.time,
        patterns: None,
        ..request.settings.clone()
    };
    (request.progress)(&format!("starting {}", settings.browser));
    Session::with(&trace::Subject::new(&subject.instrumented.package), &settings, |session| {
        work(&mut Trials::new(subject, session, request.progress))
    })
}

fn reproduce(
    trials: &mut Trials,
    request: &Request,
    scenarios: &[Scenario],
    paths: Option<&Paths>,
) -> Result<Reproduction, Error> {
    let (subject, seed) = (trials.subject, request.settings.seed);
    let opening = opening::open(trials, scenarios, request.finding)?;
    let Opening { form, run, target, .. } = &opening;
    let reduced = reduce(trials, form, &form.values())?;
    let (form, run) = reduced.unwrap_or_else(|| (form.clone(), Rc::clone(run)));

    let slicer = Slicer::new(subject.package, &subject.instrumented);
    let slice = slicer.slice(&target.location.place.file, target.location.span, target.need());
    let deadline = Instant::now() + request.time;
    let question = Question { form: &form, target, slice: &slice, paths, seed, deadline };
    let mut condition = question.answer(trials, run)?;
    trials.is_key_by_key = false;

    let (values, run) = replayed_draw(trials, &form, &mut condition, target, seed)?;
    let (shown, run) = reduce(trials, &form, &values)?.unwrap_or((form.clone(), run));
    let has_marker = run.sighting(target).is_some_and(|sighting| sighting.has_marker);
    let drawn = reproduction::Drawn { form: &form, shown: &shown, values: &values, has_marker };
    let mut reproduction = Reproduction::new(subject, &opening, &slicer, &condition, &drawn, seed)?;
    if paths.is_some_and(|paths| paths.to(target).next().is_none()) {
        reproduction
            .notes
            .push("the file of paths has none to this fault, so they were looked for here".into());
    }
    Ok(reproduction)
}

/// Values that have given the fault, with no more markers than it takes for one to be kept.
fn replayed_draw(
    trials: &mut Trials,
    form: &Form,
    condition: &mut Condition,
    target: &Fault,
    seed: u64,
) -> Result<(Assignment, Rc<Run>), Error> {
    trials.purpose = "replaying the new input";
    let markings: &[_] = match target.kind {
        FaultKind::Exception(_) => &[Marking::None],
        // No trial tells whether a marker is what stays in memory.
        FaultKind::Breach(Store::Memory) => &[Marking::Dense],
        FaultKind::Breach(_) => &[Marking::Sparse, Marking::Dense, Marking::None],
    };
    let mut unmarked = None;
    for &marking in markings {
        let drawn =
            draw(&mut condition.space, &condition.source, form, marking, &mut Rng::with_seed(seed));
        // A set is empty only where a text that has to stay is too long for one.
        let values = drawn.map_or_else(|| form.values(), |drawn| trials.without_markers(&drawn));
        match trials.reproduce(form, &values)? {
            Some(run) if run.sighting(target).is_some_and(|it| it.has_marker) => {
                return Ok((values, run));
            }
            Some(run) => unmarked = Some((values, run)),
            None => {}
        }
    }
    unmarked.ok_or_else(|| not_reproduced(target))
}

pub(crate) fn not_reproduced(target: &Fault) -> Error {
    Error::new(ErrorKind::Browser, format!("the new input did not give the fault again: {target}"))
        .help("it may depend on timing or chance; another --seed draws another input")
}

#[cfg(test)]
mod tests;
