//! Libraries that stand between an extension and an API. Each is known by its global, by its file
//! when it is imported, and when it is bundled by names that minifiers leave alone.

use super::EXTENSION;
use super::handle::DATABASE;
use crate::flow::engine::{Arguments, Engine, Key};
use crate::flow::heap::{Closure, Kind};
use crate::flow::ir::{Function, Program};
use crate::flow::value::{Thing, Value};
use crate::package::path;
use crate::script::{Span, is_library};

struct Library {
    globals: &'static [&'static str],
    /// How its file names start.
    files: &'static [&'static str],
    /// What the function has in it that is the library's API, or that returns it.
    telltales: &'static [&'static str],
    api: &'static str,
}

const LIBRARIES: [Library; 4] = [
    Library {
        globals: &[],
        files: &["browser-polyfill", "webextension-polyfill"],
        telltales: &["api-metadata.json has not been included in browser-polyfill"],
        api: EXTENSION,
    },
    Library {
        globals: &["Dexie"],
        files: &["dexie"],
        telltales: &["verno", "_middlewares"],
        api: DATABASE,
    },
    Library {
        globals: &["idb", "idbKeyval"],
        files: &["idb"],
        telltales: &["blocking", "upgrade", "upgradeneeded"],
        api: DATABASE,
    },
    Library {
        globals: &["localforage"],
        files: &["localforage"],
        telltales: &["_driverSet", "_defaultConfig"],
        api: DATABASE,
    },
];

impl Engine<'_> {
    pub(super) fn library_global(&mut self, name: &str) -> Option<Value> {
        let ships = |start: &str| {
            let mut files = self.scripts.scripts.iter().map(|script| &script.path);
            files.any(|file| is_named(file, start))
        };
        if matches!(name, "$" | "jQuery") && ships("jquery") {
            return Some(Thing::Node(self.document(self.frame.realm)).into());
        }
        let library = LIBRARIES.iter().find(|library| library.globals.contains(&name))?;
        library.files.iter().any(|start| ships(start)).then(|| self.api(library.api))
    }

    /// The namespace of the module at `file`.
    pub(in crate::flow) fn library_module(&mut self, file: &str) -> Option<Value> {
        let is_it = |library: &&Library| library.files.iter().any(|start| is_named(file, start));
        let api = LIBRARIES.iter().find(is_it)?.api;
        let root = self.api(api);
        Some(if api == DATABASE { root } else { self.record_of(&[("default", &root)], 0, 14) })
    }

    /// The handle that a bundled library's constructor or opener stands for.
    pub(in crate::flow) fn library_function(&mut self, function: &Function) -> Option<Value> {
        bundled(function).filter(|api| *api == DATABASE)?;
        self.record.bundles_database = true;
        Some(self.api(DATABASE))
    }

    /// Stands in for a call of a function that is not worth entering.
    pub(in crate::flow) fn call_black_box(
        &mut self,
        function: &Function,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        // core-js installs its polyfills through one function, and browsers need none of them.
        let is_of_core_js = function.telltales.include(&["sham", "forced", "stat"]);
        // Nor do they need Vite's, which seems to fetch every link of a page.
        let is_of_vite = function.telltales.include(&["relList", "modulepreload"])
            && function.inner_telltales.include(&["addedNodes"])
            && !function.inner_telltales.name_the_platform();
        if is_of_core_js || is_of_vite {
            return Some(self.value(Thing::Nothing));
        }
        if !function.is_black_box {
            return None;
        }
        let is_jquery = function.inner_telltales.include(&["jquery"]);
        let exported =
            if is_jquery { Thing::Node(self.document(self.frame.realm)) } else { Thing::Unknown };
        let exports = self.names.of("exports");
        for holder in arguments.all().facts() {
            if let Some(object) =
                holder.thing.object().filter(|it| self.heap.kind(*it) == Kind::Plain)
            {
                let key =
                    if self.heap.has(object, exports) { Key::Named(exports) } else { Key::Any };
                self.define(holder, &key, &exported.into(), span);
            }
        }
        Some(self.value(exported))
    }

    pub(in crate::flow) fn library_returns(&mut self, function: &Function) -> Option<Value> {
        bundled(function).map(|api| self.api(api))
    }

    /// Whether it is one of idb-keyval's writers, which are small enough to follow as they are.
    pub(in crate::flow) fn is_bundled_writer(&self, closure: Closure) -> bool {
        let telltales = self.function_of(closure).telltales;
        let script = self.program(closure.script).map(|it| it.functions[0].inner_telltales);
        script.is_some_and(|script| script.include(&["keyval-store"]))
            && telltales.include(&["readwrite"])
            && !telltales.include(&["objectStore"])
    }
}

/// Whether the file is named as a library that has a model, and looks like it.
pub(in crate::flow) fn is_modelled(file: &str, program: &Program) -> bool {
    let library = LIBRARIES.iter().find(|it| it.files.iter().any(|start| is_named(file, start)));
    library.is_some_and(|it| {
        it.api == DATABASE || program.functions[0].inner_telltales.include(it.telltales)
    })
}

fn bundled(function: &Function) -> Option<&'static str> {
    let is_it = |library: &&Library| function.telltales.include(library.telltales);
    LIBRARIES.iter().find(is_it).map(|library| library.api)
}

fn is_named(file: &str, start: &str) -> bool {
    let name = path::file_name(file).get(..start.len());
    name.is_some_and(|name| name.eq_ignore_ascii_case(start)) && is_library(file)
}
