//! Commits the decision on a call that plugins hold: spends its approval, repeats its denial, or sees that a person is asked.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, json};
use wardpost_model::{Decision, Grounds, Remedy, printable, reason};
use wardpost_policy::{APPROVAL_ID, ApprovalRef, Evaluation};
use wardpost_store::{Approval, ApprovalChange, ApprovalOutcome, ApprovalState, Error};

use crate::audit::trail::AuditTrail;
use crate::fingerprint::fingerprint;
use crate::refusal::Refusal;

/// The objection that `request` is, if a person denied it.
pub(crate) fn denial(request: &Approval) -> Option<Grounds> {
    (request.state == ApprovalState::Denied).then(|| {
        let message = match &request.note {
            Some(note) => format!("a person refused to approve it, and said: {note}"),
            None => "a person refused to approve it, so do not repeat it".to_owned(),
        };
        let detail =
            Map::from_iter([(APPROVAL_ID.into(), json!(request.id)), ("note".into(), json!(request.note))]);
        Grounds { detail, ..Grounds::of_host(reason::APPROVAL_DENIED, message) }
    })
}

/// Decides and commits, with whatever a person has said about this very call. `state` is its `requestState`.
pub(crate) async fn commit_with_approval(
    trail: &AuditTrail<'_>,
    mut held: Evaluation,
    state: Option<&str>,
) -> Result<Decision, Refusal> {
    let (store, binding) = (&trail.engine.store, fingerprint(&trail.call, state));
    let failed = |error| Refusal::unrecorded(trail.policy, &error, false);
    // A round is repeated only because another call or a person has moved the request on since it was read.
    loop {
        let mut evaluation = held.clone();
        let known = store.approval_for(&binding).await.map_err(failed)?;
        let Some(change) = apply(trail, known, &binding, &mut evaluation) else {
            return trail.commit_call(evaluation).await;
        };
        let decision = trail.decision(&evaluation);
        let asked =
            if let ApprovalChange::Request { request, .. } = &change { Some(request.clone()) } else { None };
        let entry = trail.entry(&decision, evaluation, &trail.call.arguments);
        let outcome = store.commit_with_approval(entry, change).await;
        if matches!(outcome, Err(Error::TooManyLabels)) {
            return Err(trail.deny_for_labels(decision.id, held, &trail.call.arguments).await);
        }
        match outcome.map_err(failed)? {
            ApprovalOutcome::Applied => {
                asked.inspect(|request| announce(trail, request));
                return Ok(decision);
            }
            ApprovalOutcome::Conflict => {}
            ApprovalOutcome::TooMany => {
                let message = format!(
                    "it needs a person's approval, and this agent has {} calls waiting for one already, or {} MiB of them",
                    Approval::MAX_PENDING,
                    Approval::MAX_PENDING_BYTES >> 20
                );
                held.add_answer(None, Remedy::Deny, Grounds::of_host(reason::RATE_LIMITED, message));
                return trail.commit_call(held).await;
            }
        }
    }
}

/// Brings the request that is `known` for this call to bear on `evaluation`, and says what must become of it.
fn apply(
    trail: &AuditTrail<'_>,
    known: Option<Approval>,
    binding: &str,
    evaluation: &mut Evaluation,
) -> Option<ApprovalChange> {
    if let Some(request) = &known {
        if request.state == ApprovalState::Approved && evaluation.waive(&request.call.holds) {
            evaluation.approval = Some(reference(request));
            return Some(ApprovalChange::Spend(request.id.clone()));
        }
        if let Some(grounds) = denial(request) {
            evaluation.add_answer(None, Remedy::Deny, grounds);
        }
    }
    if !evaluation.is_held() {
        return None;
    }
    if known.as_ref().is_some_and(|request| request.state == ApprovalState::Pending) {
        evaluation.approval = known.as_ref().map(reference);
        return None;
    }
    let lifetime = SignedDuration::from_secs(trail.policy.config().approvals.expire_seconds.into());
    let now = Timestamp::now();
    let expires = now.checked_add(lifetime).unwrap_or(now);
    let request = Box::new(Approval::new(trail.held_call(evaluation), now, expires));
    evaluation.approval = Some(reference(&request));
    Some(ApprovalChange::Request { binding: binding.into(), request, replaces: known.map(|old| old.id) })
}

fn announce(trail: &AuditTrail<'_>, request: &Approval) {
    let (id, agent, tool) = (&request.id, &request.call.agent, printable(&request.call.tool));
    tracing::info!("holding {tool} for agent `{agent}` as request {id}; see `wardpost approvals list`");
    trail.engine.notifier.announce(request);
}

fn reference(request: &Approval) -> ApprovalRef {
    ApprovalRef { id: request.id.clone(), decided_by: request.decided_by.clone() }
}
