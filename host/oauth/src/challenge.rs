//! Remembers what an upstream last asked for, so that the next login asks for that, wherever it is made.

use jiff::SignedDuration;
use rmcp::transport::auth::WWWAuthenticateParams;
use serde::{Deserialize, Serialize};
use wardpost_store::Store;

use crate::error::Error;
use crate::holder::Holder;
use crate::sealed;
use crate::server::ProtectedServer;

/// Long enough for an administrator to get to it.
const LIFETIME: SignedDuration = SignedDuration::from_hours(24);

/// More would not fit in an authorization URL.
const MAX_SCOPE_BYTES: usize = 4 << 10;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Challenge {
    /// The last `WWW-Authenticate` header. None if nothing has been refused.
    pub(crate) header: Option<String>,
    /// The scopes that requests with a token have lacked since the last login.
    pub(crate) lacking: Vec<String>,
}

pub(crate) fn name(key: &str) -> String {
    format!("oauth/challenge/{key}")
}

impl Challenge {
    pub(crate) async fn read(
        store: &Store,
        server: &ProtectedServer,
        holder: &Holder,
    ) -> Result<Self, Error> {
        Ok(sealed::read(store, &name(&server.key(holder))).await?.unwrap_or_default())
    }

    pub(crate) async fn remember(
        store: &Store,
        server: &ProtectedServer,
        holder: &Holder,
        header: &str,
    ) -> Result<(), Error> {
        let mut lacking = Self::read(store, server, holder).await?.lacking;
        let asked = WWWAuthenticateParams::parse(header, &server.url);
        if let Some(scopes) = asked.scope.as_deref().filter(|_| asked.is_insufficient_scope()) {
            add_scopes(&mut lacking, scopes.split_whitespace());
        }
        let challenge = Self { header: Some(header.into()), lacking };
        sealed::write(store, &name(&server.key(holder)), &challenge, Some(LIFETIME)).await
    }
}

/// Adds each of `more` that is new, while there is room.
pub(crate) fn add_scopes<'a>(scopes: &mut Vec<String>, more: impl IntoIterator<Item = &'a str>) {
    let mut bytes: usize = scopes.iter().map(|scope| scope.len() + 1).sum();
    for scope in more {
        if bytes + scope.len() < MAX_SCOPE_BYTES && !scopes.iter().any(|known| known == scope) {
            bytes += scope.len() + 1;
            scopes.push(scope.into());
        }
    }
}
