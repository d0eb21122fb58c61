//! Libraries that stand between an extension and an API. Each is known by its global, by its file
//! when it is imported, and by a string of its own when it is bundled.

use super::EXTENSION;
use super::web::DATABASE;
use crate::flow::engine::Engine;
use crate::flow::value::{Thing, Value};
use crate::package::path;
use crate::script::is_library;

struct Library {
    globals: &'static [&'static str],
    /// How its file names start.
    files: &'static [&'static str],
    /// How a string starts that stands in the function which returns its API.
    signature: Option<&'static str>,
    api: &'static str,
}

const LIBRARIES: [Library; 4] = [
    Library {
        globals: &[],
        files: &["browser-polyfill", "webextension-polyfill"],
        signature: Some("api-metadata.json has not been included"),
        api: EXTENSION,
    },
    Library { globals: &["Dexie"], files: &["dexie"], signature: None, api: DATABASE },
    Library { globals: &["idb", "idbKeyval"], files: &["idb"], signature: None, api: DATABASE },
    Library { globals: &["localforage"], files: &["localforage"], signature: None, api: DATABASE },
];

pub(in crate::flow) fn signature(text: &str) -> Option<&'static str> {
    LIBRARIES.iter().filter_map(|library| library.signature).find(|start| text.starts_with(start))
}

impl Engine<'_> {
    pub(super) fn library_global(&mut self, name: &str) -> Option<Value> {
        let ships = |start: &str| {
            let mut files = self.scripts.scripts.iter().map(|script| &script.path);
            files.any(|file| is_named(file, start))
        };
        if matches!(name, "$" | "jQuery") && ships("jquery") {
            return Some(Thing::Node(self.document(self.frame.realm)).into());
        }
        let library = LIBRARIES.iter().find(|library| library.globals.contains(&name))?;
        library.files.iter().any(|start| ships(start)).then(|| self.api(library.api))
    }

    /// The namespace of the module at `file`.
    pub(in crate::flow) fn library_module(&mut self, file: &str) -> Option<Value> {
        let is_it = |library: &&Library| library.files.iter().any(|start| is_named(file, start));
        let api = LIBRARIES.iter().find(is_it)?.api;
        let root = self.api(api);
        Some(if api == DATABASE { root } else { self.record_of(&[("default", &root)], 0, 14) })
    }

    pub(in crate::flow) fn library_returns(&mut self, signature: &str) -> Option<Value> {
        let library = LIBRARIES.iter().find(|library| library.signature == Some(signature))?;
        Some(self.api(library.api))
    }
}

fn is_named(file: &str, start: &str) -> bool {
    let name = path::file_name(file).get(..start.len());
    name.is_some_and(|name| name.eq_ignore_ascii_case(start)) && is_library(file)
}
