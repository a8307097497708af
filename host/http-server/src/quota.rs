//! Bounds what each agent has in flight over HTTP, so that overload is refused and never queued.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use http::StatusCode;
use parking_lot::RwLock;
use wardpost_model::Principal;

use crate::access::Authenticated;
use crate::error::HttpError;

/// A body counts as one more request for each this many bytes, so that the limit bounds memory too.
pub(crate) const BYTES_PER_REQUEST: usize = 512 << 10;

/// The quota of each agent that has made a request.
#[derive(Default)]
pub struct Quotas(RwLock<HashMap<Principal, Arc<Quota>>>);

struct Quota {
    agent: Principal,
    taken: AtomicUsize,
}

/// A part of an agent's quota, which is taken until this is dropped.
pub struct Permit {
    quota: Arc<Quota>,
    most: usize,
    size: usize,
    /// How much of `size` is for a body.
    for_body: usize,
}

impl Quotas {
    /// An empty permit on the caller's quota.
    pub fn permit(&self, Authenticated { caller, generation }: &Authenticated) -> Permit {
        let agent = &caller.principal;
        let known = self.0.read().get(agent).cloned();
        let new = || Arc::new(Quota { agent: agent.clone(), taken: AtomicUsize::new(0) });
        let quota = known.unwrap_or_else(|| self.0.write().entry(agent.clone()).or_insert_with(new).clone());
        Permit { quota, most: generation.config().requests_per_agent, size: 0, for_body: 0 }
    }
}

impl Permit {
    /// An empty permit on the same quota.
    pub fn another(&self) -> Self {
        Self { quota: Arc::clone(&self.quota), most: self.most, size: 0, for_body: 0 }
    }

    /// Counts one more request against the quota, and fails if that is used up.
    pub fn admit(&mut self) -> Result<(), HttpError> {
        self.grow(1)
    }

    /// Grows to hold a body of `bytes`, also if that is refused. A small one takes nothing, so that a cancellation
    /// always gets in, and the largest fits when it is alone.
    pub(crate) fn fit(&mut self, bytes: usize) -> Result<(), HttpError> {
        let more = (bytes / BYTES_PER_REQUEST).min(self.most - 1).saturating_sub(self.for_body);
        self.for_body += more;
        if more == 0 { Ok(()) } else { self.grow(more) }
    }

    fn grow(&mut self, more: usize) -> Result<(), HttpError> {
        let (Quota { agent, taken }, most) = (&*self.quota, self.most);
        self.size += more;
        if taken.fetch_add(more, Ordering::Relaxed) + more <= most {
            return Ok(());
        }
        let cause = format!(
            "agent `{agent}` has as much in flight as limits.requests_per_agent ({most}) allows; nothing was done, \
             so try again shortly"
        );
        Err(HttpError(StatusCode::TOO_MANY_REQUESTS, cause))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.quota.taken.fetch_sub(self.size, Ordering::Relaxed);
    }
}
