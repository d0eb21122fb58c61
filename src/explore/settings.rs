//! The stored values that an extension was seen to read, as inputs that the solver may change.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::browser::{Markers, Step, StorageArea};
use crate::symbolic::{Assignment, Logged, Operator, Shadows, Term, Value};

const DEEPEST: usize = 3;
const MOST_FIELDS: usize = 400;

#[derive(Clone, Default)]
pub(super) struct StoredSettings {
    values: BTreeMap<(StorageArea, String), Json>,
}

/// A plain value somewhere in what is stored under one key.
struct Field<'s> {
    place: &'s (StorageArea, String),
    /// The key, and the properties that lead on from it.
    names: Vec<&'s str>,
    json: &'s Json,
}

impl StoredSettings {
    /// What holds a marker is recorded data, and no setting.
    pub(super) fn note(&mut self, area: StorageArea, key: String, value: Json, markers: &Markers) {
        if markers.first_in(&format!("{key} {value}")).is_none() {
            self.values.insert((area, key), value);
        }
    }

    pub(super) fn to_inputs(&self) -> Assignment {
        self.fields().iter().filter_map(|field| Some((field.input(), field.value()?))).collect()
    }

    /// Has each recognised by its name and value together.
    pub(super) fn cast_shadows(&self, shadows: &mut Shadows) {
        for field in self.fields() {
            let name = field.names.last().copied().unwrap_or_default();
            shadows.remember_as(name, Logged::from(field.json), &Term::Input(field.input()));
        }
    }

    /// The steps that store whatever differs in `inputs`.
    pub(super) fn changes(&self, inputs: &Assignment) -> Vec<Step> {
        let mut changed = BTreeMap::new();
        for field in self.fields() {
            let Some(new) =
                inputs.get(&field.input()).filter(|&new| Some(new) != field.value().as_ref())
            else {
                continue;
            };
            let whole =
                changed.entry(field.place).or_insert_with(|| self.values[field.place].clone());
            *field.names[1..].iter().fold(whole, |part, &name| &mut part[name]) = match new {
                Value::Bool(value) => (*value).into(),
                Value::Number(number) => (*number).into(),
                Value::Text(text) => text.as_str().into(),
            };
        }
        let step = |((area, key), json): (&(StorageArea, String), Json)| Step::Set {
            area: *area,
            key: key.clone(),
            json: json.to_string(),
        };
        changed.into_iter().map(step).collect()
    }

    /// At any depth, in lists too.
    pub(super) fn texts(&self) -> BTreeSet<&str> {
        let (mut pending, mut texts) = (Vec::from_iter(self.values.values()), BTreeSet::new());
        while let Some(json) = pending.pop() {
            match json {
                Json::String(text) if !text.is_empty() => drop(texts.insert(text.as_str())),
                Json::Array(items) => pending.extend(items),
                Json::Object(members) => pending.extend(members.values()),
                _ => {}
            }
        }
        texts
    }

    /// The steps that store one text wherever the other is stored.
    pub(super) fn choosing(&self, stored: &str, wanted: &str) -> Vec<Step> {
        let [stored, wanted] = [stored, wanted].map(|it| Json::from(it).to_string());
        let step = |((area, key), json): (&(StorageArea, String), &Json)| {
            let json = Some(json.to_string()).filter(|it| it.contains(&stored))?;
            Some(Step::Set { area: *area, key: key.clone(), json: json.replace(&stored, &wanted) })
        };
        self.values.iter().filter_map(step).collect()
    }

    /// The value that `goal` plainly asks a setting to have. This needs no solver, and also serves
    /// a setting that is not stored yet and so has no type.
    pub(super) fn plain_solution(&self, goal: &Term) -> Option<(String, Value)> {
        let (name, value) = match goal {
            Term::Input(name) => (name, Value::Bool(true)),
            Term::Apply(operator, operands) => match (operator, &**operands) {
                (Operator::Not, [Term::Input(name)]) => (name, Value::Bool(false)),
                (Operator::Equal, [Term::Input(name), Term::Constant(value)]) => {
                    (name, value.clone())
                }
                _ => return None,
            },
            Term::Constant(_) => return None,
        };
        self.fields().iter().any(|field| field.input() == *name).then(|| (name.clone(), value))
    }

    fn fields(&self) -> Vec<Field<'_>> {
        let top =
            self.values.iter().map(|(place, json)| Field { place, names: vec![&place.1], json });
        let (mut pending, mut fields) = (Vec::from_iter(top), Vec::new());
        for _ in 0..=DEEPEST {
            for field in std::mem::take(&mut pending) {
                let Json::Object(members) = field.json else {
                    fields.extend(Some(field).filter(|field| field.value().is_some()));
                    continue;
                };
                pending.extend(members.iter().map(|(name, json)| Field {
                    place: field.place,
                    names: [&field.names[..], &[name]].concat(),
                    json,
                }));
            }
        }
        fields.truncate(MOST_FIELDS);
        fields
    }
}

impl Field<'_> {
    fn input(&self) -> String {
        format!("{:?}{:?}", self.place.0, self.names)
    }

    /// One that is not stored yet counts as false.
    fn value(&self) -> Option<Value> {
        match self.json {
            Json::Null => Some(Value::Bool(false)),
            json => Logged::from(json).value().cloned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::browser::Scenario;

    #[test]
    fn a_change_to_one_field_keeps_the_others_under_its_key() {
        let markers = Scenario::default().markers(0);
        let mut settings = StoredSettings::default();
        let options = json!({ "log": { "on": false }, "sites": ["a"] });
        settings.note(StorageArea::Sync, "options".into(), options, &markers);
        settings.note(
            StorageArea::Local,
            "last".into(),
            markers.fill("{path}", 1).into(),
            &markers,
        );
        let mut inputs = settings.to_inputs();
        assert_eq!((inputs.len(), settings.changes(&inputs)), (1, Vec::new()));

        let goal = Term::Input(inputs.keys().next().unwrap().clone());
        inputs.extend(settings.plain_solution(&goal));
        let json = r#"{"log":{"on":true},"sites":["a"]}"#.to_owned();
        let set = Step::Set { area: StorageArea::Sync, key: "options".into(), json };
        assert_eq!(settings.changes(&inputs), [set]);
    }
}
