//! Extensions that a careless guard breaks. Each is repaired with no browser, and judged in one.

use std::path::Path;
use std::{env, fs};

use crate::support::{Scratch, corpus, files, incognify, laws};

/// The generated tests of guards have the shapes of the others, so only these always get a browser.
const ALWAYS_IN_A_BROWSER: [&str; 3] = ["cross-browser", "stuck-lock", "two-events"];

/// A plain visit does not get to the list at start-up in the first, or to the leak in the second.
const NOT_EXERCISED: [&str; 2] = ["called-directly", "wrong-witness"];

#[track_caller]
fn test(name: &str, strategy: &str) {
    let scratch = Scratch::new();
    let input = scratch.case(&format!("guard/{name}"), &[]);
    let repaired = laws::repair(&input, &["--no-browser"]);
    assert_eq!(repaired.summary()["strategy"], strategy);
    if !ALWAYS_IN_A_BROWSER.contains(&name) && env::var_os("INCOGNIFY_TEST_ALL").is_none() {
        return;
    }
    let own = input.join("scenario.toml");
    let scenario = if own.exists() { own } else { "tests/incognify/cases/one-page.toml".into() };
    let run = incognify(&[
        &"verify",
        &input,
        &repaired.archive,
        &"--scenario",
        &scenario,
        &"--format=json",
    ]);
    let repair = &run.expect(0).json()["inputs"][0]["repair"];
    let outcome = if NOT_EXERCISED.contains(&name) { "not-exercised" } else { "verified" };
    assert_eq!(repair["outcome"], outcome, "{repair}");
}

macro_rules! cases {
    ($($name:ident: $strategy:literal),* $(,)?) => {
        $(#[test]
        fn $name() {
            test(&stringify!($name).replace('_', "-"), $strategy);
        })*
    };
}

cases! {
    answer_lost: "guard", called_directly: "guard", cross_browser: "guard", discarded_tab: "session",
    endless_loop: "guard", extra_argument: "session", helper_missing: "guard", stale_witness: "guard",
    stuck_lock: "guard", two_events: "guard", unparsable: "guard", wrong_witness: "session",
}

#[test]
fn a_popup_that_fetches_icons_for_the_record_needs_no_guard_of_its_own() {
    let scratch = Scratch::new();
    let (input, output) = (scratch.case("icon-list", &[]), scratch.path("out.zip"));
    let run =
        incognify(&[&"fix", &input, &"--no-explore", &"--format=json", &"-o", &output]).expect(0);
    let repair = &run.json()["inputs"][0]["repair"];
    assert!(run.findings().iter().any(|it| it["file"] == "popup.js"), "{}", run.stdout);
    assert_eq!((&repair["strategy"], &repair["outcome"]), (&"guard".into(), &"verified".into()));
}

#[test]
fn a_leak_with_no_safe_guard_is_left_with_the_reason_and_gets_no_help() {
    let scratch = Scratch::new();
    let (input, output) = (scratch.case("guard/wrong-witness", &[]), scratch.path("out.xpi"));
    let run = incognify(&[&"fix", &input, &"--strategy=guard", &"--no-browser", &"-o", &output])
        .expect(1);
    assert!(
        run.stdout
            .contains("has no guard, since what tells a private tab here may be about another tab"),
        "{}",
        run.stdout
    );
    assert!(!incognify(&[&"check", &input]).expect(1).stdout.contains("incognito"));
}

#[test]
fn no_help_goes_round_the_write_of_a_table_that_normal_tabs_save_too() {
    let scratch = Scratch::new();
    let table = "const open = {};
        browser.tabs.onUpdated.addListener((id, change, tab) => {
          open[id] = tab.url;
          browser.storage.local.set({ open });
        });
        browser.tabs.onRemoved.addListener((id) => { delete open[id]; });
        browser.browserAction.onClicked.addListener(({ id }) => browser.tabs.create({ url: open[id] }));";
    let manifest = r#"{ "manifest_version": 2, "name": "Table", "version": "1", "browser_action": {},
        "permissions": ["storage", "tabs"], "background": { "scripts": ["main.js"] } }"#;
    scratch.file("manifest.json", manifest);
    scratch.file("main.js", table);
    let run = incognify(&[&"check", &scratch.path("")]).expect(1);
    assert!(!run.stdout.contains("incognito"), "{}", run.stdout);
}

#[test]
fn exclusion_is_offered_where_an_extension_only_records_and_changes_only_the_manifest() {
    let offers = |input: &Path| {
        laws::repair(input, &["--no-browser"]).run.stdout.contains("--strategy exclude")
    };
    let (scratch, input) = (Scratch::new(), corpus("visit-log"));
    assert!(offers(&input));
    assert!(!offers(&scratch.case("guard/extra-argument", &[])));

    let repaired = laws::repair(&input, &["--strategy=exclude"]);
    assert_eq!(repaired.summary()["changed_files"], serde_json::json!(["manifest.json"]));
    let manifest = String::from_utf8(files(&repaired.archive)["manifest.json"].clone()).unwrap();
    assert!(manifest.contains(r#""incognito": "not_allowed""#));
    assert!(!fs::read_to_string(input.join("manifest.json")).unwrap().contains("incognito"));
}
