//! What an extension does for the user of a private window, which a repair should not take away.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserialize;

/// Addresses have their markers blanked.
#[derive(Clone, Debug, Default)]
pub(super) struct Behaviour {
    /// The scenario's pages that reached the test web, each with the first phase in which it did.
    /// The others were blocked or redirected.
    served: BTreeMap<String, usize>,
    /// The steps that found nothing to act on, by phase.
    skipped: BTreeSet<(usize, usize)>,
    /// Whether a browser gets round to fetching an icon is a matter of timing.
    icons: BTreeSet<String>,
    /// Each shape of message that was sent, and whether one was ever answered.
    messages: BTreeMap<String, bool>,
    /// Each feature of the pages' documents, and on how many of them it was seen.
    features: BTreeMap<String, usize>,
    pages: usize,
}

/// Something that the original did in a private window, and the patched extension does not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) kind: LossKind,
    sentence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LossKind {
    /// A request is no longer blocked or redirected.
    Blocking,
    /// A message is still sent, and no longer answered.
    Answer,
    /// A page is no longer changed in the same way.
    PageChange,
}

/// The value of [`Snapshot::EXPRESSION`].
#[derive(Deserialize)]
pub(super) struct Snapshot {
    icons: Vec<String>,
    features: BTreeSet<String>,
}

impl Snapshot {
    /// Names only, since attribute values and text are often counters, times or random. The browser's
    /// error page has none: Chromium shows it for an extension's page, unless that runs in split mode.
    pub(super) const EXPRESSION: &str = r#"/^(chrome-error:|about:\w+error)/.test(document.documentURI) ? null : ({
        icons: [`${location.origin}/favicon.ico`, ...[...document.querySelectorAll("link[rel~=icon]")].map((link) => link.href)],
        features: [...document.querySelectorAll("*")].flatMap((element) => [
            `<${element.localName}>`,
            ...element.getAttributeNames().map((name) => `<${element.localName} ${name}>`),
        ]),
    })"#;
}

impl Behaviour {
    pub(super) fn note_served(&mut self, phase: usize, addresses: impl Iterator<Item = String>) {
        addresses.for_each(|address| _ = self.served.entry(address).or_insert(phase));
    }

    pub(super) fn note_skipped(&mut self, phase: usize, step: usize) {
        self.skipped.insert((phase, step));
    }

    pub(super) fn note_message(&mut self, shape: String, answered: bool) {
        *self.messages.entry(shape).or_default() |= answered;
    }

    pub(super) fn note_page(&mut self, snapshot: Snapshot, blank: impl Fn(&str) -> String) {
        self.icons.extend(snapshot.icons.iter().map(|icon| blank(icon)));
        self.pages += 1;
        for feature in snapshot.features {
            *self.features.entry(feature).or_default() += 1;
        }
    }

    pub(super) fn lost_in(&self, patched: &Self) -> Vec<Loss> {
        let mut losses = Vec::new();
        let mut lose = |kind, sentence| losses.push(Loss { kind, sentence });
        // A step that only the patched package could take, such as a click on "Unblock", may be why.
        let parting = self.skipped.difference(&patched.skipped).next();
        let is_new = |(address, phase): &(&String, &usize)| {
            !self.served.contains_key(*address)
                && !patched.icons.contains(*address)
                && parting.is_none_or(|(first, _)| *phase < first)
        };
        for (address, _) in patched.served.iter().filter(is_new) {
            lose(
                LossKind::Blocking,
                format!("{address} is no longer blocked or redirected in a private window"),
            );
        }
        for (shape, _) in self
            .messages
            .iter()
            .filter(|(shape, answered)| **answered && patched.messages.get(*shape) == Some(&false))
        {
            lose(
                LossKind::Answer,
                format!("the message {shape} from a private window is no longer answered"),
            );
        }
        // A name that was seen on one page only may have been made up for it.
        let steady = self.features.iter().filter(|(_, pages)| **pages >= self.pages.min(2));
        let gone: Vec<_> = steady
            .map(|(feature, _)| feature.as_str())
            .filter(|feature| !patched.features.contains_key(*feature))
            .collect();
        if !gone.is_empty() {
            lose(LossKind::PageChange, format!("private pages no longer get {}", gone.join(", ")));
        }
        losses
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.sentence)
    }
}

#[cfg(test)]
mod tests {
    use super::Behaviour;

    #[test]
    fn what_follows_a_step_that_the_original_skipped_is_not_compared() {
        let (mut original, mut patched) = (Behaviour::default(), Behaviour::default());
        patched.note_served(1, ["https://ads.example/".to_owned()].into_iter());
        patched.note_served(3, ["https://news.example/".to_owned()].into_iter());
        assert_eq!(original.lost_in(&patched).len(), 2);
        original.note_skipped(3, 2);
        let losses = original.lost_in(&patched);
        assert!(matches!(&losses[..], [only] if only.sentence.contains("ads")), "{losses:?}");
    }
}
