//! One line of `results.jsonl`. `docs/batch.md` describes it.

use std::path::Path;

use incognify::Rule;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Failure, Kind};

pub(super) const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    schema: u32,
    pub(super) input: String,
    pub(super) sha256: Option<String>,
    #[serde(flatten)]
    pub(super) facts: Facts,
    /// Why the verdict is `error`.
    pub(super) error: Option<Failure>,
    /// Why it went to a browser, if it did.
    pub(super) selected: Option<Selection>,
    /// Why the facts are the analysis's alone, although it went to a browser.
    pub(super) browser_error: Option<Failure>,
}

/// What a job found. The values are those of the JSON report.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Facts {
    pub(super) verdict: Verdict,
    pub(super) name: Option<String>,
    pub(super) version: Option<String>,
    pub(super) browser: Value,
    pub(super) browser_run: Option<String>,
    pub(super) tests_private_mode: Option<bool>,
    /// A theme has none, and so needs no browser.
    #[serde(skip)]
    pub(super) has_scripts: bool,
    pub(super) system_calls: Value,
    pub(super) repair: Value,
    pub(super) findings: Vec<Value>,
    pub(super) not_analysed: Vec<Value>,
    pub(super) patterns: Vec<Value>,
    pub(super) leaks: Vec<Value>,
    pub(super) files: Files,
}

/// Relative to the output folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Files {
    pub(super) json: Option<String>,
    pub(super) html: Option<String>,
    pub(super) diff: Option<String>,
    pub(super) repaired: Option<String>,
    /// What exploring found, to replay.
    pub(super) scenario: Option<String>,
}

/// In the order in which they need a look.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Verdict {
    Breach,
    Repaired,
    NotAnalysed,
    Clean,
    #[default]
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
            self.facts.not_analysed.push(serde_json::json!({ "message": message }));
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
    /// From a JSON report on one package.
    pub(super) fn of_report(mut report: Value) -> Self {
        let mut about = report["inputs"][0].take();
        let mut list = |name: &str| {
            let mut items = Vec::<Value>::deserialize(report[name].take()).unwrap_or_default();
            for item in items.iter_mut().filter_map(Value::as_object_mut) {
                // A pattern's graph and a leak's bytes are large, and stay in the report.
                item.retain(|field, _| !matches!(&**field, "input" | "graph" | "aligned"));
            }
            items
        };
        Self {
            verdict: Verdict::deserialize(&about["verdict"]).unwrap_or_default(),
            browser: about["browser"].take(),
            browser_run: about["browser_run"].as_str().map(str::to_owned),
            has_scripts: about["scripts"] != 0,
            system_calls: about["system_calls"].take(),
            repair: about["repair"].take(),
            findings: list("findings"),
            not_analysed: list("not_analysed"),
            patterns: list("patterns"),
            leaks: list("leaks"),
            ..Self::default()
        }
    }

    /// What a package stores is not what `network` asks.
    pub(super) fn only_of_sending(mut self) -> Self {
        self.findings.retain(|finding| finding["rule"] == Rule::Sent.name());
        if self.findings.is_empty() {
            let is_whole = self.not_analysed.is_empty();
            self.verdict = if is_whole { Verdict::Clean } else { Verdict::NotAnalysed };
        }
        self
    }

    /// A send that the scenario did not reach is still suspected.
    pub(super) fn add_traffic(&mut self, traffic: Self) {
        self.verdict = self.verdict.min(traffic.verdict);
        self.browser_run = traffic.browser_run;
        if !traffic.leaks.is_empty() || self.findings.is_empty() {
            self.files = traffic.files;
        }
        self.leaks = traffic.leaks;
    }

    pub(super) fn is_flagged(&self) -> bool {
        self.verdict != Verdict::Clean
    }

    pub(super) fn confirmed(&self) -> usize {
        self.findings.iter().filter(|it| it["status"] == "confirmed").count() + self.leaks.len()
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
