//! Which members of the platform table an extension can get at, and so which the runtime must serve.

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use rustc_hash::FxHashSet;

use super::Proven;
use crate::package::{Background, Package, path};
use crate::platform::Browser;
use crate::platform::table::{self, InPrivate, Kind, Row, web};

/// Stands for the name of a setting, which the table leaves open.
const ANY_SETTING: &str = "setting";

/// A letter that is written as an escape, so that a name cannot be seen in the text.
const ESCAPED_LETTER: &str = r"\\(x|u00|u\{0*)(4[1-9a-fA-F]|5[0-9aA]|6[1-9a-fA-F]|7[0-9aA])";

pub(super) struct Reach {
    members: Vec<(String, &'static Row)>,
    /// The paths of those, and the web APIs, one on each line.
    lines: String,
    /// Whether the extension is known to use no other member.
    is_complete: bool,
}

impl Reach {
    /// All that the manifest opens. Where the code writes every name out, only what it names.
    pub(super) fn of(package: &Package, proven: Proven) -> Self {
        let words = proven.writes_names_out.then(|| words_in(package)).flatten();
        let is_named = |path: &str| {
            words
                .as_ref()
                .is_none_or(|words| path.split('.').all(|it| it == "*" || words.contains(it)))
        };
        let is_open = |path: &str| table::manifest::opens(package.manifest(), path);
        let members =
            Vec::from_iter(table::members().filter(|(it, _)| is_open(it) && is_named(it)));
        let web = web::SINKS.iter().flat_map(|sink| sink.entries).chain(web::SHARED).copied();
        let paths =
            members.iter().map(|(path, _)| path.as_str()).chain(web.filter(|it| is_named(it)));
        let lines = Vec::from_iter(paths).join("\n").replace('*', ANY_SETTING);
        Self { members, lines, is_complete: words.is_some() }
    }

    /// `pattern` is one of the runtime's own, in the syntax that JavaScript and Rust share.
    pub(super) fn uses(&self, pattern: &str) -> bool {
        regex(pattern).is_none_or(|it| it.is_match(&self.lines))
    }

    /// Patterns for the members that the private side treats in this way. `None` if there are none.
    pub(super) fn treated(&self, browser: Browser, treatment: InPrivate) -> Option<Vec<String>> {
        let found = self.patterns(|row| row.in_private(browser) == treatment);
        (!found.is_empty()).then_some(found)
    }

    /// Patterns for all functions, unless the extension is known to call no other.
    pub(super) fn functions(&self) -> Option<Vec<String>> {
        (!self.is_complete)
            .then(|| self.patterns(|row| row.kind != Kind::Property && !row.is_event()))
    }

    /// One for each owner, as in `history[.](addUrl|deleteUrl)`.
    fn patterns(&self, is_wanted: impl Fn(&Row) -> bool) -> Vec<String> {
        let mut owners = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (path, _) in self.members.iter().filter(|(_, row)| is_wanted(row)) {
            let (owner, name) = path.split_at(path.rfind('.').map_or(0, |dot| dot + 1));
            owners.entry(owner.replace('.', "[.]").replace('*', "[^.]+")).or_default().push(name);
        }
        owners.into_iter().map(|(owner, names)| format!("{owner}({})", names.join("|"))).collect()
    }
}

pub(super) fn regex(pattern: &str) -> Option<Regex> {
    let syntax = syntax::Config::new().unicode(false).utf8(false).multi_line(true);
    Regex::builder().syntax(syntax).build(pattern).ok()
}

/// Every name in the package's code, loaded or not. `None` if some may be hidden.
fn words_in(package: &Package) -> Option<FxHashSet<String>> {
    let manifest = package.manifest();
    let content = manifest.content_scripts().flat_map(|at| manifest.paths(&format!("{at}/js")));
    let background = manifest.backgrounds().flat_map(|it| match it {
        Background::Scripts(paths) => paths,
        Background::Page(path) | Background::ServiceWorker(path) => vec![path],
    });
    let declared = Vec::from_iter(content.chain(background));
    let is_code = |file: &&str| {
        path::has_extension(file, &["js", "mjs", "cjs"]) || declared.iter().any(|it| it == file)
    };
    let (escape, mut words) = (regex(ESCAPED_LETTER)?, FxHashSet::default());
    for text in package.paths().filter(is_code).filter_map(|file| package.text(file)) {
        if escape.is_match(&*text) {
            return None;
        }
        for word in text.split(|it: char| !it.is_ascii_alphanumeric()) {
            if word.len() > 2 && !words.contains(word) {
                words.insert(word.to_owned());
            }
        }
    }
    Some(words)
}
