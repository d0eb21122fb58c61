//! The things that an abstract [value](super::value) is a set of.

use super::heap::{LOST, ObjectId};
use super::known::Subject;
use super::names::{ApiId, Name};
use crate::platform::Shape;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Thing {
    /// `undefined` or `null`.
    Nothing,
    Bool(bool),
    /// A boolean that comes from a witness.
    Flag(bool),
    Number(i32),
    Text(Name),
    /// A harmless string of which only parts are known, as `` `site${n}` `` is.
    Pattern(Name),
    /// Any harmless primitive.
    Plain,
    /// Anything harmless, from code that the analysis does not see.
    Unknown,
    /// A part of an extension API, or a built-in.
    Api(ApiId),
    Node(Node),
    Object(ObjectId, Subject),
    /// Made from an object's contents, as by `JSON.stringify`, and as private as they are.
    Serialized(ObjectId, Subject),
    /// Only in a property.
    Getter(ObjectId),
    Setter(ObjectId),
    /// An object from the browser that may be about a private window.
    Host(Shape, Subject),
    TabId(Subject),
    WindowId(Subject),
    /// Private data, or anything made from it.
    Private(Subject),
}

/// Something of the DOM.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Node {
    /// Of the web page.
    Page,
    /// Of the extension's own, and the user may type text into it.
    TextField,
    /// A link that the extension has made, which gives back the address that it was given.
    Anchor,
    /// A `<link>` that the extension has made, or a popup's `location`, which load that address.
    Link,
    /// A `<script>` that one of the extension's pages has made.
    Script,
    /// Of the extension's own, with nothing private in it.
    Inert,
}

impl Thing {
    /// A number in the same order as things are, which is quicker to compare.
    pub(super) fn rank(self) -> u64 {
        let (variant, number, subject) = match self {
            Self::Nothing => (0, 0, Subject::Event),
            Self::Bool(it) => (1, it.into(), Subject::Event),
            Self::Flag(it) => (2, it.into(), Subject::Event),
            Self::Number(it) => (3, it.cast_unsigned(), Subject::Event),
            // A pattern's number is higher than any other name's.
            Self::Text(it) | Self::Pattern(it) => (4, it.number(), Subject::Event),
            Self::Plain => (5, 0, Subject::Event),
            Self::Unknown => (6, 0, Subject::Event),
            Self::Api(it) => (7, it.number(), Subject::Event),
            Self::Node(it) => (8, it as u32, Subject::Event),
            Self::Object(it, subject) => (9, it, subject),
            Self::Serialized(it, subject) => (10, it, subject),
            Self::Getter(it) => (11, it, Subject::Event),
            Self::Setter(it) => (12, it, Subject::Event),
            Self::Host(it, subject) => (13, it as u32, subject),
            Self::TabId(subject) => (14, 0, subject),
            Self::WindowId(subject) => (15, 0, subject),
            Self::Private(subject) => (16, 0, subject),
        };
        variant << 40 | u64::from(number) << 8 | subject as u64
    }

    /// The key by which a property is listed.
    pub(super) fn key(name: Name) -> Self {
        match name {
            _ if name.is_hidden() => Self::Plain,
            _ if name.is_pattern() => Self::Pattern(name),
            _ => Self::Text(name),
        }
    }

    pub(super) fn without_witness(self) -> Self {
        if let Self::Flag(truth) = self { Self::Bool(truth) } else { self }
    }

    pub(super) fn is_constant(self) -> bool {
        matches!(
            self,
            Self::Nothing | Self::Bool(_) | Self::Flag(_) | Self::Number(_) | Self::Text(_)
        )
    }

    pub(super) fn is_lost(self) -> bool {
        matches!(self, Self::Object(LOST, _) | Self::Serialized(LOST, _))
    }

    pub(super) fn object(self) -> Option<ObjectId> {
        if let Self::Object(object, _) = self { Some(object) } else { None }
    }

    pub(super) fn id_subject(self) -> Option<Subject> {
        if let Self::TabId(subject) | Self::WindowId(subject) = self { Some(subject) } else { None }
    }

    /// Whether private data could be in it.
    pub(super) fn may_carry_data(self) -> bool {
        matches!(self, Self::Object(..) | Self::Serialized(..) | Self::Host(..) | Self::Private(_))
    }

    pub(super) fn subject(mut self) -> Option<Subject> {
        self.subject_mut().copied()
    }

    pub(super) fn about(mut self, subject: Subject) -> Self {
        if let Some(old) = self.subject_mut() {
            *old = subject;
        }
        self
    }

    fn subject_mut(&mut self) -> Option<&mut Subject> {
        match self {
            Self::Object(_, subject)
            | Self::Serialized(_, subject)
            | Self::Host(_, subject)
            | Self::TabId(subject)
            | Self::WindowId(subject)
            | Self::Private(subject) => Some(subject),
            _ => None,
        }
    }
}
