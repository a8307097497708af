//! What the audit log holds. This is a stored format: fields may be added, never changed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::{Decision, Operation, OperationHint, OperationSource, Origin, Planned, Remedy, Severity};

/// The `version` of the records that this release writes.
pub const RECORD_VERSION: u32 = 1;

/// An event with its place in one gateway's chain.
#[derive(Debug, Serialize)]
pub struct Record<'a> {
    /// [`RECORD_VERSION`].
    pub version: u32,
    /// When it was recorded.
    pub time: Timestamp,
    /// The process that recorded it.
    pub gateway: &'a str,
    /// Its number in that process's chain, from 1.
    pub seq: u64,
    /// What happened.
    #[serde(flatten)]
    pub event: &'a Event,
}

/// Something worth recording.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Event {
    /// The decision on a call.
    Call(Box<Judged>),
    /// The decision on a result, or on other text from an upstream in which something was found.
    Result(Box<Judged>),
    /// A generation was loaded or refused.
    Reload(Reload),
    /// An operator changed something.
    Admin(Admin),
    /// A dispatch plan was made.
    Plan(Box<Planned>),
}

impl Event {
    /// The `kind` of its record.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Call(_) => "call",
            Self::Result(_) => "result",
            Self::Reload(_) => "reload",
            Self::Admin(_) => "admin",
            Self::Plan(_) => "plan",
        }
    }

    /// The decision, if it is one on a call or a result.
    pub fn judged(&self) -> Option<&Judged> {
        match self {
            Self::Call(judged) | Self::Result(judged) => Some(judged),
            Self::Reload(_) | Self::Admin(_) | Self::Plan(_) => None,
        }
    }
}

/// A decision and all that led to it.
#[derive(Debug, Serialize)]
pub struct Judged {
    /// What was decided.
    #[serde(flatten)]
    pub decision: Decision,
    /// Ties a result to its call.
    pub call_id: Uuid,
    /// Who called.
    pub agent: String,
    /// What they called.
    pub tool: String,
    /// What that does.
    pub operation: Operation,
    /// Who said so.
    pub operation_from: OperationSource,
    /// What its server or the caller said, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation_hint: Option<OperationHint>,
    /// The folder that the call was made from, if the caller said so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub working_folder: Option<String>,
    /// Which text was judged.
    pub origin: Origin,
    /// The arguments; with long values shortened if they were cut; null if they were withheld.
    pub arguments: Option<Box<RawValue>>,
    /// Why `arguments` is not what the agent sent: `masked`, `cut` or `withheld`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments_altered: Option<&'static str>,
    /// The hash of what the agent sent, if that was cut or withheld.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments_sha256: Option<String>,
    /// The run's id.
    pub run: String,
    /// The run's labels when it was judged.
    pub labels: Vec<String>,
    /// The labels that this decision added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels_added: Vec<String>,
    /// The delegation chain, if there is one.
    pub chain_id: Option<String>,
    /// The agents that handed the work down to the caller, first to last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub delegated_by: Vec<String>,
    /// What guards found.
    pub findings: Vec<FindingRecord>,
    /// How many more they found than a record holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings_omitted: Option<usize>,
    /// Identifies the configuration and plugins that judged.
    pub generation_sha256: String,
    /// Each plugin that ran, in order.
    pub plugins: Vec<PluginTrace>,
}

/// One span that a guard found.
#[derive(Clone, Debug, Serialize)]
pub struct FindingRecord {
    /// The guard's configured name.
    pub plugin: String,
    /// Its rule.
    pub rule: Option<String>,
    /// How serious it is.
    pub severity: Severity,
    /// What the guard asked for.
    pub action: Remedy,
    /// Set if the guard runs in shadow mode, so that nothing came of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shadow: bool,
    /// The string that it is in, as a JSON Pointer.
    pub field: String,
    /// Its first UTF-8 byte in that string.
    pub start: usize,
    /// One past its last.
    pub end: usize,
    /// The start of the quarantined text. None if it is or may hold a secret.
    pub fragment: Option<String>,
    /// The hash of that whole string. None if it is or may hold a secret.
    pub payload_sha256: Option<String>,
}

/// One plugin's answer.
#[derive(Clone, Debug, Serialize)]
pub struct PluginTrace {
    /// Its configured name.
    pub name: String,
    /// The strictest thing that it asked for: `allow`, `alert`, `redact`, `hold` or `deny`; or `failed`.
    pub answer: &'static str,
    /// The reason that it gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The rule that it named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Set if it runs in shadow mode, so that its answer changed nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shadow: bool,
    /// Set if it runs in shadow mode, and its answer is at odds with those that counted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disagrees: bool,
    /// Each reservation that it made, unless it runs in shadow mode.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub budgets: Vec<BudgetTrace>,
    /// How long it took.
    pub micros: u64,
}

/// How one reservation was answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BudgetTrace {
    /// Identifies the budget, with its limit and window.
    pub id: String,
    /// Whether there was room in it.
    pub granted: bool,
}

/// An attempt to change a gateway's generation.
#[derive(Clone, Debug, Serialize)]
pub struct Reload {
    /// Whether the new generation took over.
    pub accepted: bool,
    /// The generation that serves after the attempt.
    pub generation: u64,
    /// That generation's hash.
    pub generation_sha256: String,
    /// Set if the new one came from a rollback and not from the files.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rollback: bool,
    /// Why the new one was refused.
    pub error: Option<String>,
}

/// Something that an operator did.
#[derive(Clone, Debug, Serialize)]
pub struct Admin {
    /// The command, such as `rollback`.
    pub action: &'static str,
    /// Who ran it, as their environment names them.
    pub by: Option<String>,
    /// What it was done to.
    pub detail: serde_json::Value,
}
