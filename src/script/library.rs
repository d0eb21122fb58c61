//! Third-party libraries. Stores check them by checksum, so they are never edited, and a finding
//! belongs at the extension's call into one.

use super::inject;
use super::source_map::SourceMap;
use crate::package::{Package, path};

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

/// How the files and folders of libraries start that come with many plug-ins.
const WIDGETS: [&str; 4] = ["codemirror", "datatables", "jquery.", "tooltipster"];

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

/// Judges by the path alone. The analysis still reads a library that could hide a leak.
pub(crate) fn is_library(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let name = path::file_name(&path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    // Authors call their own start-up code `bootstrap.js` too.
    let named = NAMES.iter().filter(|_| stem != "bootstrap");
    let is_for_widgets = |name: &str| WIDGETS.iter().any(|it| name.starts_with(it));
    path.split('/')
        .rev()
        .skip(1)
        .any(|folder| FOLDERS.contains(&folder) || is_for_widgets(folder) || folder == "bootstrap")
        || is_for_widgets(name)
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
    let earlier = text.get(..offset as usize).filter(|it| it.contains("node_modules"));
    let file = mapped.or_else(|| earlier?.lines().rev().find_map(module));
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

/// Whether one of [`authors_scripts`] has `word`, which is ASCII.
pub(crate) fn author_mentions(package: &Package, word: &str) -> bool {
    authors_scripts(package).any(|file| package.mentions(file, word))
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
    use super::is_library;

    #[test]
    fn a_library_is_known_by_its_whole_name() {
        for path in [
            "js/jQuery-3.7.1.min.js",
            "vendor/x.js",
            "browser-polyfill.js",
            "d3.v4.js",
            "codemirror/mode/css.js",
            "jquery.scroll.js",
        ] {
            assert!(is_library(path), "{path}");
        }
        for path in ["lib/storage.js", "reactions.js", "idb-store.js", "bootstrap.js"] {
            assert!(!is_library(path), "{path}");
        }
    }
}
