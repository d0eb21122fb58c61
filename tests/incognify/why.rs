//! Looking inside the analysis: `why` and `--verbose`.

use crate::support::{Scratch, incognify};

const CODE: &str = "const seen = new Map();
browser.tabs.onCreated.addListener((tab) => {
  browser.storage.local.set({ last: tab.url });
  if (!tab.incognito) browser.storage.sync.set({ last: tab.url });
  seen.set(tab.id, tab.url);
});
browser.tabs.onRemoved.addListener((id) => seen.delete(id));
function idle(it) {
  localStorage.it = it;
}
";

#[test]
fn each_kind_of_line_has_its_reason() {
    let scratch = Scratch::new();
    let manifest =
        r#"{"manifest_version":2,"name":"A","version":"1","background":{"scripts":["a.js"]}}"#;
    let files = [("manifest.json", manifest), ("a.js", CODE), ("b.js", CODE)];
    let input =
        scratch.folder("a", &files.map(|(path, text)| (path.to_owned(), text.into())).into());
    let why = |place: &str| incognify(&[&"why", &input, &place, &"--ir"]);
    for (place, reasons) in [
        (
            "a.js:3",
            ["writes to storage.local, and is given private data from a.js:2:1", "It is a finding"],
        ),
        ("a.js:4", ["a test has shown to be of a normal window", "It is no finding"]),
        ("a.js:5", ["to a collection that other code empties", "if Not(tab%"]),
        (
            "a.js:9",
            ["a.js:8:1 was not analysed, since nothing was seen to call it", "It is no finding"],
        ),
        ("b.js:3", ["Nothing in the extension loads this file", "It is no finding"]),
    ] {
        let text = why(place).expect(0).stdout;
        assert!(reasons.iter().all(|it| text.contains(it)), "{place}: {text}");
    }
    for (place, cause) in [
        ("a.js:99", "a.js has no line 99"),
        ("c.js:1", "no file c.js"),
        ("a.js", "expected a file and a line"),
    ] {
        assert!(why(place).expect(2).stderr.contains(cause), "{place}");
    }
}

#[test]
fn the_log_has_scripts_and_budgets_and_leaves_the_result_alone() {
    let input = crate::support::corpus("visit-log");
    let [quiet, verbose] = [&["check"][..], &["check", "-vv"]].map(|words| {
        crate::support::run(crate::support::command(&[]).args(words).arg(&input)).expect(1)
    });
    assert_eq!((&quiet.stdout, &*quiet.stderr), (&verbose.stdout, ""));
    for part in ["background.js is loaded", "budget=", "spent on the function at background.js:"] {
        assert!(verbose.stderr.contains(part), "{}", verbose.stderr);
    }
}
