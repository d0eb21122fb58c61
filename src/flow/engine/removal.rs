//! Taking entries out of collections. One that is worked off or emptied keeps nothing for long. One
//! that only drops its oldest entry when it is full does.

use super::{Engine, Entry};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::ir::{Comparison, Expression};
use crate::flow::known::Subject;
use crate::flow::record::Removal;
use crate::flow::trail::Site;
use crate::flow::value::{Thing, Value};
use crate::platform::listener;
use crate::script::Span;

impl<'p> Engine<'p> {
    /// `delete objects[key]`.
    pub(in crate::flow) fn remove(&mut self, objects: &Value, key: &Value, span: Span) {
        for key in self.keys(key) {
            self.note_removal(objects, &key, span);
        }
        if key.things().all(Thing::is_constant) {
            self.unset(objects, key);
            return self.note_blanking(objects, key);
        }
        let is_by_id = key.things().any(|it| it.id_subject().is_some());
        let is_by_data = key.things().any(|it| matches!(it, Thing::Private(Subject::Event)));
        let is_on_failure = self.hears(|event| event.ends_with(".onErrorOccurred"))
            && !self.hears(listener::is_an_end);
        let is_doubtful = is_by_id || is_by_data || is_on_failure;
        if !self.frame.is_event || !is_doubtful || self.is_on_closing() {
            return objects.things().filter_map(Thing::object).for_each(|it| self.prune(it));
        }
        // A tab's last page is never followed by another, and a request need not fail.
        let may_never_come = self.is_on_request()
            || is_on_failure
            || (is_by_id && self.hears(|event| !listener::is_an_end(event)));
        let removal = if may_never_come { Removal::MayNeverCome } else { Removal::OfOneEntry };
        self.note_doubtful(objects, removal, span);
    }

    /// A property that is deleted may be undefined from then on.
    fn unset(&mut self, objects: &Value, key: &Value) {
        let Some(Thing::Text(name)) = key.only() else { return };
        for object in objects.things().filter_map(Thing::object) {
            if self.heap.kind(object) == Kind::Plain && !self.heap.get(object, name).is_empty() {
                self.heap.set(object, name, &Thing::Nothing.into());
            }
        }
    }

    /// Notes that a tab's entry is overwritten with nothing when the tab has closed.
    pub(super) fn blank_entry(&mut self, objects: &Value, key: &Value, value: &Value) {
        if key.things().any(|it| it.id_subject().is_some())
            && value.things().next().is_some()
            && value.things().all(Thing::is_constant)
            && self.is_on_closing()
        {
            objects.things().filter_map(Thing::object).for_each(|object| self.prune(object));
        }
    }

    /// Notes that a new collection takes the place of `old` when a tab has closed.
    pub(super) fn replace_on_closing(&mut self, old: &Value, new: &Value, span: Span) {
        let is_new = |it: ObjectId| !self.heap.object(it).is_lasting;
        if new.things().filter_map(Thing::object).any(is_new) {
            self.note_doubtful(&old.clone().or(new), Removal::ByCopy, span);
        }
    }

    fn note_doubtful(&mut self, objects: &Value, removal: Removal, span: Span) {
        let (site, is_capping) = (self.site(span), self.frame.is_capping);
        for object in objects.things().filter_map(Thing::object).filter(|_| !is_capping) {
            self.record.removals.insert((object, site, removal));
        }
    }

    pub(super) fn prune(&mut self, object: ObjectId) {
        self.heap.object_mut(object).is_pruned |= !self.frame.is_capping;
    }

    /// Notes that an event puts an empty collection in place of `old`.
    pub(super) fn empty(&mut self, old: &Value, new: &Value) {
        let mut objects = old.things().filter_map(Thing::object);
        // With none from start-up, this is where the collection is first made.
        if objects.any(|it| self.heap.object(it).is_lasting && !self.heap.kind(it).is_open())
            && !self.is_on_request()
        {
            let all = old.things().chain(new.things()).filter_map(Thing::object);
            let all =
                Vec::from_iter(all.filter(|it| {
                    matches!(self.heap.kind(*it), Kind::Array | Kind::Map | Kind::Plain)
                }));
            all.into_iter().for_each(|object| self.prune(object));
        }
    }

    /// `collection.clear()`.
    pub(in crate::flow) fn clear(&mut self, collection: &Value, span: Span) {
        let any = self.value(Thing::Plain);
        self.capping(self.is_on_request(), |this| this.remove(collection, &any, span));
    }

    /// Whether a message or a click has led here, so that it may never happen.
    fn is_on_request(&self) -> bool {
        matches!(self.occasion(), Some((_, Entry::Message))) || self.hears(listener::is_a_request)
    }

    /// Whether a tab or a window that has closed has led here.
    pub(in crate::flow) fn is_on_closing(&self) -> bool {
        self.hears(|event| matches!(event, "tabs.onRemoved" | "windows.onRemoved"))
    }

    fn hears(&self, is_wanted: fn(&str) -> bool) -> bool {
        let Some((site, Entry::Event)) = self.occasion() else { return false };
        self.record.events_at(site).any(is_wanted)
    }

    /// Where the nearest event, message or timer that has led here is listened for.
    fn occasion(&self) -> Option<(Site, Entry)> {
        let caller = |activation: u32| self.activations[activation as usize].caller;
        let mut callers = std::iter::successors(caller(self.frame.activation), |(site, _)| {
            caller(site.activation)
        });
        callers.find(|(_, entry)| entry.starts_event())
    }

    pub(super) fn is_empty_collection(&self, expression: &Expression) -> bool {
        match expression {
            Expression::Array(_, items) => items.is_empty(),
            Expression::Object(_, properties) => properties.is_empty(),
            Expression::Call(call) if call.is_new && call.arguments.is_empty() => {
                matches!(call.callee, Expression::Global(name, _) if matches!(&**self.names.text(self.name(name)), "Map" | "Set"))
            }
            _ => false,
        }
    }

    /// Runs `body`, which only caps a collection if `test` is as in `cache.size > LIMIT`.
    pub(super) fn capping_if<T>(
        &mut self,
        test: Option<&Expression>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.capping(test.is_some_and(|it| self.asks_if_full(it)), body)
    }

    /// Runs `body`. If `is_capping`, what it takes out of a collection does not empty that.
    pub(super) fn capping<T>(&mut self, is_capping: bool, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.is_capping;
        self.frame.is_capping |= is_capping;
        let result = body(self);
        self.frame.is_capping = outer;
        result
    }

    fn asks_if_full(&self, test: &Expression) -> bool {
        let [size, limit] = match test {
            Expression::Compare(Comparison::Greater, operands) => &**operands,
            Expression::Not(test)
                if let Expression::Compare(Comparison::Less, operands) = &**test =>
            {
                &**operands
            }
            _ => return false,
        };
        let is_size = matches!(size, Expression::Member(it)
            if matches!(it.key, Expression::Text(name) if matches!(&**self.names.text(self.name(name)), "size" | "length")));
        is_size && !matches!(limit, Expression::Number(0 | 1))
    }
}
