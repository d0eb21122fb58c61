//! Every script of an extension, with the global scopes that it runs in.

use std::borrow::Cow;

use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::extent::{self, Room};
use super::html::{self, Field, Page};
use super::legacy::{self, Layout};
use super::parse::parse_measured;
use super::references::{Loading, References};
use super::{ParseError, Parsed, Span};
use crate::package::{Background, Limits, MANIFEST, Package, path, text};
use crate::platform::table::manifest::{KEYS, Loads};
use crate::platform::{Browser, Context};

/// `T` is what the caller makes of a syntax tree, which is too large to keep.
pub(crate) struct Scripts<'p, T> {
    pub(crate) scripts: Vec<Script<'p, T>>,
    /// The background comes first.
    pub(crate) realms: Vec<Realm>,
    pub(crate) missing: Vec<Missing>,
    pub(crate) legacy: Option<Layout<'p>>,
    indices: FxHashMap<String, usize>,
}

pub(crate) struct Script<'p, T> {
    pub(crate) path: String,
    pub(crate) text: Cow<'p, str>,
    pub(crate) body: Body<T>,
    /// False if it is only in the package, where code that computes a name might load it.
    pub(crate) is_surely_loaded: bool,
    /// Where it has code as text, which it may inject and which could leak.
    pub(crate) injected_text: Option<Span>,
    is_module: bool,
}

/// A file that the manifest, a page or an import names, and the package does not have.
pub(crate) struct Missing {
    pub(crate) path: String,
    /// Browsers pass over a missing script. But if it is all that a context has, or there is source
    /// code by its name, the package has not been built.
    pub(crate) is_essential: bool,
}

pub(crate) enum Body<T> {
    Read(T),
    Broken(ParseError),
    /// A library that names no API through which it could leak, or one that has a model.
    Skipped,
}

/// A global scope, and the scripts that start in it.
pub(crate) struct Realm {
    pub(crate) context: Context,
    pub(crate) scripts: Vec<usize>,
    /// The form controls of its page, if that may be shown in a private window.
    pub(crate) fields: Vec<Field>,
    pub(crate) page: Option<String>,
}

/// Folders that ship by accident, if at all.
const DEVELOPMENT_FOLDERS: [&str; 7] =
    ["node_modules", "test", "tests", "__tests__", "spec", "docs", "coverage"];

/// webpack's lazily loaded chunks add themselves to a global array with one of these in its name.
const CHUNK_GLOBALS: [&str; 2] = ["webpackChunk", "webpackJsonp"];

/// After searching this much for the names of pages, the other pages count as mentioned.
const MAX_SEARCHED_BYTES: usize = 1 << 30;

impl<'p, T: Send> Scripts<'p, T> {
    pub(crate) fn find(
        package: &'p Package,
        browser: Browser,
        read: impl Fn(&Parsed) -> T + Sync,
    ) -> Self {
        if let Some(add_on) = package.manifest().legacy() {
            return legacy::find(package, add_on, read);
        }
        let found = Self {
            legacy: None,
            scripts: Vec::new(),
            realms: Vec::new(),
            missing: Vec::new(),
            indices: FxHashMap::default(),
        };
        let mut finder = Finder {
            package,
            browser,
            found,
            parsed: 0,
            content: 0,
            computed: FxHashSet::default(),
            room: Room::new(package.limits()),
            searched: 0,
        };
        finder.add_declared();
        finder.parse_all(&read);
        finder.add_undeclared();
        finder.parse_all(&read);
        finder.found
    }

    /// Of several scripts with one path, the first is the file.
    pub(super) fn of_legacy(
        scripts: Vec<Script<'p, T>>,
        realms: Vec<Realm>,
        layout: Layout<'p>,
    ) -> Self {
        let indices =
            scripts.iter().enumerate().rev().map(|(index, it)| (it.path.clone(), index)).collect();
        Self { scripts, realms, missing: Vec::new(), legacy: Some(layout), indices }
    }

    pub(crate) fn index_of(&self, path: &str) -> Option<usize> {
        self.indices.get(path).copied()
    }
}

struct Finder<'p, T> {
    package: &'p Package,
    browser: Browser,
    found: Scripts<'p, T>,
    /// How many of the scripts have been parsed.
    parsed: usize,
    /// The realm of the content scripts. Those that match one page share a scope, so all do here.
    content: usize,
    computed: FxHashSet<Loading>,
    room: Room,
    /// The bytes that have been searched for the names of pages.
    searched: usize,
}

impl<T: Send> Finder<'_, T> {
    fn add_declared(&mut self) {
        let manifest = self.package.manifest();
        let is_module = manifest.background_is_module();
        let mut pages = Vec::new();
        match self.browser.background(manifest).or_else(|| manifest.backgrounds().next()) {
            Some(Background::Page(page)) => pages.push((page, Context::Background)),
            Some(Background::Scripts(paths)) => {
                self.add_realm(Context::Background, &paths, is_module)
            }
            Some(Background::ServiceWorker(path)) => {
                self.add_realm(Context::Background, &[path], is_module);
            }
            None => {}
        }
        let entries = manifest.content_scripts();
        let mut paths = Vec::from_iter(entries.flat_map(|at| manifest.paths(&format!("{at}/js"))));
        for (key, loads) in KEYS {
            match (manifest.path(key), loads) {
                (Some(page), Loads::Page(context)) => pages.push((page, *context)),
                (Some(script), Loads::Script) => paths.push(script),
                _ => {}
            }
        }
        for (index, (page, context)) in pages.iter().enumerate() {
            if !pages[..index].iter().any(|(earlier, _)| earlier == page) {
                self.add_page(page, *context, true);
            }
        }
        self.content = self.found.realms.len();
        self.add_realm(Context::Content, &paths, false);

        let package = self.package;
        let others = package.paths().filter(|path| html::is_page(path) && !is_development(path));
        for page in others.filter(|path| !pages.iter().any(|(declared, _)| declared == path)) {
            let is_mentioned = self.is_mentioned(page);
            self.add_page(page, context_by_name(page), is_mentioned);
        }
    }

    fn is_mentioned(&mut self, page: &str) -> bool {
        let name = memmem::Finder::new(path::file_name(page));
        let manifest = self.package.text(MANIFEST).unwrap_or_default();
        let scripts = self.found.scripts.iter().filter(|script| script.is_surely_loaded);
        [&manifest].into_iter().chain(scripts.map(|script| &script.text)).any(|text| {
            self.searched += text.len().max(100);
            self.searched > MAX_SEARCHED_BYTES || name.find(text.as_bytes()).is_some()
        })
    }

    /// Scripts that nothing names, when something loads scripts by computed names.
    fn add_undeclared(&mut self) {
        let package = self.package;
        let mut chunk_loaders = None;
        let is_script = |path: &&str| path::has_extension(path, &["js", "mjs"]);
        for path in package.paths().filter(is_script).filter(|path| !is_development(path)) {
            if self.found.indices.contains_key(path) {
                continue;
            }
            let head = package.get(path).map_or(&[][..], |bytes| &bytes[..bytes.len().min(400)]);
            let realms: Vec<_> = if mentions_chunks(&text::decode(head)) {
                chunk_loaders.get_or_insert_with(|| self.chunk_loaders()).clone()
            } else if self.computed.contains(&Loading::Content) {
                vec![self.content]
            } else if self.computed.is_empty() {
                continue;
            } else {
                Vec::new()
            };
            let script = self.add_script(path, false, false);
            for realm in realms {
                self.found.realms[realm].scripts.extend(script);
            }
        }
    }

    /// The realms that have webpack's loader of chunks.
    fn chunk_loaders(&self) -> Vec<usize> {
        let Scripts { scripts, realms, .. } = &self.found;
        let loads: Vec<_> = scripts.iter().map(|script| mentions_chunks(&script.text)).collect();
        (0..realms.len())
            .filter(|&realm| realms[realm].scripts.iter().any(|&it| loads[it]))
            .collect()
    }

    fn add_page(&mut self, path: &str, context: Context, is_surely_loaded: bool) {
        let mut page = match Page::read(self.package, path) {
            Some(Ok(page)) => page,
            Some(Err(error)) => {
                let script = Script::new(path, Cow::default(), Body::Broken(error));
                return self.found.scripts.push(Script { is_surely_loaded, ..script });
            }
            None if context == Context::Background => {
                let path = path.to_owned();
                return self.found.missing.push(Missing { path, is_essential: true });
            }
            None => return,
        };
        self.add_unread_code(path, &page, is_surely_loaded);
        // Modules are deferred until the classic scripts have run.
        page.scripts.sort_by_key(|tag| tag.is_module);
        let tags = page.scripts.iter();
        let scripts = tags.filter_map(|t| self.add_script(&t.path, t.is_module, is_surely_loaded));
        let scripts = scripts.collect();
        // A content script can put such a page into a frame.
        let resources = self.package.manifest().get("/web_accessible_resources");
        let is_embedded =
            context == Context::Page && resources.is_some_and(|it| it.to_string().contains(path));
        // Chromium shows its own in private windows.
        let is_new_tab = self.browser == Browser::Firefox
            && self
                .package
                .manifest()
                .path("/chrome_url_overrides/newtab")
                .is_some_and(|it| it == path);
        page.fields.retain(|_| context == Context::Popup || is_embedded || is_new_tab);
        let realm = Realm { context, scripts, fields: page.fields, page: Some(path.to_owned()) };
        self.push_realm(realm, page.scripts.len() * usize::from(is_surely_loaded));
    }

    /// The code of a page that the analysis does not find, where the policy may let it run.
    fn add_unread_code(&mut self, path: &str, page: &Page, is_surely_loaded: bool) {
        let manifest = self.package.manifest();
        let policy = manifest.string("/content_security_policy").unwrap_or_default();
        let allows = |sources: [&str; 2]| {
            script_sources(policy).any(|it| sources.iter().any(|start| it.starts_with(start)))
        };
        let unread = [
            (
                page.remote_script.filter(|_| allows(["http", "wss:"])),
                "it loads a script from a server",
            ),
            (
                page.inline_script.filter(|_| allows(["'sha", "'nonce-"])),
                "it has an inline script that the policy may allow",
            ),
            (page.module_loader, "it has code that RequireJS loads"),
        ];
        for (at, cause) in unread {
            let Some(at) = at else { continue };
            let error = ParseError { at, message: format!("{cause}, which is not analysed") };
            let script = Script::new(path, Cow::default(), Body::Broken(error));
            self.found.scripts.push(Script { is_surely_loaded, ..script });
        }
    }

    /// `named` says how many scripts it should have.
    fn push_realm(&mut self, realm: Realm, named: usize) {
        if realm.scripts.is_empty()
            && matches!(realm.context, Context::Background | Context::Content)
        {
            self.found.missing.iter_mut().rev().take(named).for_each(|it| it.is_essential = true);
        }
        self.found.realms.push(realm);
    }

    fn has_source_of(&self, script: &str) -> bool {
        let stem = |path| path::file_name(path).split('.').next();
        let is_source = |it: &&str| {
            path::has_extension(it, &["ts", "tsx", "jsx", "mts", "coffee", "vue", "svelte"])
        };
        self.package.paths().filter(is_source).any(|it| stem(it) == stem(script))
    }

    fn add_realm(&mut self, context: Context, paths: &[String], is_module: bool) {
        let scripts = paths.iter().filter_map(|path| self.add_script(path, is_module, true));
        let realm = Realm { context, scripts: scripts.collect(), fields: Vec::new(), page: None };
        self.push_realm(realm, paths.len());
    }

    /// `None` for a missing file, which browsers pass over.
    fn add_script(&mut self, path: &str, is_module: bool, is_surely_loaded: bool) -> Option<usize> {
        if let Some(index) = self.found.index_of(path) {
            self.found.scripts[index].is_surely_loaded |= is_surely_loaded;
            return Some(index);
        }
        let Some(text) = extent::text_of(self.package, path) else {
            let missing = is_surely_loaded
                .then(|| Missing { path: path.to_owned(), is_essential: self.has_source_of(path) });
            self.found.missing.extend(missing);
            return None;
        };
        let index = self.found.scripts.len();
        self.found.indices.insert(path.to_owned(), index);
        self.found.scripts.push(Script {
            is_surely_loaded,
            is_module,
            ..Script::unread(path, text)
        });
        Some(index)
    }

    /// In waves, since a script names the next ones.
    fn parse_all(&mut self, read: &(impl Fn(&Parsed) -> T + Sync)) {
        while self.parsed < self.found.scripts.len() {
            let first = std::mem::replace(&mut self.parsed, self.found.scripts.len());
            let (wave, limits) = (&mut self.found.scripts[first..], self.package.limits());
            let mut extents: Vec<_> =
                wave.par_iter_mut().map(|script| script.measure(limits)).collect();
            self.room.share(&mut extents);
            let wave = wave.par_iter_mut().zip(extents).with_max_len(1);
            let references: Vec<_> =
                wave.map(|(script, extent)| script.parse(extent, read)).collect();
            for (index, references) in (first..).zip(references) {
                self.computed.extend(references.computed);
                for (loading, address) in references.named {
                    self.follow(index, loading, &address);
                }
            }
        }
    }

    fn follow(&mut self, from: usize, loading: Loading, address: &str) {
        let from = &self.found.scripts[from];
        let is_surely_loaded = from.is_surely_loaded;
        let Some(path) = resolve(&from.path, address, |path| self.package.get(path).is_some())
        else {
            if is_surely_loaded && matches!(loading, Loading::Import | Loading::Classic) {
                let path = format!("\"{address}\", which {} imports,", from.path);
                let is_essential = loading == Loading::Import || self.has_source_of(address);
                self.found.missing.push(Missing { path, is_essential });
            }
            return;
        };
        let is_new = self.found.index_of(&path).is_none();
        let Some(script) = self.add_script(
            &path,
            matches!(loading, Loading::Import | Loading::Module),
            is_surely_loaded,
        ) else {
            return;
        };
        let content = &mut self.found.realms[self.content].scripts;
        match loading {
            Loading::Content if !content.contains(&script) => content.push(script),
            Loading::Worker if is_new => self.add_realm(Context::Worker, &[path], false),
            _ => {}
        }
    }
}

impl<'p, T> Script<'p, T> {
    pub(super) fn new(path: &str, text: Cow<'p, str>, body: Body<T>) -> Self {
        Self {
            path: path.to_owned(),
            text,
            body,
            is_surely_loaded: true,
            injected_text: None,
            is_module: false,
        }
    }

    /// Broken if its text was refused, and otherwise skipped until it is parsed.
    pub(super) fn unread(path: &str, text: Result<Cow<'p, str>, ParseError>) -> Self {
        match text {
            Ok(text) => Self::new(path, text, Body::Skipped),
            Err(error) => Self::new(path, Cow::default(), Body::Broken(error)),
        }
    }

    /// Its tokens.
    fn measure(&self, limits: &Limits) -> Result<usize, ParseError> {
        match &self.body {
            Body::Broken(error) => Err(error.clone()),
            // An empty script is still a module that can be imported.
            _ => extent::measure(&self.text, limits).map(|tokens| tokens.max(1)),
        }
    }

    fn parse(
        &mut self,
        extent: Result<usize, ParseError>,
        read: impl Fn(&Parsed) -> T,
    ) -> References {
        let (body, references) =
            match extent.and_then(|_| parse_measured(&self.text, self.is_module)) {
                Ok(parsed) => (Body::Read(read(&parsed)), References::of(&parsed.program)),
                Err(error) => (Body::Broken(error), References::default()),
            };
        (self.body, self.injected_text) = (body, references.injected_text());
        references
    }
}

/// An address in code may be relative to its file, or to the root, as `runtime.getURL` takes it.
pub(crate) fn resolve(from: &str, address: &str, exists: impl Fn(&str) -> bool) -> Option<String> {
    [from, ""].into_iter().filter_map(|base| path::resolve(base, address)).find(|path| exists(path))
}

/// For a page that only code opens. An offscreen document serves every window, as a worker does.
fn context_by_name(page: &str) -> Context {
    const WORDS: [(&str, Context); 5] = [
        ("offscreen", Context::Worker),
        ("options", Context::Options),
        ("settings", Context::Options),
        ("popup", Context::Popup),
        ("sidebar", Context::Popup),
    ];
    // For `popup/index.html`, the folder is the name.
    let name = page.to_ascii_lowercase();
    let name = path::file_name(name.strip_suffix("/index.html").unwrap_or(&name));
    WORDS.iter().find(|(word, _)| name.contains(word)).map_or(Context::Page, |(_, it)| *it)
}

pub(super) fn is_development(path: &str) -> bool {
    path::is_hidden(path) || path.split('/').any(|segment| DEVELOPMENT_FOLDERS.contains(&segment))
}

/// What a content security policy lets scripts come from.
fn script_sources(policy: &str) -> impl Iterator<Item = &str> {
    let directive = |name| policy.split(';').find_map(|it| it.trim().strip_prefix(name));
    directive("script-src")
        .or_else(|| directive("default-src"))
        .unwrap_or_default()
        .split_whitespace()
}

fn mentions_chunks(code: &str) -> bool {
    CHUNK_GLOBALS.iter().any(|name| memmem::find(code.as_bytes(), name.as_bytes()).is_some())
}
