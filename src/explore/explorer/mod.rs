//! The search: takes the best idea, plays it, and has new ideas from what happened.

mod follow;
mod operate;
mod play;
mod walk;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use self::follow::ON_PATH;
use self::play::{Outcome, Sink};
use super::agenda::{Agenda, Gain, Idea, Kind, Task};
use super::branch::{Branch, Seen};
use super::episode::Episode;
use super::events::Event;
use super::observe::Coverage;
use super::pages::{Find, Pages, only_stores};
use super::settings::StoredSettings;
use super::{Aims, Effort, events, scope};
use crate::Error;
use crate::browser::{Scenario, Step};
use crate::finding::Place;
use crate::flow::Spot;
use crate::package::Package;
use crate::platform::Context;
use crate::symbolic::{Instrumented, Site};
use crate::trace::Session;

/// The browser waits for the solver, so a hard question waits for the easy ones.
const FIRST_SOLVER_TIME: Duration = Duration::from_secs(2);
const SOLVER_TIME: Duration = Duration::from_secs(10);

/// A helper that is called for every item of a list has as many branches.
const MOST_TURNS_OF_A_SITE: usize = 6;

/// Each that leads to a leak adds a private session to every later run.
const MOST_SETUPS: usize = 4;

/// So many setups that only store values take about as long as another.
const STORING_SETUPS_IN_ONE: usize = 4;

pub(super) struct Explorer<'a> {
    pub(super) has_left_out_setups: bool,
    pub(super) found: Vec<Find>,
    pub(super) pages: Pages,
    pub(super) effort: Effort,

    package: &'a Package,
    instrumented: &'a Instrumented,
    aims: &'a Aims,
    /// The phases and the usual pages of the browser that explores.
    stage: &'a Scenario,
    deadline: Instant,
    agenda: Agenda,
    coverage: Coverage<'a>,
    /// What the manifest and the page's scenery give a user to do.
    offers: Vec<Event>,
    /// The aims that have written with no marker, in an episode that is kept.
    hinted: HashSet<usize>,
    /// The unforeseen sinks that have been found.
    surprises: HashSet<Sink>,

    decisions: Seen,
    turns: HashMap<usize, usize>,
    /// The episodes that work a control, by the one whose page or popup it is in, and its selector.
    controls: HashMap<(Episode, String), Vec<Episode>>,
    /// For each of those, another way to its control, in case that was there only by chance.
    spares: HashMap<Episode, Episode>,
    /// The events that are on the agenda, with the site that called for them.
    awaited: HashSet<(usize, Vec<Step>)>,
    has_walked_in_page: bool,
    /// The titles of the menu items that speak of saving.
    saving_items: BTreeSet<String>,
    selectors: HashSet<String>,
    type_errors: HashSet<Place>,
    /// Those after which a script took a made-up setting for a value of another type.
    faulty_setups: Vec<Vec<Step>>,
    /// The episodes without steps whose settings or page led to new code, or that set an option.
    starts: Vec<Episode>,

    /// What has happened since the extension was last as new. `None` if that is anyone's guess.
    state: Option<State>,
}

#[derive(Default)]
struct State {
    setup: Vec<Step>,
    settings: StoredSettings,
    is_used: bool,
    /// The episodes that ran new code.
    history: Vec<Episode>,
    /// The episode that has just been played, if it seems to have left its page as it was.
    idle_page: Option<Episode>,
}

impl<'a> Explorer<'a> {
    pub(super) fn new(
        package: &'a Package,
        instrumented: &'a Instrumented,
        aims: &'a Aims,
        stage: &'a Scenario,
        seed: u64,
        deadline: Instant,
    ) -> Self {
        let (mut agenda, first) = (Agenda::new(seed), Episode::default());
        agenda.propose(Kind::Urgent, 0, first.clone());
        let code = aims.code(package);
        let way = String::from_iter(aims.suspected.iter().map(|it| it.lead_up(package))) + &code;
        let pages = Pages::new(package, (!aims.is_open_ended).then_some(&way));
        let aimed = |(kind, promise, steps): Event| {
            (kind, promise + ON_PATH * i32::from(events::is_named_in(&code, &steps)), steps)
        };
        let offers = events::declared(package.manifest())
            .into_iter()
            .chain(pages.scenery.events(events::has_menus(package.manifest())));
        let offers = Vec::from_iter(offers.map(aimed));
        let tours = events::tab_changes(&first.url()).into_iter();
        let tours = tours.chain(events::rare_changes(&code, &first.url()));
        let tours = tours.chain(events::days_passing(package, &first.url())).map(aimed);
        for (kind, promise, steps) in tours.chain(offers.clone()) {
            agenda.propose(kind, promise, first.then(steps));
        }
        let mut insecure = first.clone();
        insecure.texts.scheme = "http".to_owned();
        agenda.propose(Kind::Site, -ON_PATH, insecure);
        for (rank, scope) in (0..).zip(scope::scopes(package)) {
            let episode = Episode::on(scope);
            agenda.propose(Kind::Site, -rank, episode);
        }
        // A page that is left open in a normal window hears of private ones.
        if aims
            .suspected
            .iter()
            .any(|it| it.context == Context::Options && !it.has_source("options."))
        {
            let setup = vec![Step::OpenOptions {}, Step::SwitchTab { tab: 1 }];
            agenda.propose(Kind::Option, ON_PATH, Episode { setup, ..first.clone() });
        }
        let has_opt_in = aims.suspected.iter().any(|aim| aim.is_opt_in);
        agenda.add(Kind::Option, if has_opt_in { 25 } else { 5 }, Task::SurveyOptions);
        Self {
            has_left_out_setups: false,
            found: Vec::new(),
            pages,
            offers,
            hinted: HashSet::new(),
            effort: Effort::default(),
            package,
            instrumented,
            aims,
            stage,
            deadline,
            agenda,
            coverage: Coverage::new(instrumented, &aims.suspected),
            surprises: HashSet::new(),
            decisions: Seen::default(),
            turns: HashMap::new(),
            controls: HashMap::new(),
            spares: HashMap::new(),
            awaited: HashSet::new(),
            has_walked_in_page: false,
            saving_items: BTreeSet::new(),
            selectors: HashSet::new(),
            type_errors: HashSet::new(),
            faulty_setups: Vec::new(),
            starts: Vec::new(),
            state: None,
        }
    }

    /// Goes on from where an earlier browser failed.
    pub(super) fn run(
        &mut self,
        session: &mut Session,
        progress: &dyn Fn(&str),
    ) -> Result<(), Error> {
        self.state = Some(State::default());
        while self.aims.is_open_ended || self.coverage.is_reached.contains(&false) {
            let setup = self.state.as_ref().map(|state| &*state.setup);
            let open = Vec::from_iter(self.open_aims());
            let is_source = |start: &str| open.iter().any(|aim| aim.has_source(start));
            let Some(Idea { kind, task, promise, .. }) = self.agenda.take_best(setup, is_source)
            else {
                break;
            };
            let left = self.deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                self.effort.is_out_of_time = true;
                break;
            }
            if !self.aims.is_patient && self.agenda.has_stalled() {
                self.effort.has_stalled = true;
                break;
            }
            let (tried, found) = (self.effort.episodes, self.found.len());
            progress(&format!("{tried} tried, {found} found, {} s left", left.as_secs()));
            let gain = match task {
                Task::Play(episode) => self.try_episode(session, &episode, promise)?,
                Task::PlayFor(aim, _) if self.coverage.is_reached[aim] => continue,
                Task::PlayFor(_, episode) => self.try_episode(session, &episode, 0)?,
                Task::Walk(start) if !self.has_room_for(&start.setup) => continue,
                Task::Walk(start) => self.walk(session, &start)?,
                Task::Turn(branch) => self.turn(session, branch, promise, FIRST_SOLVER_TIME)?,
                Task::TurnSlowly(branch) => {
                    self.turn(session, branch, promise, SOLVER_TIME.min(left))?
                }
                Task::SurveyOptions => {
                    self.survey_options(session, promise).map(|()| Gain::NewCode)?
                }
            };
            self.agenda.reward(kind, gain);
        }
        Ok(())
    }

    pub(super) fn written_sinks(&self) -> Vec<Spot> {
        let aims = self.aims.suspected.iter().zip(&self.coverage.is_reached);
        let written = aims.filter(|(aim, is_reached)| {
            **is_reached && aim.store.is_some_and(|it| it.row().is_certain)
        });
        written.map(|(aim, _)| aim.sink.clone()).collect()
    }

    pub(super) fn one_way_conditions(&self) -> Vec<Spot> {
        let spot = |it: &Site| Spot { file: self.instrumented.path_of(it).into(), span: it.span };
        self.coverage.one_way_conditions().map(spot).collect()
    }

    fn turn(
        &mut self,
        session: &mut Session,
        branch: Branch,
        promise: i32,
        time_limit: Duration,
    ) -> Result<Gain, Error> {
        let turns = self.turns.entry(branch.goal().site).or_default();
        *turns += 1;
        if *turns > MOST_TURNS_OF_A_SITE {
            return Ok(Gain::NewCode);
        }
        let start = Instant::now();
        let solved = branch.solve(session.markers(), time_limit, &mut self.effort);
        // What it has by then may have lost a marker that it could keep.
        if time_limit == FIRST_SOLVER_TIME && start.elapsed() >= time_limit {
            *turns -= 1;
            self.agenda.add(Kind::Branch, promise - ON_PATH, Task::TurnSlowly(branch));
            return Ok(Gain::NewCode);
        }
        let Some(mut episode) = solved.filter(|episode| self.agenda.is_new(episode)) else {
            return Ok(Gain::Nothing);
        };
        let has_new_setting = episode.setup != branch.path.episode.setup;
        // Without a background, it takes a page for there to be a script that can store it.
        if has_new_setting && self.package.manifest().backgrounds().next().is_none() {
            episode.setup.insert(0, episode.visit());
        }
        let gain = self.try_episode(session, &episode, promise)?;
        if has_new_setting && !self.coverage.has_gone_both_ways(branch.goal().site) {
            // It may read its settings only when it starts.
            episode.setup.push(Step::Restart {});
            self.agenda.propose(Kind::Branch, promise, episode);
        }
        Ok(gain)
    }

    fn try_episode(
        &mut self,
        session: &mut Session,
        episode: &Episode,
        promise: i32,
    ) -> Result<Gain, Error> {
        if !self.has_room_for(&episode.setup) {
            self.has_left_out_setups = true;
            return Ok(Gain::Nothing);
        }
        let mut outcome = self.play(session, episode, false)?;
        // An earlier episode may have changed what the extension's pages show.
        let has_missed_control =
            outcome.has_missed && episode.steps.iter().any(Step::shows_own_page);
        if has_missed_control && outcome.earlier.is_some() && outcome.gain == Gain::Nothing {
            self.state = None;
            outcome = self.play(session, episode, false)?;
        }
        tracing::info!(gain = ?outcome.gain, sinks = ?outcome.sinks, "tried {episode}");
        if outcome.has_new_answers {
            // So far the answers were made up in the browser, which no replay would do.
            self.state = None;
            self.agenda.add(Kind::Urgent, promise, Task::Play(episode.clone().into()));
        } else if !outcome.sinks.is_empty() {
            self.keep(session, episode, &outcome)?;
        }
        let gain = if outcome.sinks.is_empty() { outcome.gain } else { Gain::NewCodeOnPath };
        self.follow(episode, outcome, promise, session.markers());
        Ok(gain)
    }

    fn has_room_for(&self, setup: &[Step]) -> bool {
        let setups = self.found.iter().map(|it| &*it.episodes[0].setup).chain([setup]);
        let setups = HashSet::<_>::from_iter(setups.filter(|it| !it.is_empty()));
        let storing = setups.iter().filter(|it| only_stores(it)).count();
        let cost = setups.len() - storing + storing.div_ceil(STORING_SETUPS_IN_ONE);
        self.aims.is_patient || cost <= MOST_SETUPS
    }

    /// Records a find: the episode alone if that is enough for a new extension, or else with those
    /// before it.
    fn keep(
        &mut self,
        session: &mut Session,
        episode: &Episode,
        outcome: &Outcome,
    ) -> Result<(), Error> {
        let mut find = Find {
            episodes: vec![episode.clone()],
            needs_aftermath: outcome.needs_aftermath,
            hints: outcome.hints(),
        };
        if let Some(earlier) = outcome.earlier.as_ref().filter(|earlier| !earlier.is_empty()) {
            self.state = None;
            let again = self.play(session, episode, true)?;
            find.needs_aftermath = again.needs_aftermath || again.sinks.is_empty();
            if !again.sinks.is_superset(&outcome.sinks) {
                find.episodes.splice(..0, earlier.iter().cloned());
            }
        }
        outcome.sinks.iter().for_each(|sink| self.note_reached(sink));
        self.found.push(find);
        // Every run from now on would be the longer for a hint that is no longer needed.
        let is_open = |aim: &usize| !self.coverage.is_reached[*aim];
        self.found.retain(|it| it.hints.is_empty() || it.hints.iter().any(is_open));
        Ok(())
    }

    fn note_reached(&mut self, sink: &Sink) {
        match sink {
            Sink::Suspected(aim) => self.coverage.is_reached[*aim] = true,
            Sink::Unmarked(aim) => drop(self.hinted.insert(*aim)),
            Sink::Unforeseen(_) => drop(self.surprises.insert(sink.clone())),
        }
    }
}
