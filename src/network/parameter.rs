//! What is changed between runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::browser::MarkerKind;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Parameter {
    /// Something that the scenario puts into its pages, or types.
    Planted(MarkerKind),
    Language,
    TimeZone,
    Screen,
    UserAgent,
    /// What an extension makes up for one installation.
    Install,
    /// One of the others, where the runs could not tell which.
    Unknown,
    /// The user's word for what differs between their captures.
    Named(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Class {
    Personal,
    Usage,
    System,
}

/// Parameters that tend to leak together, and so are changed together first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    Address,
    Content,
    Personal,
    System,
}

impl Parameter {
    pub(super) const SYSTEM: [Self; 4] =
        [Self::Language, Self::TimeZone, Self::Screen, Self::UserAgent];

    /// Its name in JSON.
    pub(crate) fn name(&self) -> &str {
        self.facts().0
    }

    /// As it stands in a sentence.
    pub(crate) fn description(&self) -> &str {
        match self {
            Self::Planted(kind) => kind.description(),
            Self::TimeZone => "time zone",
            Self::Screen => "screen size",
            Self::UserAgent => "user agent",
            Self::Install => "identifier of this installation",
            Self::Unknown => "input",
            _ => self.name(),
        }
    }

    pub(super) fn class(&self) -> Option<Class> {
        Some(match self.group()? {
            Group::Address | Group::Content => Class::Usage,
            Group::Personal => Class::Personal,
            Group::System => Class::System,
        })
    }

    pub(super) fn group(&self) -> Option<Group> {
        self.facts().1
    }

    /// The categories of Firefox's `data_collection_permissions` that cover it, the best fit first.
    pub(super) fn categories(&self) -> &'static [&'static str] {
        self.facts().2
    }

    fn facts(&self) -> (&str, Option<Group>, &'static [&'static str]) {
        use Group::{Address, Content, Personal, System};
        const BROWSING: &str = "browsingActivity";
        const CONTENT: &str = "websiteContent";
        const IDENTITY: &[&str] = &["personallyIdentifyingInfo"];
        const TECHNICAL: &[&str] = &["technicalAndInteraction"];
        const TYPED: &[&str] =
            &["websiteActivity", CONTENT, "searchTerms", "personalCommunications"];
        let (name, group, categories): (_, _, &[_]) = match self {
            Self::Planted(MarkerKind::Host) => ("host", Address, &[BROWSING]),
            Self::Planted(MarkerKind::Path) => ("path", Address, &[BROWSING]),
            Self::Planted(MarkerKind::Query) => {
                ("search-terms", Address, &["searchTerms", BROWSING])
            }
            Self::Planted(MarkerKind::Title) => ("title", Content, &[CONTENT, BROWSING]),
            Self::Planted(MarkerKind::Text) => ("page-text", Content, &[CONTENT]),
            Self::Planted(MarkerKind::Cookie) => ("cookies", Content, &[CONTENT]),
            Self::Planted(MarkerKind::ThirdParty) => {
                ("third-party-host", Content, &[CONTENT, BROWSING])
            }
            Self::Planted(MarkerKind::Etag) => ("etag", Content, &[CONTENT]),
            Self::Planted(MarkerKind::Typed) => ("typed-text", Personal, TYPED),
            Self::Planted(MarkerKind::Name) => ("name", Personal, IDENTITY),
            Self::Planted(MarkerKind::Email) => ("email", Personal, IDENTITY),
            Self::Planted(MarkerKind::Password) => ("password", Personal, &["authenticationInfo"]),
            Self::Language => ("language", System, TECHNICAL),
            Self::TimeZone => ("time-zone", System, TECHNICAL),
            Self::Screen => ("screen", System, TECHNICAL),
            Self::UserAgent => ("user-agent", System, TECHNICAL),
            Self::Install => ("install", System, TECHNICAL),
            Self::Unknown => return ("unknown", None, &[]),
            Self::Named(name) => return (name, None, &[]),
        };
        (name, Some(group), categories)
    }
}
