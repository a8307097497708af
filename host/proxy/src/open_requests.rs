//! The requests that servers have made of a client, and that it has yet to answer.

use std::collections::VecDeque;
use std::sync::Weak;

use wardpost_mcp::{Connection, id_key};
use wardpost_policy::Target;

/// A person or model answers each of these, so many more are never open at once. The oldest gives way.
const MAX_OPEN: usize = 256;

/// A server's request that the client has not answered.
pub(crate) struct OpenRequest {
    /// Weak, so that an unanswered question keeps no process alive.
    pub(crate) connection: Weak<Connection>,
    pub(crate) server_id: String,
    pub(crate) client_id: String,
    /// What the request was judged as, and its answer will be.
    pub(crate) target: Target,
}

/// One client's open requests, oldest first.
#[derive(Default)]
pub(crate) struct OpenRequests {
    open: VecDeque<OpenRequest>,
    /// How many there have been.
    count: u64,
}

impl OpenRequests {
    /// An id that no earlier request to this client has had.
    pub(crate) fn next_id(&mut self) -> String {
        self.count += 1;
        self.count.to_string()
    }

    pub(crate) fn add(&mut self, request: OpenRequest) {
        if self.open.len() >= MAX_OPEN {
            self.open.pop_front();
        }
        self.open.push_back(request);
    }

    /// Removes the latest one that is wanted.
    pub(crate) fn take(&mut self, is_wanted: impl Fn(&OpenRequest) -> bool) -> Option<OpenRequest> {
        self.open.remove(self.open.iter().rposition(is_wanted)?)
    }

    /// Whether the client was sent one with this id.
    pub(crate) fn has(&self, client_id: &str) -> bool {
        self.open.iter().any(|request| id_key(&request.client_id) == id_key(client_id))
    }
}
