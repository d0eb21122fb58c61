//! Where a guard could go: the chain of calls up to the place where private data is first kept,
//! with the witnesses that are in scope along it.

mod legacy;
mod witness;

pub(crate) use self::witness::{Root, Test, Witness};
use super::Spot;
use super::engine::{Engine, Entry, Inspection};
use super::heap::Kind;
use super::known::Subject;
use super::limits::MAX_HOPS;
use super::names::Name;
use super::summary::{Act, Birth, Change, Deed, Origin};
use super::trail::{Move, Site, Trail};
use super::value::{Fact, Thing, Value};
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
    pub(crate) gives: Gives,
}

/// The result of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    Nothing,
    /// A promise of nothing.
    Promise,
    Anything,
}

impl Engine<'_> {
    /// `moves` are the steps of the trail of `fact`.
    pub(super) fn route(&mut self, moves: &[(Move, Site)], fact: Fact, sink: Site) -> Route {
        if self.scripts.legacy.is_some() {
            return self.legacy_route(moves, sink);
        }
        let (subject, list) = match moves.first() {
            Some(&(Move::Query(Subject::Listed), site)) => {
                let site = self.list_of_windows(fact.trail).unwrap_or(site);
                (Subject::Listed, Some(self.hop(site)))
            }
            Some(&(Move::Query(subject), _)) => (subject, None),
            Some((Move::Read(Data::Clipboard), _)) => return Route::default(),
            _ => (Subject::Event, None),
        };
        let is_unasked = self.context_of(sink) == Context::Content
            || moves.iter().any(|(kind, _)| matches!(kind, Move::Message | Move::Event));
        let origin = self.origin_at(fact.trail).filter(|it| *it != Origin::Page || is_unasked);
        let kept = moves.iter().filter(|(kind, _)| *kind == Move::Keep).map(|(_, site)| *site);
        let mut writes = Vec::from_iter(kept.map(|site| (site, true)).chain([(sink, false)]));
        // It is from an earlier event, and the trail does not show where that one kept it.
        if fact.thing.subject() == Some(Subject::Kept)
            && subject != Subject::Kept
            && writes.len() == 1
            && !self.target.is_split
        {
            let Some(write) = self.write_after_reading(moves) else {
                return Route { list, origin, ..Route::default() };
            };
            writes.insert(0, (write, true));
        }
        let is_of_earlier_tab = self.is_of_earlier_tab(fact.trail);
        Route { list, is_of_earlier_tab, ..self.route_to(&writes, subject, origin) }
    }

    /// The query for all windows, if `trail` starts at one for the tabs of each. A private window
    /// that only lost its tabs would still be listed.
    fn list_of_windows(&mut self, trail: Trail) -> Option<Site> {
        let Origin::Call(query) = self.origin(trail)? else { return None };
        let inspection = self.inspect(query.activation);
        let lists =
            |(span, name): &(Span, Name)| *span == query.span && self.names.text(*name) == "getAll";
        inspection.methods.iter().any(lists).then_some(query)
    }

    /// Where the function that reads the data puts some in another's variable or object. What is made
    /// while the background starts has no trail of that.
    fn write_after_reading(&self, moves: &[(Move, Site)]) -> Option<Site> {
        let &(_, read) = moves.iter().find(|(kind, _)| matches!(kind, Move::Read(_)))?;
        let is_it = |act: &&Act| match act.deed {
            Deed::Writes(_, Birth::Made(maker, _), _) if maker == read.activation => false,
            Deed::Writes(_, _, Change::Record) => act.span.end >= read.span.end,
            _ => false,
        };
        let write = self.activations[read.activation as usize].acts.iter().find(is_it)?;
        Some(Site { span: write.span, ..read })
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
            gives: self.gives(&inspection, site.span),
        }
    }

    fn origin_at(&self, trail: Trail) -> Option<Origin<Spot>> {
        Some(match self.origin(trail)? {
            Origin::Page => Origin::Page,
            Origin::Call(site) => Origin::Call(self.spot(site)),
        })
    }

    fn gives(&self, inspection: &Inspection, span: Span) -> Gives {
        let callees = inspection.calls.iter().filter(|(call, _)| *call == span);
        let results = callees.map(|(_, it)| self.heap.peek(self.activations[*it as usize].result));
        let results = Vec::from_iter(results);
        let is_nothing = |value: &Value| value.things().all(|it| it == Thing::Nothing);
        let is_empty_promise = |value: &&Value| {
            let promise = value.only().and_then(Thing::object);
            promise.is_some_and(|it| {
                self.heap.kind(it) == Kind::Promise
                    && self.heap.peek_property(it, Name::INNER).is_some_and(is_nothing)
            })
        };
        match results.is_empty() {
            false if results.iter().copied().all(is_nothing) => Gives::Nothing,
            false if results.iter().all(is_empty_promise) => Gives::Promise,
            _ => Gives::Anything,
        }
    }
}
