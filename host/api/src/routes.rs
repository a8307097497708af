//! The routes of this crate.

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};
use wardpost_control::Gateway;
use wardpost_quota::Quotas;

use crate::receive::Api;
use crate::{delegations, evaluate};

/// `/v1/evaluate`, `/v1/delegations` and the keys that verify chain tokens.
pub fn router(gateway: Gateway, quotas: Arc<Quotas>) -> Router {
    Router::new()
        .route("/v1/evaluate", post(evaluate::evaluate))
        .route("/v1/delegations", post(delegations::delegate))
        .route("/.well-known/jwks.json", get(delegations::keys))
        .with_state(Arc::new(Api { gateway, quotas }))
}
