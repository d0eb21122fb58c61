//! The upload portal: a page and a JSON API over a queue of jobs. `docs/portal.md` describes it.
//!
//! An upload is never opened in this process. Each is a batch of one, in a folder of its own.

mod api;
mod database;
mod gate;
mod jobs;
mod openapi;
mod pages;
mod queue;
mod rate;
mod refusal;
mod shapes;
mod upload;

use std::fs::File;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::middleware;

pub(crate) use self::gate::Gate;
pub(crate) use self::openapi::description;
use self::queue::Queue;
use self::rate::Rate;
use crate::batch::{self, Failure, Kind, Runner};

pub(crate) struct Settings {
    pub(crate) listen: SocketAddr,
    pub(crate) gate: Gate,
    pub(crate) data: PathBuf,
    pub(crate) runner: Runner,
    pub(crate) workers: usize,
    pub(crate) max_bytes: u64,
    pub(crate) max_waiting: usize,
    pub(crate) uploads_per_minute: u32,
    /// How long a finished job is kept.
    pub(crate) keep: Duration,
}

/// A portal that has its address and its data, and does not answer yet.
pub(crate) struct Server {
    listener: TcpListener,
    portal: Arc<Portal>,
    _lock: File,
}

struct Portal {
    settings: Settings,
    queue: Queue,
    rate: Rate,
}

impl Server {
    pub(crate) fn open(mut settings: Settings) -> Result<Self, Failure> {
        let listener = TcpListener::bind(settings.listen).and_then(|listener| {
            settings.listen = listener.local_addr()?;
            listener.set_nonblocking(true).map(|()| listener)
        });
        let listener = listener.map_err(|cause| {
            Failure::new(Kind::Io, format!("cannot listen on {}: {cause}", settings.listen))
                .help("choose another address or port with --listen")
        })?;
        queue::make_private_folder(&settings.data).map_err(Failure::io("make", &settings.data))?;
        let lock = batch::lock(&settings.data)?;
        let queue = Queue::open(&settings.data, settings.max_waiting)?;
        let rate = Rate::per_minute(settings.uploads_per_minute);
        Ok(Self { listener, portal: Arc::new(Portal { settings, queue, rate }), _lock: lock })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.portal.settings.listen
    }

    /// Serves until the process ends. `log` is told of what only the operator can mend.
    pub(crate) fn run(self, log: fn(Failure)) -> Result<(), Failure> {
        let portal = self.portal;
        for _ in 0..portal.settings.workers {
            let portal = Arc::clone(&portal);
            std::thread::spawn(move || portal.queue.work(&portal.settings.runner, log));
        }
        let sweeper = Arc::clone(&portal);
        std::thread::spawn(move || sweeper.queue.expire(sweeper.settings.keep, log));

        let routes = api::routes()
            .merge(pages::routes())
            .fallback(async || refusal::Refusal::not_found("there is nothing at this address"))
            .method_not_allowed_fallback(async || {
                refusal::Refusal::new(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "this address does not take that method",
                )
            })
            .layer(middleware::from_fn_with_state(Arc::clone(&portal), gate::admit))
            .with_state(portal);
        let serve = async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>()).await
        };
        tokio::runtime::Runtime::new()
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|cause| Failure::new(Kind::Io, format!("cannot serve: {cause}")))
    }
}
