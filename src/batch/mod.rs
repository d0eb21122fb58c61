//! Runs a job over a corpus. `docs/batch.md` describes it.
//!
//! The driver keeps a few numbers for each input. All else is on the disk, where a run that is
//! killed finds it again.

mod child;
mod dask;
pub(crate) mod digest;
mod failure;
mod inputs;
mod job;
mod journal;
mod memory;
mod merge;
mod record;
mod runner;
mod store;
mod summary;

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::{Mutex, mpsc};
use std::thread;

use serde::de::DeserializeOwned;

use self::child::Limits;
pub(crate) use self::child::{UNWRITABLE, hold_lifeline};
pub(crate) use self::dask::Cluster;
pub(crate) use self::failure::{Failure, Kind};
use self::inputs::Inputs;
pub(crate) use self::inputs::{Shard, Source};
pub(crate) use self::job::{Job, Task};
use self::journal::Journal;
pub(crate) use self::merge::merge;
pub(crate) use self::record::{Files, Record, Verdict};
use self::runner::Finished;
pub(crate) use self::runner::{Method, Runner};
use self::summary::About;
pub(crate) use self::summary::Summary;

const LOCK: &str = "incognify.lock";

pub(crate) struct Batch {
    pub(crate) source: Source,
    pub(crate) shard: Shard,
    pub(crate) runner: Runner,
    pub(crate) place: Place,
}

/// Where the packages are run.
pub(crate) enum Place {
    Here { jobs: usize },
    Cluster(Cluster),
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Progress {
    pub(crate) total: usize,
    pub(crate) done: usize,
    /// Of those done, how many an earlier run had done.
    pub(crate) reused: usize,
    pub(crate) passed_over: usize,
}

/// Takes the result for the input at an index. An error ends the run.
type Sink<'s> = dyn FnMut(usize, Finished) -> Result<(), Failure> + 's;

impl Batch {
    pub(crate) fn run(&self, on_progress: &mut dyn FnMut(Progress)) -> Result<Summary, Failure> {
        let output = &self.runner.output;
        for source in self.source.paths().iter().filter(|it| *it != Path::new("-")) {
            let real = source.canonicalize();
            fs::metadata(source).map_err(Failure::io("read", source))?;
            if real.is_ok_and(|real| output.canonicalize().is_ok_and(|it| it == real)) {
                let message =
                    format!("{} is the input, and cannot be the output too", source.display());
                return Err(
                    Failure::new(Kind::Settings, message).help("give -o a folder of its own")
                );
            }
        }
        let _lock = lock(output)?;
        store::sweep(output);
        let real_output = output.canonicalize().map_err(Failure::io("read", output))?;
        let inputs = Inputs::list(&self.source, self.shard, &real_output)?;
        let about = About {
            method: self.runner.method.clone(),
            shard: self.shard,
            list: inputs.digest.clone(),
        };
        let mut journal = Journal::new(output, inputs.count)?;
        let mut progress = Progress {
            total: inputs.count,
            passed_over: inputs.passed_over,
            ..Progress::default()
        };
        on_progress(progress);
        let sink = &mut |index, finished: Finished| {
            journal.add(index, &finished.record)?;
            progress.done += 1;
            progress.reused += usize::from(!finished.is_fresh);
            on_progress(progress);
            Ok(())
        };
        match &self.place {
            Place::Here { jobs } => run_here(&self.runner, inputs, *jobs, sink)?,
            Place::Cluster(cluster) => cluster.run(&self.runner, inputs, sink)?,
        }
        store::sweep(output);
        Summary::write(output, about, journal.into_records())
    }
}

/// What a cluster's worker does with the arguments that [`Cluster`] hands out. It gives one line.
pub(crate) fn run_one(runner: &str, input: &str) -> String {
    serde_json::to_string(&run_encoded(runner, input)).unwrap_or_default()
}

fn run_encoded(runner: &str, input: &str) -> Result<Finished, Failure> {
    let runner = serde_json::from_str::<Runner>(runner).ok();
    let Some(runner) = runner.filter(|it| it.method.version == env!("CARGO_PKG_VERSION")) else {
        let message = "the worker has another version of incognify";
        return Err(Failure::new(Kind::Settings, message).help("install the same one everywhere"));
    };
    if !is_output(&runner.output) {
        let message = format!("the worker cannot see {}", runner.output.display());
        return Err(Failure::new(Kind::Io, message).help(dask::SHARED_FILES));
    }
    runner.run(&inputs::decode(input), &|_| {})
}

/// Makes `folder`, and keeps other runs out of it for as long as the file is open.
pub(crate) fn lock(folder: &Path) -> Result<File, Failure> {
    let file = fs::create_dir_all(folder)
        .and_then(|()| File::create(folder.join(LOCK)))
        .map_err(Failure::io("write in", folder))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            let message = format!("another incognify is using {}", folder.display());
            Err(Failure::new(Kind::Io, message).help("wait for it, or give each its own folder"))
        }
        // Some cluster file systems have no locks.
        _ => Ok(file),
    }
}

fn is_output(folder: &Path) -> bool {
    folder.join(LOCK).exists()
}

fn run_here(
    runner: &Runner,
    inputs: Inputs,
    jobs: usize,
    sink: &mut Sink<'_>,
) -> Result<(), Failure> {
    let jobs = jobs.min(inputs.count);
    let queue = Mutex::new(inputs.into_lines().enumerate());
    let next = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        let (sender, results) = mpsc::sync_channel(jobs);
        for _ in 0..jobs {
            let sender = sender.clone();
            scope.spawn(move || {
                while let Some((index, input)) = next() {
                    let finished = runner.run(&inputs::decode(&input), &|_| {});
                    if sender.send((index, finished)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        results.into_iter().try_for_each(|(index, finished)| sink(index, finished?))
    })
}

fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T, Failure> {
    let bytes = fs::read(file).map_err(Failure::io("read", file))?;
    serde_json::from_slice(&bytes).map_err(Failure::io("read", file))
}
