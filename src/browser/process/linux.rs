//! Linux's part in confining a browser: the parent-death signal and a network namespace.
//!
//! A namespace cuts the browser off from us too. But a socket stays in the namespace that it was
//! made in, so between `fork` and `exec` the child makes those that we need and hands them over.
//! That code may not allocate or lock, which is why it is plain system calls.

#![expect(unsafe_code, reason = "std has no safe way to act between fork and exec")]

use std::ffi::{CStr, c_int};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{io, mem, ptr};

use rustix::process::{self, Pid, Signal};

/// A network namespace that a command enters when it is spawned. If the system forbids that,
/// spawning fails.
pub(super) struct Namespace {
    channel: UnixDatagram,
}

pub(super) struct UnconnectedSocket(OwnedFd);

impl Namespace {
    pub(super) fn request(command: &mut Command, proxy_port: u16) -> io::Result<Self> {
        let (channel, childs_end) = UnixDatagram::pair()?;
        let user_map = format!("{0} {0} 1", process::geteuid().as_raw());
        let group_map = format!("{0} {0} 1", process::getegid().as_raw());
        let enter = move || {
            unshare_network(&user_map, &group_map)?;
            let sockets @ [listener, ..] = &[tcp_socket()?, tcp_socket()?, tcp_socket()?];
            bring_loopback_up(listener)?;
            listen(listener, proxy_port)?;
            send_sockets(&childs_end, sockets.each_ref().map(AsRawFd::as_raw_fd))
        };
        // SAFETY: `enter` makes only system calls, on memory that was prepared before the fork.
        unsafe { command.pre_exec(enter) };
        Ok(Self { channel })
    }

    /// Call this once the command has been spawned.
    pub(super) fn into_sockets(self) -> io::Result<(TcpListener, Vec<UnconnectedSocket>)> {
        let mut rights = Rights::new([-1; SOCKETS]);
        let flags = libc::MSG_CMSG_CLOEXEC | libc::MSG_DONTWAIT;
        // SAFETY: the message points at `rights`, which outlives the call.
        check(unsafe { libc::recvmsg(self.channel.as_raw_fd(), &mut rights.message(), flags) })?;
        if rights.sockets.contains(&-1) {
            return Err(io::Error::other("the sockets of the network namespace did not arrive"));
        }
        // SAFETY: the kernel has just opened these for us.
        let [listener, others @ ..] =
            rights.sockets.map(|raw| unsafe { OwnedFd::from_raw_fd(raw) });
        Ok((listener.into(), others.map(UnconnectedSocket).into()))
    }
}

impl UnconnectedSocket {
    pub(super) fn connect(self, port: u16) -> io::Result<TcpStream> {
        let address = loopback_address(port);
        // SAFETY: the pointer and length describe `address`.
        check(unsafe { libc::connect(self.0.as_raw_fd(), (&raw const address).cast(), ADDRESS) })?;
        Ok(self.0.into())
    }
}

/// Gives the command a process group of its own, and has it killed when its spawner dies.
pub(super) fn tie_to_this_thread(command: &mut Command) {
    let parent = process::getpid();
    let tie = move || {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // The parent may have died before the signal was asked for.
        if process::getppid() != Some(parent) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        Ok(())
    };
    // SAFETY: `tie` makes only system calls.
    unsafe { command.process_group(0).pre_exec(tie) };
}

pub(super) fn kill_group(leader: u32) {
    if let Some(leader) = Pid::from_raw(leader.cast_signed()) {
        // This fails only when the group is empty.
        let _ = process::kill_process_group(leader, Signal::KILL);
    }
}

const ADDRESS: libc::socklen_t = size_of::<libc::sockaddr_in>() as libc::socklen_t;

/// The proxy's, and one each for Marionette and the agent.
const SOCKETS: usize = 3;

/// The control message that carries their descriptors.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    sockets: [RawFd; SOCKETS],
}

impl Rights {
    fn new(sockets: [RawFd; SOCKETS]) -> Self {
        // SAFETY: zero is valid for every field.
        let mut header: libc::cmsghdr = unsafe { mem::zeroed() };
        header.cmsg_len = (mem::offset_of!(Self, sockets) + size_of_val(&sockets)) as _;
        header.cmsg_level = libc::SOL_SOCKET;
        header.cmsg_type = libc::SCM_RIGHTS;
        Self { header, sockets }
    }

    fn message(&mut self) -> libc::msghdr {
        // SAFETY: zero is valid for every field.
        let mut message: libc::msghdr = unsafe { mem::zeroed() };
        message.msg_control = ptr::from_mut(self).cast();
        message.msg_controllen = size_of::<Self>() as _;
        message
    }
}

fn send_sockets(channel: &UnixDatagram, sockets: [RawFd; SOCKETS]) -> io::Result<()> {
    let mut rights = Rights::new(sockets);
    // SAFETY: the message points at `rights`, which outlives the call.
    check(unsafe { libc::sendmsg(channel.as_raw_fd(), &rights.message(), 0) }).map(drop)
}

/// A user namespace lets an ordinary user make a network namespace, and keeps even root from
/// leaving it again.
fn unshare_network(user_map: &str, group_map: &str) -> io::Result<()> {
    // SAFETY: a forked child has one thread, so nothing else shares what is unshared.
    check(unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNET) })?;
    write_file(c"/proc/self/setgroups", "deny")?;
    write_file(c"/proc/self/uid_map", user_map)?;
    write_file(c"/proc/self/gid_map", group_map)
}

fn write_file(path: &CStr, text: &str) -> io::Result<()> {
    // SAFETY: `path` ends in a zero, and nothing else owns the new descriptor.
    let file = unsafe { OwnedFd::from_raw_fd(check(libc::open(path.as_ptr(), libc::O_WRONLY))?) };
    rustix::io::write(file, text.as_bytes())?;
    Ok(())
}

fn tcp_socket() -> io::Result<OwnedFd> {
    let kind = libc::SOCK_STREAM | libc::SOCK_CLOEXEC;
    // SAFETY: nothing else owns the new descriptor.
    Ok(unsafe { OwnedFd::from_raw_fd(check(libc::socket(libc::AF_INET, kind, 0))?) })
}

fn bring_loopback_up(socket: &OwnedFd) -> io::Result<()> {
    // SAFETY: zero is valid for every field.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: this request takes an `ifreq`.
    check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}

fn listen(socket: &OwnedFd, port: u16) -> io::Result<()> {
    let address = loopback_address(port);
    // SAFETY: the pointer and length describe `address`.
    check(unsafe { libc::bind(socket.as_raw_fd(), (&raw const address).cast(), ADDRESS) })?;
    // SAFETY: no memory is involved.
    check(unsafe { libc::listen(socket.as_raw_fd(), libc::SOMAXCONN) }).map(drop)
}

fn loopback_address(port: u16) -> libc::sockaddr_in {
    libc::sockaddr_in {
        sin_family: libc::AF_INET as _,
        sin_port: port.to_be(),
        sin_addr: libc::in_addr { s_addr: Ipv4Addr::LOCALHOST.to_bits().to_be() },
        sin_zero: [0; 8],
    }
}

fn check(result: impl TryInto<c_int>) -> io::Result<c_int> {
    result.try_into().ok().filter(|&result| result >= 0).ok_or_else(io::Error::last_os_error)
}
