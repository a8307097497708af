//! An agent has the union of its own grants and its groups', and `may_not_call` wins over all of them.

use reqwest::Method;
use serde_json::json;

use crate::support::{ADMIN_KEY, AGENT_KEY, Era, Project, Transport, Upstream, tool};

const TEAM: &str = r#"
[groups.readers]
may_call = ["shop__*:read"]

[groups.clerks]
may_call = ["shop__*"]
may_not_call = ["shop__*:delete", "shop__refund"]

[agents.assistant]
key_env = "AGENT_KEY"
groups = ["readers", "clerks"]
may_call = ["mail__send", "shop__refund"]
may_not_call = ["shop__payroll"]
"#;

#[tokio::test]
async fn grants_add_up_and_exclusions_win() {
    let project = Project::with(TEAM);
    let gateway = project.serve().await;
    for (tool, operation, refusal) in [
        ("mail__send", None, None),
        ("shop__order", None, None),
        ("shop__stock", Some("read"), None),
        ("shop__remove_filter", Some("read"), None),
        ("mail__read", None, Some("has no grant")),
        ("shop__refund", None, Some("`may_not_call` of group `clerks`")),
        ("shop__clear", Some("delete"), Some("`may_not_call` of group `clerks`")),
        ("shop__delete_order", None, Some("`may_not_call` of group `clerks`")),
        ("shop__payroll", Some("read"), Some("`may_not_call` of agent `assistant`")),
    ] {
        let decision = gateway.evaluate(json!({"tool": tool, "operation": operation})).await;
        assert_eq!(decision["reason"], json!(refusal.map(|_| "not_granted")), "{tool}");
        assert!(
            refusal.is_none_or(|words| decision["message"].as_str().unwrap().contains(words)),
            "{decision}"
        );
    }

    let agents = gateway.answer(gateway.request(Method::GET, "/api/agents").bearer_auth(ADMIN_KEY)).await;
    let agent = &agents[0];
    assert_eq!(agent["groups"], json!(["readers", "clerks"]));
    assert_eq!(agent["may_call"], json!(["mail__send", "shop__refund", "shop__*:read", "shop__*"]));
    assert_eq!(agent["may_not_call"], json!(["shop__payroll", "shop__*:delete", "shop__refund"]));
}

#[tokio::test]
async fn the_tool_list_follows_a_change_to_a_group() {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    upstream.offer(["order", "refund", "payroll"].map(tool));
    let project = Project::with(&format!("{TEAM}{}", upstream.table("shop")));
    let gateway = project.serve().await;
    let client = gateway.client("/mcp", AGENT_KEY, Era::Older).await;
    client.listen().await;
    assert_eq!(client.tool_names().await, ["shop__order"]);

    project.configure(&(TEAM.replace(r#"delete", "shop__refund""#, r#"delete""#) + &upstream.table("shop")));

    client.receives("notifications/tools/list_changed").await;
    assert_eq!(client.tool_names().await, ["shop__order", "shop__refund"]);
}

#[tokio::test]
async fn delegation_uses_the_resulting_rights() {
    let project = Project::with(
        r#"
        [groups.leads]
        may_call = ["delegate_to"]
        may_delegate = ["shop__*"]
        may_not_call = ["shop__refund"]
        [agents.lead]
        groups = ["leads"]
        [agents.worker]
        may_call = ["*"]
        [[plugins]]
        name = "delegation"
        source = "builtin:delegation-rules"
        "#,
    );
    let case = |tool, expect| {
        format!(
            "[[case]]\nname = '{tool}'\nagent = 'worker'\ndelegated_by = ['lead']\ntool = '{tool}'\nexpect = {expect}\n"
        )
    };
    let escalation = "{ verdict = 'deny', reason = 'privilege_escalation' }";
    let cases =
        [("shop__order", "{ verdict = 'allow' }"), ("shop__refund", escalation), ("mail__send", escalation)];
    project.write("wardpost.cases.toml", cases.map(|(tool, expect)| case(tool, expect)).concat());

    assert!(project.run(&["check"]).await.exits(0).stderr.contains("cases passed: 3"));
}

#[tokio::test]
async fn a_misspelt_group_is_refused() {
    let project = Project::with(&TEAM.replace(r#""clerks"]"#, r#""clercks"]"#));
    let stderr = project.run(&["check"]).await.exits(2).stderr;
    assert!(stderr.contains("there is no group `clercks`; did you mean `clerks`?"), "{stderr}");
}
