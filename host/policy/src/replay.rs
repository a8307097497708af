//! Runs recorded calls through another configuration.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use wardpost_model::json::{Json, Limits};
use wardpost_model::{
    BudgetTrace, Decision, Hold, Judged, OperationHint, OperationSource, Origin, Outcome, Payload, Principal,
    Run, ToolName, reason,
};

use crate::dry_run::{DryRun, DryRunOutcome};
use crate::evaluation::{APPROVAL_ID, EXCEPTIONS};
use crate::policy::Policy;
use crate::request::{CallContext, CallRequest};
use crate::target::Target;

/// What the candidate makes of one record.
pub enum Replayed {
    /// Its decision on the call.
    Judged(Box<Decision>),
    /// The call cannot be judged again, for this reason.
    Unjudged(String),
    /// The record is of a result, whose text is not kept.
    Result,
}

/// One pass over a log, oldest record first. It touches no tool, counter or approval.
pub struct Replay<'a> {
    candidate: &'a Policy,
    dry_run: DryRun<'a>,
    /// Each run as it would stand under the candidate.
    runs: HashMap<String, Run>,
    /// The labels that each run did gain.
    recorded_labels: HashMap<String, HashSet<String>>,
    /// The budgets that the candidate has drawn on differently, so that their recorded answers no longer hold.
    diverged: HashSet<String>,
}

impl<'a> Replay<'a> {
    /// Starts with every budget unspent.
    pub fn new(candidate: &'a Policy) -> Self {
        let (runs, recorded_labels, diverged) = Default::default();
        Self { candidate, dry_run: DryRun::new(candidate), runs, recorded_labels, diverged }
    }

    /// Judges the next record, made at `time`. What cannot be judged again is taken to have had its recorded effect on its run.
    pub async fn next(&mut self, time: Timestamp, record: &Judged) -> Replayed {
        let first_seen = || Run { id: record.run.clone(), labels: record.labels.clone() };
        let run = self.runs.entry(record.run.clone()).or_insert_with(first_seen);

        let (replayed, labels) = if record.origin != Origin::Arguments {
            (Replayed::Result, record.labels_added.clone())
        } else {
            let mut run = run.clone();
            // A call that ran beside the one that added a label may be recorded after it, and not have seen it.
            let added = self.recorded_labels.get(&record.run);
            run.labels.retain(|label| {
                record.labels.contains(label) || added.is_none_or(|added| !added.contains(label))
            });
            match self.judge(time, record, &run).await {
                Err(why) => (Replayed::Unjudged(why), record.labels_added.clone()),
                Ok(outcome) => (Replayed::Judged(Box::new(outcome.decision)), outcome.labels_added),
            }
        };
        if let Some(run) = self.runs.get_mut(&record.run) {
            run.labels.extend(labels);
            run.labels.sort();
            run.labels.dedup();
        }
        if !record.labels_added.is_empty() {
            self.recorded_labels.entry(record.run.clone()).or_default().extend(record.labels_added.clone());
        }
        replayed
    }

    /// The error says why the call cannot be judged.
    async fn judge(&mut self, time: Timestamp, record: &Judged, run: &Run) -> Result<DryRunOutcome, String> {
        let recorded = || record.plugins.iter().flat_map(|plugin| &plugin.budgets);
        let budgets: Vec<_> =
            recorded().filter(|budget| !self.diverged.contains(&budget.id)).cloned().collect();
        let (waived, dry_run) = (waived(record), &self.dry_run);
        let (principal, delegators) = self.candidate.recorded_chain(record);
        let attempt = async |target: Target| -> Result<_, String> {
            let target = target.called_from(record.working_folder.as_deref())?;
            let request = CallRequest { target, arguments: arguments(record)? };
            let context = CallContext {
                principal: principal.clone(),
                run: run.clone(),
                delegators: delegators.clone(),
                chain_id: None,
                time: Some(time),
            };
            Ok(dry_run.recorded_call(request, context, &waived, &budgets).await)
        };
        let (target, alternative) = targets(self.candidate, record);
        let mut other_verdict = None;
        if let Some(alternative) = alternative {
            other_verdict = Some(attempt(alternative).await?.outcome.decision.verdict);
        }
        let uncommitted = attempt(target).await?;
        if other_verdict.is_some_and(|other| other != uncommitted.outcome.decision.verdict) {
            return Err(
                "it depends on whether its server marks the tool as read-only, which was not recorded".into(),
            );
        }
        let outcome = uncommitted.commit();

        let then = spent(record.decision.verdict, recorded());
        let now = spent(outcome.decision.verdict, outcome.plugins.iter().flat_map(|plugin| &plugin.budgets));
        self.diverged.extend(then.symmetric_difference(&now).cloned());
        Ok(outcome)
    }
}

impl Policy {
    /// The caller of a recorded call and those who handed the work down, as this policy would know them.
    pub fn recorded_chain(&self, record: &Judged) -> (Principal, Vec<Principal>) {
        let person = record.person.as_ref().map(|person| person.under(self.config()));
        let member = |id: &String| Principal::in_chain(id, person.as_ref());
        (member(&record.agent), record.delegated_by.iter().map(member).collect())
    }

    /// What this policy takes the tool of a recorded call for.
    pub fn recorded_target(&self, record: &Judged) -> Target {
        targets(self, record).0
    }
}

/// Whether a recorded call was allowed only because a person approved it or made an exception for it.
pub fn is_allowed_by_a_person(record: &Judged) -> bool {
    let Decision { verdict, detail, .. } = &record.decision;
    *verdict == Outcome::Allow && (detail.contains_key(APPROVAL_ID) || detail.contains_key(EXCEPTIONS))
}

/// The ids of the budgets that a call with this `verdict` kept.
fn spent<'a>(verdict: Outcome, budgets: impl Iterator<Item = &'a BudgetTrace>) -> HashSet<String> {
    budgets
        .filter(|budget| budget.granted && verdict == Outcome::Allow)
        .map(|budget| budget.id.clone())
        .collect()
}

/// The holds that a person waived for this call. The detail of a refusal may be a plugin's own words.
fn waived(record: &Judged) -> Vec<Hold> {
    let waived = record.decision.detail.get("waived").filter(|_| record.decision.verdict == Outcome::Allow);
    waived.and_then(|waived| Vec::deserialize(waived).ok()).unwrap_or_default()
}

fn arguments(record: &Judged) -> Result<Payload, String> {
    // These come of state that no configuration holds. A plugin may give the same reasons for its own.
    let circumstance = match record.decision.reason.as_deref().filter(|_| record.decision.plugin.is_none()) {
        Some(reason::APPROVAL_DENIED) => Some("a person denied it"),
        Some(reason::CHAIN_INVALID) => Some("its chain token was invalid, and tokens are not recorded"),
        Some(reason::AGENT_SUSPENDED) => Some("its agent was suspended"),
        Some(reason::TOOL_CHANGED) => Some("its tool was not as it was pinned"),
        Some(reason::CREDENTIAL_UNRESOLVABLE) => Some("it needed a credential that it could not have"),
        Some(reason::REDACTED_CONTENT) => {
            Some("it would have lost or shown hidden text, which is not recorded")
        }
        Some(reason::RATE_LIMITED) => Some("its agent had too many calls waiting for approval"),
        None if record.decision.verdict == Outcome::Allow
            && record.decision.detail.contains_key(EXCEPTIONS) =>
        {
            Some("a person made an exception for it")
        }
        _ => None,
    };
    if let Some(why) = circumstance {
        return Err(why.into());
    }
    if let Some(altered) = &record.arguments_altered {
        return Err(format!("its arguments were {}", altered.as_str()));
    }
    // No gateway accepts more nesting than this, so deeper arguments can only come from an altered log.
    let limits = Limits { depth: 1000, ..Limits::default() };
    let arguments = Json::parse(record.arguments.as_deref().map_or("null", RawValue::get), limits)
        .and_then(|json| Payload::new(json.root(), limits));
    arguments.map_err(|error| format!("its arguments cannot be read: {error}"))
}

/// What the candidate takes the tool for; and what else it might, if that depends on a hint that was not recorded.
fn targets(candidate: &Policy, record: &Judged) -> (Target, Option<Target>) {
    let tool = ToolName::from(record.tool.as_str());
    let hint = match (record.operation_from, tool.parts()) {
        (OperationSource::Method, Some((upstream, method))) => {
            return (Target::reading(upstream, method), None);
        }
        (OperationSource::Caller, _) => Some(OperationHint::Claimed(record.operation)),
        (OperationSource::Annotation, _) => Some(OperationHint::ReadOnly),
        _ => record.operation_hint,
    };
    let target = Target::resolve(candidate.config(), tool.clone(), hint);
    let alternative = hint
        .is_none()
        .then(|| Target::resolve(candidate.config(), tool.clone(), Some(OperationHint::ReadOnly)));
    let alternative = alternative.filter(|other| other.operation != target.operation);
    (target, alternative)
}
