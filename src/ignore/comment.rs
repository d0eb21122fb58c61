//! `// incognify-ignore: reason`, on the line of a sink or alone on the line before.

use super::CONFIG_FILE;
use crate::finding::{Finding, Location, Note};
use crate::package::{Package, path};
use crate::script::{Span, line_start};

const MARK: &str = "incognify-ignore";

/// In one file. Later ones accept nothing.
const MAX_COMMENTS: usize = 500;

struct Comment<'t> {
    at: u32,
    /// The line that it speaks for.
    line: u32,
    reason: &'t str,
}

pub(super) fn reason(finding: &Finding, package: &Package) -> Option<String> {
    let text = package.text(finding.file())?;
    comments(&text)
        .find(|it| it.line == finding.line() && !it.reason.is_empty())
        .map(|it| it.reason.to_owned())
}

/// Of the comments that accept no flow, or several.
pub(super) fn notes(accepted: &[&Finding], package: &Package) -> Vec<Note> {
    let has_mark = |file: &&str| package.mentions(file, MARK);
    let mut notes = Vec::new();
    for file in
        package.paths().filter(|it| path::has_extension(it, &["js", "mjs"])).filter(has_mark)
    {
        for comment in comments(&package.text(file).unwrap_or_default()) {
            let on_line =
                accepted.iter().filter(|it| it.file() == file && it.line() == comment.line);
            let message = match on_line.count() {
                _ if comment.reason.is_empty() => {
                    format!("this comment has no effect without a reason: write `{MARK}: why`")
                }
                0 => "stale: this comment accepts a finding that is not there".to_owned(),
                1 => continue,
                flows => format!(
                    "this comment accepts all {flows} flows through its line, and any new one; \
                     {CONFIG_FILE} can accept one by its id"
                ),
            };
            let span = Span { start: comment.at, end: comment.at + MARK.len() as u32 };
            notes.push(Note { location: Some(Location::new(package, file, span)), message });
        }
    }
    notes
}

fn comments(text: &str) -> impl Iterator<Item = Comment<'_>> {
    let (mut counted, mut line) = (0, 1);
    text.match_indices(MARK).take(MAX_COMMENTS).filter_map(move |(at, _)| {
        line += text[std::mem::replace(&mut counted, at)..at].matches('\n').count() as u32;
        let before = text[line_start(text, at as u32)..at].trim_end();
        let code = before.strip_suffix("//").or_else(|| before.strip_suffix("/*"))?;
        let rest = text[at + MARK.len()..].lines().next().unwrap_or_default();
        let reason = rest.split("*/").next()?.trim_start_matches([':', '-', ' ']).trim();
        let line = line + u32::from(code.trim().is_empty());
        Some(Comment { at: at as u32, line, reason })
    })
}
