//! Source maps: naming the author's line, and keeping a map right when its script is edited.

use base64::prelude::{BASE64_STANDARD, Engine};
use sourcemap::DecodedMap;
use sourcemap::vlq::{generate_vlq_segment, parse_vlq_segment};

use super::{Insertion, extent, line_and_column, line_start};
use crate::package::{Package, path};

const COMMENT: &str = "sourceMappingURL=";

pub(crate) struct SourceMap(DecodedMap);

/// Where a script's map is.
enum Home {
    File(String),
    /// As base64, in this part of the script.
    Inline(std::ops::Range<usize>),
}

impl SourceMap {
    /// `None` unless the package ships a map for `script` that can be read.
    pub(crate) fn of(package: &Package, script: &str) -> Option<Self> {
        let (_, json) = read(package, script)?;
        sourcemap::decode_slice(json.as_bytes()).ok().map(Self)
    }

    /// The author's file, line and column for `offset` in the script's `text`.
    pub(crate) fn original(&self, text: &str, offset: u32) -> Option<(String, u32, u32)> {
        let (line, column) = position(text, offset);
        let token =
            self.0.lookup_token(line, column).filter(|token| token.get_dst_line() == line)?;
        let source = token.get_source()?;
        // Bundlers put a scheme and their own name in front, as in `webpack://name/./src/a.js`.
        let file = source.split_once("/./").map_or(source, |(_, file)| file);
        Some((
            file.trim_start_matches("../").to_owned(),
            token.get_src_line() + 1,
            token.get_src_col() + 1,
        ))
    }
}

/// Moves the mappings of `script`, whose text was `before` until the sorted `insertions` were made.
/// A map that cannot be read is left as it is.
pub(crate) fn follow_edit(
    package: &mut Package,
    script: &str,
    before: &str,
    insertions: &[Insertion],
) -> Option<()> {
    let (home, json) = read(package, script)?;
    let map: serde_json::Value = serde_json::from_str(&json).ok()?;
    let old = map["mappings"].as_str().filter(|old| !old.is_empty())?;
    let json = json.replacen(
        &format!("\"{old}\""),
        &format!("\"{}\"", shift(old, before, insertions)?),
        1,
    );
    match home {
        Home::File(path) => package.set_text(&path, &json),
        Home::Inline(range) => {
            let mut text = package.text(script)?.into_owned();
            text.replace_range(range, &BASE64_STANDARD.encode(json));
            package.set_text(script, &text);
        }
    }
    Some(())
}

/// `new`, with the maps of its edited scripts as they are in `old`. Nobody can read a change to one.
pub(crate) fn without_updates(old: &Package, new: &Package) -> Package {
    let mut package = new.clone();
    for script in new.changes_since(old) {
        match (find(old, script), find(new, script), old.text(script).zip(new.text(script))) {
            (Some((Home::File(path), json)), Some((Home::File(_), _)), _)
                if new.get(&path) != old.get(&path) =>
            {
                package.set_text(&path, &json);
            }
            (Some((Home::Inline(was), _)), Some((Home::Inline(is), _)), Some((before, after))) => {
                package.set_text(
                    script,
                    &[&after[..is.start], &before[was], &after[is.end..]].concat(),
                );
            }
            _ => {}
        }
    }
    package
}

/// A map with more segments than a script may have tokens is passed over.
fn read(package: &Package, script: &str) -> Option<(Home, String)> {
    let most = package.limits().script_tokens();
    let fits = |json: &str| memchr::memchr2_iter(b',', b';', json.as_bytes()).nth(most).is_none();
    find(package, script).filter(|(_, json)| fits(json))
}

fn find(package: &Package, script: &str) -> Option<(Home, String)> {
    let text = package.text(script)?;
    let start = text.rfind(COMMENT).filter(|at| text[..*at].ends_with("//# "))? + COMMENT.len();
    let address = text[start..].lines().next()?.trim_end();
    if let Some((head, data)) =
        address.strip_prefix("data:").and_then(|_| address.split_once(";base64,"))
    {
        let start = start + head.len() + ";base64,".len();
        let json = String::from_utf8(BASE64_STANDARD.decode(data).ok()?).ok()?;
        return Some((Home::Inline(start..start + data.len()), json));
    }
    let file = path::resolve(script, address)?;
    let json = extent::text_of(package, &file)?.ok()?.into_owned();
    Some((Home::File(file), json))
}

/// As maps count: from 0, and in UTF-16 units.
fn position(text: &str, offset: u32) -> (u32, u32) {
    let column = text[line_start(text, offset)..offset as usize].encode_utf16().count();
    (line_and_column(text, offset).0 - 1, column as u32)
}

/// Only the first number of a segment is about the generated code, so the others pass through.
fn shift(mappings: &str, text: &str, insertions: &[Insertion]) -> Option<String> {
    let mut pending = insertions.iter().map(|it| (position(text, it.at), &it.text)).peekable();
    let mut shifted = String::new();
    for (line, segments) in (0..).zip(mappings.split(';')) {
        shifted.extend((line > 0).then_some(';'));
        // The old column, what to add to it, and the column last written on the new line.
        let (mut column, mut offset, mut written) = (0, 0, None);
        let mut segments = segments.split(',').filter(|segment| !segment.is_empty());
        loop {
            let mut numbers = segments.next().map(parse_vlq_segment).transpose().ok()?;
            column = numbers
                .as_ref()
                .map_or(Some(i64::MAX), |numbers| numbers.first()?.checked_add(column))?;
            while let Some(((_, at), added)) =
                pending.next_if(|((on, at), _)| (*on, i64::from(*at)) <= (line, column))
            {
                let width = added.rsplit('\n').next()?.encode_utf16().count() as i64;
                offset += width;
                if added.contains('\n') {
                    shifted.extend(added.matches('\n').map(|_| ';'));
                    (offset, written) = (width - i64::from(at), None);
                }
            }
            let Some(numbers) = &mut numbers else { break };
            shifted.extend(written.map(|_| ','));
            numbers[0] = column.checked_add(offset)? - written.unwrap_or(0);
            written = Some(column + offset);
            shifted += &generate_vlq_segment(numbers).ok()?;
        }
    }
    Some(shifted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mappings_move_with_their_code() {
        // Segments at columns 0 and 4 of the first line, and at column 0 of the second.
        let (text, mappings) = ("aaa bbb\nccc", "AAAA,IAAI;AACJ");
        assert_eq!(shift(mappings, text, &[Insertion::new(4, "xx")]).unwrap(), "AAAA,MAAI;AACJ");
        assert_eq!(shift(mappings, text, &[Insertion::new(4, "{\n ")]).unwrap(), "AAAA;CAAI;AACJ");
        assert_eq!(shift(mappings, text, &[Insertion::new(7, "\n}")]).unwrap(), "AAAA,IAAI;;AACJ");
    }
}
