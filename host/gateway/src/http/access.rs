//! Who may use the HTTP door: bearer keys, and the checks that keep web pages out.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use http::uri::Authority;
use http::{HeaderMap, StatusCode, header};
use wardpost_model::config;

use super::Refusal;
use crate::{Gateway, Generation};

/// The agent whose key a request carries, and the generation that says so.
pub(crate) struct Caller {
    pub(crate) agent: String,
    pub(crate) generation: Arc<Generation>,
}

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key)
}

/// Whether a request carries the key of an agent or of the admin.
pub(super) fn has_valid_key(gateway: &Gateway, headers: &HeaderMap) -> bool {
    let generation = gateway.generation();
    bearer(headers).is_some_and(|key| generation.authenticate(key).is_some() || generation.is_admin(key))
}

pub(crate) fn unauthorized(whose: &str) -> Refusal {
    Refusal(
        StatusCode::UNAUTHORIZED,
        format!("the key is missing or wrong; send `Authorization: Bearer <{whose} key>`"),
    )
}

impl Caller {
    pub(crate) fn authenticate(gateway: &Gateway, headers: &HeaderMap) -> Result<Self, Refusal> {
        let generation = gateway.generation();
        let agent = bearer(headers)
            .and_then(|key| generation.authenticate(key))
            .ok_or_else(|| unauthorized("agent"))?;
        Ok(Self { agent: agent.to_owned(), generation })
    }
}

/// A web page can reach a loopback port, by name if it rebinds its own; its `Host` or `Origin` gives it away.
pub(super) async fn own_host_only(
    State((gateway, address)): State<(Gateway, SocketAddr)>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    refuse_foreign(request.headers(), address, &gateway.generation().config().gateway)?;
    Ok(next.run(request).await)
}

fn refuse_foreign(
    headers: &HeaderMap,
    address: SocketAddr,
    settings: &config::Gateway,
) -> Result<(), Refusal> {
    let foreign = |header: &str, setting: &str| {
        Refusal(
            StatusCode::FORBIDDEN,
            format!("this {header} is not the gateway's own; list it in gateway.{setting}"),
        )
    };
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());

    let host = text(header::HOST).unwrap_or_default();
    if !host.parse().is_ok_and(|host| is_own_host(&host, address, &settings.allowed_hosts)) {
        return Err(foreign("Host", "allowed_hosts"));
    }
    if let Some(origin) = text(header::ORIGIN) {
        let same = origin.split_once("://").is_some_and(|(_, from)| from.eq_ignore_ascii_case(host));
        if !same && !settings.allowed_origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin)) {
            return Err(foreign("Origin", "allowed_origins"));
        }
    }
    Ok(())
}

fn is_own_host(host: &Authority, address: SocketAddr, allowed: &[String]) -> bool {
    let name = host.host();
    let is_own_address = |ip: IpAddr| ip.is_loopback() || ip == address.ip() || address.ip().is_unspecified();
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(is_own_address)
        || allowed
            .iter()
            .any(|allowed| allowed.eq_ignore_ascii_case(host.as_str()) || allowed.eq_ignore_ascii_case(name))
}
