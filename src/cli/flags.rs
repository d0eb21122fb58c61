//! The flags that several commands have.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, Args, ValueEnum};
use incognify::{Browser, FailOn, Options, Strategy};

use super::explore::Exploring;
use super::limits::LimitFlags;

/// The headings of `--help`.
pub(super) const RUNS: &str = "Browser runs";
pub(super) const EXPLORING: &str = "Exploring";
pub(super) const ACCEPTING: &str = "Accepting findings";

#[derive(Debug, Args)]
pub(super) struct Common {
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: FormatName,
    /// The browser to analyse for and to run [default: what the manifest needs]
    #[arg(long, value_enum)]
    browser: Option<BrowserName>,
    /// Count sending private data as a breach too, and have `fix` guard it
    #[arg(long)]
    network: bool,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    exploring: Exploring,
    #[command(flatten)]
    ignores: Ignores,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Debug, Args)]
#[command(next_help_heading = ACCEPTING)]
struct Ignores {
    /// The configuration [default: incognify.toml, in a folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Accept the findings that `check --write-baseline` recorded
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Obey the incognify.toml and the comments that accept findings inside an archive too
    #[arg(long)]
    trust_archive: bool,
    /// Show every finding, whatever accepts it, as a reviewer would
    #[arg(long)]
    no_ignores: bool,
    /// Which findings fail the run; the others are still reported
    #[arg(long, value_name = "TRIGGER", value_enum, default_value_t)]
    fail_on: FailOnName,
}

#[derive(Debug, Args)]
#[command(next_help_heading = RUNS)]
struct Runs {
    #[command(flatten)]
    programs: Programs,
    /// A TOML file of pages to serve and steps to take [default: the built-in scenario]
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Decides the random words that mark the test pages, and the order of exploring
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// The time limit for each run of the browser [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// Kill the browser while the private window is open, to see what a crash leaves on disk
    #[arg(long)]
    crash: bool,
    /// Play twin runs even where every write seems to be explained by a marker
    #[arg(long)]
    differential: bool,
    /// Canned answers to the extension's requests, for runs that are compared
    #[arg(long, value_name = "FILE")]
    answers: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Earlier {
    /// An earlier version, so that only the flows which this one adds fail
    #[arg(long, value_name = "OLD", help_heading = ACCEPTING)]
    pub(super) since: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Programs {
    /// The browser's program [default: found on PATH]
    #[arg(long, value_name = "PATH")]
    browser_path: Option<PathBuf>,
    /// A Firefox 68, to run legacy add-ons in; they get your rights to files
    #[arg(long, value_name = "PATH", env = "INCOGNIFY_LEGACY_FIREFOX")]
    legacy_firefox: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(super) struct Python {
    /// The Python that has Dask's `distributed`
    #[arg(long, value_name = "PATH", env = "INCOGNIFY_PYTHON", default_value = "python3")]
    pub(super) python: PathBuf,
}

#[derive(Debug, Args)]
pub(super) struct Repairing {
    /// How to repair
    #[arg(long, value_enum, default_value_t)]
    strategy: StrategyName,
    /// Let users turn a session repair off (Mozilla's policy has no such exception)
    #[arg(long)]
    user_switch: bool,
    /// Repair only what a browser run confirms, and leave what is merely suspected as it is
    #[arg(long)]
    only_confirmed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum FormatName {
    #[default]
    Text,
    Json,
    Sarif,
    Html,
    Markdown,
}

#[derive(Debug, Clone, Copy, Default, ValueEnum)]
enum FailOnName {
    /// Every finding
    #[default]
    Any,
    /// All but what the user chose to keep
    Unasked,
    /// Only those for which browsing is enough
    Silent,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(super) enum BrowserName {
    Firefox,
    Chromium,
}

#[derive(Debug, Clone, Copy, Default, ValueEnum)]
enum StrategyName {
    /// Guards where the code only records, otherwise a session; the other if one fails
    #[default]
    Auto,
    /// Small edits that keep private data from being recorded
    Guard,
    /// A second instance for private windows, which forgets when the last one closes
    Session,
    /// Keep the whole extension out of private windows
    Exclude,
}

impl Common {
    pub(super) fn options(&self) -> Options {
        let mut options = Options::default();
        options.browser = self.browser.map(Into::into);
        self.runs.programs.apply(&mut options);
        options.scenario.clone_from(&self.runs.scenario);
        options.seed = self.runs.seed;
        options.timeout = self.runs.timeout.map(|seconds| Duration::from_secs(seconds.into()));
        options.config.clone_from(&self.ignores.config);
        options.baseline.clone_from(&self.ignores.baseline);
        options.trust_archive = self.ignores.trust_archive;
        options.no_ignores = self.ignores.no_ignores;
        options.fail_on = match self.ignores.fail_on {
            FailOnName::Any => FailOn::Any,
            FailOnName::Unasked => FailOn::Unasked,
            FailOnName::Silent => FailOn::Silent,
        };
        options.crash = self.runs.crash;
        self.exploring.apply(&mut options);
        options.differential = self.runs.differential;
        options.answers.clone_from(&self.runs.answers);
        options.network = self.network;
        self.limits.apply(&mut options.limits);
        options
    }
}

impl Programs {
    pub(super) fn apply(&self, options: &mut Options) {
        options.browser_path.clone_from(&self.browser_path);
        options.legacy_firefox.clone_from(&self.legacy_firefox);
    }
}

impl Repairing {
    pub(super) fn apply(&self, options: &mut Options) {
        options.strategy = self.strategy.into();
        options.user_switch = self.user_switch;
        options.only_confirmed = self.only_confirmed;
    }
}

impl From<BrowserName> for Browser {
    fn from(name: BrowserName) -> Self {
        match name {
            BrowserName::Firefox => Self::Firefox,
            BrowserName::Chromium => Self::Chromium,
        }
    }
}

impl From<StrategyName> for Strategy {
    fn from(name: StrategyName) -> Self {
        match name {
            StrategyName::Auto => Self::Auto,
            StrategyName::Guard => Self::Guard,
            StrategyName::Session => Self::Session,
            StrategyName::Exclude => Self::Exclude,
        }
    }
}

/// Leaves out of `--help` the flags, by heading or id, that mean nothing to a command. It still
/// takes them, so that one set of flags serves all commands.
pub(super) fn hiding(names: &'static [&str]) -> impl Fn(Arg) -> Arg {
    |argument| {
        let is_named = names
            .iter()
            .any(|name| argument.get_id() == name || argument.get_help_heading() == Some(name));
        if is_named { argument.hide(true) } else { argument }
    }
}
