//! A benchmark, not a test: what the repair costs in Firefox, paired with the unrepaired extension.
//! It lives here because it needs the crate's own driver. `docs/session-repair.md` has the command.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, thread};

use super::run::Run;
use crate::browser::Mode;
use crate::package::Package;
use crate::platform::Browser;
use crate::repair::session::{Options, apply};

const PAIRS: usize = 7;

/// For the extension to load its data, and the browser to finish starting.
const SETTLING: Duration = Duration::from_secs(5);

const MEASURES: [&str; 6] = [
    "start of the background, ms",
    "browser, no private window, MB",
    "extension process, no private window, MB",
    "first private page, ms",
    "browser, private window open, MB",
    "extension process, private window open, MB",
];

#[test]
#[ignore = "a benchmark"]
#[expect(clippy::print_stdout, reason = "the table is its result")]
fn cost_of_the_session_repair() {
    let input = env::var_os("EXTENSION").map_or("corpus/visit-log/extension".into(), PathBuf::from);
    let original = Package::read(&input, Default::default()).unwrap();
    let options = Options {
        browser: Browser::Firefox,
        kept_keys: Vec::new(),
        choices: Vec::new(),
        user_switch: false,
        proven: Default::default(),
    };
    let repaired = apply(&original, &options).unwrap();

    // The order alternates, so that a drift in the machine's load falls on both alike.
    let pair = |number: usize| match number % 2 {
        0 => (measure(&original), measure(&repaired)),
        _ => {
            let first = measure(&repaired);
            (measure(&original), first)
        }
    };
    let pairs: Vec<_> = (0..PAIRS).map(pair).collect();

    println!("{}, medians of {PAIRS} pairs", input.display());
    println!(
        "{:44}{:>10}{:>10}{:>12}  range of differences",
        "", "original", "repaired", "difference"
    );
    for (index, name) in MEASURES.iter().enumerate() {
        let sorted = |pick: fn(f64, f64) -> f64| {
            let mut values: Vec<_> = pairs.iter().map(|(a, b)| pick(a[index], b[index])).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        let [before, after, differences] =
            [sorted(|a, _| a), sorted(|_, b| b), sorted(|a, b| b - a)];
        let [before, after, difference] = [&before, &after, &differences].map(|it| it[PAIRS / 2]);
        let (least, most) = (differences[0], differences[PAIRS - 1]);
        println!("{name:44}{before:10.1}{after:10.1}{difference:+12.1}  {least:+.1} to {most:+.1}");
    }
}

/// In the order of [`MEASURES`].
fn measure(package: &Package) -> [f64; 6] {
    let mut run = Run::start(Browser::Firefox, package);
    thread::sleep(SETTLING);
    run.browse(Mode::Normal);
    let [browser, extension] = memory(&mut run);

    let begun = Instant::now();
    run.browse(Mode::Private);
    let first_page = begun.elapsed().as_secs_f64() * 1000.0;
    thread::sleep(SETTLING);
    let [private_browser, private_extension] = memory(&mut run);

    run.drive(|driver| driver.end_private_session());
    let start = run.drive(|driver| driver.evaluate_in_browser(START_TIME)).as_f64().unwrap();
    [start, browser, extension, first_page, private_browser, private_extension]
}

fn memory(run: &mut Run) -> [f64; 2] {
    serde_json::from_value(run.drive(|driver| driver.evaluate_in_browser(MEMORY))).unwrap()
}

/// Resident memory that no other process shares, after a full collection. Spare processes come
/// and go by a timer, so they are left out.
const MEMORY: &str = r#"(async () => {
    const reporter = Cc["@mozilla.org/memory-reporter-manager;1"].getService(Ci.nsIMemoryReporterManager);
    await new Promise((resolve) => reporter.getReportsExtended(() => {}, null, resolve, null, false, true, ""));
    const main = await ChromeUtils.requestProcInfo();
    const megabytes = (processes) => processes.reduce((sum, { memory }) => sum + memory / 1e6, 0);
    const children = main.children.filter(({ type }) => type !== "preallocated");
    return [megabytes([main, ...children]), megabytes(children.filter(({ type }) => type === "extension"))];
})()"#;

/// From enabling the extension until its background has loaded: the median of nine.
const START_TIME: &str = r#"(async () => {
    const { AddonManager } = ChromeUtils.importESModule("resource://gre/modules/AddonManager.sys.mjs");
    const { setTimeout } = ChromeUtils.importESModule("resource://gre/modules/Timer.sys.mjs");
    const addon = (await AddonManager.getAddonsByTypes(["extension"])).find((it) => !it.isBuiltin && !it.isSystem);
    const times = [];
    while (times.length < 9) {
        await addon.disable();
        await new Promise((resolve) => setTimeout(resolve, 300));
        const begun = ChromeUtils.now();
        await addon.enable();
        const { extension } = WebExtensionPolicy.getByID(addon.id);
        while (extension.backgroundState !== "running") await new Promise((resolve) => setTimeout(resolve, 1));
        times.push(ChromeUtils.now() - begun);
        await new Promise((resolve) => setTimeout(resolve, 300));
    }
    return times.sort((a, b) => a - b)[4];
})()"#;
