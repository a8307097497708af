//! `/connect/<upstream>` and `/oauth/callback`: connects an account at an upstream that uses OAuth.
//!
//! A link is no secret, and anyone may be sent one. So it works only for someone who has signed in as its holder, or as an
//! administrator, and only the browser that opened it can finish the login.

use axum::extract::RawQuery;
use axum::response::{IntoResponse, Redirect, Response};
use http::{HeaderMap, StatusCode, Uri};
use jiff::SignedDuration;
use serde::Deserialize;
use wardpost_control::Gateway;
use wardpost_http_server::HttpError;
use wardpost_model::config::Role;
use wardpost_model::{Principal, sha256_hex};
use wardpost_oauth::{Error, Holder, PendingLogin, ProtectedServer, Redirection, protected_server};
use wardpost_operations::{Actor, Operator, new_secret};

use crate::access::Admin;
use crate::cookies::{self, Cookie, SameSite, SetCookie};
use crate::extract::{Parameters, Path};
use crate::login_page::{login_page, sign_in_link};
use crate::session::signed_in_person;
use crate::state::State;

/// The path of the redirect URI, which is registered at upstreams' authorization servers.
pub(crate) const CALLBACK: &str = "/oauth/callback";

/// Whom a link is for. With neither, it is for everyone, or at a `per_person` upstream for whoever opens it.
#[derive(Deserialize)]
pub(crate) struct Link {
    agent: Option<String>,
    /// A [`Holder::key`].
    person: Option<String>,
    /// Set once the browser has been sent to `public_url`. A proxy may hide that it has arrived there.
    moved: Option<String>,
}

pub(crate) async fn begin(
    state: State,
    headers: HeaderMap,
    uri: Uri,
    Path(upstream): Path<String>,
    Parameters(link): Parameters<Link>,
) -> Response {
    let (gateway, generation) = (&state.gateway, state.gateway.generation());
    let here = uri.path_and_query().map_or("/", |here| here.as_str());
    let reached = cookies::origin(gateway, &headers);
    let origin = generation.config().gateway.public_url.as_ref().unwrap_or(&reached);
    // The cookie must be set at the host to which the browser comes back.
    if link.moved.is_none() && !origin.eq_ignore_ascii_case(&reached) {
        let separator = if uri.query().is_some() { '&' } else { '?' };
        return Redirect::to(&format!("{origin}{here}{separator}moved=1")).into_response();
    }
    let server = generation.upstream(&upstream).and_then(|upstream| protected_server(upstream));
    let is_own = link.agent.is_none() && server.as_ref().is_some_and(|server| server.settings().per_person);
    let redirect = async {
        let (server, holder, by) = match &server {
            Some(server) if is_own => as_person(gateway, &headers, server, &link).await?,
            server => as_administrator(gateway, &headers, server.as_deref(), &link).await?,
        };
        let login =
            PendingLogin::begin(gateway.store(), server, holder, &format!("{origin}{CALLBACK}")).await;
        let login = login.map_err(failure)?;
        let browser =
            new_secret().map_err(|error| HttpError(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
        login.suspend(gateway.store(), &browser, &by).await.map_err(failure)?;
        Ok(([cookie(gateway, &headers, &login.state, &browser)], Redirect::to(&login.url)).into_response())
    };
    redirect.await.unwrap_or_else(|error: HttpError| match error.0 {
        StatusCode::UNAUTHORIZED if is_own => Redirect::to(&sign_in_link(here)).into_response(),
        StatusCode::UNAUTHORIZED => login_page(gateway, here, None),
        _ => failure_page(error),
    })
}

/// A server, whose connection to it is made, and what the audit log calls the one who makes it.
type Permitted<'a> = (&'a ProtectedServer, Holder, String);

async fn as_person<'a>(
    gateway: &Gateway,
    headers: &HeaderMap,
    server: &'a ProtectedServer,
    link: &Link,
) -> Result<Permitted<'a>, HttpError> {
    let person = signed_in_person(gateway, headers).await?;
    let person = person.ok_or_else(|| HttpError(StatusCode::UNAUTHORIZED, "nobody has signed in".into()))?;
    let holder = server.holder(Principal::from(person.clone()).id());
    if link.person.as_ref().is_some_and(|meant| *meant != holder.key()) {
        let cause = format!("this link was made for someone else, and you are signed in as {}", person.name);
        return Err(HttpError(StatusCode::FORBIDDEN, cause));
    }
    Ok((server, holder, Actor::Person(person).to_string()))
}

async fn as_administrator<'a>(
    gateway: &Gateway,
    headers: &HeaderMap,
    server: Option<&'a ProtectedServer>,
    link: &Link,
) -> Result<Permitted<'a>, HttpError> {
    let admin = Admin::of(gateway, headers).await?;
    admin.require(Role::Administer)?;
    let holder = link.agent.clone().map_or(Holder::Everyone, Holder::Agent);
    let server = server.filter(|server| link.person.is_none() && is_used(gateway, server, &holder));
    Ok((server.ok_or_else(outdated)?, holder, admin.operator.name().into()))
}

/// Whether any call would use a connection of `holder` to `server`.
fn is_used(gateway: &Gateway, server: &ProtectedServer, holder: &Holder) -> bool {
    match holder {
        Holder::Everyone => !server.settings().per_person && !server.is_machine(),
        Holder::Agent(id) => {
            server.settings().per_person && gateway.generation().config().agents.contains_key(id)
        }
        Holder::Person { .. } => server.settings().per_person,
    }
}

pub(crate) async fn finish(state: State, headers: HeaderMap, RawQuery(query): RawQuery) -> Response {
    let (gateway, answer) = (&state.gateway, Redirection::parse(&query.unwrap_or_default()));
    let page = async {
        let browser = cookies::get(&headers, &cookie_name(answer.state())).unwrap_or_default();
        let cause = "the login took too long, has been used already, or began in another browser";
        let resumed = PendingLogin::resume(gateway.store(), &answer, browser).await.map_err(failure)?;
        let (login, by) = resumed.ok_or_else(|| HttpError(StatusCode::BAD_REQUEST, cause.into()))?;
        let server =
            login.upstream.as_ref().and_then(|name| protected_server(gateway.generation().upstream(name)?));
        let server = server.filter(|server| is_used(gateway, server, &login.holder)).ok_or_else(outdated)?;

        let connection = login.finish(&server, &answer).await.map_err(failure)?;
        let operator = Operator::returning(gateway.store().clone(), by);
        operator.connect_upstream(&server, &connection).await.map_err(failure)?;
        let text =
            format!("{} is connected for {}. You can close this page.", server.label(), connection.holder);
        Ok(([cookie(gateway, &headers, answer.state(), "")], text).into_response())
    };
    page.await.unwrap_or_else(failure_page)
}

/// Each login has its own, so that several can be under way in one browser.
fn cookie_name(state: &str) -> String {
    format!("wardpost_connect_{:.8}", sha256_hex(state))
}

/// An empty `value` removes it.
fn cookie(gateway: &Gateway, headers: &HeaderMap, state: &str, value: &str) -> SetCookie {
    let lifetime = SignedDuration::try_from(PendingLogin::LIFETIME).ok().filter(|_| !value.is_empty());
    let (name, lifetime) = (&cookie_name(state), lifetime.unwrap_or_default());
    Cookie { name, value, path: CALLBACK, lifetime, same_site: SameSite::Lax }.set(gateway, headers)
}

fn outdated() -> HttpError {
    HttpError(
        StatusCode::NOT_FOUND,
        "this link does not fit the gateway's configuration; get a new one".into(),
    )
}

fn failure(error: Error) -> HttpError {
    match error {
        Error::Store(error) => error.into(),
        Error::Setting(_) => HttpError(StatusCode::CONFLICT, error.to_string()),
        Error::Refused { .. } => HttpError(StatusCode::BAD_REQUEST, error.to_string()),
        Error::Unusable(_) | Error::Unavailable(_) => HttpError(StatusCode::BAD_GATEWAY, error.to_string()),
    }
}

/// Plain text, since it may quote a server.
fn failure_page(HttpError(status, cause): HttpError) -> Response {
    (status, format!("The account was not connected: {cause}.")).into_response()
}
