//! Notes what each activation does, for the [summary](crate::flow::summary).

use super::{Engine, Key};
use crate::flow::heap::{Kind, Object, ObjectId};
use crate::flow::known::Subject;
use crate::flow::limits::MAX_QUERIES;
use crate::flow::names::Name;
use crate::flow::summary::{
    Act, Amendment, Birth, Change, Deed, Effect, Holder, Origin, Reading, Slot,
};
use crate::flow::trail::{Move, Site, Trail};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::Context;
use crate::script::Span;

impl Engine<'_> {
    pub(in crate::flow) fn note(&mut self, span: Span, deed: Deed) {
        let act = Act { span, is_guarded: self.frame.known.is_normal(Subject::Event), deed };
        if self.is_noting
            && let Some(activation) = self.activations.get_mut(self.frame.activation as usize)
            && activation.acts.last() != Some(&act)
        {
            activation.acts.push(act);
        }
    }

    pub(super) fn note_omission(&mut self) {
        if let Some(activation) = self.activations.get_mut(self.frame.activation as usize) {
            activation.is_partial |= self.is_noting;
        }
    }

    /// For a look at a value that the extension itself does not take.
    pub(in crate::flow) fn without_noting<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let was_noting = std::mem::replace(&mut self.is_noting, false);
        let result = look(self);
        self.is_noting = was_noting;
        result
    }

    /// What is evaluated from now on is for the judge, and is none of the extension's doing.
    pub(in crate::flow) fn stop_noting(&mut self) {
        self.is_noting = false;
    }

    pub(in crate::flow) fn note_effect(&mut self, span: Span, effect: Effect) {
        self.note(span, Deed::Causes(effect));
    }

    pub(in crate::flow) fn note_unknown_callback(&mut self, callback: &Value, span: Span) {
        if callback.things().any(|it| matches!(it, Thing::Unknown | Thing::Plain)) {
            self.note(span, Deed::Settles(Birth::Shared));
        }
    }

    pub(in crate::flow) fn note_read(&mut self, object: ObjectId, key: &Key, span: Span) {
        let is_current = |thing: Thing| thing.subject().is_some_and(|it| it != Subject::Kept);
        let reading = match key {
            Key::Id(id) if is_current(id.thing) => Reading::ById,
            Key::Data(data) if data.things().any(is_current) => Reading::ByData,
            _ => Reading::Other,
        };
        let is_listed =
            |it: &Value| it.things().any(|it| matches!(it, Thing::Host(_, Subject::Listed)));
        if self.heap.peek_property(object, Name::ENTRIES).is_some_and(is_listed) {
            match key {
                Key::Named(it) if self.names.text(*it).starts_with(char::is_numeric) => {
                    let is_whole = self.heap.object(object).is_of_one_window;
                    self.note(span, if is_whole { Deed::Walks } else { Deed::Picks })
                }
                Key::Named(_) => {}
                _ => self.note(span, Deed::Walks),
            }
        }
        if self.heap.kind(object) == (Kind::Open { parent: None, is_stored: true }) {
            self.note_keys([key.clone()], Deed::Recalls, span);
        }
        if !self.frame.is_first {
            self.note(span, Deed::Reads(self.slot(object, key), reading));
        }
    }

    pub(in crate::flow) fn note_keys(
        &mut self,
        keys: impl IntoIterator<Item = Key>,
        deed: fn(u32) -> Deed,
        span: Span,
    ) {
        for key in keys {
            match key {
                Key::Named(name) | Key::Like(name) => self.note(span, deed(name.number())),
                Key::Data(_) => self.note(span, deed(Name::ENTRIES.number())),
                Key::Id(_) => self.note(span, deed(Name::BY_ID.number())),
                Key::Any | Key::Unnamed => self.note(span, deed(Name::ANY.number())),
            }
        }
    }

    /// `items` is what `storage.local.set` or the like is given.
    pub(in crate::flow) fn note_items(&mut self, items: &Value, span: Span) {
        let all = items.things().filter_map(Thing::object).flat_map(|it| self.heap.peek_all(it));
        let named = Vec::from_iter(all.filter(|(name, _)| name.is_enumerable()));
        let values = named.iter().flat_map(|(_, it)| it.things());
        let objects = Vec::from_iter(values.filter_map(Thing::object));
        let named = named.into_iter().map(|(name, it)| (name, is_a_choice(it), is_blank(it)));
        for (name, is_choice, is_blank) in Vec::from_iter(named) {
            self.note_keys([Key::of(name)], Deed::Files, span);
            if is_blank {
                self.note_keys([Key::of(name)], Deed::Empties, span);
            }
            if is_choice && !name.is_hidden() && !name.is_pattern() {
                self.note(span, Deed::Amends(Amendment::Chooses, Some(name.number())));
            }
        }
        objects.into_iter().for_each(|it| self.note(span, Deed::Saves(Holder::Object(it))));
    }

    /// Notes a stored value that is the first operand of a sum or the like, as in `count + 1`.
    pub(super) fn note_counting(&mut self, operands: &[Value]) {
        if let [count, step] = operands
            && matches!(step.only(), Some(Thing::Number(_) | Thing::Plain))
        {
            let stored = count.things().filter_map(Thing::object);
            let stored = Vec::from_iter(stored.filter(|it| self.is_stored_whole(*it)));
            self.record.counted.extend(stored);
        }
    }

    /// Notes that entries are taken out of those of `objects` that are stored data.
    pub(in crate::flow) fn note_stored_removal(&mut self, objects: &Value, span: Span) {
        for object in objects.things().filter_map(Thing::object) {
            if self.heap.kind(object).is_stored() && !self.frame.is_capping {
                let key = self.key_of_stored(object);
                self.note(span, Deed::Amends(Amendment::Removes, key));
            }
        }
    }

    /// The number of the storage key that `part` was read from.
    pub(super) fn key_of_stored(&self, part: ObjectId) -> Option<u32> {
        let names =
            [part].into_iter().chain(self.wholes(part)).filter_map(|it| match self.heap.kind(it) {
                Kind::Open { parent, .. } => parent.map(|(_, name)| name),
                _ => None,
            });
        names.last().filter(|it| *it != Name::ANY).map(Name::number)
    }

    /// Whether `object` is all that is stored under one fixed key, and not an entry of a record.
    pub(super) fn is_stored_whole(&self, object: ObjectId) -> bool {
        matches!(self.heap.kind(object), Kind::Open { parent: Some((_, name)), is_stored: true }
            if !name.is_hidden() && !name.is_pattern() && self.wholes(object).count() == 1)
    }

    pub(super) fn note_write(&mut self, holder: Fact, key: &Key, value: &Value, span: Span) {
        // A literal fills its object at a place with no length.
        let Some(object) = holder.thing.object().filter(|_| span.len() > 0) else { return };
        let change = match (self.change(value), key) {
            (Change::Other | Change::Id | Change::Clear, Key::Data(key))
                if self.change(key) == Change::Record =>
            {
                Change::Record
            }
            (change, _) => change,
        };
        self.note(span, Deed::Writes(self.slot(object, key), self.birth(holder), change));
        if matches!(key, Key::Id(_)) {
            self.note(span, Deed::FilesByTab);
        }
        if matches!(key, Key::Named(_)) && is_a_choice(value) && self.is_stored_whole(object) {
            self.note(span, Deed::Amends(Amendment::Chooses, self.key_of_stored(object)));
        }
    }

    pub(in crate::flow) fn note_removal(&mut self, objects: &Value, key: &Key, span: Span) {
        self.note_stored_removal(objects, span);
        for holder in objects.facts() {
            self.note_alteration(holder, span);
            if let Some(object) = holder.thing.object() {
                let deed = Deed::Writes(self.slot(object, key), self.birth(holder), Change::Take);
                self.note(span, deed);
            }
        }
    }

    /// Notes a change in place, if `holder` is something that the heap does not model.
    pub(in crate::flow) fn note_alteration(&mut self, holder: Fact, span: Span) {
        if matches!(holder.thing, Thing::Private(_) | Thing::Host(..)) {
            self.note(span, Deed::Alters);
        }
    }

    /// Notes a use of the tab that `trail` starts at.
    pub(in crate::flow) fn note_sight(&mut self, trail: Trail, span: Span) {
        if let Some(origin) = self.origin_in_script(trail) {
            self.note(span, Deed::Sees(origin));
        }
    }

    pub(in crate::flow) fn note_address(&mut self, trail: Trail, subject: Subject, span: Span) {
        if let Some(origin) = self.origin_in_script(trail) {
            self.note(span, Deed::Locates(origin, subject == Subject::Event));
        }
    }

    fn origin_in_script(&self, trail: Trail) -> Option<Origin<(u32, u32)>> {
        let script = |call: Site| self.activations[call.activation as usize].closure.script;
        Some(match self.origin(trail)? {
            Origin::Call(call) => Origin::Call((script(call), call.span.end)),
            Origin::Page => Origin::Page,
        })
    }

    /// The answer to a query for a given id is about the same tab as that id.
    pub(in crate::flow) fn origin(&self, mut trail: Trail) -> Option<Origin<Site>> {
        for _ in 0..MAX_QUERIES {
            let (kind, site) = self.trails.first(trail)?;
            match (kind, self.record.asked_about.get(&site)) {
                _ if self.context_of(site) == Context::Content => return Some(Origin::Page),
                (Move::Query(_), Some(id)) => trail = *id,
                (Move::Query(_) | Move::Event, _) => return Some(Origin::Call(site)),
                _ => return None,
            }
        }
        None
    }

    pub(super) fn change(&self, value: &Value) -> Change {
        let has_code = |object: &Object| object.kind.is_function() || object.holds_function;
        if value.things().filter_map(Thing::object).any(|it| has_code(self.heap.object(it))) {
            Change::Defer
        } else if value.things().any(|it| it.may_carry_data() && self.seems_private(it)) {
            Change::Record
        } else if value.things().any(|it| it.id_subject().is_some()) {
            Change::Id
        } else if value.things().all(|it| it == Thing::Nothing) {
            Change::Clear
        } else {
            Change::Other
        }
    }

    pub(super) fn birth(&self, holder: Fact) -> Birth {
        let Some(object) = holder.thing.object().map(|it| self.heap.object(it)) else {
            return Birth::Shared;
        };
        match holder.thing.subject() {
            _ if !self.is_long_lived(holder) => Birth::Made(object.maker, object.made_at),
            Some(Subject::Kept) => Birth::Entry,
            _ => Birth::Shared,
        }
    }

    pub(in crate::flow) fn slot(&self, object: ObjectId, key: &Key) -> Slot {
        let is_collection = matches!(self.heap.kind(object), Kind::Array | Kind::Map);
        let part = match key {
            Key::Named(name) if !is_collection && !name.is_hidden() => Some(name.number()),
            _ => None,
        };
        Slot { holder: Holder::Object(object), part }
    }
}

/// Whether it is a flag or a fixed word.
fn is_a_choice(value: &Value) -> bool {
    let is_word = |it: Thing| matches!(it, Thing::Bool(_) | Thing::Text(_));
    value.things().any(is_word) && value.things().all(|it| is_word(it) || it == Thing::Nothing)
}

fn is_blank(value: &Value) -> bool {
    value
        .things()
        .all(|it| matches!(it, Thing::Nothing | Thing::Text(Name::EMPTY) | Thing::Number(0)))
}
