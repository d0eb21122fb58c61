//! Two further runs, for a breach that nothing ties to the extension: one that no call explains,
//! outside the extension's folder.
//!
//! The control run, without the extension, shows what the browser keeps of private windows by
//! itself. Some of that is a matter of timing and would escape one such run, so what is left must
//! also show again with the extension. Each run doubles the time of a trace.

use std::collections::BTreeSet;

use super::calls::is_extensions;
use super::run::Record;
use super::{Breach, Progress, Settings, Subject, join};
use crate::Error;
use crate::finding::{Evidence, Store};
use crate::package::{MANIFEST, Package};
use crate::platform::Browser;

const INSTALL_MANIFEST: &str = r#"<RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:em="http://www.mozilla.org/2004/em-rdf#">
  <Description about="urn:mozilla:install-manifest">
    <em:id>control@incognify.invalid</em:id>
    <em:bootstrap>true</em:bootstrap>
  </Description>
</RDF>"#;
const BOOTSTRAP: &str = "function install() {} function startup() {} function shutdown() {}";

/// Takes out of `breaches` what is not the extension's doing, and says so in notes.
pub(super) fn discount_browser(
    subject: &Subject,
    breaches: &mut Vec<Breach>,
    settings: &Settings,
    progress: Progress,
) -> Vec<String> {
    let settings = Settings { patterns: None, ..settings.clone() };
    let mut notes = Vec::new();
    for control in [Control::WithoutExtension, Control::Again] {
        if !breaches.iter().any(|it| it.evidence.iter().any(|each| is_in_doubt(it, each))) {
            break;
        }
        match control.play(subject, &settings, progress) {
            Ok(seen) => notes.extend(control.discount(breaches, &seen)),
            Err(error) => notes.push(format!(
                "what no call explains is put down to the extension, since a run {} failed: {error}",
                control.purpose()
            )),
        }
    }
    notes
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Control {
    WithoutExtension,
    Again,
}

impl Control {
    fn purpose(self) -> &'static str {
        match self {
            Self::WithoutExtension => "without the extension",
            Self::Again => "to see it again",
        }
    }

    fn play(
        self,
        subject: &Subject,
        settings: &Settings,
        progress: Progress,
    ) -> Result<Vec<Breach>, Error> {
        let subject = match self {
            Self::WithoutExtension => &Subject::new(&idle_extension(settings.browser)?),
            Self::Again => subject,
        };
        let progress = |step: &str| progress(&format!("{}, {step}", self.purpose()));
        let record = Record::of(subject, settings, &progress)?;
        Ok(join::breaches(&record, &settings.scenario.markers(settings.seed)))
    }

    /// `seen` are the breaches of this run.
    fn discount(self, breaches: &mut Vec<Breach>, seen: &[Breach]) -> Option<String> {
        // Many file names are random, so it is the store that must be the same.
        let is_seen = |store: Store, evidence: &Evidence| {
            let same_store = seen.iter().filter(|breach| breach.store == store);
            same_store.flat_map(|breach| &breach.evidence).any(|it| it.marker == evidence.marker)
        };
        let mut files = BTreeSet::new();
        for breach in breaches.iter_mut() {
            let (browsers, extensions): (Vec<_>, _) =
                std::mem::take(&mut breach.evidence).into_iter().partition(|it| {
                    is_in_doubt(breach, it)
                        && is_seen(breach.store, it) == (self == Self::WithoutExtension)
                });
            files.extend(browsers.into_iter().map(|evidence| evidence.found_in));
            breach.evidence = extensions;
        }
        breaches.retain(|breach| !breach.evidence.is_empty());
        let files = Vec::from_iter(files).join(", ");
        (!files.is_empty()).then(|| match self {
            Self::WithoutExtension => format!(
                "the browser keeps private data in {files} without the extension too, so that is not counted"
            ),
            Self::Again => format!(
                "private data was in {files} in one run of two, and no call explains it, so that is not counted"
            ),
        })
    }
}

fn is_in_doubt(breach: &Breach, evidence: &Evidence) -> bool {
    breach.site.is_none() && breach.store != Store::Memory && !is_extensions(&evidence.found_in)
}

/// The drivers need something to install, and this does nothing.
fn idle_extension(browser: Browser) -> Result<Package, Error> {
    if browser == Browser::LegacyFirefox {
        return Package::from_files([
            ("install.rdf", INSTALL_MANIFEST),
            ("bootstrap.js", BOOTSTRAP),
        ]);
    }
    let manifest = r#"{ "manifest_version": 3, "name": "Control", "version": "1" }"#;
    Package::from_files([(MANIFEST, manifest)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Place;

    fn breach(found_in: &str, line: Option<u32>) -> Breach {
        let [part, marker, form] = ["title", "abc", "plain"].map(str::to_owned);
        let site = line.map(|line| Place { file: "a.js".into(), line, column: 1 });
        let evidence = Evidence { part, marker, found_in: found_in.into(), form, residue: false };
        Breach::new(site, Store::History, vec![evidence])
    }

    fn is_kept(control: Control, breach: Breach, seen: &[Breach]) -> bool {
        let mut breaches = vec![breach];
        let note = control.discount(&mut breaches, seen);
        assert_eq!(note.is_some(), breaches.is_empty());
        note.is_none()
    }

    #[test]
    fn what_is_unexplained_must_need_the_extension_and_show_twice() {
        let unexplained = || breach("places.sqlite", None);
        assert!(!is_kept(Control::WithoutExtension, unexplained(), &[unexplained()]));
        assert!(is_kept(Control::WithoutExtension, unexplained(), &[]));
        assert!(is_kept(Control::Again, unexplained(), &[unexplained()]));
        assert!(!is_kept(Control::Again, unexplained(), &[]));
    }

    #[test]
    fn a_call_or_the_extensions_own_folder_is_proof_enough() {
        for breach in [breach("places.sqlite", Some(1)), breach("moz-extension+++0/a", None)] {
            assert!(is_kept(Control::Again, breach, &[]));
        }
    }
}
