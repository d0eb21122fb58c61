//! A measurement, not a test: the web platform's IndexedDB tests, on the overlay and on Firefox's
//! own IndexedDB. `docs/results.md` has the command.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use serde_json::json;

use super::run::Run;
use crate::browser::Mode;
use crate::package::{MANIFEST, Package};
use crate::platform::Browser;
use crate::repair::session::{Options, apply};

/// So that one browser ends well within its time limit.
const FILES_IN_A_BROWSER: usize = 70;

#[test]
#[ignore = "it needs a copy of the web platform's tests"]
#[expect(clippy::print_stdout, reason = "the list is its result")]
fn indexed_db_platform_tests() {
    let root = PathBuf::from(env::var_os("WPT").expect("WPT names the folder of the tests"));
    let mut files = BTreeMap::new();
    for folder in ["IndexedDB", "IndexedDB/resources", "resources", "common"] {
        for entry in fs::read_dir(root.join(folder)).into_iter().flatten().map(Result::unwrap) {
            let name = format!("{folder}/{}", entry.file_name().display());
            files.extend(fs::read_to_string(entry.path()).ok().map(|text| (name, text)));
        }
    }
    let only = env::var("ONLY").unwrap_or_default();
    let is_test = |it: &&String| it.ends_with(".any.js") && it.contains(&only);
    let tests = Vec::from_iter(files.keys().filter(is_test).cloned());
    let manifest = json!({
        "manifest_version": 2, "name": "Tests", "version": "1", "background": { "page": "page.html" },
        "content_security_policy": "script-src 'self' 'unsafe-eval'",
    });
    files.insert(MANIFEST.to_owned(), manifest.to_string());
    files.insert(
        "page.html".to_owned(),
        r#"<meta charset="utf-8"><script src="runner.js"></script><body>"#.to_owned(),
    );
    files.insert("runner.js".to_owned(), include_str!("fixtures/platform-tests.js").to_owned());
    let package = Package::from_files(files.iter().map(|(path, text)| (&**path, &**text))).unwrap();
    let options = Options {
        browser: Browser::Firefox,
        kept_keys: Vec::new(),
        choices: Vec::new(),
        user_switch: false,
        proven: Default::default(),
    };
    let package = apply(&package, &options).unwrap();

    let (mut passed, mut expected) = (0, 0);
    for some in tests.chunks(FILES_IN_A_BROWSER) {
        let mut run = Run::start(Browser::Firefox, &package);
        run.browse(Mode::Private);
        // The overlay goes first, since it would see the databases of the other.
        let [overlay, own] = [true, false].map(|on_overlay| {
            Vec::from_iter(some.iter().map(|test| {
                let ask = format!("globalThis.resultsOf?.({test:?}, {on_overlay}) ?? null");
                run.wait(test, |run| {
                    run.drive(|it| it.evaluate_in_extension(&ask))
                        .into_iter()
                        .find(|it| it.is_object())
                })
            }))
        });
        for ((test, overlay), own) in some.iter().zip(overlay).zip(own) {
            for (name, _) in own.as_object().unwrap().iter().filter(|(_, it)| *it == "passed") {
                expected += 1;
                match overlay[name].as_str() {
                    Some("passed") => passed += 1,
                    failure => println!("{test}: {name}: {}", failure.unwrap_or("not run")),
                }
            }
        }
    }
    println!(
        "The overlay passes {passed} of the {expected} tests that Firefox's IndexedDB passes, in {} files",
        tests.len()
    );
    assert!(passed * 100 >= expected * 95);
}
