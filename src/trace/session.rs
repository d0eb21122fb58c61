//! A browser that takes steps as they are thought of, so that many can be tried in it.
//!
//! It searches neither disk nor memory, and so proves nothing: what it finds is played again.

use std::mem;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::event::ProbeEvent;
use super::observe::{Calls, Coverage, Log, Write};
use super::play::{Cue, Observer, Player, Scene};
use super::probe::{Build, Subject};
use super::{Exception, Settings};
use crate::Error;
use crate::browser::{Action, Markers, Mode, Scenario, Search, Step, TestWeb};
use crate::finding::{Place, Store};

pub(crate) struct Session<'a> {
    player: Player<'a, (Coverage, Recent)>,
    window: Option<Mode>,
}

/// The observers that start afresh whenever the news is taken.
type Recent = ((Calls, Coverage), (Log, Operations));

/// What the probe says of an instrumented extension.
#[derive(Default)]
struct Operations(Vec<ProbeEvent>);

/// What has happened in a while.
#[derive(Default)]
pub(crate) struct News {
    /// The events that only an instrumented extension causes, and the calls that have an effect.
    pub(crate) operations: Vec<ProbeEvent>,
    /// The calls that handed a private marker to a store.
    pub(crate) writes: Vec<StoreCall>,
    /// Every write, with its arguments as JSON.
    pub(crate) values: Vec<(StoreCall, String)>,
    pub(crate) exceptions: Vec<Exception>,
    pub(crate) coverage: Coverage,
}

/// A call that handed data to a store.
#[derive(Debug)]
pub(crate) struct StoreCall {
    pub(crate) site: Place,
    /// From the site outwards.
    pub(crate) stack: Vec<Place>,
    pub(crate) store: Store,
    /// Whether it is known to reach the disk.
    pub(crate) is_sure: bool,
}

impl Session<'_> {
    /// Starts a browser with the extension in it, for as long as `work` takes. The scenario of
    /// `settings` gives the first pages, and must have a phase for each kind of window.
    pub(crate) fn with<T>(
        subject: &Subject,
        settings: &Settings,
        work: impl FnOnce(&mut Session) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let markers = settings.scenario.markers(settings.seed);
        let search = Search::new(&markers, settings.scenario.addresses(&markers));
        let build = Build::probed(subject, settings.browser, &search)?;
        let mut player = Player::start(&build, settings, (&markers, &search), Default::default())?;
        player.spares_private_timers = false;
        work(&mut Session { player, window: None })
    }

    pub(crate) fn markers(&self) -> &Markers {
        self.player.scene.markers
    }

    /// Of all that has been played.
    pub(crate) fn coverage(&self) -> &Coverage {
        &self.player.observer.0
    }

    /// What is done from now on fails once it has taken so long.
    pub(crate) fn allow(&mut self, time: Duration) {
        self.player.deadline = Some(Instant::now() + time);
    }

    pub(crate) fn serve(&self, scenario: &Scenario) {
        self.player.scene.browser.web().set_pages(scenario);
    }

    /// Each kind of window has the markers of its first phase, whichever phase an action names.
    /// Tells whether what a step names was there.
    pub(crate) fn act(&mut self, action: &Action) -> Result<bool, Error> {
        match *action {
            Action::Enter(_, window) | Action::Step(window, _) => self.enter(window)?,
            Action::EndPrivateSession => self.window = None,
            Action::Leave => {}
        }
        Ok(matches!(action, Action::Enter(..)) || self.player.act(action)?.is_none())
    }

    pub(crate) fn take(&mut self, window: Mode, step: &Step) -> Result<bool, Error> {
        self.act(&Action::Step(window, step.clone()))
    }

    pub(crate) fn evaluate_in_page(&mut self, expression: &str) -> Result<Value, Error> {
        self.player.scene.browser.drive(|driver| driver.evaluate_in_page(expression))
    }

    /// What has happened since the last call.
    pub(crate) fn take_news(&mut self) -> Result<News, Error> {
        self.player.command("restartRecorder", ())?;
        self.player.listen()?;
        let fresh = ((Calls::default(), self.coverage().anew()), Default::default());
        let ((calls, coverage), (log, Operations(operations))) =
            mem::replace(&mut self.player.observer.1, fresh);
        let call = |write: &Write| {
            let (site, stack) = (write.site()?.clone(), write.stack.clone());
            Some(StoreCall { site, stack, store: write.store, is_sure: write.is_sure })
        };
        let all = calls.writes().filter(|write| !write.is_excused());
        let writes = all.clone().filter(|it| it.has_private_marker()).filter_map(call).collect();
        let values = all.filter_map(|write| Some((call(write)?, write.value.clone()))).collect();
        Ok(News { operations, writes, values, exceptions: log.exceptions, coverage })
    }

    /// Puts the extension back as it was when new, which is much quicker than a new browser.
    pub(crate) fn reset(&mut self) -> Result<(), Error> {
        let start = Instant::now();
        self.player.scene.browser.drive(|driver| driver.close_popup())?;
        self.player.command("forget", ())?;
        self.player.scene.browser.drive(|driver| {
            driver.uninstall()?;
            // Opening a window takes longer than all the rest, so the private one is only emptied.
            for window in [Mode::Private, Mode::Normal] {
                driver.use_window(window)?;
                while driver.close_tab()? {}
                driver.visit(TestWeb::START_PAGE)?;
            }
            Ok(())
        })?;
        self.window = None;
        self.take_news()?;
        let removed = start.elapsed();
        self.player.install()?;
        tracing::debug!(
            "removed after {removed:.0?}, installed anew after {:.0?}",
            start.elapsed()
        );
        Ok(())
    }

    fn enter(&mut self, window: Mode) -> Result<(), Error> {
        if self.window.replace(window) == Some(window) {
            return Ok(());
        }
        let mut phases = self.player.scene.settings.scenario.phases.iter();
        let phase = phases.position(|phase| phase.window == window).unwrap_or_default();
        self.player.act(&Action::Enter(phase, window)).map(drop)
    }
}

impl Observer for Operations {
    fn notice(&mut self, cue: &Cue, _: &mut Scene) -> Result<(), Error> {
        use ProbeEvent::{Asked, Effect, Ran, Read};
        if let Cue::Event(event @ (Ran { .. } | Read { .. } | Asked { .. } | Effect { .. })) = cue {
            self.0.push((*event).clone());
        }
        Ok(())
    }
}
