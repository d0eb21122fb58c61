//! Keeps what a browser sends, in plain text.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Answers;
use super::http::{MAX_BODY, Request, Response};

/// Bounds what a hostile extension can make us hold.
const MAX_BYTES: usize = 64 << 20;

/// One thing that left the browser.
#[derive(Clone, Debug)]
pub(crate) struct Sent {
    pub(crate) channel: Channel,
    /// Empty unless it is a request.
    pub(crate) method: String,
    pub(crate) url: String,
    /// Names are in lower case.
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
    /// Whether the address is one of the scenario's.
    pub(crate) is_page: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Channel {
    Request,
    /// A message on an open socket.
    Websocket,
    /// A tunnel was asked for, which gives a host name away even if nothing follows.
    Connection,
}

impl Sent {
    pub(crate) fn bare(channel: Channel, url: String, body: Vec<u8>) -> Self {
        Self { channel, method: String::new(), url, headers: Vec::new(), body, is_page: false }
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(each, _)| each == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn of(request: &Request, url: String) -> Self {
        Self {
            method: request.method.clone(),
            headers: request.headers.clone(),
            ..Self::bare(Channel::Request, url, request.body.clone())
        }
    }
}

pub(super) struct Capture {
    pub(super) answers: Answers,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    sent: Vec<Sent>,
    bytes: usize,
    has_overflowed: bool,
}

impl Capture {
    pub(super) fn new(answers: Answers) -> Self {
        Self { answers, state: Mutex::default() }
    }

    /// `page` is what the scenario has at that address.
    pub(super) fn respond(
        &self,
        request: &Request,
        url: String,
        page: Option<Response>,
    ) -> Response {
        let is_page = page.is_some();
        let response = page.unwrap_or_else(|| self.answers.respond(request, &url));
        self.keep(Sent { is_page, ..Sent::of(request, url) });
        response
    }

    pub(super) fn keep(&self, sent: Sent) {
        let headers: usize =
            sent.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
        let mut state = self.state();
        state.bytes += size_of::<Sent>() + sent.url.len() + headers + sent.body.len();
        state.has_overflowed |= state.bytes > MAX_BYTES || sent.body.len() >= MAX_BODY;
        if state.bytes <= MAX_BYTES {
            state.sent.push(sent);
        }
    }

    /// Something was sent that could not be read.
    pub(super) fn note_loss(&self) {
        self.state().has_overflowed = true;
    }

    pub(super) fn take(&self) -> Vec<Sent> {
        mem::take(&mut self.state().sent)
    }

    pub(super) fn has_overflowed(&self) -> bool {
        self.state().has_overflowed
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
