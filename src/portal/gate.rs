//! Who is let in, and the headers that every answer carries.
//!
//! Any page that the operator visits can send requests to the loopback address, so the host name
//! and the origin are checked even there.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::Portal;
use super::queue::random_id;
use super::refusal::{self, Refusal};
use crate::batch::{Failure, Kind, digest};

const MIN_TOKEN_LENGTH: usize = 16;
const COOKIE: &str = "incognify";
const CLIENT_COOKIE: &str = "incognify-client";
/// The longest that browsers allow.
const CLIENT_COOKIE_SECONDS: u32 = 400 * 86_400;
pub(super) const CLIENT_HEADER: &str = "Incognify-Client";

/// Trusted types with no policy leave a script no way to turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    // A job's address is all that is needed to read it.
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(crate) struct Gate {
    address: IpAddr,
    host_names: Vec<String>,
    token: Option<String>,
    operators_token: Option<String>,
}

/// Who a request is from.
#[derive(Clone)]
pub(super) struct Visitor {
    /// What its jobs are stored under: the hash of a secret that the client chose, or was given.
    pub(super) client: String,
    pub(super) is_operator: bool,
    /// Gives a browser its secret, or keeps that from expiring.
    pub(super) cookie: Option<String>,
}

pub(super) async fn admit(
    State(portal): State<Arc<Portal>>,
    mut request: Request,
    next: Next,
) -> Response {
    let is_page = !request.uri().path().starts_with("/api/") && request.method() == Method::GET;
    let wants_a_page =
        text(request.headers(), "accept").is_some_and(|it| it.starts_with("text/html"));
    let gate = &portal.settings.gate;
    let mut response =
        match gate.check(request.headers(), is_page).and_then(|()| gate.visitor(request.headers()))
        {
            Ok(visitor) => {
                request.extensions_mut().insert(visitor);
                next.run(request).await
            }
            Err(refusal) => refusal.into_response(),
        };
    if wants_a_page {
        response = refusal::as_page(response);
    }
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

impl Gate {
    /// Fails if a portal at `address` would be open to other machines.
    pub(crate) fn new(
        address: IpAddr,
        host_names: Vec<String>,
        token: Option<String>,
        operators_token: Option<String>,
    ) -> Result<Self, Failure> {
        let is_weak = |token: &String| {
            token.len() < MIN_TOKEN_LENGTH || !token.bytes().all(|byte| byte.is_ascii_graphic())
        };
        let message = match &token {
            None if !address.is_loopback() => format!("listening on {address} needs a token"),
            Some(_) if token == operators_token => {
                "the operator's token must not be the clients'".to_owned()
            }
            _ if token.iter().chain(&operators_token).any(is_weak) => {
                format!(
                    "the token must be {MIN_TOKEN_LENGTH} or more ASCII characters, with no space"
                )
            }
            _ => return Ok(Self { address, host_names, token, operators_token }),
        };
        let help =
            "make one with `openssl rand -hex 24`, and give it in INCOGNIFY_TOKEN or --token-file";
        Err(Failure::new(Kind::Settings, message).help(help))
    }

    /// For a browser, which cannot put a token on a link or a frame. It is not the token itself,
    /// and no script can read it.
    pub(super) fn cookie(&self, request: &HeaderMap) -> Option<String> {
        let token = [&self.operators_token, &self.token]
            .into_iter()
            .flatten()
            .find(|it| gives(request, it))?;
        Some(with_attributes(&session(token), request))
    }

    /// Whether the request gives a token that is none of this portal's.
    fn refuses_token(&self, request: &HeaderMap) -> bool {
        self.has_operator() && bearer(request).is_some() && self.cookie(request).is_none()
    }

    pub(super) fn has_operator(&self) -> bool {
        self.operators_token.is_some()
    }

    fn visitor(&self, headers: &HeaderMap) -> Result<Visitor, Refusal> {
        let chosen = text(headers, CLIENT_HEADER);
        if chosen.is_some_and(|it| it.len() < MIN_TOKEN_LENGTH) {
            let message = format!("{CLIENT_HEADER} must be {MIN_TOKEN_LENGTH} or more characters");
            return Err(Refusal::new(StatusCode::BAD_REQUEST, message)
                .help("whoever guesses it can list your jobs"));
        }
        let given =
            cookies(headers).find_map(|it| it.strip_prefix(CLIENT_COOKIE)?.strip_prefix('='));
        let secret = match chosen.or(given.filter(|it| it.len() >= MIN_TOKEN_LENGTH)) {
            Some(secret) => secret.to_owned(),
            None => random_id()?,
        };
        let pair = format!("{CLIENT_COOKIE}={secret}; Max-Age={CLIENT_COOKIE_SECONDS}");
        Ok(Visitor {
            client: digest::of_text(&secret),
            is_operator: self.operators_token.as_ref().is_some_and(|it| gives(headers, it)),
            cookie: chosen.is_none().then(|| with_attributes(&pair, headers)),
        })
    }

    /// A page holds no data, so it needs no token, and a link from anywhere may lead to it.
    fn check(&self, headers: &HeaderMap, is_page: bool) -> Result<(), Refusal> {
        let host = text(headers, "host").unwrap_or_default();
        if !self.answers_to(host) {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "the portal does not go by this host name",
            )
            .help("its operator can add the name with --host-name"));
        }
        let is_own = |origin: &HeaderValue| {
            let authority = origin.to_str().ok().and_then(|it| it.split_once("://"));
            authority.is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
        };
        let is_link = is_page && text(headers, "sec-fetch-mode") == Some("navigate");
        let is_foreign =
            matches!(text(headers, "sec-fetch-site"), Some("cross-site" | "same-site"));
        if !headers.get(header::ORIGIN).is_none_or(is_own) || (is_foreign && !is_link) {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "requests from another origin are refused",
            ));
        }
        let has_token = self.token.is_none() || self.cookie(headers).is_some();
        if is_page || (has_token && !self.refuses_token(headers)) {
            return Ok(());
        }
        Err(Refusal::new(StatusCode::UNAUTHORIZED, "the token is missing or wrong")
            .help("send it as `Authorization: Bearer TOKEN`, or sign in on the start page")
            .header(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
    }

    /// Any port will do, as one may be forwarded to ours. Only a name can be rebound to us.
    fn answers_to(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let is_ours =
            |it: IpAddr| it.is_loopback() || it == self.address || self.address.is_unspecified();
        let mut names = self.host_names.iter().map(String::as_str).chain(["localhost"]);
        name.trim_matches(['[', ']']).parse().is_ok_and(is_ours)
            || names.any(|it| it.eq_ignore_ascii_case(name))
    }
}

/// Whether the request has `token`, or the cookie that stands for it.
fn gives(request: &HeaderMap, token: &str) -> bool {
    // How long hashes take to compare says nothing of the secret.
    let is_same = |given: &str, secret: &str| digest::of_text(given) == digest::of_text(secret);
    match bearer(request) {
        Some(given) => is_same(given, token),
        None => cookies(request).any(|cookie| is_same(cookie, &session(token))),
    }
}

fn bearer(request: &HeaderMap) -> Option<&str> {
    let (scheme, given) = text(request, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(given.trim())
}

fn cookies(request: &HeaderMap) -> impl Iterator<Item = &str> {
    text(request, "cookie").unwrap_or_default().split(';').map(str::trim)
}

fn with_attributes(cookie: &str, request: &HeaderMap) -> String {
    // A browser names the origin of a POST, and only the referrer of a GET.
    let is_https = ["origin", "referer"]
        .iter()
        .any(|it| text(request, it).is_some_and(|it| it.starts_with("https:")));
    let secure = if is_https { "; Secure" } else { "" };
    format!("{cookie}; Path=/api; HttpOnly; SameSite=Strict{secure}")
}

fn session(token: &str) -> String {
    format!("{COOKIE}={}", digest::of_text(&format!("session {token}")))
}

fn text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gate(address: &str, token: Option<&str>) -> Result<Gate, Failure> {
        Gate::new(
            address.parse().unwrap(),
            vec!["review.test".into()],
            token.map(str::to_owned),
            None,
        )
    }

    #[test]
    fn only_loopback_goes_without_a_token_and_a_token_must_be_long() {
        for address in ["0.0.0.0", "::", "192.0.2.1"] {
            assert!(gate(address, None).is_err() && gate(address, Some("short")).is_err());
            assert!(gate(address, Some("0123456789abcdef")).is_ok());
        }
        assert!(gate("127.0.0.1", None).is_ok() && gate("::1", None).is_ok());
    }

    #[test]
    fn it_answers_to_its_own_names_alone() {
        let gate = gate("127.0.0.1", None).unwrap();
        for host in ["127.0.0.1:80", "[::1]:9", "localhost", "Review.test:443"] {
            assert!(gate.answers_to(host), "{host}");
        }
        for host in ["", "other.test", "localhost.other.test", "127.0.0.1.other.test", "192.0.2.1"]
        {
            assert!(!gate.answers_to(host), "{host}");
        }
    }
}
