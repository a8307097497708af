//! Stores the exceptions that people make for false alarms.

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::CallHashes;

use super::handle::Store;
use crate::error::Result;
use crate::types::Exception;

impl Store {
    /// A hash of `parts` that only this store's master key can make, so that it is safe to record for a short secret.
    pub fn keyed_hash(&self, parts: &[&str]) -> String {
        self.master_key().hash(parts)
    }

    /// The exceptions for a call with `hashes`, or for its file, in the run with the id `run`. Those that are spent count
    /// until they would have lapsed.
    pub async fn exceptions_for(&self, hashes: &CallHashes, run: &str) -> Result<Vec<Exception>> {
        let (hashes, run) = (hashes.clone(), run.to_owned());
        self.read(move |database| database.exceptions_for(&hashes, &run, Timestamp::now())).await
    }

    /// Every exception in force.
    pub async fn exceptions(&self) -> Result<Vec<Exception>> {
        self.in_background(|database| database.exceptions(Timestamp::now())).await
    }

    /// The exception in force for the decision `id`.
    pub async fn exception(&self, id: Uuid) -> Result<Option<Exception>> {
        self.in_background(move |database| database.exception(id, Timestamp::now())).await
    }

    /// Adds `exception`. A single-use one is only for the owner of the run with the id `run`, in that run or a later one.
    pub async fn add_exception(&self, exception: Exception, run: String) -> Result<()> {
        self.in_background(move |database| database.add_exception(&exception, &run)).await
    }

    /// Uses up a single-use exception. Only one caller gets true.
    pub async fn spend_exception(&self, id: Uuid) -> Result<bool> {
        self.in_background(move |database| database.set_exception_spent(id, true)).await
    }

    /// Gives back a single-use exception whose call did not go ahead.
    pub async fn refund_exception(&self, id: Uuid) -> Result<()> {
        self.in_background(move |database| database.set_exception_spent(id, false)).await.map(drop)
    }

    /// Ends `exception`, and the approval that came with it.
    pub async fn remove_exception(&self, exception: Exception) -> Result<()> {
        self.in_background(move |database| database.remove_exception(&exception)).await
    }
}
