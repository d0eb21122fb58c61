//! What the test web serves for an episode, and the scenario that replays the ones that leaked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::episode::Episode;
use super::markup::markup_for;
use super::scenery::Scenery;
use crate::browser::{Mode, Page, Phase, Scenario, Step};
use crate::package::Package;

/// An extension that asks for more is most likely downloading lists.
const MOST_ANSWERS: usize = 12;
const DEEPEST: usize = 8;

/// The stand-in answers to the extension's own requests, by their addresses.
#[derive(Default)]
pub(super) struct Pages {
    answers: BTreeMap<String, Value>,
    pub(super) scenery: Scenery,
}

/// Steps that led to a write of private data.
pub(super) struct Find {
    /// They share their setup, and all but the last only prepare the ground.
    pub(super) episodes: Vec<Episode>,
    pub(super) needs_aftermath: bool,
}

impl Pages {
    pub(super) fn new(package: &Package) -> Self {
        Self { answers: BTreeMap::new(), scenery: Scenery::for_package(package) }
    }

    /// Gives the answer at `url` this field. Tells whether that changed anything.
    pub(super) fn answer(&mut self, url: &str, field: &[String]) -> bool {
        let address = url.split(['?', '#']).next().unwrap_or(url);
        let is_new = !self.answers.contains_key(address);
        let page = Page::html(vec![address.to_owned()], String::new());
        let is_servable = || Scenario::default().extended(vec![page], Vec::new()).is_valid();
        if is_new && (self.answers.len() >= MOST_ANSWERS || !is_servable()) {
            return false;
        }
        let answer = self.answers.entry(address.to_owned()).or_insert_with(|| json!("{echo}"));
        let before = answer.clone();
        field.iter().take(DEEPEST).fold(&mut *answer, |part, name| match (name.as_str(), part) {
            ("0", part) => {
                if !part.is_array() {
                    *part = json!(["{echo}"]);
                }
                &mut part[0]
            }
            (name, part) => {
                if !part.is_object() {
                    *part = json!({});
                }
                if part.get(name).is_none() {
                    part[name] = json!("{echo}");
                }
                &mut part[name]
            }
        });
        is_new || *answer != before
    }

    /// One page for each that differs, and then the answers.
    pub(super) fn for_episodes<'e>(
        &self,
        episodes: impl IntoIterator<Item = &'e Episode>,
    ) -> Vec<Page> {
        // One address has one page, which had best be the one with the most elements.
        let mut episodes = Vec::from_iter(episodes);
        episodes.sort_by_key(|episode| Reverse(episode.selectors.len()));
        let origins = BTreeSet::from_iter(episodes.iter().map(|episode| episode.origin()));
        let mut pages: Vec<Page> = Vec::new();
        for episode in episodes {
            let (url, body) = (episode.url(), body(episode, &self.scenery));
            if pages.iter().any(|page| page.urls.contains(&url)) {
                continue;
            }
            match pages.iter_mut().find(|page| page.body == body) {
                Some(page) => page.urls.push(url),
                None => pages.push(Page::html(vec![url], body)),
            }
        }
        pages.extend(self.scenery.files(&Vec::from_iter(origins)));
        pages.extend(self.answers.iter().map(|(address, answer)| {
            let headers = [
                ("Access-Control-Allow-Origin", "*"),
                ("Access-Control-Allow-Headers", "*"),
                ("Cache-Control", "max-age=3600"),
            ];
            Page {
                content_type: "application/json".to_owned(),
                headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
                ..Page::html(vec![address.clone()], answer.to_string())
            }
        }));
        pages
    }

    /// `base`, and then for each setup: that in a normal window, and its finds in a private one.
    /// They are all repeated in a normal window, for verification to have normal data to protect.
    pub(super) fn scenario(&self, base: &Scenario, finds: &[Find]) -> Option<Scenario> {
        let with = |finds: &[Find]| {
            let mut groups: Vec<(&[Step], Vec<Step>)> = Vec::new();
            for find in finds {
                let setup = &*find.episodes[0].setup;
                match groups.iter_mut().find(|(other, _)| *other == setup) {
                    Some((_, steps)) => steps.extend(find.steps(&self.scenery)),
                    None => groups.push((setup, find.steps(&self.scenery))),
                }
            }
            // Settings last, so what needs none goes first.
            groups.sort_by_key(|(setup, _)| setup.len());
            let mut phases = Vec::new();
            for (setup, steps) in groups {
                phases
                    .extend((!setup.is_empty()).then(|| Phase::new(Mode::Normal, setup.to_vec())));
                phases
                    .extend([Mode::Private, Mode::Normal].map(|it| Phase::new(it, steps.clone())));
            }
            base.extended(self.for_episodes(finds.iter().flat_map(|it| &it.episodes)), phases)
        };
        (1..=finds.len()).rev().map(|count| with(&finds[..count])).find(Scenario::is_valid)
    }
}

impl Find {
    fn steps(&self, scenery: &Scenery) -> Vec<Step> {
        let steps = self.episodes.iter().flat_map(|it| {
            [it.visit()].into_iter().chain(scenery.after_loading()).chain(it.actions())
        });
        let last = self.episodes.last().filter(|_| self.needs_aftermath);
        steps.chain(last.into_iter().flat_map(Episode::aftermath)).collect()
    }
}

fn body(episode: &Episode, scenery: &Scenery) -> String {
    let added = episode.selectors.iter().filter_map(|it| markup_for(it)).map(|html| html + "\n");
    let body = scenery.markup() + &String::from_iter(added);
    body.replace("{title}", &episode.texts.title).replace("{text}", &episode.texts.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_grows_the_fields_that_are_read_from_it() {
        let mut pages = Pages::default();
        let mut answer = |url, field: &[&str]| {
            pages.answer(url, &Vec::from_iter(field.iter().map(|&it| it.to_owned())))
        };
        assert!(answer("https://api.example/words?q={text}", &[]));
        assert!(answer("https://api.example/words", &["entries", "0", "meaning"]));
        assert!(!answer("https://api.example/words", &["entries"]));
        assert!(!answer("https://api.example/{not a marker}", &[]));
        let served = pages.for_episodes([]);
        assert_eq!(served.len(), 1);
        assert_eq!(served[0].body, r#"{"entries":[{"meaning":"{echo}"}]}"#);
    }
}
