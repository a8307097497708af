//! Suspends and resumes agents, and resets their runs.

use std::collections::BTreeSet;

use serde_json::json;
use wardpost_control::{forget_agent, other_configuration};
use wardpost_model::PERSON_PREFIX;
use wardpost_model::config::{Config, suggestion};

use crate::error::OperationError;
use crate::operator::Operator;

/// OpenID Connect's limit on a `sub`.
const SUB_BYTES: usize = 255;

/// The agents that an operation may name, so that a misspelt id is refused.
pub enum KnownAgents {
    /// Any id, for a command that has no configuration to compare with.
    Any,
    /// Only these ids.
    Only(BTreeSet<String>),
    /// These ids, and any person's, since people are known only once they have called.
    AndPeople(BTreeSet<String>),
}

/// The id of an agent that is among the [`KnownAgents`].
pub struct KnownAgent(String);

impl KnownAgent {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.0
    }
}

impl KnownAgents {
    /// These `ids`, and people if they can sign in under `config`.
    pub fn new(ids: BTreeSet<String>, config: &Config) -> Self {
        if config.auth.is_some() { Self::AndPeople(ids) } else { Self::Only(ids) }
    }

    /// Like [`Self::find`], but it takes what is no known id for a person's `sub`.
    pub fn find_or_person(&self, id: &str) -> Result<KnownAgent, OperationError> {
        self.find(id).or_else(|unknown| match self {
            Self::AndPeople(_) => self.find(&format!("{PERSON_PREFIX}{id}")).map_err(|_| unknown),
            Self::Any | Self::Only(_) => Err(unknown),
        })
    }

    /// Checks that `id` is one of them, or a person's. People are in no configuration, and one may be suspended before
    /// their first call.
    pub fn find(&self, id: &str) -> Result<KnownAgent, OperationError> {
        let is_sub = |sub: &str| (1..=SUB_BYTES).contains(&sub.len()) && !sub.contains(char::is_control);
        match self {
            Self::Only(ids) | Self::AndPeople(ids)
                if !ids.contains(id) && !id.strip_prefix(PERSON_PREFIX).is_some_and(is_sub) =>
            {
                let hint = suggestion(id, ids.iter().map(String::as_str));
                Err(OperationError::not_found(format!("agent `{id}`{hint}")))
            }
            Self::Any | Self::Only(_) | Self::AndPeople(_) => Ok(KnownAgent(id.to_owned())),
        }
    }
}

impl Operator {
    /// Suspends or resumes an agent. This is store state, so it needs no reload and reaches every gateway.
    pub async fn set_suspended(
        &self,
        KnownAgent(id): &KnownAgent,
        suspended: bool,
    ) -> Result<(), OperationError> {
        self.record(if suspended { "agent suspend" } else { "agent resume" }, json!({"agent": id})).await?;
        Ok(self.store.set_suspended(id, suspended).await?)
    }

    /// Clears an agent's labels and run budgets, and returns how many runs that ended.
    pub async fn reset_runs(&self, KnownAgent(id): &KnownAgent) -> Result<usize, OperationError> {
        self.record("run reset", json!({"agent": id})).await?;
        Ok(self.store.reset_runs(id).await?)
    }

    /// Drops what an earlier agent of this id has left in the store, unless another configuration still has that agent.
    pub(crate) async fn clear_agent(&self, config: &Config, id: &str) -> Result<(), OperationError> {
        if let Some(other) = other_configuration(&self.store, config, id) {
            if self.store.grants_of(id).await?.is_empty() {
                return Ok(());
            }
            return Err(OperationError::Conflict(format!(
                "{} has an agent `{id}` too, whose credential grants the new one would share; choose another id",
                other.display()
            )));
        }
        forget_agent(&self.store, id, Some(&self.name)).await?;
        if self.store.suspensions().await?.contains_key(id) {
            self.set_suspended(&KnownAgent(id.to_owned()), false).await?;
        }
        Ok(())
    }
}
