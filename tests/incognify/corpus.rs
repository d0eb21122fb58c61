//! Every extension of the corpus, through the analysis and through both repairs in a real browser.

use std::collections::BTreeSet;
use std::{env, fs};

use serde_json::Value;

use crate::support::{Run, Scratch, corpus, incognify, laws};

/// Every run searches the profile while the private window is open. These, which differ in store
/// and browser, are also killed then.
const CRASHED: [&str; 3] = ["history-mirror", "offscreen-notes", "visit-log"];

/// These differ from others in how they are guarded, which a session repair does not look at, or in
/// a store that the runtime's own tests cover.
const ALIKE_IN_SESSION: [&str; 20] = [
    "closed-tabs",
    "cookie-audit",
    "field-journal",
    "focus-sampler",
    "guarded-write",
    "half-guarded",
    "hashed-visits",
    "history-mirror",
    "host-counter",
    "host-set",
    "last-read",
    "minified-bundle",
    "seen-before",
    "session-trail",
    "tab-snapshot",
    "tracker-learner",
    "window-backup",
    "word-count",
    "worker-visits",
    "wrong-context-guard",
];

/// These have the shape of others, whose guards are verified in a browser.
const ALIKE_IN_GUARD: [&str; 16] = [
    "closed-tabs",
    "cookie-audit",
    "focus-sampler",
    "guarded-write",
    "half-guarded",
    "hashed-visits",
    "host-counter",
    "host-set",
    "last-read",
    "minified-bundle",
    "seen-before",
    "tab-snapshot",
    "tracker-learner",
    "window-backup",
    "word-count",
    "wrong-context-guard",
];

macro_rules! extensions {
    ($($name:ident),* $(,)?) => {
        $(#[test]
        fn $name() {
            test(&stringify!($name).replace('_', "-"));
        })*

        #[test]
        fn none_is_left_out() {
            let names = names().map(|name| name.replace('-', "_"));
            assert_eq!(BTreeSet::from_iter(names), [$(stringify!($name).to_owned()),*].into());
        }
    };
}

extensions! {
    closed_tabs, content_guard, cookie_audit, draft_keeper, far_guard, field_journal,
    filtered_snapshot, focus_sampler, guarded_write, half_guarded, hashed_visits, history_mirror,
    host_counter, host_set, last_read, minified_bundle, module_worker, offscreen_notes,
    page_scroll, per_tab_state, request_filter, seen_before, sender_guard, session_trail,
    settings_only, site_zoom, tab_snapshot, time_tracker, tracker_learner, visit_log,
    window_backup, word_count, worker_lookup, worker_visits, wrong_context_guard,
}

/// Other folders of the corpus hold groups of extensions, which have tests of their own.
pub(crate) fn names() -> impl Iterator<Item = String> {
    let entries = fs::read_dir("corpus").unwrap().map(Result::unwrap);
    let extensions = entries.filter(|entry| entry.path().join("extension").is_dir());
    extensions.map(|entry| entry.file_name().into_string().unwrap())
}

pub(crate) fn expectation(name: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("corpus/{name}/expected.json")).unwrap()).unwrap()
}

fn test(name: &str) {
    let (input, expected) = (corpus(name), expectation(name));
    let check = incognify(&[&"check", &input, &"--format=json"]);
    if expected["guard"].is_null() {
        check.expect(0);
        incognify(&[&"trace", &input]).expect(0);
        return;
    }
    if expected["static"] == false {
        assert_ne!(check.code, 0, "what is not analysed must not pass as clean");
    } else {
        assert_findings(&check.expect(1), &expected, "suspected");
    }

    let is_spared =
        |all: &[&str]| all.contains(&name) && env::var_os("INCOGNIFY_TEST_ALL").is_none();
    let fails = |strategy: &str| {
        let scratch = Scratch::new();
        let output = scratch.path("a.xpi");
        let run = incognify(&[&"fix", &input, &strategy, &"-o", &output, &"--format=json"]);
        run.expect(1).json()["inputs"][0]["repair"].clone()
    };
    if let Some(harm) = expected["harm"].as_str() {
        let repair = fails("--strategy=session");
        assert_eq!(repair["outcome"], "failed");
        assert!(repair["problems"].to_string().contains(harm), "{repair}");
    } else if is_spared(&ALIKE_IN_SESSION) {
        laws::repair(&input, &["--strategy=session", "--no-browser"]);
    } else {
        let session = laws::repair(&input, &["--strategy=session", "--no-patterns"]);
        assert_findings(&session.run, &expected, "confirmed");
        assert_eq!(session.summary()["outcome"], "verified");
    }

    if expected["guard"] == "leaves" {
        let run = incognify(&[&"fix", &input, &"--strategy=guard", &"--no-browser", &"--diff"]);
        assert_eq!(run.expect(1).stdout, "");
        return;
    }
    // Code that was not analysed may hide another leak, so its guard does not get exit code 0.
    if expected["static"] == false {
        assert_eq!(fails("--strategy=guard")["outcome"], "verified");
        return;
    }
    if is_spared(&ALIKE_IN_GUARD) {
        laws::repair(&input, &["--strategy=guard", "--no-browser"]);
        return;
    }
    let guard = laws::repair(&input, &["--strategy=guard"]);
    assert_findings(&guard.run, &expected, "confirmed");
    assert_eq!(guard.summary()["outcome"], "verified");
    if CRASHED.contains(&name) {
        incognify(&[&"trace", &guard.archive, &"--crash"]).expect(0);
    }
}

#[track_caller]
fn assert_findings(run: &Run, expected: &Value, status: &str) {
    let place = |it: &Value| format!("{}:{}", it["file"], it["line"]);
    let (stored, retained): (Vec<_>, Vec<_>) =
        run.findings().into_iter().partition(|it| it["rule"] == "stored");
    let leaks = expected["leaks"].as_array().unwrap();
    assert_eq!(BTreeSet::from_iter(stored.iter().map(place)), leaks.iter().map(place).collect());
    // Memory is a finding of its own only where the data does not go on to the disk.
    assert_eq!(retained.is_empty(), !leaks.is_empty(), "{retained:?}");
    assert!(stored.iter().chain(&retained).all(|it| it["status"] == status), "{}", run.stdout);
}
