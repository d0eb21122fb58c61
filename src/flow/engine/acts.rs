//! Notes what each activation does, for the [summary](crate::flow::summary).

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Engine, Entry, Key};
use crate::flow::Spot;
use crate::flow::heap::{Kind, Object, ObjectId};
use crate::flow::known::Subject;
use crate::flow::limits::MAX_QUERIES;
use crate::flow::names::Name;
use crate::flow::summary::{
    Act, Amendment, Birth, Change, Deed, Effect, Holder, Origin, Reading, Registration, Run, Slot,
    Stored, Summary,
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
                    self.note(span, Deed::Picks)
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
        let named = all.filter(|(name, _)| name.is_enumerable());
        for (name, is_choice) in Vec::from_iter(named.map(|(name, it)| (name, is_a_choice(it)))) {
            self.note_keys([Key::of(name)], Deed::Files, span);
            if is_choice && !name.is_hidden() && !name.is_pattern() {
                self.note(span, Deed::Amends(Amendment::Chooses, Some(name.number())));
            }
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
    fn key_of_stored(&self, part: ObjectId) -> Option<u32> {
        let names =
            [part].into_iter().chain(self.wholes(part)).filter_map(|it| match self.heap.kind(it) {
                Kind::Open { parent, .. } => parent.map(|(_, name)| name),
                _ => None,
            });
        names.last().filter(|it| *it != Name::ANY).map(Name::number)
    }

    /// Whether `object` is all that is stored under one fixed key, and not an entry of a record.
    fn is_stored_whole(&self, object: ObjectId) -> bool {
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
            if let Some(object) = holder.thing.object() {
                let deed = Deed::Writes(self.slot(object, key), self.birth(holder), Change::Take);
                self.note(span, deed);
            }
        }
    }

    /// Notes a use of the tab that `trail` starts at.
    pub(in crate::flow) fn note_sight(&mut self, trail: Trail, span: Span) {
        match self.origin(trail) {
            Some(Origin::Call(call)) => {
                let script = self.activations[call.activation as usize].closure.script;
                self.note(span, Deed::Sees(Origin::Call((script, call.span.end))));
            }
            Some(Origin::Page) => self.note(span, Deed::Sees(Origin::Page)),
            None => {}
        }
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

    fn slot(&self, object: ObjectId, key: &Key) -> Slot {
        let is_collection = matches!(self.heap.kind(object), Kind::Array | Kind::Map);
        let part = match key {
            Key::Named(name) if !is_collection && !name.is_hidden() => Some(name.number()),
            _ => None,
        };
        Slot { holder: Holder::Object(object), part }
    }

    /// Takes the acts out of the engine. `leaking` are the writes that private data gets to.
    pub(in crate::flow) fn summary(&mut self, leaking: &FxHashSet<Site>) -> Summary {
        let tired: FxHashSet<_> = self.heap.worklist.tired().iter().copied().collect();
        let acts =
            Vec::from_iter(self.activations.iter_mut().map(|it| std::mem::take(&mut it.acts)));
        let written = acts.iter().flatten().filter_map(|act| match act.deed {
            Deed::Writes(slot, ..) => Some(slot.holder),
            _ => None,
        });
        let stored = self.heap.objects().filter(|it| self.heap.kind(*it).is_stored());
        let describe =
            |it| Stored { key: self.key_of_stored(it), is_whole: self.is_stored_whole(it) };
        let stored = FxHashMap::from_iter(stored.map(|it| (Holder::Object(it), describe(it))));
        let may_change: FxHashSet<_> = written.chain(stored.keys().copied()).collect();
        let run = |(id, mut acts): (u32, Vec<Act>)| {
            acts.retain(
                |it| !matches!(it.deed, Deed::Reads(slot, Reading::ByData | Reading::Other) if !may_change.contains(&slot.holder)),
            );
            acts.shrink_to_fit();
            for act in &mut acts {
                if let Deed::Stores(_, is_private) = &mut act.deed {
                    *is_private = leaking.contains(&Site { activation: id, span: act.span });
                }
            }
            let activation = &self.activations[id as usize];
            let (closure, arguments) = (activation.closure, &activation.arguments);
            let function = self.function_of(closure);
            let result = self.heap.peek(activation.result);
            let has_value = |value: &Value| value.things().any(|it| it != Thing::Nothing);
            let returns = match result.only().and_then(Thing::object) {
                Some(promise) if function.is_async || function.is_generator => {
                    self.heap.peek_property(promise, Name::INNER).is_some_and(has_value)
                }
                _ => has_value(result),
            };
            Run {
                file: closure.script,
                function: closure.scope.map(|_| function.span),
                context: self.realms[closure.realm as usize].context,
                caller: activation.caller.map(|(site, entry)| (site.activation, entry)),
                is_event: activation.is_event,
                arguments: arguments.more.is_empty().then_some(arguments.positional.len()),
                returns,
                is_partial: activation.is_partial || tired.contains(&id),
                acts,
            }
        };
        Summary {
            files: self.scripts.scripts.iter().map(|script| script.path.clone()).collect(),
            runs: (0..).zip(acts).map(run).collect(),
            registrations: self.registrations(),
            used_writes: Vec::new(),
            saved: FxHashSet::default(),
            stored,
        }
    }

    fn registrations(&self) -> Vec<Registration> {
        let mut all: Vec<Registration> = Vec::new();
        for ((site, event), listener) in &self.record.registrations {
            let (mut listeners, mut shifts_arguments) = (Vec::new(), false);
            self.closures_in(listener, &mut listeners, &mut shifts_arguments, 0);
            let activation = &self.activations[site.activation as usize];
            let is_at_start = activation.is_first()
                && !matches!(activation.caller, Some((_, Entry::Callback | Entry::Answer)));
            let call = self.spot(*site);
            match all.iter_mut().find(|it| it.call == call && it.event == *event) {
                Some(same) => {
                    same.listeners.extend(listeners);
                    same.is_at_start &= is_at_start;
                    same.shifts_arguments |= shifts_arguments;
                }
                None => {
                    let event = event.clone();
                    all.push(Registration {
                        call,
                        event,
                        is_at_start,
                        shifts_arguments,
                        listeners,
                    });
                }
            }
        }
        all
    }

    fn closures_in(&self, value: &Value, found: &mut Vec<Spot>, shifts: &mut bool, depth: usize) {
        for object in value.things().filter_map(Thing::object) {
            match (self.heap.kind(object), self.heap.peek_property(object, Name::INNER)) {
                (Kind::Closure(closure), _) => found.push(Spot {
                    file: self.scripts.scripts[closure.script as usize].path.clone(),
                    span: self.function_of(closure).span,
                }),
                (Kind::Bound, Some(target)) if depth < 2 => {
                    *shifts |=
                        self.heap.peek_all(object).filter(|it| !it.0.is_hidden()).count() > 1;
                    self.closures_in(target, found, shifts, depth + 1);
                }
                _ => {}
            }
        }
    }
}

/// Whether it is a flag or a fixed word.
fn is_a_choice(value: &Value) -> bool {
    let is_word = |it: Thing| matches!(it, Thing::Bool(_) | Thing::Text(_));
    value.things().any(is_word) && value.things().all(|it| is_word(it) || it == Thing::Nothing)
}
