//! Puts the probe in `rewrites/probe` into a package, and maps what it reports back.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::stack::{self, Frame};
use crate::Error;
use crate::browser::Search;
use crate::finding::Place;
use crate::package::{Manifest, Package, path};
use crate::platform::table::{self, Gives, Kind, Row};
use crate::platform::{Browser, Store};
use crate::repair::session;
use crate::script::checkpoint::{self, Checkpoint};
use crate::script::{Insertion, inject, insert_all, is_library, line_and_column, parse};

/// A package to be run, with checkpoints on the way to the places that are watched.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    original: Package,
    with_checkpoints: Package,
    /// Each with its file, by their numbers.
    checkpoints: Vec<(String, Checkpoint)>,
    /// For each file, the line, column and length of each insertion, in order.
    shifts: BTreeMap<String, Vec<(u32, u32, u32)>>,
}

/// The package that a browser gets.
pub(super) struct Build<'a> {
    pub(super) package: Package,
    pub(super) original: &'a Package,
    pub(super) has_probe: bool,
    pub(super) checkpoints: &'a [(String, Checkpoint)],
    subject: Option<&'a Subject>,
}

/// A move of the extension's clock; `rewrites/probe/clock.js` explains the fields.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Jump {
    pub(super) from: u64,
    pub(super) to: u64,
    pub(super) hurry_before: Option<u64>,
    pub(super) is_late: bool,
}

impl Subject {
    pub(crate) fn new(package: &Package) -> Self {
        Self::watching(package, &BTreeMap::new())
    }

    /// `places` has the offsets in each file.
    pub(crate) fn watching(package: &Package, places: &BTreeMap<String, Vec<u32>>) -> Self {
        let (original, with_checkpoints) = (package.clone(), package.clone());
        let (checkpoints, shifts) = Default::default();
        let mut subject = Self { original, with_checkpoints, checkpoints, shifts };
        // A legacy add-on has no probe inside it.
        for (file, offsets) in places.iter().filter(|_| package.manifest().legacy().is_none()) {
            subject.watch(file, offsets);
        }
        subject
    }

    /// Has the extension take itself for the version in `manifest`. A patch may raise the version,
    /// which the extension then stores or shows.
    pub(crate) fn pose_as_version(&mut self, manifest: &Manifest) -> Result<(), Error> {
        let own = self.original.manifest().string("/version");
        let Some(version) = manifest.string("/version").filter(|&it| own != Some(it)) else {
            return Ok(());
        };
        self.with_checkpoints.edit_manifest(|root| {
            root.get("version").into_iter().for_each(|it| it.set_value(version.into()));
        })
    }

    pub(super) fn package(&self) -> &Package {
        &self.original
    }

    fn watch(&mut self, file: &str, offsets: &[u32]) -> Option<()> {
        let text = self.original.text(file)?;
        let program = parse(&text, false, self.original.limits()).ok()?.program;
        let (checkpoints, mut insertions) =
            checkpoint::place(&program, offsets, self.checkpoints.len(), self.original.limits());
        insertions.sort_by_key(|insertion| insertion.at);
        self.with_checkpoints.set_text(file, &insert_all(&text, &insertions)?);
        self.checkpoints.extend(checkpoints.into_iter().map(|it| (file.to_owned(), it)));
        let shift = |Insertion { at, text: added }: &Insertion| {
            let (line, column) = line_and_column(&text, *at);
            (line, column, added.len() as u32)
        };
        self.shifts.insert(file.to_owned(), insertions.iter().map(shift).collect());
        Some(())
    }
}

impl<'a> Build<'a> {
    /// The package as it is.
    pub(super) fn bare(original: &'a Package) -> Self {
        Self {
            package: original.clone(),
            original,
            has_probe: false,
            checkpoints: &[],
            subject: None,
        }
    }

    /// With the probe in front of all its scripts.
    pub(super) fn probed(
        subject: &'a Subject,
        browser: Browser,
        search: &Search,
    ) -> Result<Self, Error> {
        let Subject { original, checkpoints, .. } = subject;
        let build = |package| {
            Ok(Self { package, original, has_probe: true, checkpoints, subject: Some(subject) })
        };
        let (file, mut package) = (probe_file(), subject.with_checkpoints.clone());
        if browser == Browser::LegacyFirefox {
            // That driver brings a probe of its own, which is outside the add-on.
            let needles = Vec::from_iter(search.needles().iter().map(|needle| &needle.text));
            package.set("incognify/needles.json", json!(needles).to_string());
            return build(package);
        }
        package.set(&file, source(&file, search, original.manifest()));
        inject::into_background(&mut package, browser, &file)?;
        inject::into_content_scripts(&mut package, &file)?;
        inject::into_pages(&mut package, &file);
        // A repair's own pages run the extension's scripts too.
        let added = original.paths().filter(|path| path.starts_with(inject::FOLDER));
        for page in added.filter(|path| path::has_extension(path, &["html"])) {
            inject::into_page(&mut package, page, &file);
        }
        for (worker, is_module) in workers(original) {
            inject::into_worker(&mut package, &worker, is_module, &file);
        }
        build(package)
    }

    /// The innermost frame that the extension's author wrote, or failing that, a library's.
    pub(super) fn site(&self, stack: &str) -> Option<Place> {
        self.stack(stack).into_iter().next()
    }

    /// From the site outwards.
    pub(super) fn stack(&self, stack: &str) -> Vec<Place> {
        let frames = || {
            stack::frames(stack).filter(|frame| {
                !frame.file.starts_with(inject::FOLDER) && self.original.get(&frame.file).is_some()
            })
        };
        let site = frames().position(|frame| !is_library(&frame.file)).unwrap_or_default();
        frames().skip(site).map(|frame| self.place(frame)).collect()
    }

    /// Whether a call came from the session repair's runtime, or went through it.
    pub(super) fn passes_through_runtime(&self, stack: &str) -> bool {
        stack::frames(stack).any(|frame| frame.file.starts_with(session::FOLDER))
    }

    /// Takes away the checkpoints, and what the probe's import added to the first line of a worker.
    fn place(&self, Frame { file, line, mut column }: Frame) -> Place {
        let Some(subject) = self.subject else { return Place { file, line, column } };
        if line == 1 {
            let size = |package: &Package| package.get(&file).map_or(0, <[u8]>::len);
            let added = size(&self.package).saturating_sub(size(&subject.with_checkpoints));
            column = column.saturating_sub(added as u32).max(1);
        }
        for &(_, at, length) in
            subject.shifts.get(&file).into_iter().flatten().filter(|it| it.0 == line)
        {
            if at < column {
                column = column.saturating_sub(length).max(at);
            }
        }
        Place { file, line, column }
    }
}

/// The expression that runs one of the commands in `rewrites/probe/main.js`, where there is a probe.
pub(super) fn command(name: &str, argument: impl Serialize) -> String {
    format!("globalThis.incognifyProbe?.{name}({})", json!(argument))
}

fn probe_file() -> String {
    format!("{}probe.js", inject::FOLDER)
}

fn source(file: &str, search: &Search, manifest: &Manifest) -> String {
    const PARTS: &[&str] = &[
        include_str!("../../rewrites/probe/core.js"),
        include_str!("../../rewrites/probe/values.js"),
        include_str!("../../rewrites/probe/needles.js"),
        include_str!("../../rewrites/probe/state.js"),
        include_str!("../../rewrites/probe/effects.js"),
        include_str!("../../rewrites/probe/sends.js"),
        include_str!("../../rewrites/probe/web-effects.js"),
        include_str!("../../rewrites/probe/targets.js"),
        include_str!("../../rewrites/probe/dialogs.js"),
        include_str!("../../rewrites/probe/shadows.js"),
        include_str!("../../rewrites/probe/checkpoints.js"),
        include_str!("../../rewrites/probe/random.js"),
        include_str!("../../rewrites/probe/sinks.js"),
        include_str!("../../rewrites/probe/listeners.js"),
        include_str!("../../rewrites/probe/throws.js"),
        include_str!("../../rewrites/probe/lateness.js"),
        include_str!("../../rewrites/probe/sync-rate.js"),
        include_str!("../../rewrites/probe/activity.js"),
        include_str!("../../rewrites/probe/clock.js"),
        include_str!("../../rewrites/probe/alarms.js"),
        include_str!("../../rewrites/probe/messages.js"),
        include_str!("../../rewrites/probe/menus.js"),
        include_str!("../../rewrites/probe/ports.js"),
        include_str!("../../rewrites/probe/injection.js"),
        include_str!("../../rewrites/probe/events.js"),
        include_str!("../../rewrites/probe/recorder.js"),
        include_str!("../../rewrites/probe/wants.js"),
        include_str!("../../rewrites/probe/main.js"),
    ];
    let backwards: Vec<String> =
        search.needles().iter().map(|needle| needle.text.chars().rev().collect()).collect();
    format!(
        "(() => {{\n\"use strict\";\n{}\nstartProbe({file:?}, {backwards:?}, {});\n}})();\n",
        PARTS.join("\n"),
        hooks(manifest),
    )
}

/// What the probe has to know of the platform table; `rewrites/probe/core.js` explains the fields.
fn hooks(manifest: &Manifest) -> serde_json::Value {
    let members = Vec::from_iter(table::members());
    let paths = |is_wanted: fn(&Row) -> bool| {
        Vec::from_iter(members.iter().filter(|(_, row)| is_wanted(row)).map(|(path, _)| path))
    };
    // What leaves the browser is in none of its files.
    let hook = |path: &str, store: Store| {
        (store != Store::Outside).then(|| json!([path, store, store.row().is_certain]))
    };
    let api_sinks = members.iter().filter_map(|(path, row)| hook(path, row.keeps?.store));
    let web_sinks = table::web::SINKS.iter();
    let web_sinks =
        web_sinks.flat_map(|it| it.hooks.iter().filter_map(|path| hook(path, it.store)));
    json!({
        "apiSinks": Vec::from_iter(api_sinks),
        "webSinks": Vec::from_iter(web_sinks),
        "reads": paths(|row| row.kind == Kind::Reads),
        "needInput": table::NEED_INPUT,
        "webEffects": table::web::EFFECTS,
        "settingsPage": manifest.page_for_settings_only().map(|page| format!("/{page}")),
        "menusStayInMemory": manifest.background_is_persistent(),
        "privateEvents": paths(|row| matches!(row.gives, Gives::Arguments(_) | Gives::Message(_))),
    })
}

/// The scripts that are named in a `new Worker(…)`, and whether each is a module. A worker that is
/// missed runs without a probe, and what it stores is still found on disk.
fn workers(package: &Package) -> BTreeMap<String, bool> {
    let mut workers = BTreeMap::new();
    for script in package.paths().filter(|path| path::has_extension(path, &["js", "mjs"])) {
        let text = package.text(script).unwrap_or_default();
        for call in
            ["new Worker(", "new SharedWorker("].iter().flat_map(|start| text.split(start).skip(1))
        {
            let statement: String =
                call.chars().take_while(|&character| character != ';').take(200).collect();
            let mut literals = statement.split(['"', '\'', '`']).skip(1).step_by(2);
            let Some(address) = literals.next() else { continue };
            let mut candidates =
                [script, ""].into_iter().filter_map(|from| path::resolve(from, address));
            if let Some(worker) =
                candidates.find(|path| path != script && package.get(path).is_some())
            {
                workers.insert(worker, literals.any(|literal| literal == "module"));
            }
        }
    }
    workers
}
