//! The files that a run ends with: a line for each input, and the tables over all of them.

mod page;
mod replacement;
mod share;
mod sheet;
mod tables;
mod tally;

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::replacement::Replacement;
use self::share::Share;
use self::tables::Table;
use self::tally::Tally;
use super::record::SCHEMA;
use super::{Failure, Kind, Method, Record, Shard};

pub(super) const RESULTS: &str = "results.jsonl";
const JSON: &str = "summary.json";

/// Which run a summary is of.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct About {
    #[serde(flatten)]
    pub(super) method: Method,
    pub(super) shard: Shard,
    /// A hash of the list of inputs.
    pub(super) list: String,
}

pub(crate) struct Summary {
    about: About,
    tally: Tally,
    tables: Vec<Table>,
}

impl About {
    pub(super) fn read(output: &Path) -> Result<Self, Failure> {
        let file = output.join(JSON);
        let help = "give the output folders of shards that have finished";
        let document: Value = super::read_json(&file).map_err(|failure| failure.help(help))?;
        if document["schema"].as_u64() > Some(SCHEMA.into()) {
            let message = format!("{} is from a later release", file.display());
            return Err(Failure::new(Kind::Settings, message).help("upgrade incognify"));
        }
        Self::deserialize(document).map_err(|cause| Failure::io("read", &file)(cause).help(help))
    }
}

impl Summary {
    /// Holds one record at a time.
    pub(super) fn write(
        output: &Path,
        about: About,
        records: impl Iterator<Item = Result<Record, Failure>>,
    ) -> Result<Self, Failure> {
        let unwritable = Failure::unwritable(output);
        let replace = |name: &str| Replacement::new(output.join(name));
        let mut lines = replace(RESULTS).map_err(&unwritable)?;
        let mut rows = replace("results.csv").map_err(&unwritable)?;
        let mut findings = replace("findings.csv").map_err(&unwritable)?;
        let mut sheet =
            sheet::Sheets::new(&mut rows.file, &mut findings.file).map_err(&unwritable)?;
        let mut tally = Tally::default();
        for record in records {
            let record = record?;
            writeln!(lines.file, "{}", json!(record))
                .and_then(|()| sheet.add(&record))
                .map_err(&unwritable)?;
            tally.add(record, about.method.command);
        }
        sheet.finish().map_err(&unwritable)?;
        let summary = Self { tables: tables::of(&tally, &about.method), about, tally };
        let finish = || -> io::Result<()> {
            // It marks a run as finished, so it goes first and comes back last.
            fs::remove_file(output.join(JSON)).or_else(|cause| match cause.kind() {
                io::ErrorKind::NotFound => Ok(()),
                _ => Err(cause),
            })?;
            lines.finish()?;
            rows.finish()?;
            findings.finish()?;
            let csv = sheet::of_tables(&summary.tables)?;
            let texts =
                [("summary.csv", csv), ("summary.html", summary.html()), (JSON, summary.json())];
            texts.into_iter().try_for_each(|(name, text)| {
                let mut file = replace(name)?;
                file.file.write_all(text.as_bytes())?;
                file.finish()
            })
        };
        finish().map_err(&unwritable)?;
        Ok(summary)
    }

    /// A breach in one package is not hidden by a failure with another.
    pub(crate) fn exit_code(&self) -> u8 {
        match &self.tally {
            tally if tally.failing > 0 => 1,
            tally if tally.unanswered > 0 => 2,
            _ => 0,
        }
    }

    pub(crate) fn json(&self) -> String {
        let mut document = json!({ "schema": SCHEMA });
        let about = json!(self.about);
        for (name, value) in about.as_object().into_iter().flatten() {
            document[name] = value.clone();
        }
        document["inputs"] = self.tally.inputs.into();
        for table in &self.tables {
            let counts = table.rows.iter().map(|row| (row.key.clone(), row.count.into()));
            let shares = table.rows.iter().map(|row| (row.key.clone(), json!(table.interval(row))));
            document["tables"][table.key] =
                json!({ "of": table.total, "counts": Value::Object(counts.collect()) });
            document["shares"][table.key] = Value::Object(shares.collect());
        }
        document["estimate"] = json!(self.estimate());
        document["duplicates"] =
            json!({ "copies": self.tally.copies, "same_extension": self.tally.namesakes });
        for (name, _, mean) in self.tally.means() {
            document["means"][name] = ((mean * 100.0).round() / 100.0).into();
        }
        format!("{document:#}\n")
    }

    fn estimate(&self) -> Option<Share> {
        self.about.method.sample.and_then(|_| Share::estimate(&self.tally))
    }

    /// What the tables do not say, as sentences.
    fn remarks(&self) -> Vec<String> {
        let Tally { copies, namesakes, .. } = self.tally;
        let estimate = match self.estimate() {
            Some(share) => Some(format!(
                "By the browser runs, an estimated {:.1}% of the packages leak (95% interval {}). \
                 A leak that the scenario does not reach is not in that.",
                share.percent,
                share.interval()
            )),
            None => self.about.method.sample.map(|_| {
                "There are too few browser runs to estimate how many leak; --sample asks for more.".to_owned()
            }),
        };
        let duplicates = (copies + namesakes > 0).then(|| {
            format!(
                "Some inputs are duplicates, and each counts in the shares: {copies} with the content \
                 of another, and {namesakes} more with its id or name."
            )
        });
        estimate.into_iter().chain(duplicates).collect()
    }

    pub(crate) fn html(&self) -> String {
        page::render(self)
    }

    /// The tables that fit a terminal.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        for table in self.tables.iter().filter(|table| table.is_brief) {
            // Writing to a string cannot fail.
            let _ = writeln!(text, "{}, of {}", table.title, table.whole());
            for row in table.rows.iter().filter(|row| row.count > 0) {
                let (share, interval) =
                    (table.share(row), format!("({})", table.interval(row).interval()));
                let _ = writeln!(text, "{:8} {share:>6} {interval:>13}  {}", row.count, row.label);
            }
            text.push('\n');
        }
        text.extend(self.remarks().into_iter().map(|it| it + "\n"));
        text + "In brackets are 95% confidence intervals.\n"
    }
}
