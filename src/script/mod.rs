//! Finding, parsing and editing an extension's scripts.

mod edit;
pub(crate) mod html;
pub(crate) mod inject;
mod library;

pub(crate) use self::edit::{Insertion, insert_all};
pub(crate) use self::library::is_library;
