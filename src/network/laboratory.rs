//! Makes the runs of one test, each from a clean profile.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::flow::{hash, is_letter};
use super::inputs::{self, Inputs};
use super::known::Hit;
use super::recording::Recording;
use super::{Setup, own, sighting};
use crate::Error;
use crate::browser::{Marker, Scenario};
use crate::package::{Package, path};
use crate::trace::{self, Settings, Watched};

/// Plays the scenario once. The text says what the run is for.
pub(super) type Play<'a> = Box<dyn FnMut(&Inputs, &str) -> Result<Watched, Error> + 'a>;

pub(super) struct Laboratory<'a> {
    pub(super) scenario: &'a Scenario,
    /// Those of the first run.
    pub(super) inputs: Inputs,
    pub(super) runs: usize,
    pub(super) notes: BTreeSet<String>,
    pub(super) is_incomplete: bool,
    package: &'a Package,
    play: Play<'a>,
    constants: OnceCell<FxHashSet<u64>>,
}

pub(super) struct Run {
    pub(super) recording: Recording,
    pub(super) watched: Watched,
}

impl<'a> Laboratory<'a> {
    pub(super) fn in_browser(package: &'a Package, setup: &'a Setup<'a>) -> Self {
        let Setup { settings, answers, progress } = setup;
        let play = move |inputs: &Inputs, purpose: &str| {
            progress(purpose);
            let settings = Settings { system: Some(inputs.system.clone()), ..settings.clone() };
            trace::watch(package, &settings, &inputs.markers, answers)
        };
        Self::new(package, &settings.scenario, settings.seed, Box::new(play))
    }

    pub(super) fn new(
        package: &'a Package,
        scenario: &'a Scenario,
        seed: u64,
        play: Play<'a>,
    ) -> Self {
        Self {
            scenario,
            inputs: Inputs::first(scenario.markers(seed)),
            runs: 0,
            notes: BTreeSet::new(),
            is_incomplete: false,
            package,
            play,
            constants: OnceCell::new(),
        }
    }

    pub(super) fn run(&mut self, inputs: &Inputs, purpose: &str) -> Result<Run, Error> {
        self.runs += 1;
        let watched = (self.play)(inputs, &format!("Run {}, {purpose}", self.runs))?;
        self.notes.extend(watched.notes.iter().cloned());
        self.is_incomplete |= watched.is_incomplete;
        let flows = own::flows(&watched, self.scenario, &inputs.markers);
        Ok(Run { recording: Recording::new(flows), watched })
    }

    /// The markers in a run with the first inputs, in any form that has a name.
    pub(super) fn markers_in(&self, run: &Run) -> Vec<(Marker, Hit)> {
        let markers = &self.inputs.markers;
        let names: Vec<_> = markers.iter().map(|(marker, _)| marker).collect();
        let mut hits = inputs::known_markers(self.scenario, markers).hits(&run.recording);
        hits.extend(sighting::fragments(&run.recording, markers));
        hits.into_iter().map(|hit| (names[hit.value], hit)).collect()
    }

    /// Whether the extension's own code or data has this word.
    pub(super) fn is_constant(&self, word: &[u8]) -> bool {
        let read = || {
            let files =
                self.package.paths().filter(|it| path::has_extension(it, &["js", "mjs", "json"]));
            let texts =
                files.filter_map(|file| self.package.get(file)).chain([&b"true false null"[..]]);
            texts.flat_map(|text| text.split(|&byte| !is_letter(byte))).map(hash).collect()
        };
        self.constants.get_or_init(read).contains(&hash(word))
    }
}
