//! A finding is a flow: its identity, its trigger, and what a baseline or an earlier version accepts.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Run, Scratch, incognify};

const VISITS: &str = "browser.tabs.onUpdated.addListener((id, change, tab) => { state.visits.push(tab.url); save(); });";

fn pins(scratch: &Scratch, more: &str) -> PathBuf {
    scratch.case("pins", &[("// more", more)])
}

fn check(input: &Path) -> Run {
    incognify(&[&"check", &input, &"--format=json"])
}

fn describe(finding: &Value) -> String {
    let data =
        Vec::from_iter(finding["data"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    let [trigger, source, key] =
        ["trigger", "source", "key"].map(|it| finding[it].as_str().unwrap_or("-"));
    format!("{trigger} {source} {key} {}", data.join("+"))
}

fn flows(run: &Run) -> Vec<String> {
    run.findings().iter().map(describe).collect()
}

#[test]
fn flows_through_one_call_are_findings_of_their_own_and_the_worst_is_first() {
    let scratch = Scratch::new();
    let input = pins(&scratch, VISITS);
    assert_eq!(
        flows(&check(&input)),
        [
            "silent tabs.onUpdated state.visits address",
            "asked action.onClicked state.pinned address"
        ]
    );
    let text = incognify(&[&"check", &input]).stdout;
    assert_eq!(text.matches("storage.local.set({ state })").count(), 1, "{text}");
    assert_eq!(text.matches("if (tab.incognito) return;").count(), 2, "{text}");
}

#[test]
fn a_baseline_and_an_earlier_version_accept_no_new_source_key_or_kind_of_data() {
    let scratch = Scratch::new();
    let (old, baseline) = (pins(&scratch, ""), scratch.path("baseline.json"));
    incognify(&[&"check", &old, &"--write-baseline", &baseline]).expect(0);
    let on_update = |code: &str| {
        format!("browser.tabs.onUpdated.addListener((id, change, tab) => {{ {code} }});")
    };
    let on_click =
        |code: &str| format!("browser.browserAction.onClicked.addListener((tab) => {{ {code} }});");
    for (more, added) in [
        (VISITS.to_owned(), "silent tabs.onUpdated state.visits address"),
        (
            on_update("state.pinned.push(tab.url); save();"),
            "silent tabs.onUpdated state.pinned address",
        ),
        (
            on_update("state.last = { url: tab.url, title: tab.title }; save();"),
            "silent tabs.onUpdated state.last address+title",
        ),
        (
            on_click("state.pinned.push(tab.title); save();"),
            "asked action.onClicked state.pinned title",
        ),
        (
            on_click("state.history = tab.url; save();"),
            "in-use action.onClicked state.history address",
        ),
    ] {
        let new = pins(&scratch, &more);
        let run =
            incognify(&[&"check", &new, &"--baseline", &baseline, &"--format=json"]).expect(1);
        assert_eq!(flows(&run), [added]);
        let run = incognify(&[&"check", &new, &"--since", &old, &"--format=json"]).expect(1);
        assert_eq!(
            Vec::from_iter(
                run.findings().into_iter().filter(|it| it["new"] == true).map(|it| describe(&it))
            ),
            [added]
        );
        let run = incognify(&[&"check", &old, &"--since", &new, &"--format=json"]).expect(0).json();
        assert_eq!(
            (describe(&run["removed"][0]), &run["inputs"][0]["verdict"]),
            (added.to_owned(), &"breach".into())
        );
    }
}

#[test]
fn sources_that_share_helpers_or_meet_in_a_copy_are_told_apart() {
    let scratch = Scratch::new();
    let helpers = "function add(text) { keep(text); }
        function keep(text) { localStorage.setItem('seen', text); }
        browser.tabs.onCreated.addListener((tab) => add(tab.url));
        browser.tabs.onUpdated.addListener((id, change, tab) => add(tab.title));
        browser.tabs.onActivated.addListener(() => add('harmless'));
        const [first, second] = [[], []];
        browser.webNavigation.onCommitted.addListener((it) => first.push(it.url));
        browser.webNavigation.onCompleted.addListener((it) => second.push(it.url));
        setInterval(() => browser.storage.sync.set({ all: [...first, ...second] }), 1000);";
    assert_eq!(
        flows(&check(&pins(&scratch, helpers)))[..4],
        [
            "silent webNavigation.onCommitted all address",
            "silent webNavigation.onCompleted all address",
            "silent tabs.onCreated seen address",
            "silent tabs.onUpdated seen title",
        ]
    );
}

#[test]
fn every_kind_of_data_in_a_list_or_a_string_is_named() {
    let scratch = Scratch::new();
    for code in [
        "list.push(tab.url); list.push(tab.title);",
        "list.push(tab.title, tab.url);",
        "let line = tab.url; line += tab.title; list.push(line);",
        "list.push(tab.url.concat(' ', tab.title));",
        "list.push([tab.url, tab.title].join());",
    ] {
        let listener = format!(
            "browser.tabs.onCreated.addListener(async (tab) => {{
                const {{ list }} = await browser.storage.sync.get('list'); {code} browser.storage.sync.set({{ list }}); }});"
        );
        assert_eq!(
            flows(&check(&pins(&scratch, &listener)))[0],
            "silent tabs.onCreated list address+title",
            "{code}"
        );
    }
}

#[test]
fn one_listeners_write_in_two_branches_is_nothing_new() {
    let scratch = Scratch::new();
    let write = "browser.storage.sync.set({ url: tab.url });";
    let [old, new] =
        [write.to_owned(), format!("if (tab.active) {write} else {write}")].map(|it| {
            pins(&scratch, &format!("browser.tabs.onCreated.addListener((tab) => {{ {it} }});"))
        });
    incognify(&[&"check", &new, &"--since", &old]).expect(0);
}

#[test]
fn what_browsing_has_gathered_is_not_asked_for_by_the_click_that_saves_it() {
    let scratch = Scratch::new();
    let table = "state.tabs = {}; browser.tabs.onUpdated.addListener((id, change, tab) => { state.tabs[id] = tab.url; });";
    assert_eq!(
        flows(&check(&pins(&scratch, table)))[0],
        "in-use tabs.onUpdated state.tabs address"
    );
}

#[test]
fn a_second_store_through_one_call_is_a_new_flow() {
    let scratch = Scratch::new();
    let code = "const put = (area, items) => browser.storage[area].set(items);
        browser.tabs.onCreated.addListener((tab) => { put('local', { url: tab.url }); /* more */ });";
    let old = pins(&scratch, code);
    let new = pins(&scratch, &code.replace("/* more */", "put('sync', { url: tab.url });"));
    let added = incognify(&[&"check", &new, &"--since", &old, &"--format=json"])
        .expect(1)
        .findings()
        .remove(0);
    assert_eq!(
        [&added["store"], &added["message"]],
        ["storage.sync", "an address from a private window is written to storage.sync"]
    );
}

#[test]
fn triggers_follow_messages_gestures_and_tables_by_tab() {
    let scratch = Scratch::new();
    let input = scratch.case("triggers", &[]);
    let mut found = flows(&check(&input));
    found.sort();
    let text = fs::read_to_string("tests/incognify/cases/triggers.txt").unwrap();
    let mut marked = Vec::from_iter(text.lines().filter_map(|it| Some(it.split_once(" // ")?.1)));
    marked.sort_unstable();
    assert_eq!(found, marked);
}

#[test]
fn fail_on_changes_the_exit_code_and_hides_nothing() {
    let scratch = Scratch::new();
    let in_use =
        "browser.omnibox.onInputEntered.addListener((text) => { state.typed = text; save(); });";
    for (more, codes) in [("", [1, 0, 0]), (in_use, [1, 1, 0]), (VISITS, [1, 1, 1])] {
        let input = pins(&scratch, more);
        for (level, code) in ["any", "unasked", "silent"].into_iter().zip(codes) {
            let run =
                incognify(&[&"check", &input, &"--fail-on", &level, &"--format=json"]).expect(code);
            assert_eq!(run.json()["inputs"][0]["verdict"], "breach");
        }
        incognify(&[&"batch", &input, &"--fail-on=unasked", &"-o", &scratch.path("out")])
            .expect(codes[1]);
    }
    let broken = scratch
        .case("pins", &[(r#"["b.js"]"#, r#"["b.js","c.js"]"#), ("// more", "-- c.js --\nconst (")]);
    incognify(&[&"check", &broken, &"--fail-on=unasked"]).expect(2);
}

#[test]
fn the_id_of_a_sink_still_accepts_all_its_flows_and_the_note_names_theirs() {
    let scratch = Scratch::new();
    let id = check(&pins(&scratch, "")).findings()[0]["id"].as_str().unwrap().to_owned();
    let accepting = |id: &str| {
        let config = format!(
            "{VISITS}\n-- incognify.toml --\n[[accept]]\nid = \"{id}\"\nreason = \"pinned\""
        );
        pins(&scratch, &config)
    };
    let text = incognify(&[&"check", &accepting("0d9c4cee273c")]).expect(0).stdout;
    assert!(text.contains(&format!("{id} (address under `state.pinned`")), "{text}");
    assert!(
        text.contains("its own incognify.toml accepts") && !text.contains("no breach found"),
        "{text}"
    );
    assert_eq!(
        flows(&check(&accepting(&id)).expect(1)),
        ["silent tabs.onUpdated state.visits address"]
    );
}

#[test]
fn a_run_confirms_only_the_flows_that_it_took() {
    let scratch = Scratch::new();
    let rare = "browser.webNavigation.onCommitted.addListener(({ url }) => {
        if (new URL(url).port === '4711') { state.rare = url; save(); } });";
    let permission = ("\"tabs\",", "\"tabs\",\"webNavigation\",");
    let old = scratch.case("pins", &[permission, ("// more", VISITS)]);
    let new = scratch.case("pins", &[permission, ("// more", &format!("{VISITS}\n{rare}"))]);
    let findings =
        incognify(&[&"trace", &new, &"--since", &old, &"--format=json"]).expect(1).findings();
    let standing = |it: &Value| format!("{} {} {}", it["key"], it["status"], it["new"]);
    assert_eq!(
        Vec::from_iter(findings[..2].iter().map(standing)),
        [r#""state.rare" "suspected" true"#, r#""state.visits" "confirmed" false"#]
    );
}
