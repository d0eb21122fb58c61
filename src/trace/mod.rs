//! Tracing: browser runs that say which line of an extension put which private data where.
//!
//! Browsers write later and from other processes, so the disk alone cannot name a line, and a call
//! alone does not show that anything was kept. A throw-away build with a probe reports the calls,
//! the profile is searched for markers, and the two are joined.

mod behaviour;
mod calls;
mod compare;
mod control;
mod event;
mod exception;
mod facts;
mod join;
mod observe;
mod pattern;
mod play;
mod probe;
mod revisits;
mod run;
mod session;
mod settings;
mod shipping;
mod stack;
mod twin;
mod unexplained;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

pub(crate) use self::behaviour::{Loss, LossKind};
#[cfg(any(fuzzing, test))]
pub(crate) use self::calls::CallGraph;
pub(crate) use self::compare::Comparison;
use self::compare::Sample;
pub(crate) use self::event::ProbeEvent;
pub(crate) use self::exception::Exception;
pub(crate) use self::observe::{Call, Coverage, Passes, Watched, Written};
use self::observe::{Calls, Experience, Log, Traffic, Write};
pub(crate) use self::pattern::{Library, Occurrence, Patterns};
use self::play::Player;
pub(crate) use self::play::{Moment, Occasion, Window, own_pages};
use self::probe::Build;
pub(crate) use self::probe::Subject;
use self::run::Record;
pub(crate) use self::session::{News, Session, StoreCall};
pub(crate) use self::settings::Settings;
use self::settings::Variant;
pub(crate) use self::shipping::Shipped;
use self::twin::Twins;
use crate::browser::{Answers, Markers, Search};
use crate::finding::{Evidence, Place, Store};
use crate::package::Package;
use crate::platform::legacy::NOT_STARTED;
use crate::repair::guard::Traced;
use crate::{Error, ErrorKind};

/// Is told of each stage of a run.
pub(crate) type Progress<'a> = &'a (dyn Fn(&str) + Sync);

/// What a run showed, with the further runs that it called for.
#[derive(Clone, Debug)]
pub(crate) struct Observation {
    /// Sorted by site, those without one last.
    pub(crate) breaches: Vec<Breach>,
    /// What is a breach only where the analysis has a flow to that call.
    pub(crate) if_suspected: Vec<Breach>,
    /// The calls that wrote something for a private window which tells nothing of what was in it.
    pub(crate) contentless: BTreeSet<(Place, Store)>,
    /// The calls that were handed a private marker, and failed.
    pub(crate) refused: BTreeSet<(Place, Store)>,
    /// The note that says why twin runs told nothing, if they failed.
    pub(crate) twin_failure: Option<String>,
    /// `None` unless system calls were recorded.
    pub(crate) patterns: Option<Patterns>,
    /// For guards at the sites that the analysis does not find.
    pub(crate) traced: Traced,
    pub(crate) coverage: Coverage,
    /// What limits the result, as sentences.
    pub(crate) notes: Vec<String>,
    /// For example `Firefox 153.0`.
    pub(crate) browser_version: String,
    /// The run itself, and then its twins with the same input.
    samples: Vec<Sample>,
}

/// Private data that was kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Breach {
    /// The call that kept it, if the probe saw one.
    pub(crate) site: Option<Place>,
    pub(crate) store: Store,
    /// For data in a script's memory: the variable that leads to it, and the properties on the way.
    pub(crate) names: Vec<String>,
    /// Those that it was seen under. Empty if that is not known.
    keys: BTreeSet<String>,
    pub(crate) evidence: Vec<Evidence>,
}

impl Observation {
    /// Whether a normal window showed this page or style sheet of the extension's.
    pub(crate) fn has_shown(&self, file: &str) -> bool {
        self.samples[0].experience.shown_files.contains(file)
    }

    /// The first few that were not caught, during or after private browsing.
    pub(crate) fn exceptions(&self) -> &[Exception] {
        &self.samples[0].log.exceptions
    }
}

/// Plays the scenario with the extension installed. A run that proves nothing is an error.
pub(crate) fn observe(
    subject: &Subject,
    settings: &Settings,
    progress: Progress,
) -> Result<Observation, Error> {
    let mut record = Record::of(subject, settings, progress)?;
    let markers = settings.scenario.markers(settings.seed);
    let mut breaches = join::breaches(&record, &markers);
    let mut notes = std::mem::take(&mut record.notes);
    notes.extend(record.log.errors.iter().filter(|it| it.starts_with(NOT_STARTED)).cloned());
    notes.extend(record.disk.recording.as_ref().err().cloned());
    notes.extend(control::discount_browser(subject, &mut breaches, settings, progress));

    let twin_progress = |step: &str| progress(&format!("in a twin run, {step}"));
    let more_samples = Mutex::new(Vec::new());
    let play = |variant: Variant| {
        let observers = (Calls::default(), Default::default());
        let (calls, (experience, log)) =
            run::play(subject, settings, variant, observers, &twin_progress)?;
        let sample = (!variant.has_other_input).then_some(Sample { variant, experience, log });
        more_samples.lock().unwrap_or_else(PoisonError::into_inner).extend(sample);
        Ok(calls)
    };
    let (mut twins, twin_failure) =
        match twin::examine(&record.calls, subject.package(), settings, &play) {
            Err(error) if error.kind() == ErrorKind::Browser => {
                let failure = format!(
                    "writes that no marker explains may leak too, since a twin run failed: {error}"
                );
                (Twins::default(), Some(failure))
            }
            twins => (twins?, None),
        };
    notes.extend(twin_failure.clone());
    breaches.splice(..0, twins.breaches);
    let is_leak = |write: &Write| {
        let mut all = breaches.iter().chain(&twins.if_suspected);
        write.has_private_marker()
            || (write.follows_private
                && all.any(|it| it.site.as_ref() == write.site() && it.is_by_twin()))
    };
    let traced = record.calls.traced(is_leak);
    twins
        .if_suspected
        .extend(join::on_button(&record, &markers).filter(|it| !breaches.contains(it)));
    let patterns =
        settings.patterns.as_ref().and_then(|it| pattern::find(&mut record, &breaches, it));
    let first =
        Sample { variant: Variant::AS_GIVEN, experience: record.experience, log: record.log };
    let more_samples = more_samples.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(Observation {
        traced,
        patterns,
        breaches,
        if_suspected: twins.if_suspected,
        contentless: twins.contentless,
        refused: record.calls.refused,
        twin_failure,
        coverage: record.coverage,
        notes,
        browser_version: record.browser_version,
        samples: std::iter::once(first).chain(more_samples).collect(),
    })
}

/// Plays the scenario only to see which of the watched places it reaches.
pub(crate) fn cover(
    subject: &Subject,
    settings: &Settings,
    progress: Progress,
) -> Result<Coverage, Error> {
    run::play(subject, settings, Variant::AS_GIVEN, Coverage::default(), progress)
}

/// What a patch changes for the user. Both must have been observed with these settings.
pub(crate) fn compare(
    original: (&Subject, &Observation),
    patched: (&Subject, &Observation),
    settings: &Settings,
    progress: Progress,
) -> Result<Comparison, Error> {
    let sample = |subject, variant| {
        let observers = (Experience::default(), Log::default());
        let (experience, log) = run::play(subject, settings, variant, observers, progress)?;
        Ok(Sample { variant, experience, log })
    };
    compare::compare(
        (&original.1.samples, &|variant| sample(original.0, variant)),
        (&patched.1.samples, &|variant| sample(patched.0, variant)),
        &settings.scenario.markers(settings.seed),
    )
}

/// Plays the scenario for what the extension sends, with these markers in place of the seed's.
pub(crate) fn watch(
    package: &Package,
    settings: &Settings,
    markers: &Markers,
    answers: &Answers,
) -> Result<Watched, Error> {
    // Values are reported whole, so the probe has nothing to search for.
    let search = Search::new(&Markers::new(0, []), []);
    let subject = Subject::new(package);
    let build = Build::probed(&subject, settings.browser, &search)?;
    let mut player = Player::start(&build, settings, (markers, &search), Traffic::new(answers))?;
    player.play(&|_| {})?;
    let browser_version = player.scene.browser.version().to_owned();
    Ok(Watched { notes: player.notes, browser_version, ..player.observer.watched })
}

impl Breach {
    pub(crate) fn new(site: Option<Place>, store: Store, evidence: Vec<Evidence>) -> Self {
        Self { site, store, names: Vec::new(), keys: BTreeSet::new(), evidence }
    }

    pub(crate) fn at(&self, site: &Place) -> Self {
        Self { site: Some(site.clone()), ..self.clone() }
    }

    /// `path` is a flow's, as in `state.visits` or `site:*`.
    pub(crate) fn may_be_under(&self, path: &str) -> bool {
        let start = path.split_once('*').map(|(start, _)| start);
        let fits = |key: &String| {
            format!("{path}.").starts_with(&format!("{key}."))
                || start.is_some_and(|it| key.starts_with(it))
        };
        self.keys.is_empty() || self.keys.iter().any(fits)
    }

    pub(crate) fn is_on_button(&self) -> bool {
        self.evidence.iter().all(|it| it.found_in == join::BUTTON)
    }

    fn is_by_twin(&self) -> bool {
        self.evidence.iter().any(|it| it.form == Evidence::BY_TWIN)
    }
}

#[cfg(test)]
mod tests;
