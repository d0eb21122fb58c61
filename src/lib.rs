//! Finds, repairs and verifies private-window leaks in browser extensions.

mod browser;
mod error;
mod finding;
mod flow;
mod package;
mod platform;
mod repair;
mod script;
mod trace;

pub use crate::error::{Error, ErrorKind};
pub use crate::platform::Browser;
