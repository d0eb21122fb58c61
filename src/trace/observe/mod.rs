//! The observers of a run. Each keeps one kind of fact, and concludes nothing from it.

mod calls;
mod coverage;
mod disk;
mod experience;
mod log;
mod memory;
mod switches;
mod traffic;

pub(super) use self::calls::{Calls, Write};
pub(crate) use self::coverage::{Coverage, Passes};
pub(super) use self::disk::Disk;
pub(super) use self::experience::{Channel, Experience};
pub(super) use self::log::Log;
pub(super) use self::memory::{Area, Holder, Memory};
pub(super) use self::traffic::Traffic;
pub(crate) use self::traffic::{Call, Watched, Written};
