//! The session repair of a legacy add-on. It lets a write to long-lived state happen, and has it out
//! of sight wherever that state is saved.

use super::{Available, Changes, Placer, from_making_an_entry, statements};
use crate::flow::Leak;
use crate::flow::route::{Hop, Root, Route, Witness};
use crate::package::text::newline;
use crate::platform::Store;
use crate::repair::guard::condition::mentions;
use crate::repair::guard::signature::Signature;
use crate::repair::guard::skip::{Action, block};
use crate::repair::guard::{Guard, Helper};
use crate::repair::legacy::Writer;
use crate::script::{Insertion, line_start};

impl Placer<'_> {
    pub(super) fn hold_back(&self, leak: &Leak, test: &Available) -> Option<Guard> {
        let Route { hops, savers, is_kept, .. } = &leak.route;
        let keep = hops.first().filter(|_| test.hop == 0 && *is_kept)?;
        // The SDK saves its storage whenever it likes, so there is no moment at which to hide.
        let file = self.own_file(&keep.spot.file).filter(|_| leak.store != Store::SimpleStorage)?;
        let around = file.surroundings(keep.spot.span)?;
        let covers = from_making_an_entry(&file.text, &around)
            .or_else(|| Some(statements(&file.text, &around, Action::Keep, "")?.covers))?;
        let in_this_file = || savers.iter().filter(|it| it.spot.file == keep.spot.file);
        if in_this_file().any(|it| covers.contains(it.spot.span))
            || pauses(&file.text[covers.range()])
            || declares_functions(&file.text[covers.range()])
        {
            return None;
        }
        let mut writer = Writer::new(self.sources.package, &keep.spot.file, &file.text)?;
        let (session, state) = (writer.session(), &file.text[around.object?.range()]);
        // What the statements set up may not be there yet, but the table that it goes into is.
        let state = state.split('[').next().filter(|it| !it.contains('('))?;
        let is_private = &test.condition.is_private;
        let mut insertions =
            block(&file.text, covers, &format!("if ({session}.begin({is_private}, {state})) try "));
        insertions.last_mut()?.text += &format!(" finally {{ {session}.end(); }}");
        if around.statements.iter().any(|it| it.own.span == covers && it.following.is_none()) {
            insertions.insert(0, Insertion::new(covers.start, "{ "));
            insertions.push(Insertion::new(covers.end, " }"));
        }
        let mut changes = [test.changes.clone(), writer.finish(insertions)].concat();
        for saver in savers {
            changes.extend(self.set_view(saver, "false")?);
        }
        // A length that was taken before the statements has to be that of what they see.
        let earlier = &file.text
            [keep.function.map_or(covers.start, |it| it.start) as usize..covers.start as usize];
        if mentions(earlier, state) && in_this_file().all(|it| it.function != keep.function) {
            let is_late = |witness: &Witness| matches!(&witness.root, Root::Variable(it) if mentions(earlier, &format!("{it} =")));
            changes.extend(self.set_view(
                keep,
                if keep.witnesses.first().is_some_and(is_late) { "false" } else { is_private },
            )?);
        }
        // Other savers of the same state need edits of their own.
        let covers = if savers.is_empty() { &keep.spot } else { &leak.sink };
        self.guard(keep, changes, covers.clone(), Some(Helper::LegacySession))
    }

    /// Has the function that `hop` is in see what is private only if `is_private` holds. The edits
    /// touch the ends of its body, so that any other edit in it falls between them.
    fn set_view(&self, hop: &Hop, is_private: &str) -> Option<Changes> {
        let file = self.own_file(&hop.spot.file)?;
        let Some(function) = hop.function else { return Some(Vec::new()) };
        let Signature { body, parameters, .. } = file.signature(function)?;
        let code = &file.text[body.range()];
        if pauses(code) {
            return None;
        }
        let mut writer = Writer::new(self.sources.package, &hop.spot.file, &file.text)?;
        let session = writer.session();
        let (begin, end) = (
            format!("{session}.begin({is_private});"),
            format!("}} finally {{ {session}.end(); }}"),
        );
        let Some(inside) = code.strip_prefix('{').and_then(|it| it.strip_suffix('}')) else {
            // An expression closure gains the braces that it was written without.
            let open = Insertion::new(body.start, format!("{{ {begin} try {{ return "));
            return Some(
                writer.finish(vec![open, Insertion::new(body.end, format!("; {end} }}"))]),
            );
        };
        let is_padded =
            inside.starts_with(char::is_whitespace) && inside.ends_with(char::is_whitespace);
        let has_directive = inside.trim_start().starts_with(['"', '\'']);
        if !is_padded || has_directive || declares_functions(inside) {
            // As the body of an inner function, it keeps its directives and its hoisting.
            let head = parameters.first().zip(parameters.last());
            let head =
                head.map_or("", |(a, b)| &file.text[a.span.start as usize..b.span.end as usize]);
            let is_arrow = file.text[..body.start as usize].trim_end().ends_with("=>");
            let (inner, call) =
                if is_arrow { ("", "call(this)") } else { (head, "apply(this, arguments)") };
            let open = Insertion::new(
                body.start,
                format!("{{ {begin} try {{ return (function ({inner}) "),
            );
            let close = Insertion::new(body.end, format!(").{call}; {end} }}"));
            return Some(writer.finish(vec![open, close]));
        }
        let margin_at = |at: u32| {
            Some(&file.text[line_start(&file.text, at)..at as usize])
                .filter(|it| it.trim().is_empty())
        };
        let (open, close) = (body.start + 1, body.end - 1);
        let first = close - inside.trim_start().len() as u32;
        let insertions = match margin_at(first).zip(margin_at(close)) {
            Some((inner, outer)) => {
                let (line, step) =
                    (newline(&file.text), inner.strip_prefix(outer).unwrap_or_default());
                let mut all =
                    vec![Insertion::new(open, format!("{line}{inner}{begin}{line}{inner}try {{"))];
                // Inside a template or a continued string, indentation is data.
                let starts = inside.trim_end().match_indices('\n').map(|(at, _)| at + 1);
                let is_code = !inside.contains('`') && !inside.contains(&format!("\\{line}"));
                let starts =
                    starts.filter(|at| is_code && !inside[*at..].starts_with(['\r', '\n']));
                all.extend(starts.map(|at| Insertion::new(open + at as u32, step)));
                all.push(Insertion::new(close, format!("{step}{end}{line}{outer}")));
                all
            }
            None => vec![
                Insertion::new(open, format!(" {begin} try {{")),
                Insertion::new(close, end + " "),
            ],
        };
        Some(writer.finish(insertions))
    }
}

/// Old Firefox does not hoist those in a block.
fn declares_functions(code: &str) -> bool {
    let is_named = |rest: &str| !rest.trim_start().starts_with('(');
    code.lines().any(|line| line.trim_start().strip_prefix("function ").is_some_and(is_named))
}

fn pauses(code: &str) -> bool {
    ["yield", "await"].iter().any(|word| mentions(code, word))
}
