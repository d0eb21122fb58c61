//! Abstract values: the set of things that an expression may be.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::heap::{LOST, ObjectId};
use super::known::{Known, Subject};
use super::limits::MAX_WITH_CONSTANTS;
pub(super) use super::thing::{Node, Thing};
use super::trail::Trail;

thread_local! {
    // Values are joined in hundreds of places that have no engine at hand, and an analysis stays on
    // one thread.
    static MAX_OBJECTS: Cell<usize> = const { Cell::new(usize::MAX) };
    static DROPPED: RefCell<FxHashSet<ObjectId>> = RefCell::default();
    static FACTS_JOINED: Cell<u64> = const { Cell::new(0) };
}

/// From now on a value takes this many objects, and [widens](Fact::widened) any further one.
pub(super) fn limit_objects(most: usize) {
    MAX_OBJECTS.set(most);
    DROPPED.take();
    FACTS_JOINED.set(0);
}

/// How much work joins have been since the limit was set.
pub(super) fn facts_joined() -> u64 {
    FACTS_JOINED.get()
}

/// The objects that have been widened since the limit was set.
pub(super) fn take_dropped() -> FxHashSet<ObjectId> {
    DROPPED.take()
}

/// Sorted by thing, with each thing once. Empty means "nothing has reached here yet".
#[derive(Debug, Default)]
pub(super) struct Value(SmallVec<[Fact; 3]>);

#[derive(Debug, Clone, Copy)]
pub(super) struct Fact {
    pub(super) thing: Thing,
    /// What holds whenever the value is this thing.
    pub(super) known: Known,
    /// For an object in long-lived state: what was known of its contents when it was put there.
    pub(super) sealed: Known,
    /// One of the ways by which it got here.
    pub(super) trail: Trail,
}

impl Fact {
    pub(super) fn new(thing: Thing, known: Known) -> Self {
        Self { thing, known, sealed: Known::NOTHING, trail: Trail::NONE }
    }

    /// Whether this is any harmless value, of which `other` is one that says no more.
    fn covers(self, other: Self) -> bool {
        matches!(self.thing, Thing::Plain | Thing::Unknown)
            && other.thing < self.thing
            && !matches!(other.thing, Thing::Flag(_))
            && other.known.includes(self.known)
    }

    /// Another thing that comes of this one.
    pub(super) fn becomes(self, thing: Thing) -> Self {
        Self { thing, known: self.path(), ..self }
    }

    /// What stands for an object or a part of an API in a value that has no room for it.
    pub(super) fn widened(self) -> Self {
        let (dropped, thing) = match self.thing {
            Thing::Serialized(it, _) => (it, Thing::Serialized(LOST, Subject::Event)),
            thing => (thing.object().unwrap_or(LOST), Thing::Object(LOST, Subject::Event)),
        };
        DROPPED.with_borrow_mut(|all| all.insert(dropped));
        Self::new(thing, self.path())
    }

    /// What holds on any path on which a value is this fact.
    pub(super) fn path(self) -> Known {
        self.known.without(Known::TRUTHY)
    }

    /// The fact on a path where `known` holds. `None` if it cannot occur there.
    pub(super) fn given(self, known: Known) -> Option<Self> {
        let known = self.known | known;
        match self.thing {
            Thing::Private(subject) if known.is_normal(subject) => {
                Some(Self::new(Thing::Plain, known))
            }
            Thing::Flag(_) if known.is_contradictory() => None,
            _ => Some(Self { known, ..self }),
        }
    }
}

impl Value {
    pub(super) fn of(thing: Thing, known: Known) -> Self {
        Fact::new(thing, known).into()
    }

    pub(super) fn either_bool(known: Known) -> Self {
        [false, true].map(|it| Fact::new(Thing::Bool(it), known)).into_iter().collect()
    }

    /// The result of testing a witness.
    pub(super) fn flag(subject: Subject, known: Known) -> Self {
        let private = Fact::new(Thing::Flag(true), Known::private(subject));
        let normal = Fact::new(Thing::Flag(false), Known::normal(subject));
        [private, normal].into_iter().filter_map(|fact| fact.given(known)).collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn facts(&self) -> impl Iterator<Item = Fact> + Clone + use<'_> {
        self.0.iter().copied()
    }

    pub(super) fn things(&self) -> impl Iterator<Item = Thing> + Clone + use<'_> {
        self.0.iter().map(|fact| fact.thing)
    }

    /// The facts whose properties count. A harmless primitive beside an object from the browser
    /// or an API comes of a property that something does not have, or of a bundler's glue.
    pub(super) fn holders(&self) -> impl Iterator<Item = Fact> + use<'_> {
        let has_host = self.len() > 1
            && self.things().any(|thing| matches!(thing, Thing::Host(..) | Thing::Api(_)));
        self.facts()
            .filter(move |fact| !(has_host && (fact.thing == Thing::Plain || fact.thing.is_lost())))
    }

    pub(super) fn has_flag(&self) -> bool {
        self.things().any(|thing| matches!(thing, Thing::Flag(_)))
    }

    /// The one thing that it is when it is defined.
    pub(super) fn only(&self) -> Option<Thing> {
        let mut things = self.things().filter(|thing| *thing != Thing::Nothing);
        things.next().filter(|_| things.next().is_none())
    }

    /// What holds wherever the value exists at all.
    pub(super) fn implied(&self) -> Known {
        self.facts().map(Fact::path).reduce(|a, b| a & b).unwrap_or_default()
    }

    pub(super) fn given(self, known: Known) -> Self {
        if known == Known::NOTHING || self.facts().all(|fact| fact.known.includes(known)) {
            return self;
        }
        if self.has_flag() {
            return self.facts().filter_map(|fact| fact.given(known)).collect();
        }
        self.map(|fact| fact.given(known).unwrap_or(fact))
    }

    /// In place, unless a fact becomes another thing and so has to move.
    pub(super) fn map(mut self, mut change: impl FnMut(Fact) -> Fact) -> Self {
        let mut has_moved = false;
        for fact in &mut self.0 {
            let changed = change(*fact);
            has_moved |= changed.thing != fact.thing;
            *fact = changed;
        }
        if has_moved { self.facts().collect() } else { self }
    }

    /// Returns whether the value grew.
    pub(super) fn add(&mut self, fact: Fact) -> bool {
        FACTS_JOINED.set(FACTS_JOINED.get() + 4);
        let rank = fact.thing.rank();
        // Facts mostly arrive in order.
        let index = match self.0.last() {
            Some(last) if last.thing.rank() >= rank => {
                self.0.partition_point(|it| it.thing.rank() < rank)
            }
            _ => self.len(),
        };
        if let Some(old) = self.0.get_mut(index).filter(|old| old.thing == fact.thing) {
            let (known, sealed) = (old.known & fact.known, old.sealed & fact.sealed);
            let grew = (known, sealed) != (old.known, old.sealed);
            // The trail to show is that of the way that is least guarded.
            let is_less_guarded =
                (old.known | old.sealed) & Known::OPT_IN != (known | sealed) & Known::OPT_IN;
            *old = Fact { known, sealed, ..if is_less_guarded { fact } else { *old } };
            return grew;
        }
        match fact.thing {
            _ if self.0[index..]
                .iter()
                .take_while(|it| it.thing <= Thing::Unknown)
                .any(|it| it.covers(fact)) =>
            {
                false
            }
            Thing::Text(_) | Thing::Pattern(_) | Thing::Number(_)
                if self.len() >= MAX_WITH_CONSTANTS =>
            {
                self.add(fact.becomes(Thing::Plain))
            }
            Thing::Object(..) | Thing::Serialized(..) | Thing::Api(_)
                if self
                    .len()
                    .checked_sub(MAX_OBJECTS.get())
                    .is_some_and(|at| self.0[at].thing > Thing::Unknown)
                    && !fact.thing.is_lost() =>
            {
                self.add(Fact::new(Thing::Unknown, fact.path())) | self.add(fact.widened())
            }
            _ => {
                self.0.insert(index, fact);
                if matches!(fact.thing, Thing::Plain | Thing::Unknown) {
                    self.0.retain(|other| !fact.covers(*other));
                }
                true
            }
        }
    }

    pub(super) fn add_all(&mut self, other: &Self) -> bool {
        FACTS_JOINED.set(FACTS_JOINED.get() + (self.len() + other.len()) as u64);
        if self.is_empty() {
            self.0.extend_from_slice(&other.0);
            return !other.is_empty();
        }
        // Both are sorted, and most of what is added is there already.
        let (mut grew, mut index) = (false, 0);
        for fact in other.facts() {
            let (own, rank) = (&self.0[..], fact.thing.rank());
            while own.get(index).is_some_and(|it| it.thing.rank() < rank) {
                index += 1;
            }
            if !own.get(index).is_some_and(|it| {
                it.thing == fact.thing
                    && fact.known.includes(it.known)
                    && fact.sealed.includes(it.sealed)
            }) {
                grew |= self.add(fact);
            }
        }
        grew
    }

    pub(super) fn includes(&self, other: &Self) -> bool {
        !self.clone().add_all(other)
    }

    /// [`Self::add_all`], for a value that is not needed afterwards.
    pub(super) fn absorb(&mut self, other: Self) {
        if self.is_empty() {
            FACTS_JOINED.set(FACTS_JOINED.get() + other.len() as u64);
            *self = other;
        } else {
            self.add_all(&other);
        }
    }

    pub(super) fn or(mut self, other: &Self) -> Self {
        self.add_all(other);
        self
    }
}

impl Clone for Value {
    /// A plain copy, which the derived `clone` is not.
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl From<Fact> for Value {
    fn from(fact: Fact) -> Self {
        Self(SmallVec::from_slice(&[fact]))
    }
}

impl From<Thing> for Value {
    fn from(thing: Thing) -> Self {
        Self::of(thing, Known::NOTHING)
    }
}

impl FromIterator<Fact> for Value {
    fn from_iter<I: IntoIterator<Item = Fact>>(facts: I) -> Self {
        let mut value = Self::default();
        value.extend(facts);
        value
    }
}

impl Extend<Fact> for Value {
    fn extend<I: IntoIterator<Item = Fact>>(&mut self, facts: I) {
        for fact in facts {
            self.add(fact);
        }
    }
}
