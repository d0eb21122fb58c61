//! Runs one command, and turns its result into an exit code.

mod anonymize;
mod arguments;
mod batch;
mod check;
mod console;
mod doctor;
mod explore;
mod fix;
mod flags;
mod interrupt;
mod job_flags;
mod limits;
mod manual;
mod network;
mod patterns;
mod schema;
mod serve;
mod target;
mod trace;
mod why;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::path::Path;
use std::{env, io, panic};

use clap::{Parser, Subcommand};
use incognify::{Error, Options, Report, printable};

use self::arguments::{Arguments, Command};
use self::batch::Internal;
use self::console::Progress;
use self::flags::FormatName;

const FAILURE: u8 = 2;

struct Failure {
    message: String,
    next_step: Option<String>,
}

pub(crate) fn run() -> u8 {
    // A panic's message can quote the package, so it goes through the console too.
    panic::set_hook(Box::new(|panic| {
        let help = "this is a bug in incognify; please report it, with the package";
        console::log_failure(&Failure::with_help(panic.to_string(), help));
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            console::log(&backtrace.to_string());
        }
    }));
    let result = panic::catch_unwind(run_command).unwrap_or(Ok(FAILURE));
    result.unwrap_or_else(|failure| {
        console::log_failure(&failure);
        FAILURE
    })
}

fn run_command() -> Result<u8, Failure> {
    if env::args_os().nth(1).is_some_and(|name| Internal::has_subcommand(&name.to_string_lossy())) {
        return Internal::parse().run();
    }
    let Arguments { command, verbose } = parse()?;
    console::log_details(verbose);
    match command {
        Command::Check(check) => check.run(),
        Command::Trace(trace) => trace.run(),
        Command::Fix(fix) => fix.run(),
        Command::Verify(verify) => verify.run(),
        Command::Network(network) => network.run(),
        Command::Anonymize(anonymize) => anonymize.run(),
        Command::Batch(batch) => batch.run(),
        Command::Serve(serve) => serve.run(),
        Command::Why(why) => why.run(),
        Command::Explain { rule } => console::print(rule.documentation()).map(|()| 0),
        Command::Schema(schema) => schema.run(),
        Command::Doctor(doctor) => doctor.run(),
        Command::Completions(completions) => completions.run(),
        Command::Man(man) => man.run(),
    }
}

/// clap quotes what it refuses as it is, and a shell may have taken that from a file's name.
fn parse() -> Result<Arguments, Failure> {
    Arguments::try_parse().map_err(|error| {
        let typed: Vec<_> = env::args_os().map(|it| it.to_string_lossy().into_owned()).collect();
        if !error.use_stderr() || typed.iter().all(|it| printable(it) == **it) {
            error.exit();
        }
        Failure::new(error.to_string().trim_start_matches("error: ").trim_end())
    })
}

/// Runs a job that may start browsers, with its progress shown.
fn run_job<T>(
    mut options: Options,
    job: impl FnOnce(&Options) -> Result<T, Error>,
) -> Result<T, Failure> {
    interrupt::catch("No browser is left running.")?;
    let _progress = Progress::attach(&mut options);
    let result = job(&options);
    drop(interrupt::postpone());
    Ok(result?)
}

/// A breach in one package is not hidden by code that was not analysed in another.
fn show(reports: &[Report], format: FormatName) -> Result<u8, Failure> {
    console::print_report(format, |format| incognify::render(reports, format))?;
    Ok(reports.iter().map(Report::exit_code).max_by_key(|code| (*code == 1, *code)).unwrap_or(0))
}

impl Failure {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), next_step: None }
    }

    fn with_help(message: impl Into<String>, next_step: &str) -> Self {
        Self { message: message.into(), next_step: Some(next_step.to_owned()) }
    }

    fn unwritable(path: &Path, cause: &io::Error) -> Self {
        let message = format!("cannot write {}: {cause}", path.display());
        Self::with_help(message, "name a place that you may write to, and that has room")
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { message: error.to_string(), next_step: error.next_step().map(str::to_owned) }
    }
}
