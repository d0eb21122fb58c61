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
use crate::finding::{Accepted, Finding, Note};
use crate::package::{Package, disk, text};

pub(crate) const CONFIG_FILE: &str = "incognify.toml";

#[derive(Debug, Clone, Default)]
pub(crate) struct Ignores {
    config: Config,
    baseline: Baseline,
    /// Whether comments in the package count.
    trusts_package: bool,
}

impl Ignores {
    /// `config` and `baseline` are files that the user named.
    pub(crate) fn read(
        package: &Package,
        trusts_package: bool,
        config: Option<&Path>,
        baseline: Option<&Path>,
    ) -> Result<Self, Error> {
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
        Ok(Self { config, baseline: baseline.transpose()?.unwrap_or_default(), trusts_package })
    }

    pub(crate) fn ignores_file(&self, file: &str) -> bool {
        self.config.ignores_file(file)
    }

    /// Why `finding` is accepted, if it is.
    pub(crate) fn reason(&self, finding: &Finding, package: &Package) -> Option<String> {
        let by_comment = || comment::reason(finding, package).filter(|_| self.trusts_package);
        let by_baseline = || self.baseline.has(finding).then(|| "it is in the baseline".to_owned());
        self.config.reason(finding).or_else(by_comment).or_else(by_baseline)
    }

    /// Warnings for the entries that accept none of `accepted`.
    pub(crate) fn stale(&self, accepted: &[Accepted], package: &Package) -> Vec<Note> {
        let findings: Vec<_> = accepted.iter().map(|accepted| &accepted.finding).collect();
        let comments =
            if self.trusts_package { comment::stale(&findings, package) } else { Vec::new() };
        let entries = self.config.stale(&findings).chain(self.baseline.stale(&findings));
        entries.map(Note::from).chain(comments).collect()
    }
}
