//! Writes the audit records of one call and of what comes back for it.

use std::sync::Arc;

use uuid::Uuid;
use wardpost_model::{Call, Decision, Event, Judged, Origin, Outcome, Payload, cut, printable};
use wardpost_policy::{Evaluation, Policy, finding_records};
use wardpost_store::{AuditEntry, Error, HeldCall, RunUpdate};

use crate::advice;
use crate::audit::arguments::RecordedArguments;
use crate::engine::Engine;
use crate::markers;
use crate::refusal::Refusal;

/// With their quoted fragments, this keeps a record under about 100 KiB besides its arguments.
const FINDINGS: usize = 64;

/// A name that no server would accept need not be kept whole.
const TOOL_BYTES: usize = 512;

/// What the records of one call share.
pub(crate) struct AuditTrail<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) policy: &'a Policy,
    pub(crate) call: Arc<Call>,
    arguments: RecordedArguments,
}

impl<'a> AuditTrail<'a> {
    /// `evaluation` says where the secrets in the call's arguments are.
    pub(crate) fn new(
        engine: &'a Engine,
        policy: &'a Policy,
        call: Arc<Call>,
        evaluation: &Evaluation,
    ) -> Self {
        let arguments = RecordedArguments::new(&call.arguments, evaluation, &engine.broker.vault());
        Self { engine, policy, call, arguments }
    }

    /// The decision on the call itself, which has the call's id.
    pub(crate) fn decision(&self, evaluation: &Evaluation) -> Decision {
        self.decision_with_id(self.call.id, evaluation)
    }

    /// A decision that is about to be recorded, so that a denial can name its `id`.
    pub(crate) fn decision_with_id(&self, id: Uuid, evaluation: &Evaluation) -> Decision {
        let mut decision = evaluation.decision(id, &self.call, self.policy.generation());
        if decision.verdict == Outcome::Deny {
            let id_sentence = advice::id_sentence(evaluation, &decision);
            decision.message = decision.message.map(|message| format!("{message} {id_sentence}"));
        }
        decision
    }

    /// Logs what a plugin has denied or redacted, since the agent may not pass that on.
    fn log_alarm(&self, decision: &Decision, evaluation: &Evaluation) {
        let line = match decision.verdict {
            Outcome::Allow => advice::redaction_notice(&self.call, evaluation, decision),
            Outcome::Deny => advice::allowable(evaluation, decision).and_then(|_| decision.message.clone()),
            Outcome::Hold => None,
        };
        line.inspect(|line| tracing::info!("{}", printable(line)));
    }

    /// Decides on the call, and waits until the store has committed that.
    pub(crate) async fn commit_call(&self, evaluation: Evaluation) -> Result<Decision, Refusal> {
        let decision = self.decision(&evaluation);
        self.record(&decision, evaluation, &self.call.arguments).await?;
        Ok(decision)
    }

    /// Records a decision on `payload`. For text that comes back, it waits for the commit only if something was found
    /// or the run changes.
    pub(crate) async fn record(
        &self,
        decision: &Decision,
        evaluation: Evaluation,
        payload: &Payload,
    ) -> Result<(), Refusal> {
        let (store, origin) = (&self.engine.store, evaluation.origin);
        let is_awaited = origin == Origin::Arguments || evaluation.is_notable();
        // Other calls may have filled the run with labels since it was read.
        let if_refused = (!evaluation.labels_given().is_empty()).then(|| Box::new(evaluation.clone()));
        self.log_alarm(decision, &evaluation);
        let entry = self.entry(decision, evaluation, payload);
        if !is_awaited && entry.run.as_ref().is_none_or(|run| run.markers.is_empty()) {
            store.enqueue(entry).await;
            return Ok(());
        }
        match (store.commit(entry).await, if_refused) {
            (Ok(()), _) => Ok(()),
            (Err(Error::TooManyLabels), Some(evaluation)) => {
                Err(Box::pin(self.deny_for_labels(decision.id, *evaluation, payload)).await)
            }
            (Err(error), _) => Err(Refusal::unrecorded(self.policy, &error, origin == Origin::Result)),
        }
    }

    /// Records a denial in place of the decision `id`, whose labels the store has refused.
    pub(crate) async fn deny_for_labels(
        &self,
        id: Uuid,
        mut evaluation: Evaluation,
        payload: &Payload,
    ) -> Refusal {
        evaluation.deny_for_labels();
        let is_result = evaluation.origin == Origin::Result;
        let decision = self.decision_with_id(id, &evaluation);
        match self.engine.store.commit(self.entry(&decision, evaluation, payload)).await {
            Ok(()) => Refusal::new(decision),
            Err(error) => Refusal::unrecorded(self.policy, &error, is_result),
        }
    }

    /// The record of a decision on `payload`, with the changes to the run that are committed with it.
    pub(crate) fn entry(&self, decision: &Decision, evaluation: Evaluation, payload: &Payload) -> AuditEntry {
        let (Self { call, arguments, .. }, origin, vault) =
            (self, evaluation.origin, self.engine.broker.vault());
        // Those that this run has already go too, because its agent may have moved on to another.
        let labels = evaluation.labels_given().to_vec();
        let markers = match origin {
            Origin::Arguments => Vec::new(),
            _ => markers::issued_with(payload, &evaluation, &vault),
        };
        let run = Some(RunUpdate { id: call.run.id.clone(), labels, markers });
        let judged = Box::new(Judged {
            person: call.originator.person().cloned(),
            decision: decision.clone(),
            call_id: call.id,
            agent: call.principal.id().to_owned(),
            tool: cut(&call.tool, TOOL_BYTES).to_owned(),
            operation: call.operation,
            operation_from: call.operation_from,
            operation_hint: call.operation_hint,
            working_folder: call.working_folder.clone(),
            origin,
            arguments: arguments.logged.value.clone(),
            arguments_altered: arguments.logged.altered,
            arguments_sha256: arguments.sha256.clone(),
            run: call.run.id.clone(),
            labels: call.run.labels.clone(),
            labels_added: evaluation.new_labels(&call.run),
            chain_id: call.chain_id.clone(),
            delegated_by: delegators(call),
            findings: finding_records(&evaluation, payload, FINDINGS, &vault),
            findings_omitted: evaluation.finding_count().checked_sub(FINDINGS).filter(|&omitted| omitted > 0),
            allowable: advice::allowable(&evaluation, decision),
            generation_sha256: self.policy.sha256().to_owned(),
            plugins: evaluation.traces,
        });
        let event = if origin == Origin::Arguments { Event::Call(judged) } else { Event::Result(judged) };
        AuditEntry { event, run }
    }

    /// What a person is shown of the call: masked as in the audit log, but with more of a large one.
    pub(crate) fn held_call(&self, evaluation: &Evaluation) -> HeldCall {
        let (call, arguments) = (&self.call, self.arguments.held.as_ref().unwrap_or(&self.arguments.logged));
        HeldCall {
            call_id: call.id,
            agent: call.principal.id().to_owned(),
            person: call.originator.person().cloned(),
            tool: cut(&call.tool, TOOL_BYTES).to_owned(),
            operation: call.operation,
            arguments: arguments.value.clone(),
            arguments_altered: arguments.altered.map(|altered| altered.as_str().into()),
            run: call.run.id.clone(),
            labels: call.run.labels.clone(),
            delegated_by: delegators(call),
            holds: evaluation.holds.clone(),
        }
    }
}

fn delegators(call: &Call) -> Vec<String> {
    call.chain.iter().rev().skip(1).rev().map(|hop| hop.agent.clone()).collect()
}
