//! The verdict in words, what it rests on, and the next step.

use std::collections::BTreeSet;

use crate::finding::{Finding, Outcome, Rule, Status};
use crate::pipeline::{Job, Verification};
use crate::{FailOn, Report, Strategy, Verdict};

/// How good the package that was given is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    Warn,
    Bad,
}

/// A flow that only the earlier version has.
pub(super) fn gone(finding: &Finding) -> String {
    format!(
        "{}, in {} ({})",
        finding.flow().phrase(),
        finding.store.description(),
        finding.trigger()
    )
}

/// As in "confirmed; repair verified".
pub(super) fn standing(finding: &Finding) -> String {
    let repair = finding.repair.map(|outcome| format!("; {}", outcome.description()));
    format!("{}{}", finding.status.name(), repair.unwrap_or_default())
}

pub(super) fn tone(report: &Report) -> Tone {
    let is_excused = !report.accepted.is_empty() || !report.own_exemptions.is_empty();
    match report.verdict() {
        Verdict::Breach => Tone::Bad,
        _ if !report.findings.is_empty() => Tone::Bad,
        Verdict::Clean if !is_excused => Tone::Good,
        _ => Tone::Warn,
    }
}

/// The verdict on the package that was given, in a few words.
pub(super) fn title(report: &Report) -> String {
    let Some(leaks) = leaks(report) else {
        return match report.verdict() {
            Verdict::Breach if report.outcome() == Some(Outcome::Failed) => {
                "No breach found; the change failed verification"
            }
            Verdict::Breach if report.not_analysed.is_empty() => "The changed package has a breach",
            Verdict::Breach | Verdict::NotAnalysed => "Not analysed in full",
            _ if !report.accepted.is_empty() => "It has breaches, and all are accepted",
            _ if !report.own_exemptions.is_empty() => "No breach found under its own configuration",
            _ => "No breach found",
        }
        .to_owned();
    };
    let verified = report.verification.as_ref().map_or(0, |it| it.verified);
    let total = report.findings.len();
    let rest = match (report.outcome(), report.job == Job::Verify) {
        (None, _) if report.since.is_none() => String::new(),
        (None, _) => format!("; this version adds {}", count(added(report), "flow", "flows")),
        (Some(Outcome::Failed), true) => "; the patch failed verification".to_owned(),
        (Some(Outcome::Failed), false) => "; the repair failed verification".to_owned(),
        (Some(Outcome::Left), _) => "; a breach is left".to_owned(),
        _ if report.verdict() == Verdict::Breach => "; a breach may be left".to_owned(),
        (_, true) => format!("; the patch is verified for {verified} of {total}"),
        (Some(Outcome::Verified), false) => "; a verified repair is attached".to_owned(),
        (_, false) if verified == 0 => "; an unverified repair is attached".to_owned(),
        (_, false) => format!("; a repair is attached, verified for {verified} of {total}"),
    };
    format!("I{}{rest}", &leaks[1..])
}

fn leaks(report: &Report) -> Option<&'static str> {
    let is_confirmed = report.findings.iter().any(|it| it.status == Status::Confirmed);
    (!report.findings.is_empty()).then_some(if is_confirmed { "it leaks" } else { "it may leak" })
}

fn added(report: &Report) -> usize {
    report.findings.iter().filter(|it| it.is_new == Some(true)).count()
}

/// Why the run may pass although the package leaks, as sentences.
pub(super) fn caveats(report: &Report) -> Vec<String> {
    let mut caveats = report.own_exemptions.clone();
    if !report.accepted.is_empty() {
        caveats.push(format!("{} accepted; --no-ignores shows all", report.accepted.len()));
    }
    let tolerated =
        report.findings.iter().filter(|it| !report.fail_on.counts(it.trigger())).count();
    let flag = if report.fail_on == FailOn::Silent { "silent" } else { "unasked" };
    caveats
        .extend((tolerated > 0).then(|| format!("{tolerated} not counted under --fail-on {flag}")));
    caveats
}

pub(super) fn next_step(report: &Report) -> Option<&'static str> {
    let is_confirmed = report.findings.iter().any(|it| it.status == Status::Confirmed);
    Some(match (report.outcome(), report.verdict()) {
        (_, Verdict::Clean) => return None,
        (_, Verdict::NotAnalysed) => {
            "read the code that was not analysed, or run `incognify trace --explore`"
        }
        (None, _) if !report.findings.iter().any(|it| report.fails_on(it)) => return None,
        (None, _) if is_confirmed || report.job == Job::Trace => {
            "`incognify fix` repairs it, and verifies the repair"
        }
        (None, _) => "`incognify trace` confirms it in a browser, and `incognify fix` repairs it",
        (Some(Outcome::Failed), _) => "do not ship the changed package",
        (_, Verdict::Breach) => {
            "what is left needs a change by the author; `incognify verify` tests one"
        }
        _ if report.findings.is_empty() => return None,
        (Some(Outcome::Verified), _)
            if report.verification.iter().any(|it| !it.stopped_in_private.is_empty()) =>
        {
            "ship the repaired package if private windows can do without what has stopped"
        }
        (Some(Outcome::Verified), _) => "ship the repaired package in place of this one",
        (Some(Outcome::Unverified), _) => {
            "test the repaired package with `incognify verify` before it ships"
        }
        _ => "read the change before it ships, or exercise the rest with --scenario",
    })
}

/// The verdict in one line, with its counts.
pub(super) fn headline(report: &Report) -> String {
    let mut headline =
        leaks(report).map(|it| format!("{it}: ")).unwrap_or_default() + &counts(report);
    if let Some(since) = &report.since {
        let earlier = since.version.clone().filter(|it| Some(&**it) != report.version());
        let earlier = earlier.unwrap_or_else(|| since.input.display().to_string());
        headline += &format!(
            "; since {earlier}, {} added and {} removed",
            added(report),
            since.removed.len()
        );
    }
    if !report.own_exemptions.is_empty() {
        headline += "; the package turns checks off by itself";
    }
    headline
}

/// What was found, and what became of it.
pub(super) fn counts(report: &Report) -> String {
    let total = report.findings.len();
    let confirmed = report.findings.iter().filter(|it| it.status == Status::Confirmed).count();
    let breaches = count(total, "breach", "breaches");
    let browser = report.browser_version.as_deref();
    let Some(verification) =
        report.verification.as_ref().filter(|_| report.verdict() != Verdict::NotAnalysed)
    else {
        let sinks = BTreeSet::from_iter(report.findings.iter().map(|it| &it.sink_id)).len();
        let scripts = count(report.scripts, "script", "scripts");
        return match (report.verdict(), browser) {
            (Verdict::NotAnalysed, _) => {
                "not analysed in full, so a breach cannot be ruled out".to_owned()
            }
            (Verdict::Clean, _) if !report.accepted.is_empty() => {
                format!("no breach but the accepted ones in {scripts}")
            }
            (Verdict::Clean, None) => format!("no breach found in {scripts}"),
            (Verdict::Clean, Some(browser)) => {
                format!("no breach found in {scripts}, nor seen in {browser}")
            }
            (_, None) if sinks < total => {
                format!("{breaches} suspected, through {}", count(sinks, "write", "writes"))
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
        _ if total == 0 && verification.changed_files.is_empty() && !report.accepted.is_empty() => {
            "no breach but the accepted ones, and nothing changed".to_owned()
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
