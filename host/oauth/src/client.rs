//! Who Wardpost is to an authorization server: a configured client, a metadata document, or one that it registers.

use http::header::CONTENT_TYPE;
use http::{Request, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardpost_model::abridged;

use crate::discovery::Discovered;
use crate::error::Error;
use crate::server::ProtectedServer;

const PUBLIC: &str = "none";
const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";

/// An OAuth client.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Client {
    pub(crate) id: String,
    /// Whether it is the configuration's, whose secret or key is not stored.
    pub(crate) is_configured: bool,
    /// The secret that its registration gave.
    secret: Option<String>,
    /// Whether the secret goes in a request's body, and not in its `Authorization` header.
    pub(crate) posts_secret: bool,
}

impl Client {
    /// The client that the configuration names, if it names one.
    pub(crate) fn configured(server: &ProtectedServer, found: &Discovered) -> Option<Self> {
        let id = server.settings.client_id.clone()?;
        Some(Self { id, is_configured: true, secret: None, posts_secret: wants_post(found) })
    }

    /// The client for a login, in the specification's order of preference.
    pub(crate) async fn for_login(
        server: &ProtectedServer,
        found: &Discovered,
        redirect_uri: &str,
        scopes: &[String],
    ) -> Result<Self, Error> {
        if let Some(client) = Self::configured(server, found) {
            return Ok(client);
        }
        match &server.settings.client_metadata_url {
            Some(url) if found.field("client_id_metadata_document_supported") == true => {
                Ok(Self { id: url.clone(), is_configured: false, secret: None, posts_secret: false })
            }
            _ => register(server, found, redirect_uri, scopes).await,
        }
    }

    pub(crate) fn secret(&self, server: &ProtectedServer) -> Result<Option<String>, Error> {
        let Some(variable) = server.settings.client_secret_env.as_ref().filter(|_| self.is_configured) else {
            return Ok(self.secret.clone());
        };
        match std::env::var(variable) {
            Ok(secret) if !secret.trim().is_empty() => Ok(Some(secret.trim().into())),
            _ => Err(Error::Setting(format!("the variable {variable} holds no client secret"))),
        }
    }
}

fn wants_post(found: &Discovered) -> bool {
    found.accepts(BASIC) == Some(false) && found.accepts(POST) == Some(true)
}

/// Registers a new client (RFC 7591). The official SDK's way would ask only for a public one, and not say how the
/// server wants a secret sent.
async fn register(
    server: &ProtectedServer,
    found: &Discovered,
    redirect_uri: &str,
    scopes: &[String],
) -> Result<Client, Error> {
    let advice = "register one yourself, and give its `client_id` in the upstream's `oauth` table";
    let Some(endpoint) = &found.metadata.registration_endpoint else {
        return Err(Error::Setting(format!("its authorization server registers no clients; {advice}")));
    };
    let method = [PUBLIC, BASIC, POST].into_iter().find(|method| found.accepts(method) == Some(true));
    let mut description = json!({
        "client_name": "Wardpost",
        "application_type": if redirect_uri.starts_with("https:") { "web" } else { "native" },
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method.unwrap_or(PUBLIC),
    });
    let without_scope = description.clone();
    if !scopes.is_empty() {
        description["scope"] = scopes.join(" ").into();
    }
    let (mut status, mut answer) = post(server, endpoint, &description).await?;
    // Some servers hold a client to the scopes that it registered, and others refuse to register a resource's.
    if status == StatusCode::BAD_REQUEST && !scopes.is_empty() {
        (status, answer) = post(server, endpoint, &without_scope).await?;
    }
    let text = |key: &str| answer[key].as_str().filter(|text| !text.is_empty());
    let Some(id) = text("client_id").filter(|_| status.is_success()) else {
        let cause =
            text("error_description").or(text("error")).map_or(status.to_string(), |it| abridged(it, 200));
        return Err(Error::Unusable(format!(
            "its authorization server registered no client ({cause}); {advice}"
        )));
    };
    let method = text("token_endpoint_auth_method");
    Ok(Client {
        id: id.into(),
        is_configured: false,
        secret: text("client_secret").filter(|_| method != Some(PUBLIC)).map(String::from),
        posts_secret: method.map_or_else(|| wants_post(found), |method| method == POST),
    })
}

async fn post(server: &ProtectedServer, endpoint: &str, body: &Value) -> Result<(StatusCode, Value), Error> {
    let request =
        Request::post(endpoint).header(CONTENT_TYPE, "application/json").body(body.to_string().into());
    let request = request.map_err(|_| Error::Unusable("its registration endpoint is no URL".into()))?;
    let response = server.fetch(request).await?;
    Ok((response.status(), serde_json::from_slice(response.body()).unwrap_or_default()))
}
