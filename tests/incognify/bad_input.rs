//! Bad input gets an error that names the cause, exit code 2, and no output.

use std::fs;
use std::path::Path;

use crate::support::{Scratch, corpus, edited, files, incognify};

#[track_caller]
fn assert_refused(input: &Path, cause: &str) {
    let scratch = Scratch::new();
    let fix = incognify(&[&"fix", &input, &"--no-browser", &"-o", &scratch.path("out.xpi")]);
    for run in [fix.expect(2), incognify(&[&"check", &input]).expect(2)] {
        let said = run.stdout + &run.stderr;
        assert!(said.contains(cause) && said.contains(input.to_str().unwrap()), "{said}");
    }
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 0);
}

#[test]
fn a_truncated_archive() {
    let scratch = Scratch::new();
    let whole = fs::read(scratch.archive("whole.xpi", &files(&corpus("visit-log")))).unwrap();
    assert_refused(&scratch.file("half.xpi", &whole[..whole.len() / 2]), "truncated");
}

#[test]
fn a_missing_manifest() {
    let scratch = Scratch::new();
    assert_refused(
        &scratch.archive("a.xpi", &[("a.js".into(), Vec::new())].into()),
        "no manifest.json",
    );
}

#[test]
fn a_source_folder_that_has_not_been_built() {
    let mut package = files(&corpus("visit-log"));
    package.remove("background.js");
    assert_refused(&Scratch::new().folder("source", &package), "background.js is to be loaded");
}

#[test]
fn a_missing_input() {
    assert_refused(Path::new("no-such.xpi"), "No such file");
}

#[test]
fn a_script_that_does_not_parse_never_passes_as_clean() {
    let scratch = Scratch::new();
    let mut broken = files(&corpus("far-guard"));
    broken
        .iter_mut()
        .filter(|(path, _)| path.ends_with(".js"))
        .for_each(|(_, code)| code.extend(b"\nif ("));
    assert_refused(&scratch.folder("broken", &broken), "syntax error");
}

#[test]
fn a_broken_script_does_not_hide_a_leak_in_another() {
    let scratch = Scratch::new();
    let mut package = edited(
        "visit-log",
        "manifest.json",
        "\"background.js\"",
        "\"broken.js\", \"background.js\"",
    );
    package.insert("broken.js".into(), b"function (".into());
    let report =
        incognify(&[&"check", &scratch.folder("a", &package), &"--format=json"]).expect(1).json();
    assert_eq!(report["findings"][0]["file"], "background.js");
    assert_eq!(report["not_analysed"][0]["file"], "broken.js");
}

#[test]
fn one_bad_input_does_not_stop_the_others() {
    let run =
        incognify(&[&"check", &"no-such.xpi", &corpus("visit-log"), &"--format=json"]).expect(2);
    assert_eq!(run.findings().len(), 1);
}

#[test]
fn control_characters_from_a_package_do_not_reach_the_terminal() {
    let scratch = Scratch::new();
    let package =
        edited("visit-log", "background.js", "visits.push(", "/* \x1b[2J */ visits.push(");
    let run = incognify(&[&"check", &scratch.folder("\x1b[2J", &package)]).expect(1);
    assert!(!run.stdout.contains('\x1b'));
}
