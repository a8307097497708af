//! Judges what comes back for a call, and puts each decision about it in the store.

use std::sync::Arc;
use std::time::Instant;

use uuid::Uuid;
use wardpost_model::{Call, Decision, Event, Grounds, Origin, Outcome, Payload, reason};
use wardpost_store::{Entry, RunUpdate};

use super::Passed;
use super::budgets::Bill;
use super::judgement::Judgement;
use super::markers;
use super::outgoing::Outgoing;
use super::record::{self, RecordedArguments};
use crate::{Gateway, Generation};

/// The most findings that an agent inside the process is told of. Each may quote a kilobyte.
const TOLD_FINDINGS: usize = 1024;

/// What the judgements of one call and of its results share.
pub(super) struct Context {
    pub(super) gateway: Gateway,
    pub(super) generation: Arc<Generation>,
    pub(super) call: Arc<Call>,
    pub(super) arguments: RecordedArguments,
    pub(super) outgoing: Outgoing,
}

impl Context {
    /// Decides on the call and commits that. The message may go on only if the decision allows it.
    pub(super) async fn conclude(&self, judgement: Judgement) -> Result<Passed, Box<Decision>> {
        let passed = self.decide(&judgement);
        self.record(&passed.decision, judgement, &self.call.arguments).await?;
        Ok(passed)
    }

    pub(super) fn decide(&self, judgement: &Judgement) -> Passed {
        if !judgement.is_denied() && !judgement.is_held() && !self.outgoing.credentials.is_empty() {
            self.gateway.shared.broker.note_use(self.outgoing.credentials.clone());
        }
        Passed {
            message: self.outgoing.message.clone(),
            decision: judgement.decision(self.call.id, &self.call, &self.generation),
            findings: Vec::new(),
        }
    }

    pub(super) async fn judge_text(
        &self,
        origin: Origin,
        text: Payload,
        objection: Option<Grounds>,
    ) -> Result<Passed, Box<Decision>> {
        let (metrics, started) = (&self.gateway.shared.metrics, Instant::now());
        let (text, bill) = (Arc::new(text), Bill::open(&self.gateway, &self.call, false));
        let mut judgement =
            self.generation.judge_text(&self.call, origin, &text, objection, &bill.tabs()).await;
        metrics.count_plugins(&judgement.traces);
        let message = judgement.cleaned(&text);
        let decision = judgement.decision(Uuid::now_v7(), &self.call, &self.generation);
        let findings =
            record::findings(&judgement, &text, TOLD_FINDINGS, &self.gateway.shared.broker.vault());
        // Every listing of tools passes through here; only one in which something was found is worth a record.
        if origin == Origin::Result || judgement.is_notable() {
            let recorded = self.record(&decision, judgement, &text).await;
            metrics.results.count(recorded.as_ref().err().map_or(&decision, |denial| &**denial), started);
            recorded?;
        }
        bill.settle(decision.verdict == Outcome::Allow).await;
        if decision.verdict != Outcome::Allow {
            return Err(Box::new(decision));
        }
        Ok(Passed { message, decision, findings })
    }

    /// Waits for the commit, except for a result that changes nothing and in which nothing was found.
    async fn record(
        &self,
        decision: &Decision,
        judgement: Judgement,
        payload: &Payload,
    ) -> Result<(), Box<Decision>> {
        let (store, origin) = (&self.gateway.shared.store, judgement.origin);
        let awaited = origin == Origin::Arguments || judgement.is_notable();
        let entry = self.entry(decision, judgement, payload);
        if !awaited && entry.run.as_ref().is_none_or(|run| run.markers.is_empty()) {
            store.enqueue(entry).await;
            return Ok(());
        }
        store
            .commit(entry)
            .await
            .map_err(|error| unrecorded(&self.generation, &error, origin == Origin::Result))
    }

    pub(super) fn entry(&self, decision: &Decision, judgement: Judgement, payload: &Payload) -> Entry {
        let origin = judgement.origin;
        // Those that this run has already go too, because its agent may have moved on to another.
        let labels = judgement.labels_given().to_vec();
        let markers = match origin {
            Origin::Arguments => Vec::new(),
            _ => markers::issued_with(payload, &judgement, &self.gateway.shared.broker.vault()),
        };
        let run = Some(RunUpdate { id: self.call.run.id.clone(), labels, markers });
        let judged = Box::new(record::judged(self, decision.clone(), judgement, payload));
        let event = if origin == Origin::Arguments { Event::Call(judged) } else { Event::Result(judged) };
        Entry { event, run }
    }
}

/// The denial of something that the store could not take. It is the one decision that has no record.
pub(crate) fn unrecorded(
    generation: &Generation,
    error: &wardpost_store::Error,
    executed: bool,
) -> Box<Decision> {
    tracing::error!("denying a call, because the audit log is unavailable: {error}");
    let message = if executed {
        "The tool ran, but Wardpost withheld its result because the audit log is unavailable."
    } else {
        "Wardpost denied this call because the audit log is unavailable; try again later."
    };
    Box::new(Decision {
        id: Uuid::now_v7(),
        verdict: Outcome::Deny,
        reason: Some(reason::AUDIT_UNAVAILABLE.into()),
        message: Some(message.into()),
        plugin: None,
        rule: None,
        generation: generation.number(),
        detail: executed.then(|| ("executed".into(), true.into())).into_iter().collect(),
        alerts: Vec::new(),
    })
}
