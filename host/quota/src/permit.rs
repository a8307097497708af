//! The part of a quota that one request or message holds.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::sync::OwnedSemaphorePermit;
use wardpost_model::json::Json;

use crate::quota::{LARGE_BYTES, Overloaded, Quota, SLOT_BYTES, footprint};

/// A part of an agent's quota, which is released when this is dropped. It only grows.
pub struct Permit {
    quota: Quota,
    slots: usize,
    /// The size of its message, or 0 if that is not large.
    bytes: usize,
    overdraft: Option<OwnedSemaphorePermit>,
}

impl Quota {
    /// An empty permit, for one message.
    pub fn permit(&self) -> Permit {
        Permit { quota: self.clone(), slots: 0, bytes: 0, overdraft: None }
    }

    /// Takes the slot of one request.
    pub fn admit(&self) -> Result<Permit, Overloaded> {
        let mut permit = self.permit();
        permit.add_slots(1);
        self.check_slots(0).map(|()| permit)
    }
}

impl Permit {
    /// Grows to hold a request of `bytes`, unless that does not fit. A small one always fits, so that a cancellation
    /// gets in, and so does the largest when it is alone.
    pub fn try_grow(&mut self, bytes: usize) -> Result<(), Overloaded> {
        if bytes < LARGE_BYTES || bytes <= self.bytes {
            return Ok(());
        }
        let more = self.slots_for(bytes);
        if more > 0 {
            self.quota.check_slots(more)?;
        }
        self.quota.check_bytes(self.bytes, bytes)?;
        self.grow(bytes);
        Ok(())
    }

    /// Grows to hold a reply of `bytes`, once the quota has room for it or no other reply is past the limit.
    pub async fn reserve(&mut self, bytes: usize) {
        if bytes >= LARGE_BYTES {
            if self.overdraft.is_none() && !self.has_room_for(bytes) {
                Box::pin(self.wait_for_room(bytes)).await;
            }
            self.grow(bytes);
        }
    }

    /// Grows to hold `bytes` that are in memory already. If that passes the limit, the agent's next request is refused.
    pub fn grow(&mut self, bytes: usize) {
        if bytes >= LARGE_BYTES && bytes > self.bytes {
            self.add_slots(self.slots_for(bytes));
            let more = bytes - std::mem::replace(&mut self.bytes, bytes);
            self.quota.usage.bytes.fetch_add(more, Ordering::SeqCst);
            self.quota.usage.total_bytes.fetch_add(more, Ordering::SeqCst);
        }
    }

    /// Grows to the footprint of `json`, and stays with it until the last of its clones, edits and buffers is dropped.
    /// A message that is small, or has a permit already, needs none.
    pub fn attach_to(mut self, json: &Json) {
        if json.as_str().len() >= LARGE_BYTES && json.guard().is_none() {
            self.grow(footprint(json));
            json.attach(Arc::new(self));
        }
    }

    /// The same for a request, unless its footprint does not fit.
    pub fn try_attach_to(mut self, json: &Json) -> Result<(), Overloaded> {
        if json.as_str().len() >= LARGE_BYTES {
            self.try_grow(footprint(json))?;
            self.attach_to(json);
        }
        Ok(())
    }

    fn has_room_for(&self, bytes: usize) -> bool {
        self.quota.check_slots(self.slots_for(bytes)).and(self.quota.check_bytes(self.bytes, bytes)).is_ok()
    }

    async fn wait_for_room(&mut self, bytes: usize) {
        let usage = self.quota.usage.clone();
        let room = async {
            loop {
                let released = usage.released.notified();
                if self.has_room_for(bytes) {
                    return;
                }
                released.await;
            }
        };
        self.overdraft = tokio::select! {
            biased;
            () = room => None,
            overdraft = usage.overdraft.clone().acquire_owned() => overdraft.ok(),
        };
    }

    /// How many more slots it needs for `bytes`. One is always left for the request itself.
    fn slots_for(&self, bytes: usize) -> usize {
        (bytes / SLOT_BYTES).min(self.quota.limit.saturating_sub(1)).saturating_sub(self.slots)
    }

    fn add_slots(&mut self, more: usize) {
        self.slots += more;
        self.quota.usage.slots.fetch_add(more, Ordering::SeqCst);
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let usage = &self.quota.usage;
        if self.slots > 0 {
            usage.slots.fetch_sub(self.slots, Ordering::SeqCst);
        }
        if self.bytes > 0 {
            usage.bytes.fetch_sub(self.bytes, Ordering::SeqCst);
            usage.total_bytes.fetch_sub(self.bytes, Ordering::SeqCst);
        }
        // Replies wait only while one is past the limit.
        if usage.overdraft.available_permits() == 0 {
            usage.released.notify_waiters();
        }
    }
}
