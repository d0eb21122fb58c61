//! The private markers that the extension still has once the private session is over.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::Error;
use crate::browser::{Action, Form, Marker, Match, Mode};
use crate::trace::event::{Backwards, ProbeEvent};
use crate::trace::play::{Cue, Observer, Scene};
use crate::trace::probe;

#[derive(Default)]
pub(in crate::trace) struct Memory {
    pub(in crate::trace) remembered: BTreeSet<(Marker, Form, Holder)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::trace) enum Holder {
    /// Reachable from a variable of this name, through these properties.
    Variable(String, Vec<String>),
    /// Under this key.
    Area(Area, String),
    /// Sent to a content script in a normal window.
    Message,
    /// Shown in a page or popup of a normal window.
    Page,
    /// Shown by the toolbar button of a normal window.
    Button,
}

/// Memory that the browser keeps for an extension.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::trace) enum Area {
    Storage,
    Rules,
    Alarms,
    /// The `sessionStorage` of its own pages.
    Web,
    Menus,
}

impl Observer for Memory {
    fn notice(&mut self, cue: &Cue, scene: &mut Scene) -> Result<(), Error> {
        match cue {
            _ if scene.is_private_open || !scene.has_been_private => {}
            Cue::Acted(Action::EndPrivateSession) => {
                self.search_memory(scene)?;
                self.search_page(scene)?;
            }
            Cue::Acted(Action::Step(_, step)) if step.url().is_some() || step.shows_own_page() => {
                self.search_page(scene)?;
            }
            Cue::Event(ProbeEvent::Told { needles }) => {
                self.remember(scene.markers_of(needles), &Holder::Message);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Memory {
    fn search_memory(&mut self, scene: &mut Scene) -> Result<(), Error> {
        let needles = scene.search.needles().iter().filter(|it| it.marker.mode == Mode::Private);
        let needles: Vec<_> = needles.map(|needle| needle.text.as_str()).collect();
        for retained in scene.browser.search_memory(&needles)? {
            let holder = Holder::Variable(retained.variable, retained.through);
            self.remember_text(&retained.text, &holder, scene);
        }

        let search_areas = probe::command("searchAreas", ());
        for answer in scene.browser.drive(|driver| driver.evaluate_in_extension(&search_areas))? {
            let areas: Vec<(Area, Backwards, Vec<usize>)> =
                serde_json::from_value(answer).unwrap_or_default();
            for (area, key, needles) in areas {
                self.remember(scene.markers_of(&needles), &Holder::Area(area, key.0));
            }
        }

        let state = probe::command("state", ());
        for answer in scene.browser.drive(|driver| driver.evaluate_in_extension(&state))? {
            if let Ok(Backwards(text)) = Backwards::deserialize(&answer["the toolbar button"]) {
                self.remember_text(&text, &Holder::Button, scene);
            }
        }
        Ok(())
    }

    /// Searches what the current page or popup shows, in its text fields too.
    fn search_page(&mut self, scene: &mut Scene) -> Result<(), Error> {
        const CONTENT: &str = "[document.documentElement?.outerHTML, ...[...document.querySelectorAll('input, textarea')].map((field) => field.value)].join()";
        let content = scene.browser.drive(|driver| driver.evaluate_in_page(CONTENT))?;
        self.remember_text(content.as_str().unwrap_or_default(), &Holder::Page, scene);
        Ok(())
    }

    fn remember(&mut self, markers: impl IntoIterator<Item = (Marker, Form)>, holder: &Holder) {
        let private = markers.into_iter().filter(|(marker, _)| marker.mode == Mode::Private);
        self.remembered.extend(private.map(|(marker, form)| (marker, form, holder.clone())));
    }

    fn remember_text(&mut self, text: &str, holder: &Holder, scene: &Scene) {
        let markers = scene.search.find(text.as_bytes()).filter_map(|found| match found {
            Match::Marker(marker, form) => Some((marker, form)),
            Match::Control => None,
        });
        self.remember(markers, holder);
    }
}
