//! The answers to queries for tabs, windows and the like, and whose window each is about.

use crate::flow::engine::Engine;
use crate::flow::known::{Known, Subject};
use crate::flow::trail::{Move, Trail};
use crate::flow::value::{Thing, Value};
use crate::platform::table::{Query, Scope};
use crate::platform::{Browser, Content, Context, Shape};
use crate::script::Span;

/// The members by which a query names one window.
const WINDOW_NAMES: [&str; 3] = ["currentWindow", "lastFocusedWindow", "windowId"];

impl Engine<'_> {
    pub(super) fn query(&mut self, query: Query, first: Value, span: Span) -> Value {
        let mut ids = first.clone();
        for name in ["tabId", "windowId"] {
            ids.add_all(&self.field(&first, name, span));
        }
        let is_set = |this: &mut Self, name| {
            let value = this.field(&first, name, span);
            first.things().any(|it| it.object().is_some())
                && value
                    .things()
                    .any(|it| !matches!(it, Thing::Nothing | Thing::Bool(false) | Thing::Plain))
        };
        let mut subjects: Vec<_> =
            ids.facts().filter_map(|id| Some((id.thing.id_subject()?, id.path()))).collect();
        let may_be_of_all = query.scope == Scope::All && self.may_leave_window_open(&first, span);
        if may_be_of_all {
            subjects.clear();
        }
        if let Some(id) = ids.facts().find(|id| id.thing.id_subject().is_some()) {
            self.record.asked_about.insert(self.site(span), id.trail);
        }
        if subjects.iter().any(|(subject, _)| *subject == Subject::Kept) {
            self.record.asked_about_earlier.insert(self.site(span));
            // With one subject, a test of the answer speaks for it whichever tab it is.
            for (subject, known) in subjects.iter_mut().filter(|(it, _)| *it == Subject::Event) {
                (*subject, *known) = (Subject::Kept, known.moved(Subject::Event, Subject::Kept));
            }
        }
        if subjects.is_empty() {
            let subject = match query.scope {
                Scope::All if !self.target.is_split => {
                    let names_window =
                        WINDOW_NAMES.into_iter().any(|it| is_set(self, it)) && !may_be_of_all;
                    // Firefox shows the options page in private windows too, beside their other tabs.
                    let is_beside_options = self.context() == Context::Options
                        && self.target.browser == Browser::Firefox
                        && !is_set(self, "active");
                    if names_window && !is_beside_options {
                        Subject::Event
                    } else {
                        Subject::Listed
                    }
                }
                Scope::CookieStore if !is_set(self, "storeId") && !self.follows_its_window() => {
                    return self.value(Thing::Unknown);
                }
                // The event's tab need not be in the window that is in front.
                Scope::One
                    if query.result == Content::One(Shape::Window)
                        && self.may_be_for_a_window_behind() =>
                {
                    Subject::Listed
                }
                _ => Subject::Event,
            };
            // A test of some other list says nothing of this one.
            subjects.push((subject, self.frame.known.for_callee()));
        }
        let store = self.field(&first, "cookieStoreId", span);
        let private = self.target.browser.private_cookie_store();
        let is_normal =
            matches!(store.only(), Some(Thing::Text(it)) if self.names.text(it) != private);
        let mut answer = Value::default();
        for (subject, mut known) in subjects {
            if is_normal {
                known |= Known::normal(subject);
            }
            let trail = self.trails.step(Trail::NONE, Move::Query(subject), self.site(span));
            answer.add_all(&self.content(query.result, subject, trail, span).given(known));
        }
        answer
    }

    /// Whether one of these queries may name no window, as `all ? {} : { currentWindow: true }` does.
    fn may_leave_window_open(&mut self, queries: &Value, span: Span) -> bool {
        queries.facts().filter(|it| it.thing.object().is_some()).any(|query| {
            WINDOW_NAMES.into_iter().all(|name| {
                let value = self.field(&query.into(), name, span);
                let is_unset = |it| matches!(it, Thing::Nothing | Thing::Bool(false));
                // An id that comes from a variable seems undefined, as that once was.
                value.things().any(is_unset) && value.things().all(|it| it.id_subject().is_none())
            })
        })
    }

    fn may_be_for_a_window_behind(&self) -> bool {
        const EVENTS: [&str; 4] = ["tabs.onUpdated", "webNavigation.", "webRequest.", "cookies."];
        let events = self.events_behind(self.site(Span::default()));
        !self.target.is_split
            && events.iter().any(|event| EVENTS.iter().any(|it| event.starts_with(it)))
    }
}
