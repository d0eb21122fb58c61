//! Plays one episode, from a state of the extension that a replay can bring about again.

use std::collections::HashSet;
use std::mem;
use std::time::Duration;

use super::{Explorer, State};
use crate::Error;
use crate::browser::{Action, Mode, Step};
use crate::explore::agenda::Gain;
use crate::explore::aim::is_at;
use crate::explore::answer::Want;
use crate::explore::controls::{self, Control};
use crate::explore::episode::Episode;
use crate::explore::observe::Log;
use crate::explore::settings::StoredSettings;
use crate::finding::Store;
use crate::flow::Spot;
use crate::symbolic::Entry;
use crate::trace::{Coverage, Exception, News, ProbeEvent, Session, StoreCall};

/// The private window's place among the phases of the browser that explores.
pub(super) const PRIVATE_PHASE: usize = 1;

/// How many earlier episodes a find may bring along.
const LONGEST_HISTORY: usize = 6;

/// A made-up setting, such as an interval of zero, can keep an extension busy for good.
pub(super) const LONGEST_EPISODE: Duration = Duration::from_secs(30);

const DEEPEST_WRAPPER: usize = 12;

/// A sink that private data has reached for the first time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Sink {
    /// By its place among the aims.
    Suspected(usize),
    /// An aim that wrote with no marker. Twin runs will tell, and the search goes on meanwhile.
    Unmarked(usize),
    Unforeseen(String),
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) gain: Gain,
    pub(super) logs: Vec<Log>,
    pub(super) sinks: HashSet<Sink>,
    pub(super) needs_aftermath: bool,
    pub(super) has_new_answers: bool,
    /// Whether a content script ran new code.
    has_changed_page: bool,
    /// Whether the extension stored or did anything once its controls were being worked.
    pub(super) has_effects: bool,
    /// Whether a script took a value for one of another type, where none had before.
    pub(super) has_new_type_error: bool,
    /// Whether something that the steps named was not there.
    pub(super) has_missed: bool,
    /// How many steps were taken before that.
    pub(super) taken: usize,
    pub(super) controls: Vec<Control>,
    /// Those of the page, if what was done in a popup may have put something there.
    pub(super) controls_behind: Vec<Control>,
    pub(super) settings: StoredSettings,
    /// The episodes that may have had a part in it, unless the extension was as new.
    pub(super) earlier: Option<Vec<Episode>>,
}

impl Outcome {
    fn has_marked_write(&self) -> bool {
        self.sinks.iter().any(|it| !matches!(it, Sink::Unmarked(_)))
    }

    /// The aims that it wrote at, unless it wrote a marker somewhere.
    pub(super) fn hints(&self) -> Vec<usize> {
        let aim = |sink: &Sink| if let Sink::Unmarked(aim) = sink { Some(*aim) } else { None };
        self.sinks.iter().map(aim).collect::<Option<_>>().unwrap_or_default()
    }
}

impl Explorer<'_> {
    /// With `is_repeat`, it is played to its end although it covers nothing new.
    pub(super) fn play(
        &mut self,
        session: &mut Session,
        episode: &Episode,
        is_repeat: bool,
    ) -> Result<Outcome, Error> {
        let mut state = self.begin(session, episode)?;
        let mut outcome = Outcome {
            settings: mem::take(&mut state.settings),
            earlier: state.is_used.then(|| state.history.clone()),
            ..Outcome::default()
        };
        let url = session.markers().fill(&episode.url(), PRIVATE_PHASE);
        let is_there = state.idle_page.take() == Some(episode.start())
            && session.evaluate_in_page("location.href")? == url;
        let steps = Vec::from_iter(episode.actions());
        let (looks, works) = steps.split_at(self.first_work(&steps).unwrap_or(steps.len()));
        let visit = Vec::from_iter((!is_there).then(|| episode.visit()));
        self.take_steps(session, episode, &[&visit, looks].concat(), &mut outcome)?;
        outcome.has_effects = false;
        self.take_steps(session, episode, works, &mut outcome)?;
        // A button may have switched the extension off, and would hide all that comes after.
        let may_have_switched = outcome.has_effects
            || (works.iter().any(Step::uses_extension) && outcome.gain > Gain::Nothing);

        // The built-in scenario reaches these too, and has found that they keep nothing.
        if *episode == Episode::default() {
            let has_only_run = |sink: &Sink| matches!(sink, &Sink::Suspected(aim) if self.aims.suspected[aim].only_has_to_run());
            for sink in outcome.sinks.extract_if(has_only_run).collect::<Vec<_>>() {
                self.note_reached(&sink);
            }
        }

        let has_gained = outcome.gain > Gain::Nothing;
        let only_looks = episode.steps.last().is_none_or(Step::shows_own_page);
        if !outcome.has_missed && !is_repeat && (has_gained || only_looks) {
            outcome.controls = self.list_controls(session, episode)?;
            if (outcome.has_changed_page || may_have_switched) && episode.ends_in_panel() {
                session.take(Mode::Private, &Step::ClosePopup {})?;
                outcome.controls_behind = controls::list(session)?;
            }
        }
        let only_presses = matches!(episode.steps[..], [Step::Press { .. }]);
        let is_of_interest = outcome.gain == Gain::NewCodeOnPath || (has_gained && !only_presses);
        if !outcome.has_marked_write() && (is_repeat || is_of_interest) {
            for step in episode.aftermath() {
                session.take(Mode::Private, &step)?;
            }
            session.act(&Action::Leave)?;
            self.take_news(session, episode, &mut outcome)?;
            outcome.needs_aftermath = true;
        }

        if !may_have_switched {
            // Using the button or a menu grants `activeTab`, which no code shows.
            state.history.extend((has_gained || episode.uses_extension()).then(|| episode.clone()));
            state.history.drain(..state.history.len().saturating_sub(LONGEST_HISTORY));
            state.idle_page = (only_presses && !has_gained).then(|| episode.start());
            self.state = Some(State { is_used: true, settings: outcome.settings.clone(), ..state });
        }
        Ok(outcome)
    }

    /// Serves the episode's pages, and brings about its settings.
    pub(super) fn begin(
        &mut self,
        session: &mut Session,
        episode: &Episode,
    ) -> Result<State, Error> {
        self.effort.episodes += 1;
        let mut pages = self.pages.for_episodes([episode]);
        // An answer grows from one episode to the next.
        for page in &mut pages {
            page.headers.insert("Cache-Control".to_owned(), "no-store".to_owned());
        }
        session.serve(&self.stage.extended(pages, Vec::new()));
        session.allow(LONGEST_EPISODE);
        self.prepare(session, &episode.setup)
    }

    /// Of the page or popup that is in front.
    pub(super) fn list_controls(
        &self,
        session: &mut Session,
        episode: &Episode,
    ) -> Result<Vec<Control>, Error> {
        let mut all = controls::list(session)?;
        // What is typed there is a setting, which a private marker would pass off as a leak.
        if episode.uses_extension() && self.is_on_options_page(session)? {
            all.retain(|control| !control.is_field());
        }
        Ok(all)
    }

    /// The first of the steps that works a control of the extension's, and does not only open a page.
    fn first_work(&self, steps: &[Step]) -> Option<usize> {
        let first = steps.iter().position(Step::uses_extension)?;
        let is_button = matches!(steps[first], Step::OpenPopup {} | Step::OpenPageAction {});
        let only_opens = steps[first].shows_own_page() && (!is_button || self.has_popup());
        Some(first + usize::from(only_opens))
    }

    pub(super) fn take_steps(
        &mut self,
        session: &mut Session,
        episode: &Episode,
        steps: &[Step],
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        for step in steps {
            outcome.has_missed = outcome.has_missed || !session.take(Mode::Private, step)?;
            outcome.taken += usize::from(!outcome.has_missed);
        }
        if steps.is_empty() { Ok(()) } else { self.take_news(session, episode, outcome) }
    }

    /// Brings about a new extension with this setup, unless the one that runs is as good.
    pub(super) fn prepare(
        &mut self,
        session: &mut Session,
        setup: &[Step],
    ) -> Result<State, Error> {
        match self.state.take() {
            Some(state) if state.setup == setup => return Ok(state),
            Some(state) if state.setup.is_empty() && !state.is_used => {}
            _ => session.reset()?,
        }
        for step in setup {
            session.take(Mode::Normal, step)?;
        }
        Ok(State { setup: setup.to_vec(), ..State::default() })
    }

    pub(super) fn has_popup(&self) -> bool {
        self.package.manifest().popups().next().is_some()
    }

    fn is_on_options_page(&self, session: &mut Session) -> Result<bool, Error> {
        let Some(page) = self.package.manifest().page_for_settings_only() else { return Ok(false) };
        Ok(session.evaluate_in_page("decodeURI(location.pathname).slice(1)")? == page)
    }

    fn take_news(
        &mut self,
        session: &mut Session,
        episode: &Episode,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let News { operations, writes, values, exceptions, coverage } = session.take_news()?;
        for Exception { site, .. } in exceptions.into_iter().filter(|it| it.kind == "TypeError") {
            outcome.has_new_type_error |= self.type_errors.insert(site);
        }
        let (markers, mut logs) = (session.markers(), Vec::new());
        for event in operations {
            match event {
                ProbeEvent::Ran { time, page, entries } => {
                    // The extension can write to its console whatever it likes.
                    let entries = entries.iter().filter_map(|entry| Entry::parse(entry));
                    let entries = entries.filter(|it| it.site < self.instrumented.sites.len());
                    logs.push(Log { time, page, entries: entries.collect() });
                }
                ProbeEvent::Read { area, key, value } => {
                    outcome.settings.note(area, key, value, markers)
                }
                ProbeEvent::Asked { url, field, selector, pattern } => {
                    let want = Want { field, selector, pattern };
                    outcome.has_new_answers |= self.pages.answers.add(&markers.blank(&url), want)
                }
                ProbeEvent::Effect { name, value, .. } => {
                    outcome.has_effects = true;
                    if name == "menus.create" {
                        self.saving_items.extend(controls::saving_item(&value.json()["first"]));
                    }
                }
                _ => {}
            }
        }
        logs.sort_by_key(|log| log.time);
        outcome.has_effects |= !values.is_empty();
        outcome.has_changed_page |=
            logs.iter().any(|it| it.page.is_none() && self.coverage.is_new(it));
        // Each option runs new code in the options page, whether or not it changes anything else.
        let options = self.package.manifest().page_for_settings_only();
        let options = options.as_deref().filter(|_| !episode.uses_extension());
        for log in &logs {
            let gain = self.coverage.add(log);
            if options.is_none() || log.page.as_deref() != options {
                outcome.gain = outcome.gain.max(gain);
            }
        }
        outcome.sinks.extend(writes.iter().filter_map(|write| self.sink_of(write)));
        let unmarked = values.iter().filter_map(|(write, _)| self.unmarked_sink_of(write, episode));
        outcome.sinks.extend(unmarked);
        let run = self.coverage.open_aims().filter(|&aim| self.has_run(aim, &coverage));
        outcome.sinks.extend(run.map(Sink::Suspected));
        outcome.logs.extend(logs);
        Ok(())
    }

    fn sink_of(&self, write: &StoreCall) -> Option<Sink> {
        // The analysis reports the call into a wrapper or a library, which is further out.
        let stack = write.stack.iter().take(DEEPEST_WRAPPER);
        let places =
            Vec::from_iter(stack.map(|it| self.instrumented.original_place(it, self.package)));
        let is_here = |sink| places.iter().any(|place| is_at(sink, place, self.package));
        // The probe knows a request only as something that may be cached.
        let is_of = |store: Store| {
            store.may_be(write.store)
                || (store, write.store) == (Store::Network, Store::NetworkCache)
        };
        let mut aims = self.aims.suspected.iter();
        match aims.position(|aim| aim.store.is_some_and(is_of) && is_here(&aim.sink)) {
            Some(aim) => (!self.coverage.is_reached[aim]).then_some(Sink::Suspected(aim)),
            None if !write.is_sure || self.aims.settled.iter().any(is_here) => None,
            None => Some(Sink::Unforeseen(places.first()?.to_string()))
                .filter(|it| !self.surprises.contains(it)),
        }
    }

    /// Plain browsing has had its twin runs.
    fn unmarked_sink_of(&self, write: &StoreCall, episode: &Episode) -> Option<Sink> {
        let is_news = write.is_sure && *episode != Episode::default();
        let Sink::Suspected(aim) = is_news.then(|| self.sink_of(write))?? else { return None };
        (!self.hinted.contains(&aim)).then_some(Sink::Unmarked(aim))
    }

    /// Of an aim for which that is enough.
    fn has_run(&self, aim: usize, coverage: &Coverage) -> bool {
        let aim = &self.aims.suspected[aim];
        let Spot { file, span } = &aim.sink;
        let passes = || coverage.passes(file, self.instrumented.offset(file, span.start));
        aim.only_has_to_run() && passes().is_some_and(|it| it.for_private)
    }
}
