//! What the repair does to a package, which takes no browser to check.

use std::fs;
use std::path::Path;

use jsonc_parser::cst::CstObject;
use serde_json::json;

use super::prune::ADAPTERS;
use super::reach::regex;
use super::{FOLDER, Options, Proven, apply, covers, declared_options, installed, without_runtime};
use crate::package::{MANIFEST, Package, path};
use crate::platform::{Browser, Context, Store, table};
use crate::{flow, script};

#[test]
fn only_a_name_becomes_code() {
    let names = ["state.isOn", "a; fetch(b)", "a..b", "incognify.side", "class", ""];
    assert_eq!(names.map(super::settings::is_a_path), [true, false, false, false, false, false]);
}

#[test]
fn every_corpus_extension_is_repaired_once_and_for_all() {
    for (name, original) in corpus() {
        for user_switch in [false, true] {
            let options =
                Options { user_switch, ..options(Browser::needed_by(original.manifest())) };
            let repaired = apply(&original, &options).unwrap();
            let archive = repaired.to_archive().unwrap();
            let reread = Package::from_archive(archive.clone(), Default::default()).unwrap();

            assert!(installed(&original).is_none(), "{name}");
            assert_eq!(installed(&reread).expect(&name).options, options);
            assert!(apply(&original, &options).unwrap().to_archive().unwrap() == archive, "{name}");
            assert!(apply(&reread, &options).unwrap().to_archive().unwrap() == archive, "{name}");
        }
    }
}

#[test]
fn only_the_manifest_the_pages_and_a_workers_import_change() {
    for (name, original) in corpus() {
        let repaired = apply(&original, &options(Browser::needed_by(original.manifest()))).unwrap();
        let worker = original.manifest().path("/background/service_worker");
        for file in repaired.changes_since(&original) {
            let is_wiring =
                file == MANIFEST || file.ends_with(".html") || Some(file) == worker.as_deref();
            assert!(is_wiring || file.starts_with(FOLDER), "{name}: {file}");
        }
        let permissions = |package: &Package| -> Vec<String> {
            let all = package.manifest().strings("/permissions");
            all.filter(|name| *name != "storage").map(String::from).collect()
        };
        assert_eq!(permissions(&repaired), permissions(&original), "{name}");

        let restored = without_runtime(&repaired).unwrap();
        assert!(restored.changes_since(&original).iter().all(|file| *file == MANIFEST), "{name}");
        assert_eq!(restored.manifest().get(""), original.manifest().get(""), "{name}");
    }
}

#[test]
fn every_file_that_the_runtime_names_is_shipped_and_has_no_setting_left_to_look_up() {
    for (name, original) in corpus() {
        let repaired = apply(&original, &options(Browser::needed_by(original.manifest()))).unwrap();
        for file in repaired.paths().filter(|it| it.starts_with(FOLDER) && it.ends_with(".js")) {
            let text = repaired.text(file).unwrap();
            assert!(script::parse(&text, false, repaired.limits()).is_ok(), "{name}: {file}");
            let mut code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            assert_eq!(
                code.find(|it| it.contains(" settings.") || it.contains("uses(")),
                None,
                "{name}: {file}"
            );
            for address in text.split('"').filter(|it| it.starts_with(&format!("/{FOLDER}"))) {
                let named = path::resolve(file, address).unwrap();
                assert!(repaired.get(&named).is_some(), "{name}: {file} names {named}");
            }
        }
    }
}

/// The runtime that `fix` would give this background, which may use all that `permissions` open.
fn runtime_for(permissions: &[&str], code: &str) -> String {
    let mut package = small(permissions);
    package.set("own.js", code);
    let analysis = flow::analyse(&package, Browser::Firefox, flow::Sinks::Local);
    runtime_of(
        &apply(&package, &Options { proven: Proven::by(&analysis), ..options(Browser::Firefox) })
            .unwrap(),
    )
}

fn runtime_of(package: &Package) -> String {
    package
        .paths()
        .filter(|it| it.starts_with(FOLDER))
        .map(|it| package.text(it).unwrap())
        .collect()
}

#[test]
fn a_part_is_shipped_if_the_manifest_opens_it_and_the_code_may_name_it() {
    let has = |part: &str, permissions: &[&str], code| {
        runtime_for(permissions, code).contains(&format!("{part}\n"))
    };
    assert!(has("firefox/cookies.js", &["cookies"], "browser.cookies.getAll({})"));
    assert!(!has("firefox/cookies.js", &[], "browser.cookies.getAll({})"));
    assert!(!has("firefox/cookies.js", &["cookies"], "browser.tabs.query({})"));
    assert!(!has("indexed-db/factory.js", &[], "localStorage.a = 1"));
    for hidden in [
        "indexedDB.open('a')",
        "self['indexed' + 'DB'].open('a')",
        "self[atob(name)].open('a')",
        r"self['\x69ndexedDB'].open('a')",
        "eval(text)",
    ] {
        assert!(has("indexed-db/factory.js", &[], hidden), "{hidden}");
    }
    for hidden in ["browser[name].getAll({})", "browser.cookies['get' + 'All']({})"] {
        assert!(has("firefox/cookies.js", &["cookies"], hidden), "{hidden}");
    }
}

#[test]
fn an_extension_with_storage_tabs_and_messages_gets_under_900_lines() {
    let code = "browser.runtime.onInstalled.addListener(() => browser.storage.local.clear());
        browser.storage.onChanged.addListener(() => browser.storage.local.get().then(console.log));
        browser.tabs.onRemoved.addListener((id) => browser.storage.local.remove(String(id)));
        browser.tabs.onActivated.addListener(({ tabId }) => browser.tabs.get(tabId));
        browser.tabs.onUpdated.addListener((id, change, tab) => browser.storage.local.set({ [id]: tab.url }));
        browser.runtime.onMessage.addListener(() => browser.tabs.query({}));
        browser.runtime.sendMessage(1).then(() => browser.tabs.sendMessage(1, 1));";
    let lines = runtime_for(&["storage", "tabs"], code).lines().count();
    assert!((500..900).contains(&lines), "{lines}");
}

#[test]
fn the_runtime_covers_a_store_only_if_every_row_that_writes_there_is_held_back() {
    let covers = |context, store| covers(Browser::Firefox, context, store);
    for store in [Store::StorageLocal, Store::IndexedDb, Store::History, Store::Settings] {
        assert!(covers(Context::Background, store), "{store}");
    }
    for store in
        [Store::Bookmarks, Store::Permissions, Store::Network, Store::Outside, Store::Profile]
    {
        assert!(!covers(Context::Background, store), "{store}");
    }
    assert!(!covers(Context::Worker, Store::IndexedDb));
}

/// Whether the whole runtime for this browser has an adapter for a member.
pub(crate) fn adapted_by_runtime(browser: Browser) -> impl Fn(&str) -> bool {
    let namespaces = table::members().map(|(path, _)| path.split('.').next().unwrap().to_owned());
    let manifest = json!({
        "manifest_version": 3,
        "permissions": Vec::from_iter(namespaces),
        "background": { "scripts": ["own.js"], "service_worker": "own.js" },
        "options_page": "options.html",
    });
    let page = r#"<script src="own.js"></script>"#;
    let package = Package::from_files([
        (MANIFEST, &*manifest.to_string()),
        ("own.js", ""),
        ("options.html", page),
    ]);
    let runtime = runtime_of(&apply(&package.unwrap(), &options(browser)).unwrap());
    let calls = ADAPTERS
        .iter()
        .flat_map(|name| runtime.split(&format!("{name}(/")).skip(1).collect::<Vec<_>>());
    let patterns = calls.map(|rest| rest.split_once("/, ").unwrap().0);
    // These are there to refuse what is unknown and to replay events, and part nothing.
    let patterns = patterns.filter(|it| *it != "." && !it.starts_with("^((tabs|windows"));
    let patterns = Vec::from_iter(patterns.map(|it| regex(it).unwrap_or_else(|| panic!("{it}"))));
    move |path| patterns.iter().any(|it| it.is_match(path))
}

#[test]
fn split_mode_alone_mends_a_chromium_extension_without_shared_storage() {
    let original =
        Package::read(&corpus_folder().join("offscreen-notes/extension"), Default::default())
            .unwrap();
    let proven = Proven::by(&flow::analyse(&original, Browser::Chromium, flow::Sinks::Local));
    let repaired = apply(&original, &Options { proven, ..options(Browser::Chromium) }).unwrap();
    assert_eq!(repaired.changes_since(&original), [&format!("{FOLDER}settings.js"), MANIFEST]);
    assert_eq!(repaired.manifest().string("/incognito"), Some("split"));
}

#[test]
fn a_runtime_that_is_edited_or_unwired_is_not_believed_and_is_put_right() {
    let options = options(Browser::Firefox);
    let repaired = apply(&small(&["storage"]), &options).unwrap();
    let edits: [fn(&mut Package); 6] = [
        |package| package.set(&format!("{FOLDER}pages.js"), ""),
        |package| package.remove(&format!("{FOLDER}background.js")),
        |package| package.set("later.html", r#"<script src="own.js"></script>"#),
        |package| {
            let page = package.text("popup.html").unwrap().into_owned();
            package.set("popup.html", format!(r#"<script src="own.js"></script>{page}"#));
        },
        |package| {
            let edit = package.edit_manifest(|manifest| {
                let scripts = manifest.object_value("background").unwrap().array_value("scripts");
                scripts.unwrap().insert(0, "own.js".into());
            });
            edit.unwrap();
        },
        // What another release would have left.
        |package| {
            let file = format!("{FOLDER}settings.js");
            let settings = package.text(&file).unwrap().replace(r#""format": 1"#, r#""format": 0"#);
            package.set(&file, settings);
            package.set(&format!("{FOLDER}retired.js"), "");
        },
    ];
    for (number, edit) in edits.into_iter().enumerate() {
        let mut edited = repaired.clone();
        edit(&mut edited);
        assert!(installed(&edited).is_none(), "edit {number}");
        assert_eq!(declared_options(&edited).as_ref(), Some(&options));
        assert!(installed(&apply(&edited, &options).unwrap()).is_some(), "edit {number}");
    }
}

#[test]
fn a_background_that_the_browser_would_not_run_is_refused() {
    let worker =
        Package::read(&corpus_folder().join("worker-visits/extension"), Default::default())
            .unwrap();
    let error = apply(&worker, &options(Browser::Firefox)).unwrap_err();
    assert_eq!(error.to_string(), "manifest.json declares no background that Firefox runs");
}

#[test]
fn a_policy_that_forbids_the_private_instance_is_refused_and_not_loosened() {
    for (ancestors, is_refused) in [("'none'", true), ("https://a.example 'self'", false)] {
        let mut package = small(&[]);
        let policy = format!("script-src 'self'; frame-ancestors {ancestors}");
        let edit = |it: &CstObject| drop(it.append("content_security_policy", policy.into()));
        package.edit_manifest(edit).unwrap();
        assert_eq!(apply(&package, &options(Browser::Firefox)).is_err(), is_refused);
    }
}

fn options(browser: Browser) -> Options {
    Options {
        browser,
        choices: Vec::new(),
        kept_keys: vec!["settings".to_owned()],
        user_switch: false,
        proven: Default::default(),
    }
}

fn small(permissions: &[&str]) -> Package {
    let manifest = json!({
        "manifest_version": 2,
        "permissions": permissions,
        "background": { "scripts": ["own.js"] },
    });
    let page = r#"<script src="own.js"></script>"#;
    Package::from_files([(MANIFEST, &*manifest.to_string()), ("own.js", ""), ("popup.html", page)])
        .unwrap()
}

fn corpus_folder() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus")
}

fn corpus() -> Vec<(String, Package)> {
    let folders = fs::read_dir(corpus_folder()).unwrap().map(|entry| entry.unwrap().path());
    let read = |folder: std::path::PathBuf| {
        (
            folder.display().to_string(),
            Package::read(&folder.join("extension"), Default::default()).unwrap(),
        )
    };
    let extensions: Vec<_> =
        folders.filter(|folder| folder.join("extension").is_dir()).map(read).collect();
    assert!(!extensions.is_empty());
    extensions
}
