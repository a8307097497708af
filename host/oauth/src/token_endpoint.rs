//! Asks an authorization server for tokens, and gives them back.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::BoxFuture;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Request, Response, StatusCode};
use jiff::{SignedDuration, Timestamp};
use oauth2::basic::{BasicClient, BasicErrorResponse, BasicTokenResponse};
use oauth2::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, EndpointNotSet, EndpointSet,
    PkceCodeVerifier, RefreshToken, RequestTokenError, Scope, TokenResponse, TokenUrl,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::form_urlencoded::{self, Serializer};
use uuid::Uuid;
use wardpost_mcp::oauth::AccessToken;
use wardpost_model::abridged;

use crate::assertion;
use crate::client::Client;
use crate::discovery::{Discovered, is_same_issuer};
use crate::error::Error;
use crate::sealed::from_now;
use crate::server::ProtectedServer;

/// A token is replaced this long before it expires, or after three quarters of its life if that is later.
const RENEWAL_MARGIN: SignedDuration = SignedDuration::from_secs(60);

/// Servers refuse longer headers.
const MAX_TOKEN_BYTES: usize = 16 << 10;

/// The errors by which a server says to try again.
const PASSING_ERRORS: [&str; 3] = ["server_error", "slow_down", "temporarily_unavailable"];

type TokenClient = BasicClient<EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

/// What an authorization server has issued. It has no `Debug`, so that no log can show it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tokens {
    pub(crate) serial: Uuid,
    pub(crate) access: String,
    pub(crate) refresh: Option<String>,
    pub(crate) renew_at: Timestamp,
    pub(crate) expires: Timestamp,
}

impl Tokens {
    pub(crate) fn access_token(&self) -> Option<AccessToken> {
        let mut header = HeaderValue::try_from(format!("Bearer {}", self.access)).ok()?;
        header.set_sensitive(true);
        Some(AccessToken { header, serial: self.serial.as_u128() })
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.expires <= Timestamp::now()
    }
}

/// One client at one authorization server, for one resource. A connection keeps the one that it was made at, so that
/// its refresh token goes nowhere else, whatever the upstream says later.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TokenEndpoint {
    pub(crate) issuer: String,
    url: String,
    revocation_url: Option<String>,
    pub(crate) resource: String,
    pub(crate) client: Client,
}

impl TokenEndpoint {
    pub(crate) fn new(found: &Discovered, client: Client) -> Self {
        Self {
            issuer: found.issuer().into(),
            url: found.metadata.token_endpoint.clone(),
            revocation_url: found.field("revocation_endpoint").as_str().map(String::from),
            resource: found.resource.clone(),
            client,
        }
    }

    /// Whether `server` still has this client and issuer. If not, its secret is another's and must not be sent here.
    pub(crate) fn fits(&self, server: &ProtectedServer) -> bool {
        self.client.is_configured.then_some(&self.client.id) == server.settings.client_id.as_ref()
            && server.settings.issuer.as_ref().is_none_or(|issuer| is_same_issuer(issuer, &self.issuer))
    }

    pub(crate) async fn exchange_code(
        &self,
        server: &ProtectedServer,
        code: &str,
        verifier: &str,
        redirect_uri: &str,
    ) -> Result<Tokens, Error> {
        let (client, http) = (self.oauth_client(server)?, TokenHttp(server));
        let request = client
            .exchange_code(AuthorizationCode::new(code.into()))
            .set_pkce_verifier(PkceCodeVerifier::new(verifier.into()))
            .add_extra_param("redirect_uri", redirect_uri)
            .add_extra_param("resource", &self.resource);
        issued(request.request_async(&http).await)
    }

    pub(crate) async fn refresh(&self, server: &ProtectedServer, token: &str) -> Result<Tokens, Error> {
        let (client, http) = (self.oauth_client(server)?, TokenHttp(server));
        let old = RefreshToken::new(token.into());
        let request = client.exchange_refresh_token(&old).add_extra_param("resource", &self.resource);
        let tokens = issued(request.request_async(&http).await)?;
        // A server that does not rotate refresh tokens sends none.
        Ok(Tokens { refresh: tokens.refresh.or(Some(token.into())), ..tokens })
    }

    pub(crate) async fn client_credentials(
        &self,
        server: &ProtectedServer,
        scopes: &[String],
    ) -> Result<Tokens, Error> {
        let (client, http) = (self.oauth_client(server)?, TokenHttp(server));
        let mut request = client
            .exchange_client_credentials()
            .add_scopes(scopes.iter().cloned().map(Scope::new))
            .add_extra_param("resource", &self.resource);
        for (name, value) in self.assertion(server)? {
            request = request.add_extra_param(name, value);
        }
        issued(request.request_async(&http).await)
    }

    /// Revokes one token (RFC 7009). False if the server has no way to. The `oauth2` crate would refuse loopback.
    pub(crate) async fn revoke(
        &self,
        server: &ProtectedServer,
        token: &str,
        kind: &str,
    ) -> Result<bool, Error> {
        let Some(url) = &self.revocation_url else { return Ok(false) };
        let mut request = Request::post(url).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let mut form = vec![("token", token.to_owned()), ("token_type_hint", kind.into())];
        form.extend(self.assertion(server)?);
        match self.client.secret(server)? {
            Some(secret) if !self.client.posts_secret => {
                let escaped = [&self.client.id, &secret]
                    .map(|it| String::from_iter(form_urlencoded::byte_serialize(it.as_bytes())));
                request = request
                    .header(AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(escaped.join(":"))));
            }
            secret => {
                form.push(("client_id", self.client.id.clone()));
                form.extend(secret.map(|secret| ("client_secret", secret)));
            }
        }
        let request = request.body(Serializer::new(String::new()).extend_pairs(form).finish().into_bytes());
        let request = request.map_err(|_| Error::Unusable("its revocation endpoint is no URL".into()))?;
        accepted(&server.fetch(request).await?).map(|_| true)
    }

    fn oauth_client(&self, server: &ProtectedServer) -> Result<TokenClient, Error> {
        let url = TokenUrl::new(self.url.clone())
            .map_err(|_| Error::Unusable("its token endpoint is no URL".into()))?;
        let method = if self.client.posts_secret { AuthType::RequestBody } else { AuthType::BasicAuth };
        let client =
            BasicClient::new(ClientId::new(self.client.id.clone())).set_token_uri(url).set_auth_type(method);
        Ok(match self.client.secret(server)? {
            Some(secret) => client.set_client_secret(ClientSecret::new(secret)),
            None => client,
        })
    }

    fn assertion(&self, server: &ProtectedServer) -> Result<Vec<(&'static str, String)>, Error> {
        match &server.settings.private_key_file {
            Some(file) => Ok(assertion::parameters(file, &self.client.id, &self.issuer)?.into()),
            None => Ok(Vec::new()),
        }
    }
}

/// The `oauth2` crate's way to a server's token endpoint.
struct TokenHttp<'a>(&'a ProtectedServer);

impl<'c> AsyncHttpClient<'c> for TokenHttp<'_> {
    type Error = Error;
    type Future = BoxFuture<'c, Result<Response<Vec<u8>>, Error>>;

    fn call(&'c self, request: Request<Vec<u8>>) -> Self::Future {
        Box::pin(send(self.0, request))
    }
}

/// Sends a token request. Servers bend the form of the response, so it is cut down to what is used.
async fn send(server: &ProtectedServer, request: Request<Vec<u8>>) -> Result<Response<Vec<u8>>, Error> {
    let answer = accepted(&server.fetch(request).await?)?;
    let seconds = answer["expires_in"].as_f64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
    let plain = json!({
        "access_token": answer["access_token"],
        "token_type": "bearer",
        "refresh_token": answer["refresh_token"].as_str().filter(|token| !token.is_empty()),
        "expires_in": seconds.map(|seconds| seconds as u32).filter(|&seconds| seconds > 0),
    });
    Ok(Response::new(plain.to_string().into_bytes()))
}

/// The JSON of a response that reports no error.
fn accepted(response: &Response<Vec<u8>>) -> Result<Value, Error> {
    let (status, answer) =
        (response.status(), serde_json::from_slice::<Value>(response.body()).unwrap_or_default());
    let is_passing = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
    match answer["error"].as_str() {
        // The description is left out, because servers quote the token or the secret in it.
        Some(code) if !is_passing && !PASSING_ERRORS.contains(&code) => {
            let code =
                code.split(|it: char| !it.is_ascii_alphabetic() && it != '_').next().unwrap_or_default();
            Err(Error::Refused { code: abridged(code, 40), detail: String::new() })
        }
        None if status.is_success() => Ok(answer),
        _ => Err(Error::Unavailable(format!("its authorization server answered with HTTP status {status}"))),
    }
}

fn issued(
    outcome: Result<BasicTokenResponse, RequestTokenError<Error, BasicErrorResponse>>,
) -> Result<Tokens, Error> {
    let unusable = || Error::Unusable("its authorization server answered with no usable token".into());
    let response = outcome
        .map_err(|error| if let RequestTokenError::Request(own) = error { own } else { unusable() })?;
    let access = response.access_token().secret();
    if !(1..=MAX_TOKEN_BYTES).contains(&access.len()) || !access.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(unusable());
    }
    let lifetime = response.expires_in().and_then(|lifetime| SignedDuration::try_from(lifetime).ok());
    Ok(Tokens {
        serial: Uuid::new_v4(),
        access: access.clone(),
        refresh: response.refresh_token().map(|token| token.secret().clone()),
        renew_at: lifetime.map_or(Timestamp::MAX, |time| from_now(time - RENEWAL_MARGIN.min(time / 4))),
        expires: lifetime.map_or(Timestamp::MAX, from_now),
    })
}
