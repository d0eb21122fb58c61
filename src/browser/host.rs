//! A browser's process and folder, and what to tell the user when one of them fails.

use std::process::ExitStatus;
use std::time::Duration;
use std::{env, io};

use super::Workspace;
use super::driver::Fault;
use super::process::{self, End, Limits, Process};
use crate::platform::Browser;
use crate::{Error, ErrorKind};

/// A browser's connection breaks a moment before its process is seen to end.
const DYING: Duration = Duration::from_secs(5);

const MEMORY: &str = "try again, and see that the machine has memory to spare";

/// The process comes before its folder, so that it is dropped first.
pub(super) struct Host {
    pub(super) browser: Browser,
    pub(super) limits: Limits,
    pub(super) process: Process,
    pub(super) workspace: Workspace,
}

/// A browser that is silent for a minute hangs, unless the user has asked for slow runs.
pub(super) fn limits(run: Duration, workspace: &Workspace) -> Limits {
    Limits { run, answer: (run / 5).max(Duration::from_mins(1)), folder: workspace.home() }
}

/// It is no error of the browser's kind, which would be held against the extension or its repair.
pub(crate) fn unusable_folder(cause: &io::Error) -> Error {
    Error::io("keep a browser's profile in", &env::temp_dir(), cause)
        .help("make room there, or name another folder in TMPDIR")
}

impl Host {
    pub(super) fn explain(&self, fault: Fault) -> Error {
        let is_gone = matches!(fault, Fault::Connection(_));
        let end = self.process.end(if is_gone { DYING } else { Duration::ZERO });
        if let Err(error) = self.check_end() {
            return error;
        }
        let browser = self.browser;
        let error = |message| Error::new(ErrorKind::Browser, message);
        match (&fault, end) {
            (Fault::NotInstalled(cause), _) => Error::refusal(format!("{browser} did not load the extension: {cause}"))
                .help("check manifest.json, and that the extension is made for this browser"),
            (Fault::NoPrivateAccess, _) => Error::refusal(format!("{browser} gave the extension no access to private windows, so a run would prove nothing"))
                .help("look at `incognito` in manifest.json: `not_allowed` forbids that access, and Firefox reads `split` as `not_allowed`"),
            (Fault::Connection(_), Some(End::Exited(status))) => {
                let last_words = self.workspace.last_words().map(|line| format!("; it last said: {line}"));
                error(format!("{browser} ended unexpectedly ({status}){}", last_words.unwrap_or_default()))
                    .help("try again; `incognify doctor` shows whether it starts here at all")
            }
            (Fault::Thrown(_), _) => error(format!("in {browser}, {fault}"))
                .help("that code runs in each of the extension's own contexts, and must not fail in any"),
            (Fault::Crashed, _) => error(format!("in {browser}, {fault}"))
                .help(MEMORY),
            _ => error(format!("{browser} could not be driven: {fault}"))
                .help("check the scenario's selectors, and that the browser is a current release"),
        }
    }

    /// Fails if the browser was cut short, by us or from outside.
    pub(super) fn check_end(&self) -> Result<(), Error> {
        if process::is_aborted() {
            return Err(Error::new(ErrorKind::Interrupted, "the job was interrupted"));
        }
        let (what, limit) = match self.process.end(Duration::ZERO) {
            Some(End::NoRoom) => return Err(unusable_folder(&io::ErrorKind::StorageFull.into())),
            Some(End::Exited(status)) if was_killed(status) => {
                let message = format!("{} was killed from outside, by {status}", self.browser);
                return Err(Error::new(ErrorKind::Interrupted, message).help(MEMORY));
            }
            Some(End::OutOfTime) => ("did not finish within", self.limits.run),
            Some(End::Silent) => ("gave no answer for", self.limits.answer),
            Some(End::Exited(_) | End::Killed) | None => return Ok(()),
        };
        let message = format!("{} {what} {} s, and was stopped", self.browser, limit.as_secs());
        Err(Error::new(ErrorKind::Browser, message).help(
            "look for a loop in the extension that never ends; on a slow machine, raise --timeout",
        ))
    }
}

/// As a system that is short of memory does it, or a user. That says nothing of the extension.
#[cfg(unix)]
fn was_killed(status: ExitStatus) -> bool {
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(libc::SIGKILL)
}

#[cfg(not(unix))]
fn was_killed(_status: ExitStatus) -> bool {
    false
}
