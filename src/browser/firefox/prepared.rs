//! The part of a profile that Firefox prepares at its first start: its own scripts, compiled. With
//! a copy from an earlier run it starts in well under two thirds of the time.
//!
//! Nothing depends on the copy, so whatever fails here only costs that time.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use sha2::{Digest, Sha256};

/// Firefox throws the others away unless this one names its own build.
const STAMP: &str = "compatibility.ini";
const FOLDER: &str = "startupCache";

/// Where the copy for one Firefox is kept.
pub(crate) struct Prepared(PathBuf);

impl Prepared {
    /// `None` for a user who has no folder for caches.
    pub(crate) fn of(program: &Path) -> Option<Self> {
        let home = || Some(env::home_dir()?.join(".cache"));
        let caches = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home)?;
        let mut hash = Sha256::new_with_prefix(program.as_os_str().as_encoded_bytes());
        // The agent is compiled with the rest.
        super::AGENT.iter().for_each(|(_, source)| hash.update(source));
        let name = format!("incognify/firefox-{}", hex::encode(&hash.finalize()[..8]));
        caches.is_absolute().then(|| Self(caches.join(name)))
    }

    pub(crate) fn copy_into(&self, profile: &Path) {
        let _ = copy(&self.0, profile);
    }

    /// Takes the files of a Firefox that has quit, unless those of the same build are there.
    pub(crate) fn keep_from(&self, profile: &Path) {
        let replace = || {
            let parent = self.0.parent().unwrap_or(&self.0);
            fs::create_dir_all(parent)?;
            let new = tempfile::tempdir_in(parent)?;
            copy(profile, new.path())?;
            let _ = fs::remove_dir_all(&self.0);
            fs::rename(new.path(), &self.0)
        };
        if fs::read(profile.join(STAMP)).ok() != fs::read(self.0.join(STAMP)).ok() {
            let _ = replace();
        }
    }
}

/// Whether a file holds nothing but Firefox's own scripts. Others in that folder are about
/// extensions.
pub(crate) fn is_compiled_code(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    file.parent().is_some_and(|folder| folder.ends_with(FOLDER))
        && ["scriptCache", "startupCache.", "urlCache"].iter().any(|start| name.starts_with(start))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.join(FOLDER))?;
    for entry in fs::read_dir(from.join(FOLDER))? {
        let entry = entry?;
        if is_compiled_code(&entry.path()) {
            fs::copy(entry.path(), to.join(FOLDER).join(entry.file_name()))?;
        }
    }
    // Last, so that Firefox uses none of a copy that was cut short.
    fs::copy(from.join(STAMP), to.join(STAMP)).map(drop)
}
