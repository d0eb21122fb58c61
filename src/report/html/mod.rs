//! One self-contained page for a reviewer. It has no script, and its policy lets it load nothing.

mod code;
mod diff;

use std::collections::BTreeMap;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use self::code::Line;
use self::diff::FileDiff;
use super::ranking::{self, Alike, Sink};
use super::summary::Tone;
use super::{graph, printable, summary};
use crate::finding::{Evidence, Finding, Location, Outcome, Status};
use crate::package::{MANIFEST, Package};
use crate::script::insert_all;
use crate::{Report, Trigger};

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
    tone: &'static str,
    title: String,
    breaches: Vec<Breach<'r>>,
    not_analysed: Vec<Step>,
    diffs: Vec<FileDiff>,
    notes: Vec<Step>,
}

/// The flows through one sink.
struct Breach<'r> {
    sink: Sink<'r>,
    /// The sink's code.
    write: Option<Step>,
    flows: Vec<Flow<'r>>,
    /// By where it was found.
    evidence: BTreeMap<&'r str, Vec<&'r Evidence>>,
    /// Each an SVG element, whose text is escaped.
    graphs: Vec<String>,
    suggestion: Vec<FileDiff>,
}

struct Flow<'r> {
    finding: &'r Finding,
    badges: Vec<Badge>,
    steps: Vec<Step>,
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
        let note = |note: Alike<'_>| Step {
            place: note.places().map(|it| printable(&it).into_owned()),
            ..Step::new(note.message, note.locations.first().copied(), &report.sources)
        };
        let patch = report.verification.as_ref().map(|verification| &verification.patch);
        Self {
            report,
            name: report.name().map_or_else(|| input.clone(), |name| printable(&name).into_owned()),
            input,
            tone: match summary::tone(report) {
                Tone::Good => "good",
                Tone::Warn => "warn",
                Tone::Bad => "bad",
            },
            title: summary::title(report),
            breaches: ranking::sinks(report).into_iter().map(|it| Breach::of(it, report)).collect(),
            not_analysed: ranking::alike(&report.not_analysed).into_iter().map(note).collect(),
            diffs: patch.map(|(old, new)| diff::of_packages(old, new)).unwrap_or_default(),
            notes: ranking::alike(&report.notes).into_iter().map(note).collect(),
        }
    }
}

impl<'r> Breach<'r> {
    fn of(sink: Sink<'r>, report: &Report) -> Self {
        let (sources, finding) = (&report.sources, sink.best_known());
        let patterns = report.patterns.iter().filter(|it| finding.patterns.contains(&it.id));
        let write = Step::new(finding.rule.at_sink(), Some(&finding.sink), sources);
        let flow = |finding: &&'r Finding| Flow {
            finding,
            badges: Badge::of_finding(finding),
            steps: ranking::steps(finding)
                .map(|it| Step::new(&it.message, Some(&it.location), sources))
                .collect(),
        };
        let suggestion = finding.suggestion.iter().filter_map(|(file, insertions)| {
            let text = sources.text(file)?;
            Some(FileDiff::new(file, &text, &insert_all(&text, insertions)?))
        });
        let mut evidence = BTreeMap::<_, Vec<_>>::new();
        finding.evidence.iter().for_each(|it| evidence.entry(&*it.found_in).or_default().push(it));
        Self {
            write: (finding.file() != MANIFEST).then_some(write),
            flows: sink.0.iter().map(flow).collect(),
            sink,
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
    /// The trigger comes first.
    fn of_finding(finding: &Finding) -> Vec<Self> {
        let tone = match finding.trigger() {
            Trigger::Silent => "bad",
            Trigger::InUse => "warn",
            Trigger::Asked => "",
        };
        let status = Self {
            tone: if finding.status == Status::Confirmed { "bad" } else { "" },
            text: finding.status.name(),
        };
        let age = finding.is_new.map(|is_new| match is_new {
            true => Self { tone: "bad", text: "new" },
            false => Self { tone: "", text: "not new" },
        });
        let trigger = Self { tone, text: finding.trigger().name() };
        [trigger, status]
            .into_iter()
            .chain(age)
            .chain(finding.repair.map(Self::of_outcome))
            .collect()
    }

    fn of_outcome(outcome: Outcome) -> Self {
        let tone = match outcome {
            Outcome::Verified => "accent",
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
