//! The path of a call through the engine: load its state, evaluate it, prepare its message, and commit the decision.

use std::sync::Arc;
use std::time::Instant;

use wardpost_model::json::{Json, Node};
use wardpost_model::{Call, Decision, Grounds, Origin, Outcome, reason};
use wardpost_policy::{CallRequest, Policy};
use wardpost_store::Approval;

use crate::approvals::holds;
use crate::audit::trail::AuditTrail;
use crate::budgets::reservations::Reservations;
use crate::call_state::CallState;
use crate::caller::Caller;
use crate::engine::Engine;
use crate::exceptions::lookup::ExceptionLookup;
use crate::outgoing::{Delivery, Outgoing, Preparation};
use crate::refusal::{Refusal, approval_id};
use crate::restore::FileWrite;
use crate::retry;
use crate::screen::PendingResult;

/// What a frontend knows of a call that it will forward, besides the call itself.
#[derive(Default)]
pub struct Attempt<'a> {
    /// The `requestState`, empty if there is none, of a call that says it answers an `input_required`.
    pub state: Option<&'a str>,
    /// The request for approval that the call was kept open for, as it was answered.
    pub awaited: Option<&'a Approval>,
    /// The file that the call writes, if any.
    pub file: Option<FileWrite>,
}

/// A call that was allowed and is in the audit log. By itself it is only advice, for a tool that the agent runs.
pub struct Allowed {
    call: Arc<Call>,
    message: Json,
    decision: Decision,
}

impl Allowed {
    /// The call as it was judged.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The whole message that carries the call, as the tool is to get it.
    pub fn message(&self) -> &Json {
        &self.message
    }

    /// The arguments in that message.
    pub fn arguments(&self) -> Node<'_> {
        self.call.arguments.root_in(&self.message)
    }

    /// The decision that allowed it.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }
}

/// The permission to forward one call once. Only [`Engine::authorize`] makes one, after it has committed the decision.
pub struct Permitted<'a> {
    allowed: Allowed,
    result: PendingResult<'a>,
}

impl<'a> Permitted<'a> {
    /// Uses the permission up. The message has its redactions made, credentials filled in and hidden text put back, and
    /// the [`PendingResult`] is the only way to clear the tool's answer for the agent.
    pub fn into_parts(self) -> (Allowed, PendingResult<'a>) {
        (self.allowed, self.result)
    }
}

/// A committed decision on a call, whatever its verdict.
struct Decided<'a> {
    trail: AuditTrail<'a>,
    decision: Decision,
    outgoing: Outgoing,
    /// Whether it counted against any budget.
    is_paid: bool,
}

impl Engine {
    /// Judges a call that the gateway will forward. A hold is returned at once, and names its request for approval.
    pub async fn authorize<'a>(
        &'a self,
        policy: &'a Policy,
        caller: &Caller,
        request: CallRequest,
        attempt: Attempt<'_>,
    ) -> Result<Permitted<'a>, Refusal> {
        self.decide(policy, caller, request, Delivery::Gateway, attempt).await?.into_permit()
    }

    /// Judges a call that the agent will make by itself. No credential is ever filled into one.
    pub async fn advise(
        &self,
        policy: &Policy,
        caller: &Caller,
        request: CallRequest,
        file: Option<FileWrite>,
    ) -> Result<Allowed, Refusal> {
        let attempt = Attempt { file, ..Attempt::default() };
        Ok(self.decide(policy, caller, request, Delivery::Agent, attempt).await?.into_permit()?.allowed)
    }

    /// Denies and records a call that the frontend will not forward: one whose target is refused or not granted.
    pub async fn deny(&self, policy: &Policy, caller: &Caller, request: CallRequest) -> Refusal {
        match self.decide(policy, caller, request, Delivery::Nobody, Attempt::default()).await {
            Ok(decided) => Refusal::new(decided.decision),
            Err(refusal) => refusal,
        }
    }

    /// The objection to all that `caller` sends, if it or an agent that it acts for is suspended.
    pub async fn suspension(&self, policy: &Policy, caller: &Caller) -> Result<Option<Grounds>, Refusal> {
        let state = CallState::load(&self.store, policy, caller).await?;
        Ok(state.objection.filter(|grounds| grounds.reason == reason::AGENT_SUSPENDED))
    }

    /// Decides, and counts the decision in the metrics. The error is a failure of the store.
    async fn decide<'a>(
        &'a self,
        policy: &'a Policy,
        caller: &Caller,
        request: CallRequest,
        delivery: Delivery,
        attempt: Attempt<'_>,
    ) -> Result<Decided<'a>, Refusal> {
        let started = Instant::now();
        let outcome = self.evaluate_and_commit(policy, caller, request, delivery, attempt).await;
        self.metrics.calls.count(outcome.as_ref().map_or_else(Refusal::decision, |it| &it.decision), started);
        outcome
    }

    async fn evaluate_and_commit<'a>(
        &'a self,
        policy: &'a Policy,
        caller: &Caller,
        request: CallRequest,
        delivery: Delivery,
        Attempt { state, awaited, file }: Attempt<'_>,
    ) -> Result<Decided<'a>, Refusal> {
        // Load. A person's no stands even if the policy or the run has changed while they thought about it.
        let CallState { context, objection, may_have_approval_decision, .. } =
            CallState::load(&self.store, policy, caller).await?;
        let objection = objection.or_else(|| request.target.objection()).or_else(|| holds::denial(awaited?));
        let call = policy.call(request, context);
        let is_prepaid = match state {
            Some(state) => Box::pin(retry::is_prepaid(&self.store, &call, state)).await,
            None => false,
        };

        // Evaluate.
        let reservations = Reservations::open(self, &call, is_prepaid);
        let searches_file = file.as_ref().is_some_and(|file| file.call.is_edit());
        let mut exceptions = ExceptionLookup::new(self, &call, Origin::Arguments);
        let mut evaluation = policy
            .evaluate_call(&call, objection, searches_file, &reservations.budgets(), Some(&mut exceptions))
            .await;
        let spent_exceptions = exceptions.finish(&mut evaluation);
        self.metrics.count_plugins(&evaluation.traces);

        // Prepare the message, which can still deny the call.
        let mut outgoing =
            Preparation { engine: self, policy, call: &call, delivery }.run(&mut evaluation, file).await;

        // Commit. A person's answer is used up or stands, even if nothing holds the call any more.
        let trail = AuditTrail::new(self, policy, call, &evaluation);
        let committed = if evaluation.is_held() || (may_have_approval_decision && !evaluation.is_denied()) {
            Box::pin(holds::commit_with_approval(&trail, evaluation, state)).await
        } else {
            trail.commit_call(evaluation).await
        };

        // Settle what depends on the verdict.
        let is_allowed = committed.as_ref().is_ok_and(|decision| decision.verdict == Outcome::Allow);
        spent_exceptions.settle(&self.store, is_allowed).await;
        let decision = committed?;
        if is_allowed && !outgoing.credentials.is_empty() {
            self.broker.note_use(std::mem::take(&mut outgoing.credentials));
        }
        if let Some(state) = state.filter(|_| is_prepaid && decision.verdict == Outcome::Hold) {
            Box::pin(retry::prepay(&self.store, &trail.call, state)).await;
        }
        let is_paid = reservations.settle(is_allowed).await;
        Ok(Decided { trail, decision, outgoing, is_paid })
    }
}

impl<'a> Decided<'a> {
    fn into_permit(self) -> Result<Permitted<'a>, Refusal> {
        let Self { trail, decision, outgoing: Outgoing { message, pending_write, .. }, is_paid } = self;
        if decision.verdict != Outcome::Allow {
            return Err(Refusal::new(decision));
        }
        let approval = approval_id(&decision).map(String::from);
        Ok(Permitted {
            allowed: Allowed { call: Arc::clone(&trail.call), message, decision },
            result: PendingResult { trail, pending_write, approval, is_paid },
        })
    }
}
