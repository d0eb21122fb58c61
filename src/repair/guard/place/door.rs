//! Guards that turn a private event away as a whole: an early return, or a wrapper round a listener.

use std::collections::BTreeSet;

use super::{Family, Placer, witnesses};
use crate::flow::Spot;
use crate::flow::route::{Hop, Root, Route, Witness};
use crate::flow::summary::{Origin, Registration};
use crate::package::text::newline;
use crate::platform::{Context, listener};
use crate::repair::guard::condition::{Condition, mentions, unused_name};
use crate::repair::guard::signature::Signature;
use crate::repair::guard::skip::indentation_step;
use crate::repair::guard::sources::File;
use crate::repair::guard::{Guard, Skips};
use crate::script::{Insertion, Span, line_start};

impl Placer<'_> {
    pub(super) fn doors(&self, route: &Route) -> Vec<Family> {
        let mut families = Vec::new();
        for hop in route.hops.iter().filter(|hop| hop.context != Context::Content) {
            let function =
                Spot { file: hop.spot.file.clone(), span: hop.function.unwrap_or_default() };
            for registration in self.graph.summary.registrations_of(&function) {
                let Some(witness) = self.witness_of(registration, route) else { continue };
                let early = self.early_return(hop, &witness);
                families.push(
                    early.into_iter().chain(self.wrapper(hop, registration, &witness)).collect(),
                );
            }
        }
        families
    }

    /// In the functions that get a witness, or declare one, the outermost first.
    pub(super) fn early_returns(&self, route: &Route) -> Vec<Family> {
        let own = witnesses(route).rev().filter(|(_, it)| matches!(it.root, Root::Variable(_)));
        own.map(|(at, witness)| Vec::from_iter(self.early_return(&route.hops[at], witness)))
            .collect()
    }

    /// The best one among the arguments of the event.
    fn witness_of(&self, registration: &Registration, route: &Route) -> Option<Witness> {
        let arguments =
            listener::arguments(&registration.event).filter(|_| !registration.shifts_arguments)?;
        let all = arguments.iter().enumerate().filter_map(|(index, (name, content))| {
            let browser = self.browser.for_witnesses(self.sources.package.manifest());
            Witness::within(Root::Argument(index, name), *content, browser)
        });
        let own = Origin::Call(registration.call.clone());
        let is_from_page =
            registration.event.contains(".onMessage") && route.origin.as_ref() != Some(&own);
        let origin = Some(if is_from_page { Origin::Page } else { own });
        Some(Witness { origin, ..all.min_by_key(|witness| witness.test)? })
    }

    fn early_return(&self, hop: &Hop, witness: &Witness) -> Option<Guard> {
        let file = self.sources.file(&hop.spot.file)?;
        let function = file.signature(hop.function?)?;
        let (condition, parameter) =
            Condition::of(witness, self.browser, &file.text, Some(&function))?;
        let test = &condition.is_private;
        let (from, insertion) = match &function.statements {
            None if !declares(&function, witness, &file.text) => return None,
            None => (function.body.start, format!("{test} ? undefined : ")),
            Some(statements) => {
                let is_declaration = |it: &&Vec<String>| matches!(&witness.root, Root::Variable(name) if it.contains(name));
                let first = match statements
                    .iter()
                    .map(|it| &it.declares)
                    .position(|it| is_declaration(&it))
                {
                    Some(declaration) => declaration + 1,
                    None if declares(&function, witness, &file.text) => function.directives,
                    None => return None,
                };
                let next =
                    statements.get(first).filter(|it| it.span.start <= hop.spot.span.start)?;
                let previous =
                    first.checked_sub(1).map_or(function.body.start, |it| statements[it].span.end);
                let at =
                    before_comments(&file.text, Span { start: previous, end: next.span.start });
                let is_own_line = is_on_own_line(&file.text, at);
                let has_semicolons = file.text[function.body.range()].contains(';') || !is_own_line;
                let statement =
                    format!("if ({test}) return{}", if has_semicolons { ";" } else { "" });
                let start = line_start(&file.text, at);
                let margin = &file.text[start..at as usize];
                match is_own_line {
                    true => (start as u32, format!("{margin}{statement}{}", newline(&file.text))),
                    false => (at, statement + " "),
                }
            }
        };
        let covers = Span { start: from, end: function.body.end };
        let changes = [parameter, vec![Insertion::new(from, insertion)]]
            .map(|it| (hop.spot.file.clone(), it));
        Some(Guard::new(hop, Skips::Rest, covers, changes.into()).testing(witness, hop))
    }

    /// Written in place where the listener is added once and for good, and otherwise declared, so
    /// that it is the same function each time that it is added or removed.
    fn wrapper(&self, hop: &Hop, registration: &Registration, witness: &Witness) -> Option<Guard> {
        let path = &registration.call.file;
        let (file, uses) = (self.sources.file(path)?, self.uses_of_listener(registration)?);
        let listener = &file.text[uses[0].range()];
        let is_path = |text: &str| {
            text.split('.').all(|it| {
                !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || "_$#".contains(c))
            })
        };
        let is_bound = listener
            .strip_suffix(')')
            .and_then(|it| it.split_once(".bind("))
            .is_some_and(|(function, this)| is_path(function) && is_path(this));
        let arguments = listener::arguments(&registration.event)?;
        let names = Vec::from_iter(arguments.iter().map(|(name, _)| unused_name(listener, name)));
        let Root::Argument(index, _) = witness.root else { return None };
        let named = Witness { root: Root::Variable(names[index].clone()), ..witness.clone() };
        let (test, list) =
            (Condition::of(&named, self.browser, &file.text, None)?.0.is_normal, names.join(", "));

        let insertions = if registration.is_at_start
            && uses.len() == 1
            && (is_path(listener) || is_bound)
        {
            vec![
                Insertion::new(uses[0].start, format!("({list}) => {{ if ({test}) ")),
                Insertion::new(uses[0].end, format!("({list}); }}")),
            ]
        } else if is_path(listener) && !listener.contains('.') {
            let wrapper = unused_name(&file.text, &wrapper_name(&file, listener, uses[0]));
            let at = self.beside_declaration(path, uses[0])?;
            let margin = &file.text[line_start(&file.text, at)..at as usize];
            let (inner, outer) = match is_on_own_line(&file.text, at) {
                true => (
                    format!("{}{margin}{}", newline(&file.text), indentation_step(&file.text)),
                    separator(&file.text, at),
                ),
                false => (" ".to_owned(), " ".to_owned()),
            };
            let declaration = format!(
                "function {wrapper}({list}) {{{inner}if ({test}) {listener}({list});{outer}}}{outer}"
            );
            let renamed = uses.iter().map(|it| Insertion::new(it.end, &wrapper[listener.len()..]));
            [Insertion::new(at, declaration)].into_iter().chain(renamed).collect()
        } else {
            return None;
        };
        let skips = Skips::Listener(registration.call.clone());
        let guard =
            Guard::new(hop, skips, uses[0], vec![(path.clone(), insertions)]).testing(witness, hop);
        Some(Guard {
            covers: Spot { file: path.clone(), span: uses[0] },
            wraps: vec![registration.call.clone()],
            ..guard
        })
    }

    /// The start of the statement round `usage` that has the same scope as the name used there.
    fn beside_declaration(&self, path: &str, usage: Span) -> Option<u32> {
        let file = self.sources.file(path)?;
        let outline = file.outline();
        let declaration = outline.name_at(usage)?.bindings.first().copied();
        let is_apart =
            |it: &&Span| it.contains(usage) && declaration.is_none_or(|other| !it.contains(other));
        Some(outline.statements.iter().filter(is_apart).max_by_key(|it| it.len())?.start)
    }
}

/// A listener of several events gets a wrapper for each, and these are numbered.
fn wrapper_name(file: &File<'_>, listener: &str, first_use: Span) -> String {
    let earlier = file.outline().listenings.iter().filter(|it| it.listener.start < first_use.start);
    let events = earlier.map(|it| it.words(&file.text)).filter(|(_, it)| *it == listener);
    match BTreeSet::from_iter(events).len() {
        0 => format!("{listener}UnlessPrivate"),
        count => format!("{listener}UnlessPrivate{}", count + 1),
    }
}

/// Whether the witness is, or is to be, among the function's parameters.
fn declares(function: &Signature, witness: &Witness, text: &str) -> bool {
    let head = &text[function.span.start as usize..function.body.start as usize];
    match &witness.root {
        Root::Variable(name) => mentions(head, name),
        Root::Argument(..) | Root::Context => true,
    }
}

/// Where the comments start that lead the statement after `gap`, or else that statement.
fn before_comments(text: &str, gap: Span) -> u32 {
    match text[gap.range()].split_once('\n') {
        Some((trailing, lines)) if !trailing.contains("/*") => {
            gap.end - lines.trim_start().len() as u32
        }
        _ => gap.end,
    }
}

fn is_on_own_line(text: &str, at: u32) -> bool {
    text[line_start(text, at)..at as usize].trim().is_empty()
}

/// What goes between a new statement and the one at `at`.
fn separator(text: &str, at: u32) -> String {
    match is_on_own_line(text, at) {
        true => format!("{}{}", newline(text), &text[line_start(text, at)..at as usize]),
        false => " ".to_owned(),
    }
}
