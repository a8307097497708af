//! Replaces a connection's tokens, once for all gateways: a refresh token that is used twice may end the connection.

use std::time::Duration;

use jiff::SignedDuration;
use tokio::time::sleep;
use wardpost_store::{Secret, Store};

use crate::connection::{self, Connection};
use crate::error::Error;
use crate::holder::Holder;
use crate::machine::connect_machine;
use crate::sealed;
use crate::server::ProtectedServer;

/// Longer than a token request can take. If a gateway dies during one, the others wait this long.
const LEASE: SignedDuration = SignedDuration::from_secs(30);

/// How often a gateway looks whether another has finished, or whether the store is back.
const POLL: Duration = Duration::from_millis(50);

/// Returns once the store has no longer the token with the serial `stale` for `holder`, or cannot get another.
///
/// It must not be cancelled, or it could lose a refresh token that has replaced the stored one.
pub(crate) async fn renew(
    store: &Store,
    server: &ProtectedServer,
    holder: &Holder,
    stale: Option<u128>,
) -> Result<(), Error> {
    let name = connection::name(server, holder);
    loop {
        let secret = store.secret(&name).await?;
        let stored = secret.as_ref().map(sealed::decode::<Connection>).transpose()?;
        let Some((secret, stored)) = secret.zip(stored.filter(|stored| stored.fits(server))) else {
            // There is nothing to lease yet, and no harm in two gateways each getting a first token.
            return match server.is_machine() {
                true => connect_machine(store, server).await?.save(store, server).await,
                false => Ok(()),
            };
        };
        let is_newer =
            stored.tokens.as_ref().is_some_and(|it| Some(it.serial.as_u128()) != stale && !it.has_expired());
        if is_newer || !stored.is_renewable() {
            return Ok(());
        }
        if store.lease_secret(&secret, sealed::from_now(LEASE)).await? {
            return renew_leased(store, server, &secret, stored).await;
        }
        sleep(POLL).await;
    }
}

async fn renew_leased(
    store: &Store,
    server: &ProtectedServer,
    secret: &Secret,
    old: Connection,
) -> Result<(), Error> {
    let mut next = old.clone();
    let outcome = match old.tokens.and_then(|tokens| tokens.refresh).filter(|_| !server.is_machine()) {
        Some(token) => old.endpoint.refresh(server, &token).await.map(|tokens| next.tokens = Some(tokens)),
        None => connect_machine(store, server).await.map(|connection| next = connection),
    };
    // Any other failure may pass, so the tokens are written back as they were, which ends the lease.
    if matches!(&outcome, Err(Error::Refused { code, .. }) if code == "invalid_grant") {
        next.tokens = None;
    }
    // This process has the only copy of the new refresh token, so it outwaits an outage of the store.
    while store.replace_secret(secret, &sealed::encode(&next)).await.is_err() {
        sleep(POLL).await;
    }
    outcome
}
