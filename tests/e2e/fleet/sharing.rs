//! What is decided at one gateway holds at the others.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{Fleet, SHARED};
use crate::approvals::{held, holding};
use crate::delegation::{Actor, DELEGATION, agent, agents};
use crate::support::{
    ADMIN_KEY, AGENT, AGENT_KEY, Era, Gateway, Project, Transport, Upstream, rule, with_timeout,
};

async fn admin(gateway: &Gateway, method: Method, path: &str, body: Value) -> Value {
    let answer = gateway.answer(gateway.request(method, path).bearer_auth(ADMIN_KEY).json(&body)).await;
    assert_eq!(answer.status, Some(200), "{answer:?}");
    (*answer).clone()
}

#[tokio::test]
async fn an_exception_holds_at_every_gateway_and_is_spent_at_one() {
    let Some(fleet) = Fleet::start(&rule("no-mail", "mail__*", "deny")).await else { return };
    let send =
        async |gateway: &Gateway| gateway.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;
    let allowed = async || {
        let decisions = join_all(fleet.gateways.iter().map(send)).await;
        decisions.iter().filter(|decision| decision["verdict"] == "allow").count()
    };
    let id = send(&fleet.balancer).await["id"].as_str().unwrap().to_owned();
    for (arguments, expected) in
        [(&[&*id][..], [1, 0]), (&[&*id, "--always"], [3, 3]), (&["--withdraw", &*id], [0, 0])]
    {
        crate::allow::allow(&fleet.project, arguments).await;
        assert_eq!([allowed().await, allowed().await], expected, "{arguments:?}");
    }
}

#[tokio::test]
async fn a_sessions_labels_reach_the_gateways_and_no_other_session() {
    let labels = "[upstreams.builtin]\nlabels = { WebFetch = [\"untrusted\"] }\n";
    let no_leak = rule("no-leak", "{mail__*,builtin__Bash}", "deny") + "labels = [\"untrusted\"]\n";
    let Some(fleet) = Fleet::start(&(no_leak + labels)).await else { return };
    let may_use = async |session: &str, tool: &str| {
        let event = json!({"session_id": session, "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": {}});
        let arguments = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
        fleet.project.run_with_input(&arguments, event.to_string()).await.exits(0).json_lines() == [json!({})]
    };
    assert!(may_use("a", "WebFetch").await);
    assert_eq!([may_use("a", "Bash").await, may_use("b", "Bash").await], [false, true]);
    let decision = fleet.balancer.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;
    assert_eq!(decision["rule"], "no-leak");
    fleet.project.run(&["run", "reset", AGENT]).await.exits(0);
    assert!(may_use("a", "Bash").await);
}

#[tokio::test]
async fn a_chain_crosses_all_three_with_its_rights_and_labels() {
    let boss = agent("boss", "may_call = [\"delegate_to\", \"web__*\", \"mail__*\"]");
    let labels = "[upstreams.web]\nlabels = { get = [\"untrusted\"] }\n";
    let no_leak = rule("no-leak", "mail__*", "deny") + "labels = [\"untrusted\"]\n";
    let Some(fleet) =
        Fleet::start(&(boss + &agents(&["middle", "last"]) + labels + DELEGATION + &no_leak)).await
    else {
        return;
    };
    let boss = Actor::new(&fleet.balancer, "boss");
    let last = boss.hands_to("middle").await.hands_to("last").await;
    assert_eq!(last.tries("bank__pay").await, "privilege_escalation");
    assert_eq!(fleet.judges().await, 3);

    assert_eq!([boss.tries("mail__send").await, last.tries("web__get").await], ["allow", "allow"]);
    assert_eq!(boss.tries("mail__send").await, "rule_denied");

    admin(&fleet.balancer, Method::POST, "/api/agents/boss/suspend", json!({})).await;
    assert_eq!(join_all([(); 3].map(|()| last.tries("web__get"))).await, ["agent_suspended"; 3]);
    let chains = admin(&fleet.balancer, Method::GET, "/api/chains", json!({})).await;
    assert_eq!(chains["chains"][0]["labels"], json!(["untrusted"]));
}

#[tokio::test]
async fn an_approval_given_at_one_is_spent_once_at_the_others() {
    let upstream = Upstream::start(Transport::Http, Era::Newer).await;
    let Some(fleet) = Fleet::start(&(upstream.table("up") + &holding("*", 3600))).await else { return };
    let approve = async |id: &str| {
        admin(&fleet.gateways[1], Method::POST, &format!("/api/approvals/{id}/approve"), json!({})).await
    };

    let mail = json!({"tool": "mail__send", "arguments": {"to": "board"}});
    approve(&held(&fleet.gateways[0].evaluate(mail.clone()).await)).await;
    let retries = join_all((0..21).map(|_| fleet.balancer.evaluate(mail.clone()))).await;
    assert_eq!(retries.iter().filter(|decision| decision["verdict"] == "allow").count(), 1);

    let client = fleet.gateways[2].client("/mcp/up", AGENT_KEY, Era::Newer).await;
    let (answer, _) = tokio::join!(client.call("echo", json!({"text": "waited"})), async {
        let said = fleet.gateways[2].process.says("holding up__echo").await;
        approve(said.split([' ', ';']).skip_while(|word| *word != "request").nth(1).unwrap()).await
    });
    assert_eq!((answer.text(), upstream.calls().len(), fleet.judges().await), ("waited", 1, 3));
}

#[tokio::test]
async fn a_budget_is_exact() {
    let limit = rule("few", "*", "deny") + "limit = { calls = 25, per = \"run\" }\n";
    let Some(fleet) = Fleet::start(&(agents(&["boss"]) + &limit)).await else { return };
    let boss = Actor::new(&fleet.balancer, "boss");
    let outcomes = join_all((0..90).map(|_| boss.tries("web__get"))).await;
    let count = |wanted: &str| outcomes.iter().filter(|outcome| *outcome == wanted).count();
    assert_eq!((count("allow"), count("rate_limited"), fleet.judges().await), (25, 65, 3));
}

#[tokio::test]
async fn credentials_and_rollbacks_reach_every_gateway() {
    let upstream = Upstream::start(Transport::Http, Era::Newer).await;
    let tables = upstream.table("up") + "headers = { X-Key = \"${credential:key}\" }\n";
    let Some(fleet) = Fleet::start(&tables).await else { return };
    fleet.project.run_with_input(&["credential", "set", "key"], "shared-secret-value").await.exits(0);
    let client = fleet.balancer.client("/mcp/up", AGENT_KEY, Era::Newer).await;
    for _ in 0..3 {
        assert_eq!(client.call("echo", json!({"text": "hello"})).await.text(), "hello");
        assert_eq!(upstream.receives("tools/call").await.header("x-key"), Some("shared-secret-value"));
    }

    fleet.project.configure(&format!("{SHARED}{tables}{}", Project::agents(&[])));
    join_all(fleet.gateways.iter().map(|gateway| gateway.reaches_generation(2))).await;
    assert_eq!(client.call("echo", json!({})).await.refusal()["reason"], "not_granted");
    fleet.project.run(&["rollback"]).await.exits(0);
    join_all(fleet.gateways.iter().map(|gateway| gateway.reaches_generation(3))).await;
    assert_eq!(client.call("echo", json!({"text": "again"})).await.text(), "again");
}

#[tokio::test]
async fn a_gateway_with_other_files_shows_as_drifted() {
    let Some(fleet) = Fleet::start("").await else { return };
    fleet
        .project
        .write("elsewhere/wardpost.toml", Project::configuration(&format!("{SHARED}# An older copy.\n")));
    let arguments = ["serve", "--listen", "127.0.0.1:0", "--config", "elsewhere/wardpost.toml"];
    let stray = Gateway::start(&mut fleet.project.command(&arguments)).await;
    let all_four = async {
        loop {
            match admin(&fleet.balancer, Method::GET, "/api/gateways", json!({})).await {
                Value::Array(listed) if listed.len() == 4 => return listed,
                _ => {}
            }
        }
    };
    let listed = with_timeout("four heartbeats", all_four).await;
    let drifted: Vec<_> = listed.iter().filter(|one| one["drifted"] == true).map(|one| &one["pid"]).collect();
    assert_eq!(drifted, [stray.process.id()]);
}

#[tokio::test]
async fn a_gateway_that_lags_does_not_end_a_rollback() {
    let Some(fleet) = Fleet::start("").await else { return };
    // One path that is another file for each process, as it is on different machines.
    let (project, path) = (&fleet.project, "/proc/self/cwd/wardpost.toml");
    let serve = async |folder| {
        let mut command = project.command(&["serve", "--listen", "127.0.0.1:0", "--config", path]);
        Gateway::start(command.current_dir(project.path(folder))).await
    };
    project.write("behind/wardpost.toml", Project::configuration(SHARED));
    let (ahead, behind) = (serve(".").await, serve("behind").await);
    project.configure(&format!("{SHARED}{}", Project::agents(&[])));
    ahead.reaches_generation(2).await;

    project.run(&["rollback", "--config", path]).await.exits(0);

    behind.process.says("it serves its own").await;
    serve("behind").await.process.says("it serves its own").await;
    assert_eq!(serve(".").await.evaluate(json!({"tool": "up__echo"})).await["verdict"], "allow");
}
