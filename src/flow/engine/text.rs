//! Strings that are built at run time. Keys and the names of commands often are, so the analysis
//! keeps what it can know of them.

use super::{Arguments, Engine, Entry};
use crate::flow::heap::Kind;
use crate::flow::ir::Expression;
use crate::flow::limits::{MAX_BUILT_TEXT, MAX_PATTERN};
use crate::flow::names::{GAP, Name};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::Context;
use crate::script::Span;

impl<'p> Engine<'p> {
    pub(super) fn concatenate(&mut self, parts: &'p [Expression]) -> Value {
        let parts: Vec<_> = parts.iter().map(|part| self.eval(part)).collect();
        if parts.iter().any(Value::is_empty) && self.settled(Value::default()).is_none() {
            return Value::default();
        }
        self.note_counting(&parts);
        // As in `key.slice(key.indexOf(":") + 1)`.
        if let [left, right] = &parts[..]
            && let (Some(Thing::Number(left)), Some(Thing::Number(right))) =
                (left.only(), right.only())
            && let Some(sum) = left.checked_add(right)
        {
            return self.value(Thing::Number(sum));
        }
        let parts = Vec::from_iter(parts.into_iter().map(|part| self.as_text(part)));
        let is_id = |part: &&Value| part.only().and_then(Thing::id_subject).is_some();
        let is_known =
            |part: &Value| matches!(part.only(), Some(Thing::Text(_) | Thing::Number(_)));
        // A key such as `tab-${id}` serves as the id does.
        if let Some(id) = parts.iter().find(is_id)
            && parts.iter().all(|part| is_known(part) || is_id(&part))
        {
            return id.clone();
        }
        let mut computed = self.with_pieces(self.computed_from(&parts), &parts);
        if computed.len() > 1 && !self.context().is_shared() {
            self.note_attributes(&parts);
        }
        let opens_json =
            |it| matches!(it, Thing::Text(it) if self.names.text(it).starts_with(['{', '[']));
        if parts.iter().flat_map(Value::things).any(opens_json) {
            computed = self.as_part(computed);
        }
        let names_page =
            |it: Thing| matches!(it, Thing::Text(it) if is_own_page(self.names.text(it)));
        if computed.len() > 1 && parts.iter().flat_map(Value::things).any(names_page) {
            let has_hash =
                |it: Thing| matches!(it, Thing::Text(it) if self.names.text(it).contains('#'));
            let has_fragment = parts.iter().flat_map(Value::things).any(has_hash);
            self.open_own_page(&computed, has_fragment);
            if parts.iter().flat_map(Value::things).any(|it| self.names_options_page(it)) {
                self.open_options_page(&computed, has_fragment);
            }
        }
        let has_text =
            |part: &Value| matches!(part.only(), Some(Thing::Text(_) | Thing::Pattern(_)));
        let length = |part: &Value| match part.only() {
            Some(Thing::Text(name) | Thing::Pattern(name)) => self.names.text(name).len(),
            _ => 1,
        };
        if computed.len() > 1
            || !parts.iter().any(has_text)
            || parts.iter().map(length).sum::<usize>() > MAX_BUILT_TEXT
        {
            return computed;
        }
        let mut text = String::new();
        for part in &parts {
            match part.only() {
                Some(Thing::Text(name) | Thing::Pattern(name)) if name != Name::LISTED => {
                    text += self.names.text(name)
                }
                Some(Thing::Number(number)) => text += &number.to_string(),
                _ if text.ends_with(GAP) => {}
                _ => text.push(GAP),
            }
        }
        if parts.iter().all(is_known) {
            return self.text(&text);
        }
        let is_in_key = |c: char| c.is_alphanumeric() || matches!(c, GAP | '_' | '-' | '.' | ':');
        let is_key = text.len() <= MAX_PATTERN
            && text.chars().all(is_in_key)
            && text.matches(GAP).count() <= 2
            && !(text.starts_with(GAP) && text.ends_with(GAP));
        if !is_key {
            return computed;
        }
        let pattern = self.names.pattern(&text);
        self.value(Thing::Pattern(pattern))
    }

    /// `text`, with a trail that knows each of the `parts` that it is made of.
    pub(in crate::flow) fn with_pieces(&mut self, text: Value, parts: &[Value]) -> Value {
        text.map(|mut joined| {
            if matches!(joined.thing, Thing::Private(_)) {
                let first = joined.trail;
                for piece in parts
                    .iter()
                    .flat_map(Value::facts)
                    .filter(|it| it.thing == joined.thing && it.trail != first)
                {
                    joined.trail = self.trails.joined(joined.trail, piece.trail);
                }
            }
            joined
        })
    }

    fn names_options_page(&self, thing: Thing) -> bool {
        let Thing::Text(address) = thing else { return false };
        let file = self.names.text(address).split(['?', '#']).next().unwrap_or_default();
        let realms = self.scripts.realms.iter().filter(|it| it.context == Context::Options);
        realms
            .filter_map(|it| it.page.as_ref())
            .any(|page| is_own_page(file) && page.ends_with(file.trim_start_matches(['.', '/'])))
    }

    /// With what its own `toString` or the like returns beside each object that has one.
    pub(in crate::flow) fn as_text(&mut self, value: Value) -> Value {
        let own = self.own_texts(&value);
        value.or(&own)
    }

    pub(in crate::flow) fn own_texts(&mut self, value: &Value) -> Value {
        let mut texts = Value::default();
        let is_plain =
            |fact: &Fact| fact.thing.object().is_some_and(|it| self.heap.kind(it) == Kind::Plain);
        let span = Span::default();
        for fact in value.facts().filter(is_plain).collect::<Vec<_>>() {
            let mut own = Value::default();
            for name in ["toString", "valueOf", "Symbol.toPrimitive"] {
                let method = self.field(&fact.into(), name, span);
                own.extend(method.facts().filter(|it| it.thing.object().is_some()));
            }
            let text = self.call(
                &self.functions_in(&own),
                &fact.into(),
                &Arguments::default(),
                span,
                Entry::Call,
            );
            texts.extend(text.facts().filter(|it| it.thing.may_carry_data()));
        }
        texts
    }

    /// A method of a constant string, where the arguments are constants too.
    pub(in crate::flow) fn text_method(
        &mut self,
        receiver: Fact,
        text: Name,
        method: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let text = self.names.text(text).clone();
        let constants: Vec<_> =
            arguments.positional.iter().map(Value::only).collect::<Option<_>>()?;
        let of = |name: &Name| &**self.names.text(*name);
        let index = |number: &i32| usize::try_from(*number).ok();
        let result = match (method, &constants[..]) {
            ("toLowerCase", []) => text.to_lowercase(),
            ("toUpperCase", []) => text.to_uppercase(),
            ("trim", []) => text.trim().to_owned(),
            ("slice" | "substr" | "substring", [Thing::Number(start)]) if text.is_ascii() => {
                text.get(index(start)?..)?.to_owned()
            }
            ("slice" | "substring", [Thing::Number(start), Thing::Number(end)])
                if text.is_ascii() =>
            {
                text.get(index(start)?..index(end)?)?.to_owned()
            }
            ("indexOf", [Thing::Text(part)]) if text.is_ascii() => {
                let at = text.find(of(part)).map_or(-1, |at| at as i32);
                return Some(receiver.becomes(Thing::Number(at)).into());
            }
            ("replace", [Thing::Text(old), Thing::Text(new)]) if of(new).len() <= of(old).len() => {
                text.replacen(of(old), of(new), 1)
            }
            ("startsWith" | "endsWith" | "includes", [Thing::Text(part)]) => {
                let is_found = match method {
                    "startsWith" => text.starts_with(of(part)),
                    "endsWith" => text.ends_with(of(part)),
                    _ => text.contains(of(part)),
                };
                return Some(receiver.becomes(Thing::Bool(is_found)).into());
            }
            _ => return None,
        };
        // A loop that takes a long constant apart would make a name of every remainder.
        (text.len() <= MAX_PATTERN)
            .then(|| receiver.becomes(Thing::Text(self.names.of(result))).into())
    }
}

/// As `blocked.html?site=` is.
fn is_own_page(address: &str) -> bool {
    !address.contains("://")
        && address.split(['?', '#']).next().is_some_and(|it| it.ends_with(".html"))
}
