//! A witness as source text, and the parameters that have to be added to reach it.

use super::code::Code;
use super::signature::Signature;
use crate::flow::route::{Root, Test, Witness};
use crate::platform::Browser;
use crate::script::Insertion;

/// One test, and its text in both directions.
#[derive(Debug, Clone)]
pub(super) struct Condition {
    pub(super) test: Code,
    pub(super) is_private: String,
    pub(super) is_normal: String,
}

impl Condition {
    pub(super) fn new(test: Code) -> Self {
        Self { is_private: test.clone().print(), is_normal: test.clone().negated().print(), test }
    }

    /// `is_private` is a name, or a call in the dialect of a legacy add-on.
    pub(super) fn from_flag(is_private: String) -> Self {
        Self { test: Code::name(&is_private), is_normal: format!("!{is_private}"), is_private }
    }

    /// Also returns the edit that brings the witness into scope in `function`, which may be empty.
    pub(super) fn of(
        witness: &Witness,
        browser: Browser,
        text: &str,
        function: Option<&Signature>,
    ) -> Option<(Self, Vec<Insertion>)> {
        let mut path = &witness.path[..];
        let mut keys = Vec::new();
        let (root, edit) = match &witness.root {
            Root::Variable(name) => (name.clone(), Vec::new()),
            Root::Context => {
                // Both browsers have `chrome`, and code that names it may not count on `browser`.
                let uses_browser = browser == Browser::Firefox
                    && text.contains("browser.")
                    && !text.contains("chrome");
                let root = if uses_browser { "browser" } else { "chrome" };
                keys.extend(["extension", "inIncognitoContext"].map(str::to_owned));
                (root.to_owned(), Vec::new())
            }
            Root::Argument(index, _)
                if let Some((first, rest)) =
                    function?.rest().filter(|(first, _)| first <= index) =>
            {
                keys.push((index - first).to_string());
                (rest.to_owned(), Vec::new())
            }
            Root::Argument(index, name) => match function?.parameters.get(*index) {
                None => add_parameter(text, function?, *index, name)?,
                Some(named) if named.is_name => (text[named.span.range()].to_owned(), Vec::new()),
                Some(pattern)
                    if pattern
                        .shorthands
                        .iter()
                        .any(|it| path.first().is_some_and(|(field, _)| field == it)) =>
                {
                    ((*path.split_off_first()?.0).to_owned(), Vec::new())
                }
                Some(pattern) if pattern.is_open_pattern => {
                    let (field, _) = path.split_off_first()?;
                    let name = unused_name(&text[function?.span.range()], field);
                    let property = if name == *field {
                        format!(" {name},")
                    } else {
                        format!(" {field}: {name},")
                    };
                    (name, vec![Insertion::new(pattern.span.start + 1, property)])
                }
                Some(_) => return None,
            },
        };
        let keys = keys.iter().map(|key| (key.as_str(), false)).chain(path.iter().copied());
        let operand =
            keys.fold(Code::name(&root), |it, (key, is_optional)| it.member(key, is_optional));
        let test = match witness.test {
            Test::IsPrivate => operand,
            Test::Legacy(_) => return None,
            Test::TabId => Code::name("incognifyTabs").member("isPrivate", false).call([operand]),
            Test::CookieStoreId => operand.equals(Code::text(browser.private_cookie_store())),
        };
        Some((Self::new(test), edit))
    }
}

/// Gives `function` a parameter at `index`, past its last. Returns its name and the edit.
pub(super) fn add_parameter(
    text: &str,
    function: &Signature,
    index: usize,
    wanted: &str,
) -> Option<(String, Vec<Insertion>)> {
    let code = &text[function.span.range()];
    let name = unused_name(code, wanted);
    let skipped =
        (function.parameters.len()..index).map(|it| unused_name(code, &"_".repeat(it + 1)));
    let list = skipped.chain([name.clone()]).collect::<Vec<_>>().join(", ");
    let head = &text[function.span.start as usize..function.body.start as usize];
    let edit = match function.parameters.last() {
        None => vec![Insertion::new(function.span.start + head.rfind(')')? as u32, list)],
        Some(last) if head.contains('(') => {
            vec![Insertion::new(last.span.end, format!(", {list}"))]
        }
        Some(only) => vec![
            Insertion::new(only.span.start, "("),
            Insertion::new(only.span.end, format!(", {list})")),
        ],
    };
    Some((name, edit))
}

/// `wanted`, or the first variation of it that hides no variable that `code` uses.
pub(super) fn unused_name(code: &str, wanted: &str) -> String {
    let mut names = (1..).map(|n| if n == 1 { wanted.to_owned() } else { format!("{wanted}{n}") });
    names.find(|name| !mentions(code, name)).unwrap_or_default()
}

/// Whether `code` has `phrase` as a whole, and not as a property of something else.
pub(super) fn mentions(code: &str, phrase: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    code.match_indices(phrase).any(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + phrase.len()..]);
        let is_property = before.ends_with('.') && !before.ends_with("...");
        !(before.ends_with(is_word)
            || is_property
            || phrase.ends_with(is_word) && after.starts_with(is_word))
    })
}
