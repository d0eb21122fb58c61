//! The two halves of an anonymous report: the user's, and the maintainer's.

use std::path::Path;
use std::time::Duration;

use super::run::{Role, Run};
use super::{Examination, Options, on_large_stack};
use crate::anonymize::{self, Fault, FaultKind, Paths, Reproduction, Request, Subject};
use crate::browser::{Mode, Phase, Scenario};
use crate::finding::{Finding, Status, Store};
use crate::trace::{Breach, Coverage, Settings, StoreCall};
use crate::{Error, ErrorKind};

/// The search ends after a number of trials. This is for a machine on which those are very slow.
const DEFAULT_TIME: Duration = Duration::from_mins(10);

/// Makes a scenario that gives the same breach or uncaught exception as that of the options, or as
/// their address does, and tells as little as it can about those. It writes and sends nothing.
///
/// ```no_run
/// let mut options = incognify::Options::default();
/// options.url = Some("https://clinic.example/results/4711".into());
/// let report = incognify::anonymize("extension.xpi", &options)?;
/// if report.bits_revealed() < 100.0 {
///     report.write("report.toml")?;
/// }
/// # Ok::<(), incognify::Error>(())
/// ```
pub fn anonymize(input: impl AsRef<Path>, options: &Options) -> Result<Reproduction, Error> {
    let paths = options.paths.as_deref().map(Paths::read).transpose()?;
    with_run(input.as_ref(), options, |original, run| {
        let scenario = &run.settings.scenario;
        // The further steps that `url` stands for are not the user's, and are seldom needed.
        let visit = (options.scenario.is_none() && options.url.is_some()).then(|| Scenario {
            phases: vec![Phase::new(Mode::Private, scenario.phases[0].steps[..1].to_vec())],
            pages: scenario.pages.clone(),
        });
        let scenarios: Vec<_> = visit.into_iter().chain([scenario.clone()]).collect();
        let mut reproduction = original.as_subject(&run, "Anonymising", |subject, request| {
            anonymize::anonymize(subject, request, &scenarios, paths.as_ref())
        })?;
        original.replay(run, &mut reproduction)?;
        original.name_by_flow(&mut reproduction.fault.id);
        Ok(reproduction)
    })
}

/// Finds the paths from an extension's listeners to its faults, for [`Options::paths`]. It takes
/// nothing from any user.
pub fn export_paths(input: impl AsRef<Path>, options: &Options) -> Result<Paths, Error> {
    let input = input.as_ref();
    let paths = with_run(input, options, |original, run| {
        original.as_subject(&run, "Looking for paths", anonymize::find_paths)
    })?;
    if paths.is_empty() {
        let fault = options
            .finding
            .as_ref()
            .map_or("a breach or an uncaught exception".into(), |id| format!("the finding `{id}`"));
        return Err(Error::new(ErrorKind::Settings, format!("no path was found to {fault}"))
            .help("a user can do without the file: `anonymize` then starts from their scenario")
            .in_file(input));
    }
    Ok(paths)
}

fn with_run<T: Send>(
    input: &Path,
    options: &Options,
    job: impl FnOnce(&mut Examination, Run) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    // That the developer lives with a finding does not keep a user from reporting it.
    let mut options = options.clone();
    (options.no_ignores, options.crash, options.differential) = (true, false, false);
    on_large_stack(&options.limits, || {
        let mut original = Examination::read(input, &options)?;
        if original.package.manifest().legacy().is_some() {
            let message =
                "a legacy add-on's scripts cannot be followed, so its input cannot be anonymised";
            return Err(Error::new(ErrorKind::Package, message)
                .help("write a scenario with placeholders in place of what is private, and check it with `incognify trace`")
                .in_file(input));
        }
        let run = Run::of(&original.package, original.browser, &options)?.unrecorded();
        job(&mut original, run)
    })
}

impl Examination {
    fn as_subject<T>(
        &self,
        run: &Run,
        purpose: &str,
        work: impl FnOnce(&Subject, &Request) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let blame = |call: &StoreCall| self.finding_of(call).as_ref().map(Fault::of_finding);
        let suspected = self.findings.iter().map(Fault::of_finding).collect();
        let request = Request {
            settings: &run.settings,
            finding: self.sink_id_for(run.options.finding.as_deref().unwrap_or_default()),
            time: run.options.explore_time.unwrap_or(DEFAULT_TIME),
            progress: &|step| run.options.report_progress(&format!("{purpose}: {step}")),
        };
        work(&Subject::new(&self.package, suspected, &blame), &request)
            .map_err(|it| it.in_file(&self.input))
    }

    /// The one that a trace would confirm by this call. A store that may keep nothing counts only
    /// where the analysis says that it does.
    fn finding_of(&self, StoreCall { site, stack, store, is_sure }: &StoreCall) -> Option<Finding> {
        let callers = self.indirect_callers(stack.iter(), *store, &Coverage::default());
        let known = [site].into_iter().chain(&callers).find_map(|it| self.finding_at(it, *store));
        known.map(|index| self.findings[index].clone()).or_else(|| {
            is_sure.then(|| self.unforeseen(&Breach::new(Some(site.clone()), *store, Vec::new())))
        })
    }

    /// Traces the report as its reader will: in a fresh browser, with the package as it is.
    fn replay(&mut self, run: Run, reproduction: &mut Reproduction) -> Result<(), Error> {
        let scenario = Scenario::parse("that was drawn", &reproduction.scenario())?;
        self.trace(&Run { settings: Settings { scenario, ..run.settings }, ..run }, Role::Only)?;
        let Reproduction { fault, has_marker, notes, .. } = reproduction;
        let thrown = self.observation.iter().flat_map(|observation| observation.exceptions());
        let confirmed = self.findings.iter().filter(|it| it.status == Status::Confirmed);
        let thrown = thrown.map(|exception| Fault::of_exception(exception, &self.package));
        if thrown.chain(confirmed.map(Fault::of_finding)).any(|seen| seen.id == fault.id) {
            return Ok(());
        }
        let note = match fault.kind {
            FaultKind::Breach(Store::Memory) => {
                "the new input reaches that line, but no marker was found in memory afterwards"
            }
            FaultKind::Breach(_) if !*has_marker => {
                "the new input is stored there too, but in a form that has no room for a marker"
            }
            _ => return Err(anonymize::not_reproduced(fault).in_file(&self.input)),
        };
        notes.push(format!("{note}, so `trace` cannot confirm the finding"));
        Ok(())
    }
}
