//! Changes to the corpus that keep what it does must keep its findings. `METAMORPHIC_SEED` tries
//! other ones.

use std::collections::BTreeSet;

use fastrand::Rng;
use regex_automata::meta::Regex;

use crate::corpus::names;
use crate::support::{Files, Scratch, corpus, files, incognify};

const ROUNDS: u64 = 3;

const BANNERS: [&str; 3] = [
    "// @license MIT\n",
    "/*! jQuery v3.7.1 | (c) OpenJS Foundation | jquery.org/license */\n",
    "/** @preserve Copyright the authors. Licensed under the Apache License, Version 2.0 */\n",
];

const ENDINGS: [&str; 4] = [".min.js", "-1.2.3.js", ".bundle.js", ".vendor.js"];

fn many(random: &mut Rng, item: impl Fn(usize) -> String) -> String {
    (0..random.usize(100..300)).map(item).collect()
}

fn padded(code: &str, random: &mut Rng) -> String {
    let function = |it| {
        format!("function harmless{it}(a) {{ return [a, {it}].join('{}'); }}\n", "-".repeat(200))
    };
    format!("{code}\n(() => {{\n{}}})();\n", many(random, function))
}

/// Each listener is one of hundreds in a list, which one real listener goes through.
fn among_handlers(code: &str, random: &mut Rng) -> String {
    let call = Regex::new(r"(?:browser|chrome)(?:\.\w+)+\.addListener\(").unwrap();
    let (mut changed, mut end) = (String::new(), 0);
    for found in call.find_iter(code) {
        let event = code[found.range()].trim_end_matches(".addListener(");
        changed += &format!("{}listenAmong({event}, ", &code[end..found.start()]);
        end = found.end();
    }
    let [before, after] = [(); 2].map(|()| many(random, |it| format!("() => {it}, ")));
    format!(
        "{changed}{}\nfunction listenAmong(event, listener, ...filters) {{
           const all = [{before} listener, {after}];
           event.addListener((...given) => {{ for (const it of all) it(...given); }}, ...filters);
         }}\n",
        &code[end..]
    )
}

/// What is stored is one of hundreds of entries in a list.
fn among_entries(code: &str, random: &mut Rng) -> String {
    let [before, after] =
        [(); 2].map(|()| many(random, |it| format!("{{ items: {{ n{it}: {it} }} }}, ")));
    let code = ["browser", "chrome"].iter().fold(code.to_owned(), |code, root| {
        code.replace(&format!("{root}.storage.local.set("), "storeAmong(")
    });
    format!(
        "{code}\nfunction storeAmong(items) {{
           return Promise.all([{before} {{ items }}, {after}].map((it) => chrome.storage.local.set(it.items)));
         }}\n"
    )
}

fn changed(original: &Files, random: &mut Rng) -> Files {
    let (ending, banner) = (random.choice(ENDINGS).unwrap(), random.choice(BANNERS).unwrap());
    let renames = random.bool();
    let change = |(path, bytes): (&String, &Vec<u8>)| {
        let mut text = String::from_utf8(bytes.clone()).unwrap();
        if path.ends_with(".js") {
            for change in [among_handlers, among_entries, padded] {
                text = if random.bool() { change(&text, random) } else { text };
            }
            text.insert_str(0, if random.bool() { banner } else { "" });
        }
        let renamed = |text: &str| match renames {
            true => text.replace(".js\"", &format!("{ending}\"")),
            false => text.to_owned(),
        };
        (renamed(&format!("{path}\"")).replace('"', ""), renamed(&text).into_bytes())
    };
    original.iter().map(change).collect()
}

#[test]
fn no_banner_name_padding_or_crowd_removes_a_finding() {
    let first = std::env::var("METAMORPHIC_SEED").map_or(0, |it| it.parse().unwrap());
    let stores = |files: &Files| {
        let scratch = Scratch::new();
        let run = incognify(&[&"check", &scratch.folder("a", files), &"--format=json"]);
        BTreeSet::from_iter(run.findings().iter().map(|it| it["store"].to_string()))
    };
    let mut losses = Vec::new();
    for name in names() {
        let original = files(&corpus(&name));
        let before = stores(&original);
        for seed in (first..first + ROUNDS).filter(|_| !before.is_empty()) {
            let mut random = Rng::with_seed(
                name.bytes().fold(seed, |sum, it| sum.rotate_left(5) ^ u64::from(it)),
            );
            let after = stores(&changed(&original, &mut random));
            losses.extend(
                (!after.is_superset(&before)).then(|| format!("{name}, seed {seed}: {after:?}")),
            );
        }
    }
    assert!(losses.is_empty(), "{losses:#?}");
}
