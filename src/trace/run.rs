//! One run of a scenario, from the probe build to the browser's end.

use std::time::Instant;

use super::observe::{Calls, Coverage, Disk, Experience, Log, Memory};
use super::play::{Observer, Player};
use super::probe::{Build, Subject};
use super::{Progress, Settings, Variant};
use crate::Error;
use crate::browser::Search;

/// The raw facts of a run with every observer, before anything is concluded from them.
pub(super) struct Record {
    pub(super) calls: Calls,
    pub(super) coverage: Coverage,
    pub(super) disk: Disk,
    pub(super) memory: Memory,
    pub(super) experience: Experience,
    pub(super) log: Log,
    pub(super) notes: Vec<String>,
    pub(super) browser_version: String,
}

impl Record {
    pub(super) fn of(
        subject: &Subject,
        settings: &Settings,
        progress: Progress,
    ) -> Result<Self, Error> {
        let kept = (Disk::new(settings.patterns.is_some()), Memory::default());
        let observers = ((Calls::default(), Coverage::default()), (kept, Default::default()));
        play_then(subject, settings, Variant::AS_GIVEN, observers, progress, |mut player| {
            progress("searching the profile");
            player.end()?;
            let ((calls, coverage), ((disk, memory), (experience, log))) = player.observer;
            let (notes, browser_version) = (player.notes, player.scene.browser.version().into());
            Ok(Self { calls, coverage, disk, memory, experience, log, notes, browser_version })
        })
    }
}

/// For observers that need no disk, so the browser is not waited for.
pub(super) fn play<O: Observer>(
    subject: &Subject,
    settings: &Settings,
    variant: Variant,
    observer: O,
    progress: Progress,
) -> Result<O, Error> {
    play_then(subject, settings, variant, observer, progress, |player| Ok(player.observer))
}

fn play_then<O: Observer, T>(
    subject: &Subject,
    settings: &Settings,
    variant: Variant,
    observer: O,
    progress: Progress,
    finish: impl FnOnce(Player<O>) -> Result<T, Error>,
) -> Result<T, Error> {
    let (mut settings, mut markers) = (settings.clone(), settings.scenario.markers(settings.seed));
    if variant.has_other_input {
        (settings.scenario, markers) =
            (settings.scenario.elsewhere(), markers.with_other_private_words());
    }
    let search = Search::new(&markers, settings.scenario.addresses(&markers));
    let build = Build::probed(subject, settings.browser, &search)?;
    progress(&format!("starting {}", settings.browser));
    let start = Instant::now();
    let mut player = Player::start(&build, &settings, (&markers, &search), observer)?;
    player.variant = variant;
    let ready = start.elapsed();
    player.play(progress)?;
    let played = start.elapsed();
    let result = finish(player);
    let (browser, phases, ended) =
        (settings.browser, settings.scenario.phases.len(), start.elapsed());
    tracing::info!(
        "{browser} played {phases} phases {variant}: ready after {ready:.1?}, played after {played:.1?}, ended after {ended:.1?}"
    );
    result
}
