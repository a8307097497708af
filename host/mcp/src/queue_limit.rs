//! Bounds in bytes the server-initiated messages that wait for a slow client.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wardpost_quota::footprint;

use crate::message::Message;

/// A limit on the bytes in one queue, or in several that have clones of it. Any one message fits when it is alone.
#[derive(Clone)]
pub(crate) struct QueueLimit {
    free: Arc<Semaphore>,
    bytes: u32,
}

impl QueueLimit {
    pub(crate) fn new(bytes: u32) -> Self {
        Self { free: Semaphore::new(bytes as usize).into(), bytes }
    }

    /// Takes room for `message`, if there is any.
    pub(crate) fn try_acquire(&self, message: &Message) -> Option<OwnedSemaphorePermit> {
        self.free.clone().try_acquire_many_owned(self.size_of(message)).ok()
    }

    /// Waits for room for `message`.
    pub(crate) async fn acquire(&self, message: &Message) -> Option<OwnedSemaphorePermit> {
        self.free.clone().acquire_many_owned(self.size_of(message)).await.ok()
    }

    fn size_of(&self, message: &Message) -> u32 {
        u32::try_from(footprint(message.json())).unwrap_or(u32::MAX).min(self.bytes)
    }
}
