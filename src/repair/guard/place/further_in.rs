//! Guards round the write itself, or round a call that leads to it.

use std::collections::BTreeSet;

use super::{Changes, Family, Placer, witnesses};
use crate::flow::route::{Hop, Route, Witness};
use crate::flow::summary::{Act, Change, Deed};
use crate::flow::{Leak, Spot};
use crate::repair::guard::Guard;
use crate::repair::guard::condition::{Condition, add_parameter};
use crate::repair::guard::skip::{self, Action, Skip};
use crate::repair::guard::syntax::Surroundings;
use crate::script::{Insertion, Span};

/// Nobody would merge a witness that is passed through more calls.
const MAX_CALLS: usize = 3;

/// The edits of one kind that can be made to a write or a call.
type Edits = fn(&str, Span, &Surroundings, Action, &Condition) -> Vec<Skip>;

impl Placer<'_> {
    /// Those that pass their witness down a call come last, since they change a signature.
    pub(super) fn further_in(&self, leak: &Leak, route: &Route, edits: Edits) -> Vec<Family> {
        let ways = witnesses(route)
            .flat_map(|(at, witness)| self.using(leak, route, (at, witness), edits));
        let mut ways = Vec::from_iter(ways);
        ways.sort_by_key(|(calls, _)| *calls);
        ways.into_iter().map(|(_, family)| family).collect()
    }

    /// Round the statement that adds to a list or a table, which is then saved as it was.
    pub(super) fn entries(&self, route: &Route) -> Vec<Family> {
        let mut families = Vec::new();
        for (at, witness) in witnesses(route).filter(|_| !route.is_kept) {
            let Some((condition, changes)) = self.condition(&route.hops[at], witness) else {
                continue;
            };
            let encloses = |inner: &&Hop| is_within(inner, &route.hops[at]);
            for hop in route.hops[..=at].iter().filter(encloses) {
                let adds = |act: &&Act| {
                    matches!(act.deed, Deed::Writes(slot, _, Change::Record) if slot.is_collection())
                        && act.span.end <= hop.spot.span.start
                };
                for span in
                    BTreeSet::from_iter(self.acts_beside(hop).filter(adds).map(|it| it.span))
                {
                    let entry = Hop { spot: Spot { span, ..hop.spot.clone() }, ..hop.clone() };
                    let guards =
                        self.round(&entry, Action::Keep, &condition, &changes, skip::skips);
                    let guards = guards
                        .into_iter()
                        .flatten()
                        .filter(|it| !it.covers.span.contains(hop.spot.span));
                    families.push(guards.map(|it| it.testing(witness, &route.hops[at])).collect());
                }
            }
        }
        families
    }

    /// The test of `witness` as it is written at `hop`, with the parameter that it may need.
    fn condition(&self, hop: &Hop, witness: &Witness) -> Option<(Condition, Changes)> {
        let file = self.sources.file(&hop.spot.file)?;
        let function = hop.function.and_then(|span| file.signature(span));
        let (condition, parameter) =
            Condition::of(witness, self.browser, &file.text, function.as_ref())?;
        Some((condition, vec![(hop.spot.file.clone(), parameter)]))
    }

    /// With the witness of hop `at`, there and at each hop that it can be passed down to. Each
    /// comes with the number of calls that it is passed through.
    fn using(
        &self,
        leak: &Leak,
        route: &Route,
        (at, witness): (usize, &Witness),
        edits: Edits,
    ) -> Vec<(usize, Family)> {
        let (hops, mut families) = (&route.hops, Vec::new());
        let Some((mut condition, mut changes)) = self.condition(&hops[at], witness) else {
            return families;
        };
        let mut passed_to = None;
        for index in (0..=at).rev() {
            let action = match index {
                0 if route.is_kept => Action::Keep,
                0 => Action::Sink(leak.store),
                _ => Action::Call(hops[index].gives),
            };
            let family =
                self.round(&hops[index], action, &condition, &changes, edits).unwrap_or_default();
            let family = family
                .into_iter()
                .map(|it| Guard { passed_to: passed_to.clone(), ..it.testing(witness, &hops[at]) });
            families.push((changes.len() / 2, family.collect()));
            let inner = index.checked_sub(1).map(|inner| &hops[inner]);
            match inner
                .and_then(|inner| self.pass_down(&hops[index], inner, condition, &mut changes))
            {
                Some(passed) if changes.len() / 2 <= MAX_CALLS => condition = passed,
                _ => break,
            }
            if changes.len() > 1 {
                passed_to.get_or_insert_with(|| (hops[index].spot.clone(), hops[index].function));
            }
        }
        families
    }

    fn round(
        &self,
        hop: &Hop,
        action: Action,
        condition: &Condition,
        changes: &Changes,
        edits: Edits,
    ) -> Option<Family> {
        let (path, file) = (&hop.spot.file, self.sources.file(&hop.spot.file)?);
        let around = file.surroundings(hop.spot.span)?;
        let all = edits(&file.text, hop.spot.span, &around, action, condition).into_iter();
        let guard = |skip: Skip| {
            let changes = changes.iter().cloned().chain([(path.clone(), skip.insertions)]);
            Guard::new(hop, skip.skips, skip.covers, changes.collect())
        };
        Some(all.map(guard).collect())
    }

    /// Makes `condition` available in the function that `outer` calls, and returns it as it is
    /// written there. Other callers pass nothing, which means "not private".
    pub(super) fn pass_down(
        &self,
        outer: &Hop,
        inner: &Hop,
        condition: Condition,
        changes: &mut Changes,
    ) -> Option<Condition> {
        let function = inner.function?;
        if is_within(inner, outer) {
            return Some(condition);
        }
        let (caller, callee) =
            (self.sources.file(&outer.spot.file)?, self.sources.file(&inner.spot.file)?);
        let (call, signature) =
            (caller.surroundings(outer.spot.span)?, callee.signature(function)?);
        let arguments = call.arguments?;
        if matches!(call.method.as_deref(), Some("call" | "apply")) {
            return None;
        }
        let index = signature.parameters.len();
        let (name, parameter) = add_parameter(&callee.text, &signature, index, "isPrivate")?;
        let passed =
            "undefined, ".repeat(index.checked_sub(arguments.len())?) + &condition.is_private;
        let argument = match arguments.last() {
            Some(last) => Insertion::new(last.span.end, format!(", {passed}")),
            None => Insertion::new(outer.spot.span.end - 1, passed),
        };
        changes.extend([
            (inner.spot.file.clone(), parameter),
            (outer.spot.file.clone(), vec![argument]),
        ]);
        Some(Condition::from_flag(name))
    }
}

/// Whether the function of `inner` is that of `outer`, or is written in it.
fn is_within(inner: &Hop, outer: &Hop) -> bool {
    let functions = outer.function.zip(inner.function);
    inner.spot.file == outer.spot.file
        && functions.is_some_and(|(outer, inner)| outer.contains(inner))
}
