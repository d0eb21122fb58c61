//! Chooses the phases that show the mistakes which people make in guards. Each makes every run
//! longer, so it is added only for code that could have its mistake.

use super::{Examination, Run, Trial};
use crate::explore::{has_own_controls, rehearse};
use crate::platform::Browser;
use crate::script::{author_mentions, authors_scripts};

/// The ways of asking which window is in front.
const FOCUS: [&str; 6] = [
    "getCurrent",
    "getLastFocused",
    "onFocusChanged",
    "currentWindow",
    "lastFocusedWindow",
    ".focused",
];

/// Signs of code for which it matters how many windows there are.
const WINDOWS: [&str; 4] = ["windows.", "windowId", "tabs.query", "isWindowClosing"];

/// The ways of telling a frame from its page.
const FRAMES: [&str; 4] = ["frameId", "frameType", "main_frame", ".top"];

impl Run<'_> {
    /// Adds what shows the faults that a patch of someone else's may have, and a repair cannot.
    pub(super) fn test_patch(&mut self, original: &Examination, trial: &mut Trial) {
        let patched = &trial.patched;
        if !self.may_add_phases(patched) {
            return;
        }
        self.test_focus_of(patched);
        let (manifest, mut scenario) = (patched.package.manifest(), self.settings.scenario.clone());
        let adds = |word: &str| patched.has_more_of(word, original);
        let counts_windows =
            WINDOWS.into_iter().any(|word| author_mentions(&patched.authors, word));
        if counts_windows || has_own_controls(manifest) {
            scenario = scenario.with_use_beside_private(counts_windows);
        }
        if manifest.content_scripts().next().is_some() {
            scenario = scenario.with_return_to_page();
        }
        if adds("active") {
            scenario = scenario.with_background_tab();
        }
        if adds("cookieStoreId") && self.browser() == Browser::Firefox {
            scenario = scenario.with_container_tab();
        }
        if FRAMES.into_iter().any(adds) {
            scenario = scenario.with_framed_page();
        }
        if adds("onCreated") {
            scenario = scenario.with_start_beside_private();
        }
        if !patched.package.changes_since(&original.package).is_empty() {
            scenario = scenario.with_familiar_page();
        }
        // What exploring finds is played afterwards, and a control may switch the extension off.
        if self.options.explore != Some(true) {
            self.progress("Verifying")("listing the controls of the extension's pages");
            let (steps, error) = rehearse(&original.package, &patched.package, &self.settings);
            let missed = |it| format!("not all controls of its pages were compared, since {it}");
            trial.missed.extend(error.map(missed));
            if !steps.is_empty() {
                scenario = scenario.with_normal_use(steps);
            }
        }
        if scenario.is_valid() {
            self.settings.scenario = scenario;
        }
    }

    pub(super) fn test_focus_of(&mut self, examined: &Examination) {
        let (scenario, mentions) =
            (&mut self.settings.scenario, |word| author_mentions(&examined.authors, word));
        if !scenario.loads_behind() && mentions("incognito") && FOCUS.into_iter().any(mentions) {
            *scenario = scenario.with_loading_behind();
        }
    }
}

impl Examination {
    /// Whether the author's scripts have this word more often than those of `other`.
    pub(super) fn has_more_of(&self, word: &str, other: &Self) -> bool {
        let count = |package| -> usize {
            let texts = authors_scripts(package).filter_map(|file| package.text(file));
            texts.map(|text| text.matches(word).count()).sum()
        };
        count(&self.authors) > count(&other.authors)
    }
}
