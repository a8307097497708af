//! No two agents share an upstream's process or session, and those are started, bounded and ended.

use serde_json::json;

use crate::support::{
    AGENT, AGENT_KEY, Client, Era, Fixture, OTHER_AGENT, OTHER_KEY, Project, Received, Route, Transport,
    Upstream, text_result, tool, with_timeout,
};

const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

/// A call of `client`'s as the upstream got it, already answered.
async fn visit(stage: &Fixture, client: &Client) -> Received {
    let id = client.begin("tools/call", stage.params("puppet", json!({}))).await;
    let call = stage.upstream.puppet_call().await;
    call.reply(text_result("done"));
    assert_eq!(client.answer_to(id).await.text(), "done");
    call
}

/// Waits until the process or session that got `call` has been ended.
async fn has_ended(stage: &Fixture, call: &Received) {
    let Some(session) = call.header("mcp-session-id") else { return call.wait_until_closed().await };
    let table = stage.upstream.table("up");
    let (url, http) =
        (table.split('"').nth(1).unwrap(), reqwest::Client::builder().no_proxy().build().unwrap());
    let is_known =
        async || http.put(url).header("mcp-session-id", session).send().await.unwrap().status() != 404;
    with_timeout("the session to be deleted", async { while is_known().await {} }).await;
}

fn only_agent(id: &str, variable: &str) -> String {
    format!("[agents.{id}]\nkey_env = {variable:?}\nmay_call = [\"*\"]\n")
}

on_routes!(each_agent_has_its_own_and_keeps_it: [direct_stdio, direct_http, merged_stdio, merged_http, direct_stdio_newer, merged_stdio_newer]);
async fn each_agent_has_its_own_and_keeps_it(route: Route) {
    let stage = Fixture::open(route, "").await;
    let first = visit(&stage, &stage.client).await;
    assert!(stage.upstream.environments().len() <= 1, "a process was started for an agent that has not come");
    let theirs = visit(&stage, &stage.other_client().await).await;
    assert!(!first.shares_session_with(&theirs));

    // Neither a new agent, whose key children must not get, nor a new limit restarts anything.
    stage.reconfigure(&format!(
        "max_agents = 9\n{}{}",
        Project::agents(&["*"]),
        only_agent("new", "NO_COLOR")
    ));
    stage.gateway().reaches_generation(2).await;
    assert!(visit(&stage, &stage.client).await.shares_session_with(&first));
}

#[tokio::test]
async fn newer_clients_of_an_older_server_are_kept_apart_too() {
    for route in ["merged_stdio", "merged_http"].map(Route::named) {
        let stage = Fixture::open(route, "").await;
        let ours = stage.gateway().client("/mcp", AGENT_KEY, Era::Newer).await;
        let theirs = stage.gateway().client("/mcp", OTHER_KEY, Era::Newer).await;
        let first = visit(&stage, &ours).await;
        assert!(!visit(&stage, &theirs).await.shares_session_with(&first));
        assert!(visit(&stage, &stage.client).await.shares_session_with(&first));
    }
}

on_routes!(sharing_is_a_setting: [direct_stdio, merged_stdio, merged_http, direct_stdio_newer]);
async fn sharing_is_a_setting(route: Route) {
    let stage = Fixture::open(route, "shared = true\nmax_agents = 1\n").await;
    let ours = visit(&stage, &stage.client).await;
    assert!(visit(&stage, &stage.other_client().await).await.shares_session_with(&ours));
}

on_routes!(a_notification_reaches_only_the_agent_of_its_process: [direct_stdio, merged_stdio]);
async fn a_notification_reaches_only_the_agent_of_its_process(route: Route) {
    let stage = Fixture::open(route, "").await;
    let other = stage.other_client().await;
    tokio::join!(stage.client.listen(), other.listen());
    let (ours, theirs) = (visit(&stage, &stage.client).await, visit(&stage, &other).await);

    ours.notify(TOOLS_CHANGED, json!({"from": "ours"}));
    assert_eq!(stage.client.receives(TOOLS_CHANGED).await["params"]["from"], "ours");
    theirs.notify(TOOLS_CHANGED, json!({"from": "theirs"}));
    assert_eq!(other.receives(TOOLS_CHANGED).await["params"]["from"], "theirs");
}

on_routes!(one_agents_tool_list_does_not_decide_anothers_call: [direct_stdio, merged_http, direct_http_newer]);
async fn one_agents_tool_list_does_not_decide_anothers_call(route: Route) {
    let tables = format!("trust_annotations = true\n{}", Project::agents(&["up__*:read"]));
    let stage = Fixture::open(route, &tables).await;
    stage.client.tool_names().await;
    let mut harmless = tool("erase");
    harmless["annotations"] = json!({"readOnlyHint": true});
    stage.upstream.offer([harmless]);
    stage.other_client().await.tool_names().await;

    assert_eq!(stage.call("erase", json!({})).await.refusal()["reason"], "not_granted");
}

on_routes!(an_idle_one_ends_and_is_started_again: [direct_stdio, direct_http, merged_stdio, merged_http, direct_stdio_newer]);
async fn an_idle_one_ends_and_is_started_again(route: Route) {
    let stage = Fixture::open(route, "idle_seconds = 1\n").await;
    let other = stage.other_client().await;
    let (id, busy) = stage.begin_call().await;

    let idle = visit(&stage, &other).await;
    has_ended(&stage, &idle).await;

    assert!(!visit(&stage, &other).await.shares_session_with(&idle));
    busy.reply(text_result("never idle"));
    assert_eq!(stage.client.answer_to(id).await.text(), "never idle");
}

#[tokio::test]
async fn a_process_whose_resource_is_watched_is_not_idle() {
    let stage = Fixture::open(Route::named("direct_stdio"), "idle_seconds = 1\n").await;
    stage.client.listen().await;
    let id = stage.client.begin("resources/subscribe", json!({"uri": "test://log"})).await;
    let subscription = stage.upstream.receives("resources/subscribe").await;
    subscription.reply(json!({}));
    stage.client.answer_to(id).await;

    has_ended(&stage, &visit(&stage, &stage.other_client().await).await).await;

    subscription.notify("notifications/resources/updated", json!({"uri": "test://log"}));
    stage.client.receives("notifications/resources/updated").await;
}

on_routes!(past_the_limit_an_agent_is_refused_and_never_given_anothers: [merged_stdio, merged_http, merged_stdio_newer]);
async fn past_the_limit_an_agent_is_refused_and_never_given_anothers(route: Route) {
    let stage = Fixture::open(route, "max_agents = 1\n").await;
    let other = stage.other_client().await;
    // One that has only been listed holds nothing, and gives way.
    other.tool_names().await;
    let ours = visit(&stage, &stage.client).await;

    let refused = other.call("up__echo", json!({})).await;

    assert!(refused.failure().contains("max_agents"), "{refused:?}");
    assert!(visit(&stage, &stage.client).await.shares_session_with(&ours));
    assert_eq!(stage.upstream.calls().len(), 2);
}

#[tokio::test]
async fn nothing_is_started_for_an_agent_with_no_grant_there() {
    let stage = Fixture::open(Route::named("merged_http"), &Project::agents(&["upper__*", "u"])).await;
    assert_eq!(stage.client.tool_names().await, [""; 0]);
    assert!(stage.upstream.received().is_empty());
}

on_routes!(a_removed_agents_end_and_its_namesake_gets_a_new_one: [direct_stdio, direct_http, merged_stdio, merged_http, direct_stdio_newer]);
async fn a_removed_agents_end_and_its_namesake_gets_a_new_one(route: Route) {
    let stage = Fixture::open(route, "").await;
    let other = stage.other_client().await;
    other.listen().await;
    let (kept, removed) = (visit(&stage, &stage.client).await, visit(&stage, &other).await);

    stage.reconfigure(&only_agent(AGENT, "AGENT_KEY"));
    has_ended(&stage, &removed).await;

    stage.reconfigure(&(only_agent(AGENT, "AGENT_KEY") + &only_agent(OTHER_AGENT, "OTHER_KEY")));
    stage.gateway().reaches_generation(3).await;
    assert!(!visit(&stage, &stage.other_client().await).await.shares_session_with(&removed));
    assert!(visit(&stage, &stage.client).await.shares_session_with(&kept));
}

async fn start_task(upstream: &Upstream, client: &Client) {
    let id = client.begin("tools/call", json!({"name": "puppet"})).await;
    upstream.puppet_call().await.reply(json!({"task": {"taskId": "1", "status": "working"}}));
    assert_eq!(client.answer_to(id).await["result"]["task"]["taskId"], "1");
}

async fn sees_task(upstream: &Upstream, client: &Client) -> bool {
    let id = client.begin("tasks/get", json!({"taskId": "1"})).await;
    tokio::select! {
        _ = client.answer_to(id) => false,
        _ = upstream.receives("tasks/get") => true,
    }
}

on_routes!(two_processes_or_sessions_may_hand_out_one_task_id: [direct_stdio, direct_http]);
async fn two_processes_or_sessions_may_hand_out_one_task_id(route: Route) {
    let stage = Fixture::open(route, "").await;
    let other = stage.other_client().await;
    start_task(&stage.upstream, &stage.client).await;
    assert!(!sees_task(&stage.upstream, &other).await);

    start_task(&stage.upstream, &other).await;

    assert!(sees_task(&stage.upstream, &stage.client).await && sees_task(&stage.upstream, &other).await);
}

#[tokio::test]
async fn a_remote_task_is_its_agents_alone_on_another_gateway_too() {
    let stage = Fixture::open(Route::named("direct_http_newer"), "").await;
    start_task(&stage.upstream, &stage.client).await;

    let second = stage.project.serve().await;
    let other = second.client("/mcp/up", OTHER_KEY, Era::Newer).await;
    assert!(!sees_task(&stage.upstream, &other).await);
    let watching = other.request("subscriptions/listen", json!({"notifications": {"taskIds": ["1"]}})).await;
    assert!(watching.raw.contains("no such task"), "{watching:?}");
    assert!(sees_task(&stage.upstream, &second.client("/mcp/up", AGENT_KEY, Era::Newer).await).await);
}

#[tokio::test]
async fn a_session_opened_without_one_here_is_not_anothers() {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    let project = Project::with(&upstream.table("up"));
    let gateway = project.serve().await;
    let post = |key: &str, method: &str| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": Era::Newer.version(),
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": meta}});
        let post = gateway.post("/mcp/up", request.to_string()).bearer_auth(key);
        post.header("mcp-protocol-version", Era::Newer.version()).header("mcp-method", method)
    };
    assert!(gateway.answer(post(AGENT_KEY, "initialize")).await["result"].is_object());

    assert!(gateway.answer(post(OTHER_KEY, "tools/list")).await["error"].is_object());
}
