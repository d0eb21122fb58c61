//! Configuration, comments and baselines.

use crate::support::{Files, Run, Scratch, corpus, edited, files, incognify};

fn with_config(config: &str) -> Files {
    let mut package = files(&corpus("visit-log"));
    package.insert("incognify.toml".into(), config.into());
    package
}

fn with_comment(comment: &str) -> Files {
    edited(
        "visit-log",
        "background.js",
        "  browser.storage.local.set",
        &format!("  {comment}\n  browser.storage.local.set"),
    )
}

fn check_folder(package: &Files) -> Run {
    incognify(&[&"check", &Scratch::new().folder("source", package)])
}

#[test]
fn each_way_of_ignoring_counts_in_a_folder_and_not_in_an_archive() {
    let id =
        incognify(&[&"check", &corpus("visit-log"), &"--format=json"]).findings()[0]["id"].clone();
    for package in [
        with_config("\u{FEFF}[rules]\r\nstored = \"off\"\r\n"),
        with_config("ignore = [\"./back*.js\"]"),
        with_config(&format!("version = 1\n[[accept]]\nid = {id}\nreason = \"on purpose\"")),
        with_comment("// incognify-ignore: on purpose"),
    ] {
        let scratch = Scratch::new();
        let (folder, archive) =
            (scratch.folder("source", &package), scratch.archive("a.xpi", &package));
        let run = incognify(&[&"check", &folder]).expect(0);
        assert!(
            run.stdout.contains("1 accepted") && !run.stdout.contains("stale"),
            "{}",
            run.stdout
        );
        incognify(&[&"check", &folder, &"--no-ignores"]).expect(1);
        incognify(&[&"check", &archive]).expect(1);
        incognify(&[&"check", &archive, &"--trust-archive"]).expect(0);
        assert_eq!(incognify(&[&"fix", &folder, &"--no-browser", &"--diff"]).expect(0).stdout, "");
    }
}

#[test]
fn a_comment_needs_a_reason() {
    assert!(
        check_folder(&with_comment("// incognify-ignore"))
            .expect(1)
            .stdout
            .contains("without a reason")
    );
}

#[test]
fn stale_entries_are_named() {
    let run = check_folder(&with_config("[[accept]]\nid = \"0123\"\nreason = \"gone\"")).expect(1);
    assert!(run.stdout.contains("stale: the configuration accepts finding 0123"));
    let run = check_folder(&edited(
        "visit-log",
        "background.js",
        "visits.push(",
        "/* incognify-ignore: x */ visits.push(",
    ));
    assert!(run.expect(1).stdout.contains("stale: this comment"));
}

#[test]
fn a_bad_configuration_is_refused_with_its_cause() {
    for (config, cause) in [
        ("[rules]\nstord = \"off\"", "stord"),
        ("[[accept]]\nid = \"0123\"\nreason = \" \"", "no reason"),
        ("version = 2\nnew = true", "version 2"),
    ] {
        let run = check_folder(&with_config(config)).expect(2);
        assert!(
            run.stderr.contains("incognify.toml") && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn a_baseline_survives_moved_lines_and_goes_stale_with_its_finding() {
    let scratch = Scratch::new();
    let baseline = scratch.path("baseline.json");
    incognify(&[&"check", &corpus("visit-log"), &"--write-baseline", &baseline]).expect(0);
    let moved = scratch.folder("moved", &with_comment("\n\n"));
    incognify(&[&"check", &moved, &"--baseline", &baseline]).expect(0);
    let other = incognify(&[&"check", &corpus("last-read"), &"--baseline", &baseline]).expect(1);
    assert!(other.stdout.contains("stale: the baseline"));
}

#[test]
fn a_source_folder_is_packed_as_web_ext_packs_it() {
    let scratch = Scratch::new();
    let mut package = files(&corpus("far-guard"));
    let shipped = package.clone();
    for path in [".env", ".git/config", "node_modules/a/index.js", "web-ext-artifacts/old.zip"] {
        package.insert(path.into(), b"(".into());
    }
    incognify(&[
        &"fix",
        &scratch.folder("source", &package),
        &"--no-browser",
        &"-o",
        &scratch.path("a.xpi"),
    ])
    .expect(0);
    assert_eq!(files(&scratch.path("a.xpi")), shipped);
}
