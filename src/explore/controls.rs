//! The buttons, switches and fields of a page or popup, and the steps that work them.

use regex_automata::meta::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::answer::example_of;
use super::events::{self, click, press, type_into};
use crate::Error;
use crate::browser::{Modifier, Step};
use crate::trace::Session;

/// How many fields are filled in before a button is pressed.
const MOST_FIELDS: usize = 6;

/// Of a list's values, so many are tried besides those that a leak's code names.
const MOST_VALUES: usize = 4;

/// Of a control that records something.
const WORDS_OF_KEEPING: &[&str] =
    &["save", "add", "keep", "mark", "pin", "remember", "capture", "subscribe"];

/// Of one that starts or ends that, or is a choice about the site in front.
const WORDS_OF_CHOOSING: &[&str] = &[
    "start", "site", "list", "domain", "page", "enable", "disable", "allow", "block", "ignore",
    "exclu", "always", "never", "delete", "edit", "rename",
];

/// Of one that closes what is open, or takes away what other controls need.
const WORDS_OF_SPOILING: &[&str] =
    &["cancel", "close", "clear", "reset", "delete", "remove", "stop", "log out", "logout", "back"];

/// Of a field that hides what does not match its text.
const WORDS_OF_FILTERING: &[&str] = &["search", "filter", "find"];

/// Those of the test web's own page.
pub(super) const USUAL_CONTROLS: [&str; 4] = ["#link", "#search", "#message", "#send"];

/// What the controls of a list's items have in common: their wording without its numbers, and
/// their listeners. One with no wording is like no other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Likeness(String, Vec<usize>);

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Control {
    pub(super) selector: String,
    label: String,
    /// What code may know it by: its id, its name, its data attributes and its rarer classes.
    names: Vec<String>,
    /// A code of the instrumented script for each of its listeners.
    pub(super) listeners: Vec<usize>,
    /// Whether its form requires a value, and it has none.
    #[serde(default)]
    is_missing: bool,
    /// The keys that the code on the way to a leak asks about.
    #[serde(skip)]
    held: Vec<Modifier>,
    /// Whether it is in a page from the web, and not in one of the extension's.
    #[serde(default)]
    is_on_the_web: bool,
    #[serde(flatten)]
    kind: ControlKind,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum ControlKind {
    /// `twice` if it listens for a double click.
    Button {
        twice: bool,
    },
    Toggle,
    Field {
        r#type: String,
        empty: bool,
        pattern: Option<String>,
        min: Option<String>,
    },
    List {
        values: Vec<String>,
    },
}

pub(super) fn list(session: &mut Session) -> Result<Vec<Control>, Error> {
    let controls = session.evaluate_in_page(include_str!("controls.js"))?;
    Ok(serde_json::from_value(controls).unwrap_or_default())
}

/// The title of a menu item, as `menus.create` is given it, if that speaks of saving.
pub(super) fn saving_item(item: &Value) -> Option<String> {
    let title = item["title"].as_str().filter(|it| !it.contains("%s"))?;
    title.to_lowercase().contains("save").then(|| title.to_owned())
}

impl Control {
    /// The ways of working it, among `all` the controls of its page.
    pub(super) fn uses(&self, all: &[Self]) -> Vec<Vec<Step>> {
        match &self.kind {
            ControlKind::Field { .. } => {
                let with_key = self.held.iter().map(|key| format!("{key:?}+Enter"));
                let keys = ["Enter".to_owned()].into_iter().chain(with_key);
                keys.map(|key| vec![self.fill(), press(&[&key])]).collect()
            }
            ControlKind::Button { twice } => {
                let empty = all.iter().filter(|it| it.is_empty_field());
                let filling = self.fields_among(empty).map(Self::fill);
                let double = twice.then(|| events::double_click(&self.selector));
                let clicks = [self.click()].into_iter().chain(double);
                clicks.map(|click| filling.clone().chain([click]).collect()).collect()
            }
            ControlKind::Toggle | ControlKind::List { .. } => self.changes(all),
        }
    }

    /// The first of those, with no other field filled in. A double click clicks too.
    pub(super) fn first_use(&self, all: &[Self]) -> Vec<Step> {
        match self.kind {
            ControlKind::Button { twice: true } => vec![events::double_click(&self.selector)],
            ControlKind::Button { twice: false } => vec![self.click()],
            _ => self.uses(all).into_iter().next().unwrap_or_default(),
        }
    }

    /// Those that are filled in before it is used.
    pub(super) fn fields_among<'c>(
        &self,
        fields: impl Iterator<Item = &'c Self> + Clone,
    ) -> impl Iterator<Item = &'c Self> + Clone {
        let is_button = matches!(self.kind, ControlKind::Button { .. });
        let is_wanted = |it: &&Self| it.is_form_field() || self.is_for(WORDS_OF_FILTERING);
        fields.filter(is_wanted).take(if is_button { MOST_FIELDS } else { 0 })
    }

    /// The ways of changing the setting that it stands for, if it stands for one.
    pub(super) fn changes(&self, all: &[Self]) -> Vec<Vec<Step>> {
        let choose =
            |value: &String| Step::Choose { value: value.clone(), on: self.selector.clone() };
        let changes = match &self.kind {
            ControlKind::Toggle => vec![self.click()],
            ControlKind::List { values } => values.iter().map(choose).collect(),
            ControlKind::Button { .. } | ControlKind::Field { .. } => Vec::new(),
        };
        let save = all.iter().find(|it| {
            matches!(it.kind, ControlKind::Button { .. }) && it.is_for(&["save", "apply"])
        });
        changes
            .into_iter()
            .map(|change| [change].into_iter().chain(save.map(Self::click)).collect())
            .collect()
    }

    pub(super) fn is_field(&self) -> bool {
        matches!(self.kind, ControlKind::Field { .. })
    }

    /// A list or a box that must not stay empty counts as a field.
    pub(super) fn is_empty_field(&self) -> bool {
        self.is_missing || matches!(self.kind, ControlKind::Field { empty: true, .. })
    }

    /// Whether it is a field, and does not filter a list.
    pub(super) fn is_form_field(&self) -> bool {
        let is_field =
            matches!(&self.kind, ControlKind::Field { r#type, .. } if r#type != "search");
        self.is_missing || (is_field && !self.is_for(WORDS_OF_FILTERING))
    }

    /// A switch may turn the extension off.
    pub(super) fn may_spoil(&self) -> bool {
        match self.kind {
            ControlKind::Button { .. } => self.is_for(WORDS_OF_SPOILING),
            ControlKind::Field { .. } => !self.is_form_field(),
            ControlKind::Toggle | ControlKind::List { .. } => true,
        }
    }

    pub(super) fn is_of_the_test_page(&self) -> bool {
        self.is_on_the_web && USUAL_CONTROLS.contains(&&*self.selector)
    }

    pub(super) fn likeness(&self) -> Likeness {
        let wording = self.label.replace(|it: char| it.is_ascii_digit(), "");
        let is_told_by_place =
            wording.trim().is_empty() || !matches!(self.kind, ControlKind::Button { .. });
        Likeness(
            if is_told_by_place { self.selector.clone() } else { wording },
            self.listeners.clone(),
        )
    }

    /// How strongly its wording suggests that it keeps something, from 0 to 2.
    pub(super) fn seems_to_keep(&self) -> i32 {
        if self.is_for(WORDS_OF_KEEPING) { 2 } else { i32::from(self.is_for(WORDS_OF_CHOOSING)) }
    }

    /// With only the values that are worth a try, if it is a list. Those that `code` names come first.
    pub(super) fn narrowed(&self, code: &str) -> Self {
        let mut narrowed = Self { held: events::keys_asked_about(code), ..self.clone() };
        if let ControlKind::List { values } = &mut narrowed.kind {
            values.sort_by_key(|it| !is_quoted(it, code));
            let named = values.iter().filter(|it| is_quoted(it, code)).count();
            narrowed.names.extend(values[..named].iter().cloned());
            values.truncate(named.max(MOST_VALUES));
        }
        narrowed
    }

    /// Whether `code` has one of its names as a text of its own, or as a selector.
    pub(super) fn is_named_in(&self, code: &str) -> bool {
        self.names.iter().any(|name| is_quoted(name, code))
    }

    pub(super) fn is_used_in(&self, steps: &[Step]) -> bool {
        steps.contains(&self.click()) || steps.contains(&self.fill())
    }

    fn is_for(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.label.to_lowercase().contains(word))
    }

    fn click(&self) -> Step {
        click(&self.selector)
    }

    pub(super) fn fill(&self) -> Step {
        let choose =
            |value: &str| Step::Choose { value: value.to_owned(), on: self.selector.clone() };
        let (r#type, pattern, min) = match &self.kind {
            ControlKind::Field { r#type, pattern, min, .. } => (r#type, pattern, min.as_deref()),
            ControlKind::List { values } if !values.is_empty() => return choose(&values[0]),
            _ => return self.click(),
        };
        let text = match r#type.as_str() {
            "date" => return choose(min.unwrap_or("2040-01-02")),
            "time" => return choose(min.unwrap_or("12:30")),
            "datetime-local" => return choose(min.unwrap_or("2040-01-02T12:30")),
            "number" => min.filter(|it| it.parse().is_ok_and(|it: f64| it > 5.0)).unwrap_or("5"),
            "url" => "https://{typed}.example/",
            "email" => "{typed}@example.org",
            _ if self.is_for(&["https:", "url"]) => "https://{typed}.example/",
            _ if self.is_for(&[".com", "domain"]) => "{typed}.example",
            _ => "{typed}",
        };
        let fitted = pattern.as_deref().and_then(|it| fitting(it, text));
        type_into(&self.selector, fitted.as_deref().unwrap_or(text))
    }
}

/// A text that a field's `pattern` allows, with the marker in it if there is room for one.
fn fitting(pattern: &str, usual: &str) -> Option<String> {
    let whole = Regex::new(&format!("^(?:{pattern})$")).ok()?;
    let example = example_of(&regex_syntax::parse(pattern).ok()?);
    let places = (0..=example.len()).rev().filter_map(|at| example.split_at_checked(at));
    let marked = places.map(|(before, after)| format!("{before}{{typed}}{after}"));
    let fits = |it: &String| whole.is_match(&it.replace("{typed}", "twelveletter"));
    Some([usual.to_owned()].into_iter().chain(marked).find(fits).unwrap_or(example.clone()))
}

fn is_quoted(name: &str, code: &str) -> bool {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    let is_whole = |(at, name): (usize, &str)| {
        code[..at].trim_end_matches(['#', '.']).ends_with(QUOTES)
            && code[at + name.len()..].starts_with(QUOTES)
    };
    name.len() > 2 && code.match_indices(name).any(is_whole)
}

#[cfg(test)]
mod tests {
    use super::fitting;

    #[test]
    fn what_is_typed_fits_the_pattern_and_has_a_marker_if_it_can() {
        let texts = ["[a-z]+", r"#\w+", r"@[a-z]+\.org", r"[A-Z]{2}-\d+"]
            .map(|it| fitting(it, "{typed}").unwrap());
        assert_eq!(texts, ["{typed}", "#1{typed}", "@a{typed}.org", "AA-1"]);
    }
}
