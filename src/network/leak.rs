//! What is reported: one leak for each parameter, destination and form.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::decode::Encoding;
use super::flow::{Field, Flow, Outlet};
use super::pairing::Pairing;
use super::parameter::{Class, Parameter};
use super::party::{Parties, Party};
use super::recording::Recording;
use super::sighting::Sighting;
use crate::browser::{Channel, Form};
use crate::finding::Place;
use crate::package::Manifest;
use crate::trace::{Occasion, Window};

/// How many bytes are shown of a value, and on each side of it.
const MOST_SHOWN: usize = 72;
const CONTEXT: usize = 24;

/// Something about the user that leaves the machine.
#[derive(Debug, Clone)]
pub struct Leak {
    pub(crate) parameter: Parameter,
    pub(crate) class: Option<Class>,
    pub(crate) destination: String,
    pub(crate) party: Party,
    pub(crate) form: &'static str,
    /// Those that were undone to see it, the outermost first.
    pub(crate) encodings: Vec<&'static str>,
    pub(crate) when: BTreeSet<When>,
    /// Whether data of a private window is among it.
    pub(crate) private: bool,
    /// Whether it is an identifier that is sent from private and normal windows alike.
    pub(crate) links_private: bool,
    pub(crate) declared: Option<Declared>,
    /// The category of `data_collection_permissions` that declares it, or would.
    pub(crate) category: Option<&'static str>,
    pub(crate) messages: usize,
    /// This and what follows are of one of the messages, a private one if there is any.
    pub(crate) channel: Channel,
    pub(crate) request: String,
    pub(crate) field: String,
    /// With the first input, and with the second if that run had a counterpart.
    pub(crate) aligned: Vec<Excerpt>,
    pub(crate) call: Option<Place>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum When {
    Install,
    PageLoad,
    Interaction,
    Timer,
    PrivateWindow,
    /// Private data was sent after its window had closed.
    AfterPrivate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Declared {
    Required,
    /// No run opts in, so it was sent without consent.
    Optional,
    No,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Excerpt {
    pub(crate) before: String,
    pub(crate) bytes: String,
    pub(crate) after: String,
}

impl Leak {
    /// What is given away, such as `host`, `email` or `install`.
    pub fn parameter(&self) -> &str {
        self.parameter.name()
    }

    /// The host that gets it, with `*` for a part that is itself data.
    pub fn destination(&self) -> &str {
        &self.destination
    }

    /// `plain`, the name of an encoding or hash, or `opaque`.
    pub fn form(&self) -> &str {
        self.form
    }

    /// Holds it against the manifest's `data_collection_permissions`.
    pub(super) fn look_up_in(&mut self, manifest: &Manifest) {
        let categories = self.parameter.categories();
        let listed = |list: &str| {
            let pointer =
                format!("/browser_specific_settings/gecko/data_collection_permissions/{list}");
            categories
                .iter()
                .copied()
                .find(|category| manifest.strings(&pointer).any(|it| it == *category))
        };
        let found = listed("required")
            .map(|category| (Declared::Required, category))
            .or_else(|| Some((Declared::Optional, listed("optional")?)))
            .or_else(|| Some((Declared::No, *categories.first()?)));
        (self.declared, self.category) = found.unzip();
    }
}

/// `sightings` are in `first`, and `second` is a run with the other input.
pub(super) fn leaks(
    sightings: &[Sighting],
    first: &Recording,
    second: &Recording,
    parties: &Parties,
) -> Vec<Leak> {
    let mut in_hosts = BTreeMap::<_, Vec<_>>::new();
    for it in
        sightings.iter().filter(|it| first.flows[it.flow].field_at(it.range.start).name == "host")
    {
        in_hosts.entry(it.flow).or_default().push(it.range.clone());
    }
    let mut groups = BTreeMap::<_, Vec<&Sighting>>::new();
    for sighting in sightings {
        let flow = &first.flows[sighting.flow];
        let destination =
            destination(flow, in_hosts.get(&sighting.flow).map_or(&[], Vec::as_slice));
        let form = match sighting.parameter {
            Parameter::Install => Some(Form::Plain),
            _ => sighting.form,
        };
        let form = form_name(form, flow.field_at(sighting.range.start));
        groups.entry((destination, sighting.parameter.clone(), form)).or_default().push(sighting);
    }
    let is_told: BTreeSet<_> = groups
        .keys()
        .filter(|key| key.1 != Parameter::Unknown)
        .map(|key| (key.0.clone(), key.2))
        .collect();
    groups
        .retain(|key, _| key.1 != Parameter::Unknown || !is_told.contains(&(key.0.clone(), key.2)));

    let leak =
        |((destination, parameter, form), group): ((String, Parameter, _), Vec<&Sighting>)| {
            let shown = *group.iter().rev().max_by_key(|it| (it.is_private, it.range.len()))?;
            let flow = &first.flows[shown.flow];
            let Outlet::Network { channel, request, .. } = &flow.outlet else { return None };
            let field = flow.field_at(shown.range.start);
            let counterpart = Pairing::new(first, shown.flow, second)
                .and_then(|it| Some(Excerpt::new(it.other, it.stretch_for(&shown.range)?)));
            let own = Excerpt::new(flow, flow.widened(shown.range.clone()));
            Some(Leak {
                class: parameter.class(),
                parameter,
                destination,
                party: parties.party(&flow.site),
                form,
                encodings: field.encodings.iter().map(|it| it.name()).collect(),
                when: group.iter().flat_map(|it| when(it, &first.flows[it.flow])).collect(),
                private: group.iter().any(|it| it.is_private),
                links_private: group.iter().any(|it| it.links_private),
                declared: None,
                category: None,
                messages: group.iter().map(|it| it.flow).collect::<BTreeSet<_>>().len(),
                channel: *channel,
                request: request.clone(),
                field: field.name.clone(),
                aligned: [own].into_iter().chain(counterpart).collect(),
                call: flow.call.clone(),
            })
        };
    groups.into_iter().filter_map(leak).collect()
}

/// Every address is URL-encoded, so that is no form of its own.
pub(super) fn form_name(form: Option<Form>, field: &Field) -> &'static str {
    let encoding = field.encodings.iter().rfind(|it| **it != Encoding::Url);
    match (form, encoding) {
        (None, _) => "opaque",
        (Some(Form::Plain), Some(encoding)) => encoding.name(),
        (Some(form), _) => form.name(),
    }
}

/// The host, with one `*` for each row of labels that hold data.
fn destination(flow: &Flow, data: &[Range<usize>]) -> String {
    let Some(range) = data.first() else { return flow.destination().to_owned() };
    let mut at = flow.field_at(range.start).line.start + "host=".len();
    let mut labels = Vec::new();
    for label in flow.destination().split('.') {
        let is_data = data.iter().any(|it| it.start < at + label.len() && at < it.end);
        labels.push(if is_data { "*" } else { label });
        at += label.len() + 1;
    }
    labels.dedup_by(|a, b| *a == "*" && *b == "*");
    labels.join(".")
}

fn when(sighting: &Sighting, flow: &Flow) -> impl Iterator<Item = When> + use<> {
    let occasion = flow.moment.map(|moment| match moment.occasion {
        Occasion::Install => When::Install,
        Occasion::PageLoad => When::PageLoad,
        Occasion::Interaction => When::Interaction,
        Occasion::Timer => When::Timer,
    });
    let window = match flow.moment.map(|moment| moment.window) {
        Some(Window::Private) => Some(When::PrivateWindow),
        Some(Window::AfterPrivate) if sighting.is_private => Some(When::AfterPrivate),
        _ => None,
    };
    occasion.into_iter().chain(window)
}

impl Excerpt {
    fn new(flow: &Flow, range: Range<usize>) -> Self {
        let line = &flow.field_at(range.start).line;
        let end = range.end.min(range.start + MOST_SHOWN).min(line.end);
        let show = |range: Range<usize>, cut_before: bool, cut_after: bool| {
            let text = flow.text[range]
                .escape_ascii()
                .to_string()
                .replace("\\\"", "\"")
                .replace("\\'", "'");
            let mark = |is_cut| if is_cut { "…" } else { "" };
            format!("{}{text}{}", mark(cut_before), mark(cut_after))
        };
        let from = range.start.saturating_sub(CONTEXT).max(line.start);
        let to = if end < range.end { end } else { line.end.min(end + CONTEXT) };
        Self {
            before: show(from..range.start, from > line.start, false),
            bytes: show(range.start..end, false, false),
            after: show(end..to, false, to < line.end),
        }
    }
}
