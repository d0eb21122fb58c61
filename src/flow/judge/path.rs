//! Describes a leak: the path that the data took, and any guard that it got past.

use super::{Arrival, is_opt_in};
use crate::flow::engine::{Engine, Entry};
use crate::flow::heap::ActivationId;
use crate::flow::known::{Known, Subject};
use crate::flow::limits::MAX_CALLS_SHOWN;
use crate::flow::route::Route;
use crate::flow::trail::{Move, Site};
use crate::flow::value::{Fact, Thing};
use crate::flow::{FutileGuard, Leak, Spot, Step};
use crate::platform::{Data, Store};
use crate::script::is_library;

impl Engine<'_> {
    pub(super) fn leak(&mut self, arrival: &Arrival, sink: Spot) -> Leak {
        let moves = self.moves_of(arrival.fact);
        let has_library = arrival.store == Store::IndexedDb && self.record.bundles_database;
        Leak {
            is_indirect: has_library || sink != self.spot(arrival.site),
            steps: self.steps_of(&moves, arrival.site, &sink),
            sink,
            context: self.context_of(arrival.site),
            store: arrival.store,
            data: self.data_of(arrival.fact, &moves)[0],
            is_opt_in: is_opt_in(arrival.fact),
            is_polled: matches!(moves.first(), Some((Move::Read(Data::Clipboard), site)) if self.is_unasked(*site)),
            futile_guard: self.futile_guard(arrival, &moves),
            // No run confirms what leaves the browser, so it never gets a guard.
            route: match arrival.store {
                Store::Outside => Route::default(),
                _ => self.route(&moves, arrival.fact, arrival.site),
            },
            flows: Vec::new(),
        }
    }

    /// The trail of `fact`, from the source on.
    pub(super) fn moves_of(&self, fact: Fact) -> Vec<(Move, Site)> {
        let mut moves = self.trails.steps(fact.trail);
        moves.dedup();
        // Such a write counts only if it is how the data got to a later event.
        let is_from_start = fact.thing.subject() == Some(Subject::Kept)
            && !moves
                .iter()
                .any(|(kind, _)| matches!(kind, Move::Keep | Move::Query(Subject::Kept)));
        let first = moves.iter_mut().find(|(kind, _)| *kind == Move::KeepAtStart);
        if let Some((kind, _)) = first.filter(|_| is_from_start) {
            *kind = Move::Keep;
        }
        moves.retain(|(kind, _)| *kind != Move::KeepAtStart);
        moves
    }

    /// At least one kind.
    pub(super) fn data_of(&self, fact: Fact, moves: &[(Move, Site)]) -> Vec<Data> {
        let read = moves
            .iter()
            .find_map(|(kind, _)| if let Move::Read(data) = kind { Some(*data) } else { None });
        let kinds = match (read, fact.thing) {
            (None, Thing::Host(shape, _)) => shape.all_data(self.target.browser),
            _ => Vec::from_iter(read),
        };
        if kinds.is_empty() { vec![Data::PageContent] } else { kinds }
    }

    /// With the calls between the moves, and up to `write`.
    pub(super) fn steps_of(
        &self,
        moves: &[(Move, Site)],
        write: Site,
        sink: &Spot,
    ) -> Vec<(Step, Spot)> {
        let mut steps = Vec::new();
        let mut previous = None;
        for (kind, site) in
            moves.iter().map(|(kind, site)| (Some(*kind), *site)).chain([(None, write)])
        {
            steps.extend(self.calls_between(previous, site).map(|call| (Step::Call, call)));
            previous = Some(site.activation);
            steps.extend(kind.map(|kind| (kind.into(), site)));
        }
        let mut steps: Vec<_> =
            steps.into_iter().map(|(step, site)| (step, self.spot(site))).collect();
        steps.retain(|(_, spot)| spot != sink && !is_library(&spot.file));
        steps.dedup();
        steps
    }

    /// The direct calls that lead from the activation of the previous step to `site`.
    fn calls_between(
        &self,
        previous: Option<ActivationId>,
        site: Site,
    ) -> impl Iterator<Item = Site> + use<> {
        let mut calls = Vec::new();
        let mut current = site.activation;
        while let Some((caller, entry)) = self.activations[current as usize].caller
            && previous.is_some_and(|previous| previous != current)
            && !matches!(entry, Entry::Event | Entry::Message | Entry::Timer)
        {
            calls.extend((entry == Entry::Call).then_some(caller));
            current = caller.activation;
        }
        calls.into_iter().take(MAX_CALLS_SHOWN).rev()
    }

    pub(super) fn futile_guard(
        &mut self,
        arrival: &Arrival,
        moves: &[(Move, Site)],
    ) -> Option<FutileGuard> {
        let subject = arrival.fact.thing.subject()?;
        let sites = moves.iter().map(|(_, site)| *site).chain([arrival.site]);
        let mut activations = sites.flat_map(|site| self.callers(site)).map(|site| site.activation);
        if arrival.fact.known.includes(Known::private(subject)) {
            Some(FutileGuard::Inverted)
        } else if activations.any(|activation| self.record.blind_tests.contains(&activation)) {
            Some(FutileGuard::WrongContext)
        } else {
            let is_guarded = self.record.guarded_writes.contains(&arrival.site);
            (subject == Subject::Kept && is_guarded).then_some(FutileGuard::OnlyAtWrite)
        }
    }
}

impl From<Move> for Step {
    fn from(kind: Move) -> Self {
        match kind {
            Move::Event => Self::Event,
            Move::Query(subject) => Self::Query { mixes_modes: subject == Subject::Listed },
            Move::Read(_) => Self::Read,
            Move::Message => Self::Message,
            Move::Keep | Move::KeepAtStart => Self::Keep,
        }
    }
}
