//! One request's place in the table of its stream.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use wardpost_quota::Quota;

use super::table::{Delivery, Table};
use crate::error::UpstreamError;
use crate::inbox::ClientId;
use crate::message::Message;

/// The receiver of the messages that belong to one request. Dropping it frees the request's id.
pub(crate) struct PendingRequest {
    table: Arc<Mutex<Table>>,
    request: Message,
    order: u64,
    messages: mpsc::Receiver<Delivery>,
}

impl PendingRequest {
    /// Call this before `request` is sent, since its answer may come at once.
    pub(crate) fn register(
        table: &Arc<Mutex<Table>>,
        request: &Message,
        client: Option<ClientId>,
        quota: Option<Quota>,
    ) -> Result<Self, UpstreamError> {
        let (order, messages) = table.lock().add(request, client, quota)?;
        Ok(Self { table: table.clone(), request: request.clone(), order, messages })
    }

    pub(crate) async fn next(&mut self) -> Delivery {
        self.messages.recv().await.unwrap_or(Err(UpstreamError::Disconnected))
    }
}

impl Drop for PendingRequest {
    fn drop(&mut self) {
        self.table.lock().remove(self.request.id(), self.order);
    }
}
