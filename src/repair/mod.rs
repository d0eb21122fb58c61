//! Choosing repairs, and turning them into edits.

pub(crate) mod guard;
pub(crate) mod legacy;
mod plan;
pub(crate) mod session;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::plan::Plan;

/// How to repair.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Strategy {
    /// Guards where the code only records, and otherwise a session; the other if one fails.
    #[default]
    Auto,
    /// Small edits that keep private data from being recorded.
    Guard,
    /// A second instance for private windows, which forgets when the last one closes.
    Session,
    /// Keeps the whole extension out of private windows. [`Self::Auto`] never takes it.
    Exclude,
}

impl fmt::Display for Strategy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Auto => "auto",
            Self::Guard => "guard",
            Self::Session => "session",
            Self::Exclude => "exclude",
        })
    }
}
