//! Which packages a run is over. The list is kept in a file, so its length costs no memory.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Failure, Kind, digest};

/// A folder with one of these is a package.
pub(super) const MANIFESTS: [&str; 2] = ["manifest.json", "install.rdf"];
const ARCHIVES: [&str; 3] = ["xpi", "zip", "crx"];

pub(crate) enum Source {
    Folders(Vec<PathBuf>),
    /// A file with one path on each line. `-` is standard input.
    List(PathBuf),
}

/// Every `count`th input, from the one at `index`, which counts from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

pub(super) struct Inputs {
    /// Of this shard.
    pub(super) count: usize,
    /// Of the list of all shards' inputs, by which a merge knows that they belong together.
    pub(super) digest: String,
    /// Files in the folder that are no packages.
    pub(super) passed_over: usize,
    list: File,
}

struct Lister<'o> {
    list: BufWriter<File>,
    hash: Sha256,
    shard: Shard,
    output: &'o Path,
    seen: usize,
    taken: usize,
    passed_over: usize,
}

impl Inputs {
    /// `output` is absolute, and is left out if it lies in the folder.
    pub(super) fn list(source: &Source, shard: Shard, output: &Path) -> Result<Self, Failure> {
        let unwritable = Failure::unwritable(output);
        let mut lister = Lister {
            list: BufWriter::new(tempfile::tempfile_in(output).map_err(&unwritable)?),
            hash: Sha256::new(),
            shard,
            output,
            seen: 0,
            taken: 0,
            passed_over: 0,
        };
        for path in source.paths() {
            let seen = lister.seen;
            match source {
                Source::List(_) => lister.lines(path)?,
                Source::Folders(_) if is_package(path) => lister.add(path)?,
                Source::Folders(_) => lister.folder(path, true)?,
            }
            if lister.seen == seen {
                let message = format!("there is no package in {}", path.display());
                return Err(Failure::new(Kind::Package, message)
                    .help("a package is an XPI, ZIP or CRX file, or a folder with a manifest"));
            }
        }
        let mut list = lister.list.into_inner().map_err(|it| unwritable(it.into_error()))?;
        list.rewind().map_err(&unwritable)?;
        Ok(Self {
            count: lister.taken,
            digest: digest::hex(lister.hash),
            passed_over: lister.passed_over,
            list,
        })
    }

    /// Each as [`encode`] gives it. A list that cannot be read ends early, which its reader notices.
    pub(super) fn into_lines(self) -> impl Iterator<Item = String> + Send {
        BufReader::new(self.list).lines().map_while(Result::ok)
    }
}

impl Source {
    pub(super) fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Folders(folders) => folders,
            Self::List(file) => std::slice::from_ref(file),
        }
    }
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { index: 1, count: 1 };
}

impl Lister<'_> {
    fn add(&mut self, input: &Path) -> Result<(), Failure> {
        let line = encode(input) + "\n";
        self.hash.update(&line);
        if self.seen % self.shard.count + 1 == self.shard.index {
            self.list.write_all(line.as_bytes()).map_err(Failure::unwritable(self.output))?;
            self.taken += 1;
        }
        self.seen += 1;
        Ok(())
    }

    fn folder(&mut self, folder: &Path, is_top: bool) -> Result<(), Failure> {
        let names = fs::read_dir(folder).and_then(|entries| {
            entries
                .map(|it| Ok(it?.file_name().into_boxed_os_str()))
                .collect::<io::Result<Vec<_>>>()
        });
        let mut names = match names {
            Ok(names) => names,
            Err(cause) if is_top => return Err(Failure::io("read", folder)(cause)),
            // Its line of the results will say why.
            Err(_) => return self.add(folder),
        };
        names.sort_unstable();
        names
            .retain(|name| !name.as_encoded_bytes().starts_with(b".") && **name != *"node_modules");
        for name in &names {
            let path = folder.join(&**name);
            if is_package(&path) {
                self.add(&path)?;
            } else if !path.is_dir() {
                self.passed_over += 1;
            } else if !self.is_to_be_avoided(&path, folder) {
                let before = (self.seen, self.passed_over);
                self.folder(&path, false)?;
                // It may be an SDK add-on's source, or a package that lost its manifest.
                if (is_top || path.join("package.json").exists()) && self.seen == before.0 {
                    self.passed_over = before.1;
                    self.add(&path)?;
                }
            }
        }
        Ok(())
    }

    /// Results of this run or another, and links back to a folder that is being listed.
    fn is_to_be_avoided(&self, path: &Path, parent: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        let is_real = |above: &Path| above.canonicalize().is_ok_and(|it| it == real);
        let leads_back = || parent.ancestors().any(is_real);
        real == self.output || super::is_output(path) || (path.is_symlink() && leads_back())
    }

    fn lines(&mut self, file: &Path) -> Result<(), Failure> {
        let reader: Box<dyn BufRead> = match file == Path::new("-") {
            true => Box::new(io::stdin().lock()),
            false => Box::new(BufReader::new(File::open(file).map_err(Failure::io("read", file))?)),
        };
        for line in reader.split(b'\n') {
            let line = line.map_err(Failure::io("read", file))?;
            if line.contains(&0) {
                let message = format!("{} is not a list of paths in UTF-8", file.display());
                return Err(Failure::new(Kind::Settings, message).help("put one path on each line"));
            }
            let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if !line.trim_ascii().is_empty() {
                self.add(&from_bytes(line.to_vec()))?;
            }
        }
        Ok(())
    }
}

/// Any path as one line of ASCII.
fn encode(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
    percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED).to_string()
}

pub(super) fn decode(line: &str) -> PathBuf {
    from_bytes(percent_decode_str(line).collect())
}

fn from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    OsString::from(&*String::from_utf8_lossy(&bytes)).into()
}

fn is_package(path: &Path) -> bool {
    if path.is_dir() {
        return MANIFESTS.iter().any(|name| path.join(name).exists());
    }
    let is_named = |found: &OsStr| ARCHIVES.iter().any(|it| found.eq_ignore_ascii_case(it));
    // Crawlers often name a download by its id alone.
    let starts_like_one = || {
        let mut start = [0; 4];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && matches!(&start, b"PK\x03\x04" | b"Cr24")
    };
    path.extension().is_some_and(is_named) || (path.is_file() && starts_like_one())
}
