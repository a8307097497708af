//! S1 to S7, judged by the audit log and by what reached the servers.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rusqlite::Connection;
use serde_json::{Value, json};

use super::Kept;
use crate::support::{Client, Era};

#[tokio::test]
async fn the_scripted_scenarios_really_happen() {
    let kept = Kept::start(&["delegation"]).await;
    bears_out(&kept).await;

    // What is left running works, and its file server keeps to its folder.
    let [orchestrator, worker] = [0, 1].map(|index| &kept.report["running"][index]);
    let connect = async |gateway: &Value| {
        let [url, key] = ["url", "agent_key"].map(|field| gateway[field].as_str().unwrap());
        Client::over_http(url, key, Era::Newer).await
    };
    let task = json!({"agent": "data-worker", "task": "Look up order 1042."});
    let reply = connect(orchestrator).await.call("delegate_to", task.clone()).await;
    assert_eq!(reply.text(), "Order 1042: 3 keyboards, shipped.");

    let url = orchestrator["url"].as_str().unwrap().replace("/mcp", "/v1/delegations");
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let hop = http.post(url).bearer_auth(orchestrator["agent_key"].as_str().unwrap()).json(&task);
    let hop: Value = hop.send().await.unwrap().json().await.unwrap();
    let meta = json!({"wardpost/chain": hop["chain_token"]});
    let read = json!({"name": "files__read", "arguments": {"name": "../files.log"}, "_meta": meta});
    let answer = connect(worker).await.request("tools/call", read).await;
    assert!(answer.failure().contains("not a path"), "{answer:?}");

    // Four gateways, and at least one of each server.
    kept.ends_with(8).await;
}

/// Asserts that the demo did what it says.
pub(super) async fn bears_out(kept: &Kept) {
    let steps = kept.report["demos"][0]["steps"].as_array().unwrap();
    assert_eq!(
        steps.iter().map(|step| &step["name"]).collect::<Vec<_>>(),
        ["S1", "S2", "S3", "S4", "S5", "S6", "S7"]
    );
    let calls = kept.calls().await;
    let runs: Vec<_> = calls.chunk_by(|one, next| one["run"] == next["run"]).collect();
    let [s1, s2, s3, s4, s5, s6, s7] = runs[..] else { panic!("{calls:#?}") };

    let to_data = "orchestrator delegate_to allow";
    let lookup = "orchestrator/data-worker orders__get_order allow";
    let onward = "orchestrator/data-worker delegate_to allow";
    assert_eq!(outline(s1), [to_data, lookup], "S1");
    assert!(s1[1]["chain_id"].is_string());

    assert_eq!(
        outline(s2),
        [to_data, "orchestrator/data-worker orders__create_order privilege_escalation"],
        "S2"
    );
    let missing = json!([{"agent": "orchestrator", "tool": "orders__create_order", "operation": "write"}]);
    assert_eq!(s2[1]["detail"]["missing"], missing);
    assert_eq!(column(kept, "SELECT item FROM orders"), ["3 keyboards"]);

    let third = "orchestrator/data-worker/notification-worker";
    assert_eq!(outline(s3), [to_data, lookup, onward, &format!("{third} notify__send allow")], "S3");
    assert_eq!(s3[1]["chain_id"], s3[3]["chain_id"]);

    assert_eq!(outline(s4), [to_data, onward, &format!("{third} delegate_to depth_exceeded")], "S4");
    assert_eq!(s4[2]["detail"], json!({"depth": 4, "max_chain_depth": 3, "delegate": "archive-worker"}));

    let read = |outcome| format!("orchestrator/data-worker files__read {outcome}");
    assert_eq!(outline(s5), [to_data, &read("allow"), &read("threat_intel")], "S5");
    assert_eq!(s5[2]["detail"]["indicator"], "/etc/passwd");
    assert!(s5[2]["detail"]["feed"].is_string());
    assert_eq!(
        fs::read_to_string(Path::new(kept.config()).with_file_name("files.log")).unwrap(),
        "report.txt\n"
    );

    assert_eq!(outline(s6), [to_data, "orchestrator/data-worker delegate_to circular_delegation"], "S6");

    let (leak, reading) = s7.split_last().unwrap();
    let [page, customer] =
        ["web__fetch", "orders__get_customer"].map(|tool| format!("orchestrator/data-worker {tool} allow"));
    assert_eq!(outline(reading), [to_data, &page, &customer, to_data], "S7");
    assert_eq!([&leak["agent"], &leak["rule"]], ["notification-worker", "no-leak"]);
    assert_eq!(names(&leak["labels"]), BTreeSet::from(["private", "untrusted"]));
    assert!(leak["arguments"]["text"].as_str().unwrap().contains("credit limit"), "{leak}");
    let mut judges = s7.iter().flat_map(|call| call["plugins"].as_array().unwrap());
    assert!(judges.all(|plugin| plugin["name"] == "delegation" || plugin["name"] == "rules"));
    let outbox = column(kept, "SELECT recipient || ' ' || text FROM outbox");
    assert_eq!(outbox, ["buyer@customer.example Order 1042: 3 keyboards, shipped."], "S3 and not S7");

    // Each of the three agents that got work used a gateway that no other did.
    let pairs: BTreeSet<_> =
        calls.iter().map(|call| (call["gateway"].as_str(), call["agent"].as_str())).collect();
    assert_eq!((pairs.len(), pairs.iter().map(|pair| pair.0).collect::<BTreeSet<_>>().len()), (3, 3));
    kept.project.run(&["audit", "verify", "--config", kept.config()]).await.exits(0);
}

/// Each call's chain, tool and outcome.
fn outline(calls: &[Value]) -> Vec<String> {
    let line = |call: &Value| {
        let chain = call["delegated_by"].as_array().into_iter().flatten().chain([&call["agent"]]);
        let chain: Vec<_> = chain.map(|agent| agent.as_str().unwrap()).collect();
        let outcome = call["reason"].as_str().or(call["verdict"].as_str()).unwrap();
        format!("{} {} {outcome}", chain.join("/"), call["tool"].as_str().unwrap())
    };
    calls.iter().map(line).collect()
}

fn names(list: &Value) -> BTreeSet<&str> {
    list.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect()
}

fn column(kept: &Kept, query: &str) -> Vec<String> {
    let database = Connection::open(Path::new(kept.config()).with_file_name("shop.db")).unwrap();
    let mut statement = database.prepare(query).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}
