//! The life of a job: a place in the queue, a worker, a result, and its end.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io, thread};

use axum::http::StatusCode;
use incognify::printable;

use super::database::{Database, Job};
use super::refusal::Refusal;
use crate::batch::{Failure, Kind, Runner};

const ID_BYTES: usize = 16;
/// Leaves room for what is added to it, within the 255 that file systems take.
const MAX_NAME_BYTES: usize = 180;
const UPLOAD: &str = "upload";
/// Before another try, after a failure that is not the package's.
const PAUSE: Duration = Duration::from_secs(5);
/// How many are read from the database while uploads and workers wait for it.
const JOBS_AT_ONCE: u32 = 100;
const MAX_KILLS: usize = 3;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

pub(super) struct Queue {
    folder: PathBuf,
    capacity: usize,
    /// Uploads that are still arriving, each of which holds a place.
    arriving: AtomicUsize,
    state: Mutex<State>,
    arrival: Condvar,
}

struct State {
    database: Database,
    waiting: VecDeque<String>,
    /// The step that each is at.
    running: HashMap<String, String>,
}

pub(super) enum Stage {
    Queued { ahead: usize },
    Running { step: String },
    Done,
}

/// A place in the queue, and a folder. Dropping it gives both up, unless the job was accepted.
pub(super) struct Place<'q> {
    queue: &'q Queue,
    pub(super) id: String,
    is_accepted: bool,
}

impl Queue {
    /// What was running when the last portal ended waits again.
    pub(super) fn open(data: &Path, capacity: usize) -> Result<Self, Failure> {
        let (folder, file) = (data.join("jobs"), data.join("jobs.sqlite"));
        let database = Database::open(&file)?;
        let entries = make_private_folder(&folder).and_then(|()| fs::read_dir(&folder));
        for entry in entries.map_err(Failure::io("use", &folder))?.flatten() {
            let id = entry.file_name().to_string_lossy().into_owned();
            let is_id = id.len() == ID_BYTES * 2 && id.bytes().all(|it| it.is_ascii_hexdigit());
            if is_id && database.get(&id).map_err(Failure::io("read", &file))?.is_none() {
                remove(&entry.path());
            }
        }
        let waiting = database.unfinished().map_err(Failure::io("read", &file))?.into();
        let state = Mutex::new(State { database, waiting, running: HashMap::new() });
        Ok(Self { folder, capacity, arriving: AtomicUsize::new(0), state, arrival: Condvar::new() })
    }

    pub(super) fn reserve(&self) -> Result<Place<'_>, Refusal> {
        let id = random_id()?;
        let state = self.state();
        if state.waiting.len() + self.arriving.load(Ordering::SeqCst) >= self.capacity {
            return Err(
                Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the queue is full").retry_after(30)
            );
        }
        self.arriving.fetch_add(1, Ordering::SeqCst);
        Ok(Place { queue: self, id, is_accepted: false })
    }

    pub(super) fn get(&self, id: &str) -> Result<(Job, Stage), Refusal> {
        let state = self.state();
        let job = state.database.get(id).map_err(Refusal::storage)?.ok_or_else(|| {
            Refusal::not_found("there is no such job")
                .help("it may have expired; upload the package again")
        })?;
        let stage = state.stage_of(id);
        Ok((job, stage))
    }

    /// Some of the jobs before a turn, the newest first. None means that there are no more.
    pub(super) fn before(
        &self,
        turn: i64,
        client: Option<&str>,
    ) -> Result<Vec<(Job, Stage)>, Refusal> {
        let state = self.state();
        let jobs = state.database.before(turn, client, JOBS_AT_ONCE).map_err(Refusal::storage)?;
        let with_stage = |job: Job| {
            let stage = state.stage_of(&job.id);
            (job, stage)
        };
        Ok(jobs.into_iter().map(with_stage).collect())
    }

    pub(super) fn previous(&self, job: &Job, client: Option<&str>) -> Result<Option<Job>, Refusal> {
        self.state().database.previous(job, client).map_err(Refusal::storage)
    }

    pub(super) fn delete(&self, id: &str) -> Result<(), Refusal> {
        let (job, _) = self.get(id)?;
        let mut state = self.state();
        if state.running.contains_key(id) {
            return Err(Refusal::new(StatusCode::CONFLICT, "the job is running")
                .help("delete it once it is done"));
        }
        state.database.delete(id).map_err(Refusal::storage)?;
        state.waiting.retain(|it| it != id);
        drop(state);
        remove(&self.folder_of(&job.id));
        Ok(())
    }

    pub(super) fn folder_of(&self, id: &str) -> PathBuf {
        self.folder.join(id)
    }

    /// Runs jobs for ever. One that fails for want of disk space keeps its turn.
    pub(super) fn work(&self, runner: &Runner, log: fn(Failure)) {
        loop {
            let waited = self.arrival.wait_while(self.state(), |state| state.waiting.is_empty());
            let mut state = waited.unwrap_or_else(PoisonError::into_inner);
            let Some(id) = state.waiting.pop_front() else { continue };
            state.running.insert(id.clone(), "Analysing".to_owned());
            drop(state);
            while let Err(failure) = self.run(&id, runner) {
                log(Failure { help: Some("the job is kept, and tried again".into()), ..failure });
                thread::sleep(PAUSE);
            }
        }
    }

    /// Deletes finished jobs as they grow old, for ever.
    pub(super) fn expire(&self, keep: Duration, log: fn(Failure)) {
        loop {
            let expired = self.state().database.delete_older_than(keep.as_secs());
            match expired {
                Ok(ids) => ids.iter().for_each(|id| remove(&self.folder_of(id))),
                Err(cause) => log(Failure::io("expire jobs in", &self.folder)(cause)),
            }
            thread::sleep(keep.min(SWEEP_INTERVAL));
        }
    }

    fn run(&self, id: &str, runner: &Runner) -> Result<(), Failure> {
        let unusable = Failure::io("keep jobs in", &self.folder);
        let name = self.state().database.get(id).map_err(&unusable)?.map(|job| job.name);
        let runner = Runner { output: self.folder_of(id), ..runner.clone() };
        let input = self.upload_of(id, &name.unwrap_or_default());
        let on_step =
            |step: &str| drop(self.state().running.insert(id.to_owned(), step.to_owned()));
        let mut record = runner.run(&input, &on_step)?.record;
        // A service manager that stops the portal may reach a job's process first.
        for _ in 1..MAX_KILLS {
            if record.failure() == Some(Kind::Killed) {
                thread::sleep(PAUSE);
                record = runner.run(&input, &on_step)?.record;
            }
        }
        let mut state = self.state();
        state.database.finish(id, &record).map_err(&unusable)?;
        state.running.remove(id);
        drop(state);
        remove(&runner.output.join(UPLOAD));
        Ok(())
    }

    fn upload_of(&self, id: &str, name: &str) -> PathBuf {
        self.folder_of(id).join(UPLOAD).join(file_name(name))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn stage_of(&self, id: &str) -> Stage {
        match (self.running.get(id), self.waiting.iter().position(|it| it == id)) {
            (Some(step), _) => Stage::Running { step: step.clone() },
            (_, Some(ahead)) => Stage::Queued { ahead },
            (None, None) => Stage::Done,
        }
    }
}

impl Place<'_> {
    /// Where to write the upload.
    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.queue.upload_of(&self.id, name)
    }

    /// Call this once the upload is whole. When it returns, the job survives a crash.
    pub(super) fn accept(mut self, name: &str, size: u64, client: &str) -> Result<(), Refusal> {
        // The file, and the folders that hold its name. Only Unix can open a folder.
        for path in self.file(name).ancestors().take(if cfg!(unix) { 4 } else { 0 }) {
            fs::File::open(path).and_then(|it| it.sync_all()).map_err(Refusal::storage)?;
        }
        let mut state = self.queue.state();
        state.database.insert(&self.id, name, size, client).map_err(Refusal::storage)?;
        state.waiting.push_back(self.id.clone());
        self.is_accepted = true;
        self.queue.arrival.notify_one();
        Ok(())
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.queue.arriving.fetch_sub(1, Ordering::SeqCst);
        if !self.is_accepted {
            remove(&self.queue.folder_of(&self.id));
        }
    }
}

pub(super) fn random_id() -> Result<String, Refusal> {
    let mut random = [0; ID_BYTES];
    getrandom::fill(&mut random).map_err(Refusal::storage)?;
    Ok(hex::encode(random))
}

/// An uploader's name for a file, made safe for a disk, and never a manifest's.
pub(super) fn file_name(name: &str) -> String {
    let is_safe = |c: char| {
        c.is_ascii_alphanumeric()
            || "._+@".contains(c)
            || (!c.is_ascii() && printable(c.encode_utf8(&mut [0; 4])) != "\u{FFFD}")
    };
    let mut name: String =
        name.chars().map(|c| if is_safe(c) { c } else { '-' }).take(100).collect();
    name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
    match name.trim_matches(['.', '-']) {
        "" | "manifest.json" | "install.rdf" => "package".to_owned(),
        name => name.to_owned(),
    }
}

/// Other users of the machine have no business with the uploads or their ids.
pub(super) fn make_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn remove(folder: &Path) {
    // What stays belongs to no job, and goes at the next start.
    let _ = fs::remove_dir_all(folder);
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn an_uploads_name_leads_nowhere() {
        assert_eq!(file_name("拡張/Zoë\u{202E}.xpi"), "拡張-Zoë-.xpi");
        let names = ["../../x.xpi", "..", "manifest.json", "a\"\r\nb: <i>.zip", "tabs_1.0.xpi"];
        assert_eq!(
            names.map(file_name),
            ["x.xpi", "package", "package", "a---b---i-.zip", "tabs_1.0.xpi"]
        );
    }
}
