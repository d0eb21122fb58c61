//! Reports as text, HTML and Markdown for people, and as JSON and SARIF for programs.

mod ending;
mod excerpt;
mod graph;
mod html;
mod markdown;
mod ranking;
mod reproduction;
mod sarif;
mod summary;
mod text;
mod traffic;

use std::borrow::Cow;

use crate::{Report, schema};

/// A way to write reports.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Like a compiler's messages.
    #[default]
    Text,
    /// [`Self::Text`], with a terminal's colours.
    ColoredText,
    /// One versioned document for all the reports.
    Json,
    /// SARIF 2.1.0, with the path of the data as a code flow.
    Sarif,
    /// One self-contained page for a reviewer.
    Html,
    /// A short note for the author.
    Markdown,
}

/// Writes reports as one document.
pub fn render<'r>(reports: impl IntoIterator<Item = &'r Report>, format: Format) -> String {
    let reports: Vec<_> = reports.into_iter().collect();
    match format {
        Format::Text | Format::ColoredText => {
            let texts: Vec<_> =
                reports.iter().map(|it| text::render(it, format == Format::ColoredText)).collect();
            texts.join("\n")
        }
        Format::Html => html::render(&reports),
        Format::Markdown => Vec::from_iter(reports.into_iter().map(markdown::render)).join("\n"),
        Format::Json => json(&schema::Report::of(&reports)),
        Format::Sarif => sarif::render(&reports),
    }
}

fn json(document: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(document).unwrap_or_default() + "\n"
}

/// Replaces each control character, bidirectional ones included, with `U+FFFD`.
///
/// Names and messages can come from a package, which must not be able to steer a terminal.
///
/// ```
/// assert_eq!(incognify::printable("a\x1b[2J\u{202E}"), "a\u{FFFD}[2J\u{FFFD}");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    let sets_direction = |c| matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let is_unsafe = |c: char| c.is_control() || sets_direction(c);
    if text.contains(is_unsafe) { text.replace(is_unsafe, "\u{FFFD}").into() } else { text.into() }
}
