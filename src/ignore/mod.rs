//! What a developer has chosen not to hear of: by configuration, by comment or by baseline.
//!
//! None of it is believed inside an archive unless the user asks, since a submission must not be
//! able to excuse itself.

mod baseline;
mod comment;
mod config;

use std::path::Path;

pub(crate) use self::baseline::Baseline;
use self::config::Config;
use crate::Error;
use crate::finding::{Finding, Note};
use crate::package::{Package, disk, text};

pub(crate) const CONFIG_FILE: &str = "incognify.toml";

#[derive(Debug, Clone, Default)]
pub(crate) struct Ignores {
    config: Config,
    baseline: Baseline,
    /// Whether comments in the package count.
    trusts_package: bool,
    /// Whether the configuration is the package's own, and not one that the user named.
    is_own_config: bool,
}

impl Ignores {
    /// `config` and `baseline` are files that the user named.
    pub(crate) fn read(
        package: &Package,
        trusts_package: bool,
        config: Option<&Path>,
        baseline: Option<&Path>,
    ) -> Result<Self, Error> {
        let is_own_config = config.is_none();
        let config = match (config, package.get(CONFIG_FILE).filter(|_| trusts_package)) {
            (Some(path), _) => {
                Config::parse(&disk::read_text(path)?).map_err(|error| error.in_file(path))?
            }
            (None, Some(bytes)) => Config::parse(&text::decode(bytes))
                .map_err(|it| it.in_file(Path::new(CONFIG_FILE)))?,
            (None, None) => Config::default(),
        };
        let baseline = baseline.map(|path| {
            Baseline::parse(&disk::read_text(path)?).map_err(|error| error.in_file(path))
        });
        let baseline = baseline.transpose()?.unwrap_or_default();
        Ok(Self { config, baseline, trusts_package, is_own_config })
    }

    pub(crate) fn ignores_file(&self, file: &str) -> bool {
        self.config.ignores_file(file)
    }

    /// Gives each flow of `findings` the reason why it is accepted, or none.
    pub(crate) fn judge(&self, findings: &mut [Finding], package: &Package) {
        let mut recorded = self.baseline.entries_for(&Vec::from_iter(findings.iter())).into_iter();
        for finding in findings {
            let by_comment = self.comment_on(finding, package);
            for index in 0..finding.branches.len() {
                let by_baseline =
                    recorded.next().flatten().map(|_| "it is in the baseline".to_owned());
                let by_config = self.config.reason(finding, &finding.branches[index]);
                finding.branches[index].reason = by_config.or(by_comment.clone()).or(by_baseline);
            }
        }
    }

    /// Warnings for the entries that accept nothing, or more than one flow. `accepted` are a report's.
    pub(crate) fn notes(&self, accepted: &[&Finding], package: &Package) -> Vec<Note> {
        let comments =
            if self.trusts_package { comment::notes(accepted, package) } else { Vec::new() };
        let entries = self.config.notes(accepted).chain(self.baseline.notes(accepted));
        entries.map(Note::from).chain(comments).collect()
    }

    /// What the package excuses itself from, as sentences.
    pub(crate) fn own_exemptions(&self, accepted: &[&Finding], package: &Package) -> Vec<String> {
        let phrases = self.config.exemptions();
        let by_config = (self.is_own_config && !phrases.is_empty())
            .then(|| format!("its own {CONFIG_FILE} {}", phrases.join(", and ")));
        let has_comments = accepted.iter().any(|it| self.comment_on(it, package).is_some());
        let by_comments = has_comments.then(|| "comments in its code accept findings".to_owned());
        by_config.into_iter().chain(by_comments).collect()
    }

    fn comment_on(&self, finding: &Finding, package: &Package) -> Option<String> {
        self.trusts_package.then(|| comment::reason(finding, package))?
    }
}
