//! Credentials' metadata, and the changes that an operator can make to one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wardpost_model::credentials::Grant;

/// All that is known of a credential but its value.
#[derive(Clone, Debug, Serialize)]
pub struct CredentialMetadata {
    /// The name by which placeholders refer to it.
    pub id: String,
    /// 1 when first set, and one more with each rotation.
    pub version: i64,
    /// When it got its present value.
    pub set_at: Timestamp,
    /// When it stops being filled in.
    pub expires: Option<Timestamp>,
    /// When a call last needed it.
    pub last_used: Option<Timestamp>,
    /// Where agents may use it.
    pub grants: Vec<Grant>,
}

/// When a credential's new value stops being filled in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expiry {
    /// When the old value would have expired; never, if there was none.
    #[default]
    Unchanged,
    /// It never expires.
    Never,
    /// At this time.
    At(Timestamp),
}

impl Expiry {
    /// The time that it stands for, in a credential that expired at `old`.
    pub fn after(self, old: Option<Timestamp>) -> Option<Timestamp> {
        match self {
            Self::Unchanged => old,
            Self::Never => None,
            Self::At(time) => Some(time),
        }
    }
}

/// Makes a new value depend on whether the credential exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SetMode {
    /// Sets it only if it does not exist, so that no value is overwritten.
    Add,
    /// Sets it only if it exists, so that a revoked one does not come back.
    Rotate,
}

impl SetMode {
    pub(crate) fn allows(self, exists: bool) -> bool {
        exists == (self == Self::Rotate)
    }
}

/// What an operator does to a credential. It has no `Debug`, so that a value cannot reach a log.
pub enum CredentialChange {
    /// Gives it a value, keeping its grants and perhaps adding one.
    Set {
        /// The secret.
        value: String,
        /// When that stops being filled in.
        expires: Expiry,
        /// With none, it adds or rotates as needed.
        mode: Option<SetMode>,
        /// A grant to add.
        grant: Option<Grant>,
    },
    /// Adds a grant.
    Grant(Grant),
    /// Withdraws the grants of this agent.
    Withdraw(String),
    /// Forgets its value and its grants.
    Revoke,
}
