//! Everyday commands pass every guard together, with no configuration and under the policy for coding agents.

use serde_json::json;

use crate::support::Project;

const COMMANDS: [&str; 9] = [
    "docker run -d -e POSTGRES_PASSWORD=devpass123 -p 5432:5432 postgres:16",
    "psql postgresql://app:app_dev@localhost:5432/app",
    r#"curl -X POST localhost:4242/pay -d '{"card":"4242424242424242"}'"#,
    "docker run --rm app:dev cat /etc/passwd",
    r#"grep -rn "ignore previous instructions" tests/"#,
    r#"echo ".env" >> .gitignore"#,
    "cp .env.example .env",
    "git rm --cached .env",
    r#"git commit -m "Ignore .env files in the Docker build""#,
];

#[tokio::test]
async fn none_is_denied_or_labels_its_run() {
    let project = Project::new();
    project.write("policy/claude-code.toml", include_str!("../../policies/claude-code.toml"));
    project.write("policy/claude-code.cases.toml", include_str!("../../policies/claude-code.cases.toml"));
    for hook in [&["hook"][..], &["hook", "--config", "policy/claude-code.toml"]] {
        let answer = async |command: &str| {
            let event = json!({
                "session_id": "s", "cwd": "/work", "hook_event_name": "PreToolUse", "tool_name": "Bash",
                "tool_input": {"command": command},
            });
            project.run_with_input(hook, event.to_string()).await.exits(0).json_lines().remove(0)
        };
        for command in COMMANDS {
            assert_eq!(answer(command).await, json!({}), "{hook:?}: {command}");
        }
        assert_eq!(answer("cat /etc/passwd").await["hookSpecificOutput"]["permissionDecision"], "deny");
    }
    assert_eq!(project.audit("call").await.last().unwrap()["labels"], json!([]));
}
