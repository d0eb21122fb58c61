//! What a browser run saw of a breach.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Location;

/// A private marker, found where it should not be.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Evidence {
    /// The part of the private page that held the marker, such as `host` or `typed input`.
    pub(crate) part: String,
    /// The random string itself.
    pub(crate) marker: String,
    /// The file, relative to the profile; for memory, what holds the marker.
    pub(crate) found_in: String,
    /// `plain`, or the encoding or hash that it was found under.
    pub(crate) form: String,
    /// Whether it was only in deleted or overwritten data, which is still on the disk.
    pub(crate) residue: bool,
}

impl Evidence {
    /// The form of data that comparing runs has shown. Its `marker` is what differed.
    pub(crate) const BY_TWIN: &str = "opaque";
}

/// How near the runs came to a finding that they did not confirm.
#[derive(Debug, Clone)]
pub(crate) struct Reach {
    pub(crate) kind: ReachKind,
    /// The condition at which they turned away, or the first code that they did not get to.
    pub(crate) at: Option<Location>,
    pub(crate) message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ReachKind {
    Ran,
    NotReached,
}
