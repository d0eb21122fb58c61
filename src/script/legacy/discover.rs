//! Every script of a legacy add-on, with the global scopes that it runs in.
//!
//! Add-ons load code by computed addresses and through loaders of their own, so a script that
//! nothing is seen to load is taken for a module, and analysed all the same.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::markup::{Document, is_markup};
use crate::package::legacy::{AddOn, BOOTSTRAP, Registry};
use crate::package::{Limits, Package, path};
use crate::platform::Context;
use crate::platform::legacy::SESSION_RUNTIME;
use crate::script::discover::{Realm, Script, is_development};
use crate::script::extent::{self, Room};
use crate::script::{Body, ParseError, Parsed, Scripts, is_library};

const BROWSER_WINDOW: &str = "chrome://browser/content/browser.xul";
const SETTINGS_WORDS: [&str; 5] = ["pref", "option", "setting", "config", "account"];

/// Overlays that load each other multiply. Past this, scripts are analysed apart from their windows.
const MAX_COPIED: usize = 500_000;

/// What the analysis needs to know of an add-on, beside its scripts and realms.
pub(crate) struct Layout<'p> {
    pub(crate) add_on: &'p AddOn,
    pub(crate) registry: Registry<'p>,
    /// For each realm.
    pub(crate) scopes: Vec<Scope>,
    /// The realm of each module and document.
    pub(crate) homes: BTreeMap<&'p str, usize>,
    /// The attributes that are saved, by the id of their element.
    pub(crate) persisted: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// There is one for the whole browser: a JSM, a component, `bootstrap.js` or a loader's module.
    Module,
    BrowserWindow,
    /// A dialog, a sidebar or any other document.
    Window,
    FrameScript,
    /// The SDK's.
    ContentScript,
}

pub(in crate::script) fn find<'p, T: Send>(
    package: &'p Package,
    add_on: &'p AddOn,
    read: impl Fn(&Parsed) -> T + Sync,
) -> Scripts<'p, T> {
    let paths: Vec<_> = package.paths().filter(|path| is_code(package, add_on, path)).collect();
    let limits = package.limits();
    let unread = |path| Some(Script::unread(path, extent::text_of(package, path)?));
    let mut scripts: Vec<_> = paths.iter().copied().filter_map(unread).collect();
    let mut extents: Vec<_> =
        scripts.par_iter_mut().map(|script| measure(script, limits)).collect();
    Room::new(limits).share(&mut extents);
    let measured = scripts.par_iter_mut().zip(extents).with_max_len(1);
    let broken_parts: Vec<_> =
        measured.flat_map_iter(|(script, extent)| parse(script, extent, limits, &read)).collect();
    let documents =
        scripts.iter().filter(|it| is_markup(&it.path) && matches!(it.body, Body::Read(_)));
    let mut finder = Finder {
        documents: documents
            .map(|it| (it.path.clone(), Document::parse(&it.path, &it.text)))
            .collect(),
        layout: Layout {
            add_on,
            registry: Registry::of(package),
            scopes: Vec::new(),
            homes: BTreeMap::new(),
            persisted: BTreeMap::new(),
        },
        paths: &paths,
        realms: Vec::new(),
        placed: BTreeSet::new(),
        copied: 0,
    };
    finder.add_windows();
    finder.add_scripts(&scripts);
    let Finder { layout, realms, .. } = finder;
    scripts.extend(broken_parts);
    Scripts::of_legacy(scripts, realms, layout)
}

/// Roughly its tokens, of which none count if it need not be read.
fn measure<T>(script: &Script<'_, T>, limits: &Limits) -> Result<usize, ParseError> {
    let Script { path, text, body, .. } = script;
    // The Mozilla platform is reached through `Components` alone.
    let is_harmless = !is_markup(path) && is_library(path) && !text.contains("Components");
    match body {
        Body::Broken(error) => Err(error.clone()),
        _ if is_harmless || text == SESSION_RUNTIME => Ok(0),
        // The translation is measured exactly, once it is made.
        _ => Ok(limits.script_tokens().min(1 + text.len() / 2)),
    }
}

/// Returns a script for each part of a document that does not parse.
fn parse<'p, T>(
    script: &mut Script<'p, T>,
    extent: Result<usize, ParseError>,
    limits: &Limits,
    read: impl Fn(&Parsed) -> T,
) -> Vec<Script<'p, T>> {
    if let Ok(0) = extent {
        return Vec::new();
    }
    let errors;
    (script.body, errors) =
        match extent.and_then(|_| super::parse(&script.path, &script.text, limits)) {
            Ok((parsed, errors)) => (Body::Read(read(&parsed)), errors),
            Err(error) => (Body::Broken(error), Vec::new()),
        };
    errors.into_iter().map(|error| Script::unread(&script.path, Err(error))).collect()
}

fn is_code(package: &Package, add_on: &AddOn, path: &str) -> bool {
    let is_loadable = match add_on.sdk() {
        // A built package may hold the SDK itself.
        Some(sdk) => {
            path != BOOTSTRAP && (path.starts_with(sdk.folder()) || path.starts_with(&sdk.data))
        }
        // These are lists of preferences, and the installer of the Mozilla Suite.
        None => !path.starts_with("defaults/preferences/") && path != "install.js",
    };
    let has = |word| package.mentions(path, word);
    let holds_code = match path::has_extension(path, &["xml", "xbl"]) {
        true => has("<bindings") || has("<overlay"),
        false => is_markup(path) || path::has_extension(path, &["js", "jsm"]),
    };
    // A folder of tests does no harm, unless it has an address.
    let is_shipped = !is_development(path) || (!path::is_hidden(path) && path.contains("content/"));
    is_loadable && holds_code && is_shipped
}

struct Finder<'f, 'p> {
    /// Sorted, and in the order of the scripts.
    paths: &'f [&'p str],
    documents: BTreeMap<String, Document>,
    layout: Layout<'p>,
    realms: Vec<Realm>,
    placed: BTreeSet<usize>,
    /// The loads and fields that documents have given to windows.
    copied: usize,
}

impl<'p> Finder<'_, 'p> {
    fn add_windows(&mut self) {
        let mut overlays = BTreeMap::<_, Vec<_>>::new();
        let registry = &self.layout.registry;
        for (target, overlay) in &registry.overlays {
            let target = registry.resolve("", target).unwrap_or(target).to_owned();
            overlays.entry(target).or_default().extend(registry.resolve("", overlay));
        }
        let with_root = |wanted: &dyn Fn(&str) -> bool| -> Vec<&'p str> {
            let has_root =
                |path: &&str| self.documents.get(*path).is_some_and(|it| wanted(&it.root));
            self.paths.iter().copied().filter(has_root).collect()
        };
        let (bindings, loose) =
            (with_root(&|it| it == "bindings"), with_root(&|it| it == "overlay"));
        let own = with_root(&|it| !matches!(it, "bindings" | "overlay"));

        let mut browser = overlays.remove(BROWSER_WINDOW).unwrap_or_default();
        browser.extend(bindings);
        self.add_window(&browser, Scope::BrowserWindow);
        for document in own {
            let added = overlays.remove(document).unwrap_or_default();
            self.add_window(&[&[document], &added[..]].concat(), Scope::Window);
        }
        // Other applications' windows, and overlays that the add-on loads by itself.
        for documents in overlays.into_values().chain(loose.into_iter().map(|it| vec![it])) {
            if documents
                .iter()
                .any(|it| self.index(it).is_some_and(|it| !self.placed.contains(&it)))
            {
                self.add_window(&documents, Scope::Window);
            }
        }
    }

    fn add_window(&mut self, documents: &[&'p str], scope: Scope) {
        let Some(&first) = documents.first() else { return };
        let mut realm = Realm {
            page: None,
            context: self.context_of(first, scope),
            scripts: Vec::new(),
            fields: Vec::new(),
        };
        let mut seen = BTreeSet::new();
        for document in documents {
            self.add_to(&mut realm, document, &mut seen);
        }
        self.add_realm(first, realm, scope);
    }

    /// A document's own code comes after what it loads.
    fn add_to(&mut self, realm: &mut Realm, file: &'p str, seen: &mut BTreeSet<&'p str>) {
        // Each with whether what it loads has been added.
        let mut pending = vec![(file, false)];
        while let Some((file, is_due)) = pending.pop() {
            if is_due {
                realm.scripts.extend(self.index(file));
            } else if seen.insert(file) {
                pending.push((file, true));
                let Some(document) = self.documents.get(file) else { continue };
                self.copied += document.loads.len() + document.fields.len();
                if self.copied > MAX_COPIED {
                    continue;
                }
                realm.fields.extend(document.fields.iter().cloned());
                self.layout.persisted.extend(document.persisted.iter().cloned());
                let loads = document.loads.iter().rev();
                let loads = loads.filter_map(|it| self.layout.registry.resolve(file, it));
                pending.extend(loads.map(|loaded| (loaded, false)));
            }
        }
    }

    fn context_of(&self, document: &str, scope: Scope) -> Context {
        let options = self.layout.add_on.options_address.as_deref();
        let name = document.to_ascii_lowercase();
        let holds_settings = options.and_then(|it| self.layout.registry.resolve("", it))
            == Some(document)
            || self.documents.get(document).is_some_and(|it| it.root.starts_with("pref"))
            || name
                .rsplit('/')
                .take(2)
                .any(|part| SETTINGS_WORDS.iter().any(|it| part.contains(it)));
        if scope == Scope::Window && holds_settings { Context::Options } else { Context::Popup }
    }

    /// The scripts that no document loads.
    fn add_scripts<T>(&mut self, scripts: &[Script<'p, T>]) {
        let named_in = |call: &str| -> BTreeSet<&'p str> {
            let calls = scripts.iter().flat_map(|script| script.text.split(call).skip(1));
            let arguments = calls.filter_map(|rest| rest.split([';', ',']).next());
            let literals = arguments.flat_map(|it| it.split(['"', '\'']).skip(1).step_by(2));
            literals.filter_map(|it| self.layout.registry.resolve("", it)).collect()
        };
        let (sub_scripts, frame_scripts) =
            (named_in("loadSubScript("), named_in("loadFrameScript("));
        for (index, (&file, script)) in self.paths.iter().zip(scripts).enumerate() {
            let has = |word| script.text.contains(word);
            let is_data = self.layout.add_on.sdk().is_some_and(|sdk| file.starts_with(&sdk.data));
            let (scope, context) = if is_markup(file) {
                continue;
            } else if has("EXPORTED_SYMBOLS") || self.layout.registry.components.contains(file) {
                (Scope::Module, Context::Background)
            } else if self.placed.contains(&index) || sub_scripts.contains(file) {
                continue;
            } else if frame_scripts.contains(file)
                || (has("sendAsyncMessage(") && !has(".sendAsyncMessage("))
            {
                (Scope::FrameScript, Context::Content)
            } else if is_data {
                (Scope::ContentScript, Context::Content)
            } else {
                (Scope::Module, Context::Background)
            };
            self.add_realm(
                file,
                Realm { context, scripts: vec![index], fields: Vec::new(), page: None },
                scope,
            );
        }
    }

    fn add_realm(&mut self, file: &'p str, realm: Realm, scope: Scope) {
        self.placed.extend(&realm.scripts);
        self.layout.homes.insert(file, self.realms.len());
        self.layout.scopes.push(scope);
        self.realms.push(realm);
    }

    fn index(&self, file: &str) -> Option<usize> {
        self.paths.binary_search(&file).ok()
    }
}
