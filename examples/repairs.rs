//! Which repair `fix` chooses for each leaking extension, how many lines that adds, and whether
//! the guards hold in a browser.
//!
//! `cargo run --release --example repairs -- LABELS EXTENSIONS`, where LABELS is a file of
//! `docs/labels` and EXTENSIONS has a folder for each extension that it names.
#![allow(clippy::print_stdout, reason = "the result is what it prints")]

mod labels;

use std::error::Error;

use incognify::{Options, Strategy};

fn main() -> Result<(), Box<dyn Error>> {
    let (mut sizes, mut guarded, mut failed) = (Vec::new(), 0, 0);
    for (name, extension) in labels::from_arguments()?.iter().filter(|(_, it)| !it.leaks.is_empty())
    {
        let mut options = Options::default();
        options.browser = Some(extension.browser_to_run()?);
        (options.no_browser, options.no_patterns) = (true, true);
        let fix = incognify::fix(&extension.folder, &options)?;
        let report = labels::as_json(fix.report())?;
        let Some(strategy) = report["inputs"][0]["repair"]["strategy"].as_str() else {
            println!("{name}: no repair");
            continue;
        };
        let is_added = |line: &&str| line.starts_with('+') && !line.starts_with("+++ ");
        let added = fix.diff().lines().filter(is_added).count();
        sizes.push(added);
        println!("{name}: {strategy}, {added} lines");
        if strategy != "guard" {
            continue;
        }
        guarded += 1;
        (options.no_browser, options.strategy) = (false, Strategy::Guard);
        match incognify::fix(&extension.folder, &options) {
            Ok(fix) => {
                let repair = &labels::as_json(fix.report())?["inputs"][0]["repair"];
                failed += usize::from(repair["outcome"] == "failed");
                println!("{name}: {repair}");
            }
            Err(error) => println!("{name} does not load: {error}"),
        }
    }
    sizes.sort_unstable();
    println!("extensions that get guards: {guarded}/{}", sizes.len());
    println!("guards that fail verification: {failed}/{guarded}");
    println!(
        "median of added lines: {}",
        sizes.get(sizes.len() / 2).ok_or("nothing was repaired")?
    );
    Ok(())
}
