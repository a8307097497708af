//! Sets, grants and revokes credentials.

use jiff::Timestamp;
use serde_json::{Value, json};
use wardpost_model::config::{ToolGlob, suggestion};
use wardpost_model::credentials::{Grant, check_id, check_value};
use wardpost_store::{AuditLog, CredentialChange, Expiry, Filter, SetMode};

use crate::agents::KnownAgents;
use crate::error::OperationError;
use crate::operator::Operator;

const REVOKE_ACTION: &str = "credential revoke";

/// A grant with a valid tool glob, an argument and a known agent.
pub struct CheckedGrant(Grant);

impl CheckedGrant {
    /// Checks `grant`.
    pub fn new(grant: Grant, agents: &KnownAgents) -> Result<Self, OperationError> {
        ToolGlob::try_from(grant.tool.clone()).map_err(OperationError::invalid)?;
        if grant.agent.is_empty() || grant.arg.is_empty() {
            return Err(OperationError::invalid("a grant names an `agent`, a `tool` and an `arg`"));
        }
        agents.find(&grant.agent)?;
        Ok(Self(grant))
    }
}

/// A request to add or rotate a credential.
pub struct NewValue {
    /// The secret.
    pub value: String,
    /// When it stops being filled in. A time in the past is refused where it is parsed, since a short span may run out
    /// while the value is being typed.
    pub expires: Expiry,
    /// Whether the credential must be new, or must exist. None allows both.
    pub mode: Option<SetMode>,
    /// A grant to add with it.
    pub grant: Option<CheckedGrant>,
}

impl Operator {
    /// Adds a credential, or rotates it and keeps its grants. Returns when it expires.
    pub async fn set_credential(&self, id: &str, new: NewValue) -> Result<Option<Timestamp>, OperationError> {
        let NewValue { value, expires, mode, grant } = new;
        check_id(id).map_err(OperationError::invalid)?;
        check_value(&value).map_err(OperationError::Invalid)?;
        let end = expires.after(self.store.credential(id).await?.and_then(|old| old.expires));
        let grant = grant.map(|checked| checked.0);
        let detail = json!({"id": id, "grant": grant, "expires": end});
        let change = CredentialChange::Set { value, expires, mode, grant };
        if self.change_credential(id, "credential set", detail, change).await? {
            return Ok(end);
        }
        Err(match mode {
            Some(SetMode::Add) => OperationError::Conflict(format!(
                "there is a credential `{id}` already; to replace its value, rotate it"
            )),
            _ if self.was_revoked(id).await.unwrap_or(false) => {
                OperationError::not_found(format!("credential `{id}` to rotate. It has been revoked."))
            }
            _ => self.missing_credential(id).await?,
        })
    }

    /// Lets an agent use a credential in one more place.
    pub async fn grant_credential(
        &self,
        id: &str,
        CheckedGrant(grant): CheckedGrant,
    ) -> Result<(), OperationError> {
        let detail = json!({"id": id, "grant": grant});
        if self.change_credential(id, "credential grant", detail, CredentialChange::Grant(grant)).await? {
            return Ok(());
        }
        Err(self.missing_credential(id).await?)
    }

    /// Revokes a credential, or with `agent` only that agent's grants of it.
    pub async fn revoke_credential(&self, id: &str, agent: Option<String>) -> Result<(), OperationError> {
        let detail = json!({"id": id, "agent": agent});
        let change = agent.map_or(CredentialChange::Revoke, CredentialChange::Withdraw);
        if self.change_credential(id, REVOKE_ACTION, detail, change).await? {
            return Ok(());
        }
        Err(match self.store.credential(id).await? {
            Some(_) => OperationError::NotFound(format!("that agent has no grant of the credential `{id}`")),
            None => self.missing_credential(id).await?,
        })
    }

    /// Checks, records and applies `change`, and returns whether it could be made. The check comes first so that what
    /// cannot be done is not recorded as done.
    async fn change_credential(
        &self,
        id: &str,
        action: &'static str,
        detail: Value,
        change: CredentialChange,
    ) -> Result<bool, wardpost_store::Error> {
        if !self.store.can_change_credential(id, &change).await? {
            return Ok(false);
        }
        self.record(action, detail).await?;
        self.store.change_credential(id, change).await
    }

    /// The error for an `id` that no credential has, with the nearest one that does exist.
    async fn missing_credential(&self, id: &str) -> Result<OperationError, wardpost_store::Error> {
        let known = self.store.credentials().await?;
        let hint = suggestion(id, known.iter().map(|known| known.id.as_str()));
        Ok(OperationError::not_found(format!("credential `{id}`{hint}")))
    }

    /// Whether the audit log has a revocation of `id`. Nothing else in the store remembers a revoked credential.
    async fn was_revoked(&self, id: &str) -> Result<bool, wardpost_store::Error> {
        let revokes_it = |record: Value| {
            record["action"] == REVOKE_ACTION && record["detail"] == json!({"id": id, "agent": null})
        };
        let filter = Filter { kind: Some("admin".into()), ..Filter::default() };
        let mut records = AuditLog::open(self.store.location()).await?.list(filter).await?;
        while let Some(page) = records.next_page().await? {
            if page.iter().any(|line| serde_json::from_str(line).is_ok_and(revokes_it)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
