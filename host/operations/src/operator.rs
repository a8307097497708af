//! Who carries out an operation, and the audit record that names them.

use serde_json::Value;
use wardpost_model::config::Config;
use wardpost_model::{Admin, Event};
use wardpost_store::{AuditEntry, Store};

use crate::actor::Actor;
use crate::error::OperationError;

/// A named operator with a store. Its methods are the operations on that store.
#[derive(Clone)]
pub struct Operator {
    pub(crate) store: Store,
    pub(crate) name: String,
    own_callers: Vec<String>,
}

impl Operator {
    /// Creates an operator who has no calls of their own.
    pub fn new(store: Store, actor: &Actor) -> Self {
        Self { store, name: actor.to_string(), own_callers: Vec::new() }
    }

    /// Creates an operator who may let their own calls through only if `config` says so.
    pub fn under(config: &Config, store: Store, actor: &Actor) -> Self {
        let own_callers = if config.approvals.self_approval { Vec::new() } else { actor.own_callers(config) };
        Self { own_callers, ..Self::new(store, actor) }
    }

    /// Creates the operator who comes back to finish what they began under `name`.
    pub fn returning(store: Store, name: String) -> Self {
        Self { store, name, own_callers: Vec::new() }
    }

    /// What the audit log calls the operator.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The ids of the callers whose calls the operator may not let through.
    pub fn own_callers(&self) -> &[String] {
        &self.own_callers
    }

    /// Fails if a call that `agent` made for the callers `delegated_by` is the operator's own.
    pub(crate) fn refuse_own(&self, agent: &String, delegated_by: &[String]) -> Result<(), OperationError> {
        match delegated_by.iter().chain([agent]).any(|caller| self.own_callers.contains(caller)) {
            true => Err(OperationError::OwnCall(self.name.clone())),
            false => Ok(()),
        }
    }

    /// The store that the operator acts on.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Commits the audit record of an `action` that is about to be done.
    pub async fn record(&self, action: &'static str, detail: Value) -> Result<(), wardpost_store::Error> {
        let event = Event::Admin(Admin { action: action.into(), by: Some(self.name.clone()), detail });
        self.store.commit(AuditEntry { event, run: None }).await
    }
}
