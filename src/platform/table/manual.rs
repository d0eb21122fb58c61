//! `docs/platform.md` ends in tables that are written from the rows.

use std::fmt::Write;
use std::{env, fs};

use super::{Gives, InPrivate, Kind, Only, ROWS, Row, manifest, members, web};
use crate::platform::{Browser, Store};

const PAGE: &str = "docs/platform.md";
const START: &str = "<!-- The rest is written by `UPDATE=1 cargo test --lib platform`. -->\n";

#[test]
fn the_manual_has_the_table() {
    let page = fs::read_to_string(PAGE).unwrap();
    let expected = [page.split_once(START).unwrap().0, START, &tables()].concat();
    if env::var_os("UPDATE").is_some() {
        fs::write(PAGE, &expected).unwrap();
    }
    assert!(fs::read_to_string(PAGE).unwrap() == expected, "{PAGE} is out of date: {START}");
}

#[test]
fn no_member_has_two_rows_and_no_two_stores_have_one_id_or_code() {
    let mut paths = Vec::from_iter(members().map(|(path, _)| path));
    paths.sort();
    assert_eq!(paths.windows(2).find(|it| it[0] == it[1]), None);
    for (at, store) in Store::all().iter().enumerate() {
        let is_alike = |it: &&Store| {
            it.to_string() == store.to_string()
                || (it.row().code.is_some() && it.row().code == store.row().code)
        };
        assert_eq!(Store::all()[..at].iter().find(is_alike), None);
    }
}

fn tables() -> String {
    let code = |names: &mut dyn Iterator<Item = &str>| {
        Vec::from_iter(names.map(|it| format!("`{it}`"))).join(", ")
    };
    let mut text = String::from(
        "\n## Extension APIs\n\nMembers that give nothing, keep nothing and work as usual in private windows are left out.\n\n",
    );
    text += "| Of | Members | Gives private data | Keeps it in | Private side |\n|---|---|---|---|---|\n";
    for row in ROWS {
        let (gives, treatment) = (gives(row), treatments(|browser| row.in_private(browser)));
        let keeps = row.keeps.map(|sink| format!("{}{}", sink.store.description(), condition(row)));
        if !gives.is_empty() || keeps.is_some() || treatment != "allowed" {
            let [owners, names] =
                [row.owners, row.names].map(|it| code(&mut it.split_whitespace()));
            writeln!(
                text,
                "| {owners} | {names} | {gives} | {} | {treatment} |",
                keeps.unwrap_or_default()
            )
            .unwrap();
        }
    }
    text += "\n## Web APIs\n\n| Reached by | Keeps it in | Private side |\n|---|---|---|\n";
    for sink in web::SINKS {
        let (entries, treatment) =
            (code(&mut sink.entries.iter().copied()), treatments(|it| sink.in_private(it)));
        writeln!(text, "| {entries} | {} | {treatment} |", sink.store.description()).unwrap();
    }
    let members = web::NODE_MEMBERS.iter().flat_map(|(_, names)| *names).chain(web::PAGE_LABELS);
    let members = code(&mut members.copied());
    let globals = code(&mut web::PAGE_GLOBALS.iter().copied());
    writeln!(text, "\nA content script learns of its page from `location`, web storage, `performance`, and {globals}.").unwrap();
    writeln!(text, "Of nodes and events, it does so from {members}, and from any other property that is not known to give a node, a number or a flag.").unwrap();
    let keys = Vec::from_iter(manifest::KEYS.iter().map(|(key, _)| key[1..].replace('/', ".")));
    writeln!(
        text,
        "\n## Keys of the manifest that load code\n\n{}.",
        code(&mut keys.iter().map(|it| &**it))
    )
    .unwrap();
    text
}

fn gives(row: &Row) -> &'static str {
    match row.gives {
        Gives::Nothing => "",
        Gives::Echo | Gives::Computed => "what it is given",
        _ if matches!(row.kind, Kind::Event | Kind::Question) => "to listeners",
        _ => "in its answer",
    }
}

fn condition(row: &Row) -> String {
    match row.only {
        Only::Everywhere => String::new(),
        Only::In(browser) => format!(", in {browser}"),
        Only::WhereBackgroundSuspends => ", if the background can be suspended".to_owned(),
    }
}

fn treatments(of: impl Fn(Browser) -> InPrivate) -> String {
    let [firefox, chromium] =
        [Browser::Firefox, Browser::Chromium].map(|browser| match of(browser) {
            InPrivate::Allowed => "allowed",
            InPrivate::ByBrowser | InPrivate::ByRuntime => "kept apart",
            InPrivate::OnRequest => "on request",
            InPrivate::Skipped => "skipped",
            InPrivate::Refused => "refused",
        });
    if firefox == chromium {
        firefox.to_owned()
    } else {
        format!("Firefox: {firefox}; Chromium: {chromium}")
    }
}
