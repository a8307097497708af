//! The one path that every call and result takes: judge, record, and only then let through.

mod budget_log;
mod budgets;
mod context;
mod fingerprint;
mod holds;
mod host_checks;
mod judgement;
mod markers;
mod masking;
mod outgoing;
mod protected;
mod record;
mod rehearsal;
mod restore;
mod retry;
mod scratch;
mod shadow;
mod shorten;
mod stages;
mod unsettled;

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::config::Agent;
use wardpost_model::json::{Json, JsonError, Node};
use wardpost_model::{Call, DELEGATE_TO, Decision, FindingRecord, Grounds, Hop, Origin, Outcome, Payload};
use wardpost_store::Approval;

use budgets::Bill;
use context::Context;
pub(crate) use context::unrecorded;
pub(crate) use holds::approval_id;
pub(crate) use judgement::at_field;
use outgoing::Outgoing;
pub(crate) use protected::Protected;
use record::RecordedArguments;
pub use rehearsal::{Rehearsal, Rehearsed, Scene};
pub(crate) use restore::{Contents, FileRead, FileWrite};
pub(crate) use scratch::Scratch;
pub use shorten::shortened_to;
pub(crate) use unsettled::Unsettled;

use crate::chain::Standing;
use crate::{Claims, Gateway, Generation, Target};

/// A call as a front door hands it in.
pub struct Request {
    /// The authenticated agent.
    pub agent: String,
    /// What it calls.
    pub target: Target,
    /// The arguments, inside the message that would be forwarded.
    pub arguments: Payload,
}

/// What has gone before a call that is not the first attempt.
#[derive(Clone, Copy, Default)]
pub(crate) struct Earlier<'a> {
    /// The `requestState`, empty if there is none, of a call that says it answers an `input_required`.
    pub(crate) state: Option<&'a str>,
    /// The request for approval that the call was kept open for, as it was answered.
    pub(crate) awaited: Option<&'a Approval>,
}

/// A call that was allowed and is in the audit log. Only the pipeline makes one, and forwarding takes one.
pub(crate) struct Permitted {
    context: Context,
    message: Json,
    decision: Decision,
    /// Whether it counted against any budget.
    paid: bool,
}

/// Text that was let through, perhaps redacted, with the decision that did so.
pub(crate) struct Passed {
    pub(crate) message: Json,
    pub(crate) decision: Decision,
    /// What guards found in a result or other text; nothing for a call.
    pub(crate) findings: Vec<FindingRecord>,
}

impl Permitted {
    /// The whole message to forward, with any redactions made, credentials filled in and hidden text put back.
    pub(crate) fn message(&self) -> &Json {
        &self.message
    }

    /// The call as it was judged.
    pub(crate) fn call(&self) -> &Call {
        &self.context.call
    }

    /// Its arguments, with any redactions made.
    pub(crate) fn arguments(&self) -> Node<'_> {
        self.call().arguments.root_in(&self.message)
    }

    /// The generation that judged the call, and will judge its result.
    pub(crate) fn generation(&self) -> &Arc<Generation> {
        &self.context.generation
    }

    /// The decision that allowed it.
    pub(crate) fn decision(&self) -> &Decision {
        &self.decision
    }

    /// The message that has the tool's `answer`, less any hidden text of the file that the call changed.
    pub(crate) fn mask_answer(&self, answer: Node<'_>) -> Result<Json, JsonError> {
        let write = self.context.outgoing.pending_write.as_ref();
        write.map_or_else(|| Ok(answer.document().clone()), |write| write.reply_mask.apply(answer))
    }

    /// Records that what the tool answered is withheld unread, and returns that decision.
    pub(crate) async fn withhold_result(&self, grounds: Grounds) -> Box<Decision> {
        match self.context.judge_text(Origin::Result, Payload::empty(), Some(grounds)).await {
            Ok(passed) => Box::new(passed.decision),
            Err(denial) => denial,
        }
    }

    /// Judges what the tool answered. Returns the whole message that carries it, with any redactions made.
    pub(crate) async fn judge_result(&self, result: Payload) -> Result<Passed, Box<Decision>> {
        self.context.judge_text(Origin::Result, result, None).await
    }
}

impl Gateway {
    /// Judges a call and commits the decision. A hold is returned at once, and names its request for approval.
    /// `forwarding` is None for a call that the agent makes by itself, into which no credential is ever filled.
    /// `file` is the file that it writes, if any.
    pub(crate) async fn judge_call(
        &self,
        generation: Arc<Generation>,
        request: Request,
        claims: &Claims,
        forwarding: Option<Earlier<'_>>,
        file: Option<FileWrite>,
    ) -> Result<Permitted, Box<Decision>> {
        let started = Instant::now();
        let outcome = self.decide_call(generation, request, claims, forwarding, file).await;
        let decision = outcome.as_ref().map_or_else(|refusal| &**refusal, Permitted::decision);
        self.shared.metrics.calls.count(decision, started);
        outcome
    }

    async fn decide_call(
        &self,
        generation: Arc<Generation>,
        request: Request,
        claims: &Claims,
        forwarding: Option<Earlier<'_>>,
        file: Option<FileWrite>,
    ) -> Result<Permitted, Box<Decision>> {
        let Standing { scene, objection, may_have_ruling, .. } =
            self.find_standing(&generation, &request, claims).await?;
        let Earlier { state, awaited } = forwarding.unwrap_or_default();
        // A person's no stands even if the policy or the run has changed while they thought about it.
        let objection = objection.or_else(|| request.target.objection()).or_else(|| holds::denial(awaited?));
        let call = generation.call(request, scene);
        let prepaid = match state {
            Some(state) => Box::pin(retry::is_prepaid(&self.shared.store, &call, state)).await,
            None => false,
        };
        let bill = Bill::open(self, &call, prepaid);
        let searches_file = file.as_ref().is_some_and(|file| file.call.is_edit());
        let mut judgement = generation.judge_call(&call, objection, searches_file, &bill.tabs()).await;
        self.shared.metrics.count_plugins(&judgement.traces);
        let outgoing = self.prepare(&generation, &call, &mut judgement, forwarding.is_some(), file).await;

        let arguments = RecordedArguments::new(&call.arguments, &judgement, &self.shared.broker.vault());
        let context = Context { gateway: self.clone(), generation, call, arguments, outgoing };
        // A person's answer is used up or stands, even if nothing holds the call any more.
        let Passed { message, decision, .. } =
            if judgement.is_held() || (may_have_ruling && !judgement.is_denied()) {
                Box::pin(context.conclude_held(judgement, state)).await?
            } else {
                context.conclude(judgement).await?
            };
        if let Some(state) = state.filter(|_| prepaid && decision.verdict == Outcome::Hold) {
            Box::pin(retry::prepay(&self.shared.store, &context.call, state)).await;
        }
        let paid = bill.settle(decision.verdict == Outcome::Allow).await;
        if decision.verdict != Outcome::Allow {
            return Err(Box::new(decision));
        }
        Ok(Permitted { context, message, decision, paid })
    }

    /// Judges `text` and not the call that it came from: a result that is handed in, or text from an upstream that
    /// answers no call in hand, such as a tool's description.
    ///
    /// A rejected claim withholds a result, whose labels would otherwise miss their run. Other text is judged in
    /// the agent's own run, so that a worker whose token has expired can still connect and be told so.
    pub(crate) async fn judge_alone(
        &self,
        generation: Arc<Generation>,
        request: Request,
        claims: &Claims,
        origin: Origin,
        text: Payload,
    ) -> Result<Passed, Box<Decision>> {
        let Standing { scene, objection, .. } = self.find_standing(&generation, &request, claims).await?;
        let objection = objection.filter(|_| origin == Origin::Result);
        let call = generation.call(request, scene);
        let masking = generation.mask_only(&call, &Bill::open(self, &call, false).tabs()).await;
        let arguments = RecordedArguments::new(&call.arguments, &masking, &self.shared.broker.vault());
        let outgoing = Outgoing::new(call.arguments.message().clone());
        Context { gateway: self.clone(), generation, call, arguments, outgoing }
            .judge_text(origin, text, objection)
            .await
    }

    async fn find_standing(
        &self,
        generation: &Generation,
        request: &Request,
        claims: &Claims,
    ) -> Result<Standing, Box<Decision>> {
        self.standing(generation, &request.agent, claims)
            .await
            .map_err(|error| unrecorded(generation, &error, false))
    }
}

impl Generation {
    fn call(&self, request: Request, scene: Scene) -> Arc<Call> {
        let Request { agent, target, arguments } = request;
        let Target { tool, operation, operation_from, operation_hint, working_folder, .. } = target;
        // An agent that this generation does not know has no rights.
        let stranger = Agent::default();
        let hop = |agent: &String| {
            let rights = self.config().agents.get(agent).unwrap_or(&stranger);
            Hop {
                agent: agent.clone(),
                may_call: rights.may_call.spellings(),
                may_delegate: rights.may_delegate.spellings(),
                can_call: rights.may_call.covers(&tool, operation),
                can_delegate: rights.may_delegate.covers(&tool, operation),
            }
        };
        let chain = scene.delegators.iter().chain([&agent]).map(hop).collect();
        let (id, time, arguments) =
            (Uuid::now_v7(), scene.time.unwrap_or_else(Timestamp::now), Arc::new(arguments));
        let chain_id = scene.chain_id.or_else(|| (tool == DELEGATE_TO).then(|| id.to_string()));
        Arc::new(Call {
            id,
            time,
            agent,
            tool,
            operation,
            operation_from,
            operation_hint,
            working_folder,
            arguments,
            run: scene.run,
            chain,
            chain_id,
        })
    }
}
