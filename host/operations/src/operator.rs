//! Who carries out an operation, and the audit record that names them.

use serde_json::Value;
use wardpost_model::{Admin, Event};
use wardpost_store::{AuditEntry, Store};

/// A named operator with a store. Its methods are the operations on that store.
#[derive(Clone)]
pub struct Operator {
    pub(crate) store: Store,
    pub(crate) name: String,
}

impl Operator {
    /// Creates an operator whom the audit log calls `name`.
    pub fn new(store: Store, name: impl Into<String>) -> Self {
        Self { store, name: name.into() }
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
