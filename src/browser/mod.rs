//! Real browsers, and the small world that they are given: a test web, a scenario to play on it,
//! and a profile that can be searched afterwards.
//!
//! Nothing here knows about probes or breaches.

mod chromium;
mod driver;
mod firefox;
mod host;
mod key;
mod legacy;
mod marker;
mod mouse;
mod process;
mod profile;
mod scenario;
pub(crate) mod search;
mod system;
mod test_browser;
mod versioned;
mod web;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::chromium::has_sandbox as chromium_has_sandbox;
pub(crate) use self::driver::{Choice, ConsoleMessage, Driver, Point, Reply, TabChange};
pub(crate) use self::host::unusable_folder;
pub(crate) use self::key::Key;
pub(crate) use self::marker::{Marker, MarkerKind, Markers};
pub(crate) use self::mouse::{Button, Direction, Modifier, MouseEvent};
pub(crate) use self::process::{Strace, Workspace, abort_all, try_isolating};
#[cfg(any(fuzzing, test))]
pub(crate) use self::profile::fuzzing;
pub(crate) use self::profile::{Liveness, Sighting};
pub(crate) use self::scenario::{Action, Page, Phase, Scenario, Step, StorageArea};
pub(crate) use self::search::{Form, Match, Search};
pub(crate) use self::system::System;
pub(crate) use self::test_browser::{TestBrowser, locate};
pub(crate) use self::web::{Answers, Channel, Sent, Served, TestWeb};

/// The kind of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Normal,
    Private,
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Private { "private" } else { "normal" })
    }
}
