//! The arguments of the examples that measure against labels: files of `docs/labels`, and a
//! folder that has a folder for each extension that they name.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use incognify::{Browser, Format, Report, Trigger};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Labels {
    extensions: BTreeMap<String, Extension>,
}

#[derive(Deserialize)]
pub(crate) struct Extension {
    pub(crate) browser: Browser,
    /// Each sink that leaks, as `file:line`, with why.
    pub(crate) leaks: BTreeMap<String, String>,
    /// The worst trigger of each.
    #[serde(default)]
    #[allow(dead_code, reason = "only one example reads it")]
    pub(crate) triggers: BTreeMap<String, Trigger>,
    #[serde(skip)]
    pub(crate) folder: PathBuf,
}

impl Extension {
    /// Chromium no longer loads Manifest V2.
    pub(crate) fn browser_to_run(&self) -> Result<Browser, Box<dyn Error>> {
        let text = std::fs::read_to_string(self.folder.join("manifest.json"))?;
        let manifest: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default())?;
        Ok(if manifest["manifest_version"] == 2 { Browser::Firefox } else { self.browser })
    }
}

pub(crate) fn from_arguments() -> Result<BTreeMap<String, Extension>, Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let Some((folder, files @ [_, ..])) = arguments.split_last() else {
        return Err("expected the arguments LABELS… EXTENSIONS".into());
    };
    let mut extensions = BTreeMap::new();
    for file in files {
        extensions.extend(serde_json::from_slice::<Labels>(&std::fs::read(file)?)?.extensions);
    }
    for (name, extension) in &mut extensions {
        extension.folder = Path::new(folder).join(name);
    }
    Ok(extensions)
}

pub(crate) fn as_json(report: &Report) -> serde_json::Result<Value> {
    serde_json::from_str(&incognify::render([report], Format::Json))
}
