//! The JSON API, which the page uses too.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{ConnectInfo, Path, Query, RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::fs;
use tokio::io::AsyncReadExt;
use tokio::task::block_in_place;

use super::gate::Visitor;
use super::queue::file_name;
use super::refusal::Refusal;
use super::shapes::{Filter, Job, Jobs, Service};
use super::{Portal, upload};
use crate::batch::Files;

const MAX_NAME_LENGTH: usize = 255;

/// A file that a job may have.
pub(super) struct File {
    /// In an address.
    pub(super) name: &'static str,
    pub(super) media_type: &'static str,
    pub(super) field: fn(&mut Files) -> &mut Option<String>,
    pub(super) operation: &'static str,
    pub(super) summary: &'static str,
}

const PAGE: &str = "report.html";
const TEXT: &str = "text/plain; charset=utf-8";

pub(super) const FILES: [File; 5] = [
    File {
        name: "report.json",
        media_type: "application/json",
        field: |it| &mut it.json,
        operation: "getReport",
        summary: "The report, as `--format json` writes it",
    },
    File {
        name: PAGE,
        media_type: "text/html; charset=utf-8",
        field: |it| &mut it.html,
        operation: "getReportPage",
        summary: "The report, as one page",
    },
    File {
        name: "changes.diff",
        media_type: TEXT,
        field: |it| &mut it.diff,
        operation: "getDiff",
        summary: "The repair, as a unified diff",
    },
    File {
        name: "scenario.toml",
        media_type: TEXT,
        field: |it| &mut it.scenario,
        operation: "getScenario",
        summary: "The scenario that exploring found, which replays the breach",
    },
    File {
        name: "repaired",
        media_type: "application/zip",
        field: |it| &mut it.repaired,
        operation: "getRepaired",
        summary: "The repaired package, unsigned",
    },
];

type Shared = State<Arc<Portal>>;

pub(super) fn routes() -> Router<Arc<Portal>> {
    Router::new()
        .route("/api/v1/service", get(service))
        .route("/api/v1/session", post(session))
        .route("/api/v1/jobs", get(list).post(create))
        .route("/api/v1/jobs/{id}", get(read).delete(delete))
        .route("/api/v1/jobs/{id}/{file}", get(download))
}

async fn service(
    State(portal): Shared,
    Extension(visitor): Extension<Visitor>,
) -> impl IntoResponse {
    let settings = &portal.settings;
    let service = Service {
        version: env!("CARGO_PKG_VERSION"),
        runs_browser: settings.runner.method.sample.is_some(),
        max_bytes: settings.max_bytes,
        keep_seconds: settings.keep.as_secs(),
        has_operator: settings.gate.has_operator(),
        is_operator: visitor.is_operator,
    };
    (visitor.cookie.map(|cookie| [(header::SET_COOKIE, cookie)]), Json(service))
}

async fn session(State(portal): Shared, headers: HeaderMap) -> impl IntoResponse {
    let cookie = portal.settings.gate.cookie(&headers);
    (StatusCode::NO_CONTENT, cookie.map(|cookie| [(header::SET_COOKIE, cookie)]), ())
}

async fn list(
    State(portal): Shared,
    Extension(visitor): Extension<Visitor>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<Json<Jobs>, Refusal> {
    let Query(filter) = filter.map_err(|it| {
        Refusal::new(StatusCode::BAD_REQUEST, it.body_text())
            .help("/openapi.json lists the filters")
    })?;
    block_in_place(|| portal.jobs(&visitor, &filter)).map(Json)
}

async fn create(
    State(portal): Shared,
    Extension(visitor): Extension<Visitor>,
    ConnectInfo(address): ConnectInfo<SocketAddr>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    mut body: Body,
) -> Result<Response, Refusal> {
    let mut parameters = url::form_urlencoded::parse(query.as_deref().unwrap_or("").as_bytes());
    let name = parameters.find(|(key, _)| key == "name").map_or("package".into(), |(_, name)| name);
    let name: String = name.chars().take(MAX_NAME_LENGTH).collect();
    let received = match headers.get(header::CONTENT_TYPE) {
        Some(kind) if kind.as_bytes().starts_with(b"multipart/") => {
            Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the upload is a form")
                .help("send the file itself as the body, as `curl --data-binary @FILE` does"))
        }
        _ => upload::receive(&portal, address.ip(), &visitor, &name, &mut body).await,
    };
    // A client that asked first has sent nothing yet, and reading would tell it to start.
    if received.is_err() && !headers.contains_key(header::EXPECT) {
        upload::discard(body).await;
    }
    let id = received?;
    let location = [(header::LOCATION, format!("/api/v1/jobs/{id}"))];
    let job = Json(block_in_place(|| portal.job(&visitor, &id))?);
    let cookie = visitor.cookie.map(|cookie| [(header::SET_COOKIE, cookie)]);
    Ok((StatusCode::ACCEPTED, location, cookie, job).into_response())
}

async fn read(
    State(portal): Shared,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
) -> Result<Json<Job>, Refusal> {
    block_in_place(|| portal.job(&visitor, &id)).map(Json)
}

async fn delete(State(portal): Shared, Path(id): Path<String>) -> Result<StatusCode, Refusal> {
    block_in_place(|| portal.queue.delete(&id)).map(|()| StatusCode::NO_CONTENT)
}

async fn download(
    State(portal): Shared,
    Path((id, name)): Path<(String, String)>,
) -> Result<Response, Refusal> {
    let (job, _) = block_in_place(|| portal.queue.get(&id))?;
    let Some(mut record) = job.result else {
        return Err(Refusal::new(StatusCode::CONFLICT, "the job is not done yet").retry_after(2));
    };
    let known = FILES.iter().find(|it| it.name == name);
    let found =
        known.and_then(|it| Some(((it.field)(&mut record.facts.files).take()?, it.media_type)));
    let (file, kind) = found.ok_or_else(|| {
        Refusal::not_found("the job has no such file").help("its `result.files` lists those it has")
    })?;
    let (path, kind) = (portal.queue.folder_of(&job.id).join(&file), kind.to_owned());
    if name == PAGE {
        let page = fs::read(path).await.map_err(Refusal::storage)?;
        let policy = (header::CONTENT_SECURITY_POLICY, policy_of_report(&page));
        return Ok(([(header::CONTENT_TYPE, kind), policy], page).into_response());
    }
    let upload = file_name(&job.name);
    let stem = upload.rsplit_once('.').map_or(&*upload, |(stem, _)| stem);
    let [what, ending] =
        [name.split('.').next(), file.rsplit('.').next()].map(Option::unwrap_or_default);
    let (length, body) = stream(&path).await.map_err(Refusal::storage)?;
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, attachment(&format!("{stem}-{what}.{ending}"))),
    ];
    Ok((headers, body).into_response())
}

/// In chunks, since many clients may each take a large package slowly.
async fn stream(path: &std::path::Path) -> io::Result<(u64, Body)> {
    let file = fs::File::open(path).await?;
    let length = file.metadata().await?.len();
    let chunks = futures_util::stream::try_unfold(file, |mut file| async move {
        let mut chunk = Vec::with_capacity(1 << 16);
        io::Result::Ok((file.read_buf(&mut chunk).await? > 0).then_some((chunk, file)))
    });
    Ok((length, Body::from_stream(chunks)))
}

/// With the name in ASCII too, for a client that reads no other.
fn attachment(name: &str) -> String {
    let (plain, encoded) =
        (name.replace(|it: char| !it.is_ascii(), "-"), utf8_percent_encode(name, NON_ALPHANUMERIC));
    format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}")
}

/// Allows the report's own style sheet, by the hash that the report states, and nothing else. The
/// portal's page may frame it, and measure it.
fn policy_of_report(page: &[u8]) -> String {
    let head = String::from_utf8_lossy(&page[..page.len().min(1000)]);
    let hash = head.split('\'').find(|part| part.starts_with("sha256-")).unwrap_or("none");
    format!(
        "default-src 'none'; style-src '{hash}'; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'self'; sandbox allow-same-origin"
    )
}
