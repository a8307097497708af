//! Commands against a gateway's address, from a machine with no configuration and no store.

use futures_util::future::join_all;
use serde_json::json;

use super::{THREATS, deeds, key_of, named_key};
use crate::approvals::{held, holding};
use crate::support::{AGENT_KEY, Fixture, Gateway, Project, Route, rule, tool};

/// The machine of whoever has the named key `name`.
fn laptop(gateway: &Gateway, name: &str) -> Project {
    Project::new()
        .with_variable("WARDPOST_GATEWAY", &gateway.url)
        .with_variable("WARDPOST_KEY", &key_of(name))
}

/// What a command prints, which must be something, and the same on both.
async fn same(local: &Project, remote: &Project, arguments: &[&str]) -> String {
    let (here, there) = tokio::join!(local.run(arguments), remote.run(arguments));
    let (here, there) = (here.exits(0).stdout, there.exits(0).stdout);
    assert!(!here.is_empty(), "{arguments:?}");
    assert_eq!(here, there, "{arguments:?}");
    there
}

#[tokio::test]
async fn approvals_and_exceptions_look_the_same_and_name_the_key() {
    let keys = named_key("owner", "administer") + &named_key("lead", "approve");
    let threats = THREATS.replace("files = [\"blocked.txt\"]\n", "");
    let project = Project::with(&(keys + &threats + &holding("mail__*", 0)));
    let gateway = project.serve().await;
    let (owner, lead) = (laptop(&gateway, "owner"), laptop(&gateway, "lead"));
    let exact =
        r#"{"tool": "mail__send", "arguments": {"z": 1.10, "a": 12345678901234567890123, "to": "\u009b"}}"#;
    let mail = async || gateway.answer(gateway.post("/v1/evaluate", exact).bearer_auth(AGENT_KEY)).await;
    let (first, second) =
        (held(&*mail().await), held(&gateway.evaluate(json!({"tool": "mail__list"})).await));

    assert!(
        same(&project, &lead, &["approvals", "list", "--json"]).await.contains("12345678901234567890123")
    );
    same(&project, &lead, &["approvals", "list"]).await;
    let shown = same(&project, &lead, &["approvals", "show", first.get(..6).unwrap()]).await;
    let approved = lead.run(&["approvals", "approve", &first]).await.exits(0).stdout;
    assert_eq!(approved.lines().next(), format!("approved {shown}").lines().next());
    assert_eq!(mail().await["detail"]["approved_by"], "lead");
    lead.run(&["approvals", "deny", &second, "--note", "not today"]).await.exits(0);
    assert!(lead.run(&["approvals", "approve", &second]).await.exits(1).stderr.contains("already denied"));
    assert!(lead.run(&["approvals", "approve", "no/such id"]).await.exits(2).stderr.contains("no/such id"));

    let read = json!({"tool": "fs__read", "arguments": {"path": "/etc/passwd"}});
    let denied = gateway.evaluate(read.clone()).await;
    let id = denied["id"].as_str().unwrap();
    assert!(same(&project, &lead, &["allow"]).await.contains(id));
    assert!(lead.run(&["allow", id]).await.exits(1).stderr.contains("needs the role `administer`"));
    let allowed = owner.run(&["allow", id, "--always"]).await.exits(0).stdout;
    assert_eq!(allowed, format!("allowed {}", same(&project, &lead, &["allow", "--list"]).await));
    same(&project, &lead, &["allow", "--list", "--json"]).await;
    assert_eq!(gateway.evaluate(read).await["verdict"], "allow");
    owner.run(&["allow", "--withdraw", id]).await.exits(0);

    assert_eq!(
        deeds(&project).await,
        ["lead: approvals approve", "lead: approvals deny", "owner: allow", "owner: allow withdraw"]
    );
    assert!(!owner.state().exists() && !lead.state().exists());
}

#[tokio::test]
async fn the_log_is_listed_the_same_over_several_pages() {
    let project = Project::with(&(named_key("auditor", "view") + &rule("no", "mail__*", "deny")));
    let gateway = project.serve().await;
    let auditor = laptop(&gateway, "auditor");
    let call = |tool| gateway.evaluate(json!({"tool": tool, "arguments": {"text": "x".repeat(17_000)}}));
    for _ in 0..3 {
        join_all(["web__get", "mail__send"].repeat(50).into_iter().map(call)).await;
    }
    let page = super::get(&gateway, "log").await;
    assert!(page["records"].as_array().unwrap().len() < 300 && page["next"].is_string());

    assert_eq!(
        same(&project, &auditor, &["audit", "list", "--json", "--kind", "call"]).await.lines().count(),
        300
    );
    let conditions =
        ["--tool", "mail__*", "--verdict", "deny", "--plugin", "rules", "--since", "1h", "--last", "7"];
    let table = same(&project, &auditor, &[&["audit", "list"], &conditions[..]].concat()).await;
    assert_eq!(table.lines().count(), 8);
}

#[tokio::test]
async fn an_agent_is_suspended_and_reset_a_tool_accepted_and_a_change_rolled_back() {
    let tables = format!("pin_tools = true\n{}", named_key("owner", "administer"));
    let stage = Fixture::open(Route::named("merged_http"), &tables).await;
    let (gateway, project) = (stage.gateway(), &stage.project);
    let owner = laptop(gateway, "owner");
    let reason = async || gateway.evaluate(json!({"tool": "mail__send"})).await["reason"].clone();

    for (suspends, resumes) in [(&owner, project), (project, &owner)] {
        assert_eq!(suspends.run(&["suspend", "assistant"]).await.exits(0).stdout, "suspended assistant\n");
        assert_eq!(reason().await, "agent_suspended");
        assert_eq!(resumes.run(&["resume", "assistant"]).await.exits(0).stdout, "resumed assistant\n");
        assert!(reason().await.is_null());
        assert!(suspends.run(&["suspend", "asistant"]).await.exits(2).stderr.contains("`assistant`"));
    }
    assert!(owner.run(&["run", "reset", "assistant"]).await.exits(0).stdout.contains("starts a new run"));

    stage.still_serves().await;
    let mut changed = tool("echo");
    changed["description"] = "Something else.".into();
    stage.upstream.offer([changed]);
    stage.client.tool_names().await;
    assert!(owner.run(&["tools", "accept", "up__echo"]).await.exits(0).stdout.contains("Something else."));
    stage.still_serves().await;

    stage.reconfigure(&(tables + &rule("no", "mail__*", "deny")));
    gateway.reaches_generation(2).await;
    assert!(owner.run(&["rollback"]).await.exits(0).stderr.contains("this removes `plugins.rules`"));
    gateway.reaches_generation(3).await;
    assert!(reason().await.is_null());
    let deeds = deeds(project).await;
    assert_eq!(
        Vec::from_iter(deeds.iter().filter_map(|deed| deed.strip_prefix("owner: "))),
        ["agent suspend", "agent resume", "run reset", "tools accept", "rollback"]
    );
}

#[tokio::test]
async fn a_wrong_address_key_or_command_is_refused_with_its_cause() {
    let project = Project::with(&named_key("owner", "administer"));
    let gateway = project.serve().await;
    let (owner, stranger, keyless) =
        (laptop(&gateway, "owner"), laptop(&gateway, "stranger"), Project::new());
    let (url, with_path) = (gateway.url.as_str(), format!("{}/mcp", gateway.url));
    for (machine, arguments, cause) in [
        (&keyless, &["approvals", "list", "--gateway", "http://wardpost.invalid"][..], "must use https"),
        (&keyless, &["approvals", "list", "--gateway", url], "WARDPOST_KEY must hold"),
        (&stranger, &["approvals", "list"], "neither a named key nor the admin key"),
        (&owner, &["approvals", "list", "--gateway", &with_path], "no path"),
        (&owner, &["approvals", "--config", "a.toml", "list", "--gateway", url], "not both"),
        (&owner, &["audit", "verify"], "needs the store itself"),
        (&owner, &["credential", "list"], "needs the store itself"),
    ] {
        let said = machine.run(arguments).await.exits(2).stderr;
        assert!(said.contains(cause) && !said.contains("made-up-key"), "{arguments:?}: {said}");
        assert!(!machine.state().exists());
    }
}
