//! What the user has switched on or off in the background's variables, and nowhere else. A second
//! instance of the background starts without it.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::flow::Choice;
use crate::flow::engine::{Engine, Entry};
use crate::flow::heap::ObjectId;
use crate::flow::summary::{Birth, Deed, Holder, Slot};
use crate::flow::trail::Site;
use crate::flow::value::{Thing, Value};
use crate::platform::Context;
use crate::script::Span;

impl Engine<'_> {
    /// `loaded` are the slots that the background fills by itself when it starts.
    pub(super) fn choices(&self, loaded: &FxHashSet<Slot>) -> Vec<Choice> {
        let (mut chosen, mut own, mut used) = (Vec::new(), loaded.clone(), FxHashSet::default());
        for (activation, it) in (0..).zip(&self.activations).filter(|(_, it)| it.is_event) {
            let site = |span| Site { activation, span };
            if self.context_of(site(Span::default())) != Context::Background {
                continue;
            }
            let is_asked = !self.is_unasked(site(Span::default()));
            let follows_a_message = |it| self.entry_of(it) == Some(Entry::Message);
            let serves_pages =
                !is_asked || self.callers(site(Span::default())).any(follows_a_message);
            for act in &it.acts {
                match act.deed {
                    Deed::Writes(slot, Birth::Shared, _) if is_asked => {
                        chosen.push((slot, site(act.span)));
                    }
                    Deed::Writes(slot, ..) => drop(own.insert(slot)),
                    Deed::Reads(slot, _) if serves_pages => drop(used.insert(slot)),
                    _ => {}
                }
            }
        }
        let mut choices = BTreeMap::new();
        for (slot, site) in chosen {
            if used.contains(&slot)
                && own.insert(slot)
                && self.content_of(slot).is_some_and(is_a_choice)
            {
                let global = self.realms
                    [self.activations[site.activation as usize].closure.realm as usize]
                    .global;
                choices.insert(self.spot(site), self.path_to(slot, global));
            }
        }
        choices.into_iter().map(|(write, name)| Choice { name, write }).collect()
    }

    pub(super) fn content_of(&self, slot: Slot) -> Option<&Value> {
        match slot.holder {
            Holder::Variable(cell) => Some(self.heap.peek(cell)),
            Holder::Object(object) => {
                let mut all = self.heap.peek_all(object);
                all.find(|(name, _)| Some(name.number()) == slot.part).map(|(_, value)| value)
            }
        }
    }

    /// For a global, or a property of one.
    fn path_to(&self, slot: Slot, global: ObjectId) -> Option<String> {
        let Holder::Object(object) = slot.holder else { return None };
        let (own, _) = self.heap.peek_all(object).find(|(it, _)| Some(it.number()) == slot.part)?;
        let own = self.names.text(own);
        if object == global {
            return Some(own.to_string());
        }
        let is_holder = |it: &Value| it.things().filter_map(Thing::object).eq([object]);
        let (holder, _) = self.heap.peek_all(global).find(|(_, value)| is_holder(value))?;
        Some(format!("{}.{own}", self.names.text(holder)))
    }
}

fn is_a_choice(value: &Value) -> bool {
    value.things().any(|it| matches!(it, Thing::Bool(_) | Thing::Number(_) | Thing::Text(_)))
        && value.things().all(|it| it.is_constant() || matches!(it, Thing::Plain | Thing::Unknown))
}
