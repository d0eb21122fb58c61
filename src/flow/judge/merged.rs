//! Like data that meets in one place keeps one trail. This finds the other writes that put some there.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::Part;
use crate::flow::engine::Engine;
use crate::flow::known::{Known, Subject};
use crate::flow::summary::{Change, Deed, Holder, Run, Slot};
use crate::flow::trail::{Move, Site, Trail};
use crate::flow::value::{Fact, Thing};

/// The writes to long-lived state.
#[derive(Default)]
pub(super) struct Writes {
    /// Those that put an event's data in each slot.
    keeps: FxHashMap<Slot, Vec<Site>>,
    /// Those, and the writes that move data there from another slot.
    pub(super) records: FxHashMap<Slot, Vec<Site>>,
    pub(super) slots: FxHashMap<Site, Vec<Slot>>,
    /// The private data in each thing that was searched.
    contents: FxHashMap<(Thing, Known, Known), Option<Fact>>,
}

impl Engine<'_> {
    pub(super) fn writes(&self, runs: &[Run]) -> Writes {
        let mut writes = Writes::default();
        for (activation, run) in (0..).zip(runs) {
            for act in &run.acts {
                let Deed::Writes(slot, _, change) = act.deed else { continue };
                let site = Site { activation, span: act.span };
                let keeps = self.record.for_flows.keeps.contains_key(&site);
                if keeps || change == Change::Record {
                    writes.records.entry(slot).or_default().push(site);
                }
                if keeps {
                    writes.keeps.entry(slot).or_default().push(site);
                    writes.slots.entry(site).or_default().push(slot);
                }
            }
        }
        writes
    }

    /// `parts` of what `sink` saves, each once, with the data that has merged with theirs. `run` is the sink's.
    pub(super) fn with_merged_data(
        &mut self,
        writes: &mut Writes,
        (sink, run): (Site, &Run),
        parts: Vec<Part>,
    ) -> Vec<Part> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let (mut searched, mut keeps, mut copy) =
            (FxHashSet::default(), FxHashSet::default(), None);
        // Each write is followed once for a key, however many trails lead to it.
        let keep_of = |part: &Part| last_keep(part.fact, &self.moves_of(part.fact));
        let mut known = FxHashSet::from_iter(
            parts.iter().filter_map(|it| Some((it.key.clone(), keep_of(it)?))),
        );
        for part in parts {
            let moves = self.moves_of(part.fact);
            let keep = last_keep(part.fact, &moves);
            if !seen.insert((
                part.key.clone(),
                part.fact.thing,
                part.fact.known,
                moves,
                self.trails.joined_data(part.fact.trail),
            )) {
                continue;
            }
            found.push(part.clone());
            let Some(keep) = keep.filter(|it| searched.insert((part.key.clone(), *it))) else {
                continue;
            };
            let Some(kept) = self.record.for_flows.keeps.get(&keep) else { continue };
            let things = Vec::from_iter(kept.things());
            let slots = writes.slots.get(&keep).into_iter().flatten();
            for other in BTreeSet::from_iter(slots.flat_map(|slot| &writes.keeps[slot]).copied()) {
                keeps.insert(other);
                let way = (part.key.clone(), other);
                if !known.contains(&way)
                    && let Some(fact) = self.kept_at(writes, other, &things)
                {
                    known.insert(way);
                    found.push(Part { fact, ..part.clone() });
                }
            }
            if part.slot.is_none() && things.contains(&part.fact.thing) {
                copy.get_or_insert(part);
            }
        }
        // In a copy such as `[...pinned, ...visited]`, data from several places has met.
        let Some(copy) = copy else { return found };
        let read = run.acts.iter().filter_map(|act| match act.deed {
            Deed::Reads(slot, _) if sink.span.contains(act.span) => Some(slot),
            _ => None,
        });
        let with_entries = read.flat_map(|slot| {
            let lists = self
                .content_of(slot)
                .into_iter()
                .flat_map(|it| it.things())
                .filter_map(Thing::object);
            lists.map(|it| Slot { holder: Holder::Object(it), part: None }).chain([slot])
        });
        let others = with_entries.filter_map(|it| writes.keeps.get(&it)).flatten();
        for other in BTreeSet::from_iter(others.filter(|it| !keeps.contains(it)).copied()) {
            let merged = self.kept_at(writes, other, &[Thing::Private(Subject::Kept)]);
            found.extend(merged.map(|fact| Part { fact, ..copy.clone() }));
        }
        found
    }

    /// Private data in those of `things` that `write` keeps.
    fn kept_at(&mut self, writes: &mut Writes, write: Site, things: &[Thing]) -> Option<Fact> {
        let kept = self.record.for_flows.keeps[&write].facts();
        let kept = kept
            .filter(|it| things.contains(&it.thing) && it.thing.subject() == Some(Subject::Kept));
        Vec::from_iter(kept).into_iter().find_map(|whole| {
            let search = || self.private_in(&Fact { trail: Trail::NONE, ..whole }.into());
            let data = (*writes
                .contents
                .entry((whole.thing, whole.known, whole.sealed))
                .or_insert_with(search))?;
            Some(Fact { trail: self.trails.inside(data.trail, whole.trail), ..data })
        })
    }
}

/// The write by which `fact` is in long-lived state, if it is read from there.
pub(super) fn last_keep(fact: Fact, moves: &[(Move, Site)]) -> Option<Site> {
    let last = moves.iter().rfind(|(kind, _)| *kind == Move::Keep).map(|(_, site)| *site);
    last.filter(|_| fact.thing.subject() == Some(Subject::Kept))
}
