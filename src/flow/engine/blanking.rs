//! A guard that blanks a field, as in `if (tab.incognito) entry.url = ""`.
//!
//! Cells only grow, so the private value stays in the field. But where one way from a test blanks
//! it and the other is for normal windows, the field is known to be normal from then on.

use super::Engine;
use crate::flow::heap::ObjectId;
use crate::flow::known::{Known, Subject};
use crate::flow::names::Name;
use crate::flow::value::{Thing, Value};
use crate::script::Span;

pub(super) type Blanked = Vec<(ObjectId, Name)>;

impl Engine<'_> {
    /// Only a field of the event's own object is sure to be the one that was private.
    pub(super) fn note_blanking(&mut self, objects: &Value, key: &Value) {
        if let (Some(Thing::Object(object, Subject::Event)), Some(Thing::Text(name))) =
            (objects.only(), key.only())
            && self.heap.object(object).held_data
            && !self.heap.object(object).is_lasting
        {
            self.frame.blanked.push((object, name));
        }
    }

    /// As in `if (tabs[index].incognito) tabs.splice(index, 1)`. A loop that only counts up passes over
    /// the entry after each one that it removes.
    pub(in crate::flow) fn note_splicing(&mut self, lists: &Value, span: Span) {
        if let Some(Thing::Object(list, Subject::Event)) = lists.only()
            && self.frame.known.includes(Known::private(Subject::Listed))
            && !self.heap.object(list).is_lasting
            && self.frame.program.countdowns.iter().any(|it| it.contains(span))
        {
            self.frame.blanked.push((list, Name::ENTRIES));
        }
    }

    /// `otherwise` is what is known on the way that did not blank the fields.
    pub(super) fn credit_blanking(&mut self, blanked: Blanked, otherwise: Option<Known>) {
        for subject in [Subject::Event, Subject::Listed] {
            if otherwise.is_some_and(|known| known.is_normal(subject)) {
                for &(object, name) in &blanked {
                    self.heap.assume(object, name, Known::normal(subject));
                }
            }
        }
    }
}
