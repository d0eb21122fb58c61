//! What systems other than Linux offer: a process group at best, and no network namespace.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::process::Command;

pub(super) enum Namespace {}

pub(super) enum UnconnectedSocket {}

impl Namespace {
    pub(super) fn request(_command: &mut Command, _proxy_port: u16) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn into_sockets(self) -> io::Result<(TcpListener, Vec<UnconnectedSocket>)> {
        match self {}
    }
}

impl UnconnectedSocket {
    pub(super) fn connect(self, _port: u16) -> io::Result<TcpStream> {
        match self {}
    }
}

pub(super) fn tie_to_this_thread(_command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(_command, 0);
}

pub(super) fn kill_group(_leader: u32) {
    #[cfg(unix)]
    if let Some(leader) = rustix::process::Pid::from_raw(_leader.cast_signed()) {
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
}
