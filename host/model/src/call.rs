//! A call as plugins and the audit log know it.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Payload, Principal, ToolName};

/// What a tool does to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    /// Changes nothing.
    Read,
    /// Creates or changes something. Assumed of a tool that nobody has described.
    Write,
    /// Removes something.
    Delete,
    /// Runs a program.
    Execute,
}

impl Operation {
    /// Every operation.
    pub const ALL: [Self; 4] = [Self::Read, Self::Write, Self::Delete, Self::Execute];

    /// The name used in configurations and records.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Delete => "delete",
            Self::Execute => "execute",
        }
    }
}

/// Who said what a tool does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OperationSource {
    /// The upstream's `operations`.
    Configuration,
    /// The upstream's own read-only hint.
    Annotation,
    /// The agent, in asking for a decision.
    Caller,
    /// It is not a tool but a method that only reads.
    Method,
    /// Nobody.
    Default,
}

impl OperationSource {
    /// Whether the operation is only the default one.
    pub fn is_assumed(self) -> bool {
        self == Self::Default
    }
}

/// What a server or a caller said of a tool, whether or not the configuration took its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OperationHint {
    /// The server marks it as read-only.
    ReadOnly,
    /// The server does not.
    NotReadOnly,
    /// The agent runs the tool by itself, and named no operation.
    Unstated,
    /// The agent runs the tool by itself, and named this one.
    #[serde(untagged)]
    Claimed(Operation),
}

/// Where judged text comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// What the agent sends.
    Arguments,
    /// What the tool answers, errors included.
    Result,
    /// What a server says about itself and its tools, prompts and resources.
    Description,
    /// What a server sends unasked: sampling, elicitation and notifications.
    Request,
}

impl Origin {
    /// The name given to guards.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Arguments => "arguments",
            Self::Result => "result",
            Self::Description => "description",
            Self::Request => "request",
        }
    }
}

/// The stretch of an agent's work that labels and budgets attach to, as it stood when it was read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// Unique among all runs on a store.
    pub id: String,
    /// Sorted, without repeats.
    pub labels: Vec<String>,
}

/// One agent of a delegation chain, with its rights.
#[derive(Clone, Debug)]
pub struct Hop {
    /// The agent's id.
    pub agent: String,
    /// Its own grants and those of its groups, as configured.
    pub may_call: Vec<String>,
    /// What it may have others do.
    pub may_delegate: Vec<String>,
    /// Whether `may_call` covers the call being judged, and no `may_not_call` excludes it.
    pub can_call: bool,
    /// The same for `may_delegate`.
    pub can_delegate: bool,
}

/// One call by an authenticated agent.
#[derive(Clone, Debug)]
pub struct Call {
    /// Also the id of the decision on it.
    pub id: Uuid,
    /// When it arrived.
    pub time: Timestamp,
    /// Who calls.
    pub principal: Principal,
    /// The first of its chain, for whom the work is done. No other can be a person.
    pub originator: Principal,
    /// The configured groups that the caller belongs to.
    pub groups: Vec<String>,
    /// What is called.
    pub tool: ToolName,
    /// What the tool does.
    pub operation: Operation,
    /// Who said so.
    pub operation_from: OperationSource,
    /// What its server or the caller said. None if the server was not asked.
    pub operation_hint: Option<OperationHint>,
    /// The absolute folder that relative paths start from, if the caller said so.
    pub working_folder: Option<String>,
    /// What the tool is given.
    pub arguments: Arc<Payload>,
    /// The run that it belongs to.
    pub run: Run,
    /// Who handed the work down, ending with the caller.
    pub chain: Vec<Hop>,
    /// Shared by every hop and call that descends from one first delegation, which gets a new one.
    pub chain_id: Option<String>,
}
