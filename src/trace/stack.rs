//! Reads the `stack` of an `Error`, as either browser prints it.

use crate::package::path;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Frame {
    /// A path in the package.
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) column: u32,
}

/// The frames that are in an extension's files, the innermost first.
pub(super) fn frames(stack: &str) -> impl Iterator<Item = Frame> {
    stack.lines().filter_map(|frame| {
        let (_, address) = frame.split_once("-extension://")?;
        let (_host, place) = address.trim_end_matches(')').split_once('/')?;
        let (place, column) = place.rsplit_once(':')?;
        let (file, line) = place.rsplit_once(':')?;
        Some(Frame {
            file: path::resolve("", file)?,
            line: line.parse().ok()?,
            column: column.parse().ok()?,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_browsers_and_skips_foreign_frames() {
        let stack = "Error\n\
            save@moz-extension://id/js/my%20store.js?v=1:10:3\n\
            async*@moz-extension://id/a.js:1:20\n\
            fire@resource://gre/modules/Extension.sys.mjs:5:5\n\
            \x20   at Array.forEach (<anonymous>)\n\
            \x20   at async Object.set (chrome-extension://id/b.js:7:8)\n\
            \x20   at chrome-extension://id/c.js:9:1";
        let found: Vec<_> =
            frames(stack).map(|it| format!("{}:{}:{}", it.file, it.line, it.column)).collect();
        assert_eq!(found, ["js/my store.js:10:3", "a.js:1:20", "b.js:7:8", "c.js:9:1"]);
    }
}
