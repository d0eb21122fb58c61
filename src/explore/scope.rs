//! Match patterns, which name the sites that an extension is for, and addresses that fit them.

use std::collections::BTreeSet;

use super::episode::Texts;
use crate::package::Package;
use crate::script::authors_scripts;
use crate::symbolic::{Operator, Pattern, Term};

/// A blocker's lists may name thousands.
const MOST_SCOPES: usize = 40;

/// The fields of a `webNavigation` filter, each with what makes a pattern of its value.
const FILTERS: [(&str, &str, &str); 5] = [
    ("hostEquals", "*://", "/*"),
    ("hostSuffix", "*://*.", "/*"),
    ("hostContains", "*://*.", ".example/*"),
    ("pathPrefix", "*://*/", "*"),
    ("urlPrefix", "", "*"),
];

/// A match pattern that the usual page does not match.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Scope {
    is_http: bool,
    host: String,
    /// With the query, as in the pattern.
    path: String,
}

pub(super) fn scopes(package: &Package) -> Vec<Scope> {
    let mut seen = BTreeSet::new();
    let all = match_patterns(package).into_iter().flatten();
    let scopes =
        all.filter_map(|pattern| Scope::parse(&pattern)).chain(super::named::sites(package));
    scopes.filter(|scope| seen.insert(scope.clone())).take(MOST_SCOPES).collect()
}

/// Each list that the browser tests addresses against: those of content scripts first, then those
/// that filter listeners and menus, then permissions and exclusions.
pub(crate) fn match_patterns(package: &Package) -> Vec<Vec<String>> {
    let manifest = package.manifest();
    let owned = |pointer: &str| Vec::from_iter(manifest.strings(pointer).map(str::to_owned));
    let of_scripts = |key| manifest.content_scripts().map(move |it| owned(&format!("{it}/{key}")));
    let files = authors_scripts(package);
    let in_code = files.map(|file| patterns_in(&package.text(file).unwrap_or_default()));
    let granted = ["/page_action/show_matches", "/host_permissions", "/permissions"].map(owned);
    of_scripts("matches")
        .chain(in_code)
        .chain(granted)
        .chain(of_scripts("exclude_matches"))
        .collect()
}

fn patterns_in(code: &str) -> Vec<String> {
    let pieces: Vec<_> = code.split(['"', '\'', '`']).collect();
    let pattern = |pair: &[&str]| {
        let key = pair[0].trim_end().strip_suffix(':').unwrap_or_default();
        match FILTERS.iter().find(|(name, ..)| key.ends_with(name)) {
            Some((_, before, after)) => {
                Some(format!("{before}{}{after}", pair[1].trim_start_matches(['.', '/'])))
            }
            None => (pair[1].contains("://") && pair[1].contains('*')).then(|| pair[1].to_owned()),
        }
    };
    pieces.windows(2).filter_map(pattern).collect()
}

impl Scope {
    pub(super) fn parse(pattern: &str) -> Option<Self> {
        let (scheme, rest) = pattern.split_once("://")?;
        let (host, path) = rest.split_at(rest.find('/')?);
        let name = host.strip_prefix("*.").unwrap_or(host);
        let is_name = |it: char| it.is_ascii_alphanumeric() || ".-".contains(it);
        // Browsers ask no proxy for their own machine.
        let is_site = name.chars().all(is_name)
            && name.rsplit_once('.').is_some_and(|(_, top)| top.starts_with(char::is_alphabetic));
        let is_valid = matches!(scheme, "*" | "http" | "https")
            && (host == "*" || is_site)
            && !path.contains("/.*")
            && path.chars().all(|it| it.is_ascii_graphic() && !"{}#\\".contains(it));
        let scope =
            Self { is_http: scheme == "http", host: host.to_ascii_lowercase(), path: path.into() };
        (is_valid && (host, path) != ("*", "/*")).then_some(scope)
    }

    /// An address that it matches, with a marker for each wildcard.
    pub(super) fn example(&self) -> Texts {
        let usual = Texts::default();
        let (path, query) = self.path.split_at(self.path.find('?').unwrap_or(self.path.len()));
        let search = match query {
            "" if path.ends_with('*') => usual.search.clone(),
            _ => query.replace('*', "{query}"),
        };
        Texts {
            scheme: if self.is_http { "http" } else { "https" }.to_owned(),
            host: if self.host == "*" {
                usual.host.clone()
            } else {
                self.host.replace('*', "{host}")
            },
            path: path.replace('*', "{path}"),
            search,
            ..usual
        }
    }

    /// What has to hold of an address for it to match.
    pub(super) fn conditions(&self) -> Vec<Term> {
        let input = |name: &str| Term::Input(name.to_owned());
        let matches = |term: Term, glob: &str| {
            let source = regex_syntax::escape(glob).replacen(
                r"\*\.",
                r"(.*\.)?",
                usize::from(glob.starts_with('*')),
            );
            let pattern = Pattern::new(&format!("^{}$", source.replace(r"\*", ".*")), "")?;
            Some(term.then(Operator::Matches(pattern)))
        };
        let rest = Term::apply(Operator::Concatenate, [input("path"), input("search")]);
        let scheme = if self.is_http { "http" } else { "https" };
        let parts = [(input("scheme"), scheme), (input("host"), &self.host), (rest, &self.path)];
        parts.into_iter().filter_map(|(term, glob)| matches(term, glob)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::Scenario;
    use crate::explore::episode::Episode;

    #[test]
    fn each_site_that_is_named_gets_an_address_that_fits() {
        let manifest = r#"{ "manifest_version": 2, "name": "a", "version": "1",
            "permissions": ["tabs", "<all_urls>", "*://*/*", "http://old.example/", "http://localhost/*"],
            "content_scripts": [{ "matches": ["*://*.video.example/watch?v=*", "file:///*"] }] }"#;
        let code = "on(f, { urls: ['https://*/cart/*'] }); on(g, { url: [{ hostSuffix: '.wiki.example' }] })";
        let package = Package::from_files([("manifest.json", manifest), ("a.js", code)]).unwrap();
        let markers = Scenario::default().markers(0);
        let url = |scope: Scope| {
            let inputs = scope.example().to_inputs(&markers, 1);
            assert!(scope.conditions().iter().all(|it| it.holds(&inputs)), "{scope:?}");
            Episode { texts: scope.example(), ..Episode::default() }.url()
        };
        assert_eq!(
            Vec::from_iter(scopes(&package).into_iter().map(url)),
            [
                "https://{host}.video.example/watch?v={query}",
                "https://www.{host}.example/cart/{path}?q={query}",
                "https://{host}.wiki.example/{path}?q={query}",
                "http://old.example/",
            ]
        );
    }
}
