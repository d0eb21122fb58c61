//! `trace` and `fix` of a small extension, beside a bare start and quit of Firefox.
//!
//! `cargo bench --bench trace`
#![allow(clippy::print_stdout, reason = "a benchmark's result is what it prints")]

mod bare_firefox;

use self::bare_firefox::{Result, median, start_and_quit, timed};

const EXTENSION: &str = "corpus/visit-log/extension";
const ROUNDS: usize = 3;

fn main() -> Result<()> {
    let mut seconds = [Vec::new(), Vec::new(), Vec::new()];
    // The first run on a machine leaves the prepared profile that all others start from.
    trace()?;
    for _ in 0..ROUNDS {
        for (job, times) in [start_and_quit, trace, fix].into_iter().zip(&mut seconds) {
            times.push(timed(job)?);
        }
    }
    let [bare, traced, fixed] = seconds.map(median);
    println!("Firefox alone {bare:.2} s");
    let show = |job: &str, time: f64| println!("{job} {time:.2} s: {:.1} times", time / bare);
    show("trace --no-patterns", traced);
    show("fix", fixed);
    Ok(())
}

fn fix() -> Result<()> {
    let fix = incognify::fix(EXTENSION, &incognify::Options::default())?;
    let is_verified = fix.report().outcome() == Some(incognify::Outcome::Verified);
    Ok(is_verified.then_some(()).ok_or("the repair was not verified")?)
}

fn trace() -> Result<()> {
    let mut options = incognify::Options::default();
    options.no_patterns = true;
    let report = incognify::trace(EXTENSION, &options)?;
    let is_confirmed =
        report.findings().iter().any(|it| it.status() == incognify::Status::Confirmed);
    Ok(is_confirmed.then_some(()).ok_or("the leak was not confirmed")?)
}
