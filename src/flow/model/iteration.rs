//! The methods of lists that take elements out, or call a function for each.

use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::Kind;
use crate::flow::known::Subject;
use crate::flow::names::Name;
use crate::flow::summary::Deed;
use crate::flow::value::{Fact, Thing, Value};
use crate::script::Span;

impl Engine<'_> {
    pub(super) fn element_method(
        &mut self,
        this: &Value,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        const METHODS: [&str; 21] = [
            "at",
            "pop",
            "shift",
            "next",
            "splice",
            "flat",
            "sort",
            "toSorted",
            "forEach",
            "map",
            "flatMap",
            "some",
            "every",
            "findIndex",
            "findLastIndex",
            "filter",
            "find",
            "findLast",
            "reduce",
            "reduceRight",
            "toArray",
        ];
        if !METHODS.contains(&name) {
            return None;
        }
        let (elements, mut callback) = (self.elements(this, span), arguments.get(0));
        if let [_, receiver] = &arguments.positional[..]
            && !name.starts_with("reduce")
            && name != "splice"
        {
            callback = self.bound(&callback, &Arguments::of([receiver.clone()]), span);
        }
        let needs_one = matches!(name, "at" | "find" | "findLast" | "pop" | "shift")
            || (name.starts_with("reduce") && arguments.positional.len() < 2);
        if needs_one && elements.things().any(|it| matches!(it, Thing::Host(_, Subject::Listed))) {
            self.note(span, Deed::Picks);
        }
        let (plain, nothing) = (self.value(Thing::Plain), self.value(Thing::Nothing));
        let selected = match name {
            "at" => return Some(elements.or(&nothing)),
            "pop" | "shift" => {
                self.remove(this, &plain, span);
                return Some(elements.or(&nothing));
            }
            "next" => {
                let (sent, mut elements) = (self.names.of("sent"), elements);
                for object in this.things().filter_map(Thing::object) {
                    if self.heap.kind(object) == Kind::Generator {
                        let data = callback.facts().filter(|it| it.thing.may_carry_data());
                        self.heap.set(object, sent, &data.collect());
                        elements.add_all(&self.resolved(this));
                    }
                }
                return Some(self.record_of(
                    &[("value", &elements), ("done", &plain)],
                    span.end,
                    0,
                ));
            }
            "reduce" | "reduceRight" => {
                return Some(self.reduce(this, &elements, name == "reduceRight", arguments, span));
            }
            "forEach" | "findIndex" | "findLastIndex" => {
                self.visit(&elements, &callback, this, span);
                return Some(plain);
            }
            // `tabs.some((tab) => tab.incognito)` is a witness for all of them.
            "some" | "every" => {
                let answers = self.visit(&elements, &callback, this, span);
                // But `true` from `some` speaks of one element only, as does `false` from `every`.
                let of_one = |answer: Fact| match answer.thing == Thing::Flag(name == "some") {
                    true => Fact { known: answer.known.for_callee(), ..answer },
                    false => answer,
                };
                return Some(if answers.has_flag() { answers.map(of_one) } else { plain });
            }
            "sort" | "toSorted" => {
                if !elements.is_empty() {
                    let pair = [elements.clone(), elements.clone()];
                    self.call_back(&callback, pair, span, Entry::Callback);
                }
                if name == "sort" {
                    return Some(this.clone());
                }
                elements
            }
            "map" => self.visit(&elements, &callback, this, span),
            "flat" => {
                let mut flat = self.flattened(&elements, span).all();
                while !arguments.positional.is_empty() {
                    let deeper = self.flattened(&flat, span).all();
                    if !flat.add_all(&deeper) {
                        break;
                    }
                }
                flat
            }
            "flatMap" => {
                let mapped = self.visit(&elements, &callback, this, span);
                self.flattened(&mapped, span).all()
            }
            "filter" => {
                self.note_stored_removal(this, span);
                self.passing(elements, &callback, this, span)
            }
            "find" | "findLast" => {
                let is_own = !elements.things().any(|it| matches!(it, Thing::Host(..)));
                let found = self.passing(elements, &callback, this, span);
                if is_own && !found.is_empty() {
                    let data = self.matched_by(&callback);
                    self.note_pick(&found, &data);
                    found.or(&data)
                } else {
                    found
                }
            }
            _ => {
                if name == "splice" {
                    self.note_removal(this, &Key::Any, span);
                }
                if name == "splice" && arguments.positional.len() == 2 {
                    self.note_splicing(this, span);
                }
                // With one argument that is not 0, it only caps the length.
                if arguments.positional.len() == 2 || callback.only() == Some(Thing::Number(0)) {
                    self.remove(this, &plain, span);
                }
                elements
            }
        };
        Some(if name.starts_with("find") {
            selected.or(&nothing)
        } else {
            self.array_of(&selected, span.end, 0)
        })
    }

    /// Calls `callback` for the elements, and returns its results.
    pub(super) fn visit(
        &mut self,
        elements: &Value,
        callback: &Value,
        array: &Value,
        span: Span,
    ) -> Value {
        let mut results = Value::default();
        if self.functions_in(callback).is_empty() {
            return self.computed_from(std::slice::from_ref(elements));
        }
        let Some(elements) = self.settled(elements.clone()) else { return results };
        let is_set = array.things().filter_map(Thing::object).any(|it| self.is_set(it));
        self.for_each_round(&elements, self.size_of(callback), |this, element| {
            let key = if is_set { element.clone() } else { Thing::Plain.into() };
            let arguments = [element.clone(), key, array.clone()];
            results.add_all(&this.call_back(callback, arguments, span, Entry::Callback));
        });
        results
    }

    fn size_of(&self, functions: &Value) -> u32 {
        let size = |function| match self.heap.kind(function) {
            Kind::Closure(closure) => self.function_of(closure).size,
            _ => 0,
        };
        functions.things().filter_map(Thing::object).map(size).sum()
    }

    /// The elements that pass a test, with what the test shows of them.
    fn passing(&mut self, elements: Value, test: &Value, array: &Value, span: Span) -> Value {
        if elements.is_empty() {
            return elements;
        }
        let answers = self.visit(&elements, test, array, span);
        let if_true = self.paths(answers).and_then(|[_, if_true]| if_true);
        if_true.map(|known| elements.given(known)).unwrap_or_default()
    }

    fn reduce(
        &mut self,
        array: &Value,
        elements: &Value,
        is_backwards: bool,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let mut items = self.spread(array, span);
        if is_backwards {
            items.positional.reverse();
        }
        if let Some(first) =
            arguments.positional.get(1).filter(|_| items.more.is_empty() && !elements.is_empty())
        {
            return items.positional.into_iter().fold(first.clone(), |so_far, item| {
                let Some(so_far) = self.settled(so_far) else { return Value::default() };
                self.call_back(
                    &arguments.get(0),
                    [so_far, item, Thing::Plain.into(), array.clone()],
                    span,
                    Entry::Callback,
                )
            });
        }
        let total = self.allocate(Kind::Plain, span.end, 5);
        self.heap.set(total, Name::INNER, arguments.positional.get(1).unwrap_or(elements));
        let so_far = self.heap.get(total, Name::INNER);
        let Some(elements) = self.settled(elements.clone()) else { return so_far };
        self.for_each_round(&elements, self.size_of(&arguments.get(0)), |this, element| {
            let passed = [so_far.clone(), element.clone(), Thing::Plain.into(), array.clone()];
            let next = this.call_back(&arguments.get(0), passed, span, Entry::Callback);
            this.heap.set(total, Name::INNER, &next);
        });
        self.heap.get(total, Name::INNER)
    }
}
