//! Differential tests: what an extension sends, found by changing what it can see.
//!
//! The method is that of Privacy Oracle (Jung and others, 2008). The extension is a black box. One
//! scenario is played several times, and bytes that repeat while an input does, and change when it
//! changes, carry that input in whatever disguise. `docs/network.md` has the details.

mod align;
mod captures;
mod compare;
mod decode;
mod experiment;
mod flow;
mod har;
mod identifier;
mod inputs;
mod known;
mod laboratory;
mod leak;
mod own;
mod pairing;
mod parameter;
mod party;
mod private;
mod recording;
mod sighting;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::captures::Captures;
pub(crate) use self::captures::compare as compare_captures;
use self::laboratory::Laboratory;
pub use self::leak::Leak;
pub(crate) use self::leak::{Declared, Excerpt, When};
pub(crate) use self::parameter::Class;
use self::party::Parties;
pub(crate) use self::party::Party;
pub(crate) use self::private::{Outflow, private_outflow};
use crate::Error;
use crate::browser::{Answers, Scenario};
use crate::package::Package;
use crate::trace::Settings;

const INCOMPLETE: &str =
    "the extension sent more than is kept of a run, and the rest was not analysed";

/// What all the runs of a test share.
pub(crate) struct Setup<'a> {
    pub(crate) settings: Settings,
    pub(crate) answers: Answers,
    pub(crate) progress: &'a (dyn Fn(&str) + Sync),
}

/// What a program sends, and what that gives away.
#[derive(Debug)]
pub struct Traffic {
    pub(crate) input: PathBuf,
    /// `None` for captures.
    pub(crate) browser_version: Option<String>,
    pub(crate) runs: usize,
    pub(crate) leaks: Vec<Leak>,
    /// All that got anything in the first run, leak or not.
    pub(crate) destinations: Vec<Destination>,
    pub(crate) notes: Vec<String>,
    pub(crate) is_incomplete: bool,
    /// The files that the call sites point into.
    pub(crate) sources: Option<Package>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Destination {
    pub(crate) site: String,
    pub(crate) messages: usize,
}

impl Traffic {
    /// The package, or the first capture.
    pub fn input(&self) -> &Path {
        &self.input
    }

    /// One for each parameter, destination and form.
    pub fn leaks(&self) -> &[Leak] {
        &self.leaks
    }

    /// The categories of `data_collection_permissions` that are sent and not declared.
    pub(crate) fn undeclared(&self) -> BTreeSet<&'static str> {
        let undeclared = self.leaks.iter().filter(|leak| leak.declared == Some(Declared::No));
        undeclared.filter_map(|leak| leak.category).collect()
    }

    /// `sites` has the site of each message of the first run.
    fn new(sites: impl Iterator<Item = String>) -> Self {
        let mut messages = BTreeMap::<_, usize>::new();
        sites.for_each(|site| *messages.entry(site).or_default() += 1);
        Self {
            input: PathBuf::new(),
            browser_version: None,
            runs: 0,
            leaks: Vec::new(),
            destinations: messages
                .into_iter()
                .map(|(site, messages)| Destination { site, messages })
                .collect(),
            notes: Vec::new(),
            is_incomplete: false,
            sources: None,
        }
    }
}

/// The built-in scenario for traffic, which has a form for personal data and is short.
pub(crate) fn scenario() -> Scenario {
    Scenario::parse("built in", include_str!("scenario.toml")).expect("a test parses this file")
}

/// `first_party` names hosts of the maker's that the manifest does not.
pub(crate) fn examine(
    package: &Package,
    setup: &Setup,
    first_party: &[String],
) -> Result<Traffic, Error> {
    examine_in(Laboratory::in_browser(package, setup), package, first_party)
}

fn examine_in(
    mut laboratory: Laboratory,
    package: &Package,
    first_party: &[String],
) -> Result<Traffic, Error> {
    let results = experiment::conduct(&mut laboratory)?;
    let (first, markers) = (&results.first.recording, &laboratory.inputs.markers);
    let mut parties = Parties::of(package.manifest());
    parties.extend(first_party);
    // A site that the user visits is no stranger to the visit.
    for (index, phase) in laboratory.scenario.phases.iter().enumerate() {
        for url in phase.steps.iter().filter_map(|step| Some(markers.fill(step.url()?, index))) {
            parties.extend([own::starred(flow::host_and_path(&url).0, markers), url]);
        }
    }
    let mut traffic =
        Traffic::new(first.flows.iter().map(|flow| own::starred(&flow.site, markers)));
    if let Some(second) = &results.second {
        traffic.leaks = leak::leaks(&results.sightings, first, second, &parties);
    }
    traffic.leaks.iter_mut().for_each(|leak| leak.look_up_in(package.manifest()));
    traffic.notes.extend(laboratory.notes);
    traffic.notes.extend(laboratory.is_incomplete.then(|| INCOMPLETE.to_owned()));
    Ok(Traffic {
        browser_version: Some(results.first.watched.browser_version),
        runs: laboratory.runs,
        is_incomplete: laboratory.is_incomplete,
        sources: Some(package.clone()),
        ..traffic
    })
}

#[cfg(test)]
mod tests;
