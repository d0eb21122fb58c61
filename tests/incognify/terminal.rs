//! A package cannot steer the terminal.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Scratch, command, corpus, files, incognify, run};

/// Conceal, clear the screen by a C1 control, ring, and write from right to left.
const HOSTILE: &str = "\x1b[8m\u{9b}2J\x07\u{202e}";

/// A package with a breach, and `HOSTILE` in its name, a file's name, its manifest and its code.
fn hostile(scratch: &Scratch, extra_script: &str) -> PathBuf {
    let mut package = files(&corpus("visit-log"));
    let code = String::from_utf8(package.remove("background.js").unwrap()).unwrap();
    let code = code.replace("visits.push(", &format!("/* {HOSTILE} */ visits.push("));
    let name = format!("back ground{HOSTILE}.js");
    let mut manifest: serde_json::Value =
        serde_json::from_slice(&package["manifest.json"]).unwrap();
    manifest["name"] = HOSTILE.into();
    manifest["version"] = HOSTILE.into();
    manifest["background"]["scripts"] = [&name, "extra.js"].into();
    package.insert("manifest.json".into(), manifest.to_string().into());
    package.insert(name, code.replace('\n', "\r\n").into());
    package.insert("extra.js".into(), extra_script.into());
    scratch.folder(&format!("corpus/{HOSTILE}"), &package)
}

#[track_caller]
fn assert_harmless(said: &str) {
    let signs = ["\x1b[8m", "\u{9b}", "\x07", "\u{202e}"];
    assert!(!signs.iter().any(|it| said.contains(it)), "{said:?}");
}

#[test]
fn no_output_has_a_packages_control_characters() {
    let scratch = Scratch::new();
    let minified = format!(
        "{} browser.tabs.onUpdated.addListener((i, c, t) => localStorage.setItem('{HOSTILE}', t.url));",
        "0;".repeat(200)
    );
    for extra in [
        &minified,
        &format!("let {HOSTILE}"),
        &format!("import('{HOSTILE}'); /(?{HOSTILE})/; 1 '{HOSTILE}'"),
    ] {
        let input = hostile(&scratch, extra);
        for format in ["text", "json", "sarif", "html"] {
            let mut check =
                command(&[&"check", &input, &input.join("missing"), &"--format", &format]);
            let run = run(check.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR")).expect(2);
            assert!(run.stdout.contains("back") && run.stderr.contains("missing"));
            assert_harmless(&(run.stdout + &run.stderr));
        }
    }
    for format in ["text", "json", "html"] {
        let batch = incognify(&[
            &"batch",
            &scratch.path("corpus"),
            &"-o",
            &scratch.path(HOSTILE),
            &"--format",
            &format,
        ]);
        assert_harmless(&(batch.expect(1).stdout));
    }
    let mut misuse = command(&[&"trace", &"one.xpi", &HOSTILE]);
    assert_harmless(&run(misuse.env("CLICOLOR_FORCE", "1")).expect(2).stderr);
}

#[test]
fn json_spells_them_and_loses_nothing() {
    let scratch = Scratch::new();
    let check = incognify(&[&"check", &hostile(&scratch, ""), &"--format=json"]).expect(1);
    assert_eq!(check.findings()[0]["file"], format!("back ground{HOSTILE}.js"));
}

#[test]
fn a_diff_is_harmless_on_a_terminal_and_applies_from_a_pipe() {
    let scratch = Scratch::new();
    let input = hostile(&scratch, "");
    let mut terminal = Command::new("script");
    terminal.args([
        "--quiet",
        "--return",
        "--command",
        r#""$PROGRAM" fix "$INPUT" --no-browser --diff"#,
    ]);
    terminal.arg(scratch.path("typescript")).env("SHELL", "/bin/sh");
    let shown = run(terminal.env("PROGRAM", env!("CARGO_BIN_EXE_incognify")).env("INPUT", &input))
        .expect(0)
        .stdout;
    assert!(shown.contains("\n   /* \u{fffd}[8m"), "{shown}");
    assert_harmless(&shown);
    assert_diff_applies(&scratch, &input);
}

#[test]
fn a_diff_applies_to_a_file_that_is_not_utf_8() {
    let code = fs::read_to_string(corpus("visit-log").join("background.js")).unwrap();
    let code = code.replace("(tab.url);", "(tab.url); // café");
    let latin_1 = Vec::from_iter(code.chars().map(|it| it as u8));
    let utf_16 = format!("\u{feff}{code}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [latin_1, utf_16] {
        let scratch = Scratch::new();
        let input = scratch.folder("input", &files(&corpus("visit-log")));
        scratch.file("input/background.js", bytes);
        assert_diff_applies(&scratch, &input);
    }
}

fn assert_diff_applies(scratch: &Scratch, input: &Path) {
    let mut diff = command(&[&"fix", &input, &"--no-browser", &"--diff"]);
    let diff = run(diff.stdout(fs::File::create(scratch.path("diff")).unwrap())).expect(0);
    assert_harmless(&diff.stderr);
    incognify(&[&"fix", &input, &"--no-browser", &"-o", &scratch.path("fixed/")]).expect(0);
    run(Command::new("git").arg("apply").arg(scratch.path("diff")).current_dir(input)).expect(0);
    assert_eq!(files(input), files(&scratch.path("fixed")));
}
