//! What is in a value when it is saved.
//!
//! The heap holds all that an object ever has, so this leaves out what can only have come later.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::is_opt_in;
use crate::flow::engine::{Engine, Entry};
use crate::flow::heap::{ActivationId, Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::limits::GLANCE;
use crate::flow::names::Name;
use crate::flow::trail::Site;
use crate::flow::value::{Fact, Thing, Value};

impl Engine<'_> {
    /// The private data that the write at `site` saves.
    pub(super) fn private_at(&mut self, site: Site, value: &Value) -> Option<Fact> {
        self.at_write(site, |engine, running| engine.nearest_private(value, running))
    }

    /// Looks at the heap as the write at `site` sees it. `look` gets the activations that are running.
    pub(super) fn at_write<T>(
        &mut self,
        site: Site,
        look: impl FnOnce(&mut Self, &[ActivationId]) -> T,
    ) -> T {
        let activation = &self.activations[site.activation as usize];
        let is_event = activation.is_event;
        // At start-up, what is made is not yet shared with any event.
        (self.frame.is_event, self.frame.is_first) = (is_event, activation.is_first());
        let caller = |id: &ActivationId| {
            let (site, entry) = self.activations[*id as usize].caller?;
            (entry == Entry::Call).then_some(site.activation)
        };
        let running: Vec<_> = std::iter::successors(Some(site.activation), caller).collect();
        let found = look(self, if is_event { &running } else { &[] });
        (self.frame.is_event, self.frame.is_first) = (true, false);
        found
    }

    pub(in crate::flow) fn private_in(&mut self, value: &Value) -> Option<Fact> {
        self.nearest_private(value, &[])
    }

    /// Visits all that would be saved with `facts`, breadth first, up to the first that is wanted.
    pub(super) fn walk(
        &mut self,
        facts: impl Iterator<Item = Fact>,
        is_wanted: impl FnMut(&Self, Fact) -> bool,
    ) -> Option<Fact> {
        self.walk_from(&[], facts, is_wanted)
    }

    pub(super) fn is_private_data(&self, fact: Fact) -> bool {
        match fact.thing {
            Thing::Host(shape, subject) => {
                shape.data(self.target.browser).is_some() && !fact.known.is_normal(subject)
            }
            thing => matches!(thing, Thing::Private(_)),
        }
    }

    /// For choice, some that needs no changed setting.
    fn nearest_private(&mut self, value: &Value, running: &[ActivationId]) -> Option<Fact> {
        let mut opt_in = None;
        self.walk_from(running, value.facts(), |engine, fact| {
            let is_private = engine.is_private_data(fact);
            opt_in = opt_in.or(Some(fact).filter(|_| is_private));
            is_private && !is_opt_in(fact)
        })
        .or(opt_in)
    }

    fn walk_from(
        &mut self,
        running: &[ActivationId],
        facts: impl Iterator<Item = Fact>,
        mut is_wanted: impl FnMut(&Self, Fact) -> bool,
    ) -> Option<Fact> {
        let mut seen = FxHashSet::default();
        let mut queue: VecDeque<_> = facts.collect();
        let mut reads = 0;
        while let Some(fact) = queue.pop_front() {
            if !seen.insert((fact.thing, fact.known, fact.sealed)) {
                continue;
            }
            if is_wanted(self, fact) {
                return Some(fact);
            }
            if reads > GLANCE && !self.is_within_budget() {
                continue;
            }
            let Some((object, names)) = self.saved_names(running, fact) else { continue };
            for name in names {
                reads += 1;
                if reads > GLANCE && !self.is_within_budget() {
                    break;
                }
                let content = self.heap.get(object, name);
                queue.extend(self.out_of(fact, content).facts());
            }
        }
        None
    }

    /// The object that `fact` is, and its properties that are saved with it. One that a `running`
    /// activation has just made does not yet have what later events add, once it is in long-lived state.
    pub(super) fn saved_names(
        &mut self,
        running: &[ActivationId],
        fact: Fact,
    ) -> Option<(ObjectId, Vec<Name>)> {
        let (Thing::Object(object, subject) | Thing::Serialized(object, subject)) = fact.thing
        else {
            return None;
        };
        let kind = self.heap.kind(object);
        if kind.is_function() || matches!(kind, Kind::Global(_) | Kind::Promise | Kind::Channel) {
            return None;
        }
        let is_new = subject == Subject::Event
            && kind == Kind::Plain
            && running.contains(&self.heap.object(object).maker);
        let mut names = self.heap.names(object);
        names.retain(|&name| {
            let is_saved = name.is_enumerable()
                || name == Name::KEYS
                || (name == Name::INNER && kind == Kind::Proxy);
            is_saved && (!is_new || self.heap.was_set_early(object, name))
        });
        Some((object, names))
    }
}
