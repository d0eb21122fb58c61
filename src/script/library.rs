//! Third-party libraries. Stores check them by checksum, so they are never edited, and a finding
//! belongs at the extension's call into one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::inject;
use super::source_map::SourceMap;
use crate::package::{Package, path};
use crate::platform::table::{self, Gives, Row};

const FOLDERS: [&str; 7] = [
    "node_modules",
    "bower_components",
    "vendor",
    "vendors",
    "third_party",
    "third-party",
    "ext-libs",
];

/// A library's file name is one of these, then perhaps a version or flavour: `jquery-3.7.min.js`.
const NAMES: [&str; 34] = [
    "angular",
    "backbone",
    "bootstrap",
    "browser-polyfill",
    "codemirror",
    "d3",
    "dayjs",
    "dexie",
    "dompurify",
    "fuse",
    "handlebars",
    "idb",
    "idb-keyval",
    "jquery",
    "jszip",
    "localforage",
    "lodash",
    "marked",
    "mithril",
    "moment",
    "mustache",
    "popper",
    "preact",
    "punycode",
    "purify",
    "react",
    "react-dom",
    "redux",
    "select2",
    "sortable",
    "underscore",
    "vue",
    "webextension-polyfill",
    "zepto",
];

const FLAVOURS: [&str; 12] = [
    "min",
    "slim",
    "umd",
    "esm",
    "es",
    "global",
    "prod",
    "production",
    "development",
    "runtime",
    "bundle",
    "ui",
];

/// Those through which private data comes in or is kept.
static API_NAMESPACES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let matters = |row: &Row| row.keeps.is_some() || !matches!(row.gives, Gives::Nothing);
    let paths = table::members().filter(|(_, row)| matters(row)).map(|(path, _)| path);
    let namespaces = paths.filter_map(|path| Some(path.split_once('.')?.0.to_owned()));
    Vec::from_iter(BTreeSet::from_iter(namespaces.filter(|it| it != "i18n")))
});

const MAX_WRAPPER_BYTES: usize = 50_000;
/// Smaller files are quick to analyse, whoever wrote them.
const MIN_THIRD_PARTY_BYTES: usize = 16_000;

/// Judges by the path alone. The analysis still reads a library that could hide a leak.
pub(crate) fn is_library(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let name = path::file_name(&path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    // Authors call their own start-up code `bootstrap.js` too.
    let named = NAMES.iter().filter(|_| stem != "bootstrap");
    path.split('/').any(|segment| FOLDERS.contains(&segment))
        || named.filter_map(|name| stem.strip_prefix(name)).any(is_version_or_flavour)
}

/// Whether a bundler has put the code at `offset` of `text` there from a dependency. It tells by its
/// source map, or by the comment that it puts in front of each module.
pub(crate) fn is_bundled_library(text: &str, map: Option<&SourceMap>, offset: u32) -> bool {
    const OPENINGS: [&str; 5] =
        ["// ", ";// CONCATENATED MODULE: ", ";// ", "/***/ \"", "//#region "];
    let module = |line: &str| {
        let name = OPENINGS.iter().find_map(|it| line.trim_start().strip_prefix(it))?;
        let name = name.split('"').next()?.trim_end();
        let is_script = path::has_extension(name, &["js", "mjs", "cjs", "jsx", "ts", "tsx", "vue"]);
        (is_script && !name.contains([' ', ':'])).then(|| name.to_owned())
    };
    let mapped = map.and_then(|map| map.original(text, offset)).map(|(file, ..)| file);
    let file = mapped.or_else(|| text.get(..offset as usize)?.lines().rev().find_map(module));
    file.is_some_and(|file| file.split('/').any(|folder| folder == "node_modules"))
}

/// The scripts that are neither a library's nor a repair's.
pub(crate) fn authors_scripts(package: &Package) -> impl Iterator<Item = &str> {
    package.paths().filter(|file| {
        path::has_extension(file, &["js", "mjs", "jsm"])
            && !is_library(file)
            && !file.starts_with(inject::FOLDER)
    })
}

/// Whether the analysis can treat the file as a black box.
///
/// A name is no proof, so that holds only for a file that could not leak by itself: one that uses
/// no extension API, and no storage unless the analysis has a model of it.
pub(super) fn needs_no_reading(path: &str, code: &str) -> bool {
    let name = path::file_name(path).to_ascii_lowercase();
    let is_modelled =
        |names: &[&str]| is_library(path) && names.iter().any(|it| name.starts_with(it));
    if is_modelled(&["browser-polyfill", "webextension-polyfill"]) {
        return !["chrome", "browser"]
            .iter()
            .any(|root| calls(code, root, &["storage.", "history."]));
    }
    let uses_api = || ["chrome", "browser"].iter().any(|root| calls(code, root, &API_NAMESPACES));
    let uses_storage = || {
        // Wrappers of `localStorage` are small. A large library uses it for state of its own.
        (code.len() < MAX_WRAPPER_BYTES && code.contains("localStorage"))
            || code.contains("indexedDB")
    };
    // A bundler puts large dependencies in chunks of their own.
    let is_chunk =
        name.contains("vendor") || code[..code.floor_char_boundary(400)].contains("webpackChunk");
    let is_vendor_chunk = is_chunk
        && code.len() > MAX_WRAPPER_BYTES
        && ![".storage.local", ".storage.sync", ".sendMessage", ".tabs."]
            .iter()
            .any(|it| code.contains(it));
    (is_library(path) || is_vendor_chunk || seems_third_party(path, code))
        && !uses_api()
        && (is_modelled(&["dexie", "idb", "localforage"]) || !uses_storage())
}

/// A guess that is good enough to save time with, since a wrong one only costs precision.
fn seems_third_party(path: &str, code: &str) -> bool {
    let mut folders = path.split('/').rev().skip(1);
    let depth = folders.position(|it| matches!(it, "lib" | "libs" | "extlib" | "external"));
    let head = &code[..code.floor_char_boundary(600)];
    let has_banner = head.starts_with("/*!") || head.contains("@license") || head.contains("MIT ");
    let is_generated =
        path.ends_with(".min.js") || has_banner || depth.is_some_and(|depth| depth > 0);
    let imports =
        ["import ", "import{", "webpackChunk", "webpackJsonp"].iter().any(|it| head.contains(it));
    is_generated && !imports && code.len() > MIN_THIRD_PARTY_BYTES
}

/// Whether `code` has `root[`, or `root.` and one of `members`.
fn calls(code: &str, root: &str, members: &[impl AsRef<str>]) -> bool {
    memchr::memmem::find_iter(code.as_bytes(), root).any(|at| {
        let rest = code[at + root.len()..].trim_start_matches('?');
        let member = rest.strip_prefix('.').map(str::trim_start);
        let mut uses = members.iter().filter_map(|name| member?.strip_prefix(name.as_ref()));
        rest.starts_with('[') || uses.any(|after| !only_asks(after))
    })
}

/// Many libraries ask whether they are in an extension: `chrome.runtime && chrome.runtime.id`.
fn only_asks(after: &str) -> bool {
    let after_id = after.strip_prefix(".id");
    after.trim_start().starts_with("&&")
        || after_id.is_some_and(|it| !it.starts_with(char::is_alphanumeric))
}

fn is_version_or_flavour(suffix: &str) -> bool {
    let mut words = suffix.split(['.', '-', '_']);
    words.next() == Some("")
        && words.all(|word| {
            FLAVOURS.contains(&word) || word.trim_start_matches('v').parse::<u32>().is_ok()
        })
}

#[cfg(test)]
mod tests {
    use super::{is_library, needs_no_reading};

    #[test]
    fn a_library_is_known_by_its_whole_name() {
        for path in ["js/jQuery-3.7.1.min.js", "vendor/x.js", "browser-polyfill.js", "d3.v4.js"] {
            assert!(is_library(path), "{path}");
        }
        for path in ["lib/storage.js", "reactions.js", "idb-store.js", "bootstrap.js"] {
            assert!(!is_library(path), "{path}");
        }
    }

    #[test]
    fn asking_whether_it_is_in_an_extension_is_no_use_of_the_apis() {
        assert!(needs_no_reading("angular.js", "if (chrome.runtime && chrome.runtime.id) a();"));
        assert!(!needs_no_reading(
            "angular.js",
            "chrome.runtime && chrome.runtime.sendMessage(a);"
        ));
        assert!(!needs_no_reading("angular.js", "const runtime = chrome.runtime;"));
    }
}
