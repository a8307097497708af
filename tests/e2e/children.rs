//! The life of a stdio server: what it inherits, what it may print, and that it ends with the gateway.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{
    ADMIN_KEY, AGENT, AGENT_KEY, Era, EventLog, Fixture, OTHER_KEY, Project, Route, Transport, Upstream,
    text_result,
};

on_routes!(a_child_gets_its_settings_and_no_keys: [wrap, direct_stdio, merged_stdio]);
async fn a_child_gets_its_settings_and_no_keys(route: Route) {
    let stage = Fixture::open(route, "env = { GREETING = \"hello\" }\n").await;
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

const NEEDED: [&str; 5] = ["HOME", "LC_TIME", "TMPDIR", "https_proxy", "NODE_EXTRA_CA_CERTS"];
const UNRELATED: [&str; 4] = ["GITHUB_TOKEN", "AWS_REGION", "LC_SECRET", "WARDPOST_KEY"];

/// A project whose commands have all of those variables.
fn with_variables(project: Project) -> Project {
    let value = project.folder().display().to_string();
    NEEDED.into_iter().chain(UNRELATED).fold(project, |project, name| project.with_variable(name, &value))
}

/// Those of them, and of the keys, that the first child got.
fn inherited(upstream: &Upstream) -> Vec<&'static str> {
    let environment = upstream.environments().remove(0);
    let all = NEEDED.into_iter().chain(UNRELATED).chain(["AGENT_KEY", "OTHER_KEY", "WARDPOST_ADMIN_KEY"]);
    all.filter(|name| environment.lines().any(|line| line.starts_with(&format!("{name}=")))).collect()
}

#[tokio::test]
async fn a_child_inherits_what_a_program_needs_and_what_is_named() {
    for (setting, more) in [
        ("", &[][..]),
        ("pass_env = ['GITHUB_TOKEN', 'AWS_*', 'AGENT_KEY']", &UNRELATED[..2]),
        ("pass_env = ['*']", &UNRELATED[..3]),
    ] {
        let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
        let project = with_variables(Project::with(&(upstream.table("up") + setting)));
        let gateway = project.serve().await;
        gateway.client("/mcp/up", AGENT_KEY, Era::Older).await;

        assert_eq!(inherited(&upstream), [&NEEDED, more].concat());
        assert_eq!(gateway.process.stderr().contains("not given `AGENT_KEY`"), setting.contains("AGENT_KEY"));
    }
}

#[tokio::test]
async fn a_wrapped_child_inherits_no_more_and_wrap_says_what_it_withholds() {
    for (options, more) in [(&[][..], &[][..]), (&["--pass-env", "GITHUB_TOKEN,AWS_*"], &UNRELATED[..2])] {
        let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
        let project = with_variables(Project::new());
        let (wrap, _client) = project.wrap(options, &upstream.command(), Era::Older).await;

        assert_eq!(inherited(&upstream), [&NEEDED, more].concat());
        let advice = wrap.says("is not given the variables").await;
        assert!(
            advice.contains("--pass-env") && !advice.contains(project.folder().to_str().unwrap()),
            "{advice}"
        );
        assert_eq!(advice.contains("GITHUB_TOKEN"), more.is_empty(), "{advice}");
    }
}

#[tokio::test]
async fn a_child_that_fails_for_want_of_a_variable_has_it_named_to_the_operator_alone() {
    let tables = "[upstreams.up]\ncommand = ['sh', '-c', 'read -r _; test -n \"$GITHUB_TOKEN\"']\n";
    let project = with_variables(Project::with(tables));
    let gateway = project.serve().await;

    let answer = gateway.client("/mcp", AGENT_KEY, Era::Older).await.call("up__echo", json!({})).await;

    assert!(answer.failure().contains("pass_env") && !answer.raw.contains("GITHUB_TOKEN"), "{answer:?}");
    let advice = gateway.process.says("is not given the variables").await;
    assert!(advice.contains("GITHUB_TOKEN") && !advice.contains("OTHER_KEY"), "{advice}");
}

#[tokio::test]
async fn wrap_refuses_a_value_in_place_of_a_name_without_repeating_it() {
    let said =
        Project::new().run(&["wrap", "--pass-env", "TOKEN=hunter2", "--", "cat"]).await.exits(2).stderr;
    assert!(said.contains("--pass-env") && !said.contains("hunter2"), "{said}");
}

on_routes!(lines_that_are_not_messages_never_reach_the_client: [wrap, wrap_newer, direct_stdio, merged_stdio]);
async fn lines_that_are_not_messages_never_reach_the_client(route: Route) {
    let mut stage = Fixture::open(route, "").await;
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
    let mut stage = Fixture::open(Route::named("wrap"), "").await;
    let id = stage.client.begin("tools/call", stage.params("echo", json!({"text": "last"}))).await;

    stage.client.leave().await;

    assert_eq!(stage.client.answer_to(id).await.text(), "last");
    assert!(stage.process().exit().await.success());
    stage.upstream.wait_until_disconnected().await;
}

// Under `serve` a child serves all clients of its agent, and outlasts each.
on_routes!(a_child_that_ignores_its_closed_input_ends_when_its_client_leaves: [wrap, wrap_newer]);
async fn a_child_that_ignores_its_closed_input_ends_when_its_client_leaves(route: Route) {
    let stage = Fixture::open(route, "").await;
    stage.upstream.outlive_stdin();
    let (id, call) = stage.begin_call().await;
    call.reply(text_result("done"));
    stage.client.answer_to(id).await;

    stage.client.leave().await;

    call.wait_until_closed().await;
}

on_routes!(no_child_outlives_a_terminated_gateway: [wrap, direct_stdio, merged_stdio]);
async fn no_child_outlives_a_terminated_gateway(route: Route) {
    let mut stage = Fixture::open(route, "").await;
    stage.upstream.outlive_stdin();
    stage.still_serves().await;

    stage.process().signal(Signal::TERM);

    stage.process().exit().await;
    stage.upstream.wait_until_disconnected().await;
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
    upstream.wait_until_disconnected().await;
}

#[tokio::test]
async fn the_child_of_a_removed_upstream_ends() {
    let stage = Fixture::open(Route::named("merged_stdio"), "").await;
    stage.upstream.outlive_stdin();
    stage.still_serves().await;

    stage.project.configure("");

    stage.gateway().reaches_generation(2).await;
    stage.upstream.wait_until_disconnected().await;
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

#[tokio::test]
async fn the_crisis_planners_own_tools_get_their_search_key() {
    let keys = EventLog::new();
    let seen = keys.clone();
    let search = async move |headers: axum::http::HeaderMap| {
        seen.push(headers["x-subscription-token"].clone());
        axum::Json(json!({"web": {"results": []}}))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let live = format!("--live=brave=http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(search)).into_future());
    let project = Project::new().with_variable("BRAVE_API_KEY", "search-key");
    project.write("reports.csv", "time,author,text\n2012-11-08 08:00,team1,\"Earthquake in San Marcos: 5,000 people homeless, 12 dead\"\n");
    project.write("stock.csv", "depot,lat,lon,item,quantity\nCapital,14.60,-90.53,water,600000\n");

    let plan = ["crisis", "plan", "reports.csv", "--area=GT", "--stock=stock.csv", "--out=plan", &live];
    let finished = project.run(&plan).await;

    assert!(keys.all().first().is_some_and(|key| key == "search-key"), "{finished:?}");
}
