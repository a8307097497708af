//! Lets a call that an upstream answered with `input_required` be repeated once without paying or asking twice.
//!
//! The proof is in the store, single-use, for exactly that call and the upstream's `requestState`, so the
//! state itself passes untouched.

use jiff::{SignedDuration, Timestamp};
use wardpost_model::{Call, sha256_hex};
use wardpost_store::Store;

use super::fingerprint::fingerprint;
use super::{Permitted, approval_id};
use crate::Gateway;

/// A person may be filling in a form meanwhile.
const PATIENCE: SignedDuration = SignedDuration::from_mins(30);

fn ticket(call: &Call, state: &str) -> String {
    format!("retry/{}", fingerprint(call, Some(state)))
}

fn state_ticket(tool: &str, state: &str) -> String {
    format!("state/{}", sha256_hex(format!("{tool}\n{state}")))
}

fn deadline() -> Timestamp {
    Timestamp::now().checked_add(PATIENCE).unwrap_or_default()
}

/// If the store cannot say, the call pays again.
pub(super) async fn is_prepaid(store: &Store, call: &Call, state: &str) -> bool {
    store.take_ticket(ticket(call, state)).await.unwrap_or(false)
}

pub(super) async fn prepay(store: &Store, call: &Call, state: &str) {
    if let Err(error) = store.issue_ticket(ticket(call, state), deadline()).await {
        tracing::error!("a retry will count against its budget again: {error}");
    }
}

impl Gateway {
    /// Whether `tool` has lately handed out `state`. If so it is no leak to send it back, even if it is a token.
    pub(crate) async fn is_known_state(&self, tool: &str, state: &str) -> bool {
        self.shared.store.has_ticket(&state_ticket(tool, state)).await.unwrap_or(false)
    }
}

impl Permitted {
    /// The upstream wants this call again with more input, and `state`.
    pub(crate) async fn expect_retry(&self, state: &str) {
        let (store, call) = (&self.context.gateway.shared.store, self.call());
        if !state.is_empty()
            && let Err(error) = store.issue_ticket(state_ticket(&call.tool, state), deadline()).await
        {
            tracing::error!("a retry's requestState will be judged like an argument: {error}");
        }
        if self.paid {
            prepay(store, call, state).await;
        }
        if let Some(id) = approval_id(&self.decision)
            && let Err(error) =
                store.carry_approval(id.into(), fingerprint(call, Some(state)), deadline()).await
        {
            tracing::error!("a retry will need another approval: {error}");
        }
    }
}
