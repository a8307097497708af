//! Tells a listening client of the logins and logouts that change its tools.

use std::future::pending;
use std::sync::atomic::Ordering;

use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use wardpost_oauth::LoginChange;

use crate::client::{Client, Route};

/// Waits for one that concerns `client`. Safe to cancel.
pub(crate) async fn next_change(changes: &mut Receiver<LoginChange>, client: &Client) {
    loop {
        match changes.recv().await {
            Ok(change) if !concerns(&change, client) => {}
            Ok(_) | Err(RecvError::Lagged(_)) => return,
            Err(RecvError::Closed) => pending().await,
        }
    }
}

fn concerns(change: &LoginChange, client: &Client) -> bool {
    let principal = client.principal();
    let id = principal.id();
    // A client whose handshake has waited for the login has no list yet, and expects no notification.
    let has_list = || {
        let generation = client.frontend.gateway.generation();
        let tenant = generation.upstream(&change.upstream).and_then(|upstream| upstream.tenant(id).ok());
        tenant.is_some_and(|tenant| tenant.last_listed().is_some())
    };
    change.concerns(id)
        && match &client.route {
            Route::Combined => true,
            Route::Transparent(only) => {
                *only == change.upstream && (client.has_placeholder.load(Ordering::Relaxed) || has_list())
            }
        }
}
