//! Guards on extensions that are put together from a seed. `stand-in.mjs` plays the same events to
//! each original and its repair. `GUARD_CASES` and `GUARD_SEED` try more and other ones.

use std::io::Write;
use std::process::{Command, Stdio};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::shapes::{BLOCKS, CONTENT, HANDLERS, RECORDS};
use super::trackers::tracker;
use crate::flow::{Leak, Sinks, analyse};
use crate::package::Package;
use crate::platform::Browser::Firefox;
use crate::repair::guard::Planner;
use crate::repair::guard::proof::Condition;

const CASES: u64 = 400;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

fn recorder(random: &mut fastrand::Rng) -> String {
    let (handler, (record, state)) =
        (random.choice(HANDLERS).unwrap(), random.choice(RECORDS).unwrap());
    let wrap = |body: String, _| random.choice(BLOCKS).unwrap().replace("IT", &body);
    let body = (0..2).fold((*record).to_owned(), wrap);
    let is_shared = handler.contains("//- shared.js");
    let code = if is_shared { (*handler).to_owned() } else { format!("STATE\n{handler}") };
    code.replace("STATE", state).replace("BODY", &body)
}

fn extension(seed: u64) -> Package {
    let mut random = fastrand::Rng::with_seed(seed);
    let code = if seed % 4 == 3 { tracker(&mut random) } else { recorder(&mut random) };
    let is_shared = code.contains("//- shared.js");
    let code = match random.u8(..4) {
        0 if !code.contains("\n(") => code.replace(";\n", "\n"),
        1 if !code.contains("// ") && !is_shared => code.replace('\n', ""),
        _ => code,
    };
    let manifest = json!({
        "manifest_version": 2,
        "background": { "scripts": if is_shared { json!(["shared.js", "background.js"]) } else { json!(["background.js"]) } },
        "content_scripts": [{ "matches": ["<all_urls>"], "js": ["content.js"] }],
        "options_ui": { "page": "options.html" },
    });
    let page = if is_shared {
        r#"<script src="shared.js"></script><script src="options.js"></script>"#
    } else {
        ""
    };
    Package::fixture(&format!(
        "{code}\n//- content.js\n{CONTENT}\n//- options.html\n{page}\n//- manifest.json\n{manifest}"
    ))
}

fn files(package: &Package) -> Value {
    package.paths().map(|path| (path, package.text(path).unwrap())).collect()
}

/// The faults that the stand-in sees, and how many of the extensions are left with no leak.
fn faults(seeds: std::ops::Range<u64>, waived: Option<Condition>) -> (Vec<String>, u64) {
    let repair = |seed| {
        let original = extension(seed);
        let analysis = analyse(&original, Firefox, Sinks::Local);
        let mut planner = Planner::new(&original, Firefox, &analysis);
        planner.waived = waived;
        let guarded = planner.plan(Leak::is_breach).unwrap();
        assert!(analysis.leaks.iter().any(Leak::is_breach), "seed {seed} has no leak");
        let is_closed = guarded.left.is_empty();
        let repaired = files(&guarded.plan.apply(&original).unwrap());
        json!({ "seed": seed, "original": files(&original), "repaired": repaired, "isClosed": is_closed })
    };
    let cases: Vec<_> = seeds.into_par_iter().map(repair).collect();
    let mut node = Command::new("node");
    let node = node
        .arg("src/repair/guard/tests/stand-in.mjs")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut node = node.spawn().unwrap();
    node.stdin.take().unwrap().write_all(json!(cases).to_string().as_bytes()).unwrap();
    let faults = serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap();
    (faults, cases.iter().filter(|it| it["isClosed"] == true).count() as u64)
}

#[test]
fn no_guard_harms_an_extension_or_leaves_what_it_says_is_closed() {
    let (first, count) = (setting("GUARD_SEED", 0), setting("GUARD_CASES", CASES));
    let (faults, closed) = faults(first..first + count, None);
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(5)].join("\n\n")
    );
    assert!(closed * 2 >= count, "only {closed} of {count} are closed");
}

#[test]
fn each_condition_keeps_some_harm_away() {
    use Condition::{KnownCalls, OnlyRecords, OwnCode, Syntax, Witness};
    for condition in [Witness, OnlyRecords, KnownCalls, OwnCode, Syntax] {
        let mut batches =
            (0..CASES).step_by(50).map(|first| faults(first..first + 50, Some(condition)));
        assert!(batches.any(|(faults, _)| !faults.is_empty()), "{condition:?} is not needed");
    }
}
