//! Every kind of sink, context, trigger and disguise is traced to its line.

use super::*;

#[test]
fn firefox_blames_each_line_that_keeps_private_data() {
    let observation = check(
        include_str!("fixtures/firefox-sinks.txt"),
        &Settings::new(Browser::Firefox),
        &[Store::Memory],
    );
    assert_eq!(
        evidence(&observation, Store::StorageSync, |each| &each.form),
        ["SHA-256", "base64"]
    );
    assert_eq!(
        evidence(&observation, Store::Memory, |each| &each.found_in),
        [
            "a menu item",
            "a message to a normal page",
            "sessionStorage",
            "storage.session",
            "the name of an alarm",
            "the variable `titles`"
        ]
    );
    assert_eq!(observation.samples[0].log.errors, BTreeSet::new());
}

#[test]
fn chromium_blames_each_line_that_keeps_private_data() {
    let observation = check(
        include_str!("fixtures/chromium-sinks.txt"),
        &Settings::new(Browser::Chromium),
        &[Store::Memory],
    );
    assert_eq!(
        evidence(&observation, Store::Memory, |each| &each.found_in),
        ["storage.session", "the variable `titles`"]
    );
    assert!(
        evidence(&observation, Store::IndexedDb, |each| &each.found_in)[0].contains("IndexedDB/")
    );
    assert_eq!(observation.samples[0].log.errors, BTreeSet::new());

    // The import of the probe shares the first line of the worker.
    let first_line = observation
        .breaches
        .iter()
        .flat_map(|breach| &breach.site)
        .find(|site| site.file == "worker.js");
    assert_eq!(first_line.map(|site| (site.line, site.column)), Some((1, 44)));
}

#[test]
fn memory_is_searched_inside_the_browsers_own_objects() {
    let fixture = r#"
--- manifest.json
{ "manifest_version": 3, "name": "x", "version": "1", "permissions": ["tabs"],
  "background": { "scripts": ["main.js"], "service_worker": "main.js" } }
--- main.js
const [addresses, blobs, bytes, forms, nodes, patterns, queries, requests] = [[], [], [], [], [], [], [], []];
const perTab = new Map();
chrome.tabs.onUpdated.addListener((id, change, { url }) => {
  if (!url?.startsWith("http")) return;
  addresses.push(new URL(url));
  blobs.push(new Blob([url]));
  bytes.push(new TextEncoder().encode(url));
  forms.push(new FormData());
  forms.at(-1).set("url", url);
  if (self.document) nodes.push(Object.assign(document.createElement("a"), { title: url }));
  patterns.push(new RegExp(`^${new URL(url).host}$`));
  queries.push(new URLSearchParams({ url }));
  requests.push(new Request(url));
  perTab.set(id, new URL(url));
});
chrome.tabs.onRemoved.addListener((id) => perTab.delete(id));
"#;
    let holders =
        ["addresses", "blobs", "bytes", "forms", "nodes", "patterns", "queries", "requests"];
    for browser in [Browser::Firefox, Browser::Chromium] {
        let observation = check(fixture, &Settings::new(browser), &[Store::Memory]);
        let readable = holders
            .iter()
            .filter(|it| !["bytes", "nodes"].contains(it) || browser == Browser::Firefox);
        assert_eq!(
            evidence(&observation, Store::Memory, |each| &each.found_in),
            Vec::from_iter(readable.map(|name| format!("the variable `{name}`"))),
            "{browser}"
        );
    }
}

#[test]
fn in_split_mode_only_extension_storage_is_shared() {
    let fixture = r#"
--- manifest.json
{ "manifest_version": 3, "name": "x", "version": "1", "incognito": "split",
  "permissions": ["tabs", "storage"], "background": { "service_worker": "worker.js", "type": "module" } }
--- worker.js
const seen = [];
chrome.tabs.onUpdated.addListener(async (id, change, tab) => {
  seen.push(tab.url);
  await (await caches.open("seen")).put(`https://cache.example/${encodeURIComponent(tab.url)}`, new Response());
  chrome.storage.local.set({ [tab.title]: true }); // breach: storage.local
});
"#;
    check(fixture, &Settings::new(Browser::Chromium), &[]);
}

#[test]
fn a_crash_keeps_what_the_extension_would_have_cleaned_up_even_unseen_by_the_probe() {
    let fixture = r#"
--- manifest.json
{ "manifest_version": 3, "name": "x", "version": "1", "permissions": ["webRequest", "storage"],
  "host_permissions": ["<all_urls>"], "background": { "scripts": ["background.js"] } }
--- background.js
const unseen = new Worker(["hid", "den.js"].join(""));
browser.webRequest.onCompleted.addListener(({ url }) => {
  browser.storage.local.set({ [url]: true }); // breach: storage.local
  unseen.postMessage(url);
}, { urls: ["<all_urls>"] });
browser.windows.onRemoved.addListener(() => browser.storage.local.clear());
--- hidden.js
onmessage = ({ data }) => {
  indexedDB.open(Math.random()).onupgradeneeded = ({ target }) => target.result.createObjectStore("s").put(1, data);
};
"#;
    let settings = Settings { crash: true, ..Settings::new(Browser::Firefox) };
    let observation = check(fixture, &settings, &[Store::IndexedDb]);
    assert!(observation.breaches[0].evidence.iter().all(|each| !each.residue));
}

#[test]
fn chromium_takes_more_writes_to_sync_than_a_real_minute_allows() {
    let fixture = r#"--- manifest.json
        { "manifest_version": 3, "name": "x", "version": "1", "permissions": ["storage", "tabs"], "background": { "service_worker": "main.js" },
          "content_scripts": [{ "matches": ["https://*/*"], "js": ["page.js"] }] }
--- main.js
        const { sync } = chrome.storage;
        const counted = (async () => {
          for (let count = 0; count < 130; count++) {
            await new Promise((resolve) => sync.set({ count, [count]: 1 }, resolve));
            await sync.remove(String(count));
          }
          sync.set({ count: "done" });
          const all = await sync.get();
          if (Object.keys(all).some((it) => /^\d/.test(it)) || all.count !== "done") throw new Error("a write was lost");
        })();
        chrome.tabs.onUpdated.addListener(async (id, change, { url }) => {
          await counted;
          sync.set({ url }); // breach: storage.sync
          sync.set({ empty: new URL(url) });
        });
--- page.js
        chrome.storage.sync.set({ title: document.title }); // breach: storage.sync"#;
    let observation = check(fixture, &Settings::new(Browser::Chromium), &[]);
    let files = evidence(&observation, Store::StorageSync, |each| &each.found_in);
    assert!(files.iter().all(|it| it.contains("Sync Extension Settings")), "{files:?}");
    assert_eq!(observation.samples[0].log.errors, BTreeSet::new());
}

#[test]
fn a_normal_page_still_shows_what_it_was_told_while_the_private_window_was_open() {
    let fixture = r#"--- manifest.json
        { "manifest_version": 3, "name": "x", "version": "1", "permissions": ["tabs"], "background": { "service_worker": "main.js" },
          "content_scripts": [{ "matches": ["<all_urls>"], "js": ["page.js"] }] }
--- main.js
        chrome.runtime.onMessage.addListener((message, sender, answer) => {
          chrome.tabs.query({}, (tabs) => answer(tabs.map((it) => it.title)));
          return true;
        });
--- page.js
        chrome.runtime.sendMessage("titles", (titles) => document.body.append(titles.join()));"#;
    let observation = check(fixture, &Settings::new(Browser::Chromium), &[Store::Memory]);
    let holders = evidence(&observation, Store::Memory, |each| &each.found_in);
    assert_eq!(holders, ["a page in a normal window"]);
}
