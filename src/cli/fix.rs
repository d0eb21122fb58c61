//! The `fix` command.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use incognify::{Options, Outcome, Verdict};

use super::explore::Saving;
use super::flags::{Common, Repairing};
use super::patterns::Patterns;
use super::{Failure, console, interrupt, run_job, target};

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("result").required(true).multiple(true))]
pub(super) struct Fix {
    /// An XPI, ZIP or CRX file, or a folder
    input: PathBuf,
    /// Write the repaired package here: an archive, or a folder if it ends in `/`
    #[arg(short, long, value_name = "OUT", group = "result")]
    output: Option<PathBuf>,
    /// Print the change as a unified diff, and write no package
    #[arg(long, group = "result", conflicts_with = "in_place")]
    diff: bool,
    /// Edit the input, which must be a folder
    #[arg(long, group = "result", conflicts_with = "output")]
    in_place: bool,
    /// Write the repairs chosen to a file, for --plan
    #[arg(long, value_name = "FILE", group = "result")]
    save_plan: Option<PathBuf>,
    /// Apply a saved plan, with no browser
    #[arg(long, value_name = "FILE", conflicts_with_all = ["strategy", "user_switch", "only_confirmed"])]
    plan: Option<PathBuf>,
    #[command(flatten)]
    repairing: Repairing,
    /// Skip tracing and verifying
    #[arg(long, conflicts_with = "only_confirmed")]
    no_browser: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    patterns: Patterns,
}

impl Fix {
    pub(super) fn run(&self) -> Result<u8, Failure> {
        self.try_targets()?;
        let fix = run_job(self.options(), |options| incognify::fix(&self.input, options))?;
        self.write(&fix)?;
        let render = |format| incognify::render([fix.report()], format);
        if self.diff {
            console::print_diff(&fix)?;
            console::log_report(self.common.format, render);
        } else {
            console::print_report(self.common.format, render)?;
        }
        Ok(fix.report().exit_code())
    }

    fn options(&self) -> Options {
        let mut options = self.common.options();
        self.patterns.apply(&mut options);
        self.repairing.apply(&mut options);
        options.plan.clone_from(&self.plan);
        options.no_browser = self.no_browser;
        options
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|_| !self.diff)
    }

    fn try_targets(&self) -> Result<(), Failure> {
        if let Some(output) = self.output() {
            incognify::Fix::check_output(&self.input, output)?;
            match output.parent() {
                // An empty folder, which is replaced by one that is made beside it.
                Some(parent) if output.is_dir() => target::try_folder(parent)?,
                _ => target::try_file(output)?,
            }
        }
        if self.in_place && self.input.is_dir() {
            target::try_folder(&self.input)?;
        } else if self.in_place && self.input.exists() {
            if !["manifest.json", "install.rdf"].iter().any(|name| self.input.ends_with(name)) {
                return Err(Failure::with_help(
                    format!("{}: only a folder can be edited in place", self.input.display()),
                    "use -o to write a repaired archive",
                ));
            }
            target::try_folder(self.input.parent().unwrap_or(&self.input))?;
        }
        self.save_plan.iter().try_for_each(|path| target::try_file(path))?;
        self.patterns.try_targets()
    }

    fn write(&self, fix: &incognify::Fix) -> Result<(), Failure> {
        let _whole = interrupt::postpone();
        let report = fix.report();
        if report.verdict() != Verdict::NotAnalysed {
            self.output().iter().try_for_each(|output| fix.write(output))?;
            if self.in_place && report.outcome() == Some(Outcome::Failed) {
                console::log("The folder is left as it was, since verification failed.\n");
            } else if self.in_place {
                fix.write_in_place()?;
            }
            self.save_plan.iter().try_for_each(|path| fix.save_plan(path))?;
        }
        self.patterns.write(report)?;
        self.saving.save(report, self.output())
    }
}
