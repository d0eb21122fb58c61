//! How many labelled leaks `fix` confirms and verifies with no scenario, and why not the rest.
//!
//! `cargo run --release --example confirmation -- LABELS EXTENSIONS`, where LABELS is a file of
//! `docs/labels` and EXTENSIONS has a folder for each extension that it names.
#![allow(clippy::print_stdout, reason = "the result is what it prints")]

mod labels;

use std::error::Error;

use incognify::Options;
use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut loaded, mut verified, mut at_label, mut lines, mut confirmed) = (0, 0, 0, 0, 0);
    for (name, extension) in labels::from_arguments()?.iter().filter(|(_, it)| !it.leaks.is_empty())
    {
        let mut options = Options::default();
        (options.browser, options.no_patterns) = (Some(extension.browser_to_run()?), true);
        let fix = match incognify::fix(&extension.folder, &options) {
            Ok(fix) => fix,
            Err(error) => {
                println!("does not load: {name}: {error}");
                continue;
            }
        };
        let report = labels::as_json(fix.report())?;
        let findings = report["findings"].as_array().ok_or("a report has findings")?;
        loaded += 1;
        let place =
            |it: &Value| format!("{}:{}", it["file"].as_str().unwrap_or_default(), it["line"]);
        let mut mended = findings.iter().filter(|it| it["repair"] == "verified");
        verified += usize::from(mended.clone().next().is_some());
        at_label += usize::from(mended.any(|it| extension.leaks.contains_key(&place(it))));
        for line in extension.leaks.keys() {
            let mut here = findings.iter().filter(|it| place(it) == *line);
            lines += 1;
            if here.clone().any(|it| it["status"] == "confirmed") {
                confirmed += 1;
                continue;
            }
            let why = here.find_map(|it| it["reach"]["message"].as_str());
            println!("{name} {line}: {}", why.unwrap_or("it is no finding"));
        }
        println!("{name}: {}", report["inputs"][0]["repair"]);
    }
    println!("extensions with a verified repair: {verified}/{loaded}");
    println!("extensions with one at a labelled line: {at_label}/{loaded}");
    println!("labelled lines confirmed: {confirmed}/{lines}");
    Ok(())
}
