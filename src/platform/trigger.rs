//! What the user has to do for private data to be kept.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the user has to do for private data to be kept, from worst to most harmless.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Trigger {
    /// Browsing is enough.
    Silent,
    /// It is a side effect of typing, or of using a feature.
    InUse,
    /// The user chose to keep that very thing.
    Asked,
}

/// A kind of thing that a user does to an element.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Gesture {
    Input,
    Select,
    Key,
    Change,
    Click,
}

/// Words in a key that name a record which the extension keeps for itself.
const OF_RECORDS: [&str; 19] = [
    "cache", "cached", "count", "counts", "draft", "drafts", "history", "last", "log", "logs",
    "previous", "query", "recent", "recents", "search", "searches", "stats", "usage", "visited",
];

/// Parts of words in a key that name a list which the user keeps.
const OF_CHOICES: [&str; 19] = [
    "allow",
    "blacklist",
    "block",
    "bookmark",
    "disabled",
    "exclu",
    "favo",
    "ignore",
    "never",
    "note",
    "pinned",
    "pref",
    "rule",
    "saved",
    "setting",
    "switch",
    "trusted",
    "user",
    "whitelist",
];

impl Trigger {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Silent => "silent",
            Self::InUse => "in-use",
            Self::Asked => "asked",
        }
    }

    /// What it means, as a phrase.
    pub fn description(self) -> &'static str {
        match self {
            Self::Silent => "browsing is enough",
            Self::InUse => "a side effect of typing or of using a feature",
            Self::Asked => "the user chose to keep it",
        }
    }

    /// The most that an event of the extension APIs, such as `tabs.onUpdated`, says the user wanted.
    pub(crate) fn of_event(path: &str) -> Self {
        match path.rsplit_once('.').unwrap_or_default() {
            (_, "onClicked" | "onButtonClicked" | "onCommand") => Self::Asked,
            ("omnibox" | "bookmarks" | "permissions" | "menus" | "contextMenus", _) => Self::InUse,
            _ => Self::Silent,
        }
    }

    /// What the name of a storage key says of a write that follows a click. Minifiers leave keys alone.
    pub(crate) fn of_key(key: &str) -> Option<Self> {
        let mut spaced = String::new();
        for (before, letter) in std::iter::once(' ').chain(key.chars()).zip(key.chars()) {
            spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
            spaced.push(letter.to_ascii_lowercase());
        }
        if spaced.split(|it: char| !it.is_alphabetic()).any(|word| OF_RECORDS.contains(&word)) {
            return Some(Self::InUse);
        }
        let joined = spaced.replace([' ', '_', '-'], "");
        OF_CHOICES.iter().any(|it| joined.contains(it)).then_some(Self::Asked)
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Gesture {
    /// `event` is the type of a DOM event. `None` if browsing is enough to cause it.
    pub(crate) fn of(event: &str) -> Option<Self> {
        Some(match event {
            "click" | "auxclick" | "contextmenu" | "mousedown" | "pointerdown" | "touchend"
            | "submit" | "command" | "drop" => Self::Click,
            "change" => Self::Change,
            "keydown" | "keypress" => Self::Key,
            "input" | "beforeinput" | "keyup" | "paste" | "blur" | "focusout" => Self::Input,
            "dblclick" | "doubleclick" | "mouseup" | "pointerup" | "select" | "selectionchange"
            | "copy" | "cut" | "dragstart" | "dragend" => Self::Select,
            _ => return None,
        })
    }

    /// For a property such as `onclick` or `onClick`.
    pub(crate) fn of_handler(property: &str) -> Option<Self> {
        Self::of(&property.strip_prefix("on")?.to_ascii_lowercase())
    }

    /// Its name in the source of a flow, which is a part of the flow's id.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Click => "click",
            Self::Change => "change",
            Self::Key => "key",
            Self::Input => "input",
            Self::Select => "select",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Trigger;

    #[test]
    fn a_key_is_read_by_its_words() {
        let keys = ["lastUrl", "settings.RECENT_SITES", "netWhiteList", "blogs", "elastic"];
        let (in_use, asked) = (Some(Trigger::InUse), Some(Trigger::Asked));
        assert_eq!(keys.map(Trigger::of_key), [in_use, in_use, asked, None, None]);
    }
}
