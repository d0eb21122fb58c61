//! What the symbolic engine really solves. Instrumented code runs in Node, with the real recorder.

use std::collections::VecDeque;
use std::fs;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Effort;
use super::branch::{Branch, Path, Seen};
use super::episode::{Episode, Texts};
use super::settings::StoredSettings;
use crate::browser::{Markers, Scenario};
use crate::finding::Place;
use crate::package::Package;
use crate::symbolic::{self, Detail, Entry, Instrumented, Shadows};

const MOST_RUNS: usize = 25;

/// Far more than is needed, since the machine may be busy with other tests.
const TIME_LIMIT: Duration = Duration::from_secs(120);

fn package(code: &str) -> Package {
    let manifest = r#"{ "manifest_version": 2, "name": "a", "version": "1" }"#;
    Package::from_files([("manifest.json", manifest), ("a.js", code)]).unwrap()
}

/// What `test(url, title, typed)` returns, and its log.
fn run(script: &Instrumented, arguments: &Value) -> (Value, Vec<Entry>) {
    let program = format!(
        "{recorder}
         const entries = [];
         new ProbeRecorder({{ scope: globalThis, realNow: Date.now, report: (log) => entries.push(...log.entries) }});
         {code}
         const result = test(...{arguments});
         setTimeout(() => console.log(JSON.stringify([result ?? null, entries])));",
        recorder = include_str!("../../rewrites/probe/recorder.js"),
        code = script.package.text("a.js").unwrap(),
    );
    let file = tempfile::Builder::new().suffix(".cjs").tempfile().unwrap();
    fs::write(&file, program).unwrap();
    let output = Command::new("node").arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let (result, entries): (_, Vec<Vec<_>>) = serde_json::from_slice(&output.stdout).unwrap();
    (result, entries.iter().filter_map(|entry| Entry::parse(entry)).collect())
}

/// The first episode for which the body of `test` returns something truthy.
fn search(body: &str, markers: &Markers) -> Option<Episode> {
    let code = format!("function test(url, title, typed) {{ const at = new URL(url); {body} }}");
    let script = symbolic::instrument(&package(&code), Detail::Branches, &[]);
    let (mut branches, mut seen) = (VecDeque::new(), Seen::default());
    let mut episode = Episode::default();
    for _ in 0..MOST_RUNS {
        let texts = [&episode.url(), &episode.texts.title, &episode.texts.typed];
        let (result, entries) = run(&script, &json!(texts.map(|text| markers.fill(text, 1))));
        if result == true {
            return Some(episode);
        }
        let inputs = episode.texts.to_inputs(markers, 1);
        let mut shadows = Shadows::new(inputs.clone());
        Texts::cast_shadows(&mut shadows);
        let tasks = symbolic::decisions(&script.sites, &mut shadows, &[entries]);
        seen.add(&tasks);
        let path = Rc::new(Path { episode, inputs, settings: StoredSettings::default(), tasks });
        for decision in 0..path.tasks[0].len() {
            let branch = Branch { path: Rc::clone(&path), task: 0, decision };
            if seen.is_new(&branch, true) {
                branches.push_front(branch);
            }
        }
        episode = std::iter::from_fn(|| branches.pop_front())
            .find_map(|branch| branch.solve(markers, TIME_LIMIT, &mut Effort::default()))?;
    }
    None
}

/// `kept` are the markers that the solved texts must still have.
#[track_caller]
fn check(body: &str, kept: &str) {
    let episode = search(body, &Scenario::default().markers(0));
    let episode = episode.unwrap_or_else(|| panic!("not solved: {body}"));
    let texts = format!("{} {} {}", episode.url(), episode.texts.title, episode.texts.typed);
    assert!(kept.split(' ').all(|marker| texts.contains(marker)), "{body} gave {texts}");
}

#[test]
fn equality_prefix_suffix_and_substring() {
    check("return at.hostname === 'shop.example'", "//shop.example/{path}?q={query}");
    check("return at.hostname.endsWith('.wiki.example')", "{host} {path}");
    check("return url.startsWith('http://old.example/admin/')", "{path} {query}");
    check("return url.includes('video.example/watch') && !url.includes('www.')", "{host} {path}");
    check("return at.hostname.replace(/^www\\./, '') == 'news.example'", "{path}");
    check("return title.toLowerCase().endsWith(' - inbox')", "{title}");
    check("return `${at.hostname}${at.pathname}`.startsWith('a.example/b')", "{path}");
}

#[test]
fn length_index_and_slices() {
    check("return typed.length > 20 && typed.length % 7 === 3", "{typed}");
    check("const i = typed.indexOf(':'); return i > 2 && typed.slice(i + 1) === 'go'", "{typed}");
    check(
        "return at.pathname.substring(1, 5) === 'user' && typed.charAt(0) === '!'",
        "{path} {typed}",
    );
}

#[test]
fn regular_expressions_and_the_numbers_in_them() {
    check(
        r"const id = Number(/^https:\/\/shop\.example\/orders\/(\d+)/.exec(url)?.[1]);
          return id >= 41000 && id < 41100",
        "{path} {query}",
    );
    check(r"return /^[\w.]+@[a-z]+\.(com|org)$/i.test(typed)", "{typed}");
    check(r"return /^[a-z]{13,256}-(\d{2}){2}$/.test(typed)", "{typed}");
    check(r"return /(^|\.)bank\.example$/.test(at.hostname) && !/\d/.test(url)", "{host}");
}

#[test]
fn parts_of_an_address() {
    check(
        "const [, kind, id] = at.pathname.split('/');
         const inRange = (n) => n > 500 && n < 600;
         return kind === 'issues' && inRange(parseInt(id))",
        "/issues/5 {query}",
    );
    check("return +at.searchParams.get('page') === 12345", "page=12345 {query}");
    check("return at.hash === '#/compose' && at.protocol === 'http:'", "{host} {path} {query}");
}

#[test]
fn a_host_a_path_and_a_parameter_at_once() {
    check(
        r"const ticket = Number(at.searchParams.get('ticket'));
          return at.hostname.endsWith('.helpdesk.org') && /^\/case\/[A-Z]{3}/.test(at.pathname) && ticket > 500",
        "ticket=",
    );
}

#[test]
fn lists_tables_switches_and_messages() {
    check("return ['a.example', 'b.example'].includes(at.hostname)", "{path}");
    check("return { 'c.example': true }[at.hostname]", "{path}");
    check("switch (at.pathname) { case '/a': return false; case '/b': return true }", "{host}");
    check(
        "const message = JSON.parse(JSON.stringify({ word: at.pathname.split('/')[1] }));
         return message.word.startsWith('secret')",
        "{path}",
    );
}

#[test]
fn what_cannot_hold_is_not_solved() {
    let markers = Scenario::default().markers(0);
    assert_eq!(search("return at.hostname === 'no host'", &markers), None);
    assert_eq!(search("return typed.length > 30 && typed.length < 20", &markers), None);
}

#[test]
fn code_built_to_blow_the_solver_up_is_given_up_on() {
    let (markers, episode) = (Scenario::default().markers(0), Episode::default());
    let inputs = episode.texts.to_inputs(&markers, 1);
    for body in [
        "return /^((x|y?){30}){30}!$/.test(typed)".to_owned(),
        "let t = typed; for (let i = 0; i < 5; i++) t = t + t; return t.includes('/')".to_owned(),
        format!("return (typed{}).includes('/')", " + typed".repeat(30)),
    ] {
        let script = package(&format!("function test(typed) {{ {body} }}"));
        let script = symbolic::instrument(&script, Detail::Branches, &[]);
        let (_, entries) = run(&script, &json!([markers.fill("{typed}", 1)]));
        let mut shadows = Shadows::new(inputs.clone());
        Texts::cast_shadows(&mut shadows);
        let last = symbolic::decisions(&script.sites, &mut shadows, &[entries]).remove(0).pop();
        let solution = symbolic::solve(&symbolic::Problem {
            goal: last.unwrap().condition.negated(),
            premises: Vec::new(),
            inputs: &inputs,
            domains: &[],
            markers: &[],
            time_limit: TIME_LIMIT,
        });
        assert_eq!(solution, symbolic::Solution::Unknown, "{body}");
    }
}

#[test]
fn instrumented_code_means_the_same_and_maps_back() {
    let code = r#"function test(a, b) { "use strict"
        const o = { n: 1, list: [], self() { return this === o }, k: "n" }, key = "self"
        o[o.k]++, o.list.length = 0, [o.list.length] = [2]
        for (o[key + 1] of [3]) switch (a, b) { case"b":o.n += +"2" }
        delete o.list[o.n - 3]
        if (!a?.x?.y.includes("z") && b?.includes("b")) o.n *= 2
        return[o[key](), a?.x?.[b].length, new o.list.constructor(o.n).length, typeof c === "undefined", String.raw`\${a + b}`, this, `${a}${o.self1}`]
    }"#;
    let original = package(code);
    let mut script = symbolic::instrument(&original, Detail::Branches, &[]);
    let (result, entries) = run(&script, &json!(["a", "b"]));
    assert!(entries.len() > 10);

    let line = script.package.text("a.js").unwrap().lines().nth(6).unwrap().to_owned();
    let place = |line: &str| Place {
        file: "a.js".into(),
        line: 7,
        column: line.find("raw").unwrap() as u32 + 1,
    };
    assert_eq!(
        script.original_place(&place(&line), &original),
        place(code.lines().nth(6).unwrap())
    );
    let with_values = symbolic::instrument(&original, Detail::Values, &[]);
    assert_eq!(run(&with_values, &json!(["a", "b"])).0, result);
    script.package = original;
    assert_eq!(run(&script, &json!(["a", "b"])).0, result);
}
