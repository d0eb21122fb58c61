//! Holds a patched extension's runs against the original's.
//!
//! A fact is lost if every run of the original has it and no run of the patch does, and the other
//! way round for one that is added. So what varies by itself is learnt from further runs, which
//! are played only while a difference stands. Some are of the original with the private phases
//! left out, since that is what a right patch makes normal windows see.

mod errors;
mod sentences;

use std::collections::BTreeSet;

pub(super) use self::errors::new_errors;
use self::sentences::sentences;
use super::facts::{Fact, Leaf};
use super::observe::{Channel, Experience, Log};
use super::play::Period;
use super::{Loss, Variant};
use crate::Error;
use crate::browser::Markers;

/// The runs that are added while a difference stands: of the original, and of the patch. By the
/// second, the patch has had the pace of the run that leaves the private phases out.
const ROUNDS: [(Variant, Option<Variant>); 9] = [
    (Variant::LEFT_OUT.slow(), None),
    (Variant::AS_GIVEN.slow(), Some(Variant::AS_GIVEN.slow())),
    (Variant::LEFT_OUT, Some(Variant::AS_GIVEN)),
    (Variant::AS_GIVEN, Some(Variant::AS_GIVEN)),
    (Variant::AS_GIVEN, Some(Variant::AS_GIVEN)),
    (Variant::AS_GIVEN.slow(), Some(Variant::AS_GIVEN.slow())),
    (Variant::AS_GIVEN, Some(Variant::AS_GIVEN)),
    (Variant::LEFT_OUT, Some(Variant::AS_GIVEN)),
    (Variant::AS_GIVEN, Some(Variant::AS_GIVEN)),
];

/// So many rounds are enough where no run has differed from another of its kind.
const ROUNDS_IF_STEADY: usize = 2;

/// All the rounds are played only for what may be a race. An even one parts three runs from two
/// once in 16 times, five from four once in 256, and ten from nine once in 262,144.
const ROUNDS_IF_NO_RACE: usize = 4;

/// A larger number is more likely to be a duration or a size.
const LARGEST_COUNT: f64 = 1000.0;

/// A run that leaves the private phases out feigns the changes of focus, and a browser's own differ
/// from those by so many.
const STRAY_FOCUS_EVENTS: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Comparison {
    /// How the patch harms normal windows, as sentences. Any one fails a repair.
    pub(crate) regressions: Vec<String>,
    /// What the extension no longer does in private windows. Whether that fails a repair depends
    /// on its kind: a guard is meant to stop a feature that records.
    pub(crate) private_losses: Vec<Loss>,
}

/// What is compared of one run.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub(super) variant: Variant,
    pub(super) experience: Experience,
    pub(super) log: Log,
}

pub(super) type Play<'a> = &'a (dyn Fn(Variant) -> Result<Sample, Error> + Sync);

type Key = ((Period, Channel), Fact);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Lost,
    Added,
    /// The number was the first, and is the second.
    Number(f64, f64),
}

struct Samples<'a> {
    original: Vec<Sample>,
    patched: Vec<Sample>,
    markers: &'a Markers,
}

/// Each is the runs so far, and a way to get more.
pub(super) fn compare(
    (original, play_original): (&[Sample], Play),
    (patched, play_patched): (&[Sample], Play),
    markers: &Markers,
) -> Result<Comparison, Error> {
    // A patch may do its harm only once there has been a private window.
    let patched = patched.iter().filter(|it| !it.variant.leaves_private_out).cloned().collect();
    let mut samples = Samples { original: original.to_vec(), patched, markers };
    for (round, (of_original, of_patch)) in ROUNDS.into_iter().enumerate() {
        let changes = samples.changes();
        let is_harmed = !changes.is_empty() || !samples.new_errors().is_empty();
        if (!is_harmed && samples.losses().is_empty()) || round >= samples.rounds_for(&changes) {
            break;
        }
        if changes.is_empty() && of_patch.is_none() {
            continue;
        }
        // No run of the original has the patch's random ids.
        let of_patch = of_patch.or(changes.iter().any(adds_an_id).then_some(Variant::AS_GIVEN));
        tracing::info!(
            changes = ?sentences(&changes, markers),
            errors = ?samples.new_errors(),
            losses = ?samples.losses(),
            "playing again to tell harm from chance"
        );
        let (before, after) =
            rayon::join(|| play_original(of_original), || of_patch.map(play_patched));
        samples.original.push(before?);
        samples.patched.extend(after.transpose()?);
    }
    let mut changes = samples.changes();
    let counts = if changes.is_empty() { samples.counts_in_between() } else { Vec::new() };
    let without_private = samples.without_private(&counts, play_original, play_patched)?;
    changes.extend(without_private.iter().flat_map(|it| it.changes_of(&counts)));
    let mut regressions = sentences(&changes, markers);
    let errors = samples.new_errors().into_iter();
    regressions.extend(errors.map(|error| format!("the extension raises a new error: {error}")));
    Ok(Comparison { regressions, private_losses: samples.losses() })
}

impl Samples<'_> {
    /// How many rounds it takes to be sure of them.
    fn rounds_for(&self, changes: &[(&Key, Change)]) -> usize {
        let are_all = |test: &dyn Fn(&Key, Change) -> bool| {
            !changes.is_empty() && changes.iter().all(|(key, change)| test(key, *change))
        };
        if are_all(&|key, change| self.may_be_a_race(key, change)) {
            ROUNDS.len()
        } else if self.are_steady(changes) && !are_all(&|_, it| matches!(it, Change::Number(..))) {
            ROUNDS_IF_STEADY
        } else {
            ROUNDS_IF_NO_RACE
        }
    }

    /// Whether the package that lacks a stored value did store it. Of two scripts that each read,
    /// change and save one object, either may overwrite the other's change. A picture races too.
    fn may_be_a_race(&self, ((_, channel), fact): &Key, change: Change) -> bool {
        let lacking = match change {
            Change::Lost => &self.patched,
            Change::Added => &self.original,
            Change::Number(..) => return false,
        };
        fact.is_of_a_picture() || lacking.iter().any(|it| it.experience.has_set(channel, fact))
    }

    fn new_errors(&self) -> Vec<&String> {
        let [original, patched] =
            [&self.original, &self.patched].map(|all| Vec::from_iter(all.iter().map(|it| &it.log)));
        new_errors(&original, &patched)
    }

    fn losses(&self) -> Vec<Loss> {
        let originals = self.original.iter().filter(|it| !it.variant.leaves_private_out);
        let mut all = originals.flat_map(|original| {
            let lost_in = |it: &Sample| original.experience.private.lost_in(&it.experience.private);
            self.patched.iter().map(lost_in)
        });
        let first = all.next().unwrap_or_default();
        all.fold(first, |common, more| common.into_iter().filter(|it| more.contains(it)).collect())
    }

    fn changes(&self) -> Vec<(&Key, Change)> {
        let count = |all: &[Sample], key| all.iter().filter(|it| it.numbers(key).is_some()).count();
        let firsts = [&self.original[0], &self.patched[0]].map(|it| it.experience.normal.iter());
        let keys: BTreeSet<_> = firsts.into_iter().flatten().map(|(key, _)| key).collect();
        let change = |key| {
            let (before, after) = (count(&self.original, key), count(&self.patched, key));
            let change = match (before == self.original.len(), after == self.patched.len()) {
                (true, true) => self.change_of_number(key)?,
                (true, false) if after == 0 && !self.may_be_lost(key) => Change::Lost,
                (false, true) if before == 0 && !self.may_be_added(key) => Change::Added,
                _ => return None,
            };
            Some((key, change))
        };
        keys.into_iter().filter_map(change).collect()
    }

    /// Those that the patch has as no run of the original does. It may count a part of what private
    /// windows do, or miscount.
    fn counts_in_between(&self) -> Vec<&Key> {
        let is_in_between = |(key, numbers): &(&Key, &[f64])| {
            let is_count = |it: &f64| it.fract() == 0.0 && it.abs() < LARGEST_COUNT;
            key.1.leaf != Leaf::Text
                && key.1.leaf != Leaf::List
                && numbers.iter().all(is_count)
                && self.patched.iter().all(|it| it.numbers(key) == Some(numbers))
                && self.original.iter().all(|it| it.numbers(key).is_some_and(|it| it != *numbers))
                && self.is_reproducible(key)
        };
        self.patched[0].experience.normal.iter().filter(is_in_between).map(|it| it.0).collect()
    }

    /// Runs of both with the private phases left out, in which nothing excuses a difference in
    /// `counts`. `None` if there is none.
    fn without_private(
        &self,
        counts: &[&Key],
        play_original: Play,
        play_patched: Play,
    ) -> Result<Option<Self>, Error> {
        let known = self.original.iter().filter(|it| it.variant.leaves_private_out);
        let mut samples = Self { original: known.cloned().collect(), patched: Vec::new(), ..*self };
        for (round, variant) in
            [Variant::LEFT_OUT.slow(), Variant::LEFT_OUT].into_iter().enumerate()
        {
            if counts.is_empty() || (round > 0 && samples.changes_of(counts).is_empty()) {
                return Ok(None);
            }
            let lacks_original = samples.original.len() <= round;
            let (before, after) = rayon::join(
                || lacks_original.then(|| play_original(variant)),
                || play_patched(variant),
            );
            samples.original.extend(before.transpose()?);
            samples.patched.push(after?);
        }
        Ok(Some(samples))
    }

    fn changes_of(&self, keys: &[&Key]) -> Vec<(&Key, Change)> {
        self.changes().into_iter().filter(|(key, _)| keys.contains(key)).collect()
    }

    /// A session's runtime turns a call that clears everything into calls that spare the other side.
    fn may_be_lost(&self, key: &Key) -> bool {
        (key.1.leaf == Leaf::Bare && self.patched[0].experience.has_runtime)
            || key.0.1.may_shrink()
            || self.is_stored_at_another_time(key)
            || self.is_wrapped(key)
    }

    /// A patch may put a message into an object, to say beside it whose it is.
    fn is_wrapped(&self, key: &Key) -> bool {
        let wraps = |patched: &Sample| {
            self.original.iter().any(|it| patched.experience.has_wrapped(key, &it.experience))
        };
        self.patched.iter().any(wraps)
    }

    fn is_stored_at_another_time(&self, (place, fact): &Key) -> bool {
        let is_read = |(period, _): &(Period, Channel)| {
            !self.patched[0]
                .experience
                .is_blind_to(&(*period, Channel::State("storage.local".into())))
        };
        is_read(place) && self.patched[0].experience.has_stored(&place.1, fact)
    }

    fn may_be_added(&self, key: &Key) -> bool {
        key.0.1.may_grow()
            || names_the_window(key)
            || self.original[0].experience.is_blind_to(&key.0)
            || self.patched[0].experience.through_runtime.get(key).is_some()
    }

    /// A number that the original always has must stay. One that varies, such as a duration, must
    /// stay near. Between the original's with and without private browsing, any is right.
    fn change_of_number(&self, key: &Key) -> Option<Change> {
        let is_length = key.1.leaf == Leaf::List;
        if key.1.leaf == Leaf::Text || (is_length && self.may_be_added(key)) {
            return None;
        }
        let before = self.original.iter().filter(|it| !self.credits_absence(it, key));
        let before = Vec::from_iter(before.filter_map(|it| it.numbers(key)));
        let after = Vec::from_iter(self.patched.iter().filter_map(|it| it.numbers(key)));
        if after.iter().any(|numbers| before.contains(numbers)) {
            return None;
        }
        let is_same = |all: &[&[f64]]| all.iter().all(|it| *it == all[0]);
        // How long a list is on the way depends on when it was looked at.
        if is_same(&before) && is_same(&after) && !is_length {
            let only = |one: &[f64], other: &[f64]| {
                one.iter().rfind(|it| !other.contains(it)).or(one.last()).copied()
            };
            return Some(Change::Number(only(before[0], after[0])?, only(after[0], before[0])?));
        }
        let [(low, high), (new_low, new_high)] = [range(&before)?, range(&after)?];
        let gap = (new_low - high).max(low - new_high);
        let is_count = high.fract() == 0.0 && (high < LARGEST_COUNT || low == high);
        let Experience { hears_focus, reads_focus, .. } = self.original[0].experience;
        let may_count_focus =
            (hears_focus || reads_focus) && low < high && gap <= STRAY_FOCUS_EVENTS;
        let is_exact =
            is_count && new_low == new_high && self.is_reproducible(key) && !may_count_focus;
        let is_narrow = |low: f64, high: f64| high - low <= 0.3 * low.abs();
        let is_far = is_narrow(low, high)
            && is_narrow(new_low, new_high)
            && gap > 0.5 * high.min(new_high).abs();
        (gap > 0.0 && (is_exact || is_far)).then_some(Change::Number(high, new_high))
    }

    /// Whether in this run the original kept a page's clock running while the user was in another
    /// program. It stops that clock for a private window, and so must the patch.
    fn credits_absence(&self, run: &Sample, key: &Key) -> bool {
        let has_absence = |it: &Sample| it.variant.lets_absence_pass() && it.experience.hears_focus;
        let largest = |it: &Sample| it.numbers(key)?.last().copied();
        let mut others = self.original.iter().filter(|it| !has_absence(it));
        has_absence(run)
            && self.markers.first_in(&key.1.path).is_some()
            && others.all(|it| largest(it) < largest(run))
    }

    /// Whether the original's runs with the same phases agree on the largest number.
    fn is_reproducible(&self, key: &Key) -> bool {
        pairs(&self.original)
            .all(|(a, b)| a.numbers(key).map(<[f64]>::last) == b.numbers(key).map(<[f64]>::last))
    }

    /// Whether no two runs of a kind differ in the channels that have changed, but for texts,
    /// which may be random.
    fn are_steady(&self, changes: &[(&Key, Change)]) -> bool {
        let channels: BTreeSet<_> = changes.iter().map(|(key, _)| &key.0).collect();
        let has_all = |one: &Sample, other: &Sample| {
            let mut facts = one.experience.normal.iter().map(|(key, _)| key);
            facts.all(|key| !channels.contains(&key.0) || other.numbers(key).is_some())
        };
        let mut all = pairs(&self.original).chain(pairs(&self.patched));
        all.all(|(one, other)| has_all(one, other) && has_all(other, one))
            && !self.flickers_on_another_page(changes)
    }

    /// Whether the original's runs disagree elsewhere on something that a page shows or lacks.
    fn flickers_on_another_page(&self, changes: &[(&Key, Change)]) -> bool {
        let is_of_a_page = |((_, channel), _): &Key| matches!(channel, Channel::Page(..));
        let changed = changes.iter().map(|it| it.0).filter(|it| is_of_a_page(it));
        let changed = BTreeSet::from_iter(changed.map(|(_, fact)| fact));
        let shown = self.original.iter().flat_map(|it| it.experience.normal.iter()).map(|it| it.0);
        shown
            .filter(|key| is_of_a_page(key) && changed.contains(&key.1))
            .any(|key| self.original.iter().any(|it| it.numbers(key).is_none()))
    }
}

impl Sample {
    fn numbers(&self, key: &Key) -> Option<&[f64]> {
        self.experience.normal.get(key)
    }
}

/// A new tab goes to the window in front, unless it is told which.
fn names_the_window(((_, channel), fact): &Key) -> bool {
    let is_of_the_id = match &fact.leaf {
        Leaf::Plain(key) => fact.path == ".first{}" && key == r#""windowId""#,
        leaf => fact.path == ".first.windowId" && *leaf == Leaf::Volatile,
    };
    is_of_the_id && matches!(channel, Channel::Effect(name) if name == "tabs.create")
}

fn adds_an_id(((_, fact), change): &(&Key, Change)) -> bool {
    let is_id = |shape: &str| shape.contains('#') && !shape.contains([' ', '/']);
    *change == Change::Added && matches!(&fact.leaf, Leaf::Plain(shape) if is_id(shape))
}

/// Each two that have the same phases.
fn pairs(all: &[Sample]) -> impl Iterator<Item = (&Sample, &Sample)> {
    let pairs =
        all.iter().enumerate().flat_map(|(at, one)| all[..at].iter().map(move |it| (one, it)));
    pairs.filter(|(one, other)| one.variant.leaves_private_out == other.variant.leaves_private_out)
}

/// Of the largest number in each run.
fn range(runs: &[&[f64]]) -> Option<(f64, f64)> {
    let largest: Vec<_> = runs.iter().map(|it| it.last().copied()).collect::<Option<_>>()?;
    let (low, high) = (largest.iter().copied(), largest.iter().copied());
    low.reduce(f64::min).zip(high.reduce(f64::max))
}

#[cfg(test)]
mod tests;
