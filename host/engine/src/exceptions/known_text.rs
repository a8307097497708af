//! The flagged text of a file that an exception has shown to its agent. A change of the file need not keep that text.

use std::future::ready;

use futures_util::future::BoxFuture;
use uuid::Uuid;
use wardpost_model::Call;
use wardpost_policy::{ExceptionQuery, Exceptions};
use wardpost_store::{Exception, Store};

use crate::engine::Engine;
use crate::exceptions::matching::{alarm_of, has_taken_effect};

/// The exceptions that have taken effect for one file. Asking them spends none.
pub(crate) struct KnownText<'a> {
    store: &'a Store,
    exceptions: Vec<Exception>,
}

impl<'a> KnownText<'a> {
    /// For the file that `write` changes. None if there is no such exception, or the store cannot say.
    pub(crate) async fn load(engine: &'a Engine, write: &Call) -> Option<Self> {
        let hashes = engine.hashes_of(write);
        let mut exceptions = engine.store.exceptions_for(&hashes, &write.run.id).await.ok()?;
        exceptions.retain(has_taken_effect);
        (!exceptions.is_empty()).then_some(Self { store: &engine.store, exceptions })
    }
}

impl Exceptions for KnownText<'_> {
    fn covering<'a>(&'a mut self, query: ExceptionQuery<'a>) -> BoxFuture<'a, Option<Uuid>> {
        let alarm = alarm_of(self.store, &query);
        let covering = self.exceptions.iter().find(|exception| exception.alarms.contains(&alarm));
        Box::pin(ready(covering.map(|exception| exception.id)))
    }
}
