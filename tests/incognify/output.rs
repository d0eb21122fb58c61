//! What users see.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Run, Scratch, command, corpus, edited, files, incognify, run};

#[test]
fn text() {
    let inputs = ["visit-log", "guarded-write", "word-count", "far-guard"].map(corpus);
    let run = incognify(&[&"check", &inputs[0], &inputs[1], &inputs[2], &inputs[3]]);
    insta::assert_snapshot!(run.expect(1).stdout);
}

#[test]
fn json() {
    let run = incognify(&[&"check", &corpus("visit-log"), &"--format=json"]);
    insta::assert_snapshot!(run.expect(1).stdout);
}

#[test]
fn markdown() {
    let run = incognify(&[&"check", &corpus("visit-log"), &"--format=markdown"]);
    insta::assert_snapshot!(run.expect(1).stdout);
}

#[test]
fn json_is_as_its_generated_schema_says() {
    let (scratch, input) = (Scratch::new(), corpus("visit-log"));
    incognify(&[&"batch", &input, &"--run=fix", &"--no-browser", &"-o", &scratch.path("out")])
        .expect(0);
    let report =
        incognify(&[&"check", &corpus("word-count"), &"--since", &input, &"--format=json"]).stdout;
    let samples = Path::new("tests/incognify/samples");
    for (format, file) in [
        ("report", scratch.file("report.json", report)),
        ("batch", scratch.path("out/results.jsonl")),
    ] {
        assert_fits_schema(format, &file);
    }
    let wrong = scratch.file(
        "wrong.json",
        fs::read_to_string(samples.join("report-1.json")).unwrap().replace("confirmed", "sure"),
    );
    assert!(validate("report", &wrong).expect(1).stderr.contains("status"));
}

#[track_caller]
pub(crate) fn assert_fits_schema(format: &str, file: &Path) {
    validate(format, file).expect(0);
}

fn validate(format: &str, file: &Path) -> Run {
    let scratch = Scratch::new();
    let schema = scratch.file("schema.json", incognify(&[&"schema", &format]).expect(0).stdout);
    run(Command::new("node").arg("tests/incognify/support/schema.mjs").arg(schema).arg(file))
}

#[test]
fn like_notes_are_one_and_a_long_line_ends_cleanly_with_crlf() {
    let scratch = Scratch::new();
    let notes = "browser.tabs.onCreated.addListener((tab) => browser.notifications.create({ message: tab.url }));\r\n";
    let write = "browser.storage.local.set({ visits });";
    let package = edited(
        "visit-log",
        "background.js",
        write,
        &format!("{}\t{write}\r\n{}", "1;".repeat(200), notes.repeat(5)),
    );
    let text = incognify(&[&"check", &scratch.folder("in", &package)]).expect(1).stdout;
    assert!(text.contains("and 4 more places: ") && !text.contains('\u{FFFD}'), "{text}");
}

#[test]
fn sarif_has_no_accepted_result_and_keeps_the_folder_of_an_absolute_path() {
    let scratch = Scratch::new();
    let mut package = files(&corpus("visit-log"));
    let input = scratch.folder("my src", &package).canonicalize().unwrap();
    let uri = |run: Run| {
        run.json()["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
            ["uri"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let mut check = command(&[&"check", &input, &"--format=sarif"]);
    let elsewhere = uri(run(&mut check));
    assert!(
        elsewhere.starts_with("file:///") && elsewhere.ends_with("/my%20src/background.js"),
        "{elsewhere}"
    );
    assert_eq!(uri(run(check.current_dir(scratch.path("")))), "my%20src/background.js");
    package.insert("incognify.toml".into(), "rules.stored = 'off'".into());
    let sarif =
        incognify(&[&"check", &scratch.folder("off", &package), &"--format=sarif"]).expect(0);
    assert_eq!(sarif.json()["runs"][0]["results"], serde_json::json!([]));
    assert!(sarif.stdout.contains("turns the rule `stored` off"), "{}", sarif.stdout);
}

#[test]
fn a_rule_is_explained_by_its_page_of_the_manual() {
    let run = incognify(&[&"explain", &"stored"]).expect(0);
    assert_eq!(run.stdout, include_str!("../../docs/rules/stored.md"));
}

#[test]
fn sarif_is_valid_and_has_the_path_of_the_data() {
    let inputs = ["word-count", "minified-bundle", "far-guard"].map(corpus);
    let sarif =
        incognify(&[&"check", &inputs[0], &inputs[1], &inputs[2], &"--format=sarif"]).expect(1);
    let scratch = Scratch::new();
    run(Command::new("node")
        .arg("tests/incognify/support/sarif.mjs")
        .arg(scratch.file("a.sarif", &sarif.stdout)))
    .expect(0);
    let steps =
        sarif.json()["runs"][0]["results"][0]["codeFlows"][0]["threadFlows"][0]["locations"]
            .clone();
    let file = |step: &serde_json::Value| {
        step["location"]["physicalLocation"]["artifactLocation"]["uri"].clone()
    };
    let files: Vec<_> = steps.as_array().unwrap().iter().map(file).collect();
    assert_eq!(files.first().unwrap(), "corpus/word-count/extension/content.js");
    assert_eq!(files.last().unwrap(), "corpus/word-count/extension/background.js");
}
