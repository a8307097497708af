//! Evaluates with no tool, store or record, for commands that only ask what would happen.

use std::sync::Arc;

use uuid::Uuid;
use wardpost_model::json::Json;
use wardpost_model::{
    BudgetTrace, Call, Decision, FindingRecord, Hold, Origin, Outcome, Payload, PluginTrace,
};

use crate::budgets::memory::{MemoryCounters, MemoryReservations};
use crate::budgets::sources::Budgets;
use crate::evaluation::Evaluation;
use crate::findings::finding_records;
use crate::policy::Policy;
use crate::request::{CallContext, CallRequest};

/// A series of evaluations under one policy, which draw on budgets of their own.
pub struct DryRun<'a> {
    policy: &'a Policy,
    counters: Arc<MemoryCounters>,
    shadow_counters: Arc<MemoryCounters>,
}

/// What would have happened.
pub struct DryRunOutcome {
    /// The decision.
    pub decision: Decision,
    /// The judged value as it would be passed on; none if it would not be.
    pub passed: Option<Json>,
    /// Everything that guards found.
    pub findings: Vec<FindingRecord>,
    /// Each plugin's answer.
    pub plugins: Vec<PluginTrace>,
    /// The labels that the run would gain.
    pub labels_added: Vec<String>,
}

/// What would have happened, with the reservations still open. Dropping it gives them back.
pub(crate) struct UncommittedOutcome {
    pub(crate) outcome: DryRunOutcome,
    reservations: [Arc<MemoryReservations>; 2],
}

impl UncommittedOutcome {
    /// Spends the budgets if the call would go ahead.
    pub(crate) fn commit(self) -> DryRunOutcome {
        if self.outcome.decision.verdict == Outcome::Allow {
            self.reservations.iter().for_each(|reserved| reserved.keep());
        }
        self.outcome
    }
}

impl<'a> DryRun<'a> {
    /// Starts with every budget unspent.
    pub fn new(policy: &'a Policy) -> Self {
        Self { policy, counters: Arc::default(), shadow_counters: Arc::default() }
    }

    /// Judges a call.
    pub async fn call(&self, request: CallRequest, context: CallContext) -> DryRunOutcome {
        self.recorded_call(request, context, &[], &[]).await.commit()
    }

    /// Judges a call for which a person has `waived` these holds, and whose budgets answer as they were `recorded`.
    pub(crate) async fn recorded_call(
        &self,
        request: CallRequest,
        context: CallContext,
        waived: &[Hold],
        recorded: &[BudgetTrace],
    ) -> UncommittedOutcome {
        let objection = request.target.objection();
        let call = self.policy.call(request, context);
        let (budgets, opened) = self.open_budgets(&call, recorded);
        let mut evaluation = self.policy.evaluate_call(&call, objection, false, &budgets, None).await;
        if !waived.is_empty() && !evaluation.waive(waived) {
            evaluation.name_unapproved_hold(waived);
        }
        self.conclude(evaluation, &call, &call.arguments, opened)
    }

    /// Judges the result of a call, and not the call. The agent need not be a configured one.
    pub async fn result(&self, request: CallRequest, context: CallContext, result: Payload) -> DryRunOutcome {
        let (call, result) = (self.policy.call(request, context), Arc::new(result));
        let (budgets, opened) = self.open_budgets(&call, &[]);
        let evaluation =
            self.policy.evaluate_text(&call, Origin::Result, &result, None, &budgets, None).await;
        self.conclude(evaluation, &call, &result, opened).commit()
    }

    fn open_budgets(
        &self,
        call: &Arc<Call>,
        recorded: &[BudgetTrace],
    ) -> (Budgets, [Arc<MemoryReservations>; 2]) {
        let opened =
            [&self.counters, &self.shadow_counters].map(|counters| MemoryReservations::open(counters, call));
        (Budgets::new(call, opened[0].clone(), opened[1].clone(), recorded), opened)
    }

    fn conclude(
        &self,
        mut evaluation: Evaluation,
        call: &Call,
        payload: &Payload,
        reservations: [Arc<MemoryReservations>; 2],
    ) -> UncommittedOutcome {
        let message = evaluation.redact(payload);
        let decision = evaluation.decision(Uuid::now_v7(), call, self.policy.generation());
        let allowed = decision.verdict == Outcome::Allow;
        let outcome = DryRunOutcome {
            decision,
            passed: allowed.then_some(message),
            findings: finding_records(&evaluation, payload, usize::MAX, &Default::default()),
            labels_added: evaluation.new_labels(&call.run),
            plugins: evaluation.traces,
        };
        UncommittedOutcome { outcome, reservations }
    }
}
