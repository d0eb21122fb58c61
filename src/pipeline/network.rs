//! The jobs that compare traffic.

use std::path::Path;

use super::run::Run;
use super::{Examination, Options, Verdict};
use crate::browser::{Answers, Mode};
use crate::network::{self, Captures, Setup, Traffic};
use crate::package::Package;
use crate::platform::Browser;
use crate::trace::{Breach, Settings};
use crate::{Error, ErrorKind};

/// Finds what an extension sends, to whom, when and in which form, by playing a scenario several
/// times with changed inputs. Nothing reaches the network.
///
/// ```no_run
/// let traffic = incognify::network("extension.xpi", &incognify::Options::default())?;
/// for leak in traffic.leaks() {
///     println!("{} gets the {} ({})", leak.destination(), leak.parameter(), leak.form());
/// }
/// # Ok::<(), incognify::Error>(())
/// ```
pub fn network(input: impl AsRef<Path>, options: &Options) -> Result<Traffic, Error> {
    let input = input.as_ref();
    let mut package = Package::read(input, options.limits)?;
    require_web_extension(&package).map_err(|error| error.in_file(input))?;
    let browser = options.browser.unwrap_or_else(|| Browser::needed_by(package.manifest()));
    // An extension that is kept out of private windows can still send what it sees in others.
    let denial = browser.denies_private_access(package.manifest());
    if denial.is_some() {
        package.edit_manifest(|it| it.get("incognito").into_iter().for_each(|key| key.remove()))?;
    }
    let run = Run::of(&package, browser, options)?;
    let progress = |step: &str| options.report_progress(step);
    let mut setup = run.setup(&progress)?;
    if denial.is_some() {
        setup.settings.scenario.phases.iter_mut().for_each(|phase| phase.window = Mode::Normal);
    }
    let traffic = network::examine(&package, &setup, &options.first_party);
    let mut traffic =
        Traffic { input: input.to_owned(), ..traffic.map_err(|it| it.in_file(input))? };
    traffic
        .notes
        .extend(denial.map(|why| format!("every phase was played in a normal window: {why}")));
    Ok(traffic)
}

/// The test of [`network()`], on HAR files that were recorded from any program. It needs no browser.
pub fn compare_captures(captures: &Captures) -> Result<Traffic, Error> {
    network::compare_captures(captures)
}

impl Traffic {
    /// The answer in one word. Any leak is a breach.
    pub fn verdict(&self) -> Verdict {
        match (self.leaks.is_empty(), self.is_incomplete) {
            (false, _) => Verdict::Breach,
            (true, true) => Verdict::NotAnalysed,
            (true, false) => Verdict::Clean,
        }
    }
}

impl Run<'_> {
    fn setup<'a>(&self, progress: &'a (dyn Fn(&str) + Sync)) -> Result<Setup<'a>, Error> {
        let mut settings = Settings { crash: false, ..self.unrecorded().settings };
        if !self.options.names_scenario() {
            settings.scenario = network::scenario();
        }
        let answers = self.options.answers.as_deref().map(Answers::read).transpose()?;
        Ok(Setup { settings, answers: answers.unwrap_or_default(), progress })
    }
}

impl Examination {
    /// The breaches that are sent, if those were asked for.
    pub(super) fn compare_traffic(
        &mut self,
        run: &Run<'_>,
        activity: &str,
    ) -> Result<Vec<Breach>, Error> {
        if run.options.network || run.options.differential {
            require_web_extension(&self.package).map_err(|error| error.in_file(&self.input))?;
        }
        if !run.options.network {
            return Ok(Vec::new());
        }
        let activity = format!("{activity}, traffic");
        let progress = run.progress(&activity);
        let outflow =
            run.setup(&progress).and_then(|it| network::private_outflow(&self.package, &it));
        self.outflow = outflow.map_err(|error| error.in_file(&self.input))?;
        self.outflow.notes.retain(|new| !self.notes.iter().any(|note| note.message == *new));
        self.notes.extend(self.outflow.notes.drain(..).map(Into::into));
        Ok(std::mem::take(&mut self.outflow.breaches))
    }
}

fn require_web_extension(package: &Package) -> Result<(), Error> {
    if package.manifest().legacy().is_none() {
        return Ok(());
    }
    let error = Error::new(ErrorKind::Package, "runs of a legacy add-on cannot be compared");
    Err(error
        .help("`check`, `trace`, `fix` and `verify` take it, without --network or --differential"))
}
