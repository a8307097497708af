//! Requests on a [`Connection`], and the messages that answer them.

use std::sync::Arc;

use ::http::StatusCode;
use serde_json::Value;

use crate::connection::{Connection, own_id};
use crate::error::UpstreamError;
use crate::http::Reply;
use crate::in_flight::{InFlight, RequestOptions};
use crate::message::{Message, Role};

/// A request in flight on a connection. Dropping it unanswered cancels it at the server.
///
/// It is sent again in one case only: the server had lost our session, and so rejected it unread.
pub struct Exchange {
    connection: Arc<Connection>,
    request: InFlight,
}

impl Connection {
    /// Sends a request. To a child it is written in the order of these calls.
    pub async fn request(
        self: &Arc<Self>,
        request: Message,
        options: RequestOptions,
    ) -> Result<Exchange, UpstreamError> {
        let starting = async { self.start_request(self.channel().await?, request, options).await };
        Ok(Exchange { request: self.with_timeout(starting).await?, connection: self.clone() })
    }

    /// Sends a request of Wardpost's own, and waits for the response.
    pub(crate) async fn call(
        self: &Arc<Self>,
        method: &str,
        params: &Value,
    ) -> Result<Message, UpstreamError> {
        self.request(Message::request(&own_id(), method, params), RequestOptions::default())
            .await?
            .response()
            .await
    }

    /// Opens the process or session again if it was lost, which restores its subscriptions.
    pub async fn revive(self: &Arc<Self>) -> Result<(), UpstreamError> {
        if self.is_initialized() {
            self.call("ping", &Value::Object(Default::default())).await?;
        }
        Ok(())
    }

    /// Calls a tool on Wardpost's own behalf. Credentials' values stay in the response, so no agent may see it.
    pub async fn call_unscrubbed(self: &Arc<Self>, params: &Value) -> Result<Message, UpstreamError> {
        let request = Message::request(&own_id(), "tools/call", params);
        let mut exchange = self.request(request, RequestOptions::default()).await?;
        exchange.request.is_unscrubbed = true;
        exchange.response().await
    }
}

impl Exchange {
    /// The next request or notification that belongs to this request, and at last its response, all under the
    /// client's own id and progress token. Not to be called again after being cancelled or giving the response.
    pub async fn next(&mut self) -> Result<Message, UpstreamError> {
        let message = match self.request.next().await {
            Err(UpstreamError::SessionLost) => {
                self.request.move_to(self.connection.channel().await?);
                self.request.next().await?
            }
            other => other?,
        };
        if message.role() == Role::Response {
            self.connection.remember_settings(&self.request.original, &message);
        }
        Ok(message)
    }

    /// Waits for the response, for a request that no client made.
    async fn response(mut self) -> Result<Message, UpstreamError> {
        let response = match self.request.response().await {
            Err(UpstreamError::SessionLost) => {
                self.request.move_to(self.connection.channel().await?);
                self.request.response().await?
            }
            other => other?,
        };
        self.connection.remember_settings(&self.request.original, &response);
        Ok(response)
    }

    /// The status under which an HTTP server gave its response.
    pub fn status(&self) -> Option<StatusCode> {
        self.request.status()
    }

    /// Whether an HTTP server answered with an event stream.
    pub fn is_streamed(&self) -> bool {
        matches!(self.request.reply(), Some(Reply::Streamed(_)))
    }

    /// Cancels the request with the client's own `notifications/cancelled`.
    pub fn cancel(self, notification: &Message) {
        self.request.cancel(notification);
    }
}
