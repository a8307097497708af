//! Reads and sets the dashboard's cookies, and says at which origin a browser has reached the gateway.

use http::header::{COOKIE, HOST, SET_COOKIE};
use http::{HeaderMap, HeaderName};
use jiff::SignedDuration;
use wardpost_control::Gateway;

/// A `Set-Cookie` header.
pub(crate) type SetCookie = (HeaderName, String);

/// Whether a cookie is sent when another site leads the browser here.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SameSite {
    /// Never.
    Strict,
    /// With a link or a redirect, which is how a browser comes back from the issuer.
    Lax,
}

/// A cookie that no script can read.
pub(crate) struct Cookie<'a> {
    pub(crate) name: &'a str,
    pub(crate) value: &'a str,
    pub(crate) path: &'a str,
    /// Zero removes it.
    pub(crate) lifetime: SignedDuration,
    pub(crate) same_site: SameSite,
}

impl Cookie<'_> {
    /// The header that sets it, in answer to a request with `headers`.
    pub(crate) fn set(self, gateway: &Gateway, headers: &HeaderMap) -> SetCookie {
        let Self { name, value, path, lifetime, same_site } = self;
        let secure = if origin(gateway, headers).starts_with("https:") { "; Secure" } else { "" };
        let seconds = lifetime.as_secs();
        let flags = format!("Path={path}; Max-Age={seconds}; HttpOnly; SameSite={same_site:?}{secure}");
        (SET_COOKIE, format!("{name}={value}; {flags}"))
    }
}

/// The value of the request's cookie of this name.
pub(crate) fn get<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(';')).find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

/// The request's `Host`, which the server has checked to be one of the gateway's own.
pub(crate) fn host(headers: &HeaderMap) -> &str {
    headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default()
}

/// The scheme and host that the browser used. Under the gateway's own TLS, the server sets `X-Forwarded-Proto` too.
pub(crate) fn origin(gateway: &Gateway, headers: &HeaderMap) -> String {
    let https = format!("https://{}", host(headers));
    let generation = gateway.generation();
    let is_public =
        generation.config().gateway.public_url.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(&https));
    if is_public || headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https") {
        https
    } else {
        format!("http://{}", host(headers))
    }
}
