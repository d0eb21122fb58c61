//! The main job: analyse, trace, rewrite, repackage, verify.

use std::path::Path;

use super::choice::{Candidate, Planned, candidates};
use super::run::Run;
use super::{Examination, Job, Options, Report, Trial, Verification, diff, on_large_stack};
use crate::finding::Outcome;
use crate::package::{Package, disk};
use crate::repair::guard::does_nothing_but_record;
use crate::repair::{Plan, Strategy};
use crate::{Error, ErrorKind};

/// A repaired package, held in memory until it is written.
#[derive(Debug)]
pub struct Fix {
    report: Report,
    original: Package,
    repaired: Package,
    plan: Plan,
}

/// Repairs an extension, and verifies the repair in a real browser. It writes nothing.
///
/// Where the browser is not installed it still repairs, and the report says that the result is
/// unverified.
///
/// ```
/// let mut options = incognify::Options::default();
/// options.no_browser = true;
/// let fix = incognify::fix("corpus/visit-log/extension", &options)?;
/// assert!(fix.diff().contains("if (tab.incognito) return;"));
/// # Ok::<(), incognify::Error>(())
/// ```
pub fn fix(input: impl AsRef<Path>, options: &Options) -> Result<Fix, Error> {
    let input = input.as_ref();
    on_large_stack(&options.limits, || {
        let saved = options.plan.as_deref().map(read_plan).transpose()?;
        let mut options = options.clone();
        options.browser = options.browser.or(saved.as_ref().map(|plan| plan.browser));
        let mut original = Examination::read(input, &options)?;
        let (run, trial) = start(&mut original, &options)?;
        let candidates = match saved {
            Some(plan) => vec![Candidate::saved(plan)],
            None => candidates(&original, &options)?,
        };
        repair(original, candidates, (run, trial), &options)
    })
}

impl Fix {
    /// The findings of the original, and what became of each.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The change as a unified diff, without the updates to source maps. Empty if there was nothing to repair.
    pub fn diff(&self) -> String {
        diff::readable(&self.original, &self.repaired)
    }

    /// [`Self::diff`] with each file in its own encoding, so that it applies where one is not UTF-8.
    pub fn exact_diff(&self) -> Vec<u8> {
        diff::exact(&self.original, &self.repaired)
    }

    /// Writes the repaired package, whole or not at all: as a folder if `output` ends in a slash,
    /// and otherwise as an archive.
    pub fn write(&self, output: impl AsRef<Path>) -> Result<(), Error> {
        let output = output.as_ref();
        self.report.require_analysed()?;
        Self::check_output(&self.report.input, output)?;
        if names_a_folder(output) {
            return self.repaired.write_folder(output);
        }
        disk::write_file(output, &self.repaired.to_archive()?)
    }

    /// Fails if [`Self::write`] would refuse this name, which is worth knowing before a repair.
    pub fn check_output(input: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<(), Error> {
        let output = output.as_ref();
        let (refusal, help) = if disk::overlaps(output, input.as_ref()) {
            (
                "is the input, which is never overwritten",
                "choose another output, or use --in-place on a folder",
            )
        } else if output.is_dir() && !names_a_folder(output) {
            ("is a folder", "name an archive, or end the name in `/` to write a folder")
        } else if output.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            ("is not empty", "the folder must be empty, or not exist yet")
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Io, format!("{} {refusal}", output.display())).help(help))
    }

    /// Edits the folder that was repaired.
    pub fn write_in_place(&self) -> Result<(), Error> {
        self.report.require_analysed()?;
        let folder = disk::source_folder(&self.report.input).ok_or_else(|| {
            Error::new(ErrorKind::Io, "only a folder can be edited in place")
                .in_file(&self.report.input)
        })?;
        self.repaired.write_in_place(&self.original, folder)
    }

    /// Writes the repairs chosen, for [`Options::plan`] to apply again.
    pub fn save_plan(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.report.require_analysed()?;
        disk::write_file(path.as_ref(), self.plan.to_json().as_bytes())
    }
}

fn names_a_folder(output: &Path) -> bool {
    output.as_os_str().to_string_lossy().ends_with(std::path::is_separator)
}

fn read_plan(path: &Path) -> Result<Plan, Error> {
    Plan::parse(&disk::read_text(path)?).map_err(|error| error.in_file(path))
}

/// Traces the original, unless there is to be no browser or there is none. Meanwhile it tries the
/// repair that the analysis alone would choose, which is mostly the one that is chosen.
fn start<'o>(
    original: &mut Examination,
    options: &'o Options,
) -> Result<(Option<Run<'o>>, Option<Trial>), Error> {
    if original.package.manifest().is_theme() {
        return Ok((None, None));
    }
    let has_run = !options.no_browser && options.plan.is_none();
    let run = has_run.then(|| Run::for_patch(original, options)).transpose();
    let likely = run.as_ref().is_ok_and(Option::is_some).then(|| likely_trial(original, options));
    original.spares_suspected = options.only_confirmed;
    match run {
        Ok(None) => original.note("no browser was run, so nothing is confirmed or verified"),
        Ok(Some(mut run)) => {
            let mut trial = likely.flatten();
            original.trace_and_explore(&mut run, Job::Fix, trial.as_mut())?;
            return Ok((Some(run), trial));
        }
        Err(error)
            if error.kind() == ErrorKind::NoBrowser
                && options.program_for(original.browser).is_none() =>
        {
            let advice = error.next_step().unwrap_or_default();
            original.note(format!("nothing is confirmed or verified, since {error}; {advice}"));
        }
        Err(error) => return Err(error),
    }
    Ok((None, None))
}

/// A repair that cannot be made fails again when its turn comes.
fn likely_trial(original: &Examination, options: &Options) -> Option<Trial> {
    let first = candidates(original, options).ok()?.into_iter().next()?;
    let (repaired, _) = apply(&first.into_plan(original, options).ok()?.plan, original).ok()?;
    let is_changed = !repaired.changes_since(&original.package).is_empty();
    is_changed.then(|| Trial::new(original, repaired).ok())?
}

/// With a note on the signature, if one was dropped.
fn apply(plan: &Plan, original: &Examination) -> Result<(Package, Option<&'static str>), Error> {
    let mut repaired =
        plan.apply(&original.package).map_err(|error| error.in_file(&original.input))?;
    let is_changed = !repaired.changes_since(&original.package).is_empty();
    let signature = if is_changed { repaired.drop_signature()? } else { None };
    Ok((repaired, signature))
}

/// Takes the first candidate that holds, or else the one that does the least harm.
fn repair(
    mut original: Examination,
    candidates: Vec<Candidate>,
    (mut run, mut likely): (Option<Run<'_>>, Option<Trial>),
    options: &Options,
) -> Result<Fix, Error> {
    let mut tried = Vec::new();
    let count = candidates.len();
    for candidate in candidates {
        let Planned { plan, reason, notes: unguarded } = candidate.into_plan(&original, options)?;
        let (repaired, signature) = apply(&plan, &original)?;
        let is_changed = !repaired.changes_since(&original.package).is_empty();
        let needs_repair = !original.findings.is_empty() && !original.spares_suspected;
        let strategy = plan.strategy().or(needs_repair.then_some(Strategy::Guard));
        let trial = likely.take_if(|it| it.patched.package.changes_since(&repaired).is_empty());
        let mut trial = trial.map_or_else(|| Trial::new(&original, repaired.clone()), Ok)?;
        // What the browser keeps out of private windows cannot be run in one.
        let mut run = run.as_mut().filter(|_| is_changed && strategy != Some(Strategy::Exclude));
        if let Some(run) = &mut run {
            original.explore_edits(run, &mut trial)?;
        }
        let run = run.as_deref();
        let mut verification = Verification::of(&original, trial, run, strategy)?;
        verification.reason = Some(reason);
        let is_whole = verification.stopped_in_private.is_empty()
            && verification.not_analysed.is_empty()
            && (run.is_none() || !verification.browsers.is_empty());
        let is_final = verification.problems.is_empty() && (is_whole || tried.len() + 1 == count);
        tried.push((verification, plan, repaired, signature, unguarded));
        if is_final {
            break;
        }
    }
    let faults = Vec::from_iter(tried.iter().filter_map(|(it, ..)| {
        Some((it.strategy?, it.problems.first().or(it.stopped_in_private.first())?.clone()))
    }));
    let best = tried.into_iter().min_by_key(|(it, ..)| {
        let is_unrun = it.browsers.is_empty();
        let doubts = it.stopped_in_private.len() + it.not_analysed.len();
        (it.outcome == Outcome::Failed, it.problems.len(), doubts, is_unrun)
    });
    let package = original.package.clone();
    let unchanged = Plan::new(original.browser);
    let legacy_notes = best.as_ref().map(|(_, plan, ..)| original.legacy_notes(plan, options));
    let could_stay_out = package.manifest().legacy().is_none()
        && original.not_analysed.is_empty()
        && does_nothing_but_record(&original.analysis.summary);
    if best.as_ref().is_some_and(|(it, ..)| it.is_for_one_browser()) {
        original.leave_other_browser();
    }
    let kept_keys = original.analysis.settings.join("`, `");
    let mut report = original.into_report(Job::Fix);
    report.notes.extend(legacy_notes.into_iter().flatten());
    let Some((verification, plan, repaired, signature, unguarded)) = best else {
        return Ok(Fix { report, repaired: package.clone(), original: package, plan: unchanged });
    };
    report.notes.extend(unguarded);
    for (strategy, fault) in faults.iter().filter(|(it, _)| Some(*it) != verification.strategy) {
        report
            .notes
            .push(format!("the {strategy} repair was tried too, and given up: {fault}").into());
    }
    let mut notes = Vec::from_iter(signature);
    if !verification.changed_files.is_empty() {
        if plan.strategy() == Some(Strategy::Session) && package.manifest().legacy().is_none() {
            let has_options = package.manifest().options_page().is_some();
            let kept = match (has_options, kept_keys.is_empty()) {
                (false, true) => "all that".to_owned(),
                (false, false) => {
                    format!("what a popup saves under `{kept_keys}` is kept; all else that")
                }
                (true, true) => "what the options page saves is kept; all else that".to_owned(),
                (true, false) => format!(
                    "what the options page saves is kept, and so is what a popup saves under `{kept_keys}`; all else that"
                ),
            };
            report.notes.push(format!("{kept} private windows change is forgotten").into());
        }
        if plan.strategy() == Some(Strategy::Exclude) {
            notes.push("the browser now keeps the extension out of private windows, so none of its features works there");
        } else if could_stay_out && !report.findings.is_empty() {
            notes.push("the extension does nothing for private windows but record, so `--strategy exclude` could keep it out of them instead");
        }
        notes.push("what earlier versions stored is still in users' profiles");
    }
    report.notes.extend(notes.into_iter().map(|note| note.to_owned().into()));
    Ok(Fix { report: report.with(verification), original: package, repaired, plan })
}
