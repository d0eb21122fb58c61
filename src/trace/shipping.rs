//! A short run of a package as it will ship. The probe loads before the extension's code and
//! stands between it and the browser, so it can hide a fault.

use super::observe::Log;
use super::play::Player;
use super::probe::Build;
use super::{Observation, Progress, Settings, compare};
use crate::browser::{Action, Markers, Mode, Search, Step};
use crate::package::Package;
use crate::{Error, ErrorKind};

/// What such a run showed.
pub(crate) struct Shipped(Result<Log, Error>);

impl Shipped {
    /// Visits the first page of each kind of window. The error is one that is not the package's.
    pub(crate) fn play(
        package: &Package,
        settings: &Settings,
        progress: Progress,
    ) -> Result<Self, Error> {
        progress("starting it with no probe");
        let markers = settings.scenario.markers(settings.seed);
        let (build, search) = (Build::bare(package), Search::new(&Markers::new(0, []), []));
        let play = || {
            let mut player = Player::start(&build, settings, (&markers, &search), Log::default())?;
            for mode in [Mode::Normal, Mode::Private] {
                let phases = settings.scenario.phases.iter().enumerate();
                let mut visits =
                    phases.filter(|(_, it)| it.window == mode).filter_map(|(at, it)| {
                        Some((at, it.steps.iter().find_map(Step::url)?.to_owned()))
                    });
                if let Some((phase, url)) = visits.next() {
                    player.act(&Action::Enter(phase, mode))?;
                    player.act(&Action::Step(mode, Step::Visit { url }))?;
                }
            }
            Ok(player.observer)
        };
        match play() {
            Err::<_, Error>(error) if error.kind() != ErrorKind::Browser => Err(error),
            result => Ok(Self(result)),
        }
    }

    /// What is wrong with this run of `patched`, as sentences. Whatever the original's probed run
    /// does not account for is looked at again, with no probe in either.
    pub(crate) fn faults(
        &self,
        (original, seen): (&Package, &Observation),
        patched: &Package,
        settings: &Settings,
        progress: Progress,
    ) -> Result<Vec<String>, Error> {
        let known = &seen.samples[0].log;
        if self.0.as_ref().is_ok_and(|log| compare::new_errors(&[known], &[log]).is_empty()) {
            return Ok(Vec::new());
        }
        let play = |package| Self::play(package, settings, progress).map(|it| it.0);
        let (before, again) = rayon::join(|| play(original), || play(patched));
        let faults = match (before?, &self.0, again?) {
            (Ok(before), Ok(first), Ok(again)) => {
                let errors = compare::new_errors(&[known, &before], &[first, &again]).into_iter();
                errors.map(|error| format!("the extension raises a new error: {error}")).collect()
            }
            (Ok(_), Err(_), Err(error)) => vec![error.to_string()],
            _ => Vec::new(),
        };
        Ok(faults
            .into_iter()
            .map(|fault| format!("as it will ship, with no probe, {fault}"))
            .collect())
    }
}
