//! Turns what the engine recorded into leaks: looks inside each value that a sink is given.

mod api_use;
mod blame;
mod choices;
mod contents;
mod crowds;
mod flows;
mod gaps;
mod keys;
mod memory;
mod merged;
mod path;
mod settings;
mod sources;
mod triggers;
mod why;

use std::collections::{BTreeMap, BTreeSet};

use super::engine::{Engine, Entry};
use super::known::Subject;
use super::summary::{Holder, Summary};
use super::trail::{Move, Site};
use super::value::{Fact, Thing, Value};
use super::{Analysis, Gap, Leak, Spot, Step};
use crate::flow::limits::{MAX_ARRIVALS, MAX_ARRIVALS_IN_SCRIPT};
use crate::platform::{Context, Store};

/// Private data that reaches a place.
#[derive(Clone, Copy)]
struct Arrival {
    site: Site,
    store: Store,
    fact: Fact,
}

/// The values behind each arrival.
type Given = BTreeMap<(Site, Store), Vec<Value>>;

pub(super) fn judge(engine: &mut Engine<'_>) -> Analysis {
    engine.stop_noting();
    engine.judge_removals();
    let writes = sorted(std::mem::take(&mut engine.record.writes));
    let mut leaks: BTreeMap<Spot, Leak> = BTreeMap::new();
    let (mut arrivals, mut given) = (Vec::new(), Given::default());
    for ((site, store), value) in &writes {
        let left = (*store == Store::Memory).then(|| engine.left_in_session(value));
        let fact = engine.private_at(*site, left.as_ref().unwrap_or(value));
        let Some(fact) = fact else { continue };
        arrivals.push(Arrival { site: *site, store: *store, fact });
        given.insert((*site, *store), vec![left.unwrap_or_else(|| value.clone())]);
    }
    let leaking = arrivals.iter().map(|arrival| arrival.site).collect();
    engine.frame.is_event = true;
    let on_disk =
        writes.iter().filter(|((_, store), _)| *store != Store::Memory && store.excuse().is_none());
    let saved = engine.parts_of(on_disk.flat_map(|(_, value)| value.facts()));
    arrivals.extend(engine.retained(&saved, &mut given));
    let saved = saved.into_iter().map(Holder::Object).collect();
    // The first arrival at a sink speaks for it.
    arrivals.sort_by_cached_key(|arrival| {
        let Arrival { site, store, fact } = *arrival;
        let length = engine.trails.steps(fact.trail).len() + engine.callers(site).count();
        (
            store.excuse().is_some(),
            store == Store::Memory,
            is_opt_in(fact),
            fact.thing.subject() == Some(Subject::Kept),
            length,
        )
    });
    let is_cut_short = engine.thin_out(&mut arrivals);
    let wrappers = engine.calls_of_wrappers(&arrivals, &writes);
    arrivals.retain(|arrival| !wrappers.contains(&engine.spot(arrival.site)));
    let mut explained = BTreeSet::new();
    for arrival in arrivals {
        let site = engine.own_site(arrival.site);
        let sink = engine.spot(site);
        for value in given.remove(&(arrival.site, arrival.store)).unwrap_or_default() {
            engine.record.for_flows.arrived.push((
                sink.clone(),
                arrival.site,
                arrival.store,
                value,
            ));
        }
        if leaks.contains_key(&sink) {
            continue;
        }
        let leak = engine.leak(&arrival, sink.clone());
        // Memory is one finding for each place where the data is first kept, and none if the
        // data goes on to the disk.
        let first_kept =
            leak.steps.iter().find(|(step, _)| *step == Step::Keep).map_or(&sink, |(_, spot)| spot);
        let is_excused = leak.store.excuse().is_some();
        if is_excused || explained.insert(first_kept.clone()) || leak.store != Store::Memory {
            leaks.insert(sink, leak);
        }
    }
    let (mut gaps, settings) = (engine.gaps(), engine.settings(&writes));
    // Beside a breach it changes no verdict, and must not keep a baseline from passing.
    let has_breach = leaks.values().any(Leak::is_breach);
    let cut_off =
        engine.cut_off(&writes).map(|it| Gap { is_serious: it.is_serious && !has_breach, ..it });
    let is_cut_off = cut_off.as_ref().is_some_and(|it| it.is_serious);
    gaps.extend(cut_off);
    gaps.extend(is_cut_short.then(|| Gap::of_unlisted_leaks(None)));
    let (reads_back, used_writes) = engine.uses_of_records();
    Analysis {
        leaks: leaks.into_values().collect(),
        gaps,
        is_cut_off,
        settings,
        reads_back,
        api_use: engine.api_use(),
        scripts: 0,
        sinks: engine.target.sinks,
        summary: Summary { used_writes, saved, ..engine.summary(&leaking) }.into(),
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

    /// How the function that `site` is in was first entered. `None` for a top level.
    fn entry_of(&self, site: Site) -> Option<Entry> {
        self.activations[site.activation as usize].caller.map(|(_, entry)| entry)
    }

    /// The events of the nearest listener that leads to `site`.
    pub(super) fn events_behind(&self, site: Site) -> Vec<&str> {
        let events_at = |call| Vec::from_iter(self.record.events_at(call));
        self.callers(site).skip(1).map(events_at).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// Returns whether any had to go.
    fn thin_out(&self, arrivals: &mut Vec<Arrival>) -> bool {
        let (count, mut in_script) = (arrivals.len(), vec![0; self.scripts.scripts.len()]);
        arrivals.retain(|arrival| {
            let script = self.activations[arrival.site.activation as usize].closure.script;
            in_script[script as usize] += 1;
            in_script[script as usize] <= MAX_ARRIVALS_IN_SCRIPT
        });
        arrivals.truncate(MAX_ARRIVALS);
        arrivals.len() < count
    }

    /// Whether something that was stored for a site is given to a tab, or to an API that acts on one.
    /// Also returns the writes by which data in memory gets there.
    fn uses_of_records(&mut self) -> (bool, Vec<Spot>) {
        let shown = std::mem::take(&mut self.record.shown);
        let mut writes = BTreeSet::new();
        let recalled = self.walk(shown.values().flat_map(Value::facts), |engine, fact| match fact
            .thing
        {
            Thing::Object(object, _) | Thing::Serialized(object, _) => {
                engine.wholes(object).chain([object]).any(|it| engine.record.recalled.contains(&it))
            }
            _ => false,
        });
        let mut is_untraced = false;
        for (_, value) in sorted(shown) {
            let kept =
                self.walk(value.facts(), |_, fact| fact.thing == Thing::Private(Subject::Kept));
            let Some(kept) = kept else { continue };
            match self.trails.steps(kept.trail).into_iter().find(|(kind, _)| *kind == Move::Keep) {
                Some((_, site)) => drop(writes.insert(self.spot(site))),
                None => is_untraced = true,
            }
        }
        (recalled.is_some() || is_untraced, Vec::from_iter(writes))
    }
}
