//! The only place where a client's request leaves for an upstream. A call leaves only as a [`Permitted`].

use std::sync::Arc;

use http::HeaderMap;
use wardpost_mcp::headers::{VERSION, mirror_arguments};
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Connection, Exchange, Message, Role, Sending, Tool};

use super::client::Route;
use super::handling::{CALLS, Handling};
use super::reply::{Reply, Stop};
use super::tasks;
use crate::{Permitted, Target};

impl Handling {
    /// Sends the call as it was judged. The reply is not yet guarded.
    pub(super) async fn forward(
        &mut self,
        permitted: &Permitted,
        connection: &Arc<Connection>,
        target: &Target,
        tool: Option<&Tool>,
    ) -> Result<Reply, Stop> {
        let call = self.request.rewritten(permitted.message().clone());
        self.note_state();
        if call.role() == Role::Notification {
            connection.send(&call).await.map_err(Stop::by(&connection.spec().name))?;
            return Err(Stop::Cancelled);
        }
        let mut headers = HeaderMap::new();
        if let Some(tool) = tool.filter(|_| call.is_modern()) {
            mirror_arguments(tool, &call, &mut headers);
        }
        let exchange = self.send(connection, call, headers).await?;
        let reply = self.await_reply(exchange, connection, target).await?;
        if let Some(task) = tasks::started_by(&reply.message) {
            Box::pin(self.record_task(&connection.spec().name, &task)).await?;
        }
        Ok(reply)
    }

    /// Sends a request that is not a call. The reply is not yet guarded.
    pub(super) async fn relay(
        &mut self,
        connection: &Arc<Connection>,
        target: &Target,
    ) -> Result<Reply, Stop> {
        let exchange = self.open(connection).await?;
        self.await_reply(exchange, connection, target).await
    }

    /// Sends a request that is not a call, and leaves reading to the caller.
    pub(super) async fn open(&mut self, connection: &Arc<Connection>) -> Result<Exchange, Stop> {
        if CALLS.contains(&&*self.request.method()) {
            return Err(Stop::invalid(code::INTERNAL_ERROR, "a call cannot be relayed unjudged"));
        }
        self.send(connection, self.request.clone(), HeaderMap::new()).await
    }

    /// Sends a notification on, if the client has the upstream to itself.
    pub(super) async fn notify(&self, upstream: &str, method: &str) -> Result<(), Stop> {
        if let Some(own) = self.client.own_connection(self.upstream(upstream)?)
            && (method.starts_with("notifications/") || self.passes(upstream, method))
        {
            let target = Target::reading(upstream, method);
            let notification = if self.passes(upstream, method) {
                self.refuse_if_suspended(&target).await?;
                self.request.clone()
            } else {
                self.client.screen(&self.generation, &self.claims, &target, &self.request).await?
            };
            own.send(&notification).await.map_err(Stop::by(upstream))?;
        }
        Ok(())
    }

    pub(super) fn passes(&self, upstream: &str, method: &str) -> bool {
        let settings = self.generation.config().upstreams.get(upstream);
        settings.is_some_and(|settings| settings.pass_methods.iter().any(|passed| passed == method))
    }

    async fn send(
        &mut self,
        connection: &Arc<Connection>,
        request: Message,
        mut headers: HeaderMap,
    ) -> Result<Exchange, Stop> {
        if self.cancel.initialized() {
            return Err(Stop::Cancelled);
        }
        // No other header of the client's goes on: it has not been judged, and one is the agent's key.
        if let Some(version) = self.headers.as_ref().and_then(|headers| headers.get(VERSION))
            && !connection.is_shared()
        {
            headers.insert(VERSION, version.clone());
        }
        let sending = Sending { caller: Some(self.client.caller), headers };
        let exchange =
            connection.request(request, sending).await.map_err(Stop::by(&connection.spec().name))?;
        // What follows `initialize` needs the session that its answer names.
        if self.request.method() != "initialize" {
            self.turn = None;
        }
        Ok(exchange)
    }

    async fn await_reply(
        &self,
        mut exchange: Exchange,
        connection: &Arc<Connection>,
        target: &Target,
    ) -> Result<Reply, Stop> {
        loop {
            let message = tokio::select! {
                biased;
                notification = self.cancel.wait() => {
                    exchange.cancel(notification);
                    return Err(Stop::Cancelled);
                }
                message = exchange.next() => message.map_err(Stop::by(&connection.spec().name))?,
                () = self.client.closed.cancelled() => return Err(Stop::Cancelled),
            };
            if message.role() == Role::Response {
                if self.client.route == Route::Combined {
                    return Ok(message.into());
                }
                return Ok(Reply {
                    status: exchange.status(),
                    is_streamed: exchange.is_streamed(),
                    ..message.into()
                });
            }
            // A client that has stopped reading must still be able to cancel.
            let admitted = Box::pin(self.client.admit(
                &self.generation,
                &self.claims,
                target,
                Some(connection),
                message,
            ));
            if let Some(message) = admitted.await {
                tokio::select! {
                    biased;
                    _ = self.outbox.send(message) => {}
                    _ = self.cancel.wait() => {}
                    () = self.client.closed.cancelled() => return Err(Stop::Cancelled),
                }
            }
        }
    }
}
