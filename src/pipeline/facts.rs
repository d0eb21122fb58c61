//! What a report can tell of its package, beside the findings.

use serde_json::Value;

use super::{Report, on_large_stack, private_mode};

impl Report {
    /// The extension's name in its default language, or a legacy add-on's id. Its author chose it,
    /// so it is not to be trusted.
    pub fn name(&self) -> Option<String> {
        if let Some(add_on) = self.sources.manifest().legacy() {
            return Some(add_on.id.clone());
        }
        let name = self.sources.manifest().string("/name")?;
        let key = name.strip_prefix("__MSG_").and_then(|rest| rest.strip_suffix("__"));
        Some(key.and_then(|key| self.translate(key)).unwrap_or_else(|| name.to_owned()))
    }

    /// The extension's version, as its manifest has it.
    pub fn version(&self) -> Option<&str> {
        let manifest = self.sources.manifest();
        manifest.legacy().map(|add_on| &*add_on.version).or_else(|| manifest.string("/version"))
    }

    /// What all versions of the extension have in common: its id or key, or else its name.
    pub(crate) fn identity(&self) -> Option<String> {
        let ids = ["/browser_specific_settings/gecko/id", "/applications/gecko/id", "/key"];
        let id = ids.into_iter().find_map(|it| self.sources.manifest().string(it));
        id.map(str::to_owned).or_else(|| self.name())
    }

    /// Whether the extension's own code asks anywhere if a window is private, to whatever effect.
    pub fn tests_for_private_mode(&self) -> bool {
        on_large_stack(self.sources.limits(), || Ok(private_mode::is_tested_in(&self.sources)))
            .unwrap_or_default()
    }

    fn translate(&self, key: &str) -> Option<String> {
        let locale = self.sources.manifest().string("/default_locale")?;
        let text = self.sources.text(&format!("_locales/{locale}/messages.json"))?;
        let messages: Value =
            jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()?;
        let (_, entry) =
            messages.as_object()?.iter().find(|(it, _)| it.eq_ignore_ascii_case(key))?;
        entry["message"].as_str().map(str::to_owned)
    }
}
