//! Extensions that a careless session repair harms. Most log what they see as errors, so that
//! verification shows each difference from the original.

use std::path::Path;

use serde_json::Value;

use crate::support::{Run, Scratch, files, incognify, laws};

#[track_caller]
fn verify(name: &str, edits: &[(&str, &str)]) {
    let scratch = Scratch::new();
    let input = scratch.case(&format!("session/{name}"), edits);
    let own = input.join("scenario.toml");
    let scenario = if own.exists() { own } else { "tests/incognify/cases/one-page.toml".into() };
    let flags = ["--strategy=session", "--no-explore", "--scenario", scenario.to_str().unwrap()];
    let summary = laws::repair(&input, &flags).summary();
    assert_eq!([&summary["strategy"], &summary["outcome"]], ["session", "verified"], "{summary}");
}

#[test]
fn a_sweep_at_start_spares_the_containers_of_normal_tabs() {
    verify("container-sweep", &[]);
}

#[test]
fn a_time_tracker_takes_a_private_window_for_another_program() {
    verify("stints", &[]);
}

#[test]
fn a_bookmark_that_was_not_made_can_be_read_back() {
    verify("unsaved-bookmarks", &[]);
}

#[test]
fn a_shortcut_reaches_a_listener_that_the_runtime_has_wrapped() {
    verify("shortcut-bookmark", &[]);
}

#[test]
fn a_content_script_that_is_in_no_tab_spoils_no_write() {
    verify("framed-in-popup", &[]);
}

#[test]
fn the_apis_of_firefox_work_as_before() {
    verify("firefox-apis", &[]);
}

#[test]
fn the_apis_of_chromium_work_as_before() {
    verify("chromium-apis", &[]);
}

#[test]
fn the_manifest_is_the_authors_and_a_private_pause_ends_with_the_session() {
    verify("manifest-and-rulesets", &[]);
}

#[test]
fn a_listener_that_is_added_on_install_serves_private_windows_in_chromium() {
    verify("set-up-on-install", &[]);
}

#[test]
fn a_listener_that_is_added_on_install_serves_private_windows_in_firefox() {
    let id =
        r#""browser_specific_settings":{"gecko":{"id":"a@b"}},"host_permissions":["<all_urls>"]"#;
    let edits = [
        (r#""minimum_chrome_version":"120""#, id),
        (r#""service_worker":"bg.js""#, r#""scripts":["bg.js"]"#),
    ];
    verify("set-up-on-install", &edits);
}

#[test]
fn a_session_does_not_inject_the_content_scripts_again() {
    verify("injects-on-install", &[]);
}

#[test]
fn the_first_events_of_a_session_wait_for_the_settings() {
    verify("settings-at-start", &[]);
}

#[test]
fn start_events_locks_and_sound_work_in_firefox() {
    verify("own-habits-firefox", &[]);
}

#[test]
fn start_events_the_side_panel_and_rules_for_own_requests_work_in_chromium() {
    verify("own-habits-chromium", &[]);
}

#[test]
fn a_mirror_of_the_normal_tabs_is_not_emptied_after_the_popup_has_opened() {
    verify("bookmark-mirror", &[]);
}

#[test]
fn a_switch_in_a_variable_holds_in_private_and_the_options_page_forgets_its_address() {
    verify("focus-mode", &[]);
}

#[test]
fn a_setting_that_is_changed_during_a_session_holds_in_it() {
    verify("changed-meanwhile", &[]);
}

#[test]
fn what_a_private_session_starts_without_is_named_in_chromium() {
    let scratch = Scratch::new();
    let switch = "let isOn = true;
        chrome.action.onClicked.addListener(() => { isOn = !isOn; });
        chrome.tabs.onCreated.addListener(() => isOn && indexedDB.open('a').result.transaction('a').objectStore('a').put(1));
        let settings;";
    let input = scratch.case("session/settings-at-start", &[("let settings;", switch)]);
    let notes = fix_without_browser(&input, "session").expect(0).stderr;
    for part in ["only a variable holds what is chosen here", "starts with an empty IndexedDB"] {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn a_note_names_each_place_that_counts_on_one_background() {
    let scratch = Scratch::new();
    let code = "chrome.runtime.onInstalled.addListener(() => chrome.alarms.create('tick', { periodInMinutes: 1 }));
        chrome.action.onClicked.addListener(async ({ url }) => {
          await chrome.storage.local.set({ pending: url });
          chrome.runtime.openOptionsPage();
          chrome.scripting.registerContentScripts([{ id: url, matches: [url], js: ['a.js'] }]);
          chrome.windows.create({ url, incognito: true });
        });";
    let manifest = r#"{"manifest_version":3,"name":"A","version":"1","background":{"service_worker":"bg.js"}}"#;
    let input = scratch.folder(
        "in",
        &[("manifest.json".into(), manifest.into()), ("bg.js".into(), code.into())].into(),
    );
    let notes = fix_without_browser(&input, "session").stderr;
    for (line, part) in [
        (1, "this alarm now fires"),
        (4, "the options page opens"),
        (5, "no longer runs"),
        (6, "gives `null`"),
    ] {
        let is_it = |it: &str| it.starts_with(&format!("note: bg.js:{line}:")) && it.contains(part);
        assert!(notes.lines().any(is_it), "{part}: {notes}");
    }
}

#[test]
fn images_in_a_pages_markup_stay_out_of_the_normal_cache() {
    let scratch = Scratch::new();
    let input = scratch.case("session/markup-images", &[]);
    let scenario = input.join("scenario.toml");
    let repaired =
        laws::repair(&input, &["--strategy=session", "--scenario", scenario.to_str().unwrap()]);
    let in_cache = |it: &Value| it["store"] == "network cache" && it["repair"] == "verified";
    assert!(repaired.run.findings().iter().any(in_cache), "{}", repaired.run.stdout);
}

fn fix_without_browser(input: &Path, strategy: &str) -> Run {
    incognify(&[&"fix", &input, &"--no-browser", &"--diff", &"--strategy", &strategy])
}

#[test]
fn a_call_that_can_be_neither_parted_nor_skipped_leads_to_guards() {
    let (scratch, save) = (Scratch::new(), "  const count =");
    let switch =
        format!("  browser.proxy.settings.set({{ value: {{ proxyType: 'none' }} }});\n{save}");
    let input =
        scratch.case("session/container-sweep", &[(save, &switch), (r#""cookies""#, r#""proxy""#)]);
    let run = fix_without_browser(&input, "session");
    for part in
        ["bg.js:14 calls proxy.settings.set, which", "guard, since it cannot have a session repair"]
    {
        assert!(run.stderr.contains(part), "{}", run.stderr);
    }
    assert!(!run.stdout.contains("incognify/session"));
}

#[test]
fn a_private_title_in_the_menu_of_chromium_needs_a_guard() {
    let title = "chrome.contextMenus.update('a', { title: tab.url }); if (tab.incognito";
    let edits = [("if (tab.incognito", title), (r#""tabs""#, r#""tabs","contextMenus""#)];
    let scratch = Scratch::new();
    let input = scratch.case("session/settings-at-start", &edits);
    let diff = fix_without_browser(&input, "session").expect(0).stdout;
    assert!(diff.contains("+  if (tab.incognito) return;"), "{diff}");
}

#[test]
fn a_call_that_is_skipped_is_named() {
    let (scratch, save) = (Scratch::new(), "  const count =");
    let forget = format!("  browser.history.deleteAll();\n{save}");
    let input = scratch
        .case("session/container-sweep", &[(save, &forget), (r#""cookies""#, r#""history""#)]);
    let notes = fix_without_browser(&input, "session").expect(0).stderr;
    assert!(
        notes.contains("bg.js:14:3: for private windows history.deleteAll now does nothing"),
        "{notes}"
    );
}

#[test]
fn a_legacy_function_of_any_form_gets_the_observer() {
    const SAVE: &str =
        r#"Services.prefs.setCharPref("extensions.titles.all", JSON.stringify(titles));"#;
    let declares =
        "{\n  save();\n  function save() { Services.prefs.setCharPref('a', titles.join()); }\n}";
    let calls = "{\n  Services.prefs.setCharPref('a', text());\n  function text() { return titles.join(); }\n}";
    let strict = r#"{"use strict"; Services.prefs.setCharPref("a", titles.join());}"#;
    for body in [SAVE, declares, calls, strict] {
        let scratch = Scratch::new();
        let input = scratch.case("session/legacy-expression-closure", &[(SAVE, body)]);
        let repaired = laws::repair(&input, &["--no-browser", "--strategy=session"]);
        assert_eq!(repaired.summary()["strategy"], "session", "{body}");
        let runtime = &files(&repaired.archive)["incognify/session.js"];
        assert!(String::from_utf8_lossy(runtime).contains("last-pb-context-exited"));
    }
}

#[test]
fn a_guard_that_stands_in_for_a_legacy_session_says_why() {
    let scratch = Scratch::new();
    let direct = (
        "titles.push(event.target.title);",
        "Services.prefs.setCharPref('a', event.target.title);",
    );
    let input = scratch.case("session/legacy-expression-closure", &[direct]);
    let summary = laws::repair(&input, &["--no-browser", "--strategy=session"]).summary();
    assert_eq!(
        summary["reason"],
        "there is no list or table that a session could hold the data back in"
    );
}

#[test]
fn a_manifest_for_both_browsers_is_analysed_for_both_and_a_session_says_which_it_serves() {
    let scratch = Scratch::new();
    let manifest = r#"{"manifest_version":3,"name":"Both","version":"1","permissions":["storage","tabs"],
        "browser_specific_settings":{"gecko":{"id":"a@b"}},"background":{"scripts":["page.js"],"service_worker":"worker.js"}}"#;
    let leak =
        "chrome.tabs.onCreated.addListener((tab) => chrome.storage.local.set({ last: tab.url }));";
    let package = |name, page: &str| {
        let all = [("manifest.json", manifest), ("page.js", page), ("worker.js", leak)];
        scratch.folder(name, &all.map(|(path, text)| (path.to_owned(), text.into())).into())
    };
    let places =
        |run: Run| Vec::from_iter(run.expect(1).findings().iter().map(|it| it["file"].clone()));
    assert_eq!(
        places(incognify(&[&"check", &package("one", ""), &"--format=json"])),
        ["worker.js"]
    );
    let both = package("both", leak);
    assert_eq!(places(incognify(&[&"check", &both, &"--format=json"])), ["page.js", "worker.js"]);

    let notes = fix_without_browser(&both, "session").expect(0).stderr;
    assert!(
        notes.contains("this package is for Firefox only")
            && notes.contains("`--browser chromium`"),
        "{notes}"
    );
    // These guards are proven for one background, so the other's leak is left.
    assert!(fix_without_browser(&both, "guard").expect(1).stderr.contains("problem: worker.js:1"));
}

#[test]
fn the_browser_is_chosen_by_all_keys_and_a_theme_needs_none() {
    let scratch = Scratch::new();
    let report = |name, command: &str, keys: &str| -> Value {
        let manifest = format!(r#"{{"manifest_version":3,"name":"A","version":"1",{keys}}}"#);
        let input = scratch.folder(name, &[("manifest.json".to_owned(), manifest.into())].into());
        incognify(&[&command, &input, &"--format=json"]).expect(0).json()["inputs"][0].clone()
    };
    assert_eq!(
        report("page", "check", r#""chrome_url_overrides":{"history":"a.html"}"#)["browser"],
        "chromium"
    );
    assert_eq!(report("voice", "check", r#""permissions":["tts"]"#)["browser"], "chromium");
    assert_eq!(report("theme", "trace", r#""theme":{}"#)["verdict"], "clean");
    let (theme, output) = (scratch.path("theme"), scratch.path("batch"));
    incognify(&[&"batch", &theme, &"-o", &output, &"--run=fix", &"--all"]).expect(0);
}
