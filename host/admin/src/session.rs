//! Who may use the dashboard: the admin key, or a cookie got with that key or with a link that works once.
//!
//! Links and sessions are tickets in the store, by their hashes, so any gateway on it knows them.

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use http::header::{COOKIE, HOST, SET_COOKIE};
use http::{HeaderMap, HeaderName, StatusCode};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::json;
use wardpost_control::Gateway;
use wardpost_http_server::{HttpError, bearer, mark_authenticated, unauthorized};
use wardpost_model::sha256_hex;
use wardpost_operations::{OperationError, new_secret};

use crate::error::ApiError;
use crate::extract::{Body, Parameters};
use crate::state::{AdminState, State};

/// The link goes to a log, which others may read later.
const LINK_LIFETIME: SignedDuration = SignedDuration::from_mins(30);
const SESSION_LIFETIME: SignedDuration = SignedDuration::from_hours(12);

/// A page of another origin cannot send this header unless CORS allows it, which it never does here.
const CSRF_HEADER: &str = "wardpost-dashboard";

type SetCookie = [(HeaderName, String); 1];

/// The store's key for a link or a session. It depends on the admin key, so changing that ends every session and link.
fn ticket(gateway: &Gateway, kind: &str, secret: &str) -> String {
    format!(
        "{kind}/{}",
        sha256_hex(format!("{secret} {}", gateway.generation().authenticator().admin_fingerprint()))
    )
}

async fn issue(gateway: &Gateway, kind: &str, time: SignedDuration) -> Result<String, OperationError> {
    let (secret, ends) = (new_secret()?, Timestamp::now().checked_add(time).unwrap_or_default());
    gateway.store().issue_ticket(ticket(gateway, kind, &secret), ends).await?;
    Ok(secret)
}

/// The path and query of a link that logs in once.
pub async fn login_link(gateway: &Gateway) -> Result<String, OperationError> {
    Ok(format!("/login?token={}", issue(gateway, "link", LINK_LIFETIME).await?))
}

/// Browsers do not keep cookies apart by port, and gateways on one machine must not log each other out.
fn cookie_name(headers: &HeaderMap) -> String {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()?.parse::<http::uri::Authority>().ok());
    format!("wardpost_{}", host.and_then(|host| host.port_u16()).unwrap_or_default())
}

fn cookie(headers: &HeaderMap) -> Option<&str> {
    let (name, pairs) =
        (cookie_name(headers), headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok()));
    pairs.flat_map(|line| line.split(';')).find_map(|pair| pair.trim().strip_prefix(&name)?.strip_prefix('='))
}

fn set_cookie(headers: &HeaderMap, value: &str, time: SignedDuration) -> SetCookie {
    let secure = if headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https") {
        "; Secure"
    } else {
        ""
    };
    let name = cookie_name(headers);
    [(
        SET_COOKIE,
        format!("{name}={value}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{secure}", time.as_secs()),
    )]
}

impl AdminState {
    /// Whether a request is the admin's. One that has a bearer key is judged by that alone.
    pub(crate) async fn is_admin(&self, headers: &HeaderMap) -> Result<bool, ApiError> {
        match (bearer(headers), cookie(headers)) {
            (Some(key), _) => Ok(self.gateway.generation().authenticator().is_admin(key)),
            (None, Some(secret)) => {
                Ok(self.store().has_ticket(&ticket(&self.gateway, "session", secret)).await?)
            }
            (None, None) => Ok(false),
        }
    }

    async fn start_session(&self, headers: &HeaderMap, how: &str) -> Result<SetCookie, ApiError> {
        self.operator.record("login", json!({"with": how})).await?;
        Ok(set_cookie(headers, &issue(&self.gateway, "session", SESSION_LIFETIME).await?, SESSION_LIFETIME))
    }
}

fn check_csrf_header(headers: &HeaderMap) -> Result<(), ApiError> {
    let cause = "a change made with the login cookie needs the header `Wardpost-Dashboard`";
    headers.get(CSRF_HEADER).map(drop).ok_or_else(|| HttpError(StatusCode::FORBIDDEN, cause.into()).into())
}

/// Middleware that lets only the admin through.
pub(crate) async fn admin_only(state: State, request: Request, next: Next) -> Result<Response, ApiError> {
    if !state.is_admin(request.headers()).await? {
        return Err(unauthorized("admin").into());
    }
    mark_authenticated(&request);
    if !request.method().is_safe() && bearer(request.headers()).is_none() {
        check_csrf_header(request.headers())?;
    }
    // On its own task, so that a change is carried through even if the client leaves.
    tokio::spawn(next.run(request))
        .await
        .map_err(|error| HttpError(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into())
}

#[derive(Deserialize)]
pub(crate) struct Link {
    #[serde(default)]
    token: String,
}

pub(crate) async fn follow_link(
    state: State,
    headers: HeaderMap,
    Parameters(link): Parameters<Link>,
) -> Result<Response, ApiError> {
    let ticket = ticket(&state.gateway, "link", &link.token);
    // Reading first keeps guessed tokens away from the store's writer.
    if state.store().has_ticket(&ticket).await? && state.store().take_ticket(ticket).await? {
        return Ok((state.start_session(&headers, "link").await?, Redirect::to("/")).into_response());
    }
    Ok(if state.is_admin(&headers).await? { Redirect::to("/").into_response() } else { login_page() })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Login {
    key: String,
}

pub(crate) async fn log_in(
    state: State,
    headers: HeaderMap,
    Body(login): Body<Login>,
) -> Result<(SetCookie, StatusCode), ApiError> {
    check_csrf_header(&headers)?;
    if !state.gateway.generation().authenticator().is_admin(&login.key) {
        return Err(HttpError(StatusCode::UNAUTHORIZED, "that is not the admin key".into()).into());
    }
    Ok((state.start_session(&headers, "key").await?, StatusCode::NO_CONTENT))
}

pub(crate) async fn log_out(state: State, headers: HeaderMap) -> Result<(SetCookie, StatusCode), ApiError> {
    check_csrf_header(&headers)?;
    if let Some(secret) = cookie(&headers)
        && state.is_admin(&headers).await?
    {
        state.store().take_ticket(ticket(&state.gateway, "session", secret)).await?;
        state.operator.record("logout", json!({})).await?;
    }
    Ok((set_cookie(&headers, "", SignedDuration::ZERO), StatusCode::NO_CONTENT))
}

pub(crate) fn login_page() -> Response {
    (StatusCode::UNAUTHORIZED, axum::response::Html(include_str!("../dashboard/login.html"))).into_response()
}
