//! What happens in place of the private phases, in a run that leaves them out: the user turns to
//! another program.

use super::{Observer, Period, Player};
use crate::Error;
use crate::browser::{Action, Mode, Step};

impl<O: Observer> Player<'_, O> {
    pub(super) fn is_left_out(&self, action: &Action) -> bool {
        self.variant.leaves_private_out
            && match action {
                Action::Enter(_, mode) | Action::Step(mode, _) => *mode == Mode::Private,
                Action::Leave => self.scene.period.is_private(),
                Action::EndPrivateSession => true,
            }
    }

    /// The normal window has the focus when it would have had it, and timers have their turn.
    pub(super) fn pass_over(&mut self, action: &Action) -> Result<(), Error> {
        match action {
            Action::Enter(phase, _) => {
                (self.scene.period, self.scene.has_been_private) = (Period::Private(*phase), true);
                self.leave_browser(true)?;
                self.hurry()?;
            }
            Action::Step(_, Step::LeaveWindow {}) => self.leave_browser(false)?,
            Action::Step(_, Step::SwitchWindow {}) => {
                self.leave_browser(false)?;
                self.leave_browser(true)?;
            }
            Action::Step(_, Step::Visit { .. }) | Action::Leave | Action::EndPrivateSession => {}
            Action::Step(..) => self.leave_browser(true)?,
        }
        // An extension that does not notice would credit the time to a normal page. For one that
        // does, some runs let it pass, so that what it does every few minutes falls in the same phase.
        if !(self.notices_absence && self.variant.lets_absence_pass()) {
            return Ok(());
        }
        match action {
            Action::Leave => self.linger(),
            Action::EndPrivateSession => self.wait(30),
            Action::Enter(..) | Action::Step(..) => self.pause(),
        }
    }

    pub(super) fn leave_browser(&mut self, has_left: bool) -> Result<(), Error> {
        if std::mem::replace(&mut self.has_left_browser, has_left) != has_left {
            self.notices_absence |= self.command("leaveBrowser", has_left)?;
            self.settle()?;
        }
        Ok(())
    }
}
