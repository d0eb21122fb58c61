//! The report of `network`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::Remark;
use crate::Verdict;
use crate::browser::Channel;
use crate::finding::Place;
use crate::network::{Class, Declared, Destination, Excerpt, Party, When};

/// What `network` prints with `--format json`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Traffic {
    schema: u32,
    pub inputs: [Input; 1],
    pub leaks: Vec<Leak>,
    /// The categories of `data_collection_permissions` that are sent and not declared.
    undeclared: Vec<String>,
    /// All that got anything in the first run.
    destinations: Vec<Destination>,
    notes: Vec<Remark>,
}

/// The package, or the first capture.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Input {
    path: String,
    command: String,
    pub verdict: Verdict,
    pub browser_run: Option<String>,
    runs: usize,
}

/// One parameter that reaches one destination in one form.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Leak {
    pub parameter: String,
    class: Option<Class>,
    pub destination: String,
    party: Party,
    /// `plain`, the name of an encoding or hash, or `opaque`.
    pub form: String,
    /// Those that were undone to see it, the outermost first.
    encodings: Vec<String>,
    when: BTreeSet<When>,
    /// Whether data of a private window is among it.
    private: bool,
    /// Whether it is an identifier that is sent from private and normal windows alike.
    links_private: bool,
    declared: Option<Declared>,
    category: Option<String>,
    messages: usize,
    channel: Channel,
    request: String,
    field: String,
    /// Its bytes in two runs. A line of a batch leaves them out.
    #[serde(skip_serializing_if = "Option::is_none")]
    aligned: Option<Vec<Excerpt>>,
    #[serde(flatten)]
    call: Option<Place>,
}

impl Traffic {
    pub fn of(traffic: &crate::Traffic) -> Self {
        let input = Input {
            path: traffic.input.display().to_string(),
            command: "network".to_owned(),
            verdict: traffic.verdict(),
            browser_run: traffic.browser_version.clone(),
            runs: traffic.runs,
        };
        Self {
            schema: super::VERSION,
            inputs: [input],
            leaks: traffic.leaks.iter().map(Leak::from).collect(),
            undeclared: traffic.undeclared().into_iter().map(str::to_owned).collect(),
            destinations: traffic.destinations.clone(),
            notes: traffic.notes.iter().cloned().map(Remark::from).collect(),
        }
    }
}

impl Leak {
    /// Without its bytes.
    pub fn in_brief(self) -> Self {
        Self { aligned: None, ..self }
    }
}

impl From<&crate::Leak> for Leak {
    fn from(leak: &crate::Leak) -> Self {
        let it = leak.clone();
        Self {
            parameter: leak.parameter().to_owned(),
            class: it.class,
            destination: it.destination,
            party: it.party,
            form: it.form.to_owned(),
            encodings: it.encodings.into_iter().map(str::to_owned).collect(),
            when: it.when,
            private: it.private,
            links_private: it.links_private,
            declared: it.declared,
            category: it.category.map(str::to_owned),
            messages: it.messages,
            channel: it.channel,
            request: it.request,
            field: it.field,
            aligned: Some(it.aligned),
            call: it.call,
        }
    }
}

/// As in a JSON report.
impl Serialize for crate::Leak {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Leak::from(self).serialize(serializer)
    }
}
