//! Edits that skip one write or call for private data, and leave the code round it running.

use super::Skips;
use super::code::Code;
use super::condition::Condition;
use super::syntax::{Summary, Surroundings, Usage};
use crate::flow::route::Gives;
use crate::package::text::newline;
use crate::platform::Store;
use crate::script::{Insertion, Span, line_start};

/// What is to be skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// A write to long-lived state.
    Keep,
    Sink(Store),
    /// A call of the extension's own function.
    Call(Gives),
}

pub(super) struct Skip {
    pub(super) insertions: Vec<Insertion>,
    pub(super) covers: Span,
    pub(super) skips: Skips,
}

/// How many statements round the write may go with it: outwards, before it and after it.
const MAX_LEVELS: usize = 3;
const MAX_FOLLOWING: usize = 6;

/// The ways to skip the write or call at `span`, the most readable first.
pub(super) fn skips(
    text: &str,
    span: Span,
    around: &Surroundings,
    action: Action,
    condition: &Condition,
) -> Vec<Skip> {
    let Condition { test, is_normal, .. } = condition;
    let (runs, expression) =
        (runs(text, around, is_normal), expression(text, span, around, action, test.clone()));
    match around.usage {
        Usage::Statement | Usage::Dropped => runs.into_iter().chain(expression).collect(),
        _ => expression.into_iter().chain(runs).collect(),
    }
}

/// The ways to give `null` in place of a private tab: to the assignment at `span`, or to the call there.
pub(super) fn nulls(
    text: &str,
    span: Span,
    around: &Surroundings,
    action: Action,
    condition: &Condition,
) -> Vec<Skip> {
    let arguments = Vec::from_iter(around.arguments.iter().flatten().map(|it| it.span));
    let choices = match action {
        Action::Keep if around.is_dropped() => Vec::from_iter(around.assigned.map(|it| vec![it])),
        Action::Call(_) => (1..=arguments.len())
            .flat_map(|count| arguments.windows(count))
            .map(<[_]>::to_vec)
            .collect(),
        _ => Vec::new(),
    };
    let unless_private = |part: &Span| {
        Code::round(text, *part, true, |it| condition.test.clone().chooses(Code::name("null"), it))
    };
    let skip = |parts: Vec<Span>| Skip {
        insertions: parts.iter().flat_map(unless_private).collect(),
        covers: span,
        skips: Skips::Tab(parts),
    };
    choices.into_iter().map(skip).collect()
}

/// The way to keep the answer to the `fetch` at `span` out of the cache.
pub(super) fn uncached(
    text: &str,
    span: Span,
    around: &Surroundings,
    action: Action,
    condition: &Condition,
) -> Vec<Skip> {
    let is_fetch =
        action == Action::Sink(Store::NetworkCache) && text[span.range()].starts_with("fetch(");
    let mode = condition.test.clone().chooses(Code::text("no-store"), Code::name("undefined"));
    let option = format!("cache: {}", mode.print());
    let insertion = match around.arguments.as_deref().filter(|_| is_fetch) {
        Some([address]) => Insertion::new(address.span.end, format!(", {{ {option} }}")),
        Some([_, options]) if let Some(rest) = text[options.span.range()].strip_prefix('{') => {
            let space = &rest[..rest.len() - rest.trim_start().len()];
            Insertion::new(options.span.start + 1, format!("{space}{option},"))
        }
        _ => return Vec::new(),
    };
    vec![Skip { insertions: vec![insertion], covers: span, skips: Skips::Cache }]
}

/// The statement alone, and with more and more of its neighbours.
fn runs(text: &str, around: &Surroundings, is_normal: &str) -> Vec<Skip> {
    let mut runs = Vec::new();
    for statement in around.statements.iter().rev().take(MAX_LEVELS) {
        let following = statement.following.as_deref().unwrap_or_default();
        for first in 0..=statement.preceding.len() {
            for last in 0..=following.len().min(MAX_FOLLOWING) {
                let run = statement.preceding[first..]
                    .iter()
                    .chain([&statement.own])
                    .chain(&following[..last]);
                runs.extend(run_of(
                    text,
                    &Vec::from_iter(run),
                    statement.following.is_none(),
                    is_normal,
                ));
            }
        }
    }
    runs.sort_by_key(|it| it.covers.len());
    runs
}

/// `is_bare` says that the run is the body of an `if` or a loop, with no braces.
pub(super) fn run_of(text: &str, run: &[&Summary], is_bare: bool, is_normal: &str) -> Option<Skip> {
    let covers = Span { start: run.first()?.span.start, end: run.last()?.span.end };
    let test = format!("if ({is_normal}) ");
    let insertions = match run {
        _ if is_bare => vec![
            Insertion::new(covers.start, format!("{{ {test}")),
            Insertion::new(covers.end, " }"),
        ],
        [only] if only.is_expression => vec![Insertion::new(covers.start, test)],
        _ => block(text, covers, &test),
    };
    Some(Skip { insertions, covers, skips: Skips::Code })
}

/// `None` where the code round it needs a result that there is no stand-in for.
fn expression(
    text: &str,
    span: Span,
    around: &Surroundings,
    action: Action,
    test: Code,
) -> Option<Skip> {
    let arguments = around.arguments.as_deref().unwrap_or_default();
    let skip = |insertions, skips| Skip { insertions, covers: span, skips };
    let unless_private = |part: Span, stands_alone, stand_in: Code| {
        Code::round(text, part, stands_alone, |it| test.clone().chooses(stand_in, it))
    };
    let settled = || {
        let resolved = Code::name("Promise").member("resolve", false).call([]);
        skip(unless_private(span, false, resolved), Skips::Code)
    };
    let is_synchronous = matches!(action, Action::Keep | Action::Sink(Store::LocalStorage));
    let is_sink = matches!(action, Action::Sink(_)) && !is_synchronous;
    match around.usage {
        // Storing nothing still resolves the promise, and calls the callback.
        _ if is_storage(action) && around.method.as_deref() == Some("set") => {
            let items = arguments.first()?.span;
            Some(skip(unless_private(items, true, Code::empty_object()), Skips::Write(items)))
        }
        _ if is_sink && arguments.last().is_some_and(|it| it.is_function) => {
            let callee = Span {
                end: text[..arguments.first()?.span.start as usize].rfind('(')? as u32,
                ..span
            };
            let calls_back =
                Code::name("all").member("pop", false).call([]).call([]).given("...all");
            let mut insertions = unless_private(callee, false, calls_back);
            if starts_statement(span, around) {
                insertions.first_mut()?.text.insert_str(0, "void ");
            }
            // Only the function of a namespace, such as `chrome.history.addUrl`, needs no `this`.
            (text[callee.range()].split('.').count() == 3
                && text[callee.range()].starts_with("chrome."))
            .then(|| skip(insertions, Skips::Write(callee)))
        }
        Usage::Statement => None,
        Usage::Dropped => Some(skip(
            Code::round(text, span, false, |it| test.clone().or(it).dropped()),
            Skips::Code,
        )),
        Usage::ArrowBody if is_synchronous || action == Action::Call(Gives::Nothing) => {
            let stands_alone = text[..span.start as usize].trim_end().ends_with("=>");
            Some(skip(unless_private(span, stands_alone, Code::name("undefined")), Skips::Code))
        }
        _ if action == Action::Call(Gives::Promise) => Some(settled()),
        _ if starts_statement(span, around) => None,
        // A write whose value is used, as in `return table[key] = value`, goes to an empty collection.
        _ if action == Action::Keep => {
            let object = around.object.filter(|it| !text[it.end as usize..].starts_with(".#"))?;
            Some(skip(unless_private(object, false, spare(around)?), Skips::Write(object)))
        }
        _ => {
            let gives_promise = is_sink
                && !matches!(
                    action,
                    Action::Sink(Store::IndexedDb | Store::NetworkCache | Store::Network)
                );
            gives_promise.then(settled)
        }
    }
}

fn spare(write: &Surroundings) -> Option<Code> {
    match write.method.as_deref() {
        None if write.assigned.is_some() => Some(Code::empty_object()),
        // These give the new length, which must not be used.
        Some("push" | "unshift") if write.usage != Usage::Used => Some(Code::empty_array()),
        Some("add") => Some(Code::new_instance("Set")),
        Some("set") => Some(Code::new_instance("Map")),
        _ => None,
    }
}

/// A statement that starts with a bracket would continue one that has no semicolon.
fn starts_statement(span: Span, around: &Surroundings) -> bool {
    around.statements.last().is_some_and(|it| it.own.span.start == span.start)
}

fn is_storage(action: Action) -> bool {
    matches!(action, Action::Sink(Store::StorageLocal | Store::StorageSync | Store::Memory))
}

/// Puts `span` in a block, indented if it stands on lines of its own.
pub(super) fn block(text: &str, span: Span, test: &str) -> Vec<Insertion> {
    let margin = &text[line_start(text, span.start)..span.start as usize];
    let code = &text[span.range()];
    if !margin.trim().is_empty() {
        return vec![
            Insertion::new(span.start, format!("{test}{{ ")),
            Insertion::new(span.end, " }"),
        ];
    }
    let (newline, step) = (newline(text), indentation_step(text));
    let mut insertions =
        vec![Insertion::new(span.start, format!("{test}{{{newline}{margin}{step}"))];
    // Inside a template or a continued string, indentation is data.
    if !code.contains('`') && !code.contains(&format!("\\{newline}")) {
        let starts = code.match_indices('\n').map(|(at, _)| at + 1);
        let starts = starts.filter(|at| !code[*at..].starts_with(['\r', '\n']));
        insertions.extend(starts.map(|at| Insertion::new(span.start + at as u32, step)));
    }
    insertions.push(Insertion::new(span.end, format!("{newline}{margin}}}")));
    insertions
}

pub(super) fn indentation_step(text: &str) -> &str {
    let lines =
        text.lines().filter(|line| !line.trim_start().starts_with('*') && !line.trim().is_empty());
    let mut margins = lines.map(|line| &line[..line.len() - line.trim_start().len()]);
    margins.find(|margin| !margin.is_empty()).unwrap_or("  ")
}
