//! What all formats for people have in common: findings by sink, the worst first, and like notes as one.

use std::collections::BTreeMap;

use super::summary::count;
use crate::Report;
use crate::finding::{Finding, Label, Location, Note, Status};
use crate::package::MANIFEST;

/// How many keys a row of a table names.
const MOST_KEYS: usize = 3;

/// The flows through one sink, the worst first. There is at least one.
pub(super) struct Sink<'r>(pub(super) Vec<&'r Finding>);

/// Notes with one message.
pub(super) struct Alike<'r> {
    pub(super) message: &'r str,
    pub(super) locations: Vec<&'r Location>,
}

/// The flows that an earlier version had too are apart from the new ones, and after them.
pub(super) fn sinks(report: &Report) -> Vec<Sink<'_>> {
    grouped(report.ranked(), |it| (&it.sink_id, it.store, it.is_new))
        .into_iter()
        .map(Sink)
        .collect()
}

pub(super) fn alike(notes: &[Note]) -> Vec<Alike<'_>> {
    let groups = grouped(Vec::from_iter(notes), |it| &it.message).into_iter();
    let alike = groups.map(|notes| Alike {
        message: &notes[0].message,
        locations: notes.iter().filter_map(|it| it.location.as_ref()).collect(),
    });
    alike.collect()
}

/// In the order of flow, without the sink and the steps that are only calls.
pub(super) fn steps(finding: &Finding) -> impl Iterator<Item = &Label> {
    finding
        .path
        .iter()
        .filter(|it| it.message != Label::PASSED_ON && it.location.place.file != MANIFEST)
}

/// In the order of each group's first item.
fn grouped<'i, T, K: Ord>(items: Vec<&'i T>, key: impl Fn(&'i T) -> K) -> Vec<Vec<&'i T>> {
    let (mut groups, mut places) = (Vec::<Vec<_>>::new(), BTreeMap::new());
    for item in items {
        let place = *places.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

impl<'r> Sink<'r> {
    pub(super) fn worst(&self) -> &'r Finding {
        self.0[0]
    }

    /// The flow that has the sink's evidence, if any has.
    pub(super) fn best_known(&self) -> &'r Finding {
        self.0.iter().find(|it| it.status == Status::Confirmed).unwrap_or(&self.0[0])
    }

    pub(super) fn is_old(&self) -> bool {
        self.worst().is_new == Some(false)
    }

    /// What its worst flows keep, as in "address, title under `visits`; 2 lesser flows".
    pub(super) fn gist(&self) -> String {
        let worst = self.worst();
        let same = Vec::from_iter(self.0.iter().filter(|it| it.rank() == worst.rank()));
        let mut flow = worst.flow().clone();
        flow.data.extend(same.iter().flat_map(|it| &it.flow().data));
        let mut keys = Vec::from_iter(same.iter().filter_map(|it| it.key()));
        keys.sort_unstable();
        keys.dedup();
        let mut gist = flow.kept();
        if !keys.is_empty() {
            let more = if keys.len() > MOST_KEYS { ", …" } else { "" };
            gist += &format!(" under `{}`{more}", keys[..keys.len().min(MOST_KEYS)].join("`, `"));
        }
        match self.0.len() - same.len() {
            0 => gist,
            others => format!("{gist}; {}", count(others, "lesser flow", "lesser flows")),
        }
    }
}

impl Alike<'_> {
    /// As in "a.js:1:2 and 187 more places". `None` for a note with no place.
    pub(super) fn places(&self) -> Option<String> {
        Some(match &self.locations[..] {
            [] => return None,
            [only] => only.place.to_string(),
            [first, second] => format!("{} and {}", first.place, second.place),
            [first, more @ ..] => format!("{} and {} more places", first.place, more.len()),
        })
    }
}
