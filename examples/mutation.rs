//! How many harmful patches `verify` rejects, and whether it passes the right ones.
//!
//! `cargo run --release --example mutation -- COUNT EXTENSION…` repairs each extension, verifies
//! that repair and the unchanged package three times each, and then verifies up to COUNT copies of
//! the repair that each have one fault, on a line that runs for a normal window.
#![allow(clippy::print_stdout, reason = "the result is what it prints")]

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use incognify::{Format, Options, Outcome, Report};
use swc_common::{BytePos, Spanned};
use swc_ecma_ast::{CallExpr, Expr, Lit, Prop, PropName};
use swc_ecma_parser::{Parser, StringInput, Syntax};
use swc_ecma_visit::{Visit, VisitWith};
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The methods whose effect a user gets: on the browser, a store or a page.
const EFFECTS: &str = "set setItem put addUrl create sendMessage setBadgeText setTitle setIcon \
    setBadgeBackgroundColor insertCSS executeScript updateDynamicRules append appendChild";

#[derive(Clone)]
struct Mutation {
    file: PathBuf,
    range: Range<usize>,
    text: String,
    /// Where the arguments start of the call that it is in.
    call: Option<usize>,
}

/// How many of some patches got the right verdict.
#[derive(Default)]
struct Score {
    right: usize,
    all: usize,
}

impl Score {
    fn add(&mut self, is_right: bool) {
        (self.right, self.all) = (self.right + usize::from(is_right), self.all + 1);
    }
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let count: usize = arguments.next().ok_or("usage: mutation COUNT EXTENSION…")?.parse()?;
    let mut options = Options::default();
    (options.no_patterns, options.explore) = (true, Some(false));
    let (mut harmless, mut harmful) = (Score::default(), Score::default());
    for original in arguments {
        let scratch = tempfile::tempdir()?;
        let patched = scratch.path().join("patched/");
        let fix = incognify::fix(&original, &options)?;
        // Every copy of it would be rejected, whatever its own fault.
        if is_rejected(fix.report()) {
            println!("{original}: left out, since its repair fails\n{}", text_of(fix.report()));
            continue;
        }
        fix.write(&patched)?;
        for (name, package) in [("repair", &*patched), ("original", Path::new(&original))] {
            for _ in 0..3 {
                let report = incognify::verify(&original, package, &options)?;
                harmless.add(!is_rejected(&report));
                match is_rejected(&report) {
                    true => println!("{original}: the {name} FAILS\n{}", text_of(&report)),
                    false => println!("{original}: the {name} passes"),
                }
            }
        }
        let verify = || Ok(incognify::verify(&original, &patched, &options)?);
        let mut mutations = reached(mutations(&patched)?, &patched, &verify)?;
        println!("{original}: {} faults are on lines that run", mutations.len());
        fastrand::Rng::with_seed(0).shuffle(&mut mutations);
        for Mutation { file, range, text, .. } in mutations.into_iter().take(count) {
            let before = fs::read_to_string(&file)?;
            fs::write(&file, [&before[..range.start], &text, &before[range.end..]].concat())?;
            let report = verify()?;
            fs::write(&file, &before)?;
            let place = place(&patched, &file, range.start)?;
            let result = match is_rejected(&report) {
                false if never_ran(&text_of(&report), &place) => "not reached",
                is_rejected => {
                    harmful.add(is_rejected);
                    if is_rejected { "rejected" } else { "PASSES" }
                }
            };
            let old = before[range].replace('\n', " ");
            println!("{original}: {place} `{old:.60}` to `{text:.60}`: {result}");
        }
    }
    println!("harmless patches passed: {}/{}", harmless.right, harmless.all);
    println!("harmful patches rejected: {}/{}", harmful.right, harmful.all);
    Ok(())
}

fn is_rejected(report: &Report) -> bool {
    report.outcome() == Some(Outcome::Failed)
}

fn text_of(report: &Report) -> String {
    incognify::render([report], Format::Text)
}

/// As `file:line`.
fn place(folder: &Path, file: &Path, offset: usize) -> Result<String> {
    let line = fs::read_to_string(file)?[..offset].split('\n').count();
    Ok(format!("{}:{line}", file.strip_prefix(folder)?.display()))
}

fn never_ran(report: &str, place: &str) -> bool {
    let mut untested = report.lines().filter(|it| it.contains(&format!("edit at {place}:")));
    untested.any(|it| !it.ends_with("private window"))
}

/// One run tells which calls are reached, if each logs an error that names it. It also tells which
/// of those edits ran for private windows alone.
fn reached(
    all: Vec<Mutation>,
    folder: &Path,
    verify: &dyn Fn() -> Result<Report>,
) -> Result<Vec<Mutation>> {
    let calls = BTreeSet::from_iter(all.iter().filter_map(|it| Some((&it.file, it.call?))));
    let mut originals = BTreeMap::new();
    // Errors are compared without their numbers.
    let name = |call: &(&PathBuf, usize)| {
        let digits = calls.range(..call).count().to_string();
        format!(
            "reached {};",
            String::from_iter(digits.bytes().map(|it| char::from(it - b'0' + b'g')))
        )
    };
    for call @ &(file, at) in calls.iter().rev() {
        let mut text = fs::read_to_string(file)?;
        originals.entry(file.clone()).or_insert_with(|| text.clone());
        text.insert_str(at, &format!("...(console.error('{}'), []), ", name(call)));
        fs::write(file, text)?;
    }
    let report = text_of(&verify()?);
    originals.into_iter().try_for_each(|(file, text)| fs::write(file, text))?;
    let is_reached = |it: &Mutation| {
        it.call.is_none_or(|at| {
            report.contains(&name(&(&it.file, at)))
                && place(folder, &it.file, at).is_ok_and(|place| !never_ran(&report, &place))
        })
    };
    Ok(all.iter().filter(|it| is_reached(it)).cloned().collect())
}

fn mutations(folder: &Path) -> Result<Vec<Mutation>> {
    let mut finder = Finder { file: PathBuf::new(), found: Vec::new(), call: None };
    for entry in WalkDir::new(folder).sort_by_file_name() {
        finder.file = entry?.into_path();
        let name = finder.file.strip_prefix(folder)?.to_string_lossy().into_owned();
        let Ok(text) = fs::read_to_string(&finder.file) else { continue };
        if name.starts_with("incognify/") || name.contains(".min.") {
            continue;
        } else if name.ends_with(".js") {
            let input = StringInput::new(&text, BytePos(1), BytePos(1 + text.len() as u32));
            let program = Parser::new(Syntax::default(), input, None).parse_program();
            program.iter().for_each(|program| program.visit_with(&mut finder));
        } else if ["popup.html", "options.html"].iter().any(|page| name.ends_with(page)) {
            finder.add(0..text.len(), "<!doctype html>".to_owned());
        }
    }
    Ok(finder.found)
}

struct Finder {
    file: PathBuf,
    found: Vec<Mutation>,
    /// Where the arguments start of the call with an effect that it is among.
    call: Option<usize>,
}

impl Finder {
    fn add(&mut self, range: Range<usize>, text: String) {
        self.found.push(Mutation { file: self.file.clone(), range, text, call: self.call });
    }

    fn replace(&mut self, node: &impl Spanned, text: String) {
        self.add(node.span_lo().0 as usize - 1..node.span_hi().0 as usize - 1, text);
    }
}

impl Visit for Finder {
    fn visit_call_expr(&mut self, call: &CallExpr) {
        let member = call.callee.as_expr().and_then(|it| it.as_member());
        let method = member.and_then(|it| it.prop.as_ident()).map_or("", |it| &it.sym);
        // A map's `set` takes two arguments, and may have no effect that shows.
        let is_of_map = method == "set"
            && call.args.get(1).is_some_and(|it| !it.expr.is_fn_expr() && !it.expr.is_arrow());
        let is_built_in = member.is_some_and(|it| it.obj.is_ident_ref_to("Object"));
        let has_effect =
            EFFECTS.split_whitespace().any(|it| it == method) && !is_of_map && !is_built_in;
        let start = call.args.first().filter(|_| has_effect).map(|it| it.span_lo().0 as usize - 1);
        let outer = std::mem::replace(&mut self.call, start);
        if start.is_some() {
            self.replace(call, "Promise.resolve()".to_owned());
        }
        self.call = None;
        call.callee.visit_with(self);
        for argument in &call.args {
            self.call = start.filter(|_| !argument.expr.is_fn_expr() && !argument.expr.is_arrow());
            argument.visit_with(self);
        }
        self.call = outer;
    }

    fn visit_prop(&mut self, property: &Prop) {
        match property {
            Prop::Shorthand(name) if self.call.is_some() => {
                self.replace(name, format!("{}: null", name.sym))
            }
            Prop::KeyValue(pair)
                if self.call.is_some()
                    && !pair.value.is_lit()
                    && !matches!(pair.key, PropName::Computed(_)) =>
            {
                self.replace(&pair.value, "null".to_owned());
            }
            _ => {}
        }
        property.visit_children_with(self);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression.as_lit().filter(|_| self.call.is_some()) {
            Some(Lit::Bool(flag)) => self.replace(flag, (!flag.value).to_string()),
            Some(Lit::Num(number)) => self.replace(number, (number.value + 1.0).to_string()),
            Some(Lit::Str(text)) => self.replace(text, "\"changed\"".to_owned()),
            _ => expression.visit_children_with(self),
        }
    }
}
