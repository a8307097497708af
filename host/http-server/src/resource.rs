//! The gateway as an OAuth protected resource (RFC 9728): the metadata that names its issuer, and the challenge that
//! leads a client there.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::{ALLOW, HOST};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde_json::json;
use wardpost_generation::Generation;
use wardpost_identity::Metadata;
use wardpost_model::config::{Auth, Config, check_upstream_name};

use crate::error::HttpError;

/// Where the metadata is. The path of an MCP route may follow.
pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";

/// What puts a name and groups into a token. Issuers refuse a request with no scope, or with one that they do not know.
const USUAL_SCOPES: [&str; 4] = ["openid", "profile", "email", "groups"];

/// The scheme and host by which the client reached the gateway. It is only ever told back to that client.
fn origin(config: &Config, headers: &HeaderMap) -> String {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    config.gateway.public_url.clone().unwrap_or_else(|| {
        let scheme = if text("x-forwarded-proto").starts_with("https") { "https" } else { "http" };
        format!("{scheme}://{}", text(HOST.as_str()))
    })
}

/// `path` without a final slash, if it is an MCP route's. Any name will do, so that nobody learns which upstreams exist.
fn mcp_path(path: &str) -> Option<&str> {
    let path = path.strip_suffix('/').unwrap_or(path);
    (path == "/mcp" || check_upstream_name(path.strip_prefix("/mcp/")?).is_ok()).then_some(path)
}

/// A refresh token is the client's business, so MCP has servers leave `offline_access` out.
fn configured_scopes(auth: &Auth) -> Vec<&str> {
    auth.scopes.iter().map(String::as_str).filter(|scope| *scope != "offline_access").collect()
}

/// The `WWW-Authenticate` for a request of `path` that is refused. None if people do not sign in.
pub(crate) fn challenge(
    config: &Config,
    path: &str,
    headers: &HeaderMap,
    has_token: bool,
) -> Option<HeaderValue> {
    let scopes = configured_scopes(config.auth.as_ref()?).join(" ");
    let (origin, path) = (origin(config, headers), mcp_path(path).unwrap_or_default());
    let mut challenge = format!(r#"Bearer resource_metadata="{origin}{RESOURCE_METADATA}{path}""#);
    if has_token {
        challenge += r#", error="invalid_token""#;
    }
    if !scopes.is_empty() {
        challenge += &format!(r#", scope="{scopes}""#);
    }
    challenge.try_into().ok()
}

/// Answers a request for [`RESOURCE_METADATA`] followed by `suffix`.
pub async fn resource_metadata(
    generation: &Generation,
    method: &Method,
    suffix: &str,
    headers: &HeaderMap,
) -> Response {
    let missing = |why: &str| HttpError(StatusCode::NOT_FOUND, why.into()).into_response();
    let config = generation.config();
    let (Some(auth), Some(issuer)) = (&config.auth, generation.issuer()) else {
        return missing("this gateway has no [auth] table, so it takes only keys");
    };
    let Some(path) = mcp_path(suffix).or(matches!(suffix, "" | "/").then_some("")) else {
        return missing("there is no such resource; clients use /mcp and /mcp/<upstream>");
    };
    if ![Method::GET, Method::HEAD].contains(method) {
        let error = HttpError(StatusCode::METHOD_NOT_ALLOWED, "use GET".into());
        return ([(ALLOW, "GET, HEAD")], error).into_response();
    }
    let url = origin(config, headers) + path;
    // If the audience is the gateway's URL, it is the resource that the issuer knows. Clients accept any parent of theirs.
    let below_audience = url.strip_prefix(auth.audience.trim_end_matches('/'));
    let is_audience = below_audience.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    let metadata = issuer.metadata().await.ok();
    Json(json!({
        "resource": if is_audience { auth.audience.trim_end_matches('/') } else { &url },
        // Clients compare this with the issuer's own spelling, final slash and all.
        "authorization_servers": [metadata.as_ref().map_or(&auth.issuer, |metadata| &metadata.issuer)],
        "scopes_supported": scopes(auth, metadata.as_ref()),
        "bearer_methods_supported": ["header"],
        "resource_name": "Wardpost",
    }))
    .into_response()
}

/// The configured scopes, or else the usual ones that the issuer knows.
fn scopes<'a>(auth: &'a Auth, issuer: Option<&Metadata>) -> Vec<&'a str> {
    let mut scopes = configured_scopes(auth);
    if scopes.is_empty() {
        let known = issuer.map_or(&[][..], |issuer| &issuer.scopes_supported);
        scopes.extend(USUAL_SCOPES.into_iter().filter(|usual| known.iter().any(|scope| scope == usual)));
    }
    // Every OpenID Connect issuer knows this one, but need not list it.
    if scopes.is_empty() { vec!["openid"] } else { scopes }
}
