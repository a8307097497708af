//! The steps of [`Engine::authorize`](crate::Engine::authorize) with every write left out: what a call would get now.

mod budgets;
mod exceptions;

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::value::RawValue;
use wardpost_model::credentials::Vault;
use wardpost_model::json::Json;
use wardpost_model::{
    Alteration, Call, Decision, FindingRecord, Grounds, HOOK_UPSTREAM, Origin, Payload, PluginTrace,
    REDACTION_MARKER, Remedy, reason,
};
use wardpost_policy::{
    ApprovalRef, Budgets, CallContext, CallRequest, Evaluation, MemoryReservations, Policy, finding_records,
};
use wardpost_redaction::{FileCall, MarkerKind};
use wardpost_store::{ApprovalState, Error, Store};

use self::budgets::ReadOnlyCounters;
pub use self::budgets::Shortfall;
pub use self::exceptions::Objection;
use self::exceptions::ReadOnlyExceptions;
use crate::approvals::holds;
use crate::audit::arguments::RecordedArguments;
use crate::credentials::fill::{CredentialFiller, Document};
use crate::fingerprint::fingerprint;
use crate::markers;
use crate::outgoing::could_store_marker;

/// As many as a record has.
const FINDINGS: usize = 64;

/// Judges calls by what a store knows, and changes nothing in it.
pub struct Preview {
    /// None if there is no store yet.
    pub store: Option<Store>,
    /// Its credentials.
    pub vault: Arc<Vault>,
}

/// What to treat as if a person had lifted it.
#[derive(Clone, Default)]
pub struct Waivers {
    /// Every suspension.
    pub suspensions: bool,
    /// Every hold.
    pub holds: bool,
    /// These objections.
    pub objections: Vec<Objection>,
}

/// What a call or its result would get.
pub struct Previewed {
    /// The call as plugins saw it.
    pub call: Arc<Call>,
    /// The decision, whose id is in no log.
    pub decision: Decision,
    /// The arguments as a record would show them, with no secret.
    pub arguments: Option<Box<RawValue>>,
    /// Why those are not the call's own.
    pub arguments_altered: Option<Alteration>,
    /// Each plugin's answer.
    pub plugins: Vec<PluginTrace>,
    /// What guards found.
    pub findings: Vec<FindingRecord>,
    /// The labels that the run would gain.
    pub labels_added: Vec<String>,
    /// Every denial and hold that an exception could lift, the deciding one or not.
    pub objections: Vec<Objection>,
    /// The budgets that have too little left.
    pub shortfalls: Vec<Shortfall>,
    /// The agents of the chain that are suspended.
    pub suspended: Vec<String>,
    /// Whether a gateway would read the file that the call changes, and might then decide otherwise.
    pub depends_on_file: bool,
}

impl Preview {
    /// Judges the call, or else its `result`.
    pub async fn judge(
        &self,
        policy: &Policy,
        request: CallRequest,
        context: CallContext,
        result: Option<&Arc<Payload>>,
        waivers: &Waivers,
    ) -> Result<Previewed, Error> {
        let (store, refusal) = (self.store.as_ref(), request.target.objection());
        let call = policy.call(request, context);
        let suspended = if waivers.suspensions { Vec::new() } else { self.suspended(&call).await? };
        let suspension = suspended.last().map(|agent| {
            Grounds::of_host(reason::AGENT_SUSPENDED, format!("the operator has suspended agent `{agent}`"))
        });

        let counters = ReadOnlyCounters::new(self.store.clone(), &call);
        let budgets =
            Budgets::new(&call, counters.clone(), MemoryReservations::open(&Arc::default(), &call), &[]);
        let origin = if result.is_some() { Origin::Result } else { Origin::Arguments };
        let mut exceptions =
            ReadOnlyExceptions::load(store, policy, &call, origin, &waivers.objections).await?;
        let mut evaluation = match result {
            Some(text) => {
                policy.evaluate_text(&call, origin, text, suspension, &budgets, Some(&mut exceptions)).await
            }
            None => {
                policy
                    .evaluate_call(&call, suspension.or(refusal), false, &budgets, Some(&mut exceptions))
                    .await
            }
        };
        evaluation.alarms = exceptions.alarms;

        let payload = result.unwrap_or(&call.arguments);
        let message = evaluation.redact(payload);
        let file = call.tool.parts().filter(|_| result.is_none());
        let file = file.and_then(|(_, tool)| FileCall::recognize(tool, call.arguments.root(), |_| true));
        if result.is_none() && !evaluation.is_denied() {
            if let Err(grounds) = self.prepare(policy, &call, &message, file).await {
                evaluation.add_answer(None, Remedy::Deny, grounds);
            }
            self.apply_approval(&call, &mut evaluation).await?;
        }
        if waivers.holds {
            evaluation.waive(&evaluation.holds.clone());
        }

        let of_arguments = match result {
            Some(_) => policy.find_secrets(&call, &budgets).await,
            None => evaluation.clone(),
        };
        let shown = RecordedArguments::new(&call.arguments, &of_arguments, &self.vault).logged;
        let mut decision = evaluation.decision(call.id, &call, policy.generation());
        for message in decision
            .alerts
            .iter_mut()
            .map(|alert| &mut alert.message)
            .chain([&mut decision.message])
            .flatten()
        {
            hide_secrets(message, &evaluation, payload);
            hide_secrets(message, &of_arguments, &call.arguments);
        }
        let shortfalls = std::mem::take(&mut *counters.shortfalls.lock());
        Ok(Previewed {
            decision,
            arguments: shown.value,
            arguments_altered: shown.altered,
            findings: finding_records(&evaluation, payload, FINDINGS, &self.vault),
            labels_added: evaluation.new_labels(&call.run),
            objections: exceptions.objections,
            shortfalls,
            suspended,
            depends_on_file: file.is_some_and(|file| {
                markers::may_have(&call.arguments, &MarkerKind::ALL)
                    || (file.is_edit() && evaluation.finding_count() > 0)
            }),
            plugins: evaluation.traces,
            call,
        })
    }

    async fn suspended(&self, call: &Call) -> Result<Vec<String>, Error> {
        let Some(store) = &self.store else { return Ok(Vec::new()) };
        let all = store.suspensions().await?;
        Ok(call.chain.iter().map(|hop| hop.agent.clone()).filter(|agent| all.contains_key(agent)).collect())
    }

    /// What making the tool's `message` would object to. The `file` that the call changes is not read.
    async fn prepare(
        &self,
        policy: &Policy,
        call: &Call,
        message: &Json,
        file: Option<FileCall>,
    ) -> Result<(), Grounds> {
        let is_hook = call.tool.upstream() == Some(HOOK_UPSTREAM);
        if let Some(store) =
            self.store.as_ref().filter(|_| file.is_none() && could_store_marker(policy, call))
        {
            let kinds: &[_] = if is_hook { &MarkerKind::ALL } else { &[MarkerKind::Redaction] };
            markers::refuse_issued(store, call.arguments.leaves().collect(), kinds).await?;
        }
        let Some((upstream, _)) = policy.config().upstream_of(&call.tool).filter(|_| !is_hook) else {
            return Ok(());
        };
        let document = file.map(|call| Document { call, lines: HashSet::new() });
        let needed = upstream.credentials().map(String::from).collect();
        let filler = CredentialFiller::new(Arc::clone(&self.vault), policy.config(), needed);
        filler
            .and_then(|filler| filler.fill(call, message, document.as_ref()))
            .map(drop)
            .map_err(|grounds| *grounds)
    }

    /// Takes account of what a person has said, or been asked, about this very call.
    async fn apply_approval(&self, call: &Call, evaluation: &mut Evaluation) -> Result<(), Error> {
        let Some(store) = &self.store else { return Ok(()) };
        let Some(request) = store.approval_for(&fingerprint(call, None)).await? else { return Ok(()) };
        if let Some(grounds) = holds::denial(&request) {
            evaluation.add_answer(None, Remedy::Deny, grounds);
        } else if (request.state == ApprovalState::Approved && evaluation.waive(&request.call.holds))
            || (request.state == ApprovalState::Pending && evaluation.is_held())
        {
            evaluation.approval = Some(ApprovalRef { id: request.id, decided_by: request.decided_by });
        }
        Ok(())
    }
}

/// A plugin may quote a value in its `message`, and know nothing of what a guard found there.
fn hide_secrets(message: &mut String, evaluation: &Evaluation, payload: &Payload) {
    for found in evaluation.secrets() {
        let secret = payload.text(found.text).and_then(|leaf| leaf.text.get(found.span));
        if let Some(secret) = secret.filter(|secret| !secret.is_empty() && message.contains(secret)) {
            *message = message.replace(secret, &format!("{REDACTION_MARKER}]"));
        }
    }
}
