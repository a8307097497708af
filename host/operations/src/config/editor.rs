//! Changes the configuration file, keeps its comments, and waits for the ordinary reload.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use toml_edit::DocumentMut;
use wardpost_control::{EDIT_WARNING, Gateway, RollbackPlan, roll_back_in};

use super::document::edited;
use super::draft::{Draft, OVERTAKEN, holds};
use crate::error::{ManualEdit, OperationError};
use crate::operator::Operator;

/// Longer than a new feed's first download and a large feed's load together.
const RELOAD_TIMEOUT: Duration = Duration::from_secs(120);
/// Half of the time for which a reload waits for the files to settle.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Edits the configuration of a running gateway, one change at a time.
pub struct ConfigEditor {
    gateway: Gateway,
    /// Held while the configuration is edited and until it has been reloaded.
    lock: Mutex<()>,
}

/// The result of an edit that is live.
pub struct AppliedEdit {
    /// The number of the generation that has the change.
    pub generation: u64,
    /// A new agent key, which cannot be read again.
    pub key: Option<String>,
}

/// The description of a change, for the audit log and for the operator.
pub(super) struct Edit {
    pub(super) action: &'static str,
    /// The `detail` of its audit record.
    pub(super) detail: Value,
    /// What to do by hand if the file cannot be written.
    pub(super) lines: String,
    /// A new agent key.
    pub(super) key: Option<String>,
    /// The id of an agent that it adds, which must inherit nothing from an earlier one.
    pub(super) new_agent: Option<String>,
}

impl Edit {
    pub(super) fn by_hand(self, cause: impl Into<String>) -> OperationError {
        OperationError::ManualEdit(ManualEdit { cause: cause.into(), lines: self.lines, key: self.key })
    }

    /// Records that the change was not made after all. The log has it already, and would otherwise say that it was.
    pub(super) async fn record_abandoned(&self, operator: &Operator) {
        let detail = json!({"action": self.action, "detail": self.detail});
        if let Err(cause) = operator.record("change abandoned", detail).await {
            tracing::error!("the audit log does not say that `{}` was abandoned: {cause}", self.action);
        }
    }
}

impl ConfigEditor {
    /// Creates the editor of `gateway`'s configuration.
    pub fn new(gateway: Gateway) -> Self {
        Self { gateway, lock: Mutex::default() }
    }

    /// Rolls back to the previous generation, whatever state the file is in. If `to` is given, it must be that generation.
    pub async fn roll_back(
        &self,
        operator: &Operator,
        to: Option<Timestamp>,
    ) -> Result<RollbackPlan, OperationError> {
        let _guard = self.lock.lock().await;
        let path = self.gateway.generation().config().source.path().to_owned();
        Ok(roll_back_in(&operator.store, path, to, &operator.name).await?)
    }

    /// Applies `change` to the file, and returns once it is live. If the reload refuses it, the file is put back.
    pub(super) async fn edit(
        &self,
        operator: &Operator,
        edit: Edit,
        change: impl FnOnce(&mut DocumentMut) -> Result<(), OperationError>,
    ) -> Result<AppliedEdit, OperationError> {
        let _guard = self.lock.lock().await;
        let source = self.gateway.generation().config().source.clone();
        let (path, old) = (source.path(), source.text());
        let new = edited(path, old, change)?;

        // A rollback may be of a plugin's bytes alone, and any change to the file would end it.
        if self.gateway.is_rolled_back().await? {
            return Err(edit.by_hand(EDIT_WARNING));
        }
        if !holds(path, old) || self.gateway.reload_error().is_some() {
            let cause = "the files are not those that are serving, after a refused change";
            return Err(edit.by_hand(cause));
        }
        if new != old {
            let unwritable = |error| format!("{} cannot be written: {error}", path.display());
            let draft = match Draft::new(path, &new) {
                Ok(draft) => draft,
                Err(error) => return Err(edit.by_hand(unwritable(error))),
            };
            if let Some(id) = &edit.new_agent {
                operator.clear_agent(self.gateway.generation().config(), id).await?;
            }
            operator.record(edit.action, edit.detail.clone()).await?;
            if let Err(error) = draft.replace(old) {
                edit.record_abandoned(operator).await;
                return Err(edit.by_hand(unwritable(error)));
            }
            if let Err(cause) = self.reloaded(path, &new).await {
                let undone = match Draft::new(path, old).and_then(|draft| draft.replace(&new)) {
                    Ok(()) => {
                        edit.record_abandoned(operator).await;
                        let _ = self.reloaded(path, old).await;
                        "undone".into()
                    }
                    Err(error) => format!("could not be undone ({error})"),
                };
                return Err(OperationError::invalid(format!(
                    "the change was refused, and {undone}: {cause}"
                )));
            }
        }
        Ok(AppliedEdit { generation: self.gateway.generation().number(), key: edit.key })
    }

    /// Waits until `text` is serving, or returns why its reload was refused.
    async fn reloaded(&self, path: &Path, text: &str) -> Result<(), String> {
        let waiting = async {
            loop {
                let is_serving = self.gateway.generation().config().source.text() == text;
                let refusal = self.gateway.reload_error();
                match (is_serving, refusal) {
                    (true, None) => return Ok(()),
                    (false, Some(cause)) => return Err(cause),
                    _ if !holds(path, text) => return Err(OVERTAKEN.into()),
                    _ => tokio::time::sleep(POLL_INTERVAL).await,
                }
            }
        };
        tokio::time::timeout(RELOAD_TIMEOUT, waiting)
            .await
            .unwrap_or_else(|_| Err("it did not load in time".into()))
    }
}
