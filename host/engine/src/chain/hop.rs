//! One hop of a delegation chain, from the issue of its token until its task is over.

use wardpost_policy::Policy;
use wardpost_store::{Error, Store};

use crate::authorize::Allowed;
use crate::chain::task::Task;
use crate::chain::token::{self, IssuedToken};
use crate::engine::Engine;

/// An allowed hop whose token is valid. Dropping it ends the hop, so a delegator that goes away leaves no valid token.
pub struct OpenHop {
    /// The id of its chain.
    pub chain_id: String,
    /// The token for its worker.
    pub token: String,
    store: Store,
    /// None once the hop has been closed or left open.
    ticket: Option<String>,
}

impl Engine {
    /// Issues the token for an allowed call of `delegate_to`, whose arguments are `task`.
    pub async fn open_hop(&self, policy: &Policy, allowed: &Allowed, task: &Task) -> Result<OpenHop, Error> {
        let IssuedToken { token, ticket } =
            token::issue(&self.store, allowed.call(), task, policy.config()).await?;
        let chain_id = allowed.call().chain_id.clone().unwrap_or_default();
        Ok(OpenHop { chain_id, token, store: self.store.clone(), ticket: Some(ticket) })
    }
}

impl OpenHop {
    /// Makes the token invalid, and waits until the store has that.
    pub async fn close(mut self) {
        // The ticket is kept meanwhile, so that the hop still ends if this wait is cancelled.
        if let Some(ticket) = self.ticket.clone() {
            end(self.store.clone(), ticket).await;
        }
        self.ticket = None;
    }

    /// Leaves the token valid until it expires, for a worker that goes on with its task.
    pub fn leave_open(&mut self) {
        self.ticket = None;
    }
}

impl Drop for OpenHop {
    fn drop(&mut self) {
        if let (Some(ticket), Ok(executor)) = (self.ticket.take(), tokio::runtime::Handle::try_current()) {
            executor.spawn(end(self.store.clone(), ticket));
        }
    }
}

async fn end(store: Store, ticket: String) {
    if let Err(error) = store.take_ticket(ticket).await {
        tracing::error!(
            "a chain token stays valid until it expires, because its end was not recorded: {error}"
        );
    }
}
