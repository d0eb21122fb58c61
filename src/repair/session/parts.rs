//! The files of the runtime: who loads each, and which extensions need it.
//!
//! The manifest alone decides, since code may build the names of its API calls at run time.

use super::FOLDER;
use super::settings::{self, Addition, Settings};
use crate::package::Manifest;
use crate::platform::Browser;

/// The permissions whose private side is kept in the overlay.
pub(super) const USES_OVERLAY: [&str; 5] = [
    "storage",
    "scripting",
    "userScripts",
    "declarativeNetRequest",
    "declarativeNetRequestWithHostAccess",
];

/// The lists hold package paths, in the order of loading.
#[derive(Default)]
pub(super) struct Choice {
    pub(super) files: Vec<(String, &'static str)>,
    pub(super) background: Vec<String>,
    pub(super) pages: Vec<String>,
    pub(super) content: Vec<String>,
}

macro_rules! part {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../rewrites/session/", $name)))
    };
}

pub(super) fn choose(manifest: &Manifest, settings: &Settings) -> Choice {
    use Loader::{Background, Everyone, OnDemand, Pages};

    let may_use = |names: &[&str]| names.iter().any(|name| manifest.may_use(name));
    let declares = |keys: &[&str]| keys.iter().any(|key| manifest.get(key).is_some());
    let firefox = settings.browser == Browser::Firefox;
    let chromium = !firefox;
    let has_own_background = settings.browser.background(manifest).is_some();
    let host = firefox && (has_own_background || settings.serves_storage);
    let adds_storage = settings.added.contains(&Addition::Storage);
    let storage = may_use(&["storage"]) || adds_storage;
    let injects_v2 = !manifest.is_version_3() && has_page_access(manifest);
    let switch = settings.user_switch;
    let storage_users = if storage { Everyone } else { Pages };
    let overlay_holder = if firefox { OnDemand } else { Background };
    let button = declares(&["/action", "/browser_action", "/sidebar_action"]);
    let shares_state = may_use(&["alarms", "contentSettings"]);
    let key_readers =
        if adds_storage || settings.reserved_areas.contains(&"local") { Everyone } else { Pages };

    // A later part wraps what an earlier one has changed.
    #[rustfmt::skip]
    let table = [
        (part!("api.js"), storage_users, true),
        (part!("firefox/sides.js"), Pages, firefox),
        (part!("user-switch.js"), Pages, switch),
        (part!("user-switch.html"), OnDemand, settings.added.contains(&Addition::Options)),
        (part!("firefox/events.js"), Pages, firefox),
        (part!("firefox/slots.js"), Background, host),
        (part!("firefox/mailbox.js"), Background, host),
        (part!("firefox/host.js"), Background, host),
        (part!("firefox/messages.js"), Pages, firefox),
        (part!("firefox/queries.js"), Pages, firefox),
        (part!("overlay.js"), overlay_holder, host || settings.serves_storage),
        (part!("chromium/worker.js"), Background, chromium && settings.serves_storage),
        (part!("storage.js"), storage_users, settings.serves_storage),
        (part!("reserved-keys.js"), key_readers, !settings.reserved_areas.is_empty()),
        (part!("injected-scripts.js"), Pages, storage && (injects_v2 || may_use(&["scripting"]))),
        (part!("registered-scripts.js"), Pages, may_use(&["scripting", "userScripts"])),
        (part!("request-rules.js"), Pages, may_use(&USES_OVERLAY[3..])),
        (part!("history.js"), Pages, may_use(&["history"])),
        (part!("chromium/shared-state.js"), Pages, chromium && shares_state),
        (part!("chromium/menus.js"), Pages, chromium && may_use(&["contextMenus"])),
        (part!("chromium/toolbar.js"), Pages, chromium && button),
        (part!("firefox/cookies.js"), Pages, firefox && may_use(&["cookies"])),
        (part!("firefox/downloads.js"), Pages, firefox && may_use(&["downloads"])),
        (part!("firefox/menus.js"), Pages, firefox && may_use(&["menus", "contextMenus"])),
        (part!("firefox/names.js"), Pages, firefox && may_use(&["alarms", "notifications"])),
        (part!("firefox/toolbar.js"), Pages, firefox && button),
        (part!("firefox/page-scripts.js"), Pages, firefox && injects_v2),
        (part!("firefox/native-ports.js"), Background, host && may_use(&["nativeMessaging"])),
        (part!("firefox/private/session.js"), OnDemand, host),
    ];
    // Web APIs need no permission, so any background may use them.
    let web_apis = [
        part!("firefox/private/instance.js"),
        part!("firefox/private/web-storage.js"),
        part!("firefox/private/requests.js"),
        part!("firefox/private/caches.js"),
        part!("firefox/private/indexed-db/factory.js"),
        part!("firefox/private/indexed-db/normal-copy.js"),
        part!("firefox/private/indexed-db/transaction.js"),
        part!("firefox/private/indexed-db/store.js"),
        part!("firefox/private/indexed-db/cursor.js"),
        part!("firefox/private/indexed-db/records.js"),
    ];
    let web_apis = web_apis.map(|part| (part, OnDemand, firefox && has_own_background));

    let needed: Vec<_> = table.into_iter().chain(web_apis).filter(|(.., needed)| *needed).collect();
    let mut choice = Choice::default();
    // Split mode may be all that it takes, and then `api.js` has nothing to do.
    if needed.len() > 1 {
        choice.load(settings::FILE, storage_users);
        for ((name, source), loader, _) in needed {
            choice.files.push((format!("{FOLDER}{name}"), source));
            choice.load(name, loader);
        }
    }
    choice
}

/// Each also stands for those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Loader {
    /// Nobody at start-up: the runtime imports it when a private session begins.
    OnDemand,
    Background,
    Pages,
    /// Content scripts too.
    Everyone,
}

impl Choice {
    fn load(&mut self, name: &str, loader: Loader) {
        let lists = [
            (Loader::Background, &mut self.background),
            (Loader::Pages, &mut self.pages),
            (Loader::Everyone, &mut self.content),
        ];
        for (_, list) in lists.into_iter().filter(|(least, _)| loader >= *least) {
            list.push(format!("{FOLDER}{name}"));
        }
    }
}

/// In version 2, this is all that injecting a script takes.
fn has_page_access(manifest: &Manifest) -> bool {
    let mut all = manifest.strings("/permissions").chain(manifest.strings("/optional_permissions"));
    all.any(|name| name.contains("://") || matches!(name, "<all_urls>" | "activeTab"))
}
