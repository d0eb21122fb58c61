//! Code that stands in a script as text, for `tabs.executeScript` to inject.

use swc_ecma_ast::{BinaryOp, Expr, Lit, Program};

use super::{Span, parse};
use crate::package::Limits;

/// The calls by which a content script keeps or passes on what it has read.
const CALLS: [&str; 3] = [".set(", ".sendMessage(", ".connect("];

/// Whether a literal with this text may leak once it is injected: it makes one of those calls, or
/// calls a function whose text is put in front of it.
pub(super) fn may_leak(text: &str) -> bool {
    let has_arguments = |call: &str| text.split(call).skip(1).any(|it| !it.starts_with(')'));
    let names_api = ["chrome.", "browser."].iter().any(|it| text.contains(it));
    text.starts_with(")(") || (names_api && CALLS.into_iter().any(has_arguments))
}

/// The code that a text, a template or a sum of them spells.
pub(super) struct Quoted {
    /// From its first letter to its last, in the script round it.
    pub(super) span: Span,
    /// With the offsets of that script. `None` if it cannot be read.
    pub(super) program: Option<Program>,
}

impl Quoted {
    /// `None` if its literals call nothing, as those of a language's or an error's code do.
    pub(super) fn of(value: &Expr, limits: &Limits) -> Option<Self> {
        let mut pieces = Vec::new();
        collect(value, &mut pieces);
        pieces.iter().flatten().find(|(_, raw)| raw.contains('('))?;
        let start = pieces.iter().flatten().next()?.0;
        let (mut code, mut filler) = (String::new(), ' ');
        for piece in pieces {
            let Some((at, raw)) = piece else {
                // A name stands for what is computed.
                filler = if code.is_empty() { ' ' } else { '_' };
                continue;
            };
            code.extend(std::iter::repeat_n(filler, at as usize - code.len()));
            code += &raw.replace("\\n", " \n");
            filler = ' ';
        }
        // An insertion could part another escape from its letter.
        let parsed = (!code.contains('\\')).then(|| parse(&code, false, limits).ok()).flatten();
        Some(Self {
            span: Span { start, end: code.len() as u32 },
            program: parsed.map(|it| it.program),
        })
    }
}

/// The offset and source of each literal part, and `None` for each other.
fn collect<'e>(value: &'e Expr, pieces: &mut Vec<Option<(u32, &'e str)>>) {
    let template = match value.unwrap_parens() {
        Expr::Tpl(template) => template,
        Expr::TaggedTpl(tagged) => &tagged.tpl,
        Expr::Bin(sum) if sum.op == BinaryOp::Add => {
            return [&sum.left, &sum.right].into_iter().for_each(|it| collect(it, pieces));
        }
        Expr::Lit(Lit::Str(text)) => {
            let inner = text.raw.as_deref().and_then(|raw| raw.get(1..raw.len() - 1));
            return pieces.push(inner.map(|raw| (Span::of(text).start + 1, raw)));
        }
        _ => return pieces.push(None),
    };
    for (number, part) in template.quasis.iter().enumerate() {
        pieces.extend((number > 0).then_some(None));
        pieces.push(Some((Span::of(part).start, &part.raw)));
    }
}
