//! Keeps a configured client's secret from any authorization server but its own.
//!
//! The upstream says which server to use, and may come to name another. So unless the configuration has an `issuer`,
//! the first server that accepts the client is remembered.

use wardpost_model::{abridged, sha256_hex};
use wardpost_store::Store;

use crate::discovery::is_same_issuer;
use crate::error::Error;
use crate::sealed;
use crate::server::ProtectedServer;

/// None if the client is not configured. Neither the URL nor a logout changes it.
fn name(server: &ProtectedServer) -> Option<String> {
    let client = sha256_hex(server.settings.client_id.as_ref()?);
    Some(format!("oauth/issuer/{}/{client}", server.name.as_ref()?))
}

/// Fails if the configured client is known to belong to another server than `issuer`.
pub(crate) async fn check(store: &Store, server: &ProtectedServer, issuer: &str) -> Result<(), Error> {
    let Some(name) = name(server).filter(|_| server.settings.issuer.is_none()) else { return Ok(()) };
    match sealed::read::<String>(store, &name).await? {
        Some(known) if !is_same_issuer(&known, issuer) => Err(Error::Unusable(format!(
            "it now names the authorization server {}, but its `client_id` belongs to {}; if the client has moved, \
             give the new one as `issuer`",
            abridged(issuer, 200),
            abridged(&known, 200)
        ))),
        _ => Ok(()),
    }
}

/// Notes that `issuer` has accepted the configured client, if there is one.
pub(crate) async fn set(store: &Store, server: &ProtectedServer, issuer: &str) -> Result<(), Error> {
    match name(server) {
        Some(name) => sealed::write(store, &name, &issuer, None).await,
        None => Ok(()),
    }
}
