//! The settings that all the browser runs of one job share, so that they can be compared.

use super::{Examination, Options, pattern};
use crate::browser::{Scenario, locate};
use crate::explore::with_named_sites;
use crate::package::Package;
use crate::platform::Browser;
use crate::trace::{Exception, Settings};
use crate::{Error, ErrorKind};

pub(super) struct Run<'o> {
    pub(super) settings: Settings,
    pub(super) options: &'o Options,
    /// Whether it goes on beside another, which reports the progress.
    pub(super) is_silent: bool,
}

/// What a package is to the job that runs it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// There is no other.
    Only,
    Original,
    Patched,
}

impl Role {
    pub(super) fn note_on(self, exception: &Exception) -> String {
        let who = match self {
            Self::Only => "",
            Self::Original => " by the original",
            Self::Patched => " by the repaired package",
        };
        format!("{exception}{who}, during or after private browsing")
    }

    pub(super) fn activity(self) -> &'static str {
        if self == Self::Patched { "Verifying" } else { "Tracing" }
    }
}

impl<'o> Run<'o> {
    /// Fails with [`ErrorKind::NoBrowser`] if no browser here can run the extension in private.
    pub(super) fn new(original: &Examination, options: &'o Options) -> Result<Self, Error> {
        let mut run = Self::of(&original.package, original.browser, options)?;
        if run.may_add_phases(original) {
            run.settings.scenario = with_named_sites(&run.settings.scenario, &original.authors);
            run.test_focus_of(original);
        }
        Ok(run)
    }

    pub(super) fn may_add_phases(&self, examined: &Examination) -> bool {
        !self.options.names_scenario() && examined.package.manifest().legacy().is_none()
    }

    /// The same for a job that compares what normal windows get.
    pub(super) fn for_patch(original: &Examination, options: &'o Options) -> Result<Self, Error> {
        let mut run = Self::new(original, options)?;
        run.settings.scenario = run.settings.scenario.with_normal_browsing();
        Ok(run)
    }

    pub(super) fn of(
        package: &Package,
        browser: Browser,
        options: &'o Options,
    ) -> Result<Self, Error> {
        let manifest = package.manifest();
        let is_legacy = manifest.legacy().is_some();
        let browser = if manifest.is_version_3() || is_legacy { browser } else { Browser::Firefox };
        let mut settings =
            Settings { seed: options.seed, crash: options.crash, ..Settings::new(browser) };
        settings.timeout = options.timeout.unwrap_or(settings.timeout);
        settings.executable = options.program_for(browser).map(Into::into);
        settings.forces_twins = options.differential;
        settings.patterns = pattern::library(options)?;
        if let Some(path) = &options.scenario {
            settings.scenario = Scenario::read(path)?;
        } else if let Some(address) = &options.url {
            settings.scenario = Scenario::visiting(address)?;
        }
        if let Some(reason) = browser.denies_private_access(manifest) {
            let message = format!("the extension cannot be run in a private window: {reason}");
            return Err(Error::new(ErrorKind::NoBrowser, message)
                .help("`incognify check` needs no browser"));
        }
        locate(browser, settings.executable.as_deref())?;
        Ok(Self { settings, options, is_silent: false })
    }

    /// The same in a browser that is found on `PATH`.
    pub(super) fn in_browser(&self, browser: Browser) -> Result<Self, Error> {
        locate(browser, None)?;
        let settings = Settings { browser, executable: None, ..self.unrecorded().settings };
        Ok(Self { settings, ..*self })
    }

    /// The same without system calls, which only the trace of the original needs.
    pub(super) fn unrecorded(&self) -> Self {
        Self { settings: Settings { patterns: None, ..self.settings.clone() }, ..*self }
    }

    pub(super) fn browser(&self) -> Browser {
        self.settings.browser
    }

    pub(super) fn progress(&self, activity: &str) -> impl Fn(&str) + Sync {
        move |step| {
            if !self.is_silent {
                self.options.report_progress(&format!("{activity}: {step}"));
            }
        }
    }
}
