//! Puts on the agenda the controls of the options page, and those that an episode has brought up.

use std::collections::HashSet;
use std::collections::hash_map::Entry;

use super::follow::{MOST_STEPS, ON_PATH};
use super::play::LONGEST_EPISODE;
use super::{Explorer, State};
use crate::Error;
use crate::browser::{Mode, Step};
use crate::explore::agenda::{Kind, Task};
use crate::explore::controls::{self, Control, USUAL_CONTROLS};
use crate::explore::episode::Episode;
use crate::symbolic::Instrumented;
use crate::trace::Session;

impl Explorer<'_> {
    pub(super) fn survey_options(
        &mut self,
        session: &mut Session,
        promise: i32,
    ) -> Result<(), Error> {
        if self.package.manifest().options_page().is_none() {
            return Ok(());
        }
        session.allow(LONGEST_EPISODE);
        let state = self.prepare(session, &[])?;
        session.take(Mode::Normal, &Step::OpenOptions {})?;
        let all = controls::list(session)?;
        session.take(Mode::Normal, &Step::CloseTab {})?;
        self.state = Some(State { idle_page: None, ..state });
        let code = self.lead_up();
        for control in all.iter().map(|it| it.narrowed(&code)) {
            let promise = promise + self.rank(&control, &code) / 2;
            for change in control.changes(&all) {
                let setup = [vec![Step::OpenOptions {}], change, vec![Step::CloseTab {}]].concat();
                self.agenda.propose(Kind::Option, promise, Episode { setup, ..Episode::default() });
            }
        }
        Ok(())
    }

    /// Of all the leaks that are still to be reached.
    pub(super) fn lead_up(&self) -> String {
        self.open_aims().map(|aim| aim.lead_up(self.package)).collect()
    }

    pub(super) fn rank(&self, control: &Control, lead_up: &str) -> i32 {
        let mut sites = control.listeners.iter().map(|&code| Instrumented::site_of(code));
        let is_on_path =
            sites.any(|site| self.coverage.is_on_path(site)) || control.is_named_in(lead_up);
        ON_PATH * i32::from(is_on_path) + 8 * control.seems_to_keep()
    }

    /// From where a page of the extension's opens, or its controls first appear in a web page.
    pub(super) fn propose_walk(&mut self, episode: &Episode, all: &[Control], promise: i32) {
        let mut opened = episode.steps.iter().map(Step::shows_own_page);
        let is_start =
            opened.next_back().unwrap_or(true) || !(opened.any(|it| it) || self.has_walked_in_page);
        let own = all.iter().filter(|it| !it.is_of_the_test_page()).count();
        if is_start && own > 0 && episode.steps.len() < MOST_STEPS {
            self.has_walked_in_page |= !episode.steps.iter().any(Step::shows_own_page);
            self.agenda.add(Kind::Walk, promise, Task::Walk(episode.clone().into()));
        }
    }

    /// With `again`, those on a path are tried although they have been: a Save button may have
    /// lacked what this episode did.
    pub(super) fn follow_controls(
        &mut self,
        episode: &Episode,
        all: &[Control],
        promise: i32,
        again: bool,
    ) {
        if all.is_empty() || episode.steps.len() >= MOST_STEPS {
            return;
        }
        // A toolbar button may have no popup.
        let is_page = USUAL_CONTROLS.iter().all(|usual| all.iter().any(|it| it.selector == *usual));
        let opening = episode.steps.iter().find(|step| step.shows_own_page()).filter(|_| !is_page);
        let surface = match opening {
            Some(opening) => episode.start().then([opening.clone()]),
            None => Episode { scope: episode.scope.clone(), ..Episode::default() },
        };
        // Plain browsing has tried the page's own link and form, but not on a site of the extension's.
        let is_usual = |it: &&Control| is_page && it.is_of_the_test_page();
        let (usual, special): (Vec<_>, Vec<_>) = all.iter().partition(is_usual);
        let usual =
            usual.into_iter().filter(|_| episode.scope.is_some() && episode.steps.is_empty());
        let code = self.lead_up();
        let special = Vec::from_iter(special.into_iter().map(|it| it.narrowed(&code)));
        let mut kinds = HashSet::new();
        let unlike = special.iter().filter(|it| kinds.insert(it.likeness()));
        let ranked = Vec::from_iter(unlike.map(|it| (it, self.rank(it, &code))));
        for (control, own) in ranked.into_iter().chain(usual.map(|control| (control, -20))) {
            let is_worth_repeating = again && own >= ON_PATH && !control.is_used_in(&episode.steps);
            let uses = control.uses(&special).into_iter().map(|steps| episode.then(steps));
            match self.controls.entry((surface.clone(), control.selector.clone())) {
                Entry::Vacant(entry) => {
                    let uses = entry.insert(uses.collect()).iter().cloned();
                    uses.for_each(|it| self.agenda.propose(Kind::Control, promise + own, it));
                }
                Entry::Occupied(_) if is_worth_repeating => uses.for_each(|it| {
                    self.agenda.propose(Kind::Control, promise + own - ON_PATH, it);
                }),
                Entry::Occupied(first) => {
                    for (first, spare) in first.get().iter().zip(uses) {
                        self.spares.entry(first.clone()).or_insert(spare);
                    }
                }
            }
        }
    }
}
