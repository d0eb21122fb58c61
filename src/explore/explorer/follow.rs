//! Puts on the agenda what an episode has shown to be worth trying.

use std::rc::Rc;

use super::Explorer;
use super::play::{Outcome, PRIVATE_PHASE, Sink};
use crate::browser::{Markers, Step};
use crate::explore::agenda::{Gain, Kind, Task};
use crate::explore::branch::{Branch, Path};
use crate::explore::choice::Chooser;
use crate::explore::episode::{Episode, Texts};
use crate::explore::events::Event;
use crate::explore::{Aim, events};
use crate::platform::Context;
use crate::symbolic::{self, Shadows, Value};

pub(super) const MOST_STEPS: usize = 9;
const MOST_ELEMENTS: usize = 30;
const MOST_SAVING_ITEMS: usize = 2;

/// How much sooner something is tried when a suspected leak passes through it.
pub(super) const ON_PATH: i32 = 30;

/// How much later something is tried when no user is likely to bring it about.
const FAR_FETCHED: i32 = 45;

impl<'a> Explorer<'a> {
    pub(super) fn follow(
        &mut self,
        episode: &Episode,
        outcome: Outcome,
        promise: i32,
        markers: &Markers,
    ) {
        let own = match outcome.gain {
            Gain::NewCodeOnPath => 10,
            Gain::NewCode => promise.min(0) - 3,
            Gain::Nothing => promise.min(0) - 10,
        };
        // The items of a menu share their listener, so one that led nowhere says little of the next.
        if let Some(next) = events::next_menu_item(&episode.steps).filter(|_| !outcome.has_missed) {
            let decay = if outcome.gain == Gain::Nothing { 8 } else { 1 };
            self.agenda.propose(Kind::Menu, own.max(promise - decay), episode.start().then(next));
        }
        if let Some(spare) = self.spares.remove(episode).filter(|_| outcome.has_missed) {
            self.agenda.propose(Kind::Control, promise, spare);
        }
        let doubt = FAR_FETCHED * i32::from(self.is_far_fetched(episode, &outcome));
        let promise = own - doubt;
        let has_come_nearer = outcome.gain == Gain::NewCodeOnPath;
        self.follow_aims(episode, &outcome);
        if outcome.gain > Gain::Nothing || !episode.steps.is_empty() {
            self.follow_controls(episode, &outcome.controls, promise, has_come_nearer);
        }
        let behind = episode.then([Step::ClosePopup {}]);
        if outcome.gain > Gain::Nothing {
            self.propose_walk(episode, &outcome.controls, promise);
        }
        self.follow_controls(&behind, &outcome.controls_behind, promise + 10, false);
        // A popup shows what the page, or the user on it, has just caused.
        let is_on_page =
            !episode.steps.is_empty() && !episode.steps.iter().any(Step::shows_own_page);
        if has_come_nearer && is_on_page && episode.steps.len() < MOST_STEPS {
            let panels = self.offers.iter().filter_map(|(.., steps)| steps.last());
            let has_popup = self.has_popup();
            let is_panel =
                |it: &&Step| it.opens_panel() && (has_popup || **it == Step::OpenSidebar {});
            let ends_there = self.open_aims().any(|it| it.context == Context::Popup);
            let begins_there = self.open_aims().any(|it| it.has_source("popup."));
            let is_aimed = ends_there || (begins_there && episode.uses_extension());
            let promise = promise - if is_aimed { 0 } else { 25 };
            for opening in panels.filter(is_panel) {
                self.agenda.propose(Kind::Surface, promise, episode.then([opening.clone()]));
            }
        }
        // One item of a menu marks something, and another saves that.
        if let [.., Step::Menu { on, item: None, .. }] = &episode.steps[..]
            && outcome.gain > Gain::Nothing
        {
            for title in self.saving_items.iter().take(MOST_SAVING_ITEMS) {
                let save = Step::Menu { on: on.clone(), item: Some(title.clone()), number: None };
                self.agenda.propose(Kind::Menu, promise + ON_PATH / 2, episode.then([save]));
            }
        }
        // What has just been saved may be listed, to be edited or deleted, when that opens again.
        if let Some(opening) = episode.steps.iter().rfind(|step| step.opens_panel())
            && outcome.sinks.iter().any(|it| matches!(it, Sink::Suspected(_)))
            && episode.steps.len() + 2 < MOST_STEPS
        {
            let again = episode.then([Step::ClosePopup {}, opening.clone()]);
            self.agenda.propose(Kind::Surface, promise, again);
        }

        let mut fitted = episode.clone();
        let missing = self.coverage.missing_elements(&outcome.logs);
        fitted.selectors.extend(
            missing.into_iter().take(MOST_ELEMENTS.saturating_sub(episode.selectors.len())),
        );
        let has_gained = outcome.gain > Gain::Nothing;
        let is_new = |selector: &&String| self.selectors.insert((*selector).clone());
        let has_new_selector = fitted.selectors.iter().filter(is_new).count() > 0;
        if has_gained {
            self.agenda.propose(Kind::Site, if has_new_selector { promise } else { -30 }, fitted);
        }
        // A script that the extension's button or menu has injected is not there without that.
        let listening = match episode.uses_extension() && episode.steps.len() < MOST_STEPS {
            true => behind,
            false => episode.start(),
        };
        for (site, (kind, own, steps)) in self.coverage.awaited_events(&outcome.logs) {
            // Sweeps of keys and gestures are too long to be repeated on every page.
            if self.awaited.insert((site, steps.clone()))
                || (has_gained && kind == Kind::PageEvent && episode.steps.is_empty())
            {
                let is_source =
                    kind == Kind::Key && self.open_aims().any(|it| it.has_source("content.key"));
                let promise = promise + own + ON_PATH / 2 * i32::from(is_source);
                for held in events::with_keys_held(&steps, || self.lead_up()) {
                    self.agenda.propose(kind, promise + ON_PATH / 2, listening.then(held));
                }
                self.agenda.propose(kind, promise, listening.then(steps));
            }
        }
        // A button in the address bar is there on some pages only.
        if episode.steps.is_empty()
            && episode.setup.is_empty()
            && self.package.manifest().get("/page_action").is_some()
            && self.open_aims().any(|it| it.has_source("popup.") || it.has_source("pageAction."))
        {
            self.agenda.propose(Kind::Surface, ON_PATH, episode.then([Step::OpenPageAction {}]));
        }
        if has_gained && episode.steps.is_empty() {
            self.follow_start(episode, promise);
        } else if episode.steps.is_empty() && episode.setup.contains(&Step::OpenOptions {}) {
            // An option that changed nothing here may be for another site.
            self.combine_start(episode, promise);
        }
        self.follow_branches(episode, outcome, doubt, markers);
    }

    /// Proposes what single leaks are seen to wait for.
    fn follow_aims(&mut self, episode: &Episode, outcome: &Outcome) {
        let chooser = Chooser { package: self.package, instrumented: self.instrumented };
        let has_stored = outcome.sinks.iter().any(|it| matches!(it, Sink::Suspected(_)));
        let open = self.aims.suspected.iter().enumerate();
        for (number, aim) in open.filter(|(number, _)| !self.coverage.is_reached[*number]) {
            if has_stored || (outcome.gain == Gain::NewCodeOnPath && !episode.makes_up_setting()) {
                for choice in chooser.choices(&outcome.logs, &outcome.settings, aim) {
                    let mut chosen = episode
                        .with_settings(outcome.settings.choosing(&choice.stored, &choice.wanted));
                    // What has led to one leak is the best way to its neighbours.
                    let promise = ON_PATH * (i32::from(has_stored) - i32::from(!choice.is_label));
                    events::aim_drags(&mut chosen.steps, &choice.wanted);
                    self.agenda.propose_for(number, promise, chosen.clone());
                    // It may read its settings only when it starts.
                    chosen.setup.push(Step::Restart {});
                    self.agenda.propose_for(number, promise - ON_PATH, chosen);
                }
            }
            // It may save a whole list, from which it has taken this site's entry or has none.
            if outcome.sinks.contains(&Sink::Unmarked(number)) {
                let finds = self
                    .found
                    .iter()
                    .filter(|it| it.hints.is_empty())
                    .flat_map(|it| it.episodes.last());
                for earlier in finds.filter(|it| it.setup == episode.setup).take(2) {
                    self.agenda.propose_for(number, 0, episode.after(earlier));
                }
            }
            if has_stored && aim.has_source("options.") {
                self.agenda.propose_for(number, -ON_PATH, episode.then([Step::OpenOptions {}]));
            }
        }
    }

    /// A key that is not stored yet is tried with `true`, and may have been meant for a list.
    fn is_far_fetched(&mut self, episode: &Episode, outcome: &Outcome) -> bool {
        if outcome.has_new_type_error && episode.makes_up_setting() {
            self.faulty_setups.push(episode.setup.clone());
        }
        self.faulty_setups.iter().any(|setup| episode.setup.starts_with(setup))
    }

    /// On another site, or with other settings, what the extension offers may do other things.
    fn follow_start(&mut self, start: &Episode, promise: i32) {
        let is_likely =
            |(kind, own, _): &&Event| !matches!(kind, Kind::Tabs | Kind::Scenery) || *own > 5;
        for (kind, own, steps) in self.offers.iter().filter(is_likely) {
            self.agenda.propose(*kind, promise + own - 20, start.then(steps.clone()));
        }
        self.combine_start(start, promise);
    }

    /// Tries its settings on the pages of the other starts, and theirs on its page.
    fn combine_start(&mut self, start: &Episode, promise: i32) {
        for other in &self.starts {
            for (settings, page) in [(start, other), (other, start)] {
                let both = Episode { setup: settings.setup.clone(), ..page.clone() };
                self.agenda.propose(Kind::Option, promise.min(0), both);
            }
        }
        self.starts.push(start.clone());
    }

    fn follow_branches(
        &mut self,
        episode: &Episode,
        outcome: Outcome,
        doubt: i32,
        markers: &Markers,
    ) {
        let Outcome { logs, settings, gain, .. } = outcome;
        let mut inputs = episode.texts.to_inputs(markers, PRIVATE_PHASE);
        inputs.extend(settings.to_inputs());
        let mut shadows = Shadows::new(inputs.clone());
        Texts::cast_shadows(&mut shadows);
        settings.cast_shadows(&mut shadows);
        let entries: Vec<_> = logs.into_iter().map(|log| log.entries).collect();
        let tasks = symbolic::decisions(&self.instrumented.sites, &mut shadows, &entries);
        self.decisions.add(&tasks);
        let is_promising = gain == Gain::NewCodeOnPath || episode.texts != Texts::default();

        let path = Rc::new(Path { episode: episode.clone(), inputs, settings, tasks });
        for (task, entries) in entries.iter().enumerate() {
            let is_on_path = entries.iter().any(|entry| self.coverage.is_on_path(entry.site));
            let count = path.tasks[task].len();
            for decision in 0..count {
                let branch = Branch { path: Rc::clone(&path), task, decision };
                let is_known = self.coverage.has_gone_both_ways(branch.goal().site);
                if self.decisions.is_new(&branch, is_on_path && is_promising) {
                    // The last decision of a task is the one that ended it.
                    let promise = ON_PATH * i32::from(is_on_path) - 15 * i32::from(is_known)
                        + 5 * i32::from(decision + 1 == count)
                        + count.min(10) as i32 * i32::from(is_on_path)
                        - doubt
                        - self.doubt_about(&branch);
                    self.agenda.add(Kind::Branch, promise, Task::Turn(branch));
                }
            }
        }
    }

    pub(super) fn open_aims(&self) -> impl Iterator<Item = &'a Aim> {
        self.coverage.open_aims().map(|number| &self.aims.suspected[number])
    }

    /// The analysis knows which leaks wait for a setting.
    fn doubt_about(&self, branch: &Branch) -> i32 {
        let needs_setting = self.open_aims().any(|aim| aim.is_opt_in);
        match branch.setting() {
            Some(Value::Text(text)) if text.is_empty() => FAR_FETCHED,
            Some(_) if !needs_setting => ON_PATH,
            _ => 0,
        }
    }
}
