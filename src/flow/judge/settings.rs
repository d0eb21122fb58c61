//! The storage keys that are settings, and so may outlast a private session.

use std::collections::{BTreeMap, BTreeSet};

use crate::flow::engine::{Engine, Entry};
use crate::flow::trail::Site;
use crate::flow::value::{Thing, Value};
use crate::platform::{Context, Store};

impl Engine<'_> {
    /// Keys that a popup writes, and that are given nothing but constants and choices anywhere.
    pub(super) fn settings(&mut self, writes: &[((Site, Store), Value)]) -> Vec<String> {
        if self.may_have_missed_a_write() || self.popups_tell_the_background() {
            return Vec::new();
        }
        let (mut clean, mut unproven) = (BTreeSet::new(), BTreeSet::new());
        // What one click saves may only make sense together, as an index does with its list.
        let mut together = BTreeMap::<_, BTreeSet<String>>::new();
        for ((site, store), value) in writes {
            if !matches!(store, Store::StorageLocal | Store::StorageSync) {
                continue;
            }
            // A flag that a test of private data sets is no setting.
            let is_picked = self.callers(*site).any(|it| self.compares_private_data(it.activation));
            let is_state = self.is_unasked(*site) || self.goes_with_a_one_sided_call(*site);
            let is_in_popup = self.context_of(*site) == Context::Popup;
            let click = self.handler_of(*site);
            let click =
                click.filter(|it| is_in_popup && self.activations[*it as usize].caller.is_some());
            for holder in value.facts() {
                let Some(object) =
                    holder.thing.object().filter(|it| !self.heap.kind(*it).is_function())
                else {
                    continue;
                };
                for name in self.heap.names(object).into_iter().filter(|it| it.is_enumerable()) {
                    let is_fixed = !name.is_hidden() && !name.is_pattern();
                    let content = self.heap.get(object, name);
                    let doubt = self.walk(content.facts(), |engine, fact| match fact.thing {
                        Thing::Object(object, _) => engine.heap.kind(object).is_open(),
                        thing => {
                            !thing.is_constant()
                                && !matches!(thing, Thing::Plain | Thing::Pattern(_))
                        }
                    });
                    let name = self.names.text(name).to_string();
                    if let Some(handler) = click {
                        together.entry(handler).or_default().insert(name.clone());
                    }
                    if doubt.is_some() || is_picked || is_state || !is_fixed {
                        unproven.insert(name);
                    } else if is_in_popup {
                        clean.insert(name);
                    }
                }
            }
        }
        while let Some(keys) =
            together.values().find(|it| !it.is_disjoint(&unproven) && !it.is_subset(&unproven))
        {
            unproven.extend(keys.iter().cloned());
        }
        clean.difference(&unproven).cloned().collect()
    }

    /// Whether the same click also sets an alarm, a rule or the like, which normal windows would lack.
    fn goes_with_a_one_sided_call(&self, write: Site) -> bool {
        self.record.one_sided.iter().any(|call| self.handler_of(*call) == self.handler_of(write))
    }

    /// The activation of the listener, or of the top level, that leads to `site`.
    fn handler_of(&self, site: Site) -> Option<u32> {
        let mut outwards = self.callers(site);
        let handler = outwards.find(|it| self.entry_of(*it).is_none_or(|it| it == Entry::Later));
        handler.map(|it| it.activation)
    }

    /// Whether the background learns of a change from the popup itself, and not from storage. A
    /// private popup tells only the private instance, so the normal one would act on the old value.
    fn popups_tell_the_background(&self) -> bool {
        !self.watches_storage()
            && self
                .sets_state_for(|site| self.context_of(site) == Context::Popup, &Default::default())
    }
}
