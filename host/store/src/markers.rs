//! The markers that agents have been given in place of hidden text, to tell them from text that looks like one.

use jiff::{SignedDuration, Timestamp};
use wardpost_model::sha256_hex;

use crate::ledger::Change;
use crate::{Result, Store};

/// Longer than a conversation with an agent is kept and resumed.
const REMEMBERED: SignedDuration = SignedDuration::from_hours(90 * 24);

/// A hash, because a plugin chooses its markers and may put anything in them.
fn ticket(marker: &str) -> String {
    format!("marker/{}", sha256_hex(marker))
}

pub(crate) fn issue(marker: &str, now: Timestamp) -> Change {
    Change::Issue { ticket: ticket(marker), ends: now.checked_add(REMEMBERED).unwrap_or(now) }
}

impl Store {
    /// Whether any agent has lately been given `marker`.
    pub async fn is_issued_marker(&self, marker: &str) -> Result<bool> {
        self.has_ticket(&ticket(marker)).await
    }
}
