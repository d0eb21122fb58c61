//! What a call keeps of its arguments, and when it does not.

use super::Store;

/// A call that keeps what it is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sink {
    pub(crate) store: Store,
    /// The fields of its arguments that are kept. Empty means all of them.
    pub(crate) fields: &'static [&'static str],
    /// How the caller can keep the data off the disk.
    pub(crate) exemption: Option<Exemption>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exemption {
    /// The field is true for private data.
    True(&'static str),
    False(&'static str),
    /// The field names the cookie store of private windows.
    PrivateStore(&'static str),
    Equal(&'static str, &'static str),
    /// The data stays with the tab or window whose id is given, or else with the current one.
    SameTarget,
}

impl Sink {
    pub(crate) const fn all(store: Store) -> Self {
        Self { store, fields: &[], exemption: None }
    }

    pub(super) const fn only(self, fields: &'static [&'static str]) -> Self {
        Self { fields, ..self }
    }

    pub(super) const fn unless(self, exemption: Exemption) -> Self {
        Self { exemption: Some(exemption), ..self }
    }
}
