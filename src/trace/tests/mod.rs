//! Runs in real browsers. A fixture is a package in one text, in which `// breach: STORE` marks
//! each line that must be blamed.

mod failures;
mod session;
mod sinks;
mod table;
mod verification;

use std::time::Duration;

use super::*;
use crate::platform::Browser;

/// Each file of `fixture` begins with a line `--- PATH`.
fn package(fixture: &str) -> Package {
    let files =
        fixture.split("\n--- ").filter_map(|file| file.trim_start_matches("--- ").split_once('\n'));
    Package::from_files(files).unwrap()
}

fn run(fixture: &str, settings: &Settings) -> Observation {
    observe(&Subject::new(&package(fixture)), settings, &|_| {}).unwrap()
}

/// Asserts that exactly the marked lines are blamed, and that exactly the stores in `without_site`
/// have a breach that no line explains.
#[track_caller]
fn check(fixture: &str, settings: &Settings, without_site: &[Store]) -> Observation {
    let package = package(fixture);
    let mut expected: BTreeSet<_> = without_site.iter().map(Store::to_string).collect();
    for path in package.paths() {
        for (number, line) in (1..).zip(package.text(path).unwrap().lines()) {
            expected.extend(
                line.split_once("// breach: ").map(|(_, store)| format!("{path}:{number} {store}")),
            );
        }
    }
    let observation = run(fixture, settings);
    let found = observation.breaches.iter().map(|Breach { site, store, .. }| match site {
        Some(Place { file, line, .. }) => format!("{file}:{line} {store}"),
        None => store.to_string(),
    });
    assert_eq!(
        found.collect::<BTreeSet<_>>(),
        expected,
        "errors: {:?}",
        observation.samples[0].log.errors
    );
    observation
}

/// The distinct values of one field of the evidence against a store.
fn evidence(observation: &Observation, store: Store, field: fn(&Evidence) -> &String) -> Vec<&str> {
    let breaches = observation.breaches.iter().filter(|breach| breach.store == store);
    let values: BTreeSet<_> =
        breaches.flat_map(|breach| &breach.evidence).map(|each| field(each).as_str()).collect();
    values.into_iter().collect()
}
