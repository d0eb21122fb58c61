//! What a browser run saw of a breach.

use serde::Serialize;

/// A private marker, found where it should not be.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
