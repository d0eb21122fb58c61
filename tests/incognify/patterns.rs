//! Breach patterns, from the system calls of real browsers.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Files, Run, Scratch, command, corpus, incognify, laws, run};

/// Keeps private data in four ways, and writes a setting from private windows too.
const HOARDER: &str = r#"
const opening = indexedDB.open("visits");
opening.onupgradeneeded = () => opening.result.createObjectStore("visits", { autoIncrement: true });
const secret = crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, false, ["encrypt"]);
let saves = 0;
chrome.tabs.onUpdated.addListener(async (id, { status }, tab) => {
  if (status !== "complete" || !tab.url.startsWith("http")) return;
  opening.result.transaction("visits", "readwrite").objectStore("visits").add(tab.url); // plain
  const cookie = { url: "https://jar.example/", name: `c${id}`, value: tab.title, expirationDate: 4e9 };
  chrome.cookies.set(cookie); // cookie
  const page = new Response(tab.title);
  const key = `https://cache.example/${++saves}`;
  (await caches.open("pages")).put(key, page); // cache
  const iv = crypto.getRandomValues(new Uint8Array(12));
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await secret, new TextEncoder().encode(tab.url));
  chrome.storage.local.set({ last: [...new Uint8Array(sealed)] }); // encrypted
});
chrome.tabs.onActivated.addListener(() => chrome.storage.sync.set({ theme: `dark ${Math.random() < 0.5}` }));
"#;

fn extension(scratch: &Scratch, background: Value, code: &str) -> PathBuf {
    let manifest = json!({
        "manifest_version": 3, "name": "x", "version": "1", "background": background,
        "permissions": ["tabs", "storage", "cookies", "bookmarks"], "host_permissions": ["<all_urls>"],
    });
    let files = [("manifest.json", manifest.to_string()), ("background.js", code.to_owned())];
    scratch.folder("extension", &Files::from(files.map(|(path, text)| (path.into(), text.into()))))
}

fn for_firefox(scratch: &Scratch, code: &str) -> PathBuf {
    extension(scratch, json!({ "scripts": ["background.js"] }), code)
}

fn trace(input: &Path, flags: &[&dyn AsRef<OsStr>]) -> Run {
    run(command(&[&"trace", &input, &"--format=json"])
        .args(flags)
        .env_remove("INCOGNIFY_NO_PATTERNS"))
}

/// By the comment on the line of the site, in [`HOARDER`].
fn by_site(run: &Run) -> BTreeMap<&'static str, Value> {
    let comment = |pattern: &Value| {
        let line = HOARDER.lines().nth(pattern["sites"][0]["line"].as_u64().unwrap() as usize - 1);
        line.unwrap().split_once(" // ").map_or("unmarked line", |(_, comment)| comment)
    };
    let patterns = run.json()["patterns"].as_array().unwrap().clone();
    let by_site = BTreeMap::from_iter(patterns.iter().map(|it| (comment(it), it.clone())));
    assert_eq!(by_site.len(), patterns.len(), "{}", run.stdout);
    by_site
}

fn summary(patterns: &BTreeMap<&str, Value>) -> Vec<String> {
    let line = |(site, it): (_, &Value)| {
        format!("{site}: {} {} by {}", it["category"], it["status"], it["attributed_by"])
            .replace('"', "")
    };
    patterns.iter().map(line).collect()
}

#[test]
fn in_firefox_a_pattern_is_shared_by_what_stores_alike_even_unreadably() {
    let scratch = Scratch::new();
    let (library, graphs) = (scratch.path("new/patterns.toml"), scratch.path("graphs"));
    let plain =
        trace(&corpus("visit-log"), &[&"--save-patterns", &library, &"--export-graphs", &graphs]);
    let report = plain.expect(1).json();
    let [known] = &report["patterns"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(known["sites"][0]["finding"], report["findings"][0]["id"]);
    assert_eq!(report["findings"][0]["patterns"], json!([known["id"]]));
    assert!(report["inputs"][0]["system_calls"]["graphs"].as_u64().unwrap() > 0);
    for format in ["dot", "svg"] {
        let file = graphs.join(known["id"].as_str().unwrap()).with_extension(format);
        let graph = fs::read_to_string(file).unwrap();
        assert!(graph.contains("background.js:15:3") && graph.contains("write 1.1 wal"), "{graph}");
    }

    let saved = fs::read_to_string(&library).unwrap();
    let edited = saved.replace(known["name"].as_str().unwrap(), "ours") + "# A comment.\n";
    fs::write(&library, &edited).unwrap();
    let patterns =
        by_site(&trace(&for_firefox(&scratch, HOARDER), &[&"--save-patterns", &library]).expect(1));
    assert_eq!(
        summary(&patterns),
        [
            "cache: C4 confirmed by path",
            "cookie: C3 confirmed by probe",
            "encrypted: C1 confirmed by path",
            "plain: C1 confirmed by path"
        ]
    );
    assert_eq!(
        (&patterns["encrypted"]["id"], &patterns["encrypted"]["name"]),
        (&known["id"], &json!("ours"))
    );
    assert_eq!(BTreeSet::from_iter(patterns.values().map(|it| it["id"].as_str())).len(), 4);
    let extended = fs::read_to_string(&library).unwrap();
    assert!(
        extended.starts_with(&edited) && extended.matches("[[pattern]]").count() == 4,
        "{extended}"
    );
}

#[test]
fn in_chromium_each_way_of_storing_has_a_known_pattern() {
    let scratch = Scratch::new();
    let input = extension(&scratch, json!({ "service_worker": "background.js" }), HOARDER);
    let patterns = by_site(&trace(&input, &[]).expect(1));
    assert_eq!(
        summary(&patterns),
        [
            "cache: C1 confirmed by probe",
            "cookie: C3 confirmed by probe",
            "encrypted: C1 confirmed by path",
            "plain: C1 confirmed by path"
        ]
    );
    assert!(patterns.values().all(|it| it["name"].is_string()), "{patterns:?}");
}

#[test]
fn a_control_run_tells_the_browsers_own_leak_from_one_that_no_call_explains() {
    let scratch = Scratch::new();
    let script = "#!/bin/sh\nMOZ_LOG=nsHttp:3 MOZ_LOG_FILE=$HOME/http exec firefox-esr \"$@\"\n";
    let logging = scratch.file("logging-firefox", script);
    fs::set_permissions(&logging, fs::Permissions::from_mode(0o755)).unwrap();
    let code = r#"chrome.tabs.onUpdated.addListener((id, change, { url }) => {
        const image = document.body.appendChild(document.createElement("img"));
        if (url.startsWith("http")) image.setAttribute("src", new URL("/favicon.ico", url));
    });"#;
    let report =
        trace(&for_firefox(&scratch, code), &[&"--browser-path", &logging]).expect(1).json();
    assert!(report["notes"].to_string().contains("keeps private data in ~/http"), "{report}");
    assert!(!report["findings"].to_string().contains("~/http"), "{report}");
    let pattern = &report["patterns"][0];
    assert_eq!([&pattern["store"], &pattern["attributed_by"]], ["network cache", "control"]);
}

#[test]
fn without_strace_it_says_so_and_goes_on_with_markers() {
    let firefox = which::which("firefox-esr").unwrap();
    let mut trace = command(&[&"trace", &corpus("visit-log"), &"--browser-path", &firefox]);
    let text = run(trace.env_remove("INCOGNIFY_NO_PATTERNS").env("PATH", "")).expect(1).stdout;
    assert!(
        text.contains("strace was not found on PATH") && text.contains("1 confirmed"),
        "{text}"
    );
}

#[test]
fn a_bad_library_is_refused_before_a_browser_starts() {
    let scratch = Scratch::new();
    let library = scratch.file("patterns.toml", "version = 2");
    let run = trace(&corpus("visit-log"), &[&"--save-patterns", &library]).expect(2);
    assert!(
        run.stderr.contains("patterns.toml: it has version 2") && !run.stderr.contains("Tracing")
    );
    assert_eq!(fs::read_to_string(library).unwrap(), "version = 2");
}

#[test]
fn a_site_that_only_the_trace_found_gets_a_guard() {
    let code = r#"
const name = (text) => [...atob(text)].reverse().join("");
const api = self[name("cmVzd29yYg==")];
api[name("c2JhdA==")][name("ZGV0YWRwVW5v")].addListener((id, change) => {
  if (change.url) api[name("ZWdhcm90cw==")].local.set({ [change.url]: 1 });
});
browser.tabs.onUpdated.addListener((id, { status }, tab) => {
  if (status === "complete" && tab.url.startsWith("http")) browser.bookmarks.create({ url: tab.url });
});
"#;
    let scratch = Scratch::new();
    let input = for_firefox(&scratch, code);
    assert!(incognify(&[&"check", &input, &"--format=json"]).findings().is_empty());
    let repaired = laws::repair(&input, &["--strategy=guard"]);
    let findings = repaired.run.findings();
    let outcomes =
        Vec::from_iter(findings.iter().map(|it| format!("{} {}", it["line"], it["repair"])));
    assert_eq!(outcomes, [r#"5 "verified""#, r#"8 "verified""#]);
}
