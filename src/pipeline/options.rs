//! What a caller can choose.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::package::Limits;
use crate::platform::{Browser, Trigger};
use crate::repair::Strategy;

/// Settings for any job. Each job takes those that apply to it.
///
/// Start from [`Options::default`], and set fields.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The browser to analyse for and to run. By default, the one that the manifest needs.
    pub browser: Option<Browser>,
    /// The browser's program. By default it is looked for on `PATH`.
    pub browser_path: Option<PathBuf>,
    /// The program of a Firefox 68, without which a legacy add-on is not run.
    pub legacy_firefox: Option<PathBuf>,
    /// A file of pages to serve and steps to take, in place of the built-in scenario.
    pub scenario: Option<PathBuf>,
    /// An address to visit on the test web, in place of a scenario.
    pub url: Option<String>,
    /// Whether to search for the events and values that lead to a leak. By default only
    /// [`fix`](crate::fix) does, for what is suspected and the built-in scenario does not confirm.
    pub explore: Option<bool>,
    /// The time budget of that search. By default, 90 seconds.
    pub explore_time: Option<Duration>,
    /// The id of the fault that [`anonymize`](crate::anonymize()) is for, or the start of it.
    pub finding: Option<String>,
    /// A file from [`export_paths`](crate::export_paths), in place of looking for paths anew.
    pub paths: Option<PathBuf>,
    /// Decides the markers, and the order of the search.
    pub seed: u64,
    /// The limit for each browser run. By default, five minutes.
    pub timeout: Option<Duration>,
    /// Kill the browser while the private window is open, instead of playing to the end.
    pub crash: bool,
    /// Record no system calls, which is faster, and report no breach patterns.
    pub no_patterns: bool,
    /// Libraries of breach patterns, to be known beside the built-in one.
    pub pattern_libraries: Vec<PathBuf>,
    /// Play twin runs even where every write seems to be explained by a marker.
    pub differential: bool,
    /// Count sending private data as a breach, so that [`fix`](crate::fix) guards it.
    pub network: bool,
    /// A file of canned answers to the extension's requests, for runs that are compared.
    pub answers: Option<PathBuf>,
    /// Domains of the extension's maker, besides those in its manifest.
    pub first_party: Vec<String>,
    /// How [`fix`](crate::fix) repairs.
    pub strategy: Strategy,
    /// Repair only what a browser run has confirmed, and leave the rest as it is.
    pub only_confirmed: bool,
    /// Repair without tracing or verifying.
    pub no_browser: bool,
    /// Apply this saved plan, with no browser, instead of choosing a repair.
    pub plan: Option<PathBuf>,
    /// Let users turn a session repair off, on the extension's options page; or any repair of a
    /// legacy add-on, by a preference.
    pub user_switch: bool,
    /// A configuration file, in place of the `incognify.toml` in a folder.
    pub config: Option<PathBuf>,
    /// A file of findings to accept, from [`write_baseline`](crate::write_baseline).
    pub baseline: Option<PathBuf>,
    /// An earlier version. [`check`](crate::check) and [`trace`](crate::trace()) then tell which
    /// flows are new, and only those fail.
    pub since: Option<PathBuf>,
    /// Which findings count for [`Report::exit_code`](crate::Report::exit_code).
    pub fail_on: FailOn,
    /// Accept no finding, whatever configuration, comments or a baseline say.
    pub no_ignores: bool,
    /// Believe the configuration and comments in an archive, as those in a folder are.
    pub trust_archive: bool,
    /// How large a package and its scripts may be.
    pub limits: Limits,
    progress: Option<Arc<Progress>>,
}

/// Which findings fail a run, by their [`Trigger`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailOn {
    /// All of them.
    #[default]
    Any,
    /// All but what the user chose to keep.
    Unasked,
    /// Only those for which browsing is enough.
    Silent,
}

impl FailOn {
    pub(crate) fn counts(self, trigger: Trigger) -> bool {
        match self {
            Self::Any => true,
            Self::Unasked => trigger != Trigger::Asked,
            Self::Silent => trigger == Trigger::Silent,
        }
    }
}

type Progress = dyn Fn(&str) + Send + Sync;

impl Options {
    /// Has `report` called with a short phrase at each step of a browser run.
    pub fn on_progress(&mut self, report: impl Fn(&str) + Send + Sync + 'static) {
        self.progress = Some(Arc::new(report));
    }

    pub(super) fn program_for(&self, browser: Browser) -> Option<&Path> {
        if browser == Browser::LegacyFirefox { &self.legacy_firefox } else { &self.browser_path }
            .as_deref()
    }

    pub(super) fn names_scenario(&self) -> bool {
        self.scenario.is_some() || self.url.is_some()
    }

    pub(super) fn report_progress(&self, step: &str) {
        self.progress.iter().for_each(|report| report(step));
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = formatter.debug_struct("Options");
        options
            .field("browser", &self.browser)
            .field("strategy", &self.strategy)
            .finish_non_exhaustive()
    }
}
