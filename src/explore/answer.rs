//! Stand-ins for the answers of an extension's servers, which grow by what its code reads from them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Value, json};

use super::markup::markup_for;
use crate::browser::{Page, Scenario};

/// An extension that asks for more is most likely downloading lists.
const MOST_ANSWERS: usize = 12;
const DEEPEST: usize = 8;
const MOST_ELEMENTS: usize = 12;

/// By their addresses.
#[derive(Default)]
pub(super) struct StandIns(BTreeMap<String, Answer>);

/// A page if the code has looked for an element in it, and otherwise JSON.
#[derive(Clone, PartialEq)]
struct Answer {
    json: Value,
    selectors: BTreeSet<String>,
}

/// What the code has read from an answer.
#[derive(Default)]
pub(super) struct Want {
    /// The way to a part of its JSON, in which "0" is an item of a list.
    pub(super) field: Vec<String>,
    /// A regular expression that this part has to match.
    pub(super) pattern: Option<String>,
    pub(super) selector: Option<String>,
}

impl StandIns {
    /// Tells whether that changed the answer at `url`.
    pub(super) fn add(&mut self, url: &str, Want { field, pattern, selector }: Want) -> bool {
        let address = url.split(['?', '#']).next().unwrap_or(url);
        let before = self.0.get(address).cloned();
        let page = Page::html(vec![address.to_owned()], String::new());
        let is_servable = || Scenario::default().extended(vec![page], Vec::new()).is_valid();
        if before.is_none() && (self.0.len() >= MOST_ANSWERS || !is_servable()) {
            return false;
        }
        let new = || Answer { json: json!("{echo}"), selectors: BTreeSet::new() };
        let answer = self.0.entry(address.to_owned()).or_insert_with(new);
        let part = answer.add_field(&field);
        if let Some(pattern) = pattern.and_then(|it| regex_syntax::parse(&it).ok()) {
            *part = example_of(&pattern).into();
        }
        let has_room = answer.selectors.len() < MOST_ELEMENTS;
        answer.selectors.extend(selector.filter(|it| has_room && markup_for(it).is_some()));
        before.as_ref() != Some(answer)
    }

    pub(super) fn pages(&self) -> impl Iterator<Item = Page> {
        self.0.iter().map(|(address, answer)| answer.page(address))
    }
}

impl Answer {
    fn add_field(&mut self, field: &[String]) -> &mut Value {
        field.iter().take(DEEPEST).fold(&mut self.json, |part, name| match (name.as_str(), part) {
            ("0", part) => {
                if !part.is_array() {
                    *part = json!(["{echo}"]);
                }
                &mut part[0]
            }
            (name, part) => {
                if !part.is_object() {
                    *part = json!({});
                }
                if part.get(name).is_none() {
                    part[name] = json!("{echo}");
                }
                &mut part[name]
            }
        })
    }

    fn page(&self, address: &str) -> Page {
        let headers = [
            ("Access-Control-Allow-Origin", "*"),
            ("Access-Control-Allow-Headers", "*"),
            ("Cache-Control", "max-age=3600"),
        ];
        let page = Page {
            headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
            ..Page::html(vec![address.to_owned()], self.markup())
        };
        if !self.selectors.is_empty() {
            return page;
        }
        Page { content_type: "application/json".to_owned(), body: self.json.to_string(), ..page }
    }

    /// It has no marker but the one that the request had. Of two elements that a selector finds,
    /// the one with more inside comes first.
    fn markup(&self) -> String {
        let mut elements = Vec::from_iter(self.selectors.iter().filter_map(|it| markup_for(it)));
        elements.sort_by_key(|it| Reverse(it.len()));
        elements.join("\n").replace("{text}", "{echo}").replace("{path}", "{echo}")
    }
}

/// A short text that it matches.
pub(super) fn example_of(pattern: &Hir) -> String {
    match pattern.kind() {
        HirKind::Literal(bytes) => String::from_utf8_lossy(&bytes.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |it: &char| class.iter().any(|all| (all.start()..=all.end()).contains(it));
            ('1'..='z').chain(' '..='0').filter(has).take(1).collect()
        }
        HirKind::Repetition(it) => example_of(&it.sub).repeat(it.min.clamp(1, 64) as usize),
        HirKind::Capture(group) => example_of(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(example_of).collect(),
        HirKind::Alternation(parts) => parts.iter().take(1).map(example_of).collect(),
        HirKind::Class(Class::Bytes(_)) | HirKind::Empty | HirKind::Look(_) => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_grows_the_fields_that_are_read_from_it() {
        let mut answers = StandIns::default();
        let mut add = |url, field: &[&str]| {
            let field = Vec::from_iter(field.iter().map(|&it| it.to_owned()));
            answers.add(url, Want { field, ..Want::default() })
        };
        assert!(add("https://api.example/words?q={text}", &[]));
        assert!(add("https://api.example/words", &["entries", "0", "meaning"]));
        assert!(!add("https://api.example/words", &["entries"]));
        assert!(!add("https://api.example/{not a marker}", &[]));
        let bodies = Vec::from_iter(answers.pages().map(|it| it.body));
        assert_eq!(bodies, [r#"{"entries":[{"meaning":"{echo}"}]}"#]);
    }

    #[test]
    fn a_field_that_is_taken_apart_fits_its_pattern() {
        let (mut answers, pattern) = (StandIns::default(), r"^(ID|NO)-\d{2}(\.[a-c]+)?$");
        let (field, pattern) = (vec!["code".to_owned()], Some(pattern.to_owned()));
        answers.add("https://a.example/", Want { field, pattern, selector: None });
        assert_eq!(answers.pages().next().unwrap().body, r#"{"code":"ID-11.a"}"#);
    }

    #[test]
    fn an_answer_that_is_parsed_becomes_a_page() {
        let mut answers = StandIns::default();
        let want = |it: &str| Want { selector: Some(it.to_owned()), ..Want::default() };
        let mut add = |it| answers.add("https://a.example/", want(it));
        assert!(add("#word") && add("#word a") && !add("#word") && !add("script"));
        let page = answers.pages().next().unwrap();
        assert!(page.content_type.starts_with("text/html"));
        assert_eq!(
            page.body,
            "<div id=\"word\"><a href=\"/{echo}\">{echo}</a></div>\n<div id=\"word\">{echo}</div>"
        );
    }
}
