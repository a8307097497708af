//! Logs in with a key or with a link that works once, and logs out.

use axum::response::{IntoResponse, Redirect, Response};
use http::{HeaderMap, StatusCode};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::json;
use wardpost_control::Gateway;
use wardpost_generation::AdminKey;
use wardpost_http_server::HttpError;
use wardpost_model::sha256_hex;
use wardpost_operations::{OperationError, Operator, new_secret};

use crate::access::{Admin, check_csrf_header};
use crate::cookies::SetCookie;
use crate::error::ApiError;
use crate::extract::{Body, Parameters};
use crate::login_page::login_page;
use crate::session::Session;
use crate::state::State;

/// The link goes to a log, which others may read later.
const LINK_LIFETIME: SignedDuration = SignedDuration::from_mins(30);

/// The store's ticket for a link. It depends on the admin key, so changing that ends every link.
fn ticket(gateway: &Gateway, token: &str) -> String {
    let key = gateway.generation().authenticator().shared_admin().map(AdminKey::fingerprint);
    format!("link/{}", sha256_hex(format!("{token} {}", key.unwrap_or_default())))
}

/// The path and query of a link that logs in once, as the admin key does.
pub async fn login_link(gateway: &Gateway) -> Result<String, OperationError> {
    let (token, ends) = (new_secret()?, Timestamp::now().checked_add(LINK_LIFETIME).unwrap_or_default());
    gateway.store().issue_ticket(ticket(gateway, &token), ends).await?;
    Ok(format!("/login?token={token}"))
}

/// Records a login that was made `with` something, and returns the cookie of its `session`.
pub(crate) async fn start_session(
    gateway: &Gateway,
    headers: &HeaderMap,
    session: Session,
    with: &str,
) -> Result<SetCookie, ApiError> {
    let changed = || HttpError(StatusCode::CONFLICT, "the configuration changed meanwhile; try again".into());
    let actor = session.actor(&gateway.generation()).ok_or_else(changed)?;
    Operator::new(gateway.store().clone(), &actor).record("login", json!({"with": with})).await?;
    Ok(session.start(gateway, headers).await?)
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
    let (gateway, ticket) = (&state.gateway, ticket(&state.gateway, &link.token));
    let key = gateway.generation().authenticator().shared_admin().map(AdminKey::fingerprint);
    // Reading first keeps guessed tokens away from the store's writer.
    if let Some(key) = key
        && state.store().has_ticket(&ticket).await?
        && state.store().take_ticket(ticket).await?
    {
        let cookie = start_session(gateway, &headers, Session::Key(key), "link").await?;
        return Ok(([cookie], Redirect::to("/")).into_response());
    }
    Ok(or_login_page(gateway, &headers, "/", Redirect::to("/")).await)
}

/// `page` for someone who has a role, and else the login page that leads to `next`.
pub(crate) async fn or_login_page(
    gateway: &Gateway,
    headers: &HeaderMap,
    next: &str,
    page: impl IntoResponse,
) -> Response {
    match Admin::of(gateway, headers).await {
        Ok(_) => page.into_response(),
        Err(HttpError(StatusCode::UNAUTHORIZED, _)) => login_page(gateway, next, None),
        Err(problem) => login_page(gateway, next, Some(problem)),
    }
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
) -> Result<([SetCookie; 1], StatusCode), ApiError> {
    check_csrf_header(&headers)?;
    let key = state.gateway.generation().authenticator().admin(&login.key).map(AdminKey::fingerprint);
    let wrong = || HttpError(StatusCode::UNAUTHORIZED, "that is not the admin key or a named key".into());
    let cookie = start_session(&state.gateway, &headers, Session::Key(key.ok_or_else(wrong)?), "key").await?;
    Ok(([cookie], StatusCode::NO_CONTENT))
}

pub(crate) async fn log_out(
    state: State,
    headers: HeaderMap,
) -> Result<([SetCookie; 1], StatusCode), ApiError> {
    check_csrf_header(&headers)?;
    let actor = Session::find(&state.gateway, &headers).await?;
    let cookie = Session::end(&state.gateway, &headers).await?;
    if let Some(actor) = actor {
        Operator::new(state.store().clone(), &actor).record("logout", json!({})).await?;
    }
    Ok(([cookie], StatusCode::NO_CONTENT))
}
