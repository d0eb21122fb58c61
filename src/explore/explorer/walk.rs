//! Takes a [walk](Walk), and puts the ways to what it came upon on the agenda.

use std::collections::HashMap;
use std::mem;
use std::time::{Duration, Instant};

use super::Explorer;
use super::follow::{MOST_STEPS, ON_PATH};
use super::play::{Outcome, Sink};
use crate::Error;
use crate::browser::{Action, Mode, Step};
use crate::explore::agenda::{Gain, Kind};
use crate::explore::controls::Control;
use crate::explore::episode::Episode;
use crate::explore::walk::Walk;
use crate::trace::Session;

const MOST_MOVES: usize = 40;
const LONGEST_WALK: Duration = Duration::from_secs(12);

/// What the moves of a walk led to, by their numbers.
#[derive(Default)]
struct Sights {
    sinks: HashMap<Sink, usize>,
    /// Those that ran new code on a path.
    nearer: Vec<usize>,
}

impl Explorer<'_> {
    /// Nothing counts as covered or as found before an episode has done it again.
    pub(super) fn walk(&mut self, session: &mut Session, start: &Episode) -> Result<Gain, Error> {
        let covered = self.coverage.clone();
        let walked = self.take_walk(session, start);
        self.coverage = covered;
        let (walk, Sights { sinks, nearer }) = walked?;
        let moves = walk.last().map_or(0, |last| last + 1);
        tracing::info!(moves, ?sinks, "walked from {start}");

        for steps in nearer.iter().map(|&at| walk.short_way([at])) {
            if start.steps.len() + steps.len() < MOST_STEPS {
                self.agenda.propose(Kind::Control, ON_PATH, start.then(steps));
            }
        }
        let Some(&last) = sinks.values().max() else { return Ok(Gain::Nothing) };
        let short = start.then(walk.short_way(sinks.values().copied()));
        self.agenda.propose_anew(Kind::Urgent, 0, short);
        let mut sinks = Vec::from_iter(sinks);
        sinks.sort();
        for (sink, at) in sinks {
            // The longest goes first, since it passes the others.
            let promise = ON_PATH * (1 + i32::from(at == last));
            if let Sink::Suspected(aim) = sink {
                self.agenda.propose_for(aim, promise, start.then(walk.whole_way(at)));
            }
        }
        Ok(Gain::NewCodeOnPath)
    }

    fn take_walk(
        &mut self,
        session: &mut Session,
        start: &Episode,
    ) -> Result<(Walk, Sights), Error> {
        self.state = self.state.take().filter(|it| !it.is_used);
        self.begin(session, start)?;
        let end = self.deadline.min(Instant::now() + LONGEST_WALK);
        let steps = Vec::from_iter([start.visit()].into_iter().chain(start.actions()));
        self.take_steps(session, start, &steps, &mut Outcome::default())?;

        let opening = start.steps.iter().rfind(|it| it.shows_own_page()).cloned();
        let reopening = Vec::from_iter([start.visit()].into_iter().chain(opening));
        let (mut walk, mut sights, code) = (Walk::default(), Sights::default(), self.lead_up());
        // An effect may be a tab behind the popup, or something that is listed at the next opening.
        let (mut may_hide_something, mut may_list_more) = (false, false);
        while walk.last() < Some(MOST_MOVES) && Instant::now() < end {
            let mut shown = self.list_controls(session, start)?;
            shown.retain(|it| !it.is_of_the_test_page());
            let shown = Vec::from_iter(shown.iter().map(|it| it.narrowed(&code)));
            let rank = |it: &Control| self.rank(it, &code);
            let steps = if let Some(steps) = walk.next(&shown, rank) {
                steps
            } else if mem::take(&mut may_hide_something) {
                walk.turn_to(vec![Step::ClosePopup {}])
            } else if let Some(way) = walk.way_back(rank).or(may_list_more.then(Vec::new)) {
                may_list_more = false;
                walk.turn_to([reopening.clone(), way].concat())
            } else {
                break;
            };
            let is_move = !matches!(steps[..], [Step::ClosePopup {} | Step::Visit { .. }, ..]);
            let (steps, mut outcome) = (start.start().then(steps), Outcome::default());
            self.take_steps(session, start, &Vec::from_iter(steps.actions()), &mut outcome)?;
            walk.note_taken(outcome.taken);
            if is_move && outcome.has_effects {
                walk.note_effects();
                (may_hide_something, may_list_more) = (start.ends_in_panel(), true);
            }
            sights.add(&walk, outcome);
            let is_met = |aim| sights.sinks.contains_key(&Sink::Suspected(aim));
            if !self.aims.is_open_ended && self.coverage.open_aims().all(is_met) {
                return Ok((walk, sights));
            }
        }
        // A control may only have switched recording on.
        for step in start.aftermath() {
            session.take(Mode::Private, &step)?;
        }
        session.act(&Action::Leave)?;
        let mut outcome = Outcome::default();
        self.take_steps(session, start, &[Step::ClosePopup {}], &mut outcome)?;
        sights.add(&walk, outcome);
        Ok((walk, sights))
    }
}

impl Sights {
    fn add(&mut self, walk: &Walk, outcome: Outcome) {
        let Some(at) = walk.last() else { return };
        let marked = outcome.sinks.into_iter().filter(|it| !matches!(it, Sink::Unmarked(_)));
        let known = self.sinks.len();
        for sink in marked {
            self.sinks.entry(sink).or_insert(at);
        }
        if self.sinks.len() == known && outcome.gain == Gain::NewCodeOnPath {
            self.nearer.push(at);
        }
    }
}
