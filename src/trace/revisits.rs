//! Changes to what is stored about a site, while a private window is on that site.
//!
//! A count or a time alone tells nothing. In the entry of a site it tells that the user was there.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use url::Url;

use super::facts::{Fact, Leaf};
use super::observe::Write;
use crate::browser::{Mode, Scenario, Step};

/// The hosts of the private phases that have no marker in them, and so can have been stored before.
pub(super) fn fixed_hosts(scenario: &Scenario) -> BTreeSet<String> {
    let private = scenario.phases.iter().filter(|it| it.window == Mode::Private);
    let urls = private.flat_map(|it| &it.steps).filter_map(Step::url);
    let hosts = urls.filter_map(|it| Some(Url::parse(it).ok()?.host_str()?.to_owned()));
    hosts.filter(|it| !it.contains('{')).collect()
}

/// The writes for a private window that change an entry of one of `hosts`, each with that as a fact.
pub(super) fn changed_entries<'w>(
    writes: &'w [Write],
    hosts: &BTreeSet<String>,
) -> Vec<(&'w Write, Fact)> {
    let (mut known, mut changes) = (BTreeMap::new(), Vec::new());
    for write in writes {
        for host in hosts.iter().filter(|&it| write.value.contains(it)) {
            let mut entries = BTreeMap::new();
            collect(
                &serde_json::from_str(&write.value).unwrap_or_default(),
                "",
                host,
                &mut entries,
            );
            for (path, entry) in entries {
                let earlier = known.insert((write.store, host, path.clone()), entry.clone());
                if write.is_for_private && earlier.is_some_and(|it| it != entry) {
                    let leaf = Leaf::Plain(format!("a change to the entry of {host}"));
                    changes.push((write, Fact { path, leaf }));
                }
            }
        }
    }
    changes
}

/// What is kept under a key that names `host`, and the records with a text that does, by their paths.
fn collect(
    value: &Value,
    path: &str,
    host: &str,
    entries: &mut BTreeMap<String, BTreeSet<String>>,
) {
    let names_it = |it: &Value| it.as_str().is_some_and(|it| it.contains(host) && !is_json(it));
    match value {
        Value::String(text) if is_json(text) => {
            collect(&serde_json::from_str(text).unwrap_or_default(), path, host, entries);
        }
        Value::Array(items) => items.iter().for_each(|it| collect(it, path, host, entries)),
        Value::Object(members) if members.values().any(names_it) => {
            entries.entry(path.to_owned()).or_default().insert(value.to_string());
        }
        Value::Object(members) => {
            for (key, member) in members {
                let inner = format!("{path}.{key}");
                match key.contains(host) {
                    true => drop(entries.entry(inner).or_default().insert(member.to_string())),
                    false => collect(member, &inner, host, entries),
                }
            }
        }
        _ => {}
    }
}

fn is_json(text: &str) -> bool {
    text.starts_with(['{', '['])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_entry_is_under_the_sites_name_or_has_it_in_a_field() {
        let pages =
            json!([{ "url": "https://a.example/", "at": 1 }, { "url": "https://b.example/" }]);
        let value =
            json!([{ "sites": { "a.example": 2, "b.example": 3 }, "pages": pages.to_string() }]);
        let mut entries = BTreeMap::new();
        collect(&value, "", "a.example", &mut entries);
        let expected = json!({ ".pages": [pages[0].to_string()], ".sites.a.example": ["2"] });
        assert_eq!(json!(entries), expected);
    }
}
