//! Code that was built to exhaust the stack, the memory or the analysis. It is named as not
//! analysed, and a leak in another file is still found.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Files, Scratch, capped, incognify};

const LEAK: &str = "browser.tabs.onUpdated.addListener((id, change, tab) => { \
                    browser.storage.local.set({ last: tab.url }); });\n";

/// What stands before and after the core at each level, and about the most levels that are let in.
const NESTINGS: [(&str, &str, usize); 26] = [
    ("(", ")", 1990),
    ("[", "]", 1990),
    ("{", "}", 1990),
    ("f(", ")", 1990),
    ("`${", "}`", 1800),
    ("({ a: ", " })", 860),
    ("(function () { return ", " })()", 660),
    ("(class { m() { return ", " } })", 490),
    ("!", "", 6600),
    ("typeof ", "", 6600),
    ("new ", "", 6600),
    ("a = ", "", 6600),
    ("a => ", "", 3300),
    ("a ? b : ", "", 3300),
    ("if (a) ", "", 3900),
    ("if (a) b, c; else ", "", 2400),
    ("for (;;) ", "", 3900),
    ("do ", "; while (a)", 2400),
    ("", " + a", 19_900),
    ("", " && a", 19_900),
    ("", " ** a", 4900),
    ("", ".a", 19_900),
    ("", "?.a", 4900),
    ("", "()", 9900),
    ("", "``", 19_900),
    ("<!--\n", "", 2000),
];

fn nested(before: &str, after: &str, levels: usize) -> String {
    format!("{}a{}", before.repeat(levels), after.repeat(levels))
}

/// The scripts run in the background, as `0.js`, `1.js` and so on, and then `leak.js` does.
fn package(scratch: &Scratch, scripts: impl IntoIterator<Item = String>) -> PathBuf {
    let named = scripts.into_iter().enumerate().map(|(i, code)| (format!("{i}.js"), code.into()));
    let mut files: Files = named.chain([("leak.js".into(), LEAK.into())]).collect();
    let background = json!({ "scripts": Vec::from_iter(files.keys()) });
    let manifest = json!({ "manifest_version": 2, "background": background });
    files.insert("manifest.json".into(), manifest.to_string().into());
    scratch.folder("package", &files)
}

/// Returns the messages on what was not analysed.
#[track_caller]
fn finds_the_leak(package: &Path, flag: &str) -> Vec<String> {
    let report = capped(&[&"check", &package, &"--format=json", &flag]).expect(1).json();
    let list = |key: &str| report[key].as_array().unwrap().iter();
    assert!(list("findings").any(|finding| finding["file"] == "leak.js"), "{report}");
    list("not_analysed").map(|note: &Value| note["message"].as_str().unwrap().into()).collect()
}

#[test]
fn every_way_to_nest_too_deeply_is_refused() {
    let scratch = Scratch::new();
    let scripts = NESTINGS.map(|(before, after, _)| nested(before, after, 100_000));
    let package = package(&scratch, scripts);
    let messages = finds_the_leak(&package, "--seed=0");
    assert_eq!(messages.len(), NESTINGS.len());
    assert!(messages.iter().all(|it| it.contains("--max-nesting")), "{messages:?}");
    let fix = capped(&[&"fix", &package, &"--no-browser", &"-o", &scratch.path("out.xpi")]);
    assert!(fix.expect(1).stdout.contains("some code was not analysed"));
    fs::write(package.join("leak.js"), "").unwrap();
    capped(&[&"check", &package]).expect(2);
}

#[test]
fn the_stack_holds_the_deepest_that_is_let_in() {
    let scratch = Scratch::new();
    // Each leaks, so that its tree is also walked to place a guard.
    let leaking = |(before, after, levels)| format!("{LEAK}{}", nested(before, after, levels));
    let package = package(&scratch, NESTINGS.map(leaking));
    assert_eq!(finds_the_leak(&package, "--seed=0"), [""; 0]);
}

#[test]
fn a_flag_raises_a_limit_and_batch_passes_it_on() {
    let scratch = Scratch::new();
    let package = package(&scratch, [nested("(", ")", 2500)]);
    assert_eq!(finds_the_leak(&package, "--max-nesting=2400").len(), 1);
    assert_eq!(finds_the_leak(&package, "--max-nesting=2600").len(), 0);

    let out = Scratch::new();
    incognify(&[&"batch", &scratch.path(""), &"-o", &out.path("out"), &"--max-files=2"]).expect(2);
    let results = fs::read_to_string(out.path("out/results.jsonl")).unwrap();
    assert!(results.contains("more than 2 files"), "{results}");
}

#[test]
fn a_long_line_is_analysed_if_it_has_few_tokens() {
    let scratch = Scratch::new();
    let scripts = [
        format!("a = '{}';", "a".repeat(10_000_000)),
        "a = 1;".repeat(300_000),
        format!("a = {}n;", "1".repeat(200_000)),
        " ".repeat(13_000_000),
    ];
    let messages = finds_the_leak(&package(&scratch, scripts), "--max-tokens=1");
    assert_eq!(messages.len(), 3);
    assert!(messages.iter().all(|it| it.contains("--max-tokens")), "{messages:?}");
}

#[test]
fn code_that_blows_up_the_analysis_is_not_covered() {
    let numbered = |count, each: fn(usize) -> String| (0..count).map(each).collect::<String>();
    let copies = numbered(3000, |i| format!("var a{} = {{ ...a{i}, b{i}: 1 }};", i + 1));
    for code in [nested("a[", "] += 1", 100), format!("var a0 = {{}}; {copies}")] {
        let scratch = Scratch::new();
        let package = package(&scratch, [code]);
        assert!(finds_the_leak(&package, "--max-steps=1")[0].contains("not covered"));
        fs::write(package.join("leak.js"), "").unwrap();
        capped(&[&"check", &package, &"--max-steps=1"]).expect(2);
    }
}

#[test]
fn a_chain_of_modules_that_each_export_all_of_the_next_hides_no_leak() {
    let scratch = Scratch::new();
    let link = |i| format!("export * from './{}.js'; export var a{i} = 1;", i + 1);
    let messages = finds_the_leak(&package(&scratch, (0..1000).map(link)), "--max-steps=1");
    assert!(messages.iter().any(|it| it.contains("not covered")), "{messages:?}");
}

#[test]
fn a_flood_of_leaks_is_cut_short() {
    let scratch = Scratch::new();
    let messages = finds_the_leak(&package(&scratch, [LEAK.repeat(2000)]), "--seed=0");
    assert_eq!(messages, ["there are too many leaks to list them all"]);
}

#[test]
fn a_script_of_very_many_lines_is_reported_on() {
    let scratch = Scratch::new();
    let package = package(&scratch, [format!("{LEAK}{}", "\n".repeat(10_000_000))]);
    assert!(capped(&[&"check", &package]).expect(1).stdout.contains("0.js:1:"));
}

#[test]
fn a_long_chain_of_imports_is_followed() {
    let scratch = Scratch::new();
    let package = package(&scratch, ["import './m0.js';".to_owned()]);
    for index in 0..5000 {
        let import = format!("import './m{}.js';", index + 1);
        fs::write(package.join(format!("m{index}.js")), import).unwrap();
    }
    fs::rename(package.join("leak.js"), package.join("m5000.js")).unwrap();
    let run = capped(&[&"check", &package, &"--format=json"]).expect(1);
    assert_eq!(run.findings()[0]["file"], "m5000.js");
}

#[test]
fn the_mozilla_dialect_has_the_same_limits() {
    let scratch = Scratch::new();
    let rdf = r#"<Description about="urn:mozilla:install-manifest" id="a@b"/>"#;
    scratch.file("a/install.rdf", format!("{rdf}{}", "<a>".repeat(60_000)));
    scratch.file("a/deep.xul", "<box>".repeat(100_000));
    let kinds = [("(", ")"), ("function () ", ""), ("let (a = 1) ", ""), ("[", " for (a in b)]")];
    for (index, (before, after)) in kinds.into_iter().enumerate() {
        scratch.file(&format!("a/{index}.js"), nested(before, after, 2100));
    }
    let run =
        capped(&[&"check", &scratch.path("a"), &"--max-tokens=1", &"--format=json"]).expect(2);
    assert_eq!(run.stdout.matches("--max-nesting").count(), kinds.len(), "{}", run.stdout);
}
