//! What the probe in `rewrites/probe` reports.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::browser::{Mode, StorageArea};

/// One line that the probe logged. Needles are numbered as in
/// [`Search::needles`](crate::browser::Search::needles). A `side` is the kind of window that the
/// reporting context serves, unless it serves both.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(crate) enum ProbeEvent {
    Started,
    /// A call handed something to a store.
    Write {
        id: u64,
        store: String,
        /// In real milliseconds since 1970.
        at: u64,
        sure: bool,
        needles: Vec<usize>,
        stack: String,
        // The probe for legacy add-ons reports none of the rest.
        /// Whether the browser takes its context for private.
        #[serde(default)]
        private: bool,
        side: Option<Mode>,
        #[serde(default)]
        opaque: bool,
        /// Whether the options page made it.
        #[serde(default)]
        setting: bool,
        /// Whether its arguments ask the browser to keep nothing.
        #[serde(default)]
        fleeting: bool,
        /// Whether its context has just drawn a random number.
        #[serde(default)]
        drawn: bool,
        /// The needles that it has just turned into bytes, or hashed or encrypted.
        #[serde(default)]
        digested: Vec<usize>,
        /// The call's arguments, as JSON.
        #[serde(default)]
        value: Backwards,
    },
    /// Takes a write back.
    Failed {
        id: u64,
    },
    /// A call that does something, or an answer that was given. The value is JSON.
    Effect {
        name: String,
        value: Backwards,
        side: Option<Mode>,
        stack: String,
    },
    /// A request, or a message on an open socket.
    Send {
        url: Backwards,
        message: bool,
        start: Backwards,
        stack: String,
    },
    Passed {
        checkpoint: usize,
        side: Option<Mode>,
    },
    Listener {
        path: String,
        source: String,
    },
    /// A listener for messages threw this kind of error.
    Threw {
        kind: String,
        stack: String,
    },
    Message {
        shape: String,
        private: bool,
        answered: bool,
    },
    /// One of the extension's pages has sent a message to a tab.
    Prompted {
        shape: String,
        answered: bool,
    },
    /// It has changed or held back something that a private window sends or gets. `what` says that it does so no more.
    Protected {
        what: String,
    },
    /// A content script in a normal window was sent these.
    Told {
        needles: Vec<usize>,
    },
    /// The operations of one task of an instrumented script. Each entry is a site, a result and
    /// the operands.
    Ran {
        time: u64,
        /// The extension's page or worker that it ran in. `None` for a content script.
        page: Option<String>,
        entries: Vec<Vec<Value>>,
    },
    /// An instrumented script read a stored value, or found none.
    Read {
        area: StorageArea,
        key: String,
        value: Value,
    },
    /// An instrumented script asked for an address that is not served, and for this field of the
    /// answer.
    Asked {
        url: String,
        field: Vec<String>,
        /// What it looked for, if it parsed the answer as a page.
        selector: Option<String>,
        /// The regular expression that it took the field apart with.
        pattern: Option<String>,
    },
}

/// A text that the probe sent backwards, to keep markers out of the browser's memory. It is the
/// right way round here.
#[derive(Clone, Debug, Default)]
pub(crate) struct Backwards(pub(super) String);

impl ProbeEvent {
    pub(super) fn parse(console_line: &str) -> Option<Self> {
        serde_json::from_str(console_line.strip_prefix("incognify-probe ")?).ok()
    }
}

impl Backwards {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.0).unwrap_or_default()
    }
}

impl<'de> Deserialize<'de> for Backwards {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.chars().rev().collect()))
    }
}
