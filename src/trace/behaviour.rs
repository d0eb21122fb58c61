//! What an extension does for the user of a private window, which a repair should not take away.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserialize;

use crate::browser::Served;

/// Addresses have their markers blanked.
#[derive(Clone, Debug, Default)]
pub(super) struct Behaviour {
    /// The scenario's pages that reached the test web, each with the first phase in which it did.
    /// The others were blocked or redirected.
    served: BTreeMap<Served, usize>,
    /// The steps that found nothing to act on, by phase and by their number in the run.
    skipped: BTreeSet<(usize, usize)>,
    /// A browser may not get round to these.
    icons: BTreeSet<String>,
    /// What the extension asks for itself, and a private instance asks for again.
    own_requests: BTreeSet<String>,
    /// By the step's number in the run.
    visits: BTreeMap<usize, Visit>,
    /// Each shape of message that was sent, and whether one was ever answered.
    messages: BTreeMap<String, bool>,
    /// Each as the sentence that says that it is lost.
    protections: BTreeSet<String>,
    /// Each feature of the pages' documents, and on how many of them it was seen.
    features: BTreeMap<String, usize>,
    pages: usize,
}

/// What a step that loads a page has led to.
#[derive(Clone, Debug)]
struct Visit {
    address: String,
    /// Whether the tab has another address than the step gave it, as an upgraded or a cleaned one.
    is_moved: bool,
    /// The ids of the page's own elements that show, of which a covered page has none. `None` if the
    /// tab shows another site.
    shown: Option<BTreeSet<String>>,
}

/// Something that the original did in a private window, and the patched extension does not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) kind: LossKind,
    sentence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LossKind {
    /// A request is no longer blocked, redirected or changed.
    Blocking,
    /// A message is still sent, and no longer answered.
    Answer,
    /// A part of a page that showed is now hidden.
    Hiding,
    /// A page is no longer changed in the same way.
    PageChange,
}

/// The value of [`Snapshot::EXPRESSION`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Snapshot {
    /// Without its fragment.
    address: String,
    /// Whether something lies over the whole page, and takes the clicks.
    is_covered: bool,
    ids: BTreeSet<String>,
    icons: Vec<String>,
    features: BTreeSet<String>,
}

impl Snapshot {
    /// Names only, since attribute values and text are often counters, times or random. The browser's
    /// error page has none: Chromium shows it for an extension's page, unless that runs in split mode.
    pub(super) const EXPRESSION: &str = r##"/^(chrome-error:|about:\w+error)/.test(document.documentURI) ? null : ({
        address: location.href.split("#")[0],
        isCovered: [[0.01, 0.01], [0.5, 0.5], [0.95, 0.95]].every(([x, y]) => {
            let element = document.elementFromPoint(x * innerWidth, y * innerHeight);
            while (element && getComputedStyle(element).position !== "fixed") element = element.parentElement;
            return element;
        }),
        ids: [...document.querySelectorAll("[id]")].filter((element) => element.getClientRects().length > 0 && getComputedStyle(element).visibility === "visible").map((element) => element.id),
        icons: [`${location.origin}/favicon.ico`, ...[...document.querySelectorAll("link[rel~=icon]")].map((link) => link.href)],
        features: [...document.querySelectorAll("*")].flatMap((element) => [
            `<${element.localName}>`,
            ...element.getAttributeNames().map((name) => `<${element.localName} ${name}>`),
        ]),
    })"##;
}

impl Behaviour {
    pub(super) fn note_served(&mut self, phase: usize, requests: impl Iterator<Item = Served>) {
        requests.for_each(|request| _ = self.served.entry(request).or_insert(phase));
    }

    pub(super) fn note_skipped(&mut self, phase: usize, step: usize) {
        self.skipped.insert((phase, step));
    }

    pub(super) fn note_message(&mut self, shape: String, answered: bool) {
        *self.messages.entry(shape).or_default() |= answered;
    }

    pub(super) fn note_protection(&mut self, sentence: String) {
        self.protections.insert(sentence);
    }

    /// Whether the extension has requested this address itself.
    pub(super) fn asks_for(&self, address: &str) -> bool {
        self.own_requests.contains(address)
    }

    pub(super) fn note_own_request(&mut self, address: String) {
        self.own_requests.insert(address);
    }

    /// `is_the_pages` tells the ids of the test web from those that an extension adds.
    pub(super) fn note_visit(
        &mut self,
        (step, address): (usize, &str),
        snapshot: Option<&Snapshot>,
        blank: impl Fn(&str) -> String,
        is_the_pages: impl Fn(&str) -> bool,
    ) {
        let host = |address: &str| address.split('/').nth(2).map(str::to_owned);
        let there = snapshot.filter(|it| host(&blank(&it.address)) == host(address));
        let is_moved =
            there.is_some_and(|it| Some(&*blank(&it.address)) != address.split('#').next());
        let shown = there.map(|page| {
            page.ids.iter().filter(|id| !page.is_covered && is_the_pages(id)).cloned().collect()
        });
        self.visits.insert(step, Visit { address: address.to_owned(), is_moved, shown });
    }

    pub(super) fn note_page(&mut self, snapshot: Snapshot, blank: impl Fn(&str) -> String) {
        self.icons.extend(snapshot.icons.iter().map(|icon| blank(icon)));
        self.pages += 1;
        for feature in snapshot.features {
            *self.features.entry(feature).or_default() += 1;
        }
    }

    /// Whether such a message is sent, maybe with further fields, and never answered.
    fn leaves_unanswered(&self, shape: &str) -> bool {
        let parts = |shape| str::split(shape, ['{', ',', '}']).map(str::trim);
        let is_like_it = |other| parts(shape).all(|part| parts(other).any(|it| it == part));
        let alike = self.messages.iter().filter(|(other, _)| is_like_it(other));
        let answered = self.messages.get(shape).or(alike.map(|(_, answered)| answered).max());
        answered == Some(&false)
    }

    pub(super) fn lost_in(&self, patched: &Self) -> Vec<Loss> {
        let mut losses = Vec::new();
        let mut lose = |kind, sentence| losses.push(Loss { kind, sentence });
        // A step that only the patched package could take, such as a click on "Unblock", may be why.
        let parting = self.skipped.difference(&patched.skipped).next();
        let is_new = |(request, phase): &(&Served, &usize)| {
            let as_a_pages = Served { is_for_a_page: true, ..(*request).clone() };
            let is_own = !request.is_for_a_page && patched.asks_for(&request.address);
            !self.served.contains_key(*request)
                && !self.served.contains_key(&as_a_pages)
                && !is_own
                && !patched.icons.contains(&request.address)
                && parting.is_none_or(|(first, _)| *phase < first)
        };
        let new = patched.served.iter().filter(is_new);
        let mut unblocked = Vec::from_iter(new.map(|(request, _)| &request.address));
        unblocked.dedup();
        let (mut uncovered, mut covered) = (BTreeSet::new(), BTreeSet::new());
        for (step, Visit { address, is_moved, shown }) in
            self.visits.range(..parting.map_or(usize::MAX, |it| it.1))
        {
            let Some(Visit { is_moved: is_still_moved, shown: Some(after), .. }) =
                patched.visits.get(step)
            else {
                continue;
            };
            // A page of which nothing shows is blocked too.
            let before = shown.as_ref().filter(|before| !before.is_empty() || after.is_empty());
            match before.filter(|_| !is_moved || *is_still_moved) {
                Some(before) => {
                    uncovered.extend(after.difference(before));
                    covered.extend(before.difference(after));
                }
                None if unblocked.iter().any(|it| address.starts_with(*it)) => {}
                None => unblocked.push(address),
            }
        }
        for address in unblocked {
            lose(
                LossKind::Blocking,
                format!("{address} is no longer blocked or redirected in a private window"),
            );
        }
        // A form or a link of the extension's own may be gone with the feature that records.
        if patched.skipped.is_subset(&self.skipped) {
            for sentence in self.protections.difference(&patched.protections) {
                lose(LossKind::Blocking, format!("{sentence} in a private window"));
            }
        }
        if let Some(id) = covered.first() {
            lose(LossKind::Hiding, format!("private pages no longer show #{id}"));
        }
        if let Some(id) = uncovered.first() {
            let sentence = format!("private pages no longer have #{id} hidden or taken out");
            lose(LossKind::PageChange, sentence);
        }
        for (shape, _) in self.messages.iter().filter(|it| *it.1 && patched.leaves_unanswered(it.0))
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
    use super::{Behaviour, Served, Snapshot};

    fn request(address: &str, is_for_a_page: bool) -> impl Iterator<Item = Served> {
        std::iter::once(Served { address: address.to_owned(), is_for_a_page })
    }

    fn page(address: &str, ids: &[&str]) -> Snapshot {
        let ids = ids.iter().map(|&it| it.to_owned()).collect();
        let (icons, features) = Default::default();
        Snapshot { address: address.to_owned(), is_covered: false, ids, icons, features }
    }

    fn after_a_visit(address: &str, ids: &[&str]) -> Behaviour {
        after(page(address, ids))
    }

    fn after(snapshot: Snapshot) -> Behaviour {
        let (mut behaviour, step) = (Behaviour::default(), (5, "https://news.example/a"));
        behaviour.note_visit(step, Some(&snapshot), str::to_owned, |id| id != "banner");
        behaviour
    }

    #[test]
    fn a_tab_that_is_no_longer_sent_away_and_a_page_that_is_no_longer_emptied_are_losses() {
        let whole = after_a_visit("https://news.example/a", &["text", "link", "banner"]);
        let sentences = |original: &Behaviour| {
            Vec::from_iter(original.lost_in(&whole).into_iter().map(|it| it.sentence))
        };
        let mut sent_away = after_a_visit("https://blocked.example", &[]);
        // Since the page is not there, neither is what the next step clicks on.
        sent_away.note_skipped(1, 6);
        let unblocked =
            ["https://news.example/a is no longer blocked or redirected in a private window"];
        assert_eq!(sentences(&sent_away), unblocked);
        let moved = after_a_visit("https://news.example/a?clean", &["text", "link"]);
        assert_eq!(sentences(&moved), unblocked);
        assert_eq!(moved.lost_in(&moved), []);
        assert_eq!(sentences(&after_a_visit("https://news.example/a", &[])), unblocked);
        assert_eq!(
            sentences(&after_a_visit("https://news.example/a", &["link"])),
            ["private pages no longer have #text hidden or taken out"]
        );
        assert_eq!(sentences(&after_a_visit("https://news.example/a", &["text", "link"])), [""; 0]);
    }

    #[test]
    fn a_message_that_has_gained_a_field_must_still_be_answered() {
        let after = |shape: &str, is_answered| {
            let mut behaviour = Behaviour::default();
            behaviour.note_message(shape.to_owned(), is_answered);
            behaviour
        };
        let losses = |shape, is_answered| {
            after("{type: \"a\", url}", true).lost_in(&after(shape, is_answered)).len()
        };
        assert_eq!(losses("{type: \"a\", isPrivate, url}", false), 1);
        assert_eq!(losses("{type: \"a\", isPrivate, url}", true), 0);
        assert_eq!(losses("{type: \"b\", url}", false), 0);
    }

    #[test]
    fn a_page_that_stays_hidden_is_a_loss() {
        let [shown, hidden] =
            [&["text"][..], &[]].map(|it| after_a_visit("https://news.example/a", it));
        assert_eq!(shown.lost_in(&hidden)[0].sentence, "private pages no longer show #text");
        let covered =
            after(Snapshot { is_covered: true, ..page("https://news.example/a", &["text"]) });
        assert_eq!(shown.lost_in(&covered), shown.lost_in(&hidden));
        assert_eq!(covered.lost_in(&covered), []);
    }

    #[test]
    fn what_the_extension_fetches_itself_counts_only_when_a_page_gets_it() {
        let (mut patched, list) = (Behaviour::default(), "https://lists.example/hosts.txt");
        patched.note_served(1, request(list, false));
        patched.note_own_request(list.to_owned());
        assert_eq!(Behaviour::default().lost_in(&patched), []);
        let original = patched.clone();
        patched.note_served(1, request(list, true));
        assert_eq!(original.lost_in(&patched).len(), 1);
    }

    #[test]
    fn what_follows_a_step_that_the_original_skipped_is_not_compared() {
        let (mut original, mut patched) = (Behaviour::default(), Behaviour::default());
        patched.note_served(1, request("https://ads.example/", true));
        patched.note_served(3, request("https://news.example/", true));
        assert_eq!(original.lost_in(&patched).len(), 2);
        original.note_skipped(3, 2);
        let losses = original.lost_in(&patched);
        assert!(matches!(&losses[..], [only] if only.sentence.contains("ads")), "{losses:?}");
    }
}
