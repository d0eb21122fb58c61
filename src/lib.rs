//! Finds where a browser extension keeps data from private windows, rewrites it so that it no
//! longer does, and proves that in a real browser.
//!
//! Each job takes the path of an XPI, ZIP, CRX or folder, and [`Options`]:
//!
//! - [`check`] analyses the code, and starts no browser.
//! - [`trace()`] runs the extension, and confirms what it keeps.
//! - [`fix`] repairs it, and verifies the repair.
//! - [`verify`] holds any patch to the same test.
//! - [`network()`] finds what it sends, and to whom.
//! - [`anonymize()`] reproduces a fault without the private input that led to it.
//!
//! [`why`] explains what `check` has made of one line. [`doctor`] tells which of the things that they use are installed.
//!
//! ```no_run
//! use incognify::{Format, Options};
//!
//! let fix = incognify::fix("extension.xpi", &Options::default())?;
//! fix.write("fixed.xpi")?;
//! print!("{}", incognify::render([fix.report()], Format::Text));
//! # Ok::<(), incognify::Error>(())
//! ```

mod anonymize;
mod browser;
mod error;
mod explore;
mod finding;
mod flow;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod ignore;
mod network;
mod package;
mod pipeline;
mod platform;
mod repair;
mod report;
#[doc(hidden)]
pub mod schema;
mod script;
mod symbolic;
mod trace;

pub use crate::anonymize::{Paths, Reproduction};
pub use crate::error::{Error, ErrorKind};
pub use crate::finding::{Category, Finding, Outcome, Rule, Status};
pub use crate::network::{Captures, Leak, Traffic};
pub use crate::package::Limits;
pub use crate::pipeline::{
    FailOn, Fix, Options, Report, Verdict, check, fix, interrupt, trace, verify, why,
    write_baseline,
};
pub use crate::pipeline::{
    Prerequisite, anonymize, compare_captures, doctor, export_paths, network,
};
pub use crate::platform::{Browser, Trigger};
pub use crate::repair::Strategy;
pub use crate::report::{Format, printable, render};
