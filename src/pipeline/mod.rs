//! The jobs, which are the library's public functions.

mod anonymize;
mod browsers;
mod choice;
mod confirm;
mod describe;
mod diff;
mod doctor;
mod edits;
mod examine;
mod explore;
mod explore_patch;
mod facts;
mod fix;
mod flows;
mod holder;
mod legacy;
mod network;
mod options;
mod outcome;
mod pattern;
mod pitfalls;
mod private_mode;
mod reach;
mod rewired;
mod run;
mod session_notes;
mod since;
mod threads;
mod trial;
mod verdict;
mod why;

use std::path::Path;

pub use self::anonymize::{anonymize, export_paths};
pub use self::doctor::{Prerequisite, doctor};
use self::examine::Examination;
pub(crate) use self::explore::Explored;
pub use self::fix::{Fix, fix};
pub use self::network::{compare_captures, network};
pub use self::options::{FailOn, Options};
pub(crate) use self::outcome::Verification;
use self::run::{Role, Run};
pub(crate) use self::since::Since;
use self::threads::on_large_stack;
use self::trial::Trial;
pub(crate) use self::verdict::Job;
pub use self::verdict::{Report, Verdict, write_baseline};
pub use self::why::why;
use crate::Error;
use crate::package::Package;

/// Analyses an XPI, ZIP, CRX or folder. It starts no browser and runs none of the extension's code.
///
/// ```
/// let report = incognify::check("corpus/visit-log/extension", &incognify::Options::default())?;
/// assert_eq!(report.findings()[0].file(), "background.js");
/// # Ok::<(), incognify::Error>(())
/// ```
pub fn check(input: impl AsRef<Path>, options: &Options) -> Result<Report, Error> {
    since::compared(input.as_ref(), options, |input, options| {
        on_large_stack(&options.limits, || {
            Ok(Examination::read(input, options)?.into_report(Job::Check))
        })
    })
}

/// Runs an extension in a real browser, and confirms what it keeps of private windows.
///
/// What only the analysis found is reported too, as suspected.
pub fn trace(input: impl AsRef<Path>, options: &Options) -> Result<Report, Error> {
    since::compared(input.as_ref(), options, trace_one)
}

fn trace_one(input: &Path, options: &Options) -> Result<Report, Error> {
    on_large_stack(&options.limits, || {
        let mut original = Examination::read(input, options)?;
        if !original.package.manifest().is_theme() {
            let mut run = Run::new(&original, options)?;
            original.trace_and_explore(&mut run, Job::Trace, None)?;
        }
        Ok(original.into_report(Job::Trace))
    })
}

/// Holds a patch, however it was made, to the test that [`fix`] holds its own to: the leaks are
/// gone, normal windows get all that they got before, and there is no new error.
pub fn verify(
    original: impl AsRef<Path>,
    patched: impl AsRef<Path>,
    options: &Options,
) -> Result<Report, Error> {
    let (original, patched_path) = (original.as_ref(), patched.as_ref());
    on_large_stack(&options.limits, || {
        let mut original = Examination::read(original, options)?;
        let patched = Package::read(patched_path, options.limits)?;
        let mut run = Run::for_patch(&original, options)?.unrecorded();
        let mut trial = Trial::new(&original, patched)?;
        run.test_patch(&original, &mut trial);
        original.trace_and_explore(&mut run, Job::Verify, Some(&mut trial))?;
        original.explore_patch(&mut run, &mut trial)?;
        original.explore_edits(&mut run, &mut trial)?;
        let stays_out = trial.only_stays_out(&original);
        if stays_out {
            original.note("the patch keeps the extension out of private windows, where it does nothing but record, so there is no run to compare");
        }
        let verification = Verification::of(&original, trial, (!stays_out).then_some(&run), None)?;
        if verification.is_for_one_browser() {
            original.leave_other_browser();
        }
        Ok(original.into_report(Job::Verify).with(verification))
    })
}

/// Ends the browsers that jobs have started, and removes their profiles. For a signal handler.
pub fn interrupt() {
    crate::browser::abort_all();
}
