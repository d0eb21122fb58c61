//! The edits of a patch, whether each has run, and which findings it is for.

use std::collections::BTreeMap;

use super::Examination;
use super::rewired::Rewired;
use crate::finding::{Finding, Location};
use crate::flow::Spot;
use crate::package::{Background, Package, path};
use crate::script::checkpoint::Checkpoint;
use crate::script::{Difference, Span, author_mentions, inject};
use crate::trace::{Observation, Passes};

/// What a repair adds in its own folder is not among them: that runs wherever it is loaded.
pub(super) struct Edits {
    scripts: BTreeMap<String, Difference>,
    /// The other files that were changed or removed, and that only a look at them can test.
    others: Vec<String>,
    rewired: Rewired,
}

/// An edit that the scenario did not put to the test.
pub(super) struct Untested {
    /// Their indices among those of the original.
    pub(super) findings: Vec<usize>,
    /// If some code of the patched package only has to run, the statements that lead to it and then that.
    pub(super) way: Vec<Spot>,
    pub(super) sentence: String,
}

impl Edits {
    /// Both are without a session runtime.
    pub(super) fn between(original: &Package, patched: &Package) -> Self {
        let (mut scripts, mut others) = (BTreeMap::new(), Vec::new());
        // A run does not tell which parts of a legacy add-on it has used.
        let is_watched = original.manifest().legacy().is_none();
        for file in patched.changes_since(original).into_iter().filter(|_| is_watched) {
            let Some(old) = original.text(file).filter(|_| !file.starts_with(inject::FOLDER))
            else {
                continue;
            };
            match patched.text(file).filter(|_| path::has_extension(file, &["js", "mjs"])) {
                Some(new) => {
                    let difference = Difference::between(&old, &new, patched.limits());
                    scripts.insert(file.to_owned(), difference);
                }
                None if is_in_every_run(file, original) || is_never_loaded(file, original) => {}
                None => others.push(file.to_owned()),
            }
        }
        let rewired = Rewired::between(original, patched, scripts.keys().map(String::as_str));
        Self { scripts, others, rewired }
    }

    /// The files and offsets that a run must watch.
    pub(super) fn watched(&self) -> impl Iterator<Item = (&str, u32)> {
        self.places().chain(self.rewired.places())
    }

    /// The file and offset of each that is in a script.
    pub(super) fn places(&self) -> impl Iterator<Item = (&str, u32)> {
        let scripts = self.scripts.iter();
        scripts.flat_map(|(file, it)| it.edits.iter().map(move |it| (file.as_str(), it.start)))
    }

    pub(super) fn touch(&self, code: &Location) -> bool {
        let mut edits = self.scripts.get(&code.place.file).into_iter().flat_map(|it| &it.edits);
        edits.any(|it| it.start <= code.span.end && code.span.start <= it.end)
    }

    /// Those that did not run for both kinds of window. Code that runs only when the extension
    /// starts serves both.
    pub(super) fn untested(
        &self,
        original: &Examination,
        patched: &Examination,
        observation: &Observation,
    ) -> Vec<Untested> {
        let (findings, coverage) = (&original.findings, &observation.coverage);
        let unseen = self.others.iter().filter(|file| !observation.has_shown(file));
        let unseen =
            unseen.map(|file| format!("the patch changes {file}, which no normal window showed"));
        let has_run = |file: &str, at| {
            coverage
                .passes(file, at + patched.shift(file))
                .is_some_and(|it| it.for_normal || it.at_start)
        };
        let idle = self.rewired.untested((&original.authors, &patched.authors), has_run);
        let for_all = |sentence| Untested {
            findings: (0..findings.len()).collect(),
            way: Vec::new(),
            sentence,
        };
        let mut untested = Vec::from_iter(unseen.chain(idle).map(for_all));
        let mut outer = None::<(&str, &Checkpoint)>;
        for (file, at) in self.places() {
            let shift = patched.shift(file);
            let way = coverage.way_to(file, at + shift);
            let Some(&(checkpoint, passes)) = way.last() else { continue };
            // What an edited condition leads to is meant for one kind of window.
            if outer.is_some_and(|(other, it)| {
                other == file
                    && it.function == checkpoint.function
                    && it.code.contains(checkpoint.code)
            }) {
                continue;
            }
            outer = Some((file, checkpoint));
            let window = match (passes.for_normal, passes.for_private) {
                (true, true) => continue,
                (false, _) if passes.at_start => continue,
                (true, false) if passes.beside_private && self.shields(&way, (file, shift)) => {
                    continue;
                }
                (true, false) => " for a private window",
                (false, true) => " for a normal window",
                (false, false) => "",
            };
            let within = |span: Span| -> Vec<usize> {
                let is_inside = |it: &Location| {
                    let moved =
                        self.scripts[file].moved(it.span.start).filter(|_| it.place.file == file);
                    moved.is_some_and(|at| (span.start..span.end).contains(&(at + shift)))
                };
                let passes_through = |it: &Finding| {
                    is_inside(&it.sink) || it.path.iter().any(|label| is_inside(&label.location))
                };
                (0..findings.len()).filter(|&index| passes_through(&findings[index])).collect()
            };
            let mut nearest = [checkpoint.code, checkpoint.function].into_iter().map(within);
            let place = Location::new(&patched.authors, file, Span { start: at, end: at }).place;
            untested.push(Untested {
                findings: nearest
                    .find(|it| !it.is_empty())
                    .unwrap_or_else(|| (0..findings.len()).collect()),
                way: way
                    .iter()
                    .map(|(it, _)| Spot { file: file.to_owned(), span: it.code })
                    .collect(),
                sentence: format!("the edit at {place} of the patched package never ran{window}"),
            });
        }
        untested
    }

    /// Whether private windows were turned away from `way` by a condition that the patch has put
    /// into the same function. What comes after that can run only beside one.
    fn shields(&self, way: &[(&Checkpoint, Passes)], (file, shift): (&str, u32)) -> bool {
        let reached = way.iter().rposition(|(_, passes)| passes.for_private);
        let Some([(next, _), rest @ ..]) = reached.map(|last| &way[last + 1..]) else {
            return false;
        };
        let is_new = |gate: Span| {
            let mut edits = self.scripts[file].edits.iter();
            edits.any(|it| it.start + shift < gate.end && gate.start < it.end + shift)
        };
        next.gate.is_some_and(is_new) && rest.iter().all(|(it, _)| next.function.contains(it.code))
    }
}

/// What is wrong with one of these shows in whatever a run does.
fn is_in_every_run(file: &str, package: &Package) -> bool {
    let manifest = package.manifest();
    let mut styles = manifest.content_scripts().flat_map(|it| manifest.paths(&format!("{it}/css")));
    file == manifest.file()
        || manifest.backgrounds().any(|it| matches!(it, Background::Page(page) if page == file))
        || styles.any(|it| it == file)
}

/// Signatures and source maps, and the documents and hidden files that no script names.
fn is_never_loaded(file: &str, package: &Package) -> bool {
    let is_aside =
        path::has_extension(file, &["md"]) || file.split('/').any(|it| it.starts_with('.'));
    ["META-INF/", "_metadata/"].iter().any(|folder| file.starts_with(folder))
        || path::has_extension(file, &["map"])
        || (is_aside && !author_mentions(package, path::file_name(file)))
}
