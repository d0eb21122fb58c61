//! Finds the inputs of a scenario, and cuts them out.

use std::collections::BTreeSet;

use url::Url;

use super::{FIRST_HOLE, Form, Vocabulary, without_query};
use crate::anonymize::input::{Input, Kind, without_placeholders};
use crate::browser::{MarkerKind, Mode, Page, Phase, Scenario, Step};

pub(super) struct Cutter<'a> {
    vocabulary: &'a Vocabulary,
    inputs: Vec<Input>,
    mode: Mode,
    /// How many different things the scenario clicks.
    clicks: usize,
}

impl Form {
    /// Each key gets a step of its own, and each address a page.
    pub(in crate::anonymize) fn of(scenario: &Scenario, vocabulary: &Vocabulary) -> Self {
        let steps = scenario.phases.iter().flat_map(|phase| &phase.steps);
        let clicked = steps.filter_map(|step| match step {
            Step::Click { on, .. } | Step::DoubleClick { on, .. } => Some(on),
            _ => None,
        });
        let clicks = BTreeSet::from_iter(clicked).len();
        let mut cutter = Cutter { vocabulary, inputs: Vec::new(), mode: Mode::Private, clicks };
        let phases: Vec<_> = scenario.phases.iter().map(|phase| cutter.phase(phase)).collect();

        cutter.mode = Mode::Private;
        let visited = cutter.inputs.iter().enumerate().filter(|(_, it)| it.kind == Kind::Address);
        let visited: Vec<_> = visited.map(|(at, it)| (hole(at), it.text.clone())).collect();
        let mut pages: Vec<_> = scenario.pages.iter().map(|it| cutter.page(it, &visited)).collect();
        let is_served = |hole: &String| pages.iter().any(|page| page.urls.contains(hole));
        let urls = Vec::from_iter(visited.into_iter().map(|it| it.0).filter(|it| !is_served(it)));
        pages.extend(
            (!urls.is_empty()).then(|| Page { urls, ..Scenario::default().pages.remove(0) }),
        );
        Self { scenario: Scenario { pages, phases }, all_inputs: cutter.inputs }
    }
}

impl Cutter<'_> {
    /// The same text is the same input wherever it stands. Each key and each click is one of its own.
    pub(super) fn cut(&mut self, kind: Kind, text: &str) -> String {
        let has_marker = without_placeholders(text) != text;
        let mode = if has_marker { self.mode } else { Mode::Private };
        let is_it = |it: &Input| (&it.kind, &*it.text, it.mode) == (&kind, text, mode);
        let is_shared =
            !matches!(kind, Kind::Key | Kind::Shortcut | Kind::Command(_) | Kind::Click(_));
        let known = self.inputs.iter().position(is_it).filter(|_| is_shared);
        hole(known.unwrap_or_else(|| {
            let earlier = self.inputs.iter().filter(|it| it.kind.label() == kind.label()).count();
            let number = if earlier == 0 { String::new() } else { (earlier + 1).to_string() };
            let name = format!("{}{number}", kind.label());
            self.inputs.push(Input { name, kind, text: text.to_owned(), mode });
            self.inputs.len() - 1
        }))
    }

    /// Something that a page or a setting says.
    pub(super) fn text(&mut self, text: &str) -> String {
        let core = text.trim();
        if without_placeholders(core).is_empty() {
            return text.to_owned();
        }
        let hole = match normalised(core) {
            Some(address) => self.cut(Kind::Address, &address),
            None => self.cut(Kind::Text, core),
        };
        text.replacen(core, &hole, 1)
    }

    /// Of a selector or a name, only the words that could be the user's own.
    pub(super) fn names(&mut self, text: &str) -> String {
        let mut cut = |piece: &str| match self.vocabulary.knows(piece) {
            true => piece.to_owned(),
            false => self.cut(Kind::Name, piece),
        };
        Vocabulary::pieces(text).map(&mut cut).collect()
    }

    fn phase(&mut self, phase: &Phase) -> Phase {
        self.mode = phase.window;
        let steps = phase.steps.iter().flat_map(|step| match step {
            Step::Press { keys } => {
                keys.iter().map(|key| Step::Press { keys: vec![self.key(key)] }).collect()
            }
            _ => vec![self.step(step.clone())],
        });
        Phase { steps: steps.collect(), ..*phase }
    }

    /// A key that ends an input is a kind of step, as a click is.
    fn key(&mut self, name: &str) -> String {
        let key = name.strip_prefix("Shift+").unwrap_or(name);
        match key {
            "Enter" | "Tab" | "Escape" => name.to_owned(),
            _ if key.starts_with("Ctrl+") || key.starts_with("Alt+") => {
                self.cut(Kind::Shortcut, name)
            }
            _ => name[..name.len() - key.len()].to_owned() + &self.cut(Kind::Key, key),
        }
    }

    fn step(&mut self, mut step: Step) -> Step {
        match &mut step {
            Step::Visit { url } | Step::NewTab { url } | Step::NewWindow { url } => {
                *url = self.cut(Kind::Address, normalised(url).as_ref().unwrap_or(url));
            }
            Step::Type { text, into } => {
                *text = self.cut(Kind::Typed, text);
                *into = into.as_ref().map(|selector| self.names(selector));
            }
            Step::Omnibox { text } => *text = self.cut(Kind::Typed, text),
            Step::Choose { value, on } => {
                (*value, *on) = (self.cut(Kind::Typed, value), self.names(on))
            }
            Step::Command { name: Some(name) } => {
                *name = self.cut(Kind::Command(self.vocabulary.commands.clone()), name);
            }
            Step::Click { on, .. } | Step::DoubleClick { on, .. }
                if self.clicks > 1 && self.names(on) == *on =>
            {
                *on = self.cut(Kind::Click(self.clicks), on);
            }
            Step::Set { key, json, .. } => (*key, *json) = (self.names(key), self.json(json)),
            Step::Evaluate { code } => *code = self.cut(Kind::Code, code),
            other => other.texts_mut().into_iter().for_each(|text| *text = self.names(text)),
        }
        step
    }

    /// `visited` has the hole and the text of each address that a step names.
    fn page(&mut self, page: &Page, visited: &[(String, String)]) -> Page {
        let mut cut = Page { urls: Vec::new(), ..page.clone() };
        for url in &page.urls {
            let url = normalised(url).unwrap_or_else(|| url.clone());
            let visits = visited.iter().filter(|(_, it)| without_query(it) == without_query(&url));
            let visits: Vec<_> = visits.map(|(hole, _)| hole.clone()).collect();
            let is_stock = Scenario::default().pages.iter().any(|it| it.urls.contains(&url));
            match &*visits {
                [] if is_stock => cut.urls.push(url),
                [] => cut.urls.push(self.cut(Kind::Address, &url)),
                _ => cut.urls.extend(visits),
            }
        }
        if is_built_in(page) {
            return cut;
        }
        cut.content_type = self.names(&page.content_type);
        let header = |(name, value): (&String, &String)| {
            let is_address = normalised(value).is_some();
            (self.names(name), if is_address { self.text(value) } else { self.names(value) })
        };
        cut.headers = page.headers.iter().map(header).collect();
        cut.body = match &page.content_type {
            kind if kind.contains("html") || kind.contains("xml") => self.html(&page.body),
            kind if kind.contains("json") => self.json(&page.body),
            kind if kind.contains("plain") => self.text(&page.body),
            _ => self.code(&page.body),
        };
        cut
    }

    pub(super) fn code(&mut self, code: &str) -> String {
        if code.trim().is_empty() { String::new() } else { self.cut(Kind::Code, code) }
    }
}

pub(super) fn is_built_in(page: &Page) -> bool {
    let is_it = |other: Page| Page { urls: page.urls.clone(), ..other } == *page;
    Scenario::default().pages.into_iter().any(is_it)
}

fn hole(index: usize) -> String {
    char::from_u32(FIRST_HOLE + index as u32).unwrap_or_default().to_string()
}

/// A web address as a browser spells it, with its placeholders left alone.
fn normalised(address: &str) -> Option<String> {
    let stand_ins =
        MarkerKind::ALL.map(|kind| (kind.placeholder(), format!("0marker{}x", kind as u8)));
    let plain =
        stand_ins.iter().fold(address.to_owned(), |text, (from, to)| text.replace(from, to));
    let url = Url::parse(&plain).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let text = url.as_str().replace('{', "%7B").replace('}', "%7D");
    Some(stand_ins.iter().fold(text, |text, (to, from)| text.replace(from, to)))
}
