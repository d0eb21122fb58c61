//! Flows: what makes one finding the same as another, in a later version or another build.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Finding, Label, Place, Store};
use crate::platform::{Data, Trigger};
use crate::script::Span;

/// Where private data comes from, and under which key it is kept. No line, file or variable is in it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Flow {
    /// An event of the extension APIs, or a context and what happens there, as in `popup.click`.
    pub source: String,
    /// With `*` for a part that is made at run time. Null where the store has no keys.
    pub key: Option<String>,
    /// What is kept.
    pub data: BTreeSet<Data>,
    /// What the user has to do.
    pub trigger: Trigger,
}

/// One of the flows through a sink. Runs and repairs work on sinks, and a report has a finding for
/// each of these.
#[derive(Debug, Clone)]
pub(crate) struct Branch {
    /// Empty until [`assign_ids`] has seen it.
    pub(crate) id: String,
    pub(crate) flow: Flow,
    /// As the analysis names it, which a browser may correct in the finding.
    pub(crate) store: Store,
    /// The words for the data in its finding's message.
    pub(crate) subject: &'static str,
    pub(crate) path: Vec<Label>,
    pub(crate) futile_guard: Option<&'static str>,
    /// A run took this flow if it passed both places of any pair, each a file and a span.
    pub(crate) ways: Vec<[(String, Span); 2]>,
    /// A hash of the code on its path, which tells like flows apart until that code is edited.
    pub(crate) code: String,
    /// Whether a run has seen its sink write private data to its store, and under its key.
    pub(crate) is_store_seen: bool,
    pub(crate) is_confirmed: bool,
    /// Why it is accepted, if it is.
    pub(crate) reason: Option<String>,
}

/// A flow as two versions of a package are compared by it.
#[derive(Clone, Copy)]
pub(crate) struct Signature<'f> {
    pub(crate) store: Store,
    pub(crate) flow: &'f Flow,
    pub(crate) code: &'f str,
    /// Where its path starts.
    pub(crate) start: Option<&'f Place>,
}

impl Flow {
    /// The source of a flow that only a browser has shown.
    const UNKNOWN: &str = "unknown";

    /// The kinds of data, as in "address, title".
    pub fn kept(&self) -> String {
        Vec::from_iter(self.data.iter().map(|it| it.noun())).join(", ")
    }

    /// As in "address under `visits`, from tabs.onUpdated".
    pub(crate) fn phrase(&self) -> String {
        let key = self.key.as_ref().map(|key| format!(" under `{key}`")).unwrap_or_default();
        match self.source == Self::UNKNOWN {
            true => format!("{}, by a way that is not known", self.kept()),
            false => format!("{}{key}, from {}", self.kept(), self.source),
        }
    }
}

impl Branch {
    /// The subject where the kind of data is not known.
    pub(crate) const ANY_DATA: &str = "private data";

    /// For data that a browser has found, and for which the analysis has no path.
    pub(crate) fn unforeseen(store: Store) -> Self {
        let (source, data) = (Flow::UNKNOWN.to_owned(), [Data::Unknown].into());
        Self::new(Flow { source, key: None, data, trigger: Trigger::Silent }, store)
    }

    pub(crate) fn new(flow: Flow, store: Store) -> Self {
        let (id, path, ways, code) = Default::default();
        Self {
            id,
            flow,
            store,
            subject: Self::ANY_DATA,
            path,
            futile_guard: None,
            ways,
            code,
            is_store_seen: false,
            is_confirmed: false,
            reason: None,
        }
    }

    pub(crate) fn is_unforeseen(&self) -> bool {
        self.flow.source == Flow::UNKNOWN
    }

    pub(crate) fn signature(&self) -> Signature<'_> {
        Signature {
            store: self.store,
            flow: &self.flow,
            code: &self.code,
            start: self.path.first().map(|it| &it.location.place),
        }
    }
}

/// Gives an id to each flow that has none. Flows that are alike are numbered by what they keep, then in their order.
pub(crate) fn assign_ids(findings: &mut [Finding]) {
    let mut taken =
        BTreeSet::from_iter(findings.iter().flat_map(|it| &it.branches).map(|it| it.id.clone()));
    let mut branches = Vec::from_iter(findings.iter_mut().flat_map(|it| &mut it.branches));
    branches.sort_by_key(|it| (it.flow.trigger, it.flow.data.clone()));
    for Branch { id, store, flow, .. } in branches.into_iter().filter(|it| it.id.is_empty()) {
        let (source, key) = (&flow.source, flow.key.as_deref().unwrap_or_default());
        let mut ids =
            (0..u32::MAX).map(|number| short_hash(&format!("{store}\0{source}\0{key}\0{number}")));
        *id = ids.find(|it| taken.insert(it.clone())).unwrap_or_default();
    }
}

pub(crate) fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

/// For each of `new`, the index of the one among `old` that it already was. A flow
/// that keeps a further kind of data, or needs less of the user, is not the one that it was.
pub(crate) fn pair(old: &[Signature<'_>], new: &[Signature<'_>]) -> Vec<Option<usize>> {
    let covers = |old: &Signature<'_>, new: &Signature<'_>| {
        (old.store, &old.flow.source, &old.flow.key) == (new.store, &new.flow.source, &new.flow.key)
            && old.flow.data.is_superset(&new.flow.data)
            && old.flow.trigger <= new.flow.trigger
    };
    let closest_first: [fn(&Signature<'_>, &Signature<'_>) -> bool; 3] = [
        |old, new| old.code == new.code && old.flow == new.flow,
        |old, new| old.flow == new.flow,
        |_, _| true,
    ];
    let (mut pairs, mut is_used) = (vec![None; new.len()], vec![false; old.len()]);
    for is_close in closest_first {
        for (new, pair) in new.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            *pair = (0..old.len())
                .find(|&at| !is_used[at] && covers(&old[at], new) && is_close(&old[at], new));
            pair.iter().for_each(|&at| is_used[at] = true);
        }
    }
    // One listener that now makes the same write in two places keeps nothing new.
    for (at, own) in new.iter().enumerate() {
        let is_twin =
            |it: &Signature<'_>| (it.store, it.flow, it.start) == (own.store, own.flow, own.start);
        let twins = new.iter().zip(&pairs).filter(|(it, _)| own.start.is_some() && is_twin(it));
        pairs[at] = pairs[at].or(twins.filter_map(|(_, pair)| *pair).next());
    }
    pairs
}
