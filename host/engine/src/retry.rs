//! Lets a call that an upstream answered with `input_required` be repeated once without paying or asking twice.
//!
//! The proof is in the store, single-use, for exactly that call and the upstream's `requestState`, so the
//! state itself passes untouched.

use jiff::{SignedDuration, Timestamp};
use wardpost_model::{Call, ToolName, sha256_hex};
use wardpost_store::Store;

use crate::engine::Engine;
use crate::fingerprint::fingerprint;

/// A person may be filling in a form meanwhile.
const TICKET_LIFETIME: SignedDuration = SignedDuration::from_mins(30);

fn ticket(call: &Call, state: &str) -> String {
    format!("retry/{}", fingerprint(call, Some(state)))
}

fn state_ticket(tool: &str, state: &str) -> String {
    format!("state/{}", sha256_hex(format!("{tool}\n{state}")))
}

fn deadline() -> Timestamp {
    Timestamp::now().checked_add(TICKET_LIFETIME).unwrap_or_default()
}

/// If the store cannot say, the call pays again.
pub(crate) async fn is_prepaid(store: &Store, call: &Call, state: &str) -> bool {
    store.take_ticket(ticket(call, state)).await.unwrap_or(false)
}

pub(crate) async fn prepay(store: &Store, call: &Call, state: &str) {
    if let Err(error) = store.issue_ticket(ticket(call, state), deadline()).await {
        tracing::error!("a retry will count against its budget again: {error}");
    }
}

impl Engine {
    /// Whether `tool` has lately handed out `state`. If so it is no leak to send it back, even if it is a token.
    pub async fn is_known_state(&self, tool: &ToolName, state: &str) -> bool {
        self.store.has_ticket(&state_ticket(tool, state)).await.unwrap_or(false)
    }
}

/// Lets `call` be made again with `state`, on the budgets that it paid and the `approval` that it spent.
pub(crate) async fn expect(store: &Store, call: &Call, state: &str, is_paid: bool, approval: Option<&str>) {
    if !state.is_empty()
        && let Err(error) = store.issue_ticket(state_ticket(&call.tool, state), deadline()).await
    {
        tracing::error!("a retry's requestState will be judged like an argument: {error}");
    }
    if is_paid {
        prepay(store, call, state).await;
    }
    if let Some(id) = approval
        && let Err(error) = store.carry_approval(id.into(), fingerprint(call, Some(state)), deadline()).await
    {
        tracing::error!("a retry will need another approval: {error}");
    }
}
