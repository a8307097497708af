//! The records of the audit log. This is a stored format: fields may be added, never changed.

use std::fmt;

use jiff::Timestamp;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::{
    Allowable, Decision, Operation, OperationHint, OperationSource, Origin, Person, Planned, Remedy, SentAs,
    Severity,
};

/// The `version` of the records that this release writes.
pub const RECORD_VERSION: u32 = 1;

/// One record of the audit log: an event, with its place in one gateway's hash chain.
///
/// It reads back from the JSON that is stored. Members that a later release has added are ignored.
#[derive(Debug, Serialize)]
pub struct AuditRecord {
    /// [`RECORD_VERSION`] of the release that wrote it.
    pub version: u32,
    /// When it was recorded.
    pub time: Timestamp,
    /// The process that recorded it.
    pub gateway: String,
    /// Its number in that process's chain, from 1.
    pub seq: u64,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

/// What can still be read of a record that is no [`AuditRecord`] to this release, such as one of a later kind.
#[derive(Debug, Deserialize)]
pub struct RecordHeader {
    /// When it was recorded.
    pub time: Timestamp,
    /// Its `kind`.
    pub kind: String,
}

// A derived implementation would buffer the event to find its `kind`, and that buffer cannot hold raw arguments.
impl<'de> Deserialize<'de> for AuditRecord {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(RecordVisitor)
    }
}

/// Reads a record in one pass. As it is stored, `kind` comes after the record's own members and before its event's.
struct RecordVisitor;

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Member {
    Version,
    Time,
    Gateway,
    Seq,
    Kind,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Call,
    Result,
    Reload,
    Admin,
    Plan,
}

impl<'de> Visitor<'de> for RecordVisitor {
    type Value = AuditRecord;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an audit record")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<AuditRecord, A::Error> {
        let missing = <A::Error as de::Error>::missing_field;
        let (mut version, mut time, mut gateway, mut seq) = (None, None, None, None);
        let kind = loop {
            match map.next_key()?.ok_or_else(|| missing("kind"))? {
                Member::Version => version = Some(map.next_value()?),
                Member::Time => time = Some(map.next_value()?),
                Member::Gateway => gateway = Some(map.next_value()?),
                Member::Seq => seq = Some(map.next_value()?),
                Member::Kind => break map.next_value()?,
                Member::Other => _ = map.next_value::<IgnoredAny>()?,
            }
        };
        let rest = MapAccessDeserializer::new(map);
        Ok(AuditRecord {
            version: version.ok_or_else(|| missing("version"))?,
            time: time.ok_or_else(|| missing("time"))?,
            gateway: gateway.ok_or_else(|| missing("gateway"))?,
            seq: seq.ok_or_else(|| missing("seq"))?,
            event: match kind {
                Kind::Call => Event::Call(Deserialize::deserialize(rest)?),
                Kind::Result => Event::Result(Deserialize::deserialize(rest)?),
                Kind::Reload => Event::Reload(Deserialize::deserialize(rest)?),
                Kind::Admin => Event::Admin(Deserialize::deserialize(rest)?),
                Kind::Plan => Event::Plan(Deserialize::deserialize(rest)?),
            },
        })
    }
}

/// What a record says happened.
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
#[derive(Debug, Serialize, Deserialize)]
pub struct Judged {
    /// What was decided.
    #[serde(flatten)]
    pub decision: Decision,
    /// Ties a result to its call.
    pub call_id: Uuid,
    /// Who called.
    pub agent: String,
    /// The person who called, or who handed the work down, if it was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub person: Option<Person>,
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
    /// What a hook's client called the tool, unless that client is Claude Code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_as: Option<Box<SentAs>>,
    /// Which text was judged.
    pub origin: Origin,
    /// The arguments; with long values shortened if they were cut; null if they were withheld.
    pub arguments: Option<Box<RawValue>>,
    /// Why `arguments` is not what the agent sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments_altered: Option<Alteration>,
    /// The hash of what the agent sent, if that was cut or withheld.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments_sha256: Option<String>,
    /// The run's id.
    pub run: String,
    /// The run's labels when it was judged.
    pub labels: Vec<String>,
    /// The labels that this decision added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels_added: Vec<String>,
    /// The delegation chain, if there is one.
    pub chain_id: Option<String>,
    /// The agents that handed the work down to the caller, first to last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delegated_by: Vec<String>,
    /// What guards found.
    pub findings: Vec<FindingRecord>,
    /// How many more they found than a record holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings_omitted: Option<usize>,
    /// Set if a person can let through what was denied, held or redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowable: Option<Allowable>,
    /// Identifies the configuration and plugins that judged.
    pub generation_sha256: String,
    /// Each plugin that ran, in order.
    pub plugins: Vec<PluginTrace>,
}

/// Why recorded arguments differ from those that the agent sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Alteration {
    /// Secrets in them were replaced.
    Masked,
    /// Long values were shortened.
    Cut,
    /// They were left out, because it is not known where their secrets are.
    Withheld,
}

impl Alteration {
    /// The name used in records.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Masked => "masked",
            Self::Cut => "cut",
            Self::Withheld => "withheld",
        }
    }
}

/// The strictest thing that a plugin asked for about one call or text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PluginAnswer {
    /// It had no objection.
    Allow,
    /// It raised an alert.
    Alert,
    /// It had text replaced.
    Redact,
    /// It asked for a person's approval.
    Hold,
    /// It denied.
    Deny,
    /// It gave no usable answer.
    Failed,
}

impl PluginAnswer {
    /// The name used in records.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Alert => "alert",
            Self::Redact => "redact",
            Self::Hold => "hold",
            Self::Deny => "deny",
            Self::Failed => "failed",
        }
    }
}

impl From<Remedy> for PluginAnswer {
    fn from(remedy: Remedy) -> Self {
        match remedy {
            Remedy::Alert => Self::Alert,
            Remedy::Redact => Self::Redact,
            Remedy::Hold => Self::Hold,
            Remedy::Deny => Self::Deny,
        }
    }
}

/// One span that a guard found.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PluginTrace {
    /// Its configured name.
    pub name: String,
    /// The strictest thing that it asked for.
    pub answer: PluginAnswer,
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
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shadow: bool,
    /// Set if it runs in shadow mode, and its answer is at odds with those that counted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disagrees: bool,
    /// Each reservation that it made, unless it runs in shadow mode.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reload {
    /// Whether the new generation took over.
    pub accepted: bool,
    /// The generation that serves after the attempt.
    pub generation: u64,
    /// That generation's hash.
    pub generation_sha256: String,
    /// Set if the new one came from a rollback and not from the files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rollback: bool,
    /// Why the new one was refused.
    pub error: Option<String>,
}

/// Something that an operator did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Admin {
    /// The command, such as `rollback`.
    pub action: String,
    /// Who ran it, as their environment names them.
    pub by: Option<String>,
    /// What it was done to.
    pub detail: serde_json::Value,
}
