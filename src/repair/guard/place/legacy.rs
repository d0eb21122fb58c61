//! Where the repairs of a legacy add-on go, and the guard, which skips the write for a private window.

mod session;
mod statements;

use std::rc::Rc;

use self::statements::statements;
use super::{Changes, Placer};
use crate::flow::route::{Gives, Hop};
use crate::flow::summary::{Deed, Effect, Entry};
use crate::flow::{Leak, Spot};
use crate::platform::Store;
use crate::repair::guard::condition::{Condition, mentions};
use crate::repair::guard::skip::{Action, Skip, block};
use crate::repair::guard::sources::File;
use crate::repair::guard::syntax::Surroundings;
use crate::repair::guard::{Guard, Helper, Skips};
use crate::repair::legacy::Writer;
use crate::script::{Insertion, Span, insert_all, is_library, legacy};

/// How a legacy add-on is to be repaired.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Method {
    pub(crate) is_session: bool,
    pub(crate) user_switch: bool,
}

/// A test for private data, as it is written at one hop, and the edits that it needs to be there.
struct Available {
    hop: usize,
    condition: Condition,
    changes: Changes,
}

impl<'p> Placer<'p> {
    pub(in crate::repair::guard) fn place_in_legacy(&self, leak: &Leak) -> Option<Guard> {
        let hops = &leak.route.hops;
        let traced = hops.iter().position(|hop| !hop.witnesses.is_empty());
        let traced = traced.and_then(|hop| self.nearest_test(hops, hop));
        // Skipping a call that does more than record would cost more than a guess at the window.
        let tests =
            [traced.filter(|it| self.only_records(hops, it.hop)), self.test_at(hops, 0, false)];
        tests.into_iter().flatten().find_map(|test| {
            let session = self.method.is_session.then(|| self.hold_back(leak, &test)).flatten();
            session.or_else(|| self.skip_write(leak, &test))
        })
    }

    /// The witness of hop `at`, passed down as far towards the write as it can be.
    fn nearest_test(&self, hops: &[Hop], at: usize) -> Option<Available> {
        let mut test = self.test_at(hops, at, true)?;
        // A parameter is only worth adding if it gets the test to a better place.
        if self.only_records(hops, at) && !self.method.is_session {
            return Some(test);
        }
        while let Some(inner) = test.hop.checked_sub(1) {
            let (mut added, outer) = (Vec::new(), &hops[test.hop]);
            let passed = self.pass_down(outer, &hops[inner], test.condition.clone(), &mut added);
            let Some(condition) =
                passed.filter(|_| added.is_empty() || self.takes_another_argument(&hops[inner]))
            else {
                break;
            };
            for (file, insertions) in added {
                test.changes.extend(self.written(&file, insertions)?);
            }
            (test.hop, test.condition) = (inner, condition);
        }
        Some(test)
    }

    fn test_at(&self, hops: &[Hop], hop: usize, has_witness: bool) -> Option<Available> {
        let Hop { spot, witnesses, .. } = hops.get(hop)?;
        let file = self.own_file(&spot.file)?;
        let mut writer = Writer::new(self.sources.package, &spot.file, &file.text)?;
        let test =
            writer.is_private(witnesses.first().filter(|_| has_witness), self.method.user_switch);
        Some(Available {
            hop,
            condition: Condition::from_flag(test),
            changes: writer.finish(Vec::new()),
        })
    }

    fn skip_write(&self, leak: &Leak, test: &Available) -> Option<Guard> {
        let (hop, spot) = (&leak.route.hops[test.hop], &leak.route.hops[test.hop].spot);
        let file = self.own_file(&spot.file)?;
        let around = file.surroundings(spot.span)?;
        let action = match test.hop {
            0 if leak.route.is_kept || leak.store == Store::SimpleStorage => Action::Keep,
            0 => Action::Sink(leak.store),
            _ => Action::Call(Gives::Nothing),
        };
        let Condition { is_private, is_normal, .. } = &test.condition;
        let is_statement = around.statements.last().is_some_and(|it| it.own.is_expression);
        let as_statement = match (test.hop, leak.store) {
            (0, Store::Database) if action != Action::Keep => {
                rest_of_query(&file, spot.span, is_normal)
            }
            _ if action == Action::Keep
                && let Some(covers) = from_making_an_entry(&file.text, &around) =>
            {
                Some(Skip {
                    insertions: block(&file.text, covers, &format!("if ({is_normal}) ")),
                    covers,
                    skips: Skips::Code,
                })
            }
            _ => statements(&file.text, &around, action, is_normal).filter(|_| is_statement),
        };
        let Span { start, end } = spot.span;
        let as_expression = Skip {
            insertions: vec![
                Insertion::new(start, format!("({is_private} ? undefined : ")),
                Insertion::new(end, ")"),
            ],
            covers: spot.span,
            skips: Skips::Code,
        };
        as_statement.into_iter().chain([as_expression]).find_map(
            |Skip { insertions, covers, .. }| {
                let changes =
                    [test.changes.clone(), self.written(&spot.file, insertions)?].concat();
                self.guard(hop, changes, Spot { file: spot.file.clone(), span: covers }, None)
            },
        )
    }

    fn written(&self, path: &str, insertions: Vec<Insertion>) -> Option<Changes> {
        let file = self.own_file(path)?;
        Some(Writer::new(self.sources.package, path, &file.text)?.finish(insertions))
    }

    /// `None` unless the result parses, which it does not if a statement that was edited is one
    /// that only the translation of the dialect has.
    fn guard(
        &self,
        hop: &Hop,
        mut changes: Changes,
        covers: Spot,
        helper: Option<Helper>,
    ) -> Option<Guard> {
        changes.retain(|(_, insertions)| !insertions.is_empty());
        let mut unique = Changes::new();
        for change in changes {
            if !unique.contains(&change) {
                unique.push(change);
            }
        }
        for (path, _) in unique.iter().filter(|(path, _)| !path.ends_with(".json")) {
            let own =
                unique.iter().filter(|(other, _)| other == path).flat_map(|(_, it)| it.clone());
            let text = self.sources.package.text(path)?;
            let errors = |text: &str| {
                legacy::parse(path, text, self.sources.package.limits())
                    .ok()
                    .map(|(_, errors)| errors.len())
            };
            if errors(&insert_all(&text, &Vec::from_iter(own))?)? > errors(&text)? {
                return None;
            }
        }
        Some(Guard { helper, covers, ..Guard::new(hop, Skips::Code, Span::default(), unique) })
    }

    /// Whether the call of hop `at` has no effect that the models of the old platform know of.
    fn only_records(&self, hops: &[Hop], at: usize) -> bool {
        let Hop { spot, function, .. } = &hops[at];
        let runs = self.graph.summary.runs_of(&spot.file, *function).into_iter();
        let acts = runs.flat_map(|run| self.graph.acts(run));
        let reach = self.graph.reach(acts.filter(|(_, act)| spot.span.contains(act.span)));
        let has_effect = |deed| {
            matches!(deed, Deed::Causes(it) if it != Effect::Unknown)
                || matches!(deed, Deed::Settles(_))
        };
        at == 0 || !reach.steps.iter().any(|(_, act)| act.span != spot.span && has_effect(act.deed))
    }

    /// Whether its function is only called directly, and never with more arguments than it names.
    fn takes_another_argument(&self, hop: &Hop) -> bool {
        let summary = self.graph.summary;
        let file = self.own_file(&hop.spot.file).zip(hop.function);
        let file =
            file.filter(|(file, function)| !mentions(&file.text[function.range()], "arguments"));
        let Some(room) =
            file.and_then(|(file, it)| file.signature(it)).map(|it| it.parameters.len())
        else {
            return false;
        };
        let runs =
            summary.runs_of(&hop.spot.file, hop.function).into_iter().map(|it| summary.run(it));
        let mut called = runs.filter_map(|run| Some((run.caller?.1, run.arguments)));
        called.all(|(entry, given)| entry == Entry::Call && given.is_some_and(|it| it <= room))
    }

    fn own_file(&self, path: &str) -> Option<Rc<File<'p>>> {
        self.sources.file(path).filter(|_| !is_library(path))
    }
}

/// After `if (!(key in table)) table[key] = …`, the rest of the block counts on that entry.
fn from_making_an_entry(text: &str, around: &Surroundings) -> Option<Span> {
    let table = &text[around.object.filter(|_| around.method.is_none())?.range()];
    let phrases = [format!("in {table}"), format!("{table}.hasOwnProperty(")];
    let asks = |test: Span| phrases.iter().any(|it| mentions(&text[test.range()], it));
    let first = around.statements.iter().rev().take(3).find(|it| it.own.test.is_some_and(asks))?;
    let rest = first.following.as_deref()?;
    let uses_entry = rest.iter().any(|it| mentions(&text[it.span.range()], &format!("{table}[")));
    let covers = Span { start: first.own.span.start, end: rest.last()?.span.end };
    (uses_entry && !rest.iter().any(|it| it.returns_a_value)).then_some(covers)
}

/// A statement that is run without one of its values would still add a row, so all that is done
/// with it is skipped, up to and including its execution.
fn rest_of_query(file: &File<'_>, span: Span, is_normal: &str) -> Option<Skip> {
    let around = file.surroundings(span)?;
    let first = around.statements.last().filter(|it| it.own.declares.is_empty());
    let runs =
        |span: Span| [".execute", ".step("].iter().any(|it| file.text[span.range()].contains(it));
    let last = first.and_then(|it| {
        it.following.as_ref()?.iter().find(|next| !runs(it.own.span) && runs(next.span))
    });
    let Some((first, last)) =
        first.zip(last.filter(|it| it.declares.is_empty() && !it.returns_a_value))
    else {
        return statements(&file.text, &around, Action::Sink(Store::Database), is_normal);
    };
    let covers = Span { start: first.own.span.start, end: last.span.end };
    Some(Skip {
        insertions: block(&file.text, covers, &format!("if ({is_normal}) ")),
        covers,
        skips: Skips::Code,
    })
}

#[cfg(test)]
mod tests;
