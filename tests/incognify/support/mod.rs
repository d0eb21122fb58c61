//! Running the command, and the packages that tests give it.

pub(crate) mod background;
pub(crate) mod case;
pub(crate) mod laws;
mod linter;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) type Files = BTreeMap<String, Vec<u8>>;

pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A folder for one test's files.
pub(crate) struct Scratch(TempDir);

pub(crate) fn command(arguments: &[&dyn AsRef<OsStr>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_incognify"));
    // Recording makes a run a third dearer, so only the tests of patterns ask for it.
    command.args(arguments).env("INCOGNIFY_NO_PATTERNS", "1");
    // Tests run side by side already, so each plays one browser at a time.
    command.env("RAYON_NUM_THREADS", "1");
    command
}

pub(crate) fn incognify(arguments: &[&dyn AsRef<OsStr>]) -> Run {
    run(&mut command(arguments))
}

/// With 1 GB of address space, which is stricter than as much memory.
pub(crate) fn capped(arguments: &[&dyn AsRef<OsStr>]) -> Run {
    let script = r#"ulimit -v 1000000 && exec "$0" "$@""#;
    run(Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_incognify")]).args(arguments))
}

pub(crate) fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    Run {
        code: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Relative to the project, which is where tests run.
pub(crate) fn corpus(name: &str) -> PathBuf {
    PathBuf::from(format!("corpus/{name}/extension"))
}

/// The files of a folder or an archive.
pub(crate) fn files(package: &Path) -> Files {
    if package.is_dir() {
        let entries = walkdir::WalkDir::new(package).into_iter().map(Result::unwrap);
        let file = |entry: walkdir::DirEntry| {
            let name = entry.path().strip_prefix(package).unwrap().to_str().unwrap().to_owned();
            (name, fs::read(entry.path()).unwrap())
        };
        return entries.filter(|entry| entry.file_type().is_file()).map(file).collect();
    }
    let mut zip = zip::ZipArchive::new(fs::File::open(package).unwrap()).unwrap();
    let count = zip.len();
    let entry = |index| {
        let (mut entry, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().into_owned(), bytes)
    };
    (0..count).map(entry).collect()
}

/// A corpus extension, with `old` in one of its files replaced by `new`.
pub(crate) fn edited(name: &str, file: &str, old: &str, new: &str) -> Files {
    let mut files = files(&corpus(name));
    let text = String::from_utf8(files[file].clone()).unwrap();
    assert!(text.contains(old), "{file} has no `{old}`");
    files.insert(file.to_owned(), text.replace(old, new).into());
    files
}

impl Run {
    #[track_caller]
    pub(crate) fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }

    pub(crate) fn findings(&self) -> Vec<Value> {
        self.json()["findings"].as_array().unwrap().clone()
    }
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub(crate) fn folder(&self, name: &str, files: &Files) -> PathBuf {
        for (path, bytes) in files {
            self.file(&format!("{name}/{path}"), bytes);
        }
        self.path(name)
    }

    pub(crate) fn archive(&self, name: &str, files: &Files) -> PathBuf {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (path, bytes) in files {
            zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
        self.file(name, zip.finish().unwrap().into_inner())
    }
}
