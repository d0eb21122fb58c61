//! The last lines of a text report: the verdict, a row for each sink, and the next step.

use anstyle::{AnsiColor, Style};

use super::printable;
use super::ranking::Sink;
use super::summary::{Tone, caveats, details, gone, headline, next_step, tone};
use crate::Report;

/// So that the verdict is still on the screen.
const MAX_ROWS: usize = 22;
const MAX_REMOVED: usize = 6;

pub(super) fn render(report: &Report, sinks: &[Sink<'_>], is_colored: bool) -> String {
    let color = match tone(report) {
        Tone::Good => AnsiColor::Green,
        Tone::Warn => AnsiColor::Yellow,
        Tone::Bad => AnsiColor::Red,
    };
    let style = if is_colored { color.on_default().bold() } else { Style::new() };
    let input = report.input.display().to_string();
    let mut lines = table(sinks);
    let removed = report.since.as_ref().map_or(&[][..], |it| &it.removed);
    lines.extend(removed.iter().take(MAX_REMOVED).map(|it| format!("removed: {}", gone(it))));
    lines.extend(more(removed.len(), MAX_REMOVED, "removed"));
    lines.extend(caveats(report));
    lines.extend(report.explored.iter().map(ToString::to_string));
    lines.extend(report.verification.iter().flat_map(|it| details(report, it)));
    lines.extend(next_step(report).map(|it| format!("next: {it}")));
    let mut text =
        format!("{}: {style}{}{style:#}\n", printable(&input), printable(&headline(report)));
    text.extend(lines.iter().map(|line| format!("  {}\n", printable(line))));
    text
}

/// A row for each sink. One that is shown right above needs none.
fn table(sinks: &[Sink<'_>]) -> Vec<String> {
    if matches!(sinks, [only] if !only.is_old()) {
        return Vec::new();
    }
    let cells = |sink: &Sink<'_>| {
        let it = sink.worst();
        let age = it.is_new.map_or("", |is_new| if is_new { "new " } else { "old " });
        let place = format!("{}:{}", it.file(), it.line());
        [
            format!("{age}{}", it.trigger()),
            it.store.to_string(),
            it.status.name().to_owned(),
            place,
            sink.gist(),
        ]
    };
    let rows = Vec::from_iter(sinks.iter().take(MAX_ROWS).map(cells));
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &[String; 5]| {
        let cells =
            row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}  ", width(column)));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).chain(more(sinks.len(), MAX_ROWS, "sinks, none of them worse")).collect()
}

fn more(all: usize, shown: usize, what: &str) -> Option<String> {
    (all > shown).then(|| format!("and {} more {what}", all - shown))
}
