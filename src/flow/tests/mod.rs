//! Each fixture marks the lines that must be reported: `// leak` for the disk, `// retained` for
//! memory, and `// note` for what is no breach. No other line may be.

mod compiled;
mod contexts;
mod forms;
mod frameworks;
mod generated;
mod guards;
mod language;
mod legacy;
mod pages;
mod rounding;
mod sends;
mod sinks;

use super::{Analysis, Sinks, analyse};
use crate::package::Package;
use crate::platform::{Browser, Store};
use crate::script::line_and_column;

#[track_caller]
fn check(fixture: &str) -> Analysis {
    check_for(Sinks::Local, fixture)
}

#[track_caller]
fn check_for(sinks: Sinks, fixture: &str) -> Analysis {
    let package = Package::fixture(fixture);
    let analysis = analyse(&package, Browser::needed_by(package.manifest()), sinks);
    let mut expected = Vec::new();
    for path in package.paths() {
        for (line, code) in (1..).zip(package.text(path).unwrap().lines()) {
            let mark = ["leak", "retained", "note"]
                .into_iter()
                .find(|it| code.ends_with(&format!("// {it}")));
            expected.extend(mark.map(|mark| format!("{path}:{line} {mark}")));
        }
    }
    let found = analysis.leaks.iter().map(|leak| {
        let (line, _) =
            line_and_column(&package.text(&leak.sink.file).unwrap(), leak.sink.span.start);
        let mark = match leak.store {
            _ if !leak.is_breach() => "note",
            Store::Memory => "retained",
            _ => "leak",
        };
        format!("{}:{line} {mark}", leak.sink.file)
    });
    assert_eq!(found.collect::<Vec<_>>(), expected, "in {fixture}");
    assert!(!analysis.gaps.iter().any(|gap| gap.is_unread), "{:?}", analysis.gaps);
    analysis
}

/// Checks code that runs for each tab event, with `tab` and `save` in scope.
#[track_caller]
fn check_listener(leaks: bool, code: &str) {
    let mark = if leaks { "// leak" } else { "" };
    check(&format!(
        "const save = (value) => browser.storage.local.set({{ value }}); {mark}
         browser.tabs.onUpdated.addListener(async (id, change, tab) => {{ {code} }});"
    ));
}
