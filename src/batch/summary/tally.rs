//! Counts over the records of a run. Only the hashes that tell duplicates grow with the corpus.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use incognify::schema::{Finding, Pattern};
use incognify::{Rule, Trigger};
use rustc_hash::FxHashSet;

use crate::batch::record::{Selection, Verdict, word};
use crate::batch::{Job, Kind, Record};

/// How many packages the page lists. The files of results have them all.
const MAX_LISTED: usize = 200;

#[derive(Default)]
pub(super) struct Tally {
    pub(super) inputs: usize,
    pub(super) verdicts: Counts<Verdict>,
    /// Inputs of which something that was asked for is not known.
    pub(super) unanswered: usize,
    /// Inputs with a breach that `--fail-on` counts.
    pub(super) failing: usize,
    pub(super) errors: Counts<Kind>,
    /// Inputs with the content of an earlier one, and others with the id or name of one.
    pub(super) copies: usize,
    pub(super) namesakes: usize,
    seen: FxHashSet<u64>,
    /// Packages with a finding, or with all their code analysed.
    pub(super) judged: usize,
    /// Packages with a finding, confirmed or not.
    pub(super) leaking: usize,
    pub(super) confirmed: usize,
    pub(super) findings: usize,
    pub(super) rules: Counts<String>,
    pub(super) categories: Counts<String>,
    pub(super) sinks: Counts<String>,
    /// By the worst trigger that a package has.
    pub(super) triggers: Counts<Trigger>,
    pub(super) data: Counts<(String, &'static str)>,
    /// Packages with a result that the analysis flagged, and those that it did not.
    pub(super) strata: Counts<Selection>,
    /// Packages that were seen sending something, and what, how and to whom.
    pub(super) senders: usize,
    pub(super) parameters: Counts<String>,
    pub(super) forms: Counts<String>,
    pub(super) destinations: Counts<String>,
    /// By whether they test for private mode, and whether they leak.
    pub(super) testing: Counts<(bool, bool)>,
    pub(super) outcomes: Counts<String>,
    pub(super) strategies: Counts<String>,
    /// By why they were run, and whether a breach was confirmed.
    pub(super) runs: Counts<(Selection, bool)>,
    pub(super) failed_runs: Counts<Kind>,
    /// By id and title.
    pub(super) patterns: Counts<(String, String)>,
    pub(super) with_patterns: usize,
    /// The dependence graphs of each recorded run, and how many those are.
    graphs: (usize, usize),
    /// The first of the packages that need a look, and how many do.
    pub(super) listed: Vec<Listed>,
    pub(super) notable: usize,
}

pub(super) struct Listed {
    pub(super) name: Option<String>,
    pub(super) input: String,
    pub(super) verdict: Verdict,
    pub(super) remark: String,
    pub(super) page: Option<String>,
}

pub(super) struct Counts<K>(pub(super) BTreeMap<K, usize>);

impl Tally {
    pub(super) fn add(&mut self, record: Record, job: Job) {
        let facts = &record.facts;
        let is_leaking = !facts.findings.is_empty() || !facts.leaks.is_empty();
        let is_judged = !matches!(facts.verdict, Verdict::Error | Verdict::NotAnalysed);
        let run_failure = record.browser_error.as_ref().map(|failure| failure.kind);
        // As for one package, `fix` does without a browser that is not there.
        let is_run_missed = run_failure.is_some_and(|it| (job, it) != (Job::Fix, Kind::NoBrowser));
        self.inputs += 1;
        self.verdicts.add([facts.verdict]);
        let is_in_doubt = facts.tolerated && !facts.not_analysed.is_empty();
        self.unanswered += usize::from(!is_judged || is_run_missed || is_in_doubt);
        self.failing += usize::from(facts.verdict == Verdict::Breach && !facts.tolerated);
        self.count_duplicates(&record);
        self.errors.add(record.error.as_ref().map(|failure| failure.kind));
        self.judged += usize::from(is_judged);
        self.leaking += usize::from(is_leaking);
        self.confirmed += usize::from(facts.confirmed() > 0);
        self.findings += facts.findings.len().max(facts.leaks.len());
        let sent = facts.leaks.first().map(|_| Rule::Sent.to_string());
        self.rules.add(facts.findings.iter().map(|it| it.rule.to_string()).chain(sent));
        self.senders += usize::from(!facts.leaks.is_empty());
        self.parameters.add(facts.leaks.iter().map(|it| it.parameter.clone()));
        self.forms.add(facts.leaks.iter().map(|it| it.form.clone()));
        self.destinations.add(facts.leaks.iter().map(|it| it.destination.clone()));
        self.categories.add(facts.findings.iter().map(|it| it.category.to_string()));
        self.sinks.add(facts.findings.iter().map(Finding::store));
        let flows = facts.findings.iter().filter_map(|it| it.flow.as_ref());
        self.triggers.add(flows.clone().map(|it| it.trigger).min());
        self.data.add(flows.flat_map(|it| &it.data).map(|it| (word(it), it.noun())));
        self.testing.add(facts.tests_private_mode.filter(|_| is_judged).map(|it| (it, is_leaking)));
        if let Some(repair) = facts.repair.as_ref().filter(|_| is_leaking) {
            self.outcomes.add([word(repair.outcome)]);
            self.strategies.add(repair.strategy.map(word));
        }
        // What was not flagged and not drawn has no selection.
        let stratum = record.selected.unwrap_or(Selection::Sampled);
        self.strata.add((facts.verdict != Verdict::Error).then_some(stratum));
        let selected = record.selected.filter(|_| run_failure.is_none());
        self.runs.add(selected.map(|why| (why, facts.confirmed() > 0)));
        self.failed_runs.add(run_failure);
        let named = |it: &Pattern| (it.id.clone(), it.name.as_ref().unwrap_or(&it.id).clone());
        self.patterns.add(facts.patterns.iter().map(named));
        self.with_patterns += usize::from(!facts.patterns.is_empty());
        if let Some(calls) = facts.system_calls {
            self.graphs = (self.graphs.0 + calls.graphs, self.graphs.1 + 1);
        }
        if facts.is_flagged() || run_failure.is_some() {
            self.list(record);
        }
    }

    /// Each with its key and its label. One over nothing is left out.
    pub(super) fn means(&self) -> Vec<(&'static str, &'static str, f64)> {
        let patterns = self.patterns.total();
        let ratios = [
            ("findings", "findings for each flagged package", self.findings, self.leaking),
            ("patterns", "patterns for each package with one", patterns, self.with_patterns),
            ("graphs", "graphs for each recorded package", self.graphs.0, self.graphs.1),
        ];
        let known = ratios.into_iter().filter(|(.., count)| *count > 0);
        known.map(|(key, label, sum, count)| (key, label, sum as f64 / count as f64)).collect()
    }

    fn count_duplicates(&mut self, record: &Record) {
        let mut is_seen = |what: &str, text: &Option<String>| {
            let mut hasher = DefaultHasher::new();
            (what, text).hash(&mut hasher);
            text.is_some() && !self.seen.insert(hasher.finish())
        };
        let (is_copy, is_namesake) =
            (is_seen("content", &record.sha256), is_seen("id", &record.facts.extension));
        self.copies += usize::from(is_copy);
        self.namesakes += usize::from(is_namesake && !is_copy);
    }

    fn list(&mut self, record: Record) {
        let Record { input, facts, error, browser_error, .. } = record;
        self.notable += 1;
        let place = self.listed.partition_point(|other| other.verdict <= facts.verdict);
        let sinks = facts
            .findings
            .iter()
            .map(Finding::store)
            .chain(facts.leaks.iter().map(|it| it.destination.clone()));
        let sinks = Vec::from_iter(sinks.collect::<BTreeSet<_>>());
        let remarks = [
            facts.findings.first().and_then(|it| Some(it.flow.as_ref()?.trigger.to_string())),
            (!sinks.is_empty()).then(|| sinks.join(", ")),
            facts.repair.filter(|_| !sinks.is_empty()).map(|it| word(it.outcome).replace('-', " ")),
            facts.not_analysed.first().map(|gap| gap.message.clone()),
            error.or(browser_error).map(|failure| failure.message),
        ];
        let listed = Listed {
            name: facts.name,
            input,
            verdict: facts.verdict,
            remark: Vec::from_iter(remarks.into_iter().flatten()).join(" · "),
            page: facts.files.html,
        };
        self.listed.insert(place, listed);
        self.listed.truncate(MAX_LISTED);
    }
}

impl<K: Ord> Counts<K> {
    pub(super) fn get(&self, key: &K) -> usize {
        self.0.get(key).copied().unwrap_or(0)
    }

    pub(super) fn total(&self) -> usize {
        self.0.values().sum()
    }

    /// The commonest first.
    pub(super) fn ranked(&self) -> Vec<(&K, usize)> {
        let mut ranked: Vec<_> = self.0.iter().map(|(key, count)| (key, *count)).collect();
        ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        ranked
    }

    /// Counts one package under each of `keys`, however often a key comes.
    pub(super) fn add(&mut self, keys: impl IntoIterator<Item = K>) {
        for key in keys.into_iter().collect::<BTreeSet<_>>() {
            *self.0.entry(key).or_default() += 1;
        }
    }
}

impl<K> Default for Counts<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}
