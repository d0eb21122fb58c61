//! Which repairs to try, in which order, and why.

use super::{Examination, Options, legacy, session_notes};
use crate::finding::{Finding, Note, Rule, Status};
use crate::flow::{Leak, Spot};
use crate::repair::guard::{Guarded, Method, Planner, TracedCall};
use crate::repair::{Plan, Strategy, session};
use crate::trace::Observation;
use crate::{Error, ErrorKind};

/// The files of each stack are parsed, and a bundle can be large.
const MAX_TRACED_CALLS: usize = 64;

const USES_THE_RECORD: &str =
    "a feature reads the data back, which a guard would stop in private windows";

pub(super) struct Candidate {
    /// Completes "since …".
    reason: &'static str,
    repair: Repair,
}

pub(super) struct Planned {
    pub(super) plan: Plan,
    pub(super) reason: &'static str,
    /// What it does not do, such as each leak that gets no guard.
    pub(super) notes: Vec<Note>,
}

/// Guards take several analyses to plan, so a fallback is planned only when it is needed.
enum Repair {
    Planned(Plan),
    Guarded(Guarded),
    Guards,
    /// With the reason why there can be no session.
    GuardsInstead(Error),
    Session,
    Legacy(Method),
}

pub(super) fn candidates(
    original: &Examination,
    options: &Options,
) -> Result<Vec<Candidate>, Error> {
    let is_confirmed = |it: &Finding| it.status == Status::Confirmed;
    if original.spares_suspected && !original.findings.iter().any(is_confirmed) {
        let repair = Repair::Planned(Plan::new(original.browser));
        let nothing = Candidate { reason: "nothing is confirmed", repair };
        return Ok(Vec::from_iter((!original.findings.is_empty()).then_some(nothing)));
    }
    if original.package.manifest().is_theme() {
        return Ok(Vec::new());
    }
    if original.package.manifest().legacy().is_some() {
        if options.strategy == Strategy::Exclude {
            let error = Error::new(
                ErrorKind::Settings,
                "a legacy add-on cannot be kept out of private windows",
            );
            return Err(error.help("leave out --strategy"));
        }
        let candidate = |(method, reason)| Candidate { reason, repair: Repair::Legacy(method) };
        return Ok(legacy::methods(original, options).map(candidate).collect());
    }
    let only = |repair, reason| Ok(vec![Candidate { reason, repair }]);
    let is_wanted = options.strategy == Strategy::Session
        || (options.strategy == Strategy::Auto && !original.findings.is_empty());
    if options.strategy == Strategy::Session {
        session::require_fitting_manifest(original.authors.manifest(), original.browser)
            .map_err(|error| error.in_file(&original.input))?;
    }
    match session::require_possible(&original.authors, original.browser, &original.analysis) {
        Err(error) if is_wanted && original.findings.is_empty() => {
            return Err(error.in_file(&original.input));
        }
        Err(error) if is_wanted => {
            return only(Repair::GuardsInstead(error), "it cannot have a session repair");
        }
        _ => {}
    }
    match options.strategy {
        Strategy::Session => return only(Repair::Session, "it was asked for"),
        Strategy::Auto if session::declared_options(&original.package).is_some() => {
            return only(Repair::Session, "the package has one, which is kept up to date");
        }
        _ if original.findings.is_empty() => return Ok(Vec::new()),
        Strategy::Exclude => {
            return only(Repair::Planned(Plan::excluding(original.browser)), "it was asked for");
        }
        Strategy::Guard => return only(Repair::Guards, "it was asked for"),
        Strategy::Auto if original.findings.iter().all(|it| it.rule == Rule::Sent) => {
            return only(Repair::Guards, "only a guard stops a send");
        }
        Strategy::Auto => {}
    }
    let session_first = |reason, guards| {
        let fallback = Candidate { reason: "the session repair did not hold", repair: guards };
        vec![Candidate { reason, repair: Repair::Session }, fallback]
    };
    if let Some(reason) = need_for_session(original, options) {
        return Ok(session_first(reason, Repair::Guards));
    }
    let mut planner = planner(original, |_| true);
    planner.gives_up = true;
    let guarded = planner.plan(|leak| original.is_wanted(leak))?;
    let is_traced = |it: &Finding| guarded.traced.iter().any(|sink| is_near(it, sink));
    let is_covered = original.findings.iter().all(|it| is_foreseen(original, it) || is_traced(it));
    let needs = [
        (!is_covered, "the browser showed a leak that leads to no handler"),
        (!guarded.left.is_empty(), "not every leak has a guard that is proven safe"),
        (guarded.stops_a_feature, USES_THE_RECORD),
    ];
    let reason = match guarded.is_at_doors {
        true => "the guarded code only records",
        false => "the guards skip nothing but the record",
    };
    let repair = Repair::Guarded(guarded);
    Ok(match needs.into_iter().find(|(applies, _)| *applies) {
        Some((_, need)) => session_first(need, Repair::Guards),
        None => vec![
            Candidate { reason, repair },
            Candidate { reason: "guards did not hold", repair: Repair::Session },
        ],
    })
}

impl Candidate {
    pub(super) fn saved(plan: Plan) -> Self {
        Self { reason: "the saved plan says so", repair: Repair::Planned(plan) }
    }

    pub(super) fn into_plan(
        self,
        original: &Examination,
        options: &Options,
    ) -> Result<Planned, Error> {
        let (browser, reason, mut notes) = (original.browser, self.reason, Vec::new());
        let Guarded { plan, mut left, lingering, stops_a_feature, .. } = match self.repair {
            Repair::Planned(plan) => return Ok(Planned { plan, reason, notes }),
            Repair::Legacy(method) => {
                let plan = legacy::plan(original, method)?;
                let stands_in = method.is_session && plan.strategy() != Some(Strategy::Session);
                let reason =
                    if stands_in { legacy::reason_for_no_session(original) } else { reason };
                return Ok(Planned { plan, reason, notes });
            }
            Repair::Guarded(guarded) => guarded,
            Repair::Guards => guards(original, |_| true)?,
            Repair::GuardsInstead(obstacle) => {
                notes.push(format!("there is no session repair, since {obstacle}").into());
                guards(original, |_| true)?
            }
            Repair::Session => {
                notes = session_notes::of(original);
                let had_switch =
                    session::declared_options(&original.package).is_some_and(|it| it.user_switch);
                let choices = original.analysis.api_use.choices.iter();
                let carried = choices.filter_map(|it| session::carries(browser, it));
                let runtime = session::Options {
                    choices: carried.map(str::to_owned).collect(),
                    browser,
                    kept_keys: original.analysis.settings.clone(),
                    user_switch: options.user_switch || had_switch,
                    proven: session::Proven::by(&original.analysis),
                };
                // What the runtime cannot mend still gets a guard.
                let is_uncovered = |leak: &Leak| !session::closes(browser, leak);
                let guarded = guards(original, is_uncovered)?;
                Guarded { plan: guarded.plan.with_session(runtime), ..guarded }
            }
        };
        left.sort_by(|(a, _), (b, _)| a.cmp(b));
        left.dedup_by(|(a, _), (b, _)| a == b);
        let note = |(sink, reason): (Spot, String)| Note {
            location: Some(original.locate(&sink)),
            message: format!("this has no guard, since {reason}"),
        };
        notes.extend(left.into_iter().map(note));
        notes.extend(lingering.iter().map(|write| Note {
            location: Some(original.locate(write)),
            message: "this has no safe guard, and may keep one private value in memory until the next event replaces it".into(),
        }));
        if stops_a_feature && plan.strategy() == Some(Strategy::Guard) {
            let message =
                "a feature reads the data back, and the guards stop it in private windows";
            notes.push(message.to_owned().into());
        }
        Ok(Planned { plan, reason, notes })
    }
}

fn need_for_session(original: &Examination, options: &Options) -> Option<&'static str> {
    let needs = [
        (options.user_switch, "only a session repair has a switch for users"),
        (!original.not_analysed.is_empty(), "some of the code was not analysed"),
        (original.analysis.reads_back, USES_THE_RECORD),
    ];
    needs.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason)
}

fn guards(original: &Examination, is_wanted: impl Fn(&Leak) -> bool) -> Result<Guarded, Error> {
    planner(original, &is_wanted).plan(|leak| original.is_wanted(leak) && is_wanted(leak))
}

fn planner(original: &Examination, is_wanted: impl Fn(&Leak) -> bool) -> Planner<'_> {
    let mut planner = Planner::new(&original.authors, original.browser, &original.analysis);
    planner.traced = traced_leaks(original).into_iter().filter(is_wanted).collect();
    planner
}

/// The call sites that only the browser run found.
fn traced_leaks(original: &Examination) -> Vec<Leak> {
    let Some(Observation { traced, .. }) = &original.observation else { return Vec::new() };
    let is_unforeseen = |call: &&TracedCall| {
        let index = call.stack.first().and_then(|site| original.finding_at(site, call.store));
        index.is_some_and(|index| !is_foreseen(original, &original.findings[index]))
    };
    let calls = traced.calls.iter().filter(is_unforeseen).take(MAX_TRACED_CALLS);
    traced.leaks(calls, (&original.authors, original.browser), &original.analysis)
}

fn is_foreseen(original: &Examination, finding: &Finding) -> bool {
    original.analysis.leaks.iter().any(|leak| is_at(finding, &leak.sink))
}

fn is_at(finding: &Finding, sink: &Spot) -> bool {
    sink.file == finding.file() && sink.span == finding.sink.span
}

/// A browser points at some part of a call.
fn is_near(finding: &Finding, call: &Spot) -> bool {
    call.file == finding.file() && call.span.range().contains(&(finding.sink.span.start as usize))
}
