//! The objects that browsers hand to extensions: which of their fields are private data, and which
//! are witnesses that tell whether they come from a private window.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Browser;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Shape {
    Tab,
    Window,
    /// What changed in a tab. It does not say which tab.
    TabChange,
    /// Ids alone, as in `tabs.onActivated`.
    TabIds,
    Navigation,
    Request,
    /// Of a message from a content script.
    Sender,
    Port,
    Cookie,
    CookieChange,
    Download,
    DownloadChange,
    MenuClick,
    /// A closed tab or window.
    Session,
    TabGroup,
    /// A page or worker that a debugger can attach to.
    DebugTarget,
    /// A request that a declarative rule has matched.
    RuleMatch,
    Location,
    /// An object of a web page, all of whose parts are private.
    OfPage,
    // The rest are what legacy add-ons are handed, which `legacy::member` describes.
    ChromeWindow,
    /// The document of a browser window, or its `load` event.
    ChromePart,
    /// `gBrowser`, a tab, or a tab's `<browser>`.
    Tabbrowser,
    TabEvent,
    ContentWindow,
    /// A page's document, or a node in it.
    ContentNode,
    PageEvent,
    Channel,
    Progress,
    /// A docshell, or anything else on the way to `usePrivateBrowsing`.
    LoadContext,
    /// A tab, window or worker of the SDK.
    SdkTab,
}

/// What a field of a shape, an argument of a listener or the result of a query holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Private(Data),
    /// True for a private window.
    Incognito,
    CookieStoreId,
    TabId,
    WindowId,
    One(Shape),
    /// One, or else nothing.
    Maybe(Shape),
    Many(Shape),
    /// Whichever the call was given.
    OneOrMany(Shape),
    Harmless,
}

/// A kind of private data.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "each says what it is")]
pub enum Data {
    Address,
    Title,
    PageContent,
    TypedText,
    Cookie,
    Headers,
    Screenshot,
    FileName,
    Clipboard,
    /// From a member that has no row in the platform table.
    Unknown,
}

use Content::{CookieStoreId, Incognito, Many, One, Private, TabId, WindowId};
const ADDRESS: Content = Private(Data::Address);
const TITLE: Content = Private(Data::Title);
const PAGE_CONTENT: Content = Private(Data::PageContent);
const COOKIE: Content = Private(Data::Cookie);
const HEADERS: Content = Private(Data::Headers);

impl Shape {
    /// Every field that is not harmless, witnesses first and the best of them in front.
    pub(crate) fn fields(self, browser: Browser) -> &'static [(&'static str, Content)] {
        const REQUEST: &[(&str, Content)] = &[
            ("incognito", Incognito),
            ("cookieStoreId", CookieStoreId),
            ("tabId", TabId),
            ("url", ADDRESS),
            ("originUrl", ADDRESS),
            ("documentUrl", ADDRESS),
            ("initiator", ADDRESS),
            ("redirectUrl", ADDRESS),
            ("frameAncestors", ADDRESS),
            ("challenger", ADDRESS),
            ("ip", ADDRESS),
            ("realm", HEADERS),
            ("requestHeaders", HEADERS),
            ("responseHeaders", HEADERS),
            ("requestBody", Private(Data::TypedText)),
        ];
        match self {
            Self::Tab => &[
                ("incognito", Incognito),
                ("cookieStoreId", CookieStoreId),
                ("id", TabId),
                ("windowId", WindowId),
                ("url", ADDRESS),
                ("pendingUrl", ADDRESS),
                ("favIconUrl", ADDRESS),
                ("title", TITLE),
            ],
            Self::Window => &[
                ("incognito", Incognito),
                ("id", WindowId),
                ("tabs", Many(Self::Tab)),
                ("title", TITLE),
            ],
            Self::TabChange => &[
                ("url", ADDRESS),
                ("pendingUrl", ADDRESS),
                ("favIconUrl", ADDRESS),
                ("title", TITLE),
            ],
            Self::TabIds => &[("tabId", TabId), ("windowId", WindowId), ("newWindowId", WindowId)],
            Self::Navigation => &[("tabId", TabId), ("sourceTabId", TabId), ("url", ADDRESS)],
            Self::Request if browser == Browser::Firefox => REQUEST,
            Self::Request => &REQUEST[2..],
            Self::Sender => &[("tab", One(Self::Tab)), ("url", ADDRESS), ("origin", ADDRESS)],
            Self::Port => &[("sender", One(Self::Sender))],
            Self::Cookie => &[
                ("storeId", CookieStoreId),
                ("domain", COOKIE),
                ("name", COOKIE),
                ("value", COOKIE),
                ("path", COOKIE),
                ("partitionKey", COOKIE),
                ("firstPartyDomain", COOKIE),
            ],
            Self::CookieChange => &[("cookie", One(Self::Cookie))],
            Self::Download => &[
                ("incognito", Incognito),
                ("cookieStoreId", CookieStoreId),
                ("url", ADDRESS),
                ("finalUrl", ADDRESS),
                ("referrer", ADDRESS),
                ("filename", Private(Data::FileName)),
            ],
            Self::DownloadChange => {
                &[("url", ADDRESS), ("finalUrl", ADDRESS), ("filename", Private(Data::FileName))]
            }
            Self::MenuClick => &[
                ("pageUrl", ADDRESS),
                ("frameUrl", ADDRESS),
                ("linkUrl", ADDRESS),
                ("srcUrl", ADDRESS),
                ("selectionText", PAGE_CONTENT),
                ("linkText", PAGE_CONTENT),
            ],
            Self::Session => &[("tab", One(Self::Tab))],
            Self::TabGroup => &[("windowId", WindowId), ("title", TITLE)],
            Self::DebugTarget => {
                &[("tabId", TabId), ("url", ADDRESS), ("faviconUrl", ADDRESS), ("title", TITLE)]
            }
            Self::RuleMatch => &[("request", One(Self::Request))],
            Self::Location => &[
                ("href", ADDRESS),
                ("origin", ADDRESS),
                ("host", ADDRESS),
                ("hostname", ADDRESS),
                ("pathname", ADDRESS),
                ("search", ADDRESS),
                ("hash", ADDRESS),
                ("ancestorOrigins", ADDRESS),
            ],
            // Keeping a legacy add-on's window or node saves nothing of what it shows.
            _ => &[],
        }
    }

    pub(crate) fn field(self, browser: Browser, name: &str) -> Content {
        if self == Self::OfPage {
            return One(self);
        }
        let found = self.fields(browser).iter().find(|(field, _)| *field == name);
        found.map_or(Content::Harmless, |(_, content)| *content)
    }

    /// What keeping the whole object would give away.
    pub(crate) fn data(self, browser: Browser) -> Option<Data> {
        if self == Self::OfPage {
            return Some(Data::PageContent);
        }
        self.fields(browser).iter().find_map(|(_, content)| match content {
            Private(data) => Some(*data),
            One(inner) | Many(inner) => inner.data(browser),
            _ => None,
        })
    }

    /// Every kind of data in the whole object.
    pub(crate) fn all_data(self, browser: Browser) -> Vec<Data> {
        let parts = self.fields(browser).iter().flat_map(|(_, content)| match content {
            Private(data) => vec![*data],
            One(inner) | Many(inner) => inner.all_data(browser),
            _ => Vec::new(),
        });
        parts.chain(self.data(browser)).collect()
    }
}

impl Data {
    /// As it stands in a list.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Address => "address",
            Self::Title => "title",
            Self::PageContent => "page content",
            Self::TypedText => "typed text",
            Self::Cookie => "cookie",
            Self::Headers => "headers",
            Self::Screenshot => "screenshot",
            Self::Clipboard => "clipboard",
            Self::FileName => "file name",
            Self::Unknown => "unknown data",
        }
    }

    /// Starts a sentence about a finding.
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Address => "an address from a private window",
            Self::Title => "the title of a private tab",
            Self::PageContent => "the content of a private page",
            Self::TypedText => "text typed in a private window",
            Self::Cookie => "a cookie of a private window",
            Self::Headers => "a header of a private request",
            Self::Screenshot => "a picture of a private tab",
            Self::Clipboard => "text that may have been copied in a private window",
            Self::FileName => "the name of a private download",
            Self::Unknown => "what an API that incognify does not know has given",
        }
    }
}

impl Browser {
    /// The `storeId` of the cookies of private windows.
    pub(crate) fn private_cookie_store(self) -> &'static str {
        match self {
            Self::Firefox | Self::LegacyFirefox => "firefox-private",
            Self::Chromium => "1",
        }
    }
}
