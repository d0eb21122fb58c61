//! The scenario player. It works the browser, and tells its [observers](Observer) what happens.

mod absence;
mod scene;
mod steps;
mod time;

use std::time::Instant;

pub(super) use self::scene::{Cue, Observer, Period, Scene};
pub(crate) use self::scene::{Moment, Occasion, Window};
use super::event::ProbeEvent;
use super::probe::{self, Build};
use super::{Progress, Settings, Variant};
use crate::browser::{Action, Markers, Mode, Search, Step, TestBrowser, TestWeb};
use crate::package::Manifest;
use crate::{Error, ErrorKind};

pub(super) struct Player<'a, O> {
    pub(super) scene: Scene<'a>,
    pub(super) observer: O,
    /// What limits the result, as sentences.
    pub(super) notes: Vec<String>,
    /// Whether a long timer of the private session waits for that session's end. It may be the
    /// one that would hide a breach of memory by forgetting it.
    pub(super) spares_private_timers: bool,
    pub(super) variant: Variant,
    /// For the steps at hand, apart from the limit of the whole run.
    pub(super) deadline: Option<Instant>,
    /// How many milliseconds the extension's clock is ahead.
    clock: u64,
    /// The clock when the private session began, while there is one.
    private_since: Option<u64>,
    /// How many steps the phase has had.
    steps: usize,
    /// Whether the normal window has the focus, whichever the phase is in.
    has_left_window: bool,
    /// The kind of the window that the extension has opened for a page of its own, while that is in front.
    own_window: Option<Mode>,
    has_left_browser: bool,
    /// Whether the extension has heard of that.
    notices_absence: bool,
    has_probe: bool,
    first_error: Option<String>,
    /// The kinds of window that have loaded one of the scenario's pages.
    have_loaded: Vec<Mode>,
}

impl<'a, O: Observer> Player<'a, O> {
    /// Starts a browser, and the extension in it.
    pub(super) fn start(
        build: &'a Build<'a>,
        settings: &'a Settings,
        (markers, search): (&'a Markers, &'a Search),
        mut observer: O,
    ) -> Result<Self, Error> {
        let web = TestWeb::new(&settings.scenario, markers).map_err(|cause| {
            Error::new(ErrorKind::Browser, format!("cannot set up the test web: {cause}"))
        })?;
        let browser = TestBrowser::start_with(
            settings.browser,
            settings.executable.as_deref(),
            web.visited_from(settings.system.clone()),
            settings.timeout,
            |workspace| observer.prepare(workspace),
        )?;
        let mut player = Self {
            scene: Scene::new(browser, build, settings, markers, search),
            observer,
            notes: Vec::new(),
            spares_private_timers: true,
            variant: Variant::AS_GIVEN,
            deadline: None,
            clock: 0,
            private_since: None,
            steps: 0,
            has_left_window: false,
            own_window: None,
            has_left_browser: false,
            notices_absence: false,
            has_probe: false,
            first_error: None,
            have_loaded: Vec::new(),
        };
        player.tell(&Cue::Started)?;
        player.scene.browser.open_start_page()?;
        player.tell(&Cue::Ready)?;
        player.install()?;
        player.tell(&Cue::Installed)?;
        Ok(player)
    }

    /// Plays the whole scenario, and then looks at the extension's own pages in a normal window.
    pub(super) fn play(&mut self, progress: Progress) -> Result<(), Error> {
        let settings = self.scene.settings;
        let mut actions = settings.scenario.actions();
        let last_end = actions.iter().rposition(|it| *it == Action::EndPrivateSession);
        actions.truncate(last_end.filter(|_| settings.crash).unwrap_or(actions.len()));
        let count = actions.iter().filter(|it| matches!(it, Action::Enter(..))).count();
        for action in &actions {
            match *action {
                _ if self.is_left_out(action) => self.pass_over(action)?,
                Action::Enter(phase, mode) => {
                    progress(&format!(
                        "browsing in a {mode} window (phase {} of {count})",
                        phase + 1
                    ));
                    self.act(action)?;
                }
                _ => {
                    let missing = self.act(action);
                    if let Some(missing) =
                        missing.inspect_err(|_| tracing::info!("the run ended at {action:?}"))?
                    {
                        let (step, phase) = (self.steps, self.scene.phase + 1);
                        self.notes.push(format!(
                            "step {step} of phase {phase} was skipped: there was no {missing}"
                        ));
                    }
                }
            }
        }
        self.check_pages()?;
        if !self.scene.browser.is_isolated() {
            let note = "this system allows no network namespace, so an extension that changes the proxy settings could reach the network unseen";
            self.notes.push(note.to_owned());
        }
        if settings.crash || !self.observer.wants_tour() { Ok(()) } else { self.tour() }
    }

    /// Gives what a step named and did not find, if anything.
    pub(super) fn act(&mut self, action: &Action) -> Result<Option<String>, Error> {
        if *action == Action::EndPrivateSession && self.private_since.is_none() {
            return Ok(None);
        }
        let start = Instant::now();
        self.scene.begin(action);
        self.tell(&Cue::Acting(action))?;
        let mut missing = None;
        match action {
            Action::Enter(phase, mode) => self.enter(*phase, *mode)?,
            Action::Step(_, step) => {
                self.steps += 1;
                missing = self.take_step(step)?;
                if missing.is_some() {
                    self.tell(&Cue::Skipped)?;
                }
            }
            Action::Leave => self.leave()?,
            Action::EndPrivateSession => self.end_private_session()?,
        }
        self.tell(&Cue::Acted(action))?;
        tracing::debug!(?missing, "{action:?} took {:.0?}", start.elapsed());
        Ok(missing)
    }

    /// Lets the browser write what it holds, or kills it if the settings ask for a crash.
    pub(super) fn end(&mut self) -> Result<(), Error> {
        match self.scene.settings.crash {
            true => self.scene.browser.kill(),
            false => self.scene.browser.quit()?,
        }
        self.tell(&Cue::Ended)
    }

    pub(super) fn install(&mut self) -> Result<(), Error> {
        let Scene { build, settings, .. } = self.scene;
        self.scene.browser.drive(|driver| driver.install(&build.package))?;
        self.start_up()?;
        let has_background = settings.browser.background(build.package.manifest()).is_some();
        if has_background && build.has_probe && !self.has_probe {
            let cause = self.first_error.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
            let message = format!("the extension's background did not start{cause}");
            return Err(Error::refusal(message).help(
                "check that the files named under `background` in manifest.json exist and load",
            ));
        }
        Ok(())
    }

    /// Passes on what the extension and its probe have logged.
    pub(super) fn listen(&mut self) -> Result<(), Error> {
        for message in self.scene.browser.drive(|driver| driver.take_console())? {
            if message.is_error {
                let text = self.scene.presentable(&message.text);
                self.tell(&Cue::Error { text: &text, stack: message.stack.as_deref() })?;
                self.first_error.get_or_insert(text);
            } else if let Some(event) = ProbeEvent::parse(&message.text) {
                self.has_probe |= matches!(event, ProbeEvent::Started);
                self.tell(&Cue::Event(&event))?;
            }
        }
        Ok(())
    }

    /// Runs one of the commands in `rewrites/probe/main.js`, and tells whether any context did
    /// something.
    pub(super) fn command(
        &mut self,
        name: &str,
        argument: impl serde::Serialize,
    ) -> Result<bool, Error> {
        if self.deadline.is_some_and(|it| Instant::now() > it) {
            return Err(Error::new(ErrorKind::Browser, "the extension did not come to rest"));
        }
        let expression = probe::command(name, argument);
        let answers = self.scene.browser.drive(|it| it.evaluate_in_extension(&expression))?;
        Ok(answers.contains(&true.into()))
    }

    fn tell(&mut self, cue: &Cue) -> Result<(), Error> {
        self.observer.notice(cue, &mut self.scene)
    }

    fn enter(&mut self, phase: usize, mode: Mode) -> Result<(), Error> {
        if mode == Mode::Private {
            self.private_since.get_or_insert(self.clock);
        }
        (self.steps, self.has_left_window) = (0, false);
        self.scene.browser.web().enter_phase(phase);
        self.scene.browser.drive(|driver| driver.use_window(mode))?;
        self.leave_browser(false)?;
        self.pause()
    }

    fn leave(&mut self) -> Result<(), Error> {
        self.close_popup()?;
        self.linger()?;
        self.scene.served = self.scene.browser.web().take_served();
        self.have_loaded.extend((!self.scene.served.is_empty()).then(|| self.scene.mode()));
        Ok(())
    }

    fn end_private_session(&mut self) -> Result<(), Error> {
        self.scene.browser.drive(|driver| driver.end_private_session())?;
        self.tell(&Cue::PrivateWindowsClosed)?;
        // An extension may clean up a little later, and that is in time.
        self.wait(30)?;
        (self.private_since, self.scene.is_private_open) = (None, false);
        Ok(())
    }

    fn tour(&mut self) -> Result<(), Error> {
        self.scene.period = Period::Tour;
        for step in own_pages(self.scene.build.package.manifest()) {
            self.act(&Action::Step(Mode::Normal, step))?;
        }
        self.close_popup()
    }

    fn check_pages(&self) -> Result<(), Error> {
        let settings = self.scene.settings;
        let has_private = settings.scenario.phases.iter().any(|it| it.window == Mode::Private);
        let window = if has_private { Mode::Private } else { Mode::Normal };
        if self.variant.leaves_private_out || self.have_loaded.contains(&window) {
            return Ok(());
        }
        let cause = format!("the {window} window loaded none of the scenario's pages");
        Err(proves_nothing(&cause).help(
            "check that the steps visit the pages' `urls`, and that the extension neither blocks \
             them nor sets a proxy",
        ))
    }
}

pub(super) fn proves_nothing(cause: &str) -> Error {
    Error::new(ErrorKind::Browser, format!("the run proves nothing: {cause}"))
}

/// The steps that show each page which the manifest names.
pub(crate) fn own_pages(manifest: &Manifest) -> impl Iterator<Item = Step> {
    let pages: [(&[&str], _); 5] = [
        (&["/action/default_popup", "/browser_action/default_popup"], Step::OpenPopup {}),
        (&["/page_action/default_popup"], Step::OpenPageAction {}),
        (&["/sidebar_action/default_panel", "/side_panel/default_path"], Step::OpenSidebar {}),
        (&["/options_ui/page", "/options_page"], Step::OpenOptions {}),
        (&["/chrome_url_overrides/newtab"], Step::OpenNewTabPage {}),
    ];
    let is_named = |keys: &[&str]| keys.iter().any(|key| manifest.path(key).is_some());
    pages.into_iter().filter_map(move |(keys, step)| is_named(keys).then_some(step))
}
