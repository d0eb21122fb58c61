//! The rules. Each has one page of documentation, which every output that explains it uses.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A kind of breach.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rule {
    /// Private data is written to the disk.
    Stored,
    /// Private data stays in memory after the last private window closes.
    Retained,
    /// Data leaves the machine.
    Sent,
}

impl Rule {
    /// Every rule.
    pub const ALL: &[Self] = &[Self::Stored, Self::Retained, Self::Sent];

    /// Its name in reports and configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stored => "stored",
            Self::Retained => "retained",
            Self::Sent => "sent",
        }
    }

    /// The label of the call that a finding points at.
    pub(crate) fn at_sink(self) -> &'static str {
        match self {
            Self::Stored => "written here",
            Self::Retained => "kept here",
            Self::Sent => "sent here",
        }
    }

    /// Its page of the manual, in Markdown.
    pub fn documentation(self) -> &'static str {
        match self {
            Self::Stored => include_str!("../../docs/rules/stored.md"),
            Self::Retained => include_str!("../../docs/rules/retained.md"),
            Self::Sent => include_str!("../../docs/rules/sent.md"),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
