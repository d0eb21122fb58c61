//! `batch`: a line for every input, whatever happens to the run.

mod dask;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::support::background::{Background, wait_for};
use crate::support::{Run, Scratch, command, corpus, edited, files, incognify, run};

fn fix_all(inputs: &Path, output: &Path) -> Command {
    command(&[&"batch", &inputs, &"-o", &output, &"--run", &"fix", &"--no-browser"])
}

/// `count` distinct packages, of which every other leaks.
fn many(scratch: &Scratch, count: usize) -> PathBuf {
    for index in 0..count {
        let name = ["visit-log", "sender-guard"][index % 2];
        let package = edited(name, "manifest.json", r#""1.0""#, &format!(r#""1.{index}""#));
        scratch.archive(&format!("in/{index:02}.xpi"), &package);
    }
    scratch.path("in")
}

fn text(output: &Path, name: &str) -> String {
    fs::read_to_string(output.join(name)).unwrap()
}

fn records(output: &Path) -> Vec<Value> {
    text(output, "results.jsonl").lines().map(|line| line.parse().unwrap()).collect()
}

/// Each stored result, with when it was written.
fn stored(output: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let walk = walkdir::WalkDir::new(output.join("store")).into_iter();
    let entries = walk.filter_entry(|entry| entry.file_name() != "unfinished").flatten();
    let results = entries.filter(|entry| entry.file_name() == "result.json");
    results.map(|it| (it.path().to_owned(), it.metadata().unwrap().modified().unwrap())).collect()
}

#[track_caller]
fn assert_work(run: &Run, fresh: usize, reused: usize) {
    let words = format!(": {fresh} run, {reused} found done");
    assert!(run.stderr.contains(&words), "{}", run.stderr);
}

#[track_caller]
fn assert_same(output: &Path, other: &Path) {
    for name in [
        "results.jsonl",
        "results.csv",
        "findings.csv",
        "summary.json",
        "summary.csv",
        "summary.html",
    ] {
        assert_eq!(text(output, name), text(other, name), "{name}");
    }
    assert!(files(&output.join("repaired")) == files(&other.join("repaired")));
}

#[test]
fn every_input_has_a_line_and_counts_in_the_summary() {
    let scratch = Scratch::new();
    let (inputs, output) = (scratch.path("in"), scratch.path("in/out"));
    let leaking = edited("visit-log", "manifest.json", "Visit Log", "=HYPERLINK(1)<img src=x>");
    let leaking = scratch.archive("in/a-leaks.xpi", &leaking);
    scratch.folder("in/b/clean", &files(&corpus("sender-guard")));
    scratch.archive("in/c-no-ending", &files(&corpus("half-guarded")));
    scratch.archive("in/d.zip", &edited("settings-only", "manifest.json", "{", "{{"));
    scratch.archive("in/e.xpi", &edited("visit-log", "background.js", "const visits", "const ("));
    scratch.file("in/f-no-manifest/main.js", "");
    scratch.file("in/notes.txt", "no package");

    let first = run(fix_all(&inputs, &output).args(["--format", "json"])).expect(2);
    let records = records(&output);
    let verdicts: Vec<_> = records.iter().map(|it| it["verdict"].as_str().unwrap()).collect();
    assert_eq!(verdicts, ["repaired", "clean", "repaired", "error", "not-analysed", "error"]);
    assert!(records[3]["error"]["message"].as_str().unwrap().starts_with("manifest.json is not"));
    assert!(first.stderr.contains("no packages: 1."), "{}", first.stderr);

    let tables = &first.json()["tables"];
    let leaks = json!({ "any": 2, "stored": 2, "retained": 0, "confirmed": 0 });
    assert_eq!(tables["leaking"], json!({ "of": 3, "counts": leaks }));
    assert_eq!(tables["not_analysed"]["counts"], json!({ "in-part": 1, "package": 2 }));
    let tests = json!({ "tests": 2, "tests-and-leaks": 1, "no-test-and-leaks": 1 });
    assert_eq!(tables["private_mode"]["counts"], tests);
    assert_eq!(tables["categories"]["counts"]["C1"], 2);
    assert_eq!(tables["repairs"]["counts"]["unverified"], 2);
    assert_eq!(first.stdout, text(&output, "summary.json"));
    assert!(text(&output, "summary.csv").contains("suspected or confirmed\",2,3,66.7,20.8,93.9"));
    assert!(text(&output, "results.csv").contains(",'=HYPERLINK(1)"));
    let page = text(&output, "summary.html");
    assert!(page.contains("=HYPERLINK(1)") && !page.contains("<img"));

    let alone = scratch.path("alone.xpi");
    incognify(&[&"fix", &leaking, &"-o", &alone, &"--no-browser"]).expect(0);
    let repaired = output.join(records[0]["files"]["repaired"].as_str().unwrap());
    assert!(fs::read(repaired).unwrap() == fs::read(alone).unwrap());

    let list =
        scratch.file("list", format!("\u{FEFF}{}\r\n\r\nno/such.xpi\r\n", leaking.display()));
    incognify(&[&"batch", &"--files-from", &list, &"-o", &output]).expect(1);
    assert_eq!(self::records(&output)[1]["error"]["kind"], "io");
}

#[test]
fn of_several_folders_a_suspicion_is_no_leak_and_each_finding_has_a_row() {
    let scratch = Scratch::new();
    let [first, second] = ["first", "second"].map(|name| {
        scratch.archive(&format!("{name}/a.xpi"), &files(&corpus("visit-log")));
        scratch.path(name)
    });
    scratch.archive("second/b.xpi", &edited("visit-log", "manifest.json", r#""1.0""#, r#""2.0""#));
    let output = scratch.path("out");
    let printed = incognify(&[&"batch", &first, &second, &"-o", &output]).expect(1).stdout;
    assert!(!printed.contains("leak") && printed.contains("(43.9–100.0%)  silent"), "{printed}");
    assert!(printed.contains("1 with the content of another, and 1 more with its id"), "{printed}");
    assert!(text(&output, "summary.html").contains("3 of 3 analysed packages are suspected"));
    let rows = text(&output, "findings.csv");
    assert_eq!(
        rows.matches(",silent,suspected,stored,storage.local,visits,address,tabs.onUpdated,")
            .count(),
        3,
        "{rows}"
    );
}

#[test]
fn work_is_keyed_by_content_and_options() {
    let scratch = Scratch::new();
    let (inputs, output) = (many(&scratch, 2), scratch.path("out"));
    let config = scratch.file("config.toml", "");
    let again = || run(fix_all(&inputs, &output).arg("--config").arg(&config)).expect(0);
    assert_work(&again(), 2, 0);
    fs::rename(inputs.join("00.xpi"), inputs.join("renamed.xpi")).unwrap();
    assert_work(&again(), 0, 2);
    scratch.archive("in/01.xpi", &files(&corpus("settings-only")));
    assert_work(&again(), 1, 1);
    scratch.file("config.toml", "[rules]\nstored = 'off'");
    assert_work(&again(), 2, 0);
    assert_eq!(records(&output)[1]["verdict"], "clean");
}

#[test]
fn a_run_that_is_killed_goes_on_and_repeats_nothing() {
    let scratch = Scratch::new();
    let (inputs, output, whole) = (many(&scratch, 24), scratch.path("out"), scratch.path("whole"));
    let driver = Background::start(fix_all(&inputs, &output).args(["--jobs", "1"]));
    wait_for("three results", || (stored(&output).len() >= 3).then_some(()));
    drop(driver);
    let before = stored(&output);
    assert!(!output.join("results.jsonl").exists());

    assert_work(&run(&mut fix_all(&inputs, &output)).expect(0), 24 - before.len(), before.len());
    let after = stored(&output);
    assert!(before.iter().all(|(file, time)| after[file] == *time));
    run(&mut fix_all(&inputs, &whole)).expect(0);
    assert_same(&output, &whole);
}

#[test]
fn a_disk_that_takes_no_more_ends_the_run_and_spoils_no_result() {
    let scratch = Scratch::new();
    let output = scratch.path("out");
    scratch.archive("in/a.xpi", &files(&corpus("sender-guard")));
    scratch.archive("in/b.xpi", &files(&corpus("visit-log")));
    let batch = fix_all(&scratch.path("in"), &output);
    // Writes beyond 4 kB fail, which the second package's page needs.
    let mut cramped = Command::new("bash");
    cramped.args(["-c", r#"trap "" XFSZ; ulimit -f 4; exec "$@" --jobs 1"#, "-"]);
    cramped.arg(batch.get_program()).args(batch.get_args()).env("INCOGNIFY_NO_PATTERNS", "1");
    let stopped = run(&mut cramped).expect(2);
    assert!(stopped.stderr.contains("the same command goes on"), "{}", stopped.stderr);
    assert!(!output.join("results.jsonl").exists());
    assert_work(&run(&mut { batch }).expect(0), 1, 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_package_over_a_limit_costs_one_result_until_the_limit_is_raised() {
    let scratch = Scratch::new();
    let (inputs, output) = (many(&scratch, 1), scratch.path("out"));
    let mut large = files(&corpus("visit-log"));
    large.insert("zeros".into(), vec![0; 200 << 20]);
    scratch.folder("in/large", &large);
    let check =
        |limit: &str| incognify(&[&"batch", &inputs, &"-o", &output, &"--memory-limit", &limit]);
    check("150").expect(1);
    assert_eq!(records(&output)[0]["verdict"], "breach");
    assert_eq!(records(&output)[1]["error"]["kind"], "memory");
    assert_work(&check("150"), 0, 2);
    assert_work(&check("2000"), 1, 1);
    assert_eq!(records(&output)[1]["verdict"], "breach");
}

#[test]
fn merged_shards_equal_one_run() {
    let scratch = Scratch::new();
    let inputs = many(&scratch, 5);
    let [whole, merged, a, b, c] = ["whole", "merged", "a", "b", "c"].map(|it| scratch.path(it));
    run(&mut fix_all(&inputs, &whole)).expect(0);
    for (shard, output) in [("1/3", &a), ("2/3", &b), ("3/3", &c)] {
        run(fix_all(&inputs, output).args(["--shard", shard])).expect(0);
    }
    let refusal = |third: &Path| {
        incognify(&[&"batch", &"--merge", &a, &c, &third, &"-o", &merged]).expect(2).stderr
    };
    assert!(refusal(&c).contains("shard 2/3 is missing"));
    assert!(refusal(&whole).contains("different numbers of shards"));
    incognify(&[&"batch", &"--merge", &c, &a, &b, &"-o", &merged]).expect(0);
    assert_same(&merged, &whole);
}

#[test]
fn browsers_run_the_flagged_packages_and_then_the_rest_on_request() {
    let scratch = Scratch::new();
    let (inputs, output) = (many(&scratch, 3), scratch.path("out"));
    let trace = |selection: &str| {
        let mut batch = command(&[&"batch", &inputs, &"-o", &output, &"--run=trace", &selection]);
        run(batch.arg("--format=json").env_remove("INCOGNIFY_NO_PATTERNS")).expect(1)
    };
    let tables = &trace("--sample=0").json()["tables"];
    let first = records(&output);
    assert_eq!(first[0]["findings"][0]["status"], "confirmed");
    assert_eq!(
        [&first[0]["selected"], &first[1]["browser_run"]],
        [&json!("flagged"), &Value::Null]
    );
    assert_eq!(tables["flagged"]["counts"]["confirmed"], 2);
    assert!(tables["sharing"]["counts"]["2"].as_u64() > Some(0), "{tables:#}");
    let page = text(&output, first[0]["files"]["html"].as_str().unwrap());
    let marker = first[0]["findings"][0]["evidence"][0]["marker"].as_str().unwrap();
    assert!(page.contains(marker) && page.contains("<svg"));

    let all = trace("--all");
    assert_work(&all, 1, 2);
    assert_eq!(all.json()["tables"]["sampled"]["counts"], json!({ "confirmed": 0, "not-seen": 1 }));
}

#[test]
fn a_browser_run_that_fails_leaves_what_the_analysis_found() {
    let scratch = Scratch::new();
    let (inputs, output) = (many(&scratch, 1), scratch.path("out"));
    let missing = scratch.path("no-such-browser");
    incognify(&[&"batch", &inputs, &"-o", &output, &"--run=trace", &"--browser-path", &missing])
        .expect(1);
    let record = &records(&output)[0];
    assert_eq!(record["findings"][0]["status"], "suspected");
    assert_eq!(record["browser_error"]["kind"], "no-browser");
}

#[test]
fn a_package_whose_browser_run_fails_is_not_clean() {
    let scratch = Scratch::new();
    let (input, output) =
        (scratch.archive("in/a.xpi", &files(&corpus("settings-only"))), scratch.path("out"));
    for job in ["--run=trace", "--run=fix"] {
        incognify(&[
            &"batch",
            &input,
            &"-o",
            &output,
            &job,
            &"--all",
            &"--browser-path=/bin/false",
        ])
        .expect(2);
        let record = &records(&output)[0];
        assert_eq!(
            [&record["verdict"], &record["browser_error"]["kind"]],
            ["not-analysed", "browser"]
        );
    }
}

#[test]
fn a_bad_file_of_settings_ends_the_run_at_once() {
    let scratch = Scratch::new();
    let (output, config) = (scratch.path("out"), scratch.file("config.toml", "nonsense"));
    let stopped = run(fix_all(&many(&scratch, 2), &output).arg("--config").arg(config)).expect(2);
    assert!(stopped.stderr.contains("config.toml") && !output.join("results.jsonl").exists());
}

#[test]
fn network_runs_what_may_send_and_sums_up_to_whom() {
    let scratch = Scratch::new();
    let (inputs, output) = (many(&scratch, 1), scratch.path("out"));
    let send =
        r#"fetch("https://stats.example/", { method: "POST", body: new URL(tab.url).host });"#;
    scratch.archive(
        "in/sends.xpi",
        &edited("visit-log", "background.js", "visits.push(tab.url);", send),
    );
    let flags = ["--run=network", "--sample=0", "--format=json"];
    let summary = run(command(&[&"batch", &inputs, &"-o", &output]).args(flags)).expect(1).json();
    let records = records(&output);
    assert_eq!([&records[0]["verdict"], &records[0]["selected"]], [&json!("clean"), &Value::Null]);
    assert_eq!(records[1]["name"], "Visit Log");
    assert_eq!(
        summary["tables"]["leaking"]["counts"],
        json!({ "any": 1, "sent": 1, "confirmed": 1 })
    );
    assert_eq!(summary["tables"]["parameters"]["counts"]["host"], 1);
    assert_eq!(summary["tables"]["destinations"]["counts"], json!({ "stats.example": 1 }));
}
