//! The engine's answer when something may not go on.

use uuid::Uuid;
use wardpost_model::json::JsonError;
use wardpost_model::{Decision, Outcome, reason};
use wardpost_policy::{APPROVAL_ID, Policy};

/// A decision to deny or hold a call, or to withhold text.
#[derive(Debug)]
pub struct Refusal(Box<Decision>);

impl Refusal {
    pub(crate) fn new(decision: Decision) -> Self {
        Self(Box::new(decision))
    }

    /// The denial of something that the store could not take. It has no record. `executed`
    /// says that the tool has run already.
    pub fn unrecorded(policy: &Policy, error: &wardpost_store::Error, executed: bool) -> Self {
        tracing::error!("denying a call, because the audit log is unavailable: {error}");
        let message = if executed {
            "The tool ran, but Wardpost withheld its result because the audit log is unavailable."
        } else {
            "Wardpost denied this call because the audit log is unavailable; try again later."
        };
        Self::without_record(policy, reason::AUDIT_UNAVAILABLE, message.into(), executed)
    }

    /// The denial of a result that could not even be read, for a frontend that has no other way to say so.
    pub fn unreadable(policy: &Policy, error: &JsonError) -> Self {
        Self::without_record(
            policy,
            reason::TOO_LARGE,
            format!("Wardpost withheld the result: {error}."),
            true,
        )
    }

    fn without_record(policy: &Policy, reason: &str, message: String, executed: bool) -> Self {
        Self::new(Decision {
            id: Uuid::now_v7(),
            verdict: Outcome::Deny,
            reason: Some(reason.into()),
            message: Some(message),
            plugin: None,
            rule: None,
            generation: policy.generation(),
            detail: executed.then(|| ("executed".into(), true.into())).into_iter().collect(),
            alerts: Vec::new(),
        })
    }

    /// The decision.
    pub fn decision(&self) -> &Decision {
        &self.0
    }

    /// The decision, by value.
    pub fn into_decision(self) -> Decision {
        *self.0
    }

    /// The sentence that tells the agent why.
    pub fn message(&self) -> &str {
        self.0.message.as_deref().unwrap_or_default()
    }

    /// The id of the request for approval, if this is a hold.
    pub fn approval_id(&self) -> Option<&str> {
        approval_id(&self.0)
    }

    /// Whether the store is at fault, so that nothing was decided about the message itself.
    pub fn is_outage(&self) -> bool {
        self.0.reason.as_deref() == Some(reason::AUDIT_UNAVAILABLE)
    }
}

/// The request that a hold waits for, or the approval that an allow spent.
pub(crate) fn approval_id(decision: &Decision) -> Option<&str> {
    // The detail of a denial may be a plugin's own words.
    decision.detail.get(APPROVAL_ID).filter(|_| decision.verdict != Outcome::Deny)?.as_str()
}
