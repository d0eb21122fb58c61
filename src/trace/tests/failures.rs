//! A run that proves nothing is an error, and never a clean result.

use super::*;
use crate::ErrorKind;

#[track_caller]
fn check_error(manifest_fields: &str, settings: &Settings, kind: ErrorKind, expected: &str) {
    let fixture = format!(
        "--- manifest.json\n{{ \"name\": \"x\", \"version\": \"1\", {manifest_fields} }}\n--- broken.js\nthrow new Error('at once');"
    );
    let error = observe(&Subject::new(&package(&fixture)), settings, &|_| {}).unwrap_err();
    assert!(error.to_string().contains(expected), "{error}");
    assert_eq!((error.kind(), error.next_step().is_some()), (kind, true));
}

#[test]
fn a_missing_browser_is_an_error_of_its_own_kind() {
    let settings =
        Settings { executable: Some("/no/such/firefox".into()), ..Settings::new(Browser::Firefox) };
    check_error(r#""manifest_version": 2"#, &settings, ErrorKind::NoBrowser, "/no/such/firefox");
}

#[test]
fn a_browser_that_ends_or_runs_out_of_time_is_an_error() {
    for browser in [Browser::Firefox, Browser::Chromium] {
        let settings = Settings { executable: Some("false".into()), ..Settings::new(browser) };
        check_error(
            r#""manifest_version": 3"#,
            &settings,
            ErrorKind::Browser,
            "ended unexpectedly",
        );
        let settings = Settings { timeout: Duration::ZERO, ..Settings::new(browser) };
        check_error(
            r#""manifest_version": 3"#,
            &settings,
            ErrorKind::Browser,
            "did not finish within 0 s",
        );
    }
}

#[test]
fn an_extension_without_private_access_is_an_error() {
    let fields = r#""manifest_version": 2, "incognito": "not_allowed""#;
    check_error(
        fields,
        &Settings::new(Browser::Firefox),
        ErrorKind::Browser,
        "no access to private windows",
    );
}

#[test]
fn an_extension_that_does_not_load_is_an_error() {
    let fields = r#""manifest_version": 2, "content_scripts": [{ "js": [] }]"#;
    check_error(
        fields,
        &Settings::new(Browser::Firefox),
        ErrorKind::Browser,
        "\"matches\" is required",
    );
    let fields = r#""manifest_version": 3, "background": { "service_worker": "broken.js" }"#;
    check_error(
        fields,
        &Settings::new(Browser::Chromium),
        ErrorKind::Browser,
        "did not start: Error: at once",
    );
}

#[test]
fn a_twin_run_that_hangs_leaves_what_markers_have_shown() {
    let fixture = r#"--- manifest.json
        { "manifest_version": 3, "name": "x", "version": "1", "permissions": ["storage", "tabs"], "background": { "service_worker": "main.js" } }
--- main.js
        chrome.tabs.onUpdated.addListener((id, { status }, { url }) => {
          if (status !== "complete" || !url.includes(".example")) return;
          while (new URL(url).hostname.length > 40);
          chrome.storage.local.set({ url }); // breach: storage.local
          chrome.storage.local.set({ backwards: [...url].reverse().join("-") });
        });"#;
    let settings =
        Settings { timeout: Duration::from_secs(30), ..Settings::new(Browser::Chromium) };
    assert!(check(fixture, &settings, &[]).twin_failure.is_some());
}

#[test]
fn a_step_whose_code_throws_is_named_as_the_cause() {
    let mut settings = Settings::new(Browser::Firefox);
    let step = crate::browser::Step::Evaluate { code: "missing".to_owned() };
    settings.scenario.phases[0].steps.insert(0, step);
    let fields = r#""manifest_version": 2, "background": { "scripts": ["broken.js"] }"#;
    check_error(
        fields,
        &settings,
        ErrorKind::Browser,
        "`evaluate` step threw Error: missing is not defined",
    );
}
