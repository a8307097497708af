//! A hook's call is judged from the folder that its event names.

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use super::rules;
use crate::approvals::approve;
use crate::support::{AGENT, Project};

fn with_ready_policy() -> Project {
    let (project, policy) = (Project::new(), include_str!("../../../policies/claude-code.toml"));
    project.write("wardpost.toml", policy.replace("agents.local", &format!("agents.{AGENT}")));
    project
}

/// Why the hook refuses a call from `folder`, or nothing if it has no objection.
async fn objection(project: &Project, folder: &Path, tool: &str, input: Value) -> String {
    let event =
        json!({"cwd": folder, "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
    let arguments = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
    let answer = project.run_with_input(&arguments, event.to_string()).await.exits(0).json_lines().remove(0);
    answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap_or_default().to_owned()
}

/// Each case is a folder of the project, a command, and words of the refusal or none.
async fn assert_commands(project: &Project, cases: &[(&str, &str, &str)]) {
    for (folder, command, expected) in cases {
        let said = objection(project, &project.path(folder), "Bash", json!({"command": command})).await;
        assert!(
            said.contains(expected) && said.is_empty() == expected.is_empty(),
            "`{command}` in {folder}: {said:?}"
        );
    }
}

#[tokio::test]
async fn the_ready_policy_holds_a_startup_file_from_any_folder() {
    let (project, held) = (with_ready_policy(), "controls what runs");
    project.write("app/.claude/settings.json", "{}");
    symlink(".claude", project.path("app/tidy")).unwrap();
    let cases = [
        ("app/.claude", "echo '{}' > settings.json", held),
        ("app/.claude", "python3 -c \"open('settings.json', 'w')\"", held),
        ("app/.claude/commands", "sed -i d ../settings.json", held),
        ("app/tidy", "tee settings.json", held),
        ("app", "cd .claude && echo '{}' >settings.json", held),
        ("app", "cp /tmp/settings.json .claude/", held),
        ("app", "echo > tidy/settings.json", held),
        ("app", "mv .claude old", held),
        ("app/.git/hooks", "touch pre-commit", held),
        ("app/.ssh", "cat config", "may hold secrets"),
        ("app/.ssh", "cd ..", ""),
        ("app/.claude", "ls commands", ""),
        ("app", "echo '{}' > settings.json && node -e 'require(\"process\").env'", ""),
    ];
    assert_commands(&project, &cases).await;
    for (folder, is_held) in [("app/.claude", true), ("app", false)] {
        let said =
            objection(&project, &project.path(folder), "Write", json!({"file_path": "settings.json"})).await;
        assert_eq!(said.contains(held), is_held, "{said}");
    }
    let replayed = project.run(&["replay", "--candidate", "wardpost.toml"]).await.exits(0);
    assert_eq!(replayed.stdout, "", "the folder is in the record");
}

#[tokio::test]
async fn an_approval_is_for_the_folder_that_the_call_was_made_from() {
    let (project, input) = (with_ready_policy(), json!({"command": "rm settings.json"}));
    let call = async |folder| objection(&project, &project.path(folder), "Bash", input.clone()).await;
    call("one/.claude").await;
    let request = project.run(&["approvals", "list", "--json"]).await.json_lines().remove(0);
    approve(&project, request["id"].as_str().unwrap()).await;
    assert!(call("other/.claude").await.contains("holding"));
    assert_eq!(call("one/.claude").await, "");
}

#[tokio::test]
async fn a_path_rule_reads_a_commands_words_and_a_plain_pattern_ignores_the_folder() {
    let project = Project::new();
    let keys = format!("args = ['command']\npath_under = [{:?}]", project.path("app/team/private"));
    project.configure(&rules(&[
        ("private", "deny", &keys),
        ("word", "deny", "args = ['command']\nmatches = 'team'"),
    ]));
    let cases = [
        ("app/team", "cat private/key", "`private`"),
        ("app/team/open", "rm -rf ..", "`private`"),
        ("app/team", "cp -r * /tmp/copy", "`private`"),
        ("app/team", "cp /tmp/note . && ls ..", ""),
    ];
    assert_commands(&project, &cases).await;
}

#[tokio::test]
async fn wardposts_own_files_are_found_from_the_working_folder() {
    let (project, ours) = (Project::with(""), "Wardpost's own");
    let cases = [
        ("../data/wardpost", "rm wardpost.db", ours),
        ("../data", "rm -r wardpost", ours),
        ("..", "mv data old", ours),
        ("app", "echo > ../wardpost.toml", ours),
        ("app", "cd ../.. && cd data && cat wardpost/a", ours),
        ("app", "rm -rf data tmp * && cp notes .. && cp -r \"$A\"/. b", ""),
    ];
    assert_commands(&project, &cases).await;
    assert!(objection(&project, &project.state(), "Write", json!({"file_path": "key"})).await.contains(ours));
}
