//! Makes the [summary](crate::flow::summary) from the acts that have been noted.

use super::{Engine, Entry};
use crate::flow::Spot;
use crate::flow::heap::Kind;
use crate::flow::names::Name;
use crate::flow::summary::{Act, Deed, Holder, Reading, Registration, Run, Stored, Summary};
use crate::flow::trail::Site;
use crate::flow::value::{Thing, Value};
use rustc_hash::{FxHashMap, FxHashSet};

impl Engine<'_> {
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
        let describe = |it| Stored {
            key: self.key_of_stored(it),
            is_whole: self.is_stored_whole(it),
            is_counted: self.record.counted.contains(&it),
        };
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
