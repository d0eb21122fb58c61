//! The things that a user can do in a scenario. `docs/scenarios.md` describes each.

use serde::{Deserialize, Serialize};

use crate::browser::{Button, Direction, Modifier};

/// The variants without fields have braces because serde checks only those for unknown fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(tag = "do", deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) enum Step {
    Visit {
        url: String,
    },
    NewTab {
        url: String,
    },
    ContainerTab {},
    /// Tabs are counted from 1, from the left.
    SwitchTab {
        tab: usize,
    },
    CloseTab {},
    CloseTabs {},
    MoveTab {},
    PinTab {},
    MuteTab {},
    Zoom {
        percent: u16,
    },
    NewWindow {
        url: String,
    },
    CloseWindow {},
    SwitchWindow {},
    LeaveWindow {},
    GroupTab {
        title: String,
    },
    Bookmark {},
    Type {
        text: String,
        into: Option<String>,
    },
    Press {
        keys: Vec<String>,
    },
    Click {
        on: String,
        holding: Option<Modifier>,
    },
    DoubleClick {
        on: String,
        holding: Option<Modifier>,
    },
    RightClick {
        on: String,
    },
    Hover {
        on: String,
    },
    Drag {
        from: String,
        #[serde(default)]
        button: Button,
        moves: Vec<Direction>,
    },
    Select {
        on: String,
    },
    Choose {
        value: String,
        on: String,
    },
    Scroll {},
    OpenPopup {},
    OpenPageAction {},
    ClosePopup {},
    OpenSidebar {},
    OpenOptions {},
    OpenNewTabPage {},
    /// Items are counted from 1.
    Menu {
        on: String,
        item: Option<String>,
        number: Option<usize>,
    },
    Command {
        name: Option<String>,
    },
    Omnibox {
        text: String,
    },
    Idle {},
    /// The value is JSON text, since TOML has no null.
    Set {
        area: StorageArea,
        key: String,
        json: String,
    },
    Restart {},
    /// For a feature that no other step can reach.
    Evaluate {
        code: String,
    },
    Wait {
        seconds: u32,
    },
    /// Unlike `Wait`, this takes real time.
    Watch {
        seconds: u32,
    },
}

/// Where an extension keeps its settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum StorageArea {
    Local,
    Sync,
    LocalStorage,
}

impl Step {
    pub(crate) fn url(&self) -> Option<&str> {
        match self {
            Self::Visit { url } | Self::NewTab { url } | Self::NewWindow { url } => Some(url),
            _ => None,
        }
    }

    /// All of it that is free text.
    pub(crate) fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Visit { url: text }
            | Self::NewTab { url: text }
            | Self::NewWindow { url: text }
            | Self::RightClick { on: text }
            | Self::Hover { on: text }
            | Self::Click { on: text, .. }
            | Self::DoubleClick { on: text, .. }
            | Self::Drag { from: text, .. }
            | Self::Select { on: text }
            | Self::Omnibox { text }
            | Self::GroupTab { title: text }
            | Self::Evaluate { code: text } => vec![text],
            Self::Type { text, into: more } | Self::Menu { on: text, item: more, .. } => {
                std::iter::once(text).chain(more).collect()
            }
            Self::Choose { value: first, on: second }
            | Self::Set { key: first, json: second, .. } => {
                vec![first, second]
            }
            Self::Press { keys } => keys.iter_mut().collect(),
            Self::Command { name } => name.iter_mut().collect(),
            Self::SwitchTab { .. }
            | Self::CloseTab {}
            | Self::CloseTabs {}
            | Self::MoveTab {}
            | Self::ContainerTab {}
            | Self::PinTab {}
            | Self::MuteTab {}
            | Self::Zoom { .. }
            | Self::CloseWindow {}
            | Self::SwitchWindow {}
            | Self::LeaveWindow {}
            | Self::Scroll {}
            | Self::OpenPopup {}
            | Self::OpenPageAction {}
            | Self::ClosePopup {}
            | Self::OpenSidebar {}
            | Self::OpenOptions {}
            | Self::OpenNewTabPage {}
            | Self::Bookmark {}
            | Self::Watch { .. }
            | Self::Idle {}
            | Self::Restart {}
            | Self::Wait { .. } => Vec::new(),
        }
    }

    /// Whether it works one of the extension's own controls.
    pub(crate) fn uses_extension(&self) -> bool {
        matches!(
            self,
            Self::OpenPopup {}
                | Self::OpenPageAction {}
                | Self::OpenSidebar {}
                | Self::OpenOptions {}
                | Self::OpenNewTabPage {}
                | Self::Menu { .. }
                | Self::Command { .. }
                | Self::Omnibox { .. }
        )
    }

    pub(crate) fn opens_panel(&self) -> bool {
        matches!(self, Self::OpenPopup {} | Self::OpenPageAction {} | Self::OpenSidebar {})
    }

    pub(crate) fn shows_own_page(&self) -> bool {
        self.opens_panel() || matches!(self, Self::OpenOptions {} | Self::OpenNewTabPage {})
    }

    /// Whether it stays in the page or popup that is in front.
    pub(crate) fn stays_in_page(&self) -> bool {
        matches!(
            self,
            Self::Type { .. }
                | Self::Press { .. }
                | Self::Click { .. }
                | Self::DoubleClick { .. }
                | Self::RightClick { .. }
                | Self::Hover { .. }
                | Self::Drag { .. }
                | Self::Select { .. }
                | Self::Choose { .. }
                | Self::Scroll {}
                | Self::Wait { .. }
                | Self::Watch { .. }
        )
    }
}
