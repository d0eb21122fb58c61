//! The rows of the web APIs by which a content script learns of its page, and by which any context
//! keeps data.

use super::{InPrivate, Policy};
use crate::platform::{Browser, Data, Store};

/// Members that write to one store.
pub(crate) struct WebSink {
    /// How code gets at them, from the global scope.
    pub(crate) entries: &'static [&'static str],
    pub(crate) store: Store,
    /// The methods that write, of an entry or of anything that it leads to. With those of the
    /// libraries that wrap it. Empty if the entry itself is what writes.
    pub(crate) writers: &'static [&'static str],
    /// The same by their interfaces, for the probe. A setter ends in `=`.
    pub(crate) hooks: &'static [&'static str],
    in_private: Policy,
}

#[rustfmt::skip]
pub(crate) static SINKS: &[WebSink] = &[
    WebSink {
        entries: &["localStorage"], store: Store::LocalStorage, writers: &["setItem"],
        // Only a proxy sees an assignment, so the probe has code of its own for this one.
        hooks: &[], in_private: Policy::SPLIT,
    },
    WebSink {
        entries: &["indexedDB"], store: Store::IndexedDb,
        writers: &[
            "add", "put", "update", "bulkAdd", "bulkPut", "bulkUpdate", "modify", "set", "setItem", "setMany", "open",
            "createObjectStore",
        ],
        hooks: &[
            "IDBObjectStore.put", "IDBObjectStore.add", "IDBCursor.update", "IDBDatabase.createObjectStore",
            "IDBFactory.open",
        ],
        in_private: Policy::SPLIT,
    },
    WebSink {
        entries: &["caches"], store: Store::CacheApi, writers: &["add", "addAll", "put", "open"],
        hooks: &["Cache.put", "Cache.add", "Cache.addAll", "CacheStorage.open"], in_private: Policy::SPLIT,
    },
    WebSink {
        entries: &["navigator.storage.getDirectory", "webkitRequestFileSystem"], store: Store::Files,
        writers: &["write", "getFile", "getFileHandle", "getDirectoryHandle"],
        hooks: &[
            "FileSystemWritableFileStream.write", "FileSystemSyncAccessHandle.write",
            "FileSystemDirectoryHandle.getFileHandle", "FileSystemDirectoryHandle.getDirectoryHandle",
        ],
        in_private: Policy::SPLIT,
    },
    WebSink {
        entries: &["navigator.storageBuckets"], store: Store::IndexedDb, writers: &["open", "add", "addAll", "put"],
        hooks: &["StorageBucketManager.open"], in_private: Policy::BROWSER,
    },
    WebSink {
        entries: &["cookieStore"], store: Store::Cookies, writers: &["set"], hooks: &["CookieStore.set"],
        in_private: Policy::SPLIT,
    },
    WebSink {
        entries: &["document.cookie"], store: Store::Cookies, writers: &[], hooks: &["Document.cookie="],
        in_private: Policy::SPLIT,
    },
    WebSink {
        entries: &["XMLHttpRequest"], store: Store::NetworkCache, writers: &["open"], hooks: &["XMLHttpRequest.open"],
        in_private: Policy::SPLIT,
    },
    WebSink {
        entries: &["fetch", "Image", "Audio", "navigator.sendBeacon"], store: Store::NetworkCache, writers: &[],
        hooks: &["fetch", "HTMLImageElement.src=", "HTMLMediaElement.src=", "Navigator.sendBeacon"], in_private: Policy::SPLIT,
    },
    WebSink {
        entries: &["WebSocket", "EventSource"], store: Store::Network, writers: &[], hooks: &[],
        in_private: Policy::ALLOWED,
    },
    WebSink {
        entries: &[
            "navigator.clipboard.write", "navigator.clipboard.writeText", "navigator.credentials.store",
            "navigator.share", "Notification", "registration.showNotification",
        ],
        store: Store::Outside, writers: &[], hooks: &[], in_private: Policy::ALLOWED,
    },
];

/// The calls whose effect a user or a page gets, and which leave nothing to be read afterwards. By
/// their interfaces, for the probe.
pub(crate) static EFFECTS: &[&str] = &[
    "Clipboard.write",
    "Clipboard.writeText",
    "Document.execCommand",
    "Element.requestFullscreen",
    "HTMLElement.click",
    "HTMLMediaElement.pause",
    "HTMLMediaElement.play",
    "HTMLVideoElement.requestPictureInPicture",
    "Navigator.share",
    "Notification",
    "ServiceWorkerRegistration.showNotification",
    "SpeechSynthesis.speak",
    "alert",
    "confirm",
    "open",
    "print",
    "prompt",
];

/// What else the frames of one origin share. Markup and the elements load what `Image` and `Audio` do.
pub(crate) static SHARED: &[&str] = &[
    "innerHTML",
    "insertAdjacentHTML",
    "BroadcastChannel",
    "navigator.locks",
    "sessionStorage",
    "img",
    "audio",
    "video",
];

/// The globals of a content script that tell of its page, besides `document` and `location`. All
/// that is reached from one counts as private.
pub(crate) static PAGE_GLOBALS: &[&str] = &[
    "caches",
    "cookieStore",
    "frameElement",
    "history.state",
    "indexedDB",
    "name",
    "navigation",
    "navigator.mediaSession",
    "navigator.serviceWorker",
    "opener",
    "origin",
    "wrappedJSObject",
];

/// The properties and methods of a page's nodes and events that give its text or the user's.
#[rustfmt::skip]
pub(crate) static NODE_MEMBERS: &[(Data, &[&str])] = &[
    (Data::TypedText, &["value", "key", "data", "charCode", "keyCode", "code", "which", "defaultValue", "valueAsDate",
        "valueAsNumber"]),
    (Data::Title, &["title"]),
    (Data::Address, &[
        "href", "src", "currentSrc", "srcset", "poster", "URL", "documentURI", "baseURI", "referrer", "domain",
        "action", "formAction", "host", "hostname", "pathname", "origin", "search", "hash", "newURL", "oldURL",
        "filename", "blockedURI", "sourceFile", "backgroundImage", "getPropertyValue",
    ]),
    (Data::PageContent, &[
        "textContent", "innerText", "outerText", "innerHTML", "outerHTML", "nodeValue", "text", "alt", "content",
        "wholeText", "placeholder", "ariaLabel", "srcdoc", "getAttribute", "getAttributeNS", "getHTML", "toString",
        "dataset", "getData", "getSelection", "toDataURL", "stringValue", "label", "dateTime", "detail", "files",
        "newValue", "oldValue", "substringData",
    ]),
    (Data::Cookie, &["cookie"]),
];

/// More that tell of a page. On the extension's own nodes they are mere properties.
pub(crate) static PAGE_LABELS: &[&str] =
    &["className", "download", "formData", "id", "items", "message", "name", "stack", "state"];

/// The endings of the properties that give another node, a list of them, or a part such as `style`.
#[rustfmt::skip]
static STRUCTURE: &[&str] = &[
    "body", "head", "lement", "lements", "Node", "Nodes", "Child", "children", "Sibling", "Parent", "arget",
    "Container", "Document", "Window", "Root", "Slot", "List", "style", "heet", "heets", "Rules", "Data", "Transfer",
    "ouches", "form", "forms", "links", "images", "scripts", "ptions", "attributes", "rows", "cells", "labels",
    "Event", "view", "fn", "prototype",
];

/// The endings of the properties that give a number, a flag or one of a few fixed words.
#[rustfmt::skip]
static HARMLESS: &[&str] = &[
    "Code", "Height", "Index", "Key", "Left", "Rate", "Time", "Top", "Width", "Count", "checked", "duration",
    "height", "length", "muted", "volume", "width",
];

/// Endings that mean a number, a flag or a fixed word on a page's node or event, but may mean anything
/// on another object.
#[rustfmt::skip]
static HARMLESS_ON_A_PAGE: &[&str] = &[
    "X", "Y", "x", "y", "top", "left", "right", "bottom", "Offset", "Start", "End", "Stamp", "Mode", "Ratio", "State",
    "type", "Type", "tagName", "nodeName", "localName", "button", "buttons", "Id", "Length", "size", "Size", "hidden",
    "abled", "elected", "paused", "ended", "loop", "controls", "seeking", "repeat", "bubbles", "able", "Only",
    "required", "complete", "open", "ollapsed", "Trusted", "Connected", "Composing", "Intersecting", "Prevented",
    "persisted", "position", "olor", "transform", "dir", "Phase", "attributeName",
];

impl WebSink {
    pub(crate) fn in_private(&self, browser: Browser) -> InPrivate {
        self.in_private.of(browser)
    }
}

/// The sink that `path`, such as `navigator.share`, is an entry of.
pub(crate) fn sink(path: &str) -> Option<&'static WebSink> {
    SINKS.iter().find(|sink| sink.entries.contains(&path))
}

/// Whether this global is an entry of a sink, or on the way to one.
pub(crate) fn leads_to_a_sink(global: &str) -> bool {
    SINKS.iter().flat_map(|sink| sink.entries).any(|entry| entry.split('.').next() == Some(global))
}

pub(crate) fn node_member(name: &str) -> Option<Data> {
    NODE_MEMBERS.iter().find(|(_, names)| names.contains(&name)).map(|(data, _)| *data)
}

pub(crate) fn is_number_or_flag(property: &str) -> bool {
    HARMLESS.iter().any(|ending| property.ends_with(ending))
}

/// Whether a property of a page's node, which has no row, may be text that tells of the page.
pub(crate) fn may_tell_of_page(property: &str) -> bool {
    let mut known = STRUCTURE.iter().chain(HARMLESS_ON_A_PAGE);
    !property.starts_with(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
        && !known.any(|ending| property.ends_with(ending))
}
