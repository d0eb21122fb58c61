//! Where an extension keeps data. A new API is one row.

use super::{Browser, Context, Store};

/// A call that keeps what it is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sink {
    pub(crate) store: Store,
    /// The fields of its arguments that are kept. Empty means all of them.
    pub(crate) fields: &'static [&'static str],
    /// How the caller can keep the data off the disk.
    pub(crate) exemption: Option<Exemption>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exemption {
    /// The field is true for private data.
    True(&'static str),
    False(&'static str),
    /// The field names the cookie store of private windows.
    PrivateStore(&'static str),
    Equal(&'static str, &'static str),
    /// The data stays with the tab or window whose id is given, or else with the current one.
    SameTarget,
}

impl Sink {
    pub(crate) const fn all(store: Store) -> Self {
        Self { store, fields: &[], exemption: None }
    }

    const fn only(self, fields: &'static [&'static str]) -> Self {
        Self { fields, ..self }
    }

    const fn unless(self, exemption: Exemption) -> Self {
        Self { exemption: Some(exemption), ..self }
    }

    /// The extension API at `path`, such as `storage.local.set`.
    pub(crate) fn of_extension_api(
        browser: Browser,
        background_is_persistent: bool,
        path: &str,
    ) -> Option<Self> {
        use Exemption::{Equal, False, PrivateStore, SameTarget, True};
        let all = Self::all;
        let is_chromium = browser == Browser::Chromium;
        Some(match path.rsplit_once('.')? {
            ("storage.local", "set") => all(Store::StorageLocal),
            ("storage.sync", "set") => all(Store::StorageSync),
            ("storage.session", "set") => all(Store::Memory),
            ("history", "addUrl") => all(Store::History),
            ("bookmarks", "create" | "update") | ("readingList", "addEntry" | "updateEntry") => {
                all(Store::Bookmarks)
            }
            ("cookies", "set") => all(Store::Cookies).unless(PrivateStore("storeId")),
            ("downloads", "download") => {
                all(Store::Downloads).only(&["url", "filename"]).unless(True("incognito"))
            }
            ("alarms", "create") if is_chromium => {
                all(Store::Alarms).unless(False("persistAcrossSessions"))
            }
            ("menus" | "contextMenus", "create" | "update") if !background_is_persistent => {
                all(Store::Menus).only(&["id", "title", "documentUrlPatterns", "targetUrlPatterns"])
            }
            ("declarativeNetRequest", "updateDynamicRules") => {
                all(Store::DynamicRules).only(&["addRules"])
            }
            ("declarativeNetRequest", "updateSessionRules") => {
                all(Store::Memory).only(&["addRules"])
            }
            ("scripting", "registerContentScripts" | "updateContentScripts") => {
                all(Store::RegisteredScripts).unless(False("persistAcrossSessions"))
            }
            ("userScripts", "register" | "update") if !background_is_persistent => {
                all(Store::RegisteredScripts)
            }
            ("permissions", "request") => all(Store::Permissions).only(&["origins"]),
            ("contextualIdentities", "create" | "update")
            | ("runtime", "setUninstallURL")
            | ("commands", "update") => all(Store::Settings),
            ("declarativeContent.onPageChanged", "addRules") => all(Store::DynamicRules),
            ("sessions", "setTabValue" | "setWindowValue") | ("tabGroups", "update") => {
                all(Store::SessionFile).unless(SameTarget)
            }
            ("windows", "create") => {
                all(Store::SessionFile).only(&["url"]).unless(True("incognito"))
            }
            ("tabs", "create" | "update") => {
                all(Store::SessionFile).only(&["url"]).unless(SameTarget)
            }
            ("search", "search" | "query") => {
                all(Store::SessionFile).only(&["query", "text"]).unless(SameTarget)
            }
            ("notifications", "create" | "update")
            | ("runtime", "sendNativeMessage")
            | ("clipboard", "setImageData")
            | ("dns", "resolve")
            | ("gcm", "send")
            | ("identity", "launchWebAuthFlow") => all(Store::Outside),
            (setting, "set") if is_browser_setting(setting) => {
                all(Store::Settings).unless(Equal("scope", "incognito_session_only"))
            }
            _ => return None,
        })
    }
}

fn is_browser_setting(path: &str) -> bool {
    let namespace = path.split('.').next();
    matches!(namespace, Some("contentSettings" | "browserSettings" | "privacy" | "proxy"))
}

impl Store {
    /// Whether it belongs to an origin, and so is temporary in a private context.
    pub(crate) fn is_web_storage(self) -> bool {
        matches!(self, Self::LocalStorage | Self::IndexedDb | Self::CacheApi | Self::Files)
    }

    /// Why a write to it may be no breach, where reading the code cannot tell.
    pub(crate) fn excuse(self) -> Option<&'static str> {
        Some(match self {
            Self::Bookmarks | Self::Downloads | Self::Permissions => {
                "which is no breach if the user asked for it"
            }
            Self::SessionFile => "if the tab or window that it goes to is a normal one",
            Self::Outside => "which may keep it",
            _ => return None,
        })
    }

    /// Whether a call that the analysis found to write here may write to `other`. Of
    /// `storage.sync || storage.local` it names one, and only the browser knows which it is.
    pub(crate) fn may_be(self, other: Self) -> bool {
        let is_area = |it| matches!(it, Self::StorageLocal | Self::StorageSync);
        self == other || (is_area(self) && is_area(other))
    }
}

impl Context {
    /// Whether it serves all windows at once, so that its state outlives the private ones.
    pub(crate) fn is_shared(self) -> bool {
        matches!(self, Self::Background | Self::Worker)
    }

    /// Whether it runs in private mode when it serves a private window. Its web storage is then
    /// temporary, and `extension.inIncognitoContext` is a witness.
    pub(crate) fn follows_its_window(self, browser: Browser, is_split: bool) -> bool {
        self == Self::Content || is_split || (browser != Browser::Chromium && !self.is_shared())
    }
}
