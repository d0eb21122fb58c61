//! The platform table is complete: it has a row for all that the installed browsers have.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;

use serde_json::{Value, json};

use super::session::Run;
use crate::browser::{Mode, locate};
use crate::package::{MANIFEST, Package};
use crate::platform::Browser;
use crate::platform::table::{self, InPrivate, manifest};
use crate::repair::session::tests::adapted_by_runtime;

#[test]
fn it_has_all_of_the_schemas_of_firefox() {
    let schemas = firefox_schemas();
    let mut paths = BTreeSet::new();
    for schema in &schemas {
        let name = schema["namespace"].as_str().unwrap();
        let is_source =
            |it: &&Value| it["namespace"] == name || it["namespace"] == schema["$import"];
        for source in schemas.iter().filter(is_source) {
            add_members(name, source, &schemas, &mut paths);
        }
    }
    assert!(
        paths.contains("privacy.network.httpsOnlyMode.set")
            && paths.contains("contextMenus.create")
    );
    assert_rows_for(&paths, Browser::Firefox);
}

#[test]
fn it_has_every_key_of_firefoxs_manifests_that_loads_code() {
    const LOAD_NO_CODE: &str = "applications author browser_specific_settings commands content_security_policy \
        declarative_net_request default_locale description developer granted_host_permissions hidden homepage_url \
        host_permissions icons incognito install_origins l10n_resources manifest_version minimum_chrome_version \
        minimum_opera_version name omnibox optional_host_permissions optional_permissions permissions \
        protocol_handlers short_name theme_experiment version";
    let schemas = firefox_schemas();
    let types =
        schemas.iter().filter(|it| it["namespace"] == "manifest").flat_map(|it| list(&it["types"]));
    let is_manifest = |it: &&Value| {
        ["id", "$extend"]
            .iter()
            .any(|key| it[key] == "WebExtensionManifest" || it[key] == "ManifestBase")
    };
    let keys = Vec::from_iter(
        types.filter(is_manifest).flat_map(|it| it["properties"].as_object().unwrap().keys()),
    );
    assert!(keys.len() > 40);
    let has_row =
        |key: &str| manifest::KEYS.iter().any(|(it, _)| it.split('/').nth(1) == Some(key));
    let is_unknown = |key: &&String| !has_row(key) && !LOAD_NO_CODE.split(' ').any(|it| it == *key);
    assert_eq!(
        Vec::from_iter(keys.into_iter().filter(is_unknown)),
        [""; 0],
        "these keys have no row"
    );
}

const PERMISSIONS: &str = "accessibilityFeatures.modify accessibilityFeatures.read activeTab alarms audio \
    background bookmarks browsingData certificateProvider clipboardRead clipboardWrite contentSettings \
    contextMenus cookies debugger declarativeContent declarativeNetRequest declarativeNetRequestFeedback \
    desktopCapture dns documentScan downloads downloads.open downloads.ui enterprise.hardwarePlatform favicon \
    fontSettings gcm geolocation history identity identity.email idle management nativeMessaging notifications \
    offscreen pageCapture power printerProvider privacy processes proxy publicSuffix readingList scripting \
    search sessions sidePanel storage system.cpu system.display system.memory system.network system.storage \
    tabCapture tabGroups tabs topSites tts ttsEngine unlimitedStorage userScripts webAuthenticationProxy \
    webNavigation webRequest webRequestAuthProvider";

#[test]
fn it_has_all_that_chromium_gives_under_every_permission() {
    const MEMBERS: &str = r"(function members(owner, prefix) {
        const names = [];
        for (const name in owner) if (/^[a-z]/.test(name)) names.push(name);
        return names.flatMap((name) => typeof owner[name] === 'object' && owner[name] && !/^on[A-Z]/.test(name)
            ? members(owner[name], `${prefix}${name}.`)
            : [prefix + name]);
    })(chrome, '')";
    let manifest = json!({
        "manifest_version": 3, "name": "All", "version": "1", "host_permissions": ["<all_urls>"],
        "permissions": Vec::from_iter(PERMISSIONS.split(' ')), "background": { "service_worker": "worker.js" },
        "action": {}, "omnibox": { "keyword": "all" }, "commands": { "all": { "description": "All" } },
    });
    let worker =
        "chrome.runtime.onInstalled.addListener(() => chrome.tabs.create({ url: 'page.html' }));";
    let files = [(MANIFEST, &*manifest.to_string()), ("worker.js", worker), ("page.html", "<p>")];
    let mut run = Run::start(Browser::Chromium, &Package::from_files(files).unwrap());
    // A page has members that a worker lacks.
    let paths = run.wait("the worker and the page", |run| {
        let contexts = run.drive(|driver| driver.evaluate_in_extension(MEMBERS));
        let all = contexts.iter().flat_map(list).map(|it| it.as_str().unwrap().to_owned());
        Some(BTreeSet::from_iter(all)).filter(|it| it.contains("extension.getViews"))
    });
    assert!(paths.contains("readingList.addEntry") && paths.len() > 400);
    assert_rows_for(&paths, Browser::Chromium);
}

#[test]
fn what_only_reads_and_is_allowed_answers_in_split_mode_as_it_does_otherwise() {
    let is_allowed = |row: &table::Row| {
        row.kind == table::Kind::Reads && row.in_private(Browser::Chromium) == InPrivate::Allowed
    };
    let paths = Vec::from_iter(table::members().filter(|it| is_allowed(it.1)).map(|it| it.0));
    let calls = format!(
        "Promise.all({}.map(async (path) => {{
            const names = path.split('.'), name = names.pop();
            const owner = names.reduce((it, name) => it?.[name === '*' ? Object.keys(it).find((key) => it[key]?.get) : name], chrome);
            for (const given of [[], [{{}}], [{{ text: '' }}]]) {{
                try {{
                    const answer = Promise.resolve(owner[name](...given)).then(() => '', (error) => error.message);
                    return `${{path}}: ${{await Promise.race([answer, new Promise((done) => setTimeout(done, 5000, ''))])}}`;
                }} catch {{}}
            }}
        }}))",
        json!(paths)
    );
    let manifest = json!({
        "manifest_version": 3, "name": "All", "version": "1", "incognito": "split", "action": {},
        "permissions": Vec::from_iter(PERMISSIONS.split(' ')), "background": { "service_worker": "worker.js" },
    });
    let worker = "chrome.tabs.onCreated.addListener(() => {});";
    let files = [(MANIFEST, &*manifest.to_string()), ("worker.js", worker)];
    let mut run = Run::start(Browser::Chromium, &Package::from_files(files).unwrap());
    run.drive(|driver| driver.use_window(Mode::Private));
    let [one, other] = run.wait("both instances", |run| {
        let answers = run.drive(|driver| driver.evaluate_in_extension(&calls));
        let set = |it: &Value| {
            BTreeSet::from_iter(list(it).filter_map(|it| Some(it.as_str()?.to_owned())))
        };
        <[_; 2]>::try_from(Vec::from_iter(answers.iter().map(set))).ok()
    });
    assert!(one.len() > 25, "{one:?}");
    assert_eq!(Vec::from_iter(one.symmetric_difference(&other)), [""; 0]);
}

/// Where a row says that the runtime keeps a member to private windows, it must adapt that member.
#[track_caller]
fn assert_rows_for(paths: &BTreeSet<String>, browser: Browser) {
    let missing = Vec::from_iter(paths.iter().filter(|it| table::row(it).is_none()));
    assert_eq!(missing, [""; 0], "these members have no row");
    let is_adapted = adapted_by_runtime(browser);
    let is_promised =
        |it: &&String| table::row(it).unwrap().in_private(browser) == InPrivate::ByRuntime;
    let neglected = Vec::from_iter(paths.iter().filter(is_promised).filter(|it| !is_adapted(it)));
    assert_eq!(neglected, [""; 0], "the runtime does nothing about these");
}

fn firefox_schemas() -> Vec<Value> {
    let program = fs::canonicalize(locate(Browser::Firefox, None).unwrap()).unwrap();
    let mut schemas = Vec::new();
    for (archive, folder) in [
        ("omni.ja", "chrome/toolkit/content/extensions/schemas/"),
        ("browser/omni.ja", "chrome/browser/content/browser/schemas/"),
    ] {
        let mut archive =
            zip::ZipArchive::new(File::open(program.with_file_name(archive)).unwrap()).unwrap();
        for index in 0..archive.len() {
            let entry = archive.by_index(index).unwrap();
            if entry.is_file() && entry.name().unwrap().starts_with(folder) {
                let text = io::read_to_string(entry).unwrap();
                let all: Vec<Value> =
                    jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap();
                schemas.extend(all);
            }
        }
    }
    schemas
}

/// `owner` is a namespace, or the type of one of its properties.
fn add_members(path: &str, owner: &Value, schemas: &[Value], paths: &mut BTreeSet<String>) {
    let members = list(&owner["functions"]).chain(list(&owner["events"]));
    let members = members.filter(|it| it["unsupported"].is_null());
    paths.extend(members.map(|it| format!("{path}.{}", it["name"].as_str().unwrap())));
    let properties = owner["properties"].as_object().into_iter().flatten();
    for (name, property) in properties.filter(|(name, _)| name.starts_with(char::is_lowercase)) {
        let id = property["$ref"].as_str().and_then(|it| it.rsplit('.').next());
        let mut types = schemas.iter().flat_map(|it| list(&it["types"]));
        match types.find(|it| id.is_some() && it["id"].as_str() == id) {
            Some(kind) => add_members(&format!("{path}.{name}"), kind, schemas, paths),
            None => drop(paths.insert(format!("{path}.{name}"))),
        }
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
