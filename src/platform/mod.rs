//! What the browsers do: where extension code runs, and what its API calls mean for privacy.

pub(crate) mod legacy;
pub(crate) mod listener;
pub(crate) mod pure;
mod shape;
mod sink;
mod store;
pub(crate) mod table;
mod trigger;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::shape::Data;
pub(crate) use self::shape::{Content, Shape};
pub(crate) use self::sink::{Exemption, Sink};
pub(crate) use self::store::{Store, StoreRow};
pub(crate) use self::trigger::Gesture;
pub use self::trigger::Trigger;
use crate::package::{Background, Manifest};

/// A browser family.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Browser {
    /// Firefox.
    Firefox,
    /// Chromium, and the browsers built on it.
    Chromium,
    /// Firefox before version 57, and the browsers built on it, which load legacy add-ons.
    #[serde(rename = "legacy-firefox")]
    LegacyFirefox,
}

/// Where a script runs. This decides what is a source, a sink and a witness for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Context {
    /// Serves normal and private windows at once, and outlives them.
    Background,
    /// In a web page, whose web storage it shares.
    Content,
    /// A popup, sidebar or side panel: it belongs to one window.
    Popup,
    Options,
    /// Any other page of the extension's own.
    Page,
    Worker,
}

impl Browser {
    /// Firefox, unless the manifest can only run in Chromium. Chromium refuses version 2.
    pub(crate) fn needed_by(manifest: &Manifest) -> Self {
        if manifest.legacy().is_some() {
            return Self::LegacyFirefox;
        }
        if manifest.string("/incognito") == Some("split") && !Self::Firefox.is_named_by(manifest) {
            return Self::Chromium;
        }
        let runs_in_firefox = match Self::Firefox.background(manifest) {
            Some(_) => true,
            None if manifest.backgrounds().next().is_some() => false,
            None => Self::Firefox.is_named_by(manifest) || !Self::Chromium.is_named_by(manifest),
        };
        if runs_in_firefox || !manifest.is_version_3() { Self::Firefox } else { Self::Chromium }
    }

    /// The browsers besides this one in whose private windows the manifest would work too.
    pub(crate) fn others_served_by(self, manifest: &Manifest) -> impl Iterator<Item = Self> {
        let is_served = move |other: &Self| {
            let runs = match manifest.backgrounds().next() {
                Some(_) => other.background(manifest).is_some(),
                None => other.is_named_by(manifest) || !self.is_named_by(manifest),
            };
            *other != self
                && manifest.is_version_3()
                && runs
                && other.denies_private_access(manifest).is_none()
        };
        [Self::Firefox, Self::Chromium].into_iter().filter(is_served)
    }

    /// The one that a guard's witness must suit. A manifest of version 2 is run in Firefox even if
    /// it names Chromium alone, but other browsers of Chromium's kind still load it.
    pub(crate) fn for_witnesses(self, manifest: &Manifest) -> Self {
        let is_chromiums =
            Self::Chromium.is_named_by(manifest) && !Self::Firefox.is_named_by(manifest);
        if self == Self::Firefox && is_chromiums { Self::Chromium } else { self }
    }

    /// Whether the manifest has a key or a permission that only this browser knows.
    pub(crate) fn is_named_by(self, manifest: &Manifest) -> bool {
        table::manifest::names(manifest, self)
    }

    /// Why this browser would keep the extension out of private windows, if it would.
    pub(crate) fn denies_private_access(self, manifest: &Manifest) -> Option<&'static str> {
        match manifest.string("/incognito")? {
            "not_allowed" => Some(r#"its manifest has "incognito": "not_allowed""#),
            "split" if self == Self::Firefox => {
                Some(r#"Firefox reads "incognito": "split" as "not_allowed""#)
            }
            _ => None,
        }
    }

    /// The form of background that this browser would run.
    pub(crate) fn background(self, manifest: &Manifest) -> Option<Background> {
        let wants_worker = self == Self::Chromium && manifest.is_version_3();
        manifest.backgrounds().find(|b| matches!(b, Background::ServiceWorker(_)) == wants_worker)
    }
}

impl Context {
    /// Whether it serves all windows at once, so that its state outlives the private ones.
    pub(crate) fn is_shared(self) -> bool {
        matches!(self, Self::Background | Self::Worker)
    }

    /// Whether it runs in private mode when it serves a private window. Its web storage is then
    /// temporary, and `extension.inIncognitoContext` is a witness.
    pub(crate) fn follows_its_window(self, browser: Browser, is_split: bool) -> bool {
        self == Self::Content || is_split || (browser != Browser::Chromium && !self.is_shared())
    }
}

impl fmt::Display for Browser {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Firefox => "Firefox",
            Self::Chromium => "Chromium",
            Self::LegacyFirefox => "legacy Firefox",
        })
    }
}
