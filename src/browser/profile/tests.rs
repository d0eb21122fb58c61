//! Each test stores the control marker, which a compressor always hides from a plain search.

use std::io::Write;

use rusqlite::Connection;

use super::Liveness::{Live, Residue};
use super::*;
use crate::browser::Markers;

struct Profile {
    workspace: Workspace,
    search: Search,
    marker: Vec<u8>,
}

impl Profile {
    fn new() -> Self {
        let markers = Markers::new(3, []);
        let (workspace, search) = (Workspace::new().unwrap(), Search::new(&markers, []));
        Self { workspace, search, marker: markers.control().into() }
    }

    fn write(&self, file: &str, bytes: &[u8]) {
        let path = self.workspace.profile().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn database(&self, setup: &str) -> Connection {
        let connection = Connection::open(self.workspace.profile().join("db")).unwrap();
        connection.execute_batch(&format!("PRAGMA secure_delete = OFF; {setup}")).unwrap();
        connection
    }

    /// The marker, and then `padding` bytes that do not compress.
    fn padded(&self, padding: usize) -> Vec<u8> {
        let mut noise = vec![0; padding];
        fastrand::Rng::with_seed(1).fill(&mut noise);
        [self.marker.clone(), vec![0; 200], noise].concat()
    }

    #[track_caller]
    fn snappy(&self, padding: usize) -> Vec<u8> {
        let packed = snap::raw::Encoder::new().compress_vec(&self.padded(padding)).unwrap();
        assert_eq!(
            self.search.find(&packed).count(),
            0,
            "the test must not pass by a plain search"
        );
        packed
    }

    #[track_caller]
    fn check(&self, expected: &[(&str, Liveness)]) {
        let sightings = search_profile(&self.workspace, &self.search);
        let found: Vec<_> = sightings.iter().map(|each| (&*each.file, each.liveness)).collect();
        assert_eq!(found, expected);
    }
}

#[test]
fn finds_markers_in_compressed_files_and_in_names() {
    let profile = Profile::new();
    let content = profile.padded(10);
    profile.write("lz4", &[b"mozLz40\0", &*lz4_flex::compress_prepend_size(&content)].concat());
    let mut framed = snap::write::FrameEncoder::new(Vec::new());
    framed.write_all(&content).unwrap();
    let mut framed = framed.into_inner().unwrap();
    framed[14] ^= 0xff; // A checksum that `snap` would refuse.
    profile.write("framed", &framed);
    profile.write("wrapped", &[b"\xff\x11\x02", &*profile.snappy(10)].concat());
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    profile.write("zstd", &ruzstd::encoding::compress_to_vec(&*content, level));
    profile.write("innocent", b"nothing here");
    let name = format!("~/{}", str::from_utf8(&profile.marker).unwrap());
    profile.write(&name.replace('~', ".."), b"");

    let sightings = search_profile(&profile.workspace, &profile.search);
    let mut files: Vec<_> = sightings.iter().map(|sighting| &*sighting.file).collect();
    files.sort_unstable();
    assert_eq!(files, ["framed", "lz4", "wrapped", "zstd", &name]);
}

#[test]
fn an_overwritten_row_is_residue_in_the_write_ahead_log() {
    for padding in [10, 20_000] {
        let profile = Profile::new();
        let database = profile.database(
            "PRAGMA journal_mode = WAL; CREATE TABLE t (key PRIMARY KEY, value) WITHOUT ROWID",
        );
        database.execute("INSERT INTO t VALUES (1, ?)", [profile.snappy(padding)]).unwrap();
        profile.check(&[("db", Live)]);
        database.execute("UPDATE t SET value = zeroblob(length(value))", []).unwrap();
        profile.check(&[("db", Residue)]);
    }
}

#[test]
fn a_dropped_table_is_residue_in_free_pages() {
    let profile = Profile::new();
    let database = profile.database("CREATE TABLE t (value)");
    for row in 0..40 {
        let value = if row == 20 { profile.snappy(300) } else { vec![0; 600] };
        database.execute("INSERT INTO t VALUES (?)", [value]).unwrap();
    }
    database.execute("DROP TABLE t", []).unwrap();
    profile.check(&[("db", Residue)]);
}

fn leveldb_log(batches: &[(&[u8], Option<&[u8]>)]) -> Vec<u8> {
    let mut log = Vec::new();
    for (sequence, (key, value)) in (10_u64..).zip(batches) {
        let mut batch =
            [&sequence.to_le_bytes()[..], &[1, 0, 0, 0, value.is_some().into()]].concat();
        for part in [Some(*key), *value].into_iter().flatten() {
            batch.extend([&varint(part.len()), part].concat());
        }
        let mut rest = &*batch;
        while !rest.is_empty() {
            let is_first = rest.len() == batch.len();
            let fragment = rest.split_off(..rest.len().min(32768 - 7 - log.len() % 32768)).unwrap();
            let kind = [[3, 4], [2, 1]][usize::from(is_first)][usize::from(rest.is_empty())];
            log.extend(
                [&[0; 4], &(fragment.len() as u16).to_le_bytes()[..], &[kind], fragment].concat(),
            );
        }
    }
    log
}

/// A table of one compressed block, in which the second key shares its start with the first.
fn leveldb_table(key: &[u8]) -> Vec<u8> {
    let entry = |shared, key: &[u8], value: &[u8]| {
        [&[shared, key.len() as u8 + 8, value.len() as u8], key, &[1, 1, 0, 0, 0, 0, 0, 0], value]
            .concat()
    };
    let restarts = vec![0, 0, 0, 0, 1, 0, 0, 0];
    let block = [entry(0, &key[..9], b"a"), entry(9, &key[9..], b"b"), restarts.clone()].concat();
    let block = snap::raw::Encoder::new().compress_vec(&block).unwrap();
    let index = [entry(0, b"z", &[0, block.len() as u8]), restarts].concat();
    let mut footer = [vec![0, 0], varint(block.len() + 5), varint(index.len())].concat();
    footer.resize(48, 0);
    [block, vec![1, 0, 0, 0, 0], index, vec![0; 5], footer].concat()
}

fn varint(value: usize) -> Vec<u8> {
    if value < 128 {
        vec![value as u8]
    } else {
        [vec![value as u8 | 128], varint(value >> 7)].concat()
    }
}

#[test]
fn a_leveldb_value_is_found_across_a_block_edge_and_after_being_overwritten() {
    let profile = Profile::new();
    profile.write("store/CURRENT", b"");
    let value = [vec![b' '; 32730], profile.marker.clone()].concat();
    let log = leveldb_log(&[(b"k", Some(&value))]);
    assert_eq!(profile.search.find(&log).count(), 0);
    profile.write("store/3.log", &log);
    profile.check(&[("store", Live)]);
    profile.write("store/3.log", &leveldb_log(&[(b"k", Some(&value)), (b"k", Some(b"new"))]));
    profile.check(&[("store", Residue)]);
}

#[test]
fn a_leveldb_key_is_found_in_a_table_and_after_being_deleted() {
    let profile = Profile::new();
    profile.write("store/CURRENT", b"");
    profile.write("store/2.ldb", &leveldb_table(&profile.marker));
    profile.check(&[("store", Live)]);
    profile.write("store/3.log", &leveldb_log(&[(&profile.marker, None)]));
    profile.check(&[("store", Residue)]);
}

#[test]
fn damage_in_other_files_hides_nothing() {
    let profile = Profile::new();
    let database = profile.database("PRAGMA page_size = 512; CREATE TABLE t (value PRIMARY KEY)");
    database.execute("INSERT INTO t VALUES (zeroblob(2000))", []).unwrap();
    let originals = [
        ("db", fs::read(profile.workspace.profile().join("db")).unwrap()),
        ("store/2.ldb", leveldb_table(b"an innocent key")),
        ("store/3.log", leveldb_log(&[(b"key", Some(b"value")), (b"key", None)])),
    ];
    profile.write("store/CURRENT", b"");
    profile.write("whole", &profile.marker);
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        for (file, mut bytes) in originals.clone() {
            for _ in 0..bytes.len() / 20 {
                let at = random.usize(..bytes.len());
                bytes[at] = random.u8(..);
            }
            profile.write(file, &bytes);
        }
        profile.check(&[("whole", Live)]);
    }
}
