//! Runs a browser so that it cannot outlive us, its limits, or its throw-away folder.
//!
//! The browser leads a process group of its own, which one thread watches. Every way out (a normal
//! quit, an error, a panic, a limit, [`abort_all`], our own death) ends in killing that group.

mod janitor;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
mod strace;
mod supervisor;
mod workspace;

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Command;

#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(not(target_os = "linux"))]
use self::portable as system;
pub(crate) use self::strace::Strace;
pub(crate) use self::supervisor::abort_all;
pub(super) use self::supervisor::{End, Limits, Process, is_aborted};
pub(crate) use self::workspace::Workspace;

/// Our ends of the browser's loopback interface, which may be in a namespace of its own.
pub(super) struct Loopback {
    /// Listens on the port that the browser was told is its proxy.
    pub(super) proxy: TcpListener,
    pub(super) dialer: Dialer,
}

/// Connects to ports that the browser listens on, twice at most.
pub(super) struct Dialer {
    /// Sockets made inside the browser's network namespace, if it has one.
    inside: Option<Vec<system::UnconnectedSocket>>,
}

/// Starts the command that `command` builds, in a network namespace if the system allows one.
/// `proxy` is bound to the port that the browser will use as its proxy.
pub(super) fn start(
    command: &dyn Fn() -> io::Result<Command>,
    proxy: TcpListener,
    limits: &Limits,
) -> io::Result<(Process, Loopback)> {
    let mut isolated = command()?;
    if let Ok(namespace) = system::Namespace::request(&mut isolated, proxy.local_addr()?.port())
        && let Ok(process) = Process::supervise(isolated, limits.clone())
    {
        let (proxy, sockets) = namespace.into_sockets()?;
        return Ok((process, Loopback { proxy, dialer: Dialer { inside: Some(sockets) } }));
    }
    let process = Process::supervise(command()?, limits.clone())?;
    Ok((process, Loopback { proxy, dialer: Dialer { inside: None } }))
}

/// Fails as [`start`] would in making a network namespace.
pub(crate) fn try_isolating() -> io::Result<()> {
    let mut shell = Command::new("/bin/sh");
    let namespace = system::Namespace::request(shell.args(["-c", ":"]), 0)?;
    shell.status().and_then(|_| namespace.into_sockets()).map(drop)
}

impl Dialer {
    pub(super) fn is_isolated(&self) -> bool {
        self.inside.is_some()
    }

    pub(super) fn connect(&mut self, port: u16) -> io::Result<TcpStream> {
        match &mut self.inside {
            Some(sockets) => sockets.pop().ok_or(io::ErrorKind::AddrNotAvailable)?.connect(port),
            None => TcpStream::connect((Ipv4Addr::LOCALHOST, port)),
        }
    }
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
