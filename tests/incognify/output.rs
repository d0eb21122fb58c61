//! What users see.

use std::process::Command;

use crate::support::{Scratch, corpus, incognify, run};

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
