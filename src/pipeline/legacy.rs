//! What the jobs do differently for a legacy add-on.

use super::{Examination, Options};
use crate::finding::{Location, Note, Store};
use crate::flow::Leak;
use crate::package::{Package, path};
use crate::platform::Browser;
use crate::platform::legacy::NOT_STARTED;
use crate::repair::guard::{Method, Planner};
use crate::repair::{Plan, Strategy, legacy, session};
use crate::script::Span;
use crate::{Error, ErrorKind};

/// How code names the service for private browsing that Firefox 20 took away, and its notification.
const GLOBAL_MODE: [&str; 4] = [
    "@mozilla.org/privatebrowsing;1",
    "private-browsing-cancel-vote",
    "privateBrowsingEnabled",
    "private-browsing\").isActive",
];

impl Examination {
    /// Points out tests against the global private mode, whether or not any data gets past them.
    pub(super) fn note_global_private_mode(&mut self) {
        let files = self.authors.paths().filter(|_| self.browser == Browser::LegacyFirefox);
        for file in files.filter(|it| path::has_extension(it, &["js", "jsm", "xul", "xml"])) {
            let text = self.authors.text(file).unwrap_or_default();
            let topic = ["\"private-browsing\"", "'private-browsing'"]
                .into_iter()
                .filter(|_| text.contains("addObserver"));
            let found = GLOBAL_MODE
                .into_iter()
                .chain(topic)
                .filter_map(|name| Some((text.find(name)?, name.len())));
            let Some((start, length)) = found.min() else { continue };
            let span = Span { start: start as u32, end: (start + length) as u32 };
            self.notes.push(Note {
                location: Some(Location::new(&self.authors, file, span)),
                message: "this goes by the global private-browsing service, which has not told of private \
                          windows since Firefox 20"
                    .to_owned(),
            });
        }
    }

    /// The probe does not see an assignment, such as that of a statement's parameter. What it leaves
    /// on disk still confirms a finding, if there is just one that it can be of.
    pub(super) fn only_legacy_finding_in(&self, store: Store) -> Option<usize> {
        let stores: &[_] = match store {
            _ if self.browser != Browser::LegacyFirefox => return None,
            Store::Profile => &[Store::OwnFiles, Store::Database],
            Store::Settings => &[Store::Preferences],
            _ => &[store],
        };
        let mut indices =
            (0..self.findings.len()).filter(|it| stores.contains(&self.findings[*it].store));
        indices.next().filter(|_| indices.next().is_none())
    }

    /// A trace that found nothing is not clean if the add-on did not run.
    pub(super) fn doubt_what_did_not_start(&mut self) {
        if self.findings.is_empty() {
            self.not_analysed
                .extend(self.notes.extract_if(.., |note| note.message.starts_with(NOT_STARTED)));
        }
    }

    /// What the user should know about a repair.
    pub(super) fn legacy_notes(&self, plan: &Plan, options: &Options) -> Vec<Note> {
        let Some(add_on) = self.package.manifest().legacy() else { return Vec::new() };
        let mut notes = Vec::new();
        for file in self.authors.paths() {
            for insertion in plan.insertions(file).iter().filter(|it| legacy::is_approximate(it)) {
                notes.push(Note {
                    location: Some(Location::new(&self.authors, file, Span { start: insertion.at, end: insertion.at })),
                    message: "this repair is approximate: no window can be traced here, so it tests the most recent one"
                        .to_owned(),
                });
            }
        }
        if options.user_switch && plan.strategy().is_some() {
            notes.push(
                format!(
                    "users turn the repair off by setting {} to false",
                    legacy::switch_name(add_on)
                )
                .into(),
            );
        }
        notes
    }
}

/// The browser that was asked for, if it can load the package, or else the one that it needs.
pub(super) fn browser_for(package: &Package, asked: Option<Browser>) -> Result<Browser, Error> {
    let repaired_for = session::declared_options(package).map(|it| it.browser);
    let repaired_for = repaired_for.filter(|_| package.manifest().legacy().is_none());
    let needed = repaired_for.unwrap_or_else(|| Browser::needed_by(package.manifest()));
    let mismatch = match (needed == Browser::LegacyFirefox, asked) {
        (true, Some(Browser::Chromium)) => "a legacy add-on does not run in Chromium",
        (false, Some(Browser::LegacyFirefox)) => "this is a WebExtension, not a legacy add-on",
        (true, _) => return Ok(needed),
        (false, _) => return Ok(asked.unwrap_or(needed)),
    };
    Err(Error::new(ErrorKind::Settings, mismatch)
        .help("leave out --browser, or a plan that is for another package"))
}

/// The repairs to try, in order, each with its reason.
pub(super) fn methods(
    original: &Examination,
    options: &Options,
) -> impl Iterator<Item = (Method, &'static str)> {
    let Examination { analysis, findings, .. } = original;
    let is_kept = analysis.leaks.iter().any(|leak| leak.is_breach() && leak.route.is_kept);
    let is_used = analysis.reads_back
        || !analysis.summary.used_writes.is_empty()
        || findings.iter().any(|finding| finding.store == Store::Memory);
    let tries: &'static [_] = match options.strategy {
        _ if findings.is_empty() => &[],
        Strategy::Exclude => &[],
        Strategy::Guard => &[(false, "it was asked for")],
        Strategy::Session => &[(true, "it was asked for")],
        Strategy::Auto if !is_kept => &[(false, "the data goes straight to the disk")],
        Strategy::Auto if is_used => &[
            (true, "the add-on keeps the data in memory, to use it"),
            (false, "the session repair did not hold"),
        ],
        Strategy::Auto => {
            &[(false, "the guarded code only records"), (true, "guards did not hold")]
        }
    };
    let user_switch = options.user_switch;
    tries.iter().map(move |&(is_session, reason)| (Method { is_session, user_switch }, reason))
}

pub(super) fn plan(original: &Examination, method: Method) -> Result<Plan, Error> {
    let Examination { authors, browser, analysis, .. } = original;
    // What gets past a repair only once the user has switched it off is repaired.
    let is_wanted =
        |leak: &Leak| original.is_wanted(leak) && !(leak.is_opt_in && method.user_switch);
    let mut planner = Planner::new(authors, *browser, analysis);
    planner.method = method;
    Ok(planner.plan(is_wanted)?.plan)
}

/// Why guards stand in for a session. It completes "since …".
pub(super) fn reason_for_no_session(original: &Examination) -> &'static str {
    let mut kept =
        original.analysis.leaks.iter().filter(|it| it.is_breach() && it.route.is_kept).peekable();
    if kept.peek().is_none() {
        "there is no list or table that a session could hold the data back in"
    } else if kept.all(|it| it.store == Store::SimpleStorage) {
        "the SDK saves its storage whenever it likes, so a session could not hold the data back"
    } else {
        "the code that keeps or saves the data cannot be wrapped for a session"
    }
}
