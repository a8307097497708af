//! A `limit` is exact across a chain, gateways, reloads and restarts.

use futures_util::future::join_all;
use serde_json::json;

use super::{Actor, DELEGATION, agents};
use crate::support::{Fixture, GUARD, INJECTION, Project, Route, rule, text_result};

fn limited(tools: &str, limit: &str) -> String {
    format!("{}limit = {{ {limit} }}\n", rule("few", tools, "deny"))
}

#[tokio::test]
async fn racing_agents_of_one_chain_on_two_gateways_get_exactly_the_limit() {
    let tables =
        agents(&["boss", "left", "right"]) + DELEGATION + &limited("web__*", "calls = 25, per = \"run\"");
    let project = Project::with(&tables);
    let gateways = [project.serve().await, project.serve().await];
    let boss = Actor::new(&gateways[0], "boss");
    let right = Actor { gateway: &gateways[1], ..boss.hands_to("right").await };
    let team = [boss.hands_to("left").await, right, boss];

    let outcomes = join_all(team.iter().cycle().take(90).map(|actor| actor.tries("web__get"))).await;
    let count = |wanted: &str| outcomes.iter().filter(|outcome| *outcome == wanted).count();
    assert_eq!((count("allow"), count("rate_limited")), (25, 65));

    project.configure(&tables.replace("calls = 25", "calls = 26"));
    gateways[0].reaches_generation(2).await;
    assert_eq!([team[0].tries("web__get").await, team[0].tries("web__get").await], ["allow", "rate_limited"]);
    drop(gateways);
    let restarted = project.serve().await;
    assert_eq!(Actor::new(&restarted, "boss").tries("web__get").await, "rate_limited");
    project.run(&["run", "reset", "boss"]).await.exits(0);
    assert_eq!(Actor::new(&restarted, "boss").tries("web__get").await, "allow");
}

#[tokio::test]
async fn a_call_that_a_later_plugin_denies_is_refunded() {
    let project = Project::with(
        &(agents(&["one", "two"]) + &limited("*", "calls = 1, per = \"agent\", seconds = 3600") + GUARD),
    );
    let gateway = project.serve().await;
    let (one, two) = (Actor::new(&gateway, "one"), Actor::new(&gateway, "two"));
    for _ in 0..3 {
        let decision = one.post("/v1/evaluate", json!({"tool": "a", "arguments": {"text": INJECTION}})).await;
        assert_eq!(decision["reason"], "prompt_injection");
    }
    assert_eq!(
        [one.tries("a").await, one.tries("a").await, two.tries("a").await],
        ["allow", "rate_limited", "allow"]
    );
    project.run(&["run", "reset", "one"]).await.exits(0);
    assert_eq!(one.tries("a").await, "rate_limited", "a budget per agent is not the run's");
}

#[tokio::test]
async fn a_budget_per_agent_starts_again_after_its_window() {
    let project =
        Project::with(&(agents(&["one"]) + &limited("*", "calls = 1, per = \"agent\", seconds = 1")));
    let gateway = project.serve().await;
    let one = Actor::new(&gateway, "one");
    let twice = async {
        for _ in 0..2 {
            while one.tries("a").await != "allow" {}
        }
    };
    crate::support::with_timeout("the window to end", twice).await;
    let allowed = project.run(&["audit", "list", "--json", "--verdict", "allow"]).await.json_lines();
    assert_eq!(allowed.len(), 2);
}

on_routes!(a_retry_after_input_required_is_paid_for_once: [wrap_newer, direct_http_newer, merged_http_newer]);
async fn a_retry_after_input_required_is_paid_for_once(route: Route) {
    let stage = Fixture::open(route, &limited("up__puppet", "calls = 1, per = \"run\"")).await;
    stage.relay_result(json!({"resultType": "input_required", "requestState": "step 2"})).await;
    let retry = |arguments, state| {
        let mut params = stage.params("puppet", arguments);
        params["requestState"] = state;
        params
    };
    let refused = async |params| stage.client.request("tools/call", params).await.refusal()["reason"].clone();
    assert_eq!(refused(retry(json!({}), json!("made up"))).await, "rate_limited");
    assert_eq!(refused(retry(json!({"other": "arguments"}), json!("step 2"))).await, "rate_limited");

    let id = stage.client.begin("tools/call", retry(json!({}), json!("step 2"))).await;
    stage.upstream.puppet_call().await.reply(text_result("done"));
    assert_eq!(stage.client.answer_to(id).await.text(), "done");
    assert_eq!(refused(retry(json!({}), json!("step 2"))).await, "rate_limited");
}
