//! Where two versions of a script differ in their code, whatever became of layout and comments.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

use super::Span;
use super::parse::comments;
use crate::package::Limits;

/// After this, the rest counts as one edit.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Difference {
    /// Each edit in the new text, from its first word to its last. One that only deletes is empty.
    pub(crate) edits: Vec<Span>,
    /// The offset of each word that both have, in the old text and in the new.
    common: Vec<(u32, u32)>,
}

impl Difference {
    pub(crate) fn between(old: &str, new: &str, limits: &Limits) -> Self {
        let [(old_at, old_words), (new_at, new_words)] = [old, new].map(|it| words(it, limits));
        let deadline = Some(Instant::now() + PATIENCE);
        let (mut edits, mut common) = (Vec::new(), Vec::new());
        for operation in similar::capture_diff_slices_deadline(
            Algorithm::Myers,
            &old_words,
            &new_words,
            deadline,
        ) {
            let (from, to) = (operation.old_range(), operation.new_range());
            match operation {
                DiffOp::Equal { .. } => {
                    common.extend(from.zip(to).map(|(a, b)| (old_at[a], new_at[b])))
                }
                _ => {
                    let start = new_at.get(to.start).copied().unwrap_or(new.len() as u32);
                    edits.push(Span { start, end: to.last().map_or(start, |last| new_at[last]) });
                }
            }
        }
        Self { edits, common }
    }

    /// Where an offset of the old text is in the new one, or the first word after it that is left.
    pub(crate) fn moved(&self, offset: u32) -> Option<u32> {
        let next = self.common.partition_point(|&(old, _)| old < offset);
        self.common.get(next).map(|&(_, new)| new)
    }
}

/// Names and single signs, with their offsets.
fn words<'t>(text: &'t str, limits: &Limits) -> (Vec<u32>, Vec<&'t str>) {
    let is_in_name = |it: char| it.is_alphanumeric() || "_$".contains(it);
    let comments = comments(text, limits);
    let is_comment = |at: u32| {
        let next = comments.partition_point(|it: &Span| it.end <= at);
        comments.get(next).is_some_and(|it| it.start <= at)
    };
    let (mut words, mut at) = ((Vec::new(), Vec::new()), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let length = rest.find(|it| !is_in_name(it)).unwrap_or(rest.len()).max(first.len_utf8());
        if !first.is_whitespace() && !is_comment(at as u32) {
            words.extend([(at as u32, &rest[..length])]);
        }
        at += length;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_counts_as_an_edit() {
        let (old, new) = ("a(); // one\nb(x);", "/* new */ a( );\n// two\nif (ok) b(x);");
        let difference = Difference::between(old, new, &Limits::default());
        assert_eq!(Vec::from_iter(difference.edits.iter().map(|it| &new[it.range()])), ["if (ok"]);
        assert_eq!(difference.moved(12), Some(new.find('b').unwrap() as u32));
    }
}
