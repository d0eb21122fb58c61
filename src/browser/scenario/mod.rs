//! Scenarios: the pages that the test web serves, and the steps that a user takes on them.

mod action;
mod additions;
mod address;
mod elsewhere;
mod step;
mod validate;
mod write;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

pub(crate) use self::action::Action;
pub(crate) use self::step::{Step, StorageArea};
use super::{Markers, Mode};
use crate::package::text::decode;
use crate::{Error, ErrorKind};

/// A scenario that has been checked and can be played. The default is the built-in one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Scenario {
    pub(crate) pages: Vec<Page>,
    pub(crate) phases: Vec<Phase>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Page {
    pub(crate) urls: Vec<String>,
    #[serde(default = "Page::default_status")]
    pub(crate) status: u16,
    #[serde(default = "Page::default_content_type")]
    pub(crate) content_type: String,
    #[serde(default)]
    pub(crate) headers: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) body: String,
}

/// A stay in one window, with markers of its own.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Phase {
    pub(crate) window: Mode,
    /// Without this, a normal phase begins by ending the private session.
    #[serde(default)]
    pub(crate) keep_private_open: bool,
    pub(crate) steps: Vec<Step>,
}

impl Scenario {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let name = path.display();
        let bytes = fs::read(path).map_err(|cause| {
            Error::new(ErrorKind::Settings, format!("cannot read the scenario {name}: {cause}"))
                .help("give the path of a scenario file, or leave it out for the built-in one")
        })?;
        Self::parse(&name.to_string(), &decode(&bytes))
    }

    /// `name` is what an error calls the file. Without pages or without phases of its own, a
    /// scenario has those of the built-in one.
    pub(crate) fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let checked = File::parse(text).and_then(|file| {
            let built_in = Self::default();
            let scenario = match file.extends {
                Some(Base::BuiltIn) => {
                    built_in.extended(file.page.unwrap_or_default(), file.phase.unwrap_or_default())
                }
                None => Self {
                    pages: file.page.unwrap_or(built_in.pages),
                    phases: file.phase.unwrap_or(built_in.phases),
                },
            };
            validate::scenario(&scenario).map(|()| scenario)
        });
        checked.map_err(|cause| {
            Error::new(ErrorKind::Settings, format!("the scenario {name} is not valid: {cause}"))
                .help("docs/scenarios.md describes the format")
        })
    }

    /// With `pages` served in preference to its own, and `phases` played after its own.
    pub(crate) fn extended(&self, mut pages: Vec<Page>, phases: Vec<Phase>) -> Self {
        pages.extend_from_slice(&self.pages);
        Self { pages, phases: [&*self.phases, &phases].concat() }
    }

    /// If only its private phases visit a page, they are played in a normal window too. It ends in
    /// a normal window, to show what the private ones have left of its data.
    pub(crate) fn with_normal_browsing(&self) -> Self {
        let (private, normal): (Vec<_>, Vec<_>) =
            self.phases.iter().partition(|phase| phase.window == Mode::Private);
        let browses = normal.iter().flat_map(|phase| &phase.steps).any(|it| it.url().is_some());
        let copies = private.iter().map(|phase| Phase::new(Mode::Normal, phase.steps.clone()));
        let extended = self.extended(Vec::new(), copies.collect());
        let last = self.phases.last().filter(|it| it.window == Mode::Private);
        let ending = last.map(|_| Phase::new(Mode::Normal, Vec::new()));
        let extended =
            if browses { self.extended(Vec::new(), Vec::from_iter(ending)) } else { extended };
        if extended.is_valid() { extended } else { self.clone() }
    }

    pub(crate) fn is_valid(&self) -> bool {
        validate::scenario(self).is_ok()
    }

    pub(crate) fn markers(&self, seed: u64) -> Markers {
        Markers::new(seed, self.phases.iter().map(|phase| phase.window))
    }

    /// Every address that the scenario names, with the markers of each phase that may come to it.
    pub(crate) fn addresses(&self, markers: &Markers) -> Vec<String> {
        let served = || self.pages.iter().flat_map(|page| &page.urls).map(String::as_str);
        let of_phase = |(index, phase): (usize, &Phase)| {
            let visited =
                phase.steps.iter().filter_map(Step::url).map(|it| markers.fill(it, index));
            Vec::from_iter(served().map(|it| markers.fill(it, index)).chain(visited))
        };
        self.phases.iter().enumerate().flat_map(of_phase).collect()
    }
}

impl Default for Scenario {
    fn default() -> Self {
        let file = File::parse(include_str!("default.toml")).expect("a test parses this file");
        Self { pages: file.page.unwrap_or_default(), phases: file.phase.unwrap_or_default() }
    }
}

impl Phase {
    pub(crate) fn new(window: Mode, steps: Vec<Step>) -> Self {
        Self { window, keep_private_open: false, steps }
    }
}

impl Page {
    pub(crate) fn html(urls: Vec<String>, body: String) -> Self {
        let (status, content_type) = (Self::default_status(), Self::default_content_type());
        Self { urls, status, content_type, headers: BTreeMap::new(), body }
    }

    /// With each of its free texts changed.
    pub(crate) fn map_texts(&self, mut change: impl FnMut(&str) -> String) -> Self {
        Self {
            urls: self.urls.iter().map(|url| change(url)).collect(),
            status: self.status,
            content_type: change(&self.content_type),
            headers: self.headers.iter().map(|(name, it)| (change(name), change(it))).collect(),
            body: change(&self.body),
        }
    }

    fn default_status() -> u16 {
        200
    }

    fn default_content_type() -> String {
        "text/html; charset=utf-8".to_owned()
    }
}

const VERSION: i64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: i64,
    extends: Option<Base>,
    page: Option<Vec<Page>>,
    phase: Option<Vec<Phase>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Base {
    BuiltIn,
}

impl File {
    fn parse(text: &str) -> Result<Self, String> {
        // Otherwise a body would keep the line endings of the file.
        super::versioned::parse(&text.replace("\r\n", "\n"), VERSION)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check_error(text: &str, expected: &str) {
        let message = Scenario::parse("s.toml", text).unwrap_err().to_string();
        assert!(message.contains("s.toml") && message.contains(expected), "{message}");
    }

    fn private_steps(steps: &str) -> String {
        format!("version = 1\n[[phase]]\nwindow = 'private'\nsteps = [{steps}]")
    }

    #[test]
    fn the_built_in_scenario_is_valid_and_fills_in_what_a_file_leaves_out() {
        assert_eq!(Scenario::parse("s", "version = 1").unwrap().phases.len(), 4);
        let steps = private_steps("{ do = 'visit', url = 'http://www.{host}.example/{path}' }");
        let scenario = Scenario::parse("s", &steps).unwrap();
        assert_eq!((scenario.phases.len(), scenario.pages.len()), (1, 4));
    }

    #[test]
    fn an_extension_of_the_built_in_scenario_is_written_as_it_was_read() {
        let text = r##"version = 1
extends = "built-in"

[[page]]
urls = ["https://api.example/words"]
content-type = "application/json"
body = '{"word":"{echo}"}'

[[phase]]
window = "private"
steps = [
  { do = "menu", on = "#text", number = 4 },
  { do = "drag", from = "#link", button = "right", moves = ["up", "left"] },
  { do = "set", area = "localStorage", key = "on", json = "null" },
]
"##;
        let scenario = Scenario::parse("s", text).unwrap();
        assert_eq!((scenario.phases.len(), scenario.pages.len()), (5, 5));
        assert_eq!(scenario.to_toml(), text);
    }

    #[test]
    fn a_file_means_the_same_however_it_was_saved() {
        let text = private_steps("{ do = 'visit', url = 'http://a.example/' }")
            + "\n[[page]]\nurls = ['http://a.example/']\nbody = '''\nGrüße\nan alle'''\n";
        let marked = format!("\u{FEFF}{text}");
        let saved: [Vec<u8>; 5] = [
            marked.clone().into(),
            text.replace('\n', "\r\n").into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.chars().map(|character| character as u8).collect(),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in saved {
            fs::write(&file, bytes).unwrap();
            assert_eq!(Scenario::read(file.path()).unwrap(), Scenario::parse("s", &text).unwrap());
        }
    }

    #[test]
    fn mistakes_of_form_are_named() {
        check_error("", "`version = 1`");
        check_error("version = 2\nnovelty = true", "version 2");
        check_error("version = 1\n[[page", "line 2");
        check_error("version = 1\npages = []", "unknown field `pages`");
        check_error(&private_steps("{ do = 'dance' }"), "unknown variant `dance`");
        check_error(&private_steps("{ do = 'close-tab', tab = 1 }"), "unknown field `tab`");
    }

    #[test]
    fn mistakes_of_meaning_are_named() {
        check_error("version = 1\nphase = []", "no phase has `window = \"private\"`");
        check_error(&private_steps(""), "visits a page");
        check_error(&private_steps("{ do = 'visit', url = 'file:///x' }"), "phase 1, step 1");
        check_error(&private_steps("{ do = 'visit', url = 'http://{hots}/' }"), "`{hots}`");
        check_error(&private_steps("{ do = 'switch-tab', tab = 0 }"), "counted from 1");
        check_error(&private_steps("{ do = 'press', keys = ['Entre'] }"), "`Entre`");
        let set = "{ do = 'set', area = 'sync', key = 'a', json = 'yes' }";
        check_error(&private_steps(set), "`yes` is not JSON");
        let page = "version = 1\n[[page]]\nurls = ['http://a.example/']\n";
        check_error(&format!("{page}headers = {{ A = \"b\\nc\" }}"), "page 1: the header `A`");
    }
}
