//! What an administrative command acts on: the store that a configuration names, or a gateway at an address.
//!
//! Each method runs one operation here, or asks the gateway to run the same one, and returns the same type either way. So
//! a command's own code has one version.

mod flags;
mod listing;
mod remote;

use std::fmt;

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use uuid::Uuid;
use wardpost_model::Judged;
use wardpost_operations::{AllowedDecision, Operator, find_approval, tool_change_id};
use wardpost_store::{Approval, ApprovalState, Exception, ToolChange};

pub(crate) use flags::{Place, TargetFlags};
pub(crate) use listing::Listing;
use remote::{Remote, parse, segment};

use crate::failure::Failure;

/// An open store, or a client of a gateway's admin API.
pub(crate) enum Target {
    Local(Operator),
    Remote(Box<Remote>),
}

impl Target {
    /// Opens what the flags name.
    pub(crate) async fn open(flags: &TargetFlags) -> Result<Self, Failure> {
        Ok(match flags.place()? {
            Place::Local(config) => Self::Local(config.operator().await?),
            Place::Remote(gateway) => Self::Remote(gateway),
        })
    }

    pub(crate) async fn pending_approvals(&self) -> Result<Vec<Approval>, Failure> {
        match self {
            Self::Local(operator) => Ok(operator.store().pending_approvals().await?),
            Self::Remote(gateway) => {
                gateway.get::<Vec<Box<RawValue>>>("/approvals").await?.iter().map(|it| approval(it)).collect()
            }
        }
    }

    pub(crate) async fn find_approval(&self, id: &str) -> Result<Approval, Failure> {
        match self {
            Self::Local(operator) => Ok(find_approval(operator.store(), id).await?),
            Self::Remote(gateway) => {
                approval(&gateway.get::<Box<RawValue>>(&format!("/approvals/{}", segment(id)?)).await?)
            }
        }
    }

    pub(crate) async fn decide_approval(
        &self,
        id: &str,
        approves: bool,
        note: Option<String>,
    ) -> Result<Approval, Failure> {
        match self {
            Self::Local(operator) => Ok(operator.decide_approval(id, approves, note).await?),
            Self::Remote(gateway) => {
                let path =
                    format!("/approvals/{}/{}", segment(id)?, if approves { "approve" } else { "deny" });
                approval(&gateway.post::<Box<RawValue>>(&path, json!({"note": note})).await?)
            }
        }
    }

    pub(crate) async fn allow(&self, id: Uuid, always: bool) -> Result<AllowedDecision, Failure> {
        match self {
            Self::Local(operator) => Ok(operator.allow(id, always).await?),
            Self::Remote(gateway) => {
                let Decision { record } = gateway.get(&format!("/decisions/{id}")).await?;
                let exception =
                    gateway.post(&format!("/decisions/{id}/allow"), json!({"always": always})).await?;
                Ok(AllowedDecision { exception, record })
            }
        }
    }

    pub(crate) async fn withdraw_exception(&self, id: Uuid) -> Result<Exception, Failure> {
        match self {
            Self::Local(operator) => Ok(operator.withdraw_exception(id).await?),
            Self::Remote(gateway) => {
                gateway.send(Method::DELETE, &format!("/exceptions/{id}"), Value::Null).await
            }
        }
    }

    pub(crate) async fn exceptions(&self) -> Result<Vec<Exception>, Failure> {
        match self {
            Self::Local(operator) => Ok(operator.store().exceptions().await?),
            Self::Remote(gateway) => gateway.get("/exceptions").await,
        }
    }

    /// None if the log has no such decision, as after pruning.
    pub(crate) async fn find_decision(&self, id: Uuid) -> Result<Option<Box<Judged>>, Failure> {
        match self {
            Self::Local(operator) => Ok(operator.store().find_decision(id).await?),
            Self::Remote(gateway) => {
                Ok(gateway.find::<Decision>(&format!("/decisions/{id}")).await?.map(|found| found.record))
            }
        }
    }

    pub(crate) async fn tool_changes(&self) -> Result<Vec<ToolChange>, Failure> {
        match self {
            Self::Local(operator) => Ok(operator.store().tool_changes().await?),
            Self::Remote(gateway) => Ok(gateway
                .get::<Vec<ListedChange>>("/tool-changes")
                .await?
                .into_iter()
                .map(Into::into)
                .collect()),
        }
    }

    pub(crate) async fn accept_tool_change(&self, change: ToolChange) -> Result<(), Failure> {
        match self {
            Self::Local(operator) => Ok(operator.accept_tool_change(change).await?),
            Self::Remote(gateway) => {
                let path = format!("/tool-changes/{}/accept", tool_change_id(&change));
                gateway.post::<IgnoredAny>(&path, Value::Null).await.map(drop)
            }
        }
    }
}

/// Where it is, for a message.
impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(operator) => operator.store().location().fmt(formatter),
            Self::Remote(gateway) => gateway.fmt(formatter),
        }
    }
}

/// What a rollback has done.
#[derive(Deserialize)]
pub(crate) struct RolledBack {
    pub(crate) to: Timestamp,
    pub(crate) changes: Vec<String>,
    pub(crate) warning: Option<String>,
}

/// The operations that need the configuration itself, and open the store only once that has been read.
impl Place<'_> {
    pub(crate) async fn roll_back(&self) -> Result<RolledBack, Failure> {
        match self {
            Self::Local(config) => {
                let plan =
                    wardpost_operations::roll_back(config.path().to_owned(), &crate::user::actor()).await?;
                Ok(RolledBack { to: plan.to, changes: plan.changes, warning: plan.warning.map(String::from) })
            }
            Self::Remote(gateway) => gateway.post("/rollback", Value::Null).await,
        }
    }

    /// The id of the caller that `agent` names, and how many runs that ended.
    pub(crate) async fn reset_runs(&self, agent: &str) -> Result<(String, usize), Failure> {
        #[derive(Deserialize)]
        struct Reset {
            runs: usize,
        }
        match self {
            Self::Local(config) => {
                let agent = config.known_agents()?.find_or_person(agent)?;
                Ok((agent.id().into(), config.operator().await?.reset_runs(&agent).await?))
            }
            Self::Remote(gateway) => {
                let path = format!("/agents/{}/reset", segment(agent)?);
                Ok((agent.into(), gateway.post::<Reset>(&path, Value::Null).await?.runs))
            }
        }
    }

    /// Returns the id that `agent` was taken for.
    pub(crate) async fn set_suspended(&self, agent: &str, suspends: bool) -> Result<String, Failure> {
        #[derive(Deserialize)]
        struct Suspension {
            person: Option<String>,
        }
        match self {
            Self::Local(config) => {
                let (known, operator) = (config.known_agents()?, config.operator().await?);
                // One that has left the configuration may still be suspended.
                let is_suspended = operator.store().suspensions().await?.contains_key(agent);
                let known = if is_suspended { wardpost_operations::KnownAgents::Any } else { known };
                let agent = known.find_or_person(agent)?;
                operator.set_suspended(&agent, suspends).await?;
                Ok(agent.id().to_owned())
            }
            Self::Remote(gateway) => {
                let path =
                    format!("/agents/{}/{}", segment(agent)?, if suspends { "suspend" } else { "resume" });
                let Suspension { person } = gateway.post(&path, Value::Null).await?;
                Ok(person.map_or_else(
                    || agent.to_owned(),
                    |sub| format!("{}{sub}", wardpost_model::PERSON_PREFIX),
                ))
            }
        }
    }
}

#[derive(Deserialize)]
struct Decision {
    record: Box<Judged>,
}

#[derive(Deserialize)]
struct ListedChange {
    tool: String,
    pinned: String,
    changed: String,
    since: Timestamp,
}

impl From<ListedChange> for ToolChange {
    fn from(ListedChange { tool, pinned, changed, since }: ListedChange) -> Self {
        let (upstream, tool) = tool.split_once("__").unwrap_or_default();
        Self { upstream: upstream.into(), tool: tool.into(), pinned, changed, since }
    }
}

/// Reads the object twice, because serde cannot flatten a call whose arguments are kept as they were written.
fn approval(json: &RawValue) -> Result<Approval, Failure> {
    #[derive(Deserialize)]
    struct Request {
        id: String,
        state: ApprovalState,
        asked: Timestamp,
        expires: Timestamp,
        decided_by: Option<String>,
        note: Option<String>,
    }
    let Request { id, state, asked, expires, decided_by, note } = parse(json.get().as_bytes())?;
    Ok(Approval { id, state, asked, expires, decided_by, note, call: parse(json.get().as_bytes())? })
}
