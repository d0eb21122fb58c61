//! As much of HTTP/1.1 as a browser needs from its proxy.

use std::io::{self, BufRead, Read, Write};

pub(super) struct Request {
    pub(super) method: String,
    pub(super) target: String,
}

pub(super) struct Response {
    pub(super) status: u16,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: String,
}

impl Request {
    /// Reads one request and discards its body. Gives `None` at the end of the stream.
    pub(super) fn read(stream: &mut impl BufRead) -> io::Result<Option<Self>> {
        const MAX_HEAD: u64 = 1 << 20;
        let mut head = Vec::new();
        let mut limited = stream.take(MAX_HEAD);
        while !head.ends_with(b"\r\n\r\n") {
            if limited.read_until(b'\n', &mut head)? == 0 {
                return Ok(None);
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;

        let length = parsed
            .headers
            .iter()
            .find(|header| header.name.eq_ignore_ascii_case("content-length"))
            .and_then(|header| str::from_utf8(header.value).ok()?.parse().ok());
        io::copy(&mut stream.take(length.unwrap_or(0)), &mut io::sink())?;
        Ok(parsed
            .method
            .zip(parsed.path)
            .map(|(method, target)| Self { method: method.to_owned(), target: target.to_owned() }))
    }
}

impl Response {
    pub(super) fn write(&self, request: &Request, stream: &mut impl Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        write!(bytes, "HTTP/1.1 {} \r\nContent-Length: {}\r\n", self.status, self.body.len())?;
        for (name, value) in &self.headers {
            write!(bytes, "{name}: {value}\r\n")?;
        }
        bytes.extend(b"\r\n");
        if request.method != "HEAD" {
            bytes.extend(self.body.as_bytes());
        }
        stream.write_all(&bytes)?;
        stream.flush()
    }
}
