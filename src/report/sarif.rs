//! SARIF 2.1.0, for code scanning services.

use std::env;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use url::Url;

use super::ranking::{Alike, alike};
use crate::finding::{Accepted, Finding, Location, Note, Place, Rule};
use crate::package::disk;
use crate::{Report, Verdict};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn render(reports: &[&Report]) -> String {
    let mut results = Vec::new();
    let mut notifications = Vec::new();
    for report in reports {
        results.extend(report.ranked().into_iter().map(|finding| result(report, finding)));
        // GitHub shows a suppressed result as an open alert, so an accepted finding is none.
        notifications.extend(report.accepted.iter().map(|Accepted { finding, reason }| {
            let message = format!("accepted {}: {}: {reason}", finding.id, finding.message);
            notification(
                report,
                &Alike { message: &message, locations: vec![&finding.sink] },
                "note",
            )
        }));
        let exemptions = Vec::from_iter(report.own_exemptions.iter().cloned().map(Note::from));
        for (notes, level) in
            [(&report.not_analysed, "error"), (&exemptions, "warning"), (&report.notes, "note")]
        {
            notifications.extend(alike(notes).iter().map(|it| notification(report, it, level)));
        }
    }
    log(
        results,
        notifications,
        reports.iter().all(|it| it.exit_code() != Verdict::NotAnalysed.exit_code()),
    )
}

pub(super) fn log(results: Vec<Value>, notifications: Vec<Value>, is_complete: bool) -> String {
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Rule::ALL.iter().copied().map(rule).collect::<Vec<_>>(),
            } },
            "invocations": [{
                "executionSuccessful": is_complete,
                "toolExecutionNotifications": notifications,
            }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    });
    format!("{log:#}\n")
}

fn rule(rule: Rule) -> Value {
    let text = rule.documentation();
    json!({
        "id": rule.name(),
        "shortDescription": { "text": text.lines().nth(2) },
        "help": { "text": text, "markdown": text },
        "properties": { "tags": ["privacy"] },
    })
}

fn result(report: &Report, finding: &Finding) -> Value {
    let step = |at: &Location, message: &str| {
        let mut location = location(report, at);
        location["message"] = json!({ "text": message });
        json!({ "location": location })
    };
    let path = finding.path.iter().map(|label| step(&label.location, &label.message));
    let steps: Vec<_> = path.chain([step(&finding.sink, &finding.message)]).collect();
    let why = finding.futile_guard.map(|why| format!("; {why}")).unwrap_or_default();
    let (message, status, trigger) = (&finding.message, finding.status.name(), finding.trigger());
    let text = format!("{message} ({status}); {trigger}: {}{why}", finding.flow().phrase());
    let mut result = json!({
        "ruleId": finding.rule.name(),
        "level": if report.fails_on(finding) { "error" } else { "note" },
        "message": { "text": text },
        "properties": finding.flow(),
        "locations": [location(report, &finding.sink)],
        "codeFlows": [{ "threadFlows": [{ "locations": steps }] }],
        "partialFingerprints": { "primaryLocationLineHash": format!("{}:1", finding.id) },
    });
    if let Some(is_new) = finding.is_new {
        result["baselineState"] = if is_new { "new" } else { "unchanged" }.into();
    }
    if let Some(original) = &finding.original {
        let place = physical(&escaped(&original.file), original);
        result["relatedLocations"] =
            json!([{ "physicalLocation": place, "message": { "text": "the author's source" } }]);
    }
    result
}

fn notification(report: &Report, note: &Alike<'_>, level: &str) -> Value {
    let locations: Vec<_> = note.locations.iter().map(|at| location(report, at)).collect();
    json!({ "level": level, "message": { "text": note.message }, "locations": locations })
}

fn location(report: &Report, at: &Location) -> Value {
    place_in(&report.input, &at.place)
}

/// A service finds a file by its path from where the command was run, so a folder's is put in front.
/// A folder that lies elsewhere gives a `file:` address.
pub(super) fn place_in(input: &Path, place: &Place) -> Value {
    let file = disk::source_folder(input).unwrap_or(Path::new("")).join(&place.file);
    let file =
        env::current_dir().ok().and_then(|here| file.strip_prefix(here).ok()).unwrap_or(&file);
    let relative =
        || escaped(file.display().to_string().replace('\\', "/").trim_start_matches("./"));
    let uri = Url::from_file_path(file).map_or_else(|()| relative(), String::from);
    json!({ "physicalLocation": physical(&uri, place) })
}

fn escaped(file: &str) -> String {
    utf8_percent_encode(file, ESCAPED).to_string()
}

fn physical(uri: &str, place: &Place) -> Value {
    json!({
        "artifactLocation": { "uri": uri },
        "region": { "startLine": place.line, "startColumn": place.column },
    })
}
