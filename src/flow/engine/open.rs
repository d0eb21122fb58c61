//! Data of unknown shape, such as what storage gives. It has whatever is asked of it, and code may
//! then add to that.

use super::Engine;
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::limits::MAX_STORED_DEPTH;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};

impl Engine<'_> {
    /// Empty unless `object` is of unknown shape.
    pub(super) fn open_part(&mut self, object: ObjectId, name: Name) -> Value {
        match self.heap.kind(object) {
            kind if kind.is_stored() && self.wholes(object).count() < MAX_STORED_DEPTH => {
                self.stored_part(object, name).into()
            }
            kind if kind.is_open() => Thing::Object(object, Subject::Event).into(),
            _ => Value::default(),
        }
    }

    /// With an object of unknown shape round each serialized one. That is for data that has become
    /// a part of other JSON, and would else be taken for the whole when that is parsed.
    pub(in crate::flow) fn as_part(&mut self, value: Value) -> Value {
        value.map(|fact| match fact.thing {
            Thing::Serialized(part, subject) if !self.heap.kind(part).is_open() => {
                let whole = self.allocate(Kind::Open { parent: None, is_stored: false }, 0, part);
                self.heap.set(whole, Name::ENTRIES, &fact.into());
                self.heap.object_mut(whole).held_data |= self.heap.object(part).held_data;
                Fact { thing: Thing::Serialized(whole, subject), ..fact }
            }
            _ => fact,
        })
    }

    pub(super) fn stored_part(&mut self, whole: ObjectId, name: Name) -> Thing {
        let kind = Kind::Open { parent: Some((whole, name)), is_stored: true };
        let is_lasting = self.heap.object(whole).is_lasting;
        let part = self.opened.entry((whole, name));
        Thing::Object(
            *part.or_insert_with(|| self.heap.new_object(kind, is_lasting)),
            Subject::Event,
        )
    }

    /// A part is left out of the whole until there is something in it.
    pub(super) fn join_whole(&mut self, mut part: ObjectId) {
        while let Kind::Open { parent: Some((whole, name)), .. } = self.heap.kind(part) {
            self.heap.set(whole, name, &Thing::Object(part, Subject::Event).into());
            self.heap.object_mut(whole).held_data |= self.heap.object(part).held_data;
            part = whole;
        }
    }

    /// What `part` is a part of, then what that is a part of, and so on.
    pub(in crate::flow) fn wholes(&self, part: ObjectId) -> impl Iterator<Item = ObjectId> {
        let whole = |part: &ObjectId| match self.heap.kind(*part) {
            Kind::Open { parent, .. } => parent.map(|(whole, _)| whole),
            _ => None,
        };
        std::iter::successors(Some(part), whole).skip(1)
    }
}
