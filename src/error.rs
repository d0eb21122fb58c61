//! The one error type. It names the file, the cause and, where there is one, the next step.

use std::path::Path;
use std::{fmt, io};

/// Why a job could not be done. Nothing has been written when one is returned.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    /// Whether a browser that works would not start the extension.
    pub(crate) is_refusal: bool,
}

/// The part of a job that an [`Error`] came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// The input is not a package that a browser would load.
    Package,
    /// A scenario, plan or configuration file is malformed, or does not fit the package.
    Settings,
    /// The browser that the job needs is not installed.
    NoBrowser,
    /// A browser run failed, or proved nothing.
    Browser,
    /// A repair could not be applied.
    Repair,
    /// The job, or its browser, was ended from outside.
    Interrupted,
}

impl Error {
    /// The part of the job that failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What to try next.
    pub fn next_step(&self) -> Option<&str> {
        self.help.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: shortened(message.into()), help: None, is_refusal: false }
    }

    /// `verb` completes "cannot … `path`".
    pub(crate) fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Refuses a stored file that a later release wrote.
    pub(crate) fn unless_readable(version: impl Into<i128>, latest: u32) -> Result<(), Self> {
        let version = version.into();
        if version <= latest.into() {
            return Ok(());
        }
        let message = format!("it has version {version}, and this release reads {latest}");
        Err(Self::new(ErrorKind::Settings, message).help("upgrade incognify"))
    }

    pub(crate) fn refusal(message: String) -> Self {
        Self { is_refusal: true, ..Self::new(ErrorKind::Browser, message) }
    }

    pub(crate) fn help(self, next_step: impl Into<String>) -> Self {
        Self { help: Some(next_step.into()), ..self }
    }

    /// Names the file in an error from a layer that sees only its bytes.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self { message: format!("{}: {}", path.display(), self.message), ..self }
    }
}

/// A parser's message quotes the line at fault, however long that is.
fn shortened(message: String) -> String {
    const HALF: usize = 300;
    let shorten = |line: &str| match line.len() {
        length if length <= 2 * HALF => line.to_owned(),
        length => {
            let (head, tail) =
                (line.floor_char_boundary(HALF), line.ceil_char_boundary(length - HALF));
            format!("{}…{}", &line[..head], &line[tail..])
        }
    };
    message.split_inclusive('\n').map(shorten).collect()
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
