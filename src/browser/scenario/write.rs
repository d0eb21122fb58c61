//! Writes a scenario as a person would: one step a line, and nothing that is the default.

use std::fmt;

use serde::Serialize;
use toml::Value;

use super::{Page, Phase, Scenario, Step, VERSION};

impl Scenario {
    /// The text of a file that reads back as this scenario.
    pub(crate) fn to_toml(&self) -> String {
        let built_in = Self::default();
        let mut text = format!("version = {VERSION}\n");
        let (mut pages, mut phases) = (&*self.pages, &*self.phases);
        if let Some(added) =
            pages.strip_suffix(&*built_in.pages).zip(phases.strip_prefix(&*built_in.phases))
        {
            text += "extends = \"built-in\"\n";
            (pages, phases) = added;
        }
        text.extend(pages.iter().map(page));
        text.extend(phases.iter().map(phase));
        text
    }
}

fn page(page: &Page) -> String {
    let plain = Page::html(Vec::new(), String::new());
    let fields = [
        (true, field("urls", &page.urls)),
        (page.status != plain.status, field("status", page.status)),
        (page.content_type != plain.content_type, field("content-type", &page.content_type)),
        (page.headers != plain.headers, field("headers", &page.headers)),
        (page.body != plain.body, field("body", &page.body)),
    ];
    let stated = fields.into_iter().filter_map(|(differs, line)| differs.then_some(line));
    format!("\n[[page]]\n{}", String::from_iter(stated))
}

fn phase(phase: &Phase) -> String {
    let mut text = format!("\n[[phase]]\n{}", field("window", phase.window));
    if phase.keep_private_open {
        text += &field("keep-private-open", true);
    }
    text += "steps = [\n";
    text.extend(phase.steps.iter().map(|step| format!("  {step},\n")));
    text + "]\n"
}

/// As a scenario file has it.
impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // By way of JSON, whose objects keep their order, so that `do` comes first.
        let step = serde_json::json!(self);
        let fields = step.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let fields: Vec<_> = fields.map(|(name, value)| field(name, value)).collect();
        let fields: Vec<_> = fields.iter().map(|line| line.trim_end()).collect();
        write!(formatter, "{{ {} }}", fields.join(", "))
    }
}

fn field(name: &str, value: impl Serialize) -> String {
    Value::try_from(value).map(|value| format!("{name} = {value}\n")).unwrap_or_default()
}
