//! A manifest that serves both browsers is analysed for both. Each loads its own background, and
//! keeps other things.

use super::Examination;
use crate::Error;
use crate::finding::{Finding, Note};
use crate::repair::session;

impl Examination {
    /// Of the two, it goes on with the one that has a finding, so that a run can confirm that.
    pub(super) fn in_the_telling_browser(self) -> Result<Self, Error> {
        let Some(mut other) = self.for_other_browser()? else { return Ok(self) };
        other.input.clone_from(&self.input);
        Ok(match self.findings.is_empty() && !other.findings.is_empty() {
            true => other.with_what_differs_in(self),
            false => self.with_what_differs_in(other),
        })
    }

    pub(super) fn with_other_browser(self) -> Result<Self, Error> {
        Ok(match self.for_other_browser()? {
            Some(other) => self.with_what_differs_in(other),
            None => self,
        })
    }

    /// A package with a session repair is for one browser.
    fn for_other_browser(&self) -> Result<Option<Self>, Error> {
        let mut others = self.browser.others_served_by(self.package.manifest());
        let other = others.next().filter(|_| session::declared_options(&self.package).is_none());
        let examine =
            |it| Self::of(self.package.clone(), it, self.ignores.clone(), self.analysis.sinks);
        other.map(examine).transpose()
    }

    fn with_what_differs_in(mut self, other: Self) -> Self {
        let there = |message: &str| format!("in {}, {message}", other.browser);
        let is_known = |it: &Finding| {
            let mut own = self.findings.iter().chain(&self.accepted);
            own.any(|own| own.file() == it.file() && own.sink.span == it.sink.span)
        };
        let new = other.findings.iter().filter(|it| !is_known(it));
        let new =
            Vec::from_iter(new.map(|it| Finding { message: there(&it.message), ..it.clone() }));
        self.elsewhere = Some(new);
        for Note { location, message } in &other.not_analysed {
            if !self.not_analysed.iter().any(|it| it.message == *message) {
                self.not_analysed
                    .push(Note { location: location.clone(), message: there(message) });
            }
        }
        self
    }

    /// For a repair that serves this browser alone, the other's findings are only notes.
    pub(super) fn leave_other_browser(&mut self) {
        let note = |it: Finding| Note { location: Some(it.sink), message: it.message };
        self.notes.extend(self.elsewhere.take().into_iter().flatten().map(note));
    }
}
