//! `incognify.toml`. `docs/ignoring.md` describes it.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use crate::finding::{Branch, Finding, Rule};
use crate::{Error, ErrorKind};

const VERSION: u32 = 1;

#[derive(Debug, Clone, Default)]
pub(super) struct Config {
    file: File,
    ignored: GlobSet,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    version: Option<u32>,
    ignore: Vec<String>,
    rules: BTreeMap<Rule, Switch>,
    accept: Vec<Acceptance>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Switch {
    On,
    Off,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Acceptance {
    id: String,
    reason: String,
}

impl Config {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let invalid = |cause: String| Error::new(ErrorKind::Settings, cause.trim_end());
        let version =
            text.parse::<toml::Table>().ok().and_then(|table| table.get("version")?.as_integer());
        Error::unless_readable(version.unwrap_or_default(), VERSION)?;
        let file: File = toml::from_str(text).map_err(|cause| invalid(cause.to_string()))?;
        if let Some(entry) = file.accept.iter().find(|entry| entry.reason.trim().is_empty()) {
            return Err(invalid(format!("finding {} is accepted with no reason", entry.id)));
        }
        let mut ignored = GlobSetBuilder::new();
        for pattern in &file.ignore {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            // A folder stands for all that is in it.
            for pattern in [pattern.to_owned(), format!("{pattern}/**")] {
                let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
                ignored.add(glob.map_err(|cause| invalid(cause.to_string()))?);
            }
        }
        Ok(Self { ignored: ignored.build().map_err(|cause| invalid(cause.to_string()))?, file })
    }

    pub(super) fn ignores_file(&self, file: &str) -> bool {
        self.ignored.is_match(file)
    }

    /// An entry names a flow, or else all the flows through a sink.
    pub(super) fn reason(&self, finding: &Finding, flow: &Branch) -> Option<String> {
        let mut entries = self.file.accept.iter();
        if let Some(entry) = entries.find(|it| it.id == flow.id || it.id == finding.sink_id) {
            return Some(entry.reason.clone());
        }
        if self.file.rules.get(&finding.rule) == Some(&Switch::Off) {
            return Some(format!("the rule `{}` is off", finding.rule));
        }
        self.ignores_file(finding.file()).then(|| "its file is ignored".to_owned())
    }

    /// What it turns off, as phrases.
    pub(super) fn exemptions(&self) -> Vec<String> {
        let File { ignore, rules, accept, .. } = &self.file;
        let off = rules.iter().filter(|(_, it)| **it == Switch::Off);
        let mut phrases =
            Vec::from_iter(off.map(|(rule, _)| format!("turns the rule `{rule}` off")));
        phrases.extend((!ignore.is_empty()).then(|| format!("ignores `{}`", ignore.join("`, `"))));
        phrases.extend((!accept.is_empty()).then(|| "accepts findings by their ids".to_owned()));
        phrases
    }

    /// Of the entries that accept none of `findings`, and of those that name a sink.
    pub(super) fn notes(&self, findings: &[&Finding]) -> impl Iterator<Item = String> {
        self.file.accept.iter().filter_map(|Acceptance { id, .. }| {
            let of_sink = findings.iter().filter(|it| it.sink_id == *id);
            let flows =
                Vec::from_iter(of_sink.map(|it| format!("{} ({})", it.id, it.flow().phrase())));
            if !flows.is_empty() {
                return Some(format!(
                    "the configuration accepts {id}, which stands for every flow through one call, \
                     new ones too; put those that you mean in its place: {}",
                    flows.join("; ")
                ));
            }
            let is_stale = findings.iter().all(|it| it.id != *id);
            is_stale.then(|| {
                format!("stale: the configuration accepts finding {id}, which is not there")
            })
        })
    }
}
