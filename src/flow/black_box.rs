//! Which library files the analysis need not enter. A name or a banner is no proof, so each is
//! parsed, and judged by what it refers to.

use rustc_hash::FxHashSet;

use super::ir::Program;
use super::limits::{MAX_WRAPPER_BYTES, MIN_LIBRARY_FILE_BYTES};
use super::model::library;
use crate::platform::table::{self, Gives};
use crate::script::{Body, Scripts, is_library};

/// Marks the libraries that cannot leak by themselves. What is called in them passes on what it is
/// given, and may call what it is handed.
pub(super) fn set_libraries_aside(scripts: &mut Scripts<'_, Program>) {
    if scripts.legacy.is_some() {
        return;
    }
    let is_library = |path: &str, text: &str| {
        is_library(path) || (path.ends_with(".min.js") && text.len() >= MAX_WRAPPER_BYTES)
    };
    let authors = scripts.scripts.iter().filter(|it| !is_library(&it.path, &it.text));
    let programs =
        authors.filter_map(|it| if let Body::Read(it) = &it.body { Some(it) } else { None });
    let declared =
        programs.flat_map(|it| it.globals.iter().map(|name| it.symbols[*name as usize].clone()));
    let declared = FxHashSet::from_iter(declared);
    for script in scripts.scripts.iter_mut().filter(|it| is_library(&it.path, &it.text)) {
        let Body::Read(program) = &script.body else { continue };
        let names = FxHashSet::from_iter(program.symbols.iter().map(|it| &**it));
        // Its wrapper calls `require` to fetch other libraries, wherever there is a module loader.
        let used = program.called_globals.iter().map(|name| &program.symbols[*name as usize]);
        let mut used = used.filter(|name| *name != "require");
        let uses_storage = names.contains("indexedDB")
            || (names.contains("localStorage") && script.text.len() < MAX_WRAPPER_BYTES);
        let is_harmless = match library::is_modelled(&script.path, program) {
            true => !program.uses_api_by_name,
            false => {
                script.text.len() >= MIN_LIBRARY_FILE_BYTES
                    && program.imports.is_empty()
                    && !uses_storage
                    && !may_use_api(program, &names)
                    && !used.any(|name| declared.contains(name))
            }
        };
        if is_harmless {
            script.body = Body::Skipped;
        }
    }
}

/// Whether it has all the names of some member through which private data comes in or is kept.
fn may_use_api(program: &Program, names: &FxHashSet<&str>) -> bool {
    let mut members = table::members();
    // Libraries for the web have properties of these names, for telling browsers apart.
    let has_any = |some: &[&str]| some.iter().any(|it| names.contains(it));
    let has_root = has_any(&["chrome", "browser"]) && has_any(&["runtime", "storage", "tabs"]);
    (program.reads_api_root || has_root)
        && members.any(|(path, row)| {
            let matters = row.keeps.is_some()
                || !matches!(row.gives, Gives::Nothing)
                || path.contains("sendMessage");
            matters && path.split('.').all(|name| name == "*" || names.contains(name))
        })
}
