//! The files that are built into the binary.

use std::sync::Arc;

use axum::http::header;
use axum::routing::get;
use axum::{Json, Router};

use super::Portal;

const HTML: &str = "text/html; charset=utf-8";
const PAGE: &str = include_str!("web/index.html");
pub(super) const STYLE: &str =
    concat!(include_str!("../report/html/theme.css"), include_str!("web/portal.css"));

const FILES: [(&str, &str, &str); 9] = [
    ("/", HTML, PAGE),
    ("/jobs/{id}", HTML, PAGE),
    ("/portal.css", "text/css", STYLE),
    ("/main.js", "text/javascript", include_str!("web/main.js")),
    ("/client.js", "text/javascript", include_str!("web/client.js")),
    ("/job.js", "text/javascript", include_str!("web/job.js")),
    ("/view.js", "text/javascript", include_str!("web/view.js")),
    ("/icon.svg", "image/svg+xml", include_str!("web/icon.svg")),
    ("/list.js", "text/javascript", include_str!("web/list.js")),
];

pub(super) fn routes() -> Router<Arc<Portal>> {
    let router = Router::new().route("/openapi.json", get(async || Json(super::description())));
    FILES.into_iter().fold(router, |router, (path, kind, text)| {
        router.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], text)))
    })
}
