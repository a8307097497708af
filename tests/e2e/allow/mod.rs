//! `wardpost allow`: one step past a false alarm, and no further.

mod always;
mod limits;
mod once;

use serde_json::{Value, json};

use crate::support::{Message, Project};

pub(crate) const GUARDS: &str = "[[plugins]]\nname = 'injection'\nsource = 'builtin:injection-guard'\n\
                                 [[plugins]]\nname = 'dlp'\nsource = 'builtin:dlp'\n";

/// A made-up key, which differs for each `letter`.
pub(crate) fn token(letter: char) -> String {
    format!("ghp_{letter}B3dE7gH1jK9mN2pQ5rS8tU0vW4xY6zC1fG3")
}

/// The id in the command that `sentence` tells a person to run.
#[track_caller]
fn advised_id(sentence: &str) -> String {
    let (_, rest) =
        sentence.split_once("`wardpost allow ").unwrap_or_else(|| panic!("no advice in {sentence}"));
    rest.split('`').next().unwrap().to_owned()
}

/// The id of the decision that redacted `answer`.
#[track_caller]
fn redaction_id(answer: &Message) -> String {
    let notice = &answer["result"]["_meta"]["wardpost/redaction"];
    let id = advised_id(notice["message"].as_str().unwrap_or_else(|| panic!("no notice in {answer:?}")));
    assert_eq!(notice["id"], id);
    id
}

pub(crate) async fn allow(project: &Project, arguments: &[&str]) -> String {
    project.run(&[&["allow"], arguments].concat()).await.exits(0).stdout
}

async fn in_force(project: &Project) -> Vec<Value> {
    project.run(&["allow", "--list", "--json"]).await.exits(0).json_lines()
}

/// What the hook answers, with no configuration, to an event in the window `session`.
async fn hook(project: &Project, session: &str, tool: &str, input: Value, response: Option<Value>) -> Value {
    let mut event = json!({
        "session_id": session, "cwd": project.folder(), "hook_event_name": "PreToolUse", "tool_name": tool,
        "tool_input": input,
    });
    if let Some(response) = response {
        (event["hook_event_name"], event["tool_response"]) = ("PostToolUse".into(), response);
    }
    project.run_with_input(&["hook"], event.to_string()).await.exits(0).json_lines().remove(0)
}

#[track_caller]
fn hook_denial_id(answer: &Value) -> String {
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny", "{answer}");
    advised_id(answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap())
}
