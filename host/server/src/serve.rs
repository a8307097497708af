//! Runs the HTTP gateway.

use std::io;
use std::sync::Arc;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use wardpost_admin::login_link;
use wardpost_control::Gateway;
use wardpost_http_server::{Tls, accept};

use crate::routes::AllRoutes;

/// Serves until `shutdown`, and then until the calls in hand have been answered.
pub async fn serve(
    gateway: Gateway,
    listener: TcpListener,
    tls: Option<Tls>,
    shutdown: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    let address = listener.local_addr()?;
    let closing = CancellationToken::new();
    let routes = Arc::new(AllRoutes::new(&gateway, address, &closing).await.map_err(io::Error::other)?);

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
    match login_link(&gateway).await {
        Ok(link) => tracing::info!("dashboard at {scheme}://{reachable}{link} (this link logs in once)"),
        Err(cause) => {
            tracing::warn!("there is no link to the dashboard, so use the admin key: {cause}")
        }
    }
    tracing::info!("listening on {scheme}://{address}");
    let stop = async {
        shutdown.await;
        gateway.engine().stop_waiting();
        closing.cancel();
    };
    tokio::join!(accept(listener, tls, routes, gateway.clone(), closing.clone()), stop);
    gateway.flush().await;
    Ok(())
}
