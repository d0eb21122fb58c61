//! `verify`, on patches that someone else might write.

use crate::support::{Run, Scratch, command, corpus, edited, incognify, run};

const ONE_PAGE: &str = "--scenario=tests/incognify/cases/one-page.toml";

fn verify(name: &str, old: &str, new: &str) -> Run {
    let scratch = Scratch::new();
    let patched = scratch.folder("patched", &edited(name, "background.js", old, new));
    incognify(&[&"verify", &corpus(name), &patched, &ONE_PAGE])
}

#[test]
fn a_patch_that_the_analysis_cannot_follow_is_verified_by_the_browser() {
    let run = verify(
        "visit-log",
        "visits.push(",
        "if (!JSON.stringify(tab).includes('\"incognito\":true')) visits.push(",
    );
    assert!(run.expect(0).stdout.contains("1 breach repaired, and verified in Firefox"));
}

#[test]
fn a_guard_round_the_write_alone_is_rejected() {
    let guard = "browser.windows.getLastFocused().then((it) => it.incognito || browser.storage.local.set({ visits }))";
    let run = verify("visit-log", "browser.storage.local.set({ visits })", guard).expect(1);
    assert!(run.stdout.contains("1 of 1 breach left"), "{}", run.stdout);
}

#[test]
fn a_patch_that_stops_all_storing_is_rejected() {
    let run = verify("visit-log", "visits.push(", "void (").expect(1);
    assert!(run.stdout.contains("storage.local no longer gets"), "{}", run.stdout);
}

#[test]
fn a_write_through_a_generic_wrapper_is_confirmed_at_the_call_into_it() {
    let wrapped = "{ const area = browser.storage.local, local = { set: (...all) => area.set.apply(area, all) };
                     local.set({ visits }); }";
    let files =
        edited("visit-log", "background.js", "browser.storage.local.set({ visits })", wrapped);
    let scratch = Scratch::new();
    let input = scratch.folder("wrapped", &files);
    let [suspected, confirmed] =
        ["check", "trace"].map(|job| incognify(&[&job, &input, &"--format=json"]).findings());
    assert_eq!((suspected.len(), confirmed.len()), (1, 1), "{confirmed:#?}");
    assert_eq!(confirmed[0]["id"], suspected[0]["id"]);
    assert_eq!(confirmed[0]["status"], "confirmed");
}

#[test]
fn a_marker_in_memory_confirms_only_the_collection_that_holds_it() {
    const BACKGROUND: &str = "const rare = [];
        class Log {
          pages = [];
          constructor() { chrome.tabs.onUpdated.addListener(this.note.bind(this)); }
          note(id, change, tab) {
            if (tab.title === 'never') rare.push(tab.url);
            this.pages.push({ url: tab.url });
          }
        }
        const app = { log: new Log() };";
    let manifest = r#"{ "manifest_version": 3, "name": "Log", "version": "1", "permissions": ["tabs"],
        "background": { "scripts": ["main.js"], "service_worker": "main.js" } }"#;
    let scratch = Scratch::new();
    scratch.file("manifest.json", manifest);
    scratch.file("main.js", BACKGROUND);
    for browser in ["--browser=firefox", "--browser=chromium"] {
        let url = "--url=https://shop.example/";
        let run = incognify(&[&"trace", &scratch.path(""), &browser, &url, &"--format=json"]);
        let findings = run.expect(1).findings();
        let statuses = findings.iter().map(|it| format!("{} {}", it["line"], it["status"]));
        assert_eq!(
            Vec::from_iter(statuses),
            [r#"7 "confirmed""#, r#"6 "suspected""#],
            "{findings:#?}"
        );
    }
}

const GUARD: (&str, &str) = ("/* guard */", "if (!tab.incognito)");
const CONDITION: (&str, &str) = ("/* guard */", "&& !tab.incognito");

fn verify_case(name: &str, edits: &[(&str, &str)]) -> Run {
    let scratch = Scratch::new();
    incognify(&[&"verify", &scratch.case(name, &[]), &scratch.case(name, edits), &ONE_PAGE])
}

#[track_caller]
fn assert_says(run: &Run, phrases: &[&str]) {
    for phrase in phrases {
        assert!(run.stdout.contains(phrase), "`{phrase}` is not in:\n{}", run.stdout);
    }
}

#[test]
fn a_patch_that_empties_the_popup_and_drops_the_badge_is_rejected() {
    let scratch = Scratch::new();
    let [original, patched] =
        ["original", "patched"].map(|it| scratch.case(&format!("verify-popup-{it}"), &[]));
    let run = incognify(&[&"verify", &original, &patched]).expect(1);
    assert_says(&run, &["the popup no longer has", "browserAction.setBadgeText no longer has"]);
}

/// Runs side by side too, as it does for a user with two cores.
#[test]
fn what_varies_by_itself_is_no_harm() {
    let scratch = Scratch::new();
    let mut verify =
        command(&[&"verify", &scratch.case("busy", &[]), &scratch.case("busy", &[GUARD])]);
    let run = run(verify.env("RAYON_NUM_THREADS", "2")).expect(0);
    assert_says(&run, &["1 breach repaired, and verified in Firefox", "(1 of 1)"]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_patch_that_saves_the_same_at_another_time_is_no_harm() {
    let scratch = Scratch::new();
    let [original, patched] = [&[][..], &[CONDITION]].map(|it| scratch.case("stopwatch", it));
    let run = incognify(&[&"verify", &original, &patched]);
    assert_says(&run.expect(0), &["verified in Chromium"]);
}

#[test]
fn each_kind_of_harm_is_named() {
    let harms = [
        GUARD,
        (r#"browser.browserAction.setTitle({ title: "Saved" });"#, ""),
        ("isRead: false", "isRead: true"),
        ("blue", "red"),
        ("30 days", "3 days"),
    ];
    assert_says(
        &verify_case("busy", &harms).expect(1),
        &[
            r#"the toolbar button no longer has "Saved""#,
            "storage.local now has true in",
            r#"the answer to {type: "colour"} no longer has "blue""#,
            r##"the options page has 3 in place of 30 for "Keeps # days""##,
        ],
    );
}

#[test]
fn headers_and_what_is_left_with_a_site_are_compared_and_a_new_field_in_a_message_is_no_harm() {
    let edits = [
        GUARD,
        (r#""first""#, r#""other""#),
        ("consent=no", "consent=yes"),
        (r#""storage","tabs""#, r#""storage""#),
        (r#"sessionStorage.setItem("greeted", "yes");"#, ""),
        ("location.href }", "location.href, isFramed: false }"),
    ];
    let run = verify_case("page-helper", &edits).expect(1);
    assert_says(&run, &[r#"request no longer has "first""#, r#"the page now has "consent=yes""#]);
    assert_says(&run, &[r#"the manifest no longer has "tabs""#]);
    assert!(!run.stdout.contains("problem: the answer"), "{}", run.stdout);
}

#[test]
fn values_that_have_changed_places_and_text_from_a_style_sheet_are_harm() {
    let edits = [
        GUARD,
        (r#"["allow", "block"]"#, r#"["block", "allow"]"#),
        ("[blocked, allowed]", "[allowed, blocked]"),
        (r#"("input")[0]"#, r#"("input")[1]"#),
        ("OK: ", "Error: "),
    ];
    let run = verify_case("site-rules", &edits).expect(1);
    assert_says(&run, &[r#"now has "allow" for "ads.example""#, "Error: "]);
    assert_says(&run, &["the popup now has", "the options page now has"]);
}

const OWN_COOKIE_STORE: (&str, &str) = ("...cookie,", "...cookie, storeId: tab.cookieStoreId,");

#[test]
fn naming_the_cookie_store_that_was_meant_a_null_option_and_a_higher_version_are_no_harm() {
    let null = ("...cookie,", "domain: null, ...cookie,");
    let run = verify_case("widget", &[OWN_COOKIE_STORE, null, (r#""1.0""#, r#""1.0.1""#)]);
    assert_says(&run.expect(0), &["verified in Firefox"]);
}

#[test]
fn an_address_that_stays_on_the_toolbar_button_is_a_breach_that_is_left() {
    let run = verify_case("last-page", &[GUARD]).expect(1);
    assert_says(&run, &["1 of 2 breaches left", "problem: main.js:4:3 (confirmed)"]);
    assert!(!run.stdout.contains("manifest.json"), "{}", run.stdout);
}

#[test]
fn a_finding_is_left_while_its_data_stays_in_memory() {
    let scratch = Scratch::new();
    let [original, patched] = [&[][..], &[GUARD]].map(|it| scratch.case("page-list", it));
    let run = incognify(&[&"verify", &original, &patched, &ONE_PAGE]).expect(1);
    assert_says(&run, &["1 of 1 breach left"]);
}

#[test]
fn a_control_that_can_no_longer_be_used_is_harm() {
    let harms = [
        OWN_COOKIE_STORE,
        ("color: teal", "color: teal; pointer-events: none"),
        ("button.focus();", ""),
        (r#"window.postMessage({ from: "widget" }, "*");"#, ""),
        (r#"["logo.svg"]"#, "[]"),
        ("tab.url });", "tab.url });\n  tab.missing.id;"),
    ];
    assert_says(
        &verify_case("widget", &harms).expect(1),
        &[
            r#"the page no longer has "<button>" in `focus`"#,
            "in `unusable`",
            "a message to the page no longer has",
            r#"the manifest no longer has "logo.svg""#,
            "the extension raises a new error",
            "uncaught TypeError",
        ],
    );
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_count_that_is_off_by_less_than_private_windows_added_is_rejected() {
    let (scratch, edits) = (Scratch::new(), [GUARD, ("${visits.length}", "${visits.length + 1}")]);
    let [original, patched] = [&[][..], &edits].map(|it| scratch.case("page-helper", it));
    let run = incognify(&[&"verify", &original, &patched]);
    assert_says(&run.expect(1), &["the popup has", r##"for "# pages""##]);
}

#[test]
fn a_patch_must_work_in_each_browser_that_the_manifest_serves() {
    assert_says(&verify_case("two-browsers", &[CONDITION]).expect(0), &["and Chromium"]);
    let needs_a_page = ("chrome.tabs.onUpdated", "window.chrome.tabs.onUpdated");
    let run = verify_case("two-browsers", &[CONDITION, needs_a_page]).expect(1);
    assert_says(&run, &["verification failed", "problem: in Chromium, "]);
}

#[test]
#[cfg(unix)]
fn a_second_browser_that_breaks_down_leaves_a_patch_unverified() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink("/bin/false", scratch.path("chromium")).unwrap();
    let path = format!("{}:{}", scratch.path("").display(), std::env::var("PATH").unwrap());
    let [original, patched] = [&[][..], &[CONDITION]].map(|it| scratch.case("two-browsers", it));
    let run =
        run(command(&[&"verify", &original, &patched, &ONE_PAGE]).env("PATH", path)).expect(0);
    assert_says(&run, &["unverified", "the manifest serves Chromium too, but"]);
}

/// Only a twin run has such long host names, and only Chromium's background has no `window`.
#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_twin_run_that_hangs_in_the_second_browser_leaves_a_patch_unverified() {
    let hangs = "if (url && tab.incognito && !globalThis.window) {
        while (new URL(url).hostname.length > 40);
        chrome.storage.local.set({ backwards: [...url].reverse().join('-') });
      }
      if (url && !tab.incognito)";
    let scratch = Scratch::new();
    let [original, patched] =
        [&[][..], &[("if (url /* guard */)", hangs)]].map(|it| scratch.case("two-browsers", it));
    let run = incognify(&[&"verify", &original, &patched, &ONE_PAGE, &"--timeout=30"]);
    assert_says(&run, &["in Chromium, writes that no marker explains may leak too"]);
    assert!(!run.stdout.contains("and verified"), "{}", run.stdout);
}

#[test]
fn a_fault_that_the_probe_hides_shows_as_the_package_ships() {
    let needs_the_probe = ("-- main.js --\n", "-- main.js --\nglobalThis.incognifyProbe.settle;\n");
    let run = verify_case("shortcut", &[CONDITION, needs_the_probe]).expect(1);
    assert_says(&run, &["as it will ship, with no probe, the extension raises a new error"]);
}

#[test]
fn a_finding_is_not_verified_while_an_edit_has_not_run() {
    let guard_of_pinned = ("if (!pinned) return;", "if (!pinned || tab.incognito) return;");
    let run = verify_case("shortcut", &[CONDITION, guard_of_pinned]).expect(0);
    assert_says(&run, &["2 breaches repaired: 1 of 2 verified in Firefox", "1 not exercised"]);

    let idle = ("{ last: url });", "{ last: url });\n  if (tab.hidden) browser.tabs.remove(id);");
    let original = (idle.0, &*idle.1.replace("browser.tabs.remove(id)", "console.log(id)"));
    let scratch = Scratch::new();
    let patched = scratch.case("shortcut", &[CONDITION, guard_of_pinned, idle]);
    let run = incognify(&[&"verify", &scratch.case("shortcut", &[original]), &patched, &ONE_PAGE])
        .expect(0);
    assert_says(&run, &["0 of 2 verified", "untested: the edit at main.js:3:19 of the patched"]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn an_edit_that_has_not_run_is_explored_and_one_behind_a_guard_runs_beside_a_private_window() {
    let scratch = Scratch::new();
    let edits = [
        ("/* door */", "if (tab.incognito) return;"),
        ("/* filter */", ".filter((it) => !it.incognito)"),
        ("/* guard */", "if (!tab.incognito)"),
    ];
    let [original, patched] = [&[][..], &edits].map(|it| scratch.case("open-and-pinned", it));
    let run = incognify(&[&"verify", &original, &patched]).expect(0);
    assert_says(&run, &["2 breaches repaired, and verified in Firefox"]);
}

#[test]
fn a_title_that_is_read_a_little_later_while_its_page_loads_is_no_harm() {
    let later = ("/* guard */", "if (incognito) return; await pause();");
    verify_case("loading-title", &[later]).expect(0);
    let other_title = ("{ url, title }", "{ url, title: 'none' }");
    let run = verify_case("loading-title", &[later, other_title]).expect(1);
    assert_says(&run, &[r#"now has "none""#]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_window_that_a_menu_item_opens_is_read_and_what_it_is_handed_may_be_wrapped() {
    let guard = ("/* guard */", "if (!tab.incognito)");
    let wrapped = ("clip: selectionText", "clip: tab.incognito ? null : { text: selectionText }");
    let named_window = ("active: false", "active: false, windowId: tab.windowId");
    let named_mode = ("type: \"popup\"", "type: \"popup\", incognito: false");
    let verify = |edits: &[_]| {
        let scratch = Scratch::new();
        let [original, patched] = [&[], edits].map(|it| scratch.case("clipper", it));
        incognify(&[&"verify", &original, &patched, &"--no-explore"])
    };
    assert_says(&verify(&[guard, wrapped]).expect(1), &["now has \"[object Object]\""]);
    let unwrapped = ("= clip)", "= clip?.text)");
    let run = verify(&[guard, wrapped, unwrapped, named_window, named_mode]).expect(0);
    assert!(!run.stdout.contains("problem:"), "{}", run.stdout);
}

#[test]
fn a_flow_that_is_closed_is_not_counted_as_left_with_its_line() {
    let half = ("/* guard */", "if (!tab.incognito)");
    assert_says(&verify_case("one-save", &[half]).expect(1), &["1 of 2 breaches left"]);
}

#[test]
fn a_note_on_an_exception_says_which_package_threw_it() {
    let throws = ("{ last: url });", "{ last: url });\n  if (url) missing();");
    let scratch = Scratch::new();
    let [original, patched] =
        [&[throws][..], &[throws, CONDITION]].map(|it| scratch.case("shortcut", it));
    assert_says(
        &incognify(&[&"verify", &original, &patched, &ONE_PAGE]),
        &["thrown at main.js:3 by the original", "thrown at main.js:3 by the repaired package"],
    );
}

const OWN_WINDOW: (&str, &str) = ("/* guard */", "if (!browser.extension.inIncognitoContext)");

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_draft_that_is_no_longer_restored_is_harm() {
    let (scratch, edits) = (Scratch::new(), [OWN_WINDOW, ("all[location.href] ??", "all.href ??")]);
    let [original, patched] = [&[][..], &edits].map(|it| scratch.case("drafts", it));
    let run = incognify(&[&"verify", &original, &patched]).expect(1);
    assert_says(&run, &["the page no longer has", "fields"]);
    assert!(!run.stdout.contains("problem: the popup"), "{}", run.stdout);
}

#[test]
fn a_listener_that_has_another_event_must_have_been_called() {
    let moved = ("onUpdated.addListener((id, { pinned }", "onMoved.addListener((id, { pinned }");
    let run = verify_case("shortcut", &[CONDITION, moved]);
    assert_says(&run, &["0 of 2 verified", "the listener at main.js:4:1 of the patched package"]);
}

#[test]
fn a_guard_that_asks_for_the_window_in_front_leaves_the_breach() {
    let guard = "browser.windows.getLastFocused().then((it) => it.incognito || \
                 browser.storage.local.set({ last: url }));";
    let edits =
        [("browser.storage.local.set({ last: url });", guard), ("pinned: tab.url", "pinned")];
    let scratch = Scratch::new();
    let [original, patched] = [&edits[1..], &edits].map(|it| scratch.case("shortcut", it));
    assert_says(&incognify(&[&"verify", &original, &patched]).expect(1), &["1 of 1 breach left"]);
}

#[test]
fn staying_out_of_private_windows_is_no_harm_for_what_only_records() {
    let stays_out = [(r#""version""#, r#""incognito":"not_allowed","version""#)];
    assert_says(&verify_case("shortcut", &stays_out).expect(0), &["unverified"]);
    assert_says(&verify_case("widget", &stays_out).expect(1), &["no longer works in private"]);
}

fn verify_window_saver(edits: &[(&str, &str)]) -> Run {
    let scratch = Scratch::new();
    incognify(&[
        &"verify",
        &scratch.case("window-saver", &[]),
        &scratch.case("window-saver", edits),
    ])
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_window_that_opens_after_a_private_one_and_the_buttons_of_the_popup_are_compared() {
    let right = verify_window_saver(&[("/* guard */", "if (window.incognito) continue;")]);
    assert_says(&right.expect(0), &["verified in Chromium"]);
    let harms = [
        ("/* guard */", "if (window.incognito) break;"),
        ("if (message", "if (!sender.tab || sender.tab.incognito) return;\n  if (message"),
    ];
    assert_says(
        &verify_window_saver(&harms).expect(1),
        &["in `first.saved", "the call of storage.local.clear is no longer made"],
    );
}

#[test]
fn a_timer_sees_two_private_windows() {
    let scratch = Scratch::new();
    let guard = "windows.forEach((it, at) => it.incognito && windows.splice(at, 1));";
    let [original, patched] =
        [&[][..], &[("/* guard */", guard)]].map(|it| scratch.case("timed-session", it));
    assert_says(&incognify(&[&"verify", &original, &patched]).expect(1), &["1 of 1 breach left"]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_guard_that_knows_of_one_private_window_leaves_the_breach() {
    let remembers = "-- main.js --\nlet privateId;
        browser.windows.onCreated.addListener((it) => it.incognito && (privateId = it.id));\n";
    let guard = ("/* guard */", "&& tab.windowId !== privateId");
    let edits = [("pinned: tab.url", "pinned"), guard, ("-- main.js --\n", remembers)];
    let scratch = Scratch::new();
    let [original, patched] = [&edits[..1], &edits].map(|it| scratch.case("shortcut", it));
    assert_says(&incognify(&[&"verify", &original, &patched]).expect(1), &["1 of 1 breach left"]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn background_tabs_containers_and_a_page_that_both_kinds_of_window_visit_are_compared() {
    let harms = [
        ("/* first */", "if (tab.incognito) return localStorage.removeItem(tab.url);"),
        ("/* second */", "if (tab.active)"),
        ("/* third */", "if (tab.cookieStoreId === 'firefox-default')"),
    ];
    let scratch = Scratch::new();
    let [original, patched] = [&[][..], &harms].map(|it| scratch.case("three-records", it));
    let run = incognify(&[&"verify", &original, &patched]).expect(1);
    let stores = ["localStorage", "storage.local", "storage.sync"];
    stores.iter().for_each(|it| assert_says(&run, &[&format!("problem: {it} no longer has")]));
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_patch_that_is_still_suspected_is_explored() {
    let guard = ("/* guard */", "&& !tab.incognito || pinned");
    let edits = [
        ("pinned: tab.url", "pinned"),
        ("{ url }, tab", "{ url, pinned }, tab"),
        ("last: url", "last: tab.url"),
        guard,
    ];
    let scratch = Scratch::new();
    let [original, patched] = [&edits[..3], &edits].map(|it| scratch.case("shortcut", it));
    let run = incognify(&[&"verify", &original, &patched]).expect(1);
    assert_says(&run, &["problem: main.js:2:", "(confirmed): an address"]);
}

#[test]
fn a_suspected_patch_is_not_verified_while_a_way_round_its_guard_was_never_taken() {
    let scratch = Scratch::new();
    let no_other_flow = ("return keep(\"discarded\", tab.url)", "return");
    let edits = [no_other_flow, CONDITION];
    let [original, patched] = [&edits[..1], &edits].map(|it| scratch.case("two-lists", it));
    let run = incognify(&[&"verify", &original, &patched]).expect(0);
    assert_says(&run, &["not exercised", "the condition at main.js:4:"]);
}

#[test]
fn a_flow_that_no_run_took_is_left_by_a_patch_that_closes_the_others() {
    let patch =
        ("if (change.url /* guard */ || change.attention)", "if (!tab.incognito && change.url)");
    assert_says(
        &verify_case("two-lists", &[patch]).expect(1),
        &["problem: main.js:1:", "(suspected)"],
    );
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_call_that_comes_too_late_for_the_users_input_is_harm() {
    let scratch = Scratch::new();
    let edits = [GUARD, ("/* first */", "await chrome.windows.get(tab.windowId);")];
    let [original, patched] = [&[][..], &edits].map(|it| scratch.case("side-panel", it));
    let run = incognify(&[&"verify", &original, &patched]).expect(1);
    assert_says(&run, &["what the browser refuses now has \"sidePanel.open\""]);
}

#[test]
fn notifications_files_closed_shadow_trees_and_events_for_the_page_are_compared() {
    let harms = [
        GUARD,
        ("new Notification", "if (tab.incognito) new Notification"),
        ("Saved pages\\n", ""),
        (r#""v1""#, r#""v2""#),
        (r#".append("Saved")"#, ""),
        ("(event) => {\n  /* wait */", "async (event) => {\n  await browser.storage.local.get();"),
    ];
    assert_says(
        &verify_case("announcer", &harms).expect(1),
        &[
            r#"the call of Notification no longer has "Page saved""#,
            r#"a file that the extension makes no longer has "Saved pages""#,
            r#"the page no longer has "Saved""#,
            r#"the handling of events no longer has "stopPropagation" in `announcer-ready`"#,
            "an event for the page has 2 in place of 1",
        ],
    );
}

#[test]
fn an_edit_in_code_that_is_injected_as_text_must_have_run() {
    let edits = [GUARD, ("document.body.dataset.saved =", "document.body.dataset['saved'] =")];
    assert_says(&verify_case("announcer", &edits).expect(0), &["verified in Firefox"]);
    let run = verify_case("announcer", &[GUARD, ("dataset.copied", "dataset.cut")]).expect(0);
    assert_says(&run, &["not exercised", "the edit at main.js:8:"]);
}

#[test]
fn a_patch_that_still_keeps_the_pages_of_known_sites_is_not_verified() {
    let run = verify_case("known-sites", &[GUARD]).expect(0);
    assert_says(&run, &["not exercised", "the runs turned away at `site`"]);
    let scratch = Scratch::new();
    let [original, patched] = [&[][..], &[GUARD]].map(|it| scratch.case("known-sites", it));
    let run = incognify(&[&"verify", &original, &patched, &"--no-explore"]).expect(1);
    assert_says(&run, &["left"]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_patch_that_still_notes_the_time_of_a_visit_to_a_known_site_leaves_the_breach() {
    let (scratch, time) = (Scratch::new(), ("site.last = tab.url", "site.last = Date.now()"));
    let [original, patched] =
        [&[time][..], &[time, GUARD]].map(|it| scratch.case("known-sites", it));
    assert_says(&incognify(&[&"verify", &original, &patched]).expect(1), &["1 of 1 breach left"]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_guard_that_drops_the_frames_of_normal_pages_is_harm() {
    let event = "browser.webNavigation.onCommitted.addListener((tab) => {\n  if (/* frames */";
    let by_frame = [
        (r#""tabs"]"#, r#""tabs","webNavigation"]"#),
        (
            "browser.tabs.onUpdated.addListener((id, { status }, tab) => {\n  if (status !== \"complete\" ||",
            event,
        ),
    ];
    let guard = ("/* frames */", "tab.frameId !== 0 ||");
    let scratch = Scratch::new();
    let patched = scratch.case("known-sites", &[by_frame[0], by_frame[1], guard]);
    let run =
        incognify(&[&"verify", &scratch.case("known-sites", &by_frame), &patched, &"--no-explore"]);
    assert_says(&run.expect(1), &["verification failed", "/more?q={query}"]);
}

#[test]
fn a_further_argument_for_an_injected_function_is_no_harm() {
    let manifest = r#"{ "manifest_version": 3, "name": "Last page", "version": "1", "host_permissions": ["<all_urls>"],
        "permissions": ["storage", "scripting"], "background": { "service_worker": "main.js" } }"#;
    let worker = |[parameter, guard, argument]: [&str; 3]| {
        format!(
            "const func = ({parameter}) => {{ {guard} chrome.storage.local.set({{ last: location.href }}); }};
             chrome.tabs.onUpdated.addListener((tabId, {{ status }}, tab) => {{
               if (status === 'complete' && tab.url) chrome.scripting.executeScript({{ target: {{ tabId }}, func, args: [{argument}] }});
             }});"
        )
    };
    let versions = [[""; 3], ["isPrivate", "if (!isPrivate)", "tab.incognito"]].map(|parts| {
        let scratch = Scratch::new();
        scratch.file("manifest.json", manifest);
        scratch.file("main.js", worker(parts));
        scratch
    });
    let run = incognify(&[&"verify", &versions[0].path(""), &versions[1].path(""), &ONE_PAGE]);
    assert_says(&run.expect(0), &["verified in Chromium"]);
}

#[test]
fn the_answer_to_a_new_message_that_is_one_word_is_no_harm() {
    let answer = "browser.runtime.onMessage.addListener(async (word, { tab }) => word === 'side' ? tab.incognito : undefined);";
    let edits = [
        GUARD,
        ("browser.tabs.onUpdated", &format!("{answer}\nbrowser.tabs.onUpdated")),
        ("document.dispatchEvent", "browser.runtime.sendMessage('side');\ndocument.dispatchEvent"),
    ];
    assert_says(&verify_case("announcer", &edits).expect(0), &["verified in Firefox"]);
}

#[test]
fn a_guard_that_lets_a_failed_lookup_through_is_not_verified() {
    let guard = "try { if ((await browser.tabs.get(id)).incognito) return; } catch {}";
    let run = verify_case("widget", &[("const cookie =", &format!("{guard} const cookie ="))]);
    assert_says(&run.expect(0), &["not exercised", "the patch catches an error"]);
}

#[test]
fn private_time_is_not_the_last_normal_sites_although_time_in_another_program_is() {
    let scratch = Scratch::new();
    let door = ("/* door */", "if (tab?.incognito) return;");
    let [original, right, wrong] =
        [&[][..], &[CONDITION], &[door]].map(|it| scratch.case("focus-clock", it));
    let run = incognify(&[&"verify", &original, &wrong]).expect(1);
    assert_says(&run, &["verification failed", "for a number in `seconds.www.{host}.example`"]);
    assert_says(&incognify(&[&"verify", &original, &right]).expect(0), &["verified in Firefox"]);
}

#[test]
fn a_patch_keeps_the_extensions_id() {
    let scratch = Scratch::new();
    let [original, patched] = ["one", "other"].map(|name| {
        let id = format!(r#""applications":{{"gecko":{{"id":"{name}@example.org"}}}},"name":"#);
        scratch.case("focus-clock", &[(r#""name":"#, &id)])
    });
    let run = incognify(&[&"verify", &original, &patched, &ONE_PAGE]).expect(1);
    assert_says(&run, &[r#"the manifest no longer has "one@example.org""#]);
}

#[test]
#[ignore = "slow: `make test-slow` runs it"]
fn a_private_page_still_gets_its_replies_and_stays_covered() {
    let door = "if (tab.incognito) return;";
    let uncovered = ("/* cover */", "if (!chrome.extension.inIncognitoContext)");
    let run = verify_case("replies", &[("/* port */", door), ("/* handler */", door), uncovered]);
    let run = run.expect(1);
    for loss in
        ["on a port {words} from a private", "{address} from a private", "is no longer blocked"]
    {
        assert_eq!(
            run.stdout.matches(loss).count(),
            2,
            "`{loss}` in each browser:\n{}",
            run.stdout
        );
    }
    assert_says(&verify_case("replies", &[GUARD]).expect(0), &["verified in Firefox"]);
}

#[test]
fn a_private_window_keeps_its_redirects_its_changed_headers_its_held_form_and_its_popups_answer() {
    let is_normal = "if (!browser.extension.inIncognitoContext)";
    let edits = [
        ("/* listener */", "if (request.incognito) return {};"),
        ("/* redirect */", "if (request.incognito) return {};"),
        ("/* page */", is_normal),
        ("browser.storage", &format!("{is_normal} browser.storage")),
    ];
    let scratch = Scratch::new();
    let [original, patched] = [&[][..], &edits].map(|it| scratch.case("protections", it));
    let scenario = original.join("scenario.toml");
    let run = incognify(&[&"verify", &original, &patched, &"--scenario", &scenario]).expect(1);
    let losses = [
        "onHeadersReceived are no longer changed",
        "requests are no longer redirected",
        "?utm=1 is no longer blocked or redirected",
        "a form is no longer held back",
        "to a tab \"count\"",
    ];
    assert_says(&run, &losses);
}

#[test]
fn a_write_that_is_reworded_and_still_suspected_is_judged_by_the_runs() {
    let scratch = Scratch::new();
    let [original, patched] = ["browser.storage.local", "area"].map(|area| {
        let write = format!(
            "const area = tab.incognito ? browser.storage.session : browser.storage.local;
             const {{ seen = [] }} = await {area}.get();
             seen.push(address);
             await {area}.set({{ seen }});
             if (tab.incognito) await browser.storage.session.clear();"
        );
        let only_firefox = (r#""service_worker":"main.js","#, "");
        scratch.case(
            "replies",
            &[("await chrome.storage.local.set({ address });", &write), only_firefox],
        )
    });
    let run = incognify(&[&"verify", &original, &patched, &ONE_PAGE]);
    assert_says(&run.expect(0), &["`check` still suspects"]);
}

#[test]
fn what_a_private_tab_sets_on_the_button_for_all_windows_is_harm() {
    let off = "if (tab.incognito) {
        browser.browserAction.setBadgeText({ text: 'OFF' });
        return browser.browserAction.disable();
      }";
    let scratch = Scratch::new();
    let [original, patched] =
        [&[][..], &[("/* guard */", off)]].map(|it| scratch.case("counting-badge", it));
    let run = incognify(&[&"verify", &original, &patched, &ONE_PAGE]).expect(1);
    assert_says(&run, &["the toolbar button after a private window now has \"OFF\""]);
    assert_says(&run, &["the button and the menus now has \"off\""]);
}
