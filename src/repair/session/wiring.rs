//! Putting the runtime into a package so that every context loads it first, and taking it out.

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject};

use super::settings::{self, Addition, Settings};
use super::{FOLDER, parts};
use crate::Error;
use crate::package::{Background, Package};
use crate::platform::Browser;
use crate::script::{html, inject};

/// Loads the parts in a service worker, so that the extension's own file gains one import only.
const WORKER_LOADER: &str = "service-worker.js";

pub(super) fn install(package: &mut Package, settings: &Settings) -> Result<(), Error> {
    let choice = parts::choose(package.manifest(), settings);
    package.set(&format!("{FOLDER}{}", settings::FILE), settings.to_script());
    for (path, source) in &choice.files {
        package.set(path, source);
    }

    let background = settings.browser.background(package.manifest());
    for page in pages(package) {
        let is_background = matches!(&background, Some(Background::Page(it)) if *it == page);
        let scripts = if is_background { &choice.background } else { &choice.pages };
        for script in scripts.iter().rev() {
            inject::into_page(package, &page, script);
        }
    }
    for script in choice.content.iter().rev() {
        inject::into_content_scripts(package, script)?;
    }

    let adds_background = settings.added.contains(&Addition::Background);
    let uses_worker = settings.browser == Browser::Chromium && package.manifest().is_version_3();
    let loader = format!("{FOLDER}{WORKER_LOADER}");
    if uses_worker && !choice.background.is_empty() && (adds_background || background.is_some()) {
        let is_module = package.manifest().background_is_module();
        package.set(&loader, worker_loader(&choice.background, is_module));
        inject::into_background(package, settings.browser, &loader)?;
    } else if let Some(Background::Scripts(_)) = background {
        for script in choice.background.iter().rev() {
            inject::into_background(package, settings.browser, script)?;
        }
    }

    let is_version_3 = package.manifest().is_version_3();
    package.edit_manifest(|manifest| {
        for addition in &settings.added {
            match addition {
                Addition::Storage => {
                    drop(manifest.array_value_or_set("permissions").append("storage".into()))
                }
                Addition::Split => set(manifest, "incognito", "split".into()),
                Addition::Options => {
                    let page = format!("{FOLDER}{}", settings::SWITCH_PAGE);
                    set(&manifest.object_value_or_set("options_ui"), "page", page.into());
                }
                Addition::Background => {
                    let entry = manifest.object_value_or_set("background");
                    if uses_worker {
                        set(&entry, "service_worker", loader.as_str().into());
                    } else {
                        set(&entry, "scripts", choice.background.clone().into());
                    }
                    if !is_version_3 {
                        set(&entry, "persistent", false.into());
                    }
                }
            }
        }
    })
}

/// Goes by the folder's name alone, so that it also finds the runtime of another release.
pub(super) fn remove(package: &mut Package) -> Result<(), Error> {
    let added = Settings::read(package).map(|settings| settings.added).unwrap_or_default();
    let files: Vec<_> =
        package.paths().filter(|it| it.starts_with(FOLDER)).map(String::from).collect();
    for file in &files {
        package.remove(file);
    }

    let worker = package.manifest().path("/background/service_worker");
    for path in pages(package).into_iter().chain(worker) {
        let Some(text) = package.text(&path).filter(|text| text.contains(FOLDER)) else { continue };
        let text = if html::is_page(&path) { without_tags(&text) } else { without_import(&text) };
        package.set_text(&path, &text);
    }

    // What the settings claim to have added is removed only if it is the runtime's own.
    let is_ours = |pointer| package.manifest().get(pointer).is_some_and(names_runtime_only);
    let own_keys = [
        ("background", is_ours("/background/scripts") || is_ours("/background/service_worker")),
        ("options_ui", is_ours("/options_ui/page")),
        ("incognito", added.contains(&Addition::Split)),
    ];
    package.edit_manifest(|manifest| {
        for (key, _) in own_keys.iter().filter(|(_, is_ours)| *is_ours) {
            manifest.get(key).into_iter().for_each(|property| property.remove());
        }
        if added.contains(&Addition::Storage) {
            remove_strings(manifest.array_value("permissions"), |name| name == "storage");
        }
        let entries = manifest.array_value("content_scripts").map(|list| list.elements());
        let content =
            entries.into_iter().flatten().filter_map(|it| it.as_object()?.array_value("js"));
        let background =
            manifest.object_value("background").and_then(|it| it.array_value("scripts"));
        for list in content.chain(background) {
            remove_strings(Some(list), |script| script.starts_with(FOLDER));
        }
    })
}

/// Sandboxed pages have no extension API, and no storage.
fn pages(package: &Package) -> Vec<String> {
    let sandboxed = package.manifest().paths("/sandbox/pages");
    let background = package.manifest().path("/background/page");
    let pages = package.paths().filter(|it| html::is_page(it) || background.as_deref() == Some(it));
    pages.map(String::from).filter(|page| !sandboxed.contains(page)).collect()
}

fn worker_loader(scripts: &[String], is_module: bool) -> String {
    let line = |script: &String| match is_module {
        true => format!("import \"/{script}\";\n"),
        false => format!("importScripts(\"/{script}\");\n"),
    };
    scripts.iter().map(line).collect()
}

/// Undoes [`inject::into_page`], which gives a tag a line of its own if the next one has one.
fn without_tags(page: &str) -> String {
    let opening = format!("<script src=\"/{FOLDER}");
    let mut kept = String::new();
    let mut rest = page;
    while let Some((before, tag)) = rest.split_once(&opening)
        && let Some((_, after)) = tag.split_once("</script>")
    {
        kept.push_str(before);
        rest = after.trim_start();
    }
    kept + rest
}

/// Undoes [`inject::into_worker`].
fn without_import(worker: &str) -> String {
    let loader = format!("\"/{FOLDER}{WORKER_LOADER}\"");
    let forms = [
        format!("\"use strict\"; importScripts({loader}); "),
        format!("importScripts({loader}); "),
        format!("import {loader}; "),
    ];
    forms.iter().fold(worker.to_owned(), |text, form| text.replacen(form, "", 1))
}

fn names_runtime_only(value: &serde_json::Value) -> bool {
    match value.as_array() {
        Some(list) => !list.is_empty() && list.iter().all(names_runtime_only),
        None => value.as_str().is_some_and(|path| path.starts_with(FOLDER)),
    }
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}

fn remove_strings(list: Option<CstArray>, is_unwanted: impl Fn(&str) -> bool) {
    for element in list.iter().flat_map(CstArray::elements) {
        if element.to_serde_value().is_some_and(|it| it.as_str().is_some_and(&is_unwanted)) {
            element.remove();
        }
    }
}
