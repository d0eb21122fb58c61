//! Says in sentences what the analysis has made of one line.

use std::collections::BTreeSet;

use super::sorted;
use crate::flow::engine::Engine;
use crate::flow::heap::ActivationId;
use crate::flow::ir::{FunctionIndex, Program};
use crate::flow::known::Subject;
use crate::flow::trail::Site;
use crate::flow::value::{Thing, Value};
use crate::script::{Body, Span, line_and_column};

impl Engine<'_> {
    /// With `shows_ir`, each function on the line is also printed as the analysis sees it.
    pub(in crate::flow) fn why(&mut self, file: &str, line: Span, shows_ir: bool) -> Vec<String> {
        self.stop_noting();
        let scripts = &self.scripts.scripts;
        let Some(script) = scripts.iter().position(|it| it.path == file) else {
            return vec!["Nothing in the extension loads this file as a script.".into()];
        };
        let program = match &scripts[script].body {
            Body::Read(program) => program,
            Body::Broken(error) => {
                return vec![format!("The file is not analysed: {}.", error.message)];
            }
            Body::Skipped => {
                return vec!["The file is a library that has a model, or that names no source and no sink, so it is not entered.".into()];
            }
        };
        let mut sentences = Vec::new();
        for function in functions_on(program, line) {
            sentences.push(self.account_of_function(script as u32, function));
            sentences.extend(shows_ir.then(|| program.listing(function)));
        }
        let writes = self.accounts_of_writes(script as u32, line);
        sentences.extend(writes.is_empty().then(|| {
            "Nothing on this line was seen to write to a store, or to add to a lasting collection.".into()
        }));
        sentences.extend(writes);
        sentences
    }

    fn place(&self, script: u32, offset: u32) -> String {
        let script = &self.scripts.scripts[script as usize];
        let (line, column) = line_and_column(&script.text, offset);
        format!("{}:{line}:{column}", script.path)
    }

    fn account_of_function(&self, script: u32, function: FunctionIndex) -> String {
        let start = self.program(script).map_or(0, |it| it.functions[function as usize].span.start);
        let subject = match function {
            0 => "The top level of the file".to_owned(),
            _ => format!("The function at {}", self.place(script, start)),
        };
        let is_it = |id: &ActivationId| {
            self.activations[*id as usize].closure.function_key() == (script, function)
        };
        let runs = Vec::from_iter((0..self.activations.len() as ActivationId).filter(is_it));
        let Some(&first) = runs.first() else {
            return format!("{subject} was not analysed, since nothing was seen to call it.");
        };
        let mut account = match self.activations[first as usize].caller {
            Some((site, _)) => {
                let caller = self.activations[site.activation as usize].closure.script;
                format!("{subject} is reached from {}.", self.place(caller, site.span.start))
            }
            None if function == 0 => format!("{subject} runs when the file is loaded."),
            None => format!(
                "{subject} is handed to other code, and was analysed with unknown arguments."
            ),
        };
        if runs.len() > 1 {
            account += &format!(" It was analysed for {} kinds of call.", runs.len());
        }
        if self.unfinished().any(|site| runs.contains(&site.activation)) {
            account += " The analysis stopped early in it.";
        }
        account
    }

    fn accounts_of_writes(&mut self, script: u32, line: Span) -> BTreeSet<String> {
        let is_here = |engine: &Self, site: Site| {
            engine.activations[site.activation as usize].closure.script == script
                && line.range().contains(&(site.span.start as usize))
        };
        let mut accounts = BTreeSet::new();
        for ((site, store), value) in sorted(self.record.writes.clone()) {
            if is_here(self, site) {
                let (place, store) = (self.place(script, site.span.start), store.description());
                let content = self.account_of_value(site, &value);
                accounts.insert(format!("{place} writes to {store}, and is given {content}."));
            }
        }
        for ((site, object), value) in sorted(self.record.growth.clone()) {
            if is_here(self, site) {
                let (place, content) =
                    (self.place(script, site.span.start), self.account_of_value(site, &value));
                let fate = match self.heap.object(object).is_pruned {
                    true => "other code empties",
                    false => "nothing was seen to empty",
                };
                accounts.insert(format!("{place} adds {content} to a collection that {fate}."));
            }
        }
        accounts
    }

    fn account_of_value(&mut self, site: Site, value: &Value) -> String {
        if let Some(fact) = self.private_at(site, value) {
            let source = self.trails.first(fact.trail).map(|(_, it)| {
                self.place(self.activations[it.activation as usize].closure.script, it.span.start)
            });
            return format!(
                "private data{}",
                source.map(|it| format!(" from {it}")).unwrap_or_default()
            );
        }
        let mut kinds = BTreeSet::new();
        self.walk(value.facts(), |engine, fact| {
            kinds.extend(match fact.thing {
                _ if fact.known.is_normal(Subject::Event) => {
                    Some("what a test has shown to be of a normal window")
                }
                Thing::Unknown => Some("what unknown code has made of harmless data"),
                Thing::TabId(_) | Thing::WindowId(_) => Some("ids of tabs or windows"),
                thing if engine.heap.is_stored(thing) => Some("what was stored before"),
                Thing::Object(..) | Thing::Serialized(..) => None,
                _ => Some("harmless values"),
            });
            false
        });
        match kinds.is_empty() {
            true => "nothing private".to_owned(),
            false => format!("only {}", Vec::from_iter(kinds).join(", and ")),
        }
    }
}

/// The innermost function in which the line's code starts, and those that start on it.
fn functions_on(program: &Program, line: Span) -> Vec<FunctionIndex> {
    let spans = || (0..).zip(program.functions.iter().map(|it| it.span)).skip(1);
    let around = spans().filter(|(_, it)| it.start < line.start && line.start < it.end);
    let innermost = around.min_by_key(|(_, it)| it.len()).map_or(0, |(index, _)| index);
    let starting = spans().filter(|(_, it)| line.range().contains(&(it.start as usize)));
    [innermost].into_iter().chain(starting.map(|(index, _)| index)).collect()
}
