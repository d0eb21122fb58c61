//! The markers in the profile, and the system calls that put them there.

use std::collections::{BTreeMap, BTreeSet};

use crate::browser::{Action, Match, Mode, Sighting, Workspace};
use crate::finding::Store;
use crate::trace::calls::{Recorder, Recording};
use crate::trace::play::{Cue, Observer, Scene, proves_nothing};
use crate::{Error, ErrorKind};

/// An entry of the network cache has its address within so many bytes of its start or its end.
const EDGE_OF_ENTRY: usize = 16 << 10;

pub(in crate::trace) struct Disk {
    /// What was there at the end of each phase from the first private one on, and when the browser had ended.
    pub(in crate::trace) sightings: Vec<Sighting>,
    /// The start and the end of each file of the network cache that has a private marker.
    cache_entries: BTreeMap<String, String>,
    /// The error is a note.
    pub(in crate::trace) recording: Result<Option<Recording>, String>,
    /// `None` unless system calls are recorded.
    recorder: Option<Recorder>,
}

impl Disk {
    pub(in crate::trace) fn new(records_calls: bool) -> Self {
        let recorder = records_calls.then(Recorder::default);
        Self {
            sightings: Vec::new(),
            cache_entries: BTreeMap::new(),
            recording: Ok(None),
            recorder,
        }
    }

    /// Whether the file is the network cache's entry for this address.
    pub(in crate::trace) fn caches(&self, file: &str, address: &str) -> bool {
        self.cache_entries.get(file).is_some_and(|entry| entry.contains(address))
    }

    fn search(&mut self, scene: &Scene) {
        let sightings = scene.browser.search_profile(scene.search);
        let private = sightings.iter().filter(|it| it.found.is_private());
        let files = BTreeSet::from_iter(private.map(|it| &it.file));
        for file in files.into_iter().filter(|it| Store::in_file(it) == [Store::NetworkCache]) {
            let bytes = scene.browser.read_in_profile(file);
            let edge = EDGE_OF_ENTRY.min(bytes.len());
            let edges = [&bytes[..edge], &bytes[bytes.len() - edge..]].concat();
            self.cache_entries.insert(file.clone(), String::from_utf8_lossy(&edges).into());
        }
        self.sightings.extend(sightings);
    }

    fn finish(&mut self, scene: &Scene) -> Result<(), Error> {
        self.recording = self.recorder.take().map_or(Ok(None), Recorder::finish);
        self.search(scene);
        if self.sightings.iter().any(|sighting| sighting.found == Match::Control) {
            return Ok(());
        }
        let version = scene.browser.version();
        let cause =
            format!("a control marker that was stored in {version} was not found in its profile");
        Err(proves_nothing(&cause)
            .help("this browser may encrypt its profile or use a new format; try another release"))
    }
}

impl Observer for Disk {
    fn prepare(&mut self, workspace: &mut Workspace) {
        self.recorder.iter_mut().for_each(|recorder| recorder.attach(workspace));
    }

    fn notice(&mut self, cue: &Cue, scene: &mut Scene) -> Result<(), Error> {
        match (cue, &mut self.recorder) {
            (Cue::Ready, _) => plant_control(scene)?,
            (Cue::Acting(Action::Enter(_, Mode::Private)), Some(it)) => it.note_private_window(),
            (Cue::PrivateWindowsClosed, Some(recorder)) => recorder.note_end_of_session(),
            // The next phase may overwrite what this one left.
            (Cue::Acted(Action::Leave), _) if scene.has_been_private && !is_last_phase(scene) => {
                self.search(scene);
            }
            (Cue::Ended, _) => self.finish(scene)?,
            _ => {}
        }
        Ok(())
    }
}

/// Whether nothing comes after it, not even the end of a private session.
fn is_last_phase(scene: &Scene) -> bool {
    !scene.is_private_open && scene.phase + 1 == scene.settings.scenario.phases.len()
}

/// Stores the control marker the way that an extension's data is stored, before there is an
/// extension that could interfere.
fn plant_control(scene: &mut Scene) -> Result<(), Error> {
    let store = format!(
        "new Promise((resolve) => {{
            const request = indexedDB.open('control');
            request.onupgradeneeded = () => request.result.createObjectStore('control').put('{}', 1);
            request.onsuccess = () => {{ request.result.close(); resolve(true); }};
            request.onerror = () => resolve(String(request.error));
        }})",
        scene.markers.control()
    );
    let answer = scene.browser.drive(|driver| driver.evaluate_in_page(&store))?;
    if answer == true {
        return Ok(());
    }
    let message =
        format!("the browser cannot store anything for the test web's start page: {answer}");
    Err(Error::new(ErrorKind::Browser, message))
}
