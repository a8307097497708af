//! Concludes a call that plugins hold: spends its approval, repeats its denial, or sees that a person is asked.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, json};
use wardpost_model::{Decision, Grounds, Outcome, Remedy, printable, reason};
use wardpost_store::{Approval, ApprovalState, Step, Stepped};

use super::fingerprint::fingerprint;
use super::judgement::Judgement;
use super::{Context, Passed, record, unrecorded};

/// Where a decision's detail names the request.
pub(super) const APPROVAL_ID: &str = "approval_id";

/// The request that a hold waits for, or the approval that an allow spent.
pub(crate) fn approval_id(decision: &Decision) -> Option<&str> {
    // The detail of a denial may be a plugin's own words.
    decision.detail.get(APPROVAL_ID).filter(|_| decision.verdict != Outcome::Deny)?.as_str()
}

/// The objection that `request` is, if a person denied it.
pub(super) fn denial(request: &Approval) -> Option<Grounds> {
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

impl Context {
    /// Like [`Self::conclude`], with whatever a person has said about this very call. `state` is its `requestState`.
    pub(super) async fn conclude_held(
        &self,
        mut held: Judgement,
        state: Option<&str>,
    ) -> Result<Passed, Box<Decision>> {
        let (store, binding) = (&self.gateway.shared.store, fingerprint(&self.call, state));
        let failed = |error| unrecorded(&self.generation, &error, false);
        // A round is repeated only because another call or a person has moved the request on since it was read.
        loop {
            let mut judgement = held.clone();
            let known = store.approval_for(&binding).await.map_err(failed)?;
            let Some(step) = self.apply(known, &binding, &mut judgement) else {
                return self.conclude(judgement).await;
            };
            let passed = self.decide(&judgement);
            let asked = if let Step::Ask { request, .. } = &step { Some(request.clone()) } else { None };
            let entry = self.entry(&passed.decision, judgement, &self.call.arguments);
            match store.commit_with(entry, step).await.map_err(failed)? {
                Stepped::Taken => {
                    asked.inspect(|request| self.announce(request));
                    return Ok(passed);
                }
                Stepped::Overtaken => {}
                Stepped::TooMany => {
                    let message = format!(
                        "it needs a person's approval, and this agent has {} calls waiting for one already, or {} MiB of them",
                        Approval::MOST_PENDING,
                        Approval::MOST_PENDING_BYTES >> 20
                    );
                    held.weigh(None, Remedy::Deny, Grounds::of_host(reason::RATE_LIMITED, message));
                    return self.conclude(held).await;
                }
            }
        }
    }

    /// Brings the request that is `known` for this call to bear on `judgement`, and says what must become of it.
    fn apply(&self, known: Option<Approval>, binding: &str, judgement: &mut Judgement) -> Option<Step> {
        if let Some(request) = &known {
            if request.state == ApprovalState::Approved && judgement.waive(&request.call.holds) {
                judgement.approval = Some(Box::new(request.clone()));
                return Some(Step::Spend(request.id.clone()));
            }
            if let Some(grounds) = denial(request) {
                judgement.weigh(None, Remedy::Deny, grounds);
            }
        }
        if !judgement.is_held() {
            return None;
        }
        if known.as_ref().is_some_and(|request| request.state == ApprovalState::Pending) {
            judgement.approval = known.map(Box::new);
            return None;
        }
        let lifetime = SignedDuration::from_secs(self.generation.config().approvals.expire_seconds.into());
        let now = Timestamp::now();
        let expires = now.checked_add(lifetime).unwrap_or(now);
        let request = Box::new(Approval::new(record::held_call(self, judgement), now, expires));
        judgement.approval = Some(request.clone());
        Some(Step::Ask { binding: binding.into(), request, replaces: known.map(|old| old.id) })
    }

    fn announce(&self, request: &Approval) {
        let (id, agent, tool) = (&request.id, &request.call.agent, printable(&request.call.tool));
        tracing::info!("holding {tool} for agent `{agent}` as request {id}; see `wardpost approvals list`");
        if let Some(webhook) = &self.generation.webhook {
            webhook.announce(request, &self.gateway.shared.store, &self.gateway.shared.announcements);
        }
    }
}
