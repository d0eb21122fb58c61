//! What the listeners of an event are called with, as guards need to know it.

use super::Content::{self, Harmless, Maybe, One, TabId};
use super::Shape::{MenuClick, Port, Sender, Tab, TabChange, Window};
use super::table::{self, Gives, Kind};

/// All arguments of a listener, each with the name that it usually has. `path` is an event's, or
/// `port.onMessage` for the messages of a port.
pub(crate) fn arguments(path: &str) -> Option<Vec<(&'static str, Content)>> {
    let name = |content: &Content| match content {
        One(Tab) | Maybe(Tab) => "tab",
        One(TabChange) => "change",
        One(Window) => "win",
        One(MenuClick) => "info",
        One(_) => "details",
        TabId => "tabId",
        _ => "value",
    };
    match path {
        "port.onMessage" => return Some(vec![("message", Harmless), ("port", One(Port))]),
        // It is about two tabs.
        "tabs.onReplaced" => return None,
        _ => {}
    }
    match table::row(path)?.gives {
        Gives::Message(_) => {
            Some(vec![("message", Harmless), ("sender", One(Sender)), ("respond", Harmless)])
        }
        Gives::Arguments(all) => Some(all.iter().map(|it| (name(it), *it)).collect()),
        _ => None,
    }
}

/// Whether the browser may act on what a listener of the event returns.
pub(crate) fn takes_an_answer(path: &str) -> bool {
    table::row(path).map_or(path != "port.onMessage", |row| row.kind == Kind::Question)
}

/// Whether the event follows those that a page or a request begins with.
pub(crate) fn is_an_end(path: &str) -> bool {
    [".onCompleted", ".onDOMContentLoaded"].iter().any(|it| path.ends_with(it))
}

/// Whether the event is of what the user types after the extension's keyword in the address bar.
pub(crate) fn is_a_search(path: &str) -> bool {
    path.starts_with("omnibox.")
}

/// Whether the event is the user's or a script's request for something, and may never come.
pub(crate) fn is_a_request(path: &str) -> bool {
    const REQUESTS: [&str; 5] =
        [".onMessage", ".onClicked", ".onButtonClicked", ".onCommand", ".onInputEntered"];
    REQUESTS.iter().any(|it| path.ends_with(it))
}
