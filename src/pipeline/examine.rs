//! All that is known of one package: what the analysis found, and what a browser run confirmed.

use std::path::{Path, PathBuf};

use super::{Explored, FailOn, Job, Options, Report, Role, Run};
use crate::finding::{Finding, Note, Pattern, Status, Store, assign_ids};
use crate::flow::{self, Analysis, Leak, Sinks};
use crate::ignore::Ignores;
use crate::network::Outflow;
use crate::package::{Package, disk};
use crate::platform::Browser;
use crate::repair::session;
use crate::trace::{self, Breach, Observation, Subject};
use crate::{Error, ErrorKind};

pub(super) struct Examination {
    pub(super) input: PathBuf,
    pub(super) package: Package,
    /// The package without a session runtime, which is what the findings point into.
    pub(super) authors: Package,
    pub(super) browser: Browser,
    /// Without the leaks that a session runtime mends.
    pub(super) analysis: Analysis,
    /// One for each sink.
    pub(super) findings: Vec<Finding>,
    /// Those that only the other browser of the manifest has. `None` if that was not asked.
    pub(super) elsewhere: Option<Vec<Finding>>,
    pub(super) accepted: Vec<Finding>,
    fail_on: FailOn,
    pub(super) ignores: Ignores,
    pub(super) observation: Option<Observation>,
    /// What was observed.
    subject: Option<Subject>,
    /// Whether a finding that no run confirmed is to be left as it is.
    pub(super) spares_suspected: bool,
    pub(super) explored: Option<Explored>,
    /// Unlike the other notes, these hold for whichever scenario is traced next.
    pub(super) exploring_notes: Vec<Note>,
    pub(super) patterns: Vec<Pattern>,
    /// What it sent, if that was asked for.
    pub(super) outflow: Outflow,
    pub(super) notes: Vec<Note>,
    pub(super) not_analysed: Vec<Note>,
    /// Why runs that were asked for broke down, where that keeps the package from passing.
    pub(super) failed_runs: Vec<Note>,
}

impl Examination {
    pub(super) fn read(input: &Path, options: &Options) -> Result<Self, Error> {
        let package = Package::read(input, options.limits)?;
        let browser = super::legacy::browser_for(&package, options.browser)
            .map_err(|it| it.in_file(input))?;
        let is_trusted = options.trust_archive || disk::source_folder(input).is_some();
        let ignores = match options.no_ignores {
            true => Ignores::default(),
            false => Ignores::read(
                &package,
                is_trusted,
                options.config.as_deref(),
                options.baseline.as_deref(),
            )?,
        };
        let sinks = if options.network { Sinks::AndServers } else { Sinks::Local };
        let examination =
            Self { input: input.to_owned(), ..Self::of(package, browser, ignores, sinks)? };
        let examination = match options.browser {
            Some(_) => examination,
            None => examination.in_the_telling_browser()?,
        };
        Ok(Self { fail_on: options.fail_on, ..examination })
    }

    pub(super) fn of(
        package: Package,
        browser: Browser,
        ignores: Ignores,
        sinks: Sinks,
    ) -> Result<Self, Error> {
        let has_runtime = session::declared_options(&package).is_some();
        let authors =
            if has_runtime { session::without_runtime(&package)? } else { package.clone() };
        let analysis = flow::analyse(&authors, browser, sinks);
        Ok(Self::analysed((package, authors), browser, ignores, analysis))
    }

    fn analysed(
        (package, authors): (Package, Package),
        browser: Browser,
        ignores: Ignores,
        analysis: Analysis,
    ) -> Self {
        let has_runtime = session::declared_options(&package).is_some();
        let mut examination = Self {
            input: PathBuf::new(),
            analysis,
            notes: package.notes().iter().cloned().map(Note::from).collect(),
            package,
            authors,
            browser,
            findings: Vec::new(),
            elsewhere: None,
            accepted: Vec::new(),
            fail_on: FailOn::default(),
            ignores,
            observation: None,
            subject: None,
            spares_suspected: false,
            explored: None,
            exploring_notes: Vec::new(),
            outflow: Outflow::default(),
            patterns: Vec::new(),
            not_analysed: Vec::new(),
            failed_runs: Vec::new(),
        };
        if let Some(reason) = browser.denies_private_access(examination.package.manifest()) {
            examination.analysis.leaks.clear();
            examination.note(format!(
                "{browser} gives the extension no access to private windows: {reason}"
            ));
        } else if examination.package.manifest().is_theme() {
            examination.note("this is a theme, which has no code to run");
        } else if has_runtime {
            examination.credit_runtime();
        }
        examination.describe();
        examination.note_global_private_mode();
        examination.set_aside_accepted();
        examination
    }

    pub(super) fn note(&mut self, message: impl Into<String>) {
        self.notes.push(message.into().into());
    }

    /// The same package with nothing observed, but with what is known of exploring it.
    pub(super) fn anew(&self) -> Self {
        let packages = (self.package.clone(), self.authors.clone());
        let anew =
            Self::analysed(packages, self.browser, self.ignores.clone(), self.analysis.clone());
        Self {
            input: self.input.clone(),
            elsewhere: self.elsewhere.clone(),
            not_analysed: self.not_analysed.clone(),
            explored: self.explored.clone(),
            exploring_notes: self.exploring_notes.clone(),
            failed_runs: self.failed_runs.clone(),
            spares_suspected: self.spares_suspected,
            fail_on: self.fail_on,
            ..anew
        }
    }

    pub(super) fn traced(&self) -> Option<(&Subject, &Observation)> {
        self.subject.as_ref().zip(self.observation.as_ref())
    }

    pub(super) fn trace(&mut self, run: &Run<'_>, role: Role) -> Result<(), Error> {
        self.trace_subject(self.subject([]), run, role)
    }

    pub(super) fn trace_subject(
        &mut self,
        subject: Subject,
        run: &Run<'_>,
        role: Role,
    ) -> Result<(), Error> {
        let observation = trace::observe(&subject, &run.settings, &run.progress(role.activity()))
            .map_err(|error| error.in_file(&self.input))?;
        // What markers have shown stands, and a patch is then not verified. Nothing else is a result.
        let has_result = role == Role::Patched || !observation.breaches.is_empty();
        if let Some(failure) = observation.twin_failure.as_ref().filter(|_| !has_result) {
            return Err(Error::new(ErrorKind::Browser, failure).in_file(&self.input));
        }
        self.subject = Some(subject);
        let manifest = self.package.manifest();
        let is_chromiums =
            self.browser == Browser::Chromium || Browser::Chromium.is_named_by(manifest);
        if is_chromiums
            && run.browser() == Browser::Firefox
            && !Browser::Firefox.is_named_by(manifest)
        {
            self.note("Chromium no longer loads Manifest V2, so this package was run in Firefox");
        }
        self.notes.extend(observation.notes.iter().cloned().map(Note::from));
        self.notes.extend(observation.exceptions().iter().map(|it| role.note_on(it).into()));
        let sent = self.compare_traffic(run, role.activity())?;
        self.take_observation(observation, &sent, run)
    }

    /// `sent` are the breaches that comparing traffic has shown.
    fn take_observation(
        &mut self,
        mut observation: Observation,
        sent: &[Breach],
        run: &Run<'_>,
    ) -> Result<(), Error> {
        self.findings.append(&mut self.accepted);
        self.blame_callers(&mut observation);
        self.confirm(&observation, sent, run)?;
        if let Some(patterns) = &observation.patterns {
            self.take_patterns(&patterns.occurrences);
        }
        self.findings.sort_by(|a, b| a.sink.place.cmp(&b.sink.place));
        self.confirm_flows(&observation.coverage);
        self.set_aside_accepted();
        self.observation = Some(observation);
        Ok(())
    }

    pub(super) fn into_report(mut self, job: Job) -> Report {
        if matches!(job, Job::Check | Job::Trace) {
            self.suggest_guards();
        }
        if job == Job::Trace {
            self.doubt_what_did_not_start();
        }
        self.notes.append(&mut self.exploring_notes);
        self.explain_suspicions();
        self.findings.extend(self.elsewhere.take().into_iter().flatten());
        self.name_originals();
        let (findings, accepted) = self.take_flows();
        let of_accepted = Vec::from_iter(accepted.iter().map(|it| &it.finding));
        self.notes.extend(self.ignores.notes(&of_accepted, &self.authors));
        Report {
            own_exemptions: self.ignores.own_exemptions(&of_accepted, &self.authors),
            accepted,
            fail_on: self.fail_on,
            since: None,
            job,
            input: self.input,
            browser: self.browser,
            patterns: self.patterns,
            explored: self.explored,
            system_calls: self
                .observation
                .as_ref()
                .and_then(|it| Some(it.patterns.as_ref()?.system_calls)),
            browser_version: self.observation.map(|observation| observation.browser_version),
            scripts: self.analysis.scripts,
            sources: self.authors,
            findings,
            notes: self.notes,
            not_analysed: [self.not_analysed, self.failed_runs].concat(),
            verification: None,
        }
    }

    /// The index of the finding that `left`, in a patched package, was. A patch may reword the call,
    /// which changes its id but not those of its flows.
    pub(super) fn earlier_form_of(&self, left: &Finding) -> Option<usize> {
        let shares_a_flow = |it: &Finding| {
            it.file() == left.file()
                && it.branches.iter().any(|own| left.branches.iter().any(|it| it.id == own.id))
        };
        let same = self.findings.iter().position(|it| it.id == left.id);
        same.or_else(|| self.findings.iter().position(shares_a_flow))
    }

    /// Whether `leak`, with its places as they are in the author's text, is to be repaired.
    pub(super) fn is_wanted(&self, leak: &Leak) -> bool {
        let is_it = |it: &Finding| it.file() == leak.sink.file && it.sink.span == leak.sink.span;
        // What the analysis took for a note is a finding once a browser has shown it.
        let finding = self.findings.iter().find(|it| is_it(it));
        (leak.is_breach() || finding.is_some())
            && (!self.spares_suspected || finding.is_some_and(|it| it.status == Status::Confirmed))
            && !self.accepted.iter().any(is_it)
    }

    /// A sink is set aside only if all its flows are accepted.
    fn set_aside_accepted(&mut self) {
        assign_ids(&mut self.findings);
        self.ignores.judge(&mut self.findings, &self.authors);
        let is_accepted = |it: &mut Finding| it.branches.iter().all(|it| it.reason.is_some());
        self.accepted.extend(self.findings.extract_if(.., is_accepted));
    }

    fn credit_runtime(&mut self) {
        let installed = session::installed(&self.package).filter(|it| {
            it.options.browser == self.browser
                && session::Proven::by(&self.analysis).includes(it.options.proven)
        });
        let Some(session::Installed { options }) = installed else {
            return self.note(format!(
                "the session repair in {} is not this release's for {}, or is not loaded first \
                 everywhere, so it does not count; run `incognify fix` again",
                session::FOLDER,
                self.browser,
            ));
        };
        let Analysis { leaks, gaps, settings, .. } = &mut self.analysis;
        let kept_keys_are_clean = options.kept_keys.iter().all(|key| settings.contains(key));
        leaks.retain(|leak| {
            let may_be_kept = matches!(leak.store, Store::StorageLocal | Store::StorageSync)
                && !kept_keys_are_clean;
            may_be_kept || !session::closes(options.browser, leak)
        });
        gaps.retain(|gap| gap.is_unread);
        self.note("a session repair serves private windows, and forgets when the last one closes");
    }
}
