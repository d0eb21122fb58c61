//! Keeps a report short on code that was built to fill it. Placing a finding takes a pass over its
//! file, so a large file has fewer listed.

use rustc_hash::FxHashMap;

use super::limits::{MAX_BYTES_PASSED, MAX_PLACES_FOR_FILE};
use super::{Analysis, Gap, Spot};
use crate::package::Package;

impl Analysis {
    pub(super) fn shorten(&mut self, package: &Package) {
        self.gaps.sort_by_key(|gap| !gap.is_serious);
        let mut admits = quota(package);
        self.gaps.retain(|gap| gap.spot.as_ref().is_none_or(&mut admits));

        let mut admits = quota(package);
        let mut unlisted: Vec<_> = self.leaks.extract_if(.., |it| !admits(&it.sink)).collect();
        unlisted.dedup_by(|later, first| later.sink.file == first.sink.file);
        self.gaps.extend(unlisted.into_iter().map(|it| Gap::of_unlisted_leaks(Some(it.sink))));
    }
}

impl Gap {
    pub(super) fn of_unlisted_leaks(first: Option<Spot>) -> Self {
        let cause = "there are too many leaks to list them all".to_owned();
        Self { spot: first, cause, is_serious: true, is_unread: true }
    }
}

/// Tells whether its file has room for one more place.
fn quota(package: &Package) -> impl FnMut(&Spot) -> bool {
    let mut counts = FxHashMap::<String, usize>::default();
    move |spot| {
        let count = counts.entry(spot.file.clone()).or_default();
        *count += 1;
        let bytes = package.get(&spot.file).map_or(0, <[u8]>::len);
        *count <= MAX_PLACES_FOR_FILE && *count * bytes <= MAX_BYTES_PASSED
    }
}
