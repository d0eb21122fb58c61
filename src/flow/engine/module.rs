//! Loading scripts and modules into a realm.

use super::{Engine, Key};
use crate::flow::heap::{Closure, Kind, ObjectId};
use crate::flow::ir::{Export, Symbol};
use crate::flow::known::Known;
use crate::flow::names::{GAP, Name};
use crate::flow::value::{Thing, Value};
use crate::script::{Span, resolve};

impl Engine<'_> {
    /// Runs a script, once in each realm, and returns its namespace.
    pub(in crate::flow) fn load_script(&mut self, realm: u32, script: u32) -> Option<ObjectId> {
        if let Some(&namespace) = self.realms[realm as usize].loaded.get(&script) {
            return Some(namespace);
        }
        self.program(script).filter(|_| self.may_run(script))?;
        let is_shared = self.realms[realm as usize].context.is_shared();
        let namespace = self.heap.new_object(Kind::Plain, is_shared);
        self.realms[realm as usize].loaded.insert(script, namespace);
        let closure = Closure { script, function: 0, realm, scope: None, known: Known::NOTHING };
        let top_level = self.start(closure, !is_shared);
        if self.has_stack_for_call() {
            self.heap.worklist.take_early(top_level);
            self.evaluate(top_level, None);
        }
        Some(namespace)
    }

    /// Loads the scripts at `addresses`, as `import()`, `importScripts` and a `<script>` do.
    pub(in crate::flow) fn import(&mut self, addresses: &Value) -> Value {
        let mut namespaces = Value::default();
        for address in addresses.things() {
            let namespace = match address {
                Thing::Text(name) => self.namespace_at(&self.names.text(name).clone()),
                Thing::Pattern(pattern) if pattern != Name::LISTED => {
                    self.namespaces_like(&self.names.text(pattern).clone())
                }
                Thing::Pattern(_) | Thing::Plain | Thing::Unknown => self.namespaces_like(""),
                _ => Thing::Unknown.into(),
            };
            namespaces.add_all(&namespace);
        }
        namespaces
    }

    /// Of the scripts that nothing names, each whose path has the pieces of `pattern`.
    fn namespaces_like(&mut self, pattern: &str) -> Value {
        let scripts = self.scripts;
        let pieces = || pattern.split(GAP).map(|it| it.trim_start_matches(['.', '/']));
        let mut namespaces = Value::from(Thing::Unknown);
        for (index, script) in (0..).zip(&scripts.scripts) {
            if !script.is_surely_loaded
                && pieces().all(|it| script.path.contains(it))
                && !scripts.realms.iter().any(|it| it.scripts.contains(&(index as usize)))
                && let Some(namespace) = self.load_script(self.frame.realm, index)
            {
                namespaces.add(self.reference(namespace));
            }
        }
        namespaces
    }

    /// Runs the scripts that `markup` names.
    pub(in crate::flow) fn load_scripts_in(&mut self, markup: &Value) {
        for thing in markup.things() {
            let (Thing::Text(name) | Thing::Pattern(name)) = thing else {
                self.import(&thing.into());
                continue;
            };
            let text = self.names.text(name).clone();
            for tag in text.split("<script").skip(1) {
                let address = tag.split_once("src=").map_or("", |(_, it)| it);
                let address = address.split(['"', '\'', ' ', '>']).find(|it| !it.is_empty());
                let address = match address.filter(|it| !it.contains(GAP)) {
                    Some(address) => self.text(address),
                    None => Thing::Plain.into(),
                };
                self.import(&address);
            }
        }
    }

    pub(super) fn load_imports(&mut self) {
        for module in 0..self.frame.program.imports.len() {
            self.imported(module as u32);
        }
    }

    /// Runs after the top level, which is evaluated again whenever an exported variable grows.
    pub(super) fn publish_exports(&mut self) {
        let namespace = self.realms[self.frame.realm as usize].loaded[&self.frame.script];
        for export in &self.frame.program.exports {
            match *export {
                Export::Variable { name, variable } => {
                    let value = self.read_variable(variable, Span::default());
                    self.heap.set(namespace, self.name(name), &value);
                }
                // A chain of these copies each name once for every link.
                Export::All(_) if !self.is_within_budget() => {}
                Export::All(module) => {
                    let source = self.imported(module);
                    self.copy_properties(self.reference(namespace), &source, &[], Span::default());
                }
            }
        }
    }

    pub(super) fn read_import(&mut self, module: u32, name: Option<Symbol>, span: Span) -> Value {
        let namespace = self.imported(module);
        let Some(name) = name.map(|name| self.name(name)) else { return namespace };
        match namespace.facts().next().and_then(|fact| Some((fact, fact.thing.object()?))) {
            // In a cycle of imports, the export may not be there yet: it is not undefined.
            Some((fact, object)) => {
                let value = self.heap.get(object, name);
                self.out_of(fact, value)
            }
            None => self.load(&namespace, &Key::Named(name), span),
        }
    }

    fn imported(&mut self, module: u32) -> Value {
        let key = (self.frame.realm, self.frame.script, module);
        if let Some(namespace) = self.imports.get(&key) {
            return namespace.clone();
        }
        let program = self.frame.program;
        let namespace =
            self.namespace_at(&program.symbols[program.imports[module as usize] as usize]);
        self.imports.insert(key, namespace.clone());
        namespace
    }

    fn namespace_at(&mut self, address: &str) -> Value {
        let scripts = self.scripts;
        let from = &scripts.scripts[self.frame.script as usize].path;
        let path = resolve(from, address, |path| scripts.index_of(path).is_some());
        if let Some(library) = self.library_module(path.as_deref().unwrap_or(address)) {
            return library;
        }
        let script = path.and_then(|path| scripts.index_of(&path));
        let namespace = script.and_then(|script| self.load_script(self.frame.realm, script as u32));
        namespace.map_or(Thing::Unknown, |namespace| self.reference(namespace).thing).into()
    }
}
