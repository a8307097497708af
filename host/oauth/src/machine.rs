//! Connects with a client's own secret or key, for which nobody logs in.

use wardpost_store::Store;

use crate::challenge::Challenge;
use crate::client::Client;
use crate::connection::Connection;
use crate::discovery::discover;
use crate::error::Error;
use crate::holder::Holder;
use crate::issuer_pin;
use crate::server::ProtectedServer;
use crate::token_endpoint::TokenEndpoint;

/// Gets a token by the client credentials grant. The connection has not been saved.
pub async fn connect_machine(store: &Store, server: &ProtectedServer) -> Result<Connection, Error> {
    let mut found = discover(server, Challenge::read(store, server, &Holder::Everyone).await?.header).await?;
    issuer_pin::check(store, server, found.issuer()).await?;
    let client =
        Client::configured(server, &found).ok_or_else(|| Error::Setting("it has no `client_id`".into()))?;
    // This grant has no refresh tokens.
    found.scopes.retain(|scope| server.settings.scopes.is_some() || scope != "offline_access");
    let endpoint = TokenEndpoint::new(&found, client);
    let tokens = endpoint.client_credentials(server, &found.scopes).await?;
    Ok(Connection::new(server, Holder::Everyone, endpoint, found.scopes, tokens))
}
