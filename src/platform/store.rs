//! The places where an extension can keep data.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::table;

/// All that is known of one store.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StoreRow {
    /// What reports, baselines and the probe call it. It never changes.
    id: &'static str,
    /// Its name as it stands in a sentence.
    name: &'static str,
    /// Parts of the paths of its files in a profile, in any browser.
    files: &'static [&'static str],
    /// How libraries of patterns name its files, which never changes either. Class 1 is storage
    /// that extensions have to themselves, and class 2 the browser's files that an API writes to.
    pub(crate) code: Option<(u8, u8)>,
    /// Whether every write is on its way to the disk. The others are kept only in some browsers or
    /// for some arguments.
    pub(crate) is_certain: bool,
    /// Why a write to it may be no breach, where reading the code cannot tell.
    excuse: Option<&'static str>,
}

const IF_ASKED_FOR: &str = "which is no breach if the user asked for it";

macro_rules! stores {
    ($($(#[$doc:meta])* $variant:ident = $row:expr,)*) => {
        /// Where data is kept. A store needs a variant here only if some code has to name it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum Store {
            $($(#[$doc])* $variant,)*
            /// One that a row of the platform table declares for itself.
            Own(&'static StoreRow),
        }

        impl Store {
            const NAMED: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn row(self) -> &'static StoreRow {
                match self {
                    $(Self::$variant => const { &$row },)*
                    Self::Own(row) => row,
                }
            }
        }
    };
}

use StoreRow as Row;

// Of stores that share a file, the likelier comes first.
stores! {
    // Firefox keeps it in the IndexedDB of a reserved container.
    StorageLocal = Row::new("storage.local", "storage.local").code(1, 1).certain()
        .files(&["^userContextId=4294967295/", "browser-extension-data/", "/Local Extension Settings/"]),
    StorageSync = Row::new("storage.sync", "storage.sync").code(1, 2).certain()
        .files(&["storage-sync", "/Sync Extension Settings/"]),
    LocalStorage = Row::new("localStorage", "localStorage").code(1, 3).certain()
        .files(&["/ls/", "/Local Storage", "/LocalStorage"]),
    IndexedDb = Row::new("IndexedDB", "IndexedDB").code(1, 4).certain().files(&["/idb/", "/IndexedDB/"]),
    CacheApi = Row::new("Cache API", "the Cache API").code(1, 5).certain().files(&["/cache/", "/CacheStorage/"]),
    /// The origin private file system.
    Files = Row::new("file system", "the file system").code(1, 6).files(&["/fs/", "/File System/", "/FileSystem/"]),
    History = Row::new("history", "the history").code(2, 1).certain()
        .files(&["places.sqlite", "favicons.sqlite", "/History", "/Favicons"]),
    Bookmarks = Row::new("bookmarks", "the bookmarks").code(2, 2).users_own()
        .files(&["places.sqlite", "favicons.sqlite", "bookmarkbackups/", "/Favicons", "Bookmarks", "/Sync Data/"]),
    Cookies = Row::new("cookies", "the cookies").code(2, 3).files(&["cookies.sqlite", "/Cookies"]),
    Downloads = Row::new("download history", "the download history").code(2, 4).excuse(IF_ASKED_FOR)
        .files(&["places.sqlite", "downloads.json", "/History", "/shared_proto_db"]),
    /// Values attached to a tab or window, and the addresses of tabs.
    SessionFile = Row::new("session file", "the session file").code(2, 5)
        .excuse("if the tab or window that it goes to is a normal one")
        .files(&["sessionstore", "/Sync Data/", "/Sessions"]),
    /// Browser and content settings, containers, shortcuts.
    Settings = Row::new("browser settings", "the browser settings").code(2, 11)
        .files(&["extension-settings.json", "containers.json", "prefs.js", "Preferences"]),
    Permissions = Row::new("permissions", "the permissions").code(2, 10).excuse(IF_ASKED_FOR)
        .files(&["extension-store-permissions/", "extension-preferences.json", "webext.sc.lz4", "Preferences"]),
    Alarms = Row::new("alarms", "the alarms").code(2, 6).files(&["/Extension State"]),
    Menus = Row::new("menus", "the menus").code(2, 7)
        .files(&["extension-store-menus/", "webext.sc.lz4", "/Extension State"]),
    DynamicRules = Row::new("dynamic rules", "the dynamic rules").code(2, 8).files(&["-dnr", "Extension Rules"]),
    RegisteredScripts = Row::new("registered scripts", "the registered scripts").code(2, 9)
        .files(&["extension-store", "webext.sc.lz4", "/Extension State", "/Extension Scripts"]),
    /// The filters of a suspended background's listeners.
    ListenerFilters = Row::new("listener filters", "the listener filters"),
    /// Notifications, the clipboard, native programs and other extensions.
    Outside = Row::new("system or another program", "the system or another program").excuse("which may keep it"),
    /// The normal profile's HTTP cache and network state.
    NetworkCache = Row::new("network cache", "the network cache").code(2, 12).files(&[
        "cache2/", "SiteSecurityServiceState", "AlternateServices", "/Cache/", "/Code Cache/",
        "/Network Persistent State", "/TransportSecurity",
    ]),
    /// A server. It counts only for those who ask.
    Network = Row::new("network", "the network"),
    // These seven are open to legacy add-ons alone.
    /// Files that it writes by itself, wherever they are.
    OwnFiles = Row::new("add-on's files", "the add-on's files").code(1, 9),
    Preferences = Row::new("preferences", "the preferences").files(&["prefs.js"]),
    Database = Row::new("SQLite database", "the SQLite database"),
    SimpleStorage = Row::new("SDK's simple storage", "the SDK's simple storage").code(1, 8)
        .files(&["/simple-storage/"]),
    /// The attributes that XUL's `persist` names.
    WindowState = Row::new("saved window state", "the saved window state").code(2, 13)
        .files(&["sessionstore", "xulstore"]),
    Logins = Row::new("saved logins", "the saved logins").code(2, 14).files(&["logins.json"]),
    FormHistory = Row::new("form history", "the form history").code(2, 15).files(&["formhistory.sqlite"]),
    /// A file of the profile that is none of the others.
    Profile = Row::new("profile", "the profile"),
    /// The background's variables, `storage.session` and session rules.
    Memory = Row::new("memory", "the memory"),
}

impl Store {
    pub(crate) fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Store>> = LazyLock::new(|| {
            let sinks = table::ROWS.iter().filter_map(|row| Some(row.keeps?.store));
            let own = sinks.filter(|store| matches!(store, Store::Own(_)));
            Store::NAMED.iter().copied().chain(own).collect()
        });
        &ALL
    }

    pub(crate) fn with_id(id: &str) -> Option<Self> {
        Self::all().iter().copied().find(|store| store.row().id == id)
    }

    /// The stores that a file of a profile may hold, the likeliest first. The longest part of its
    /// path that any store names decides.
    pub(crate) fn in_file(file: &str) -> Vec<Self> {
        let parts = Self::all().iter().flat_map(|store| store.row().files);
        match parts.filter(|part| file.contains(*part)).max_by_key(|part| part.len()) {
            Some(part) => {
                Self::all().iter().copied().filter(|it| it.row().files.contains(part)).collect()
            }
            // A legacy add-on writes files wherever it likes.
            None => vec![Self::Profile, Self::OwnFiles, Self::Database],
        }
    }

    /// Its name as it stands in a sentence.
    pub(crate) fn description(self) -> &'static str {
        self.row().name
    }

    /// Why a write to it may be no breach, where reading the code cannot tell.
    pub(crate) fn excuse(self) -> Option<&'static str> {
        self.row().excuse
    }

    /// Whether it is a list that the user keeps, as the bookmarks are.
    pub(crate) fn is_users_own(self) -> bool {
        self.row().is_certain && self.excuse() == Some(IF_ASKED_FOR)
    }

    /// Whether it belongs to an origin, and so is temporary in a private context.
    pub(crate) fn is_web_storage(self) -> bool {
        matches!(self, Self::LocalStorage | Self::IndexedDb | Self::CacheApi | Self::Files)
    }

    /// Lower is worse: what leaves the machine, then the disk, then memory.
    pub(crate) fn rank(self) -> u8 {
        match self {
            Self::StorageSync | Self::Network => 0,
            Self::Memory => 2,
            _ => 1,
        }
    }

    /// Whether a call that the analysis found to write here may write to `other`. Of
    /// `storage.sync || storage.local` it names one, and only the browser knows which it is.
    pub(crate) fn may_be(self, other: Self) -> bool {
        let is_area = |it| matches!(it, Self::StorageLocal | Self::StorageSync);
        self == other || (is_area(self) && is_area(other))
    }
}

impl StoreRow {
    pub(super) const fn new(id: &'static str, name: &'static str) -> Self {
        Self { id, name, files: &[], code: None, is_certain: false, excuse: None }
    }

    pub(super) const fn files(self, files: &'static [&'static str]) -> Self {
        Self { files, ..self }
    }

    pub(super) const fn code(self, class: u8, number: u8) -> Self {
        Self { code: Some((class, number)), ..self }
    }

    pub(super) const fn certain(self) -> Self {
        Self { is_certain: true, ..self }
    }

    pub(super) const fn users_own(self) -> Self {
        self.certain().excuse(IF_ASKED_FOR)
    }

    const fn excuse(self, excuse: &'static str) -> Self {
        Self { excuse: Some(excuse), ..self }
    }
}

/// Its id.
impl fmt::Display for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.row().id)
    }
}

impl Serialize for Store {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Store {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        Self::with_id(&id).ok_or_else(|| de::Error::custom(format!("there is no store `{id}`")))
    }
}

/// Any string, since a release may add stores.
impl JsonSchema for Store {
    fn schema_name() -> Cow<'static, str> {
        "Store".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
