//! Connects and disconnects accounts at upstreams that use OAuth.

use wardpost_oauth::{Connection, Error, ProtectedServer};

use crate::operator::Operator;

impl Operator {
    /// Puts a new `connection` to `server` into use.
    pub async fn connect_upstream(
        &self,
        server: &ProtectedServer,
        connection: &Connection,
    ) -> Result<(), Error> {
        self.record("upstream login", connection.audit_detail()).await?;
        connection.save(self.store(), server).await
    }

    /// Takes `connection` out of use. Its tokens are still to be revoked.
    pub async fn disconnect_upstream(&self, connection: &Connection) -> Result<(), Error> {
        self.record("upstream logout", connection.audit_detail()).await?;
        connection.forget(self.store()).await
    }
}
