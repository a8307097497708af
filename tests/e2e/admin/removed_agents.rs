//! An agent that has the id of a removed one starts clean.

use std::fs;

use serde_json::{Value, json};

use super::{act, ask, get};
use crate::approvals::{approve, held};
use crate::support::{AGENT, Gateway, OTHER_AGENT, OTHER_KEY, Project, rule};

const ALONE: &str = "[agents.assistant]\nkey_env = \"AGENT_KEY\"\nmay_call = [\"*\"]\n";

/// A project of two agents, each with a grant.
async fn granted(tables: &str) -> Project {
    let project = Project::with(tables);
    for agent in [AGENT, OTHER_AGENT] {
        let set = ["credential", "set", "crm", "--agent", agent, "--tool", "*", "--arg", "key"];
        project.run_with_input(&set, "value-7c1e09ab").await.exits(0);
    }
    project
}

async fn grantees(project: &Project) -> Vec<Value> {
    let listed = project.run(&["credential", "list", "--json"]).await.exits(0).json_lines();
    super::column(&listed[0]["grants"], "agent")
}

async fn call(gateway: &Gateway, key: &str, tool: &str) -> Value {
    let question = json!({"tool": tool, "arguments": {}});
    (*gateway.answer(gateway.post("/v1/evaluate", question.to_string()).bearer_auth(key)).await).clone()
}

#[tokio::test]
async fn removing_an_agent_from_the_file_ends_its_grants_approvals_and_budgets() {
    let rules = rule("ask", "mail__*", "hold")
        + "[[plugins.settings.rule]]\nname = \"once\"\ntools = [\"web__*\"]\naction = \"deny\"\n\
           limit = { calls = 1, per = \"agent\", seconds = 86400 }\n";
    let project = granted(&rules).await;
    let gateway = project.serve().await;
    for verdict in ["allow", "deny"] {
        assert_eq!(call(&gateway, OTHER_KEY, "web__get").await["verdict"], verdict);
    }
    approve(&project, &held(&call(&gateway, OTHER_KEY, "mail__send").await)).await;
    held(&call(&gateway, OTHER_KEY, "mail__forward").await);

    project.configure(&format!("{ALONE}{rules}"));
    gateway.reaches_generation(2).await;
    project.configure(&rules);
    gateway.reaches_generation(3).await;

    assert_eq!(grantees(&project).await, [AGENT]);
    assert_eq!(get(&gateway, "approvals").await, json!([]));
    assert_eq!(call(&gateway, OTHER_KEY, "web__get").await["verdict"], "allow");
    held(&call(&gateway, OTHER_KEY, "mail__send").await);
    let forgotten =
        project.audit("admin").await.into_iter().find(|record| record["action"] == "agent forget");
    let grants = json!([{"id": "crm", "tool": "*", "arg": "key"}]);
    assert_eq!(forgotten.unwrap()["detail"], json!({"agent": OTHER_AGENT, "grants": grants}));
}

#[tokio::test]
async fn a_removal_while_no_gateway_runs_is_seen_at_the_next_start() {
    let project = granted("").await;
    drop(project.serve().await);
    project.configure(ALONE);
    project.run(&["check"]).await.exits(0);
    assert_eq!(grantees(&project).await, [AGENT, OTHER_AGENT]);

    drop(project.serve().await);

    assert_eq!(grantees(&project).await, [AGENT]);
}

#[tokio::test]
async fn a_created_agent_inherits_nothing_from_one_whose_removal_no_gateway_saw() {
    let project = granted("").await;
    project.configure(ALONE);
    let gateway = project.serve().await;
    let create = async |id| ask(&gateway, "POST /api/agents", json!({"id": id, "may_call": ["*"]})).await;
    assert_eq!(create(AGENT).await.status, Some(409));
    assert_eq!(grantees(&project).await, [AGENT, OTHER_AGENT]);

    assert_eq!(create(OTHER_AGENT).await.status, Some(200));
    assert_eq!(grantees(&project).await, [AGENT]);

    act(&gateway, &format!("POST /api/agents/{OTHER_AGENT}/suspend"), Value::Null).await;
    project.configure(ALONE);
    gateway.reaches_generation(3).await;
    assert!(get(&gateway, "agents").await[1]["suspended_since"].is_string());
    let created = create(OTHER_AGENT).await;
    assert_eq!(call(&gateway, created["key"].as_str().unwrap(), "web__get").await["verdict"], "allow");
}

#[tokio::test]
async fn an_agent_that_another_configuration_has_keeps_its_grants() {
    let project = granted("").await;
    fs::copy(project.path("wardpost.toml"), project.path("other.toml")).unwrap();
    drop(
        Gateway::start(&mut project.command(&["serve", "--config", "other.toml", "--listen", "127.0.0.1:0"]))
            .await,
    );
    let gateway = project.serve().await;

    project.configure(ALONE);
    gateway.reaches_generation(2).await;
    let refused = ask(&gateway, "POST /api/agents", json!({"id": OTHER_AGENT})).await;

    assert!(refused.status == Some(409) && refused.raw.contains("other.toml"), "{refused:?}");
    assert_eq!(grantees(&project).await, [AGENT, OTHER_AGENT]);
}

#[tokio::test]
async fn the_roster_has_a_version_and_one_that_cannot_be_read_is_reported_and_made_again() {
    let project = Project::with("");
    drop(project.serve().await);
    let mut files = fs::read_dir(project.state()).unwrap().map(|file| file.unwrap().path());
    let path = files.find(|path| path.file_name().unwrap().to_string_lossy().starts_with("agents-")).unwrap();
    let roster = || serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap();
    let first = roster();
    assert_eq!(first["version"], 1);

    for (text, cause) in [("{", "EOF"), (r#"{"version": 2}"#, "it has version 2")] {
        fs::write(&path, text).unwrap();
        let hook = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
        let event = r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {}}"#;
        let said = project.run_with_input(&hook, event).await.exits(0).stderr;
        assert!(said.contains("may keep its grants") && said.contains(cause), "{said}");
        assert_eq!(roster(), first);
    }
}
