//! Programs that pass a private value through features of the language. Node runs each to learn
//! whether the value arrives. `FLOW_CASES` and `FLOW_SEED` try more and other ones.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use rayon::prelude::*;

use crate::flow::{Sinks, analyse};
use crate::package::Package;
use crate::platform::{Browser, Store};

const CASES: u64 = 1_000;

/// The lines of `features.txt`, by section.
fn sections() -> BTreeMap<&'static str, Vec<&'static str>> {
    let sections = include_str!("features.txt").split("\n\n[").skip(1);
    let lines = |(name, lines): (_, &'static str)| (name, lines.lines().collect());
    sections.map(|it| it.split_once("]\n").unwrap()).map(lines).collect()
}

/// A background in which the address of a tab takes these steps, and is then saved.
fn background(steps: &[String]) -> String {
    let mut top = String::new();
    let mut rest = format!("browser.storage.local.set({{ it: v{} }});", steps.len());
    for (index, step) in steps.iter().enumerate().rev() {
        let step = step.replace('$', &format!("_{index}")).replace(&format!("_{index}{{"), "${");
        let step = step.replace("IN", &format!("v{index}"));
        let (declarations, code) = step.split_once(" ||| ").unwrap_or(("", &step));
        let (before, (value, after)) = code
            .split_once("<<")
            .map(|(before, it)| (before, it.rsplit_once(">>").unwrap()))
            .unwrap();
        top += &format!("{declarations}\n");
        rest = format!("{before}{{ const v{} = {value};\n{rest} }}{after}", index + 1);
        if code.contains("await ") {
            rest = format!("(async () => {{ {rest} }})();");
        }
    }
    format!(
        "{top}browser.tabs.onUpdated.addListener((id, change, tab) => {{ const v0 = tab.url;\n{rest}\n}});"
    )
}

/// The value is boxed, passed on a few times, taken out, and passed on as text.
fn random_steps(seed: u64) -> Vec<String> {
    let (sections, mut random) = (sections(), fastrand::Rng::with_seed(seed));
    let (kinds, boxes): (&[_], _) = match random.u8(..4) {
        0 => (&["any value"], "boxes that cannot be copied"),
        _ => (&["any value", "plain data"], "boxes"),
    };
    let (boxed, unboxed) = random.choice(&sections[boxes]).unwrap().split_once(" ||| ").unwrap();
    let mut pick = |kinds: &[&str], most| {
        let lines = Vec::from_iter(kinds.iter().flat_map(|it| &sections[it]));
        Vec::from_iter(
            (0..random.usize(..=most)).map(|_| random.choice(&lines).unwrap().to_string()),
        )
    };
    let mut steps = [pick(&["text"], 1), vec![format!("<<{boxed}>>")], pick(kinds, 3)].concat();
    // Some boxes are saved whole.
    if !seed.is_multiple_of(4) || boxes != "boxes" {
        steps.push(format!("<<{unboxed}>>"));
        steps.extend(pick(&["text", "plain data", "any value"], 2));
    }
    steps
}

fn arrivals(backgrounds: &[String]) -> Vec<bool> {
    let mut node = Command::new("node");
    node.arg("src/flow/tests/generated/run.mjs").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = node.spawn().unwrap();
    node.stdin.take().unwrap().write_all(&serde_json::to_vec(backgrounds).unwrap()).unwrap();
    serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap()
}

fn is_found(steps: &[String]) -> bool {
    let analysis = analyse(&Package::fixture(&background(steps)), Browser::Firefox, Sinks::Local);
    analysis.leaks.iter().any(|it| it.is_breach() && it.store == Store::StorageLocal)
}

/// Returns the programs in which the value does not arrive.
fn assert_no_miss(programs: &[Vec<String>]) -> Vec<&Vec<String>> {
    let arrivals = arrivals(&Vec::from_iter(programs.iter().map(|it| background(it))));
    let (leaking, others): (Vec<_>, Vec<_>) = programs.iter().zip(arrivals).partition(|it| it.1);
    let missed = leaking.par_iter().filter(|(steps, _)| !is_found(steps));
    let mut misses: Vec<_> = missed.map(|(steps, _)| steps.join("\n    ")).collect();
    misses.sort_by_key(String::len);
    assert!(misses.is_empty(), "{} misses:\n{}", misses.len(), misses.join("\n"));
    others.into_iter().map(|(steps, _)| steps).collect()
}

#[test]
fn each_feature_passes_a_value_on() {
    let features = sections().into_iter().filter(|(name, _)| !name.starts_with("boxes"));
    let programs =
        Vec::from_iter(features.flat_map(|(_, lines)| lines).map(|it| vec![it.to_owned()]));
    let idle = assert_no_miss(&programs);
    assert!(idle.is_empty(), "these pass nothing on: {idle:#?}");
}

#[test]
fn no_value_is_lost_in_a_chain_of_features() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, count) = (setting("FLOW_SEED", 0), setting("FLOW_CASES", CASES));
    let programs = Vec::from_iter((first..first + count).map(random_steps));
    let harmless = assert_no_miss(&programs).len();
    assert!(harmless * 10 < programs.len(), "the value is dropped in {harmless}");
}
