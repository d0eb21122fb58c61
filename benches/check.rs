//! `check` beside Mozilla's addons-linter, and on a bundle of growing size.
//!
//! `cargo bench --bench check -- FOLDER`, where each entry of FOLDER is an extension. It needs the
//! `node_modules` that `make test` installs, and GNU time.
#![allow(clippy::print_stdout, reason = "a benchmark's result is what it prints")]

use std::error::Error;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const INCOGNIFY: &str = env!("CARGO_BIN_EXE_incognify");
const LINTER: &str = "node_modules/.bin/addons-linter";
/// The best of this many runs counts. The linter, being slow, has one.
const RUNS: usize = 3;

/// One module of a made-up bundle. `@` is its number.
const MODULE: &str = "
class Site@ { constructor(url) { this.host = new URL(url).host; this.visits = [] }
  add(tab) { this.visits.push({ title: tab.title, at: Date.now() }); return this } }
const sites@ = new Map();
const find@ = (url) => sites@.get(url) ?? sites@.set(url, new Site@(url)).get(url);
browser.tabs.onUpdated.addListener(async (id, change, tab) => {
  if (tab.incognito || !change.url) return;
  const { limit } = await browser.storage.local.get('limit@');
  const recent = find@(tab.url).add(tab).visits.filter((it) => it.at > limit).map((it) => it.title);
  await browser.storage.local.set({ recent@: recent });
});";

struct Cost {
    seconds: f64,
    megabytes: f64,
}

fn main() -> Result<()> {
    if let Some(folder) = std::env::args().skip(1).find(|it| !it.starts_with("--")) {
        beside_the_linter(Path::new(&folder))?;
    }
    growth()
}

fn beside_the_linter(folder: &Path) -> Result<()> {
    let mut packages =
        fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
    packages.sort();
    println!("{:26} {:>9} {:>7} {:>9} {:>7}", "package", "check", "memory", "linter", "ratio");
    let (mut own_total, mut linter_total, mut logarithms) = (0.0, 0.0, 0.0);
    for package in &packages {
        let path = package.canonicalize()?;
        let (own, linter) = (check(&path)?, measure(LINTER, &[path.as_ref()])?.seconds);
        let (name, ratio) =
            (package.file_name().unwrap_or_default().display().to_string(), linter / own.seconds);
        println!(
            "{name:26} {:7.3} s {:4.0} MB {linter:7.2} s {ratio:7.1}",
            own.seconds, own.megabytes
        );
        own_total += own.seconds;
        linter_total += linter;
        logarithms += ratio.ln();
    }
    println!(
        "{:26} {own_total:7.3} s {linter_total:15.2} s {:7.1}",
        "total",
        linter_total / own_total
    );
    println!("geometric mean of the ratios: {:.1}\n", (logarithms / packages.len() as f64).exp());
    Ok(())
}

fn growth() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let manifest = r#"{"manifest_version": 2, "background": {"scripts": ["bundle.js"]}}"#;
    fs::write(folder.path().join("manifest.json"), manifest)?;
    let mut first = None;
    for modules in [1_000, 10_000] {
        let bundle: String = (0..modules).map(|it| MODULE.replace('@', &it.to_string())).collect();
        fs::write(folder.path().join("bundle.js"), &bundle)?;
        let Cost { seconds, megabytes } = check(folder.path())?;
        let (time, memory) = *first.get_or_insert((seconds, megabytes));
        println!(
            "bundle of {:5} kB: {seconds:.3} s ({:.1} times), {megabytes:.0} MB ({:.1} times)",
            bundle.len() / 1000,
            seconds / time,
            megabytes / memory,
        );
    }
    Ok(())
}

fn check(package: &Path) -> Result<Cost> {
    let runs = (0..RUNS).map(|_| measure(INCOGNIFY, &["check".as_ref(), package.as_ref()]));
    let runs = runs.collect::<Result<Vec<_>>>()?;
    Ok(runs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).ok_or("no runs")?)
}

fn measure(program: &str, arguments: &[&OsStr]) -> Result<Cost> {
    let start = Instant::now();
    let mut time = Command::new("time");
    let output =
        time.args(["--format=%M", program]).args(arguments).stdout(Stdio::null()).output()?;
    let seconds = start.elapsed().as_secs_f64();
    let kilobytes: f64 =
        String::from_utf8(output.stderr)?.lines().last().ok_or("no output from time")?.parse()?;
    Ok(Cost { seconds, megabytes: kilobytes / 1000.0 })
}
