//! The summary's tables, of which JSON, CSV, the page and the terminal's text are views.

use incognify::{Category, Rule, Trigger};

use super::share::Share;
use super::tally::{Counts, Tally};
use crate::batch::record::{Selection, Verdict, word};
use crate::batch::{Job, Kind, Method};

/// How many rows a table of the commonest has.
const COMMONEST: usize = 10;

pub(super) struct Table {
    pub(super) key: &'static str,
    pub(super) title: &'static str,
    /// What each row is a share of, and what one of those is called.
    pub(super) total: usize,
    unit: &'static str,
    pub(super) rows: Vec<Row>,
    pub(super) note: &'static str,
    /// Whether the terminal shows it too.
    pub(super) is_brief: bool,
}

pub(super) struct Row {
    pub(super) key: String,
    pub(super) label: String,
    pub(super) count: usize,
    /// A class of the style sheet.
    pub(super) tone: &'static str,
}

/// Those that have anything to count.
pub(super) fn of(tally: &Tally, method: &Method) -> Vec<Table> {
    let mut tables = vec![verdicts(tally, method.command)];
    tables.extend(breaches(tally, method));
    match method.command {
        Job::Network => tables.extend(traffic(tally)),
        _ => tables.extend(kinds(tally).into_iter().chain(places(tally))),
    }
    tables.extend(repairs(tally));
    tables.extend(browser_runs(tally));
    tables.extend(patterns(tally));
    tables.push(not_analysed(tally));
    tables.retain(|table| table.total > 0);
    tables
}

impl Table {
    pub(super) fn percent(&self, row: &Row) -> f64 {
        100.0 * row.count as f64 / self.total as f64
    }

    pub(super) fn share(&self, row: &Row) -> String {
        format!("{:.1}%", self.percent(row))
    }

    pub(super) fn interval(&self, row: &Row) -> Share {
        Share::of(row.count, self.total)
    }

    pub(super) fn whole(&self) -> String {
        format!("{} {}{}", self.total, self.unit, if self.total == 1 { "" } else { "s" })
    }

    fn new(
        (key, title): (&'static str, &'static str),
        (total, unit): (usize, &'static str),
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        Self { key, title, total, unit, rows: Vec::from_iter(rows), note: "", is_brief: false }
    }

    fn note(self, note: &'static str) -> Self {
        Self { note, ..self }
    }

    fn brief(self) -> Self {
        Self { is_brief: true, ..self }
    }
}

impl Verdict {
    pub(super) fn label_and_tone(self) -> (&'static str, &'static str) {
        match self {
            Self::Breach => ("breach suspected or confirmed", "bad"),
            Self::Repaired => ("repaired", "accent"),
            Self::NotAnalysed => ("not analysed", "warn"),
            Self::Clean => ("no breach found", "good"),
            Self::Error => ("no result", "plain"),
        }
    }
}

fn row(key: impl Into<String>, label: impl Into<String>, count: usize, tone: &'static str) -> Row {
    Row { key: key.into(), label: label.into(), count, tone }
}

fn ranked(counts: &Counts<String>) -> impl Iterator<Item = Row> {
    counts.ranked().into_iter().map(|(key, count)| row(key, key, count, "accent"))
}

fn failures(counts: &Counts<Kind>) -> impl Iterator<Item = Row> {
    let ranked = counts.ranked().into_iter();
    ranked.map(|(kind, count)| row(word(kind), kind.description(), count, "plain"))
}

fn verdicts(tally: &Tally, job: Job) -> Table {
    use Verdict::{Breach, Clean, Error, NotAnalysed, Repaired};
    let all = [Breach, Repaired, Clean, NotAnalysed, Error].into_iter();
    let rows = all.filter(|verdict| *verdict != Repaired || job == Job::Fix).map(|verdict| {
        let (label, tone) = verdict.label_and_tone();
        row(word(verdict), label, tally.verdicts.get(&verdict), tone)
    });
    Table::new(("verdicts", "Verdicts"), (tally.inputs, "input"), rows).brief()
}

fn breaches(tally: &Tally, method: &Method) -> [Table; 2] {
    let judged = (tally.judged, "analysed package");
    let rule =
        |rule: Rule, label| row(rule.name(), label, tally.rules.get(&rule.to_string()), "warn");
    let is_network = method.command == Job::Network;
    // A count of none must not stand for a question that was not asked.
    let mut leaks =
        vec![row("any", "have a finding, suspected or confirmed", tally.leaking, "warn")];
    if !is_network {
        leaks.extend([
            rule(Rule::Stored, "of a write to the disk"),
            rule(Rule::Retained, "of data that stays in memory"),
        ]);
    }
    if is_network || method.options.iter().any(|flag| flag == "--network") {
        leaks.push(rule(Rule::Sent, "of a send to a server"));
    }
    let confirmed = if method.sample.is_some() {
        "leak, as a browser confirmed"
    } else {
        "are confirmed: no browser was run"
    };
    leaks.push(row("confirmed", confirmed, tally.confirmed, "bad"));
    let testing = |tests, leaks| tally.testing.get(&(tests, leaks));
    let tests = [
        row("tests", "test for it", testing(true, true) + testing(true, false), "accent"),
        row(
            "tests-and-leaks",
            "test for it, and have a finding all the same",
            testing(true, true),
            "bad",
        ),
        row(
            "no-test-and-leaks",
            "do not test for it, and have a finding",
            testing(false, true),
            "bad",
        ),
    ];
    [
        Table::new(("leaking", "Findings"), judged, leaks)
            .note("Before any repair. What no browser confirmed is a suspicion of the analysis.")
            .brief(),
        Table::new(("private_mode", "Private mode"), judged, tests)
            .note("A test is any place where the package's own code asks if a window is private."),
    ]
}

fn kinds(tally: &Tally) -> [Table; 2] {
    let flagged = (tally.triggers.total(), "flagged package");
    let triggers = [Trigger::Silent, Trigger::InUse, Trigger::Asked].map(|it| {
        row(it.name(), format!("{it}: {}", it.description()), tally.triggers.get(&it), "accent")
    });
    let data = tally
        .data
        .ranked()
        .into_iter()
        .map(|((key, noun), count)| row(key, *noun, count, "accent"));
    [
        Table::new(("triggers", "By worst trigger"), flagged, triggers).brief(),
        Table::new(("data", "By kind of data"), flagged, data)
            .note("A package can be in several.")
            .brief(),
    ]
}

fn places(tally: &Tally) -> [Table; 2] {
    let leaking = (tally.leaking, "flagged package");
    let categories = Category::ALL.iter().map(|it| {
        let count = tally.categories.get(&it.to_string());
        row(it.to_string(), format!("{it}: {}", it.description()), count, "accent")
    });
    [
        Table::new(("categories", "By category"), leaking, categories)
            .note("A package can be in several. C2 and C4 mostly show in a browser run."),
        Table::new(("sinks", "By sink"), leaking, ranked(&tally.sinks)),
    ]
}

fn traffic(tally: &Tally) -> [Table; 3] {
    let senders = (tally.senders, "sending package");
    let destinations = ranked(&tally.destinations).take(COMMONEST);
    [
        Table::new(("parameters", "What is sent"), senders, ranked(&tally.parameters)),
        Table::new(("forms", "In which form"), senders, ranked(&tally.forms)),
        Table::new(("destinations", "Commonest destinations"), senders, destinations),
    ]
}

fn repairs(tally: &Tally) -> [Table; 2] {
    let outcomes = [
        ("verified", "verified in a browser", "good"),
        ("not-exercised", "not exercised by the scenario", "warn"),
        ("unverified", "unverified: no browser was run", "warn"),
        ("left", "a breach is left", "bad"),
        ("failed", "verification failed", "bad"),
    ];
    let rows =
        outcomes.map(|(key, label, tone)| row(key, label, tally.outcomes.get(&key.into()), tone));
    let strategies = (tally.strategies.total(), "repair");
    [
        Table::new(("repairs", "Repairs"), (tally.outcomes.total(), "flagged package"), rows)
            .brief(),
        Table::new(("strategies", "Strategies"), strategies, ranked(&tally.strategies)),
    ]
}

fn browser_runs(tally: &Tally) -> [Table; 3] {
    let table = |names, why, confirmed| {
        let [yes, no] = [true, false].map(|is_confirmed| tally.runs.get(&(why, is_confirmed)));
        let rows = [
            row("confirmed", confirmed, yes, "bad"),
            row("not-seen", "no breach was seen", no, "plain"),
        ];
        Table::new(names, (yes + no, "package"), rows).brief()
    };
    let failed = (tally.failed_runs.total(), "package");
    [
        table(("flagged", "Flagged, in a browser"), Selection::Flagged, "a breach was confirmed")
            .note("A run confirms only what its scenario reaches."),
        table(
            ("sampled", "Not flagged, in a browser"),
            Selection::Sampled,
            "the analysis missed a breach",
        )
        .note("The share estimates what the analysis misses among the packages that were not run."),
        Table::new(
            ("failed_runs", "Browser runs that failed"),
            failed,
            failures(&tally.failed_runs),
        )
        .note("These packages count with what the analysis alone found.")
        .brief(),
    ]
}

fn patterns(tally: &Tally) -> [Table; 3] {
    let mut sharing = Counts::default();
    tally.patterns.0.values().for_each(|packages| sharing.add([*packages]));
    let (unique, alone) = ((sharing.total(), "unique pattern"), sharing.get(&1));
    let kinds = [
        row("unshared", "in one package only", alone, "accent"),
        row("shared", "shared by several", unique.0 - alone, "accent"),
    ];
    let shared = sharing.0.iter().filter(|(packages, _)| **packages > 1);
    let histogram = shared
        .map(|(by, count)| row(by.to_string(), format!("by {by} packages"), *count, "accent"));
    let commonest = tally.patterns.ranked().into_iter().take(COMMONEST);
    let commonest = commonest.map(|((id, title), count)| row(id, title, count, "accent"));
    [
        Table::new(("patterns", "Breach patterns"), unique, kinds),
        Table::new(("sharing", "Shared patterns"), (unique.0 - alone, "shared pattern"), histogram),
        Table::new(
            ("commonest_patterns", "Commonest patterns"),
            (tally.with_patterns, "package"),
            commonest,
        ),
    ]
}

fn not_analysed(tally: &Tally) -> Table {
    let in_part = tally.verdicts.get(&Verdict::NotAnalysed);
    let rows = [row("in-part", "some of its code could not be analysed", in_part, "warn")];
    let rows = rows.into_iter().chain(failures(&tally.errors));
    Table::new(("not_analysed", "Not analysed"), (tally.inputs - tally.judged, "input"), rows)
        .note("These are neither clean nor flagged, and count in no share of those.")
        .brief()
}
