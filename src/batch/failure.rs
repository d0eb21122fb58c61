//! Why a package has no result, or a run could not go on. Unlike the library's error, it is stored.

use std::fmt::Display;
use std::io;
use std::path::Path;

use incognify::{Error, ErrorKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub(crate) kind: Kind,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Package,
    Repair,
    Browser,
    Time,
    Memory,
    Crash,
    Io,
    Settings,
    NoBrowser,
    Killed,
}

impl Failure {
    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None }
    }

    /// For `map_err`. `verb` completes "cannot … `path`".
    pub(crate) fn io<'a, E: Display>(verb: &'a str, path: &'a Path) -> impl Fn(E) -> Self + 'a {
        move |cause| Self::new(Kind::Io, format!("cannot {verb} {}: {cause}", path.display()))
    }

    pub(crate) fn help(self, next_step: impl Into<String>) -> Self {
        Self { help: Some(next_step.into()), ..self }
    }

    /// Results are lost for want of room far more often than for any other cause.
    pub(super) fn unwritable(path: &Path) -> impl Fn(io::Error) -> Self + '_ {
        move |cause| Self::io("write", path)(cause).help(Self::RESUME)
    }

    pub(super) const RESUME: &str =
        "once there is room to write, the same command goes on from here";
}

impl Kind {
    /// Whether the package is to blame, so that another try would fail in the same way.
    pub(super) fn is_lasting(self) -> bool {
        self < Self::Io
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Package => "not a package that a browser would load",
            Self::Repair => "the repair could not be applied",
            Self::Browser => "the browser run failed",
            Self::Time => "over the time limit",
            Self::Memory => "over the memory limit",
            Self::Crash => "incognify crashed",
            Self::Io => "could not be read",
            Self::Settings => "a bad scenario or configuration",
            Self::NoBrowser => "no browser could run it",
            Self::Killed => "killed from outside",
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Package => Kind::Package,
            ErrorKind::Settings => Kind::Settings,
            ErrorKind::NoBrowser => Kind::NoBrowser,
            ErrorKind::Browser => Kind::Browser,
            ErrorKind::Repair => Kind::Repair,
            ErrorKind::Interrupted => Kind::Killed,
            _ => Kind::Io,
        };
        Self { kind, message: error.to_string(), help: error.next_step().map(str::to_owned) }
    }
}
