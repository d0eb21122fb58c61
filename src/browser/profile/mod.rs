//! Searches everything that a browser wrote for markers.
//!
//! Files are recognised by their content, not by where they lie, so a store that moves or that we
//! have never heard of is still searched. The browser may be writing while we read: a decoder
//! takes what it can from a damaged file and never fails.

mod compression;
#[cfg(any(fuzzing, test))]
pub(crate) mod fuzzing;
mod leveldb;
mod sqlite;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::firefox::is_compiled_code;
use super::{Match, Search, Workspace};

/// A marker in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sighting {
    /// Relative to the profile, with forward slashes; `~/…` for the rest of the home folder.
    pub(crate) file: String,
    pub(crate) found: Match,
    pub(crate) liveness: Liveness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Liveness {
    /// Deleted or overwritten, but still in a log or a free page.
    Residue,
    /// The browser would read it back.
    Live,
}

pub(crate) fn search_profile(workspace: &Workspace, search: &Search) -> Vec<Sighting> {
    let (home, profile) = (workspace.home(), workspace.profile());
    let mut sightings = Vec::new();
    for entry in WalkDir::new(&home).sort_by_file_name().into_iter().flatten() {
        let path = entry.path();
        let mut finds = Finds { search, best: BTreeMap::new() };
        finds.look(entry.file_name().as_encoded_bytes(), Liveness::Live);
        if entry.file_type().is_file() {
            search_file(path, &workspace.scratch(), &mut finds);
        } else if entry.file_type().is_dir() && leveldb::is_database(path) {
            leveldb::read(path, &mut |bytes, liveness| finds.look(bytes, liveness));
        }

        let in_home = || Path::new("~").join(path.strip_prefix(&home).unwrap_or(path));
        let file = path.strip_prefix(&profile).map_or_else(|_| in_home(), Path::to_owned);
        let file = file.to_string_lossy().replace('\\', "/");
        let best = finds.best.into_iter();
        sightings.extend(best.map(|(found, liveness)| Sighting {
            file: file.clone(),
            found,
            liveness,
        }));
    }
    sightings
}

/// What one file holds. A marker that is both live and residue counts as live.
struct Finds<'a> {
    search: &'a Search,
    best: BTreeMap<Match, Liveness>,
}

impl Finds<'_> {
    fn look(&mut self, bytes: &[u8], liveness: Liveness) {
        let unpacked = compression::unpack(bytes).unwrap_or_default();
        for found in self.search.find(bytes).chain(self.search.find(&unpacked)) {
            let best = self.best.entry(found).or_insert(liveness);
            *best = liveness.max(*best);
        }
    }
}

fn search_file(path: &Path, scratch: &Path, finds: &mut Finds) {
    // These are searched together with the database that they belong to.
    if sqlite::is_companion(path) || leveldb::is_part(path) {
        return;
    }
    let Some(Ok(bytes)) = (!is_compiled_code(path)).then(|| fs::read(path)) else { return };
    let Some(database) = sqlite::Database::new(path, &bytes) else {
        return finds.look(&bytes, Liveness::Live);
    };
    database.read_everything(&mut |bytes| finds.look(bytes, Liveness::Residue));
    if !finds.best.is_empty() {
        database.read_live(scratch, &mut |bytes| finds.look(bytes, Liveness::Live));
    }
}

#[cfg(test)]
mod tests;
