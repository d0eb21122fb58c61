//! The runtime of the session repair, in real browsers.

mod cost;
mod endings;
mod menus;
mod overlay;
mod platform_tests;
mod profile;
mod run;
mod sides;
mod sinks;

pub(super) use self::run::Run;
