//! The life of a stdio server: what it inherits, what it may print, and that it ends with the gateway.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{
    ADMIN_KEY, AGENT, AGENT_KEY, Era, OTHER_KEY, Project, Route, Stage, Transport, Upstream, text_result,
};

on_routes!(a_child_gets_its_settings_and_no_keys: [wrap, direct_stdio, merged_stdio]);
async fn a_child_gets_its_settings_and_no_keys(route: Route) {
    let stage = Stage::open(route, "env = { GREETING = \"hello\" }\n").await;
    stage.still_serves().await;

    let environments = stage.upstream.environments();
    assert!(!environments.is_empty());
    for environment in environments {
        assert!(environment.lines().any(|line| line == "GREETING=hello"));
        for secret in [AGENT_KEY, OTHER_KEY, ADMIN_KEY] {
            assert!(!environment.contains(secret), "the child inherited {secret}");
        }
    }
}

#[tokio::test]
async fn without_a_configuration_a_wrapped_child_inherits_all_but_our_variables() {
    let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
    let project = Project::new();
    let (_wrap, _client) = project.wrap(&[], &upstream.command(), Era::Older).await;

    let environment = upstream.environments().remove(0);
    assert!(environment.lines().any(|line| line == "NO_COLOR=1"));
    assert!(!environment.lines().any(|line| line.starts_with("WARDPOST_")));
}

on_routes!(lines_that_are_not_messages_never_reach_the_client: [wrap, wrap_newer, direct_stdio, merged_stdio]);
async fn lines_that_are_not_messages_never_reach_the_client(route: Route) {
    let mut stage = Stage::open(route, "").await;
    let (id, call) = stage.begin_call().await;

    for line in
        [b"Server ready".as_slice(), b"", b"{\"level\":\"info\"}", b"42", b"\xff\xfe", b"\x1b[2Jcleared"]
    {
        call.send_raw(line);
    }
    call.reply(text_result("done"));

    assert_eq!(stage.client.answer_to(id).await.text(), "done");
    assert!(stage.client.received().iter().all(|message| message["jsonrpc"] == "2.0"));
    assert!(!stage.process().stderr().contains('\x1b'));
}

#[tokio::test]
async fn wrap_finishes_open_calls_and_exits_when_its_client_leaves() {
    let mut stage = Stage::open(Route::named("wrap"), "").await;
    let id = stage.client.begin("tools/call", stage.params("echo", json!({"text": "last"}))).await;

    stage.client.leave().await;

    assert_eq!(stage.client.answer_to(id).await.text(), "last");
    assert!(stage.process().exit().await.success());
    stage.upstream.is_left_alone().await;
}

// Under `serve` a child is shared by all clients, and ends with the gateway.
on_routes!(a_child_that_ignores_its_closed_input_ends_when_its_client_leaves: [wrap, wrap_newer]);
async fn a_child_that_ignores_its_closed_input_ends_when_its_client_leaves(route: Route) {
    let stage = Stage::open(route, "").await;
    stage.upstream.outlive_stdin();
    let (id, call) = stage.begin_call().await;
    call.reply(text_result("done"));
    stage.client.answer_to(id).await;

    stage.client.leave().await;

    call.is_abandoned().await;
}

on_routes!(no_child_outlives_a_terminated_gateway: [wrap, direct_stdio, merged_stdio]);
async fn no_child_outlives_a_terminated_gateway(route: Route) {
    let mut stage = Stage::open(route, "").await;
    stage.upstream.outlive_stdin();
    stage.still_serves().await;

    stage.process().signal(Signal::TERM);

    stage.process().exit().await;
    stage.upstream.is_left_alone().await;
}

#[tokio::test]
async fn no_grandchild_outlives_wrap() {
    let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
    upstream.outlive_stdin();
    // Like npx, the launcher stays as the server's parent and passes no signal on.
    let launcher = ["sh", "-c", "\"$@\"; exit", "launcher"].map(String::from);
    let project = Project::with("");
    let options = ["--config", "wardpost.toml", "--agent", AGENT];
    let (mut wrap, client) =
        project.wrap(&options, &[&launcher, upstream.command().as_slice()].concat(), Era::Older).await;

    client.leave().await;

    wrap.exit().await;
    upstream.is_left_alone().await;
}

#[tokio::test]
async fn the_child_of_a_removed_upstream_ends() {
    let stage = Stage::open(Route::named("merged_stdio"), "").await;
    stage.upstream.outlive_stdin();
    stage.still_serves().await;

    stage.project.configure("");

    stage.gateway().reaches_generation(2).await;
    stage.upstream.is_left_alone().await;
}

#[tokio::test]
async fn wrap_names_a_command_that_cannot_start() {
    let project = Project::with("");
    let arguments = ["wrap", "--config", "wardpost.toml", "--agent", AGENT, "--", "./no-such-server"];
    let finished = project.run(&arguments).await;
    assert!(
        matches!(finished.code, Some(1 | 2)) && finished.stderr.contains("no-such-server"),
        "{finished:?}"
    );
    assert_eq!(finished.stdout, "");
}
