//! All that the extension does for its user, in a form that can be held against another run's.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

use super::switches::{self, Switches};
use crate::Error;
use crate::browser::{Action, Match, Mode, Served, Step};
use crate::finding::Store;
use crate::package::path;
use crate::repair::session;
use crate::script::{self, inject};
use crate::trace::behaviour::{Behaviour, Snapshot};
use crate::trace::event::{Backwards, ProbeEvent};
use crate::trace::facts::{Fact, Facts};
use crate::trace::play::{Cue, Observer, Period, Scene};
use crate::trace::probe;

/// The keys of a manifest that decide by themselves what a user gets.
const VISIBLE_KEYS: [&str; 20] = [
    "action",
    "browser_action",
    "chrome_settings_overrides",
    "chrome_url_overrides",
    "commands",
    "declarative_net_request",
    "devtools_page",
    "externally_connectable",
    "host_permissions",
    "icons",
    "key",
    "name",
    "omnibox",
    "options_page",
    "options_ui",
    "page_action",
    "permissions",
    "side_panel",
    "sidebar_action",
    "web_accessible_resources",
];

/// How the probe's names begin for the channels between an extension's scripts.
const INTERNAL: [&str; 8] = [
    "a page's answer to ",
    "port.postMessage",
    "runtime.connect",
    "runtime.sendMessage",
    "storage.session",
    "tabs.sendMessage",
    "the answer to ",
    "the arguments of an injected function",
];

/// As `rewrites/probe/state.js` names it.
const TOOLBAR: &str = "the toolbar button";

/// What a private window shows first. It has no marker, and is the private window's all the same.
const NEW_WINDOW: &str = "about:blank";

#[derive(Clone, Debug, Default)]
pub(in crate::trace) struct Experience {
    /// What normal windows got.
    pub(in crate::trace) normal: Facts<(Period, Channel)>,
    /// The part of that which the session repair's runtime did, or passed on in its own way.
    pub(in crate::trace) through_runtime: Facts<(Period, Channel)>,
    pub(in crate::trace) private: Behaviour,
    pub(in crate::trace) has_runtime: bool,
    pub(in crate::trace) hears_focus: bool,
    /// Whether its code asks if a window has the focus.
    pub(in crate::trace) reads_focus: bool,
    /// The extension's pages and style sheets that a normal window showed.
    pub(in crate::trace) shown_files: BTreeSet<String>,
    /// The calls of `storage` that were made while a private window was in use.
    stored_meanwhile: Facts<(Period, Channel)>,
    /// The parts of the state that could be read. That takes a script of the extension's that runs.
    read: BTreeSet<(Period, Channel)>,
    switches: Switches,
    /// What the page in front is called.
    page: &'static str,
    /// How many pages the phase has had in front.
    pages: usize,
}

/// One way in which an extension has an effect.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::trace) enum Channel {
    /// The markers that were handed to a store, by their kinds and phases.
    Markers(Store),
    /// What is stored or set at the end of a phase.
    State(String),
    /// A page, by its kind and its turn in the phase. What one shows does not make up for another.
    Page(&'static str, usize),
    /// A call with its arguments, or an answer.
    Effect(String),
    /// The scenario's pages that were neither blocked nor redirected.
    Served,
    Manifest,
}

impl Channel {
    /// Whether a repair may have more to say in it.
    pub(in crate::trace) fn may_grow(&self) -> bool {
        match self {
            Self::Markers(_) | Self::Manifest => true,
            _ => self.is_internal(),
        }
    }

    /// Whether what it loses shows in another, as a call that is no longer made.
    pub(in crate::trace) fn may_shrink(&self) -> bool {
        matches!(self, Self::State(name) if name == switches::NAME)
    }

    /// Whether only the extension's own scripts read what goes through it.
    pub(in crate::trace) fn is_internal(&self) -> bool {
        let (Self::State(name) | Self::Effect(name)) = self else { return false };
        INTERNAL.iter().any(|start| name.starts_with(start))
            && !name.starts_with("the answer to webRequest.")
    }

    /// Whether its values are the extension's own, and not options that the browser reads.
    fn carries_data(&self) -> bool {
        let passes_on = |name: &str| name.starts_with("storage.") || name.ends_with("Message");
        self.may_grow() || self.call().is_none_or(passes_on)
    }

    /// The name of the API function, if it is the calls of one.
    fn call(&self) -> Option<&str> {
        match self {
            Self::Effect(name) if !name.contains(' ') => Some(name),
            _ => None,
        }
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Markers(store) => store.fmt(formatter),
            Self::State(name) => formatter.write_str(name),
            Self::Page(name, _) => formatter.write_str(name),
            Self::Effect(name) if name.contains(' ') => formatter.write_str(name),
            Self::Effect(name) => write!(formatter, "the call of {name}"),
            Self::Served => formatter.write_str("the list of requests that get through"),
            Self::Manifest => formatter.write_str("the manifest"),
        }
    }
}

impl Observer for Experience {
    fn wants_tour(&self) -> bool {
        true
    }

    fn notice(&mut self, cue: &Cue, scene: &mut Scene) -> Result<(), Error> {
        match (cue, scene.mode()) {
            (Cue::Started, _) => {
                self.has_runtime = session::declared_options(scene.build.original).is_some();
                self.reads_focus = script::author_mentions(scene.build.original, ".focused");
                self.read_manifest(scene);
            }
            (Cue::Event(event), _) => self.hear(event, scene),
            (Cue::Acted(Action::Enter(phase, _)), mode) => {
                self.pages = 0;
                let before = scene.settings.scenario.phases[..*phase].last();
                // The first page that loads may overwrite what a private window has left there.
                if mode == Mode::Normal && before.is_some_and(|it| it.window == Mode::Private) {
                    self.read_parts(Some(TOOLBAR), " after a private window", scene)?;
                }
            }
            (Cue::Acted(Action::Step(_, step)) | &Cue::TriedOne(step), Mode::Normal) => {
                self.look(step, scene)?
            }
            (Cue::Acted(Action::Step(_, step)), Mode::Private) if let Some(url) = step.url() => {
                self.look_in_private(url, scene)?;
            }
            (Cue::Skipped, Mode::Private) => {
                self.private.note_skipped(scene.phase, scene.moment.step)
            }
            (Cue::Acted(Action::Leave), Mode::Normal) => self.read_state(scene)?,
            (Cue::Acted(Action::Leave), Mode::Private) => {
                let blank =
                    |it: &Served| Served { address: scene.markers.blank(&it.address), ..*it };
                self.private.note_served(scene.phase, scene.served.iter().map(blank));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Experience {
    /// Whether this was handed to `storage` at any time. A patch may save sooner or less often,
    /// as long as each phase ends with the same state.
    pub(in crate::trace) fn has_stored(&self, channel: &Channel, fact: &Fact) -> bool {
        let mut all = self.normal.iter().chain(self.stored_meanwhile.iter());
        matches!(channel, Channel::Effect(name) if name.starts_with("storage."))
            && all.any(|(((_, other), it), _)| other == channel && it == fact)
    }

    /// Whether this is in an internal channel, inside a wrapper that `original` does not have.
    pub(in crate::trace) fn has_wrapped(
        &self,
        key: &((Period, Channel), Fact),
        original: &Self,
    ) -> bool {
        let (place, fact) = key;
        let is_new = |path: &str| {
            !original.normal.iter().any(|((at, it), _)| at == place && it.path == path)
        };
        let is_it = |(at, it): &_| at == place && fact.is_wrapped_as(it);
        place.1.is_internal()
            && self.normal.iter().any(|(other, numbers)| {
                is_it(other) && original.normal.get(key) == Some(numbers) && is_new(&other.1.path)
            })
    }

    /// Whether this fact about the state of a storage area was ever handed to its `set`.
    pub(in crate::trace) fn has_set(&self, channel: &Channel, fact: &Fact) -> bool {
        let Channel::State(area) = channel else { return false };
        let set = Channel::Effect(format!("{area}.set"));
        self.has_stored(&set, &Fact { path: format!(".first{}", fact.path), ..fact.clone() })
    }

    /// Whether there may be more in this channel than the run could see.
    pub(in crate::trace) fn is_blind_to(&self, place: &(Period, Channel)) -> bool {
        matches!(place.1, Channel::State(_)) && !self.read.contains(place)
    }

    fn hear(&mut self, event: &ProbeEvent, scene: &Scene) {
        use Store::{CacheApi, Cookies, Files, IndexedDb, LocalStorage};
        let is_normal = |side| side != Some(Mode::Private) && scene.mode() == Mode::Normal;
        // A session's runtime switches these by itself.
        if let ProbeEvent::Effect { name, value, side: None | Some(Mode::Normal), .. } = event
            && !self.has_runtime
            && !name.starts_with("storage.")
        {
            self.switches.note(name, &value.json());
        }
        match event {
            ProbeEvent::Message { shape, private: true, answered } => {
                self.private.note_message(shape.clone(), *answered);
            }
            ProbeEvent::Prompted { shape, answered } if scene.mode() == Mode::Private => {
                self.private.note_message(format!("to a tab {shape}"), *answered);
            }
            ProbeEvent::Protected { what } => self.private.note_protection(what.clone()),
            ProbeEvent::Listener { path, .. } => {
                self.hears_focus |= path == "windows.onFocusChanged"
            }
            ProbeEvent::Send { url, .. } => {
                let address = url.0.split('?').next().unwrap_or_default();
                self.private.note_own_request(scene.markers.blank(address));
            }
            ProbeEvent::Effect { name, value, side, stack } if is_normal(*side) => {
                let (channel, mut value) = (Channel::Effect(name.clone()), value.json());
                if !channel.carries_data() {
                    drop_defaults(&mut value);
                }
                if scene.build.passes_through_runtime(stack) {
                    add(&mut self.through_runtime, channel.clone(), &value, scene);
                }
                add(&mut self.normal, channel, &value, scene);
            }
            ProbeEvent::Effect { name, value, side: None | Some(Mode::Normal), .. }
                if name.starts_with("storage.") =>
            {
                add(
                    &mut self.stored_meanwhile,
                    Channel::Effect(name.clone()),
                    &value.json(),
                    scene,
                );
            }
            ProbeEvent::Write { store, needles, side, value, .. } => {
                let Some(store) = Store::with_id(store) else { return };
                // The other stores are written by calls that are effects.
                if is_normal(*side)
                    && [LocalStorage, IndexedDb, CacheApi, Files, Cookies].contains(&store)
                {
                    let channel = Channel::Effect(format!("a write to {}", store.description()));
                    let mut value = value.json();
                    if store == Cookies {
                        drop_defaults(&mut value);
                    }
                    add(&mut self.normal, channel, &value, scene);
                }
                let loads_a_page = matches!(store, Store::NetworkCache | Store::SessionFile);
                for (marker, _) in scene.markers_of(needles).into_iter().filter(|_| !loads_a_page) {
                    let key = (Period::Normal(marker.phase), Channel::Markers(store));
                    if marker.mode == Mode::Normal {
                        self.normal.add(&key, &marker.kind.description().into(), &|_| false);
                    }
                }
            }
            _ => {}
        }
    }

    fn look(&mut self, step: &Step, scene: &mut Scene) -> Result<(), Error> {
        self.page = match step {
            Step::OpenPopup {} => "the popup",
            Step::OpenPageAction {} => "the popup in the address bar",
            Step::OpenSidebar {} => "the sidebar",
            Step::OpenOptions {} => "the options page",
            Step::OpenNewTabPage {} => "the new-tab page",
            _ if step.stays_in_page() && !self.page.is_empty() => self.page,
            _ => "the page",
        };
        self.pages += usize::from(!step.stays_in_page());
        // A legacy add-on's browser is too old for the script.
        if scene.build.package.manifest().legacy().is_none() {
            let shown = scene.browser.drive(|it| it.evaluate_in_page(include_str!("shown.js")))?;
            let files = shown["files"].as_array().into_iter().flatten();
            self.shown_files.extend(files.filter_map(|it| path::resolve("", it.as_str()?)));
            // A button may have no popup, and a link may lead out of an extension's page.
            let is_on_the_web = shown["address"].as_str().is_some_and(|it| it.contains("://"));
            let name = if is_on_the_web { "the page" } else { self.page };
            add(&mut self.normal, Channel::Page(name, self.pages), &shown, scene);
        }
        Ok(())
    }

    fn look_in_private(&mut self, address: &str, scene: &mut Scene) -> Result<(), Error> {
        let page = scene.browser.drive(|it| it.evaluate_in_page(Snapshot::EXPRESSION))?;
        let page = serde_json::from_value(page).ok();
        let blank = |address: &str| scene.markers.blank(address);
        let pages = &scene.settings.scenario.pages;
        let is_the_pages =
            |id: &str| pages.iter().any(|it| it.body.contains(&format!("id=\"{id}\"")));
        self.private.note_visit((scene.moment.step, address), page.as_ref(), blank, is_the_pages);
        page.into_iter().for_each(|page| self.private.note_page(page, blank));
        Ok(())
    }

    fn read_state(&mut self, scene: &mut Scene) -> Result<(), Error> {
        // Whether a browser gets round to fetching an icon is a matter of timing.
        let served = scene.served.iter().filter(|it| !it.address.contains("favicon"));
        // The extension's own are compared as they are made, and may be a private instance's.
        let is_own = |it: &Served| {
            !it.is_for_a_page && self.private.asks_for(&scene.markers.blank(&it.address))
        };
        let served = served.filter(|it| !is_own(it)).map(|it| &*it.address);
        add(&mut self.normal, Channel::Served, &served.collect(), scene);
        let switches = Channel::State(switches::NAME.to_owned());
        self.read.insert((scene.period, switches.clone()));
        add(&mut self.normal, switches, &self.switches.as_json(), scene);
        self.read_parts(None, "", scene)
    }

    /// All parts of the state, or the one that is `wanted`. Each gets `suffix` to its name.
    fn read_parts(
        &mut self,
        wanted: Option<&str>,
        suffix: &str,
        scene: &mut Scene,
    ) -> Result<(), Error> {
        let command = probe::command("state", wanted);
        for answer in scene.browser.drive(|driver| driver.evaluate_in_extension(&command))? {
            let parts: BTreeMap<String, Backwards> =
                serde_json::from_value(answer).unwrap_or_default();
            for (name, value) in parts {
                let name = name + suffix;
                self.read.insert((scene.period, Channel::State(name.clone())));
                add(&mut self.normal, Channel::State(name), &value.json(), scene);
            }
        }
        Ok(())
    }

    fn read_manifest(&mut self, scene: &Scene) {
        let manifest = scene.build.original.manifest();
        let part = |key: &str| Some((key.to_owned(), manifest.get(&format!("/{key}"))?.clone()));
        let scripts = manifest.content_scripts().flat_map(|script| {
            ["matches", "exclude_matches", "css", "all_frames", "run_at", "world"].map(|key| {
                let value = manifest.get(&format!("{script}/{key}")).cloned();
                Value::from_iter(value.map(|value| (key, value)))
            })
        });
        let scripts = ("content_scripts".to_owned(), scripts.collect());
        // Under another id it is another extension, without its users' data.
        let id = manifest.gecko_id().map(|it| ("id".to_owned(), it.into()));
        let visible = VISIBLE_KEYS.into_iter().filter_map(part).chain([scripts]).chain(id);
        add(&mut self.normal, Channel::Manifest, &visible.collect(), scene);
    }
}

/// To a browser, an option that is null or names the normal profile is one that was not given.
fn drop_defaults(options: &mut Value) {
    match options {
        Value::Object(members) => {
            members.retain(|name, it| match &**name {
                _ if it.is_null() => false,
                "incognito" => *it != false,
                "storeId" | "cookieStoreId" => *it != "0" && *it != "firefox-default",
                _ => true,
            });
            members.values_mut().for_each(drop_defaults);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_defaults),
        _ => {}
    }
}

/// Leaves out what a repair is there to take away, and what is the repair's own.
fn add(facts: &mut Facts<(Period, Channel)>, channel: Channel, value: &Value, scene: &Scene) {
    let own_name = inject::FOLDER.trim_end_matches('/');
    let is_left_out = |text: &str| {
        text == NEW_WINDOW
            || text.contains(own_name)
            || scene.search.find(text.as_bytes()).any(Match::is_private)
    };
    // How much of its start-up is over when the first phase begins is a matter of timing.
    let period = if scene.period == Period::Start { Period::Normal(0) } else { scene.period };
    match channel.call().is_some() && value.as_object().is_some_and(|it| it.is_empty()) {
        true => facts.add_bare(&(period, channel)),
        false => facts.add(&(period, channel), value, &is_left_out),
    }
}
