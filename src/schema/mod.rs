//! The JSON formats as types. Reports are written from them, `batch` and the portal read them, and
//! the JSON Schemas are generated from them, with these comments as descriptions.
//!
//! The formats are stable. The types are here for the binary, and are no part of the public API.

mod report;
mod traffic;

pub use self::report::{Finding, Input, Pattern, Remark, Repair, Report, compare};
pub use self::traffic::{Leak, Traffic};
pub use crate::finding::{Flow, Place, SystemCalls};
pub use crate::platform::Data;

/// Fields may be added under the same version.
pub const VERSION: u32 = 1;
