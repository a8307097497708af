//! `subscriptions/listen`: a request that stays open, and so moves on with each generation.

use std::pin::pin;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use serde_json::json;
use wardpost_mcp::protocol::meta;
use wardpost_mcp::{Connection, Message, Role};
use wardpost_model::Origin;

use super::follow::{Follower, Reloads, TOOLS_CHANGED, subject_of};
use super::handling::Handling;
use super::reply::{Reply, Stop};
use crate::Target;

impl Handling {
    /// Relays the upstream's stream, and adds word of reloads that change the client's tools.
    pub(super) async fn subscribe(
        &mut self,
        upstream: &str,
        connection: &Arc<Connection>,
    ) -> Result<Reply, Stop> {
        let mut reloads = Reloads::new(self.client.clone());
        let server = self.upstream(upstream)?.clone();
        // As a stream, a half-read message survives losing the race below.
        let mut messages = pin!(stream::unfold(self.open(connection).await?, |mut exchange| async move {
            let message = exchange.next().await.map(|message| (message, exchange.status()));
            Some((message, exchange))
        }));
        loop {
            let (message, status) = tokio::select! {
                Some(message) = messages.next() => message.map_err(Stop::by(upstream))?,
                has_changed_tools = reloads.next() => {
                    self.generation = reloads.current.clone();
                    if has_changed_tools && self.wants_tool_changes() {
                        self.tell(TOOLS_CHANGED, "").await?;
                    }
                    if self.generation.upstream(upstream).is_some_and(|now| now.is_same_server(&server)) {
                        continue;
                    }
                    return Ok(self.farewell());
                }
                _ = self.cancel.wait() => return Err(Stop::Cancelled),
                () = self.client.closed.cancelled() => return Ok(self.farewell()),
            };
            if message.role() == Role::Response {
                let target = Target::reading(upstream, "subscriptions/listen");
                return Ok(Reply { status, ..self.guard(&target, Origin::Result, &message).await?.into() });
            }
            if let Some(target) = subject_of(&self.generation, &self.client.agent, upstream, &message)
                && let Some(message) = self
                    .client
                    .admit(&self.generation, &self.claims, &target, Some(connection), message)
                    .await
            {
                self.outbox.send(message).await.map_err(|_| Stop::Cancelled)?;
            }
        }
    }

    /// `/mcp` has only its tool list to tell of.
    pub(super) async fn subscribe_combined(&mut self) -> Result<Reply, Stop> {
        let mut follower = Follower::new(self.client.clone());
        let mut reloads = Reloads::new(self.client.clone());
        let honoured = if self.wants_tool_changes() { json!({"toolsListChanged": true}) } else { json!({}) };
        self.tell("notifications/subscriptions/acknowledged", &format!(r#","notifications":{honoured}"#))
            .await?;
        loop {
            let mut next = pin!(follower.next());
            let message = loop {
                tokio::select! {
                    message = &mut next => break message,
                    // Kept, the old generation would keep its plugins and processes.
                    _ = reloads.next() => self.generation = reloads.current.clone(),
                    () = self.client.closed.cancelled() => return Ok(self.farewell()),
                }
            };
            if message.method() == TOOLS_CHANGED && self.wants_tool_changes() {
                self.tell(TOOLS_CHANGED, "").await?;
            }
        }
    }

    fn wants_tool_changes(&self) -> bool {
        self.request
            .at(&["params", "notifications", "toolsListChanged"])
            .is_some_and(|flag| flag.raw() == "true")
    }

    fn tag(&self) -> String {
        format!(r#""_meta":{{"{}":{}}}"#, meta::SUBSCRIPTION, self.request.id())
    }

    /// Sends a notification on this subscription. `more` is the JSON text of further params.
    async fn tell(&self, method: &str, more: &str) -> Result<(), Stop> {
        let notification = Message::notification(method, &format!("{{{}{more}}}", self.tag()));
        self.outbox.send(notification).await.map_err(|_| Stop::Cancelled)
    }

    fn farewell(&self) -> Reply {
        Message::result(self.request.id(), &format!(r#"{{"resultType":"complete",{}}}"#, self.tag())).into()
    }
}
