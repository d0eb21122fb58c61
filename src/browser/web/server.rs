//! The proxy's connections: plain HTTP, tunnels, and TLS inside those.

use std::error::Error;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{io, net, thread};

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::{self, OnUpgrade};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::TcpListener;
use tokio::sync::{Notify, Semaphore};
use tokio_rustls::TlsAcceptor;

use super::capture::{Capture, Channel, Sent};
use super::http::{Request, Response};
use super::site::Site;
use super::{Authority, socket};

/// More than any browser opens, so that a hostile extension cannot use up our descriptors.
const MAX_CONNECTIONS: usize = 512;
const MAX_ERRORS: usize = 100;

type Failure = Box<dyn Error + Send + Sync>;

/// Boxed, since a conversation can hold a tunnel with another inside.
type Conversation = Pin<Box<dyn Future<Output = Result<(), Failure>> + Send>>;

pub(super) struct Server {
    pub(super) authority: Authority,
    pub(super) site: Site,
    pub(super) capture: OnceLock<Capture>,
    errors: Mutex<Vec<String>>,
    stopped: Notify,
}

/// What a connection is used for once it no longer carries requests.
enum Sequel {
    /// To this host and port.
    Tunnel(String),
    /// At this address.
    Socket(String),
}

impl Server {
    pub(super) fn new(authority: Authority, site: Site) -> Self {
        let (capture, errors, stopped) = Default::default();
        Self { authority, site, capture, errors, stopped }
    }

    /// Answers on a thread of its own, until [`Self::stop`].
    pub(super) fn serve(self: &Arc<Self>, listener: net::TcpListener) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        listener.set_nonblocking(true)?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let server = Arc::clone(self);
        runtime.spawn(Arc::clone(self).accept(listener));
        let run = move || runtime.block_on(server.stopped.notified());
        thread::Builder::new().name("test web".into()).spawn(run).map(drop)
    }

    pub(super) fn stop(&self) {
        self.stopped.notify_one();
    }

    pub(super) fn errors(&self) -> Vec<String> {
        self.errors.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Ok(place) = Arc::clone(&room).acquire_owned().await {
            let (accepted, server) = (listener.accept().await, Arc::clone(&self));
            tokio::spawn(async move {
                let conversation = async {
                    let (stream, _) = accepted?;
                    stream.set_nodelay(true)?;
                    Arc::clone(&server).converse(stream, String::new()).await
                };
                if let Err(error) = conversation.await {
                    let mut errors = server.errors.lock().unwrap_or_else(PoisonError::into_inner);
                    errors.push(error.to_string());
                    errors.truncate(MAX_ERRORS);
                }
                drop(place);
            });
        }
    }

    /// Answers requests until the stream ends. `origin` is empty outside a tunnel.
    fn converse(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        origin: String,
    ) -> Conversation {
        Box::pin(async move {
            let sequel = Arc::new(Mutex::new(None));
            let service = {
                let (server, sequel) = (Arc::clone(&self), Arc::clone(&sequel));
                service_fn(move |request| {
                    let (server, origin) = (Arc::clone(&server), origin.clone());
                    let sequel = Arc::clone(&sequel);
                    async move { server.answer(request, &origin, &sequel).await }
                })
            };
            let mut builder = http1::Builder::new();
            builder.half_close(true).auto_date_header(false).max_buf_size(1 << 20);
            let served = builder.serve_connection(TokioIo::new(stream), service).with_upgrades();
            served.await.inspect_err(|error| {
                self.capture.get().filter(|_| error.is_parse()).inspect(|it| it.note_loss());
            })?;

            let sequel = sequel.lock().unwrap_or_else(PoisonError::into_inner).take();
            let Some((sequel, upgrade)) = sequel else { return Ok(()) };
            let stream = TokioIo::new(upgrade.await?);
            match (sequel, self.capture.get()) {
                (Sequel::Tunnel(target), _) => {
                    let ended = self.tunnel(BufReader::new(stream), &target).await;
                    ended.map_err(|cause| format!("{target}: {cause}").into())
                }
                (Sequel::Socket(url), Some(capture)) => {
                    Ok(socket::converse(stream, &url, capture).await?)
                }
                (Sequel::Socket(_), None) => Ok(()),
            }
        })
    }

    async fn tunnel(
        self: Arc<Self>,
        mut stream: BufReader<impl AsyncRead + AsyncWrite + Send + Unpin + 'static>,
        target: &str,
    ) -> Result<(), Failure> {
        // A WebSocket asks for a tunnel even where it uses no TLS, and begins with a method's name.
        if stream.fill_buf().await?.first().is_none_or(u8::is_ascii_uppercase) {
            let origin = format!("http://{}", target.trim_end_matches(":80"));
            return self.converse(stream, origin).await;
        }
        let host = target.rsplit_once(':').map_or(target, |(host, _port)| host);
        let stream = TlsAcceptor::from(self.authority.server_for(host)?).accept(stream).await?;
        self.converse(stream, format!("https://{}", target.trim_end_matches(":443"))).await
    }

    async fn answer(
        &self,
        mut incoming: hyper::Request<Incoming>,
        origin: &str,
        sequel: &Mutex<Option<(Sequel, OnUpgrade)>>,
    ) -> io::Result<hyper::Response<Full<Bytes>>> {
        let request = Request::read(&mut incoming).await.map_err(io::Error::other)?;
        let url = format!("{origin}{}", incoming.uri());
        let go_on_with = |next| {
            let next = Some((next, upgrade::on(incoming)));
            *sequel.lock().unwrap_or_else(PoisonError::into_inner) = next;
        };
        let capture = self.capture.get();
        if request.method == "CONNECT" {
            let sent = Sent::bare(Channel::Connection, format!("https://{url}/"), Vec::new());
            capture.inspect(|capture| capture.keep(sent));
            go_on_with(Sequel::Tunnel(url));
            return Ok(hyper::Response::default());
        }
        let response = match (self.site.respond(&url, &request), capture, socket::accept(&request))
        {
            (page, None, _) => page.unwrap_or_else(|| Response::empty(404)),
            (page, Some(capture), None) => capture.respond(&request, url, page),
            (_, Some(capture), Some(acceptance)) => {
                let url = url.replacen("http", "ws", 1);
                capture.keep(Sent::of(&request, url.clone()));
                go_on_with(Sequel::Socket(url));
                acceptance
            }
        };
        response.into_hyper().map_err(io::Error::other)
    }
}
