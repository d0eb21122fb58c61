//! The `why` job: what `check` has made of one line.

use std::path::Path;

use super::{Examination, Options, on_large_stack};
use crate::finding::Location;
use crate::script::Span;
use crate::{Error, ErrorKind, flow};

/// Says why a line of a script is a finding of [`check`](super::check), or why it is none.
///
/// `file` is a path in the package, and lines count from 1. With `shows_ir`, the functions on that
/// line are also printed as the analysis sees them. The text is for people, and its form may change.
pub fn why(
    input: impl AsRef<Path>,
    (file, line): (&str, u32),
    shows_ir: bool,
    options: &Options,
) -> Result<String, Error> {
    let input = input.as_ref();
    on_large_stack(&options.limits, || {
        let examination = Examination::read(input, options)?;
        let refuse = |cause| Error::new(ErrorKind::Package, cause).in_file(input);
        let text = examination.authors.text(file);
        let text = text.ok_or_else(|| refuse(format!("the package has no file {file}")))?;
        let span = span_of_line(&text, line)
            .ok_or_else(|| refuse(format!("{file} has no line {line}")))?;
        let Examination { authors, browser, analysis, .. } = &examination;
        let mut sentences = flow::why(authors, *browser, analysis.sinks, (file, span), shows_ir);
        sentences.extend(examination.verdicts_on(file, line));
        Ok(sentences.join("\n") + "\n")
    })
}

fn span_of_line(text: &str, line: u32) -> Option<Span> {
    let start = crate::script::offset_of(text, line, 1);
    let length = text.lines().nth((line as usize).checked_sub(1)?)?.len();
    Some(Span { start, end: start + length as u32 })
}

impl Examination {
    fn verdicts_on(&self, file: &str, line: u32) -> Vec<String> {
        let is_here = |it: &Location| it.place.file == file && it.place.line == line;
        let mut verdicts = Vec::new();
        for finding in &self.findings {
            let (message, sink) = (&finding.message, &finding.sink.place);
            if is_here(&finding.sink) {
                verdicts.push(format!("It is a finding: {message}."));
            } else if finding.path.iter().any(|step| is_here(&step.location)) {
                verdicts.push(format!(
                    "It is on the way to the finding at {}:{}.",
                    sink.file, sink.line
                ));
            }
        }
        let accepted = self.accepted.iter().filter(|it| is_here(&it.sink));
        let accepted = accepted.filter_map(|it| it.branch().reason.as_ref());
        verdicts
            .extend(accepted.map(|it| format!("It is a finding that has been accepted: {it}.")));
        let notes = self.notes.iter().chain(&self.not_analysed);
        let notes = notes.filter(|it| it.location.as_ref().is_some_and(is_here));
        verdicts.extend(notes.map(|it| format!("It has a note: {}.", it.message)));
        verdicts.extend(verdicts.is_empty().then(|| "It is no finding.".to_owned()));
        verdicts
    }
}
