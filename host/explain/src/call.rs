//! Explains a call that a person describes.

use std::sync::Arc;

use wardpost_engine::Previewed;
use wardpost_model::json::{Json, JsonError, Kind};
use wardpost_model::{Judged, Operation, Origin, Payload, Person, Principal, ToolName, is_label};
use wardpost_policy::describe;

use crate::error::ExplainError;
use crate::explainer::Explainer;
use crate::report::Explanation;
use crate::scenario::Scenario;

/// A call to ask about.
pub struct Question {
    /// Who would call.
    pub agent: String,
    /// The groups of the person who would call, or who handed the work down.
    pub groups: Vec<String>,
    /// The tool's full name.
    pub tool: ToolName,
    /// The arguments, as JSON.
    pub arguments: String,
    /// A result to judge in place of the call, as JSON.
    pub result: Option<String>,
    /// What the tool does, unless the configuration says.
    pub operation: Option<Operation>,
    /// Labels besides those that the run has.
    pub labels: Vec<String>,
    /// The agents that handed the work down, first to last.
    pub delegated_by: Vec<String>,
    /// The folder that relative paths start from.
    pub working_folder: Option<String>,
}

impl Explainer {
    /// What the call would get now.
    pub async fn explain_call(&self, question: Question) -> Result<Explanation, ExplainError> {
        let Question {
            agent,
            groups,
            tool,
            arguments,
            result,
            operation,
            labels,
            delegated_by,
            working_folder,
        } = question;
        let mut notes = self.notes.clone();
        let first = self.principal(delegated_by.first().unwrap_or(&agent), groups, &mut notes).await?;
        for worker in delegated_by.iter().chain([&agent]).skip(1) {
            if Person::sub_in(worker).is_some() {
                return Err(ExplainError::Invalid("a person can only be the first of a chain".into()));
            }
            self.check_agent(worker)?;
        }
        let member = |id: &String| Principal::in_chain(id, first.person());
        if let Some(label) = labels.iter().find(|label| !is_label(label)) {
            return Err(ExplainError::Invalid(format!(
                "`{label}` is no label, which has 1 to 64 letters, digits or `_-.:`"
            )));
        }
        let limits = self.config().limits;
        let unreadable = |flag: &'static str| {
            move |error: JsonError| ExplainError::Invalid(format!("{flag} cannot be read: {error}"))
        };
        let arguments = Json::parse(arguments, limits).map_err(unreadable("--arguments"))?;
        if arguments.root().kind() != Kind::Object {
            return Err(ExplainError::Invalid(
                r#"--arguments must be a JSON object, such as '{"path": "a.txt"}'"#.into(),
            ));
        }
        let read_result = |text: String| {
            let scrubbed = self.preview.vault.scrub_json(Json::parse(text, limits)?.root())?;
            Payload::new(scrubbed.root(), limits).map(Arc::new)
        };
        let result = result.map(read_result).transpose().map_err(unreadable("--result"))?;

        let resolved = self.resolve(&agent, &tool, operation, &mut notes).await?;
        let folder = working_folder.as_deref();
        let target = resolved.target.called_from(folder).map_err(ExplainError::Invalid)?;
        // Delegated work belongs to the run of the agent that it started with.
        let mut run = self.current_run(first.id(), None).await?;
        run.labels.extend(labels);
        run.labels.sort_unstable();
        run.labels.dedup();
        let scenario = Scenario {
            delegators: delegated_by.iter().map(member).collect(),
            run,
            broken_pin: resolved.broken_pin,
            result,
            ..self.scenario(&member(&agent), target, arguments)
        };
        if let Some(target) = resolved.if_read_only.and_then(|target| target.called_from(folder).ok()) {
            let other = self.judge(&Scenario { target, ..scenario.clone() }).await?.decision;
            let outcome = describe(other.verdict, other.reason.as_deref(), None, other.rule.as_deref());
            notes.push(format!("If the server marks the tool as read-only, the call gets: {outcome}."));
        }

        let previewed = self.judge(&scenario).await?;
        if previewed.depends_on_file {
            notes.push(
                "A gateway reads the file that this call changes, and its text may change the answer.".into(),
            );
        }
        let mut explanation =
            Explanation::new(self.generation.policy(), as_record(&scenario, &previewed), notes);
        self.find_changes(scenario, previewed, None, &mut explanation).await?;
        Ok(explanation)
    }
}

/// The record that a gateway would write.
fn as_record(scenario: &Scenario, previewed: &Previewed) -> Judged {
    let call = &previewed.call;
    Judged {
        person: call.originator.person().cloned(),
        decision: previewed.decision.clone(),
        call_id: call.id,
        agent: scenario.agent.to_string(),
        tool: call.tool.to_string(),
        operation: call.operation,
        operation_from: call.operation_from,
        operation_hint: call.operation_hint,
        working_folder: call.working_folder.clone(),
        origin: if scenario.result.is_some() { Origin::Result } else { Origin::Arguments },
        arguments: previewed.arguments.clone(),
        arguments_altered: previewed.arguments_altered,
        arguments_sha256: None,
        run: call.run.id.clone(),
        labels: call.run.labels.clone(),
        labels_added: previewed.labels_added.clone(),
        chain_id: call.chain_id.clone(),
        delegated_by: scenario.delegators.iter().map(Principal::to_string).collect(),
        findings: previewed.findings.clone(),
        findings_omitted: None,
        allowable: None,
        generation_sha256: scenario.generation.policy().sha256().to_owned(),
        plugins: previewed.plugins.clone(),
    }
}
