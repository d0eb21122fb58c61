//! A patch as lines, with the changed words marked, so that a guard shows in a minified bundle.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::code::{Change, Line};
use crate::package::Package;
use crate::report::printable;
use crate::script::source_map;

const CONTEXT_LINES: usize = 3;
/// After this, a diff is still right, but marks more than it need.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct FileDiff {
    pub(super) file: String,
    /// What became of the file as a whole, unless it was edited.
    pub(super) fate: Option<&'static str>,
    pub(super) hunks: Vec<Vec<Line>>,
}

/// The edited files come first, as they are what a reviewer has to read.
pub(super) fn of_packages(old: &Package, new: &Package) -> Vec<FileDiff> {
    let new = &source_map::without_updates(old, new);
    let file_diff = |file: &str| {
        let (before, after) = (old.text(file), new.text(file));
        let fate = match (&before, &after) {
            (None, _) => Some("added"),
            (_, None) => Some("removed"),
            _ => None,
        };
        let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
        if before.contains('\0') || after.contains('\0') {
            return FileDiff { fate: fate.or(Some("binary")), ..FileDiff::new(file, "", "") };
        }
        FileDiff { fate, ..FileDiff::new(file, &before, &after) }
    };
    let mut diffs: Vec<_> = new.changes_since(old).into_iter().map(file_diff).collect();
    diffs.sort_by_key(|diff| diff.fate);
    diffs
}

impl FileDiff {
    pub(super) fn new(file: &str, old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let lines_of = |operation: &DiffOp| {
            let (tag, before, after) = operation.as_tag_tuple();
            let whole = |lines: &[&str], first: usize, change| -> Vec<_> {
                let line = |(text, number): (&&str, _)| Line::new(number, change, &[(text, false)]);
                lines.iter().zip(first + 1..).map(line).collect()
            };
            let starts = [before.start, after.start];
            match tag {
                DiffTag::Equal => whole(&new[after], starts[1], Change::None),
                DiffTag::Delete => whole(&old[before], starts[0], Change::Removed),
                DiffTag::Insert => whole(&new[after], starts[1], Change::Added),
                DiffTag::Replace => replaced(&old[before].concat(), &new[after].concat(), starts),
            }
        };
        let hunks = group_diff_ops(compare(&old, &new), CONTEXT_LINES);
        Self {
            file: printable(file).into_owned(),
            fate: None,
            hunks: hunks.iter().map(|hunk| hunk.iter().flat_map(lines_of).collect()).collect(),
        }
    }
}

/// Both sides of a changed block. `starts` are how many lines stand before each.
fn replaced(old: &str, new: &str, starts: [usize; 2]) -> Vec<Line> {
    let (old_words, new_words) = (words(old), words(new));
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for operation in compare(&old_words, &new_words) {
        let (tag, before, after) = operation.as_tag_tuple();
        removed.push((old_words[before].concat(), tag != DiffTag::Equal));
        added.push((new_words[after].concat(), tag != DiffTag::Equal));
    }
    let mut lines = into_lines(&removed, starts[0], Change::Removed);
    lines.extend(into_lines(&added, starts[1], Change::Added));
    lines
}

fn into_lines(stretches: &[(String, bool)], start: usize, change: Change) -> Vec<Line> {
    let mut lines = vec![Vec::new()];
    for (text, is_marked) in stretches {
        for part in text.split_inclusive('\n') {
            let last = lines.len() - 1;
            lines[last].push((part, *is_marked));
            if part.ends_with('\n') {
                lines.push(Vec::new());
            }
        }
    }
    let numbered = lines.iter().filter(|line| !line.is_empty()).zip(start + 1..);
    numbered.map(|(line, number)| Line::new(number, change, line)).collect()
}

/// Names and numbers whole, and every other character by itself.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let name = rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len());
        let (word, after) = rest.split_at(name.max(rest.ceil_char_boundary(1)));
        words.push(word);
        rest = after;
    }
    words
}

fn compare(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE))
}
