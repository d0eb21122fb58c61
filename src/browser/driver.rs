//! What every browser can be asked to do. It is kept small: what can be built on top of it, for
//! all browsers at once, is in [`TestBrowser`](super::TestBrowser).

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Key, Mode, MouseEvent};
use crate::package::Package;

/// The *current* window is the one last used, and the *current* page is the extension's popup if
/// that is open, or else the active tab of that window.
///
/// `Ok(false)` means that there was nothing to act on.
pub(crate) trait Driver: Send {
    /// For example `Firefox 153.0`.
    fn version(&self) -> &str;

    /// Installs and starts the extension, with access to private windows and to its hosts.
    fn install(&mut self, package: &Package) -> Reply;

    /// Removes the extension. Firefox keeps what it stored.
    fn uninstall(&mut self) -> Reply;

    /// The address of one of the extension's files.
    fn address_of(&self, path: &str) -> String;

    /// Focuses the window of this mode, opening it if need be.
    fn use_window(&mut self, mode: Mode) -> Reply;

    /// Gives the normal window the focus until the next [`Self::use_window`]. The current window
    /// stays current.
    fn leave_window(&mut self) -> Reply;

    /// Opens another window of the current kind, which is current until the next [`Self::use_window`].
    fn new_window(&mut self) -> Reply;

    /// Closes the current window, unless it is the last of its kind.
    fn close_window(&mut self) -> Reply<bool>;

    /// Closes all private windows, and waits until the browser has ended the private session.
    fn end_private_session(&mut self) -> Reply;

    /// Loads a page in the active tab. A page that is blocked or broken is no failure.
    fn visit(&mut self, url: &str) -> Reply;

    fn new_tab(&mut self, url: &str) -> Reply;

    /// Waits for the active tab, which the extension may have opened or sent elsewhere. A page of
    /// its own that it has put in a popup or in a small window counts as its popup from then on.
    /// Gives the kind of that window.
    fn follow_extension(&mut self) -> Reply<Option<Mode>>;

    /// Opens a blank tab in a container, which only Firefox's normal windows have.
    fn container_tab(&mut self) -> Reply<bool>;

    fn switch_tab(&mut self, index: usize) -> Reply<bool>;

    /// Closes the active tab, unless it is the last of its window.
    fn close_tab(&mut self) -> Reply<bool>;

    /// Moves the active tab to a new window and back, unless it is the last of its window.
    fn move_tab(&mut self) -> Reply<bool>;

    /// Puts the active tab into a new group.
    fn group_tab(&mut self, title: &str) -> Reply<bool>;

    fn change_tab(&mut self, change: TabChange) -> Reply;

    /// Bookmarks the active tab.
    fn bookmark(&mut self) -> Reply;

    fn press(&mut self, keys: &[Key]) -> Reply;

    /// Uses the mouse in the current page, and waits for the page that this loads, if any.
    fn use_mouse(&mut self, events: &[MouseEvent]) -> Reply;

    /// Clicks the toolbar button. `Ok(true)` means that a popup opened.
    fn open_popup(&mut self) -> Reply<bool>;

    /// The same for the button in the address bar, which only Firefox has.
    fn open_page_action(&mut self) -> Reply<bool>;

    /// Opens the extension's sidebar, which then counts as its popup.
    fn open_sidebar(&mut self) -> Reply<bool>;

    fn close_popup(&mut self) -> Reply;

    /// Asks for the context menu, and chooses nothing.
    fn right_click(&mut self, point: Point) -> Reply;

    /// Opens the context menu and chooses one of the extension's items.
    fn choose_menu_item(&mut self, point: Point, item: Choice) -> Reply<bool>;

    fn run_command(&mut self, name: &str) -> Reply<bool>;

    /// The value of a JavaScript expression, awaited, in the current page. It is null if the page
    /// went away meanwhile.
    fn evaluate_in_page(&mut self, expression: &str) -> Reply<Value>;

    /// The value of an expression, awaited, in each of the extension's backgrounds, pages and
    /// content scripts. One that goes away meanwhile is left out.
    fn evaluate_in_extension(&mut self, expression: &str) -> Reply<Vec<Value>>;

    /// What the extension logged or threw since the last call.
    fn take_console(&mut self) -> Reply<Vec<ConsoleMessage>>;

    /// Searches the objects that the extension can still reach, without regard to case.
    fn search_memory(&mut self, needles: &[&str]) -> Reply<Vec<Retained>>;

    /// Asks the browser to quit, without waiting for it.
    fn quit(&mut self) -> Reply;

    /// Stops an event page or service worker, as the browser does when it has been idle.
    #[cfg(test)]
    fn suspend_background(&mut self) -> Reply;

    /// The value of an expression, awaited, with the browser's own privileges in Firefox, and in
    /// an extension that sees all windows and tabs in Chromium.
    #[cfg(test)]
    fn evaluate_in_browser(&mut self, expression: &str) -> Reply<Value>;
}

pub(crate) type Reply<T = ()> = Result<T, Fault>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the connection to it broke ({0})")]
    Connection(#[from] std::io::Error),
    #[error("its answer was not understood ({0})")]
    Protocol(#[from] serde_json::Error),
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    NotInstalled(String),
    #[error("the code of an `evaluate` step threw {0}")]
    Thrown(String),
    #[error("the extension was given no access to private windows")]
    NoPrivateAccess,
    /// The browser goes on, but what it shows from then on proves nothing.
    #[error("the process of a page or of the extension ended unexpectedly")]
    Crashed,
}

impl Fault {
    pub(super) fn while_installing(self) -> Self {
        match self {
            Self::Refused(cause) => Self::NotInstalled(cause),
            other => other,
        }
    }

    pub(crate) fn while_evaluating(self) -> Self {
        match self {
            Self::Refused(cause) => Self::Thrown(cause),
            other => other,
        }
    }
}

/// In CSS pixels from the top left corner of the viewport.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
}

/// What is done to the active tab. To pin or mute it again undoes that.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TabChange {
    Pin,
    Mute,
    /// To this percentage.
    Zoom(u16),
}

/// One of the extension's menu items.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Choice<'a> {
    Index(usize),
    Title(&'a str),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConsoleMessage {
    /// An uncaught exception or rejection, or a call of `console.error`.
    pub(crate) is_error: bool,
    pub(crate) text: String,
    /// Where an uncaught exception or rejection came from, in the form of an `Error`'s stack.
    pub(crate) stack: Option<String>,
}

/// A match in the extension's memory.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Retained {
    pub(crate) text: String,
    /// The variable that leads to it.
    pub(crate) variable: String,
    /// The last properties on the way from there.
    #[serde(default)]
    pub(crate) through: Vec<String>,
}
