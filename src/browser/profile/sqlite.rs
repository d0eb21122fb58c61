//! Reads a SQLite database twice: as SQLite sees it, and as a forensic examiner would.
//!
//! Searching the raw bytes is not enough. A value may be compressed, and a long one is cut into
//! overflow pages. So the records of every page are put together again, whether the page is in
//! use, free, or an old version in the write-ahead log.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::ValueRef;

pub(super) struct Database<'a> {
    main: &'a [u8],
    log: Vec<u8>,
    journal: Vec<u8>,
    page_size: usize,
    /// The page size without the bytes that are reserved at the end of each page.
    usable_size: usize,
}

/// Whether this is the log or journal of a database that still exists.
pub(super) fn is_companion(path: &Path) -> bool {
    let path = path.to_string_lossy();
    let database = [LOG, JOURNAL].iter().find_map(|suffix| path.strip_suffix(suffix));
    database.is_some_and(|database| fs::metadata(database).is_ok_and(|file| file.len() > 0))
}

impl<'a> Database<'a> {
    /// Gives `None` if `main`, the content of `path`, is not a database.
    pub(super) fn new(path: &Path, main: &'a [u8]) -> Option<Self> {
        let header = main.strip_prefix(b"SQLite format 3\0")?;
        let page_size = match number::<2>(header, 0)? {
            1 => 65536,
            size if size >= 512 => size,
            _ => return None,
        };
        let usable_size = page_size - number::<1>(header, 4)?;
        let read = |suffix| fs::read(with_suffix(path, suffix)).unwrap_or_default();
        Some(Self { main, log: read(LOG), journal: read(JOURNAL), page_size, usable_size })
    }

    /// Visits the raw files, and every text and blob that was ever written and is still whole.
    pub(super) fn read_everything(&self, visit: &mut dyn FnMut(&[u8])) {
        for file in [self.main, &self.log, &self.journal] {
            visit(file);
        }
        let mut pages: Pages = (1..).zip(self.main.chunks_exact(self.page_size)).collect();
        for page in pages.values() {
            self.read_page(page, &pages, visit);
        }
        // A record's overflow pages are those of its own time, so the log is replayed in order.
        let log = self.log.get(LOG_HEADER..).unwrap_or_default();
        let frames: Vec<_> = log.chunks_exact(FRAME_HEADER + self.page_size).collect();
        let commits = |frame: &&[u8]| number::<4>(frame, 4) != Some(0);
        for transaction in frames.split_inclusive(commits) {
            let written = transaction
                .iter()
                .filter_map(|frame| Some((number::<4>(frame, 0)?, &frame[FRAME_HEADER..])));
            pages.extend(written.clone());
            for (_, page) in written {
                self.read_page(page, &pages, visit);
            }
        }
    }

    /// Visits the texts and blobs of every row. Opening a database can wipe its residue, so this
    /// works on a copy in `scratch`.
    pub(super) fn read_live(&self, scratch: &Path, visit: &mut dyn FnMut(&[u8])) -> Option<()> {
        let folder = tempfile::tempdir_in(scratch).ok()?;
        let copy = folder.path().join("copy");
        fs::write(&copy, self.main).ok()?;
        fs::write(with_suffix(&copy, LOG), &self.log).ok()?;
        let connection = Connection::open(&copy).ok()?;
        let mut list =
            connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").ok()?;
        for table in list.query_map([], |row| row.get::<_, String>(0)).ok()?.flatten() {
            // A virtual table may need a module that only the browser has.
            let _ = read_table(&connection, &table, visit);
        }
        Some(())
    }

    fn read_page(&self, page: &[u8], pages: &Pages, visit: &mut dyn FnMut(&[u8])) -> Option<()> {
        let kind = *page.first()?;
        let pointers = match kind {
            TABLE_LEAF | INDEX_LEAF => 8,
            // Tables without row ids, IndexedDB's among them, keep rows in interior pages too.
            INDEX_INTERIOR => 12,
            _ => return None,
        };
        for cell in 0..number::<2>(page, 3)? {
            let cell = page.get(number::<2>(page, pointers + 2 * cell)?..)?;
            if let Some(record) = self.record(kind, cell, pages) {
                read_record(&record, visit);
            }
        }
        Some(())
    }

    /// A cell's record, with as much of its overflow as can still be followed.
    fn record(&self, kind: u8, cell: &[u8], pages: &Pages) -> Option<Vec<u8>> {
        let mut cell = cell.get(if kind == INDEX_INTERIOR { 4 } else { 0 }..)?;
        let size = varint(&mut cell)?;
        if kind == TABLE_LEAF {
            varint(&mut cell)?;
        }
        let local = self.local_size(kind, size);
        let mut record = cell.get(..local)?.to_vec();
        let mut next = number::<4>(cell, local);
        // The bound stops a chain that damage has turned into a circle.
        for _ in 0..pages.len() {
            let Some(page) = next.filter(|_| record.len() < size).and_then(|next| pages.get(&next))
            else {
                break;
            };
            record.extend(&page[4..self.usable_size]);
            next = number::<4>(page, 0);
        }
        record.truncate(size);
        Some(record)
    }

    /// How much of a record stays in its cell, by the rule of SQLite's file format.
    fn local_size(&self, kind: u8, size: usize) -> usize {
        let usable = self.usable_size;
        let most = if kind == TABLE_LEAF { usable - 35 } else { (usable - 12) * 64 / 255 - 23 };
        if size <= most {
            return size;
        }
        let least = (usable - 12) * 32 / 255 - 23;
        let filling_whole_pages = least + (size - least) % (usable - 4);
        if filling_whole_pages <= most { filling_whole_pages } else { least }
    }
}

type Pages<'a> = BTreeMap<usize, &'a [u8]>;

const LOG: &str = "-wal";
const JOURNAL: &str = "-journal";
const LOG_HEADER: usize = 32;
const FRAME_HEADER: usize = 24;
const INDEX_INTERIOR: u8 = 2;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;

fn read_table(
    connection: &Connection,
    table: &str,
    visit: &mut dyn FnMut(&[u8]),
) -> rusqlite::Result<()> {
    let mut query =
        connection.prepare(&format!("SELECT * FROM \"{}\"", table.replace('"', "\"\"")))?;
    let columns = query.column_count();
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        for column in 0..columns {
            if let ValueRef::Text(bytes) | ValueRef::Blob(bytes) = row.get_ref(column)? {
                visit(bytes);
            }
        }
    }
    Ok(())
}

fn read_record(record: &[u8], visit: &mut dyn FnMut(&[u8])) -> Option<()> {
    let (mut header, mut body) = record.split_at_checked(varint(&mut &*record)?)?;
    varint(&mut header)?;
    while let Some(kind) = varint(&mut header) {
        const NUMBER_SIZES: [usize; 12] = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0];
        let size = NUMBER_SIZES.get(kind).copied().unwrap_or_else(|| (kind - 12) / 2);
        let (value, rest) = body.split_at(size.min(body.len()));
        if kind >= NUMBER_SIZES.len() {
            visit(value);
        }
        body = rest;
    }
    Some(())
}

fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = bytes.split_off_first()?;
        value = value << 7 | usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    Some(value << 8 | usize::from(*bytes.split_off_first()?))
}

/// A big-endian number of `SIZE` bytes.
fn number<const SIZE: usize>(bytes: &[u8], at: usize) -> Option<usize> {
    Some(bytes.get(at..at + SIZE)?.iter().fold(0, |value, &byte| value << 8 | usize::from(byte)))
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
