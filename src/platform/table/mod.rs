//! The platform table: one row for each function, event and property of the extension APIs, and
//! for each web API that tells of a page or keeps data.
//!
//! The analysis, the probe, the session repair and `docs/platform.md` are derived from it. A member
//! with no row counts as unsafe. `docs/platform.md` also has the recipe for adding one.

mod extension;
pub(crate) mod manifest;
pub(crate) mod web;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use self::extension::{NEED_INPUT, ROWS};
use super::{Browser, Content, Sink};

/// Members that are alike: each of `names` on each of `owners`.
#[derive(Debug)]
pub(crate) struct Row {
    /// Separated by spaces, as `names` are. A `*` stands for the name of any one setting.
    owners: &'static str,
    names: &'static str,
    pub(crate) kind: Kind,
    pub(crate) gives: Gives,
    pub(crate) keeps: Option<Sink>,
    /// Where it gives and keeps what the row says. Elsewhere it does neither.
    pub(crate) only: Only,
    in_private: Policy,
}

/// What a member is, and whether a user can see what a call of it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Property,
    /// A function that only gives an answer.
    Reads,
    /// A function that only changes how the extension's button looks.
    Decorates,
    /// A function that opens, closes or loads a tab or a window.
    Navigates,
    /// Any other function.
    Acts,
    Event,
    /// An event for which the browser acts on what a listener returns.
    Question,
}

/// The private data that a member hands to the extension.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Gives {
    Nothing,
    /// By promise or by callback.
    Answer(Query),
    /// An answer that has the fields of its first argument.
    Echo,
    /// An answer that is computed from its arguments.
    Computed,
    /// What an injected script returns.
    Injection,
    /// The arguments of a listener.
    Arguments(&'static [Content]),
    Message(Origin),
    Port(Origin),
}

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

/// Who sends a message, or opens a port.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Another context of the extension.
    Own,
    /// Another extension, or a web page that the manifest lets connect.
    External,
    UserScript,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Only {
    Everywhere,
    In(Browser),
    /// The browser saves what it needs to wake such a background.
    WhereBackgroundSuspends,
}

/// What the private side of a session repair may do with a member.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InPrivate {
    /// It works as in normal windows.
    Allowed,
    /// The browser keeps it to private windows.
    ByBrowser,
    /// The runtime keeps it to private windows.
    ByRuntime,
    /// It works just after the user has asked the extension for something, and is skipped otherwise.
    OnRequest,
    /// It would change the normal profile, so it succeeds and does nothing.
    Skipped,
    /// It would change the normal profile, and its caller cannot do without it.
    Refused,
}

/// For Firefox, and for Chromium.
#[derive(Debug, Clone, Copy)]
struct Policy(InPrivate, InPrivate);

/// What a path such as `tabs.onUpdated.addListener` names.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Member {
    Row(&'static Row),
    /// A method that every event has.
    OfEvent,
    /// A constant, a part of a property's value, or what no function or event has.
    Inert,
    Unknown,
}

const EVENT_METHODS: [&str; 5] =
    ["addListener", "removeListener", "hasListener", "hasListeners", "dispatch"];

struct Index {
    by_path: FxHashMap<String, &'static Row>,
    with_wildcards: Vec<(String, &'static Row)>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let (with_wildcards, plain): (Vec<_>, Vec<_>) = members().partition(|(it, _)| it.contains('*'));
    Index { by_path: plain.into_iter().collect(), with_wildcards }
});

/// Every member with its path, in the order of the table.
pub(crate) fn members() -> impl Iterator<Item = (String, &'static Row)> {
    ROWS.iter().flat_map(|row| row.paths().map(move |path| (path, row)))
}

/// `path` is as in `tabs.query`.
pub(crate) fn row(path: &str) -> Option<&'static Row> {
    let fits = |pattern: &str| {
        pattern.split('.').count() == path.split('.').count()
            && pattern.split('.').zip(path.split('.')).all(|(it, name)| it == "*" || it == name)
    };
    let by_wildcard = || INDEX.with_wildcards.iter().find(|(it, _)| fits(it)).map(|(_, row)| *row);
    INDEX.by_path.get(path).copied().or_else(by_wildcard)
}

/// Whether the table has the path, or something below it.
pub(crate) fn is_known(path: &str) -> bool {
    let is_below = |it: &String| it.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'));
    !matches!(member(path), Member::Unknown) || INDEX.by_path.keys().any(is_below)
}

pub(crate) fn member(path: &str) -> Member {
    if let Some(found) = row(path) {
        return Member::Row(found);
    }
    let (owner, name) = path.rsplit_once('.').unwrap_or(("", path));
    if EVENT_METHODS.contains(&name) && row(owner).is_some_and(Row::is_event) {
        return Member::OfEvent;
    }
    let mut owners = path.match_indices('.').filter_map(|(at, _)| row(&path[..at]));
    let is_constant = owner.split('.').any(|it| it.starts_with(char::is_uppercase));
    let is_of_any_object = matches!(name, "hasOwnProperty" | "toString");
    // What functions and events have is the same for all of them, so no browser has more.
    match is_constant || is_of_any_object || owners.next().is_some() {
        true => Member::Inert,
        false => Member::Unknown,
    }
}

impl Row {
    pub(crate) fn paths(&self) -> impl Iterator<Item = String> + use<> {
        let names = self.names.split_whitespace();
        let owners = self.owners.split(' ');
        owners.flat_map(move |owner| {
            let prefix = if owner.is_empty() { String::new() } else { format!("{owner}.") };
            names.clone().map(move |name| format!("{prefix}{name}"))
        })
    }

    pub(crate) fn is_event(&self) -> bool {
        matches!(self.kind, Kind::Event | Kind::Question)
    }

    pub(crate) fn has_effect(&self) -> bool {
        matches!(self.kind, Kind::Decorates | Kind::Navigates | Kind::Acts)
    }

    pub(crate) fn in_private(&self, browser: Browser) -> InPrivate {
        self.in_private.of(browser)
    }

    /// Whether it gives and keeps what the row says.
    pub(crate) fn holds(&self, browser: Browser, background_is_persistent: bool) -> bool {
        match self.only {
            Only::Everywhere => true,
            Only::In(only) => only == browser,
            Only::WhereBackgroundSuspends => !background_is_persistent,
        }
    }
}

impl Policy {
    const ALLOWED: Self = Self(InPrivate::Allowed, InPrivate::Allowed);
    /// Chromium's split mode parts it, and the runtime does the same in Firefox.
    const SPLIT: Self = Self(InPrivate::ByRuntime, InPrivate::ByBrowser);
    const BROWSER: Self = Self(InPrivate::ByBrowser, InPrivate::ByBrowser);
    const RUNTIME: Self = Self(InPrivate::ByRuntime, InPrivate::ByRuntime);
    const ON_REQUEST: Self = Self(InPrivate::OnRequest, InPrivate::OnRequest);
    const SKIPPED: Self = Self(InPrivate::Skipped, InPrivate::Skipped);

    fn of(self, browser: Browser) -> InPrivate {
        if browser == Browser::Chromium { self.1 } else { self.0 }
    }
}

#[cfg(test)]
mod manual;
