//! Calls with 1 KB results over HTTP: beside nginx, with a token, on PostgreSQL, and beside other gateways.

use std::net::SocketAddr;

use super::projects::guarded;
use super::rounds::{Contender, Rounds};
use super::{issuer, peers};
use crate::project::{GUARDS, Project};
use crate::report::Report;
use crate::wire::client::Endpoint;
use crate::wire::upstream;

/// `scripts/bench` starts a throwaway server and names it here.
const POSTGRES: &str = "WARDPOST_TEST_POSTGRES";

/// A budget that every call to the upstream `counted` draws on, and that never runs out.
const BUDGET: &str = r#"[[plugins.settings.rule]]
name = "budget"
tools = ["counted__*"]
limit = { calls = 1000000000, per = "run" }
action = "deny"

[[plugins.settings.rule]]"#;

pub(super) async fn beside_nginx(report: &mut Report, upstream: SocketAddr) {
    let (nginx, project) = (peers::nginx(upstream).await, guarded(upstream));
    let gateway = project.serve().await;
    let direct =
        Contender { name: "direct", endpoint: Endpoint::new(upstream, "/mcp"), process: None, gateway: None };
    let contenders = [Contender::wardpost("Wardpost", &gateway, "/mcp/up"), nginx.contender(), direct];
    let rounds = Rounds::run("HTTP, 1 KB", &contenders).await;
    report.at_least("calls a second, over nginx's", rounds.ratio(0, 1, |it| it.rate), "×", 0.4);
    report.at_most("median latency, over nginx's", rounds.ratio(0, 1, |it| it.median_micros), "×", 2.0);
    project.run(&["audit", "verify"]).await;
}

pub(super) async fn with_tokens(report: &mut Report, upstream: SocketAddr) {
    let (project, (people, token)) = (Project::new(), issuer::start().await);
    project.configure("wardpost.toml", &(people + &upstream::table(upstream) + GUARDS));
    let gateway = project.serve().await;
    let mut person = Contender::wardpost("a person's token", &gateway, "/mcp/up");
    person.endpoint.key = token.leak();
    let rounds =
        Rounds::run("HTTP, 1 KB", &[person, Contender::wardpost("an agent's key", &gateway, "/mcp/up")])
            .await;
    report.at_least("calls a second with a token, over a key", rounds.ratio(0, 1, |it| it.rate), "×", 0.9);
    report.at_most(
        "median latency with a token, over a key",
        rounds.ratio(0, 1, |it| it.median_micros),
        "×",
        1.1,
    );
    project.run(&["audit", "verify"]).await;
}

pub(super) async fn on_postgres(report: &mut Report, upstream: SocketAddr) {
    let (project, plain) = (Project::new(), upstream::table(upstream));
    let counted = plain.replace("upstreams.up", "upstreams.counted") + "labels = { \"*\" = [\"counted\"] }\n";
    let guards = GUARDS.replacen("[[plugins.settings.rule]]", BUDGET, 1);
    project.configure("wardpost.toml", &format!("store_url_env = {POSTGRES:?}\n{plain}{counted}{guards}"));
    let gateway = project.serve().await;
    let contenders = [
        Contender::wardpost("a label and a budget", &gateway, "/mcp/counted"),
        Contender::wardpost("plain", &gateway, "/mcp/up"),
    ];
    let rounds = Rounds::run("PostgreSQL, 1 KB", &contenders).await;
    report.at_least(
        "calls a second with a label and a budget, over plain",
        rounds.ratio(0, 1, |it| it.rate),
        "×",
        0.8,
    );
    project.run(&["audit", "verify"]).await;
}

pub(super) async fn beside_peers(report: &mut Report, upstream: SocketAddr) {
    let (fastmcp, opa, project) = (peers::fastmcp(upstream).await, peers::opa().await, guarded(upstream));
    let gateway = project.serve().await;
    let ours = Contender { gateway: None, ..Contender::wardpost("Wardpost", &gateway, "/mcp/up") };
    let rounds = Rounds::run("HTTP, 1 KB", &[ours, fastmcp.contender(), opa.contender()]).await;
    report.at_least("calls a second, over FastMCP's", rounds.ratio(0, 1, |it| it.rate), "×", 50.0);
}
