//! Finds an upstream's authorization server, and what to ask it for.

use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, Request, StatusCode};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationMetadataSource,
};
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;
use wardpost_mcp::oauth::Rejection;
use wardpost_model::abridged;

use crate::error::Error;
use crate::server::ProtectedServer;

/// Discovery takes up to ten requests, unless the upstream lists authorization servers without end.
const TIMEOUT: Duration = Duration::from_secs(40);

/// What discovery has found.
pub(crate) struct Discovered {
    pub(crate) metadata: AuthorizationMetadata,
    /// Whether the server publishes none, so that the endpoints are the defaults of MCP 2025-03-26.
    pub(crate) is_assumed: bool,
    /// The upstream's own name for itself, for the `resource` parameter.
    pub(crate) resource: String,
    /// The scopes that the configuration names, or else the upstream.
    pub(crate) scopes: Vec<String>,
}

impl Discovered {
    /// What the authorization server is known by.
    pub(crate) fn issuer(&self) -> &str {
        self.metadata.issuer.as_deref().unwrap_or(&self.metadata.token_endpoint)
    }

    pub(crate) fn field(&self, name: &str) -> &Value {
        self.metadata.additional_fields.get(name).unwrap_or(&Value::Null)
    }

    /// Whether a client may authenticate by `method`. None if the server does not say.
    pub(crate) fn accepts(&self, method: &str) -> Option<bool> {
        let methods = self.field("token_endpoint_auth_methods_supported").as_array()?;
        Some(methods.iter().any(|listed| listed == method))
    }
}

/// Whether two spellings are of one issuer. People add and drop a final slash.
pub(crate) fn is_same_issuer(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

/// `remembered` is the challenge to an earlier request, for a server that lets some requests in without a token.
pub(crate) async fn discover(
    server: &ProtectedServer,
    remembered: Option<String>,
) -> Result<Discovered, Error> {
    let late = Error::Unavailable(format!("discovery took more than {} s", TIMEOUT.as_secs()));
    timeout(TIMEOUT, search(server, remembered)).await.unwrap_or(Err(late))
}

async fn search(server: &ProtectedServer, remembered: Option<String>) -> Result<Discovered, Error> {
    let challenge = probe(server).await?.or(remembered);
    let mut manager = new_manager(server, server.url.as_str()).await?;
    let found = manager.resolve_metadata_from_challenge(challenge.as_deref()).await;
    let found = match (found, server.settings.issuer.as_deref()) {
        (Ok(found), Some(issuer))
            if found.source == AuthorizationMetadataSource::ProtectedResourceMetadata =>
        {
            let named = found.metadata.issuer.as_deref().unwrap_or_default();
            if !is_same_issuer(named, issuer) {
                let named = abridged(named, 200);
                return Err(Error::Unusable(format!(
                    "it names the issuer {named}, but `issuer` is {issuer}"
                )));
            }
            found
        }
        // The upstream names none that can be used, so the operator's word counts.
        (_, Some(issuer)) => {
            let mut direct = new_manager(server, issuer).await?;
            direct.set_expected_issuer(issuer).map_err(explained)?;
            direct.resolve_metadata_from_challenge(None).await.map_err(explained)?
        }
        (found, None) => found.map_err(explained)?,
    };
    let is_assumed = !found.source.is_discovered();
    if is_assumed && challenge.is_none() {
        return Err(Error::Unusable("it neither asks for a token nor publishes OAuth metadata".into()));
    }
    let scopes = match &server.settings.scopes {
        Some(scopes) => scopes.clone(),
        None => manager.select_initial_scopes(&[]).await,
    };
    let resource = resource_of(&mut manager, server).await?;
    Ok(Discovered { metadata: found.metadata, is_assumed, resource, scopes })
}

async fn new_manager(server: &ProtectedServer, url: &str) -> Result<AuthorizationManager, Error> {
    AuthorizationManager::new_with_oauth_http_client(url, Arc::new(server.clone())).await.map_err(explained)
}

/// The server's challenge to a request that has no token and changes nothing. None if it gives none.
async fn probe(server: &ProtectedServer) -> Result<Option<String>, Error> {
    let ask = |method: Method, accept: &str, body: Vec<u8>| {
        let request = Request::builder().method(method).uri(server.url.as_str());
        let request = request.header(ACCEPT, accept).header(CONTENT_TYPE, "application/json").body(body);
        request.map_err(|_| Error::Setting("its `url` is invalid".into()))
    };
    let list = json!({"jsonrpc": "2.0", "id": 0, "method": "tools/list"}).to_string();
    let mut response =
        server.fetch(ask(Method::POST, "application/json, text/event-stream", list.into())?).await?;
    // A server of the old HTTP+SSE transport takes only GET at its URL.
    if matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED) {
        response = server.fetch(ask(Method::GET, "application/json", Vec::new())?).await?;
    }
    Ok(Rejection::of(&response, None).map(|rejection| rejection.challenge))
}

/// The resource that `manager` has found and checked, which it shows only in an authorization URL.
async fn resource_of(manager: &mut AuthorizationManager, server: &ProtectedServer) -> Result<String, Error> {
    let mut unused = AuthorizationMetadata::default();
    (unused.authorization_endpoint, unused.token_endpoint) = (server.url.to_string(), server.url.to_string());
    manager.set_metadata(unused);
    manager.configure_client_id("").map_err(explained)?;
    let url = Url::parse(&manager.get_authorization_url(&[]).await.map_err(explained)?).ok();
    let found =
        url.and_then(|url| Some(url.query_pairs().filter(|(key, _)| key == "resource").last()?.1.into()));
    Ok(found.unwrap_or_else(|| server.url.to_string()))
}

fn explained(error: AuthError) -> Error {
    match error {
        AuthError::DiscoveryRequestFailed { url, source } => match source.downcast::<Error>() {
            Ok(own) => *own,
            Err(cause) => {
                let origin = url.origin().ascii_serialization();
                Error::Unavailable(abridged(&format!("{origin} gave no OAuth metadata: {cause}"), 400))
            }
        },
        other => Error::Unusable(abridged(&other.to_string(), 400)),
    }
}
