//! The one finding type, of which every output format is a view.

mod category;
mod evidence;
mod flow;
mod pattern;
mod rule;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::category::Category;
pub(crate) use self::evidence::{Evidence, Reach, ReachKind};
pub use self::flow::Flow;
pub(crate) use self::flow::{Branch, Signature, assign_ids, pair, short_hash};
pub use self::pattern::SystemCalls;
pub(crate) use self::pattern::{
    Attribution, Dependence, Diagram, DiagramEdge, DiagramNode, Pattern, Site,
};
pub use self::rule::Rule;
use crate::package::Package;
pub(crate) use crate::platform::Store;
use crate::platform::Trigger;
use crate::script::source_map::SourceMap;
use crate::script::{Insertion, Span, line_and_column};

/// A breach: private data that reaches the disk, or outlives the private session in memory.
///
/// In a report it is one flow: a source, a key and a sink. Several may share a sink.
#[derive(Debug, Clone)]
pub struct Finding {
    /// Until a report is made, the finding stands for all flows through its sink, and has `sink_id` here.
    pub(crate) id: String,
    pub(crate) sink_id: String,
    /// At least one. In a report, exactly one.
    pub(crate) branches: Vec<Branch>,
    /// `None` unless the package was compared with an earlier version.
    pub(crate) is_new: Option<bool>,
    pub(crate) rule: Rule,
    pub(crate) status: Status,
    pub(crate) sink: Location,
    /// The sink in the author's source, where a source map ships.
    pub(crate) original: Option<Place>,
    pub(crate) message: String,
    /// The words for the data in `message`.
    pub(crate) subject: &'static str,
    pub(crate) store: Store,
    pub(crate) category: Category,
    /// The way that the data took, from the source to the sink.
    pub(crate) path: Vec<Label>,
    /// Why a test for private mode that is there does not work.
    pub(crate) futile_guard: Option<&'static str>,
    pub(crate) evidence: Vec<Evidence>,
    /// Why a browser run did not confirm it.
    pub(crate) reach: Option<Reach>,
    /// The ids of its breach patterns.
    pub(crate) patterns: Vec<String>,
    pub(crate) repair: Option<Outcome>,
    /// Edits that would guard it, by file.
    pub(crate) suggestion: Vec<(String, Vec<Insertion>)>,
}

/// How a finding is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The analysis found a path.
    Suspected,
    /// Its line ran, and a marker or a twin run showed that what it kept came from a private window.
    Confirmed,
}

/// What a repair did about a finding, from best to worst.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// The original leaked in a browser, and the repaired package did not. Its edits ran, and normal
    /// windows got the same as before.
    Verified,
    /// The analysis finds the path closed, but no run confirmed the leak, or an edit did not run.
    NotExercised,
    /// The analysis finds the path closed, and a browser that the manifest serves was not run.
    Unverified,
    /// It is not repaired.
    Left,
    /// The repaired package does something worse in the browser than the original did.
    Failed,
}

/// A position in a package.
#[derive(
    Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Place {
    /// A path in the package.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
}

/// A stretch of code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) place: Place,
    pub(crate) span: Span,
}

#[derive(Debug, Clone)]
pub(crate) struct Label {
    pub(crate) location: Location,
    pub(crate) message: String,
}

/// A finding that the developer has chosen to live with.
#[derive(Debug, Clone)]
pub(crate) struct Accepted {
    pub(crate) finding: Finding,
    pub(crate) reason: String,
}

/// Something that the user should know, and that is no breach.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Note {
    pub(crate) location: Option<Location>,
    pub(crate) message: String,
}

impl Finding {
    /// Stays the same when lines move, code is minified or files are renamed.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What the user has to do for the data to be kept.
    pub fn trigger(&self) -> Trigger {
        self.flow().trigger
    }

    /// The storage key, with `*` for a part that is made at run time. `None` where a store has no keys.
    pub fn key(&self) -> Option<&str> {
        self.flow().key.as_deref()
    }

    /// The kind of breach.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// How the data is kept, in the terms of the five categories.
    pub fn category(&self) -> Category {
        self.category
    }

    /// Whether a browser run confirmed it.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The path in the package of the script that keeps the data.
    pub fn file(&self) -> &str {
        &self.sink.place.file
    }

    /// The line of the sink, from 1.
    pub fn line(&self) -> u32 {
        self.sink.place.line
    }

    /// The column of the sink, from 1, in characters.
    pub fn column(&self) -> u32 {
        self.sink.place.column
    }

    /// One sentence on what is kept where.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What became of it, after [`fix`](crate::fix) or [`verify`](crate::verify).
    pub fn outcome(&self) -> Option<Outcome> {
        self.repair
    }

    /// Of a finding in a report.
    pub(crate) fn branch(&self) -> &Branch {
        &self.branches[0]
    }

    pub(crate) fn flow(&self) -> &Flow {
        &self.branch().flow
    }

    /// Lower is worse: what an update adds, then by trigger, by store and by evidence.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        let (is_old, is_suspected) = (self.is_new == Some(false), self.status == Status::Suspected);
        (is_old, self.trigger(), self.store.rank(), is_suspected)
    }

    /// The finding for one of its flows.
    pub(crate) fn of_branch(&self, branch: &Branch) -> Self {
        let subject = branch.subject;
        let has_one_store = self.branches.iter().all(|it| it.store == branch.store);
        let store = if has_one_store { self.store } else { branch.store };
        let message = self.message.replacen(self.subject, subject, 1);
        Self {
            id: branch.id.clone(),
            sink_id: self.sink_id.clone(),
            branches: vec![branch.clone()],
            status: if branch.is_confirmed { self.status } else { Status::Suspected },
            sink: self.sink.clone(),
            original: self.original.clone(),
            message: message.replace(self.store.description(), store.description()),
            store,
            subject,
            path: branch.path.clone(),
            futile_guard: branch.futile_guard,
            evidence: if branch.is_confirmed { self.evidence.clone() } else { Vec::new() },
            reach: self.reach.clone(),
            patterns: if branch.is_confirmed || self.status == Status::Suspected {
                self.patterns.clone()
            } else {
                Vec::new()
            },
            suggestion: self.suggestion.clone(),
            ..*self
        }
    }

    /// A suspected finding with no path. `data` starts its message.
    pub(crate) fn new(package: &Package, sink: Location, store: Store, data: &'static str) -> Self {
        let rule = match store {
            Store::Memory => Rule::Retained,
            Store::Network => Rule::Sent,
            _ => Rule::Stored,
        };
        let message = match rule {
            Rule::Retained => {
                format!("{data} stays in memory after the last private window closes")
            }
            Rule::Sent => format!("{data} is sent to a server"),
            Rule::Stored => format!("{data} is written to {}", store.description()),
        };
        let sink_id = identify(package, &sink, store);
        Self {
            id: sink_id.clone(),
            sink_id,
            branches: vec![Branch::unforeseen(store)],
            is_new: None,
            subject: data,
            rule,
            status: Status::Suspected,
            original: None,
            sink,
            message,
            store,
            category: Category::of(store),
            path: Vec::new(),
            futile_guard: None,
            evidence: Vec::new(),
            reach: None,
            patterns: Vec::new(),
            repair: None,
            suggestion: Vec::new(),
        }
    }
}

impl Label {
    /// The message of a step that is only a call.
    pub(crate) const PASSED_ON: &str = "passed on";
    pub(crate) const KEPT: &str = "kept beside normal data";
}

impl Status {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Suspected => "suspected",
            Self::Confirmed => "confirmed",
        }
    }
}

impl Outcome {
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Verified => "repair verified",
            Self::NotExercised => "repair not exercised",
            Self::Unverified => "repair unverified",
            Self::Left => "left",
            Self::Failed => "repair failed",
        }
    }
}

impl Location {
    pub(crate) fn new(package: &Package, file: &str, span: Span) -> Self {
        let (line, column) = line_and_column(&package.text(file).unwrap_or_default(), span.start);
        Self { place: Place { file: file.to_owned(), line, column }, span }
    }

    /// The place in the author's source, by the `map` of this file.
    pub(crate) fn original(&self, package: &Package, map: &SourceMap) -> Option<Place> {
        let text = package.text(&self.place.file)?;
        // A bundler rewrites the start of a call, and maps that to nothing. The first property is as written.
        let property = text.get(self.span.range())?.find('.').map_or(0, |dot| dot as u32 + 1);
        let (file, line, column) = map.original(&text, self.span.start + property)?;
        Some(Place { file, line, column })
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl From<String> for Note {
    fn from(message: String) -> Self {
        Self { location: None, message }
    }
}

/// The id of a sink, from the file, the text that names the sink, and how often that text stands earlier.
fn identify(package: &Package, sink: &Location, store: Store) -> String {
    let text = package.text(&sink.place.file).unwrap_or_default();
    let code = text.get(sink.span.range()).unwrap_or_default();
    let name = code.split(['(', '=']).next().unwrap_or_default().trim();
    let earlier = text.get(..sink.span.start as usize).unwrap_or_default().matches(name).count();
    let name: String = name.split_whitespace().collect();
    short_hash(&format!("{}\0{store}\0{name}\0{earlier}", sink.place.file))
}
