//! The arguments of a call.

use smallvec::SmallVec;

use crate::flow::value::{Thing, Value};

#[derive(Debug, Clone, Default)]
pub(in crate::flow) struct Arguments {
    pub(in crate::flow) positional: SmallVec<[Value; 3]>,
    /// What any later argument may be, after a spread of unknown length.
    pub(in crate::flow) more: Value,
}

impl Arguments {
    pub(in crate::flow) fn of(values: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: values.into_iter().collect(), more: Value::default() }
    }

    pub(in crate::flow) fn get(&self, index: usize) -> Value {
        let missing = || Value::from(Thing::Nothing).or(&self.more);
        self.positional.get(index).cloned().unwrap_or_else(missing)
    }

    pub(in crate::flow) fn skip(&self, count: usize) -> Self {
        Self { more: self.more.clone(), ..Self::of(self.positional.iter().skip(count).cloned()) }
    }

    pub(in crate::flow) fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain([&self.more])
    }

    pub(in crate::flow) fn all(&self) -> Value {
        self.values().fold(Value::default(), Value::or)
    }

    pub(in crate::flow) fn append(&mut self, later: Self) {
        if self.more.is_empty() {
            self.positional.extend(later.positional);
            self.more = later.more;
        } else {
            self.more.add_all(&later.all());
        }
    }

    pub(super) fn includes(&self, other: &Self) -> bool {
        self.positional.len() == other.positional.len()
            && self.values().zip(other.values()).all(|(own, other)| own.includes(other))
    }

    /// Returns whether they grew.
    pub(super) fn add_all(&mut self, other: &Self) -> bool {
        let mut grew = false;
        while self.positional.len() < other.positional.len() {
            self.positional.push(self.get(self.positional.len()));
            grew = true;
        }
        for (index, value) in self.positional.iter_mut().enumerate() {
            grew |= match other.positional.get(index) {
                Some(other) => value.add_all(other),
                None => value.add_all(&other.get(index)),
            };
        }
        self.more.add_all(&other.more) | grew
    }
}
