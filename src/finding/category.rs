//! The five categories of breach, after Zhao and Liu's study of extensions in private browsing.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::platform::Store;

/// How private data came to be kept. An extension's *own* storage is what nothing else writes to.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[non_exhaustive]
pub enum Category {
    /// C1: written to a file of the extension's own storage.
    #[serde(rename = "C1")]
    Created,
    /// C2: in a file that was moved into the extension's own storage.
    #[serde(rename = "C2")]
    Moved,
    /// C3: written to a file elsewhere, such as the browser's history.
    #[serde(rename = "C3")]
    Elsewhere,
    /// C4: in a new file of the extension's own storage, which was then renamed.
    #[serde(rename = "C4")]
    Renamed,
    /// C5: kept in memory.
    #[serde(rename = "C5")]
    Memory,
}

impl Category {
    /// Every category, from C1 to C5.
    pub const ALL: &[Self] =
        &[Self::Created, Self::Moved, Self::Elsewhere, Self::Renamed, Self::Memory];

    /// What it means, as a phrase.
    pub fn description(self) -> &'static str {
        match self {
            Self::Created => "written to the extension's own storage",
            Self::Moved => "moved into the extension's own storage",
            Self::Elsewhere => "written outside the extension's own storage",
            Self::Renamed => "written to a new file of the extension's, which was renamed",
            Self::Memory => "kept in memory",
        }
    }

    /// As far as the store tells. Only the calls on a file show that it was moved or renamed.
    pub(crate) fn of(store: Store) -> Self {
        use Store::{CacheApi, Files, IndexedDb, LocalStorage, Memory, StorageLocal, StorageSync};
        match store {
            StorageLocal | StorageSync | LocalStorage | IndexedDb | CacheApi | Files => {
                Self::Created
            }
            Store::OwnFiles | Store::Database | Store::SimpleStorage => Self::Created,
            Memory => Self::Memory,
            _ => Self::Elsewhere,
        }
    }
}

/// `C1` to `C5`.
impl fmt::Display for Category {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "C{}", *self as u8 + 1)
    }
}
