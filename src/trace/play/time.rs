//! Waiting without sleeping: for the extension to finish its work, and for its timers.
//!
//! The clock jumps only while the extension is waiting for nothing else, and by little, so that its
//! time-outs and expiry dates see an ordinary few minutes of browsing.

use std::thread;
use std::time::Duration;

use super::{Observer, Player};
use crate::Error;
use crate::trace::probe::Jump;

/// With no probe to ask, this is how long the extension is given to react.
const BLIND_WAIT: Duration = Duration::from_millis(60);

/// Seconds between one step and the next.
const PAUSE: u64 = 5;

/// An extension that polls is never quiet, and must not hold the run up for ever.
const MOST_ROUNDS: usize = 12;

impl<O: Observer> Player<'_, O> {
    /// Start-up is often a chain of short delays.
    pub(super) fn start_up(&mut self) -> Result<(), Error> {
        (0..3).try_for_each(|_| self.pause())
    }

    pub(super) fn pause(&mut self) -> Result<(), Error> {
        self.wait(PAUSE + u64::from(self.variant.is_slow))
    }

    pub(super) fn wait(&mut self, seconds: u64) -> Result<(), Error> {
        self.settle()?;
        self.jump(seconds, None)
    }

    /// Ends a phase: a minute passes, and what saves less often than that gets a turn too.
    pub(super) fn linger(&mut self) -> Result<(), Error> {
        self.wait(30)?;
        let spared_since = self.private_since.filter(|_| self.spares_private_timers);
        self.jump(30, Some(spared_since.unwrap_or(u64::MAX)))?;
        self.jump(PAUSE + 5 * u64::from(self.variant.is_slow), None)
    }

    /// Gives timers their turn, while no time passes.
    pub(super) fn hurry(&mut self) -> Result<(), Error> {
        self.jump(0, Some(u64::MAX))
    }

    /// Returns when a whole round has passed in which no context began any work.
    pub(super) fn settle(&mut self) -> Result<(), Error> {
        if !self.scene.build.has_probe {
            thread::sleep(BLIND_WAIT);
            return self.listen();
        }
        let typed =
            String::from_iter(self.scene.markers.fill("{typed}", self.scene.phase).chars().rev());
        // The first round can be quiet merely because an event is still on its way.
        self.command("settle", &typed)?;
        for _ in 0..MOST_ROUNDS {
            if !self.command("settle", &typed)? {
                break;
            }
        }
        self.listen()
    }

    fn jump(&mut self, seconds: u64, hurry_before: Option<u64>) -> Result<(), Error> {
        let (from, is_late) = (self.clock, self.variant.hears_late());
        let jump = Jump { from, to: from + seconds * 1000, hurry_before, is_late };
        self.clock = jump.to;
        if self.command("jump", jump)? { self.settle() } else { Ok(()) }
    }
}
