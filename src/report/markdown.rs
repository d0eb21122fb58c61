//! A short note for the extension's author, to paste into a review or an issue.

use similar::TextDiff;

use super::ranking::{self, Sink};
use super::{excerpt, printable, summary, text};
use crate::finding::{Finding, Location, Rule};
use crate::package::Package;
use crate::script::{insert_all, source_map};
use crate::{Browser, Report, Strategy};

const MAX_SINKS: usize = 8;
const MAX_FLOWS: usize = 3;
const MAX_DIFF_LINES: usize = 60;
const MAX_DIFF_WIDTH: usize = 240;

const MOZILLA: &str = "Mozilla's [add-on policies](https://extensionworkshop.com/documentation/publish/add-on-policies/), \
    section 6.3, forbid storing data from a private browsing session. They make no exception for settings.";
const CHROME: &str = "Chrome's [guidance on user privacy](https://developer.chrome.com/docs/extensions/mv3/user_privacy/) \
    asks extensions to keep no history of incognito windows, on the machine or on a server. Settings may be saved from any window.";

pub(super) fn render(report: &Report) -> String {
    let name = report.name().unwrap_or_else(|| report.input.display().to_string());
    let name = [Some(&*name), report.version()].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let mut parts =
        vec![format!("# {}: {}", self::text(&name), summary::title(report).replacen('I', "i", 1))];
    let counts = [summary::counts(report)].into_iter().chain(summary::caveats(report));
    parts.push(Vec::from_iter(counts.map(|it| sentence(&it) + ".")).join(" "));

    let mut sinks = ranking::sinks(report);
    sinks.retain(|it| !it.is_old());
    let repair = repair(report);
    for (number, it) in (1..).zip(sinks.iter().take(MAX_SINKS)) {
        parts.extend(sink(number, it, &report.sources, report.verification.is_none()));
    }
    if sinks.len() > MAX_SINKS {
        parts.push(format!(
            "The full report has {} more, none of them worse.",
            sinks.len() - MAX_SINKS
        ));
    }
    let gaps = ranking::alike(&report.not_analysed)
        .into_iter()
        .map(|it| it.places().map(|it| it + ": ").unwrap_or_default() + it.message);
    parts.extend(list("Not analysed", gaps));
    parts
        .extend(list("Removed", report.since.iter().flat_map(|it| &it.removed).map(summary::gone)));
    parts.extend(repair);
    if !sinks.is_empty() {
        let policy = if report.browser == Browser::Chromium { CHROME } else { MOZILLA };
        parts.push(format!("## Policy\n\n{policy}"));
    }
    parts.join("\n\n") + "\n"
}

fn sink(number: usize, sink: &Sink<'_>, sources: &Package, wants_a_fix: bool) -> Vec<String> {
    let worst = sink.worst();
    let mut parts = vec![format!("## {number}. {}", sentence(&worst.message))];
    for finding in sink.0.iter().take(MAX_FLOWS) {
        let (trigger, standing) = (finding.trigger(), summary::standing(finding));
        let phrase = sentence(&finding.flow().phrase());
        parts.push(format!("{phrase}. **{trigger}**: {} ({standing}).", trigger.description()));
        let steps = ranking::steps(finding).map(|it| (&it.location, &*it.message));
        let steps = steps.chain([(&finding.sink, finding.rule.at_sink())]);
        let line = |(at, message): (&Location, &str)| {
            let place = code(&format!("{}:{}", at.place.file, at.place.line));
            format!("1. {place}, {message}: {}", code(&excerpt::code(sources, at)))
        };
        parts.push(Vec::from_iter(steps.map(line)).join("\n"));
    }
    let more = sink.0.len().saturating_sub(MAX_FLOWS);
    parts.extend((more > 0).then(|| format!("The full report has {more} more through this line.")));
    let original = worst.original.iter().map(|place| format!("in the source, this is {place}"));
    let evidence = text::evidence(&sink.best_known().evidence);
    let evidence = evidence.into_iter().map(|it| format!("a test in a browser {it}"));
    let remarks = original.chain(worst.futile_guard.map(str::to_owned)).chain(evidence);
    let remarks = Vec::from_iter(remarks.map(|it| sentence(&it) + "."));
    parts.extend((!remarks.is_empty()).then(|| remarks.join(" ")));
    parts.extend(wants_a_fix.then(|| fix(worst, sources)));
    parts
}

fn fix(finding: &Finding, sources: &Package) -> String {
    let diffs = finding.suggestion.iter().map(|(file, insertions)| {
        let text = sources.text(file)?;
        Some(file_diff(file, &text, &insert_all(&text, insertions)?))
    });
    match diffs.collect::<Option<String>>().and_then(|it| fenced(&it)) {
        Some(diff) => format!("The smallest fix:\n\n{diff}"),
        None if finding.rule == Rule::Retained => {
            "To fix it, leave private tabs out where the data comes in, or drop their data when they close.".to_owned()
        }
        None => "To fix it, leave private tabs out where the data comes in, by testing `incognito`. \
                 No guard was proven safe to suggest here; `incognify fix` can add a private session instead."
            .to_owned(),
    }
}

/// What `fix` or `verify` did, with the change where that is short.
fn repair(report: &Report) -> Option<String> {
    let verification = report.verification.as_ref().filter(|it| !it.changed_files.is_empty())?;
    let (old, new) = &verification.patch;
    let new = source_map::without_updates(old, new);
    let diff = |file: &str| {
        let [before, after] = [old, &new].map(|it| it.text(file).unwrap_or_default());
        file_diff(file, &before, &after)
    };
    let is_small = verification.strategy != Some(Strategy::Session);
    let diff =
        is_small.then(|| fenced(&new.changes_since(old).into_iter().map(diff).collect::<String>()));
    let details = list("The change", summary::details(report, verification).into_iter())?;
    Some([details].into_iter().chain(diff.flatten()).collect::<Vec<_>>().join("\n\n"))
}

fn file_diff(file: &str, old: &str, new: &str) -> String {
    TextDiff::from_lines(old, new).unified_diff().context_radius(1).header(file, file).to_string()
}

/// `None` for a diff that is empty, long, or of minified code.
fn fenced(diff: &str) -> Option<String> {
    let lines =
        Vec::from_iter(diff.lines().map(|it| printable(&it.replace('\t', "    ")).into_owned()));
    let fence = "`".repeat(longest_run_of_backticks(diff).max(2) + 1);
    let is_readable = (1..=MAX_DIFF_LINES).contains(&lines.len())
        && lines.iter().all(|it| it.len() <= MAX_DIFF_WIDTH);
    is_readable.then(|| format!("{fence}diff\n{}\n{fence}", lines.join("\n")))
}

fn list(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let items = Vec::from_iter(items.map(|it| format!("- {}", sentence(&it))));
    (!items.is_empty()).then(|| format!("## {title}\n\n{}", items.join("\n")))
}

/// [`text`], with a capital unless it starts with a name such as a file's.
pub(super) fn sentence(words: &str) -> String {
    let first = words.split([' ', ',', ':']).next().unwrap_or_default();
    match first.bytes().all(|it| it.is_ascii_lowercase()) && !first.is_empty() {
        true => text(&(words[..1].to_uppercase() + &words[1..])),
        false => text(words),
    }
}

/// Words that may come from a package, so that they make no link, image, mention or markup. What is
/// between backticks stays code.
pub(super) fn text(words: &str) -> String {
    let parts = Vec::from_iter(words.split('`'));
    let part = |(index, part): (usize, &&str)| {
        if index % 2 == 1 && index + 1 < parts.len() {
            return code(part);
        }
        let word =
            |it: &str| match it.contains(['@', '#']) || it.contains("://") || it.contains("www.") {
                true => code(it),
                false => it
                    .chars()
                    .flat_map(|c| "\\*_[]<>&~|$".contains(c).then_some('\\').into_iter().chain([c]))
                    .collect(),
            };
        Vec::from_iter(printable(part).split(' ').map(word)).join(" ")
    };
    parts.iter().enumerate().map(part).collect()
}

fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_run_of_backticks(text) + 1);
    let space = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{space}{}{space}{ticks}", printable(text))
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|it| it != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::{code, text};

    #[test]
    fn a_packages_words_make_no_markup() {
        assert_eq!(text("![a](b) <i> under `x_y`"), r"!\[a\](b) \<i\> under `x_y`");
        assert_eq!(text("ask @ann at https://a.example"), "ask `@ann` at `https://a.example`");
        assert_eq!(code("set(`a`)"), "`` set(`a`) ``");
    }
}
