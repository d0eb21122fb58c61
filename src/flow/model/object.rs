//! `Object`, `Reflect`, `JSON` and the conversions.

use crate::flow::engine::{Arguments, Engine, Entry, Key};
use crate::flow::heap::Kind;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::{Context, Data};
use crate::script::Span;

/// Stands for `Function("return this")`.
const GLOBAL_GETTER: &str = "Function.global";

impl Engine<'_> {
    /// A constant as a text or a number. Anything else stays.
    fn converted(&mut self, thing: Thing, to_text: bool) -> Thing {
        match (thing, to_text) {
            (Thing::Number(number), true) => Thing::Text(self.names.of_number(number)),
            (Thing::Text(text), false) => {
                self.names.text(text).parse().map_or(Thing::Plain, Thing::Number)
            }
            (Thing::Bool(_), _) => Thing::Plain,
            _ => thing,
        }
    }

    pub(super) fn object_function(
        &mut self,
        path: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let (first, second) = (arguments.get(0), arguments.get(1));
        let name =
            path.strip_prefix("Object.").or_else(|| path.strip_prefix("Reflect.")).unwrap_or(path);
        match name {
            "Object" if first.things().any(|it| it == Thing::Nothing) => {
                let made = self.record_of(&[], span.end, 0);
                return Some(
                    made.or(&first.facts().filter(|it| it.thing != Thing::Nothing).collect()),
                );
            }
            "Object" | "freeze" | "seal" | "preventExtensions" | "structuredClone" => {}
            "assign" => {
                let sources = arguments.skip(1).all();
                if let (Some(Thing::Object(target, _)), [_, only]) =
                    (first.only(), &arguments.positional[..])
                {
                    for name in self.optional_keys(only) {
                        if self.heap.get(target, name).is_empty() {
                            self.heap.set(target, name, &Thing::Nothing.into());
                        }
                    }
                }
                first.facts().for_each(|target| self.copy_properties(target, &sources, &[], span));
            }
            "setPrototypeOf" => self.set_parent(&first, &second),
            "defineProperty" => self.define_property(&first, &second, &arguments.get(2), span),
            "defineProperties" => self.define_properties(&first, &second, span),
            "set" => match arguments.positional.get(3) {
                Some(receiver) if self.run_accessors(arguments, receiver, span).is_some() => {}
                _ => self.store_all(&first, &second, &arguments.get(2), span),
            },
            "deleteProperty" => self.remove(&first, &second, span),
            _ => return self.object_query(name, arguments, span),
        }
        Some(first)
    }

    fn object_query(&mut self, name: &str, arguments: &Arguments, span: Span) -> Option<Value> {
        let (first, second) = (arguments.get(0), arguments.get(1));
        Some(match name {
            "keys"
            | "getOwnPropertyNames"
            | "ownKeys"
            | "values"
            | "entries"
            | "getOwnPropertySymbols" => {
                let listed = match name {
                    "values" => self.load(&first, &Key::Any, span),
                    "entries" => self.entries_of(&first, span),
                    "getOwnPropertySymbols" => {
                        let keys = self.keys_of(&first, span);
                        let is_symbol = |it: &Fact| matches!(it.thing, Thing::Text(it) if self.names.text(it).starts_with("@@"));
                        keys.facts().filter(is_symbol).collect()
                    }
                    _ => self.keys_of(&first, span),
                };
                self.array_of(&listed, span.end, 0)
            }
            "groupBy" | "Map.groupBy" => {
                let kind = if name == "groupBy" { Kind::Plain } else { Kind::Map };
                let groups = self.allocate(kind, span.end, 0);
                let elements = self.elements(&first, span);
                let keys = self.call_back(&second, [elements.clone()], span, Entry::Callback);
                for (index, key) in (1..).zip(keys.facts()) {
                    let group = self.array_of(&elements.clone().given(key.path()), span.end, index);
                    self.store_all(&self.reference(groups).into(), &key.into(), &group, span);
                }
                self.reference(groups).into()
            }
            "fromEntries" => self.collect_entries(Kind::Plain, &first, span),
            "create" => {
                let object = self.allocate(Kind::Plain, span.end, 0);
                let object = Value::from(self.reference(object));
                self.set_parent(&object, &first);
                self.define_properties(&object, &second, span);
                object
            }
            "getPrototypeOf" => {
                let parents = self.load(&first, &Key::Named(Name::PROTO), span);
                let known: Value =
                    parents.facts().filter(|fact| fact.thing != Thing::Unknown).collect();
                if known.is_empty() { self.value(Thing::Plain) } else { known }
            }
            "getOwnPropertyDescriptor" => {
                let value = self.load_all(&first, &second, span);
                self.record_of(
                    &[("value", &value), ("enumerable", &Thing::Plain.into())],
                    span.end,
                    0,
                )
            }
            // Compilers pass these straight to `defineProperties`, which takes the marked object.
            "getOwnPropertyDescriptors" => {
                let descriptors = self.allocate(Kind::Plain, span.end, 0);
                self.heap.set(descriptors, Name::INNER, &first);
                let value = self.load(&first, &Key::Any, span);
                let any = self.record_of(&[("value", &value)], span.end, 1);
                self.heap.set(descriptors, Name::ANY, &any);
                self.reference(descriptors).into()
            }
            // A list of keys leaves the other properties out.
            "JSON.stringify"
                if second
                    .only()
                    .and_then(Thing::object)
                    .is_some_and(|it| self.heap.kind(it) == Kind::Array) =>
            {
                let keys = self.elements(&second, span);
                let listed = self.load_all(&first, &keys, span);
                self.serialized(&[listed])
            }
            "hasOwn" | "has" => self.contains(&first, Name::KEYS, &second, span),
            "get" => {
                let receiver = arguments.positional.get(2);
                let got = receiver.and_then(|it| self.run_accessors(arguments, it, span));
                self.load_all(&first, &second, span).or(&got.unwrap_or_default())
            }
            "JSON.stringify" | "JSON.parse" if !self.functions_in(&second).is_empty() => {
                let whole = self.conversion(name, &first, span)?;
                let part = self.serialized(std::slice::from_ref(&first));
                let part = self.as_part(part);
                let made =
                    self.call_back(&second, [part.clone(), part.clone()], span, Entry::Callback);
                let made = self.serialized(&[made]);
                let is_new = |it: &Fact| part.things().all(|part| part != it.thing);
                let made = made.facts().filter(is_new).collect();
                whole.or(&self.as_part(made))
            }
            "apply" | "construct" => {
                let passed = self.spread(&arguments.get(if name == "apply" { 2 } else { 1 }), span);
                match name {
                    "apply" => self.call(&first, &second, &passed, span, Entry::Call),
                    _ => self.construct(
                        &first,
                        arguments.positional.get(2).unwrap_or(&first),
                        &passed,
                        span,
                    ),
                }
            }
            _ => return self.conversion(name, &first, span),
        })
    }

    fn conversion(&mut self, name: &str, value: &Value, span: Span) -> Option<Value> {
        Some(match name {
            "Boolean" => self.not(&self.not(value)),
            // An id stays an id, and a key the same key.
            "String" | "Number" | "parseInt"
                if value.only().is_some_and(|it| it.id_subject().is_some() || it.is_constant()) =>
            {
                value.clone().map(|fact| fact.becomes(self.converted(fact.thing, name == "String")))
            }
            "Number" | "parseInt" => {
                let text = self.as_text(value.clone());
                self.computed_from(&[text])
            }
            "String" => {
                let text = self.as_text(value.clone()).or(&self.text_of_nodes(value, span));
                self.computed_from(&[text])
            }
            "JSON.stringify" => {
                let mut shown = self.as_json(value, span);
                let method = self.names.of("toJSON");
                if self.is_written(method) {
                    let objects = shown.facts().filter(|it| it.thing.object().is_some());
                    let parts = self.load(&objects.collect(), &Key::Any, span);
                    let converted = self.as_json(&parts, span);
                    let is_new = |it: &Fact| parts.things().all(|part| part != it.thing);
                    let converted = self.serialized(&[converted.facts().filter(is_new).collect()]);
                    shown.add_all(&self.as_part(converted));
                }
                self.serialized(&[shown])
            }
            "JSON.parse" => {
                let revive = |fact: Fact| match fact.thing {
                    Thing::Serialized(object, subject) => {
                        Some(fact.becomes(Thing::Object(object, subject)))
                    }
                    Thing::Private(_) => Some(fact),
                    _ => None,
                };
                let revived: Value = value.facts().filter_map(revive).collect();
                let is_copy = value.things().any(|thing| matches!(thing, Thing::Serialized(object, _) if !self.heap.kind(object).is_open()));
                if is_copy { revived } else { revived.or(&self.open_object(true, span)) }
            }
            "Symbol" | "Symbol.for" => {
                let mut symbol = match self.texts(value).first().filter(|_| name == "Symbol.for") {
                    Some(key) => self.text(&format!("@@{key}")),
                    None => self.text(&format!("@@{}:{}", self.frame.script, span.start)),
                };
                symbol.extend(value.facts().filter(|it| it.thing.may_carry_data()));
                symbol
            }
            "eval" if self.texts(value) == ["this"] => self.global_object(),
            "Function" if matches!(&self.texts(value)[..], [code] if code.trim_end_matches(';') == "return this") => {
                self.api(GLOBAL_GETTER)
            }
            GLOBAL_GETTER => self.global_object(),
            "Function" | "eval" => {
                // As webpack's development builds wrap each module.
                let uses_api =
                    |code: &str| ["chrome.", "browser."].iter().any(|it| code.contains(it));
                if self.texts(value).iter().any(|code| uses_api(code)) {
                    self.record.evaluated_code.insert(self.site(span));
                }
                self.record.escape(self.site(span), "code that is built at run time", value);
                let mut result = self.value(Thing::Unknown);
                if self.context() == Context::Content {
                    result.add_all(&self.private_here(Data::PageContent, span));
                }
                result
            }
            _ => return None,
        })
    }

    /// With what its `toJSON` returns in place of each object that has one.
    fn as_json(&mut self, value: &Value, span: Span) -> Value {
        let mut shown = Value::default();
        for fact in value.facts() {
            let is_plain = fact.thing.object().is_some_and(|it| self.heap.kind(it) == Kind::Plain);
            let method =
                if is_plain { self.field(&fact.into(), "toJSON", span) } else { Value::default() };
            let method: Value = self.functions_in(&method);
            if method.is_empty() {
                shown.add(fact);
            } else {
                shown.add_all(&self.call(
                    &method,
                    &fact.into(),
                    &Arguments::default(),
                    span,
                    Entry::Call,
                ));
            }
        }
        shown
    }

    /// `Object.assign(target, sources)`, but for the keys in `except`.
    pub(in crate::flow) fn copy_properties(
        &mut self,
        target: Fact,
        sources: &Value,
        except: &[Thing],
        span: Span,
    ) {
        let is_wanted = |name: Name| !except.contains(&Thing::Text(name));
        for source in sources.facts().filter(|source| source.thing != target.thing) {
            let mut copies = Vec::new();
            match source.thing {
                Thing::Object(object, _) => {
                    if self.heap.kind(object).is_open() {
                        copies.push((
                            Name::ANY,
                            self.load(&source.into(), &Key::Named(Name::EMPTY), span),
                        ));
                    }
                    for name in self.heap.names(object) {
                        if name.is_hidden() && (name == Name::KEYS || name.is_enumerable()) {
                            let hidden = self.heap.get(object, name);
                            copies.push((name, self.out_of(source, hidden)));
                        } else if name.is_enumerable() && is_wanted(name) {
                            copies.push((name, self.lookup(source, object, name, span)));
                        }
                    }
                }
                Thing::Host(shape, _) => {
                    copies.push((Name::ANY, Thing::Plain.into()));
                    for (name, _) in shape.fields(self.target.browser) {
                        let name = self.names.of(*name);
                        copies.extend(
                            is_wanted(name).then(|| {
                                (name, self.load_builtin(source, &Key::Named(name), span))
                            }),
                        );
                    }
                }
                Thing::Api(api) if self.names.text(api).starts_with("browser.") => {
                    copies.push((Name::ANY, self.computed_api_member(api)));
                }
                Thing::Private(_) | Thing::Serialized(..) | Thing::Unknown => {
                    copies.push((Name::ANY, source.into()))
                }
                _ => {}
            }
            for (name, value) in copies {
                match target.thing {
                    Thing::Object(object, _)
                        if self.heap.kind(object) != Kind::Proxy && !self.may_have_setter(name) =>
                    {
                        self.define(target, &Key::of(name), &value, span);
                    }
                    _ => self.store(target, &Key::of(name), &value, span),
                }
            }
        }
    }

    fn define_properties(&mut self, objects: &Value, descriptors: &Value, span: Span) {
        for holder in descriptors.things().filter_map(Thing::object) {
            let described = self.heap.get(holder, Name::INNER);
            objects.facts().for_each(|target| self.copy_properties(target, &described, &[], span));
        }
        let is_written =
            |it: &Fact| it.thing.object().is_none_or(|it| !self.heap.has(it, Name::INNER));
        let descriptors = &descriptors.facts().filter(is_written).collect();
        for key in self.keys_of(descriptors, span).facts() {
            let descriptor = self.load_all(descriptors, &key.into(), span);
            self.define_property(objects, &key.into(), &descriptor, span);
        }
    }

    fn define_property(&mut self, objects: &Value, key: &Value, descriptors: &Value, span: Span) {
        for descriptor in
            descriptors.facts().filter(|it| it.thing.object().is_some()).map(Value::from)
        {
            // Babel lists a class's methods as descriptors that name their own keys.
            let own_key = self.field(&descriptor, "key", span);
            let key = if matches!(own_key.only(), Some(Thing::Text(_))) { &own_key } else { key };
            let mut value = self.field(&descriptor, "value", span);
            for (name, accessor) in
                [("get", Thing::Getter as fn(u32) -> Thing), ("set", Thing::Setter)]
            {
                let functions = self.field(&descriptor, name, span);
                let functions = self.functions_in(&functions);
                for function in functions.things().filter_map(Thing::object) {
                    let defined = value.facts().filter(|fact| fact.thing != Thing::Nothing);
                    value = defined.collect::<Value>().or(&accessor(function).into());
                }
            }
            for key in self.keys(key) {
                objects.facts().for_each(|object| self.define(object, &key, &value, span));
            }
        }
    }
}
