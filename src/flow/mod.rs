//! Static analysis: which private data can reach which sink, by which path, past which guards.
//!
//! Scripts are [lowered](lower) in parallel, [interpreted](engine) together, and the result is
//! [judged](judge). It never runs the extension's code.

mod black_box;
mod engine;
mod heap;
mod ir;
mod judge;
mod known;
mod limits;
mod listing;
mod lower;
mod model;
mod names;
mod record;
pub(crate) mod route;
mod shorten;
pub(crate) mod summary;
mod telltale;
mod thing;
mod trail;
mod value;
mod worklist;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use self::engine::STACK_FOR_CALLS;
use self::engine::{Effort, Engine};
use self::route::Route;
use self::summary::Summary;
use crate::package::Package;
use crate::platform::table::{self, manifest::Loads};
use crate::platform::{Browser, Context, Data, Store, Trigger};
use crate::script::{Body, Missing, Scripts, Span};

#[derive(Debug, Clone, Default)]
pub(crate) struct Analysis {
    /// One for each sink, in order of place.
    pub(crate) leaks: Vec<Leak>,
    pub(crate) gaps: Vec<Gap>,
    /// Whether it has no breach, and private data reaches what it has cut short.
    is_cut_off: bool,
    /// The storage keys that popups write, and that only ever hold settings.
    pub(crate) settings: Vec<String>,
    /// Whether the extension shows, or acts on, what it has kept about a site, other than by
    /// [`Summary::used_writes`].
    pub(crate) reads_back: bool,
    pub(crate) api_use: ApiUse,
    pub(crate) scripts: usize,
    pub(crate) sinks: Sinks,
    pub(crate) summary: Arc<Summary>,
}

/// How the extension uses the browser's APIs. What was not shown to hold is false.
#[derive(Debug, Clone, Default)]
pub(crate) struct ApiUse {
    /// The APIs that it calls for some window, and that a private instance skips or refuses.
    pub(crate) held_back: Vec<(String, Spot)>,
    /// A call that is the user's to ask for, such as one that removes a bookmark, and that the
    /// background makes for an event of the browser's or from a timer.
    pub(crate) unasked_change: Option<(String, Spot)>,
    /// Every API that it uses has a row, and a name that stands in its code.
    pub(crate) writes_names_out: bool,
    /// No listener waits for `onInstalled`, for `onStartup` or for the user to turn it on.
    pub(crate) listens_from_start: bool,
    /// It sets variables up in `onInstalled` or `onStartup` that it does not also load when it starts.
    pub(crate) starts_by_event: bool,
    /// It opens its options page with private data in the address.
    pub(crate) options_take_data: bool,
    pub(crate) choices: Vec<Choice>,
    /// The first place of each kind.
    pub(crate) crossings: Vec<(Crossing, Spot)>,
}

/// A way in which the extension counts on normal and private windows having one background.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Crossing {
    /// It creates an alarm only when it is installed or the browser starts.
    AlarmFromStart,
    /// It registers a script for an event.
    RegistersScript,
    OpensPrivateWindow,
    /// It opens the options page after storing something for it.
    HandsToOptions,
    /// The options page tells the background of a change, and the background does not watch storage.
    OptionsTellBackground,
}

/// A flag, number or word that the user sets, that the background acts on, and that only a variable holds.
#[derive(Debug, Clone)]
pub(crate) struct Choice {
    /// As in `state.isOn`, if other scripts of the background can name it.
    pub(crate) name: Option<String>,
    pub(crate) write: Spot,
}

/// Where private data must not get.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Sinks {
    #[default]
    Local,
    AndServers,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Spot {
    pub(crate) file: String,
    pub(crate) span: Span,
}

#[derive(Debug, Clone)]
pub(crate) struct Leak {
    pub(crate) sink: Spot,
    pub(crate) context: Context,
    pub(crate) store: Store,
    pub(crate) data: Data,
    /// From the source up to the sink, which is left out.
    pub(crate) steps: Vec<(Step, Spot)>,
    /// It happens only after the user has changed a setting from its default.
    pub(crate) is_opt_in: bool,
    /// The write itself is made further in, by a generic wrapper or a bundled library.
    pub(crate) is_indirect: bool,
    /// The data is read from the clipboard unasked, so no event tells which window it is from.
    pub(crate) is_polled: bool,
    /// A test for private mode that the data gets past.
    pub(crate) futile_guard: Option<FutileGuard>,
    pub(crate) route: Route,
    /// At least one, but none in a [`Remainder`].
    pub(crate) flows: Vec<Flow>,
}

/// One source whose data reaches a sink under one key.
#[derive(Debug, Clone)]
pub(crate) struct Flow {
    /// One call may write to either area of `storage`.
    pub(crate) store: Store,
    /// An event of the extension APIs, or a context and what happens there, as in `popup.click`.
    pub(crate) source: String,
    /// With `*` for a part that is made at run time. `None` where a store has no keys.
    pub(crate) key: Option<String>,
    pub(crate) data: BTreeSet<Data>,
    /// The kind of data that `steps` show.
    pub(crate) lead: Data,
    pub(crate) trigger: Trigger,
    pub(crate) steps: Vec<(Step, Spot)>,
    pub(crate) futile_guard: Option<FutileGuard>,
    /// The places that a run passes if it takes this flow: one in the source's handler, and the
    /// first write of the data. Any one pair is enough.
    pub(crate) ways: BTreeSet<[Spot; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Event,
    Query { mixes_modes: bool },
    Read,
    Call,
    Message,
    Keep,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FutileGuard {
    /// The write happens only for private windows.
    Inverted,
    /// `inIncognitoContext`, where it is always false.
    WrongContext,
    /// The write is skipped for private events, but saves what they added to shared state.
    OnlyAtWrite,
}

/// Something that the analysis did not cover.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gap {
    pub(crate) spot: Option<Spot>,
    pub(crate) cause: String,
    /// Whether a leak could hide in it, so that the package must not pass as clean.
    pub(crate) is_serious: bool,
    /// Whether it is so unknown that a session repair cannot be said to cover it.
    pub(crate) is_unread: bool,
}

/// The browser and manifest settings that the analysis is for.
#[derive(Debug, Clone, Copy)]
struct Target {
    browser: Browser,
    browser_for_witnesses: Browser,
    is_split: bool,
    background_is_persistent: bool,
    /// Whether web pages can send it messages.
    pages_may_connect: bool,
    sinks: Sinks,
}

impl Leak {
    /// Otherwise it is worth a note, and no more.
    pub(crate) fn is_breach(&self) -> bool {
        !self.is_opt_in && self.store.excuse().is_none()
    }
}

/// Where only what it has cut short keeps a package from passing, it tries harder.
pub(crate) fn analyse(package: &Package, browser: Browser, sinks: Sinks) -> Analysis {
    let conclude = |package: &Package, engine: &mut Engine<'_>| {
        let mut analysis = conclude(package, engine);
        // Last, since the work would count against the budget.
        engine.find_flows(package.manifest(), &mut analysis);
        analysis
    };
    with_passes(package, browser, sinks, |pass| {
        let mut quick = pass(Effort::Quick);
        let (is_worth_redoing, is_stale) =
            (quick.is_worth_redoing(package.limits()), quick.has_stale_functions());
        let mut best = conclude(package, &mut quick);
        drop(quick);
        // The exhaustive pass starts with all that the thorough one does.
        if is_worth_redoing && (is_stale || !best.is_cut_off) {
            let mut thorough = pass(Effort::Thorough);
            if thorough.is_complete() {
                best = conclude(package, &mut thorough);
            }
        }
        if !best.is_cut_off {
            return best;
        }
        let efforts = is_stale.then_some(Effort::Patient).into_iter().chain([Effort::Exhaustive]);
        let engines = efforts.map(pass).filter(Engine::is_within_budget);
        engines.map(|mut it| conclude(package, &mut it)).find(|it| !it.is_cut_off).unwrap_or(best)
    })
}

/// What is left after guards have been placed.
pub(crate) struct Remainder {
    pub(crate) leaks: Vec<Leak>,
    /// The writes that leave the last private value in a variable. They are no findings, since the
    /// next normal event mostly replaces it.
    pub(crate) latest_values: Vec<Leak>,
    pub(crate) summary: Arc<Summary>,
}

/// A quicker [`analyse`], for a caller that looks only at the leaks.
pub(crate) fn remainder(package: &Package, browser: Browser, sinks: Sinks) -> Remainder {
    with_passes(package, browser, sinks, |pass| {
        let mut engine = first_passes(package, pass);
        let Analysis { leaks, summary, .. } = conclude(package, &mut engine);
        Remainder { leaks, latest_values: engine.latest_values(), summary }
    })
}

/// Sentences on what the analysis makes of one line of a file.
pub(crate) fn why(
    package: &Package,
    browser: Browser,
    sinks: Sinks,
    (file, line): (&str, Span),
    shows_ir: bool,
) -> Vec<String> {
    with_passes(package, browser, sinks, |pass| {
        first_passes(package, pass).why(file, line, shows_ir)
    })
}

/// Runs the engine over the package, with the effort that it is given.
type Pass<'a, 'p> = &'a dyn Fn(Effort) -> Engine<'p>;

fn first_passes<'p>(package: &Package, pass: Pass<'_, 'p>) -> Engine<'p> {
    let quick = pass(Effort::Quick);
    if quick.is_worth_redoing(package.limits()) {
        let thorough = pass(Effort::Thorough);
        if thorough.is_complete() {
            return thorough;
        }
        value::limit_objects(Effort::Quick.objects_in_a_value());
    }
    quick
}

fn with_passes<T>(
    package: &Package,
    browser: Browser,
    sinks: Sinks,
    read: impl FnOnce(Pass<'_, '_>) -> T,
) -> T {
    let manifest = package.manifest();
    let target = Target {
        browser,
        browser_for_witnesses: browser.for_witnesses(manifest),
        is_split: browser == Browser::Chromium && manifest.string("/incognito") == Some("split"),
        background_is_persistent: manifest.background_is_persistent(),
        pages_may_connect: manifest.get("/externally_connectable/matches/0").is_some(),
        sinks,
    };
    let mut scripts = Scripts::find(package, browser, lower::lower);
    black_box::set_libraries_aside(&mut scripts);
    for script in &scripts.scripts {
        let is_entered = matches!(script.body, Body::Read(_));
        tracing::info!(bytes = script.text.len(), is_entered, "{} is loaded", script.path);
    }
    let idle = ir::Program { functions: vec![ir::Function::default()], ..ir::Program::default() };
    read(&|effort| {
        let mut engine = Engine::new(&scripts, target, &idle, package.limits(), effort);
        engine.run();
        engine
    })
}

fn conclude(package: &Package, engine: &mut Engine<'_>) -> Analysis {
    let (manifest, scripts) = (package.manifest(), engine.scripts);
    let mut analysis = judge::judge(engine);
    analysis.scripts = scripts.scripts.len();
    if !engine.is_within_budget() {
        let cause = "the analysis ran out of steps, so some code is not covered; --max-steps raises the limit".into();
        analysis.gaps.push(Gap { spot: None, cause, is_serious: true, is_unread: false });
    }
    for script in &scripts.scripts {
        if let Body::Broken(error) = &script.body {
            let span = Span { start: error.at, end: error.at };
            analysis.gaps.push(Gap {
                spot: Some(Spot { file: script.path.clone(), span }),
                cause: error.message.clone(),
                is_serious: script.is_surely_loaded,
                is_unread: true,
            });
        }
        analysis.gaps.extend(script.injected_text.map(|span| Gap {
            spot: Some(Spot { file: script.path.clone(), span }),
            cause: "code that is injected as text is not analysed".into(),
            is_serious: script.is_surely_loaded,
            is_unread: false,
        }));
    }
    analysis.gaps.extend(scripts.missing.iter().map(|Missing { path, is_essential }| Gap {
        spot: None,
        cause: format!("{path} is to be loaded, but is not in the package"),
        is_serious: *is_essential || scripts.scripts.is_empty(),
        is_unread: *is_essential,
    }));
    let privileged = table::manifest::KEYS.iter().filter(|(_, it)| *it == Loads::Privileged);
    analysis.gaps.extend(privileged.filter(|(key, _)| manifest.get(key).is_some()).map(
        |(key, _)| {
            let cause = format!(
                "the scripts in `{}` have the browser's own privileges, and are not analysed",
                &key[1..]
            );
            Gap { spot: None, cause, is_serious: true, is_unread: true }
        },
    ));
    analysis.shorten(package);
    analysis.gaps.sort();
    analysis.gaps.dedup();
    if analysis.gaps.iter().any(|gap| gap.is_serious) {
        analysis.settings.clear();
    }
    let is_complete = engine.is_complete()
        && analysis.gaps.iter().all(|gap| gap.spot.is_none() && !gap.is_serious);
    analysis.api_use.writes_names_out &= is_complete;
    analysis.api_use.listens_from_start &= is_complete;
    analysis
}

#[cfg(test)]
mod tests;
