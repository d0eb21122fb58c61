//! What an update adds and removes.

use std::path::{Path, PathBuf};

use super::{Options, Report};
use crate::Error;
use crate::finding::{Finding, pair};

/// The earlier version that a report was compared with.
#[derive(Debug)]
pub(crate) struct Since {
    pub(crate) input: PathBuf,
    pub(crate) version: Option<String>,
    /// They point into the earlier version.
    pub(crate) removed: Vec<Finding>,
}

/// Runs `job` on `input`, and on the earlier version that `options` name, if they do.
pub(super) fn compared(
    input: &Path,
    options: &Options,
    job: fn(&Path, &Options) -> Result<Report, Error>,
) -> Result<Report, Error> {
    let Some(earlier) = &options.since else { return job(input, options) };
    let mut unexcused = options.clone();
    unexcused.no_ignores = true;
    let earlier = job(earlier, &unexcused)?;
    let mut report = job(input, options)?;
    report.compare_with(earlier);
    Ok(report)
}

impl Report {
    fn compare_with(&mut self, earlier: Self) {
        let accepted = self.accepted.iter().map(|it| &it.finding);
        let new = Vec::from_iter(accepted.chain(&self.findings).map(|it| it.branch().signature()));
        let old = Vec::from_iter(earlier.findings.iter().map(|it| it.branch().signature()));
        let pairs = pair(&old, &new);
        let accepted = self.accepted.iter_mut().map(|it| &mut it.finding);
        for (finding, pair) in accepted.chain(&mut self.findings).zip(&pairs) {
            finding.is_new = Some(pair.is_none());
        }
        if !earlier.not_analysed.is_empty() {
            let note = "the earlier version was not analysed in full, so it may have had a flow that is shown as new";
            self.notes.push(note.to_owned().into());
        }
        if earlier.identity() != self.identity() {
            self.notes.push("the earlier version has another id or name".to_owned().into());
        }
        // One that has only grown worse is new, and is not gone.
        let has_grown = |old: &Finding| {
            self.findings.iter().any(|it| it.is_new == Some(true) && it.id == old.id)
        };
        let version = earlier.version().map(str::to_owned);
        let all = earlier.findings.into_iter().enumerate();
        let removed = all.filter(|(at, it)| !pairs.contains(&Some(*at)) && !has_grown(it));
        self.since = Some(Since {
            input: earlier.input,
            version,
            removed: removed.map(|(_, it)| it).collect(),
        });
    }
}
