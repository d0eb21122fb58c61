//! "Confirmed" is said of every line that was seen to keep private data, and of no other.

use serde_json::Value;

use crate::support::case::marked_lines;
use crate::support::{Run, Scratch, command, files, incognify, laws, run};

/// The search ends when it has reached every suspected sink, so this is only for a busy machine.
const AMPLE_TIME: &str = "--explore-time=900";

#[track_caller]
fn confirmed_and_verified(case: &str, lines: &[&str]) {
    let scratch = Scratch::new();
    let repaired = laws::repair(&scratch.case(case, &[]), &[AMPLE_TIME, "--no-patterns"]);
    assert_eq!(Vec::from_iter(repaired.run.places("confirmed")), lines, "{}", repaired.run.stdout);
    assert_eq!(repaired.summary()["outcome"], "verified", "{}", repaired.run.stdout);
}

#[track_caller]
fn confirmed(case: &str, lines: &[&str]) {
    let scratch = Scratch::new();
    let run = incognify(&[&"trace", &scratch.case(case, &[]), &"--no-patterns", &"--format=json"]);
    assert_eq!(Vec::from_iter(run.expect(1).places("confirmed")), lines);
}

/// Traces a case, which must confirm its lines that end in `// leak`.
#[track_caller]
fn traced(case: &str) -> Run {
    let scratch = Scratch::new();
    let input = scratch.case(case, &[]);
    let run = incognify(&[&"trace", &input, &"--format=json"]).expect(1);
    assert_eq!(run.places("confirmed"), marked_lines(&input), "{}", run.stdout);
    run
}

fn lines_with_a_count(run: &Run) -> Vec<u64> {
    let notes = run.json()["notes"].as_array().unwrap().clone();
    let is_count = |it: &&Value| it["message"].as_str().unwrap().contains("a count, a time");
    notes.iter().filter(is_count).map(|it| it["line"].as_u64().unwrap()).collect()
}

#[test]
#[ignore = "takes a minute, and `encryption_compression_and_a_salted_hash_but_no_count_or_id` needs twin runs too"]
fn a_home_made_cipher() {
    confirmed_and_verified("sealed-log", &["main.js:5"]);
}

#[test]
fn no_call_or_key_is_confirmed_by_what_another_kept() {
    let findings = traced("bystanders").findings();
    let confirmed = findings.iter().filter(|it| it["status"] == "confirmed");
    assert_eq!(Vec::from_iter(confirmed.filter_map(|it| it["key"].as_str())), ["last"]);
    assert!(findings.iter().any(|it| it["key"] == "view"), "{findings:#?}");
}

fn confirmed_sources(run: &Run) -> Vec<Value> {
    let confirmed = run.findings().into_iter().filter(|it| it["status"] == "confirmed");
    confirmed.map(|it| it["source"].clone()).collect()
}

#[test]
fn a_flow_is_confirmed_only_by_its_own_kind_of_data() {
    assert_eq!(confirmed_sources(&traced("two-kinds")), ["content.load"]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn single_keys_but_not_the_flow_beside_them_nor_the_extensions_own_size() {
    assert_eq!(confirmed_sources(&traced("keys-and-size")), ["unknown"]);
}

#[test]
fn memory_is_blamed_on_no_namesake_and_no_alarm_that_was_cleared() {
    traced("namesakes");
}

#[test]
fn a_write_in_an_injected_function() {
    traced("injected-function");
}

#[test]
fn a_field_in_a_slow_page_that_the_toolbar_button_opens() {
    traced("opens-a-tab");
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_popup_and_a_window_that_the_extension_opens() {
    for browser in ["--browser=firefox", "--browser=chromium"] {
        let scratch = Scratch::new();
        let input = scratch.case("own-windows", &[]);
        let flags = [browser, "--strategy=exclude", "--no-patterns", "--format=json"];
        let mut fix = command(&[&"fix", &input, &"-o", &scratch.path("fixed.zip")]);
        let run = run(fix.args(flags));
        assert_eq!(run.places("confirmed"), marked_lines(&input), "{}", run.stdout);
    }
}

#[test]
fn what_is_typed_in_a_window_of_the_extensions_is_private_only_if_that_is() {
    let note = r#"oninput = ({ target }) => chrome.storage.local.set({ note: target.value });"#;
    let steps = r##"
        [[phase]]
        window = "private"
        steps = [
          { do = "visit", url = "https://www.{host}.example/{path}" },
          { do = "menu", on = "p", number = 1 },
          { do = "type", text = "{typed}", into = "input" },
        ]"##;
    let scratch = Scratch::new();
    let scenario =
        scratch.file("typing.toml", [include_str!("cases/one-page.toml"), steps].concat());
    for (window, lines) in [("incognito: false", &[][..]), ("incognito: true", &["window.js:1"])] {
        let window = format!("{window}, type:");
        let input = scratch.case("own-windows", &[("/* note */", note), ("type:", &window)]);
        let flags = ["--browser=firefox", "--no-patterns", "--format=json"];
        let run = run(command(&[&"trace", &input, &"--scenario", &scenario]).args(flags));
        assert_eq!(Vec::from_iter(run.places("confirmed")), lines, "{}", run.stdout);
    }
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_button_that_only_a_saved_page_has() {
    let scratch = Scratch::new();
    let repaired =
        laws::repair(&scratch.case("saved-then-listed", &[]), &[AMPLE_TIME, "--strategy=guard"]);
    assert_eq!(Vec::from_iter(repaired.run.places("confirmed")), ["popup.js:4", "popup.js:9"]);
    // Once the first has a guard, no private window gets to the second's.
    assert_eq!(repaired.summary()["verified"], 1);
}

#[test]
fn encryption_compression_and_a_salted_hash_but_no_count_or_id() {
    assert_eq!(lines_with_a_count(&traced("disguises")), [13, 14]);
}

#[test]
fn no_id_time_or_checksum_however_it_is_spelled_though_its_line_is_suspected() {
    assert_eq!(traced("random-ids").places("suspected").len(), 6);
}

#[test]
fn a_hash_in_an_alarm_and_in_a_browser_setting_but_no_random_id() {
    traced("hashed-alarm");
}

#[test]
fn a_hash_with_a_lasting_salt_but_no_write_that_failed_was_emptied_or_was_removed_in_time() {
    let findings = traced("kept-nothing").findings();
    let too_large = findings.iter().find(|it| it["store"] == "storage.sync").unwrap();
    assert_eq!(too_large["reach"]["message"], "it was handed private data, and the call failed");
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn assigned_and_delegated_listeners_and_a_store_that_is_chosen_at_run_time() {
    let scratch = Scratch::new();
    let (input, output) = (scratch.case("popup-list", &[]), scratch.path("fixed.zip"));
    let run = incognify(&[&"fix", &input, &"-o", &output, &"--no-patterns", &"--format=json"]);
    assert_eq!(run.places("confirmed"), marked_lines(&input), "{}", run.stdout);
    let stores = Vec::from_iter(run.findings().into_iter().map(|it| it["store"].clone()));
    assert_eq!(stores, ["storage.sync", "storage.local", "storage.local"]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn the_button_in_the_address_bar_beside_one_in_the_toolbar() {
    confirmed_and_verified("two-buttons", &["site.js:3"]);
}

#[test]
fn no_setting_that_is_typed_on_the_options_page_to_which_the_popup_leads() {
    let scratch = Scratch::new();
    let input = scratch.case("way-to-options", &[]);
    let run = incognify(&[&"trace", &input, &"--explore", &"--no-patterns", &"--format=json"]);
    assert_eq!(run.places("confirmed"), marked_lines(&input), "{}", run.stdout);
}

#[test]
fn the_name_of_a_listed_site() {
    confirmed("listed-site", &["main.js:5"]);
}

#[test]
#[ignore = "takes a minute, and `the_name_of_a_listed_site` has a listed site too"]
fn a_listed_site_beside_a_plain_leak() {
    confirmed("fixed-site", &["bg.js:4", "bg.js:6"]);
}

#[test]
fn a_content_script_that_says_only_that_it_ran_on_its_one_site() {
    assert_eq!(lines_with_a_count(&traced("one-site-flag")), [1]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_download_that_ends_in_a_private_window_of_chromium() {
    confirmed_and_verified("finished-downloads", &["main.js:4"]);
}

#[test]
fn a_playing_video() {
    confirmed_and_verified("playing-video", &["resume.js:2"]);
}

#[test]
#[cfg(feature = "solver")]
fn three_conditions_on_one_address() {
    confirmed_and_verified("three-conditions", &["main.js:3"]);
}

#[test]
fn groups_downloads_sign_in_frames_shadow_trees_and_a_form_in_the_popup() {
    found_by_exploring("scenery");
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_closed_shadow_tree_and_a_popup_that_shows_what_a_link_did() {
    found_by_exploring("link-cleaner");
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn controls_that_a_menu_item_or_another_control_would_hide() {
    found_by_exploring("first-use");
}

/// Keeping the extension out of private windows takes no run to verify.
#[track_caller]
fn found_by_exploring(case: &str) {
    let scratch = Scratch::new();
    let input = scratch.case(case, &[]);
    let is_brief = std::env::var_os("INCOGNIFY_TEST_ALL").is_none();
    let strategy = if is_brief { "--strategy=exclude" } else { "--strategy=auto" };
    let run = laws::repair(&input, &[AMPLE_TIME, strategy]).run;
    assert_eq!(run.places("confirmed"), marked_lines(&input), "{}", run.stdout);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn actions_that_a_stored_table_chooses_between_and_special_menu_items() {
    found_by_exploring("chosen-actions");
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn buttons_behind_a_dialog_a_list_that_is_saved_whole_and_a_page_that_is_scraped() {
    found_by_exploring("welcome-and-list");
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_field_behind_three_buttons_a_click_with_a_key_and_a_tab_left_for_days() {
    found_by_exploring("deep-controls");
}

#[test]
fn a_form_with_rules_for_its_fields_and_a_field_that_saves_on_ctrl_and_enter() {
    found_by_exploring("strict-form");
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn rare_events_of_tabs_and_links_and_an_options_page_that_is_left_open() {
    found_by_exploring("rare-events");
}

#[test]
fn a_marker_in_memory_confirms_no_line_that_never_ran() {
    let scratch = Scratch::new();
    let input = scratch.case("confirmed-at-wrong-line", &[]);
    let run = incognify(&[&"trace", &input, &"--format=json"]).expect(1);
    assert_eq!(Vec::from_iter(run.places("confirmed")), ["b.js:3"]);
    assert_eq!(Vec::from_iter(run.places("suspected")), ["b.js:6"]);
}

#[test]
fn what_stays_suspected_names_the_condition_at_which_the_runs_turned_away() {
    let findings = traced("two-properties").findings();
    let reaches = findings.iter().filter_map(|it| it["reach"]["message"].as_str());
    let conditions = Vec::from_iter(reaches.map(|it| it.split('`').nth(1).unwrap_or(it)));
    assert_eq!(conditions, ["tab.pinned", "!tab.audible"], "{findings:#?}");
}

#[test]
fn only_confirmed_leaves_what_is_suspected_as_it_is() {
    let scratch = Scratch::new();
    let fix = |input, output: &str| {
        let output = scratch.path(output);
        let run =
            incognify(&[&"fix", &input, &"-o", &output, &"--only-confirmed", &"--no-explore"]);
        (run.expect(1).stdout, files(&output))
    };
    let (report, fixed) = fix(scratch.case("shortcut", &[]), "one.xpi");
    assert!(report.contains("1 of 2 breaches left; 1 of 2 verified in Firefox"), "{report}");
    assert_eq!(String::from_utf8_lossy(&fixed["main.js"]).matches("incognito").count(), 1);

    let input = scratch.case("shortcut", &[("/* guard */", "&& !tab.incognito")]);
    let (report, fixed) = fix(input.clone(), "none.xpi");
    assert!(report.contains("1 of 1 suspected breach left"), "{report}");
    assert!(fixed == files(&input));
}
