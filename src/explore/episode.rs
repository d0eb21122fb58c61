//! One short, self-contained try: settings, a page in a private window, and a few steps on it.

use std::collections::BTreeSet;
use std::fmt;

use super::scope::Scope;
use crate::browser::{Markers, Step};
use crate::symbolic::{Assignment, Operator, Pattern, Shadows, Term, TextDomain, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Episode {
    /// Taken in a normal window, right after the extension is installed.
    pub(super) setup: Vec<Step>,
    pub(super) texts: Texts,
    /// The match pattern that the address was made for, and has to go on matching.
    pub(super) scope: Option<Scope>,
    /// The selectors that the page has elements for, beyond its usual ones.
    pub(super) selectors: BTreeSet<String>,
    pub(super) steps: Vec<Step>,
}

/// The texts that the solver may change, with placeholders for their markers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Texts {
    pub(super) scheme: String,
    pub(super) host: String,
    pub(super) path: String,
    /// Empty, or with its `?`.
    pub(super) search: String,
    /// Empty, or with its `#`.
    pub(super) hash: String,
    pub(super) title: String,
    pub(super) text: String,
    pub(super) typed: String,
}

/// Printable words, without the braces of placeholders and what HTML would read as markup.
const WORDS: &str = r#"^([!#-%(-;=?-z|~]+ ?)*[!#-%(-;=?-z|~]$"#;

/// The name, shape and room of each text, in the order of [`Texts::each`]. The shapes allow only
/// what a browser leaves as it is.
const DOMAINS: [(&str, &str, usize); 8] = [
    ("hash", r"^(#[\w/.=&!:,+-]+)?$", 16),
    ("search", r"^(\?[\w/.=&:,+-]+)?$", 24),
    ("scheme", "^https?$", 4),
    ("host", r"^([a-z0-9]+(-[a-z0-9]+)*\.)+[a-z]{2,}$", 28),
    ("path", r"^(/[\w~@:,+=-][\w.~@:,+=-]*)*(/|/[\w~@:,+=-][\w.~@:,+=-]*)$", 40),
    ("title", WORDS, 40),
    ("text", WORDS, 40),
    ("typed", WORDS, 40),
];

impl Episode {
    pub(super) fn on(site: Scope) -> Self {
        Self { texts: site.example(), scope: Some(site), ..Self::default() }
    }

    pub(super) fn then(&self, steps: impl IntoIterator<Item = Step>) -> Self {
        let mut longer = self.clone();
        longer.steps.extend(steps);
        longer
    }

    /// In place of any that it stores under the same keys.
    pub(super) fn with_settings(&self, settings: Vec<Step>) -> Self {
        let place = |step: &Step| match step {
            Step::Set { area, key, .. } => Some((*area, key.clone())),
            _ => None,
        };
        let places = Vec::from_iter(settings.iter().filter_map(place));
        let mut changed = self.clone();
        changed.setup.retain(|it| {
            *it != Step::Restart {} && place(it).is_none_or(|it| !places.contains(&it))
        });
        changed.setup.extend(settings);
        changed
    }

    /// The same settings and page, with no steps.
    pub(super) fn start(&self) -> Self {
        Self { steps: Vec::new(), ..self.clone() }
    }

    pub(super) fn origin(&self) -> String {
        format!("{}://{}", self.texts.scheme, self.texts.host)
    }

    pub(super) fn url(&self) -> String {
        let Texts { path, search, hash, .. } = &self.texts;
        format!("{}{path}{search}{hash}", self.origin())
    }

    /// Of all the pages that it visits.
    pub(super) fn urls(&self) -> impl Iterator<Item = String> {
        let visits = self.steps.iter().filter(|it| matches!(it, Step::Visit { .. }));
        [self.url()].into_iter().chain(visits.filter_map(Step::url).map(str::to_owned))
    }

    /// The same after `earlier`, which is played on another site unless it needs its own.
    pub(super) fn after(&self, earlier: &Self) -> Self {
        let first = earlier.moved_to("www.{third-party}.example");
        let steps = [vec![first.visit()], first.steps, vec![self.visit()], self.steps.clone()];
        Self { steps: steps.concat(), ..self.clone() }
    }

    /// The same on another site, unless it needs its own.
    pub(super) fn moved_to(&self, host: &str) -> Self {
        let mut moved = self.clone();
        if self.texts.host == Texts::default().host {
            host.clone_into(&mut moved.texts.host);
            for step in moved.steps.iter_mut().filter(|it| **it == self.visit()) {
                *step = Step::Visit { url: self.url().replacen(&self.texts.host, host, 1) };
            }
        }
        moved
    }

    pub(super) fn visit(&self) -> Step {
        Step::Visit { url: self.url() }
    }

    /// The steps that follow the visit.
    pub(super) fn actions(&self) -> impl Iterator<Item = Step> {
        self.steps.iter().cloned().map(|mut step| {
            if let Step::Type { text, .. } | Step::Omnibox { text } = &mut step {
                *text = text.replace("{typed}", &self.texts.typed);
            }
            step
        })
    }

    /// A step often only turns recording on, or has its data saved at the next change of tab.
    pub(super) fn aftermath(&self) -> [Step; 2] {
        [Step::NewTab { url: self.url() }, Step::CloseTab {}]
    }

    /// Whether a popup or sidebar is in front at its end.
    pub(super) fn ends_in_panel(&self) -> bool {
        self.steps.iter().rfind(|it| !it.stays_in_page()).is_some_and(Step::opens_panel)
    }

    /// Whether it stores a value that the extension's own pages may never store.
    pub(super) fn makes_up_setting(&self) -> bool {
        self.setup.iter().any(|it| matches!(it, Step::Set { .. }))
    }

    pub(super) fn uses_extension(&self) -> bool {
        self.steps.iter().any(Step::uses_extension)
    }
}

impl fmt::Display for Episode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |steps: &[Step]| String::from_iter(steps.iter().map(|it| format!(" {it};")));
        let (setup, steps) = (list(&self.setup), list(&self.steps));
        write!(formatter, "[{setup}] {} +{} [{steps}]", self.url(), self.selectors.len())
    }
}

impl Texts {
    pub(super) fn domains() -> Vec<TextDomain> {
        let domain = |(input, shape, room)| {
            Some(TextDomain { input, shape: Pattern::new(shape, "")?, room })
        };
        DOMAINS.into_iter().filter_map(domain).collect()
    }

    pub(super) fn to_inputs(&self, markers: &Markers, phase: usize) -> Assignment {
        let mut texts = self.clone();
        let filled = texts.each().map(|text| Value::Text(markers.fill(text, phase)));
        DOMAINS.iter().map(|(name, ..)| (*name).to_owned()).zip(filled).collect()
    }

    pub(super) fn from_inputs(inputs: &Assignment, markers: &Markers) -> Self {
        let mut texts = Self::default();
        for (text, (name, ..)) in texts.each().into_iter().zip(DOMAINS) {
            *text = markers.blank(inputs.get(name).and_then(Value::text).unwrap_or_default());
        }
        texts
    }

    /// Has each text recognised, and each part of the address as `URL` and `location` give it.
    pub(super) fn cast_shadows(shadows: &mut Shadows) {
        let join = |parts: &[&str]| {
            let is_input = |part: &str| DOMAINS.iter().any(|(name, ..)| *name == part);
            let term = |&part: &&str| {
                if is_input(part) { Term::Input(part.into()) } else { Term::text(part) }
            };
            Term::apply(Operator::Concatenate, parts.iter().map(term))
        };
        for (name, ..) in DOMAINS.iter().filter(|(name, ..)| *name != "scheme") {
            let property = if *name == "path" { "pathname" } else { name };
            shadows.remember(Some(property), &Term::Input((*name).to_owned()));
        }
        shadows.remember(None, &join(&["scheme", ":"]));
        shadows.remember(None, &join(&["scheme", "://", "host"]));
        shadows.remember(None, &join(&["scheme", "://", "host", "path", "search", "hash"]));
    }

    fn each(&mut self) -> [&mut String; 8] {
        let Self { hash, search, scheme, host, path, title, text, typed } = self;
        [hash, search, scheme, host, path, title, text, typed]
    }
}

impl Default for Texts {
    fn default() -> Self {
        Self {
            scheme: "https".to_owned(),
            host: "www.{host}.example".to_owned(),
            path: "/{path}".to_owned(),
            search: "?q={query}".to_owned(),
            hash: String::new(),
            title: "{title}".to_owned(),
            text: "{text}".to_owned(),
            typed: "{typed}".to_owned(),
        }
    }
}
