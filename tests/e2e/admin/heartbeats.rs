//! Each `serve` and `wrap` process is listed while it runs.

use serde_json::{Value, json};

use super::{column, get};
use crate::support::{AGENT, Era, Gateway, Project, Transport, Upstream, with_timeout};

/// Waits until the list of gateways is as `wanted`.
async fn listed(gateway: &Gateway, wanted: impl Fn(&[Value]) -> bool) -> Vec<Value> {
    let asking = async {
        loop {
            let gateways = get(gateway, "gateways").await.as_array().unwrap().clone();
            if wanted(&gateways) {
                return gateways;
            }
        }
    };
    with_timeout("heartbeats", asking).await
}

#[tokio::test]
async fn serve_and_wrap_say_what_they_serve_and_sign_off() {
    let (project, upstream) = (Project::with(""), Upstream::start(Transport::Stdio, Era::Older).await);
    let gateway = project.serve().await;
    let options = ["--config", "wardpost.toml", "--agent", AGENT, "--name", "up"];
    let (mut wrap, client) = project.wrap(&options, &upstream.command(), Era::Older).await;
    listed(&gateway, |all| all.len() == 2).await;

    project.configure(&Project::agents(&["up__*"]));
    let mut both = listed(&gateway, |all| all.iter().all(|one| one["generation"] == 2)).await;

    both.sort_by_key(|one| one["command"].to_string());
    let facts = |one: &Value| json!([one["command"], one["pid"], one["this"], one["quiet"], one["drifted"]]);
    assert_eq!(facts(&both[0]), json!(["serve", gateway.process.id(), true, false, false]));
    assert_eq!(facts(&both[1]), json!(["wrap up", wrap.id(), false, false, false]));

    client.leave().await;
    wrap.exit().await;
    assert_eq!(column(&get(&gateway, "gateways").await, "command"), ["serve"]);
}
