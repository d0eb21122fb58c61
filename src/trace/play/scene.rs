//! What an observer is told, and what it can see for itself.

use crate::Error;
use crate::browser::{
    Action, Form, Marker, Markers, Mode, Search, Served, Step, TestBrowser, Workspace,
};
use crate::trace::Settings;
use crate::trace::event::ProbeEvent;
use crate::trace::probe::Build;

/// Keeps one kind of fact about a run.
pub(in crate::trace) trait Observer {
    fn notice(&mut self, cue: &Cue, scene: &mut Scene) -> Result<(), Error>;

    /// Sees the browser's folder before the browser starts.
    fn prepare(&mut self, _workspace: &mut Workspace) {}

    /// Whether the extension's own pages are to be shown at the end.
    fn wants_tour(&self) -> bool {
        false
    }
}

pub(in crate::trace) enum Cue<'a> {
    /// The browser runs, and has loaded nothing.
    Started,
    /// It shows the test web's start page, and has no extension.
    Ready,
    Installed,
    Acting(&'a Action),
    /// The extension has also done what the action gave it to do.
    Acted(&'a Action),
    /// A step that tries all the menu items or commands has tried one.
    TriedOne(&'a Step),
    /// A step has not found what it names.
    Skipped,
    /// The extension has had no time to react yet.
    PrivateWindowsClosed,
    Event(&'a ProbeEvent),
    /// The extension logged an error. One that it did not catch has a stack.
    Error {
        text: &'a str,
        stack: Option<&'a str>,
    },
    /// The browser has ended, and its profile is still there.
    Ended,
}

pub(in crate::trace) struct Scene<'a> {
    pub(in crate::trace) browser: TestBrowser,
    pub(in crate::trace) build: &'a Build<'a>,
    pub(in crate::trace) settings: &'a Settings,
    pub(in crate::trace) markers: &'a Markers,
    pub(in crate::trace) search: &'a Search,
    pub(in crate::trace) period: Period,
    pub(in crate::trace) moment: Moment,
    /// The phase whose markers are in use.
    pub(in crate::trace) phase: usize,
    pub(in crate::trace) is_private_open: bool,
    pub(in crate::trace) has_been_private: bool,
    /// Whether the user is in the extension's popup, or has just used its menu or shortcut.
    pub(in crate::trace) is_using_extension: bool,
    /// The scenario's pages that reached the test web in the phase that ended last.
    pub(in crate::trace) served: Vec<Served>,
}

/// A stretch of a run, with the index of its phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::trace) enum Period {
    Start,
    Normal(usize),
    /// The end of a private session belongs here too, with the phase before it.
    Private(usize),
    /// After the scenario, when the extension's own pages are looked at.
    Tour,
}

/// A point of a scenario, which is the same in every run of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Moment {
    pub(crate) step: usize,
    pub(crate) window: Window,
    pub(crate) occasion: Occasion,
}

/// Where the user is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Window {
    Normal,
    Private,
    /// In a normal window, after the private session has ended.
    AfterPrivate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Occasion {
    Install,
    PageLoad,
    Interaction,
    Timer,
}

impl Period {
    pub(in crate::trace) fn is_private(self) -> bool {
        matches!(self, Self::Private(_))
    }
}

impl<'a> Scene<'a> {
    pub(super) fn new(
        browser: TestBrowser,
        build: &'a Build<'a>,
        settings: &'a Settings,
        markers: &'a Markers,
        search: &'a Search,
    ) -> Self {
        Self {
            browser,
            build,
            settings,
            markers,
            search,
            period: Period::Start,
            moment: Moment { step: 0, window: Window::Normal, occasion: Occasion::Install },
            phase: 0,
            is_private_open: false,
            has_been_private: false,
            is_using_extension: false,
            served: Vec::new(),
        }
    }

    /// The kind of window that is in use.
    pub(in crate::trace) fn mode(&self) -> Mode {
        if self.period.is_private() { Mode::Private } else { Mode::Normal }
    }

    /// The markers that the probe means by these numbers.
    pub(in crate::trace) fn markers_of(&self, needles: &[usize]) -> Vec<(Marker, Form)> {
        let needles = needles.iter().filter_map(|&number| self.search.needles().get(number));
        needles.map(|needle| (needle.marker, needle.form)).collect()
    }

    /// The first line of a text of the extension's, fit for a terminal.
    pub(super) fn presentable(&self, text: &str) -> String {
        let line = self.markers.blank(text.lines().next().unwrap_or_default());
        line.chars().filter(|it| !it.is_control()).take(300).collect()
    }

    pub(super) fn begin(&mut self, action: &Action) {
        self.moment.step += 1;
        self.moment.occasion = match action {
            Action::Step(_, step) if step.url().is_some() => Occasion::PageLoad,
            Action::Step(_, Step::Wait { .. }) | Action::Leave | Action::EndPrivateSession => {
                Occasion::Timer
            }
            Action::Step(..) | Action::Enter(..) => Occasion::Interaction,
        };
        match *action {
            Action::Enter(phase, Mode::Private) => {
                (self.phase, self.period) = (phase, Period::Private(phase));
                (self.is_private_open, self.has_been_private) = (true, true);
                self.moment.window = Window::Private;
            }
            Action::Enter(phase, Mode::Normal) => {
                (self.phase, self.period) = (phase, Period::Normal(phase));
                if self.is_private_open {
                    self.moment.window = Window::Normal;
                }
            }
            Action::EndPrivateSession => {
                self.period = Period::Private(self.phase);
                self.moment.window = Window::AfterPrivate;
            }
            Action::Step(..) | Action::Leave => {}
        }
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn notice(&mut self, cue: &Cue, scene: &mut Scene) -> Result<(), Error> {
        self.0.notice(cue, scene)?;
        self.1.notice(cue, scene)
    }

    fn prepare(&mut self, workspace: &mut Workspace) {
        self.0.prepare(workspace);
        self.1.prepare(workspace);
    }

    fn wants_tour(&self) -> bool {
        self.0.wants_tour() || self.1.wants_tour()
    }
}
