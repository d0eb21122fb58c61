//! What the test web serves for an episode, and the scenario that replays the ones that leaked.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::answer::StandIns;
use super::episode::Episode;
use super::markup::markup_for;
use super::scenery::Scenery;
use crate::browser::{Mode, Page, Phase, Scenario, Step};
use crate::package::Package;

pub(super) struct Pages {
    pub(super) answers: StandIns,
    pub(super) scenery: Scenery,
    after_loading: Option<Step>,
}

/// Steps that led to a write of private data.
pub(super) struct Find {
    /// They share their setup, and all but the last only prepare the ground.
    pub(super) episodes: Vec<Episode>,
    pub(super) needs_aftermath: bool,
    /// If it wrote no marker, the aims that it wrote at. Twin runs will tell what that was.
    pub(super) hints: Vec<usize>,
}

impl Pages {
    /// `code` is that on the way to the leaks, unless others are looked for too.
    pub(super) fn new(package: &Package, code: Option<&str>) -> Self {
        let scenery = Scenery::for_package(package);
        Self { answers: StandIns::default(), after_loading: scenery.after_loading(code), scenery }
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
        for (url, episode) in episodes.iter().flat_map(|it| it.urls().map(move |url| (url, it))) {
            let body = body(episode, &self.scenery);
            if pages.iter().any(|page| page.urls.contains(&url)) {
                continue;
            }
            match pages.iter_mut().find(|page| page.body == body) {
                Some(page) => page.urls.push(url),
                None => pages.push(Page::html(vec![url], body)),
            }
        }
        pages.extend(self.scenery.files(&Vec::from_iter(origins)));
        pages.extend(self.answers.pages());
        pages
    }

    /// As [`Self::scenario`], with each find as near to a new extension as can be: in front of `base`, whose use
    /// of a menu or a popup may leave other controls, and on a site of its own.
    pub(super) fn scenario_apart(&self, base: &Scenario, finds: &[Find]) -> Option<Scenario> {
        let finds = finds.iter().enumerate().map(|(number, it)| it.set_apart(number));
        self.scenario(base, &Vec::from_iter(finds))?.beginning_at(base.phases.len())
    }

    /// `base`, and then for each setup: that in a normal window, and its finds in a private one.
    /// They are all repeated in a normal window, for verification to have normal data to protect.
    pub(super) fn scenario(&self, base: &Scenario, finds: &[Find]) -> Option<Scenario> {
        let with = |finds: &[Find]| {
            let mut groups: Vec<(&[Step], Vec<Step>)> = Vec::new();
            for find in finds {
                let setup = &*find.episodes[0].setup;
                match groups.iter_mut().find(|(other, _)| *other == setup) {
                    Some((_, steps)) => steps.extend(find.steps(self)),
                    None => groups.push((setup, find.steps(self))),
                }
            }
            // Settings last, so what needs none goes first.
            groups.sort_by_key(|(setup, _)| setup.len());
            let (mut phases, mut earlier) = (Vec::<Phase>::new(), &[][..]);
            for (setup, mut steps) in groups {
                // Each tab that stays open makes every later step slower.
                steps.extend(only_stores(setup).then_some(Step::CloseTabs {}));
                match phases.last_mut() {
                    Some(normal) => {
                        normal.steps.extend_from_slice(setup);
                        normal.keep_private_open = only_stores(setup) && only_stores(earlier);
                    }
                    None if setup.is_empty() => {}
                    None => phases.push(Phase::new(Mode::Normal, setup.to_vec())),
                }
                phases
                    .extend([Mode::Private, Mode::Normal].map(|it| Phase::new(it, steps.clone())));
                earlier = setup;
            }
            base.extended(self.for_episodes(finds.iter().flat_map(|it| &it.episodes)), phases)
        };
        (1..=finds.len()).rev().map(|count| with(&finds[..count])).find(Scenario::is_valid)
    }
}

/// Setups that do no more than that share a private session, whose start and end take the most time.
pub(super) fn only_stores(setup: &[Step]) -> bool {
    !setup.is_empty() && setup.iter().all(|it| matches!(it, Step::Set { .. }))
}

impl Find {
    /// Each was found with a new extension. What one saves for a site, such as its place on a list
    /// of exceptions, must not change what the controls of the next do.
    fn set_apart(&self, number: usize) -> Self {
        let host = format!("www.{{host}}-{number}.example");
        let is_apart = number > 0 && self.episodes.iter().any(Episode::uses_extension);
        let moved = |it: &Episode| if is_apart { it.moved_to(&host) } else { it.clone() };
        Self {
            episodes: self.episodes.iter().map(moved).collect(),
            hints: self.hints.clone(),
            ..*self
        }
    }

    fn steps(&self, pages: &Pages) -> Vec<Step> {
        let steps = self.episodes.iter().flat_map(|it| {
            [it.visit()].into_iter().chain(pages.after_loading.clone()).chain(it.actions())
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
