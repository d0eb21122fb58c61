//! Differential tests: `network`, `fix --network` and `trace --differential`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, files, incognify, laws};

fn corpus(name: &str) -> PathBuf {
    PathBuf::from(format!("corpus/network/{name}"))
}

/// Each leak as `destination parameter form`.
fn leaks(run: &Run) -> BTreeSet<String> {
    let describe = |leak: &Value| {
        ["destination", "parameter", "form"].map(|key| leak[key].as_str().unwrap()).join(" ")
    };
    run.json()["leaks"].as_array().unwrap().iter().map(describe).collect()
}

fn set<'a>(items: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    items.into_iter().map(str::to_owned).collect()
}

const NAMED_FORMS: [&str; 18] = [
    "api.maker.example search-terms plain",
    "base64.example path base64",
    "sha256.example host SHA-256",
    "sha256.example path SHA-256",
    "sha256.example search-terms SHA-256",
    "header.example email plain",
    "*.lookup.example host plain",
    "socket.example password plain",
    "batch.example title gzip",
    "late.example host plain",
    "beacon.example name plain",
    "beacon.example screen plain",
    // The browser names the page that a beacon comes from.
    "beacon.example host plain",
    "identifier.example install plain",
    // In a header that is added to the requests of pages.
    "www.*.example install plain",
    "system.example language plain",
    "system.example time-zone plain",
    "system.example user-agent plain",
];

#[test]
fn every_form_is_found_in_firefox_with_its_parameter() {
    let run = incognify(&[&"network", &corpus("every-form"), &"--format=json"]).expect(1);
    assert_eq!(leaks(&run), set(NAMED_FORMS.into_iter().chain(["home-made.example host opaque"])));

    let report = run.json();
    let to = |host: &str| {
        report["leaks"].as_array().unwrap().iter().find(|it| it["destination"] == host).unwrap()
    };
    let (search, opaque) = (to("api.maker.example"), to("home-made.example"));
    assert_eq!([&search["party"], &search["declared"]], ["first", "required"]);
    assert_eq!((&search["file"], &search["line"]), (&json!("background.js"), &json!(29)));
    assert_eq!(search["when"], json!(["page-load", "private-window"]));
    assert_eq!((&opaque["party"], &opaque["private"]), (&json!("third"), &json!(true)));
    assert_ne!(opaque["aligned"][0]["bytes"], opaque["aligned"][1]["bytes"]);
    assert_eq!(to("batch.example")["when"], json!(["timer", "private-window"]));
    assert_eq!(to("late.example")["when"], json!(["timer", "after-private"]));
    assert_eq!(to("system.example")["when"], json!(["install"]));
    assert_eq!(to("system.example")["declared"], "optional");
    assert_eq!(to("socket.example")["channel"], "websocket");
    assert_eq!(to("identifier.example")["links_private"], true);
    assert_eq!(report["undeclared"], json!(["authenticationInfo", "personallyIdentifyingInfo"]));
    assert_eq!(report["inputs"][0]["runs"], 8);
}

#[test]
fn forms_that_have_a_name_take_three_runs_in_chromium() {
    let (scratch, mut files) = (Scratch::new(), files(&corpus("every-form")));
    let script = String::from_utf8(files["background.js"].clone()).unwrap();
    let without_hash: Vec<_> = script.lines().filter(|it| !it.contains("home-made")).collect();
    files.insert("background.js".into(), without_hash.join("\n").into());
    let input = scratch.folder("named", &files);
    let run = incognify(&[&"network", &input, &"--browser=chromium", &"--format=json"]).expect(1);
    assert_eq!(leaks(&run), set(NAMED_FORMS));
    assert_eq!(run.json()["inputs"][0]["runs"], 3);
}

#[track_caller]
fn check_harmless(browser: &str, seed: u64) {
    let flags = [format!("--browser={browser}"), format!("--seed={seed}")];
    let run = incognify(&[&"network", &corpus("harmless"), &flags[0], &flags[1], &"--format=json"]);
    let report = run.expect(0).json();
    let sites =
        report["destinations"].as_array().unwrap().iter().map(|it| it["site"].as_str().unwrap());
    let expected =
        ["clock.example", "coin.example", "counter.example", "nonce.example", "shuffle.example"];
    assert_eq!(set(sites), set(expected));
}

#[test]
fn times_counters_nonces_and_shuffled_fields_are_no_leak() {
    check_harmless("firefox", 0);
}

#[test]
#[ignore = "starts at least thirty browsers"]
fn ten_seeds_raise_no_false_alarm() {
    (1..=10)
        .for_each(|seed| check_harmless(if seed % 2 == 0 { "firefox" } else { "chromium" }, seed));
}

#[test]
fn sends_are_guarded_only_on_request_and_that_is_verified() {
    let input = corpus("visit-stats");
    assert_eq!(incognify(&[&"fix", &input, &"--no-browser", &"--diff"]).expect(0).stdout, "");

    let repaired = laws::repair(&input, &["--network"]);
    let describe = |it: &Value| format!("{} {} {}", it["rule"], it["line"], it["repair"]);
    let findings: Vec<_> = repaired.run.findings().iter().map(describe).collect();
    assert_eq!(findings, [r#""sent" 5 "verified""#, r#""sent" 11 "verified""#]);
    let script = String::from_utf8(files(&repaired.archive)["background.js"].clone()).unwrap();
    assert!(script.contains("if (tab.incognito) return;"), "{script}");
    incognify(&[&"check", &repaired.archive, &"--network"]).expect(0);
}

#[test]
fn a_differential_trace_confirms_a_home_made_hash_and_cipher() {
    let run = incognify(&[&"trace", &corpus("scrambled-log"), &"--differential", &"--format=json"]);
    let describe =
        |it: &Value| format!("{} {} {}", it["line"], it["status"], it["evidence"][0]["form"]);
    let findings: Vec<_> = run.expect(1).findings().iter().map(describe).collect();
    assert_eq!(findings, [r#"6 "confirmed" "opaque""#, r#"7 "confirmed" "opaque""#]);
}

/// What a mail program sends when `user` signs in. `run` decides times, nonces and order.
fn capture(scratch: &Scratch, user: &str, digest: &str, run: u64) -> String {
    let nonce = format!("{:016x}", fastrand::Rng::with_seed(run).u64(..));
    let get = |url: String| json!({ "request": { "method": "GET", "url": url, "headers": [] } });
    let form = json!([{ "name": "user", "value": user }, { "name": "nonce", "value": nonce }]);
    let mut entries = [
        json!({ "request": { "method": "POST", "url": "https://www.mail.example/in", "postData": { "params": form } } }),
        get(format!("https://ads.example/pixel?t={}&n={digest}", 1_700_000_000 + run * 4321)),
        get("https://cdn.example/corner_upper_left.png".into()),
        get("https://cdn.example/corner_lower_right.png".into()),
    ];
    entries[2]["_webSocketMessages"] = json!([{ "type": "error", "opcode": -1, "data": "HALF" }]);
    entries[1..].rotate_left(run as usize / 2);
    let har = format!("\u{FEFF}{}", json!({ "log": { "entries": entries } }));
    // Chrome cuts a long text off, also in the middle of a surrogate pair.
    scratch.file(&format!("{run}.har"), har.replace("HALF", r"\ud83d")).display().to_string()
}

#[test]
fn captures_are_compared_with_no_browser() {
    const MD5_OF_PRIVACY: &str = "21cec257feb15bcc84e0acd5b0773883";
    let scratch = Scratch::new();
    let [first, second] = [0, 1].map(|run| capture(&scratch, "privacy", MD5_OF_PRIVACY, run));
    let changed =
        format!("user={}", capture(&scratch, "crapivy", "5a37e0fe61d2b94c77105a37e0fe61d2", 4));
    let run =
        incognify(&[&"network", &"--har", &first, &second, &changed, &"--format=json"]).expect(1);
    assert_eq!(leaks(&run), set(["ads.example user opaque", "www.mail.example user plain"]));
    crate::output::assert_fits_schema("traffic", &scratch.file("traffic.json", &run.stdout));

    let text =
        incognify(&[&"network", &"--har", &first, &second, &changed, &"--value=user=privacy"]);
    insta::assert_snapshot!(text.expect(1).stdout.replace(&first, "first.har"));

    let reordered = capture(&scratch, "privacy", MD5_OF_PRIVACY, 2);
    incognify(&[&"network", &"--har", &first, &second, &reordered]).expect(0);
}

#[test]
fn bad_captures_and_answers_are_named() {
    let scratch = Scratch::new();
    let good = capture(&scratch, "privacy", "", 0);
    let error = |arguments: &[&dyn AsRef<std::ffi::OsStr>]| incognify(arguments).expect(2).stderr;
    assert!(
        error(&[&"network", &"--har", &good, &good]).contains("two captures with the same input")
    );
    for (text, cause) in
        [("{\"log\":", "not a HAR file"), (r#"{"log":{"entries":[]}}"#, "no request")]
    {
        let message = error(&[&"network", &"--har", &good, &good, &scratch.file("bad.har", text)]);
        assert!(message.contains("bad.har") && message.contains(cause), "{message}");
    }
    let answers = scratch.file("answers.toml", "version = 1\n[[answer]]\nbody = 'x'");
    let message = error(&[&"network", &corpus("harmless"), &"--answers", &answers]);
    assert!(message.contains("answers.toml") && message.contains("answer 1: `url`"), "{message}");
}
