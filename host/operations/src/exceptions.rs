//! Lets through what a plugin denied, held or redacted, and withdraws such an exception.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use serde_json::value::RawValue;
use uuid::Uuid;
use wardpost_engine::shortened_to;
use wardpost_model::json::{Json, Limits};
use wardpost_model::{Allowable, Judged, MAX_ALARMS, Outcome, reason};
use wardpost_store::{ApprovalState, Exception, ExceptionScope, Store};

use crate::error::OperationError;
use crate::operator::Operator;

/// How long a single-use exception waits for its call.
const SINGLE_USE_LIFETIME: SignedDuration = SignedDuration::from_hours(1);

/// Enough of a call's arguments to tell one exception from another.
const SHOWN_BYTES: usize = 1024;

/// A decision that a person has overruled.
pub struct AllowedDecision {
    /// The exception that is now in force for it.
    pub exception: Exception,
    /// Its record.
    pub record: Box<Judged>,
}

/// Finds the record of the decision `id`.
pub async fn find_decision(store: &Store, id: Uuid) -> Result<Box<Judged>, OperationError> {
    let unknown = || OperationError::UnknownDecision { id, store: store.location().to_string() };
    store.find_decision(id).await?.ok_or_else(unknown)
}

impl Operator {
    /// Makes an exception for the decision `id`: for one repeat of its call, or if `always`, until it is withdrawn.
    pub async fn allow(&self, id: Uuid, always: bool) -> Result<AllowedDecision, OperationError> {
        let record = find_decision(&self.store, id).await?;
        self.refuse_own(&record.agent, &record.delegated_by)?;
        let Allowable { hashes, alarms } = record.allowable.clone().ok_or_else(|| not_allowable(&record))?;
        let pending_request = self.pending_request(&record).await?;
        let scope = if always && hashes.file.is_some() { ExceptionScope::File } else { ExceptionScope::Call };
        let created = Timestamp::now();
        let exception = Exception {
            id,
            agent: record.agent.clone(),
            tool: record.tool.clone(),
            origin: record.origin,
            scope,
            hashes,
            arguments: record.arguments.as_deref().map(shortened),
            alarms,
            approval_id: pending_request.clone(),
            by: self.name.clone(),
            created,
            expires: (!always).then(|| created.checked_add(SINGLE_USE_LIFETIME).unwrap_or(created)),
            is_spent: false,
        };
        let detail = json!({
            "decision_id": id, "call_id": record.call_id, "agent": record.agent, "tool": record.tool,
            "always": always, "scope": scope,
        });
        self.record("allow", detail).await?;
        self.store.add_exception(exception.clone(), record.run.clone()).await?;
        // An earlier one that lasts has stayed in force. None means that a call has used this one already.
        let exception = self.store.exception(id).await?.unwrap_or(exception);
        if let Some(request) = pending_request {
            self.decide_approval(&request, true, None).await?;
        }
        Ok(AllowedDecision { exception, record })
    }

    /// Ends the exception for the decision `id`, and returns it.
    pub async fn withdraw_exception(&self, id: Uuid) -> Result<Exception, OperationError> {
        let exception = self.store.exception(id).await?;
        let exception =
            exception.ok_or_else(|| OperationError::not_found(format!("exception {id} in force")))?;
        let detail = json!({"decision_id": id, "agent": exception.agent, "tool": exception.tool});
        self.record("allow withdraw", detail).await?;
        self.store.remove_exception(exception.clone()).await?;
        Ok(exception)
    }

    /// The id of the request for approval that a held call still waits for.
    async fn pending_request(
        &self,
        Judged { decision, .. }: &Judged,
    ) -> Result<Option<String>, OperationError> {
        let id = decision.detail.get("approval_id").and_then(|id| id.as_str());
        let Some(id) = id.filter(|_| decision.verdict == Outcome::Hold) else { return Ok(None) };
        match self.store.approval(id).await? {
            Some(request) if request.state == ApprovalState::Denied && request.expires > Timestamp::now() => {
                Err(OperationError::Conflict(format!("a person has denied this call, as request {id}")))
            }
            request => Ok(request.filter(|it| it.state == ApprovalState::Pending).map(|it| it.id)),
        }
    }
}

fn shortened(arguments: &RawValue) -> Box<RawValue> {
    let short =
        Json::parse(arguments.get(), Limits::NONE).ok().and_then(|it| shortened_to(it.root(), SHOWN_BYTES));
    short.and_then(|short| RawValue::from_string(short).ok()).unwrap_or_else(|| arguments.to_owned())
}

/// Says why a decision takes no exception, and what to do in its place.
fn not_allowable(Judged { decision, findings_omitted, .. }: &Judged) -> OperationError {
    let why = match (decision.reason.as_deref(), &decision.plugin) {
        (Some(reason::PLUGIN_FAILURE), _) => {
            "a plugin failed, so nothing is known of the call; mend the plugin".into()
        }
        (Some(reason::NOT_GRANTED), None) => {
            "the agent has no grant for the call; add one to its `may_call`".into()
        }
        (Some(reason), None) => {
            format!("`{reason}` is one of Wardpost's own checks, which take no exceptions")
        }
        _ if findings_omitted.is_some() => {
            format!("it has more than {MAX_ALARMS} different findings; change the plugin's settings")
        }
        (None, _) => "it denied and redacted nothing, or an earlier release made it".into(),
        (Some(_), Some(plugin)) => {
            format!(
                "plugin `{plugin}` guards the rights of delegation, or an earlier release made the decision"
            )
        }
    };
    OperationError::Conflict(format!("decision {} cannot be allowed: {why}", decision.id))
}
