//! Putting the runtime into a package so that every context loads it first, and taking it out.

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject};

use super::FOLDER;
use super::parts::{self, File, Layer, SWITCH_PAGE, WORKER_FILE};
use super::settings::{self, Addition, Record, Settings};
use crate::Error;
use crate::package::{Background, Package};
use crate::platform::table::manifest::API_SCRIPT;
use crate::script::{html, inject};

/// Firefox loads one file as the API script of user scripts, so the runtime goes into a copy of it.
const API_SCRIPT_COPY: &str = "api-script.js";

pub(super) fn install(package: &mut Package, settings: &Settings) -> Result<(), Error> {
    let (files, record) = (parts::files(settings)?, &settings.record);
    package.set(&format!("{FOLDER}{}", settings::FILE), record.to_script());
    for File { path, code, .. } in &files {
        package.set(path, code);
    }
    if record.added.contains(&Addition::Options) {
        package.set(&format!("{FOLDER}{}", SWITCH_PAGE.0), SWITCH_PAGE.1);
    }
    let loaded_by = |layer| files.iter().filter(move |it| it.layer <= layer);

    let background = record.browser.background(package.manifest());
    for page in pages(package) {
        let is_background = matches!(&background, Some(Background::Page(it)) if *it == page);
        for file in loaded_by(if is_background { Layer::Background } else { Layer::Pages }).rev() {
            inject::into_page(package, &page, &file.path);
        }
    }
    for file in loaded_by(Layer::ContentScripts) {
        inject::into_content_scripts(package, &file.path)?;
        if record.api_script.is_some() {
            copy_api_script(package, &file.code)?;
        }
    }
    // A worker's file imports the others, so that the extension's own gains one import only.
    let mut background_files = Vec::from_iter(files.iter().map(|it| it.path.clone()));
    if settings.has_worker {
        background_files.retain(|path| path.ends_with(WORKER_FILE));
    }
    if !matches!(background, Some(Background::Page(_))) {
        for path in background_files.iter().rev() {
            inject::into_background(package, record.browser, path)?;
        }
    }

    let is_version_3 = package.manifest().is_version_3();
    package.edit_manifest(|manifest| {
        for addition in &record.added {
            match addition {
                Addition::Storage => {
                    drop(manifest.array_value_or_set("permissions").append("storage".into()))
                }
                Addition::Permissions | Addition::Unspanned => {}
                Addition::Split => set(manifest, "incognito", "split".into()),
                Addition::Options => {
                    let page = format!("{FOLDER}{}", SWITCH_PAGE.0);
                    set(&manifest.object_value_or_set("options_ui"), "page", page.into());
                }
                Addition::Background => {
                    let entry = manifest.object_value_or_set("background");
                    if settings.has_worker {
                        set(&entry, "service_worker", format!("{FOLDER}{WORKER_FILE}").into());
                    } else {
                        set(&entry, "scripts", background_files.clone().into());
                    }
                    if !is_version_3 {
                        set(&entry, "persistent", false.into());
                    }
                }
            }
        }
    })
}

fn copy_api_script(package: &mut Package, runtime: &str) -> Result<(), Error> {
    let script = package.manifest().path(API_SCRIPT).unwrap_or_default();
    let code = package.text(&script).unwrap_or_default().into_owned();
    let strict = if inject::is_strict(&code) { "\"use strict\";\n" } else { "" };
    let copy = format!("{FOLDER}{API_SCRIPT_COPY}");
    package.set(
        &copy,
        format!(
            "{strict}(() => {{\n{runtime}}})();\n\n// ==== The extension's own {script}\n{code}"
        ),
    );
    package
        .edit_manifest(|it| set(&it.object_value_or_set("user_scripts"), "api_script", copy.into()))
}

/// Goes by the folder's name alone, so that it also finds the runtime of another release.
pub(super) fn remove(package: &mut Package) -> Result<(), Error> {
    let (added, api_script) =
        Record::read(package).map(|it| (it.added, it.api_script)).unwrap_or_default();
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
        ("incognito", added.contains(&Addition::Split) && !added.contains(&Addition::Unspanned)),
        (
            "permissions",
            added.contains(&Addition::Permissions)
                && package.manifest().strings("/permissions").eq(["storage"]),
        ),
    ];
    let api_script = api_script.filter(|_| is_ours(API_SCRIPT));
    package.edit_manifest(|manifest| {
        if added.contains(&Addition::Unspanned) {
            set(manifest, "incognito", "spanning".into());
        }
        if let Some(script) = api_script {
            set(&manifest.object_value_or_set("user_scripts"), "api_script", script.into());
        }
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
pub(super) fn pages(package: &Package) -> Vec<String> {
    let sandboxed = package.manifest().paths("/sandbox/pages");
    let background = package.manifest().path("/background/page");
    let pages = package.paths().filter(|it| html::is_page(it) || background.as_deref() == Some(it));
    pages.map(String::from).filter(|page| !sandboxed.contains(page)).collect()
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
    let loader = format!("\"/{FOLDER}{WORKER_FILE}\"");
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
