//! How a scenario is played.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::Library;
use crate::browser::{Scenario, System};
use crate::platform::Browser;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) browser: Browser,
    /// The browser's program, if it is not to be looked for on `PATH`.
    pub(crate) executable: Option<PathBuf>,
    pub(crate) scenario: Scenario,
    /// Decides the markers.
    pub(crate) seed: u64,
    /// For the whole run.
    pub(crate) timeout: Duration,
    /// Kill the browser while the last private window is open, instead of playing to the end.
    pub(crate) crash: bool,
    /// Play twin runs even if every write seems to be explained.
    pub(crate) forces_twins: bool,
    /// What the browser poses as, if not as what it is.
    pub(crate) system: Option<System>,
    /// The known patterns, if system calls are to be recorded.
    pub(crate) patterns: Option<Library>,
}

/// How a run differs from the scenario as it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Variant {
    /// The user does other things in private windows.
    pub(super) has_other_input: bool,
    pub(super) leaves_private_out: bool,
    /// The user is slower, so that whatever depends on time surely differs.
    pub(super) is_slow: bool,
}

impl Settings {
    /// The built-in scenario, played to its end.
    pub(crate) fn new(browser: Browser) -> Self {
        Self {
            browser,
            executable: None,
            scenario: Scenario::default(),
            seed: 0,
            timeout: Duration::from_mins(5),
            crash: false,
            forces_twins: false,
            system: None,
            patterns: None,
        }
    }
}

impl Variant {
    pub(super) const AS_GIVEN: Self =
        Self { has_other_input: false, leaves_private_out: false, is_slow: false };
    pub(super) const OTHER_INPUT: Self = Self { has_other_input: true, ..Self::AS_GIVEN };
    pub(super) const LEFT_OUT: Self = Self { leaves_private_out: true, ..Self::AS_GIVEN };

    pub(super) const fn slow(self) -> Self {
        Self { is_slow: true, ..self }
    }

    /// Whether the time of the private phases that are left out passes, if the extension hears
    /// that the user is away.
    pub(super) fn lets_absence_pass(self) -> bool {
        self.leaves_private_out && !self.is_slow
    }

    /// Whether the extension's questions about tabs are answered only once those have loaded. That
    /// takes real time, and nearly every comparison has the slow run with no private phases.
    pub(super) fn hears_late(self) -> bool {
        self.is_slow && !self.leaves_private_out
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match (self.has_other_input, self.leaves_private_out) {
            (true, _) => "with other private input",
            (_, true) => "without the private ones",
            _ => "as given",
        })?;
        formatter.write_str(if self.is_slow { ", slowly" } else { "" })
    }
}
