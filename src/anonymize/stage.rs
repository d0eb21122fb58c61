//! Where scenarios are tried: one browser, in which the extension is installed anew for each.

use crate::Error;
use crate::browser::{Action, Markers, Mode, Phase, Scenario};
use crate::trace::{News, Session};

pub(super) trait Stage {
    /// Those of a scenario with one normal phase and then one private one.
    fn markers(&self) -> &Markers;

    /// Starts the extension as new, and serves these pages.
    fn begin(&mut self, pages: &Scenario) -> Result<News, Error>;

    fn act(&mut self, action: &Action) -> Result<News, Error>;
}

impl Stage for Session<'_> {
    fn markers(&self) -> &Markers {
        Session::markers(self)
    }

    fn begin(&mut self, pages: &Scenario) -> Result<News, Error> {
        self.serve(pages);
        // Also before the first trial, which would otherwise meet a window that is still opening.
        self.reset()?;
        self.take_news()
    }

    fn act(&mut self, action: &Action) -> Result<News, Error> {
        Session::act(self, action)?;
        self.take_news()
    }
}

/// The phases that [`Stage::markers`] are for.
pub(super) fn scenery(pages: &Scenario) -> Scenario {
    let phases = [Mode::Normal, Mode::Private].map(|it| Phase::new(it, Vec::new()));
    Scenario { pages: pages.pages.clone(), phases: phases.into() }
}

pub(super) fn phase_of(mode: Mode) -> usize {
    usize::from(mode == Mode::Private)
}
