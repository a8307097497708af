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
use wardpost_model::sha256_hex;

use super::{Body, Console, Parameters, State, pages};
use crate::Gateway;
use crate::http::{Refusal, bearer, unauthorized};

/// The link goes to a log, which others may read later.
const LINK_TIME: SignedDuration = SignedDuration::from_mins(30);
const SESSION_TIME: SignedDuration = SignedDuration::from_hours(12);

/// A page of another origin cannot send this header without our leave, and none is given.
const OWN_PAGE: &str = "wardpost-dashboard";

type SetCookie = [(HeaderName, String); 1];

pub(super) fn new_secret() -> Result<String, Refusal> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)
        .map_err(|error| Refusal(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
    Ok(hex::encode(secret))
}

/// It depends on the admin key, so changing that ends every session and link.
fn ticket(gateway: &Gateway, kind: &str, secret: &str) -> String {
    format!("{kind}/{}", sha256_hex(format!("{secret} {}", gateway.generation().admin_fingerprint())))
}

async fn issue(gateway: &Gateway, kind: &str, time: SignedDuration) -> Result<String, Refusal> {
    let (secret, ends) = (new_secret()?, Timestamp::now().checked_add(time).unwrap_or_default());
    gateway.shared.store.issue_ticket(ticket(gateway, kind, &secret), ends).await?;
    Ok(secret)
}

/// The path and query of a link that logs in once.
pub(crate) async fn login_link(gateway: &Gateway) -> Result<String, Refusal> {
    Ok(format!("/login?token={}", issue(gateway, "link", LINK_TIME).await?))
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

impl Console {
    /// A request that shows a key is judged by that alone.
    pub(super) async fn is_admin(&self, headers: &HeaderMap) -> Result<bool, Refusal> {
        match (bearer(headers), cookie(headers)) {
            (Some(key), _) => Ok(self.gateway.generation().is_admin(key)),
            (None, Some(secret)) => {
                Ok(self.store().has_ticket(&ticket(&self.gateway, "session", secret)).await?)
            }
            (None, None) => Ok(false),
        }
    }

    async fn start_session(&self, headers: &HeaderMap, how: &str) -> Result<SetCookie, Refusal> {
        self.record("login", json!({"with": how})).await?;
        Ok(set_cookie(headers, &issue(&self.gateway, "session", SESSION_TIME).await?, SESSION_TIME))
    }
}

fn check_own_page(headers: &HeaderMap) -> Result<(), Refusal> {
    let cause = "a change made with the login cookie needs the header `Wardpost-Dashboard`";
    headers.get(OWN_PAGE).map(drop).ok_or_else(|| Refusal(StatusCode::FORBIDDEN, cause.into()))
}

pub(super) async fn admin_only(console: State, request: Request, next: Next) -> Result<Response, Refusal> {
    if !console.is_admin(request.headers()).await? {
        return Err(unauthorized("admin"));
    }
    crate::http::mark_authenticated(&request);
    if !request.method().is_safe() && bearer(request.headers()).is_none() {
        check_own_page(request.headers())?;
    }
    // On its own task, so that a change is carried through even if the client leaves.
    tokio::spawn(next.run(request))
        .await
        .map_err(|error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}

#[derive(Deserialize)]
pub(super) struct Link {
    #[serde(default)]
    token: String,
}

pub(super) async fn follow_link(
    console: State,
    headers: HeaderMap,
    Parameters(link): Parameters<Link>,
) -> Result<Response, Refusal> {
    let ticket = ticket(&console.gateway, "link", &link.token);
    // Looking first spares the writer whoever guesses.
    if console.store().has_ticket(&ticket).await? && console.store().take_ticket(ticket).await? {
        return Ok((console.start_session(&headers, "link").await?, Redirect::to("/")).into_response());
    }
    Ok(if console.is_admin(&headers).await? { Redirect::to("/").into_response() } else { pages::login() })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Login {
    key: String,
}

pub(super) async fn log_in(
    console: State,
    headers: HeaderMap,
    Body(login): Body<Login>,
) -> Result<(SetCookie, StatusCode), Refusal> {
    check_own_page(&headers)?;
    if !console.gateway.generation().is_admin(&login.key) {
        return Err(Refusal(StatusCode::UNAUTHORIZED, "that is not the admin key".into()));
    }
    Ok((console.start_session(&headers, "key").await?, StatusCode::NO_CONTENT))
}

pub(super) async fn log_out(console: State, headers: HeaderMap) -> Result<(SetCookie, StatusCode), Refusal> {
    check_own_page(&headers)?;
    if let Some(secret) = cookie(&headers)
        && console.is_admin(&headers).await?
    {
        console.store().take_ticket(ticket(&console.gateway, "session", secret)).await?;
        console.record("logout", json!({})).await?;
    }
    Ok((set_cookie(&headers, "", SignedDuration::ZERO), StatusCode::NO_CONTENT))
}
