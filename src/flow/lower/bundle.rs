//! Finds the libraries in a bundler's table of modules.
//!
//! A large module that reaches no extension API and no storage, by itself or through what it
//! requires, cannot leak. To follow its insides would cost most of the time, and blur the rest.

use rustc_hash::{FxHashMap, FxHashSet};
use swc_atoms::Atom;

use super::Lowerer;
use crate::flow::ir::{Expression, FunctionIndex, Pattern, Property};
use crate::flow::limits::MIN_LIBRARY_MODULE_BYTES;
use crate::script::Span;

struct Module {
    function: FunctionIndex,
    requires: Vec<Atom>,
}

impl Lowerer<'_> {
    /// Notes a call that may be `require(id)`.
    pub(super) fn note_constant_call(&mut self, callee: &Expression, id: &Expression) {
        if let Expression::Variable(callee, _) = callee
            && let Some(id) = self.id(id)
        {
            self.constant_calls.entry(*callee).or_default().push(id);
        }
    }

    /// `table` is any array or object literal.
    pub(super) fn mark_libraries(&mut self, table: &Expression, span: Span) {
        if span.len() < MIN_LIBRARY_MODULE_BYTES {
            return;
        }
        let entries: Vec<_> = match table {
            Expression::Array(_, items) => (0_u32..)
                .zip(items)
                .map(|(id, it)| (Some(id.to_string().into()), &it.value))
                .collect(),
            Expression::Object(_, properties) => {
                fields(properties).map(|(id, it)| (self.id(id), it)).collect()
            }
            _ => return,
        };
        let modules: FxHashMap<_, _> =
            entries.into_iter().filter_map(|(id, entry)| id.zip(self.module_in(entry))).collect();
        for (id, module) in &modules {
            let is_large = self.program.functions[module.function as usize].span.len()
                >= MIN_LIBRARY_MODULE_BYTES;
            if is_large && self.is_inert(id, &modules) {
                self.program.functions[module.function as usize].is_black_box = true;
            }
        }
    }

    fn module_in(&self, entry: &Expression) -> Option<Module> {
        match entry {
            // webpack's: `function (module, exports, require)`.
            Expression::Function(index) => {
                let function = &self.program.functions[*index as usize];
                let requires = match function.parameters.get(2) {
                    Some(Pattern::Variable(require)) => self.constant_calls.get(require).cloned(),
                    _ => None,
                };
                // A module uses no variable from outside it, which a method mostly does.
                let is_module = function.outermost_owner >= *index;
                is_module
                    .then(|| Module { function: *index, requires: requires.unwrap_or_default() })
            }
            // Browserify's and Parcel's: `[function (require, module, exports), { name: id }]`.
            Expression::Array(_, pair) => match (&pair.first()?.value, &pair.get(1)?.value) {
                (Expression::Function(index), Expression::Object(_, names)) => {
                    let requires = fields(names).filter_map(|(_, id)| self.id(id)).collect();
                    Some(Module { function: *index, requires })
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// A module of another chunk may be anything.
    fn is_inert(&self, id: &Atom, modules: &FxHashMap<Atom, Module>) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![id]);
        while let Some(id) = pending.pop() {
            let Some(module) = modules.get(id) else { return false };
            if self.program.functions[module.function as usize].inner_telltales.name_the_platform()
            {
                return false;
            }
            pending.extend(module.requires.iter().filter(|id| seen.insert(*id)));
        }
        true
    }

    fn id(&self, id: &Expression) -> Option<Atom> {
        match id {
            Expression::Text(id) => Some(self.program.symbols[*id as usize].clone()),
            Expression::Number(id) => Some(id.to_string().into()),
            _ => None,
        }
    }
}

fn fields(properties: &[Property]) -> impl Iterator<Item = (&Expression, &Expression)> {
    properties.iter().filter_map(|property| match property {
        Property::Field(key, value) => Some((key, value)),
        _ => None,
    })
}
