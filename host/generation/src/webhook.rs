//! Announces new requests to a chat service or a program, away from the call.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, Method, StatusCode};
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;
use wardpost_http_client::Endpoint;
use wardpost_model::config::Config;
use wardpost_store::{Approval, Store};

use crate::announcement::Receiver;

/// Chat services answer within a second or two. With the limit on pending requests, this bounds the posts in flight.
const PATIENCE: Duration = Duration::from_secs(10);

/// The pauses before each further post. They outlast a restart of the service, or a rate limit by the minute.
const RETRIES: [Duration; 4] =
    [Duration::from_secs(1), Duration::from_secs(5), Duration::from_secs(20), Duration::from_secs(60)];

/// The URL that new requests for approval are posted to.
pub struct Webhook {
    endpoint: Arc<Endpoint>,
    receiver: Receiver,
}

impl Webhook {
    /// The configured one. If it is unusable, that is only a warning: requests can be listed without it.
    pub(crate) fn load(config: &Config, warnings: &mut Vec<String>) -> Option<Self> {
        let settings = &config.approvals;
        let (key, url) = match &settings.webhook_url_env {
            Some(variable) => ("webhook_url_env", std::env::var(variable).unwrap_or_default()),
            None => ("webhook_url", settings.webhook_url.clone()?),
        };
        let endpoint = Endpoint::new(url.trim(), &BTreeMap::new(), None).inspect_err(|_| {
            let place = config.source.location(&format!("/approvals/{key}"));
            warnings.push(format!("{place}: `{key}` gives no http or https URL, so holds are not announced"));
        });
        Some(Self { endpoint: Arc::new(endpoint.ok()?), receiver: Receiver::at(url.trim()) })
    }

    /// Posts in the background, and again after a failure while the request is pending. `posts` tracks each post and
    /// not the pauses, so that a process which stops waits only for those on their way.
    pub fn announce(&self, request: &Approval, store: &Store, posts: &TaskTracker) {
        let (endpoint, id, bodies) =
            (Arc::clone(&self.endpoint), request.id.clone(), self.receiver.bodies(request));
        let (store, posts, mut on_its_way) = (store.clone(), posts.clone(), posts.token());
        tokio::spawn(async move {
            let mut pauses = RETRIES.into_iter();
            while let Err(fault) = post(&endpoint, &bodies).await {
                let pause = pauses.next();
                let next = pause.map(|pause| format!("; trying again in {pause:?}")).unwrap_or_default();
                tracing::warn!("request {id} may not have been announced: the webhook {fault}{next}");
                drop(on_its_way);
                let Some(pause) = pause else { return };
                sleep(pause).await;
                if matches!(store.is_pending(&id).await, Ok(false)) {
                    return tracing::info!("request {id} no longer waits, so it is not announced again");
                }
                on_its_way = posts.token();
            }
        });
    }
}

/// Posts each of `bodies` in turn for as long as the receiver calls them bad requests. Fails with what it did.
async fn post(endpoint: &Endpoint, bodies: &[String]) -> Result<(), String> {
    let mut status = StatusCode::BAD_REQUEST;
    for body in bodies {
        status = match timeout(PATIENCE, endpoint.send(Method::POST, HeaderMap::new(), body.clone().into()))
            .await
        {
            Ok(outcome) => outcome.map_err(|failure| failure.to_string())?.status(),
            Err(_) => return Err(format!("did not answer in {} seconds", PATIENCE.as_secs())),
        };
        if status != StatusCode::BAD_REQUEST {
            break;
        }
    }
    if status.is_success() { Ok(()) } else { Err(format!("answered with HTTP status {}", status.as_u16())) }
}
