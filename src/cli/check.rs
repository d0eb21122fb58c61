//! The `check` command.

use std::path::PathBuf;

use clap::Args;

use super::flags::{self, Common, Earlier};
use super::{FAILURE, Failure, console, show, target};

#[derive(Debug, Args)]
#[command(mut_args = flags::hiding(&[flags::RUNS, flags::EXPLORING]))]
pub(super) struct Check {
    /// XPI, ZIP or CRX files, or folders
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Record the findings as a baseline, and exit with 0
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    earlier: Earlier,
}

impl Check {
    /// A bad input is reported, the others are still checked, and the exit code remembers.
    pub(super) fn run(&self) -> Result<u8, Failure> {
        self.write_baseline.iter().try_for_each(|path| target::try_file(path))?;
        if self.earlier.since.is_some() && self.inputs.len() > 1 {
            let message = "--since compares one package with its earlier version";
            return Err(Failure::with_help(message, "run `check` once for each"));
        }
        let mut options = self.common.options();
        options.since.clone_from(&self.earlier.since);
        let results = self.inputs.iter().map(|input| incognify::check(input, &options));
        let logged =
            results.filter_map(|it| it.map_err(|error| console::log_failure(&error.into())).ok());
        let reports: Vec<_> = logged.collect();
        let code = if reports.is_empty() { FAILURE } else { show(&reports, self.common.format)? };
        match &self.write_baseline {
            _ if reports.len() < self.inputs.len() => Ok(FAILURE),
            Some(path) if code != FAILURE => {
                Ok(incognify::write_baseline(&reports, path).map(|()| 0)?)
            }
            _ => Ok(code),
        }
    }
}
