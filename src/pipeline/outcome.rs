//! What a patch achieves: for each finding of the original, and for the extension as a whole.

use std::collections::BTreeMap;

use super::run::Run;
use super::trial::{Harm, Trial};
use super::{Examination, Role};
use crate::finding::{Branch, Evidence, Finding, Flow, Note, Outcome, Status};
use crate::package::Package;
use crate::platform::{Browser, Trigger};
use crate::repair::{Strategy, session};
use crate::trace::LossKind;
use crate::{Error, ErrorKind};

#[derive(Debug, Clone)]
pub(crate) struct Verification {
    /// `None` for a patch that someone else made, and where there was nothing to repair.
    pub(crate) strategy: Option<Strategy>,
    /// Why that strategy was taken.
    pub(crate) reason: Option<&'static str>,
    /// The worst of any finding's.
    pub(crate) outcome: Outcome,
    /// How many findings are verified.
    pub(crate) verified: usize,
    /// Those that it was compared in, with their versions.
    pub(crate) browsers: Vec<String>,
    /// Why the outcome is "failed" or "left".
    pub(crate) problems: Vec<String>,
    /// What keeps a confirmed finding from being verified, although no fault was seen.
    pub(crate) untested: Vec<String>,
    /// What no longer happens in private windows, as a guard intends.
    pub(crate) stopped_in_private: Vec<String>,
    pub(crate) changed_files: Vec<String>,
    /// The package before and after.
    pub(crate) patch: (Package, Package),
    /// For each sink of the original, by its id, and for each closed flow of one that is left.
    pub(super) outcomes: BTreeMap<String, Outcome>,
    /// Of the flows that the patched package still has.
    pub(super) worst_left: Option<Trigger>,
    pub(super) not_analysed: Vec<Note>,
    pub(super) notes: Vec<String>,
}

/// What the other browsers that the manifest serves add to a verdict.
#[derive(Default)]
struct Elsewhere {
    /// Confirmed there, in the patched package.
    left: Vec<(Browser, Finding)>,
    /// Why a browser could not be asked, as sentences.
    missed: Vec<String>,
}

impl Verification {
    /// `run` is the one in which `original` was traced, if it was.
    pub(super) fn of(
        original: &Examination,
        mut trial: Trial,
        run: Option<&Run<'_>>,
        strategy: Option<Strategy>,
    ) -> Result<Self, Error> {
        let patched = trial.patched.package.clone();
        let changed = patched.changes_since(&original.package).into_iter().map(str::to_owned);
        let mut verification = Self {
            strategy,
            reason: None,
            outcome: Outcome::Unverified,
            verified: 0,
            browsers: Vec::new(),
            problems: Vec::new(),
            untested: Vec::new(),
            stopped_in_private: Vec::new(),
            changed_files: changed.collect(),
            patch: (original.package.clone(), patched.clone()),
            outcomes: BTreeMap::new(),
            worst_left: None,
            not_analysed: [&*trial.patched.not_analysed, &original.failed_runs].concat(),
            notes: Vec::new(),
        };
        let mut elsewhere = Elsewhere::default();
        if let Some(run) = run {
            verification.compare(original, &mut trial, run, "")?;
            for browser in run.browser().others_served_by(original.package.manifest()) {
                verification.compare_in(browser, original, run, &mut elsewhere)?;
            }
        }
        verification.judge(original, &trial, &elsewhere);
        Ok(verification)
    }

    /// Whether it speaks for no browser but the first.
    pub(super) fn is_for_one_browser(&self) -> bool {
        session::declared_options(&self.patch.1).is_some()
    }

    pub(super) fn holds(&self) -> bool {
        self.outcome < Outcome::Left
    }

    fn compare(
        &mut self,
        original: &Examination,
        trial: &mut Trial,
        run: &Run<'_>,
        prefix: &str,
    ) -> Result<(), Error> {
        let Harm { regressions, private_losses } = trial.harm(original, run)?;
        self.problems.extend(regressions.iter().map(|it| format!("{prefix}{it}")));
        for loss in private_losses {
            let is_intended =
                loss.kind == LossKind::PageChange && self.strategy != Some(Strategy::Session);
            if is_intended { &mut self.stopped_in_private } else { &mut self.problems }
                .push(format!("{prefix}{loss}"));
        }
        if let Some(observation) = &trial.patched.observation {
            self.browsers.push(observation.browser_version.clone());
            self.untested.extend(observation.twin_failure.iter().map(|it| format!("{prefix}{it}")));
            let thrown = observation.exceptions().iter().map(|it| Role::Patched.note_on(it));
            self.notes.extend(thrown.map(|note| format!("{prefix}{note}")));
        }
        Ok(())
    }

    /// A user who has named a browser wants the leaks of that one mended, and no harm in others.
    fn compare_in(
        &mut self,
        browser: Browser,
        original: &Examination,
        first_run: &Run<'_>,
        elsewhere: &mut Elsewhere,
    ) -> Result<(), Error> {
        let (patched, is_named) = (self.patch.1.clone(), first_run.options.browser.is_some());
        if self.is_for_one_browser() {
            let note = format!(
                "a session repair is for one browser, so this package no longer serves {browser}"
            );
            self.notes.extend(self.strategy.is_none().then_some(note));
            return Ok(());
        }
        let sinks = original.analysis.sinks;
        let mut there =
            Examination::of(original.package.clone(), browser, original.ignores.clone(), sinks)?;
        let mut trial = Trial::new(&there, patched)?;
        let missed = |error: &Error| format!("the manifest serves {browser} too, but {error}");
        let run = match first_run.in_browser(browser) {
            Err(error) if error.kind() == ErrorKind::NoBrowser => {
                elsewhere.missed.push(missed(&error));
                return Ok(());
            }
            run => run?,
        };
        let (traced, played) =
            rayon::join(|| there.trace(&run, Role::Original), || trial.play(&run));
        match traced.and(played) {
            Err(error) if error.is_refusal => {
                self.notes.push(format!("the original does not run in {browser}: {error}"));
                return Ok(());
            }
            Err(error) if error.kind() == ErrorKind::Browser => {
                elsewhere.missed.push(missed(&error));
                return Ok(());
            }
            result => result?,
        }
        self.compare(&there, &mut trial, &run, &format!("in {browser}, "))?;
        for left in trial.patched.findings.into_iter().filter(|it| it.status == Status::Confirmed) {
            match is_named {
                true => self.notes.push(format!("in {browser}, this is left: {}", describe(&left))),
                false => elsewhere.left.push((browser, left)),
            }
        }
        Ok(())
    }

    fn judge(&mut self, original: &Examination, trial: &Trial, elsewhere: &Elsewhere) {
        let (patched, has_regressed) = (&trial.patched, !self.problems.is_empty());
        let status_before =
            |left: &Finding| original.earlier_form_of(left).map(|it| original.findings[it].status);
        // An unchanged package is not run again, and still has what only a browser can find.
        let is_unrun_copy = patched.observation.is_none() && self.changed_files.is_empty();
        let mut left = Vec::from_iter(&if is_unrun_copy { original } else { patched }.findings);
        let was_never_seen = |flow: &Branch| {
            let mut before = original.findings.iter().flat_map(|it| &it.branches);
            before.any(|it| it.id == flow.id && !it.is_confirmed)
        };
        // A browser's word counts for more than the analysis's, which may not understand a patch.
        let is_overruled = |it: &mut &Finding| {
            self.strategy.is_none()
                && patched.observation.is_some()
                && !self.changed_files.is_empty()
                && (it.status, status_before(it)) == (Status::Suspected, Some(Status::Confirmed))
                && !it.branches.iter().all(was_never_seen)
        };
        let overruled = Vec::from_iter(left.extract_if(.., is_overruled));
        self.notes.extend(overruled.iter().map(|it| {
            let place = &it.sink.place;
            format!(
                "`check` still suspects {place} of the patched package, although no run saw it leak"
            )
        }));
        let is_spared = |it: &&&Finding| {
            original.spares_suspected
                && it.status == Status::Suspected
                && status_before(it) != Some(Status::Confirmed)
        };
        self.problems.extend(left.iter().filter(|it| !is_spared(it)).map(|it| describe(it)));
        for finding in patched.elsewhere.iter().flatten().filter(|it| !is_spared(&it)) {
            self.problems.push(describe(finding));
            left.push(finding);
        }
        for (browser, finding) in &elsewhere.left {
            if !left.iter().any(|it| it.id == finding.id) {
                self.problems.push(format!("in {browser}, {}", describe(finding)));
                left.push(finding);
            }
        }

        let untested = trial.untested_edits(original);
        self.untested.extend(trial.missed.iter().chain(&elsewhere.missed).cloned());
        let has_run = patched.observation.is_some() && self.untested.is_empty();
        let outcome_of = |(index, finding): (usize, &Finding)| match finding.status {
            _ if left.iter().any(|left| is_same(finding, left, original)) => Outcome::Left,
            _ if has_regressed => Outcome::Failed,
            _ if !has_run => Outcome::Unverified,
            _ if untested.iter().any(|it| it.findings.contains(&index)) => Outcome::NotExercised,
            Status::Confirmed => Outcome::Verified,
            Status::Suspected => Outcome::NotExercised,
        };
        let others = original.elsewhere.iter().flatten().filter(|_| patched.elsewhere.is_some());
        let sinks = original.findings.iter().chain(others).enumerate();
        self.outcomes = sinks.map(|it| (it.1.sink_id.clone(), outcome_of(it))).collect();
        let if_closed = match (has_regressed, has_run) {
            (true, _) => Outcome::Failed,
            (_, true) => Outcome::NotExercised,
            _ => Outcome::Unverified,
        };
        let closed = original.findings.iter().flat_map(|it| closed_flows(it, &left, original));
        self.outcomes.extend(closed.map(|it| (it.id.clone(), if_closed)));
        let flows = left.iter().flat_map(|it| &it.branches).filter(|it| it.reason.is_none());
        self.worst_left = flows.map(|it| it.flow.trigger).min();
        self.outcome = match self.outcomes.values().max() {
            _ if has_regressed => Outcome::Failed,
            _ if !left.is_empty() => Outcome::Left,
            Some(worst) => *worst,
            None if has_run => Outcome::NotExercised,
            None => Outcome::Unverified,
        };
        let is_confirmed = |index: &usize| original.findings[*index].status == Status::Confirmed;
        let matters = |findings: &[usize]| findings.is_empty() || findings.iter().any(is_confirmed);
        self.untested
            .extend(untested.into_iter().filter(|it| matters(&it.findings)).map(|it| it.sentence));
        self.untested.dedup();
    }
}

fn describe(left: &Finding) -> String {
    format!("{} ({}): {}", left.sink.place, left.status.name(), left.message)
}

/// Those that are gone from a sink which is left, unless that has gained another.
fn closed_flows<'f>(
    finding: &'f Finding,
    left: &[&Finding],
    original: &Examination,
) -> Vec<&'f Branch> {
    let same = left.iter().filter(|it| is_same(finding, it, original));
    let open = Vec::from_iter(same.flat_map(|it| &it.branches).map(|it| &it.flow));
    let is_known =
        |flow: &&Flow| finding.branches.iter().any(|it| it.flow == **flow && !it.is_unforeseen());
    let can_tell = !open.is_empty() && open.iter().all(is_known);
    let is_closed = |it: &&Branch| can_tell && !it.is_unforeseen() && !open.contains(&&it.flow);
    finding.branches.iter().filter(is_closed).collect()
}

/// Whether `left`, in the patched package, is what became of `finding`, or is found in a place
/// where that was.
fn is_same(finding: &Finding, left: &Finding, original: &Examination) -> bool {
    let is_shared = |it: &Evidence| finding.evidence.iter().any(|own| own.found_in == it.found_in);
    let is_new = !original.findings.iter().any(|it| it.id == left.id);
    finding.id == left.id
        || (is_new && finding.store == left.store && finding.file() == left.file())
        || (is_new && left.evidence.iter().any(is_shared))
}
