//! `location`: a private page's address, or what the extension has put into that of its own page.

use crate::flow::engine::Engine;
use crate::flow::heap::{Kind, ObjectId};
use crate::flow::known::Subject;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::{Context, Shape};

/// Those of the address of an extension's own page that whoever opens it can fill in.
const QUERY_PARTS: [&str; 3] = ["search", "hash", "href"];

const OF_PAGES: &str = "location";
const OF_OPTIONS: &str = "location of the options page";

impl Engine<'_> {
    pub(super) fn location(&mut self, realm: u32) -> Value {
        let place = match self.realms[realm as usize].context {
            _ if self.document(realm) == Node::Page => {
                return Thing::Host(Shape::Location, Subject::Event).into();
            }
            Context::Page => OF_PAGES,
            Context::Options => OF_OPTIONS,
            // It loads the address that it is given.
            Context::Popup => return Thing::Node(Node::Link).into(),
            _ => return Thing::Plain.into(),
        };
        let location = self.own_location(place);
        if place == OF_PAGES {
            // The browser names the site round a frame, and the address that a rule has redirected.
            let address = Value::from(Thing::Host(Shape::OfPage, Subject::Event));
            let [around, rule] =
                ["ancestorOrigins", "regexSubstitution"].map(|it| self.names.of(it));
            self.heap.set(location, around, &address);
            if self.is_written(rule) {
                self.fill_in(OF_PAGES, &address, true);
            }
        }
        Thing::Object(location, Subject::Event).into()
    }

    /// Notes an address that a tab is sent to, as `blocked.html?site=…` is.
    pub(in crate::flow) fn open_own_page(&mut self, address: &Value, has_fragment: bool) {
        self.fill_in(OF_PAGES, &address.facts().filter(is_of_event).collect(), has_fragment);
    }

    /// That page may be in a normal window, which says nothing of the data that it is given.
    pub(in crate::flow) fn open_options_page(&mut self, address: &Value, has_fragment: bool) {
        let is_private = |it: &Fact| !(it.known | self.frame.known).is_normal(Subject::Event);
        let elsewhere = |it: Fact| Fact { thing: it.thing.about(Subject::Listed), ..it };
        let query: Value =
            address.facts().filter(is_of_event).filter(is_private).map(elsewhere).collect();
        self.record.options_take_data |= !query.is_empty();
        self.fill_in(OF_OPTIONS, &query, has_fragment);
    }

    fn fill_in(&mut self, place: &'static str, query: &Value, has_fragment: bool) {
        let location = self.own_location(place);
        for part in QUERY_PARTS.into_iter().filter(|it| has_fragment || *it != "hash") {
            let part = self.names.of(part);
            self.heap.set(location, part, query);
        }
    }

    fn own_location(&mut self, place: &'static str) -> ObjectId {
        let location = self.singleton(place, 0, Kind::Plain);
        for name in QUERY_PARTS.map(|it| self.names.of(it)).into_iter().chain([Name::ANY]) {
            self.heap.set(location, name, &Thing::Plain.into());
        }
        location
    }
}

fn is_of_event(fact: &Fact) -> bool {
    matches!(fact.thing, Thing::Private(Subject::Event) | Thing::Serialized(_, Subject::Event))
}
