//! Finding, parsing and editing an extension's scripts.

pub(crate) mod checkpoint;
mod difference;
mod discover;
mod edit;
mod extent;
pub(crate) mod html;
pub(crate) mod inject;
pub(crate) mod legacy;
mod library;
mod listeners;
mod parse;
mod quoted;
mod references;
pub(crate) mod source_map;
mod span;

pub(crate) use self::difference::Difference;
pub(crate) use self::discover::{Body, Missing, Scripts, resolve};
pub(crate) use self::edit::{Insertion, insert_all, offset_before};
pub(crate) use self::html::Field;
pub(crate) use self::library::{author_mentions, authors_scripts, is_bundled_library, is_library};
pub(crate) use self::listeners::{Listener, listeners};
pub(crate) use self::parse::{ParseError, Parsed, parse, parse_file, parse_trusted};
pub(crate) use self::references::callee_name;
pub(crate) use self::span::{Span, line_and_column, line_start, offset_of};
