//! Explains a decision in the audit log.

use jiff::Timestamp;
use serde_json::value::RawValue;
use uuid::Uuid;
use wardpost_model::json::{Json, Limits};
use wardpost_model::{Judged, OperationHint, OperationSource, Origin, Outcome, ToolName, reason};
use wardpost_policy::Target;

use crate::error::ExplainError;
use crate::explainer::Explainer;
use crate::proposals::exception_change;
use crate::report::{Explanation, Obstacle, Prospect, Step};
use crate::scenario::Scenario;

impl Explainer {
    /// The decision `id` as it was recorded, and what its call would get now. None if the log has no such decision.
    pub async fn explain_decision(&self, id: Uuid) -> Result<Option<Explanation>, ExplainError> {
        let Some(store) = &self.preview.store else { return Ok(None) };
        let Some(record) = store.find_decision(id).await? else { return Ok(None) };
        let (policy, allowable) = (self.generation.policy(), record.allowable.as_ref().map(|_| id));
        let mut notes = self.notes.clone();
        let (unjudged, scenario) = (self.why_unjudged(&record), self.scenario_of(&record, &mut notes).await?);
        let mut explanation = Explanation::new(policy, *record, notes);
        explanation.recorded = time_of(id);
        if explanation.policy_changed {
            let note =
                "The policy has changed since, or another made this decision. Grants and lines are today's.";
            explanation.notes.push(note.into());
        }

        let Some(why) = unjudged else {
            if scenario.run.labels != explanation.labels {
                let labels = if scenario.run.labels.is_empty() {
                    "none".into()
                } else {
                    scenario.run.labels.join(", ")
                };
                explanation.notes.push(format!("The run's labels are now: {labels}."));
            }
            let previewed = self.judge(&scenario).await?;
            explanation.now = Some(previewed.decision.clone());
            self.find_changes(scenario, previewed, allowable, &mut explanation).await?;
            return Ok(Some(explanation));
        };
        explanation.notes.push(format!("What it would get now cannot be known, because {why}."));
        if allowable.is_some() && explanation.decision.verdict != Outcome::Allow {
            let obstacles = vec![Obstacle::of(policy, &explanation.decision)];
            explanation.steps = vec![Step { obstacles, changes: vec![exception_change(allowable)] }];
        } else if explanation.origin == Origin::Arguments && self.check_agent(scenario.agent.id()).is_ok() {
            // These obstacles do not depend on the arguments.
            let previewed = self.judge(&scenario).await?;
            self.find_changes(scenario, previewed, None, &mut explanation).await?;
            let certain = [reason::AGENT_SUSPENDED, reason::CHAIN_REQUIRED, reason::NOT_GRANTED].map(Some);
            explanation
                .steps
                .retain(|step| step.obstacles.iter().all(|it| certain.contains(&it.reason.as_deref())));
        }
        explanation.prospect = (!explanation.steps.is_empty()).then_some(Prospect::Unverified);
        Ok(Some(explanation))
    }

    /// Why the call of `record` cannot be judged again, if it cannot.
    fn why_unjudged(&self, record: &Judged) -> Option<String> {
        let is_hosts = record.decision.plugin.is_none();
        if record.origin != Origin::Arguments {
            Some("the log does not keep the text that was judged".into())
        } else if let Some(altered) = record.arguments_altered {
            Some(format!("its arguments were {} in the record", altered.as_str()))
        } else if is_hosts && record.decision.reason.as_deref() == Some(reason::CHAIN_INVALID) {
            Some("its chain token was invalid, and tokens are not recorded".into())
        } else if is_hosts && record.decision.reason.as_deref() == Some(reason::REDACTED_CONTENT) {
            Some("it depends on hidden text, which is not recorded".into())
        } else {
            self.check_agent(&record.agent).err().map(|unknown| unknown.to_string())
        }
    }

    /// The call of `record`, made again now.
    async fn scenario_of(&self, record: &Judged, notes: &mut Vec<String>) -> Result<Scenario, ExplainError> {
        let (policy, tool) = (self.generation.policy(), ToolName::from(record.tool.as_str()));
        let mut broken_pin = None;
        let target = match (record.operation_from, record.operation_hint, tool.parts()) {
            (OperationSource::Method, _, Some((upstream, method))) => Target::reading(upstream, method),
            (_, Some(OperationHint::Claimed(operation)), _) => {
                policy.named_target(tool.clone(), Some(operation))
            }
            (_, Some(OperationHint::Unstated), _) | (_, _, None) => policy.named_target(tool.clone(), None),
            _ if self.why_unjudged(record).is_some() => {
                policy.named_target(tool.clone(), Some(record.operation))
            }
            _ => {
                let resolved = self.resolve(&record.agent, &tool, None, notes).await?;
                broken_pin = resolved.broken_pin;
                resolved.target
            }
        };
        let target = target.called_from(record.working_folder.as_deref()).map_err(ExplainError::Invalid)?;
        let arguments = Json::parse(record.arguments.as_deref().map_or("{}", RawValue::get), Limits::NONE)
            .map_err(|error| {
                ExplainError::Invalid(format!("the recorded arguments cannot be read: {error}"))
            })?;

        // A chain token or a run's name leads to a run that need not be any agent's current one.
        let names_runs = self.config().agents.get(&record.agent).is_some_and(|agent| agent.names_runs);
        let mut run = self.current_run(&record.agent, Some(&record.run)).await?;
        if let Some(store) = &self.preview.store
            && run.id != record.run
            && (names_runs || !record.delegated_by.is_empty())
        {
            run = store.run_by_id(&record.run).await.map_or(run, |state| state.run);
        }
        let (caller, delegators) = policy.recorded_chain(record);
        Ok(Scenario {
            delegators,
            chain_id: record.chain_id.clone().filter(|_| !record.delegated_by.is_empty()),
            run,
            broken_pin,
            ..self.scenario(&caller, target, arguments)
        })
    }
}

/// A decision's id has the time at which it was made.
fn time_of(id: Uuid) -> Option<Timestamp> {
    let (seconds, nanoseconds) = id.get_timestamp()?.to_unix();
    Timestamp::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?).ok()
}
