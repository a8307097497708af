//! The gateway's answer about one call or result.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

/// The reasons that the host gives itself. Plugins bring their own.
pub mod reason {
    /// None of the agent's grants covers the call.
    pub const NOT_GRANTED: &str = "not_granted";
    /// The agent may call only under a chain, and showed no token.
    pub const CHAIN_REQUIRED: &str = "chain_required";
    /// The token is altered, expired, over or another agent's.
    pub const CHAIN_INVALID: &str = "chain_invalid";
    /// The task cannot go to that agent.
    pub const UNAUTHORIZED_DELEGATE: &str = "unauthorized_delegate";
    /// The call waits for a person.
    pub const APPROVAL_PENDING: &str = "approval_pending";
    /// A person refused it.
    pub const APPROVAL_DENIED: &str = "approval_denied";
    /// The agent has too many calls waiting for a person.
    pub const RATE_LIMITED: &str = "rate_limited";
    /// An argument names one of Wardpost's own files.
    pub const PROTECTED_PATH: &str = "protected_path";
    /// The call would lose or show text that Wardpost hides.
    pub const REDACTED_CONTENT: &str = "redacted_content";
    /// A credential that the call needs is unknown, ungranted or expired.
    pub const CREDENTIAL_UNRESOLVABLE: &str = "credential_unresolvable";
    /// The agent, or one that it acts for, is suspended.
    pub const AGENT_SUSPENDED: &str = "agent_suspended";
    /// An enforcing plugin gave no usable answer.
    pub const PLUGIN_FAILURE: &str = "plugin_failure";
    /// The decision could not be recorded.
    pub const AUDIT_UNAVAILABLE: &str = "audit_unavailable";
    /// A pinned tool is not as it was pinned.
    pub const TOOL_CHANGED: &str = "tool_changed";
    /// The message is past a limit of size or nesting.
    pub const TOO_LARGE: &str = "too_large";
}

/// Whether a call or result goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It goes on, perhaps redacted or with alerts.
    Allow,
    /// It waits for a person.
    Hold,
    /// It stops here.
    Deny,
}

impl Outcome {
    /// The name used in decisions and records.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Hold => "hold",
            Self::Deny => "deny",
        }
    }
}

/// A decision as agents and the audit log get it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    /// Finds this decision in the audit log.
    pub id: Uuid,
    /// What happens.
    pub verdict: Outcome,
    /// Why, for programs. None on allow.
    pub reason: Option<String>,
    /// Why, in a sentence that a model can act on. None on allow.
    pub message: Option<String>,
    /// The plugin that decided. None if the host did, or if nothing objected.
    pub plugin: Option<String>,
    /// That plugin's rule.
    pub rule: Option<String>,
    /// The generation that judged.
    pub generation: u64,
    /// Facts that belong to the reason.
    pub detail: Map<String, Value>,
    /// What was noticed without stopping it, redactions included.
    pub alerts: Vec<Alert>,
}

/// Something that a plugin noticed and let pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    /// The plugin's configured name.
    pub plugin: String,
    /// Its rule.
    pub rule: Option<String>,
    /// A code for programs.
    pub reason: String,
    /// A sentence for people.
    pub message: Option<String>,
    /// Facts that belong to the reason.
    pub detail: Map<String, Value>,
}

/// One plugin's reason to hold a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hold {
    /// The plugin's configured name.
    pub plugin: String,
    /// Its rule.
    pub rule: Option<String>,
    /// A sentence for people.
    pub message: Option<String>,
}

impl Hold {
    /// Whether one of `holds` is by the same plugin and rule.
    pub fn is_among(&self, holds: &[Self]) -> bool {
        holds.iter().any(|other| other.plugin == self.plugin && other.rule == self.rule)
    }
}
