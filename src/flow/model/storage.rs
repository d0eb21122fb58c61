//! What reading the extension's storage gives.

use crate::flow::engine::{Arguments, Engine};
use crate::flow::heap::Kind;
use crate::flow::known::{Known, Subject};
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl Engine<'_> {
    /// What a read from storage with these arguments gives.
    pub(super) fn stored(&mut self, arguments: &Arguments, span: Span) -> Value {
        let stored = self.open_object(true, span);
        if arguments.values().flat_map(Value::things).any(|key| self.seems_private(key)) {
            self.record.recalled.extend(stored.things().filter_map(Thing::object));
            self.add_defaults(&stored, &arguments.get(0), span);
        }
        stored
    }

    /// An object of keys has their defaults, of which the answer gets copies.
    fn add_defaults(&mut self, answer: &Value, keys: &Value, span: Span) {
        let defaults = self.literals_in(keys);
        for key in self.keys_of(&defaults, span).facts().map(Value::from) {
            let default = self.load_all(&defaults, &key, span);
            let copy = self.serialized(&[default]);
            if copy.things().chain(key.things()).any(|it| self.seems_private(it)) {
                self.without_noting(|this| this.store_all(answer, &key, &copy, span));
            }
        }
    }

    pub(super) fn session_storage(&mut self) -> Fact {
        let object = self.singleton("session", 0, Kind::Plain);
        // Each write to it is judged by whether its key is removed.
        self.heap.object_mut(object).is_pruned = true;
        Fact::new(Thing::Object(object, Subject::Kept), Known::NOTHING)
    }

    /// What is in `storage.session` under a name is also among the changes under that name.
    pub(super) fn add_session_changes(&mut self, changes: &Value, span: Span) {
        let (Some(session), Some(changes)) =
            (self.session_storage().thing.object(), changes.only().and_then(Thing::object))
        else {
            return;
        };
        for name in self.heap.names(session).into_iter().filter(|it| !it.is_hidden()) {
            let content = self.heap.get(session, name);
            let content = self.kept(content);
            if content.things().any(|it| self.seems_private(it)) {
                let change = self.record_of(
                    &[("newValue", &content), ("oldValue", &content)],
                    span.end,
                    name.number(),
                );
                self.heap.set(changes, name, &change);
            }
        }
    }
}
