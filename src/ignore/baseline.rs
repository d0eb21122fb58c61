//! The findings that a project had when it took incognify up, so that only new ones fail a run.

use serde::{Deserialize, Serialize};

use crate::finding::{Branch, Finding, Flow, Signature, Store, pair};
use crate::{Error, ErrorKind};

const VERSION: u32 = 2;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    version: u32,
    findings: Vec<Entry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    id: String,
    #[serde(default)]
    file: String,
    #[serde(default)]
    message: String,
    /// What is matched. In version 1 there is none, and `id` is a sink's.
    #[serde(flatten)]
    recorded: Option<Recorded>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Recorded {
    store: Store,
    #[serde(flatten)]
    flow: Flow,
    #[serde(default)]
    code: String,
}

impl Baseline {
    pub(crate) fn of<'f>(findings: impl Iterator<Item = &'f Finding>) -> Self {
        let entry = |it: &Finding| {
            let Branch { store, flow, code, .. } = it.branch().clone();
            let (id, file, message) = (it.id.clone(), it.file().into(), it.message.clone());
            Entry { id, file, message, recorded: Some(Recorded { store, flow, code }) }
        };
        Self { version: VERSION, findings: findings.map(entry).collect() }
    }

    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let invalid = |cause: String| {
            Error::new(ErrorKind::Settings, format!("not a baseline: {cause}"))
                .help("write one with `incognify check --write-baseline`")
        };
        let baseline: Self = serde_json::from_str(text).map_err(|it| invalid(it.to_string()))?;
        Error::unless_readable(baseline.version, VERSION)?;
        match baseline.findings.iter().find(|it| it.recorded.is_none() && baseline.version > 1) {
            Some(Entry { id, .. }) => {
                Err(invalid(format!("finding {id} lacks a valid store, source, data or trigger")))
            }
            None => Ok(baseline),
        }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// For each flow of `findings`, in their order, the index of the entry that accepts it.
    pub(super) fn entries_for(&self, findings: &[&Finding]) -> Vec<Option<usize>> {
        let flows = findings.iter().flat_map(|it| it.branches.iter().map(move |flow| (it, flow)));
        if self.version < VERSION {
            let entry = |sink: &Finding| self.findings.iter().position(|it| it.id == sink.sink_id);
            return flows.map(|(sink, _)| entry(sink)).collect();
        }
        let recorded = self.findings.iter().filter_map(|it| it.recorded.as_ref());
        let old = recorded.map(|it| Signature {
            store: it.store,
            flow: &it.flow,
            code: &it.code,
            start: None,
        });
        pair(&Vec::from_iter(old), &Vec::from_iter(flows.map(|(_, it)| it.signature())))
    }

    /// Of the entries that accept none of `findings`, and of an earlier version.
    pub(super) fn notes(&self, findings: &[&Finding]) -> impl Iterator<Item = String> {
        let used = self.entries_for(findings);
        let is_outdated = self.version < VERSION && used.iter().any(Option::is_some);
        let unused =
            self.findings.iter().enumerate().filter(move |(at, _)| !used.contains(&Some(*at)));
        let stale = unused.map(|(_, Entry { id, file, .. })| {
            format!("stale: the baseline has finding {id} in {file}, which is not there")
        });
        let advice = "the baseline is of version 1, which accepts every flow through a call, new ones \
                      too; review them with --no-ignores, and record them anew with --write-baseline";
        stale.chain(is_outdated.then(|| advice.to_owned()))
    }
}
