//! Choosing repairs, and turning them into edits.

pub(crate) mod session;
