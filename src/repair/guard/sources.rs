//! The scripts of the package that is being repaired, each parsed once.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::outline::Outline;
use super::signature::{Signature, signature};
use super::syntax::{self, Surroundings};
use crate::package::Package;
use crate::script::source_map::SourceMap;
use crate::script::{Parsed, Span, inject, is_bundled_library, is_library, parse_file};

pub(super) struct Sources<'p> {
    pub(super) package: &'p Package,
    files: RefCell<FxHashMap<String, Option<Rc<File<'p>>>>>,
}

pub(super) struct File<'p> {
    pub(super) text: Cow<'p, str>,
    pub(super) parsed: Parsed,
    outline: OnceCell<Outline>,
    map: OnceCell<Option<SourceMap>>,
}

impl<'p> Sources<'p> {
    pub(super) fn new(package: &'p Package) -> Self {
        Self { package, files: RefCell::default() }
    }

    /// `None` unless it is a script that parses.
    pub(super) fn file(&self, path: &str) -> Option<Rc<File<'p>>> {
        let read = || {
            let text = self.package.text(path)?;
            let parsed = parse_file(self.package, path, &text)?;
            Some(Rc::new(File { text, parsed, outline: OnceCell::new(), map: OnceCell::new() }))
        };
        self.files.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }

    /// Whether the code at `offset` is neither a library's nor a repair's.
    pub(super) fn is_authors(&self, path: &str, offset: u32) -> bool {
        let is_bundled = |file: Rc<File<'_>>| {
            let map = file.map.get_or_init(|| SourceMap::of(self.package, path));
            is_bundled_library(&file.text, map.as_ref(), offset)
        };
        !is_library(path)
            && !path.starts_with(inject::FOLDER)
            && !self.file(path).is_some_and(is_bundled)
    }
}

impl File<'_> {
    pub(super) fn surroundings(&self, span: Span) -> Option<Surroundings> {
        syntax::surroundings(&self.parsed.program, span)
    }

    pub(super) fn signature(&self, function: Span) -> Option<Signature> {
        signature(&self.parsed.program, function)
    }

    pub(super) fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(&self.parsed.program))
    }
}
