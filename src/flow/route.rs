//! Where a guard could go: the chain of calls up to the place where private data is first kept,
//! with the witnesses that are in scope along it.

mod legacy;
mod witness;

pub(crate) use self::witness::{Root, Test, Witness};
use super::Spot;
use super::engine::{Engine, Entry, Inspection};
use super::heap::ActivationId;
use super::known::Subject;
use super::limits::MAX_HOPS;
use super::summary::Origin;
use super::trail::{Move, Site, Trail};
use super::value::{Fact, Thing};
use crate::platform::{Context, Data};
use crate::script::Span;

#[derive(Debug, Clone, Default)]
pub(crate) struct Route {
    /// The write comes first, then the call that leads to it, and so on outwards.
    pub(crate) hops: Vec<Hop>,
    /// The query for a list of both modes that the data came from.
    pub(crate) list: Option<Hop>,
    /// `None` for text that is typed in a popup, and for what a tab answers when it is asked.
    pub(crate) origin: Option<Origin<Spot>>,
    /// Whether the write goes to long-lived state, rather than to the sink itself.
    pub(crate) is_kept: bool,
    /// Whether the data is the answer to a query for a tab whose id an earlier event has kept.
    pub(crate) is_of_earlier_tab: bool,
    /// Whether it is made from a browser's stack, for a leak that the analysis does not see.
    pub(crate) is_traced: bool,
    /// The next write, if this one goes to a table by tab, whose entries may still tell their mode.
    pub(crate) next: Option<Box<Self>>,
    /// In a legacy add-on, the sink and the calls that bring it long-lived state.
    pub(crate) savers: Vec<Hop>,
}

#[derive(Debug, Clone)]
pub(crate) struct Hop {
    pub(crate) spot: Spot,
    pub(crate) context: Context,
    /// The function that it is in, unless it is at the top level.
    pub(crate) function: Option<Span>,
    /// The innermost first.
    pub(crate) witnesses: Vec<Witness>,
    /// Whether it is a call whose result is always `undefined`.
    pub(crate) gives_nothing: bool,
}

impl Engine<'_> {
    /// `moves` are the steps of the trail of `fact`.
    pub(super) fn route(&mut self, moves: &[(Move, Site)], fact: Fact, sink: Site) -> Route {
        if self.scripts.legacy.is_some() {
            return self.legacy_route(moves, sink);
        }
        let (subject, list) = match moves.first() {
            Some(&(Move::Query(Subject::Listed), site)) => (Subject::Listed, Some(self.hop(site))),
            Some(&(Move::Query(subject), _)) => (subject, None),
            Some((Move::Read(Data::Clipboard), _)) => return Route::default(),
            _ => (Subject::Event, None),
        };
        let is_unasked = self.context_of(sink) == Context::Content
            || moves.iter().any(|(kind, _)| matches!(kind, Move::Message | Move::Event));
        let origin = self.origin_at(fact.trail).filter(|it| *it != Origin::Page || is_unasked);
        let kept = moves.iter().filter(|(kind, _)| *kind == Move::Keep).map(|(_, site)| *site);
        let writes = Vec::from_iter(kept.map(|site| (site, true)).chain([(sink, false)]));
        // It is from an earlier event, and the trail does not show where that one kept it.
        if fact.thing.subject() == Some(Subject::Kept)
            && subject != Subject::Kept
            && writes.len() == 1
            && !self.target.is_split
        {
            return Route::default();
        }
        let is_of_earlier_tab = self.is_of_earlier_tab(fact.trail);
        Route { list, is_of_earlier_tab, ..self.route_to(&writes, subject, origin) }
    }

    /// Whether `trail` starts at a query that is given a kept id, in any call of its function.
    fn is_of_earlier_tab(&self, trail: Trail) -> bool {
        let mut queries = self.record.asked_about_earlier.iter();
        self.trails
            .first(trail)
            .is_some_and(|(_, site)| queries.any(|it| self.spot(*it) == self.spot(site)))
    }

    /// `writes` are those that the data goes through, each with whether it is to long-lived state.
    fn route_to(
        &mut self,
        writes: &[(Site, bool)],
        subject: Subject,
        origin: Option<Origin<Spot>>,
    ) -> Route {
        let [(write, is_kept), later @ ..] = writes else { return Route::default() };
        let mut hops = Vec::new();
        for site in Vec::from_iter(self.callers(*write).take(MAX_HOPS)) {
            hops.push(Hop { witnesses: self.witnesses_at(site, subject), ..self.hop(site) });
            if matches!(self.activations[site.activation as usize].caller, Some((_, Entry::Event)))
            {
                break;
            }
        }
        let is_per_tab = *is_kept && self.record.per_tab_writes.contains(write);
        let next = is_per_tab.then(|| self.route_to(later, Subject::Event, origin.clone()).into());
        Route { hops, origin, is_kept: *is_kept, next, ..Route::default() }
    }

    fn hop(&mut self, site: Site) -> Hop {
        let inspection = self.inspect(site.activation);
        let closure = self.activations[site.activation as usize].closure;
        Hop {
            spot: self.spot(site),
            context: self.context_of(site),
            function: closure.scope.map(|_| self.function_of(closure).span),
            witnesses: Vec::new(),
            gives_nothing: self.gives_nothing(&inspection, site.span),
        }
    }

    fn origin_at(&self, trail: Trail) -> Option<Origin<Spot>> {
        Some(match self.origin(trail)? {
            Origin::Page => Origin::Page,
            Origin::Call(site) => Origin::Call(self.spot(site)),
        })
    }

    fn gives_nothing(&self, inspection: &Inspection, span: Span) -> bool {
        let mut callees = inspection.calls.iter().filter(|(call, _)| *call == span).peekable();
        let result =
            |callee: &ActivationId| self.heap.peek(self.activations[*callee as usize].result);
        callees.peek().is_some()
            && callees.all(|(_, callee)| result(callee).things().all(|it| it == Thing::Nothing))
    }
}
