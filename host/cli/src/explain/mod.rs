//! `wardpost explain`: what a call would get and why, or what an agent can reach.

mod call;
mod page;
mod reach;

use std::io::{self, Write};

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use uuid::Uuid;
use wardpost_control::serving_generation;
use wardpost_explain::{ExplainError, Explainer, Explanation, PluginReport, Question};
use wardpost_generation::{Configuration, Inputs, LoadError, Loader, Options, Purpose};
use wardpost_model::config::Cases;
use wardpost_model::{HOOK_UPSTREAM, Operation, ToolName, printable};
use wardpost_policy::ANY_PERSON;
use wardpost_store::{AuditLog, Error as StoreError, Store};

use crate::allow::parse_id;
use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::sidecar::default_text;

#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("subject").args(["decision_id", "agent", "group"]).multiple(true).required(true),
    after_help = "Examples:\n  \
        wardpost explain --agent support --tool billing__refund --arguments '{\"amount\": 900}'\n  \
        wardpost explain DECISION_ID\n  \
        wardpost explain --agent support\n  \
        wardpost explain --group developers --tool git__git_log"
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
    /// The id of a recorded decision, as a denial or `wardpost audit list` gives it
    #[arg(value_parser = parse_id)]
    decision_id: Option<Uuid>,
    /// The agent that would call, or person:SUB; with no --tool, list what it can reach
    #[arg(long, value_name = "ID", conflicts_with = "decision_id")]
    agent: Option<String>,
    /// Suppose a person in this group; repeatable [default: those of the person's last call]
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "decision_id")]
    group: Vec<String>,
    /// The tool as policy names it: <upstream>__<tool>
    #[arg(long, value_name = "NAME", conflicts_with = "decision_id", value_parser = NonEmptyStringValueParser::new())]
    tool: Option<String>,
    /// The call's arguments [default: {}]
    #[arg(long, value_name = "JSON", requires = "tool", conflicts_with = "decision_id")]
    arguments: Option<String>,
    /// Judge this result of the call, and not the call
    #[arg(long, value_name = "JSON", requires = "tool", conflicts_with = "decision_id")]
    result: Option<String>,
    /// What the tool does, unless the configuration says
    #[arg(long, requires = "tool", conflicts_with = "decision_id", value_parser = operations())]
    operation: Option<Operation>,
    /// Suppose that the run has this label too; repeatable
    #[arg(
        long,
        value_name = "LABEL",
        value_delimiter = ',',
        requires = "tool",
        conflicts_with = "decision_id"
    )]
    label: Vec<String>,
    /// Suppose that this agent handed the task down; repeat it for a chain, first to last
    #[arg(long, value_name = "ID", value_delimiter = ',', requires = "tool", conflicts_with = "decision_id")]
    delegated_by: Vec<String>,
    /// The folder that relative paths start from, as a hook is told it
    #[arg(long, value_name = "FOLDER", requires = "tool", conflicts_with = "decision_id")]
    cwd: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn operations() -> impl TypedValueParser<Value = Operation> {
    PossibleValuesParser::new(Operation::ALL.map(Operation::as_str))
        .try_map(|name| serde_json::from_value::<Operation>(name.into()))
}

impl From<ExplainError> for Failure {
    fn from(error: ExplainError) -> Self {
        match error {
            ExplainError::Invalid(message) => Self::Input(message),
            ExplainError::Store(error) => error.into(),
        }
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<(), Failure> {
    let Arguments {
        config,
        decision_id,
        agent,
        group: groups,
        tool,
        arguments,
        result,
        operation,
        label,
        delegated_by,
        cwd,
        json,
    } = arguments;
    // With no file, a decision can only be that of a `wrap` or `hook` which had none.
    let configuration = if decision_id.is_some() && config.is_absent() {
        Configuration::Default(default_text())
    } else {
        config.configuration()
    };
    let explainer = open(&config, configuration).await?;
    let agent = agent.unwrap_or_else(|| ANY_PERSON.into());
    let explanation = match (decision_id, tool) {
        (Some(id), _) => {
            let store = config.store()?;
            let unknown = || {
                Failure::input(format!(
                    "there is no decision {id} in {store}; give the same --config as the gateway has"
                ))
            };
            let explanation = explainer.explain_decision(id).await?.ok_or_else(unknown)?;
            if config.is_absent() && explanation.policy_changed {
                only_recorded(explanation)
            } else {
                explanation
            }
        }
        (None, Some(tool)) => {
            let tool = ToolName::from(tool.as_str());
            let own_tool = tool.parts().filter(|(upstream, _)| *upstream == HOOK_UPSTREAM);
            let operation = operation.or_else(|| wardpost_hook::operation_of(own_tool?.1));
            let arguments = arguments.unwrap_or_else(|| "{}".into());
            let question = Question {
                agent,
                groups,
                tool,
                arguments,
                result,
                operation,
                labels: label,
                delegated_by,
                working_folder: cwd,
            };
            explainer.explain_call(question).await?
        }
        (None, None) => {
            let reach = explainer.reach(&agent, groups).await?;
            return print(&if json { json_line(&reach)? } else { reach::describe(&reach) });
        }
    };
    print(&if json { json_line(&explanation)? } else { call::describe(&explanation) })
}

/// Leaves out all that comes of the default policy, which did not make the decision.
fn only_recorded(explanation: Explanation) -> Explanation {
    let note = "Give the gateway's --config to see the grant, the rule's line and what would allow the call.";
    let plugins =
        explanation.plugins.into_iter().map(|plugin| PluginReport { location: None, ..plugin }).collect();
    let notes = vec![note.into()];
    Explanation {
        grant: None,
        location: None,
        now: None,
        steps: Vec::new(),
        prospect: None,
        plugins,
        notes,
        ..explanation
    }
}

/// Loads the generation that a gateway would serve, with the store if there is one.
async fn open(config: &ConfigFile, configuration: Configuration) -> Result<Explainer, Failure> {
    let location = config.store()?;
    let store = match AuditLog::open(&location).await {
        Ok(_) => Some(Store::open(&location, false).await?),
        Err(StoreError::Missing(_)) => None,
        Err(error) => return Err(error.into()),
    };
    let loader = Loader::new(Options { configuration, purpose: Purpose::Inspect })?;
    let (generation, note) = match (serving_generation(&loader, store.as_ref()).await, loader.path()) {
        (Ok((generation, is_rolled_back)), _) => {
            let note = "A rollback is in force. This answer and its lines are for the generation that it holds, \
                        and not for the file. Saving the file ends the rollback.";
            (generation, is_rolled_back.then(|| note.to_owned()))
        }
        // Why a case fails is one of the things that people want explained.
        (Err(refusal @ LoadError::Cases(_)), Some(path)) => {
            let mut inputs = Inputs::default();
            inputs.substitute(&Cases::beside(&path), None);
            let note = format!(
                "This answer is for the file, which a gateway would refuse, keeping what it had: {refusal}"
            );
            (loader.load(&mut inputs, None).await?, Some(note))
        }
        (Err(error), _) => return Err(error.into()),
    };
    Ok(Explainer::new(loader, generation, store, Vec::from_iter(note)).await?)
}

/// JSON in which all that a terminal would obey is escaped.
fn json_line(value: &impl Serialize) -> Result<String, Failure> {
    let mut line = String::new();
    for letter in serde_json::to_string(value).map_err(Failure::job)?.chars() {
        match letter {
            // Recorded arguments are kept as they were sent, and there a tab can only be white space.
            '\t' => line.push(' '),
            _ if printable(letter.encode_utf8(&mut [0; 4])).chars().count() == 1 => line.push(letter),
            _ => line += &format!("\\u{:04x}", u32::from(letter)),
        }
    }
    Ok(line + "\n")
}

fn print(text: &str) -> Result<(), Failure> {
    io::stdout().write_all(text.as_bytes()).map_err(Failure::output)
}
