//! The unified diff of two packages: one form to read, and one to apply.

use similar::TextDiff;

use crate::package::{Package, text};
use crate::script::source_map;

/// Every file is decoded, and keeps the byte order mark that `patch` has to find in UTF-8.
pub(super) fn readable(old: &Package, new: &Package) -> String {
    diff(old, new, |bytes| {
        String::from_utf8(bytes.to_vec()).unwrap_or_else(|_| text::decode(bytes).into_owned())
    })
}

/// Every file stays in its own encoding. One character stands for each byte meanwhile.
pub(super) fn exact(old: &Package, new: &Package) -> Vec<u8> {
    let diff = diff(old, new, |bytes| bytes.iter().copied().map(char::from).collect());
    diff.chars().map(|byte| byte as u8).collect()
}

fn diff(old: &Package, new: &Package, spell: fn(&[u8]) -> String) -> String {
    let new = &source_map::without_updates(old, new);
    let file_diff = |path: &str| {
        let name = |package: &Package, side: &str| match package.get(path) {
            Some(_) => spell(quoted(&format!("{side}/{path}")).as_bytes()),
            None => "/dev/null".to_owned(),
        };
        let (old_name, new_name) = (name(old, "a"), name(new, "b"));
        let contents = [old, new].map(|package| package.get(path).unwrap_or_default());
        if contents.iter().any(|bytes| text::decode(bytes).contains('\0')) {
            return format!("Binary files {old_name} and {new_name} differ\n");
        }
        let [old, new] = contents.map(spell);
        TextDiff::from_lines(&old, &new).unified_diff().header(&old_name, &new_name).to_string()
    };
    new.changes_since(old).into_iter().map(file_diff).collect()
}

/// In quotes, as C writes a string, where `patch` would otherwise take a part of it for the name.
fn quoted(name: &str) -> String {
    if !name.contains(|c: char| c.is_ascii_control() || matches!(c, ' ' | '"' | '\\')) {
        return name.to_owned();
    }
    let spell = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", name.chars().map(spell).collect::<String>())
}
