//! The findings of `check`, and their precision and recall against labels. `make accuracy` compares
//! what this prints with a snapshot.
//!
//! `cargo run --release --example accuracy -- LABELS EXTENSIONS`, where LABELS is a file of
//! `docs/labels` and EXTENSIONS has a folder for each extension that it names.
#![allow(clippy::print_stdout, reason = "the result is what it prints")]

#[allow(dead_code, reason = "this example runs no browser")]
mod labels;

use std::collections::BTreeSet;
use std::error::Error;

use incognify::{Finding, Options, Rule};

#[derive(Default)]
struct Score {
    right: usize,
    found: usize,
    labelled: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut sinks, mut extensions) = (Score::default(), Score::default());
    let (mut right_triggers, mut too_mild) = (0, 0);
    for (name, extension) in labels::from_arguments()? {
        let mut options = Options::default();
        options.browser = Some(extension.browser);
        let report = incognify::check(&extension.folder, &options)?;
        let stored = report.findings().iter().filter(|it| it.rule() == Rule::Stored);
        let place_of = |it: &Finding| format!("{}:{}", it.file(), it.line());
        let found: BTreeSet<_> = stored.clone().map(place_of).collect();
        let labelled: BTreeSet<_> = extension.leaks.into_keys().collect();
        found.intersection(&labelled).for_each(|place| println!("found: {name} {place}"));
        found.difference(&labelled).for_each(|place| println!("false alarm: {name} {place}"));
        labelled.difference(&found).for_each(|place| println!("missed: {name} {place}"));
        for (place, wanted) in &extension.triggers {
            let here = stored.clone().filter(|it| place_of(it) == *place);
            match here.map(Finding::trigger).min() {
                Some(worst) if worst == *wanted => right_triggers += 1,
                Some(worst) => {
                    too_mild += usize::from(worst > *wanted);
                    println!("wrong trigger: {name} {place} is {wanted}, not {worst}");
                }
                None => {}
            }
        }
        let retained = report.findings().iter().filter(|it| it.rule() == Rule::Retained);
        let mut retained = Vec::from_iter(retained.map(place_of));
        retained.dedup();
        retained.iter().for_each(|place| println!("retained: {name} {place}"));
        if labels::as_json(&report)?["not_analysed"].get(0).is_some() {
            println!("not analysed: {name}");
        }
        sinks.add(found.intersection(&labelled).count(), found.len(), labelled.len());
        let [found, labelled] = [found, labelled].map(|places| usize::from(!places.is_empty()));
        extensions.add(found.min(labelled), found, labelled);
    }
    println!("triggers: {right_triggers}/{} right, {too_mild} too mild", sinks.right);
    for (unit, Score { right, found, labelled }) in [("sinks", sinks), ("extensions", extensions)] {
        println!("{unit}: precision {right}/{found}, recall {right}/{labelled}");
    }
    Ok(())
}

impl Score {
    fn add(&mut self, right: usize, found: usize, labelled: usize) {
        self.right += right;
        self.found += found;
        self.labelled += labelled;
    }
}
