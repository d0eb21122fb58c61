//! Which calls of the language and the web platform only give an answer. Any other has an effect.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// Global functions and constructors, and the namespaces of such.
const GLOBALS: &str = "Array ArrayBuffer BigInt Blob Boolean DataView Date DOMParser Error \
    FileReader Float64Array FormData Headers ImageData Int32Array Intl JSON Map Math Number Object Promise RangeError \
    Reflect RegExp Response Set String Symbol TextDecoder TextEncoder TypeError Uint16Array \
    Uint32Array Uint8Array Uint8ClampedArray URL URLSearchParams WeakRef atob btoa clearTimeout decodeURI \
    decodeURIComponent encodeURI encodeURIComponent escape isFinite isNaN parseFloat unescape";

/// Methods of strings, lists, dates, addresses, DOM nodes and the like.
const METHODS: &str = "add append arrayBuffer assert at blob bound catch charAt charCodeAt closest codePointAt concat \
    contains createIndex createObjectURL debug decode digest encode encrypt endsWith entries error every exec \
    filter finally find findIndex flat flatMap forEach importKey includes indexOf info item join \
    json keys lastIndexOf localeCompare log lowerBound map match matchAll matches normalize now objectStore padEnd \
    padStart randomUUID reduce repeat replace replaceAll reverse search slice some sort split \
    startsWith stringify substr substring test text then transaction trim trimEnd trimStart upperBound valueOf values warn";

/// A method whose name is one of these, or starts with one as a word, asks or converts.
const VERBS: [&str; 8] = ["format", "get", "has", "is", "parse", "query", "readAs", "to"];

/// A port's `onDisconnect`, under a name that no script can have.
pub(crate) const PORT_END: &str = "port onDisconnect";

/// `path` is as in `URL.canParse`.
pub(crate) fn is_function(path: &str) -> bool {
    let root = path.split('.').next().unwrap_or(path);
    static ALL: LazyLock<FxHashSet<&str>> = LazyLock::new(|| GLOBALS.split(' ').collect());
    // These two do no more than their callbacks.
    ALL.contains(root) || root == PORT_END || path == "navigator.locks.request"
}

pub(crate) fn is_method(name: &str) -> bool {
    is_listed_method(name) || asks(name)
}

pub(crate) fn is_listed_method(name: &str) -> bool {
    static ALL: LazyLock<FxHashSet<&str>> = LazyLock::new(|| METHODS.split(' ').collect());
    ALL.contains(name)
}

fn asks(name: &str) -> bool {
    let mut rests = VERBS.iter().filter_map(|verb| name.strip_prefix(verb));
    rests.any(|rest| !rest.starts_with(char::is_lowercase)) && name != "getUserMedia"
}
