//! The session repair: private windows are served by a second instance of the background, which
//! reads the normal data, keeps its own changes in memory, and ends with the last private window.
//!
//! It needs no understanding of the extension's code. The work is done in the browser, by the
//! runtime in `rewrites/session`; this module joins the parts of it that an extension needs and
//! makes every context load them first.

mod parts;
mod print;
mod prune;
mod reach;
mod settings;
mod wiring;

use serde::{Deserialize, Serialize};

pub(crate) use self::settings::require_fitting_manifest;
use self::settings::{Record, Settings};
use crate::flow::{Analysis, ApiUse, Choice, Leak, Spot};
use crate::package::{MANIFEST, Package};
use crate::platform::table::{self, InPrivate};
use crate::platform::{Browser, Context, Store};
use crate::script::line_and_column;
use crate::{Error, ErrorKind};

/// Where the runtime goes in a package. Every release must keep to this folder, and keep its
/// options in the settings file there, so that any later one can take it out again.
pub(crate) const FOLDER: &str = "incognify/session/";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Options {
    pub(crate) browser: Browser,
    /// Keys of `storage.local` and `storage.sync` that never hold private data. What the private
    /// side writes to them persists.
    pub(crate) kept_keys: Vec<String>,
    /// Whether the user can turn the protection off, on the options page.
    pub(crate) user_switch: bool,
    #[serde(default)]
    pub(crate) proven: Proven,
    /// The variables of the background that the private instance takes over when it starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) choices: Vec<String>,
}

/// What the analysis has shown of the extension, and which decides the parts of the runtime.
/// [`ApiUse`] explains the fields.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Proven {
    writes_names_out: bool,
    listens_from_start: bool,
    starts_by_event: bool,
    changes_unasked: bool,
    options_take_data: bool,
}

impl Proven {
    pub(crate) fn by(analysis: &Analysis) -> Self {
        let ApiUse { writes_names_out, listens_from_start, starts_by_event, .. } = analysis.api_use;
        let changes_unasked = analysis.api_use.unasked_change.is_some();
        let options_take_data = analysis.api_use.options_take_data;
        Self {
            writes_names_out,
            listens_from_start,
            starts_by_event,
            changes_unasked,
            options_take_data,
        }
    }

    pub(crate) fn includes(self, other: Self) -> bool {
        self.writes_names_out >= other.writes_names_out
            && self.listens_from_start >= other.listens_from_start
            && self.starts_by_event <= other.starts_by_event
            && self.changes_unasked <= other.changes_unasked
            && self.options_take_data <= other.options_take_data
    }
}

/// This release's runtime, unchanged, and loaded first by every context.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Installed {
    pub(crate) options: Options,
}

/// Replaces any runtime that is already there, so it also upgrades one and changes its options.
pub(crate) fn apply(package: &Package, options: &Options) -> Result<Package, Error> {
    let repaired = reinstall(package, options)?;
    Ok(if is_same(&repaired, package) { package.clone() } else { repaired })
}

/// Nothing that the package says about itself is believed: it must be what [`apply`] would make.
pub(crate) fn installed(package: &Package) -> Option<Installed> {
    let options = declared_options(package)?;
    is_same(&reinstall(package, &options).ok()?, package).then_some(Installed { options })
}

/// The options of a runtime that may be another release's, edited or partly unwired. They are good
/// for repairing the package again, and prove nothing about it.
pub(crate) fn declared_options(package: &Package) -> Option<Options> {
    Record::read(package).map(|record| record.options())
}

/// The package as its author wrote it.
pub(crate) fn without_runtime(package: &Package) -> Result<Package, Error> {
    let mut package = package.clone();
    wiring::remove(&mut package)?;
    Ok(package)
}

/// The name by which the private instance can take `choice` over. In Chromium the two instances
/// cannot see each other.
pub(crate) fn carries(browser: Browser, choice: &Choice) -> Option<&str> {
    choice.name.as_deref().filter(|it| browser == Browser::Firefox && settings::is_a_path(it))
}

/// Whether the runtime closes `leak`. The normal instance still reads a clipboard that a private
/// window has filled.
pub(crate) fn closes(browser: Browser, leak: &Leak) -> bool {
    !leak.is_polled && covers(browser, leak.context, leak.store)
}

/// Whether the runtime keeps private data out of `store`, when code in `context` writes there.
/// Writes to a kept key are let through.
fn covers(browser: Browser, context: Context, store: Store) -> bool {
    // In Firefox a worker of the private instance is a normal one, and loads no runtime.
    if browser == Browser::Firefox && context == Context::Worker {
        return store == Store::Memory;
    }
    let rows = table::ROWS.iter().filter(|row| row.holds(browser, false));
    let rows = rows.filter(|row| row.keeps.is_some_and(|sink| sink.store == store));
    let web_rows = table::web::SINKS.iter().filter(|sink| sink.store == store);
    let treatments =
        rows.map(|it| it.in_private(browser)).chain(web_rows.map(|it| it.in_private(browser)));
    let mut treatments = treatments.peekable();
    // The private instance adds its listeners too late for the browser to save their filters.
    (treatments.peek().is_some() || store == Store::ListenerFilters)
        && treatments.all(|it| !matches!(it, InPrivate::Allowed | InPrivate::OnRequest))
}

/// Fails, with the reason, if the extension cannot have this repair.
pub(crate) fn require_possible(
    package: &Package,
    browser: Browser,
    analysis: &Analysis,
) -> Result<(), Error> {
    require_fitting_manifest(package.manifest(), browser)?;
    let Some((api, Spot { file, span })) = held_back(analysis, browser, InPrivate::Refused).next()
    else {
        return Ok(());
    };
    let (line, _) = line_and_column(&package.text(file).unwrap_or_default(), span.start);
    let message = format!(
        "{file}:{line} calls {api}, which a private instance can neither make safely nor skip"
    );
    Err(Error::new(ErrorKind::Repair, message).help("use `--strategy guard`"))
}

/// The calls that the extension makes for some window, and that the private side treats in this way.
pub(crate) fn held_back(
    analysis: &Analysis,
    browser: Browser,
    treatment: InPrivate,
) -> impl Iterator<Item = &(String, Spot)> {
    let is_treated =
        move |api: &str| table::row(api).is_some_and(|it| it.in_private(browser) == treatment);
    analysis.api_use.held_back.iter().filter(move |(api, _)| is_treated(api))
}

fn reinstall(package: &Package, options: &Options) -> Result<Package, Error> {
    let mut package = without_runtime(package)?;
    let settings = Settings::new(&package, options)?;
    wiring::install(&mut package, &settings)?;
    Ok(package)
}

/// The manifest's layout does not count: signing and build tools rewrite it.
fn is_same(one: &Package, other: &Package) -> bool {
    one.changes_since(other).iter().all(|path| *path == MANIFEST)
        && one.manifest().get("") == other.manifest().get("")
}

#[cfg(test)]
pub(crate) mod tests;
