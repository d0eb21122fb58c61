//! Recognises markers in bytes, in the disguises that extensions and browsers give them.
//!
//! An extension chooses the *form* (plain, base64, a hash) and the browser then chooses the text
//! encoding (UTF-8, UTF-16, an IndexedDB key). URL encoding leaves a marker's letters as they are.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::{Marker, Markers};

/// Finds every form of every marker in one pass.
pub(crate) struct Search {
    needles: Vec<Needle>,
    automaton: AhoCorasick,
    /// What each pattern of the automaton means.
    meanings: Vec<Match>,
}

/// What a search found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    Marker(Marker, Form),
    Control,
}

impl Match {
    pub(crate) fn is_private(self) -> bool {
        matches!(self, Self::Marker(it, _) if it.mode == super::Mode::Private)
    }
}

/// What an extension did to a marker before storing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    Plain,
    Base64,
    Hex,
    Md5,
    Sha1,
    Sha256,
}

/// One form of one marker, as ASCII text whose case does not matter.
pub(crate) struct Needle {
    pub(crate) text: String,
    pub(crate) marker: Marker,
    pub(crate) form: Form,
}

impl Search {
    /// `addresses` are the URLs that the run visits. A hash hides the marker inside them, so they
    /// and their parts are hashed whole.
    pub(crate) fn new(markers: &Markers, addresses: impl IntoIterator<Item = String>) -> Self {
        let mut needles = Vec::new();
        let mut hashed = BTreeMap::new();
        for (marker, word) in markers.iter() {
            needles.push(Needle { text: word.to_owned(), marker, form: Form::Plain });
            needles.push(Needle { text: hex::encode(word), marker, form: Form::Hex });
            needles.extend(base64_cores(word).map(|text| Needle {
                text,
                marker,
                form: Form::Base64,
            }));
            hashed.insert(word.to_owned(), marker);
        }
        for part in addresses.into_iter().flat_map(|address| parts_of_address(&address)) {
            hashed.extend(markers.first_in(&part).map(|marker| (part, marker)));
        }

        let mut patterns = Vec::new();
        for (text, marker) in hashed {
            for (form, digest) in digests(&text) {
                let start = &digest[..DIGEST_BYTES];
                let spellings = [
                    hex::encode(start),
                    STANDARD_NO_PAD.encode(&digest[..9]),
                    URL_SAFE_NO_PAD.encode(&digest[..9]),
                ];
                needles.extend(BTreeSet::from(spellings).into_iter().map(|text| Needle {
                    text,
                    marker,
                    form,
                }));
                patterns.push((start.to_vec(), Match::Marker(marker, form)));
            }
        }
        let texts =
            needles.iter().map(|needle| (&*needle.text, Match::Marker(needle.marker, needle.form)));
        for (text, meaning) in texts.chain([(markers.control(), Match::Control)]) {
            patterns.extend(encodings(text).map(|bytes| (bytes, meaning)));
        }

        let kind = match patterns.len() <= MOST_PATTERNS_OF_A_DFA {
            true => AhoCorasickKind::DFA,
            false => AhoCorasickKind::ContiguousNFA,
        };
        let automaton = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(kind))
            .build(patterns.iter().map(|(bytes, _)| bytes))
            .expect("a scenario's size limit keeps the automaton far below its own");
        Self {
            needles,
            automaton,
            meanings: patterns.into_iter().map(|(_, meaning)| meaning).collect(),
        }
    }

    pub(crate) fn find<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = Match> + 'a {
        self.automaton.find_iter(bytes).map(|found| self.meanings[found.pattern().as_usize()])
    }

    /// For searches that run inside the browser.
    pub(crate) fn needles(&self) -> &[Needle] {
        &self.needles
    }
}

impl Form {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Base64 => "base64",
            Self::Hex => "hex",
            Self::Md5 => "MD5",
            Self::Sha1 => "SHA-1",
            Self::Sha256 => "SHA-256",
        }
    }
}

/// With more, building one takes longer than it saves in searching a profile.
const MOST_PATTERNS_OF_A_DFA: usize = 10_000;

/// Extensions often shorten a hash, so only its start is looked for.
const DIGEST_BYTES: usize = 8;

pub(crate) fn digests(text: &str) -> [(Form, Vec<u8>); 3] {
    [
        (Form::Md5, Md5::digest(text).to_vec()),
        (Form::Sha1, Sha1::digest(text).to_vec()),
        (Form::Sha256, Sha256::digest(text).to_vec()),
    ]
}

/// The base64 characters that depend on `word` alone, for each offset it can have in a longer text.
pub(crate) fn base64_cores(word: &str) -> impl Iterator<Item = String> {
    (0..3).map(move |offset| {
        let encoded = STANDARD_NO_PAD.encode(" ".repeat(offset) + word);
        encoded[(offset * 8).div_ceil(6)..(offset + word.len()) * 8 / 6].to_owned()
    })
}

/// The address, and what `URL` objects and domain helpers make of it.
pub(crate) fn parts_of_address(address: &str) -> Vec<String> {
    let Some((scheme, rest)) = address.split_once("://") else { return Vec::new() };
    let without_query = rest.split(['?', '#']).next().unwrap_or(rest);
    let (host, path) =
        without_query.split_at(without_query.find('/').unwrap_or(without_query.len()));
    let mut parts = vec![
        address.to_owned(),
        format!("{scheme}://{without_query}"),
        format!("{scheme}://{host}"),
        format!("{scheme}://{host}/"),
        without_query.to_owned(),
        host.to_owned(),
        path.to_owned(),
    ];
    parts.extend(host.match_indices('.').map(|(dot, _)| host[dot + 1..].to_owned()));
    parts
}

fn encodings(text: &str) -> impl Iterator<Item = Vec<u8>> {
    // Without a zero at either end, this is part of both the little- and the big-endian spelling.
    let utf16 = text.bytes().flat_map(|byte| [0, byte]).skip(1).collect();
    let firefox_indexeddb_key = text.bytes().map(|byte| byte + 1).collect();
    [text.as_bytes().to_vec(), utf16, firefox_indexeddb_key].into_iter()
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;

    use super::*;
    use crate::browser::{MarkerKind, Mode};

    const ADDRESS: &str = "https://www.{host}.example/page?q=1";

    /// Asserts that the private host, and nothing else, is found in what `disguise` makes of `text`.
    #[track_caller]
    fn check(text: &str, form: Form, disguise: impl Fn(&str) -> Vec<u8>) {
        let markers = Markers::new(7, [Mode::Normal, Mode::Private]);
        let search = Search::new(&markers, [markers.fill(ADDRESS, 0), markers.fill(ADDRESS, 1)]);
        let bytes = disguise(&markers.fill(text, 1));
        let host = Marker { phase: 1, mode: Mode::Private, kind: MarkerKind::Host };
        assert_eq!(search.find(&bytes).collect::<Vec<_>>(), [Match::Marker(host, form)]);
    }

    #[test]
    fn finds_text_in_every_encoding() {
        check("https%3A%2F%2F{host}%2F", Form::Plain, |text| text.into());
        check(ADDRESS, Form::Plain, |text| text.to_uppercase().into());
        check("{host}", Form::Plain, |text| {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        });
        check("{host}", Form::Plain, |text| {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        });
        check(ADDRESS, Form::Plain, |text| text.bytes().map(|byte| byte + 1).collect());
    }

    #[test]
    fn finds_base64_at_every_alignment() {
        for text in ["{host}", "/{host}?", "//{host}~~", "é/{host}é"] {
            check(text, Form::Base64, |text| STANDARD.encode(text).into());
        }
    }

    #[test]
    fn finds_hashes_of_addresses_and_their_parts() {
        check(ADDRESS, Form::Sha256, |text| hex::encode(Sha256::digest(text)).into());
        check("www.{host}.example", Form::Sha1, |text| STANDARD.encode(Sha1::digest(text)).into());
        check("{host}.example", Form::Md5, |text| Md5::digest(text).to_vec());
        check("https://www.{host}.example", Form::Sha256, |text| {
            hex::encode(Sha256::digest(text))[..16].into()
        });
    }
}
