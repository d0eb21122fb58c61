//! Third-party libraries. Stores check them by checksum, so they are never edited, and a finding
//! belongs at the extension's call into one.

use crate::package::path;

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

/// A name is no proof, so a library is passed over only if it could not leak by itself: it names
/// no extension API and no storage.
pub(super) fn needs_no_reading(path: &str, code: &str) -> bool {
    const WORDS: [&str; 8] =
        ["chrome.", "chrome[", "browser.", "browser[", "Storage", "ndexedDB", "caches", "export "];
    let names = |word: &str| {
        // Prose in comments has "browser." too, but a space follows it.
        memchr::memmem::find_iter(code.as_bytes(), word).any(|at| {
            let next = code.as_bytes().get(at + word.len());
            match word {
                "chrome." | "browser." => next.is_some_and(u8::is_ascii_lowercase),
                _ => true,
            }
        })
    };
    is_library(path) && !WORDS.into_iter().any(names)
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
        for path in ["js/jQuery-3.7.1.min.js", "vendor/x.js", "browser-polyfill.js", "d3.v4.js"] {
            assert!(is_library(path), "{path}");
        }
        for path in ["lib/storage.js", "reactions.js", "idb-store.js", "bootstrap.js"] {
            assert!(!is_library(path), "{path}");
        }
    }
}
