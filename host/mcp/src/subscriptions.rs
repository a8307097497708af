//! What a shared connection is subscribed to at its server, on behalf of all the clients that use it.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::connection::{Connection, own_id};
use crate::error::UpstreamError;
use crate::list_kind::ListKind;
use crate::listen_stream::ListenStream;
use crate::message::Message;
use crate::protocol::{Era, own_meta};

/// How long others wait for an answer that nothing depends on.
const BRIEF_WAIT: Duration = Duration::from_secs(2);

/// The subscriptions of one shared connection.
pub(crate) struct Subscriptions {
    connection: Arc<Connection>,
    era: Era,
    /// The lists whose changes a modern server reports on request.
    lists: Vec<ListKind>,
    state: Mutex<State>,
    /// The stream of a modern server. In either era the lock keeps changes in order.
    stream: tokio::sync::Mutex<Option<ListenStream>>,
}

#[derive(Default)]
struct State {
    /// How many clients watch each URI.
    watchers: BTreeMap<String, usize>,
    /// The URIs that have lost their last watcher, which the server has yet to be told.
    released: Vec<String>,
}

/// One client's subscription to a resource. The server is unsubscribed when the last one is dropped.
pub struct Watch {
    /// Weak, so that a process which a reload has replaced can end.
    subscriptions: Weak<Subscriptions>,
    uri: String,
}

impl Subscriptions {
    /// Subscribes to changes of the lists that `handshake` declares, which a modern server reports only on request.
    pub(crate) async fn start(connection: Arc<Connection>, era: Era, handshake: &Message) -> Arc<Self> {
        let is_reported = |kind: &ListKind| {
            let flag = handshake.at(&["result", "capabilities", kind.capability(), "listChanged"]);
            era == Era::Modern && flag.is_some_and(|flag| flag.raw() == "true")
        };
        let lists: Vec<_> = ListKind::ANNOUNCED.into_iter().filter(is_reported).collect();
        let mut stream = (!lists.is_empty()).then(|| ListenStream::open(&connection, filter(&lists, &[])));
        if let Some(stream) = &mut stream {
            let _ = timeout(BRIEF_WAIT, stream.acknowledged()).await;
        }
        Arc::new(Self { connection, era, lists, state: Mutex::default(), stream: stream.into() })
    }

    /// Counts a client as watching `uri`, and sends nothing. No earlier unsubscribing can overtake what is sent next.
    pub(crate) async fn count(self: &Arc<Self>, uri: &str) -> Watch {
        *self.state.lock().watchers.entry(uri.to_owned()).or_default() += 1;
        let watch = Watch { subscriptions: Arc::downgrade(self), uri: uri.to_owned() };
        drop(self.stream.lock().await);
        watch
    }

    /// Subscribes to `uris`, and returns a watch for each that the server accepts.
    pub(crate) async fn watch(self: &Arc<Self>, uris: &[String]) -> Result<Vec<Watch>, UpstreamError> {
        let mut watches = Vec::new();
        for uri in uris {
            let watch = self.count(uri).await;
            if self.era == Era::Modern {
                watches.push(watch);
                continue;
            }
            let response = self.connection.call("resources/subscribe", &json!({"uri": uri})).await?;
            watches.extend(response.at(&["result"]).map(|_| watch));
        }
        if self.era == Era::Modern {
            let honoured = self.replace_stream(&mut *self.stream.lock().await).await?;
            watches.retain(|watch| honoured.contains(&watch.uri));
        }
        Ok(watches)
    }

    /// Opens a stream for all that is watched now, and returns the URIs that the server honours. The old stream goes
    /// on until then, so that no notification is missed.
    async fn replace_stream(
        &self,
        stream: &mut Option<ListenStream>,
    ) -> Result<HashSet<String>, UpstreamError> {
        let uris: Vec<String> = self.state.lock().watchers.keys().cloned().collect();
        if uris.is_empty() && self.lists.is_empty() {
            *stream = None;
            return Ok(HashSet::new());
        }
        let mut new = ListenStream::open(&self.connection, filter(&self.lists, &uris));
        let honoured = self.connection.with_timeout(new.acknowledged()).await?;
        *stream = Some(new);
        Ok(honoured)
    }

    /// Tells the server of the URIs that nobody watches any more. One that is down is not started for that.
    async fn release(self: Arc<Self>) {
        let mut stream = self.stream.lock().await;
        let released = {
            let State { watchers, released } = &mut *self.state.lock();
            released.drain(..).filter(|uri| !watchers.contains_key(uri)).collect::<Vec<_>>()
        };
        let is_running = self.connection.live_channel().is_some();
        if self.era == Era::Modern {
            if is_running && !released.is_empty() {
                let _ = timeout(BRIEF_WAIT, self.replace_stream(&mut stream)).await;
            }
            return;
        }
        let released: Vec<Value> = released.into_iter().map(|uri| json!({"uri": uri})).collect();
        for params in &released {
            self.connection.settings.lock().record(&Message::request(
                &own_id(),
                "resources/unsubscribe",
                params,
            ));
        }
        for params in released.iter().filter(|_| is_running) {
            if !matches!(
                timeout(BRIEF_WAIT, self.connection.call("resources/unsubscribe", params)).await,
                Ok(Ok(_))
            ) {
                return;
            }
        }
    }
}

/// The params of a `subscriptions/listen` for these lists and resources.
fn filter(lists: &[ListKind], uris: &[String]) -> Value {
    let mut notifications = json!({});
    for kind in lists {
        notifications[kind.filter()] = true.into();
    }
    if !uris.is_empty() {
        notifications["resourceSubscriptions"] = uris.into();
    }
    json!({"_meta": own_meta(), "notifications": notifications})
}

impl Watch {
    /// The resource, as its server knows it.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    pub(crate) fn is_on(&self, subscriptions: &Arc<Subscriptions>) -> bool {
        self.subscriptions.as_ptr() == Arc::as_ptr(subscriptions)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let Some(subscriptions) = self.subscriptions.upgrade() else { return };
        let State { watchers, released } = &mut *subscriptions.state.lock();
        let Some(count) = watchers.get_mut(&self.uri) else { return };
        *count -= 1;
        if *count > 0 {
            return;
        }
        watchers.remove(&self.uri);
        released.push(std::mem::take(&mut self.uri));
        if released.len() == 1
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(subscriptions.clone().release());
        }
    }
}
