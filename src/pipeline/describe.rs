//! Puts what the analysis found into words: findings, notes and suggested guards.

use std::collections::BTreeMap;

use super::Examination;
use crate::finding::{Branch, Finding, Flow, Label, Location, Note, short_hash};
use crate::flow::{self, FutileGuard, Leak, Spot, Step};
use crate::platform::Browser;
use crate::repair::guard::Planner;
use crate::script::source_map::SourceMap;

/// Larger files are generated, so nobody would edit them by hand.
const MAX_FILE_FOR_SUGGESTIONS: usize = 200_000;
/// Sinks with several flows get a suggestion up to this many, times the functions analysed.
const MAX_RUNS_FOR_ROUNDS: usize = 200;

impl Examination {
    pub(super) fn describe(&mut self) {
        for leak in &self.analysis.leaks {
            let finding = self.finding(leak);
            if leak.is_breach() {
                self.findings.push(finding);
                continue;
            }
            let opt_in = "but only after the user changes a setting from its default";
            let excuse = leak.store.excuse().filter(|_| !leak.is_opt_in).unwrap_or(opt_in);
            self.notes.push(Note {
                location: Some(finding.sink),
                message: format!("{}, {excuse}", finding.message),
            });
        }
        for gap in &self.analysis.gaps {
            if gap.spot.as_ref().is_some_and(|spot| self.ignores.ignores_file(&spot.file)) {
                continue;
            }
            let note = Note {
                location: gap.spot.as_ref().map(|it| self.locate(it)),
                message: gap.cause.clone(),
            };
            if gap.is_serious { &mut self.not_analysed } else { &mut self.notes }.push(note);
        }
    }

    pub(super) fn finding(&self, leak: &Leak) -> Finding {
        let mut finding = Finding {
            path: self.path(&leak.steps),
            futile_guard: leak.futile_guard.map(|it| self.why_futile(it)),
            ..Finding::new(
                &self.authors,
                self.locate(&leak.sink),
                leak.store,
                leak.data.description(),
            )
        };
        finding.branches = leak.flows.iter().map(|it| self.branch(it, leak)).collect();
        finding
    }

    fn branch(&self, flow: &flow::Flow, leak: &Leak) -> Branch {
        let flow::Flow { store, source, key, data, lead, trigger, steps, futile_guard, ways } =
            flow.clone();
        let code = steps.iter().map(|(_, spot)| spot).chain([&leak.sink]).filter_map(|spot| {
            let text = self.authors.text(&spot.file)?;
            Some(text.get(spot.span.range())?.split_whitespace().collect::<String>())
        });
        Branch {
            code: short_hash(&code.collect::<String>()),
            subject: lead.description(),
            path: self.path(&steps),
            futile_guard: futile_guard.map(|it| self.why_futile(it)),
            ways: ways.into_iter().map(|way| way.map(|it| (it.file, it.span))).collect(),
            ..Branch::new(Flow { source, key, data, trigger }, store)
        }
    }

    fn path(&self, steps: &[(Step, Spot)]) -> Vec<Label> {
        let label = |(step, spot): &(Step, Spot)| {
            let message = match step {
                Step::Event => "may be for a private window",
                Step::Query { mixes_modes: true } => "lists private windows too",
                Step::Query { mixes_modes: false } => "may be a private window's",
                Step::Read => "private data",
                Step::Call => Label::PASSED_ON,
                Step::Message => "sent in a message",
                Step::Keep => Label::KEPT,
            };
            Label { location: self.locate(spot), message: message.to_owned() }
        };
        steps.iter().map(label).collect()
    }

    fn why_futile(&self, guard: FutileGuard) -> &'static str {
        match guard {
            FutileGuard::Inverted => {
                "the test for private mode is inverted: only private data gets here"
            }
            FutileGuard::WrongContext if self.browser == Browser::LegacyFirefox => {
                "the global private-browsing service knows nothing of private windows"
            }
            FutileGuard::WrongContext => {
                "`inIncognitoContext` is always false here, since this script serves both modes"
            }
            FutileGuard::OnlyAtWrite => {
                "the write is guarded, but a normal event saves what a private one has added"
            }
        }
    }

    pub(super) fn locate(&self, spot: &Spot) -> Location {
        Location::new(&self.authors, &spot.file, spot.span)
    }

    /// Gives each finding its place in the author's source. A map is large, and is decoded once.
    pub(super) fn name_originals(&mut self) {
        let mut maps = BTreeMap::new();
        for finding in self.findings.iter_mut().chain(&mut self.accepted) {
            let map = maps
                .entry(finding.file().to_owned())
                .or_insert_with_key(|file| SourceMap::of(&self.authors, file));
            finding.original = map.as_ref().and_then(|it| finding.sink.original(&self.authors, it));
        }
    }

    pub(super) fn suggest_guards(&mut self) {
        let is_small = |file: &str| {
            self.authors.get(file).is_some_and(|it| it.len() <= MAX_FILE_FOR_SUGGESTIONS)
        };
        let leaks = self.analysis.leaks.iter().filter(|leak| leak.is_breach());
        let leaks: Vec<_> = leaks
            .filter(|leak| leak.route.hops.iter().all(|hop| is_small(&hop.spot.file)))
            .collect();
        let planner = Planner::new(&self.authors, self.browser, &self.analysis);
        let (simple, manifold): (Vec<_>, Vec<_>) =
            leaks.into_iter().partition(|it| it.flows.len() == 1 && it.route.next.is_none());
        let guards = planner.suggest(&simple).into_iter().map(|it| it.map(|guard| guard.changes));
        // One guard may close only one of several flows, or stand behind a table by tab that other
        // events save too. To know takes further analyses.
        let is_quick = self.analysis.summary.runs.len() * manifold.len() <= MAX_RUNS_FOR_ROUNDS;
        let sets = manifold.iter().filter(|_| is_quick).map(|leak| planner.suggest_all(leak));
        for (leak, changes) in simple.iter().chain(&manifold).zip(guards.chain(sets)) {
            let is_it =
                |it: &&mut Finding| it.file() == leak.sink.file && it.sink.span == leak.sink.span;
            if let Some((finding, changes)) = self.findings.iter_mut().find(is_it).zip(changes) {
                finding.suggestion = changes;
            }
        }
    }
}
