//! What a program sends, for people and for programs. `docs/network.md` describes the JSON.

mod html;
mod text;
mod words;

use serde_json::{Value, json};

use super::{Format, markdown, sarif};
use crate::finding::Rule;
use crate::network::Leak;
use crate::{Traffic, Verdict, schema};

impl Traffic {
    /// Writes it as one document.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text | Format::ColoredText => text::render(self, format == Format::ColoredText),
            Format::Html => html::render(self),
            Format::Json => super::json(&schema::Traffic::of(self)),
            Format::Markdown => self.to_markdown(),
            Format::Sarif => {
                let results = self.leaks.iter().map(|leak| self.to_result(leak)).collect();
                let note = |note| json!({ "level": "note", "message": { "text": note } });
                let is_complete = self.verdict() != Verdict::NotAnalysed;
                sarif::log(results, self.notes.iter().map(note).collect(), is_complete)
            }
        }
    }

    fn to_markdown(&self) -> String {
        let groups = words::groups(self);
        let items =
            groups.iter().map(|leaks| format!("- {}\n", markdown::text(&words::sentence(leaks))));
        let mut text = format!("# {}\n\n", markdown::sentence(&words::headline(self)));
        text.extend(items);
        text.extend(
            words::totals(self).iter().map(|it| format!("\n{}.\n", markdown::sentence(it))),
        );
        text
    }

    fn to_result(&self, leak: &Leak) -> Value {
        let location = |place| sarif::place_in(&self.input, place);
        json!({
            "ruleId": Rule::Sent.name(),
            "level": "error",
            "message": { "text": words::sentence(&[leak]) },
            "locations": Vec::from_iter(leak.call.iter().map(location)),
        })
    }
}
