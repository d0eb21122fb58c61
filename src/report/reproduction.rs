//! What an anonymous report changes and gives away, for its sender. `docs/anonymize.md` describes the JSON.

use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};

use super::{Format, printable};
use crate::Reproduction;
use crate::anonymize::{Disclosure, FaultKind, Marked};

/// Of one side. A longer text goes on in the next line.
const WIDEST: usize = 56;

impl Reproduction {
    /// Writes what its sender should see before sending it. The text shows the old input too, and
    /// JSON does not. Any other format gives text.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Json => format!("{:#}\n", self.to_json()),
            _ => self.to_text(format == Format::ColoredText),
        }
    }

    fn to_json(&self) -> Value {
        let (fault, place) = (&self.fault, &self.fault.location.place);
        let kind = match fault.kind {
            FaultKind::Breach(_) => "breach",
            FaultKind::Exception(_) => "exception",
        };
        let figures = |it: Disclosure| {
            let rounded = |number: f64| (number * 1000.0).round() / 1000.0;
            (rounded(it.bits), rounded(it.residue), it.is_exact)
        };
        let (own, single) = (figures(self.disclosure), figures(self.single_path));
        json!({
            "schema": crate::schema::VERSION,
            "target": {
                "id": fault.id, "kind": kind, "file": place.file, "line": place.line, "message": fault.message,
            },
            "input": Value::from_iter(self.inputs.iter().cloned()),
            "bits_revealed": own.0,
            "residue": own.1,
            "exact": own.2,
            "single_path": { "bits_revealed": single.0, "residue": single.1, "exact": single.2 },
            "paths": self.paths,
            "scenario": self.scenario(),
            "notes": Vec::from_iter(self.notes.iter().map(|note| json!({ "message": note }))),
        })
    }

    fn to_text(&self, is_colored: bool) -> String {
        let style = |style: Style| if is_colored { style } else { Style::new() };
        let (bold, marks) = (style(Style::new().bold()), style(AnsiColor::Yellow.on_default()));
        let labels = self.changes.iter().map(|change| change.label.len());
        let indent = labels.chain(["bits revealed".len()]).max().unwrap_or_default();
        let olds = self.changes.iter().map(|change| change.old.0.len());
        let width = olds.max().unwrap_or_default().clamp("a single path".len() + 4, WIDEST);
        let row = |label: &str, left: &str, right: &str| {
            format!("  {label:indent$}  {left:width$}  {right}").trim_end().to_owned()
        };

        let mut lines =
            vec![format!("{bold}reproduced{bold:#}: {}", printable(&self.fault.to_string()))];
        lines
            .extend([String::new(), format!("{bold}{}{bold:#}", row("", "yours", "the report's"))]);
        for change in &self.changes {
            let dropped = || vec![("(dropped)".to_owned(), String::new())];
            let (old, new) =
                (wrapped(&change.old), change.new.as_ref().map_or_else(dropped, wrapped));
            for at in 0..old.len().max(new.len()) {
                let [old, new] = [&old, &new].map(|side| side.get(at).cloned().unwrap_or_default());
                lines.push(row(if at == 0 { &change.label } else { "" }, &old.0, &new.0));
                let under = row("", &old.1, &new.1);
                lines.extend((!under.is_empty()).then(|| format!("{marks}{under}{marks:#}")));
            }
        }
        lines.extend([
            row("", &format!("{marks}^{marks:#} marks what is unchanged"), ""),
            String::new(),
        ]);

        let bits =
            |it: Disclosure| format!("{}{:.1}", if it.is_exact { "" } else { "at most " }, it.bits);
        let residue = |it: Disclosure| format!("{:.0}%", 100.0 * it.residue);
        lines.push(format!("{bold}{}{bold:#}", row("", "a single path", "this report")));
        lines.push(row("bits revealed", &bits(self.single_path), &bits(self.disclosure)));
        lines.push(row("residue", &residue(self.single_path), &residue(self.disclosure)));
        lines.push(String::new());
        lines.extend(
            self.notes.iter().map(|note| format!("{bold}note{bold:#}: {}", printable(note))),
        );
        lines.extend((!self.notes.is_empty()).then(String::new));
        lines.extend([format!("{bold}The whole report:{bold:#}"), String::new()]);
        lines.extend(
            self.scenario().lines().map(|it| format!("  {}", printable(it)).trim_end().to_owned()),
        );
        lines.join("\n") + "\n"
    }
}

/// Each line, with the marks that go under it.
fn wrapped(text: &Marked) -> Vec<(String, String)> {
    let line = |line: &[(char, Option<bool>)]| {
        let marks = line.iter().map(|(_, mark)| if *mark == Some(true) { '^' } else { ' ' });
        let text: String = line.iter().map(|(character, _)| character).collect();
        (printable(&text).into_owned(), marks.collect())
    };
    let lines: Vec<_> = text.0.chunks(WIDEST).map(line).collect();
    if lines.is_empty() { vec![("(empty)".to_owned(), String::new())] } else { lines }
}
