//! The path through the engine of results, and of all other text that passes between an agent and a server.

use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;
use uuid::Uuid;
use wardpost_model::json::{Json, JsonError, Node};
use wardpost_model::{Decision, FindingRecord, Grounds, Origin, Outcome, Payload};
use wardpost_policy::{CallRequest, Policy, Target, finding_records};

use crate::advice;
use crate::audit::trail::AuditTrail;
use crate::budgets::reservations::Reservations;
use crate::call_state::CallState;
use crate::caller::Caller;
use crate::engine::Engine;
use crate::exceptions::lookup::ExceptionLookup;
use crate::refusal::Refusal;
use crate::restore::PendingWrite;
use crate::retry;

/// The most findings that an agent inside the process is told of. Each may quote a kilobyte.
const TOLD_FINDINGS: usize = 1024;

/// A message that the guards have let through, with any redactions made. Only the engine makes one.
pub struct Screened {
    message: Json,
    findings: Vec<FindingRecord>,
    notice: Option<RedactionNotice>,
}

/// Tells a person that text was redacted, and what they can do about it.
#[derive(Clone, Serialize)]
pub struct RedactionNotice {
    /// The id of the decision.
    pub id: Uuid,
    /// A sentence or two that name it.
    pub message: String,
}

impl Screened {
    /// Set if the guards redacted anything.
    pub fn notice(&self) -> Option<&RedactionNotice> {
        self.notice.as_ref()
    }

    /// The whole message.
    pub fn message(&self) -> &Json {
        &self.message
    }

    /// The message, and what the guards found in it.
    pub fn into_parts(self) -> (Json, Vec<FindingRecord>) {
        (self.message, self.findings)
    }
}

/// What the engine keeps of a forwarded call until its tool has answered.
pub struct PendingResult<'a> {
    pub(crate) trail: AuditTrail<'a>,
    pub(crate) pending_write: Option<Box<PendingWrite>>,
    /// The id of the approval that the call spent.
    pub(crate) approval: Option<String>,
    /// Whether the call counted against any budget.
    pub(crate) is_paid: bool,
}

impl PendingResult<'_> {
    /// The message that has the tool's `answer`, less any hidden text of the file that the call changed.
    pub fn mask_hidden_text(&self, answer: Node<'_>) -> Result<Json, JsonError> {
        let write = self.pending_write.as_ref();
        write.map_or_else(|| Ok(answer.document().clone()), |write| write.reply_mask.apply(answer))
    }

    /// Judges what the tool answered, under the policy that judged the call.
    pub async fn screen(&self, result: Payload) -> Result<Screened, Refusal> {
        Ok(screen(&self.trail, Origin::Result, result, None).await?.1)
    }

    /// Records that what the tool answered is withheld unread.
    pub async fn withhold(&self, grounds: Grounds) -> Refusal {
        let denied = screen(&self.trail, Origin::Result, Payload::empty(), Some(grounds)).await;
        denied.map_or_else(|refusal| refusal, |(decision, _)| Refusal::new(decision))
    }

    /// Notes that the upstream wants this call again with more input and `state`, so that the retry neither pays nor
    /// asks for approval twice.
    pub async fn expect_retry(&self, state: &str) {
        retry::expect(
            &self.trail.engine.store,
            &self.trail.call,
            state,
            self.is_paid,
            self.approval.as_deref(),
        )
        .await;
    }
}

impl Engine {
    /// Judges `text` that belongs to `target` and answers no call in hand, such as a tool's description. Text with no
    /// strings to read is let through without a decision.
    pub async fn screen_text(
        &self,
        policy: &Policy,
        caller: &Caller,
        target: &Target,
        origin: Origin,
        text: Payload,
    ) -> Result<Screened, Refusal> {
        if text.texts().len() == 0 {
            return Ok(Screened { message: text.message().clone(), findings: Vec::new(), notice: None });
        }
        let request = CallRequest::without_arguments(target.clone());
        Ok(self.screen_without_call(policy, caller, request, origin, text).await?.1)
    }

    /// Judges the result of a call that the agent made by itself. The values of credentials are replaced in `result`
    /// first, and then `read` says which of its strings are text. The outer error is that of `read`.
    pub async fn screen_reported_result(
        &self,
        policy: &Policy,
        caller: &Caller,
        request: CallRequest,
        result: Node<'_>,
        read: impl FnOnce(Node<'_>) -> Result<Payload, JsonError>,
    ) -> Result<Result<(Decision, Screened), Refusal>, JsonError> {
        let scrubbed = self.broker.vault().scrub_json(result)?;
        let text = read(result.in_edited(&scrubbed))?;
        Ok(self.screen_without_call(policy, caller, request, Origin::Result, text).await)
    }

    /// Judges `text` and not `request`, which is only recorded with it.
    ///
    /// A rejected token or run name withholds a result, whose labels would otherwise miss their run. Other text is
    /// judged in the agent's own run, so that a worker whose token has expired can still connect and be told so.
    async fn screen_without_call(
        &self,
        policy: &Policy,
        caller: &Caller,
        request: CallRequest,
        origin: Origin,
        text: Payload,
    ) -> Result<(Decision, Screened), Refusal> {
        let CallState { context, objection, .. } = CallState::load(&self.store, policy, caller).await?;
        let call = policy.call(request, context);
        let secrets = policy.find_secrets(&call, &Reservations::open(self, &call, false).budgets()).await;
        let trail = AuditTrail::new(self, policy, call, &secrets);
        screen(&trail, origin, text, objection.filter(|_| origin == Origin::Result)).await
    }
}

/// Evaluates `text`, redacts it and records the decision.
async fn screen(
    trail: &AuditTrail<'_>,
    origin: Origin,
    text: Payload,
    objection: Option<Grounds>,
) -> Result<(Decision, Screened), Refusal> {
    let (AuditTrail { engine, policy, call, .. }, started) = (trail, Instant::now());
    let (text, reservations) = (Arc::new(text), Reservations::open(engine, call, false));
    let mut exceptions = ExceptionLookup::new(engine, call, origin);
    let mut evaluation = policy
        .evaluate_text(call, origin, &text, objection, &reservations.budgets(), Some(&mut exceptions))
        .await;
    let spent_exceptions = exceptions.finish(&mut evaluation);
    engine.metrics.count_plugins(&evaluation.traces);

    let message = evaluation.redact(&text);
    let decision = trail.decision_with_id(Uuid::now_v7(), &evaluation);
    let notice = advice::redaction_notice(call, &evaluation, &decision)
        .map(|message| RedactionNotice { id: decision.id, message });
    let findings = finding_records(&evaluation, &text, TOLD_FINDINGS, &engine.broker.vault());
    // Every listing of tools passes through here; only one in which something was found is worth a record.
    let mut recorded = Ok(());
    if origin == Origin::Result || evaluation.is_notable() {
        recorded = trail.record(&decision, evaluation, &text).await;
        engine.metrics.results.count(recorded.as_ref().err().map_or(&decision, Refusal::decision), started);
    }
    let goes_ahead = recorded.is_ok() && decision.verdict == Outcome::Allow;
    spent_exceptions.settle(&engine.store, goes_ahead).await;
    recorded?;
    reservations.settle(goes_ahead).await;
    if decision.verdict != Outcome::Allow {
        return Err(Refusal::new(decision));
    }
    Ok((decision, Screened { message, findings, notice }))
}
