//! What the analysis did not cover.

use std::collections::{BTreeMap, BTreeSet};

use super::sorted;
use crate::flow::Gap;
use crate::flow::engine::Engine;
use crate::script::is_library;

impl Engine<'_> {
    pub(super) fn gaps(&mut self) -> Vec<Gap> {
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
        for &site in &self.record.evaluated_code {
            let cause =
                "code that uses the extension APIs is run from a string, and is not analysed";
            gaps.insert(self.spot(site), (cause.to_owned(), true));
        }
        // A background that listens for nothing does nothing, so this is how it finds the APIs.
        if let Some(site) = self.record.computed_global.filter(|_| !self.record.listens) {
            let cause = "the extension APIs seem to be reached by names that are built at run time";
            gaps.insert(self.spot(site), (cause.to_owned(), true));
        }
        let unfinished: BTreeSet<_> = self.unfinished().map(|site| self.spot(site)).collect();
        if let Some(first) = unfinished.first() {
            let cause = format!(
                "the analysis stopped early in busy functions that handle private data ({}, this one \
                 first), so it may have missed a flow through them",
                unfinished.len(),
            );
            gaps.entry(first.clone()).or_insert((cause, false));
        }
        let is_told = !unfinished.is_empty() || !self.is_within_budget();
        let cut_off = (!self.is_complete() && !is_told).then(|| Gap {
            spot: None,
            cause: "the analysis cut large values down, so it may have missed a flow; with a higher --max-steps it is thorough".into(),
            is_serious: false,
            is_unread: false,
        });
        let gap = |(spot, (cause, is_serious))| Gap {
            spot: Some(spot),
            cause,
            is_serious,
            is_unread: false,
        };
        gaps.into_iter().map(gap).chain(cut_off).collect()
    }
}
