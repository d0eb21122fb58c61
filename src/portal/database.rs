//! The jobs, in SQLite. A job is accepted once its row is on the disk.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::types::Type;
use rusqlite::{Connection, Error, OptionalExtension, Result, Row, params};

use crate::batch::{Failure, Kind, Record};

/// Each brings the schema from the version of its index to the next.
const MIGRATIONS: [&str; 2] = [
    "
    CREATE TABLE jobs (
        turn INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        size INTEGER NOT NULL,
        created INTEGER NOT NULL,
        finished INTEGER,
        result TEXT
    ) STRICT;
    CREATE INDEX jobs_by_end ON jobs (finished, turn);
",
    "
    ALTER TABLE jobs ADD COLUMN client TEXT;
    ALTER TABLE jobs ADD COLUMN extension TEXT;
    CREATE INDEX jobs_by_client ON jobs (client, turn);
    CREATE INDEX jobs_by_extension ON jobs (extension, turn);
",
];

pub(super) struct Database(Connection);

/// That it is running is not stored, since after a restart it is not.
pub(super) struct Job {
    /// Later jobs have higher ones.
    pub(super) turn: i64,
    pub(super) id: String,
    /// The file's name as it was uploaded.
    pub(super) name: String,
    pub(super) size: i64,
    /// In seconds since 1970, as is `finished`.
    pub(super) created: i64,
    pub(super) finished: Option<i64>,
    pub(super) result: Option<Record>,
}

impl Database {
    pub(super) fn open(file: &Path) -> Result<Self, Failure> {
        let unusable = Failure::io("use", file);
        let connection = Connection::open(file).map_err(&unusable)?;
        let version: u32 = connection
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .map_err(&unusable)?;
        let Some(migrations) = MIGRATIONS.get(version as usize..) else {
            let (file, known) = (file.display(), MIGRATIONS.len());
            let message = format!("{file} has version {version}, and this release reads {known}");
            return Err(Failure::new(Kind::Settings, message).help("upgrade incognify"));
        };
        let mut script = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;".to_owned();
        for (migration, version) in migrations.iter().zip(version + 1..) {
            script += &format!("BEGIN; {migration} PRAGMA user_version = {version}; COMMIT;");
        }
        connection.execute_batch(&script).map_err(&unusable)?;
        Ok(Self(connection))
    }

    pub(super) fn insert(&self, id: &str, name: &str, size: u64, client: &str) -> Result<()> {
        let insert = "INSERT INTO jobs (id, name, size, created, client) VALUES (?, ?, ?, ?, ?)";
        self.0.execute(insert, params![id, name, size.cast_signed(), now(), client]).map(drop)
    }

    pub(super) fn get(&self, id: &str) -> Result<Option<Job>> {
        self.0.query_row("SELECT * FROM jobs WHERE id = ?", [id], Job::read).optional()
    }

    /// Up to `count` jobs before a turn, the newest first: those of `client`, or with `None`, all.
    pub(super) fn before(&self, turn: i64, client: Option<&str>, count: u32) -> Result<Vec<Job>> {
        let whose = if client.is_some() { "client = ?2" } else { "?2 IS NULL" };
        let select =
            format!("SELECT * FROM jobs WHERE turn < ?1 AND {whose} ORDER BY turn DESC LIMIT ?3");
        self.0.prepare(&select)?.query_map(params![turn, client, count], Job::read)?.collect()
    }

    /// The last job before `job` that has a result for the same extension. `client` is as above.
    pub(super) fn previous(&self, job: &Job, client: Option<&str>) -> Result<Option<Job>> {
        let extension = job.result.as_ref().and_then(|it| it.facts.extension.as_ref());
        let select = "SELECT * FROM jobs WHERE extension = ?1 AND turn < ?2 AND (?3 IS NULL OR client = ?3) \
                      ORDER BY turn DESC LIMIT 1";
        self.0.query_row(select, params![extension, job.turn, client], Job::read).optional()
    }

    /// The ids, oldest first.
    pub(super) fn unfinished(&self) -> Result<Vec<String>> {
        let mut query =
            self.0.prepare("SELECT id FROM jobs WHERE finished IS NULL ORDER BY turn")?;
        query.query_map([], |row| row.get(0))?.collect()
    }

    pub(super) fn finish(&self, id: &str, result: &Record) -> Result<()> {
        let update = "UPDATE jobs SET finished = ?, result = ?, extension = ? WHERE id = ?";
        let json = serde_json::json!(result).to_string();
        self.0.execute(update, params![now(), json, result.facts.extension, id]).map(drop)
    }

    pub(super) fn delete(&self, id: &str) -> Result<()> {
        self.0.execute("DELETE FROM jobs WHERE id = ?", [id]).map(drop)
    }

    /// Deletes the jobs that finished more than `seconds` ago, and gives their ids.
    pub(super) fn delete_older_than(&self, seconds: u64) -> Result<Vec<String>> {
        let mut query = self.0.prepare("DELETE FROM jobs WHERE finished < ? RETURNING id")?;
        query.query_map([now() - seconds.cast_signed()], |row| row.get(0))?.collect()
    }
}

impl Job {
    fn read(row: &Row<'_>) -> Result<Self> {
        let result = row.get_ref("result")?.as_str_or_null()?.map(serde_json::from_str).transpose();
        Ok(Self {
            turn: row.get("turn")?,
            id: row.get("id")?,
            name: row.get("name")?,
            size: row.get("size")?,
            created: row.get("created")?,
            finished: row.get("finished")?,
            result: result
                .map_err(|cause| Error::FromSqlConversionFailure(0, Type::Text, cause.into()))?,
        })
    }
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().cast_signed()
}
