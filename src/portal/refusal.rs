//! An answer that says no, why, and what to do about it.

use std::fmt::Display;

use askama::Template;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::pages::STYLE;
use super::shapes::{Reason, RefusalBody};

#[derive(Debug)]
pub(super) struct Refusal {
    pub(super) status: StatusCode,
    reason: Reason,
    header: Option<Box<(HeaderName, HeaderValue)>>,
}

#[derive(Template)]
#[template(path = "portal/web/refusal.html")]
struct Page {
    status: StatusCode,
    reason: Reason,
}

/// Makes a refusal a page, for a person who has followed a link. It carries its own style, since a
/// request for the style sheet may be refused too.
pub(super) fn as_page(mut response: Response) -> Response {
    let Some(reason) = response.extensions_mut().remove::<Reason>() else { return response };
    let hash = BASE64_STANDARD.encode(Sha256::digest(STYLE));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{hash}'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    );
    let headers = [
        (header::CONTENT_TYPE, "text/html; charset=utf-8"),
        (header::CONTENT_SECURITY_POLICY, &policy),
    ];
    let (mut head, _) = response.into_parts();
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.remove(header::CONTENT_TYPE);
    let page = Page { status: head.status, reason }.to_string();
    (head, headers, page).into_response()
}

impl Refusal {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, reason: Reason { message: message.into(), help: None }, header: None }
    }

    pub(super) fn not_found(message: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// For `map_err`, when the disk or the database fails.
    pub(super) fn storage(cause: impl Display) -> Self {
        let message = format!("the portal cannot use its storage: {cause}");
        Self::new(StatusCode::INSUFFICIENT_STORAGE, message).help("try again later")
    }

    pub(super) fn help(self, next_step: impl Into<String>) -> Self {
        Self { reason: Reason { help: Some(next_step.into()), ..self.reason }, ..self }
    }

    pub(super) fn header(self, name: HeaderName, value: HeaderValue) -> Self {
        Self { header: Some(Box::new((name, value))), ..self }
    }

    pub(super) fn retry_after(self, seconds: u64) -> Self {
        self.help(format!("try again in {seconds} s")).header(header::RETRY_AFTER, seconds.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = Json(RefusalBody { error: self.reason.clone() });
        (self.status, self.header.map(|header| [*header]), Extension(self.reason), body)
            .into_response()
    }
}
