//! `--format html`. The portal's tests open such a page in a browser.

use crate::support::{Scratch, corpus, edited, incognify};

#[test]
fn the_verdict_comes_first_and_nothing_is_loaded() {
    let input = corpus("visit-log");
    let fix = incognify(&[&"fix", &input, &"--no-browser", &"--diff", &"--format=html"]);
    let page = fix.expect(0).stderr;
    let parts = [
        "<header class=\"verdict bad\">",
        "<h1>It may leak; an unverified repair is attached</h1>",
        "<table class=\"ranking\">",
        "<mark>browser.storage.local.set({ visits })</mark>",
        "<mark>browser.tabs.onUpdated.addListener</mark>",
        "<code>  if (tab.incognito) return;</code>",
        "has not tested that.",
    ];
    let places = parts.map(|part| page.find(part).unwrap_or_else(|| panic!("no {part} in {page}")));
    assert!(places.is_sorted(), "{places:?}");
    assert!(["<script", "<link", "src=", "url("].iter().all(|loader| !page.contains(loader)));
}

#[test]
fn of_minified_code_only_what_matters_is_shown() {
    let scratch = Scratch::new();
    let filler = "console.log('é<b>');".repeat(5000);
    let push = "visits.push(tab.url);";
    let package = edited("visit-log", "background.js", push, &format!("{filler}{push}{filler}"));
    let (input, output) = (scratch.archive("in.xpi", &package), scratch.path("out.xpi"));
    let fix = incognify(&[
        &"fix",
        &input,
        &"--no-browser",
        &"--strategy=guard",
        &"-o",
        &output,
        &"--format=html",
    ]);
    let page = fix.expect(0).stdout;
    assert!(page.len() < 20_000 && !page.contains("é<b>"), "{page}");
    assert!(page.contains("<mark>tab.url</mark>") && page.contains("tab.incognito"), "{page}");
}

#[test]
fn code_that_was_not_analysed_is_not_shown_as_clean() {
    let scratch = Scratch::new();
    let input =
        scratch.archive("in.xpi", &edited("visit-log", "background.js", "const visits", "const ("));
    let page = incognify(&[&"check", &input, &"--format=html"]).expect(2).stdout;
    assert!(page.contains("<h1>Not analysed in full</h1>") && page.contains("background.js:3:"));
}
