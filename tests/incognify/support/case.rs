//! The small extensions in `tests/incognify/cases`. Each file of one follows a line `-- name --`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Run, Scratch, files};

impl Scratch {
    /// The case as a folder, with the first of each pair replaced by the second.
    pub(crate) fn case(&self, name: &str, edits: &[(&str, &str)]) -> PathBuf {
        let mut text = fs::read_to_string(format!("tests/incognify/cases/{name}.txt")).unwrap();
        for (old, new) in edits {
            assert!(text.contains(old), "{name} has no `{old}`");
            text = text.replace(old, new);
        }
        let folder = tempfile::tempdir_in(self.path("")).unwrap().keep();
        for file in text.strip_prefix("-- ").unwrap().split("\n-- ") {
            let (path, content) = file.split_once(" --\n").unwrap();
            fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
            fs::write(folder.join(path), content).unwrap();
        }
        folder
    }
}

impl Run {
    /// Of the findings that have this status, as `file:line`.
    pub(crate) fn places(&self, status: &str) -> BTreeSet<String> {
        let place = |it: &Value| format!("{}:{}", it["file"].as_str().unwrap(), it["line"]);
        self.findings().iter().filter(|it| it["status"] == status).map(place).collect()
    }
}

/// The lines that end in `// leak`.
pub(crate) fn marked_lines(input: &Path) -> BTreeSet<String> {
    let mut marked = BTreeSet::new();
    for (file, bytes) in files(input) {
        let text = String::from_utf8(bytes).unwrap();
        let lines = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("// leak"));
        marked.extend(lines.map(|(number, _)| format!("{file}:{number}")));
    }
    marked
}
