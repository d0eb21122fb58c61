//! Settings, and the defaults that the code gives them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use crate::flow::ir::Preset;
use crate::flow::known::Known;
use crate::flow::names::{GAP, Name};
use crate::flow::value::{Fact, Thing, Value};

/// `None` where the code gives a name both `true` and `false`.
#[derive(Default)]
pub(super) struct Defaults {
    in_literals: FxHashMap<Name, Option<bool>>,
    /// These count only for a name that no literal has, since toggles assign too.
    assigned: FxHashMap<Name, Option<bool>>,
    /// The names that something other than a change makes true. What has not been stored is not.
    true_at_first: FxHashSet<Name>,
}

impl Defaults {
    pub(super) fn add(&mut self, name: Name, default: &Preset) {
        let table = if default.is_assigned { &mut self.assigned } else { &mut self.in_literals };
        table.entry(name).or_insert(Some(default.value)).take_if(|seen| *seen != default.value);
        self.true_at_first.extend((default.value && !default.is_change).then_some(name));
    }

    fn get(&self, name: Name) -> Option<bool> {
        let default = *self.in_literals.get(&name).or_else(|| self.assigned.get(&name))?;
        default.filter(|it| !it || self.true_at_first.contains(&name))
    }
}

impl Engine<'_> {
    /// A stored setting called `name` takes a test the other way than its default does only after
    /// the user has changed it.
    pub(super) fn as_setting(&mut self, name: Name, value: Value) -> Value {
        let name = self.without_number(name);
        let Some(default) = self.vocabulary.defaults.get(name) else { return value };
        let is_stored = |thing| self.heap.is_stored(thing);
        // A name like this is a setting even where the analysis has lost track of its store.
        let is_about_privacy = || {
            let name = self.names.text(name).to_ascii_lowercase();
            ["incognito", "private"]
                .iter()
                .any(|word| name.contains(word) && name.len() > word.len() + 3)
                && !value.things().all(|it| it.is_constant() || matches!(it, Thing::Api(_)))
        };
        if value.has_flag() || !(value.things().any(is_stored) || is_about_privacy()) {
            return value;
        }
        let known = value.implied();
        let changed = Fact::new(Thing::Bool(!default), known | Known::OPT_IN);
        [Fact::new(Thing::Bool(default), known), changed].into_iter().collect()
    }

    /// Numbered sets of settings, as in `` options[`remember${n}`] ``, share their defaults.
    fn without_number(&mut self, name: Name) -> Name {
        let text = self.names.text(name);
        let stem = text.trim_end_matches(|it: char| it.is_ascii_digit() || it == GAP);
        if stem.is_empty()
            || stem.len() == text.len()
            || self.vocabulary.defaults.get(name).is_some()
        {
            return name;
        }
        self.names.of(stem.to_owned())
    }
}
