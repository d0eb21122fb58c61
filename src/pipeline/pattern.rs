//! Ties the patterns of a run to the findings, and reads and extends users' libraries of them.

use std::fs::{self, File};
use std::path::Path;

use super::{Examination, Options, Report};
use crate::Error;
use crate::finding::{Category, Finding, Note, Pattern, Site, Status, Store};
use crate::package::disk;
use crate::trace::{Breach, Library, Occurrence};

/// `None` if no system calls are to be recorded.
pub(super) fn library(options: &Options) -> Result<Option<Library>, Error> {
    let mut library = Library::built_in();
    for path in &options.pattern_libraries {
        library
            .extend(Library::parse(&disk::read_text(path)?).map_err(|error| error.in_file(path))?);
    }
    Ok((!options.no_patterns).then_some(library))
}

impl Report {
    /// Adds the breach patterns to a library, for [`Options::pattern_libraries`] to read. One that
    /// the library has is not added again, and what is in the file stays as it is.
    pub fn save_patterns(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        // Runs in parallel may share a library. The file is replaced, so its folder is what is locked.
        let folder = path.parent().map_or_else(Default::default, |it| Path::new(".").join(it));
        let _lock = fs::create_dir_all(&folder)
            .and_then(|()| File::open(&folder))
            .inspect(|it| drop(it.lock()));
        let mut text = if path.exists() { disk::read_text(path)? } else { Library::empty_text() };
        let mut library = Library::parse(&text).map_err(|error| error.in_file(path))?;
        text.extend(self.patterns.iter().filter_map(|pattern| library.learn(pattern)));
        // A library that lists its patterns inline cannot be appended to.
        Library::parse(&text).map_err(|error| error.in_file(path))?;
        disk::write_file(path, text.as_bytes())
    }
}

impl Examination {
    /// Call this when the run's breaches have become findings.
    pub(super) fn take_patterns(&mut self, occurrences: &[Occurrence]) {
        for occurrence in occurrences {
            let Occurrence { site, store, is_opaque, pattern } = occurrence;
            let mut index = match site {
                Some(site) => self.finding_at(site, *store),
                None => self.finding_without_site(*store),
            };
            match index.map(|index| &self.findings[index]) {
                // Memory is no breach of its own where the data goes on to the disk.
                Some(finding) if *store == Store::Memory && finding.store != *store => continue,
                // Such as the `caches.open` in front of a `put` whose markers were found.
                Some(finding)
                    if (finding.status, pattern.status)
                        == (Status::Confirmed, Status::Suspected) =>
                {
                    continue;
                }
                Some(_) => {}
                None if *is_opaque => index = self.suspect(occurrence),
                None => continue,
            }
            let finding = index.map(|index| &mut self.findings[index]);
            let place = finding.as_ref().map(|it| it.sink.place.clone()).or_else(|| site.clone());
            let id = finding.map(|finding| finding.take_pattern(pattern));
            let place = place.filter(|place| place.file != crate::package::MANIFEST);
            let sites = place.map(|place| Site { place, finding: id }).into_iter().collect();
            self.add_pattern(Pattern { sites, ..pattern.clone() });
        }
    }

    /// An unreadable value that the analysis has no path to. Where it has seen all the code, the
    /// value is more likely a key or an id than private data, and gets only a note.
    fn suspect(&mut self, Occurrence { site, store, pattern, .. }: &Occurrence) -> Option<usize> {
        let breach = Breach::new(site.clone(), *store, Vec::new());
        let message = format!(
            "a value that cannot be read is written to {} while a private window is in use",
            store.description()
        );
        let finding = Finding { message, ..self.unforeseen(&breach) };
        if self.not_analysed.is_empty() {
            let message =
                format!("{}, in the way of the pattern `{}`", finding.message, pattern.title());
            let note = Note { location: Some(finding.sink), message };
            self.notes.retain(|earlier| *earlier != note);
            self.notes.push(note);
            return None;
        }
        self.findings.push(finding);
        Some(self.findings.len() - 1)
    }

    fn add_pattern(&mut self, pattern: Pattern) {
        let Some(same) = self.patterns.iter_mut().find(|other| other.id == pattern.id) else {
            return self.patterns.push(pattern);
        };
        same.sites.extend(pattern.sites);
        same.files.extend(pattern.files);
        if pattern.status == Status::Confirmed {
            same.status = Status::Confirmed;
        }
    }
}

impl Finding {
    /// Gives the finding's id.
    fn take_pattern(&mut self, pattern: &Pattern) -> String {
        if matches!(pattern.category, Category::Moved | Category::Renamed) {
            self.category = pattern.category;
        }
        if !self.patterns.contains(&pattern.id) {
            self.patterns.push(pattern.id.clone());
        }
        self.id.clone()
    }
}
