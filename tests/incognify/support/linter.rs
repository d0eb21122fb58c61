//! Mozilla's addons-linter.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

/// It ends with the tests, when its input closes.
static LINTER: LazyLock<Mutex<Child>> = LazyLock::new(|| {
    let mut node = Command::new("node");
    node.arg("tests/incognify/support/lint.mjs").stdin(Stdio::piped()).stdout(Stdio::piped());
    Mutex::new(node.spawn().expect("`make test` installs Node.js"))
});

pub(super) fn messages(package: &Path) -> BTreeSet<String> {
    let mut linter = LINTER.lock().unwrap_or_else(PoisonError::into_inner);
    writeln!(linter.stdin.as_mut().unwrap(), "{}", package.display()).unwrap();
    let mut line = String::new();
    BufReader::new(linter.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    serde_json::from_str(&line).expect("`make test` installs addons-linter")
}
