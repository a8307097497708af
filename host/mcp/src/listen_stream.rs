//! Wardpost's own `subscriptions/listen` at a modern server, which is opened again whenever it ends.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;
use wardpost_model::json::Node;

use crate::connection::{Connection, own_id};
use crate::error::UpstreamError;
use crate::in_flight::RequestOptions;
use crate::inbox::ServerInitiated;
use crate::list_kind::ListKind;
use crate::message::{Message, Role};
use crate::protocol::{ACKNOWLEDGED, RESOURCE_UPDATED, meta};

/// The pause before a stream is opened again doubles between these, unless the last one outlived the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

/// The URIs that a server agreed to report on, or why it did not answer.
type Acknowledgement = Result<HashSet<String>, UpstreamError>;

/// A stream whose notifications go to the connection's clients. Dropping it closes it.
pub(crate) struct ListenStream {
    first_outcome: oneshot::Receiver<Acknowledgement>,
    _task: AbortOnDropHandle<()>,
}

impl ListenStream {
    pub(crate) fn open(connection: &Arc<Connection>, params: Value) -> Self {
        let (sender, first_outcome) = oneshot::channel();
        let task = tokio::spawn(keep_open(connection.clone(), params, Some(sender)));
        Self { first_outcome, _task: AbortOnDropHandle::new(task) }
    }

    /// Waits for the outcome of the first attempt. To be called once.
    pub(crate) async fn acknowledged(&mut self) -> Acknowledgement {
        (&mut self.first_outcome).await.unwrap_or(Err(UpstreamError::Refused("the subscription")))
    }
}

async fn keep_open(
    connection: Arc<Connection>,
    params: Value,
    mut first: Option<oneshot::Sender<Acknowledgement>>,
) {
    let (mut pause, mut was_open) = (FIRST_PAUSE, false);
    loop {
        let (began, mut is_open) = (Instant::now(), false);
        let on_acknowledged = |honoured| {
            is_open = true;
            match first.take() {
                Some(first) => drop(first.send(Ok(honoured))),
                None => announce_lists(&connection, &params),
            }
        };
        match read(&connection, &params, on_acknowledged).await {
            Ok(response) if response.error_code().is_some() && !is_open => return,
            Ok(_) => {}
            Err(failure) => {
                if let Some(first) = first.take() {
                    let _ = first.send(Err(failure));
                }
                // A stream that is merely cut, as load balancers do, is no outage unless it cannot be opened again.
                if was_open && !is_open {
                    connection.hub.note_outage();
                }
            }
        }
        was_open = is_open;
        pause = if began.elapsed() > LONGEST_PAUSE { FIRST_PAUSE } else { (pause * 2).min(LONGEST_PAUSE) };
        sleep(pause).await;
        connection.hub.until_back().await;
    }
}

/// Passes on the notifications of one stream, and returns the response that ends it.
async fn read(
    connection: &Arc<Connection>,
    params: &Value,
    mut on_acknowledged: impl FnMut(HashSet<String>),
) -> Result<Message, UpstreamError> {
    let request = Message::request(&own_id(), "subscriptions/listen", params);
    let mut exchange = connection.request(request, RequestOptions::default()).await?;
    loop {
        let message = exchange.next().await?;
        if message.role() == Role::Response {
            return Ok(message);
        }
        let method = message.method();
        if method == ACKNOWLEDGED {
            let uris = message.at(&["params", "notifications", "resourceSubscriptions"]);
            on_acknowledged(
                uris.into_iter().flat_map(Node::items).filter_map(Node::as_str).map(String::from).collect(),
            );
        } else if let Some(kind) = ListKind::changed_by(&method) {
            connection.hub.send(ServerInitiated::list_changed(kind));
        } else if method == RESOURCE_UPDATED && message.role() == Role::Notification {
            let message = message.removing(&["params", "_meta"], |key| key == meta::SUBSCRIPTION)?;
            connection.hub.send(ServerInitiated { message, only_for: None });
        }
    }
}

/// The lists may have changed while no stream was open.
fn announce_lists(connection: &Connection, params: &Value) {
    for kind in ListKind::ANNOUNCED.into_iter().filter(|kind| params["notifications"][kind.filter()] == true)
    {
        let changed = ServerInitiated::list_changed(kind);
        connection.hub.observe(&changed.message);
        connection.hub.send(changed);
    }
}
