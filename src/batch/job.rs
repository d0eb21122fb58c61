//! What the child process does: one job on one package, into a folder of its own.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use incognify::{Browser, Format, Options, Outcome, Report, Verdict};
use serde::{Deserialize, Serialize};

use super::record::{Facts, Files};
use super::{Failure, Kind, child};

/// Where the child leaves a `Result<Facts, Failure>`.
pub(super) const ANSWER: &str = "answer.json";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Job {
    #[default]
    Check,
    Trace,
    Fix,
    Network,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    pub(super) job: Job,
    pub(super) with_browser: bool,
    /// Otherwise a package with nothing to show gets no page.
    pub(super) always_a_page: bool,
    /// What the files are written to.
    pub(super) folder: PathBuf,
}

impl Job {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Trace => "trace",
            Self::Fix => "fix",
            Self::Network => "network",
        }
    }
}

/// Why a job gives no facts.
enum Setback {
    /// This is the package's answer.
    Package(Failure),
    /// The output cannot be written, which ends the run.
    Unwritable(Failure),
}

impl From<incognify::Error> for Setback {
    fn from(error: incognify::Error) -> Self {
        Self::Package(error.into())
    }
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self::Unwritable(failure)
    }
}

impl Task {
    /// Fails only if the answer cannot be written.
    pub(crate) fn perform(&self, input: &Path, mut options: Options) -> Result<(), Failure> {
        options.no_browser = !self.with_browser;
        options.network |= self.job == Job::Network && !self.with_browser;
        // A parent that no longer listens is about to end this process.
        options.on_progress(|step| drop(writeln!(io::stderr(), "{}{step}", child::STEP)));
        let answer = match self.run(input, &options) {
            Ok(facts) => Ok(facts),
            Err(Setback::Unwritable(failure)) => return Err(failure),
            // The answer is for every package with this content, whatever its name.
            Err(Setback::Package(failure)) => Err(Failure {
                message: failure.message.replace(&format!("{}: ", input.display()), ""),
                ..failure
            }),
        };
        self.write(ANSWER, serde_json::to_string(&answer).unwrap_or_default()).map(drop)
    }

    fn run(&self, input: &Path, options: &Options) -> Result<Facts, Setback> {
        Ok(match self.job {
            Job::Check => self.facts(&incognify::check(input, options)?)?,
            Job::Trace => self.facts(&incognify::trace(input, options)?)?,
            Job::Fix => self.fix(input, options)?,
            Job::Network if self.with_browser => {
                let traffic = incognify::network(input, options)?;
                self.keep(Facts::of_traffic(&traffic), |format| traffic.render(format))?
            }
            Job::Network => self.facts(&incognify::check(input, options)?)?.only_of_sending(),
        })
    }

    fn fix(&self, input: &Path, options: &Options) -> Result<Facts, Setback> {
        let fix = incognify::fix(input, options)?;
        let mut facts = self.facts(fix.report())?;
        if self.with_browser && facts.browser_run.is_none() && facts.has_scripts {
            let message = "no browser here can run it in a private window";
            return Err(Setback::Package(Failure::new(Kind::NoBrowser, message)));
        }
        let diff = fix.exact_diff();
        if diff.is_empty() || fix.report().verdict() == Verdict::NotAnalysed {
            return Ok(facts);
        }
        facts.files.diff = Some(self.write("changes.diff", &diff)?);
        // A package that failed verification must not be taken for a repaired one.
        if fix.report().outcome() != Some(Outcome::Failed) {
            let name = if facts.browser == Some(Browser::Chromium) {
                "repaired.zip"
            } else {
                "repaired.xpi"
            };
            match fix.write(self.folder.join(name)).map_err(Failure::from) {
                Ok(()) => facts.files.repaired = Some(name.to_owned()),
                Err(failure) if failure.message.contains(name) => return Err(failure.into()),
                // One that names no file is about the package.
                Err(failure) => return Err(Setback::Package(failure)),
            }
        }
        Ok(facts)
    }

    fn facts(&self, report: &Report) -> Result<Facts, Failure> {
        let mut facts =
            self.keep(Facts::of_report(report), |format| incognify::render([report], format))?;
        let scenario = report.scenario().map(|text| self.write("scenario.toml", text));
        facts.files.scenario = scenario.transpose()?;
        Ok(facts)
    }

    /// Writes the reports.
    fn keep(&self, facts: Facts, render: impl Fn(Format) -> String) -> Result<Facts, Failure> {
        let json = render(Format::Json);
        let page = (self.always_a_page || facts.is_flagged()).then(|| render(Format::Html));
        let files = Files {
            json: Some(self.write("report.json", &json)?),
            html: page.map(|page| self.write("report.html", &page)).transpose()?,
            ..Files::default()
        };
        Ok(Facts { files, ..facts })
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<String, Failure> {
        let file = self.folder.join(name);
        fs::write(&file, content).map_err(Failure::unwritable(&file))?;
        Ok(name.to_owned())
    }
}
