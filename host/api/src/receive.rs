//! Reads an agent's JSON request within its quota.

use std::sync::Arc;

use axum::body::Body;
use http::request::Parts;
use wardpost_control::Gateway;
use wardpost_http_server::{Authenticated, Rejection, RequestBody};
use wardpost_mcp::framing::read_bytes;
use wardpost_model::json::Json;
use wardpost_quota::{JudgingPermit, Permit, Quota, Quotas};

/// What the routes of this crate share.
pub(crate) struct Api {
    pub(crate) gateway: Gateway,
    pub(crate) quotas: Arc<Quotas>,
}

/// What a request holds of its agent's quota until it is answered.
pub(crate) struct Permits {
    pub(crate) quota: Quota,
    _slot: Permit,
    _judging: Option<JudgingPermit>,
}

impl Api {
    /// Who asks, what, and the permits that it takes. The caller is looked up again once the body is in, or it could keep
    /// an old policy and a revoked key by sending slowly.
    pub(crate) async fn receive(
        &self,
        request: &Parts,
        body: Body,
    ) -> Result<(Authenticated, Json, Permits), Rejection> {
        let first = Authenticated::of_request(&self.gateway, request).await?;
        let (limits, quota) = (first.generation.config().limits, first.quota(&self.quotas));
        drop(first);
        let (slot, mut permit) = (quota.admit()?, quota.permit());
        let bytes = read_bytes(RequestBody::new(body, &mut permit, limits.bytes), limits).await??;
        let judging = quota.start_judging(bytes.len()).await;
        let message = Json::parse(bytes, limits)?;
        permit.try_attach_to(&message)?;
        Ok((
            Authenticated::of_request(&self.gateway, request).await?,
            message,
            Permits { quota, _slot: slot, _judging: judging },
        ))
    }
}
