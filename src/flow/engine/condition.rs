//! Tests: which way they can go, and what is then known.

use smallvec::SmallVec;

use super::Engine;
use super::statement::meet;
use crate::flow::ir::{Assigned, Comparison, Logical, LogicalOperator};
use crate::flow::known::Known;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Thing, Value};

/// What is known if a test is false, and if it is true. `None` where it cannot be.
pub(in crate::flow) type Paths = [Option<Known>; 2];

impl<'p> Engine<'p> {
    /// `None` while the test has no value yet.
    pub(in crate::flow) fn paths(&mut self, test: Value) -> Option<Paths> {
        self.settled(test).map(|test| self.paths_of(&test))
    }

    pub(in crate::flow) fn paths_of(&self, test: &Value) -> Paths {
        let mut paths = [None; 2];
        for fact in decisive(test) {
            for outcome in outcomes(self.truth(fact)) {
                let path = &mut paths[usize::from(outcome)];
                *path = meet(*path, Some(fact.path()));
            }
        }
        paths
    }

    /// Takes both ways from a test, and joins them. `arm` returns whether it reaches its end.
    pub(super) fn either(
        &mut self,
        paths: Paths,
        assigned: &Assigned,
        mut arm: impl FnMut(&mut Self, bool) -> bool,
    ) -> bool {
        let before = self.frame.known;
        let saved = self.save(assigned);
        let mut joined = vec![Some(Value::default()); saved.len()];
        let mut after = None;
        for holds in [true, false] {
            let Some(known) = paths[usize::from(holds)] else { continue };
            self.frame.known = before | known;
            let outer = std::mem::take(&mut self.frame.blanked);
            let goes_on = arm(self, holds);
            let blanked = std::mem::replace(&mut self.frame.blanked, outer);
            self.credit_blanking(blanked, paths[usize::from(!holds)]);
            for ((slot, old), joined) in saved.iter().zip(&mut joined) {
                let new = std::mem::replace(&mut self.frame.registers[*slot], old.clone());
                if goes_on {
                    let both = joined.take().zip(new);
                    *joined =
                        both.map(|(joined, new)| join_ways(joined, new.given(self.frame.known)));
                }
            }
            after = meet(after, goes_on.then_some(self.frame.known));
        }
        for ((slot, _), joined) in saved.iter().zip(joined) {
            self.frame.registers[*slot] = joined;
        }
        self.frame.known = after.unwrap_or(before);
        after.is_some()
    }

    pub(super) fn logical(&mut self, logical: &'p Logical) -> Value {
        let left = self.eval(&logical.left);
        let Some(left) = self.settled(left) else { return Value::default() };
        // The facts that are the result by themselves, and the paths on which `right` is.
        let (mut result, mut paths) = (Value::default(), [None; 2]);
        let is_switch = left.things().any(|it| it == Thing::Bool(true));
        for fact in decisive(&left) {
            let stays = match logical.operator {
                LogicalOperator::And => self.truth(fact).map(|truth| !truth),
                LogicalOperator::Or => self.truth(fact),
                LogicalOperator::IfNothing => self.is_defined(fact),
            };
            for outcome in outcomes(stays) {
                let path = &mut paths[usize::from(!outcome)];
                *path = meet(*path, Some(fact.path()));
            }
            result.extend(match (stays, logical.operator) {
                (Some(false), _) => None,
                (Some(true), LogicalOperator::And) if is_switch => Some(unset_as_false(fact)),
                (None, LogicalOperator::And) => Some(Fact::new(Thing::Bool(false), fact.path())),
                (None, LogicalOperator::Or) => {
                    Some(Fact { known: fact.known | Known::TRUTHY, ..fact })
                }
                _ => Some(fact),
            });
        }
        self.either(paths, &logical.assigned, |this, goes_right| {
            if goes_right {
                let mut right =
                    this.capping_if(Some(&logical.left), |this| this.eval(&logical.right));
                if left.has_flag() && !right.has_flag() {
                    right = right.facts().map(unset_as_false).collect();
                }
                result.add_all(&right.given(this.frame.known));
            }
            true
        });
        result
    }

    pub(in crate::flow) fn not(&self, value: &Value) -> Value {
        let negations = decisive(value)
            .flat_map(|fact| outcomes(self.truth(fact)).map(move |truth| boolean(!truth, fact)));
        negations.collect()
    }

    pub(super) fn compare(&self, comparison: Comparison, left: &Value, right: &Value) -> Value {
        let order = |a: Fact, b: Fact| match (comparison, a.thing, b.thing) {
            (Comparison::Less, Thing::Number(a), Thing::Number(b)) => Some(a < b),
            (Comparison::Greater, Thing::Number(a), Thing::Number(b)) => Some(a > b),
            _ => None,
        };
        match comparison {
            Comparison::Equal => self.equal(left, right),
            _ => pairwise(left, right, order),
        }
    }

    pub(in crate::flow) fn equal(&self, left: &Value, right: &Value) -> Value {
        // A compiled enum's members are assigned, so each may seem undefined as well.
        let both_defined =
            [left, right].iter().all(|it| it.things().any(|it| it != Thing::Nothing));
        pairwise(left, right, |a, b| match (a.thing, b.thing) {
            (Thing::Nothing, Thing::Nothing) if both_defined => Some(false),
            // `null` is not `undefined`, and the analysis does not tell them apart.
            (Thing::Nothing, Thing::Nothing) => None,
            (Thing::Nothing, _) => self.is_defined(b).map(|is_defined| !is_defined),
            (_, Thing::Nothing) => self.is_defined(a).map(|is_defined| !is_defined),
            (Thing::Bool(a) | Thing::Flag(a), Thing::Bool(b) | Thing::Flag(b)) => Some(a == b),
            (Thing::Text(a), Thing::Text(b)) => Some(a == b),
            (Thing::Number(a), Thing::Number(b)) => Some(a == b),
            _ => None,
        })
    }

    pub(super) fn type_of(&mut self, value: &Value) -> Value {
        let mut types = Value::default();
        for fact in value.facts() {
            let names: &[&str] = match fact.thing {
                Thing::Nothing => &["undefined", "object"],
                Thing::Bool(_) | Thing::Flag(_) => &["boolean"],
                Thing::Number(_) => &["number"],
                Thing::Text(_) | Thing::Pattern(_) => &["string"],
                Thing::Host(..) => &["object"],
                Thing::Api(_) if self.truth(fact).is_some() => &["object", "function"],
                Thing::Object(object, _) if self.heap.kind(object).is_function() => &["function"],
                Thing::Object(..) if self.truth(fact).is_some() => &["object"],
                _ => &[],
            };
            let names = names.iter().map(|name| Thing::Text(self.names.of(*name)));
            let things: Vec<_> = names.collect();
            let things = if things.is_empty() { vec![Thing::Plain] } else { things };
            types.extend(things.into_iter().map(|thing| Fact::new(thing, fact.path())));
        }
        types
    }

    /// Code that the analysis has not reached may have changed a flag that is assigned to
    /// somewhere. But one that a witness is assigned to is that witness, whatever it started as.
    pub(super) fn as_mutable(&self, mut value: Value) -> Value {
        let is_default = |fact: Fact| {
            matches!(fact.thing, Thing::Bool(_) | Thing::Nothing) && fact.path() == Known::NOTHING
        };
        if value.has_flag() {
            return value.facts().filter(|fact| !is_default(*fact)).collect();
        }
        let is_flag = |thing| matches!(thing, Thing::Bool(_) | Thing::Nothing);
        let is_setting = || {
            let is_opt_in = value.implied().includes(Known::OPT_IN);
            value.facts().any(|it| it.known.includes(Known::OPT_IN) != is_opt_in)
        };
        if !value.is_empty() && value.things().all(is_flag) && !is_setting() {
            value.add(Fact::new(Thing::Plain, value.implied()));
        }
        value
    }

    pub(in crate::flow) fn truth(&self, fact: Fact) -> Option<bool> {
        match fact.thing {
            _ if fact.known.includes(Known::TRUTHY) => Some(true),
            Thing::Nothing => Some(false),
            Thing::Bool(truth) | Thing::Flag(truth) => Some(truth),
            Thing::Number(number) => Some(number != 0),
            Thing::Text(name) => Some(name != Name::EMPTY),
            Thing::Object(object, _) => (!self.heap.kind(object).is_open()).then_some(true),
            Thing::Host(..) | Thing::Pattern(_) => Some(true),
            Thing::Api(api) => self.is_always_present(api).then_some(true),
            _ => None,
        }
    }

    fn is_defined(&self, fact: Fact) -> Option<bool> {
        match fact.thing {
            Thing::Nothing => Some(false),
            _ => self.truth(fact).map(|_| true),
        }
    }
}

/// In `tab && tab.incognito` and the like, a missing tab has no data to protect either.
fn decisive(value: &Value) -> impl Iterator<Item = Fact> {
    let has_flag = value.has_flag();
    value.facts().filter(move |fact| !(has_flag && fact.thing == Thing::Nothing))
}

/// The value after two ways have met. Where one has a witness and the other has nothing at all,
/// that way has not asked.
pub(super) fn join_ways(one: Value, other: Value) -> Value {
    let has_flag = one.has_flag() || other.has_flag();
    let [one, other] = [one, other].map(|it| match has_flag && !it.has_flag() {
        true => it.map(unset_as_false),
        false => it,
    });
    one.or(&other)
}

/// Beside a witness, an option that is not set is no missing tab, which [`decisive`] would pass over.
fn unset_as_false(fact: Fact) -> Fact {
    if fact.thing == Thing::Nothing { Fact { thing: Thing::Bool(false), ..fact } } else { fact }
}

fn outcomes(truth: Option<bool>) -> impl Iterator<Item = bool> {
    [false, true].into_iter().filter(move |outcome| truth.is_none_or(|truth| truth == *outcome))
}

/// A boolean that was computed from `operand`.
fn boolean(truth: bool, operand: Fact) -> Fact {
    let is_flag = matches!(operand.thing, Thing::Flag(_));
    Fact::new(if is_flag { Thing::Flag(truth) } else { Thing::Bool(truth) }, operand.path())
}

fn pairwise(left: &Value, right: &Value, test: impl Fn(Fact, Fact) -> Option<bool>) -> Value {
    // What is known where the result is a plain boolean or a flag, false or true.
    let mut results = [[None; 2]; 2];
    let right = SmallVec::<[Fact; 4]>::from_iter(decisive(right));
    for a in decisive(left) {
        for &b in &right {
            let is_flag = [a, b].iter().any(|it| matches!(it.thing, Thing::Flag(_)));
            for truth in outcomes(test(a, b)) {
                let known = &mut results[usize::from(is_flag)][usize::from(truth)];
                *known = meet(*known, Some(a.path() | b.path()));
            }
        }
    }
    let things = [[false, true].map(Thing::Bool), [false, true].map(Thing::Flag)];
    let all = things.into_iter().flatten().zip(results.into_iter().flatten());
    all.filter_map(|(thing, known)| Some(Fact::new(thing, known?))).collect()
}
