//! Reads an agent's JSON request within its quota.

use std::sync::Arc;

use axum::body::Body;
use http::HeaderMap;
use wardpost_control::Gateway;
use wardpost_http_server::{Authenticated, HttpError, Permit, Quotas};
use wardpost_mcp::framing::read_bytes;
use wardpost_model::json::Json;

/// What the routes of this crate share.
pub(crate) struct Api {
    pub(crate) gateway: Gateway,
    pub(crate) quotas: Arc<Quotas>,
}

impl Api {
    /// Who asks, what, and the permit that it takes. The caller is looked up again once the body is in, or it could keep
    /// an old policy and a revoked key by sending slowly.
    pub(crate) async fn receive(
        &self,
        headers: &HeaderMap,
        body: Body,
    ) -> Result<(Authenticated, Json, Permit), HttpError> {
        let first = Authenticated::new(&self.gateway, headers)?;
        let (limits, mut permit) = (first.generation.config().limits, self.quotas.permit(&first));
        drop(first);
        permit.admit()?;
        let message = Json::parse(read_bytes(permit.receive(body, limits.bytes), limits).await??, limits)?;
        Ok((Authenticated::new(&self.gateway, headers)?, message, permit))
    }
}
