//! A constant that private data has matched is private too: the name of a listed site says that the
//! user was there.

use super::Engine;
use crate::flow::heap::{ActivationId, Kind, ObjectId};
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};

impl Engine<'_> {
    /// Notes that one of the two has been compared with the other, or searched for it.
    pub(in crate::flow) fn note_match(&mut self, left: &Value, right: &Value) {
        for (data, other) in [(left, right), (right, left)] {
            let data = private_part(data);
            if data.is_empty() || !private_part(other).is_empty() {
                continue;
            }
            self.note_pick_by_part(other, &data);
            let closure = &self.activations[self.frame.activation as usize].closure;
            let place = self.matches_in(closure.script, closure.function);
            self.heap.set(place, Name::INNER, &data);
            for thing in other.things() {
                if matches!(thing, Thing::Text(it) if names_a_site(self.names.text(it))) {
                    self.frame.matched.extend(data.facts().map(|fact| (thing, fact)));
                }
            }
        }
    }

    /// A word that is looked for in private `text` may be a site's name without its ending.
    pub(in crate::flow) fn note_search_for_a_word(&mut self, text: &Value, words: &Value) {
        let data = private_part(text);
        let is_word = |it: &str| it.len() > 3 && it.bytes().all(|it| it.is_ascii_lowercase());
        for word in words.things() {
            if matches!(word, Thing::Text(it) if is_word(self.names.text(it))) {
                self.frame.matched.extend(data.facts().map(|fact| (word, fact)));
            }
        }
    }

    /// With the private data beside each constant that it has matched in this function, and beside
    /// the name of such a site, as `Example` is for `www.example.org`.
    pub(super) fn with_matches(&self, mut value: Value) -> Value {
        for (constant, data) in &self.frame.matched {
            let is_it = |thing| match (thing, *constant) {
                (Thing::Text(text), Thing::Text(site)) => {
                    let label = host_of(self.names.text(site)).rsplit('.').nth(1);
                    text == site
                        || label.is_some_and(|it| it.eq_ignore_ascii_case(self.names.text(text)))
                }
                _ => false,
            };
            if value.things().any(is_it) {
                value.extend(data.given(self.frame.known));
            }
        }
        value
    }

    /// The private data by which `test` picks an element of a list.
    pub(in crate::flow) fn matched_by(&mut self, test: &Value) -> Value {
        let mut data = Value::default();
        for object in test.things().filter_map(Thing::object) {
            if let Kind::Closure(closure) = self.heap.kind(object) {
                let place = self.matches_in(closure.script, closure.function);
                data.add_all(&self.heap.get(place, Name::INNER));
            }
        }
        data.given(self.frame.known)
    }

    /// Whether the function of this activation compares private data with something.
    pub(in crate::flow) fn compares_private_data(&self, activation: ActivationId) -> bool {
        self.matches.contains_key(&self.activations[activation as usize].closure.function_key())
    }

    /// The private part of `key`, if `table` lists sites by name.
    pub(super) fn matched_in_table(&mut self, table: ObjectId, key: &Value) -> Value {
        let mut names = self.heap.names(table).into_iter().filter(|it| !it.is_pattern());
        if names.any(|it| names_a_site(self.names.text(it))) {
            private_part(key)
        } else {
            Value::default()
        }
    }

    fn matches_in(&mut self, script: u32, function: u32) -> ObjectId {
        let place = self.matches.entry((script, function));
        *place.or_insert_with(|| self.heap.new_object(Kind::Plain, false))
    }
}

pub(super) fn private_part(value: &Value) -> Value {
    value.facts().filter(|it: &Fact| matches!(it.thing, Thing::Private(_))).collect()
}

fn host_of(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    rest.split('/').next().unwrap_or(rest)
}

/// As `example.org` and `https://example.org/a` do, and `popup.html` does not.
fn names_a_site(text: &str) -> bool {
    host_of(text).rsplit_once('.').is_some_and(|(name, ending)| {
        name.ends_with(char::is_alphanumeric)
            && !name.contains(' ')
            && ending.len() > 1
            && ending.bytes().all(|it| it.is_ascii_lowercase())
            && !matches!(ending, "html" | "htm" | "js" | "json" | "css" | "png" | "svg" | "ico")
    })
}
