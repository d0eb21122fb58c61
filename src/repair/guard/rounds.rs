//! Adds guards until no leak is left, or none can be guarded.

use std::collections::BTreeSet;

use super::graph::{Graph, is_own_page};
use super::path::{Path, in_authors_text, path_of};
use super::place::Placer;
use super::proof::{Condition, Proof, Prover, Refusal};
use super::sources::Sources;
use super::{Guard, Method, Skips};
use crate::Error;
use crate::flow::{self, Analysis, Leak, Spot};
use crate::package::Package;
use crate::platform::Browser;
use crate::repair::Plan;
use crate::script::Insertion;

const MAX_ROUNDS: usize = 24;

pub(crate) struct Planner<'p> {
    package: &'p Package,
    browser: Browser,
    /// That of `package`.
    analysis: &'p Analysis,
    /// For a legacy add-on, both of whose repairs are edits that are found in rounds.
    pub(crate) method: Method,
    /// Leaks that a browser has shown, and the analysis does not see.
    pub(crate) traced: Vec<Leak>,
    /// Whether to stop once guards are sure to cost a feature or leave a leak, since another repair
    /// will then be tried first.
    pub(crate) gives_up: bool,
    pub(super) waived: Option<Condition>,
}

pub(crate) struct Guarded {
    pub(crate) plan: Plan,
    /// The sinks that still leak, each with why it has no guard. That completes "since …".
    pub(crate) left: Vec<(Spot, String)>,
    /// Where a guarded handler still leaves its last private value in a variable.
    pub(crate) lingering: Vec<Spot>,
    /// The sinks of the traced leaks.
    pub(crate) traced: Vec<Spot>,
    /// Whether some record that is now skipped changed what happened in a private tab.
    pub(crate) stops_a_feature: bool,
    /// Whether every guard turns a whole event away, or filters a list.
    pub(crate) is_at_doors: bool,
}

struct Placed {
    guard: Guard,
    proof: Proof,
    /// Those that it was placed for, and has not been seen to leave open.
    paths: Vec<Path>,
}

impl<'p> Planner<'p> {
    pub(crate) fn new(package: &'p Package, browser: Browser, analysis: &'p Analysis) -> Self {
        Self {
            package,
            browser,
            analysis,
            method: Method::default(),
            traced: Vec::new(),
            gives_up: false,
            waived: None,
        }
    }

    /// Guards the leaks that `is_wanted` picks.
    pub(crate) fn plan(&self, is_wanted: impl Fn(&Leak) -> bool) -> Result<Guarded, Error> {
        let (sources, graph) = (Sources::new(self.package), Graph::new(&self.analysis.summary));
        let chooser = self.chooser(&sources, &graph);
        let (mut placed, mut futile) = (Vec::<Placed>::new(), Vec::new());
        let mut unguarded = Vec::new();
        for leak in &self.traced {
            match chooser.choose(leak, &[], &placed) {
                Ok(chosen) => add(&mut placed, chosen, path_of(leak)),
                // A page that shows the record, as with its icons, leaks no more once that is guarded.
                Err(_)
                    if is_in_own_page(&graph, leak)
                        && self.analysis.leaks.iter().any(&is_wanted) => {}
                Err(refusal) => unguarded.push((leak.sink.clone(), refusal)),
            }
        }
        let mut plan = Plan::new(self.browser);
        let mut leaks =
            Vec::from_iter(self.analysis.leaks.iter().filter(|it| is_wanted(it)).cloned());
        let mut latest_values = Vec::new();
        for round in 0.. {
            let mut left = Vec::new();
            for leak in &leaks {
                let path = path_of(leak);
                // The path is still open, so a guard for it would only cost a feature.
                for it in placed.iter_mut().filter(|it| it.paths.contains(&path)) {
                    it.paths.retain(|other| *other != path);
                    futile.push((path.clone(), it.guard.clone()));
                }
                let tried =
                    Vec::from_iter(futile.iter().filter(|(it, _)| *it == path).map(|(_, it)| it));
                match chooser.choose(leak, &tried, &placed) {
                    Ok(_) if round == MAX_ROUNDS => {
                        left.push((leak.sink.clone(), "too many paths lead there".to_owned()))
                    }
                    Ok(chosen) => add(&mut placed, chosen, path),
                    Err(refusal) => left.push((leak.sink.clone(), refusal)),
                }
            }
            placed.retain(|it| !it.paths.is_empty());
            let lingering = chooser.guard_variables(&latest_values, &mut placed);
            let (guards, is_settled) = (outermost(&placed), left.len() == leaks.len());
            let next = plan_of(guards.iter().map(|it| &it.guard), self.package, self.browser);
            let stops_a_feature = guards.iter().any(|it| it.proof.stops_a_feature);
            // The guards of other leaks may yet close the way to one that has none of its own.
            let is_in_vain = stops_a_feature || !unguarded.is_empty();
            if (next == plan && is_settled) || round == MAX_ROUNDS || (self.gives_up && is_in_vain)
            {
                return Ok(Guarded {
                    plan: next,
                    left: [left, unguarded].concat(),
                    lingering,
                    traced: self.traced.iter().map(|it| it.sink.clone()).collect(),
                    stops_a_feature,
                    is_at_doors: guards.iter().all(|it| {
                        matches!(it.guard.skips, Skips::Rest | Skips::Listener(_) | Skips::Elements)
                    }),
                });
            }
            if next != plan {
                plan = next;
                let repaired = plan.apply(self.package)?;
                let remainder = flow::remainder(&repaired, self.browser, self.analysis.sinks);
                let wanted = |all: &[Leak]| {
                    Vec::from_iter(
                        all.iter().map(|it| in_authors_text(it, &plan)).filter(&is_wanted),
                    )
                };
                (leaks, latest_values) =
                    (wanted(&remainder.leaks), wanted(&remainder.latest_values));
            }
        }
        unreachable!("the last round returns")
    }

    /// The first guard for each leak, to show beside it.
    pub(crate) fn suggest(&self, leaks: &[&Leak]) -> Vec<Option<Guard>> {
        if leaks.is_empty() {
            return Vec::new();
        }
        let (sources, graph) = (Sources::new(self.package), Graph::new(&self.analysis.summary));
        let chooser = self.chooser(&sources, &graph);
        let guards = leaks.iter().map(|leak| chooser.choose(leak, &[], &[]).ok());
        guards.map(|it| it.map(|(guard, _)| guard).filter(|guard| guard.helper.is_none())).collect()
    }

    /// The guards that close every way to the sink of `leak`, if there are such that need no helper.
    pub(crate) fn suggest_all(&self, leak: &Leak) -> Option<Vec<(String, Vec<Insertion>)>> {
        let guarded = self.plan(|it| it.sink == leak.sink).ok().filter(|it| it.left.is_empty())?;
        guarded.plan.into_plain_guards()
    }

    fn chooser<'a>(&self, sources: &'a Sources<'a>, graph: &'a Graph<'a>) -> Chooser<'a> {
        Chooser {
            placer: Placer { sources, graph, browser: self.browser, method: self.method },
            prover: Prover::new(sources, graph, (self.browser, self.analysis.sinks), self.waived),
        }
    }
}

struct Chooser<'p> {
    placer: Placer<'p>,
    prover: Prover<'p>,
}

fn plan_of<'g>(
    guards: impl Iterator<Item = &'g Guard>,
    package: &Package,
    browser: Browser,
) -> Plan {
    let mut plan = Plan::new(browser);
    for guard in guards {
        plan.need(guard.helper);
        for (path, insertions) in &guard.changes {
            plan.insert(package, path, insertions);
        }
    }
    plan
}

impl Chooser<'_> {
    fn plan_with(&self, guard: &Guard, placed: &[Placed]) -> Plan {
        let guards = placed.iter().map(|it| &it.guard).chain([guard]);
        plan_of(guards, self.placer.sources.package, self.placer.browser)
    }

    fn fits(&self, guard: &Guard, placed: &[Placed]) -> Result<(), Refusal> {
        let others = placed.iter().map(|it| &it.guard);
        let is_alike = |it: &Guard| {
            let root = |it: &Guard| it.witness.as_ref().map(|it| it.root.clone());
            it.skips == Skips::Branch
                && it.function == guard.function
                && root(it) == root(guard)
                && it.changes != guard.changes
        };
        let crosses = |it: &Guard| {
            let (one, other) = (it.covers.span, guard.covers.span);
            it.covers.file == guard.covers.file
                && one.start.max(other.start) < one.end.min(other.end)
                && !(one.contains(other) || other.contains(one))
        };
        if others.clone().any(crosses) {
            return Err("it would cover a part of what another guard does".into());
        }
        if guard.skips == Skips::Branch && others.clone().any(is_alike) {
            return Err("the function tests that tab already".into());
        }
        let edits =
            |path: &&String| others.clone().flat_map(|it| &it.changes).any(|(it, _)| it == *path);
        let shared = BTreeSet::from_iter(guard.changes.iter().map(|(path, _)| path).filter(edits));
        let plan = self.plan_with(guard, placed);
        shared
            .into_iter()
            .try_for_each(|path| self.prover.fit_together(path, plan.insertions(path)))
    }

    /// Where an event has a guard, the variables that it sets get one too if that costs no feature.
    /// Returns the writes that get none.
    fn guard_variables(&self, writes: &[Leak], placed: &mut Vec<Placed>) -> Vec<Spot> {
        let mut lingering = Vec::new();
        for write in writes.iter().filter(|_| self.placer.browser != Browser::LegacyFirefox) {
            let path = path_of(write);
            let mut paths = placed.iter().flat_map(|it| &it.paths);
            if !paths.clone().any(|(_, origin, _)| *origin == write.route.origin) {
                continue;
            }
            let chosen = paths.all(|it| *it != path).then(|| self.choose(write, &[], placed));
            match chosen {
                Some(Ok(chosen)) if !chosen.1.stops_a_feature => add(placed, chosen, path),
                _ => lingering.push(path.0),
            }
        }
        lingering
    }

    fn log(&self, guard: &Guard, leak: &Leak, proof: &Result<Proof, Refusal>) {
        let edits = guard.changes.iter().flat_map(|(_, edits)| edits).map(|it| it.text.trim());
        tracing::debug!(
            "for {}, `{}` at {} is {}",
            self.prover.place(&leak.sink),
            String::from_iter(edits),
            self.prover.place(&guard.covers),
            match proof {
                Ok(Proof { stops_a_feature: true, .. }) => "proven, but stops a feature".to_owned(),
                Ok(_) => "proven".to_owned(),
                Err(reason) => format!("refused, since {reason}"),
            }
        );
    }

    /// The first guard that is proven safe and costs least, and is not among those that left the leak open.
    fn choose(
        &self,
        leak: &Leak,
        futile: &[&Guard],
        placed: &[Placed],
    ) -> Result<(Guard, Proof), Refusal> {
        let no_witness =
            || "nothing on the data's way tells whether it is from a private window".to_owned();
        if self.placer.browser == Browser::LegacyFirefox {
            let guard = self.placer.place_in_legacy(leak).filter(|it| !futile.contains(&it));
            return guard.map(|guard| (guard, Proof::default())).ok_or_else(no_witness);
        }
        let mut best: Option<(Guard, Proof)> = None;
        // The smallest guard is refused for the reason that says the most.
        let mut refusal: Option<((bool, u32), Refusal)> = None;
        for family in self.placer.families(leak) {
            if family.iter().any(|guard| futile.contains(&guard)) {
                continue;
            }
            for guard in family {
                let size = (
                    matches!(guard.skips, Skips::Listener(_) | Skips::Tab(_) | Skips::Branch),
                    guard.covers.span.len(),
                );
                let proof = self.prover.prove(&guard, leak, &|| self.plan_with(&guard, placed));
                let proof = proof.and_then(|proof| self.fits(&guard, placed).map(|()| proof));
                self.log(&guard, leak, &proof);
                match proof {
                    Ok(proof) if proof == Proof::default() => return Ok((guard, proof)),
                    Ok(proof) if best.as_ref().is_none_or(|(_, least)| proof < *least) => {
                        best = Some((guard, proof))
                    }
                    Err(reason) if refusal.as_ref().is_none_or(|(least, _)| size < *least) => {
                        refusal = Some((size, reason))
                    }
                    _ => {}
                }
            }
        }
        best.ok_or_else(|| match refusal {
            Some((_, reason)) => reason,
            None if futile.is_empty() => no_witness(),
            None => "the data gets past every guard that could be placed".to_owned(),
        })
    }
}

fn is_in_own_page(graph: &Graph<'_>, leak: &Leak) -> bool {
    let runs = leak.route.hops.first().map(|it| graph.runs_of(&it.spot.file, it.function));
    let contexts = Vec::from_iter(runs.iter().flatten().map(|it| graph.summary.run(*it).context));
    !contexts.is_empty() && contexts.into_iter().all(is_own_page)
}

fn add(placed: &mut Vec<Placed>, (guard, proof): (Guard, Proof), path: Path) {
    match placed.iter_mut().find(|it| it.guard.changes == guard.changes) {
        Some(same) => same.paths.push(path),
        None => placed.push(Placed { guard, proof, paths: vec![path] }),
    }
}

/// Without those that stand in code which another skips for the same tab.
fn outermost(placed: &[Placed]) -> Vec<&Placed> {
    let hides = |outer: &Guard, inner: &Guard| {
        let origin = |it: &Guard| it.witness.as_ref().map(|it| it.origin.clone());
        matches!(outer.skips, Skips::Code | Skips::Rest)
            && outer.covers.file == inner.covers.file
            && outer.covers.span.contains(inner.covers.span)
            && origin(outer) == origin(inner)
    };
    let is_hidden = |index: usize, inner: &Placed| {
        let mut others = placed.iter().enumerate().filter(|(other, _)| *other != index);
        others.any(|(other, it)| {
            hides(&it.guard, &inner.guard) && (other < index || !hides(&inner.guard, &it.guard))
        })
    };
    placed
        .iter()
        .enumerate()
        .filter(|(index, it)| !is_hidden(*index, it))
        .map(|(_, it)| it)
        .collect()
}
