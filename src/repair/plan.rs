//! A repair as data. It can be saved, and gives the same bytes each time it is applied.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::guard::Helper;
use super::{Strategy, legacy, session};
use crate::package::Package;
use crate::platform::Browser;
use crate::script::{Insertion, inject, insert_all, source_map};
use crate::{Error, ErrorKind};

const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plan {
    version: u32,
    pub(crate) browser: Browser,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    guards: BTreeMap<String, FileEdits>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    helper: Option<Helper>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    session: Option<session::Options>,
    /// Whether the manifest is to keep the extension out of private windows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    excludes: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FileEdits {
    /// Of the file that the offsets are for.
    sha256: String,
    insertions: Vec<Insertion>,
}

impl Plan {
    /// A plan that changes nothing.
    pub(crate) fn new(browser: Browser) -> Self {
        Self {
            version: VERSION,
            browser,
            guards: BTreeMap::new(),
            helper: None,
            session: None,
            excludes: false,
        }
    }

    pub(crate) fn excluding(browser: Browser) -> Self {
        Self { excludes: true, ..Self::new(browser) }
    }

    /// The insertions by file, unless they need a helper.
    pub(crate) fn into_plain_guards(self) -> Option<Vec<(String, Vec<Insertion>)>> {
        let files = self.guards.into_iter().map(|(file, edits)| (file, edits.insertions));
        self.helper.is_none().then(|| files.collect())
    }

    pub(crate) fn with_session(self, options: session::Options) -> Self {
        Self { session: Some(options), ..self }
    }

    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        let invalid = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Settings, format!("not a repair plan: {cause}"))
                .help("write one with `incognify fix --save-plan`")
        };
        let json: serde_json::Value =
            serde_json::from_str(text).map_err(|cause| invalid(&cause))?;
        Error::unless_readable(json["version"].as_u64().unwrap_or_default(), VERSION)?;
        serde_json::from_value(json).map_err(|cause| invalid(&cause))
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// `None` if it changes nothing.
    pub(crate) fn strategy(&self) -> Option<Strategy> {
        if self.excludes {
            return Some(Strategy::Exclude);
        }
        if self.helper == Some(Helper::LegacySession) {
            return Some(Strategy::Session);
        }
        let guard = (!self.guards.is_empty()).then_some(Strategy::Guard);
        self.session.as_ref().map(|_| Strategy::Session).or(guard)
    }

    pub(crate) fn apply(&self, original: &Package) -> Result<Package, Error> {
        if self.excludes {
            return exclude(original);
        }
        // Guards go into the author's code, and a runtime must come before their helper.
        let earlier = session::declared_options(original).filter(|_| self.strategy().is_some());
        let mut package = match earlier {
            Some(_) if !self.guards.is_empty() => session::without_runtime(original)?,
            _ => original.clone(),
        };
        for (path, edits) in &self.guards {
            let text = package.text(path).filter(|_| digest(&package, path) == edits.sha256);
            let Some(edited) = text.and_then(|text| insert_all(&text, &edits.insertions)) else {
                let message = format!("{path} is not the file that the plan was made for");
                return Err(Error::new(ErrorKind::Settings, message)
                    .help("make a new plan with --save-plan"));
            };
            let before = package.text(path).unwrap_or_default().into_owned();
            package.set_text(path, &edited);
            source_map::follow_edit(&mut package, path, &before, &edits.insertions);
        }
        if self.helper == Some(Helper::LegacySession) {
            legacy::install_runtime(&mut package);
        }
        let guarded = package.clone();
        // The last to be injected runs first.
        for (path, code) in self.helper.iter().flat_map(|helper| helper.files()).rev() {
            if package.get(path).is_none() {
                package.set(path, code);
                inject::into_every_background(&mut package, self.browser, path)?;
            }
        }
        if let Some(options) = self.session.as_ref().or(earlier.as_ref()) {
            package = session::apply(&package, options)?;
        }
        follow_imports(&mut package, &guarded);
        Ok(package)
    }

    pub(crate) fn insertions(&self, path: &str) -> &[Insertion] {
        self.guards.get(path).map_or(&[], |edits| &edits.insertions)
    }

    /// Two guards may need the same edit, such as a parameter, which is then made once.
    pub(super) fn insert(&mut self, package: &Package, path: &str, insertions: &[Insertion]) {
        let new = || FileEdits { sha256: digest(package, path), insertions: Vec::new() };
        let all = &mut self.guards.entry(path.to_owned()).or_insert_with(new).insertions;
        if !insertions.iter().all(|insertion| all.contains(insertion)) {
            all.extend_from_slice(insertions);
            all.sort_by_key(|insertion| insertion.at);
        }
    }

    pub(super) fn need(&mut self, helper: Option<Helper>) {
        self.helper = self.helper.max(helper);
    }
}

fn exclude(original: &Package) -> Result<Package, Error> {
    let mut package = match session::declared_options(original) {
        Some(_) => session::without_runtime(original)?,
        None => original.clone(),
    };
    package.edit_manifest(|manifest| match manifest.get("incognito") {
        Some(property) => property.set_value("not_allowed".into()),
        None => drop(manifest.append("incognito", "not_allowed".into())),
    })?;
    Ok(package)
}

/// Keeps source maps right for the workers that have been given an import in front.
fn follow_imports(package: &mut Package, earlier: &Package) {
    for path in package.clone().changes_since(earlier) {
        let (Some(before), Some(after)) = (earlier.text(path), package.text(path)) else {
            continue;
        };
        if let Some(import) = after.strip_suffix(&*before).map(|import| Insertion::new(0, import)) {
            source_map::follow_edit(package, path, &before, &[import]);
        }
    }
}

fn digest(package: &Package, path: &str) -> String {
    hex::encode(Sha256::digest(package.get(path).unwrap_or_default()))
}
