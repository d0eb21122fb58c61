//! One part of the runtime as it ships: pruned, and printed with its comments for a reviewer to read.

use serde_json::Value;
use swc_common::SourceMap;
use swc_common::comments::{Comment, CommentKind, SingleThreadedComments};
use swc_common::sync::Lrc;
use swc_ecma_ast::Script;
use swc_ecma_codegen::text_writer::JsWriter;
use swc_ecma_codegen::{Config, Emitter};
use swc_ecma_transforms_base::fixer::{fixer, paren_remover};
use swc_ecma_visit::VisitMutWith;

use super::prune::prune;
use super::reach::Reach;
use crate::script::parse_trusted;
use crate::{Error, ErrorKind};

pub(super) const INDENT: &str = "  ";
const WIDTH: usize = 120;

/// Empty if the extension needs none of it.
pub(super) fn part(
    name: &str,
    source: &str,
    settings: &Value,
    reach: &Reach,
) -> Result<String, Error> {
    let broken = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Repair, format!("the runtime's part {name} is broken: {cause}"))
    };
    let heading: String =
        source.split_inclusive('\n').take_while(|it| it.starts_with("//")).collect();
    let comments = SingleThreadedComments::default();
    let parsed = parse_trusted(&source[heading.len()..], true, Some(&comments));
    let mut module = parsed.map_err(|it| broken(&it.message))?.program.expect_module();
    drop_types(&comments);
    module.visit_mut_with(&mut paren_remover(None));
    let mut script = Script { body: prune(module, settings, reach), ..Script::default() };
    if script.body.is_empty() {
        return Ok(String::new());
    }
    script.visit_mut_with(&mut fixer(None));

    let (map, mut bytes) = (Lrc::<SourceMap>::default(), Vec::new());
    let mut writer = JsWriter::new(map.clone(), "\n", &mut bytes, None);
    writer.set_indent_str(INDENT);
    let mut emitter =
        Emitter { cfg: Config::default(), cm: map, comments: Some(&comments), wr: writer };
    emitter.emit_script(&script).map_err(|it| broken(&it))?;
    Ok(format!("\n// ==== {name}\n{heading}{}", with_short_lists(&String::from_utf8_lossy(&bytes))))
}

/// Of a JSDoc comment, only the sentences are for a reader.
fn drop_types(comments: &SingleThreadedComments) {
    let sentences = |comment: Comment| {
        if comment.kind == CommentKind::Line {
            return vec![comment];
        }
        let prose = comment.text.split(" @").next().unwrap_or_default();
        let lines = prose.lines().map(|line| line.trim().trim_start_matches('*').trim());
        let line =
            |text| Comment { kind: CommentKind::Line, text: format!(" {text}").into(), ..comment };
        lines.filter(|it| !it.is_empty()).map(line).collect()
    };
    let (mut leading, mut trailing) = comments.borrow_all_mut();
    for list in leading.values_mut().chain(trailing.values_mut()) {
        *list = std::mem::take(list).into_iter().flat_map(sentences).collect();
    }
}

/// swc gives each element of an object or an array a line. This puts those that fit on one.
fn with_short_lists(code: &str) -> String {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut lines = Vec::<String>::new();
    for line in code.lines() {
        let closer = line.trim_start();
        let opener = lines.iter().rposition(|it| depth(it) <= depth(line));
        let joined = opener.filter(|_| closer.starts_with(['}', ']'])).and_then(|at| {
            let inner = Vec::from_iter(lines[at + 1..].iter().map(|it| it.trim_start()));
            let is_element = |(index, it): (usize, &&str)| {
                !it.starts_with("//")
                    && (it.ends_with(',') || (index + 1 == inner.len() && !it.ends_with(';')))
            };
            let gap = if closer.starts_with('}') { " " } else { "" };
            let joined = [&lines[at], gap, &inner.join(" "), gap, closer].concat();
            let is_list = !inner.is_empty() && lines[at].ends_with(['{', '[']);
            (is_list && inner.iter().enumerate().all(is_element) && joined.len() <= WIDTH)
                .then_some((at, joined))
        });
        match joined {
            Some((at, joined)) => drop(lines.splice(at.., [joined])),
            None => lines.push(line.to_owned()),
        }
    }
    lines.join("\n") + "\n"
}
