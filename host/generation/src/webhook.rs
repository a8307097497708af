//! Announces new requests to a chat service or a program, away from the call.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, Method};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;
use wardpost_http_client::Endpoint;
use wardpost_model::config::Config;
use wardpost_model::{Person, cut};
use wardpost_store::{Approval, HeldCall, Store};

/// Chat services answer within a second or two. With the limit on pending requests, this bounds the posts in flight.
const PATIENCE: Duration = Duration::from_secs(10);

/// The pauses before each further post. They outlast a restart of the service, or a rate limit by the minute.
const RETRIES: [Duration; 4] =
    [Duration::from_secs(1), Duration::from_secs(5), Duration::from_secs(20), Duration::from_secs(60)];

/// Longer than any real tool's name.
const NAME_BYTES: usize = 128;

/// The URL that new requests for approval are posted to.
pub struct Webhook(Arc<Endpoint>);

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
        Some(Self(Arc::new(endpoint.ok()?)))
    }

    /// Posts in the background, and again after a failure while the request is pending. `posts` tracks each post and
    /// not the pauses, so that a process which stops waits only for those on their way.
    pub fn announce(&self, request: &Approval, store: &Store, posts: &TaskTracker) {
        let (endpoint, id, body) =
            (Arc::clone(&self.0), request.id.clone(), announcement(request).to_string());
        let (store, posts, mut on_its_way) = (store.clone(), posts.clone(), posts.token());
        tokio::spawn(async move {
            let mut pauses = RETRIES.into_iter();
            while let Err(fault) = post(&endpoint, body.clone()).await {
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

/// Fails with what the webhook did.
async fn post(endpoint: &Endpoint, body: String) -> Result<(), String> {
    match timeout(PATIENCE, endpoint.send(Method::POST, HeaderMap::new(), body.into())).await {
        Ok(Ok(response)) if response.status().is_success() => Ok(()),
        Ok(Ok(response)) => Err(format!("answered with HTTP status {}", response.status().as_u16())),
        Ok(Err(failure)) => Err(failure.to_string()),
        Err(_) => Err(format!("did not answer in {} seconds", PATIENCE.as_secs())),
    }
}

/// It has no arguments: they may be the very data that the hold keeps from leaving.
fn announcement(Approval { id, expires, call, .. }: &Approval) -> Value {
    let HeldCall { agent, person, tool, holds, .. } = call;
    let caller = match person {
        None => inert(agent),
        Some(person) if person.id() == *agent => inert_person(person),
        Some(person) => format!("{} for {}", inert(agent), inert_person(person)),
    };
    let text = format!(
        "Wardpost is holding a call of {} by {} as request {id}. To see it and decide, run `wardpost approvals list`.",
        inert(tool),
        caller
    );
    let holds: Vec<Value> =
        holds.iter().map(|hold| json!({ "plugin": hold.plugin, "rule": hold.rule })).collect();
    let mut body =
        json!({ "text": text, "id": id, "agent": agent, "tool": tool, "holds": holds, "expires": expires });
    if let Some(Person { sub, name, .. }) = person {
        body["person"] = json!({ "sub": sub, "name": name });
    }
    body
}

/// A person may choose their name, so it is kept [inert] too.
fn inert_person(Person { sub, name, .. }: &Person) -> String {
    let name = name.replace(|letter: char| !letter.is_alphanumeric() && !" _-.".contains(letter), "?");
    format!("`{name}` (person {})", inert(sub))
}

/// An agent chooses the tool's name, which must not become a link, a mention or markup in anyone's chat.
fn inert(name: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-./".contains(character);
    format!("`{}`", cut(name, NAME_BYTES).replace(|character| !is_plain(character), "?"))
}
