//! The input resolver, on extensions that plain browsing does not make leak.

use std::fs;

use crate::support::case::marked_lines;
use crate::support::{Scratch, corpus, incognify, laws};

/// The search ends when it has reached every suspected sink, so this is only for a busy machine.
const AMPLE_TIME: &str = "--explore-time=900";

/// Repairs with no scenario given, and gives the one that was found.
#[track_caller]
fn confirmed_and_verified(name: &str, flags: &[&str]) -> String {
    let input = corpus(&format!("explore/{name}"));
    let repaired = laws::repair(&input, &[&[AMPLE_TIME, "--no-patterns"], flags].concat());
    assert_eq!(repaired.run.places("confirmed"), marked_lines(&input), "{}", repaired.run.stdout);
    assert!(
        repaired.run.findings().iter().all(|it| it["repair"] == "verified"),
        "{}",
        repaired.run.stdout
    );

    let explored = repaired.run.json()["inputs"][0]["exploration"].clone();
    assert_eq!(explored["confirmed"], marked_lines(&input).len(), "plain browsing is enough");
    let saved = fs::read_to_string(repaired.archive.with_added_extension("scenario.toml")).unwrap();
    assert_eq!(explored["scenario"], saved);
    saved
}

/// Through `fix`, which stops searching once it has reached them all. No repair is verified.
#[cfg(feature = "solver")]
#[track_caller]
fn opens_every_door(browser: &str, other_background: &str) {
    // With one background there is no second browser to verify in.
    let files = crate::support::edited(
        "explore/many-doors",
        "manifest.json",
        other_background,
        r#""unused""#,
    );
    let scratch = Scratch::new();
    let input = scratch.folder("a", &files);
    let output = scratch.path("fixed.xpi");
    let mut fix = crate::support::command(&[&"fix", &input, &"-o", &output, &"--format=json"]);
    fix.args([browser, "--strategy=exclude", AMPLE_TIME]);
    let run = crate::support::run(&mut fix).expect(0);
    assert_eq!(run.places("confirmed"), marked_lines(&input), "{}", run.stdout);
}

#[test]
#[cfg(feature = "solver")]
#[ignore = "takes a minute, and `three_conditions_on_one_address` solves for an address too"]
fn one_host_with_an_id_in_a_range() {
    let scenario = confirmed_and_verified("order-tracker", &[]);
    assert!(scenario.contains("orders.teashop.example/order/41"), "{scenario}");
}

#[test]
fn a_click_in_the_popup_which_replays_from_the_saved_file() {
    let scenario = confirmed_and_verified("page-pinner", &[]);
    let (input, scratch) = (corpus("explore/page-pinner"), Scratch::new());
    let file = scratch.file("found.toml", scenario);
    let replay = incognify(&[&"trace", &input, &"--scenario", &file, &"--format=json"]).expect(1);
    assert_eq!(replay.places("confirmed"), marked_lines(&input));
}

#[test]
#[ignore = "takes a minute or two, and `every_kind_of_event_in_firefox` has a menu item too"]
fn a_context_menu_item() {
    let scenario = confirmed_and_verified("link-stash", &["--explore"]);
    assert!(scenario.contains(r##"{ do = "menu", on = "#link", number = 4 }"##), "{scenario}");
}

#[test]
fn an_option_that_is_off_by_default() {
    confirmed_and_verified("opt-in-history", &[]);
}

#[test]
#[cfg(feature = "solver")]
fn every_kind_of_event_in_firefox() {
    opens_every_door("--browser=firefox", r#""service_worker""#);
}

#[test]
#[cfg(feature = "solver")]
#[ignore = "takes a minute or two"]
fn every_kind_of_event_in_chromium() {
    opens_every_door("--browser=chromium", r#""scripts""#);
}

#[test]
fn an_address_stands_for_a_scenario() {
    let input = corpus("explore/order-tracker");
    let trace = |url: &str| incognify(&[&"trace", &input, &"--url", &url, &"--format=json"]);
    let run = trace("https://orders.teashop.example/order/41234").expect(1);
    assert_eq!(run.places("confirmed"), marked_lines(&input), "{}", run.stdout);

    let mistake = trace("orders.teashop.example").expect(2);
    assert!(mistake.stderr.contains("give a whole address"), "{}", mistake.stderr);
}
