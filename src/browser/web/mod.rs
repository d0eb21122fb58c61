//! The test web: a proxy on loopback that answers for every host and forwards nothing.

mod answers;
mod authority;
mod capture;
mod http;
mod server;
mod site;
mod socket;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

pub(crate) use answers::Answers;
pub(crate) use authority::Authority;
use capture::Capture;
pub(crate) use capture::{Channel, Sent};
use server::Server;
pub(crate) use site::Served;
use site::Site;
pub(super) use site::without_query;

use super::{Markers, Scenario, System};

/// Serves a scenario's pages until it is dropped.
pub(crate) struct TestWeb {
    server: Arc<Server>,
    visitor: Option<System>,
}

impl TestWeb {
    /// An empty page that every test web has.
    pub(crate) const START_PAGE: &str = "https://start.example/";

    pub(crate) fn new(scenario: &Scenario, markers: &Markers) -> io::Result<Self> {
        let server = Server::new(Authority::new()?, Site::new(scenario, markers));
        Ok(Self { server: Arc::new(server), visitor: None })
    }

    /// Has the browser that is given this web pose as a certain system.
    pub(crate) fn visited_from(mut self, visitor: Option<System>) -> Self {
        self.visitor = visitor;
        self
    }

    /// From now on, keeps what is sent, and answers every address as a willing server would.
    pub(crate) fn capture(&self, answers: &Answers) {
        self.server.capture.get_or_init(|| Capture::new(answers.clone()));
    }

    /// What was captured since the last call.
    pub(crate) fn take_sent(&self) -> Vec<Sent> {
        self.server.capture.get().map(Capture::take).unwrap_or_default()
    }

    /// Whether more was sent than is kept.
    pub(crate) fn has_overflowed(&self) -> bool {
        self.server.capture.get().is_some_and(Capture::has_overflowed)
    }

    /// Serves these pages from now on, with the markers that it had.
    pub(crate) fn set_pages(&self, scenario: &Scenario) {
        self.server.site.set_pages(scenario);
    }

    /// Says whose markers go into a page whose address names no phase.
    pub(crate) fn enter_phase(&self, phase: usize) {
        self.server.site.enter_phase(phase);
    }

    /// The requests for the scenario's pages since the last call.
    pub(crate) fn take_served(&self) -> Vec<Served> {
        self.server.site.take_served()
    }

    pub(super) fn visitor(&self) -> Option<&System> {
        self.visitor.as_ref()
    }

    pub(super) fn authority(&self) -> &Authority {
        &self.server.authority
    }

    /// Why connections have failed, the oldest first. A browser that rejects a certificate says
    /// why only there.
    pub(crate) fn errors(&self) -> Vec<String> {
        self.server.errors()
    }

    pub(super) fn serve(&self, listener: TcpListener) -> io::Result<()> {
        self.server.serve(listener)
    }
}

impl Drop for TestWeb {
    fn drop(&mut self) {
        self.server.stop();
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::{Ipv4Addr, Shutdown, TcpStream};

    use tokio_tungstenite::tungstenite;

    use super::*;

    #[test]
    fn serves_each_phase_its_own_markers_and_strangers_none() {
        let scenario = Scenario::default();
        let markers = scenario.markers(1);
        let web = TestWeb::new(&scenario, &markers).unwrap();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let proxy = listener.local_addr().unwrap();
        web.serve(listener).unwrap();
        let ask = |requests: &str| {
            let mut stream = TcpStream::connect(proxy).unwrap();
            stream.write_all(requests.as_bytes()).unwrap();
            stream.shutdown(Shutdown::Write).unwrap();
            io::read_to_string(stream).unwrap()
        };

        let page = ask(&markers.fill("GET http://www.{host}.example/{path}?q HTTP/1.1\r\n\r\n", 1));
        assert!(page.contains(&markers.fill("<title>{title}</title>", 1)), "{page}");
        let address = markers.fill("http://www.{host}.example/{path}", 1);
        ask(&format!("GET {address} HTTP/1.1\r\nReferer: http://other.example/\r\n\r\n"));
        let served = |is_for_a_page| Served { address: address.clone(), is_for_a_page };
        assert_eq!(web.take_served(), [served(false), served(true)]);

        let post = "POST http://other.example/ HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc";
        let strangers = ask(&post.repeat(2));
        assert_eq!(strangers.matches("HTTP/1.1 404").count(), 2);
        assert_eq!(markers.first_in(&strangers), None);
    }

    #[test]
    fn a_capture_holds_bodies_chunks_tunnels_and_socket_messages() {
        let scenario = Scenario::default();
        let web = TestWeb::new(&scenario, &scenario.markers(1)).unwrap();
        let answers = "version = 1\n[[answer]]\nurl = 'ws://live.example/*'\nmessages = ['hi']\n\
                       [[answer]]\nurl = 'http://api.example/v1/*'\nstatus = 201\nbody = 'made'";
        web.capture(&Answers::parse(answers).unwrap());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let proxy = listener.local_addr().unwrap();
        web.serve(listener).unwrap();

        let mut stream = TcpStream::connect(proxy).unwrap();
        let chunked = "POST http://api.example/v1/a?b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n\
                       2\r\nab\r\n1;x=y\r\nc\r\n0\r\n\r\nGET http://other.example/ HTTP/1.1\r\n\r\n";
        stream.write_all(chunked.as_bytes()).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        let replies = io::read_to_string(stream).unwrap();
        assert!(replies.starts_with("HTTP/1.1 201") && replies.contains("madeHTTP/1.1 200"));

        let mut stream = TcpStream::connect(proxy).unwrap();
        stream.write_all(b"CONNECT live.example:80 HTTP/1.1\r\n\r\n").unwrap();
        stream.read_exact(&mut [0; 19]).unwrap();
        let (mut socket, _) = tungstenite::client("ws://live.example/feed", stream).unwrap();
        assert_eq!(socket.read().unwrap(), "hi".into());
        socket.send("secret".into()).unwrap();
        socket.close(None).unwrap();
        while socket.read().is_ok() {}

        let sent = web.take_sent();
        let sent: Vec<_> = sent.iter().map(|it| (it.channel, &*it.url, &it.body[..])).collect();
        let expected: [(_, _, &[u8]); 5] = [
            (Channel::Request, "http://api.example/v1/a?b", b"abc"),
            (Channel::Request, "http://other.example/", b""),
            (Channel::Connection, "https://live.example:80/", b""),
            (Channel::Request, "ws://live.example/feed", b""),
            (Channel::Websocket, "ws://live.example/feed", b"secret"),
        ];
        assert_eq!(sent, expected);
    }

    #[test]
    fn an_alert_that_ends_a_handshake_is_kept() {
        let scenario = Scenario::default();
        let web = TestWeb::new(&scenario, &scenario.markers(1)).unwrap();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let mut stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        web.serve(listener).unwrap();
        stream.write_all(b"CONNECT start.example:443 HTTP/1.1\r\n\r\n").unwrap();
        stream.read_exact(&mut [0; 19]).unwrap();
        let unknown_authority = [0x15, 3, 3, 0, 2, 2, 48];
        stream.write_all(&unknown_authority).unwrap();
        while web.errors().is_empty() {
            std::thread::yield_now();
        }
        assert_eq!(web.errors(), ["start.example:443: received fatal alert: UnknownCA"]);
    }
}
