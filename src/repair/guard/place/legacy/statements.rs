//! The statements of a legacy add-on that belong to one write.

use crate::repair::guard::condition::mentions;
use crate::repair::guard::skip::{Action, Skip, run_of};
use crate::repair::guard::syntax::{Statement, Summary, Surroundings};
use crate::script::Span;

/// Guards the innermost statement, with those that cannot run without it.
pub(super) fn statements(
    text: &str,
    around: &Surroundings,
    action: Action,
    is_normal: &str,
) -> Option<Skip> {
    let is_keyed =
        action == Action::Keep && around.method.as_deref().is_none_or(|method| method == "set");
    let table = around.object.filter(|_| is_keyed).map(|object| &text[object.range()]);
    let mut needed: Vec<_> = table
        .iter()
        .flat_map(|it| [format!("{it}["), format!("{it}.get("), format!("{it}.has(")])
        .collect();
    let uses = |span: Span, needed: &[String]| {
        needed.iter().any(|phrase| mentions(&text[span.range()], phrase))
    };

    // `if (!counts[host]) counts[host] = 0` is all part of the record.
    let initialises =
        |statement: &&Statement| statement.own.test.is_some_and(|test| uses(test, &needed));
    let mut nearest = around.statements.iter().rev().take(3);
    let first = nearest.find(initialises).or(around.statements.last())?;

    let following = first.following.as_deref().unwrap_or_default();
    needed.extend(first.own.declares.iter().cloned());
    let mut count = 0;
    for (index, statement) in following.iter().enumerate() {
        if uses(statement.span, &needed) {
            needed
                .extend(following[count..=index].iter().flat_map(|it| it.declares.iter().cloned()));
            count = index + 1;
        }
    }
    // Making room for an entry, or finishing it, would change normal data if the entry is not added.
    let object = around.object.map_or("", |object| &text[object.range()]);
    let changes: &[&str] = match action {
        Action::Keep => {
            &[".shift(", ".pop(", ".splice(", ".clear(", ".length =", ".length=", " = ", "=[", "["]
        }
        _ => &[".remove(", ".removeItem(", ".clear("],
    };
    let changes: Vec<_> =
        changes.iter().filter(|_| !object.is_empty()).map(|it| format!("{object}{it}")).collect();
    let is_companion =
        |it: &&Summary| it.declares.is_empty() && !it.returns_a_value && uses(it.span, &changes);
    count += following[count..].iter().take_while(is_companion).count();
    let before = first.preceding.iter().rev().take_while(is_companion).count();
    let before = &first.preceding[first.preceding.len() - before..];
    let run: Vec<&Summary> = before.iter().chain([&first.own]).chain(&following[..count]).collect();
    if run.iter().any(|statement| statement.returns_a_value) {
        return None;
    }
    run_of(text, &run, first.following.is_none(), is_normal)
}
