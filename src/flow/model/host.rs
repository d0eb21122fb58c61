//! The objects that the browser hands over, as [`Shape`] describes them.

use std::collections::BTreeSet;

use crate::flow::engine::{Engine, Key};
use crate::flow::known::{Known, Subject};
use crate::flow::summary::Deed;
use crate::flow::trail::{Move, Trail};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::{Content, Data, Shape};
use crate::script::Span;

impl Engine<'_> {
    pub(super) fn host_field(
        &mut self,
        host: Fact,
        shape: Shape,
        subject: Subject,
        key: &Key,
        span: Span,
    ) -> Value {
        let browser = self.target.browser;
        let content = match key {
            Key::Named(name) => shape.field(browser, self.names.text(*name)),
            _ => shape.data(browser).map_or(Content::Harmless, Content::Private),
        };
        if subject == Subject::Event && matches!(content, Content::Private(_)) {
            self.note_sight(host.trail, span);
        }
        if shape == Shape::Tab && matches!(key, Key::Named(it) if self.names.text(*it) == "url") {
            self.note_address(host.trail, subject, span);
        }
        let mut value = self.content(content, subject, host.trail, span);
        if shape == Shape::Window
            && let Some(tabs) = value.only().and_then(Thing::object)
        {
            self.heap.object_mut(tabs).is_of_one_window = true;
        }
        if !matches!(key, Key::Named(_)) {
            // It may be any of the fields, as in a loop that copies them.
            for data in BTreeSet::from_iter(shape.all_data(browser)) {
                let other = self.trails.step(host.trail, Move::Read(data), self.site(span));
                value = value.map(|it| Fact { trail: self.trails.joined(it.trail, other), ..it });
            }
        }
        value.given(host.path())
    }

    /// What the browser gives for `content`, when it is about `subject`.
    pub(super) fn content(
        &mut self,
        content: Content,
        subject: Subject,
        trail: Trail,
        span: Span,
    ) -> Value {
        let fact = |thing| Value::from(Fact { trail, ..Fact::new(thing, Known::NOTHING) });
        match content {
            Content::Harmless => Thing::Plain.into(),
            Content::Private(data) => self.private(data, subject, trail, span),
            Content::Incognito => Value::flag(subject, Known::NOTHING),
            Content::CookieStoreId => {
                let store = Thing::Text(self.names.of(self.target.browser.private_cookie_store()));
                Value::of(store, Known::private(subject))
                    .or(&Value::of(Thing::Plain, Known::normal(subject)))
            }
            Content::TabId => fact(Thing::TabId(subject)),
            Content::WindowId => fact(Thing::WindowId(subject)),
            Content::One(shape) => fact(Thing::Host(shape, subject)),
            Content::Maybe(shape) => fact(Thing::Host(shape, subject)).or(&Thing::Nothing.into()),
            Content::OneOrMany(shape) => self
                .content(Content::One(shape), subject, trail, span)
                .or(&self.content(Content::Many(shape), subject, trail, span)),
            Content::Many(shape) => {
                let known = std::mem::take(&mut self.frame.known);
                let list = self.array_of(
                    &fact(Thing::Host(shape, subject)),
                    span.end,
                    10 + subject as u32,
                );
                self.frame.known = known;
                list
            }
        }
    }

    /// Private data that is read at `span`.
    pub(super) fn private(
        &mut self,
        data: Data,
        subject: Subject,
        trail: Trail,
        span: Span,
    ) -> Value {
        self.note(span, Deed::Obtains);
        self.record.for_flows.reads.insert((self.site(span), data));
        let trail = self.trails.step(trail, Move::Read(data), self.site(span));
        Fact { trail, ..Fact::new(Thing::Private(subject), Known::NOTHING) }.into()
    }

    /// Private data from the page or window that the current code is about.
    pub(super) fn private_here(&mut self, data: Data, span: Span) -> Value {
        self.private(data, Subject::Event, Trail::NONE, span).given(self.frame.known)
    }

    pub(super) fn in_incognito_context(&mut self) -> Value {
        if self.follows_its_window() {
            return Value::flag(Subject::Event, Known::NOTHING);
        }
        self.record.blind_tests.insert(self.frame.activation);
        Thing::Bool(false).into()
    }

    pub(super) fn follows_its_window(&self) -> bool {
        self.context().follows_its_window(self.target.browser, self.target.is_split)
    }
}
