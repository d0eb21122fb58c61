//! The lasting writes that no marker explains, and which of them call for twin runs.

use std::collections::BTreeMap;

use super::facts::{Fact, Facts, Leaf};
use super::observe::Write;
use super::play::Period;
use crate::browser::{Markers, Scenario};
use crate::finding::{Place, Store};
use crate::package::{Package, path};

/// A smaller number may count events, and those differ between runs by chance.
pub(super) const SMALLEST_HASH: f64 = 1000.0;

/// A call that writes.
pub(super) type Line = (Place, Store);

#[derive(Debug, Default)]
pub(super) struct Unexplained {
    pub(super) is_for_private: bool,
    pub(super) may_depend_on_input: bool,
}

/// What kind of thing a write adds to its store.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Novelty {
    /// A flag, or a word of the extension's own code.
    Constant,
    Time,
    Computed,
}

pub(super) fn line(write: &Write) -> Option<Line> {
    Some((write.site()?.clone(), write.store))
}

/// The lines that gave a store something new once there had been a private window.
pub(super) fn unexplained(
    writes: &[Write],
    package: &Package,
    scenario: &Scenario,
    markers: &Markers,
) -> BTreeMap<Line, Unexplained> {
    let first_fixed = scenario.first_with_fixed_input().unwrap_or(usize::MAX);
    let is_constant = |text: &str| {
        let mut files =
            package.paths().filter(|it| path::has_extension(it, &["js", "mjs", "json"]));
        // Any script has any letter in it, and that may be a key that was pressed.
        let word = text.trim_matches('"');
        word.chars().count() != 1 && files.any(|file| package.mentions(file, word))
    };
    let (mut known, mut lines) = (Facts::default(), BTreeMap::<_, Unexplained>::new());
    let mut last_values = BTreeMap::new();
    for write in writes {
        let Some(line) = line(write) else { continue };
        if last_values.insert(line.clone(), &write.value) == Some(&write.value) {
            continue;
        }
        let value = serde_json::from_str(&write.value).unwrap_or_default();
        let mut facts = Facts::default();
        facts.add(&write.store, &value, &|_| false);
        let novelty = |(key, numbers): (&(Store, Fact), &[f64])| {
            let (Fact { path, leaf }, earlier) = (&key.1, known.get(key));
            let mut new = numbers.iter().filter(|it| !earlier.unwrap_or_default().contains(it));
            match leaf {
                _ if markers.first_in(path).is_some() => None,
                Leaf::Plain(text) if markers.first_in(text).is_some() => None,
                Leaf::List | Leaf::Text => None,
                Leaf::Volatile => {
                    (write.is_for_private && write.markers.is_empty()).then_some(Novelty::Time)
                }
                // Normal browsing brings new counts too.
                Leaf::Number if !write.is_for_private => {
                    new.any(|it| it.abs() >= SMALLEST_HASH).then_some(Novelty::Computed)
                }
                _ if new.next().is_some() => Some(Novelty::Computed),
                Leaf::Plain(text) if earlier.is_none() => {
                    let is_constant = !text.starts_with('"') || is_constant(text);
                    Some(if is_constant { Novelty::Constant } else { Novelty::Computed })
                }
                Leaf::Plain(_) | Leaf::Number | Leaf::Bare => None,
            }
        };
        // On a page that is all markers, a constant or a time cannot tell which page it was.
        let follows_fixed_input = match write.period {
            Period::Private(phase) | Period::Normal(phase) => phase >= first_fixed,
            Period::Start | Period::Tour => false,
        };
        for novelty in facts.iter().filter(|_| write.follows_private).filter_map(novelty) {
            let entry = lines.entry(line.clone()).or_default();
            entry.is_for_private |= write.is_for_private && novelty != Novelty::Constant;
            entry.may_depend_on_input |= follows_fixed_input || novelty == Novelty::Computed;
            if novelty == Novelty::Computed {
                break;
            }
        }
        known.add(&write.store, &value, &|_| false);
    }
    lines
}
