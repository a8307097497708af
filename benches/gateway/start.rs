//! How soon a new process answers, and what one takes at rest.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use serde_json::json;

use super::projects::{guarded, wrap, wrapping};
use super::rounds::TURN;
use crate::project::Project;
use crate::report::{Report, quantile};
use crate::wire::client::{Endpoint, StdioClient};
use crate::wire::results;

const STARTS: usize = 21;

/// A page of text, as a command prints it.
const HOOK_OUTPUT_BYTES: usize = 4000;

/// Claude Code gives a server 30 seconds to answer `initialize`, and the TypeScript SDK 60.
const CLIENT_TIMEOUT_SECONDS: f64 = 30.0;

async fn median_time(mut work: impl AsyncFnMut()) -> f64 {
    let mut times = Vec::new();
    for _ in 0..STARTS {
        let started = Instant::now();
        work().await;
        times.push(started.elapsed());
    }
    quantile(&mut times, 0.5)
}

pub(super) async fn measure(report: &mut Report, upstream: SocketAddr) {
    let (project, started) = (wrapping(), Instant::now());
    StdioClient::start(&mut wrap(&project)).await;
    report.at_most(
        "wrap, cold, to the answer to initialize",
        started.elapsed().as_secs_f64(),
        "s",
        CLIENT_TIMEOUT_SECONDS,
    );
    let first_call =
        async || drop(StdioClient::start(&mut wrap(&project)).await.load(1, Duration::ZERO).await);
    report.at_most("wrap, warm, to the first call's result", median_time(first_call).await, "ms", 150.0);

    let project = guarded(upstream);
    let first_call = async || {
        let gateway = project.serve().await;
        Endpoint::new(gateway.address(), "/mcp/up").load(1, 1, Duration::ZERO).await;
        gateway
    };
    for cache in ["cold", "warm"] {
        let gateway = first_call().await;
        tokio::time::sleep(2 * TURN).await;
        let megabytes = gateway.resident_mebibytes() * 1.048_576;
        report.at_most(&format!("serve, {cache}, resident memory at rest"), megabytes, "MB", 60.0);
    }
    let time = median_time(async || drop(first_call().await)).await;
    report.at_most("serve, warm, to the first call's result", time, "ms", 150.0);

    hook(report).await;
}

async fn hook(report: &mut Report) {
    let project = Project::new();
    project.save("policy.toml", include_str!("../../policies/claude-code.toml"));
    project.save("policy.cases.toml", include_str!("../../policies/claude-code.cases.toml"));
    for moment in ["PreToolUse", "PostToolUse"] {
        let event = json!({
            "hook_event_name": moment, "tool_name": "Bash", "tool_input": {"command": "cat docs/runs.md"},
            "tool_response": {"stdout": results::sample(HOOK_OUTPUT_BYTES), "stderr": ""},
        });
        project.save("event.json", event.to_string());
        let judge = async || {
            let mut command = project.command(&["hook", "--config", "policy.toml"]);
            command.stdin(std::fs::File::open(project.path("event.json")).unwrap());
            assert_eq!(command.output().await.unwrap().stdout, b"{}\n");
        };
        report.at_most(&format!("hook, warm, {moment}"), median_time(judge).await, "ms", 50.0);
    }
}
