//! The agent's own connection: a line of JSON for each call, and one for its answer. A run makes
//! hundreds of calls, and Marionette takes as long to pass one on as the agent does to carry it out.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::browser::driver::{Fault, Reply};

pub(super) struct Line(BufReader<TcpStream>);

impl Line {
    pub(super) fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    pub(super) fn call(&mut self, arguments: &Value) -> Reply<Value> {
        self.0.get_mut().write_all(format!("{arguments}\n").as_bytes())?;
        let mut answer = String::new();
        self.0.read_line(&mut answer)?;
        if !answer.ends_with('\n') {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        serde_json::from_str::<Result<Value, String>>(&answer)?.map_err(Fault::Refused)
    }
}
