//! How many labelled leaks `fix` confirms and verifies with no scenario, why not the rest, and how
//! long that takes beside a bare start and quit of Firefox.
//!
//! `cargo run --release --example confirmation -- LABELS… EXTENSIONS`, where LABELS are files of
//! `docs/labels` and EXTENSIONS has a folder for each extension that they name. Standard error
//! gets the runs and what exploring tries.
#![allow(clippy::print_stdout, reason = "the result is what it prints")]

#[path = "../benches/bare_firefox/mod.rs"]
mod bare_firefox;
mod labels;

use std::error::Error;
use std::time::Instant;

use incognify::Options;
use serde_json::Value;

use self::bare_firefox::{median, start_and_quit, timed};

/// So many extensions are repaired between two bare starts.
const BETWEEN_STARTS: usize = 8;

#[derive(Default)]
struct Tally {
    loaded: usize,
    verified: usize,
    verified_at_label: usize,
    verified_in_full: usize,
    lines: usize,
    confirmed: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let (mut tally, mut bare, mut times) = (Tally::default(), Vec::new(), Vec::new());
    let extensions = labels::from_arguments()?;
    let leaking = extensions.iter().filter(|(_, it)| !it.leaks.is_empty());
    for (number, (name, extension)) in leaking.enumerate() {
        if number % BETWEEN_STARTS == 0 {
            bare.push(timed(start_and_quit)?);
            println!("Firefox alone: {:.2} s", bare[bare.len() - 1]);
        }
        let mut options = Options::default();
        (options.browser, options.no_patterns) = (Some(extension.browser_to_run()?), true);
        tracing::info!("repairing {name}");
        let start = Instant::now();
        let fix = match incognify::fix(&extension.folder, &options) {
            Ok(fix) => fix,
            Err(error) => {
                println!("does not load: {name}: {error}");
                continue;
            }
        };
        let seconds = start.elapsed().as_secs_f64();
        times.push(seconds);
        let report = labels::as_json(fix.report())?;
        tally.add(name, extension, report["findings"].as_array().ok_or("a report has findings")?);
        println!("{name}: {seconds:.1} s, {}", report["inputs"][0]["repair"]);
    }
    let Tally { loaded, verified, verified_at_label, verified_in_full, lines, confirmed } = tally;
    println!("extensions with a verified repair: {verified}/{loaded}");
    println!("extensions with one at a labelled line: {verified_at_label}/{loaded}");
    println!("extensions with one at every line that has a finding: {verified_in_full}/{loaded}");
    println!("labelled lines confirmed: {confirmed}/{lines}");
    let (time, bare) = (median(times), median(bare));
    println!(
        "the median fix: {time:.1} s, {:.1} times the {bare:.2} s of Firefox alone",
        time / bare
    );
    Ok(())
}

impl Tally {
    /// Prints why each labelled line is not confirmed.
    fn add(&mut self, name: &str, extension: &labels::Extension, findings: &[Value]) {
        let place =
            |it: &Value| format!("{}:{}", it["file"].as_str().unwrap_or_default(), it["line"]);
        let mended = findings.iter().filter(|it| it["repair"] == "verified");
        let mended = Vec::from_iter(mended.map(place));
        self.loaded += 1;
        self.verified += usize::from(!mended.is_empty());
        self.verified_at_label +=
            usize::from(mended.iter().any(|it| extension.leaks.contains_key(it)));
        self.verified_in_full += usize::from(
            !mended.is_empty() && findings.iter().all(|it| mended.contains(&place(it))),
        );
        for line in extension.leaks.keys() {
            let mut here = findings.iter().filter(|it| place(it) == *line);
            self.lines += 1;
            if here.clone().any(|it| it["status"] == "confirmed") {
                self.confirmed += 1;
                continue;
            }
            let why = here.find_map(|it| it["reach"]["message"].as_str());
            println!("{name} {line}: {}", why.unwrap_or("it is no finding"));
        }
    }
}
