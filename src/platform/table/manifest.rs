//! The rows of the manifest: the keys that load code, what opens each namespace, and what only one
//! browser knows.

use crate::package::Manifest;
use crate::platform::{Browser, Context};

/// What a key of the manifest loads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loads {
    /// One of the forms that [`Manifest::backgrounds`] lists.
    Background,
    /// The entries that [`Manifest::content_scripts`] lists.
    ContentScripts,
    Page(Context),
    /// One script, among the content scripts.
    Script,
    /// Pages or scripts that have no extension API, unless a page or script of another key loads them.
    WithoutApi,
    /// Scripts that run with the browser's own privileges.
    Privileged,
}

/// By JSON pointer. The options come first, since a page that is also the popup still holds settings.
pub(crate) static KEYS: &[(&str, Loads)] = &[
    ("/background", Loads::Background),
    ("/content_scripts", Loads::ContentScripts),
    ("/options_ui/page", Loads::Page(Context::Options)),
    ("/options_page", Loads::Page(Context::Options)),
    ("/action/default_popup", Loads::Page(Context::Popup)),
    ("/browser_action/default_popup", Loads::Page(Context::Popup)),
    ("/page_action/default_popup", Loads::Page(Context::Popup)),
    ("/sidebar_action/default_panel", Loads::Page(Context::Popup)),
    ("/side_panel/default_path", Loads::Page(Context::Popup)),
    ("/devtools_page", Loads::Page(Context::Page)),
    ("/chrome_url_overrides/newtab", Loads::Page(Context::Page)),
    ("/chrome_url_overrides/history", Loads::Page(Context::Page)),
    ("/chrome_url_overrides/bookmarks", Loads::Page(Context::Page)),
    ("/chrome_settings_overrides/homepage", Loads::Page(Context::Page)),
    (API_SCRIPT, Loads::Script),
    ("/sandbox/pages", Loads::WithoutApi),
    ("/web_accessible_resources", Loads::WithoutApi),
    ("/experiment_apis", Loads::Privileged),
];

pub(crate) const API_SCRIPT: &str = "/user_scripts/api_script";

/// A namespace is opened by the permissions whose names start with its own, or else as it says here:
/// by any of these permissions and keys, or always if there are none.
const OPENED_BY: &[(&str, &[&str])] = &[
    ("action", &["/action", "/browser_action"]),
    ("browserAction", &["/browser_action"]),
    ("commands", &["/commands"]),
    ("contentScripts", &[]),
    ("contextMenus", &["menus"]),
    ("devtools", &["/devtools_page"]),
    ("dom", &[]),
    ("extension", &[]),
    ("i18n", &[]),
    ("instanceID", &["gcm"]),
    ("management", &[]),
    ("menus", &["contextMenus"]),
    ("omnibox", &["/omnibox"]),
    ("pageAction", &["/page_action"]),
    ("permissions", &[]),
    ("runtime", &[]),
    ("sidebarAction", &["/sidebar_action"]),
    ("tabs", &[]),
    ("theme", &[]),
    ("userScripts", &["/user_scripts"]),
    ("windows", &[]),
];

/// Keys and permissions that the other browser refuses or passes over.
const ONLY_FIREFOX: &str = "/browser_specific_settings/gecko /applications/gecko /sidebar_action \
    /protocol_handlers /experiment_apis /theme_experiment browserSettings captivePortal \
    contextualIdentities find menus pkcs11 tabHide theme webRequestFilterResponse";
const ONLY_CHROMIUM: &str = "/minimum_chrome_version /key /update_url /side_panel /oauth2 /sandbox \
    /externally_connectable /tts_engine /chrome_url_overrides/history /chrome_url_overrides/bookmarks \
    /cross_origin_embedder_policy /cross_origin_opener_policy /file_handlers /trial_tokens \
    accessibilityFeatures.modify accessibilityFeatures.read contentSettings debugger declarativeContent \
    desktopCapture favicon fontSettings gcm offscreen pageCapture power printerProvider printing \
    processes readingList sidePanel system.cpu system.display system.memory system.storage tabCapture \
    tts ttsEngine webAuthenticationProxy";

/// Whether the manifest may let the extension use the member at `path`.
pub(crate) fn opens(manifest: &Manifest, path: &str) -> bool {
    let namespace = path.split('.').next().unwrap_or(path);
    let others = OPENED_BY.iter().find(|(it, _)| *it == namespace).map(|(_, others)| *others);
    manifest.permissions().any(|permission| permission.starts_with(namespace))
        || others.is_some_and(|all| all.is_empty() || all.iter().any(|it| has(manifest, it)))
}

/// Whether the manifest has a key or a permission that only this browser knows.
pub(in crate::platform) fn names(manifest: &Manifest, browser: Browser) -> bool {
    let marks = match browser {
        Browser::Firefox => ONLY_FIREFOX,
        Browser::Chromium => ONLY_CHROMIUM,
        Browser::LegacyFirefox => "",
    };
    marks.split_whitespace().any(|mark| has(manifest, mark))
}

fn has(manifest: &Manifest, key_or_permission: &str) -> bool {
    match key_or_permission.starts_with('/') {
        true => manifest.get(key_or_permission).is_some(),
        false => manifest.may_use(key_or_permission),
    }
}
