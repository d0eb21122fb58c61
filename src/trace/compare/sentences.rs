//! Puts the changes that a patch makes into words.

use std::collections::BTreeMap;

use super::{Change, Key};
use crate::browser::Markers;
use crate::trace::facts::Leaf;
use crate::trace::observe::Channel;
use crate::trace::play::Period;

const MOST_SENTENCES: usize = 12;

/// One for each channel and kind of change, with its most telling fact.
pub(super) fn sentences(changes: &[(&Key, Change)], markers: &Markers) -> Vec<String> {
    let rank = |(key, _): &&(&Key, Change)| {
        let is_plain = matches!(key.1.leaf, Leaf::Plain(_) | Leaf::Number);
        (!is_plain, key.1.path.ends_with("{}"), key.1.path.contains("elements"))
    };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for change in changes {
        let kind = [Change::Lost, Change::Added].iter().position(|it| *it == change.1);
        groups.entry((change.0.0.1.to_string(), kind)).or_default().push(change);
    }
    let sentence = |group: &Vec<&(&Key, Change)>| {
        let &&(((period, channel), fact), change) = group.iter().min_by_key(|it| rank(it))?;
        let is_bare = fact.leaf == Leaf::Bare;
        let fact = fact.to_string();
        let (marker, fact) = (markers.first_in(&fact), markers.blank(&fact));
        let fact: String = fact.chars().filter(|it| !it.is_control()).take(160).collect();
        let what = match (channel, change) {
            (Channel::Markers(_), _) => format!("no longer gets the {}", fact.trim_matches('"')),
            (_, Change::Lost) if is_bare => "is no longer made".to_owned(),
            (_, Change::Added) if is_bare => "is new".to_owned(),
            (_, Change::Lost) => format!("no longer has {fact}"),
            (_, Change::Added) => format!("now has {fact}"),
            (_, Change::Number(old, new)) => format!("has {new} in place of {old} for {fact}"),
        };
        let when = match period {
            Period::Normal(phase) if *channel != Channel::Manifest => {
                // The pages of all phases have the same placeholders.
                let earlier = marker.filter(|it| it.phase != *phase);
                let whose = earlier.map(|it| format!(", about the page of phase {}", it.phase + 1));
                format!(" (normal window, phase {}{})", phase + 1, whose.unwrap_or_default())
            }
            _ => String::new(),
        };
        let more = (group.len() > 1).then(|| format!(", and {} more like it", group.len() - 1));
        Some(format!("{channel} {what}{when}{}", more.unwrap_or_default()))
    };
    groups.values().filter_map(sentence).take(MOST_SENTENCES).collect()
}
