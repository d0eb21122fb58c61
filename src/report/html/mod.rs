//! One self-contained page for a reviewer. It has no script, and its policy lets it load nothing.

mod code;
mod diff;

use std::collections::BTreeMap;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use self::code::Line;
use self::diff::FileDiff;
use super::{graph, printable, summary};
use crate::finding::{Evidence, Finding, Location, Note, Outcome, Status};
use crate::package::{MANIFEST, Package};
use crate::script::insert_all;
use crate::{Report, Verdict};

pub(super) const STYLE: &str = concat!(include_str!("theme.css"), include_str!("report.css"));

#[derive(Template)]
#[template(path = "report/html/report.html")]
struct Page<'r> {
    style_hash: String,
    parts: Vec<Part<'r>>,
}

/// The page's part on one package.
struct Part<'r> {
    report: &'r Report,
    name: String,
    input: String,
    verdict: Badge,
    headline: String,
    breaches: Vec<Breach<'r>>,
    not_analysed: Vec<Step>,
    diffs: Vec<FileDiff>,
    notes: Vec<Step>,
}

struct Breach<'r> {
    finding: &'r Finding,
    badges: Vec<Badge>,
    steps: Vec<Step>,
    /// By where it was found.
    evidence: BTreeMap<&'r str, Vec<&'r Evidence>>,
    /// Each an SVG element, whose text is escaped.
    graphs: Vec<String>,
    suggestion: Vec<FileDiff>,
}

/// A remark, and the code that it is about.
struct Step {
    message: String,
    place: Option<String>,
    lines: Vec<Line>,
}

struct Badge {
    /// A class of the style sheet.
    tone: &'static str,
    text: &'static str,
}

pub(super) fn render(reports: &[&Report]) -> String {
    let page =
        Page { style_hash: style_hash(), parts: reports.iter().copied().map(Part::of).collect() };
    page.to_string() + "\n"
}

/// By which the page's policy allows its style sheet.
pub(super) fn style_hash() -> String {
    BASE64_STANDARD.encode(Sha256::digest(STYLE))
}

impl<'r> Part<'r> {
    fn of(report: &'r Report) -> Self {
        let input = printable(&report.input.display().to_string()).into_owned();
        let note = |note: &Note| Step::new(&note.message, note.location.as_ref(), &report.sources);
        let patch = report.verification.as_ref().map(|verification| &verification.patch);
        Self {
            report,
            name: report.name().map_or_else(|| input.clone(), |name| printable(&name).into_owned()),
            input,
            verdict: Badge::of_verdict(report),
            headline: summary::headline(report),
            breaches: report.findings.iter().map(|it| Breach::of(it, report)).collect(),
            not_analysed: report.not_analysed.iter().map(note).collect(),
            diffs: patch.map(|(old, new)| diff::of_packages(old, new)).unwrap_or_default(),
            notes: report.notes.iter().map(note).collect(),
        }
    }
}

impl<'r> Breach<'r> {
    fn of(finding: &'r Finding, report: &Report) -> Self {
        let sources = &report.sources;
        let patterns = report.patterns.iter().filter(|it| finding.patterns.contains(&it.id));
        let at_sink = finding.rule.at_sink();
        let path = finding.path.iter().map(|label| (&*label.message, &label.location));
        let steps = path
            .chain([(at_sink, &finding.sink)])
            .filter(|(_, location)| location.place.file != MANIFEST)
            .map(|(message, location)| Step::new(message, Some(location), sources));
        let suggestion = finding.suggestion.iter().filter_map(|(file, insertions)| {
            let text = sources.text(file)?;
            Some(FileDiff::new(file, &text, &insert_all(&text, insertions)?))
        });
        let mut evidence = BTreeMap::<_, Vec<_>>::new();
        finding.evidence.iter().for_each(|it| evidence.entry(&*it.found_in).or_default().push(it));
        let status = Badge {
            tone: if finding.status == Status::Confirmed { "bad" } else { "warn" },
            text: finding.status.name(),
        };
        Self {
            finding,
            badges: [status].into_iter().chain(finding.repair.map(Badge::of_outcome)).collect(),
            steps: steps.collect(),
            evidence,
            graphs: patterns.map(graph::svg).collect(),
            suggestion: suggestion.collect(),
        }
    }
}

impl Step {
    fn new(message: &str, location: Option<&Location>, sources: &Package) -> Self {
        let excerpt = |at: &Location| Some(code::excerpt(&sources.text(&at.place.file)?, at));
        Self {
            message: printable(message).into_owned(),
            place: location.map(|at| printable(&at.place.to_string()).into_owned()),
            lines: location.and_then(excerpt).unwrap_or_default(),
        }
    }
}

impl Badge {
    fn of_verdict(report: &Report) -> Self {
        let is_confirmed = report.findings.iter().any(|it| it.status == Status::Confirmed);
        let (tone, text) = match (report.verdict(), report.outcome()) {
            (Verdict::Clean, _) => ("good", "No breach found"),
            (Verdict::NotAnalysed, _) => ("warn", "Not analysed in full"),
            (Verdict::Repaired, Some(Outcome::Verified)) => ("good", "Repaired and verified"),
            (Verdict::Repaired, _) => ("warn", "Repaired, but not verified"),
            (Verdict::Breach, Some(Outcome::Failed)) => ("bad", "Verification failed"),
            (Verdict::Breach, Some(Outcome::Left)) => ("bad", "A breach is left"),
            (Verdict::Breach, Some(_)) => ("bad", "A breach may be left"),
            (Verdict::Breach, None) if is_confirmed => ("bad", "Keeps private data"),
            (Verdict::Breach, None) => ("bad", "May keep private data"),
        };
        Self { tone, text }
    }

    fn of_outcome(outcome: Outcome) -> Self {
        let tone = match outcome {
            Outcome::Verified => "good",
            Outcome::NotExercised | Outcome::Unverified => "warn",
            Outcome::Left | Outcome::Failed => "bad",
        };
        Self { tone, text: outcome.description() }
    }
}

/// What an outcome rests on, for a reader who has not met the terms.
fn explain(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Verified => {
            "The original leaked in a browser. In the same scenario the patched package did not, \
             its edits ran, and normal windows got the same calls, data and pages as before."
        }
        Outcome::NotExercised => {
            "No harm was seen in a browser. But a leak was not confirmed, or an edit did not run, \
             so the runs prove nothing about that one."
        }
        Outcome::Unverified => {
            "The analysis finds no path left open. A browser that it serves has not tested that."
        }
        Outcome::Left => "The patched package still has a breach.",
        Outcome::Failed => "The patched package does something worse than the original did.",
    }
}
