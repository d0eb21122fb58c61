//! Breach patterns, as reports show them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, Place, Status, Store};

/// A way in which private data came to be kept.
#[derive(Debug, Clone)]
pub(crate) struct Pattern {
    /// The same for every extension that stores in this way.
    pub(crate) id: String,
    /// `None` for one that is in no library.
    pub(crate) name: Option<String>,
    pub(crate) category: Category,
    /// Suspected, if no marker could be read in what was stored.
    pub(crate) status: Status,
    pub(crate) store: Store,
    pub(crate) sites: BTreeSet<Site>,
    /// Relative to the profile.
    pub(crate) files: BTreeSet<String>,
    /// `None` for memory, which takes no system call.
    pub(crate) attributed_by: Option<Attribution>,
    pub(crate) graph: Diagram,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Site {
    #[serde(flatten)]
    pub(crate) place: Place,
    /// The id of the finding for this call, if there is one.
    pub(crate) finding: Option<String>,
}

/// How system calls are known to be the extension's, and not the browser's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Attribution {
    /// The file is in the extension's folder.
    Path,
    /// They follow a call that the probe saw.
    Probe,
    /// A run without the extension did not put the data there.
    Control,
}

/// The calls on a store's files, with those that repeat folded into one.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Diagram {
    pub(crate) nodes: Vec<DiagramNode>,
    pub(crate) edges: Vec<DiagramEdge>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DiagramNode {
    /// As a library spells it: `write 1.1 wal`.
    pub(crate) call: String,
    /// What the object's code stands for.
    pub(crate) store: Store,
    pub(crate) count: usize,
    /// The others are what came with the pattern in this run.
    pub(crate) in_pattern: bool,
}

/// Between nodes, which count from 0.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DiagramEdge {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) dependence: Dependence,
}

/// What a system call takes from an earlier one.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Dependence {
    /// The descriptor that it returned.
    ReturnValue,
    /// The path that it was given, or one made from that.
    Argument,
}

/// The size of a recording.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct SystemCalls {
    pub(crate) recorded: usize,
    /// Those that are left when noise has been filtered out.
    pub(crate) filtered: usize,
    /// Those of them that the extension caused.
    pub(crate) extension: usize,
    /// The dependence graphs that hold one of the extension's calls.
    pub graphs: usize,
    /// Without those that are isomorphic to another, once repeated calls are folded.
    pub(crate) unique_graphs: usize,
}

impl Pattern {
    /// Its name, or else its id.
    pub(crate) fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}
