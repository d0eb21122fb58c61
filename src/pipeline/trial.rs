//! A patched package in one browser: its own runs, and how they compare with the original's.

use super::edits::{Edits, Untested};
use super::run::Run;
use super::{Examination, Role};
use crate::browser::Scenario;
use crate::finding::{Finding, Location, Status};
use crate::flow::Spot;
use crate::package::Package;
use crate::repair::guard::does_nothing_but_record;
use crate::script::Span;
use crate::trace::{self, Loss, Shipped};
use crate::{Error, ErrorKind};

/// It needs no run of the original, so the two can be played side by side.
pub(super) struct Trial {
    pub(super) patched: Examination,
    /// The runs that its verdict needed and that broke down, as sentences.
    pub(super) missed: Vec<String>,
    /// On the paths that are still suspected, the conditions that exploring could not turn.
    pub(super) one_way: Vec<Spot>,
    original: Package,
    edits: Edits,
    /// `None` if there was no run.
    played: Option<Played>,
}

struct Played {
    scenario: Scenario,
    /// The error is why the package does not run.
    shipped: Result<Shipped, Error>,
}

/// What a patch does worse than the original.
#[derive(Default)]
pub(super) struct Harm {
    pub(super) regressions: Vec<String>,
    pub(super) private_losses: Vec<Loss>,
}

impl Trial {
    pub(super) fn new(original: &Examination, patched: Package) -> Result<Self, Error> {
        let Examination { browser, ignores, analysis, .. } = original;
        let mut patched = Examination::of(patched, *browser, ignores.clone(), analysis.sinks)?;
        if original.elsewhere.is_some() {
            patched = patched.with_other_browser()?;
        }
        patched.input = "the patched package".into();
        Ok(Self {
            edits: Edits::between(&original.authors, &patched.authors),
            original: original.package.clone(),
            patched,
            missed: Vec::new(),
            one_way: Vec::new(),
            played: None,
        })
    }

    /// Whether the patch is the one that `--strategy exclude` makes, and takes no feature away.
    pub(super) fn only_stays_out(&self, original: &Examination) -> bool {
        let (old, new) = (&self.original, &self.patched.package);
        let rest = |package: &Package| {
            let mut manifest = package.manifest().get("")?.as_object()?.clone();
            manifest.remove("incognito");
            Some(manifest)
        };
        new.manifest().string("/incognito") == Some("not_allowed")
            && new.changes_since(old) == [old.manifest().file()]
            && rest(old) == rest(new)
            && original.not_analysed.is_empty()
            && does_nothing_but_record(&original.analysis.summary)
    }

    /// Does nothing if it has been played with this scenario.
    pub(super) fn play(&mut self, run: &Run<'_>) -> Result<(), Error> {
        let (run, package) = (run.unrecorded(), self.patched.package.clone());
        let scenario = run.settings.scenario.clone();
        if self.played.as_ref().is_some_and(|it| it.scenario == scenario)
            || run.browser().denies_private_access(package.manifest()).is_some()
        {
            return Ok(());
        }
        let earlier = self.played.take();
        if earlier.is_some() {
            self.patched = self.patched.anew();
        }
        // What exploring adds to a scenario comes after the pages that this run visits.
        let known = earlier.and_then(|it| it.shipped.ok());
        let play_shipped = || Shipped::play(&package, &run.settings, &run.progress("Verifying"));
        let mut subject = self.patched.subject(self.edits.watched());
        subject.pose_as_version(self.original.manifest())?;
        let (traced, shipped) = rayon::join(
            || self.patched.trace_subject(subject, &run, Role::Patched),
            || known.map_or_else(play_shipped, Ok),
        );
        let shipped = match traced {
            Err(error) if error.kind() != ErrorKind::Browser => return Err(error),
            Err(error) => Err(error),
            Ok(()) => Ok(shipped?),
        };
        self.played = Some(Played { scenario, shipped });
        Ok(())
    }

    /// `original` must have been traced with `run`.
    pub(super) fn harm(&mut self, original: &Examination, run: &Run<'_>) -> Result<Harm, Error> {
        let only = |regression| Ok(Harm { regressions: vec![regression], ..Harm::default() });
        if let Some(reason) = run.browser().denies_private_access(self.patched.package.manifest()) {
            return match run.browser() == original.browser {
                true => only(format!("the extension no longer works in private windows: {reason}")),
                false => Ok(Harm::default()),
            };
        }
        self.play(run)?;
        let (Some(Played { shipped, .. }), Some(before)) = (&self.played, original.traced()) else {
            return Ok(Harm::default());
        };
        let (shipped, after) = match (shipped, self.patched.traced()) {
            (Ok(shipped), Some(after)) => (shipped, after),
            // The original ran, so it is the patch that keeps this one from running.
            (failed, _) => {
                return only(failed.as_ref().err().map(Error::to_string).unwrap_or_default());
            }
        };
        let (settings, progress) = (run.unrecorded().settings, run.progress("Comparing"));
        let trace::Comparison { mut regressions, private_losses } =
            trace::compare(before, after, &settings, &progress)?;
        if regressions.is_empty() {
            let original = (&original.package, before.1);
            regressions = shipped.faults(original, &self.patched.package, &settings, &progress)?;
        }
        regressions.extend(original.outflow.lost_in(&self.patched.outflow));
        Ok(Harm { regressions, private_losses })
    }

    pub(super) fn untested_edits(&self, original: &Examination) -> Vec<Untested> {
        let observation = self.patched.observation.as_ref();
        let untested = observation.map(|it| self.edits.untested(original, &self.patched, it));
        untested.into_iter().flatten().chain(self.open_suspicions(original)).collect()
    }

    /// Runs overrule the analysis only if they took each way that it may have in mind.
    fn open_suspicions(&self, original: &Examination) -> impl Iterator<Item = Untested> {
        let (unturned, catch) = (self.unturned_condition(), self.new_catch(original));
        self.patched.findings.iter().filter_map(move |left| {
            let before = original.earlier_form_of(left)?;
            let why = unturned.clone().or_else(|| self.stop_without_guard(left));
            let why = why.or_else(|| catch.clone())?;
            let sentence = format!("`check` still suspects the patched package, and {why}");
            Some(Untested { findings: vec![before], way: Vec::new(), sentence })
        })
    }

    /// Where runs turn away at the author's own condition, other browsing may get past it.
    fn stop_without_guard(&self, left: &Finding) -> Option<String> {
        let reach = self.patched.reach(left, &self.patched.observation.as_ref()?.coverage)?;
        let is_unguarded =
            left.status == Status::Suspected && !self.edits.touch(reach.at.as_ref()?);
        is_unguarded.then_some(reach.message)
    }

    /// Runs close no tab while its lookup is under way.
    fn new_catch(&self, original: &Examination) -> Option<String> {
        let why = "the patch catches an error, which may be a way round its guard";
        self.patched.has_more_of("catch", original).then(|| why.to_owned())
    }

    fn unturned_condition(&self) -> Option<String> {
        let line = |file: &str, at| {
            Location::new(&self.patched.authors, file, Span { start: at, end: at }).place.line
        };
        // One that comes after the guard leads round none.
        let precedes_edit = |it: &&Spot| {
            let last = self.edits.places().filter(|(file, _)| *file == it.file).last();
            last.is_some_and(|(file, at)| line(file, it.span.start) <= line(file, at))
        };
        let condition = self.one_way.iter().rfind(precedes_edit)?;
        let place = self.patched.locate(condition).place;
        Some(format!("the condition at {place} came out the same for every private window"))
    }
}
