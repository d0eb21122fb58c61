//! CSV that a spreadsheet can open with no harm, though the packages' authors chose some cells.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};

use incognify::schema::{Finding, Flow};

use super::tables::Table;
use crate::batch::Record;
use crate::batch::record::word;

type Column = (&'static str, fn(&Record) -> String);

const COLUMNS: &[Column] = &[
    ("input", |it| it.input.clone()),
    ("sha256", |it| word(&it.sha256)),
    ("name", |it| word(&it.facts.name)),
    ("version", |it| word(&it.facts.version)),
    ("verdict", |it| word(it.facts.verdict)),
    ("findings", |it| it.facts.findings.len().to_string()),
    ("confirmed", |it| it.facts.confirmed().to_string()),
    ("categories", |it| distinct(it.facts.findings.iter().map(|it| it.category.to_string()))),
    ("sinks", |it| distinct(it.facts.findings.iter().map(Finding::store))),
    ("patterns", |it| distinct(it.facts.patterns.iter().map(|it| it.id.clone()))),
    ("destinations", |it| distinct(it.facts.leaks.iter().map(|it| it.destination.clone()))),
    ("tests_private_mode", |it| word(it.facts.tests_private_mode)),
    ("browser_run", |it| word(&it.facts.browser_run)),
    ("strategy", |it| word(it.facts.repair.as_ref().map(|it| it.strategy))),
    ("outcome", |it| word(it.facts.repair.as_ref().map(|it| it.outcome))),
    ("repaired", |it| word(&it.facts.files.repaired)),
    ("error", |it| word(it.error.as_ref().or(it.browser_error.as_ref()).map(|it| &it.message))),
    ("trigger", |it| {
        it.facts.findings.first().map(|it| of_flow(it, |it| word(it.trigger))).unwrap_or_default()
    }),
];

/// How many of [`COLUMNS`] say which package a finding is in.
const OF_PACKAGE: usize = 4;

type FindingColumn = (&'static str, fn(&Finding) -> String);

const FINDING_COLUMNS: &[FindingColumn] = &[
    ("id", |it| it.id.clone()),
    ("trigger", |it| of_flow(it, |it| word(it.trigger))),
    ("status", |it| word(it.status)),
    ("rule", |it| word(it.rule)),
    ("store", Finding::store),
    ("key", |it| of_flow(it, |it| word(&it.key))),
    ("data", |it| of_flow(it, |it| distinct(it.data.iter().map(word)))),
    ("source", |it| of_flow(it, |it| it.source.clone())),
    ("file", |it| it.sink.file.clone()),
    ("line", |it| it.sink.line.to_string()),
    ("column", |it| it.sink.column.to_string()),
    ("category", |it| word(it.category)),
    ("repair", |it| word(it.repair)),
];

/// One sheet with a row for each input, and one with a row for each finding.
pub(super) struct Sheets<W: Write> {
    packages: csv::Writer<W>,
    findings: csv::Writer<W>,
}

impl<W: Write> Sheets<W> {
    pub(super) fn new(packages: W, findings: W) -> io::Result<Self> {
        let [mut packages, mut findings] = [packages, findings].map(csv::Writer::from_writer);
        let names = COLUMNS.iter().map(|(name, _)| name);
        packages.write_record(names.clone())?;
        findings.write_record(
            names.take(OF_PACKAGE).chain(FINDING_COLUMNS.iter().map(|(name, _)| name)),
        )?;
        Ok(Self { packages, findings })
    }

    pub(super) fn add(&mut self, record: &Record) -> io::Result<()> {
        let cells = COLUMNS.iter().map(|(_, cell)| cell(record));
        for finding in &record.facts.findings {
            let own = FINDING_COLUMNS.iter().map(|(_, cell)| cell(finding));
            write_row(&mut self.findings, cells.clone().take(OF_PACKAGE).chain(own))?;
        }
        write_row(&mut self.packages, cells)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.packages.flush().and_then(|()| self.findings.flush())
    }
}

fn of_flow(finding: &Finding, cell: fn(&Flow) -> String) -> String {
    finding.flow.as_ref().map(cell).unwrap_or_default()
}

pub(super) fn of_tables(tables: &[Table]) -> io::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["table", "row", "label", "count", "of", "percent", "low", "high"])?;
    for table in tables {
        for row in &table.rows {
            let names = [table.key, &row.key, &row.label].map(str::to_owned);
            let numbers = [row.count, table.total].map(|number| number.to_string());
            let share = table.interval(row);
            let percents = [table.percent(row), share.low, share.high].map(|it| format!("{it:.1}"));
            write_row(&mut writer, names.into_iter().chain(numbers).chain(percents))?;
        }
    }
    String::from_utf8(writer.into_inner().map_err(|it| it.into_error())?).map_err(io::Error::other)
}

fn write_row(
    writer: &mut csv::Writer<impl Write>,
    cells: impl Iterator<Item = String>,
) -> io::Result<()> {
    Ok(writer.write_record(cells.map(|cell| inert(&cell)))?)
}

/// Puts `'` before what could start a formula. In some locales a spreadsheet also splits cells at
/// `;`, whatever the quotes say.
fn inert(cell: &str) -> String {
    let is_formula = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let cell = cell.replace(char::is_control, " ");
    let parts = cell
        .split(';')
        .map(|it| if is_formula(it) { format!("'{it}").into() } else { Cow::from(it) });
    parts.collect::<Vec<_>>().join(";")
}

fn distinct(words: impl Iterator<Item = String>) -> String {
    Vec::from_iter(words.collect::<BTreeSet<_>>()).join(", ")
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn no_cell_starts_a_formula() {
        let cells = ["=1+1", "\t@SUM(A1)", "-2", "a;+b", "a\n=b", "1.2-beta"].map(inert);
        assert_eq!(cells, ["'=1+1", "' @SUM(A1)", "'-2", "a;'+b", "a =b", "1.2-beta"]);
    }
}
