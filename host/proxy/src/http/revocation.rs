//! Ends the streams that would stay open for ever, once whoever opened one has lost their access.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use wardpost_control::Gateway;
use wardpost_http_server::Authenticated;
use wardpost_model::Principal;

use crate::client::{Client, has_same_groups};

/// How often a person's stream is checked. Their access can end with no reload: by expiry, rotation or suspension.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Watches over the streams of one gateway.
pub(crate) struct Revocations {
    gateway: Gateway,
    closing: CancellationToken,
    /// The suspended ids and when they were read, so that many streams cost the store no more than one.
    suspended: Mutex<Option<(Instant, BTreeSet<String>)>>,
}

impl Revocations {
    pub(crate) fn new(gateway: Gateway, closing: CancellationToken) -> Arc<Self> {
        Arc::new(Self { gateway, closing, suspended: Mutex::default() })
    }

    /// Whether `principal` is a person who was suspended a moment ago.
    pub(crate) async fn is_suspended(&self, principal: &Principal) -> bool {
        if principal.person().is_none() {
            return false;
        }
        let mut known = self.suspended.lock().await;
        if known.as_ref().is_none_or(|(read, _)| read.elapsed() >= CHECK_INTERVAL) {
            // While the store is down, no text of a server can be judged, and so none is sent.
            let suspensions = self.gateway.store().suspensions().await.unwrap_or_default();
            *known = Some((Instant::now(), suspensions.into_keys().collect()));
        }
        known.as_ref().is_some_and(|(_, ids)| ids.contains(principal.id()))
    }

    /// Completes when the gateway closes, or when the `headers` with which `client` opened a stream no longer give access.
    pub(crate) fn watch(
        self: &Arc<Self>,
        client: &Arc<Client>,
        headers: HeaderMap,
    ) -> impl Future<Output = ()> + Send + use<> {
        let (this, mut generations) = (Arc::clone(self), self.gateway.generations());
        let (mut known, client) = (client.principal(), Arc::clone(client));
        async move {
            let revoked = async {
                while let Ok(now) =
                    Authenticated::new(&this.gateway, &headers).await.map(|it| it.caller.principal)
                    && now == known
                    && !this.is_suspended(&now).await
                {
                    // Only a reload changes what one token stands for. Else the client may have shown a newer one.
                    if !has_same_groups(&known, &now) {
                        client.renew(&now);
                    }
                    known = now;
                    tokio::select! {
                        changed = generations.changed() => if changed.is_err() { return },
                        () = sleep(CHECK_INTERVAL), if known.person().is_some() => {}
                    }
                }
            };
            this.closing.run_until_cancelled(Box::pin(revoked)).await;
        }
    }
}
