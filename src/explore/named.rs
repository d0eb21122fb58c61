//! The sites that an extension's manifest and code name. What it does there may hold no marker, and
//! show no flow to the analysis, so they are visited whether or not anything is suspected.

use std::collections::BTreeSet;

use swc_ecma_ast::{ArrayLit, BinExpr, CallExpr, Expr, ObjectLit, Regex, Str};
use swc_ecma_visit::{Visit, VisitWith};

use super::episode::Episode;
use super::pages::Pages;
use super::scope::Scope;
use crate::browser::{Mode, Phase, Scenario};
use crate::package::{MANIFEST, Package, path};
use crate::script::{author_mentions, authors_scripts, parse};

/// Each is visited in every run, in both kinds of window.
const MOST_VISITED: usize = 8;

/// The sites of one list are treated alike.
const MOST_OF_A_LIST: usize = 2;

/// The methods whose argument an address is tested against.
const TESTS: [&str; 6] = ["startsWith", "endsWith", "includes", "indexOf", "match", "search"];

/// Many names of files, properties and events end in a word that is a top-level domain too.
const USUAL_ENDINGS: [&str; 12] =
    ["com", "org", "net", "edu", "gov", "example", "test", "app", "dev", "info", "social", "xxx"];
const NO_COUNTRIES: [&str; 8] = ["id", "js", "md", "py", "sh", "ts", "rs", "mo"];

/// `base`, and then a private and a normal window on each named site.
pub(crate) fn with_named_sites(base: &Scenario, package: &Package) -> Scenario {
    let sites = sites(package).into_iter().take(MOST_VISITED);
    let episodes = Vec::from_iter(sites.map(Episode::on));
    let steps = Vec::from_iter(episodes.iter().map(Episode::visit));
    let phases = [Mode::Private, Mode::Normal].map(|it| Phase::new(it, steps.clone()));
    let extended = base.extended(Pages::new(package, None).for_episodes(&episodes), phases.into());
    if episodes.is_empty() || !extended.is_valid() { base.clone() } else { extended }
}

/// The first of each list, then the second of each.
pub(super) fn sites(package: &Package) -> Vec<Scope> {
    let manifest = package.manifest();
    let of_script =
        |script| manifest.strings(&format!("{script}/matches")).filter_map(Scope::parse).collect();
    let mut finder = Finder {
        lists: manifest.content_scripts().map(of_script).collect(),
        depth: 0,
        is_tested: false,
    };
    for file in authors_scripts(package) {
        let text = package.text(file).unwrap_or_default();
        parse(&text, false, package.limits())
            .iter()
            .for_each(|it| it.program.visit_with(&mut finder));
    }
    finder.lists.extend(lists_in_files(package));
    let mut seen = BTreeSet::new();
    let ranked =
        (0..MOST_OF_A_LIST).flat_map(|at| finder.lists.iter().filter_map(move |it| it.get(at)));
    ranked.filter(|site| seen.insert(*site)).cloned().collect()
}

/// One for each file of data that a script names.
fn lists_in_files(package: &Package) -> impl Iterator<Item = Vec<Scope>> {
    let is_list = |file: &&str| {
        let name = file.rsplit('/').next().unwrap_or(file);
        path::has_extension(file, &["json", "txt", "csv"])
            && ![MANIFEST, "messages.json", "package.json"].contains(&name)
            && author_mentions(package, name)
    };
    package.paths().filter(is_list).map(|file| {
        let text = package.text(file).unwrap_or_default();
        let words = text.split(|it: char| it.is_whitespace() || "\",;".contains(it));
        words.filter_map(site).take(MOST_OF_A_LIST).collect()
    })
}

struct Finder {
    lists: Vec<Vec<Scope>>,
    /// Inside how many arrays and objects it is.
    depth: usize,
    is_tested: bool,
}

impl Finder {
    fn add(&mut self, site: Option<Scope>) {
        match (site, self.lists.last_mut()) {
            (Some(site), Some(list)) if self.depth > 0 => list.push(site),
            (site, _) => self.lists.extend(site.map(|it| vec![it])),
        }
    }

    fn list(&mut self, is_tested: bool, visit: impl FnOnce(&mut Self)) {
        self.lists.extend((self.depth == 0).then(Vec::new));
        self.depth += 1;
        self.testing(is_tested, visit);
        self.depth -= 1;
    }

    fn testing(&mut self, is_tested: bool, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_tested, is_tested);
        visit(self);
        self.is_tested = outer;
    }
}

impl Visit for Finder {
    /// A whole address that nothing is compared with is one that the extension asks for itself.
    fn visit_str(&mut self, text: &Str) {
        let text = text.value.as_str().unwrap_or_default();
        let is_pattern = text.contains("://") && text.contains('*');
        match text.split_once("://") {
            _ if is_pattern => self.add(Scope::parse(text)),
            Some(("http" | "https", rest)) if self.is_tested => self.add(site(rest)),
            Some(_) => {}
            None => self.add(site(text)),
        }
    }

    fn visit_regex(&mut self, pattern: &Regex) {
        let plain = pattern.exp.replace("\\.", ".");
        let mut pieces = plain.split(|it: char| !it.is_ascii_alphanumeric() && !".-".contains(it));
        self.add(pieces.find_map(site).filter(|_| pattern.exp.contains("\\.")));
    }

    fn visit_array_lit(&mut self, list: &ArrayLit) {
        self.list(true, |it| list.visit_children_with(it));
    }

    fn visit_object_lit(&mut self, object: &ObjectLit) {
        // One with functions in it is code, not a table.
        let is_data = |it: &Expr| !it.is_fn_expr() && !it.is_arrow();
        match object.props.iter().all(|it| {
            it.as_prop().and_then(|it| it.as_key_value()).is_some_and(|it| is_data(&it.value))
        }) {
            true => self.list(false, |it| object.visit_children_with(it)),
            false => self.testing(false, |it| object.visit_children_with(it)),
        }
    }

    fn visit_bin_expr(&mut self, binary: &BinExpr) {
        self.testing(binary.op.as_str().contains("=="), |it| binary.visit_children_with(it));
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        let method = call.callee.as_expr().and_then(|it| it.as_member()?.prop.as_ident());
        let is_test = method.is_some_and(|it| TESTS.contains(&&*it.sym));
        self.testing(is_test, |it| call.visit_children_with(it));
    }
}

/// Of a text such as `.video.example` or `video.example/watch`.
fn site(text: &str) -> Option<Scope> {
    let (host, path) = text.split_once('/').unwrap_or((text, ""));
    let (name, ending) = host.trim_start_matches(['*', '.']).rsplit_once('.')?;
    let is_country = ending.len() == 2
        && !NO_COUNTRIES.contains(&ending)
        && psl::suffix(ending.as_bytes()).is_some_and(|it| it.is_known());
    let is_name = name.len() > 1 && !name.contains(char::is_uppercase) && name != "www.w3";
    let start = if host.starts_with(['*', '.']) { "*." } else { "" };
    (is_name && (is_country || USUAL_ENDINGS.contains(&ending)))
        .then(|| Scope::parse(&format!("https://{start}{name}.{ending}/{path}*")))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_data_names_sites_if_a_script_names_it() {
        let package = Package::from_files([
            ("manifest.json", r#"{ "manifest_version": 2 }"#),
            ("a.js", "fetch('lists/topics.json')"),
            (
                "lists/topics.json",
                r#"{ "from": "https://api.example/", "health": ["clinic.org"] }"#,
            ),
            ("unused.txt", "other.org"),
        ]);
        let hosts = sites(&package.unwrap()).into_iter().map(|site| site.example().host);
        assert_eq!(Vec::from_iter(hosts), ["clinic.org"]);
    }

    #[test]
    fn hosts_that_pages_are_tested_against_are_named_and_other_texts_are_not() {
        let manifest = r#"{ "manifest_version": 2, "content_scripts": [{ "matches": ["<all_urls>", "*://bank.example/*"] }] }"#;
        let code = r#"const all = ["one.com", "two.org", "three.net"], names = { ".news.co.uk": 1 };
            fetch("https://api.example/v1"); on("tab.id", "popup.js", "a.b", "Main.com");
            url.startsWith("https://shop.example/cart"); /(^|\.)video\.tv$/.test(host)"#;
        let package = Package::from_files([("manifest.json", manifest), ("a.js", code)]).unwrap();
        let urls = sites(&package).into_iter().map(|site| Episode::on(site).url());
        assert_eq!(
            Vec::from_iter(urls.map(|url| url.replace("{path}?q={query}", ""))),
            [
                "https://bank.example/",
                "https://one.com/",
                "https://{host}.news.co.uk/",
                "https://shop.example/cart",
                "https://video.tv/",
                "https://two.org/"
            ]
        );
    }
}
