//! The one finding type, of which every output format is a view.

mod evidence;

pub(crate) use self::evidence::Evidence;
pub(crate) use crate::platform::Store;

/// A position in a package. Lines and columns count from 1, and columns count characters.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub(crate) struct Place {
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
}
