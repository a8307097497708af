//! Stores the exceptions that people make for false alarms.

use jiff::Timestamp;
use uuid::Uuid;

use super::handle::Store;
use crate::error::Result;
use crate::types::Exception;

impl Store {
    /// A hash of `parts` that only this store's master key can make, so that it is safe to record for a short secret.
    pub fn keyed_hash(&self, parts: &[&str]) -> String {
        self.master_key().hash(parts)
    }

    /// The exceptions in force for a call that has one of these `bindings`, in the run with the id `run`.
    pub async fn exceptions_for(&self, bindings: [String; 2], run: &str) -> Result<Vec<Exception>> {
        let run = run.to_owned();
        self.read(move |database| database.exceptions_for(&bindings, &run, Timestamp::now())).await
    }

    /// Every exception in force.
    pub async fn exceptions(&self) -> Result<Vec<Exception>> {
        self.in_background(|database| database.exceptions(Timestamp::now())).await
    }

    /// The exception in force for the decision `id`.
    pub async fn exception(&self, id: Uuid) -> Result<Option<Exception>> {
        self.in_background(move |database| database.exception(id, Timestamp::now())).await
    }

    /// Adds `exception` for the calls with `binding`. A single-use one is only for the owner of the run with the id
    /// `run`, in that run or a later one.
    pub async fn add_exception(&self, exception: Exception, binding: String, run: String) -> Result<()> {
        self.in_background(move |database| database.add_exception(&exception, &binding, &run)).await
    }

    /// Uses up a single-use exception. Only one caller gets true.
    pub async fn spend_exception(&self, id: Uuid) -> Result<bool> {
        self.in_background(move |database| database.set_exception_spent(id, true)).await
    }

    /// Gives back a single-use exception whose call did not go ahead.
    pub async fn refund_exception(&self, id: Uuid) -> Result<()> {
        self.in_background(move |database| database.set_exception_spent(id, false)).await.map(drop)
    }

    /// Ends an exception.
    pub async fn remove_exception(&self, id: Uuid) -> Result<()> {
        self.in_background(move |database| database.remove_exception(id)).await
    }
}
