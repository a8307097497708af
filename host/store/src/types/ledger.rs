//! Budgets and tickets: small pieces of state that every gateway on a store must agree on exactly.

use jiff::{SignedDuration, Timestamp};
use wardpost_model::sha256_hex;

/// How long an issued redaction marker is remembered: longer than a conversation with an agent is kept and resumed.
const MARKER_LIFETIME: SignedDuration = SignedDuration::from_hours(90 * 24);

/// The key of one budget.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Counter {
    /// The configured name of the plugin that keeps it.
    pub plugin: String,
    /// The run that it belongs to; empty if it lasts for a window of time.
    pub run: String,
    /// The plugin's own name for it.
    pub name: String,
}

impl Counter {
    pub(crate) fn bytes(&self) -> usize {
        self.plugin.len() + self.run.len() + self.name.len()
    }
}

/// How much is asked of a budget, and how much it allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Allowance {
    pub(crate) amount: i64,
    pub(crate) limit: i64,
    /// The length of its window. None if it lasts as long as its run.
    pub(crate) seconds: Option<u32>,
}

/// An amount taken from a budget.
#[derive(Clone, Debug)]
pub struct Reservation {
    pub(crate) counter: Counter,
    pub(crate) amount: i64,
    /// The end of its window, which keeps a refund from touching a later one.
    pub(crate) ends: i64,
}

/// A change to a ticket: a token that is valid until it is taken or expires.
pub(crate) enum TicketChange {
    Issue {
        ticket: String,
        ends: Timestamp,
    },
    Take {
        ticket: String,
    },
    /// Makes a spent approval valid once more, for the call whose hash is `binding`.
    CarryApproval {
        approval: String,
        binding: String,
        ends: Timestamp,
    },
}

impl TicketChange {
    /// Remembers that an agent was given `marker` in place of hidden text.
    pub(crate) fn issue_marker(marker: &str, now: Timestamp) -> Self {
        Self::Issue { ticket: marker_ticket(marker), ends: now.checked_add(MARKER_LIFETIME).unwrap_or(now) }
    }

    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Issue { ticket, .. } | Self::Take { ticket } => ticket.len(),
            Self::CarryApproval { approval, binding, .. } => approval.len() + binding.len(),
        }
    }
}

/// The ticket of a redaction marker. It is a hash, because a plugin chooses its markers and may put anything in them.
pub(crate) fn marker_ticket(marker: &str) -> String {
    format!("marker/{}", sha256_hex(marker))
}
