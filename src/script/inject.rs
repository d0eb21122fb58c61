//! Makes a file that was added to a package run before the extension's own scripts.
//!
//! No line of the extension's scripts moves, so stack traces still name the author's lines. The
//! added file must work both as a classic script and as a module. A later injection runs first.

use jsonc_parser::cst::{CstArray, CstObject};

use super::html::{self, Page};
use super::{Insertion, insert_all};
use crate::Error;
use crate::package::{Background, Package, text};
use crate::platform::Browser;

/// The folder of every file that incognify adds.
pub(crate) const FOLDER: &str = "incognify/";

/// Does nothing if the extension has no background.
pub(crate) fn into_background(
    package: &mut Package,
    browser: Browser,
    script: &str,
) -> Result<(), Error> {
    match browser.background(package.manifest()) {
        Some(Background::Scripts(_)) => package.edit_manifest(|manifest| {
            let background = manifest.object_value("background");
            prepend(background.and_then(|it| it.array_value("scripts")), script);
        })?,
        Some(Background::Page(page)) => into_page(package, &page, script),
        Some(Background::ServiceWorker(worker)) => {
            into_worker(package, &worker, package.manifest().background_is_module(), script);
        }
        None => {}
    }
    Ok(())
}

/// For `browser`, and for each other that the manifest serves.
pub(crate) fn into_every_background(
    package: &mut Package,
    browser: Browser,
    script: &str,
) -> Result<(), Error> {
    let browsers = Vec::from_iter(browser.others_served_by(package.manifest()).chain([browser]));
    for &each in &browsers {
        let manifest = package.manifest();
        match each.background(manifest) {
            // The same file may be the other browser's background page, which has no such function.
            Some(Background::ServiceWorker(worker))
                if browsers.len() > 1 && !manifest.background_is_module() =>
            {
                import(
                    package,
                    &worker,
                    &format!(r#"globalThis.importScripts?.("/{script}"); "#),
                    false,
                );
            }
            _ => into_background(package, each, script)?,
        }
    }
    Ok(())
}

/// Every page that loads a script, apart from the background's.
pub(crate) fn into_pages(package: &mut Package, script: &str) {
    let background = package.manifest().path("/background/page");
    let pages = package.paths().filter(|path| html::is_page(path) && !path.starts_with(FOLDER));
    for page in pages.map(str::to_owned).collect::<Vec<_>>() {
        if Some(&page) != background.as_ref() {
            into_page(package, &page, script);
        }
    }
}

/// The declared content scripts, apart from those in the page's own world, which have no API.
/// Entries that match the same page share a global scope, so the file may run twice in it.
pub(crate) fn into_content_scripts(package: &mut Package, script: &str) -> Result<(), Error> {
    package.edit_manifest(|manifest| {
        let entries = manifest.array_value("content_scripts").map(|list| list.elements());
        let entries = entries.iter().flatten().filter_map(|entry| entry.as_object());
        for entry in entries.filter(|entry| !is_main_world(entry)) {
            prepend(entry.array_value("js"), script);
        }
    })
}

/// Whether [`into_page`] would change it.
pub(crate) fn has_scripts(package: &Package, page: &str) -> bool {
    matches!(Page::read(package, page), Some(Ok(page)) if !page.scripts.is_empty())
}

pub(crate) fn into_page(package: &mut Package, page: &str, script: &str) {
    let Some(Ok(Page { scripts, .. })) = Page::read(package, page) else { return };
    let Some((first, text)) = scripts.first().zip(package.text(page)) else { return };
    let line = text[..first.offset as usize].rsplit('\n').next().unwrap_or_default();
    let mut tag = format!(r#"<script src="/{script}"></script>"#);
    if line.trim().is_empty() {
        tag = [&tag, text::newline(&text), line].concat();
    }
    insert(package, page, Insertion::new(first.offset, tag));
}

pub(crate) fn into_worker(package: &mut Package, worker: &str, is_module: bool, script: &str) {
    let statement = match is_module {
        true => format!(r#"import "/{script}"; "#),
        false => format!(r#"importScripts("/{script}"); "#),
    };
    import(package, worker, &statement, is_module);
}

/// The statement shares the first line, after a `"use strict"` that has to stay in front.
fn import(package: &mut Package, worker: &str, statement: &str, is_module: bool) {
    let Some(text) = package.text(worker) else { return };
    let strict = if !is_module && is_strict(&text) { r#""use strict"; "# } else { "" };
    let after_shebang = text.starts_with("#!").then(|| text.find('\n')).flatten();
    let at = after_shebang.map_or(0, |end| end + 1);
    insert(package, worker, Insertion::new(at as u32, [strict, statement].concat()));
}

fn insert(package: &mut Package, path: &str, insertion: Insertion) {
    if let Some(edited) = package.text(path).and_then(|text| insert_all(&text, &[insertion])) {
        package.set_text(path, &edited);
    }
}

fn prepend(scripts: Option<CstArray>, script: &str) {
    if let Some(scripts) = scripts {
        scripts.insert(0, script.into());
    }
}

fn is_main_world(entry: &CstObject) -> bool {
    entry.to_serde_value().is_some_and(|entry| entry["world"] == "MAIN")
}

pub(crate) fn is_strict(mut code: &str) -> bool {
    loop {
        code = code.trim_start();
        let comment_end = match code.get(..2) {
            Some("//" | "#!") => "\n",
            Some("/*") => "*/",
            _ => return code.starts_with("\"use strict\"") || code.starts_with("'use strict'"),
        };
        code = code.split_once(comment_end).map_or("", |(_, rest)| rest);
    }
}
