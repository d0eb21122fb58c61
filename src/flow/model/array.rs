//! Lists and sets. A short literal keeps each element under its index, since it is often a
//! tuple; whatever is added later joins one set of entries.

use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::limits::MAX_TUPLE;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl Engine<'_> {
    pub(in crate::flow) fn array_of(&mut self, elements: &Value, at: u32, purpose: u32) -> Value {
        self.array_of_arguments(
            &Arguments { more: elements.clone(), ..Arguments::default() },
            at,
            purpose,
        )
    }

    pub(in crate::flow) fn array_of_arguments(
        &mut self,
        items: &Arguments,
        at: u32,
        purpose: u32,
    ) -> Value {
        let array = self.allocate(Kind::Array, at, purpose);
        // A bundler's table of modules is looked up by index, however long it is.
        if items.positional.len() <= MAX_TUPLE || !self.functions_in(&items.all()).is_empty() {
            self.fill(array, items);
        } else {
            self.fill(array, &Arguments { more: items.all(), ..Arguments::default() });
        }
        self.reference(array).into()
    }

    pub(super) fn fill(&mut self, object: ObjectId, items: &Arguments) {
        for (index, item) in items.positional.iter().enumerate() {
            let name = self.names.of_number(index as i32);
            self.heap.set(object, name, item);
        }
        self.heap.set(object, Name::ENTRIES, &items.more);
        if items.values().flat_map(Value::things).any(|thing| self.seems_private(thing)) {
            self.heap.object_mut(object).held_data = true;
        }
    }

    /// What `...list` passes.
    pub(in crate::flow) fn spread(&mut self, lists: &Value, span: Span) -> Arguments {
        let mut spread = Arguments::default();
        for list in lists.facts() {
            let tuple = list
                .thing
                .object()
                .filter(|it| matches!(self.heap.kind(*it), Kind::Array | Kind::Bound));
            let Some(tuple) = tuple else {
                spread.more.add_all(&self.elements(&list.into(), span));
                continue;
            };
            for index in 0.. {
                let name = self.names.of_number(index as i32);
                let item = self.heap.get(tuple, name);
                if item.is_empty() {
                    break;
                }
                if spread.positional.len() <= index && index < MAX_TUPLE {
                    spread.positional.push(Value::default());
                }
                let item = self.out_of(list, item);
                spread.positional.get_mut(index).unwrap_or(&mut spread.more).add_all(&item);
            }
            let anywhere = self.heap.get(tuple, Name::ANY);
            let anywhere = self.out_of(list, anywhere);
            spread.positional.iter_mut().for_each(|it| _ = it.add_all(&anywhere));
            let rest = self.heap.get(tuple, Name::ENTRIES);
            spread.more.add_all(&self.out_of(list, rest).or(&anywhere));
        }
        spread
    }

    /// What `for…of` visits.
    pub(in crate::flow) fn elements(&mut self, collections: &Value, span: Span) -> Value {
        let mut elements = Value::default();
        for collection in collections.facts() {
            elements.add_all(&match collection.thing {
                Thing::Object(map, _) if self.heap.kind(map) == Kind::Map => {
                    self.entries_of(&collection.into(), span)
                }
                Thing::Object(object, _) if self.heap.kind(object).is_function() => continue,
                Thing::Object(object, _) if self.heap.kind(object) == Kind::Plain => {
                    self.elements_of_instance(collection, object, span)
                }
                Thing::Object(object, _) if self.heap.kind(object) == Kind::Proxy => {
                    self.load(&collection.into(), &Key::Any, span)
                }
                Thing::Object(object, _) => self.values_of(collection, object, span),
                Thing::Serialized(object, subject) if self.heap.kind(object) == Kind::Array => {
                    let array = collection.becomes(Thing::Object(object, subject));
                    self.values_of(array, object, span).or(&Value::of(Thing::Plain, array.path()))
                }
                _ => self.load_builtin(collection, &Key::Any, span),
            });
        }
        elements
    }

    /// One that has an iterator of its own, or whose class extends a map or a list.
    fn elements_of_instance(&mut self, instance: Fact, object: ObjectId, span: Span) -> Value {
        let method = self.field(&instance.into(), "Symbol.iterator", span);
        let method = method.or(&self.field(&instance.into(), "Symbol.asyncIterator", span));
        let own =
            self.functions_in(&method.facts().filter(|it| it.thing.object().is_some()).collect());
        if !own.is_empty() {
            let iterator =
                self.call(&own, &instance.into(), &Arguments::default(), span, Entry::Call);
            let (written, built_in): (Value, Value) = iterator.facts().partition(|it| {
                it.thing.object().is_some_and(|it| self.heap.kind(it) == Kind::Plain)
            });
            let next = self.field(&written, "next", span);
            let step = self.call(
                &self.functions_in(&next),
                &written,
                &Arguments::default(),
                span,
                Entry::Call,
            );
            let step = self.resolved(&step);
            return self.field(&step, "value", span).or(&self.elements(&built_in, span));
        }
        let values = self.values_of(instance, object, span);
        match self.heap.has(object, Name::PARENT) && !self.heap.get(object, Name::KEYS).is_empty() {
            true => values.or(&self.entries_of(&instance.into(), span)),
            false => values,
        }
    }

    pub(in crate::flow) fn element_at(
        &mut self,
        collections: &Value,
        index: usize,
        span: Span,
    ) -> Value {
        let is_array =
            |fact: &Fact| fact.thing.object().is_some_and(|it| self.heap.kind(it) == Kind::Array);
        let (arrays, others): (Value, Value) = collections.facts().partition(is_array);
        let key = Key::Named(self.names.of_number(index as i32));
        self.load(&arrays, &key, span).or(&self.elements(&others, span))
    }

    pub(super) fn array_function(
        &mut self,
        path: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let first = arguments.get(0);
        Some(match path {
            "Array" if arguments.positional.len() < 2 && arguments.more.is_empty() => {
                let element = first.facts().filter(|it| it.thing.object().is_some());
                self.array_of(&element.collect(), span.end, 0)
            }
            "Array" | "Array.of" => self.array_of_arguments(arguments, span.end, 0),
            "Array.from" | "Array.fromAsync" if arguments.positional.len() > 1 => {
                let elements = self.elements(&first, span);
                let mapped = self.visit(&elements, &arguments.get(1), &first, span);
                self.array_of(&mapped, span.end, 0)
            }
            "Array.from" | "Array.fromAsync" => {
                let items = self.spread(&first, span);
                self.array_of_arguments(&items, span.end, 0)
            }
            "Array.isArray" => {
                let answer = |fact: Fact| match fact.thing.object().map(|it| self.heap.kind(it)) {
                    Some(Kind::Plain | Kind::Closure(_)) => Thing::Bool(false),
                    _ => Thing::Plain,
                };
                first.facts().map(|fact| Fact::new(answer(fact), fact.path())).collect()
            }
            _ => return None,
        })
    }

    pub(super) fn array_method(
        &mut self,
        array: Fact,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let this = Value::from(array);
        let added = match name {
            "push" | "unshift" | "add" | "fill" => arguments.all(),
            "splice" => arguments.skip(2).all(),
            _ => Value::default(),
        };
        let kind = array.thing.object().map(|it| self.heap.kind(it));
        match kind {
            _ if added.is_empty() => {}
            Some(Kind::Proxy) => self.store(array, &Key::Named(Name::ENTRIES), &added, span),
            _ => self.define(array, &Key::Named(Name::ENTRIES), &added, span),
        }
        if matches!(name, "copyWithin" | "reverse" | "shift" | "sort" | "splice" | "unshift") {
            self.forget_positions(array);
        }
        if let ("pop", Some(Kind::Array), Some(tuple)) = (name, kind, array.thing.object()) {
            self.heap.set(tuple, Name::ENTRIES, &Thing::Nothing.into());
        }
        Some(match name {
            "push" | "unshift" => self.value(Thing::Plain),
            "join" | "toString" if kind == Some(Kind::Array) => {
                let elements = self.elements(&this, span);
                let own_texts = self.own_texts(&elements).or(&self.text_of_nodes(&elements, span));
                let each =
                    this.things().filter_map(Thing::object).flat_map(|it| self.heap.peek_all(it));
                let pieces = Vec::from_iter(each.map(|(_, it)| it.clone()));
                let joined = self.computed_from(&[elements, arguments.all(), own_texts]);
                self.with_pieces(joined, &pieces)
            }
            "toSpliced" | "toReversed" | "with" => {
                let elements = self.elements(&this, span);
                let elements = elements.or(&arguments.skip(1 + usize::from(name != "with")).all());
                self.array_of(&elements, span.end, 0)
            }
            "add"
            | "fill"
            | "reverse"
            | "copyWithin"
            | "Symbol.iterator"
            | "Symbol.asyncIterator" => this,
            "includes" => self.contains(&this, Name::ENTRIES, &arguments.get(0), span),
            "indexOf" | "lastIndexOf" => {
                let index = |found: Fact| match found.thing {
                    Thing::Flag(is_found) => found.becomes(Thing::Number(i32::from(is_found) - 1)),
                    _ => found.becomes(Thing::Plain),
                };
                self.contains(&this, Name::ENTRIES, &arguments.get(0), span)
                    .facts()
                    .map(index)
                    .collect()
            }
            "slice" | "concat" => self.copy(&this, name, arguments, span),
            _ => return self.element_method(&this, name, arguments, span),
        })
    }

    /// From now on, each element of a tuple may be at any index.
    fn forget_positions(&mut self, array: Fact) {
        let first = self.names.of_number(0);
        let Some(array) = array.thing.object().filter(|it| self.heap.has(*it, first)) else {
            return;
        };
        for name in self.heap.names(array).into_iter().filter(|it| it.is_enumerable()) {
            let element = self.heap.get(array, name);
            self.heap.set(array, Name::ANY, &element);
        }
    }

    /// A set is a list with a mark, since its keys are its elements.
    pub(super) fn set_of(&mut self, elements: &Value, at: u32) -> Value {
        let set = self.array_of(elements, at, 0);
        for object in set.things().filter_map(Thing::object) {
            self.heap.set(object, Name::INNER, &Thing::Bool(true).into());
        }
        set
    }

    pub(super) fn is_set(&self, object: ObjectId) -> bool {
        self.heap.kind(object) == Kind::Array && self.heap.has(object, Name::INNER)
    }

    /// `slice` and `concat` keep positions where they can, since wrappers pass arguments by them.
    fn copy(&mut self, this: &Value, name: &str, arguments: &Arguments, span: Span) -> Value {
        let mut items = self.spread(this, span);
        match (name, arguments.positional.first().map(Value::only)) {
            ("slice", None) => {}
            ("slice", Some(Some(Thing::Number(start)))) if start >= 0 => {
                items = items.skip(start as usize);
                items.more.extend(
                    (arguments.positional.len() > 1)
                        .then(|| Fact::new(Thing::Nothing, self.frame.known)),
                );
            }
            ("slice", _) => items = Arguments { more: items.all(), ..Arguments::default() },
            _ => {
                for argument in arguments.values() {
                    let flat = self.flattened(argument, span);
                    items.append(flat);
                }
            }
        }
        self.array_of_arguments(&items, span.end, 0)
    }

    pub(super) fn flattened(&mut self, value: &Value, span: Span) -> Arguments {
        let is_list = |fact: &Fact| {
            let kind = fact.thing.object().map(|object| self.heap.kind(object));
            kind.is_some_and(|kind| kind == Kind::Array || kind.is_open())
        };
        let (lists, others): (Value, Value) = value.facts().partition(is_list);
        let mut items = self.spread(&lists, span);
        if !others.is_empty() {
            items = Arguments { more: items.all().or(&others), ..Arguments::default() };
        }
        items
    }
}
