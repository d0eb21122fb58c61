//! The result of a job on one package.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Explored, FailOn, Since, Verification};
use crate::finding::{Accepted, Finding, Note, Outcome, Pattern, Status, SystemCalls};
use crate::ignore::Baseline;
use crate::package::{Package, disk};
use crate::platform::Browser;
use crate::{Error, ErrorKind};

/// What a job found in one package. [`render`](crate::render) writes it out.
#[derive(Debug)]
pub struct Report {
    pub(crate) job: Job,
    pub(crate) input: PathBuf,
    pub(crate) browser: Browser,
    /// `None` if no browser was run.
    pub(crate) browser_version: Option<String>,
    pub(crate) scripts: usize,
    /// The files that the findings point into.
    pub(crate) sources: Package,
    pub(crate) findings: Vec<Finding>,
    pub(crate) patterns: Vec<Pattern>,
    /// `None` if none were recorded.
    pub(crate) system_calls: Option<SystemCalls>,
    /// `None` if the input resolver did not run.
    pub(crate) explored: Option<Explored>,
    pub(crate) accepted: Vec<Accepted>,
    pub(crate) notes: Vec<Note>,
    pub(crate) not_analysed: Vec<Note>,
    pub(crate) verification: Option<Verification>,
    /// What the package's own configuration and comments have turned off, as sentences.
    pub(crate) own_exemptions: Vec<String>,
    pub(crate) since: Option<Since>,
    pub(crate) fail_on: FailOn,
}

/// The answer in one word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// No breach was found, and all the code was analysed.
    Clean,
    /// After a repair, no breach is known to be left. [`Report::outcome`] says how that is known.
    Repaired,
    /// There is a breach; or after a repair, one may be left, or verification failed.
    Breach,
    /// No breach was found, but one could hide in code that was not analysed.
    NotAnalysed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Command")]
pub(crate) enum Job {
    Check,
    Trace,
    Fix,
    Verify,
}

impl Report {
    /// The package that it is about.
    pub fn input(&self) -> &Path {
        &self.input
    }

    /// The breaches, in order of file and line. After a repair, those of the original.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The answer in one word.
    pub fn verdict(&self) -> Verdict {
        let is_covered = self.not_analysed.is_empty();
        match &self.verification {
            Some(it) if !it.holds() => Verdict::Breach,
            _ if self.findings.is_empty() && !is_covered => Verdict::NotAnalysed,
            Some(_) if !is_covered => Verdict::Breach,
            Some(it) if !it.changed_files.is_empty() => Verdict::Repaired,
            _ if self.findings.is_empty() => Verdict::Clean,
            _ => Verdict::Breach,
        }
    }

    /// What the repair or patch achieved as a whole. `None` if there was none.
    pub fn outcome(&self) -> Option<Outcome> {
        self.verification.as_ref().map(|verification| verification.outcome)
    }

    /// As the verdict's, but a breach fails only if [`Options::fail_on`](crate::Options::fail_on)
    /// counts it and the version in [`Options::since`](crate::Options::since) did not have it.
    pub fn exit_code(&self) -> u8 {
        let is_tolerated = match &self.verification {
            None => !self.findings.iter().any(|it| self.fails_on(it)),
            Some(it) => {
                it.outcome == Outcome::Left
                    && self.not_analysed.is_empty()
                    && it.worst_left.is_some_and(|trigger| !self.fail_on.counts(trigger))
            }
        };
        match self.verdict() {
            Verdict::Breach if is_tolerated && self.not_analysed.is_empty() => 0,
            Verdict::Breach if is_tolerated => Verdict::NotAnalysed.exit_code(),
            verdict => verdict.exit_code(),
        }
    }

    pub(crate) fn fails_on(&self, finding: &Finding) -> bool {
        finding.is_new != Some(false) && self.fail_on.counts(finding.trigger())
    }

    /// The worst first.
    pub(crate) fn ranked(&self) -> Vec<&Finding> {
        let mut findings = Vec::from_iter(&self.findings);
        findings.sort_by_key(|it| it.rank());
        findings
    }

    pub(super) fn with(mut self, mut verification: Verification) -> Self {
        for finding in &mut self.findings {
            let ids = [&finding.id, &finding.sink_id];
            finding.repair = match ids.into_iter().find_map(|id| verification.outcomes.get(id)) {
                Some(Outcome::Verified) if finding.status == Status::Suspected => {
                    Some(Outcome::NotExercised)
                }
                outcome => outcome.copied(),
            };
        }
        let outcomes = self.findings.iter().filter_map(|it| it.repair);
        verification.verified = outcomes.clone().filter(|it| *it == Outcome::Verified).count();
        verification.outcome = outcomes.fold(verification.outcome, Outcome::max);
        self.not_analysed = std::mem::take(&mut verification.not_analysed);
        self.notes.extend(verification.notes.drain(..).map(Into::into));
        Self { verification: Some(verification), ..self }
    }

    pub(super) fn require_analysed(&self) -> Result<(), Error> {
        if self.verdict() != Verdict::NotAnalysed {
            return Ok(());
        }
        let error = Error::new(
            ErrorKind::Repair,
            "nothing was written, since some code could not be analysed",
        );
        Err(error.in_file(&self.input))
    }
}

/// Records the findings of `reports`, for [`Options::baseline`](crate::Options::baseline) to accept.
pub fn write_baseline<'r>(
    reports: impl IntoIterator<Item = &'r Report>,
    path: impl AsRef<Path>,
) -> Result<(), Error> {
    let baseline = Baseline::of(reports.into_iter().flat_map(Report::findings));
    disk::write_file(path.as_ref(), baseline.to_json().as_bytes())
}

impl Verdict {
    /// The exit code of the command line: 0, 1 or 2.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Clean | Self::Repaired => 0,
            Self::Breach => 1,
            Self::NotAnalysed => 2,
        }
    }
}
