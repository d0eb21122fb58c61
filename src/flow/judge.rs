//! Turns what the engine recorded into leaks: looks inside each value that a sink is given.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::FxHashSet;

use super::engine::{Engine, Entry};
use super::heap::{ActivationId, Kind};
use super::known::{Known, Subject};
use super::names::Name;
use super::record::Collection;
use super::trail::{Move, Site};
use super::value::{Fact, Thing, Value};
use super::{Analysis, FutileGuard, Gap, Leak, Spot, Step};
use crate::platform::{Context, Data, Store};
use crate::script::is_library;

/// A path shows at most this many calls between two of its other steps.
const MAX_CALLS_SHOWN: usize = 3;

/// Private data that reaches a place.
#[derive(Clone, Copy)]
struct Arrival {
    site: Site,
    store: Store,
    fact: Fact,
}

pub(super) fn judge(engine: &mut Engine<'_>) -> Analysis {
    engine.frame.is_event = true;
    let writes = sorted(std::mem::take(&mut engine.record.writes));
    let mut leaks: BTreeMap<Spot, Leak> = BTreeMap::new();
    let mut arrivals = Vec::new();
    for ((site, store), value) in &writes {
        if *store != Store::Memory || !engine.record.clears_session {
            arrivals.extend(engine.private_in(value).map(|fact| Arrival {
                site: *site,
                store: *store,
                fact,
            }));
        }
    }
    let on_disk = writes.iter().filter(|((_, store), _)| *store != Store::Memory);
    arrivals.extend(engine.retained(on_disk.flat_map(|(_, value)| value.facts())));
    // The first arrival at a sink speaks for it.
    arrivals.sort_by_cached_key(|arrival| {
        let Arrival { site, store, fact } = *arrival;
        let length = engine.trails.steps(fact.trail).len() + engine.callers(site).count();
        (
            store == Store::Memory,
            is_opt_in(fact),
            fact.thing.subject() == Some(Subject::Kept),
            length,
        )
    });
    let mut explained = BTreeSet::new();
    for arrival in arrivals {
        let sink = engine.spot(engine.own_site(arrival.site));
        if leaks.contains_key(&sink) {
            continue;
        }
        let leak = engine.leak(&arrival, sink.clone());
        // Memory is one finding for each place where the data is first kept, and none if the
        // data goes on to the disk.
        let first_kept =
            leak.steps.iter().find(|(step, _)| *step == Step::Keep).map_or(&sink, |(_, spot)| spot);
        if explained.insert(first_kept.clone()) || leak.store != Store::Memory {
            leaks.insert(sink, leak);
        }
    }
    let (gaps, settings) = (engine.gaps(), engine.settings(&writes));
    Analysis {
        leaks: leaks.into_values().collect(),
        gaps,
        settings,
        reads_back: engine.reads_back(),
        scripts: 0,
    }
}

fn sorted<K: Ord, V>(map: impl IntoIterator<Item = (K, V)>) -> Vec<(K, V)> {
    map.into_iter().collect::<BTreeMap<_, _>>().into_iter().collect()
}

fn is_opt_in(fact: Fact) -> bool {
    fact.thing.subject().is_some_and(|subject| fact.known.is_opt_in(subject))
}

impl Engine<'_> {
    pub(super) fn spot(&self, site: Site) -> Spot {
        let script = self.activations[site.activation as usize].closure.script;
        Spot { file: self.scripts.scripts[script as usize].path.clone(), span: site.span }
    }

    pub(super) fn context_of(&self, site: Site) -> Context {
        self.realms[self.activations[site.activation as usize].closure.realm as usize].context
    }

    /// `site`, then the call that led to it, and so on.
    pub(super) fn callers(&self, site: Site) -> impl Iterator<Item = Site> + use<'_> {
        let caller = |site: &Site| Some(self.activations[site.activation as usize].caller?.0);
        std::iter::successors(Some(site), caller)
    }

    /// The extension's own call into the library that `site` is in.
    pub(super) fn own_site(&self, site: Site) -> Site {
        self.callers(site).find(|site| !is_library(&self.spot(*site).file)).unwrap_or(site)
    }

    /// The nearest private data in `value`, and for choice some that needs no changed setting.
    fn private_in(&mut self, value: &Value) -> Option<Fact> {
        let mut opt_in = None;
        self.walk(value.facts(), |engine, fact| {
            let is_private = match fact.thing {
                Thing::Host(shape, subject) => {
                    shape.data(engine.target.browser).is_some() && !fact.known.is_normal(subject)
                }
                thing => matches!(thing, Thing::Private(_)),
            };
            opt_in = opt_in.or(Some(fact).filter(|_| is_private));
            is_private && !is_opt_in(fact)
        })
        .or(opt_in)
    }

    /// Visits all that would be saved with `facts`, breadth first, up to the first that is wanted.
    fn walk(
        &mut self,
        facts: impl Iterator<Item = Fact>,
        mut is_wanted: impl FnMut(&Self, Fact) -> bool,
    ) -> Option<Fact> {
        let mut seen = FxHashSet::default();
        let mut queue: VecDeque<_> = facts.collect();
        while let Some(fact) = queue.pop_front() {
            if !seen.insert((fact.thing, fact.known, fact.sealed)) {
                continue;
            }
            if is_wanted(self, fact) {
                return Some(fact);
            }
            let (Thing::Object(object, _) | Thing::Serialized(object, _)) = fact.thing else {
                continue;
            };
            let kind = self.heap.kind(object);
            if kind.is_function() || matches!(kind, Kind::Global(_) | Kind::Promise | Kind::Channel)
            {
                continue;
            }
            for name in self.heap.names(object) {
                if name.is_enumerable()
                    || name == Name::KEYS
                    || (name == Name::INNER && kind == Kind::Proxy)
                {
                    let content = self.heap.get(object, name);
                    queue.extend(self.out_of(fact, content).facts());
                }
            }
        }
        None
    }

    /// Private data in collections of the background that nothing takes it out of again.
    /// Those that are saved, as part of `saved`, are findings already.
    fn retained(&mut self, saved: impl Iterator<Item = Fact>) -> Vec<Arrival> {
        // Chromium ends the private instance of a split background itself.
        if self.target.is_split {
            return Vec::new();
        }
        let mut reported = FxHashSet::default();
        self.walk(saved, |_, fact| {
            if let Thing::Object(object, _) | Thing::Serialized(object, _) = fact.thing {
                reported.insert(object);
            }
            false
        });
        let mut arrivals = Vec::new();
        for ((site, collection), value) in sorted(std::mem::take(&mut self.record.growth)) {
            let Collection { object, is_per_tab } = collection;
            let is_pruned = if is_per_tab {
                self.record.forgets_tabs
            } else {
                self.heap.object(object).is_pruned
            };
            if !is_pruned
                && !reported.contains(&object)
                && self.context_of(site) == Context::Background
                && let Some(fact) = self.private_in(&value)
            {
                reported.insert(object);
                arrivals.push(Arrival { site, store: Store::Memory, fact });
            }
        }
        arrivals
    }

    fn leak(&mut self, arrival: &Arrival, sink: Spot) -> Leak {
        let mut moves = self.trails.steps(arrival.fact.trail);
        moves.dedup();
        let read = moves
            .iter()
            .find_map(|(kind, _)| if let Move::Read(data) = kind { Some(*data) } else { None });
        let whole = if let Thing::Host(shape, _) = arrival.fact.thing {
            shape.data(self.target.browser)
        } else {
            None
        };

        let mut steps = Vec::new();
        let mut previous = None;
        for (kind, site) in
            moves.iter().map(|(kind, site)| (Some(*kind), *site)).chain([(None, arrival.site)])
        {
            steps.extend(self.calls_between(previous, site).map(|call| (Step::Call, call)));
            previous = Some(site.activation);
            steps.extend(kind.map(|kind| (kind.into(), site)));
        }
        let mut steps: Vec<_> =
            steps.into_iter().map(|(step, site)| (step, self.spot(site))).collect();
        steps.retain(|(_, spot)| *spot != sink && !is_library(&spot.file));
        steps.dedup();

        Leak {
            sink,
            context: self.context_of(arrival.site),
            store: arrival.store,
            data: read.or(whole).unwrap_or(Data::PageContent),
            steps,
            is_opt_in: is_opt_in(arrival.fact),
            futile_guard: self.futile_guard(arrival, &moves),
            route: self.route(&moves, arrival.site),
        }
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

    fn futile_guard(&mut self, arrival: &Arrival, moves: &[(Move, Site)]) -> Option<FutileGuard> {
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

    fn reads_back(&mut self) -> bool {
        let shown = std::mem::take(&mut self.record.shown);
        let recalled = self.walk(shown.values().flat_map(Value::facts), |engine, fact| match fact
            .thing
        {
            Thing::Object(object, _) | Thing::Serialized(object, _) => {
                let whole =
                    if let Kind::Open { parent: Some((whole, _)), .. } = engine.heap.kind(object) {
                        whole
                    } else {
                        object
                    };
                [object, whole].iter().any(|it| engine.record.recalled.contains(it))
            }
            thing => thing == Thing::Private(Subject::Kept),
        });
        recalled.is_some()
    }

    fn gaps(&mut self) -> Vec<Gap> {
        let mut gaps = BTreeMap::new();
        for ((site, into), value) in sorted(std::mem::take(&mut self.record.escapes)) {
            let is_serious = self.private_in(&value).is_some();
            let spot = self.spot(site);
            if is_serious {
                let cause = format!("private data reaches {into}, which is not analysed");
                gaps.insert(spot, (cause, true));
            } else if !is_library(&spot.file) {
                gaps.entry(spot).or_insert((format!("{into} is not analysed"), false));
            }
        }
        // A background that listens for nothing does nothing, so this is how it finds the APIs.
        if let Some(site) = self.record.computed_global.filter(|_| !self.record.listens) {
            let cause = "the extension APIs seem to be reached by names that are built at run time";
            gaps.insert(self.spot(site), (cause.to_owned(), true));
        }
        let unfinished: BTreeSet<_> = self.unfinished().map(|site| self.spot(site)).collect();
        if let Some(first) = unfinished.first() {
            let cause = format!(
                "the analysis stopped early in {} busy functions that handle private data, this one \
                 first, so it may have missed a flow through them",
                unfinished.len(),
            );
            gaps.entry(first.clone()).or_insert((cause, false));
        }
        let gap = |(spot, (cause, is_serious))| Gap {
            spot: Some(spot),
            cause,
            is_serious,
            is_syntax_error: false,
        };
        gaps.into_iter().map(gap).collect()
    }

    /// Keys that a popup writes, and that are given nothing but constants and choices anywhere.
    fn settings(&mut self, writes: &[((Site, Store), Value)]) -> Vec<String> {
        let (mut clean, mut unproven) = (BTreeSet::new(), BTreeSet::new());
        for ((site, store), value) in writes {
            if !matches!(store, Store::StorageLocal | Store::StorageSync) {
                continue;
            }
            for holder in value.facts() {
                let Some(object) =
                    holder.thing.object().filter(|it| !self.heap.kind(*it).is_function())
                else {
                    continue;
                };
                for name in self.heap.names(object).into_iter().filter(|name| !name.is_hidden()) {
                    let content = self.heap.get(object, name);
                    let doubt = self.walk(content.facts(), |engine, fact| match fact.thing {
                        Thing::Object(object, _) => engine.heap.kind(object).is_open(),
                        thing => !thing.is_constant() && thing != Thing::Plain,
                    });
                    let name = self.names.text(name).to_string();
                    if doubt.is_some() {
                        unproven.insert(name);
                    } else if self.context_of(*site) == Context::Popup {
                        clean.insert(name);
                    }
                }
            }
        }
        clean.difference(&unproven).cloned().collect()
    }
}

impl From<Move> for Step {
    fn from(kind: Move) -> Self {
        match kind {
            Move::Event => Self::Event,
            Move::Query(subject) => Self::Query { mixes_modes: subject == Subject::Listed },
            Move::Read(_) => Self::Read,
            Move::Message => Self::Message,
            Move::Keep => Self::Keep,
        }
    }
}
