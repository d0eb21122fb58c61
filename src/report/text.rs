//! Findings as a compiler would show them, with the path that the data took.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Patch, Renderer, Snippet};

use super::{excerpt, printable, summary};
use crate::Report;
use crate::finding::{Evidence, Finding, Location, Note, Pattern, Status};
use crate::package::{MANIFEST, Package};

/// A marker is often found in many files and forms, of which a few make the point.
const MAX_EVIDENCE: usize = 3;

pub(super) fn render(report: &Report, is_colored: bool) -> String {
    let renderer = if is_colored { Renderer::styled() } else { Renderer::plain() }.term_width(260);
    let sources = &report.sources;
    let findings = report.findings.iter().map(|it| finding(it, report));
    let gaps = report.not_analysed.iter().map(|it| vec![not_analysed(it, sources)]);
    let mut text: String =
        findings.chain(gaps).map(|groups| renderer.render(&groups) + "\n\n").collect();
    for Note { location, message } in &report.notes {
        let place = location.as_ref().map(|it| format!("{}: ", it.place)).unwrap_or_default();
        let title = Level::NOTE.primary_title(printable(&format!("{place}{message}")).into_owned());
        text += &(renderer.render(&[Group::with_title(title)]) + "\n");
    }
    text + &summary::render(report, is_colored)
}

fn finding<'r>(finding: &'r Finding, report: &'r Report) -> Vec<Group<'r>> {
    let sources = &report.sources;
    let repair =
        finding.repair.map(|outcome| format!("; {}", outcome.description())).unwrap_or_default();
    let title = format!("{} ({}{repair})", finding.message, finding.status.name());
    let at_sink = finding.rule.at_sink();
    let sink = (&finding.sink, at_sink, AnnotationKind::Primary);
    let path = finding.path.iter().map(|it| (&it.location, &*it.message, AnnotationKind::Context));
    let labels =
        [sink].into_iter().chain(path).filter(|(location, ..)| location.place.file != MANIFEST);

    let original = finding.original.iter().map(|place| format!("in the source, this is {place}"));
    let notes =
        original.chain(finding.futile_guard.map(str::to_owned)).chain(evidence(&finding.evidence));
    let notes = notes.chain(finding.reach.iter().map(|it| it.message.clone()));
    let patterns = report.patterns.iter().filter(|it| finding.patterns.contains(&it.id));
    let notes = notes.chain(patterns.map(pattern));
    let main = Group::with_title(Level::WARNING.primary_title(title).id(finding.rule.name()))
        .elements(snippets(labels, sources))
        .elements(notes.map(|note| Level::NOTE.message(printable(&note).into_owned())));
    [main].into_iter().chain(suggestion(finding, sources)).collect()
}

fn not_analysed<'r>(note: &'r Note, sources: &'r Package) -> Group<'r> {
    let title = Level::ERROR.primary_title(printable(&note.message)).id("not-analysed");
    let labels = note.location.iter().map(|location| (location, "", AnnotationKind::Primary));
    Group::with_title(title).elements(snippets(labels, sources))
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
            let (code, marks) = (printable(&text[window]), mark.repeat(width(&text[range]).max(1)));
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

fn evidence(evidence: &[Evidence]) -> Vec<String> {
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
