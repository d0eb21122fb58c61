//! How a value got where it is. Trails explain findings and place guards, and never decide
//! whether something is a finding.

use super::heap::ActivationId;
use super::known::Subject;
use super::limits::MAX_LINKS;
use crate::platform::Data;
use crate::script::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Trail(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Site {
    pub(super) activation: ActivationId,
    pub(super) span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Move {
    /// The browser hands it to a listener.
    Event,
    /// It is the answer to a query.
    Query(Subject),
    Read(Data),
    Message,
    /// It is put in long-lived state.
    Keep,
    /// While the background starts, it is put where other code can find it, then or later.
    KeepAtStart,
}

enum Link {
    Step(Trail, Move, Site),
    /// It went into an object by the first trail, and the object went on by the second.
    Inside(Trail, Trail),
    /// It is made of two pieces of data. The first is the one that is shown.
    Joined(Trail, Trail),
}

#[derive(Default)]
pub(super) struct Trails(Vec<Link>);

impl Trail {
    pub(super) const NONE: Self = Self(u32::MAX);
}

impl Trails {
    pub(super) fn step(&mut self, before: Trail, kind: Move, site: Site) -> Trail {
        self.link(Link::Step(before, kind, site))
    }

    pub(super) fn inside(&mut self, content: Trail, container: Trail) -> Trail {
        match (content, container) {
            (only, Trail::NONE) | (Trail::NONE, only) => only,
            _ => self.link(Link::Inside(content, container)),
        }
    }

    pub(super) fn joined(&mut self, first: Trail, second: Trail) -> Trail {
        match (first, second) {
            (Trail::NONE, _) | (_, Trail::NONE) => first,
            _ if first == second => first,
            _ => self.link(Link::Joined(first, second)),
        }
    }

    /// The kinds of the further pieces that a value is made of.
    pub(super) fn joined_data(&self, trail: Trail) -> Vec<Data> {
        let (mut pending, mut kinds) = (vec![(trail, false)], Vec::new());
        for _ in 0..MAX_LINKS {
            let Some((trail, is_further)) = pending.pop() else { break };
            match self.0.get(trail.0 as usize) {
                Some(&Link::Step(_, Move::Read(data), _)) if is_further => kinds.push(data),
                Some(&(Link::Step(before, ..) | Link::Inside(before, _))) => {
                    pending.push((before, is_further))
                }
                Some(&Link::Joined(first, second)) => {
                    pending.extend([(first, is_further), (second, true)])
                }
                None => {}
            }
        }
        kinds
    }

    /// From the source on.
    pub(super) fn steps(&self, trail: Trail) -> Vec<(Move, Site)> {
        let mut steps = Vec::new();
        let mut pending = vec![Err(trail)];
        while let Some(next) = pending.pop().filter(|_| steps.len() < MAX_LINKS) {
            match next.map_err(|trail| self.0.get(trail.0 as usize)) {
                Ok(step) => steps.push(step),
                Err(Some(&Link::Step(before, kind, site))) => {
                    pending.extend([Ok((kind, site)), Err(before)]);
                }
                Err(Some(&Link::Inside(content, container))) => {
                    pending.extend([Err(container), Err(content)]);
                }
                Err(Some(&Link::Joined(first, _))) => pending.push(Err(first)),
                Err(None) => {}
            }
        }
        steps
    }

    pub(super) fn first(&self, mut trail: Trail) -> Option<(Move, Site)> {
        let mut first = None;
        for _ in 0..MAX_LINKS {
            match self.0.get(trail.0 as usize) {
                Some(&Link::Step(before, kind, site)) => {
                    (trail, first) = (before, Some((kind, site)))
                }
                Some(&(Link::Inside(content, _) | Link::Joined(content, _))) => trail = content,
                None => return first,
            }
        }
        None
    }

    fn link(&mut self, link: Link) -> Trail {
        self.0.push(link);
        Trail(self.0.len() as u32 - 1)
    }
}
