//! The one finding type, of which every output format is a view.

mod category;
mod evidence;
mod pattern;
mod rule;

use serde::Serialize;
use sha2::{Digest, Sha256};

pub use self::category::Category;
pub(crate) use self::evidence::{Evidence, Reach, ReachKind};
pub(crate) use self::pattern::{
    Attribution, Dependence, Diagram, DiagramEdge, DiagramNode, Pattern, Site, SystemCalls,
};
pub use self::rule::Rule;
use crate::package::Package;
pub(crate) use crate::platform::Store;
use crate::script::source_map::SourceMap;
use crate::script::{Insertion, Span, line_and_column};

/// A breach: private data that reaches the disk, or outlives the private session in memory.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub(crate) id: String,
    pub(crate) rule: Rule,
    pub(crate) status: Status,
    #[serde(flatten)]
    pub(crate) sink: Location,
    /// The sink in the author's source, where a source map ships.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) original: Option<Place>,
    pub(crate) message: String,
    pub(crate) store: Store,
    pub(crate) category: Category,
    /// The way that the data took, from the source to the sink.
    pub(crate) path: Vec<Label>,
    /// Why a test for private mode that is there does not work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) futile_guard: Option<&'static str>,
    pub(crate) evidence: Vec<Evidence>,
    /// Why a browser run did not confirm it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reach: Option<Reach>,
    /// The ids of its breach patterns.
    pub(crate) patterns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) repair: Option<Outcome>,
    /// Edits that would guard it, by file.
    #[serde(skip)]
    pub(crate) suggestion: Vec<(String, Vec<Insertion>)>,
}

/// How a finding is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The analysis found a path.
    Suspected,
    /// Its line ran, and a marker or a twin run showed that what it kept came from a private window.
    Confirmed,
}

/// What a repair did about a finding, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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

/// A position in a package. Lines and columns count from 1, and columns count characters.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub(crate) struct Place {
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

/// A stretch of code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Location {
    #[serde(flatten)]
    pub(crate) place: Place,
    #[serde(skip)]
    pub(crate) span: Span,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Label {
    #[serde(flatten)]
    pub(crate) location: Location,
    pub(crate) message: String,
}

/// A finding that the developer has chosen to live with.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Accepted {
    #[serde(flatten)]
    pub(crate) finding: Finding,
    pub(crate) reason: String,
}

/// Something that the user should know, and that is no breach.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Note {
    #[serde(flatten)]
    pub(crate) location: Option<Location>,
    pub(crate) message: String,
}

impl Finding {
    /// Stays the same when other code changes, or lines move.
    pub fn id(&self) -> &str {
        &self.id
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

    /// A suspected finding with no path. `data` starts its message.
    pub(crate) fn new(package: &Package, sink: Location, store: Store, data: &str) -> Self {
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
        Self {
            id: identify(package, &sink, store),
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

impl Status {
    pub(crate) fn name(self) -> &'static str {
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

/// From the file, the text that names the sink, and how often that text stands earlier.
fn identify(package: &Package, sink: &Location, store: Store) -> String {
    let text = package.text(&sink.place.file).unwrap_or_default();
    let code = text.get(sink.span.range()).unwrap_or_default();
    let name = code.split(['(', '=']).next().unwrap_or_default().trim();
    let earlier = text.get(..sink.span.start as usize).unwrap_or_default().matches(name).count();
    let name: String = name.split_whitespace().collect();
    let hash = Sha256::digest(format!("{}\0{store}\0{name}\0{earlier}", sink.place.file));
    hex::encode(&hash[..6])
}
