//! The `batch` command, and the two hidden ones through which it runs each package.

use std::num::NonZero;
use std::path::{self, PathBuf};
use std::time::{Duration, Instant};

use clap::{ArgGroup, Args, Parser};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::flags::{FormatName, Python};
use super::job_flags::{Forwarded, JobFlags, Limits};
use super::{Failure, console, interrupt};
use crate::batch::{self, Cluster, Job, Place, Progress, Shard, Source, Summary, Task};

const DEFAULT_SAMPLE: f64 = 0.05;
/// Between lines of progress in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("source").required(true))]
pub(super) struct Batch {
    /// Folders that are searched for XPI, ZIP and CRX files, and for folders with a manifest
    #[arg(value_name = "DIR", group = "source")]
    folders: Vec<PathBuf>,
    /// Take the packages from this file instead, one path on each line; `-` is standard input
    #[arg(long, value_name = "FILE", group = "source")]
    files_from: Option<PathBuf>,
    /// Run nothing, but join the output folders of a run's shards
    #[arg(long, value_name = "SHARD", group = "source", num_args = 1..)]
    #[arg(conflicts_with_all = ["run", "shard", "dask", "sample", "all", "no_browser"])]
    merge: Vec<PathBuf>,
    /// The folder for the results. An interrupted run goes on from what is there
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The job for each package
    #[arg(long, alias = "command", value_name = "JOB", value_enum, default_value_t)]
    run: Job,
    /// Packages with a finding go to a browser, and so does this share of the others, as 0.1 or 10% [default: 5%]
    #[arg(long, value_name = "SHARE", value_parser = share, group = "selection")]
    sample: Option<f64>,
    /// Run every package in a browser
    #[arg(long, group = "selection")]
    all: bool,
    /// Have `fix` skip tracing and verifying
    #[arg(long, group = "selection")]
    no_browser: bool,
    /// Try again the packages that crashed, were over a limit or failed in the browser
    #[arg(long)]
    retry_failed: bool,
    /// Take only every Nth package, from the Ith, which counts from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    /// Run on the workers of this Dask scheduler
    #[arg(long, value_name = "ADDRESS", conflicts_with = "jobs")]
    dask: Option<String>,
    #[command(flatten)]
    python: Python,
    #[command(flatten)]
    flags: Forwarded,
    #[command(flatten)]
    limits: Limits,
}

/// They are parsed apart from the others, so that no help, suggestion or completion names them.
#[derive(Debug, Parser)]
pub(super) enum Internal {
    BatchJob(Box<BatchJob>),
    BatchOne(BatchOne),
}

/// One job on one package, in the process that the limits apply to.
#[derive(Debug, Args)]
pub(super) struct BatchJob {
    task: String,
    input: PathBuf,
    #[command(flatten)]
    flags: JobFlags,
}

/// All the jobs on one package, on a cluster's worker.
#[derive(Debug, Args)]
pub(super) struct BatchOne {
    runner: String,
    input: String,
}

/// A bar on a terminal. In a log, a line now and then.
struct Meter {
    bar: ProgressBar,
    started: Instant,
    logged: Instant,
    last: Progress,
}

impl Batch {
    pub(super) fn run(&self) -> Result<u8, Failure> {
        let format = self.flags.parsed.common.format;
        if matches!(format, FormatName::Sarif | FormatName::Markdown) {
            let message = "a summary cannot be SARIF or Markdown";
            return Err(Failure::with_help(message, "use text, json or html"));
        }
        let summary = match &self.files_from {
            Some(list) => self.work_through(Source::List(list.clone()))?,
            None if self.folders.is_empty() => batch::merge(&self.merge, &self.output)?,
            None => self.work_through(Source::Folders(self.folders.clone()))?,
        };
        let [lines, page] = ["results.jsonl", "summary.html"].map(|name| self.output.join(name));
        match format {
            FormatName::Json => console::print_json(&summary.json()),
            FormatName::Html => console::print(&summary.html()),
            _ => console::print(&format!(
                "{}See {} and {}.\n",
                summary.text(),
                page.display(),
                lines.display()
            )),
        }?;
        Ok(summary.exit_code())
    }

    fn work_through(&self, source: Source) -> Result<Summary, Failure> {
        let sample = self.sample()?;
        let mut runner = self.flags.runner(self.run, sample, &self.limits)?;
        runner.output =
            path::absolute(&self.output).map_err(batch::Failure::io("find", &self.output))?;
        runner.retry_failed = self.retry_failed;
        let place = match self.dask.clone() {
            Some(address) => {
                Place::Cluster(Cluster { address, python: self.python.python.clone() })
            }
            None => Place::Here { jobs: self.limits.jobs(sample.is_some()) },
        };
        interrupt::catch("The same command goes on from here.")?;
        let batch =
            batch::Batch { source, shard: self.shard.unwrap_or(Shard::WHOLE), runner, place };
        let mut meter = Meter::new();
        let summary = batch.run(&mut |progress| meter.show(progress));
        meter.finish();
        Ok(summary?)
    }

    fn sample(&self) -> Result<Option<f64>, Failure> {
        match self.run {
            Job::Check if self.all || self.sample.is_some() => Err(Failure::with_help(
                "`check` runs no browser",
                "choose trace, fix or network with --run",
            )),
            Job::Check => Ok(None),
            Job::Fix if self.no_browser => Ok(None),
            _ if self.no_browser => {
                Err(Failure::with_help("this job needs a browser", "use --run check or --run fix"))
            }
            _ if self.all => Ok(Some(1.0)),
            _ => Ok(Some(self.sample.unwrap_or(DEFAULT_SAMPLE))),
        }
    }
}

impl Internal {
    pub(super) fn run(&self) -> Result<u8, Failure> {
        batch::hold_lifeline();
        match self {
            Self::BatchJob(job) => job.run(),
            Self::BatchOne(one) => {
                console::print_json(&batch::run_one(&one.runner, &one.input)).map(|()| 0)
            }
        }
    }
}

impl BatchJob {
    fn run(&self) -> Result<u8, Failure> {
        let task: Task =
            serde_json::from_str(&self.task).map_err(|it| Failure::new(it.to_string()))?;
        let written = task.perform(&self.input, self.flags.options());
        Ok(written.map(|()| 0).unwrap_or_else(|failure| {
            console::log(&failure.message);
            batch::UNWRITABLE
        }))
    }
}

impl Meter {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {msg}");
        let bar =
            ProgressBar::no_length().with_style(style.unwrap_or(ProgressStyle::default_bar()));
        Self { bar, started: Instant::now(), logged: Instant::now(), last: Progress::default() }
    }

    fn show(&mut self, progress: Progress) {
        let Progress { total, done, reused, .. } = progress;
        self.last = progress;
        let mut message = format!("{done} of {total} packages");
        // What was found done took no time, and says nothing of the rest.
        if done > reused && done < total {
            let left =
                self.started.elapsed().mul_f64((total - done) as f64 / (done - reused) as f64);
            message += &format!(", about {} left", HumanDuration(left));
        }
        if self.bar.is_hidden() && done < total && self.logged.elapsed() > LOG_INTERVAL {
            self.logged = Instant::now();
            console::log(&format!("{message}\n"));
        }
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
        self.bar.set_message(message);
    }

    fn finish(self) {
        self.bar.finish_and_clear();
        let Progress { total, done, reused, passed_over } = self.last;
        if passed_over > 0 {
            console::log(&format!(
                "Files passed over, since they are no packages: {passed_over}.\n"
            ));
        }
        if total > 0 {
            let (seconds, fresh) = (self.started.elapsed().as_secs_f64(), done - reused);
            console::log(&format!(
                "{done} of {total} packages in {seconds:.1} s: {fresh} run, {reused} found done.\n"
            ));
        }
    }
}

impl From<batch::Failure> for Failure {
    fn from(failure: batch::Failure) -> Self {
        Self { message: failure.message, next_step: failure.help }
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let share = number.parse::<f64>().ok().map(|number| number / whole);
    share
        .filter(|it| (0.0..=1.0).contains(it))
        .ok_or("expected a share from 0 to 1, or from 0% to 100%")
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let number = |text: &str| text.parse().ok().map(NonZero::<usize>::get);
    let numbers = text.split_once('/').and_then(|(index, count)| number(index).zip(number(count)));
    let shard = numbers.map(|(index, count)| Shard { index, count });
    shard.filter(|it| it.index <= it.count).ok_or("expected I/N, with I from 1 to N")
}
