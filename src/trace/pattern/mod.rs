//! Breach patterns: for each breach, the system calls that made a file hold the private data.

mod library;
mod owner;
mod shape;
mod slice;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::library::Library;
use self::owner::Owners;
use self::slice::{Identified, Slice};
use super::Breach;
use super::calls::{Recording, Time, is_extensions};
use super::observe::Write;
use super::run::Record;
use crate::finding::{Attribution, Category, Diagram, Pattern, Place, Status, Store, SystemCalls};

/// The probe's clock counts milliseconds, and Firefox rounds them at random.
const CLOCK_ERROR: Time = 2_000;

/// What the system calls of a run showed.
#[derive(Clone, Debug)]
pub(crate) struct Patterns {
    pub(crate) occurrences: Vec<Occurrence>,
    pub(crate) system_calls: SystemCalls,
}

/// A pattern, as one call of the extension's made it.
#[derive(Clone, Debug)]
pub(crate) struct Occurrence {
    pub(crate) site: Option<Place>,
    /// The store that was called, whose data may have gone on to another's files.
    pub(crate) store: Store,
    /// Whether the value that was stored looks encrypted, compressed or encoded.
    pub(crate) is_opaque: bool,
    /// Without its sites.
    pub(crate) pattern: Pattern,
}

struct Finder<'r> {
    record: &'r Record,
    recording: &'r Recording,
    library: &'r Library,
    owners: Owners<'r>,
    occurrences: Vec<Occurrence>,
}

/// `breaches` must be without those that a control run put down to the browser.
pub(super) fn find(
    record: &mut Record,
    breaches: &[Breach],
    library: &Library,
) -> Option<Patterns> {
    let calls = &mut record.disk.recording.as_mut().ok()?.as_mut()?.calls;
    let own = breaches.iter().filter(|it| matches!(it.store, Store::OwnFiles | Store::Database));
    let files = own.flat_map(|breach| &breach.evidence).map(|evidence| &evidence.found_in);
    BTreeSet::from_iter(files).into_iter().for_each(|file| calls.adopt(file));

    let recording = record.disk.recording.as_ref().ok()?.as_ref()?;
    let mut owners = Owners::new(&recording.calls);
    owners.attribute_by_time(record.calls.writes().map(|it| (it.store, earliest(it.time))));

    let mut finder = Finder { record, recording, library, owners, occurrences: Vec::new() };
    breaches.iter().for_each(|breach| finder.explain(breach));
    finder.recognise_unreadable(breaches);
    Some(Patterns { system_calls: finder.owners.statistics(), occurrences: finder.occurrences })
}

impl Finder<'_> {
    fn explain(&mut self, breach: &Breach) {
        let Breach { site, store, evidence, .. } = breach;
        let occurrence =
            |pattern| Occurrence { site: site.clone(), store: *store, is_opaque: false, pattern };
        if *store == Store::Memory {
            return self.occurrences.push(occurrence(in_memory(site.is_some())));
        }
        let is_cause = |write: &&Write| {
            (write.site(), write.store) == (site.as_ref(), *store)
                && (write.has_private_marker() || (breach.is_by_twin() && write.follows_private))
        };
        let called = self.record.calls.writes().filter(is_cause).map(|it| earliest(it.time)).min();
        let since = called.unwrap_or(self.recording.session.start);

        let mut files = BTreeSet::from_iter(evidence.iter().map(|it| it.found_in.as_str()));
        // The probe saw the marker go in, and the disk does not show it: it is encrypted or replaced.
        if files.remove(&*store.to_string()) && files.is_empty() {
            files.extend(self.owners.first_write(*store, since).map(|(file, _)| file));
        }
        for file in files {
            let attribution =
                if called.is_some() { Attribution::Probe } else { Attribution::Control };
            let pattern = self.pattern(file, *store, since, attribution);
            self.occurrences.extend(pattern.map(occurrence));
        }
    }

    /// Calls that were made for a private window, never once with a marker, and are no breach.
    fn recognise_unreadable(&mut self, breaches: &[Breach]) {
        let (unmarked, marked): (Vec<_>, Vec<_>) =
            self.record.calls.writes().partition(|write| write.markers.is_empty());
        let mut readable: BTreeSet<_> = marked.iter().map(|it| (it.site(), it.store)).collect();
        readable.extend(breaches.iter().map(|it| (it.site.as_ref(), it.store)));
        let mut calls = BTreeMap::new();
        for write in unmarked.into_iter().filter(|it| it.is_for_private && it.site().is_some()) {
            let first = (earliest(write.time), false);
            calls.entry((write.site(), write.store)).or_insert(first).1 |= write.is_opaque;
        }
        calls.retain(|call, _| !readable.contains(call));
        for ((site, store), (since, is_opaque)) in calls {
            let Some((file, _)) = self.owners.first_write(store, since) else { continue };
            let pattern = self.pattern(file, store, since, Attribution::Probe);
            if let Some(pattern) = pattern.filter(|pattern| pattern.name.is_some()) {
                let pattern = Pattern { status: Status::Suspected, ..pattern };
                self.occurrences.push(Occurrence {
                    site: site.cloned(),
                    store,
                    is_opaque,
                    pattern,
                });
            }
        }
    }

    /// `attribution` holds unless the file's path shows whose it is.
    fn pattern(
        &mut self,
        file: &str,
        store: Store,
        since: Time,
        attribution: Attribution,
    ) -> Option<Pattern> {
        let slice = Slice::of(self.recording, file, since)?;
        if attribution == Attribution::Control {
            self.owners.attribute(&slice.own);
        }
        let Identified { id, name, graph } = slice.identify(self.library);
        let held = Store::in_file(file);
        Some(Pattern {
            id,
            name,
            category: slice.category(),
            status: Status::Confirmed,
            store: if held.contains(&store) { store } else { held[0] },
            sites: BTreeSet::new(),
            files: [file.to_owned()].into(),
            attributed_by: Some(if is_extensions(file) { Attribution::Path } else { attribution }),
            graph,
        })
    }
}

/// Only memory that the browser keeps for an extension is reached through a call.
fn in_memory(is_browsers: bool) -> Pattern {
    let name = if is_browsers { "memory of the browser" } else { "memory of a script" };
    Pattern {
        id: shape::short_hash(name),
        name: Some(name.to_owned()),
        category: Category::Memory,
        status: Status::Confirmed,
        store: Store::Memory,
        sites: BTreeSet::new(),
        files: BTreeSet::new(),
        attributed_by: None,
        graph: Diagram::default(),
    }
}

fn earliest(probed: Time) -> Time {
    probed.saturating_sub(CLOCK_ERROR)
}

#[cfg(test)]
mod tests;
