//! A filter on the answer to a query that lists both modes.

use super::code::Code;
use super::condition::unused_name;
use super::signature::Signature;
use super::syntax::Surroundings;
use crate::package::text::newline;
use crate::script::{Insertion, Span, line_start};

/// The ways to write it, the most readable first. A query that `calls_back` does so through its last
/// argument, and `callback` is that function if it is written in place.
pub(super) fn filters(
    text: &str,
    (query, around): (Span, &Surroundings),
    calls_back: bool,
    callback: Option<&Signature>,
) -> Vec<Vec<Insertion>> {
    let method = around.method.as_deref().filter(|_| around.arguments.is_some());
    let Some((list, item)) = method.and_then(names) else { return Vec::new() };
    let filtered = |list: &str| filtered(list, item);
    let Some(last) = around.arguments.iter().flatten().last().filter(|_| calls_back) else {
        return vec![vec![Insertion::new(
            query.end,
            format!(".then({})", filtered(list).given(list).print()),
        )]];
    };
    let at_top = callback.and_then(|callback| at_top_of(text, callback, filtered));
    let list = unused_name(&text[last.span.range()], list);
    let wrapper = Code::round(text, last.span, true, |it| it.call([filtered(&list)]).given(&list));
    at_top.into_iter().chain([wrapper]).collect()
}

/// As `.filter((tab) => !tab.incognito)`, for the answer to a query by this method.
pub(super) fn filter_call(method: &str) -> Option<String> {
    let (list, item) = names(method)?;
    filtered(list, item).print().strip_prefix(list).map(str::to_owned)
}

/// What to call the answer and its elements. Any other method is a wrapper that serves other APIs too.
fn names(method: &str) -> Option<(&'static str, &'static str)> {
    match method {
        "query" => Some(("tabs", "tab")),
        "getAll" => Some(("windows", "win")),
        "search" => Some(("items", "item")),
        "getRecentlyClosed" => Some(("sessions", "session")),
        _ => None,
    }
}

fn filtered(list: &str, item: &str) -> Code {
    let flag = match item {
        "session" => Code::name(item).member("tab", false).member("incognito", true),
        _ => Code::name(item).member("incognito", false),
    };
    Code::name(list).member("filter", false).call([flag.negated().given(item)])
}

/// Renames the callback's parameter, and gives the old name to the filtered list.
fn at_top_of(
    text: &str,
    callback: &Signature,
    filtered: impl Fn(&str) -> Code,
) -> Option<Vec<Insertion>> {
    let parameter = callback.parameters.first().filter(|it| it.is_name)?;
    let name = &text[parameter.span.range()];
    let first = callback.statements.as_ref()?.get(callback.directives)?.span.start;
    let margin = &text[line_start(text, first)..first as usize];
    let separator =
        if margin.trim().is_empty() { format!("{}{margin}", newline(text)) } else { " ".into() };
    let filtered = filtered(&format!("{name}InAllWindows")).print();
    Some(vec![
        Insertion::new(parameter.span.end, "InAllWindows"),
        Insertion::new(first, format!("const {name} = {filtered};{separator}")),
    ])
}
