//! The object encoding: a short code for each file, the same whichever extension, profile or run it
//! belongs to, so that graphs can be compared.

use std::fmt;

use serde::Deserialize;

use crate::finding::Store;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Object {
    pub(crate) code: Code,
    pub(crate) part: Part,
}

/// A class of files and a row in it, written `1.4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Code(u8, u8);

/// What a file is to its store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Part {
    File,
    /// A file that is renamed later.
    Temporary,
    /// SQLite's write-ahead log.
    Wal,
    /// LevelDB's log.
    Log,
    /// One of LevelDB's sorted tables.
    Table,
    /// Locks, indexes, journals and the like, through which no new data passes.
    Bookkeeping,
}

const REST_OF_EXTENSIONS_FOLDER: Code = Code(1, 7);
const BROWSERS_OWN: Code = Code(3, 1);

impl Object {
    pub(super) fn of(file: &str) -> Self {
        Self { code: Code::of(file), part: Part::of(file) }
    }
}

impl Code {
    /// No path shows that a file is one of these.
    pub(super) const ADD_ONS_FILES: Self = Self(1, 9);

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let all = Store::all().iter().filter_map(|store| Self::of_store(*store));
        all.chain([REST_OF_EXTENSIONS_FOLDER, BROWSERS_OWN]).find(|code| code.to_string() == text)
    }

    pub(crate) fn is_extension_storage(self) -> bool {
        self.0 == 1
    }

    pub(crate) fn is_browsers_own(self) -> bool {
        self == BROWSERS_OWN
    }

    /// The store that its files mainly hold.
    pub(crate) fn store(self) -> Store {
        let mut all = Store::all().iter().copied();
        all.find(|store| Self::of_store(*store) == Some(self)).unwrap_or(Store::Profile)
    }

    fn of_store(store: Store) -> Option<Self> {
        store.row().code.map(|(class, number)| Self(class, number))
    }

    fn of(file: &str) -> Self {
        /// One file or folder for all origins, or one whose name does not say whose it is.
        const SHARED: [&str; 6] = [
            "storage-sync",
            "Local Storage",
            "LocalStorage",
            "CacheStorage",
            "File System",
            "WebStorage",
        ];
        let store = Store::in_file(file)[0];
        let is_shared = || SHARED.iter().any(|part| file.contains(part));
        match Self::of_store(store) {
            Some(code) if !code.is_extension_storage() || is_extensions(file) || is_shared() => {
                code
            }
            None if is_extensions(file) => REST_OF_EXTENSIONS_FOLDER,
            _ => BROWSERS_OWN,
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

impl Part {
    fn of(file: &str) -> Self {
        const STARTS: [&str; 9] = [
            "LOG",
            "LOCK",
            "CURRENT",
            "MANIFEST-",
            ".metadata",
            ".padding",
            "usage",
            "index",
            "temp-index",
        ];
        const ENDS: [&str; 5] = ["-journal", "-shm", ".dbtmp", "the-real-index", ".marker"];
        let name = file.rsplit('/').next().unwrap_or(file);
        let is_numbered = |stem: &str| stem.bytes().all(|digit| digit.is_ascii_digit());
        match name.split_once('.') {
            Some((stem, "log")) if is_numbered(stem) => Self::Log,
            Some((stem, "ldb" | "sst")) if is_numbered(stem) => Self::Table,
            _ if name.ends_with("-wal") => Self::Wal,
            _ if STARTS.iter().any(|start| name.starts_with(start)) => Self::Bookkeeping,
            _ if ENDS.iter().any(|end| name.ends_with(end)) => Self::Bookkeeping,
            _ => Self::File,
        }
    }
}

/// Whether the path alone shows that a file is an extension's. A run has no other that stores.
pub(crate) fn is_extensions(file: &str) -> bool {
    const MARKS: [&str; 8] = [
        "moz-extension+++",
        // Also where legacy add-ons were advised to keep their files, without the `browser-`.
        "extension-data/",
        "jetpack/",
        "extension-dnr/",
        "chrome-extension_",
        "Local Extension Settings/",
        "Sync Extension Settings/",
        "DNR Extension Rules/",
    ];
    MARKS.iter().any(|mark| file.contains(mark))
}

/// The database that a file is part of, named as a search of the profile names it; or the file.
pub(crate) fn holder(file: &str) -> &str {
    match Part::of(file) {
        Part::Log | Part::Table => file.rsplit_once('/').map_or(file, |(folder, _)| folder),
        _ => database_of(file).unwrap_or(file),
    }
}

/// SQLite names a database's other files after it.
pub(super) fn database_of(file: &str) -> Option<&str> {
    ["-wal", "-journal", "-shm"].iter().find_map(|ending| file.strip_suffix(ending))
}
