//! A repaired fixture in a real browser, with a way to run code in each of its contexts.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::browser::{Driver, Markers, Match, Mode, Reply, Scenario, Search, TestBrowser, TestWeb};
use crate::package::{MANIFEST, Package};
use crate::platform::Browser;
use crate::repair::session::{Options, apply};

/// Only so that a broken test ends.
const PATIENCE: Duration = Duration::from_secs(60);

/// A side, and a kind of context as `fixtures/puppet.js` names it.
pub(super) type Place = (&'static str, &'static str);

pub(super) const NORMAL: Place = ("normal", "background");
pub(super) const PRIVATE: Place = ("private", "background");
pub(super) const PRIVATE_CONTENT: Place = ("private", "content");
pub(super) const PRIVATE_POPUP: Place = ("private", "popup");

pub(in crate::trace::tests) struct Run {
    pub(super) browser: TestBrowser,
    markers: Markers,
    search: Search,
}

/// The fixture with every kind of context, repaired. `overrides` replaces keys of its manifest.
pub(super) fn puppet(browser: Browser, overrides: Value, user_switch: bool) -> Package {
    let scripts = ["puppet.js", "operations.js"];
    let mut manifest = json!({
        "manifest_version": 3,
        "name": "Puppet",
        "version": "1",
        "permissions": ["storage", "tabs"],
        "host_permissions": ["<all_urls>"],
        "background": match browser {
            Browser::Firefox | Browser::LegacyFirefox => json!({ "scripts": scripts }),
            Browser::Chromium => json!({ "service_worker": "worker.js" }),
        },
        "content_scripts": [{
            "matches": ["*://*.example/*"],
            "exclude_matches": ["*://start.example/*"],
            "js": scripts,
        }],
        "action": { "default_popup": "popup.html" },
        "options_ui": { "page": "options.html", "open_in_tab": true },
    });
    let fields = manifest.as_object_mut().unwrap();
    fields.extend(overrides.as_object().unwrap().clone());
    if fields["manifest_version"] == 2 {
        fields.remove("host_permissions");
        let action = fields.remove("action").unwrap();
        fields.insert("browser_action".to_owned(), action);
    }

    let page = r#"<!doctype html><meta charset="utf-8"><p>Puppet</p>
        <script src="puppet.js"></script><script src="operations.js"></script>"#;
    let files = [
        (MANIFEST, &*manifest.to_string()),
        ("puppet.js", include_str!("fixtures/puppet.js")),
        ("operations.js", include_str!("fixtures/operations.js")),
        ("worker.js", r#"importScripts("puppet.js", "operations.js");"#),
        ("empty.js", ""),
        (
            "ads.json",
            r#"[{"id":1,"action":{"type":"block"},"condition":{"urlFilter":"ads.tracker.example"}}]"#,
        ),
        ("writer.js", "chrome.storage.local.set({ injected: true }); 0"),
        ("popup.html", page),
        ("options.html", page),
    ];
    let options = Options {
        kept_keys: ["font", "size", "theme"].map(String::from).into(),
        user_switch,
        ..plain_options(browser)
    };
    apply(&Package::from_files(files).unwrap(), &options).unwrap()
}

pub(super) fn plain_options(browser: Browser) -> Options {
    let (choices, kept_keys, proven) = Default::default();
    Options { browser, choices, kept_keys, user_switch: false, proven }
}

impl Run {
    pub(in crate::trace::tests) fn start(browser: Browser, package: &Package) -> Self {
        Self::start_program(browser, None, package)
    }

    pub(super) fn start_program(
        browser: Browser,
        program: Option<&Path>,
        package: &Package,
    ) -> Self {
        let scenario = Scenario::default();
        let markers = scenario.markers(0);
        let search = Search::new(&markers, scenario.addresses(&markers));
        let web = TestWeb::new(&scenario, &markers).unwrap();
        let browser = TestBrowser::start(browser, program, web, Duration::from_mins(4)).unwrap();
        let mut run = Self { browser, markers, search };
        run.drive(|driver| driver.install(package));
        run
    }

    pub(in crate::trace::tests) fn drive<T>(
        &mut self,
        action: impl FnOnce(&mut dyn Driver) -> Reply<T>,
    ) -> T {
        self.browser.drive(action).unwrap()
    }

    /// The host marker of the mode's site, which also serves as a word to store.
    pub(super) fn word(&self, mode: Mode) -> String {
        self.markers.fill("{host}", phase(mode))
    }

    pub(super) fn site(&self, mode: Mode) -> String {
        self.markers.fill("http://www.{host}.example/{path}", phase(mode))
    }

    pub(super) fn browse(&mut self, mode: Mode) {
        let site = self.site(mode);
        self.drive(|driver| driver.use_window(mode));
        self.drive(|driver| driver.visit(&site));
    }

    /// Waits for the context to exist, and gives the value of `code` in it. In `code`, `NORMAL` and
    /// `SECRET` are the two modes' words.
    #[track_caller]
    pub(super) fn eval(&mut self, (side, kind): Place, code: &str) -> Value {
        let (normal, secret) = (self.word(Mode::Normal), self.word(Mode::Private));
        let expression = format!(
            "globalThis.operations && puppet.kind === {kind:?} && incognify.side === {side:?}
                ? (async (NORMAL, SECRET) => [await ({code})])({normal:?}, {secret:?})
                : null"
        );
        self.wait(&format!("a {side} {kind}"), |run| {
            let values = run.drive(|driver| driver.evaluate_in_extension(&expression));
            values.into_iter().find_map(|value| value.get(0).cloned())
        })
    }

    #[track_caller]
    pub(super) fn until(&mut self, place: Place, condition: &str) {
        self.wait(condition, |run| (run.eval(place, condition) == true).then_some(()));
    }

    #[track_caller]
    pub(in crate::trace::tests) fn wait<T>(
        &mut self,
        what: &str,
        mut look: impl FnMut(&mut Self) -> Option<T>,
    ) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(found) = look(self) {
                return found;
            }
            assert!(Instant::now() < deadline, "waited in vain for {what}: {:?}", self.errors());
            thread::sleep(Duration::from_millis(50));
        }
    }

    pub(super) fn errors(&mut self) -> Vec<String> {
        let messages = self.drive(|driver| driver.take_console()).into_iter();
        let errors = messages.filter(|message| message.is_error).map(|message| message.text);
        // The browser's own remark on a call that was under way when its page closed.
        errors.filter(|text| !text.contains("context unloaded")).collect()
    }

    /// The files that hold a marker of this mode.
    pub(super) fn files_with(&self, mode: Mode) -> Vec<String> {
        let sightings = self.browser.search_profile(&self.search).into_iter();
        let of_mode = |found| matches!(found, Match::Marker(marker, _) if marker.mode == mode);
        sightings.filter(|sighting| of_mode(sighting.found)).map(|sighting| sighting.file).collect()
    }

    #[track_caller]
    pub(super) fn assert_nothing_private_in_memory(&mut self) {
        let secret = self.word(Mode::Private);
        self.wait("the private word to leave memory", |run| {
            run.drive(|driver| driver.search_memory(&[&secret])).is_empty().then_some(())
        });
    }

    /// Quits. The normal markers show that the search can find what is there.
    #[track_caller]
    pub(super) fn assert_nothing_private_on_disk(mut self) {
        assert_eq!(self.errors(), [""; 0]);
        assert_eq!(self.files_with(Mode::Private), [""; 0]);
        self.browser.quit().unwrap();
        assert_eq!(self.files_with(Mode::Private), [""; 0]);
        assert_ne!(self.files_with(Mode::Normal), [""; 0]);
    }
}

/// The first phase of the built-in scenario that has this mode.
fn phase(mode: Mode) -> usize {
    usize::from(mode == Mode::Private)
}
