//! All that happens to one package, here or on a cluster's worker: the analysis, then perhaps a
//! browser run, each skipped if its result is stored.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::job::{ANSWER, Job, Task};
use super::record::{Facts, Record, Selection};
use super::store::{self, Entry};
use super::{Failure, Kind, Limits, child, digest};

/// A browser run is many times slower than an analysis, and a repair takes up to nine of them.
const DEFAULT_SECONDS: [u64; 2] = [300, 3600];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Runner {
    pub(crate) method: Method,
    /// The flags for the child, with their files' absolute paths.
    pub(crate) flags: Vec<String>,
    /// A hash of the program, since two builds of one version may differ in what they find.
    pub(crate) build: String,
    pub(crate) program: PathBuf,
    pub(crate) output: PathBuf,
    pub(crate) seconds: Option<u64>,
    pub(crate) megabytes: u64,
    /// For each child's analysis.
    pub(crate) threads: usize,
    pub(crate) retry_failed: bool,
    pub(crate) always_a_page: bool,
}

/// What decides the results, beside the packages. The shards of a run have it in common.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Method {
    pub(crate) version: String,
    pub(crate) command: Job,
    /// The flags, with each file's hash in place of its path.
    pub(crate) options: Vec<String>,
    /// The share of unflagged packages that go to a browser. `None` if not even the flagged do.
    pub(crate) sample: Option<f64>,
    pub(crate) seed: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Finished {
    pub(crate) record: Record,
    /// Whether any work was done, rather than found done.
    pub(super) is_fresh: bool,
}

/// One package on its way through a [`Runner`].
struct Attempt<'a> {
    runner: &'a Runner,
    input: &'a Path,
    sha256: &'a str,
    on_step: &'a dyn Fn(&str),
    is_fresh: bool,
}

impl Runner {
    /// What goes wrong with the package is in its record. An error means that no package can be run.
    pub(crate) fn run(&self, input: &Path, on_step: &dyn Fn(&str)) -> Result<Finished, Failure> {
        let sha256 = match digest::of(input).map_err(Failure::io("read", input)) {
            Ok(sha256) => sha256,
            Err(failure) => return Ok(Finished::failed(input, failure)),
        };
        let mut attempt =
            Attempt { runner: self, input, sha256: &sha256, on_step, is_fresh: false };
        let job = self.method.command;
        let analysis = attempt.answer(if job == Job::Trace { Job::Check } else { job }, false)?;
        let selected = analysis.as_ref().ok().and_then(|it| self.method.select(it, &sha256));
        let mut record = Record::new(input, Some(sha256.clone()), analysis);
        record.selected = selected;
        if selected.is_some() {
            match attempt.answer(job, true)? {
                Ok(traffic) if job == Job::Network => record.facts.add_traffic(traffic),
                Ok(facts) => record.facts = facts,
                Err(failure) => record.fail_in_browser(failure),
            }
        }
        if job == Job::Fix {
            self.publish(input, &sha256, &mut record.facts)?;
        }
        Ok(Finished { record, is_fresh: attempt.is_fresh })
    }

    /// Whether it is about a file that a flag names, and so would come for every package.
    fn is_to_blame_for(&self, failure: &Failure) -> bool {
        let mut values = self.flags.iter().filter_map(|flag| Some(flag.split_once('=')?.1));
        failure.kind == Kind::Settings
            && values.any(|it| Path::new(it).is_absolute() && failure.message.contains(it))
    }

    /// Puts the repaired package in `repaired/`, under a name that says which it is.
    fn publish(&self, input: &Path, sha256: &str, facts: &mut Facts) -> Result<(), Failure> {
        let stem = if input.is_dir() { input.file_name() } else { input.file_stem() };
        let stem = stem.unwrap_or_default().to_string_lossy();
        let stem = format!("repaired/{}-{}", &stem[..stem.floor_char_boundary(200)], &sha256[..12]);
        let kind = facts.files.repaired.as_deref().and_then(|file| file.rsplit('.').next());
        for other in ["xpi", "zip"].into_iter().filter(|it| Some(*it) != kind) {
            // Other options may have made one, which the results no longer vouch for.
            let _ = fs::remove_file(self.output.join(format!("{stem}.{other}")));
        }
        if let Some((stored, kind)) = facts.files.repaired.as_deref().zip(kind) {
            let name = format!("{stem}.{kind}");
            store::link(&self.output.join(stored), &self.output.join(&name))?;
            facts.files.repaired = Some(name);
        }
        Ok(())
    }
}

impl Finished {
    pub(super) fn failed(input: &Path, failure: Failure) -> Self {
        Self { record: Record::new(input, None, Err(failure)), is_fresh: true }
    }
}

impl Method {
    /// The lot depends on the seed and the content alone, so shards agree on it, and a larger
    /// sample holds a smaller one.
    fn select(&self, analysis: &Facts, sha256: &str) -> Option<Selection> {
        let share = self.sample?;
        if analysis.is_flagged() {
            return Some(Selection::Flagged);
        }
        let hash = digest::of_text(&format!("{} {sha256}", self.seed));
        let lot = f64::from(u32::from_str_radix(&hash[..8], 16).ok()?) / 2_f64.powi(32);
        (lot < share).then_some(Selection::Sampled)
    }
}

impl Attempt<'_> {
    fn answer(&mut self, job: Job, with_browser: bool) -> Result<Result<Facts, Failure>, Failure> {
        let Runner { method, build, output, .. } = self.runner;
        let key = (self.sha256, &method.version, build, job.name(), with_browser, &method.options);
        let entry = Entry::new(output, &digest::of_text(&serde_json::json!(key).to_string()));
        let limits = Limits {
            seconds: self.runner.seconds.unwrap_or(DEFAULT_SECONDS[usize::from(with_browser)]),
            megabytes: self.runner.megabytes,
        };
        if let Some(answer) =
            entry.read(limits).filter(|it| it.is_ok() || !self.runner.retry_failed)
        {
            return Ok(answer);
        }
        self.is_fresh = true;
        let staged = entry.stage()?;
        let always_a_page = self.runner.always_a_page;
        let task = Task { job, with_browser, always_a_page, folder: staged.path().to_owned() };
        let answer = match child::run(self.command(&task)?, limits, with_browser, self.on_step)? {
            Ok(()) => super::read_json(&staged.path().join(ANSWER))?,
            Err(failure) => Err(failure),
        };
        match answer {
            Err(failure) if self.runner.is_to_blame_for(&failure) => return Err(failure),
            Err(failure) if !failure.kind.is_lasting() => return Ok(Err(failure)),
            _ => {}
        }
        // The stored result holds all that it says.
        let _ = fs::remove_file(staged.path().join(ANSWER));
        entry.commit(staged.path(), limits, answer)
    }

    fn command(&self, task: &Task) -> Result<Command, Failure> {
        let task = serde_json::to_string(task).map_err(Failure::io("name", &task.folder))?;
        let mut command = Command::new(&self.runner.program);
        command.env("RAYON_NUM_THREADS", self.runner.threads.to_string());
        command.arg("batch-job").args(&self.runner.flags).args(["--", &task]);
        // A page that is shown to an uploader must not tell where the server keeps its files.
        match (self.input.strip_prefix(&self.runner.output), self.input.parent()) {
            (Ok(_), Some(folder)) => command.current_dir(folder).args(self.input.file_name()),
            _ => command.arg(self.input),
        };
        Ok(command)
    }
}

#[cfg(test)]
mod tests {
    use super::super::record::Verdict;
    use super::*;

    fn sampled(sample: f64, seed: u64) -> Vec<u32> {
        let (version, options) = (String::new(), Vec::new());
        let method = Method { version, command: Job::Trace, options, sample: Some(sample), seed };
        let clean = Facts { verdict: Verdict::Clean, ..Facts::default() };
        (0..2000).filter(|it| method.select(&clean, &it.to_string()).is_some()).collect()
    }

    #[test]
    fn a_sample_has_its_size_follows_its_seed_and_holds_a_smaller_one() {
        let tenth = sampled(0.1, 0);
        assert!((160..240).contains(&tenth.len()), "{}", tenth.len());
        assert_ne!(tenth, sampled(0.1, 1));
        assert!(sampled(0.05, 0).iter().all(|it| tenth.contains(it)));
        assert_eq!((sampled(0.0, 0).len(), sampled(1.0, 0).len()), (0, 2000));
    }
}
