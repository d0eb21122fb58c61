//! What the API takes and gives. Its OpenAPI description is generated from these, comments included.

use incognify::schema::{self, Finding};
use incognify::{Outcome, Trigger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::batch::{Record, Verdict};

/// What this portal does, and its limits.
#[derive(Serialize, JsonSchema)]
pub(super) struct Service {
    pub(super) version: &'static str,
    /// Whether uploads are run, so that repairs are verified.
    pub(super) runs_browser: bool,
    pub(super) max_bytes: u64,
    /// How long a finished job is kept.
    pub(super) keep_seconds: u64,
    /// Whether an operator's token is set.
    pub(super) has_operator: bool,
    /// Whether this request has that token.
    pub(super) is_operator: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Job {
    #[serde(flatten)]
    pub(super) progress: Progress,
    /// A line of a batch's results, once the job is done.
    pub(super) result: Option<Record>,
    /// Against the last upload of the same extension that this client may see.
    pub(super) comparison: Option<Comparison>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Progress {
    /// 128 random bits.
    pub(super) id: String,
    /// The file's name.
    pub(super) name: String,
    pub(super) size: i64,
    pub(super) state: State,
    /// While queued, how many jobs wait before it.
    pub(super) ahead: Option<usize>,
    /// While running, a phrase for people.
    pub(super) step: Option<String>,
    /// In seconds since 1970.
    pub(super) created: i64,
    /// Once done, when it is deleted.
    pub(super) expires: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum State {
    Queued,
    Running,
    Done,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Comparison {
    /// The id of the earlier job.
    pub(super) job: String,
    pub(super) version: Option<String>,
    pub(super) added: Vec<Finding>,
    pub(super) removed: Vec<Finding>,
}

/// The newest first.
#[derive(Serialize, JsonSchema)]
pub(super) struct Jobs {
    pub(super) jobs: Vec<Listed>,
    /// If there are more, the value of `before` that gives them.
    pub(super) next: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Listed {
    #[serde(flatten)]
    pub(super) progress: Progress,
    /// Once the job is done.
    pub(super) result: Option<Outline>,
}

/// A result in brief.
#[derive(Serialize, JsonSchema)]
pub(super) struct Outline {
    pub(super) verdict: Verdict,
    /// From the manifest.
    name: Option<String>,
    version: Option<String>,
    findings: usize,
    confirmed: usize,
    /// The worst of any finding's.
    pub(super) trigger: Option<Trigger>,
    /// Of the repair.
    outcome: Option<Outcome>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Filter {
    /// A part of the file's name, or of the extension's name or id, in either case.
    pub(super) name: Option<String>,
    pub(super) state: Option<State>,
    pub(super) verdict: Option<Verdict>,
    /// Only jobs with a finding that has this trigger or a worse one.
    pub(super) trigger: Option<Trigger>,
    /// The `next` of an earlier answer.
    pub(super) before: Option<i64>,
    /// At most 1000, and by default 100.
    pub(super) limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Refusal")]
pub(super) struct RefusalBody {
    pub(super) error: Reason,
}

/// Why not, and what to do.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub(super) struct Reason {
    pub(super) message: String,
    pub(super) help: Option<String>,
}

impl Outline {
    pub(super) fn of(Record { facts, .. }: Record) -> Self {
        Self {
            verdict: facts.verdict,
            findings: facts.findings.len(),
            confirmed: facts.confirmed(),
            trigger: facts.findings.iter().filter_map(|it| Some(it.flow.as_ref()?.trigger)).min(),
            outcome: facts.repair.map(|it| it.outcome),
            name: facts.name,
            version: facts.version,
        }
    }
}

impl Comparison {
    /// Marks the findings of `result` as new or not. `None` if either has findings with no flows.
    pub(super) fn of(result: &mut Record, job: String, earlier: &Record) -> Option<Self> {
        let findings = &mut result.facts.findings;
        let removed = schema::compare(&earlier.facts.findings, findings)?;
        Some(Self {
            job,
            version: earlier.facts.version.clone(),
            added: findings.iter().filter(|it| it.new == Some(true)).cloned().collect(),
            removed: removed.into_iter().cloned().collect(),
        })
    }
}
