//! The `trace` and `verify` commands.

use std::path::PathBuf;

use clap::Args;

use super::explore::{Saving, needs_explore};
use super::flags::{Common, Earlier};
use super::patterns::Patterns;
use super::{Failure, interrupt, run_job, show};

#[derive(Debug, Args)]
#[command(mut_args = needs_explore)]
pub(super) struct Trace {
    /// An XPI, ZIP or CRX file, or a folder
    input: PathBuf,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    earlier: Earlier,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    patterns: Patterns,
}

#[derive(Debug, Args)]
#[command(mut_args = needs_explore)]
pub(super) struct Verify {
    /// The package as it was: an XPI, ZIP or CRX file, or a folder
    original: PathBuf,
    /// The package with the patch, in any of those forms
    patched: PathBuf,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    saving: Saving,
}

impl Trace {
    pub(super) fn run(&self) -> Result<u8, Failure> {
        self.patterns.try_targets()?;
        let mut options = self.common.options();
        self.patterns.apply(&mut options);
        options.since.clone_from(&self.earlier.since);
        let report = run_job(options, |options| incognify::trace(&self.input, options))?;
        {
            let _whole = interrupt::postpone();
            self.patterns.write(&report)?;
            self.saving.save(&report, None)?;
        }
        show(&[report], self.common.format)
    }
}

impl Verify {
    pub(super) fn run(&self) -> Result<u8, Failure> {
        let report = run_job(self.common.options(), |options| {
            incognify::verify(&self.original, &self.patched, options)
        })?;
        {
            let _whole = interrupt::postpone();
            self.saving.save(&report, None)?;
        }
        show(&[report], self.common.format)
    }
}
