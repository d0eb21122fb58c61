//! The manifest, read as leniently as the most lenient browser reads it.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};
use serde_json::Value;

use super::legacy::AddOn;
use super::{MANIFEST, invalid, path};
use crate::Error;

/// A legacy add-on has a manifest in which every key is missing.
#[derive(Debug)]
pub(crate) struct Manifest(Value, Option<AddOn>);

/// One form of background. A manifest may declare several, of which each browser takes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Background {
    Scripts(Vec<String>),
    Page(String),
    ServiceWorker(String),
}

impl Manifest {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let value: Value = jsonc_parser::parse_to_serde_value(text, &syntax()).map_err(not_json)?;
        match value.get("manifest_version") {
            Some(version) if matches!(version.as_u64(), Some(2 | 3)) => Ok(Self(value, None)),
            Some(version) => {
                Err(invalid(format!("manifest.json has manifest_version {version}, not 2 or 3")))
            }
            None => Err(invalid("manifest.json has no manifest_version")
                .help("check that this is a browser extension's manifest")),
        }
    }

    pub(super) fn of_legacy(add_on: AddOn) -> Self {
        Self(Value::Null, Some(add_on))
    }

    pub(crate) fn legacy(&self) -> Option<&AddOn> {
        self.1.as_ref()
    }

    /// The file that it was read from.
    pub(crate) fn file(&self) -> &'static str {
        self.legacy().map_or(MANIFEST, |add_on| add_on.descriptor)
    }

    /// The value at a JSON pointer, such as `/action/default_popup`.
    pub(crate) fn get(&self, pointer: &str) -> Option<&Value> {
        self.0.pointer(pointer)
    }

    pub(crate) fn string(&self, pointer: &str) -> Option<&str> {
        self.get(pointer)?.as_str()
    }

    /// The strings in the array at `pointer`.
    pub(crate) fn strings(&self, pointer: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.get(pointer).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// The package path that the string at `pointer` names.
    pub(crate) fn path(&self, pointer: &str) -> Option<String> {
        path::resolve("", self.string(pointer)?)
    }

    pub(crate) fn paths(&self, pointer: &str) -> Vec<String> {
        self.strings(pointer).filter_map(|address| path::resolve("", address)).collect()
    }

    pub(crate) fn options_page(&self) -> Option<String> {
        self.path("/options_ui/page").or_else(|| self.path("/options_page"))
    }

    /// The options page, unless it is also a popup or sidebar, and so shows private windows.
    pub(crate) fn page_for_settings_only(&self) -> Option<String> {
        let mut panels = self.popups().chain(self.path("/sidebar_action/default_panel"));
        self.options_page().filter(|page| panels.all(|panel| panel != *page))
    }

    pub(crate) fn popups(&self) -> impl Iterator<Item = String> {
        let buttons = ["action", "browser_action", "page_action"].into_iter();
        buttons.filter_map(|button| self.path(&format!("/{button}/default_popup")))
    }

    /// One that declares no code either.
    pub(crate) fn is_theme(&self) -> bool {
        self.get("/theme").is_some()
            && self.backgrounds().next().is_none()
            && self.content_scripts().next().is_none()
    }

    pub(crate) fn is_version_3(&self) -> bool {
        self.0["manifest_version"] == 3
    }

    pub(crate) fn gecko_id(&self) -> Option<&str> {
        self.string("/browser_specific_settings/gecko/id")
            .or_else(|| self.string("/applications/gecko/id"))
    }

    /// Whether the extension has the permission, or may ask for it.
    pub(crate) fn may_use(&self, permission: &str) -> bool {
        self.permissions().any(|found| found == permission)
    }

    /// Those that it has, and those that it may ask for.
    pub(crate) fn permissions(&self) -> impl Iterator<Item = &str> {
        self.strings("/permissions").chain(self.strings("/optional_permissions"))
    }

    pub(crate) fn backgrounds(&self) -> impl Iterator<Item = Background> {
        let scripts = self.paths("/background/scripts");
        [
            self.path("/background/page").map(Background::Page),
            (!scripts.is_empty()).then_some(Background::Scripts(scripts)),
            self.path("/background/service_worker").map(Background::ServiceWorker),
        ]
        .into_iter()
        .flatten()
    }

    pub(crate) fn background_is_module(&self) -> bool {
        self.string("/background/type") == Some("module")
    }

    /// Whether the browser keeps the background running, rather than waking it for events.
    pub(crate) fn background_is_persistent(&self) -> bool {
        !self.is_version_3() && self.get("/background/persistent") != Some(&Value::Bool(false))
    }

    /// The JSON pointer of each entry of `content_scripts`.
    pub(crate) fn content_scripts(&self) -> impl Iterator<Item = String> + use<> {
        let count = self.get("/content_scripts").and_then(Value::as_array).map_or(0, Vec::len);
        (0..count).map(|index| format!("/content_scripts/{index}"))
    }
}

pub(super) fn edit(text: &str, edit: impl FnOnce(&CstObject)) -> Result<String, Error> {
    let root = CstRootNode::parse(text, &syntax()).map_err(not_json)?;
    edit(&root.object_value_or_set());
    Ok(root.to_string())
}

fn syntax() -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    }
}

fn not_json(cause: impl std::fmt::Display) -> Error {
    invalid(format!("manifest.json is not valid JSON: {cause}"))
}
