//! `/healthz`, `/readyz` and `/metrics`. Anyone may ask, so they tell nothing private.

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use wardpost_control::Gateway;

const HEALTH: &str = "/healthz";
const READINESS: &str = "/readyz";
const METRICS: &str = "/metrics";

/// Whether `path` is one of these routes.
pub(crate) fn has_route(path: &str) -> bool {
    [HEALTH, READINESS, METRICS].contains(&path)
}

pub(crate) fn router(gateway: Gateway) -> Router {
    Router::new()
        .route(HEALTH, get("ok\n"))
        .route(READINESS, get(ready))
        .route(METRICS, get(metrics))
        .with_state(gateway)
}

/// The cause of a failure goes to the log and not into the answer.
async fn ready(State(gateway): State<Gateway>) -> (StatusCode, &'static str) {
    match gateway.store().check().await {
        Ok(()) => (StatusCode::OK, "ready\n"),
        Err(error) => {
            tracing::error!("not ready: {error}");
            (StatusCode::SERVICE_UNAVAILABLE, "the audit log is unavailable\n")
        }
    }
}

async fn metrics(State(gateway): State<Gateway>) -> impl IntoResponse {
    let (mut registry, mut text) = (Registry::with_prefix("wardpost"), String::new());
    gateway.register_metrics(&mut registry);
    // Writing to a string cannot fail.
    let _ = encode(&mut text, &registry);
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
