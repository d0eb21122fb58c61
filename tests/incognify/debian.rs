//! Real extensions with guards of their own. A clean verdict counts only if the leak is found once
//! the guard is taken out.

use std::fs;
use std::path::Path;

use crate::support::{Files, Scratch, incognify};

#[test]
fn lightbeam() {
    let guard =
        ("js/capture.js", "async shouldStore(info) {", "async shouldStore(info) { return true;");
    assert_guard_is_what_keeps_it_clean("lightbeam", "js/capture.js", guard);
}

#[test]
fn privacy_badger() {
    let guard = (
        "js/background.js",
        "isLearningEnabled(tab_id) {",
        "isLearningEnabled(tab_id) { return true;",
    );
    assert_guard_is_what_keeps_it_clean("privacy-badger", "js/heuristicblocking.js", guard);
}

#[test]
fn privacy_badgers_baseline_accepts_no_listener_that_saves_through_its_settings() {
    let (scratch, mut package) = (Scratch::new(), read("privacy-badger"));
    let (old, baseline) = (scratch.folder("old", &package), scratch.path("baseline.json"));
    incognify(&[&"check", &old, &"--write-baseline", &baseline]).expect(0);
    let listener = "chrome.tabs.onUpdated.addListener((id, change, tab) => badger.getSettings().setItem('lastUrl', tab.url));";
    package.get_mut("js/background.js").unwrap().extend(listener.bytes());
    let new = scratch.folder("new", &package);
    let added = incognify(&[&"check", &new, &"--baseline", &baseline, &"--format=json"])
        .expect(1)
        .findings();
    assert!(
        added.iter().any(|it| it["source"] == "tabs.onUpdated" && it["trigger"] == "silent"),
        "{added:?}"
    );
}

#[test]
fn form_history_control() {
    let guard = ("content/collectFormData.js", "browser.extension.inIncognitoContext", "false");
    assert_guard_is_what_keeps_it_clean(
        "form-history-control",
        "content/collectFormData.js",
        guard,
    );
}

/// `recorder` is the file in which data from plain browsing starts on its way to the disk.
#[track_caller]
fn assert_guard_is_what_keeps_it_clean(
    name: &str,
    recorder: &str,
    (file, guard, without): (&str, &str, &str),
) {
    let leaks_from_browsing = |package: &Files| {
        let scratch = Scratch::new();
        let findings =
            incognify(&[&"check", &scratch.folder(name, package), &"--format=json"]).findings();
        let mut stored = findings.into_iter().filter(|finding| finding["rule"] == "stored");
        stored.find(|finding| finding["path"][0]["file"] == recorder)
    };
    let mut package = read(name);
    assert_eq!(leaks_from_browsing(&package), None);
    let code = String::from_utf8(package[file].clone()).unwrap();
    assert!(code.contains(guard));
    package.insert(file.to_owned(), code.replace(guard, without).into());
    assert!(leaks_from_browsing(&package).is_some());
}

/// Follows Debian's links, and passes over those to fonts that are not there.
fn read(name: &str) -> Files {
    let folder = Path::new("target/debian/usr/share/webext").join(name);
    assert!(folder.exists(), "`make test` unpacks {}", folder.display());
    let file = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(&folder).ok()?.to_str()?.to_owned();
        Some((path, fs::read(entry.path()).ok()?))
    };
    walkdir::WalkDir::new(&folder).into_iter().flatten().filter_map(file).collect()
}
