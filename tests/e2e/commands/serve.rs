//! How `serve` starts and stops.

use std::net::TcpListener;

use rustix::process::Signal;
use serde_json::json;

use super::assert_says;
use crate::support::Project;

#[tokio::test]
async fn an_interrupt_or_a_termination_stops_it_cleanly() {
    for signal in [Signal::INT, Signal::TERM] {
        let project = Project::with("");
        let mut gateway = project.serve().await;
        gateway.evaluate(json!({"tool": "u__t", "arguments": {}, "result": "done"})).await;
        gateway.process.signal(signal);
        assert_eq!(gateway.process.exit().await.code(), Some(0));
        assert_eq!(project.audit("result").await.len(), 1);
    }
}

#[tokio::test]
async fn a_taken_port_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let project = Project::with(&format!("[gateway]\nlisten = '{address}'"));
    assert_says(&project.run(&["serve"]).await.exits(1), &[&format!("cannot listen on {address}")]);
}
