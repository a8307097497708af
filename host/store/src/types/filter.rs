//! The conditions by which the audit log is listed.

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::config::ToolGlob;

/// Which records to list: those that meet every condition given.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// The record's `agent`.
    pub agent: Option<String>,
    /// The id, `sub` or name of its `person`.
    pub person: Option<String>,
    /// Matches its `tool`.
    pub tool: Option<ToolGlob>,
    /// Its `kind`.
    pub kind: Option<String>,
    /// Its `verdict`.
    pub verdict: Option<String>,
    /// Its `reason`.
    pub reason: Option<String>,
    /// Its `plugin`.
    pub plugin: Option<String>,
    /// Its `call_id`.
    pub call: Option<Uuid>,
    /// Only those in which a plugin in shadow mode disagreed.
    pub disagreed: bool,
    /// Recorded at or after this.
    pub since: Option<Timestamp>,
    /// Recorded before this.
    pub until: Option<Timestamp>,
    /// Only this many, the newest of those that match.
    pub last: Option<usize>,
}
