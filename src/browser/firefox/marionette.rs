//! Marionette, Firefox's automation protocol: JSON arrays, each after its length and a colon.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::browser::driver::{Fault, Reply};

pub(super) struct Marionette {
    stream: BufReader<TcpStream>,
    last_id: u32,
}

impl Marionette {
    pub(super) fn new(stream: TcpStream) -> Reply<Self> {
        stream.set_nodelay(true)?;
        let mut marionette = Self { stream: BufReader::new(stream), last_id: 0 };
        let _greeting = marionette.receive()?;
        Ok(marionette)
    }

    pub(super) fn command(&mut self, name: &str, parameters: &Value) -> Reply<Value> {
        self.last_id += 1;
        let message = json!([0, self.last_id, name, parameters]).to_string();
        self.stream.get_mut().write_all(format!("{}:{message}", message.len()).as_bytes())?;

        let (_kind, _id, error, result): (IgnoredAny, IgnoredAny, Value, Value) =
            serde_json::from_slice(&self.receive()?)?;
        match error["message"].as_str() {
            Some(message) => Err(Fault::Refused(message.to_owned())),
            None => Ok(result),
        }
    }

    fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut length = Vec::new();
        self.stream.read_until(b':', &mut length)?;
        let length = length
            .strip_suffix(b":")
            .and_then(|digits| str::from_utf8(digits).ok()?.parse().ok())
            .ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut message = Vec::new();
        self.stream.by_ref().take(length).read_to_end(&mut message)?;
        Ok(message)
    }
}
