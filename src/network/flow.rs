//! A message, conditioned so that it can be held against its counterpart in another run.
//!
//! It is decoded, and written as one `name=value` line for each field, in order of name. So the
//! order in which a program lists its fields makes no difference.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::decode::{Decoder, Encoding};
use super::party::site_of;
use crate::browser::{Channel, Sent};
use crate::finding::Place;
use crate::trace::{Moment, Written};

/// They describe the connection or the body, and say nothing that those do not.
pub(super) const TRANSPORT_HEADERS: &[&str] = &[
    "connection",
    "content-encoding",
    "content-length",
    "host",
    "proxy-connection",
    "sec-websocket-key",
    "transfer-encoding",
];

pub(super) struct Flow {
    pub(super) outlet: Outlet,
    /// Flows are matched within one: the registrable domain, or the name of the store.
    pub(super) site: String,
    pub(super) text: Vec<u8>,
    pub(super) fields: Vec<Field>,
    /// `None` in a capture that someone else recorded.
    pub(super) moment: Option<Moment>,
    pub(super) call: Option<Place>,
    /// The sorted hashes of its words.
    pub(super) vocabulary: Vec<u64>,
    /// The hash of its punctuation, which stays when all the words change.
    pub(super) shape: u64,
}

pub(super) enum Outlet {
    /// `request` is the method, and the address without its query.
    Network {
        channel: Channel,
        host: String,
        request: String,
    },
    Storage,
}

pub(super) struct Field {
    pub(super) name: String,
    /// In the flow's text, with the name, which may be data too.
    pub(super) line: Range<usize>,
    pub(super) encodings: Vec<Encoding>,
}

impl Flow {
    pub(super) fn of_sent(sent: &Sent, moment: Option<Moment>, call: Option<Place>) -> Self {
        let url = sent.url.split('#').next().unwrap_or_default();
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (host, path) = host_and_path(address);
        let mut decoder = Decoder::default();
        decoder.keep("host", host.as_bytes());
        // A socket's address was sent once, with its opening request.
        if sent.channel == Channel::Request {
            decoder.add("path", path.as_bytes());
            decoder.add_pairs("query", query.as_bytes(), b'&');
        }
        for (name, value) in &sent.headers {
            match name.as_str() {
                name if TRANSPORT_HEADERS.contains(&name) || name.starts_with(':') => {}
                "cookie" => decoder.add_pairs("cookie", value.as_bytes(), b';'),
                name => decoder.add(&format!("header.{name}"), value.as_bytes()),
            }
        }
        match sent.header("content-encoding") {
            _ if sent.body.is_empty() => {}
            Some("br") => decoder.add_brotli("body", &sent.body),
            _ => decoder.add("body", &sent.body),
        }
        let request = format!("{} {address}", sent.method).trim_start().to_owned();
        let outlet = Outlet::Network { channel: sent.channel, host: host.to_owned(), request };
        Self::new(outlet, site_of(host).to_owned(), decoder, moment, call)
    }

    pub(super) fn of_written(written: &Written) -> Self {
        let mut decoder = Decoder::default();
        decoder.add("value", written.text.as_bytes());
        let (outlet, site) = (Outlet::Storage, written.store.to_string());
        Self::new(outlet, site, decoder, Some(written.moment), written.site.clone())
    }

    /// The host, or the name of the store.
    pub(super) fn destination(&self) -> &str {
        match &self.outlet {
            Outlet::Network { host, .. } => host,
            Outlet::Storage => &self.site,
        }
    }

    /// The field that holds this place of the text.
    pub(super) fn has_cookies(&self) -> bool {
        self.fields.iter().any(|it| it.name.starts_with("cookie"))
    }

    pub(super) fn field_at(&self, place: usize) -> &Field {
        &self.fields[self.fields.partition_point(|field| field.line.start <= place) - 1]
    }

    /// The words that begin in `range`: the runs between punctuation and spaces.
    pub(super) fn words(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let starts = range
            .filter(|&at| is_letter(self.text[at]) && (at == 0 || !is_letter(self.text[at - 1])));
        starts.map(|start| self.widened(start..start))
    }

    /// `range`, with the rest of the words that it cuts.
    pub(super) fn widened(&self, range: Range<usize>) -> Range<usize> {
        let before = self.text[..range.start].iter().rev().take_while(|&&it| is_letter(it)).count();
        let after = self.text[range.end..].iter().take_while(|&&it| is_letter(it)).count();
        range.start - before..range.end + after
    }

    fn new(
        outlet: Outlet,
        site: String,
        mut decoder: Decoder,
        moment: Option<Moment>,
        call: Option<Place>,
    ) -> Self {
        decoder.parts.sort_by(|a, b| a.name.cmp(&b.name));
        let (mut text, mut fields) = (Vec::new(), Vec::new());
        for part in decoder.parts {
            let start = text.len();
            text.extend([part.name.as_bytes(), b"=", &part.value].concat());
            fields.push(Field {
                name: part.name,
                line: start..text.len(),
                encodings: part.encodings,
            });
            text.push(b'\n');
        }
        let words = text.split(|&byte| !is_letter(byte)).filter(|word| !word.is_empty());
        let mut vocabulary: Vec<_> = words.map(hash).collect();
        vocabulary.sort_unstable();
        vocabulary.dedup();
        let shape = hash(&Vec::from_iter(punctuation(&text)));
        Self { outlet, site, text, fields, moment, call, vocabulary, shape }
    }
}

/// Binary data counts, so that a cipher's output is not cut into crumbs.
pub(super) fn is_letter(byte: u8) -> bool {
    !byte.is_ascii_punctuation() && !byte.is_ascii_whitespace()
}

pub(super) fn punctuation(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().copied().filter(|&byte| !is_letter(byte))
}

pub(super) fn hash(word: &[u8]) -> u64 {
    FxBuildHasher.hash_one(word)
}

/// Of an address that has no query. The host is without its port.
pub(super) fn host_and_path(address: &str) -> (&str, &str) {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let has_port = |(_, port): &(&str, &str)| port.bytes().all(|it| it.is_ascii_digit());
    (authority.rsplit_once(':').filter(has_port).map_or(authority, |(host, _)| host), path)
}
