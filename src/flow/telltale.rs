//! Names and strings that minifiers leave alone, by which code in a bundle is recognised.

use std::ops::BitOrAssign;

/// One bit for each of [`WORDS`], and one for all of [`PLATFORM`].
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Telltales(u32);

const WORDS: [&str; 18] = [
    "_defaultConfig",
    "_driverSet",
    "_middlewares",
    "addedNodes",
    "api-metadata.json has not been included in browser-polyfill",
    "blocking",
    "forced",
    "jquery",
    "keyval-store",
    "modulepreload",
    "objectStore",
    "readwrite",
    "relList",
    "sham",
    "stat",
    "upgrade",
    "upgradeneeded",
    "verno",
];

/// Without one of these, code cannot take in private data, keep it or guard it.
const PLATFORM: [&str; 13] = [
    "addUrl",
    "caches",
    "inIncognitoContext",
    "incognito",
    "indexedDB",
    "localStorage",
    "onConnect",
    "onMessage",
    "sendMessage",
    "storage",
    "tabs",
    "webNavigation",
    "webRequest",
];

impl Telltales {
    pub(super) fn of(word: &str) -> Self {
        let index = WORDS.iter().position(|it| *it == word);
        let index = index.or(PLATFORM.contains(&word).then_some(WORDS.len()));
        Self(index.map_or(0, |index| 1 << index))
    }

    /// Each of `words` must be among [`WORDS`].
    pub(super) fn include(self, words: &[&str]) -> bool {
        self.0 != 0 && words.iter().all(|word| self.0 & Self::of(word).0 != 0)
    }

    pub(super) fn name_the_platform(self) -> bool {
        self.0 >> WORDS.len() != 0
    }
}

impl BitOrAssign for Telltales {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
