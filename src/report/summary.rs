//! The last lines of a text report: the verdict, and what it rests on.

use anstyle::{AnsiColor, Style};

use super::printable;
use crate::finding::{Outcome, Rule, Status};
use crate::pipeline::Verification;
use crate::{Report, Strategy, Verdict};

pub(super) fn render(report: &Report, is_colored: bool) -> String {
    let color = if report.verdict().exit_code() == 0 { AnsiColor::Green } else { AnsiColor::Red };
    let style = if is_colored { color.on_default().bold() } else { Style::new() };
    let input = report.input.display().to_string();
    let mut text = format!("{}: {style}{}{style:#}\n", printable(&input), headline(report));
    if !report.accepted.is_empty() {
        text += &format!("  {} accepted; --no-ignores shows all\n", report.accepted.len());
    }
    text.extend(report.explored.iter().map(|explored| format!("  {explored}\n")));
    for detail in report.verification.iter().flat_map(|it| details(report, it)) {
        text += &format!("  {}\n", printable(&detail));
    }
    text
}

pub(super) fn headline(report: &Report) -> String {
    let total = report.findings.len();
    let confirmed = report.findings.iter().filter(|it| it.status == Status::Confirmed).count();
    let breaches = count(total, "breach", "breaches");
    let browser = report.browser_version.as_deref();
    let Some(verification) =
        report.verification.as_ref().filter(|_| report.verdict() != Verdict::NotAnalysed)
    else {
        let scripts = count(report.scripts, "script", "scripts");
        return match (report.verdict(), browser) {
            (Verdict::NotAnalysed, _) => {
                "not analysed in full, so a breach cannot be ruled out".to_owned()
            }
            (Verdict::Clean, None) => format!("no breach found in {scripts}"),
            (Verdict::Clean, Some(browser)) => {
                format!("no breach found in {scripts}, nor seen in {browser}")
            }
            (_, None) => format!("{breaches} suspected"),
            (_, Some(browser)) if confirmed == 0 => {
                format!("{breaches} suspected, none confirmed in {browser}")
            }
            (_, Some(browser)) => format!("{breaches}, {confirmed} confirmed in {browser}"),
        };
    };
    let with = |outcome| verification_count(report, outcome);
    let browsers = match verification.browsers.join(" and ") {
        none if none.is_empty() => browser.unwrap_or("the browser").to_owned(),
        browsers => browsers,
    };
    let (verified, left) = (verification.verified, with(Outcome::Left));
    let breaches = match confirmed {
        0 => count(total, "suspected breach", "suspected breaches"),
        _ => breaches,
    };
    let mut headline = match verification.outcome {
        Outcome::Failed => format!("verification failed in {browsers}"),
        Outcome::Left if left == 0 => "a breach is left".to_owned(),
        Outcome::Left if verified == 0 => format!("{left} of {breaches} left"),
        Outcome::Left => {
            format!("{left} of {breaches} left; {verified} of {total} verified in {browsers}")
        }
        _ if total == 0 && verification.changed_files.is_empty() => {
            "no breach found, and nothing changed".to_owned()
        }
        Outcome::Unverified if total == 0 => {
            "no breach found; repaired all the same, unverified".to_owned()
        }
        _ if total == 0 => {
            format!("no breach found; changed all the same, and no harm seen in {browsers}")
        }
        Outcome::Verified => {
            format!("{breaches} repaired, and verified in {browsers} ({total} of {total})")
        }
        Outcome::NotExercised => format!(
            "{breaches} repaired: {verified} of {total} verified in {browsers}, {} not exercised",
            total - verified
        ),
        Outcome::Unverified => format!("{breaches} repaired, unverified"),
    };
    if !report.not_analysed.is_empty() {
        headline += "; some code was not analysed, so a breach may be left";
    }
    headline
}

fn verification_count(report: &Report, outcome: Outcome) -> usize {
    report.findings.iter().filter(|finding| finding.repair == Some(outcome)).count()
}

pub(super) fn details(report: &Report, verification: &Verification) -> Vec<String> {
    // A session does not stop a send.
    let session_would_help =
        report.findings.iter().any(|it| it.repair == Some(Outcome::Left) && it.rule != Rule::Sent);
    let mut details = Vec::new();
    if let Some((strategy, reason)) = verification.strategy.zip(verification.reason) {
        details.push(format!("strategy: {strategy}, since {reason}"));
    }
    let (added, edited): (Vec<_>, Vec<_>) = verification
        .changed_files
        .iter()
        .map(String::as_str)
        .partition(|it| it.starts_with(crate::script::inject::FOLDER));
    let added = (!added.is_empty())
        .then(|| count(added.len(), "file in incognify/", "files in incognify/"));
    let changed: Vec<_> = edited.into_iter().chain(added.as_deref()).collect();
    details.extend((!changed.is_empty()).then(|| format!("changed: {}", changed.join(", "))));
    details.extend(verification.stopped_in_private.iter().map(|it| format!("stopped: {it}")));
    details.extend(verification.problems.iter().map(|it| format!("problem: {it}")));
    details.extend(verification.untested.iter().map(|it| format!("untested: {it}")));
    let help = match verification.strategy.filter(|_| !verification.problems.is_empty()) {
        Some(Strategy::Guard) if verification.outcome == Outcome::Left && session_would_help => {
            "`--strategy session` needs no place for a guard"
        }
        _ => return details,
    };
    details.push(format!("help: {help}"));
    details
}

pub(super) fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
