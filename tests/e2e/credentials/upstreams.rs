//! Placeholders in an upstream's own headers and environment.

use serde_json::json;

use super::{PLACEHOLDER, ROTATED, assert_unresolvable, echo, set};
use crate::support::{AGENT, AGENT_KEY, Client, Frontend, Process, Project, Route, Upstream, text_result};

const FIRST: &str = "first-value-20c4e8b1";

struct Scene {
    route: Route,
    client: Client,
    process: Process,
    upstream: Upstream,
    project: Project,
}

impl Scene {
    /// The credential is there before the gateway starts.
    async fn open(route: Route, settings: &str) -> Self {
        let upstream = route.upstream().await;
        let table =
            if route.frontend == Frontend::Wrap { "[upstreams.up]\n".into() } else { upstream.table("up") };
        let project = Project::with(&(table + settings));
        set(&project, "token", FIRST, &[]).await;
        let (process, client) = if route.frontend == Frontend::Wrap {
            let options = ["--config", "wardpost.toml", "--agent", AGENT, "--name", "up"];
            project.wrap(&options, &upstream.command(), route.era).await
        } else {
            let gateway = project.serve().await;
            let client = gateway.client(route.path(), AGENT_KEY, route.era).await;
            (gateway.process, client)
        };
        Self { route, client, process, upstream, project }
    }

    async fn echo(&self, text: &str) -> crate::support::Message {
        self.client.call(&self.route.name("echo"), json!({ "text": text })).await
    }
}

on_routes!(a_header_follows_rotation_and_fails_closed: [direct_http, merged_http, direct_http_newer]);
async fn a_header_follows_rotation_and_fails_closed(route: Route) {
    let scene = Scene::open(route, "headers.Authorization = 'Bearer ${credential:token}'\n").await;
    for value in [FIRST, ROTATED] {
        set(&scene.project, "token", value, &[]).await;
        scene.echo("hello").await.text();
        assert_eq!(
            scene.upstream.calls().last().unwrap().header("authorization"),
            Some(&*format!("Bearer {value}"))
        );
    }
    assert_unresolvable(&scene.echo(PLACEHOLDER).await);

    scene.project.run(&["credential", "revoke", "token"]).await.exits(0);
    assert_unresolvable(&scene.echo("hello").await);
    assert_eq!(scene.upstream.calls().len(), 2);
}

on_routes!(a_child_is_drained_and_restarted: [wrap, direct_stdio, merged_stdio, wrap_newer]);
async fn a_child_is_drained_and_restarted(route: Route) {
    let scene = Scene::open(route, "env.TOKEN = '${credential:token}'\n").await;
    let slow =
        scene.client.begin("tools/call", json!({ "name": route.name("puppet"), "arguments": {} })).await;
    let in_flight = scene.upstream.puppet_call().await;

    set(&scene.project, "other", "an-unrelated-value", &[]).await;
    scene.echo("hello").await.text();
    assert_eq!(scene.upstream.environments().len(), 1);

    set(&scene.project, "token", ROTATED, &[]).await;
    scene.process.says("drained and restarted").await;
    scene.echo("hello").await.text();
    let environments = scene.upstream.environments();
    assert!(environments[0].contains(&format!("TOKEN={FIRST}\n")));
    assert!(environments[1].contains(&format!("TOKEN={ROTATED}\n")));

    in_flight.reply(text_result(&format!("done with {FIRST}")));
    assert_eq!(scene.client.answer_to(slow).await.text(), format!("done with {PLACEHOLDER}"));
    in_flight.wait_until_closed().await;

    scene.project.run(&["credential", "revoke", "token"]).await.exits(0);
    scene.upstream.wait_until_disconnected().await;
    assert_unresolvable(&scene.echo("hello").await);

    set(&scene.project, "token", FIRST, &[]).await;
    assert_eq!(scene.echo("back").await.text(), "back");
}

#[tokio::test]
async fn an_upstream_whose_credential_was_never_set_is_not_contacted() {
    let route = Route::named("merged_http_newer");
    let mut stage =
        crate::support::Fixture::open(route, "headers.Authorization = '${credential:token}'\n").await;
    assert!(
        stage
            .process()
            .stderr()
            .contains("calls to upstream `up` are denied, because the credential `token`")
    );
    assert_unresolvable(&echo(&stage, "hello").await);
    assert!(stage.upstream.received().is_empty());

    set(&stage.project, "token", FIRST, &[]).await;
    stage.still_serves().await;
}
