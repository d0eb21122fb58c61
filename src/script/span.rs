//! Byte ranges in a script's text, and their lines and columns.

use std::ops::Range;

use swc_common::Spanned;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn of(node: &impl Spanned) -> Self {
        node.span().into()
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn len(self) -> u32 {
        self.end - self.start
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

impl From<swc_common::Span> for Span {
    /// Scripts are parsed as if they started at position 1.
    fn from(span: swc_common::Span) -> Self {
        Self { start: span.lo.0.saturating_sub(1), end: span.hi.0.saturating_sub(1) }
    }
}

/// Both count from 1, and the column counts characters.
pub(crate) fn line_and_column(text: &str, offset: u32) -> (u32, u32) {
    let before = &text[..text.floor_char_boundary(offset as usize)];
    let line = memchr::memchr_iter(b'\n', before.as_bytes()).count();
    let column = before[line_start(before, offset)..].chars().count();
    (line as u32 + 1, column as u32 + 1)
}

/// The reverse of [`line_and_column`]. A position past the end of its line is that end.
pub(crate) fn offset_of(text: &str, line: u32, column: u32) -> u32 {
    let mut lines = text.split_inclusive('\n');
    let before: usize = lines.by_ref().take(line.saturating_sub(1) as usize).map(str::len).sum();
    let characters = lines.next().unwrap_or_default().chars();
    let within: usize =
        characters.take(column.saturating_sub(1) as usize).map(char::len_utf8).sum();
    (before + within) as u32
}

pub(crate) fn line_start(text: &str, offset: u32) -> usize {
    let before = &text.as_bytes()[..text.len().min(offset as usize)];
    memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)
}
