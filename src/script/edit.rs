//! Edits as data. Every edit is an insertion, so no byte of the author's is ever lost, and a
//! position in the edited text always maps back.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Insertion {
    /// A byte offset in the decoded text.
    pub(crate) at: u32,
    pub(crate) text: String,
}

impl Insertion {
    pub(crate) fn new(at: u32, text: impl Into<String>) -> Self {
        Self { at, text: text.into() }
    }
}

/// Insertions at the same offset keep their order. `None` if an offset does not fit the text.
pub(crate) fn insert_all(text: &str, insertions: &[Insertion]) -> Option<String> {
    let mut sorted: Vec<_> = insertions.iter().collect();
    sorted.sort_by_key(|insertion| insertion.at);
    let mut edited = String::with_capacity(text.len());
    let mut copied = 0;
    for insertion in sorted {
        edited.push_str(text.get(copied..insertion.at as usize)?);
        edited.push_str(&insertion.text);
        copied = insertion.at as usize;
    }
    edited.push_str(&text[copied..]);
    Some(edited)
}

/// Where `offset` was before the sorted `insertions` were made.
pub(crate) fn offset_before(insertions: &[Insertion], mut offset: u32) -> u32 {
    for insertion in insertions {
        if offset > insertion.at {
            offset = offset.saturating_sub(insertion.text.len() as u32).max(insertion.at);
        }
    }
    offset
}
