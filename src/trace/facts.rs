//! Values taken apart into facts, so that two runs can be compared although their ids, times and
//! order differ.
//!
//! A fact is one plain value and the way to it. Lists have no order, and the numbers of a fact are
//! kept beside it, since those vary where nothing else does.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fmt, slice};

use serde_json::Value;

/// Bounds what a hostile extension can make us hold.
const MOST_FACTS: usize = 200_000;
const MOST_NUMBERS: usize = 200;

/// Of one record.
const MOST_PARTS: usize = 40;
const MOST_NAMES: usize = 2;

/// A text of this length can hold a hash or a ciphertext.
const SHORTEST_SECRET: usize = 16;

/// Each fact under a key, with the numbers that it was seen with, in order.
#[derive(Clone, Debug)]
pub(super) struct Facts<K>(BTreeMap<(K, Fact), Vec<f64>>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fact {
    /// Such as `.visits[].url`. It ends in `{}` for the keys of an object.
    pub(super) path: String,
    pub(super) leaf: Leaf,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leaf {
    /// A text with `#` for each of its numbers, or a constant such as `true`.
    Plain(String),
    Number,
    /// A time of the run, or a browser's id.
    Volatile,
    /// There is nothing but that it happened, as with a call that has no arguments.
    Bare,
    /// Its numbers are lengths.
    List,
    /// Any text. Its numbers are the lengths of those that could be secrets.
    Text,
}

impl<K> Default for Facts<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Clone + Ord> Facts<K> {
    /// A text that `is_left_out` goes, and so does its member or the item of a list that it is in.
    pub(super) fn add(&mut self, key: &K, value: &Value, is_left_out: &dyn Fn(&str) -> bool) {
        let mut found = Vec::new();
        Splitter { found: &mut found, is_left_out }.split(value, "");
        for (fact, numbers) in found.into_iter().take(MOST_FACTS.saturating_sub(self.0.len())) {
            let known = self.0.entry((key.clone(), fact)).or_default();
            known.extend(numbers.into_iter().take(MOST_NUMBERS.saturating_sub(known.len())));
            known.sort_by(f64::total_cmp);
            known.dedup();
        }
    }

    pub(super) fn add_bare(&mut self, key: &K) {
        self.add_fact(key, Fact { path: String::new(), leaf: Leaf::Bare });
    }

    pub(super) fn add_fact(&mut self, key: &K, fact: Fact) {
        self.0.entry((key.clone(), fact)).or_default();
    }

    pub(super) fn get(&self, fact: &(K, Fact)) -> Option<&[f64]> {
        self.0.get(fact).map(Vec::as_slice)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&(K, Fact), &[f64])> {
        self.0.iter().map(|(fact, numbers)| (fact, numbers.as_slice()))
    }
}

impl Fact {
    /// Whether `other` is the same, with more objects round it.
    pub(super) fn is_wrapped_as(&self, other: &Self) -> bool {
        let mut around = other.path.split(['.', '[', '{']);
        self.leaf == other.leaf
            && self.path.split(['.', '[', '{']).all(|name| around.any(|it| it == name))
    }

    /// The last name on the way to it.
    pub(super) fn field(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    /// The browser fetches a page's icon, and draws what a screenshot shows, when it gets round to that.
    pub(super) fn is_of_a_picture(&self) -> bool {
        let text = self.to_string().to_lowercase();
        text.contains("favicon") || text.contains("data:image/")
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.trim_start_matches('.');
        let (what, path) = match (&self.leaf, path.strip_suffix("{}")) {
            (Leaf::Plain(text), Some(owner)) => (format!("the key {text}"), owner),
            (Leaf::Plain(text), None) => (text.clone(), path),
            (Leaf::Number, _) => ("a number".to_owned(), path),
            (Leaf::Volatile, _) => ("a time or an id".to_owned(), path),
            (Leaf::Bare, _) => ("nothing".to_owned(), path),
            (Leaf::List, _) => ("a list".to_owned(), path),
            (Leaf::Text, Some(owner)) => ("a key".to_owned(), owner),
            (Leaf::Text, None) => ("a text".to_owned(), path),
        };
        formatter.write_str(&what)?;
        if path.is_empty() { Ok(()) } else { write!(formatter, " in `{path}`") }
    }
}

struct Splitter<'a> {
    found: &'a mut Vec<(Fact, Vec<f64>)>,
    is_left_out: &'a dyn Fn(&str) -> bool,
}

impl Splitter<'_> {
    /// Tells whether it left out a text that belongs to this value, and not to a list in it.
    fn split(&mut self, value: &Value, path: &str) -> bool {
        match value {
            Value::Null | Value::Bool(_) => self.push(path, Leaf::Plain(value.to_string()), []),
            Value::Number(number) => self.split_number(number.as_f64().unwrap_or_default(), path),
            Value::String(text) => return self.split_text(text, path),
            Value::Array(items) => match as_bytes(items, path) {
                Some(bytes) => return self.split_text(&hex::encode(bytes), path),
                None => self.split_list(items, path),
            },
            Value::Object(members) => {
                let mut has_left_out = false;
                for (key, member) in members.iter().filter(|(key, _)| !(self.is_left_out)(key)) {
                    let inner = format!("{path}.{}", without_random_words(key));
                    if self.split(member, &inner) {
                        has_left_out = true;
                    } else {
                        self.push_text(&format!("{path}{{}}"), key);
                    }
                }
                if !has_left_out {
                    self.tie_to_id(value, path);
                }
                return has_left_out;
            }
        }
        false
    }

    fn split_number(&mut self, number: f64, path: &str) {
        let off = match hours_from_now(number) {
            None if !names_an_id(path) => return self.push(path, Leaf::Number, [number]),
            // The extension's clock gets ahead by minutes in a run.
            Some(hours) if hours.abs() >= 24.0 => Some(format!("{:+.0} days", hours / 24.0)),
            Some(hours) if hours.abs() >= 0.9 => Some(format!("{hours:+.0} hours")),
            _ => None,
        };
        off.into_iter().for_each(|it| self.push(path, Leaf::Plain(format!("a time {it} off")), []));
        if hours_from_now(number).is_some() && hours_from_now(number * 1000.0).is_some() {
            self.push(path, Leaf::Plain("a time in seconds".to_owned()), []);
        }
        self.push(path, Leaf::Volatile, []);
    }

    /// A list has no order, so each flag, number and plain word of a record is tied to the texts
    /// that name the record.
    fn tie_to_names(&mut self, record: &Value, path: &str) {
        let mut parts = Vec::new();
        if record.is_object() {
            collect_parts(record, path, &mut parts);
        }
        parts.retain(|(path, it)| {
            !(self.is_left_out)(path) && !it.as_str().is_some_and(self.is_left_out)
        });
        let texts = || parts.iter().filter_map(|(_, it)| it.as_str());
        // A random id may happen to have letters alone.
        let names = parts.iter().filter_map(|(path, it)| {
            it.as_str().filter(|it| {
                !is_word(it) || ["Id", "ID", "_id", ".id"].iter().any(|it| path.ends_with(it))
            })
        });
        let mut names = Vec::from_iter(names.take(MOST_NAMES));
        names.extend(texts().next().filter(|_| names.is_empty()));
        for name in names {
            let shape = shape_of(name).0;
            for (path, part) in &parts {
                let is_count = |it: &f64| hours_from_now(*it).is_none() && !names_an_id(path);
                let is_choice = part.as_str().is_some_and(|it| is_word(it) && it != name);
                if let Some(number) = part.as_f64().filter(is_count) {
                    self.push(path, Leaf::Plain(format!("# for {shape}")), [number]);
                } else if part.is_boolean() || is_choice {
                    self.push(path, Leaf::Plain(format!("{part} for {shape}")), []);
                }
            }
        }
    }

    /// Menu items and the like share their words, so each counts for the item that has it.
    fn tie_to_id(&mut self, record: &Value, path: &str) {
        let Some((id, members)) = record["id"].as_str().zip(record.as_object()) else { return };
        for (key, member) in members.iter().filter(|(key, _)| *key != "id") {
            let items = member.as_array().map_or(slice::from_ref(member), Vec::as_slice);
            for word in items.iter().filter_map(Value::as_str).filter(|it| is_word(it)) {
                if !(self.is_left_out)(word) && !(self.is_left_out)(key) {
                    let fact = Leaf::Plain(format!("{word:?} for {}", shape_of(id).0));
                    self.push(&format!("{path}.{}", without_random_words(key)), fact, []);
                }
            }
        }
    }

    fn split_list(&mut self, items: &[Value], path: &str) {
        let (inner, mut length) = (format!("{path}[]"), 0.0);
        for item in items {
            let before = self.found.len();
            match self.split(item, &inner) {
                true => self.found.truncate(before),
                false => {
                    self.tie_to_names(item, &inner);
                    length += 1.0;
                }
            }
        }
        self.push(path, Leaf::List, [length]);
    }

    fn split_text(&mut self, text: &str, path: &str) -> bool {
        if let Some(inner) =
            text.starts_with(['{', '[']).then(|| serde_json::from_str(text).ok()).flatten()
        {
            return self.split(&inner, path);
        }
        if (self.is_left_out)(text) {
            return true;
        }
        self.push_text(path, text);
        false
    }

    fn push_text(&mut self, path: &str, text: &str) {
        let (shape, numbers) = shape_of(text);
        self.push(path, Leaf::Plain(shape), numbers);
        self.push(path, Leaf::Text, (text.len() >= SHORTEST_SECRET).then_some(text.len() as f64));
    }

    fn push(&mut self, path: &str, leaf: Leaf, numbers: impl IntoIterator<Item = f64>) {
        self.found.push((Fact { path: path.to_owned(), leaf }, Vec::from_iter(numbers)));
    }
}

/// The plain values of a record and of the objects in it, with their paths.
fn collect_parts<'v>(value: &'v Value, path: &str, parts: &mut Vec<(String, &'v Value)>) {
    match value {
        _ if parts.len() == MOST_PARTS => {}
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            collect_parts(member, &format!("{path}.{}", without_random_words(key)), parts);
        }),
        Value::Array(_) | Value::Null => {}
        _ => parts.push((path.to_owned(), value)),
    }
}

/// Such as `block` or `main_frame`, which many records share.
fn is_word(text: &str) -> bool {
    text.chars().all(|it| it.is_ascii_alphabetic() || it == '_')
}

/// The text in quotes, with `#` for each number, and those numbers. A time is none.
fn shape_of(text: &str) -> (String, Vec<f64>) {
    let (mut shape, mut numbers, mut rest) = (String::from('"'), Vec::new(), text);
    while let Some(start) = rest.find(|it: char| it.is_ascii_digit()) {
        let (before, from) = rest.split_at(start);
        let end = from.find(|it: char| !it.is_ascii_digit() && !".:".contains(it));
        let token = from[..end.unwrap_or(from.len())].trim_end_matches(['.', ':']);
        shape += before;
        match token.parse::<f64>() {
            Err(_) if !token.contains(':') => shape += token,
            // It would lose digits.
            Ok(_) if token.len() > SHORTEST_SECRET && !token.contains('.') => shape += token,
            number => {
                shape.push('#');
                numbers.extend(number.ok().filter(|&it| hours_from_now(it).is_none()));
            }
        }
        rest = &from[token.len()..];
    }
    (shape + rest + "\"", numbers)
}

/// With `*` for each word that has digits in it, so that what is kept under a random key or an id
/// can still be compared.
fn without_random_words(key: &str) -> String {
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || "-_".contains(it);
    let word = |piece: &str| {
        let word = piece.trim_end_matches(|it| !is_in_word(it));
        let is_random = word.contains(|it: char| it.is_ascii_digit());
        if is_random { format!("*{}", &piece[word.len()..]) } else { piece.to_owned() }
    };
    key.split_inclusive(|it| !is_in_word(it)).take(30).map(word).collect()
}

/// `None` unless it is a time: in milliseconds within about a year, or in seconds within two days.
fn hours_from_now(number: f64) -> Option<f64> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    let within = |seconds: f64, days: f64| {
        Some((seconds - now) / 3600.0).filter(|it| it.abs() < days * 24.0)
    };
    within(number / 1000.0, 400.0).or(within(number, 2.0))
}

/// The browser numbers these as it likes.
fn names_an_id(path: &str) -> bool {
    let name = path.rsplit('.').next().unwrap_or_default().trim_end_matches("[]");
    let name = name.strip_suffix('s').unwrap_or(name).to_ascii_lowercase();
    ["tabid", "windowid", "frameid", "groupid"].iter().any(|id| name.ends_with(id))
        || (name == "id" && path.to_ascii_lowercase().contains("tab"))
}

/// As a ciphertext, a digest, a Bloom filter or a colour is stored. Counts by the hour or day are mostly
/// zero and fewer, and are not.
fn as_bytes(items: &[Value], path: &str) -> Option<Vec<u8>> {
    let bytes: Vec<_> =
        items.iter().map(|it| u8::try_from(it.as_u64()?).ok()).collect::<Option<_>>()?;
    let is_dense = bytes.iter().filter(|&&byte| byte > 0).count() >= SHORTEST_SECRET / 2;
    let is_colour = bytes.len() == 4 && path.to_ascii_lowercase().contains("color");
    (is_dense || is_colour || bytes.len() >= 64).then_some(bytes)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn facts(value: &Value) -> Vec<String> {
        let mut facts = Facts::default();
        facts.add(&(), value, &|text| text.contains("secret"));
        let telling = facts.iter().filter(|((_, fact), _)| fact.leaf != Leaf::Text);
        telling.map(|((_, fact), numbers)| format!("{fact} {numbers:?}")).collect()
    }

    #[test]
    fn times_ids_and_order_make_no_difference() {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
        let one = json!([{ "at": now, "tabId": 3, "text": "at 10:04" }, true]);
        let other = json!([true, { "text": "at 9:59:01", "tabId": 4, "at": now + 5 }]);
        assert_eq!(facts(&one), facts(&other));
    }

    #[test]
    fn the_letters_of_a_random_id_change_no_other_fact() {
        let others = |id: &str| {
            let mut all = facts(&json!([{ "kind": "deliver", "from": "popup", "requestId": id }]));
            all.retain(|it| !it.contains("xq"));
            all
        };
        assert_eq!(others("xqzmhoh"), others("xq7mhoh"));
    }

    #[test]
    fn numbers_are_kept_beside_their_text_also_inside_json() {
        let expected = [r#"the key "n" []"#, r##""# of #, v1.2.3" in `n` [2.5, 7.0]"##];
        let mut found = facts(&json!(r#"{"n":"7 of 2.5, v1.2.3"}"#));
        found.reverse();
        assert_eq!(found, expected);
    }

    #[test]
    fn in_a_table_of_bits_the_places_count() {
        let table = |set: usize| Value::from_iter((0..256).map(|at| u8::from(at < 1 || at == set)));
        assert_ne!(facts(&table(100)), facts(&table(101)));
    }

    #[test]
    fn swapped_values_another_colour_and_another_time_make_a_difference() {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64;
        let sites = |on: bool| json!([{ "host": "a", "on": on }, { "host": "b", "on": !on }]);
        assert_ne!(facts(&sites(true)), facts(&sites(false)));
        let counts = |n: u8| json!([{ "host": "a", "n": n }, { "host": "b", "n": 3 - n }]);
        assert_ne!(facts(&counts(1)), facts(&counts(2)));
        let rules = |actions: [&str; 2]| {
            let rule =
                |(kind, site)| json!({ "action": { "type": kind }, "when": { "site": site } });
            Value::from_iter(actions.into_iter().zip(["bank.example", "ads.example"]).map(rule))
        };
        assert_ne!(facts(&rules(["allow", "block"])), facts(&rules(["block", "allow"])));
        let menus = |last: &str| {
            let items = [("a", "page"), ("b", "link"), ("c", last)];
            Value::from_iter(items.map(|(id, on)| json!({ "id": id, "contexts": [on] })))
        };
        assert_ne!(facts(&menus("page")), facts(&menus("link")));
        let colour = |red: u8| json!({ "color": [red, 0, 255 - red, 255] });
        assert_ne!(facts(&colour(0)), facts(&colour(255)));
        assert_ne!(facts(&json!(now + 600_000)), facts(&json!(now + 7 * 86_400_000)));
        assert_ne!(facts(&json!(now + 600_000)), facts(&json!(now + 3_600_000)));
        assert_ne!(facts(&json!(now)), facts(&json!(now / 1000)));
    }

    #[test]
    fn what_is_left_out_takes_its_record_with_it() {
        let whole = json!({ "secret": 1, "list": [{ "url": "secret", "n": 9 }, { "url": "a" }] });
        assert_eq!(facts(&whole), facts(&json!({ "list": [{ "url": "a" }] })));
    }
}
