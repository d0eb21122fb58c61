//! Tells which finding, or else which lines, a marker in a script's memory may be of.
//!
//! No call puts it there that a probe could see. But the browser names the variable and the
//! properties that lead to it, and the code that fills them uses those names.

use swc_ecma_ast::{AssignExpr, CallExpr, Expr, MemberExpr, SimpleAssignTarget};
use swc_ecma_visit::{Visit, VisitWith};

use crate::finding::{Finding, Location};
use crate::package::Package;
use crate::script::{Span, authors_scripts, parse_file};

/// The methods that put something into a collection.
const ADDERS: [&str; 6] = ["add", "push", "set", "splice", "unshift", "append"];

/// A minified script has a short name in thousands of places.
const MOST_ORIGINS: usize = 200;

/// How the code of a finding uses a name, from the surest sign to the least.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    /// As in `visits.push(…)`.
    Collection,
    /// As in `const list = byHost[host]; list.push(…)`.
    Alias,
    /// As in `remember(visits, tab.url)`.
    OnPath,
}

/// The first of `names` is the variable. `None` if `finding` is about something else.
pub(super) fn use_of(names: &[String], finding: &Finding, package: &Package) -> Option<Use> {
    let text = package.text(finding.file())?;
    let before = text.get(..finding.sink.span.start as usize)?;
    if let Some(found) = use_at_sink(names, before, text.get(finding.sink.span.range())?) {
        return Some(found);
    }
    is_on_path(names, finding, package).then_some(Use::OnPath)
}

/// Whether the way of `finding` names the variable, which is the first of `names`.
pub(super) fn is_on_path(names: &[String], finding: &Finding, package: &Package) -> bool {
    let variable = &names[..names.len().min(1)];
    let mut path = finding.path.iter().filter_map(|label| {
        let text = package.text(&label.location.place.file)?;
        // A listener's body is all that the event does.
        Some(mentions(text.get(label.location.span.range())?.split(['{', '>']).next()?, variable))
    });
    path.any(|is_used| is_used)
}

/// The code that puts something under these names, the likeliest first.
pub(super) fn origins(names: &[String], package: &Package) -> Vec<Location> {
    let has_name = |file: &&str| names.iter().any(|name| package.mentions(file, name));
    let mut found = Vec::new();
    for file in authors_scripts(package).filter(has_name) {
        let text = package.text(file).unwrap_or_default();
        let mut finder = Fillers { names, found: Vec::new() };
        parse_file(package, file, &text).inspect(|it| it.program.visit_with(&mut finder));
        found.extend(finder.found.into_iter().map(|(misses, span)| (misses, file, span)));
    }
    found.sort();
    let location = |(_, file, span)| Location::new(package, file, span);
    found.into_iter().take(MOST_ORIGINS).map(location).collect()
}

struct Fillers<'a> {
    names: &'a [String],
    /// Each with how many of the names it does not use.
    found: Vec<(usize, Span)>,
}

impl Fillers<'_> {
    /// `chain` has the names of what is filled, from the variable on.
    fn note(&mut self, chain: &[&str], span: Span) {
        let is_known = |name: &&str| self.names.iter().any(|it| it == name);
        if chain.last().is_some_and(is_known) {
            let misses = self.names.iter().filter(|it| !chain.contains(&it.as_str())).count();
            self.found.push((misses + chain.iter().filter(|it| !is_known(it)).count(), span));
        }
    }
}

impl Visit for Fillers<'_> {
    fn visit_assign_expr(&mut self, assignment: &AssignExpr) {
        let is_constant = match &*assignment.right {
            Expr::Array(list) => list.elems.is_empty(),
            Expr::Object(object) => object.props.is_empty(),
            value => value.is_lit() || value.is_ident_ref_to("undefined"),
        };
        let span = Span::of(assignment);
        match assignment.left.as_simple() {
            Some(SimpleAssignTarget::Ident(name)) if !is_constant => self.note(&[&name.sym], span),
            Some(SimpleAssignTarget::Member(it)) if !is_constant || it.prop.is_computed() => {
                self.note(&member_chain(it), span);
            }
            _ => {}
        }
        assignment.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        let callee = call.callee.as_expr().map(|it| chain(it)).unwrap_or_default();
        match (&callee[..], call.args.first()) {
            (["Object", "assign"], Some(target)) => self.note(&chain(&target.expr), Span::of(call)),
            ([owner @ .., method], Some(_)) if ADDERS.contains(method) => {
                self.note(owner, Span::of(call));
            }
            _ => {}
        }
        call.visit_children_with(self);
    }
}

/// The names in an expression such as `this.log[day].pages`.
fn chain(expression: &Expr) -> Vec<&str> {
    match expression.unwrap_parens() {
        Expr::Ident(name) => vec![&name.sym],
        Expr::Member(member) => member_chain(member),
        _ => Vec::new(),
    }
}

fn member_chain(member: &MemberExpr) -> Vec<&str> {
    let mut names = chain(&member.obj);
    names.extend(member.prop.as_ident().map(|name| &*name.sym));
    names
}

fn use_at_sink(names: &[String], before: &str, sink: &str) -> Option<Use> {
    let collection = sink.trim_start_matches('(').split(['(', '[', '=']).next()?;
    // `app.choices` is not `app.last`, so it is the innermost name that decides.
    let is_call = sink.trim_start_matches('(')[collection.len()..].starts_with('(');
    let is_method = |word: &&str| is_call && ADDERS.contains(word);
    if mentions(words(collection).filter(|it| !is_method(it)).last()?, names) {
        return Some(Use::Collection);
    }
    let alias = words(collection).next().filter(|alias| !mentions(alias, &names[..1]))?;
    let value = before.rmatch_indices(alias).find_map(|(at, _)| {
        let value = before[at + alias.len()..].trim_start().strip_prefix('=')?;
        (!before[..at].ends_with(is_in_word) && !value.starts_with(['=', '>'])).then_some(value)
    })?;
    mentions(value.split([';', '\n', '[', '(', '{', ',']).next()?, names).then_some(Use::Alias)
}

fn mentions(code: &str, names: &[String]) -> bool {
    words(code).any(|word| word != "this" && names.iter().any(|name| name == word))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it| !is_in_word(it)).filter(|word| !word.is_empty())
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_$#".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(names: &str) -> Vec<String> {
        names.split('.').map(str::to_owned).collect()
    }

    fn use_in(code: &str, path: &str) -> Option<Use> {
        let (before, sink) = code.split_once('«').unwrap();
        use_at_sink(&names(path), before, sink)
    }

    #[test]
    fn a_collection_is_known_by_its_variable_a_property_or_an_alias() {
        assert_eq!(use_in("«counts[host] = 1", "counts"), Some(Use::Collection));
        assert_eq!(use_in("«this.#items.push(url)", "app.#items"), Some(Use::Collection));
        assert_eq!(use_in("let l = byHost.get(h); «l.push(url)", "byHost"), Some(Use::Alias));
    }

    #[test]
    fn another_variable_or_property_with_the_same_data_is_not_taken_for_it() {
        assert_eq!(use_in("last = tab; «visits.push({ url: last.url })", "last.url"), None);
        assert_eq!(use_in("const visits = []; «visits.push(url)", "this.url"), None);
        assert_eq!(use_in("var app = {}; «app.choices[now] = text", "app.last"), None);
    }

    #[test]
    fn the_lines_that_fill_a_variable_are_ranked_by_the_names_that_they_use() {
        let code =
            "let app = {};\nother.last = a;\napp.last = null;\napp.next = b;\napp.last = url";
        let manifest = r#"{ "manifest_version": 2 }"#;
        let package = Package::from_files([("manifest.json", manifest), ("a.js", code)]).unwrap();
        let lines = origins(&names("app.last"), &package).into_iter().map(|it| it.place.line);
        assert_eq!(Vec::from_iter(lines), [5, 2]);
    }
}
