//! Small extensions on which an analysis easily misses a leak, or finds one that is not there.

use crate::support::{Scratch, incognify};

/// `findings` are as `file:line store`.
#[track_caller]
fn test(name: &str, findings: &[&str]) {
    let scratch = Scratch::new();
    let input = scratch.case(&format!("check/{name}"), &[]);
    let run = incognify(&[&"check", &input, &"--format=json"]).expect(!findings.is_empty() as i32);
    let place = |it: &serde_json::Value| {
        format!("{}:{} {}", it["file"].as_str().unwrap(), it["line"], it["store"].as_str().unwrap())
    };
    assert_eq!(Vec::from_iter(run.findings().iter().map(place)), findings);
}

macro_rules! cases {
    ($($name:ident: $findings:expr),* $(,)?) => {
        $(#[test]
        fn $name() {
            test(&stringify!($name).replace('_', "-"), &$findings);
        })*
    };
}

cases! {
    capped_map: ["background.js:4 memory"],
    constructor_property: ["background.js:3 storage.local"],
    cross_browser_check: ["bg.js:1 storage.local"],
    default_storage_overridden: ["b.js:9 storage.local"],
    dexie_class_fields: ["b.js:9 IndexedDB"],
    drained_queue: [],
    false_alarm: [],
    field_deleted: [],
    image_in_own_page: ["popup.js:4 network cache"],
    key_codes: ["page.js:4 storage.local"],
    legacy_user_data: ["content/overlay.js:6 preferences"],
    log_off_by_default: [],
    miss_element: ["bg.js:1 storage.local"],
    miss_exception: ["bg.js:2 storage.local"],
    miss_page_query: ["panel.js:1 storage.local"],
    miss_page_source_a: ["cs.js:1 storage.local"],
    miss_page_source_b: ["cs.js:1 storage.local"],
    miss_regexp_static: ["bg.js:2 storage.local"],
    miss_subclass: ["bg.js:1 storage.local"],
    miss_tostring: ["bg.js:2 localStorage"],
    page_scripts_a: ["background.js:2 storage.local"],
    page_scripts_b: ["code/background.js:2 storage.local"],
    per_tab_list_deleted: [],
    private_twin: [],
    promisify_location: ["background.js:6 storage.local"],
    proxy_service: ["b.js:1 storage.local"],
    request_sets_cookies: ["background.js:3 cookies"],
    session_reported_as_disk: [],
    sync_reported_as_local: ["b.js:3 storage.sync"],
    tab_table_seeded: [],
    two_backgrounds: ["worker.js:2 storage.local"],
    unrelated_session_remove: ["bg.js:2 memory"],
    unrelated_table_pruned: ["bg.js:2 memory"],
    with_statement: ["background.js:2 storage.local"],
}

#[test]
fn a_package_that_is_not_built_is_not_analysed() {
    for name in ["unbuilt-source-a", "unbuilt-source-b"] {
        let scratch = Scratch::new();
        let input = scratch.case(&format!("check/{name}"), &[]);
        let run = incognify(&[&"check", &input, &"--format=json"]).expect(2);
        assert!(run.json()["not_analysed"].to_string().contains("is not in the package"));
    }
}
