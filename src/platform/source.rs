//! Where private data enters an extension. A new API is one row.

use super::Content::{self, Harmless, Many, Maybe, One, Private, TabId, WindowId};
use super::Shape::*;
use super::{Browser, Data};

/// A call that answers with private data, by promise or by callback.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Query {
    pub(crate) result: Content,
    pub(crate) scope: Scope,
}

/// Which windows a query's answer is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The one whose id it is given, or else the current one.
    One,
    /// All of them, unless its filter names one.
    All,
    /// The cookie store that its filter names, or else the caller's.
    CookieStore,
}

/// What the listeners of the event at `path` are called with.
pub(crate) fn event(path: &str) -> Option<&'static [Content]> {
    Some(match path.split_once('.')? {
        ("tabs", "onCreated") => &[One(Tab)],
        ("tabs", "onUpdated") => &[TabId, One(TabChange), One(Tab)],
        ("tabs", "onActivated" | "onHighlighted" | "onZoomChange") => &[One(TabIds)],
        ("tabs", "onRemoved" | "onMoved" | "onAttached" | "onDetached") => &[TabId, One(TabIds)],
        ("tabs", "onReplaced") => &[TabId, TabId],
        ("tabGroups", _) => &[One(TabGroup)],
        ("windows", "onCreated" | "onBoundsChanged") => &[One(Window)],
        ("windows", "onRemoved" | "onFocusChanged") => &[WindowId],
        ("webNavigation", _) => &[One(Navigation)],
        ("webRequest", _) | ("proxy", "onRequest") => &[One(Request), Harmless],
        ("cookies", "onChanged") => &[One(CookieChange)],
        ("downloads", "onCreated" | "onDeterminingFilename") => &[One(Download), Harmless],
        ("downloads", "onChanged") => &[One(DownloadChange)],
        ("menus" | "contextMenus", "onClicked" | "onShown") => &[One(MenuClick), Maybe(Tab)],
        ("action" | "browserAction" | "pageAction", "onClicked") => &[One(Tab), Harmless],
        ("commands", "onCommand") => &[Harmless, Maybe(Tab)],
        ("omnibox", "onInputChanged" | "onInputEntered") => &[Private(Data::TypedText), Harmless],
        ("devtools", "network.onNavigated" | "network.onRequestFinished") => {
            &[Private(Data::Address)]
        }
        ("debugger", "onEvent") => &[One(TabIds), Harmless, Private(Data::PageContent)],
        _ => return None,
    })
}

/// All arguments of a listener, each with the name that it usually has. Unlike [`event`], it knows
/// messages too, and `port.onMessage` for those of a port.
pub(crate) fn listener(path: &str) -> Option<Vec<(&'static str, Content)>> {
    let name = |content: &Content| match content {
        One(Tab) | Maybe(Tab) => "tab",
        One(TabChange) => "change",
        One(Window) => "win",
        One(MenuClick) => "info",
        One(_) => "details",
        TabId => "tabId",
        _ => "value",
    };
    Some(match path {
        "port.onMessage" => vec![("message", Harmless), ("port", One(Port))],
        "runtime.onMessage" | "extension.onMessage" | "runtime.onMessageExternal" => {
            vec![("message", Harmless), ("sender", One(Sender)), ("respond", Harmless)]
        }
        "tabs.onReplaced" => return None,
        _ => event(path)?.iter().map(|content| (name(content), *content)).collect(),
    })
}

/// Whether the browser acts on what a listener of the event returns.
pub(crate) fn takes_an_answer(path: &str) -> bool {
    const ENDINGS: [&str; 5] =
        ["BeforeSendHeaders", "HeadersReceived", "AuthRequired", "Request", "DeterminingFilename"];
    (path.contains(".onMessage") && path != "port.onMessage")
        || ENDINGS.iter().any(|it| path.ends_with(it))
}

pub(crate) fn query(browser: Browser, path: &str) -> Option<Query> {
    let (result, scope) = match path {
        "tabs.get" | "tabs.getCurrent" | "tabs.getSelected" | "tabs.duplicate" | "tabs.update" => {
            (One(Tab), Scope::One)
        }
        "tabs.query" => (Many(Tab), Scope::All),
        "tabs.getAllInWindow" => (Many(Tab), Scope::One),
        "tabs.captureVisibleTab" | "tabs.captureTab" => (Private(Data::Screenshot), Scope::One),
        "tabGroups.get" => (One(TabGroup), Scope::One),
        "tabGroups.query" => (Many(TabGroup), Scope::All),
        "windows.get" | "windows.getCurrent" | "windows.getLastFocused" => {
            (One(Window), Scope::One)
        }
        "windows.getAll" => (Many(Window), Scope::All),
        "webNavigation.getFrame" => (One(Navigation), Scope::One),
        "webNavigation.getAllFrames" => (Many(Navigation), Scope::One),
        "cookies.get" => (One(Cookie), Scope::CookieStore),
        "cookies.getAll" => (Many(Cookie), Scope::CookieStore),
        "downloads.search" => (Many(Download), Scope::All),
        "sessions.getRecentlyClosed" if browser == Browser::Firefox => (Many(Session), Scope::All),
        "pageCapture.saveAsMHTML" | "debugger.sendCommand" | "devtools.inspectedWindow.eval" => {
            (Private(Data::PageContent), Scope::One)
        }
        _ => return None,
    };
    Some(Query { result, scope })
}
