//! Tables keyed by tab or window id, with which extensions make a witness where an event has none.

use super::{Engine, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::{Known, Subject};
use crate::flow::names::Name;
use crate::flow::trail::Move;
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::Content;
use crate::script::Span;

impl Engine<'_> {
    /// `table[id]`. What it finds is about the same tab as `id`.
    pub(super) fn load_by_id(&mut self, holder: Fact, table: ObjectId, id: Fact) -> Value {
        let mut others = self.heap.get(table, Name::ANY).or(&self.heap.get(table, Name::ENTRIES));
        if self.heap.kind(table).is_open() {
            others.add_all(&self.values_of(holder, table, Span::default()));
        }
        let mut others = self.out_of(holder, others);
        let entries = self.heap.get(table, Name::BY_ID);
        let mut entries = self.out_of(holder, entries);
        if entries.is_empty() && others.is_empty() {
            return entries;
        }
        let mut missing = Known::NOTHING;
        if id.thing.id_subject() == Some(Subject::Event) {
            if !entries.is_empty() {
                // They were put there under an id that the analysis had lost track of.
                others = self.current(&self.kept(others));
            }
            entries = self.current(&self.kept(entries));
            match self.members(table, Name::KEYS, id.thing) {
                Some([absent, present]) => (missing, entries) = (absent, entries.given(present)),
                // A tab that such a table does not have is one that no event has come from.
                None if self.tells_mode(&entries) => missing = Known::normal(Subject::Event),
                None => {}
            }
        }
        entries.or(&others).or(&Value::of(Thing::Nothing, missing)).given(id.path())
    }

    /// `key in objects`.
    pub(in crate::flow) fn has_property(
        &mut self,
        objects: &Value,
        key: &Value,
        span: Span,
    ) -> Value {
        let has_it = |thing| match (thing, key.only()) {
            (Thing::Host(shape, _), Some(Thing::Text(name))) => {
                let field = shape.field(self.target.browser, self.names.text(name));
                matches!(field, Content::Incognito | Content::CookieStoreId)
            }
            _ => false,
        };
        if objects.things().any(has_it) {
            return self.value(Thing::Bool(true));
        }
        if let Some(Thing::Text(name)) = key.only()
            && !objects.is_empty()
            && objects.facts().all(|it| self.is_message_without(it, name))
        {
            return self.value(Thing::Bool(false));
        }
        self.contains(objects, Name::KEYS, key, span)
    }

    /// A message has what its sender gave it, and nothing else.
    fn is_message_without(&mut self, message: Fact, name: Name) -> bool {
        let Thing::Object(object, Subject::Event) = message.thing else { return false };
        let is_sent = matches!(self.trails.steps(message.trail).last(), Some((Move::Message, _)));
        is_sent
            && self.heap.kind(object) == Kind::Plain
            && self
                .heap
                .names(object)
                .iter()
                .all(|it| *it != name && !it.is_hidden() && !it.is_pattern())
    }

    /// Whether `needle` is among the keys or the entries, as `part` says, of the collections.
    pub(in crate::flow) fn contains(
        &mut self,
        collections: &Value,
        part: Name,
        needle: &Value,
        span: Span,
    ) -> Value {
        let key = match needle.facts().find(|it| it.thing.subject().is_some()) {
            Some(id) if id.thing.id_subject().is_some() => Key::Id(id),
            Some(data) => Key::Data(data.into()),
            None => Key::Any,
        };
        for object in collections.things().filter_map(Thing::object) {
            self.note_read(object, &key, span);
        }
        let either = Value::either_bool(self.frame.known);
        let Some(id) = needle.only().filter(|it| it.id_subject() == Some(Subject::Event)) else {
            return either;
        };
        let mut result = Value::default();
        for thing in collections.things().filter(|thing| *thing != Thing::Nothing) {
            let Some(table) = thing.object().filter(|it| !self.heap.kind(*it).is_open()) else {
                return either;
            };
            if let Some(paths) = self.members(table, part, id) {
                let flags =
                    [false, true].map(|it| Fact::new(Thing::Flag(it), paths[usize::from(it)]));
                result.extend(flags.into_iter().filter_map(|flag| flag.given(self.frame.known)));
            } else if !self.heap.get(table, part).is_empty() {
                result.add_all(&either);
            }
        }
        result
    }

    /// What is known of a tab that is absent and of one that is present, if the ids in the table
    /// are all of one mode, and of the same kind as `id`.
    fn members(&mut self, table: ObjectId, part: Name, id: Thing) -> Option<[Known; 2]> {
        let ids = self.heap.get(table, part);
        let ids = self.kept(ids);
        let all_ids = !ids.is_empty() && ids.things().all(|it| it == id.about(Subject::Kept));
        let common = ids.implied().moved(Subject::Kept, Subject::Event);
        let (private, normal) = (Known::private(Subject::Event), Known::normal(Subject::Event));
        [[normal, private], [private, normal]]
            .into_iter()
            .find(|[_, present]| all_ids && common.includes(*present))
    }

    fn tells_mode(&mut self, entries: &Value) -> bool {
        entries.things().any(|thing| match thing {
            Thing::Flag(_) | Thing::Host(..) => true,
            Thing::Object(entry, _) => {
                self.heap.names(entry).into_iter().any(|name| self.heap.get(entry, name).has_flag())
            }
            _ => false,
        })
    }
}
