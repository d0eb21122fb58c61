//! Twin runs, for lasting writes that no marker explains.
//!
//! What a line writes carries private data if it repeats while the private input does, and changes
//! when that changes. A value that never repeats, such as a ciphertext with a random vector, gives
//! itself away by its length, or by not being written once the private phases are left out.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Fact, Facts, Leaf};
use super::observe::{Calls, Write};
use super::play::Period;
use super::revisits::{changed_entries, fixed_hosts};
use super::unexplained::{Line, SMALLEST_HASH, line, unexplained};
use super::{Breach, Settings, Variant};
use crate::Error;
use crate::browser::{Markers, Mode};
use crate::finding::{Evidence, Store};
use crate::package::Package;
use crate::platform::Browser;

/// Random ids differ in length by a character or two.
const TELLING_LENGTH: f64 = 4.0;

/// What a short hash leaves of itself, in quotes and with `#` for each run of digits.
const SHORTEST_SHAPE: usize = 10;

/// A smaller number that never repeats may be a duration in milliseconds.
const SMALLEST_SALTED_HASH: f64 = 16_777_216.0;

/// Chromium's ids count up from a large random number. Two hashes are further apart than this.
const WIDEST_STEP: f64 = 1000.0;

/// How often each input is played where the difference may be chance. A coin flip follows the input
/// in one of 8 trials of two runs each, and in one of 128 of four.
const RUNS_AGAINST_CHANCE: usize = 4;

type Written = Facts<(Line, Period)>;

#[derive(Default)]
pub(super) struct Twins {
    pub(super) breaches: Vec<Breach>,
    /// These need the analysis to have found a flow too: what they write may also be a count, or
    /// a random id.
    pub(super) if_suspected: Vec<Breach>,
    /// The other lines that wrote something new for a private window.
    pub(super) contentless: BTreeSet<Line>,
}

/// How surely a line's writes depend on private input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Proof {
    IfSuspected,
    Sure,
}

/// `first` are the calls of the run as given. Nothing is played if all of them are explained,
/// unless the settings ask for it.
pub(super) fn examine(
    first: &Calls,
    package: &Package,
    settings: &Settings,
    play: &(dyn Fn(Variant) -> Result<Calls, Error> + Sync),
) -> Result<Twins, Error> {
    let markers = &settings.scenario.markers(settings.seed);
    let marked =
        BTreeSet::from_iter(first.writes().filter(|it| it.has_private_marker()).filter_map(line));
    let lasting = |calls: &Calls| -> Vec<Write> {
        let is_open = |it: &&Write| line(it).is_some_and(|line| !marked.contains(&line));
        calls
            .writes()
            .filter(|it| may_last(it, settings.browser) && !it.is_excused())
            .filter(|it| !it.is_setting || it.is_opaque)
            .filter(is_open)
            .cloned()
            .collect()
    };
    let writes = lasting(first);
    let unexplained = unexplained(&writes, package, &settings.scenario, markers);
    let for_private = unexplained.iter().filter(|(_, it)| it.is_for_private);
    let mut twins = Twins {
        contentless: for_private.map(|(line, _)| line.clone()).collect(),
        ..Twins::default()
    };
    let hosts = fixed_hosts(&settings.scenario);
    let is_forced = (settings.forces_twins && writes.iter().any(|it| it.follows_private))
        || !changed_entries(&writes, &hosts).is_empty();
    if !is_forced && !unexplained.values().any(|it| it.may_depend_on_input) {
        return Ok(twins);
    }
    let written = |writes: &[Write]| {
        let mut facts =
            written(writes, |line| settings.forces_twins || unexplained.contains_key(line));
        for (write, fact) in changed_entries(writes, &hosts) {
            let Some(line) = line(write) else { continue };
            facts.add_fact(&(line, write.period), fact);
        }
        facts
    };
    let run = |variant| play(variant).map(|calls| written(&lasting(&calls)));
    let mut given = vec![written(&writes)];
    let mut other = vec![run(Variant::OTHER_INPUT)?];
    let mut found = dependent(&given, &other);
    let unreadable_in = |given: &[Written], other: &[Written]| {
        let mut slots = unreadable(given, other, markers);
        slots.retain(|((line, _), it)| may_hide_private_data((line, &it.path), &writes, markers));
        slots
    };
    let mut unreadable = unreadable_in(&given, &other);
    if !found.is_empty() || !unreadable.is_empty() {
        found = repeat(&mut given, &mut other, &run)?;
        unreadable = unreadable_in(&given, &other);
        unreadable.retain(|((line, _), _)| !found.contains_key(line));
    }
    if !unreadable.is_empty() {
        let without = run(Variant::LEFT_OUT)?;
        for slot in unreadable {
            let longest = |lengths: &[f64]| lengths.last().copied().unwrap_or_default();
            let with = given[0].get(&slot).map_or(0.0, longest);
            let is_shorter = |it| slot.1.leaf == Leaf::Text && with - longest(it) >= TELLING_LENGTH;
            if without.get(&slot).is_none_or(is_shorter) {
                found.insert(slot.0.0, (Proof::IfSuspected, slot.1));
            }
        }
    }

    for (line, (proof, fact)) in found {
        let own = writes.iter().filter(|it| self::line(it).as_ref() == Some(&line));
        // However often it is played, one of many words that a line draws may follow the input.
        let is_drawn = may_be_chance(&fact) && own.clone().any(|it| it.follows_a_draw);
        let is_sure = own.clone().any(|it| it.is_sure) && !is_drawn;
        let proof = if is_sure { proof } else { Proof::IfSuspected };
        if proof == Proof::Sure {
            twins.contentless.remove(&line);
        }
        let list = if proof == Proof::Sure { &mut twins.breaches } else { &mut twins.if_suspected };
        list.push(breach(line, &fact, markers));
    }
    Ok(twins)
}

/// Of a value that never repeats, at this path of what a line writes. Unless a private marker went
/// into a hash or a cipher, it may be a random id, or be made of normal data and a time.
fn may_hide_private_data((of, path): (&Line, &str), writes: &[Write], markers: &Markers) -> bool {
    let own = writes.iter().filter(|it| line(it).as_ref() == Some(of));
    let (later, earlier): (Vec<_>, Vec<_>) = own.partition(|it| it.follows_private);
    if later.iter().any(|it| !it.digested.is_empty()) {
        return later.iter().any(|it| it.digested.contains(&Mode::Private));
    }
    let is_like_it = |fact: &Fact| match &fact.leaf {
        _ if fact.path != path => false,
        Leaf::Plain(shape) => shape.len() >= SHORTEST_SHAPE && markers.first_in(shape).is_none(),
        leaf => *leaf == Leaf::Number,
    };
    let has_checksum = |write: &&Write| {
        let mut facts = Facts::default();
        facts.add(&(), &serde_json::from_str(&write.value).unwrap_or_default(), &|_| false);
        !write.markers.is_empty() && facts.iter().any(|((_, fact), _)| is_like_it(fact))
    };
    !(later.iter().all(|it| it.follows_a_draw) || earlier.iter().any(has_checksum))
}

/// A worker or an offscreen document cannot tell whether its web storage is a private window's.
/// Rules, alarms, menus and settings are saved later, and so may be gone before that.
fn may_last(write: &Write, browser: Browser) -> bool {
    use Store::{Alarms, CacheApi, DynamicRules, Files, IndexedDb, LocalStorage, Menus};
    let is_saved = match write.store {
        LocalStorage | IndexedDb | CacheApi | Files | DynamicRules => true,
        Alarms | Menus | Store::Settings => browser == Browser::Chromium,
        _ => false,
    };
    write.is_sure || (is_saved && !write.is_in_private_context)
}

/// All that comes before the first private window counts as the start.
fn written(writes: &[Write], is_wanted: impl Fn(&Line) -> bool) -> Written {
    let mut facts = Written::default();
    for write in writes {
        let Some(line) = line(write).filter(&is_wanted) else { continue };
        let value = serde_json::from_str(&write.value).unwrap_or_default();
        let period = if write.follows_private { write.period } else { Period::Start };
        facts.add(&(line, period), &value, &|_| false);
    }
    facts
}

/// The lines whose writes are the same in all the runs with one input, and differ between inputs.
///
/// What does so before there is any private input follows the run's own set-up, as the size of the
/// probe's files does.
fn dependent(given: &[Written], other: &[Written]) -> BTreeMap<Line, (Proof, Fact)> {
    let mut found = BTreeMap::<Line, (Proof, Fact)>::new();
    let racing = racing([given, other]);
    let differing = given[0].iter().filter(|&(key, numbers)| {
        let theirs = other[0].get(key);
        theirs != Some(numbers)
            && given.iter().all(|run| run.get(key) == Some(numbers))
            && other.iter().all(|run| run.get(key) == theirs)
    });
    let (early, later): (Vec<_>, Vec<_>) = differing.partition(|(key, _)| key.0.1 == Period::Start);
    for (key, numbers) in later {
        let ((line, _), fact) = key;
        let may_race = fact.leaf == Leaf::Text || may_be_chance(fact);
        let differed_early = early.iter().any(|(((of, _), it), _)| of == line && it == fact);
        if differed_early || (may_race && racing.contains(&(line, fact.field()))) {
            continue;
        }
        let theirs = other[0].get(key);
        let largest = |numbers: &[f64]| numbers.iter().fold(0.0, |most, it| it.abs().max(most));
        let proof = match (&fact.leaf, theirs) {
            (Leaf::Text, Some(theirs))
                if (largest(numbers) - largest(theirs)).abs() < TELLING_LENGTH =>
            {
                continue;
            }
            (Leaf::Text, _) | (_, None) => Proof::Sure,
            (_, Some(theirs)) => {
                let changed =
                    Vec::from_iter(numbers.iter().copied().filter(|it| !theirs.contains(it)));
                if largest(&changed) >= SMALLEST_HASH { Proof::Sure } else { Proof::IfSuspected }
            }
        };
        if found.get(line).is_none_or(|(known, _)| *known < proof) {
            found.insert(line.clone(), (proof, fact.clone()));
        }
    }
    found
}

/// Plays both inputs again, and returns what still follows them.
fn repeat(
    given: &mut Vec<Written>,
    other: &mut Vec<Written>,
    run: &(dyn Fn(Variant) -> Result<Written, Error> + Sync),
) -> Result<BTreeMap<Line, (Proof, Fact)>, Error> {
    loop {
        given.push(run(Variant::AS_GIVEN)?);
        // Mostly this run shows that it was chance, and no other can undo that.
        if !dependent(given, other).is_empty() {
            other.push(run(Variant::OTHER_INPUT)?);
        }
        let found = dependent(given, other);
        if given.len() == RUNS_AGAINST_CHANCE || !found.values().any(|(_, it)| may_be_chance(it)) {
            return Ok(found);
        }
    }
}

/// Whether it may be one of a few values that the line picks from, or that a race decides.
fn may_be_chance(fact: &Fact) -> bool {
    fact.is_of_a_picture() || matches!(&fact.leaf, Leaf::Plain(shape) if !shape.contains('#'))
}

/// The fields in which the runs with one input disagree on a word. A race decides those.
fn racing(runs: [&[Written]; 2]) -> BTreeSet<(&Line, &str)> {
    let unsteady = runs.into_iter().flat_map(|runs| {
        let facts = runs.iter().flat_map(Written::iter).map(|(key, _)| key);
        facts.filter(|key| may_be_chance(&key.1) && runs.iter().any(|it| it.get(key).is_none()))
    });
    unsteady.map(|((line, _), fact)| (line, fact.field())).collect()
}

/// Where each run with the given input has a long text or a large number that no other run has, as
/// a fact about any text or number there. A text with a marker in it can be read.
fn unreadable(
    given: &[Written],
    other: &[Written],
    markers: &Markers,
) -> BTreeSet<((Line, Period), Fact)> {
    let only_in = |run: &Written| {
        let rest = || given.iter().chain(other).filter(|it| !std::ptr::eq(*it, run));
        let own = run.iter().filter_map(|(slot @ (key, fact), numbers)| {
            let theirs = || rest().filter_map(|it| it.get(slot));
            let alike = || run.iter().filter(|((at, it), _)| at.0 == key.0 && it == fact);
            let is_serial = |number: &f64| {
                let mut others = alike().flat_map(|(_, it)| it);
                others.any(|it| it != number && (it - number).abs() < WIDEST_STEP)
            };
            let is_hash = |it: &f64| {
                it.abs() >= SMALLEST_SALTED_HASH
                    && !is_serial(it)
                    && !theirs().any(|theirs| theirs.contains(it))
            };
            let is_cipher = |shape: &str| {
                shape.len() >= SHORTEST_SHAPE
                    && theirs().next().is_none()
                    && markers.first_in(shape).is_none()
            };
            let leaf = match &fact.leaf {
                Leaf::Plain(shape) if is_cipher(shape) => Leaf::Text,
                Leaf::Number if numbers.iter().any(is_hash) => Leaf::Number,
                _ => return None,
            };
            Some((key.clone(), Fact { leaf, path: fact.path.clone() }))
        });
        BTreeSet::from_iter(own.filter(|slot| slot.0.1 != Period::Start && run.get(slot).is_some()))
    };
    given.iter().map(only_in).reduce(|common, more| &common & &more).unwrap_or_default()
}

fn breach((site, store): Line, fact: &Fact, markers: &Markers) -> Breach {
    let evidence = Evidence {
        part: "data".to_owned(),
        marker: markers.blank(&fact.to_string()).chars().take(100).collect(),
        found_in: store.to_string(),
        form: Evidence::BY_TWIN.to_owned(),
        residue: false,
    };
    Breach::new(Some(site), store, vec![evidence])
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use serde_json::json;

    use super::*;
    use crate::browser::Scenario;
    use crate::finding::Place;

    /// `given` is what each run with the given input writes. The others all write "tails".
    fn follows_the_input(given: [&str; RUNS_AGAINST_CHANCE]) -> bool {
        let written = |word: &str| {
            let line = (Place { file: "a.js".to_owned(), line: 1, column: 1 }, Store::StorageLocal);
            let mut facts = Written::default();
            facts.add(&(line, Period::Private(1)), &word.into(), &|_| false);
            facts
        };
        let words = Mutex::new(given.into_iter());
        let run = |variant| match variant == Variant::AS_GIVEN {
            true => Ok(written(words.lock().unwrap().next().unwrap())),
            false => Ok(written("tails")),
        };
        let [mut given, mut other] =
            [Variant::AS_GIVEN, Variant::OTHER_INPUT].map(|it| vec![run(it).unwrap()]);
        !repeat(&mut given, &mut other, &run).unwrap().is_empty()
    }

    /// A run that stores a field for each of some pages.
    fn storing(field: &str, texts: &[&str]) -> Written {
        let line = (Place { file: "a.js".to_owned(), line: 1, column: 1 }, Store::StorageLocal);
        let pages = ["a", "b"].iter().zip(texts).map(|(page, it)| (*page, json!({ field: it })));
        let mut facts = Written::default();
        facts.add(&(line, Period::Normal(2)), &pages.collect(), &|_| false);
        facts
    }

    #[test]
    fn a_word_proves_nothing_in_a_field_that_races_for_another_page() {
        let follows = |second: &str| {
            let given = [["loading", "complete"], ["loading", second]];
            let other = [["complete", "complete"]; 2];
            let [given, other] = [given, other].map(|it| it.map(|it| storing("status", &it)));
            !dependent(&given, &other).is_empty()
        };
        assert!(follows("complete") && !follows("loading"));
    }

    #[test]
    fn a_text_is_unreadable_only_if_it_never_comes_again_and_has_no_marker() {
        let markers = Scenario::default().markers(0);
        let is_unreadable = |texts: [&str; 3]| {
            let runs = texts.map(|it| storing("title", &[it]));
            !unreadable(&runs[..2], &runs[2..], &markers).is_empty()
        };
        assert!(is_unreadable(["qGxTsbLkwpRa", "MnzuVhcYeoKd", "fJiBwXtlSgUm"]));
        assert!(!is_unreadable(["Loading the page", "The whole title", "The whole title"]));
        let titles = ["{host}", "{title}", "{path}"].map(|it| markers.fill(it, 0) + " and more");
        assert!(!is_unreadable(titles.each_ref().map(String::as_str)));
    }

    #[test]
    fn a_large_number_that_counts_up_is_an_id_and_no_hash() {
        let markers = Scenario::default().markers(0);
        let is_unreadable = |step: u32| {
            let line = (Place { file: "a.js".to_owned(), line: 1, column: 1 }, Store::StorageLocal);
            let runs = [300_000_000, 500_000_000, 700_000_000].map(|first| {
                let mut facts = Written::default();
                facts.add(&(line.clone(), Period::Start), &json!(first), &|_| false);
                facts.add(&(line.clone(), Period::Private(1)), &json!(first + step), &|_| false);
                facts
            });
            !unreadable(&runs[..2], &runs[2..], &markers).is_empty()
        };
        assert!(is_unreadable(41_000_000) && !is_unreadable(4));
    }

    #[test]
    fn an_icon_may_be_chance_and_a_hash_is_none() {
        let fact = |path: &str| Fact { path: path.into(), leaf: Leaf::Plain("a#b#".into()) };
        assert!(may_be_chance(&fact(".tabs[].favIconUrl")) && !may_be_chance(&fact(".hash")));
    }

    #[test]
    fn a_word_that_follows_the_input_twice_may_still_be_a_coin() {
        assert!(follows_the_input(["heads", "heads", "heads", "heads"]));
        assert!(!follows_the_input(["heads", "heads", "heads", "tails"]));
    }
}
