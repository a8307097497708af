//! Changes to the configuration file: they keep its comments, go live, and leave nothing behind if they cannot.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{THREATS, act, actions, ask, get};
use crate::subscriptions::publisher::{Publisher, list};
use crate::support::{AGENT_KEY, Gateway, Project};

const COMMENTED: &str = "\
# The one that answers mail.
[agents.assistant]
# From the vault.
key_env = \"AGENT_KEY\"  # ask operations
may_call = [\"*\"]   # for now
";

pub(super) fn file(project: &Project) -> String {
    fs::read_to_string(project.path("wardpost.toml")).unwrap()
}

fn threatened(more: &str) -> Project {
    let project = Project::with(&format!("{COMMENTED}{THREATS}{more}"));
    project.write("blocked.txt", "evil.example\n");
    project
}

/// The verdict on a call with `key`, or null if the key is refused.
async fn verdict(gateway: &Gateway, key: &str, tool: &str, host: &str) -> Value {
    let question = json!({"tool": tool, "arguments": {"url": format!("http://{host}/")}});
    gateway.answer(gateway.post("/v1/evaluate", question.to_string()).bearer_auth(key)).await["verdict"]
        .clone()
}

async fn visit(gateway: &Gateway, host: &str) -> Value {
    verdict(gateway, AGENT_KEY, "web__get", host).await
}

#[tokio::test]
async fn a_new_agents_key_works_at_once_and_only_its_hash_is_kept() {
    let project = Project::with(COMMENTED);
    fs::set_permissions(project.path("wardpost.toml"), Permissions::from_mode(0o640)).unwrap();
    let (before, gateway) = (file(&project), project.serve().await);
    let mission = "read \"the web\"\n[agents.intruder]";

    let agent = json!({"id": "web.reader", "mission": mission, "may_call": ["web__*"]});
    let created = act(&gateway, "POST /api/agents", agent).await;

    let key = created["key"].as_str().unwrap();
    assert_eq!(verdict(&gateway, key, "web__get", "a.example").await, "allow");
    assert_eq!(verdict(&gateway, key, "mail__send", "a.example").await, "deny");
    let agents = get(&gateway, "agents").await;
    assert_eq!((agents.as_array().unwrap().len(), &agents[1]["mission"]), (2, &json!(mission)));
    let after = file(&project);
    let mut lines = after.lines();
    assert!(before.lines().all(|old| lines.any(|line| line == old)), "{after}");
    assert!(!format!("{after}{}", get(&gateway, "records").await).contains(key));
    assert_eq!(fs::metadata(project.path("wardpost.toml")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[tokio::test]
async fn rotating_ends_the_old_key_and_keeps_the_comments_on_its_line() {
    let project = Project::with(COMMENTED);
    let gateway = project.serve().await;
    let mut old = AGENT_KEY.to_owned();
    for _ in 0..2 {
        let rotated = act(&gateway, "POST /api/agents/assistant/key", Value::Null).await;
        let key = rotated["key"].as_str().unwrap();
        assert_eq!(verdict(&gateway, &old, "web__get", "a.example").await, Value::Null);
        assert_eq!(verdict(&gateway, key, "web__get", "a.example").await, "allow");
        let line = format!(
            "# From the vault.\nkey_sha256 = {:?}  # ask operations\n",
            wardpost_model::sha256_hex(key)
        );
        assert!(file(&project).contains(&line), "{}", file(&project));
        old = key.to_owned();
    }
}

#[tokio::test]
async fn a_subscription_goes_live_and_ends() {
    let (project, publisher) = (threatened(""), Publisher::of(list("one", "worse.example\n")).await);
    let gateway = project.serve().await;

    act(&gateway, "POST /api/plugins/threats/feeds", json!({"name": "extra", "url": publisher.url})).await;
    gateway.process.says("is up to date").await;
    assert_eq!(visit(&gateway, "worse.example").await, "deny");

    act(&gateway, "DELETE /api/plugins/threats/feeds/extra", Value::Null).await;
    assert_eq!(visit(&gateway, "worse.example").await, "allow");
    assert!(file(&project).contains(COMMENTED) && !file(&project).contains(&publisher.url));
}

#[tokio::test]
async fn suppressing_goes_live_and_each_comment_stays_with_its_indicator() {
    let listed = |entries: &[&str]| format!("suppress = [\n{}]\n", entries.concat());
    let (first, second) = ("  \"a.example\", # ours\n", "  # Until May.\n  \"b.example\", # a partner\n");
    let project = threatened(&format!("[plugins.settings]\n{}", listed(&[first, second])));
    let gateway = project.serve().await;
    let change = async |verb: &str, indicator: &str, entries: &[&str]| {
        act(&gateway, &format!("POST /api/plugins/threats/{verb}"), json!({"indicator": indicator})).await;
        assert!(file(&project).contains(&listed(entries)), "{}", file(&project));
    };

    change("suppress", "evil.example", &[first, second, "  \"evil.example\",\n"]).await;
    assert_eq!(visit(&gateway, "evil.example").await, "allow");
    change("unsuppress", "b.example", &[first, "  \"evil.example\",\n"]).await;
    change("unsuppress", "evil.example", &[first]).await;
    assert_eq!(visit(&gateway, "evil.example").await, "deny");
}

#[tokio::test]
async fn a_change_that_the_reload_refuses_is_undone() {
    let project = threatened("");
    project.write(
        "wardpost.cases.toml",
        "version = 1\n[[case]]\nname = \"evil stays out\"\nagent = \"assistant\"\ntool = \"web__get\"\n\
         arguments.url = \"http://evil.example/\"\nexpect = { verdict = \"deny\", reason = \"threat_intel\" }\n",
    );
    let (before, gateway) = (file(&project), project.serve().await);

    let answer =
        ask(&gateway, "POST /api/plugins/threats/suppress", json!({"indicator": "evil.example"})).await;

    assert!(answer.status == Some(400) && answer.raw.contains("evil stays out"), "{answer:?}");
    assert_eq!(file(&project), before);
    assert_eq!(gateway.status().await["reload_error"], Value::Null);
    assert_eq!(visit(&gateway, "evil.example").await, "deny");
    act(&gateway, "POST /api/agents", json!({"id": "next"})).await;
    assert_eq!(actions(&project).await, ["indicator suppress", "change abandoned", "agent create"]);
}

#[tokio::test]
async fn a_read_only_file_gives_lines_that_work() {
    let project = Project::with(COMMENTED);
    fs::set_permissions(project.path("wardpost.toml"), Permissions::from_mode(0o444)).unwrap();
    let (before, gateway) = (file(&project), project.serve().await);

    let answer = ask(&gateway, "POST /api/agents", json!({"id": "reader", "may_call": ["web__*"]})).await;

    assert!(answer.status == Some(409) && answer.raw.contains("read-only"), "{answer:?}");
    assert_eq!(file(&project), before);
    assert!(actions(&project).await.is_empty());
    project.replace("wardpost.toml", before + answer["lines"].as_str().unwrap());
    gateway.reaches_generation(2).await;
    assert_eq!(verdict(&gateway, answer["key"].as_str().unwrap(), "web__get", "a.example").await, "allow");
}

#[tokio::test]
async fn changes_made_at_once_are_all_kept() {
    let project = Project::with(COMMENTED);
    let gateway = project.serve().await;
    let create = |id| act(&gateway, "POST /api/agents", json!({"id": id, "may_call": ["*"]}));
    for created in futures_util::future::join_all(["a", "b", "c"].map(create)).await {
        assert_eq!(
            verdict(&gateway, created["key"].as_str().unwrap(), "web__get", "a.example").await,
            "allow"
        );
    }
}

#[tokio::test]
async fn a_rollback_goes_live_and_no_edit_ends_it() {
    let project = threatened("");
    let (before, gateway) = (file(&project), project.serve().await);
    project.replace("blocked.txt", "other.example\n");
    gateway.reaches_generation(2).await;

    act(&gateway, "POST /api/rollback", Value::Null).await;
    gateway.reaches_generation(3).await;
    let answer = ask(&gateway, "POST /api/agents", json!({"id": "reader"})).await;

    assert!(answer.status == Some(409) && answer["lines"].is_string(), "{answer:?}");
    assert_eq!(file(&project), before);
    assert_eq!(visit(&gateway, "evil.example").await, "deny");
    assert_eq!(get(&gateway, "plugins").await["rolled_back"], true);
}
