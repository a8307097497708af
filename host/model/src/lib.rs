//! Wardpost's calls, decisions and configuration: types, and no I/O.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod alarm;
mod answer;
mod call;
pub mod config;
pub mod credentials;
mod decision;
mod digest;
pub mod json;
pub mod logistics;
mod payload;
mod planned;
mod principal;
mod printable;
mod record;
mod text;
mod tool_name;

pub use alarm::{Alarm, Alarms, Allowable, CallHashes, MAX_ALARMS, RaisedAlarm};
pub use answer::{Action, Finding, Grounds, Remedy, Severity, ThreatMatch, Verdict};
pub use call::{Call, Hop, Operation, OperationHint, OperationSource, Origin, Run, SentAs};
pub use decision::{Alert, Decision, Hold, Outcome, reason};
pub use digest::{HashedFile, sha256_hex};
pub use payload::{Leaf, Payload, Pointer, PointerBuffer, Reading, Redaction};
pub use planned::{PlanCounts, Planned, PlannedDepot, PlannedIncident, PlannedItem, PlannedStop};
pub use principal::{PERSON_PREFIX, Person, Principal};
pub use printable::{abridged, inert_cell, printable, visible};
pub use record::{
    Admin, Alteration, AuditRecord, BudgetTrace, Event, FindingRecord, Judged, PluginAnswer, PluginTrace,
    RECORD_VERSION, RecordHeader, Reload,
};
pub use text::{cut, is_label, text_in_base64};
pub use tool_name::{DELEGATE_TO, HOOK_UPSTREAM, ToolName};

/// The most labels that a run may have. Every call reads and records them all. A call or result that would add more is
/// denied, since dropping a label could stop a rule from applying.
pub const MAX_RUN_LABELS: usize = 256;

/// How every replacement starts, so that one which an agent tries to write back can be recognised.
pub const REDACTION_MARKER: &str = "[REDACTED";
