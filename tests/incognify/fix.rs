//! The forms in which `fix` takes a package and gives one back.

use std::fs;

use crate::support::{Scratch, command, corpus, edited, files, incognify, laws, run};

#[test]
fn a_clean_archive_comes_out_byte_for_byte() {
    let scratch = Scratch::new();
    let mut signed = files(&corpus("far-guard"));
    signed.insert("META-INF/mozilla.rsa".into(), b"signature".into());
    let input = scratch.archive("clean.xpi", &signed);
    let repaired = laws::repair(&input, &["--no-browser"]);
    assert_eq!(fs::read(&repaired.archive).unwrap(), fs::read(input).unwrap());
}

#[test]
fn a_voided_signature_is_dropped_with_advice() {
    let scratch = Scratch::new();
    let mut signed = files(&corpus("visit-log"));
    signed.insert("META-INF/mozilla.rsa".into(), b"signature".into());
    let repaired = laws::repair(&scratch.archive("signed.xpi", &signed), &["--no-browser"]);
    assert!(!files(&repaired.archive).contains_key("META-INF/mozilla.rsa"));
    assert!(repaired.run.stdout.contains("web-ext sign"));
    assert_eq!(repaired.summary()["outcome"], "unverified");
}

#[test]
fn a_folder_and_an_edit_in_place_get_the_same_repair() {
    let scratch = Scratch::new();
    let source = scratch.folder("source", &files(&corpus("host-counter")));
    let archive = laws::repair(&source, &["--no-browser"]);
    incognify(&[&"fix", &source, &"--no-browser", &"-o", &scratch.path("out/")]).expect(0);
    incognify(&[&"fix", &source, &"--no-browser", &"--in-place"]).expect(0);
    assert_eq!(files(&scratch.path("out")), files(&archive.archive));
    assert_eq!(files(&source), files(&archive.archive));
}

#[test]
fn a_diff_is_all_of_standard_output_and_nothing_is_written() {
    let scratch = Scratch::new();
    let output = scratch.path("fixed.xpi");
    let run =
        incognify(&[&"fix", &corpus("visit-log"), &"--no-browser", &"--diff", &"-o", &output]);
    insta::assert_snapshot!(run.expect(0).stdout);
    assert!(!output.exists());
}

#[test]
fn with_no_browser_installed_it_repairs_and_says_how_to_get_one() {
    let scratch = Scratch::new();
    let mut fix = command(&[&"fix", &corpus("visit-log"), &"-o", &scratch.path("fixed.xpi")]);
    let run = run(fix.env("PATH", "")).expect(0);
    assert!(
        run.stdout.contains("repaired, unverified") && run.stdout.contains("firefox-esr"),
        "{}",
        run.stdout
    );
    assert!(scratch.path("fixed.xpi").exists());
}

#[test]
fn auto_takes_a_guard_for_a_record_and_a_session_for_a_feature() {
    for (name, strategy) in [("visit-log", "guard"), ("draft-keeper", "session")] {
        assert_eq!(laws::repair(&corpus(name), &["--no-browser"]).summary()["strategy"], strategy);
    }
}

#[test]
fn a_runtime_that_has_been_tampered_with_does_not_count_until_it_is_put_right() {
    let scratch = Scratch::new();
    let repaired = laws::repair(&corpus("visit-log"), &["--no-browser", "--strategy=session"]);
    let mut tampered = files(&repaired.archive);
    tampered.insert("incognify/session/overlay.js".into(), b"// Added by incognify.".into());
    let tampered = scratch.archive("tampered.xpi", &tampered);
    assert!(incognify(&[&"check", &tampered]).expect(1).stdout.contains("does not count"));
    incognify(&[&"fix", &tampered, &"--no-browser", &"-o", &scratch.path("again.xpi")]).expect(0);
    incognify(&[&"check", &scratch.path("again.xpi")]).expect(0);
}

#[test]
fn a_plan_is_refused_for_a_file_that_has_changed() {
    let scratch = Scratch::new();
    let (plan, output) = (scratch.path("plan.json"), scratch.path("fixed.xpi"));
    incognify(&[&"fix", &corpus("visit-log"), &"--no-browser", &"--save-plan", &plan]).expect(0);
    let changed =
        scratch.folder("changed", &edited("visit-log", "background.js", "visits", "pages"));
    let run = incognify(&[&"fix", &changed, &"--plan", &plan, &"-o", &output]).expect(2);
    assert!(run.stderr.contains("background.js is not the file that the plan was made for"));
    assert!(!output.exists());
}

#[test]
fn the_input_is_never_the_output() {
    let scratch = Scratch::new();
    let input = scratch.archive("input.xpi", &files(&corpus("visit-log")));
    let run = incognify(&[&"fix", &input, &"--no-browser", &"-o", &input]).expect(2);
    assert!(run.stderr.contains("never overwritten"));
}
