//! Parsing with swc, with scopes from its resolver.

use std::fmt::Display;

use swc_common::comments::{Comments, SingleThreadedComments};
use swc_common::{BytePos, GLOBALS, Globals, Mark, Spanned, SyntaxContext};
use swc_ecma_ast::{EsVersion, Program};
use swc_ecma_parser::error::SyntaxError as Cause;
use swc_ecma_parser::{EsSyntax, Lexer, Parser, StringInput, Syntax};
use swc_ecma_transforms_base::resolver;

use super::{Span, extent};
use crate::package::{Limits, Package};

/// A syntax tree in which two names are the same variable when their contexts are equal.
pub(crate) struct Parsed {
    pub(crate) program: Program,
    unresolved: SyntaxContext,
    top_level: SyntaxContext,
}

/// Why a script cannot be read: a syntax error, or a limit.
#[derive(Debug, Clone)]
pub(crate) struct ParseError {
    pub(crate) at: u32,
    pub(crate) message: String,
}

impl ParseError {
    pub(super) fn syntax(at: usize, cause: impl Display) -> Self {
        Self { at: at as u32, message: format!("syntax error: {cause}") }
    }

    pub(super) fn too_deep(at: usize, limits: &Limits) -> Self {
        let most = limits.nesting;
        let message = format!("it nests deeper than {most} levels; --max-nesting raises the limit");
        Self { at: at as u32, message }
    }

    pub(super) fn too_long(what: impl Display) -> Self {
        Self { at: 0, message: format!("{what}; --max-tokens raises the limit") }
    }

    pub(super) fn too_many_tokens(limits: &Limits) -> Self {
        Self::too_long(format_args!("it counts as more than {} million tokens", limits.tokens))
    }
}

impl Parsed {
    /// Whether a name with this context is shared with the other scripts of its page.
    pub(crate) fn is_global(&self, context: SyntaxContext) -> bool {
        context == self.unresolved || (context == self.top_level && self.program.is_script())
    }

    /// Whether it is global, or one that a module could export.
    pub(crate) fn is_outermost(&self, context: SyntaxContext) -> bool {
        [self.unresolved, self.top_level].contains(&context)
    }
}

/// A script with `import` or `export` in it is taken for a module, whatever `is_module` says.
pub(crate) fn parse(text: &str, is_module: bool, limits: &Limits) -> Result<Parsed, ParseError> {
    extent::measure(text, limits).and_then(|_| parse_measured(text, is_module))
}

/// `text` must have passed [`extent::measure`].
pub(super) fn parse_measured(text: &str, is_module: bool) -> Result<Parsed, ParseError> {
    parse_trusted(text, is_module, None)
}

/// With no limit on its size or depth. Its comments are added to `comments`.
pub(crate) fn parse_trusted(
    text: &str,
    is_module: bool,
    comments: Option<&dyn Comments>,
) -> Result<Parsed, ParseError> {
    GLOBALS.set(&Globals::new(), || {
        let mut program = syntax_tree(text, is_module, comments).map_err(|error| {
            let at = text.len().min(Span::from(error.span()).start as usize);
            ParseError::syntax(at, error.kind().msg())
        })?;
        let (unresolved, top_level) = (Mark::new(), Mark::new());
        program.mutate(resolver(unresolved, top_level, false));
        let context = |mark| SyntaxContext::empty().apply_mark(mark);
        Ok(Parsed { program, unresolved: context(unresolved), top_level: context(top_level) })
    })
}

/// Parses `text` as the file at `path` of this package would be.
pub(crate) fn parse_file(package: &Package, path: &str, text: &str) -> Option<Parsed> {
    match package.manifest().legacy() {
        Some(_) => {
            super::legacy::parse(path, text, package.limits()).ok().map(|(parsed, _)| parsed)
        }
        None => parse(text, false, package.limits()).ok(),
    }
}

/// In order. A script that cannot be read has none.
pub(super) fn comments(text: &str, limits: &Limits) -> Vec<Span> {
    let found = SingleThreadedComments::default();
    if extent::measure(text, limits).is_err() || syntax_tree(text, false, Some(&found)).is_err() {
        return Vec::new();
    }
    let (leading, trailing) = found.borrow_all();
    let all = leading.values().chain(trailing.values()).flatten();
    let mut spans = Vec::from_iter(all.map(|comment| Span::from(comment.span)));
    spans.sort();
    spans
}

fn syntax_tree(
    text: &str,
    is_module: bool,
    comments: Option<&dyn Comments>,
) -> Result<Program, swc_ecma_parser::error::Error> {
    let syntax = Syntax::Es(EsSyntax {
        import_attributes: true,
        explicit_resource_management: true,
        ..EsSyntax::default()
    });
    // Position 0 means "no position" to swc.
    let input = StringInput::new(text, BytePos(1), BytePos(1 + text.len() as u32));
    let mut parser = Parser::new_from(Lexer::new(syntax, EsVersion::EsNext, input, comments));
    let program =
        if is_module { Program::Module(parser.parse_module()?) } else { parser.parse_program()? };
    // The parser recovers from some errors that stop a browser.
    match parser.take_errors().into_iter().find(|error| !browsers_accept(error.kind())) {
        Some(error) => Err(error),
        None => Ok(program),
    }
}

/// swc applies strict mode's rules more widely than browsers do.
fn browsers_accept(cause: &Cause) -> bool {
    matches!(
        cause,
        Cause::LegacyOctal
            | Cause::LegacyDecimal
            | Cause::LegacyCommentInModule
            | Cause::WithInStrict
            | Cause::EvalAndArgumentsInStrict
            | Cause::InvalidIdentInStrict(_)
            | Cause::TS1085
            | Cause::TS1100
            | Cause::TS1102
            | Cause::TS2410
            | Cause::TS2703
    )
}
