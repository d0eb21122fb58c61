//! Whether a flow needs anything of the user, and whether to keep the data is what they wanted.
//!
//! Only what a minifier leaves alone counts: events, keys, and the APIs that are called.

use std::collections::BTreeSet;

use super::sources::Cause;
use crate::flow::summary::{Deed, Effect};
use crate::platform::{Context, Data, Gesture, Store, Trigger};

/// What a flow keeps, and where.
pub(super) struct Kept<'a> {
    pub(super) data: &'a BTreeSet<Data>,
    /// What the name of its key says.
    pub(super) by_key: Option<Trigger>,
    pub(super) store: Store,
}

impl Cause {
    /// The most that it says the user wanted.
    pub(super) fn intent(&self, kept: &Kept<'_>) -> Trigger {
        let is_typed = kept.data.iter().all(|it| *it == Data::TypedText);
        match *self {
            Self::Event(ref event, _) if is_typed && !event.starts_with("web") => {
                Trigger::of_event(event).max(Trigger::InUse)
            }
            Self::Event(ref event, _) => Trigger::of_event(event),
            Self::Load(_) | Self::Unknown(_) | Self::Timer(_) if is_typed => Trigger::InUse,
            Self::Gesture(_, Gesture::Input | Gesture::Select, _) => Trigger::InUse,
            // The element may be the page's, or one that the extension has put there.
            Self::Gesture(_, gesture, true) => match kept.by_key {
                Some(Trigger::Asked) => Trigger::Asked,
                // To follow a link is to browse.
                _ if gesture == Gesture::Click
                    && kept.data.contains(&Data::Address)
                    && !kept.data.contains(&Data::TypedText) =>
                {
                    Trigger::Silent
                }
                _ => Trigger::InUse,
            },
            // A field that saves itself.
            Self::Gesture(_, Gesture::Change, _) if is_typed && kept.by_key.is_none() => {
                Trigger::InUse
            }
            Self::Gesture(..) => Trigger::Asked,
            Self::Load(Context::Popup | Context::Options)
            | Self::Timer(Context::Popup | Context::Options)
            | Self::Unknown(Context::Popup | Context::Options) => Trigger::InUse,
            Self::Load(_) | Self::Unknown(_) | Self::Timer(_) => Trigger::Silent,
        }
    }

    /// A click may be for a feature that keeps a record by the way.
    pub(super) fn trigger(&self, kept: &Kept<'_>, has_another_job: bool) -> Trigger {
        let intent = self.intent(kept);
        match kept.by_key {
            _ if intent != Trigger::Asked => intent,
            _ if matches!(kept.store, Store::NetworkCache | Store::Network | Store::Memory) => {
                Trigger::InUse
            }
            Some(trigger) => trigger,
            None if has_another_job => Trigger::InUse,
            None => Trigger::Asked,
        }
    }
}

/// Whether it is a request, a download or a call of another program.
pub(super) fn is_another_job(deed: Deed) -> bool {
    matches!(deed, Deed::Causes(Effect::Sends) | Deed::Stores(Store::Downloads | Store::Outside, _))
}
