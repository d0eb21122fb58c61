//! What to try next. Kinds of tries that cover new code keep their turn, and the others fall back.

use std::collections::{HashMap, HashSet};

use super::branch::Branch;
use super::episode::Episode;
use crate::browser::Step;

/// Another setup takes a new install, which costs as much as several episodes.
const WITHOUT_RESET: i32 = 8;

/// A try that causes none of the events that a leak begins with may still switch a feature on.
const BESIDE_THE_POINT: i32 = 25;

/// So many tries in a row may lead nowhere before the search counts as stalled.
const PATIENCE: usize = 25;
const SWEEPS_IN_A_TRY: usize = 4;
const TRIES_IN_A_WALK: i32 = 4;

pub(super) struct Agenda {
    ideas: Vec<Idea>,
    proposed: HashSet<Episode>,
    /// What is taken off the priority of each kind.
    fatigue: HashMap<Kind, i32>,
    /// What has been tried since a try last ran new code on a path, counted in sweeps.
    in_vain: usize,
    random: fastrand::Rng,
}

pub(super) struct Idea {
    pub(super) kind: Kind,
    pub(super) task: Task,
    /// How much sooner or later than is usual for its kind. What follows from it inherits some.
    pub(super) promise: i32,
    luck: i32,
}

pub(super) enum Task {
    Play(Box<Episode>),
    /// For the aim with this number, and so of no use once that is reached.
    PlayFor(usize, Box<Episode>),
    /// From the end of this episode.
    Walk(Box<Episode>),
    Turn(Branch),
    /// One that the solver did not answer at once.
    TurnSlowly(Branch),
    /// List the controls of the options page.
    SurveyOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// The first episode, and one that is played again with the answers that it wanted.
    Urgent,
    /// What the code or an earlier try shows that one leak is waiting for.
    Aimed,
    Walk,
    Branch,
    Site,
    /// The toolbar button, the sidebar, the address bar.
    Surface,
    /// The use of something that the page has because the code speaks of it.
    Scenery,
    Menu,
    Command,
    Control,
    PageEvent,
    Tabs,
    Option,
    Key,
    Gesture,
}

/// What a try led to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gain {
    #[default]
    Nothing,
    NewCode,
    /// New code in a function that a suspected leak passes through.
    NewCodeOnPath,
}

impl Kind {
    /// These take a moment each, and only one in dozens is the right one.
    fn is_sweep(self) -> bool {
        matches!(self, Self::Key | Self::Gesture)
    }

    fn priority(self) -> i32 {
        match self {
            Self::Urgent => 1000,
            Self::Aimed => 100,
            Self::Walk => 95,
            Self::Site | Self::Surface => 80,
            Self::Menu | Self::Command => 75,
            Self::Control | Self::PageEvent | Self::Scenery => 70,
            Self::Branch | Self::Tabs => 60,
            Self::Option | Self::Key | Self::Gesture => 50,
        }
    }
}

impl Idea {
    /// How the names begin of the sources that it causes, if it is only for those.
    fn sources(&self) -> Option<&'static [&'static str]> {
        let (Task::Play(episode) | Task::Walk(episode)) = &self.task else { return None };
        Some(match self.kind {
            Kind::Control | Kind::Surface | Kind::Walk
                if episode.steps.iter().any(Step::shows_own_page) =>
            {
                &[
                    "popup.",
                    "page.",
                    "options.",
                    "action.",
                    "browserAction.",
                    "pageAction.",
                    "runtime.",
                ]
            }
            Kind::Control | Kind::Walk | Kind::PageEvent | Kind::Key | Kind::Gesture => {
                &["content.", "downloads.", "runtime."]
            }
            Kind::Menu => &["menus.", "contextMenus."],
            Kind::Command => &["commands."],
            _ => return None,
        })
    }
}

impl Agenda {
    pub(super) fn new(seed: u64) -> Self {
        let (ideas, proposed, fatigue) = Default::default();
        Self { ideas, proposed, fatigue, in_vain: 0, random: fastrand::Rng::with_seed(seed) }
    }

    pub(super) fn add(&mut self, kind: Kind, promise: i32, task: Task) {
        self.ideas.push(Idea { kind, task, promise, luck: self.random.i32(0..5) });
    }

    /// Adds an episode, unless it has been added before.
    pub(super) fn propose(&mut self, kind: Kind, promise: i32, episode: Episode) {
        if self.is_new(&episode) {
            self.add(kind, promise, Task::Play(episode.into()));
        }
    }

    /// Adds an episode, although it may have been played to no avail on a used extension.
    pub(super) fn propose_anew(&mut self, kind: Kind, promise: i32, episode: Episode) {
        self.is_new(&episode);
        self.add(kind, promise, Task::Play(episode.into()));
    }

    /// Adds an episode for one aim, unless it has been added before.
    pub(super) fn propose_for(&mut self, aim: usize, promise: i32, episode: Episode) {
        if self.is_new(&episode) {
            self.add(Kind::Aimed, promise, Task::PlayFor(aim, episode.into()));
        }
    }

    /// True only the first time that it is asked about an episode.
    pub(super) fn is_new(&mut self, episode: &Episode) -> bool {
        self.proposed.insert(episode.clone())
    }

    /// `setup` is the one that the extension has now. `is_source` tells whether a leak that is
    /// still to be reached has a source whose name begins so.
    pub(super) fn take_best(
        &mut self,
        setup: Option<&[Step]>,
        is_source: impl Fn(&str) -> bool,
    ) -> Option<Idea> {
        let score = |idea: &Idea| {
            let is_beside_the_point =
                idea.sources().is_some_and(|it| !it.iter().any(|it| is_source(it)));
            let is_ready = matches!(&idea.task, Task::Play(it) | Task::PlayFor(_, it) if Some(&*it.setup) == setup);
            WITHOUT_RESET * i32::from(is_ready) + idea.kind.priority() + idea.promise + idea.luck
                - self.fatigue.get(&idea.kind).unwrap_or(&0)
                - BESIDE_THE_POINT * i32::from(is_beside_the_point)
        };
        let best = (0..self.ideas.len()).rev().max_by_key(|&at| score(&self.ideas[at]))?;
        Some(self.ideas.remove(best))
    }

    pub(super) fn reward(&mut self, kind: Kind, gain: Gain) {
        let (dear, cheap) = match gain {
            Gain::Nothing => (7, 2),
            Gain::NewCode => (4, 1),
            Gain::NewCodeOnPath => (1, 0),
        };
        *self.fatigue.entry(kind).or_default() += match kind {
            Kind::Walk => TRIES_IN_A_WALK * dear,
            _ if kind.is_sweep() => cheap,
            _ => dear,
        };
        self.in_vain = match gain {
            Gain::NewCodeOnPath => 0,
            _ => self.in_vain + if kind.is_sweep() { 1 } else { SWEEPS_IN_A_TRY },
        };
    }

    /// Whether many tries in a row have come no nearer to a suspected leak.
    pub(super) fn has_stalled(&self) -> bool {
        self.in_vain >= PATIENCE * SWEEPS_IN_A_TRY
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The order in which twenty keys and twenty gestures are tried, if only the gestures gain.
    fn order(seed: u64) -> Vec<(Kind, Vec<Step>)> {
        let mut agenda = Agenda::new(seed);
        for seconds in 0..40 {
            let kind = if seconds % 2 == 0 { Kind::Key } else { Kind::Gesture };
            let episode = Episode::default().then([Step::Wait { seconds }]);
            agenda.propose(kind, 0, episode.clone());
            agenda.propose(kind, 0, episode);
        }
        let next = || {
            let Idea { kind, task: Task::Play(episode), .. } = agenda.take_best(None, |_| true)?
            else {
                return None;
            };
            agenda
                .reward(kind, if kind == Kind::Key { Gain::Nothing } else { Gain::NewCodeOnPath });
            Some((kind, episode.steps))
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn coverage_steers_and_the_seed_breaks_ties() {
        assert_eq!(order(1).len(), 40);
        assert!(order(1)[23..].iter().all(|(kind, _)| *kind == Kind::Key));
        assert_eq!(order(1), order(1));
        assert_ne!(order(1), order(2));
    }

    #[test]
    fn only_progress_on_a_path_keeps_the_search_from_stalling() {
        let mut agenda = Agenda::new(0);
        let mut stalls_after = |kind, gain, count| {
            (0..count).for_each(|_| agenda.reward(kind, gain));
            agenda.has_stalled()
        };
        assert!(!stalls_after(Kind::Control, Gain::NewCode, PATIENCE - 1));
        assert!(stalls_after(Kind::Menu, Gain::Nothing, 1));
        assert!(!stalls_after(Kind::Site, Gain::NewCodeOnPath, 1));
        assert!(!stalls_after(Kind::Key, Gain::Nothing, 2 * 26));
    }
}
