//! The part of a file to show beside a label. Minified code is cut to a window round it.

use std::ops::Range;

use super::printable;
use crate::finding::Location;
use crate::package::Package;
use crate::script::{Span, line_start};

const MAX_LINE: usize = 240;
/// Showing whole lines takes time and room for every line of the file.
const MAX_FILE: usize = 1 << 20;
const MARGIN: usize = 50;

/// The first line of `span`, and no more than a label can usefully underline.
pub(super) fn head(text: &str, span: Span) -> Range<usize> {
    let start = text.floor_char_boundary(span.start as usize);
    let code = &text[start..text.floor_char_boundary(span.end as usize).max(start)];
    let first = code.lines().next().unwrap_or_default().trim_end();
    let is_cut = first.len() < code.len() || first.len() > MARGIN * 2;
    // Of a call that goes on, the callee says the most.
    let callee = first.find('(').filter(|at| is_cut && *at > 0);
    start..start + first.floor_char_boundary(callee.unwrap_or(first.len()).min(MARGIN * 2))
}

/// The code at `location`, on one line.
pub(super) fn code(sources: &Package, location: &Location) -> String {
    let text = sources.text(&location.place.file).unwrap_or_default();
    printable(&text[head(&text, location.span)].replace('\t', " ")).into_owned()
}

/// `None` if the line that `range` is on can be shown whole.
pub(super) fn window(text: &str, range: &Range<usize>) -> Option<Range<usize>> {
    let start = line_start(text, range.start as u32);
    let end = text[range.end..].find(['\r', '\n']).map_or(text.len(), |length| range.end + length);
    let from = text.floor_char_boundary(range.start.saturating_sub(MARGIN)).max(start);
    (end - start > MAX_LINE || text.len() > MAX_FILE)
        .then(|| from..text.floor_char_boundary(range.end + MARGIN).min(end))
}
