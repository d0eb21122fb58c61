//! Extensions that keep data through real libraries from npm, as two bundlers build them.

use std::collections::BTreeSet;

use serde_json::json;

use crate::bundlers::{bundle, empty_folder, write};
use crate::support::incognify;

/// A name, the store that is reached, and a background that defines `keep`. What follows `//-` is
/// a content script, which sends its address to the background.
const USES: &[(&str, &str, &str)] = &[
    (
        "dexie",
        "IndexedDB",
        "import Dexie from 'dexie';
         const db = new Dexie('a'); db.version(1).stores({ visits: 'url' });
         const keep = (url) => db.visits.put({ url });",
    ),
    (
        "dexie-class",
        "IndexedDB",
        "import Dexie from 'dexie';
         class Database extends Dexie { constructor() { super('a'); this.version(1).stores({}); } }
         const db = new Database(), keep = (url) => db.table('visits').add({ url });",
    ),
    (
        "idb",
        "IndexedDB",
        "import { openDB } from 'idb';
         const keep = async (url) => (await openDB('a', 1)).put('visits', url);",
    ),
    ("idb-keyval", "IndexedDB", "import { set } from 'idb-keyval'; const keep = (url) => set('visits', url);"),
    (
        "localforage",
        "IndexedDB",
        "import forage from 'localforage'; const keep = (url) => forage.setItem('visits', url);",
    ),
    (
        "wxt-item",
        "storage.sync",
        "import { storage } from '@wxt-dev/storage';
         const theme = storage.defineItem('local:theme', { fallback: 'light' }); theme.setValue('dark');
         const last = storage.defineItem('sync:last'), keep = (url) => last.setValue(url);",
    ),
    (
        "wxt-key",
        "storage.local",
        "import { storage } from '@wxt-dev/storage';
         storage.setItem('sync:theme', 'dark');
         const keep = (url) => storage.setItem('local:last', url);",
    ),
    (
        "plasmo",
        "storage.local",
        "import { Storage } from '@plasmohq/storage';
         const storage = new Storage({ area: 'local' }), keep = (url) => storage.set('last', url);",
    ),
    (
        "zustand",
        "localStorage",
        "import { createStore } from 'zustand/vanilla'; import { persist } from 'zustand/middleware';
         const store = createStore(persist((set) => ({ all: [], add: (url) => set((it) => ({ all: [...it.all, url] })) }), { name: 'a' }));
         const keep = (url) => store.getState().add(url);",
    ),
    (
        "zustand-own-storage",
        "storage.local",
        "import { createStore } from 'zustand/vanilla'; import { createJSONStorage, persist } from 'zustand/middleware';
         const area = { getItem: async (key) => (await chrome.storage.local.get(key))[key], setItem: (key, it) => chrome.storage.local.set({ [key]: it }) };
         const store = createStore(persist(() => ({ last: '' }), { name: 'a', storage: createJSONStorage(() => area) }));
         const keep = (last) => store.setState({ last });",
    ),
    (
        "redux-persist",
        "storage.local",
        "import { legacy_createStore } from 'redux'; import { persistReducer, persistStore } from 'redux-persist';
         const storage = { getItem: async (key) => (await chrome.storage.local.get(key))[key], setItem: (key, it) => chrome.storage.local.set({ [key]: it }) };
         const reduce = (state = { last: '' }, action) => (action.type === 'visit' ? { ...state, last: action.url } : state);
         const store = legacy_createStore(persistReducer({ key: 'a', storage }, reduce)); persistStore(store);
         const keep = (url) => store.dispatch({ type: 'visit', url });",
    ),
    (
        "rxjs",
        "storage.local",
        "import { Subject, debounceTime, distinctUntilChanged, filter, map } from 'rxjs';
         const visits = new Subject(), keep = (url) => visits.next({ url });
         visits.pipe(map((it) => it.url), filter(Boolean), distinctUntilChanged(), debounceTime(5)).subscribe((last) => chrome.storage.local.set({ last }));",
    ),
    (
        "messaging",
        "storage.local",
        "import { defineExtensionMessaging } from '@webext-core/messaging';
         const { onMessage } = defineExtensionMessaging();
         onMessage('theme', ({ data }) => chrome.storage.sync.set({ data }));
         onMessage('visit', ({ data }) => chrome.storage.local.set({ data }));
         //-
         import { defineExtensionMessaging } from '@webext-core/messaging';
         const { sendMessage } = defineExtensionMessaging(); sendMessage('theme', 'dark');
         const keep = (url) => sendMessage('visit', url);",
    ),
    (
        "proxy-service",
        "storage.local",
        "import { registerService } from '@webext-core/proxy-service';
         registerService('visits', { add: (last) => chrome.storage.local.set({ last }) });
         //-
         import { createProxyService } from '@webext-core/proxy-service';
         const keep = (url) => createProxyService('visits').add(url);",
    ),
];

/// The further stores that are reported wrongly, with the bundlers whose output leads to that.
const FALSE_ALARMS: [(&str, &str, &[&str]); 3] = [
    // It copies the keys in a list there, and the list is not seen to be empty.
    ("plasmo", "localStorage", &["esbuild", "webpack"]),
    // For older browsers, a spread becomes a loop, which is not seen to replace a default.
    ("zustand-own-storage", "localStorage", &["esbuild"]),
    ("messaging", "storage.sync", &["esbuild"]),
];

#[test]
fn by_esbuild() {
    test("esbuild");
}

#[test]
fn by_webpack() {
    test("webpack");
}

/// Each use has one sink, in its store. A test of the window in the author's code clears it,
/// which one bundler is enough to show.
fn test(tool: &str) {
    let folder = empty_folder(&format!("libraries-by-{tool}"));
    let mut entries = Vec::new();
    let forms = if tool == "webpack" { &[false, true][..] } else { &[false] };
    for ((name, _, code), &is_guarded) in
        USES.iter().flat_map(|it| forms.iter().map(move |form| (it, form)))
    {
        let guard = |witness| if is_guarded { format!("if (!{witness})") } else { String::new() };
        let scripts = match code.split_once("//-") {
            Some((background, content)) => {
                let guard = guard("chrome.extension.inIncognitoContext");
                [background.to_owned(), format!("{content}\n{guard} keep(location.href);")]
            }
            None => {
                let listener = format!("(tab) => {{ {} keep(tab.url); }}", guard("tab.incognito"));
                [format!("{code}\nchrome.tabs.onCreated.addListener({listener});"), String::new()]
            }
        };
        let name = format!("{name}-{is_guarded}");
        for (file, script) in ["a.js", "page.js"].into_iter().zip(scripts) {
            write(folder.join("src").join(&name).join(file), script);
            entries.push(format!("{name}/{file}"));
        }
        let manifest = json!({
            "manifest_version": 2,
            "background": { "scripts": ["a.js"] },
            "content_scripts": [{ "matches": ["<all_urls>"], "js": ["page.js"] }],
        });
        write(folder.join(tool).join(name).join("manifest.json"), manifest.to_string());
    }
    let built = bundle(tool, &folder, entries);
    let mut faults = Vec::new();
    for (name, store, _) in USES {
        let check = |is_guarded| {
            incognify(&[&"check", &built.join(format!("{name}-{is_guarded}")), &"--format=json"])
        };
        let mut findings = check(false).findings();
        let mut sinks = BTreeSet::new();
        findings.retain(|it| sinks.insert(it["sink_id"].to_string()));
        let guarded = if forms.contains(&true) { check(true).code } else { 0 };
        let mut stores = Vec::from_iter(findings.iter().map(|it| it["store"].as_str().unwrap()));
        let false_alarms = FALSE_ALARMS.iter().filter(|it| it.0 == *name && it.2.contains(&tool));
        stores.retain(|store| false_alarms.clone().all(|it| it.1 != *store));
        if stores != [*store] || guarded != 0 {
            faults.push(format!("{name}: {stores:?}, and exit code {} with a guard", guarded));
        } else if *store == "IndexedDB" {
            assert!(findings[0]["original"]["file"].as_str().unwrap().ends_with("/a.js"), "{name}");
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
