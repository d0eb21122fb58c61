//! Reads the requests of an HTTP Archive, as browsers' developer tools and proxies export it.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::decode::from_base64;
use crate::browser::{Channel, Sent};
use crate::{Error, ErrorKind};

/// The opcode of a binary WebSocket message, whose data is in base64.
const BINARY: i64 = 2;

#[derive(Deserialize)]
struct Archive {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    request: Request,
    #[serde(rename = "_webSocketMessages")]
    messages: Option<Vec<Message>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    url: Text,
    headers: Option<Vec<Pair>>,
    cookies: Option<Vec<Pair>>,
    post_data: Option<Body>,
}

#[derive(Deserialize)]
struct Pair {
    name: Text,
    value: Option<Text>,
}

#[derive(Deserialize)]
struct Body {
    text: Option<Text>,
    params: Option<Vec<Pair>>,
    encoding: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "type")]
    direction: String,
    /// Chrome gives -1 for an error.
    opcode: Option<i64>,
    data: Option<Text>,
}

/// A string of JavaScript's, which may hold half of a surrogate pair. Only bytes can be read from that.
#[derive(Default, Deserialize)]
#[serde(from = "ByteBuf")]
struct Text(String);

impl From<ByteBuf> for Text {
    fn from(bytes: ByteBuf) -> Self {
        Self(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// What was sent, in order. Answers are not looked at.
pub(super) fn parse(text: &str) -> Result<Vec<Sent>, Error> {
    let archive: Archive = serde_json::from_str(text).map_err(|cause| {
        Error::new(ErrorKind::Settings, format!("not a HAR file: {cause}")).help(
            "export one from the network panel of a browser's developer tools, or from a proxy",
        )
    })?;
    let mut sent = Vec::new();
    for Entry { request, messages } in archive.log.entries {
        // The others, such as `data:`, never leave the machine.
        if !["http://", "https://", "ws://", "wss://"]
            .iter()
            .any(|it| request.url.0.starts_with(it))
        {
            continue;
        }
        let url = request.url.0.clone();
        sent.push(request.into());
        for message in messages.into_iter().flatten().filter(|it| it.direction == "send") {
            let body = bytes(message.data.unwrap_or_default().0, message.opcode == Some(BINARY));
            sent.push(Sent::bare(Channel::Websocket, url.clone(), body));
        }
    }
    Ok(sent)
}

impl From<Request> for Sent {
    fn from(Request { method, url, headers, cookies, post_data }: Request) -> Self {
        let body = match post_data {
            Some(Body { text: Some(Text(text)), encoding, .. }) if !text.is_empty() => {
                bytes(text, encoding.as_deref() == Some("base64"))
            }
            Some(Body { params, .. }) => joined(params, "&").into_bytes(),
            None => Vec::new(),
        };
        let header = |it: Pair| (it.name.0.to_lowercase(), it.value.unwrap_or_default().0);
        let headers = headers.into_iter().flatten().map(header).collect();
        let mut sent = Self { method, headers, ..Self::bare(Channel::Request, url.0, body) };
        if sent.header("cookie").is_none() {
            sent.headers.push(("cookie".to_owned(), joined(cookies, "; ")));
        }
        sent
    }
}

fn joined(pairs: Option<Vec<Pair>>, separator: &str) -> String {
    let pair = |Pair { name: Text(name), value }| {
        format!("{name}={}", utf8_percent_encode(&value.unwrap_or_default().0, NON_ALPHANUMERIC))
    };
    pairs.into_iter().flatten().map(pair).collect::<Vec<_>>().join(separator)
}

/// Some tools write a compressed body with one character for each byte.
fn bytes(text: String, is_base64: bool) -> Vec<u8> {
    let decoded = match is_base64 {
        true => from_base64(text.as_bytes()),
        false if text.starts_with("\u{1f}\u{8b}") => {
            text.chars().map(|it| u8::try_from(it).ok()).collect()
        }
        false => None,
    };
    decoded.unwrap_or_else(|| text.into_bytes())
}
