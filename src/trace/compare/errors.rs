//! Which errors a patch has brought.

use std::collections::BTreeMap;

use crate::trace::observe::Log;

/// What browsers say when a page or tab goes away while a call is under way. Whether that happens
/// is a matter of timing, so it shows nothing about a patch.
const RACES: &[&str] = &[
    "Receiving end does not exist",
    "context unloaded",
    "while context is inactive",
    "Actor 'Conduits' destroyed",
    "Message manager disconnected",
    "closed before a response was received",
    "listener went out of scope",
    "Invalid tab ID",
    "Invalid window ID",
    "No window with id",
    "No tab with id",
    "can't access dead object",
];

/// What browsers put in front of an error. A session's runtime passes some on later than they do.
const ROUTES: [&str; 3] =
    ["Unchecked lastError value: ", "Unchecked runtime.lastError: ", "Error: "];

/// The errors that are in all of `patched`, and in none of `original`.
pub(in crate::trace) fn new_errors<'l>(original: &[&Log], patched: &[&'l Log]) -> Vec<&'l String> {
    let has = |log: &&Log, error: &str| log.errors.iter().any(|it| gist(it) == gist(error));
    let first: BTreeMap<_, _> = patched[0].errors.iter().map(|it| (gist(it), it)).collect();
    let is_new = |error: &&String| {
        !RACES.iter().any(|race| error.contains(race))
            && patched.iter().all(|log| has(log, error))
            && !original.iter().any(|log| has(log, error))
    };
    first.into_values().filter(is_new).collect()
}

/// An error without what differs from run to run: lines, tab ids and times, and which property a
/// value that was not ready yet happened to be asked for.
fn gist(error: &str) -> String {
    let without_property =
        error.split_once("can't access property \"").and_then(|(_, rest)| rest.split_once('"'));
    let error = without_property.map_or(error, |(_, cause)| cause);
    let error = ROUTES.iter().fold(error, |rest, it| rest.trim_start_matches(it));
    error.replace(|character: char| character.is_ascii_digit(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_not_new_for_coming_by_another_route() {
        let log = |error: &str| Log { errors: [error.to_owned()].into(), ..Log::default() };
        let original = log("Error: Incorrect argument types");
        let count = |error| new_errors(&[&original], &[&log(error)]).len();
        assert_eq!(count("Unchecked lastError value: Error: Incorrect argument types"), 0);
        assert_eq!(count("Unchecked lastError value: Error: Missing host permission"), 1);
    }
}
