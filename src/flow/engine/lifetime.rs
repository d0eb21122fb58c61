//! Long-lived state: what the background made while it started, and so shares between events.
//!
//! Data that passes through it is no longer about the event being handled. That is why a guard
//! round a write does not protect an object that an earlier, private event has added to.

use super::Engine;
use crate::flow::heap::ActivationId;
use crate::flow::known::{Known, Subject};
use crate::flow::names::Name;
use crate::flow::trail::{Move, Trail};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::Context;
use crate::script::Span;

impl Engine<'_> {
    /// Whether the variables of `owner` outlive the event being handled.
    pub(in crate::flow) fn outlives_event(&self, owner: ActivationId) -> bool {
        self.frame.is_event && !self.activations[owner as usize].is_event
    }

    pub(in crate::flow) fn is_long_lived(&self, holder: Fact) -> bool {
        match holder.thing {
            Thing::Object(object, Subject::Event) | Thing::Serialized(object, Subject::Event) => {
                self.frame.is_event && self.heap.object(object).is_lasting
            }
            _ => true,
        }
    }

    /// Notes that start-up may see what events have kept: it waits for one, or reads what they
    /// left in `storage.session`.
    pub(in crate::flow) fn let_start_up_meet_events(&mut self) {
        self.heap.write(self.start_up_meets_events, &Thing::Plain.into());
    }

    /// Code that runs while the background starts sees nothing that an event keeps.
    pub(super) fn as_of_now(&mut self, value: Value) -> Value {
        let is_kept = |fact: &Fact| fact.thing.subject() == Some(Subject::Kept);
        if !self.frame.is_first
            || !value.facts().any(|fact| is_kept(&fact))
            || !self.heap.read(self.start_up_meets_events).is_empty()
        {
            return value;
        }
        value.facts().filter(|fact| !is_kept(fact)).collect()
    }

    /// A value as it goes into long-lived state at `span`.
    pub(in crate::flow) fn keep(&mut self, value: &Value, span: Span) -> Value {
        let site = self.site(span);
        let keep = |mut fact: Fact| {
            if self.is_on_its_way(fact) {
                fact.trail = self.trails.step(fact.trail, Move::Keep, site);
            }
            self.kept_fact(fact)
        };
        let kept = value.clone().map(keep);
        if value.facts().any(|it| it.thing.may_carry_data() && !self.is_kept(it)) {
            self.record.for_flows.keeps.entry(site).or_default().add_all(&kept);
        }
        kept
    }

    /// Notes that `kept` replaces the value of a long-lived variable or property.
    pub(super) fn note_latest(&mut self, kept: &Value, span: Span) {
        if self.frame.is_extending {
            for copy in kept.facts() {
                self.record.growth(self.site(span), copy, Name::ENTRIES, kept);
            }
        } else if self.target.background_is_persistent
            && self.context() == Context::Background
            && kept.things().any(|it| self.seems_private(it))
        {
            self.record.latest.entry(self.site(span)).or_default().add_all(kept);
        }
    }

    /// A value as it goes, at `span`, into a variable or an object of `owner`. `None` unless that is
    /// another function's, the background is starting, and the value has come from a tab.
    pub(super) fn keep_at_start(
        &mut self,
        value: &Value,
        owner: ActivationId,
        span: Span,
    ) -> Option<Value> {
        let is_from_a_tab = |fact: &Fact| fact.thing.may_carry_data() && fact.trail != Trail::NONE;
        if self.frame.is_event
            || owner == self.frame.activation
            || self.scripts.legacy.is_some()
            || !value.facts().any(|it| is_from_a_tab(&it))
        {
            return None;
        }
        let site = self.site(span);
        Some(value.clone().map(|mut fact| {
            if is_from_a_tab(&fact) {
                fact.trail = self.trails.step(fact.trail, Move::KeepAtStart, site);
            }
            fact
        }))
    }

    /// A flag that is written at start-up, or into a table by id, will meet others that events keep
    /// there, and must then say what they say. `None` for any other value.
    pub(super) fn to_last(&self, value: &Value, is_by_id: bool) -> Option<Value> {
        let widen = |fact: Fact| match fact.thing {
            Thing::Flag(_) => Fact { known: fact.known | self.kept_fact(fact).known, ..fact },
            _ => fact,
        };
        (value.has_flag() && (is_by_id || !self.frame.is_event))
            .then(|| value.facts().map(widen).collect())
    }

    /// A value as it comes out of long-lived state.
    pub(in crate::flow) fn kept(&self, value: Value) -> Value {
        value.map(|fact| self.kept_fact(fact))
    }

    /// A value as it is read out of the object `holder`.
    pub(in crate::flow) fn out_of(&mut self, holder: Fact, value: Value) -> Value {
        let mut value = self.as_of_now(value);
        if holder.trail != Trail::NONE {
            let carry = |mut fact: Fact| {
                if self.is_on_its_way(fact) {
                    fact.trail = self.trails.inside(fact.trail, holder.trail);
                }
                fact
            };
            value = value.map(carry);
        }
        if self.is_long_lived(holder) {
            value = self.kept(value.given(holder.sealed));
        }
        if holder.thing.subject() == Some(Subject::Current) {
            value = self.current(&value);
        }
        value.given(holder.path())
    }

    /// A kept value that was looked up by the id of the event's tab, and so is about that tab.
    pub(in crate::flow) fn current(&self, value: &Value) -> Value {
        let refresh = |fact: Fact| {
            let thing = match fact.thing {
                Thing::Object(..) | Thing::Serialized(..) if self.is_shared_object(fact) => {
                    fact.thing
                }
                Thing::Object(..) | Thing::Serialized(..) => fact.thing.about(Subject::Current),
                thing => thing.about(Subject::Event),
            };
            Fact { thing, known: fact.known.moved(Subject::Kept, Subject::Event), ..fact }
        };
        value.facts().map(refresh).collect()
    }

    /// Whether it is data that may have yet to be kept. The answer about an earlier tab is new.
    fn is_on_its_way(&self, fact: Fact) -> bool {
        let is_answer = || {
            !self.record.asked_about_earlier.is_empty()
                && matches!(self.trails.first(fact.trail), Some((Move::Query(Subject::Kept), _)))
        };
        fact.thing.may_carry_data() && (!self.is_kept(fact) || is_answer())
    }

    fn is_kept(&self, fact: Fact) -> bool {
        fact.thing.subject().is_none_or(|it| it == Subject::Kept) || self.is_shared_object(fact)
    }

    /// Such an object needs no mark: it is long-lived however it is reached.
    fn is_shared_object(&self, fact: Fact) -> bool {
        let (Thing::Object(object, _) | Thing::Serialized(object, _)) = fact.thing else {
            return false;
        };
        self.heap.object(object).is_lasting
    }

    fn kept_fact(&self, fact: Fact) -> Fact {
        let kept = self.apart_from_event(fact);
        // Each instance of a split background serves one mode, so what held once holds always.
        let always =
            if self.target.is_split { fact.known.about(Subject::Event) } else { Known::NOTHING };
        Fact { known: kept.known | always, ..kept }
    }

    fn apart_from_event(&self, fact: Fact) -> Fact {
        let moved = |subject| fact.known.moved(subject, Subject::Kept);
        let thing = fact.thing.about(Subject::Kept);
        match fact.thing {
            _ if self.is_shared_object(fact) => Fact::new(fact.thing, Known::NOTHING),
            Thing::Object(_, Subject::Kept) | Thing::Serialized(_, Subject::Kept) => {
                Fact { known: moved(Subject::Kept), ..fact }
            }
            Thing::Object(..) | Thing::Serialized(..) => {
                Fact { thing, known: Known::NOTHING, sealed: fact.sealed | fact.path(), ..fact }
            }
            Thing::Flag(_) => {
                let known = moved(Subject::Event) | moved(Subject::Listed) | moved(Subject::Kept);
                Fact { known, ..fact }
            }
            // A setting that has been changed stays so.
            Thing::Bool(_) => Fact { known: fact.known.settings(), ..fact },
            _ => Fact { thing, known: fact.thing.subject().map(moved).unwrap_or_default(), ..fact },
        }
    }
}
