//! Keeps web pages out, by the `Host` and `Origin` headers of their requests.

use std::net::{IpAddr, SocketAddr};

use http::uri::Authority;
use http::{HeaderMap, StatusCode, header};
use wardpost_model::config;

use crate::error::HttpError;

/// A web page can reach a loopback port, by name if it rebinds its own; its `Host` or `Origin` gives it away.
/// `address` is the one that the gateway listens on.
pub fn refuse_foreign(
    headers: &HeaderMap,
    address: SocketAddr,
    settings: &config::Gateway,
) -> Result<(), HttpError> {
    let foreign = |header: &str, setting: &str| {
        HttpError(
            StatusCode::FORBIDDEN,
            format!("this {header} is not the gateway's own; list it in gateway.{setting}"),
        )
    };
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());

    let host = text(header::HOST).unwrap_or_default();
    let is_public =
        |origin: &str| settings.public_url.as_ref().is_some_and(|url| url.eq_ignore_ascii_case(origin));
    let public_host = settings.public_url.as_ref().and_then(|url| Some(url.split_once("://")?.1));
    if !host.parse().is_ok_and(|host| is_own_host(&host, address, &settings.allowed_hosts))
        && !public_host.is_some_and(|public| public.eq_ignore_ascii_case(host))
    {
        return Err(foreign("Host", "allowed_hosts"));
    }
    if let Some(origin) = text(header::ORIGIN) {
        let same = origin.split_once("://").is_some_and(|(_, from)| from.eq_ignore_ascii_case(host))
            || is_public(origin);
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
