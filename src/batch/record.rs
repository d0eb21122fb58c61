//! One line of `results.jsonl`. `docs/batch.md` describes it.

use std::path::Path;

use incognify::schema::{self, Finding, Leak, Pattern, Remark, Repair, SystemCalls};
use incognify::{Browser, Report, Rule, Status, Traffic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Failure, Kind};

pub(super) const SCHEMA: u32 = schema::VERSION;

/// The result for one package.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Result")]
pub(crate) struct Record {
    schema: u32,
    pub(crate) input: String,
    pub(super) sha256: Option<String>,
    #[serde(flatten)]
    pub(crate) facts: Facts,
    /// Why the verdict is `error`.
    pub(super) error: Option<Failure>,
    /// Why it went to a browser, if it did.
    pub(super) selected: Option<Selection>,
    /// Why the facts are the analysis's alone, although it went to a browser.
    pub(super) browser_error: Option<Failure>,
}

/// What a job found. The values are those of the JSON report.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Facts {
    /// Only `clean` says that the package itself has no breach. `repaired` says that of its repair.
    pub(crate) verdict: Verdict,
    /// Whether its breaches are all of a kind that `--fail-on` lets pass.
    pub(super) tolerated: bool,
    pub(crate) name: Option<String>,
    pub(crate) version: Option<String>,
    /// What all versions of the extension have in common: its id or key, or else its name.
    pub(crate) extension: Option<String>,
    pub(super) browser: Option<Browser>,
    pub(super) browser_run: Option<String>,
    pub(super) tests_private_mode: Option<bool>,
    /// A theme has none, and so needs no browser.
    #[serde(skip)]
    pub(super) has_scripts: bool,
    pub(super) system_calls: Option<SystemCalls>,
    pub(crate) repair: Option<Repair>,
    /// The worst first.
    pub(crate) findings: Vec<Finding>,
    pub(super) not_analysed: Vec<Remark>,
    pub(super) patterns: Vec<Pattern>,
    pub(super) leaks: Vec<Leak>,
    pub(crate) files: Files,
}

/// Paths from the output folder, or in the portal's API, addresses.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Files {
    pub(crate) json: Option<String>,
    pub(crate) html: Option<String>,
    pub(crate) diff: Option<String>,
    pub(crate) repaired: Option<String>,
    /// What exploring found, to replay.
    pub(crate) scenario: Option<String>,
}

/// In the order in which they need a look.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "ResultVerdict")]
pub(crate) enum Verdict {
    Breach,
    Repaired,
    NotAnalysed,
    Clean,
    #[default]
    Error,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(super) enum Selection {
    /// The analysis found a breach, or could not rule one out.
    Flagged,
    /// The analysis found it clean, and the lot fell on it.
    Sampled,
}

impl Record {
    pub(super) fn new(
        input: &Path,
        sha256: Option<String>,
        answer: Result<Facts, Failure>,
    ) -> Self {
        Self {
            schema: SCHEMA,
            input: input.display().to_string(),
            sha256,
            error: answer.as_ref().err().cloned(),
            facts: answer.unwrap_or_default(),
            selected: None,
            browser_error: None,
        }
    }

    /// A browser run that was asked for and failed is no pass. What the analysis found stays.
    pub(super) fn fail_in_browser(&mut self, failure: Failure) {
        if self.facts.verdict == Verdict::Clean {
            let message = format!("the browser run failed: {}", failure.message);
            self.facts.not_analysed.push(message.into());
            self.facts.verdict = Verdict::NotAnalysed;
            // Those reports say "clean".
            self.facts.files = Files::default();
        }
        self.browser_error = Some(failure);
    }

    /// Of the analysis, or else of the browser run.
    pub(crate) fn failure(&self) -> Option<Kind> {
        self.error.as_ref().or(self.browser_error.as_ref()).map(|failure| failure.kind)
    }
}

impl Facts {
    pub(super) fn of_report(report: &Report) -> Self {
        let mut document = schema::Report::of(&[report]);
        let input = document.inputs.remove(0);
        document.findings.iter_mut().for_each(|it| it.input = None);
        document.not_analysed.iter_mut().for_each(|it| it.input = None);
        let verdict = input.verdict.into();
        Self {
            verdict,
            tolerated: verdict == Verdict::Breach && input.exit_code != 1,
            name: input.name,
            version: input.version,
            extension: input.extension,
            browser: Some(input.browser),
            browser_run: input.browser_run,
            tests_private_mode: Some(report.tests_for_private_mode()),
            has_scripts: input.scripts > 0,
            system_calls: input.system_calls,
            repair: input.repair,
            findings: document.findings,
            not_analysed: document.not_analysed,
            patterns: document.patterns.into_iter().map(Pattern::in_brief).collect(),
            ..Self::default()
        }
    }

    pub(super) fn of_traffic(traffic: &Traffic) -> Self {
        let schema::Traffic { inputs: [input], leaks, .. } = schema::Traffic::of(traffic);
        Self {
            verdict: input.verdict.into(),
            browser_run: input.browser_run,
            leaks: leaks.into_iter().map(Leak::in_brief).collect(),
            ..Self::default()
        }
    }

    /// What a package stores is not what `network` asks.
    pub(super) fn only_of_sending(mut self) -> Self {
        self.findings.retain(|finding| finding.rule == Rule::Sent);
        if self.findings.is_empty() {
            let is_whole = self.not_analysed.is_empty();
            self.verdict = if is_whole { Verdict::Clean } else { Verdict::NotAnalysed };
        }
        self
    }

    /// A send that the scenario did not reach is still suspected.
    pub(super) fn add_traffic(&mut self, traffic: Self) {
        self.verdict = self.verdict.min(traffic.verdict);
        self.tolerated &= traffic.leaks.is_empty();
        self.browser_run = traffic.browser_run;
        if !traffic.leaks.is_empty() || self.findings.is_empty() {
            self.files = traffic.files;
        }
        self.leaks = traffic.leaks;
    }

    pub(super) fn is_flagged(&self) -> bool {
        self.verdict != Verdict::Clean
    }

    pub(crate) fn confirmed(&self) -> usize {
        self.findings.iter().filter(|it| it.status == Status::Confirmed).count() + self.leaks.len()
    }
}

impl From<incognify::Verdict> for Verdict {
    fn from(verdict: incognify::Verdict) -> Self {
        match verdict {
            incognify::Verdict::Clean => Self::Clean,
            incognify::Verdict::Repaired => Self::Repaired,
            incognify::Verdict::Breach => Self::Breach,
            _ => Self::NotAnalysed,
        }
    }
}

impl Files {
    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Self { json, html, diff, repaired, scenario } = self;
        [json, html, diff, repaired, scenario].into_iter().flatten()
    }
}

/// The name that a value has in JSON.
pub(super) fn word(value: impl Serialize) -> String {
    match serde_json::to_value(value).unwrap_or_default() {
        Value::Null => String::new(),
        Value::String(word) => word,
        other => other.to_string(),
    }
}
