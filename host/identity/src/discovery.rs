//! Downloads an issuer's metadata and its keys.

use http::{Request, StatusCode};
use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use wardpost_http_client::fetch;
use wardpost_model::config::is_secure_url;
use wardpost_model::printable;

use crate::error::IssuerError;

/// What Wardpost uses of an issuer's discovery document.
#[derive(Clone, Debug, Deserialize)]
pub struct Metadata {
    /// Its URL, exactly as its tokens have it.
    pub issuer: String,
    /// Where its keys are.
    pub jwks_uri: String,
    /// Where a browser signs in.
    pub authorization_endpoint: Option<String>,
    /// Where a code is exchanged for tokens.
    pub token_endpoint: Option<String>,
    /// Where claims are that an ID token leaves out.
    pub userinfo_endpoint: Option<String>,
    /// The scopes that it knows.
    #[serde(default)]
    pub scopes_supported: Vec<String>,
    /// How clients may show their secrets.
    #[serde(default)]
    pub token_endpoint_auth_methods_supported: Vec<String>,
}

/// One of the issuer's signing keys.
pub(crate) struct PublicKey {
    /// As it is published.
    pub(crate) jwk: Jwk,
    pub(crate) key: DecodingKey,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

/// None if there is no such document.
async fn get<T: DeserializeOwned>(url: &str, ca_pem: Option<&[u8]>) -> Result<Option<T>, IssuerError> {
    let failed = |cause: &dyn std::fmt::Display| IssuerError(printable(&format!("at {url} {cause}")));
    if !is_secure_url(url) {
        return Err(failed(&"does not use https"));
    }
    let request = Request::get(url).body(Vec::new()).map_err(|error| failed(&error))?;
    let response = fetch(request, ca_pem).await.map_err(|error| failed(&error))?;
    match response.status() {
        StatusCode::OK => serde_json::from_slice(response.body())
            .map_err(|error| failed(&format_args!("answered with something unexpected: {error}"))),
        StatusCode::NOT_FOUND => Ok(None),
        status => Err(failed(&format_args!("answered with HTTP status {status}"))),
    }
}

/// OpenID Connect's discovery document, or else that of RFC 8414.
pub(crate) async fn metadata(issuer: &str, ca_pem: Option<&[u8]>) -> Result<Metadata, IssuerError> {
    let issuer = issuer.trim_end_matches('/');
    let path_start = issuer.match_indices('/').nth(2).map_or(issuer.len(), |(index, _)| index);
    let (origin, path) = issuer.split_at(path_start);
    for url in [
        format!("{issuer}/.well-known/openid-configuration"),
        format!("{origin}/.well-known/oauth-authorization-server{path}"),
    ] {
        match get::<Metadata>(&url, ca_pem).await? {
            Some(found) if found.issuer.trim_end_matches('/') == issuer => return Ok(found),
            Some(found) => {
                return Err(IssuerError(printable(&format!("at {url} calls itself `{}`", found.issuer))));
            }
            None => {}
        }
    }
    Err(IssuerError(format!("has no discovery document at {issuer}/.well-known/openid-configuration")))
}

/// The keys that sign. One of a kind that Wardpost does not know is left out, and spoils no other.
pub(crate) async fn keys(metadata: &Metadata, ca_pem: Option<&[u8]>) -> Result<Vec<PublicKey>, IssuerError> {
    let missing = || IssuerError(printable(&format!("has no keys at {}", metadata.jwks_uri)));
    let KeySet { keys } = get(&metadata.jwks_uri, ca_pem).await?.ok_or_else(missing)?;
    let usable = |key: Value| {
        let jwk: Jwk = serde_json::from_value(key).ok()?;
        let signs = matches!(jwk.common.public_key_use, None | Some(PublicKeyUse::Signature));
        Some(PublicKey { key: DecodingKey::from_jwk(&jwk).ok().filter(|_| signs)?, jwk })
    };
    Ok(keys.into_iter().filter_map(usable).collect())
}
