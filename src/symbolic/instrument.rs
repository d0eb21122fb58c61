//! Rewrites scripts so that they log their comparisons, conditions and string operations.
//!
//! An expression `e` becomes `$i$(code, e)`, which has the same value; `rewrites/probe/recorder.js`
//! explains the code. Nothing is moved or removed, so every position maps back.

mod operations;
mod sites;
mod values;

use rayon::prelude::*;

pub(super) use self::operations::property;
use self::sites::{Mark, find_sites};
use super::operation::{RESULT, SLOTS};
use super::{Operation, Site};
use crate::finding::Place;
use crate::package::Package;
use crate::script::{
    Insertion, Span, authors_scripts, insert_all, line_and_column, offset_of, parse,
};

/// How much is logged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Enough to find branches that are worth turning.
    Branches,
    /// Also assignments and every call, so that no use of an input goes unseen.
    Values,
}

pub(crate) struct Instrumented {
    pub(crate) package: Package,
    pub(crate) sites: Vec<Site>,
    files: Vec<(String, Vec<Insertion>)>,
}

/// The statements that hold the `watched` spans get sites too. Libraries are left as they are.
pub(crate) fn instrument(
    original: &Package,
    detail: Detail,
    watched: &[(&str, Span)],
) -> Instrumented {
    let read = |file| {
        let text = original.text(file)?;
        let watched = watched.iter().filter(|(other, _)| *other == file).map(|(_, span)| *span);
        let parsed = parse(&text, false, original.limits()).ok()?;
        let found = find_sites(&parsed.program, detail, watched.collect());
        Some((file, text, found))
    };
    let files: Vec<_> = authors_scripts(original).collect();
    let scripts: Vec<_> = files.into_par_iter().filter_map(read).collect();

    let mut all = Instrumented { package: original.clone(), sites: Vec::new(), files: Vec::new() };
    for (file, text, (sites, marks)) in scripts {
        let first = all.sites.len();
        let insertions =
            marks.into_iter().map(|(at, mark)| Insertion::new(at, mark.text(detail, first)));
        let mut insertions: Vec<_> = insertions.collect();
        insertions.sort_by_key(|insertion| insertion.at);
        let Some(edited) = insert_all(&text, &insertions) else { continue };
        all.package.set_text(file, &edited);
        all.sites.extend(sites.into_iter().map(|site| Site { file: all.files.len(), ..site }));
        all.files.push((file.to_owned(), insertions));
    }
    all
}

impl Instrumented {
    pub(crate) fn path_of(&self, site: &Site) -> &str {
        &self.files[site.file].0
    }

    /// Whether a site is that of the statement which holds a watched span.
    pub(crate) fn watches(&self, site: usize, file: &str, watched: Span) -> bool {
        self.sites.get(site).is_some_and(|site| {
            site.operation == Operation::Reach
                && site.span != site.function
                && site.span.contains(watched)
                && site.function.contains(watched)
                && self.path_of(site) == file
        })
    }

    /// The scripts that have sites, in the order in which those number them.
    pub(super) fn scripts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(path, _)| path.as_str())
    }

    /// Where a place in an instrumented script is in the `original` package.
    pub(crate) fn original_place(&self, place: &Place, original: &Package) -> Place {
        let (Some(text), Some(edited)) =
            (original.text(&place.file), self.package.text(&place.file))
        else {
            return place.clone();
        };
        let offset =
            self.original_offset(&place.file, offset_of(&edited, place.line, place.column));
        let (line, column) = line_and_column(&text, offset);
        Place { file: place.file.clone(), line, column }
    }

    pub(crate) fn original_offset(&self, file: &str, offset: u32) -> u32 {
        self.insertions(file).iter().fold(offset, |offset, it| match it.at < offset {
            true => offset.saturating_sub(it.text.len() as u32).max(it.at),
            false => offset,
        })
    }

    /// The reverse of [`Self::original_offset`].
    pub(crate) fn offset(&self, file: &str, original: u32) -> u32 {
        let before = self.insertions(file).iter().take_while(|it| it.at <= original);
        original + before.map(|it| it.text.len() as u32).sum::<u32>()
    }

    /// The site that a code in a script's text is of.
    pub(crate) fn site_of(code: usize) -> usize {
        code / SLOTS
    }

    fn insertions(&self, file: &str) -> &[Insertion] {
        self.files.iter().find(|(other, _)| other == file).map_or(&[], |(_, all)| all)
    }
}

impl Mark {
    /// The spaces keep it apart from a keyword, as in `return"a"===b`.
    fn text(self, detail: Detail, first_site: usize) -> String {
        let log = if detail == Detail::Branches { "$i$" } else { "$v$" };
        let code = |site, slot| (first_site + site) * SLOTS + slot;
        match self {
            // A script may also run where there is no probe, such as in a web page's own world.
            Self::Preamble => format!(";globalThis.{log} ??= (code, value) => value;"),
            Self::Log { site, value } => format!("{log}({},{value})", code(site, RESULT)),
            Self::Open { site, slot } => format!(" {log}({},(", code(site, slot)),
            Self::Text(text) => text.to_owned(),
        }
    }
}
