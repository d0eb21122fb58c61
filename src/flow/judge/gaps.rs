//! What the analysis did not cover.

use std::collections::{BTreeMap, BTreeSet};

use super::sorted;
use crate::flow::Gap;
use crate::flow::engine::Engine;
use crate::flow::trail::Site;
use crate::flow::value::{Fact, Value};
use crate::platform::Store;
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
        let gap = |(spot, (cause, is_serious))| Gap {
            spot: Some(spot),
            cause,
            is_serious,
            is_unread: false,
        };
        gaps.into_iter().map(gap).collect()
    }

    /// Where private data meets what the analysis has cut short. A leak could hide there.
    pub(super) fn cut_off(&mut self, writes: &[((Site, Store), Value)]) -> Option<Gap> {
        if self.is_complete() || !self.is_within_budget() {
            return None;
        }
        let mut places: BTreeSet<_> = self.unfinished().map(|site| self.spot(site)).collect();
        places.extend(self.record.lost_api_calls.iter().map(|site| self.spot(*site)));
        let mut given = std::mem::take(&mut self.record.given_to_lost);
        // One search for all is enough to show that there is nothing.
        if self.holds_private(given.values().flat_map(Value::facts)) {
            let has_data = |value: &Value| value.things().any(|it| self.seems_private(it));
            let first = given.keys().min().copied();
            given.retain(|_, value| has_data(value));
            places.extend(given.into_keys().min().or(first).map(|site| self.spot(site)));
        }
        let dropped = Vec::from_iter(self.record.dropped.iter().map(|it| self.reference(*it)));
        if self.holds_private(dropped) {
            for ((site, _), value) in
                writes.iter().filter(|((_, store), _)| store.excuse().is_none())
            {
                if self.walk(value.facts(), |_, fact| fact.thing.is_lost()).is_some() {
                    places.insert(self.spot(*site));
                }
            }
        }
        let (cause, is_serious) = match places.is_empty() {
            true => (
                "the analysis stopped early in busy code, which no private data was seen to reach",
                false,
            ),
            false => (
                "private data reaches code that is too busy to be analysed to the end; a higher --max-steps may help",
                true,
            ),
        };
        Some(Gap { spot: places.pop_first(), cause: cause.into(), is_serious, is_unread: false })
    }

    fn holds_private(&mut self, facts: impl IntoIterator<Item = Fact>) -> bool {
        self.walk(facts.into_iter(), Self::is_private_data).is_some()
    }
}
