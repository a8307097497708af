//! Lets a call that an upstream answered with `input_required` be repeated once without paying twice.
//!
//! The proof is a single-use ticket in the store for exactly that call and the upstream's `requestState`, so the
//! state itself passes untouched.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use wardpost_model::{Call, sha256_hex};
use wardpost_store::Store;

use super::Permitted;

/// A person may be filling in a form meanwhile.
const PATIENCE: SignedDuration = SignedDuration::from_mins(30);

/// A client parses and writes the arguments again, so their spelling and order may differ.
fn ticket(call: &Call, state: &str) -> String {
    let raw = call.arguments.root().raw();
    let mut arguments = serde_json::from_str(raw).unwrap_or_else(|_| Value::from(raw));
    // For a prompt or a resource, the arguments are all of the params.
    if let Some(params) =
        arguments.as_object_mut().filter(|_| call.operation_from == wardpost_model::OperationSource::Method)
    {
        params.retain(|key, _| !["requestState", "inputResponses", "_meta"].contains(&key.as_str()));
    }
    arguments.sort_all_objects();
    format!("retry/{}", sha256_hex(json!([call.run.id, call.agent, call.tool, arguments, state]).to_string()))
}

/// If the store cannot say, the call pays again.
pub(super) async fn is_prepaid(store: &Store, call: &Call, state: &str) -> bool {
    store.take_ticket(ticket(call, state)).await.unwrap_or(false)
}

impl Permitted {
    /// The upstream wants this call again with more input, and `state`.
    pub(crate) async fn expect_retry(&self, state: &str) {
        let ends = Timestamp::now().checked_add(PATIENCE).unwrap_or_default();
        if self.paid
            && let Err(error) =
                self.context.gateway.shared.store.issue_ticket(ticket(self.call(), state), ends).await
        {
            tracing::error!("a retry will count against its budget again: {error}");
        }
    }
}
