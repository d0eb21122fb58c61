//! Strings and API paths, as small numbers.

use rustc_hash::FxHashMap;
use swc_atoms::Atom;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Name(u32);

/// A dotted path from a global, such as `browser.tabs.query` or `JSON.parse`.
pub(super) type ApiId = Name;

/// Hidden properties, which every object may have, and some names that are needed often.
const RESERVED: [&str; 19] = [
    "<any>",
    "<entries>",
    "<by id>",
    "<keys>",
    "<prototype>",
    "<inner>",
    "<patterns>",
    "",
    "prototype",
    "length",
    "__proto__",
    "methods",
    "action",
    "cmd",
    "command",
    "method",
    "type",
    "what",
    "constructor",
];

pub(super) const GAP: char = '*';
/// The bit that marks a name as a pattern.
const PATTERN: u32 = 1 << 28;

impl Name {
    /// Holds what was written under a harmless key that the analysis does not know.
    pub(super) const ANY: Self = Self(0);
    /// Holds elements, and what was written under a private key.
    pub(super) const ENTRIES: Self = Self(1);
    /// Holds what was written under a tab's or window's id.
    pub(super) const BY_ID: Self = Self(2);
    /// Holds the keys that are not constants.
    pub(super) const KEYS: Self = Self(3);
    pub(super) const PARENT: Self = Self(4);
    /// Holds what a promise resolves to, or what a proxy or bound function stands for.
    pub(super) const INNER: Self = Self(5);
    /// Holds the patterns under which something was written.
    pub(super) const PATTERNS: Self = Self(6);
    pub(super) const EMPTY: Self = Self(7);
    pub(super) const PROTOTYPE: Self = Self(8);
    pub(super) const LENGTH: Self = Self(9);
    pub(super) const PROTO: Self = Self(10);
    pub(super) const METHODS: Self = Self(11);

    /// The fields in which messages say what they are for.
    pub(super) const TAGS: [Self; 6] = [Self(12), Self(13), Self(14), Self(15), Self(16), Self(17)];
    pub(super) const CONSTRUCTOR: Self = Self(18);
    /// The pattern for a key that was got by listing those of stored data.
    pub(super) const LISTED: Self = Self(Self::ANY.0 | PATTERN);

    pub(super) fn number(self) -> u32 {
        self.0
    }

    /// Whether the name with this number stands for keys that are built at run time.
    pub(super) fn is_computed(number: u32) -> bool {
        Self(number).is_hidden() || Self(number).is_pattern()
    }

    pub(super) fn is_hidden(self) -> bool {
        self < Self::EMPTY
    }

    /// Whether the property is among an object's values.
    pub(super) fn is_enumerable(self) -> bool {
        !matches!(
            self,
            Self::KEYS
                | Self::PARENT
                | Self::INNER
                | Self::PATTERNS
                | Self::PROTOTYPE
                | Self::CONSTRUCTOR
        )
    }

    /// Whether it stands for every key that its text matches, with [`GAP`] for any run of characters.
    pub(super) fn is_pattern(self) -> bool {
        self.0 & PATTERN != 0
    }
}

pub(super) struct Names {
    texts: Vec<Atom>,
    names: FxHashMap<Atom, Name>,
    numbers: FxHashMap<i32, Name>,
    children: FxHashMap<(ApiId, Name), ApiId>,
}

impl Names {
    pub(super) fn new() -> Self {
        let (names, numbers, children) = Default::default();
        let mut table = Self { texts: Vec::new(), names, numbers, children };
        for text in RESERVED {
            table.of(text);
        }
        table
    }

    pub(super) fn of(&mut self, text: impl Into<Atom>) -> Name {
        *self.names.entry(text.into()).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            Name(self.texts.len() as u32 - 1)
        })
    }

    pub(super) fn of_number(&mut self, number: i32) -> Name {
        if let Some(&name) = self.numbers.get(&number) {
            return name;
        }
        let name = self.of(number.to_string());
        self.numbers.insert(number, name);
        name
    }

    pub(super) fn text(&self, name: Name) -> &Atom {
        &self.texts[(name.0 & !PATTERN) as usize]
    }

    pub(super) fn pattern(&mut self, text: &str) -> Name {
        Name(self.of(text).0 | PATTERN)
    }

    /// Whether some key may match both, judged by how they start and end.
    pub(super) fn overlap(&self, pattern: Name, other: Name) -> bool {
        let ends = |name| {
            let text = &**self.text(name);
            (text.split(GAP).next().unwrap_or(text), text.rsplit(GAP).next().unwrap_or(text))
        };
        let ((start, end), text) = (ends(pattern), self.text(other));
        if !other.is_pattern() {
            return !other.is_hidden()
                && text.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
        }
        // `site${n}` and `sites${n}` could meet, but no author would let them.
        (start, end) == ends(other)
    }

    pub(super) fn child(&mut self, api: ApiId, name: Name) -> ApiId {
        if let Some(&child) = self.children.get(&(api, name)) {
            return child;
        }
        let child = self.of(format!("{}.{}", self.text(api), self.text(name)));
        self.children.insert((api, name), child);
        child
    }
}
