//! The report of `check`, `trace`, `fix` and `verify`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::finding::{
    self, Attribution, Diagram, Evidence, Flow, Note, Place, ReachKind, Signature, Site, Store,
    SystemCalls, pair,
};
use crate::pipeline::{Explored, Job, Verification};
use crate::{Browser, Category, Outcome, Rule, Status, Strategy, Verdict};

/// What `check`, `trace`, `fix` and `verify` print with `--format json`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    schema: u32,
    pub inputs: Vec<Input>,
    /// For each input, the worst first. After `fix` or `verify`, those of the original.
    pub findings: Vec<Finding>,
    pub patterns: Vec<Pattern>,
    accepted: Vec<Finding>,
    /// With `--since`, the findings that only the earlier version has.
    #[serde(default)]
    removed: Vec<Finding>,
    /// What a leak could hide in.
    pub not_analysed: Vec<Remark>,
    /// What is no breach.
    notes: Vec<Remark>,
}

/// One package.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Input {
    path: String,
    command: Job,
    pub verdict: Verdict,
    /// Under `--fail-on` and `--since`, a breach may have the code 0.
    #[serde(default)]
    pub exit_code: u8,
    pub name: Option<String>,
    pub version: Option<String>,
    /// What all versions of the extension have in common: its id or key, or else its name.
    pub extension: Option<String>,
    pub browser: Browser,
    /// The browser's version, if one was run.
    pub browser_run: Option<String>,
    pub scripts: usize,
    pub system_calls: Option<SystemCalls>,
    exploration: Option<Explored>,
    pub repair: Option<Repair>,
    /// What the package's own configuration and comments have turned off.
    #[serde(default)]
    own_exemptions: Vec<String>,
    /// The path of the earlier version that it was compared with.
    since: Option<String>,
}

/// One flow of private data: a source, a key and a sink.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Stays the same when lines move, code is minified or files are renamed.
    pub id: String,
    /// The same for all flows through one call. Where there is none, `id` is the call's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sink_id: Option<String>,
    pub rule: Rule,
    pub status: Status,
    #[serde(flatten)]
    pub sink: Place,
    /// The sink in the author's source, where a source map ships.
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<Place>,
    pub message: String,
    store: Store,
    /// `None` in a result that was stored with one finding for each sink.
    #[serde(flatten)]
    pub flow: Option<Flow>,
    /// Whether the earlier version lacks it, if there was a comparison.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
    pub category: Category,
    /// The steps from the source.
    path: Vec<Remark>,
    /// Why a test for private mode that is there does not work.
    #[serde(skip_serializing_if = "Option::is_none")]
    futile_guard: Option<String>,
    evidence: Vec<Evidence>,
    /// Why a browser run left it suspected.
    #[serde(skip_serializing_if = "Option::is_none")]
    reach: Option<Reach>,
    /// The ids of its breach patterns.
    patterns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<Outcome>,
    /// Why it is accepted, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The path of its package. A line of a batch names that once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
}

/// A message, with a place if it has one.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Remark {
    #[serde(flatten)]
    place: Option<Place>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
struct Reach {
    kind: ReachKind,
    /// Where the runs turned away.
    #[serde(flatten)]
    place: Option<Place>,
    message: String,
}

/// A way in which private data came to be kept.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Pattern {
    pub id: String,
    /// Null for one that is in no library.
    pub name: Option<String>,
    category: Category,
    status: Status,
    store: Store,
    sites: BTreeSet<Site>,
    /// Relative to the profile.
    files: BTreeSet<String>,
    attributed_by: Option<Attribution>,
    /// A line of a batch leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    graph: Option<Diagram>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<String>,
}

/// What a repair or a patch achieved.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    pub strategy: Option<Strategy>,
    /// Why that strategy was taken.
    reason: Option<String>,
    /// The worst of any finding's.
    pub outcome: Outcome,
    /// How many findings are verified.
    #[serde(default)]
    verified: usize,
    /// Those that it was compared in, with their versions.
    #[serde(default)]
    browsers: Vec<String>,
    problems: Vec<String>,
    #[serde(default)]
    untested: Vec<String>,
    stopped_in_private: Vec<String>,
    changed_files: Vec<String>,
}

impl Report {
    pub fn of(reports: &[&crate::Report]) -> Self {
        let (inputs, findings, patterns, accepted, removed, not_analysed, notes) =
            Default::default();
        let mut all = Self {
            schema: super::VERSION,
            inputs,
            findings,
            patterns,
            accepted,
            removed,
            not_analysed,
            notes,
        };
        for report in reports {
            let input = Some(report.input.display().to_string());
            let finding = |it| Finding { input: input.clone(), ..Finding::from(it) };
            let remark = |it| Remark { input: input.clone(), ..Remark::from(it) };
            all.inputs.push(Input::of(report));
            all.findings.extend(report.ranked().into_iter().map(finding));
            all.patterns.extend(report.patterns.iter().map(|it| Pattern::of(it, input.clone())));
            let accepted = report.accepted.iter();
            all.accepted.extend(
                accepted
                    .map(|it| Finding { reason: Some(it.reason.clone()), ..finding(&it.finding) }),
            );
            all.removed.extend(report.since.iter().flat_map(|it| &it.removed).map(finding));
            all.not_analysed.extend(report.not_analysed.iter().map(remark));
            all.notes.extend(report.notes.iter().map(remark));
        }
        all
    }
}

impl Input {
    fn of(report: &crate::Report) -> Self {
        Self {
            path: report.input.display().to_string(),
            command: report.job,
            verdict: report.verdict(),
            exit_code: report.exit_code(),
            name: report.name(),
            version: report.version().map(str::to_owned),
            extension: report.identity(),
            browser: report.browser,
            browser_run: report.browser_version.clone(),
            scripts: report.scripts,
            system_calls: report.system_calls,
            exploration: report.explored.clone(),
            repair: report.verification.as_ref().map(Repair::of),
            own_exemptions: report.own_exemptions.clone(),
            since: report.since.as_ref().map(|it| it.input.display().to_string()),
        }
    }
}

impl Finding {
    pub fn store(&self) -> String {
        self.store.to_string()
    }

    fn signature(&self) -> Option<Signature<'_>> {
        Some(Signature {
            store: self.store,
            flow: self.flow.as_ref()?,
            code: "",
            start: self.path.first().and_then(|it| it.place.as_ref()),
        })
    }
}

/// Marks which of `new` are new, and gives those of `old` that are gone. `None` if either was
/// stored with no flows, and so cannot be compared.
pub fn compare<'f>(old: &'f [Finding], new: &mut [Finding]) -> Option<Vec<&'f Finding>> {
    let [before, after] =
        [old, &*new].map(|all| all.iter().map(Finding::signature).collect::<Option<Vec<_>>>());
    let pairs = pair(&before?, &after?);
    new.iter_mut().zip(&pairs).for_each(|(it, pair)| it.new = Some(pair.is_none()));
    let has_grown = |old: &Finding| new.iter().any(|it| it.new == Some(true) && it.id == old.id);
    let gone =
        old.iter().enumerate().filter(|(at, it)| !pairs.contains(&Some(*at)) && !has_grown(it));
    Some(gone.map(|(_, it)| it).collect())
}

impl From<&crate::Finding> for Finding {
    fn from(it: &crate::Finding) -> Self {
        let step = |it: &finding::Label| Remark {
            place: Some(it.location.place.clone()),
            message: it.message.clone(),
            input: None,
        };
        let reach = |it: finding::Reach| Reach {
            kind: it.kind,
            place: it.at.map(|it| it.place),
            message: it.message,
        };
        Self {
            id: it.id.clone(),
            sink_id: Some(it.sink_id.clone()),
            rule: it.rule,
            status: it.status,
            sink: it.sink.place.clone(),
            original: it.original.clone(),
            message: it.message.clone(),
            store: it.store,
            flow: Some(it.flow().clone()),
            new: it.is_new,
            category: it.category,
            path: it.path.iter().map(step).collect(),
            futile_guard: it.futile_guard.map(str::to_owned),
            evidence: it.evidence.clone(),
            reach: it.reach.clone().map(reach),
            patterns: it.patterns.clone(),
            repair: it.repair,
            reason: None,
            input: None,
        }
    }
}

/// As in a JSON report.
impl Serialize for crate::Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Finding::from(self).serialize(serializer)
    }
}

impl From<&Note> for Remark {
    fn from(Note { location, message }: &Note) -> Self {
        Self { place: location.as_ref().map(|it| it.place.clone()), ..message.clone().into() }
    }
}

impl From<String> for Remark {
    fn from(message: String) -> Self {
        Self { place: None, message, input: None }
    }
}

impl Pattern {
    /// Without its graph, which is large, and its input.
    pub fn in_brief(self) -> Self {
        Self { graph: None, input: None, ..self }
    }

    fn of(pattern: &finding::Pattern, input: Option<String>) -> Self {
        let finding::Pattern {
            id,
            name,
            category,
            status,
            store,
            sites,
            files,
            attributed_by,
            graph,
        } = pattern.clone();
        Self {
            id,
            name,
            category,
            status,
            store,
            sites,
            files,
            attributed_by,
            graph: Some(graph),
            input,
        }
    }
}

impl Repair {
    fn of(it: &Verification) -> Self {
        Self {
            strategy: it.strategy,
            reason: it.reason.map(str::to_owned),
            outcome: it.outcome,
            verified: it.verified,
            browsers: it.browsers.clone(),
            problems: it.problems.clone(),
            untested: it.untested.clone(),
            stopped_in_private: it.stopped_in_private.clone(),
            changed_files: it.changed_files.clone(),
        }
    }
}
