//! Splits each leak into its flows: one for each source and key that reach its sink.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::crowds::without_crowds;
use super::keys::Part;
use super::merged::{Writes, last_keep};
use super::sources::{CallGraph, Cause, Source};
use super::triggers::{self, Kept};
use super::{Arrival, is_opt_in};
use crate::flow::engine::{Engine, Entry};
use crate::flow::heap::{ActivationId, ObjectId};
use crate::flow::limits::MAX_PARTS_FOLLOWED;
use crate::flow::summary::{Deed, Holder, Run, Slot};
use crate::flow::trail::{Move, Site};
use crate::flow::value::Value;
use crate::flow::{Analysis, Flow, Gap, Leak, Spot};
use crate::package::Manifest;
use crate::platform::{Store, Trigger};

/// By store, source, its listener where it is an event of the browser's, and key.
pub(super) type Flows = BTreeMap<(Store, String, Option<Spot>, Option<String>), Flow>;

/// What is looked up while flows are found.
struct Index<'r> {
    /// What each activation does.
    runs: &'r [Run],
    /// The activations that lead to a request, a download or another program.
    with_other_jobs: FxHashSet<ActivationId>,
    graph: CallGraph,
    writes: Writes,
    /// Whether a flow of the present leak has gone through an activation that stands for unlike calls.
    has_met_merged_calls: bool,
    /// The objects from which private data can be reached.
    holders: FxHashSet<ObjectId>,
}

impl Engine<'_> {
    pub(in crate::flow) fn find_flows(&mut self, manifest: &Manifest, analysis: &mut Analysis) {
        if analysis.leaks.is_empty() {
            return;
        }
        let mut index = self.index(&analysis.summary.runs, manifest);
        let arrived = std::mem::take(&mut self.record.for_flows.arrived);
        for leak in &mut analysis.leaks {
            let (mut flows, mut followed) = (Flows::new(), 0);
            let is_its =
                |it: &&(Spot, Site, Store, Value)| it.0 == leak.sink && it.2.may_be(leak.store);
            for &(_, site, store, ref value) in arrived.iter().filter(is_its) {
                if followed > MAX_PARTS_FOLLOWED {
                    analysis.gaps.push(Gap::of_unlisted_flows(&leak.sink));
                    break;
                }
                let (parts, is_whole) =
                    self.private_parts(site, store, value, (&index.holders, &index.graph.reads));
                analysis.gaps.extend((!is_whole).then(|| Gap::of_unlisted_flows(&leak.sink)));
                for part in self.with_merged_data(
                    &mut index.writes,
                    (site, &index.runs[site.activation as usize]),
                    parts,
                ) {
                    followed += 1;
                    if leak.is_opt_in || !is_opt_in(part.fact) {
                        let arrival = Arrival { site, store, fact: part.fact };
                        self.add_flows(&mut index, &arrival, &part, &leak.sink, &mut flows);
                    }
                }
            }
            let is_rough = std::mem::take(&mut index.has_met_merged_calls);
            analysis.gaps.extend(is_rough.then(|| Gap::of_rough_flows(&leak.sink)));
            leak.flows = without_crowds(flows);
            if leak.flows.is_empty() {
                leak.flows.push(leak.as_one_flow());
            }
        }
        analysis.gaps.dedup();
    }

    fn index<'r>(&self, runs: &'r [Run], manifest: &Manifest) -> Index<'r> {
        let graph = self.call_graph(runs, manifest);
        let with_other_jobs = graph.leading_to(runs, triggers::is_another_job);
        let (writes, holders) = (self.writes(runs), self.holders_of_data());
        Index { runs, with_other_jobs, graph, writes, has_met_merged_calls: false, holders }
    }

    fn add_flows(
        &mut self,
        index: &mut Index<'_>,
        arrival: &Arrival,
        part: &Part,
        sink: &Spot,
        flows: &mut Flows,
    ) {
        let trail = self.moves_of(arrival.fact);
        let keep = last_keep(arrival.fact, &trail);
        let write = keep.unwrap_or(arrival.site);
        let mut own_data = BTreeSet::from_iter(self.data_of(arrival.fact, &trail));
        own_data.extend(self.trails.joined_data(arrival.fact.trail));
        let by_key = part.key.as_deref().and_then(Trigger::of_key);
        let kept = Kept { data: &own_data, by_key, store: arrival.store };
        let (sources, of_trail) = self.sources_of(index, &trail, write, &kept);
        let floor = keep.map(|it| self.trigger_of_saving(index, it, part, arrival.site, &kept));
        for source in sources.iter() {
            let is_of_trail = of_trail.as_ref().is_none_or(|it| it.contains(&source.cause));
            let moves = if is_of_trail {
                Some(trail.clone())
            } else {
                moves_from(source, &trail, write, index)
            };
            let Some(moves) = moves else { continue };
            let mut way = source.calls.iter().map(|(call, _)| call).chain([&write, &arrival.site]);
            index.has_met_merged_calls |=
                way.any(|it| self.activations[it.activation as usize].is_merged);
            let reads = moves.iter().filter_map(|(kind, _)| match kind {
                Move::Read(data) if !is_of_trail => Some(*data),
                _ => None,
            });
            let data = Some(BTreeSet::from_iter(reads)).filter(|it| !it.is_empty());
            let data = data.unwrap_or_else(|| own_data.clone());
            let trigger = index
                .trigger(source, &Kept { data: &data, ..kept })
                .max(floor.unwrap_or(Trigger::Silent));
            let lead = self.data_of(arrival.fact, &moves)[0];
            let lead = if data.contains(&lead) { lead } else { *data.first().unwrap_or(&lead) };
            let listener = match &source.cause {
                Cause::Event(_, listener) => Some(listener.clone()),
                _ => None,
            };
            let flow = flows
                .entry((arrival.store, source.cause.name(), listener, part.key.clone()))
                .or_insert_with(|| Flow {
                    store: arrival.store,
                    source: source.cause.name(),
                    key: part.key.clone(),
                    data: BTreeSet::new(),
                    lead,
                    trigger,
                    steps: self.steps_of(&moves, arrival.site, sink),
                    futile_guard: self.futile_guard(arrival, &moves),
                    ways: BTreeSet::new(),
                });
            flow.data.extend(data);
            flow.trigger = flow.trigger.min(trigger);
            let write = keep.map_or_else(|| sink.clone(), |it| self.spot(it));
            let departures = source.departures.iter().map(|it| self.spot(*it));
            let departures = departures.chain(source.departures.is_empty().then(|| write.clone()));
            flow.ways.extend(departures.map(|it| [it, write.clone()]));
        }
    }

    /// The sources of data that took these `moves` to `write`. Where the trail may be of only some
    /// of them, also the causes that it is of.
    fn sources_of(
        &self,
        index: &mut Index<'_>,
        moves: &[(Move, Site)],
        write: Site,
        kept: &Kept<'_>,
    ) -> (Rc<[Source]>, Option<Vec<Cause>>) {
        let writers = self.sources(&mut index.graph, write.activation);
        let mut before = moves.iter().take_while(|it| **it != (Move::Keep, write));
        // What is looked up for the event's own tab is that event's, whoever put it in the table.
        let is_looked_up = before.any(|(kind, _)| *kind == Move::Keep);
        let Some(&(kind, start)) = moves.first().filter(|_| !is_looked_up) else {
            return (writers, None);
        };
        let of_event = writers.iter().filter(|it| it.registration == Some(start));
        let of_event = Vec::from_iter(of_event.map(|it| it.cause.clone()));
        if kind == Move::Event && !of_event.is_empty() {
            return (writers, Some(of_event));
        }
        // The call that adds a listener is start-up's, and its next step the event's.
        let is_registration = self.record.events_at(start).next().is_some();
        let Some((_, start)) = moves.get(usize::from(is_registration)) else {
            return (writers, None);
        };
        let readers = self.sources(&mut index.graph, start.activation);
        let causes = Vec::from_iter(readers.iter().map(|it| it.cause.clone()));
        if writers.iter().any(|it| causes.contains(&it.cause)) {
            return (writers, Some(causes));
        }
        // One handler has read it and another writes it. The one that needs more of the user decides.
        let intent = |all: &[Source]| all.iter().map(|it| it.cause.intent(kept)).min();
        (if intent(&readers) > intent(&writers) { readers } else { writers }, None)
    }

    /// What the user has to do for data that `keep` has put in memory to get to the sink.
    fn trigger_of_saving(
        &self,
        index: &mut Index<'_>,
        keep: Site,
        part: &Part,
        sink: Site,
        kept: &Kept<'_>,
    ) -> Trigger {
        // State that is saved as it is goes along with whatever the click was for.
        let is_in_place = part
            .slot
            .is_some_and(|it| index.writes.slots.get(&keep).is_some_and(|own| own.contains(&it)));
        let most = if is_in_place || self.is_gathered(index, keep) {
            Trigger::InUse
        } else {
            Trigger::Asked
        };
        let movers =
            part.slot.and_then(|it| index.writes.records.get(&it)).filter(|it| !it.contains(&keep));
        let movers = movers.cloned().unwrap_or_default();
        let mut least = |writes: &[Site]| {
            let sources = Vec::from_iter(
                writes.iter().map(|it| self.sources(&mut index.graph, it.activation)),
            );
            let triggers =
                sources.iter().flat_map(|it| it.iter()).map(|it| index.trigger(it, kept));
            let is_known =
                writes.iter().all(|it| !index.graph.partly_searched.contains(&it.activation));
            triggers.min().filter(|_| is_known).unwrap_or(Trigger::Silent)
        };
        least(&[sink]).max(least(&movers)).min(most)
    }

    /// Whether `write` adds to a list, rather than replace a value or the entry for one tab.
    fn is_gathered(&self, index: &Index<'_>, write: Site) -> bool {
        let mut slots = index.writes.slots.get(&write).into_iter().flatten();
        !self.record.per_tab_writes.contains(&write)
            && slots.any(|it| matches!(it, Slot { holder: Holder::Object(_), part: None }))
    }
}

/// The path from a source that the trail is not of: its own calls, then the trail from `write` on.
/// `None` if it has no private data to give, and so only shares a helper with a source that has.
fn moves_from(
    source: &Source,
    trail: &[(Move, Site)],
    write: Site,
    index: &Index<'_>,
) -> Option<Vec<(Move, Site)>> {
    let mut moves = Vec::from_iter(source.registration.map(|it| (Move::Event, it)));
    let is_whole = !trail.iter().any(|(kind, _)| matches!(kind, Move::Read(_)));
    let mut has_data = is_whole && source.registration.is_some();
    for &(call, entry) in source.calls.iter().chain(&[(write, Entry::Call)]) {
        let reads = index.graph.reads.get(&call.activation).map_or(&[][..], Vec::as_slice);
        let given = reads.iter().filter(|(_, read)| call.span.contains(read.span));
        let earlier = || reads.iter().rfind(|(_, read)| read.span.end <= call.span.start);
        let before = moves.len();
        moves.extend(given);
        moves.extend((!has_data && moves.len() == before).then(earlier).flatten());
        has_data |= moves.len() > before || index.calls_a_reader(call);
        moves.extend((entry == Entry::Message).then_some((Move::Message, call)));
    }
    moves.extend(trail.iter().skip_while(|it| **it != (Move::Keep, write)));
    has_data.then_some(moves)
}

impl Index<'_> {
    /// Whether a function that reads private data is called in the arguments of `call`.
    fn calls_a_reader(&self, call: Site) -> bool {
        self.runs[call.activation as usize].acts.iter().any(|act| {
            let is_argument = act.span != call.span && call.span.contains(act.span);
            matches!(act.deed, Deed::Calls(callee, _) if is_argument && self.graph.reads.contains_key(&callee))
        })
    }

    fn trigger(&self, source: &Source, kept: &Kept<'_>) -> Trigger {
        source.cause.trigger(kept, self.with_other_jobs.contains(&source.handler))
    }
}

impl Leak {
    /// For a leak whose flows could not be told apart.
    fn as_one_flow(&self) -> Flow {
        Flow {
            store: self.store,
            source: Cause::Unknown(self.context).name(),
            key: None,
            data: [self.data].into(),
            lead: self.data,
            trigger: Trigger::Silent,
            steps: self.steps.clone(),
            futile_guard: self.futile_guard,
            ways: [[self.sink.clone(), self.sink.clone()]].into(),
        }
    }
}

impl Gap {
    fn of_rough_flows(sink: &Spot) -> Self {
        let cause = "the analysis merged unlike calls on the way here, so some sources and keys may not \
                     belong together, and a trigger may be too severe";
        Self {
            spot: Some(sink.clone()),
            cause: cause.to_owned(),
            is_serious: false,
            is_unread: false,
        }
    }

    fn of_unlisted_flows(sink: &Spot) -> Self {
        let cause = "this call saves too much for all its flows to be told apart".to_owned();
        Self { spot: Some(sink.clone()), cause, is_serious: false, is_unread: false }
    }
}
