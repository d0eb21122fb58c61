//! Requests and responses as plain data, and their way from and to hyper's.

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};

pub(super) const MAX_BODY: usize = 8 << 20;

pub(super) struct Request {
    pub(super) method: String,
    /// Names are in lower case.
    pub(super) headers: Vec<(String, String)>,
    /// At most [`MAX_BODY`] bytes of it.
    pub(super) body: Vec<u8>,
}

pub(super) struct Response {
    pub(super) status: u16,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: String,
}

impl Request {
    pub(super) async fn read(request: &mut hyper::Request<Incoming>) -> hyper::Result<Self> {
        let mut body = Vec::new();
        while let Some(frame) = request.body_mut().frame().await {
            let data = frame?.into_data().unwrap_or_default();
            body.extend_from_slice(&data[..data.len().min(MAX_BODY - body.len())]);
        }
        let headers = request.headers().iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        Ok(Self { method: request.method().to_string(), headers: headers.collect(), body })
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(each, _)| each == name).map(|(_, value)| value.as_str())
    }
}

impl Response {
    pub(super) fn empty(status: u16) -> Self {
        let headers = vec![("Content-Type".to_owned(), "text/html; charset=utf-8".to_owned())];
        Self { status, headers, body: String::new() }
    }

    pub(super) fn into_hyper(self) -> hyper::http::Result<hyper::Response<Full<Bytes>>> {
        let head = hyper::Response::builder().status(self.status);
        let head = self.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
        head.body(self.body.into())
    }
}
