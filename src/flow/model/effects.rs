//! What is noted of a call of an extension API for the repairs, apart from the data that it keeps.

use crate::flow::Crossing;
use crate::flow::engine::{Arguments, Engine, Key};
use crate::flow::heap::Kind;
use crate::flow::known::Subject;
use crate::flow::summary::{Deed, Effect};
use crate::flow::value::Thing;
use crate::platform::table::{self, InPrivate, Row};
use crate::platform::{Context, listener};
use crate::script::Span;

impl Engine<'_> {
    /// What is noted of a call whether or not it keeps anything.
    pub(super) fn note_call(&mut self, row: &Row, path: &str, arguments: &Arguments, span: Span) {
        self.note_for_session(row, path, span);
        self.note_crossing(path, arguments, span);
        if matches!(path, "tabs.create" | "tabs.update" | "windows.create") {
            let address = self.field(&arguments.all(), "url", span);
            self.open_own_page(&address, false);
        }
        if path.starts_with("storage") {
            self.note_unknown_callback(&arguments.get(1), span);
            if path.ends_with(".set") {
                self.note_items(&arguments.get(0), span);
            }
        }
        if row.has_effect()
            && [".open", ".openPopup", ".openOptionsPage"].iter().any(|it| path.ends_with(it))
        {
            self.note_effect(span, Effect::Navigates);
        }
        if row.kind == table::Kind::Navigates {
            self.note_effect(span, Effect::Navigates);
            let is_other_id = |it: Thing| {
                it != Thing::Nothing
                    && it.object().is_none_or(|it| self.heap.kind(it) != Kind::Plain)
                    && it.id_subject() != Some(Subject::Event)
            };
            if !path.ends_with(".create") && arguments.get(0).things().any(is_other_id) {
                self.note(span, Deed::Steers);
            }
        }
    }

    /// Notes a call that the private side of a session repair treats in a way of its own.
    fn note_for_session(&mut self, row: &Row, path: &str, span: Span) {
        let (site, context) = (self.site(span), self.context());
        let treatment = row.in_private(self.target.browser);
        let is_held_back = matches!(treatment, InPrivate::Skipped | InPrivate::Refused);
        if is_held_back && self.frame.is_event && context != Context::Options {
            self.record.held_back.entry(path.to_owned()).or_insert(site);
        }
        if treatment == InPrivate::OnRequest
            && context == Context::Background
            && self.frame.is_event
        {
            self.record.on_request.insert(site, path.to_owned());
        }
        let is_momentary =
            ["storage.", "runtime.", "tabs.", "windows."].iter().any(|it| path.starts_with(it))
                || path.starts_with("scripting.") && !path.ends_with("ContentScripts");
        let is_apart =
            is_held_back || matches!(treatment, InPrivate::ByRuntime | InPrivate::ByBrowser);
        if is_apart && context == Context::Popup && row.has_effect() && !is_momentary {
            self.record.one_sided.insert(site);
        }
    }

    fn note_crossing(&mut self, path: &str, arguments: &Arguments, span: Span) {
        let crossing = match path {
            "alarms.create" => Crossing::AlarmFromStart,
            "runtime.openOptionsPage" => Crossing::HandsToOptions,
            "scripting.registerContentScripts"
            | "scripting.updateContentScripts"
            | "userScripts.register" => Crossing::RegistersScript,
            "windows.create" => {
                let asked =
                    self.without_noting(|this| this.field(&arguments.get(0), "incognito", span));
                if !asked.things().any(|it| it == Thing::Bool(true)) {
                    return;
                }
                Crossing::OpensPrivateWindow
            }
            _ => return,
        };
        self.record.crossings.insert((crossing, self.site(span)));
    }

    /// What a call does besides recording.
    pub(super) fn note_effects(
        &mut self,
        row: &Row,
        path: &str,
        arguments: &Arguments,
        span: Span,
    ) {
        if path.starts_with("storage") {
            if path.ends_with(".remove") || path.ends_with(".clear") {
                self.note(span, Deed::Erases);
                let given = arguments.get(0);
                let names = self.without_noting(|this| this.elements(&given, span)).or(&given);
                let keys = names.things().filter_map(|it| match it {
                    Thing::Text(name) => Some(Key::Named(name)),
                    _ => None,
                });
                self.note_keys(keys, Deed::Empties, span);
            }
        } else if row.has_effect() {
            // What a message or an injected function leads to is followed.
            if row.kind == table::Kind::Decorates {
                self.note_effect(span, Effect::Decorates);
            } else if path == "alarms.create" {
                self.note_effect(span, Effect::Schedules);
            } else if !path.ends_with(".sendMessage") && !path.ends_with(".executeScript") {
                self.note_effect(span, Effect::UsesApi);
            }
            if !path.ends_with(".setBadgeText") && self.shapes_a_tab(path) {
                self.record.show(self.site(span), &arguments.all());
            }
        }
    }

    /// Whether the call changes what happens in a tab that is open. To open an entry of the record
    /// anew, to export it, to search it from the address bar, and to use it in the extension's own pages
    /// are ways to look at it.
    fn shapes_a_tab(&self, path: &str) -> bool {
        let only_shows = ["runtime.", "downloads.", "tabs.create", "windows.create", "sessions."];
        let events = || self.events_behind(self.site(Span::default()));
        self.context() == Context::Background
            && !only_shows.iter().any(|it| path.starts_with(it))
            && !matches!(events()[..], [only] if listener::is_a_search(only))
    }
}
