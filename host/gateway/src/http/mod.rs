//! The HTTP front door: its routes, and what they share.

mod access;
mod bodies;
mod connections;
mod delegations;
mod evaluate;
mod keyless;
mod load;
mod ready;
mod tls;

use std::io;

use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderName, StatusCode};
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub(crate) use access::{Caller, bearer, unauthorized};
pub(crate) use keyless::mark_authenticated;
pub(crate) use load::{Load, Room};
pub use tls::Tls;

use crate::{Gateway, admin, metrics};

/// Serves until `shutdown`, and then until the calls in hand have been answered.
pub async fn serve(
    gateway: Gateway,
    listener: TcpListener,
    tls: Option<Tls>,
    shutdown: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    let address = listener.local_addr()?;
    let closing = CancellationToken::new();
    let admin = admin::router(gateway.clone()).await.map_err(io::Error::other)?;
    let routes = Router::new()
        .route("/v1/evaluate", post(evaluate::evaluate))
        .route("/v1/delegations", post(delegations::delegate))
        .route("/.well-known/jwks.json", get(delegations::keys))
        .fallback(not_found)
        .with_state(gateway.clone())
        .merge(admin)
        .merge(crate::mcp::router(gateway.clone(), closing.clone()))
        .layer(middleware::from_fn_with_state((gateway.clone(), address), access::own_host_only))
        // Probes and scrapers come by whatever name the platform has for us, and learn nothing private.
        .merge(
            Router::new()
                .route("/healthz", get("ok\n"))
                .route("/readyz", get(ready::ready))
                .route("/metrics", get(metrics::show))
                .with_state(gateway.clone()),
        );

    // A browser cannot open the address that stands for all of them.
    let reachable = if address.ip().is_unspecified() {
        format!("localhost:{}", address.port())
    } else {
        address.to_string()
    };
    if tls.is_none() && !address.ip().is_loopback() {
        tracing::warn!(
            "listening beyond loopback without TLS, so keys and calls cross the network in the clear; set \
             gateway.tls_cert and gateway.tls_key, unless a proxy on a trusted network terminates TLS"
        );
    }
    let scheme = if tls.is_some() { "https" } else { "http" };
    match admin::login_link(&gateway).await {
        Ok(link) => tracing::info!("dashboard at {scheme}://{reachable}{link} (this link logs in once)"),
        Err(Refusal(_, cause)) => {
            tracing::warn!("there is no link to the dashboard, so use the admin key: {cause}")
        }
    }
    tracing::info!("listening on {scheme}://{address}");
    let stop = async {
        shutdown.await;
        gateway.stop_waiting();
        closing.cancel();
    };
    tokio::join!(connections::accept(listener, tls, routes, gateway.clone(), closing.clone()), stop);
    gateway.flush().await;
    Ok(())
}

/// A request that was refused before anything was judged.
pub(crate) struct Refusal(pub(crate) StatusCode, pub(crate) String);

impl Refusal {
    /// The header that tells a client what to do about it.
    pub(crate) fn advice(&self) -> Option<[(HeaderName, &'static str); 1]> {
        match self.0 {
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS => Some([(RETRY_AFTER, "1")]),
            _ => None,
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, self.advice(), Json(json!({ "error": self.1 }))).into_response()
    }
}

async fn not_found() -> Refusal {
    Refusal(
        StatusCode::NOT_FOUND,
        "there is no such route; agents use /mcp, /mcp/<upstream> and /v1/evaluate".into(),
    )
}
