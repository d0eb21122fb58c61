//! Findings as a compiler would show them, with the path that the data took.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Patch, Renderer, Snippet};

use super::ranking::{self, Alike, Sink};
use super::{ending, excerpt, printable, summary};
use crate::Report;
use crate::finding::{Evidence, Finding, Location, Pattern, Status};
use crate::package::{MANIFEST, Package};

/// A marker is often found in many files and forms, of which a few make the point.
const MAX_EVIDENCE: usize = 3;
/// Further flows through one sink get a line each, and no path.
const MAX_PATHS: usize = 4;

pub(super) fn render(report: &Report, is_colored: bool) -> String {
    let renderer = if is_colored { Renderer::styled() } else { Renderer::plain() }.term_width(260);
    let sources = &report.sources;
    let sinks = ranking::sinks(report);
    let gaps = ranking::alike(&report.not_analysed);
    let findings = sinks.iter().filter(|it| !it.is_old()).map(|it| sink(it, report));
    let gaps = gaps.iter().map(|it| vec![not_analysed(it, sources)]);
    let mut text: String =
        findings.chain(gaps).map(|groups| renderer.render(&groups) + "\n\n").collect();
    for note in ranking::alike(&report.notes) {
        let place = note.places().map(|it| it + ": ").unwrap_or_default();
        let title = printable(&(place + note.message)).into_owned();
        text += &(renderer.render(&[Group::with_title(Level::NOTE.primary_title(title))]) + "\n");
    }
    text + &ending::render(report, &sinks, is_colored)
}

fn sink<'r>(sink: &Sink<'r>, report: &'r Report) -> Vec<Group<'r>> {
    let (sources, worst, known) = (&report.sources, sink.worst(), sink.best_known());
    let title = format!("{} ({})", worst.message, summary::standing(worst));
    let label = (&worst.sink, worst.rule.at_sink(), AnnotationKind::Primary);
    let labels = [label].into_iter().filter(|_| worst.file() != MANIFEST);

    let flows =
        sink.0.iter().enumerate().map(|(index, it)| flow(it, worst, index < MAX_PATHS, sources));
    let original = worst.original.iter().map(|place| format!("in the source, this is {place}"));
    let futile = BTreeSet::from_iter(sink.0.iter().filter_map(|it| it.futile_guard));
    let notes =
        original.chain(futile.into_iter().map(str::to_owned)).chain(evidence(&known.evidence));
    let notes = notes.chain(known.reach.iter().map(|it| it.message.clone()));
    let patterns = report.patterns.iter().filter(|it| known.patterns.contains(&it.id));
    let notes = notes.chain(patterns.map(pattern));
    let main = Group::with_title(Level::WARNING.primary_title(title).id(worst.rule.name()))
        .elements(snippets(labels, sources))
        .elements(flows.map(|(name, lines)| Level::NOTE.with_name(name).message(lines)))
        .elements(notes.map(|note| Level::NOTE.message(printable(&note).into_owned())));
    [main].into_iter().chain(suggestion(worst, sources)).collect()
}

/// Its trigger, and what it keeps above the steps that lead to the sink.
fn flow(
    finding: &Finding,
    worst: &Finding,
    has_path: bool,
    sources: &Package,
) -> (&'static str, String) {
    let standing = Some(summary::standing(finding)).filter(|it| *it != summary::standing(worst));
    let standing = standing.map(|it| it + "; ").unwrap_or_default();
    let mut text = format!("{} ({standing}id {})", printable(&finding.flow().phrase()), finding.id);
    let steps = Vec::from_iter(ranking::steps(finding).filter(|_| has_path));
    let places = Vec::from_iter(
        steps.iter().map(|it| printable(&it.location.place.to_string()).into_owned()),
    );
    let width = places.iter().map(|it| it.chars().count()).max().unwrap_or(0);
    for (step, place) in steps.iter().zip(places) {
        text += &format!(
            "\n{place:width$}  {}: {}",
            step.message,
            excerpt::code(sources, &step.location)
        );
    }
    (finding.trigger().name(), text)
}

fn not_analysed<'r>(note: &Alike<'r>, sources: &'r Package) -> Group<'r> {
    let title = Level::ERROR.primary_title(printable(note.message)).id("not-analysed");
    let labels = note.locations.iter().take(1).map(|it| (*it, "", AnnotationKind::Primary));
    let others = Alike { locations: note.locations.iter().skip(1).copied().collect(), ..*note };
    let others = others.places().map(|it| format!("also at {}", printable(&it)));
    Group::with_title(title)
        .elements(snippets(labels, sources))
        .elements(others.map(|it| Level::NOTE.message(it)))
}

/// One snippet for each file, in order of first mention; and one for each label in a long line.
pub(super) fn snippets<'r>(
    labels: impl Iterator<Item = (&'r Location, &'r str, AnnotationKind)>,
    sources: &'r Package,
) -> Vec<Element<'r>> {
    let mut files: Vec<(&str, Cow<'r, str>, Vec<_>)> = Vec::new();
    for (location, message, kind) in labels {
        let file = &*location.place.file;
        let index = files.iter().position(|(other, ..)| *other == file).unwrap_or_else(|| {
            files.push((file, sources.text(file).unwrap_or_default(), Vec::new()));
            files.len() - 1
        });
        files[index].2.push((location, message, kind));
    }
    let mut elements = Vec::new();
    for (file, text, labels) in files {
        let mut whole = Vec::new();
        for (Location { place, span }, message, kind) in labels {
            let range = excerpt::head(&text, *span);
            let Some(window) = excerpt::window(&text, &range) else {
                whole.push(kind.span(range).label(message));
                continue;
            };
            let origin = Origin::path(printable(file))
                .line(place.line as usize)
                .char_column(place.column as usize);
            let width = |part: &str| part.chars().count();
            let mark = if kind == AnnotationKind::Primary { "^" } else { "-" };
            let indent = " ".repeat(width(&text[window.start..range.start]));
            let code = text[window].replace('\t', " ");
            let (code, marks) = (printable(&code), mark.repeat(width(&text[range]).max(1)));
            let excerpt = Level::NOTE
                .no_name()
                .message(format!("{code}\n{indent}{marks} {}", printable(message)));
            elements.extend([origin.into(), excerpt.into()]);
        }
        if !whole.is_empty() {
            elements.push(Snippet::source(text).path(printable(file)).annotations(whole).into());
        }
    }
    elements
}

pub(super) fn evidence(evidence: &[Evidence]) -> Vec<String> {
    let mut parts: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for Evidence { part, found_in, form, residue, .. } in evidence {
        let form = if form == "plain" { String::new() } else { format!(" (as {form})") };
        parts.entry((*residue, found_in)).or_default().insert(format!("{part}{form}"));
    }
    let sentence = |((is_residue, place), parts): ((bool, &String), BTreeSet<String>)| {
        let deleted = if is_residue { "deleted data of " } else { "" };
        format!("found the private {} in {deleted}{place}", Vec::from_iter(parts).join(", "))
    };
    parts.into_iter().take(MAX_EVIDENCE).map(sentence).collect()
}

fn pattern(pattern: &Pattern) -> String {
    let new = if pattern.name.is_none() { ", which no library has" } else { "" };
    let unread = if pattern.status == Status::Suspected {
        "; no marker could be read in the value"
    } else {
        ""
    };
    format!("breach pattern `{}`{new} ({}){unread}", pattern.title(), pattern.category)
}

fn suggestion<'r>(finding: &'r Finding, sources: &'r Package) -> Option<Group<'r>> {
    let mut patches: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (file, insertions) in &finding.suggestion {
        let text = sources.text(file)?;
        for insertion in insertions.iter().filter(|it| !it.text.is_empty()) {
            let at = insertion.at as usize..insertion.at as usize;
            if excerpt::window(&text, &at).is_some() {
                return None;
            }
            patches.entry(file).or_default().push(Patch::new(at, &insertion.text));
        }
    }
    let snippet = |(file, patches): (&'r String, Vec<Patch<'r>>)| {
        Snippet::source(sources.text(file).unwrap_or_default())
            .path(printable(file))
            .patches(patches)
    };
    let title = Level::HELP.secondary_title("leave private windows out");
    (!patches.is_empty())
        .then(|| Group::with_title(title).elements(patches.into_iter().map(snippet)))
}
