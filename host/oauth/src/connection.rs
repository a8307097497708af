//! The outcome of a login, as the store keeps it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;
use wardpost_store::Store;

use crate::error::Error;
use crate::holder::Holder;
use crate::server::ProtectedServer;
use crate::token_endpoint::{TokenEndpoint, Tokens};
use crate::{challenge, issuer_pin, sealed};

const PREFIX: &str = "oauth/connection/";

/// The secret that is written with each login and logout, so that gateways need to watch only one.
pub(crate) const REVISION: &str = "oauth/revision";

/// One holder's account at one server. It has no `Debug`, so that no log can show it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Connection {
    /// The upstream's name. None for a URL that `wrap` was given.
    pub upstream: Option<String>,
    /// Who uses it.
    pub holder: Holder,
    /// When it was made.
    pub since: Timestamp,
    /// The scopes that were asked for.
    pub scopes: Vec<String>,
    url: String,
    key: String,
    /// Identifies the login. None for client credentials.
    pub(crate) login: Option<Uuid>,
    pub(crate) endpoint: TokenEndpoint,
    /// None once the authorization server has ended it.
    pub(crate) tokens: Option<Tokens>,
}

pub(crate) fn name(server: &ProtectedServer, holder: &Holder) -> String {
    format!("{PREFIX}{}", server.key(holder))
}

impl Connection {
    pub(crate) fn new(
        server: &ProtectedServer,
        holder: Holder,
        endpoint: TokenEndpoint,
        scopes: Vec<String>,
        tokens: Tokens,
    ) -> Self {
        Self {
            upstream: server.name.clone(),
            key: server.key(&holder),
            holder,
            since: Timestamp::now(),
            scopes,
            url: server.url.to_string(),
            login: (!server.is_machine()).then(Uuid::new_v4),
            endpoint,
            tokens: Some(tokens),
        }
    }

    /// Every connection in `store`.
    pub async fn all(store: &Store) -> Result<Vec<Self>, Error> {
        store.secrets(PREFIX).await?.iter().map(sealed::decode).collect()
    }

    /// Whether it was made for the name and URL of `server`.
    pub fn is_at(&self, server: &ProtectedServer) -> bool {
        self.key == server.key(&self.holder)
    }

    /// Whether `server` may use it.
    pub fn fits(&self, server: &ProtectedServer) -> bool {
        let has_scopes = || server.settings.scopes.as_ref().is_none_or(|scopes| *scopes == self.scopes);
        self.is_at(server)
            && self.endpoint.fits(server)
            && if server.is_machine() { self.login.is_none() && has_scopes() } else { self.login.is_some() }
    }

    /// Whether it is of no use without a new login.
    pub fn has_ended(&self) -> bool {
        !self.is_renewable() && self.tokens.as_ref().is_none_or(Tokens::has_expired)
    }

    pub(crate) fn is_renewable(&self) -> bool {
        self.login.is_none() || self.tokens.as_ref().is_some_and(|tokens| tokens.refresh.is_some())
    }

    /// The server that it was made for, with the default settings.
    pub fn server(&self) -> Result<ProtectedServer, Error> {
        ProtectedServer::at(&self.url, &Default::default())
    }

    /// What the audit log says of it.
    pub fn audit_detail(&self) -> Value {
        let upstream = self.upstream.clone().or_else(|| Some(self.server().ok()?.label()));
        json!({"upstream": upstream, "for": self.holder.to_string(), "issuer": self.endpoint.issuer, "scopes": self.scopes})
    }

    /// Keeps it in place of its holder's last one at `server`, and tells the gateways.
    pub async fn save(&self, store: &Store, server: &ProtectedServer) -> Result<(), Error> {
        issuer_pin::set(store, server, &self.endpoint.issuer).await?;
        sealed::write(store, &format!("{PREFIX}{}", self.key), self, None).await?;
        self.announce(store).await
    }

    /// Removes it, and tells the gateways.
    pub async fn forget(&self, store: &Store) -> Result<(), Error> {
        store.remove_secret(&format!("{PREFIX}{}", self.key)).await?;
        self.announce(store).await
    }

    async fn announce(&self, store: &Store) -> Result<(), Error> {
        store.remove_secret(&challenge::name(&self.key)).await?;
        sealed::write(store, REVISION, &(), None).await
    }

    /// Has the authorization server end its tokens. False if that has no way to. `server` has the client's secret.
    pub async fn revoke(&self, server: Option<&ProtectedServer>) -> Result<bool, Error> {
        let Some(tokens) = &self.tokens else { return Ok(true) };
        let server =
            server.filter(|server| self.fits(server)).map_or_else(|| self.server(), |it| Ok(it.clone()))?;
        let refresh = match &tokens.refresh {
            Some(token) => Some(self.endpoint.revoke(&server, token, "refresh_token").await),
            None => None,
        };
        // Many servers cannot revoke an access token, which is no failure if it cannot be refreshed either.
        let access = self.endpoint.revoke(&server, &tokens.access, "access_token").await;
        refresh.unwrap_or(access)
    }

    /// Removes the connections of an agent that has been removed.
    pub async fn forget_agent(store: &Store, id: &str) -> Result<(), wardpost_store::Error> {
        for secret in store.secrets(&format!("{PREFIX}{}/", Holder::Agent(id.into()).key())).await? {
            store.remove_secret(&secret.name).await?;
        }
        Ok(())
    }
}
