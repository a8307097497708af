//! The loads, each with its target.

use futures_util::future::{join_all, select_all};
use serde_json::json;

use super::monitor::Monitor;
use crate::report::Report;
use crate::wire::client::{Call, Endpoint, HttpClient};
use crate::wire::results::UNREAD_KILOBYTES;

const MEBIBYTE: f64 = (1 << 20) as f64;

/// Messages may take this many times their size.
const MAX_FACTOR: f64 = 15.0;

/// An agent's quota of 256 MiB, and a quarter more for connections, plugin instances and the allocator.
const NEAR_QUOTA_MEBIBYTES: f64 = 320.0;

fn endpoint(monitor: &Monitor, upstream: &str) -> Endpoint {
    Endpoint::new(monitor.gateway.address(), if upstream == "child" { "/mcp/child" } else { "/mcp/up" })
}

async fn connect(endpoint: Endpoint, connections: usize) -> Vec<HttpClient> {
    let mut clients = Vec::new();
    for _ in 0..connections {
        let mut client = endpoint.connect().await;
        // The gateway limits the connections that have not shown a key yet.
        client.call(&Call::new(1)).await;
        clients.push(client);
    }
    clients
}

/// This many `calls`, each with the argument `key`: an array of this many one-letter `strings`.
fn calls_with_strings(calls: usize, key: &str, strings: usize) -> Vec<Call> {
    let letters = json!(('a'..='z').cycle().take(strings).collect::<Vec<_>>()).to_string();
    (0..calls).map(|_| Call::with_argument(key, &letters)).collect()
}

/// Sends `calls` at once, checks every reply, and returns the peak memory in MiB.
async fn send_all(report: &mut Report, monitor: &Monitor, calls: &[Call]) -> f64 {
    let mut clients = connect(endpoint(monitor, "up"), calls.len()).await;
    let exchanges = clients.iter_mut().zip(calls).map(|(client, call)| client.call(call));
    monitor.watch(report, async { drop(join_all(exchanges).await) }).await.peak
}

async fn in_proportion(report: &mut Report, monitor: &Monitor, calls: &[Call]) {
    let peak = send_all(report, monitor, calls).await;
    let bytes: usize = calls.iter().map(|call| call.text.len()).sum();
    report.figure("  peak memory above rest", peak, "MiB");
    report.at_most("  that, over the size of the requests", peak * MEBIBYTE / bytes as f64, "×", MAX_FACTOR);
}

pub(super) async fn long_key(report: &mut Report, monitor: &Monitor) {
    println!("200 requests of 22 KB at once, each one 10,000-byte key over 3,000 strings");
    in_proportion(report, monitor, &calls_with_strings(200, &"k".repeat(10_000), 3000)).await;
}

pub(super) async fn strings(report: &mut Report, monitor: &Monitor) {
    println!("One 4 MB message of a million one-letter strings");
    in_proportion(report, monitor, &calls_with_strings(1, "items", 1_000_000)).await;
}

pub(super) async fn flood(report: &mut Report, monitor: &Monitor) {
    println!("300 messages of 500 KB of one-letter strings at once");
    let peak = send_all(report, monitor, &calls_with_strings(300, "items", 125_000)).await;
    report.at_most("  peak memory above rest", peak, "MiB", NEAR_QUOTA_MEBIBYTES);
}

pub(super) async fn sessions(report: &mut Report, monitor: &Monitor) {
    println!("1,024 sessions, each with a 256 KiB initialize");
    // Many short values, so that keeping an index of them would show.
    let capabilities = json!({"experimental": {"values": vec![1_000_000_000_000u64; (255 << 10) / 14]}});
    let params = json!({
        "protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": {"name": "bench", "version": "1"},
    });
    let request = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}).to_string();
    let mut clients = connect(endpoint(monitor, "up"), 4).await;
    let opening = clients.iter_mut().map(async |client| {
        for _ in 0..1024 / 4 {
            let reply = client.exchange(&request).await.unwrap();
            assert!(reply.contains("serverInfo"), "{reply:.2000}");
        }
    });
    let usage = monitor.watch(report, async { drop(join_all(opening).await) }).await;
    report.at_most("  memory kept above rest", usage.kept, "MiB", NEAR_QUOTA_MEBIBYTES);
}

/// Sends each of `calls` on a connection of its own, and reads no reply.
async fn unread(report: &mut Report, monitor: &Monitor, upstream: &str, calls: &[Call]) {
    let mut clients = connect(endpoint(monitor, upstream), calls.len()).await;
    let sending = async {
        for (client, call) in clients.iter_mut().zip(calls) {
            client.send(call).await;
        }
        monitor.settled().await;
    };
    let peak = monitor.watch(report, sending).await.peak;
    report.at_most("  peak memory above rest", peak, "MiB", NEAR_QUOTA_MEBIBYTES);
    // Otherwise the memory would say nothing: the gateway may have refused the calls. Most replies are still waiting
    // for room, and any of them may be the first.
    let (reply, ..) = select_all(clients.iter_mut().map(|client| Box::pin(client.start_of_reply()))).await;
    assert!(reply.starts_with("HTTP/1.1 200") && !reply.contains("isError"), "{reply}");
}

pub(super) async fn unread_progress(report: &mut Report, monitor: &Monitor) {
    println!("A client that does not read 1,000 progress notes of 1 MB from a child");
    unread(report, monitor, "child", &[Call::with_progress(1000)]).await;
}

pub(super) async fn unread_results(report: &mut Report, monitor: &Monitor, upstream: &str) {
    let source = if upstream == "child" { "a child" } else { "an HTTP server" };
    println!("A client that does not read 400 results of 5 MB from {source}");
    let calls: Vec<_> = (0..400).map(|_| Call::new(UNREAD_KILOBYTES)).collect();
    unread(report, monitor, upstream, &calls).await;
}
