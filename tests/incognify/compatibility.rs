//! What users have stored with one release opens, whole, in every later one.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::portal::client::Portal;
use crate::support::{Scratch, command, files, incognify, run};

fn sample(name: &str) -> PathBuf {
    Path::new("tests/incognify/samples").join(name)
}

fn json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn lines(file: &Path) -> Vec<Value> {
    fs::read_to_string(file).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

/// Fields may be added, and none may go or change its type. Of a list, the first item tells.
#[track_caller]
fn assert_has_shape(new: &Value, old: &Value, at: &str) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            for (name, old) in old {
                let new = new.get(name).unwrap_or_else(|| panic!("{at}/{name} is gone"));
                assert_has_shape(new, old, &format!("{at}/{name}"));
            }
        }
        (Value::Array(new), Value::Array(old)) if !old.is_empty() => {
            assert!(!new.is_empty(), "{at} is empty");
            assert_has_shape(&new[0], &old[0], &format!("{at}/0"));
        }
        _ => assert_eq!(std::mem::discriminant(new), std::mem::discriminant(old), "{at}"),
    }
}

/// Fields may be added, and none may change its value.
#[track_caller]
fn assert_holds(new: &Value, old: &Value) {
    for (name, old) in old.as_object().unwrap() {
        match old {
            Value::Object(_) => assert_holds(&new[name], old),
            _ => assert_eq!(&new[name], old, "{name}"),
        }
    }
}

#[test]
fn a_report_in_json() {
    let (scratch, old) = (Scratch::new(), json(&sample("report-1.json")));
    let mut fix = command(&[&"fix", &sample("extension"), &"-o", &scratch.path("fixed.xpi")]);
    fix.args(["--no-explore", "--format=json"]).env_remove("INCOGNIFY_NO_PATTERNS");
    let new = run(&mut fix).expect(0).json();
    assert_has_shape(&new, &old, "");
    let old = &old["findings"][1];
    let new =
        new["findings"].as_array().unwrap().iter().find(|it| it["sink_id"] == old["id"]).unwrap();
    for field in ["rule", "status", "file", "line", "column", "store", "category", "repair"] {
        assert_eq!(new[field], old[field], "{field}");
    }
}

#[test]
fn plans() {
    for (plan, added) in [
        ("guard-plan-1.json", "incognify/tabs.js"),
        ("session-plan-1.json", "incognify/session/user-switch.html"),
    ] {
        let scratch = Scratch::new();
        let output = scratch.path("fixed.xpi");
        incognify(&[&"fix", &sample("extension"), &"--plan", &sample(plan), &"-o", &output])
            .expect(0);
        assert!(files(&output).contains_key(added));
        incognify(&[&"check", &output]).expect(0);
    }
}

#[test]
fn a_package_with_an_earlier_session_runtime() {
    let scratch = Scratch::new();
    let [current, upgraded] = ["current.xpi", "upgraded.xpi"].map(|it| scratch.path(it));
    let session = ["--strategy=session", "--user-switch", "--no-browser"];
    run(command(&[&"fix", &sample("extension"), &"-o", &current]).args(session)).expect(0);

    let earlier = sample("session-package-1.xpi");
    let settings = fs::read(sample("session-settings-1.js")).unwrap();
    assert!(files(&earlier)["incognify/session/settings.js"] == settings);
    assert!(
        incognify(&[&"check", &earlier]).expect(1).stdout.contains("run `incognify fix` again")
    );
    incognify(&[&"fix", &earlier, &"--no-browser", &"-o", &upgraded]).expect(0);
    let [mut upgraded, mut current] = [upgraded, current].map(|it| files(&it));
    let [new, old] = [&mut upgraded, &mut current]
        .map(|it| serde_json::from_slice::<Value>(&it.remove("manifest.json").unwrap()).unwrap());
    assert_eq!(new, old);
    assert!(upgraded == current);
}

#[test]
fn a_configuration_and_a_baseline() {
    for (flag, file, accepted) in [
        ("--config", "config-1.toml", 1),
        ("--baseline", "baseline-1.json", 2),
        ("--baseline", "baseline-2.json", 2),
    ] {
        let report =
            incognify(&[&"check", &sample("extension"), &flag, &sample(file), &"--format=json"])
                .json();
        let count = |list: &str| report[list].as_array().unwrap().len();
        assert_eq!([count("accepted"), count("findings")], [accepted, 2 - accepted], "{file}");
    }
}

/// These are read before the browser starts, and a field that is not known is an error.
#[test]
fn a_scenario_canned_answers_and_a_pattern_library() {
    for (job, flag, file) in [
        ("trace", "--scenario", "scenario-1.toml"),
        ("network", "--answers", "answers-1.toml"),
        ("trace", "--patterns", "patterns-1.toml"),
    ] {
        let error = |file: &Path| {
            let arguments = [job, "--browser-path=false", flag];
            run(command(&[]).args(arguments).arg(file).arg(sample("extension"))).expect(2).stderr
        };
        let is_refused = |file: &Path| error(file).contains(file.to_str().unwrap());
        assert!(!is_refused(&sample(file)), "{}", error(&sample(file)));
        let unknown = fs::read_to_string(sample(file)).unwrap() + "unknown = 1\n";
        assert!(is_refused(&Scratch::new().file(file, unknown)));
    }
}

#[test]
fn the_results_of_a_batch() {
    let scratch = Scratch::new();
    let shards =
        ["shard-1", "shard-2"].map(|it| scratch.folder(it, &files(&sample("batch-1").join(it))));
    let old = shards.each_ref().map(|shard| lines(&shard.join("results.jsonl")).remove(0));
    for file in old[0]["files"].as_object().unwrap().values().filter_map(Value::as_str) {
        scratch.file(&format!("shard-1/{file}"), "");
    }
    let output = scratch.path("merged");
    incognify(&[&"batch", &"--merge", &shards[0], &shards[1], &"-o", &output]).expect(2);
    let new = lines(&output.join("results.jsonl"));
    assert_eq!(new.len(), 2);
    new.iter().zip(&old).for_each(|(new, old)| assert_holds(new, old));
    let summary = json(&output.join("summary.json"));
    assert_has_shape(&summary, &json(&shards[0].join("summary.json")), "");
}

#[test]
fn a_portals_database() {
    const JOB: &str = "f2dafeadc262898e8f4d3806b0fb9db8";
    let scratch = Scratch::new();
    scratch.file("data/jobs.sqlite", fs::read(sample("portal-1.sqlite")).unwrap());
    scratch.file(&format!("data/jobs/{JOB}/repaired/a-b1334e4725ba.xpi"), "the package");
    let Portal { client, process: _process } = Portal::start(&scratch, &["--keep=36500d"]);
    let job = client.finished(JOB);
    assert_eq!([&job["name"], &job["result"]["verdict"]], ["a.xpi", "repaired"]);
    assert_eq!(job["result"]["findings"][0]["id"], "bd8912671b33");
    assert_eq!(
        client.get(job["result"]["files"]["repaired"].as_str().unwrap()).body,
        b"the package"
    );
}
