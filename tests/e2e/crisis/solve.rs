//! `crisis solve`, and the allocator as part of a generation.

use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use crate::containment::faulty_plugin;
use crate::support::{Finished, Project};

const GREEDY: &str = "builtin:allocator-greedy";
const OPTIMAL: &str = "builtin:allocator-optimal";

/// Only the first depot reaches every incident, so serving the nearest from it strands the second's stock.
fn example() -> Value {
    json!({
        "policy": {"floor_steps_pct": [5, 10, 15, 20]},
        "resources": ["tarpaulin"],
        "depots": [{"id": "A", "stock": [100]}, {"id": "B", "stock": [60]}],
        "incidents": [
            {"id": "x", "severity": "critical", "population": 150, "need": [60]},
            {"id": "y", "severity": "high", "population": 250, "need": [100]},
            {"id": "z", "severity": "low", "population": 125, "need": [50]},
        ],
        "lanes": [[0, 0, 10], [0, 1, 20], [0, 2, 40], [1, 0, 30]],
    })
}

fn example_with(pointer: &str, value: Value) -> Value {
    let mut problem = example();
    *problem.pointer_mut(pointer).unwrap() = value;
    problem
}

fn optimum() -> Value {
    json!({"shipments": [[0, 1, 0, 90], [0, 2, 0, 10], [1, 0, 0, 60]], "optimal": true})
}

fn greedy_answer() -> Value {
    json!({"shipments": [[0, 1, 0, 97], [0, 2, 0, 3], [1, 0, 0, 60]], "optimal": false})
}

async fn solve(project: &Project, problem: &Value, options: &[&str]) -> Finished {
    project.write("problem.json", problem.to_string());
    project.run(&[&["crisis", "solve", "problem.json"], options].concat()).await
}

async fn answer(project: &Project, options: &[&str]) -> Value {
    solve(project, &example(), options).await.exits(0).json_lines().remove(0)
}

#[track_caller]
fn assert_refused(finished: Finished, code: i32, cause: &str) {
    let finished = finished.exits(code);
    assert!(
        finished.stdout.is_empty() && finished.stderr.contains(cause),
        "expected {cause:?}: {finished:?}"
    );
}

async fn export(project: &Project, source: &str) -> Vec<u8> {
    project.run(&["plugin", "export", source, "-o", "exported.wasm"]).await.exits(0);
    std::fs::read(project.path("exported.wasm")).unwrap()
}

#[tokio::test]
async fn the_flag_chooses_the_allocator_then_the_configuration_and_else_it_is_greedy() {
    let project = Project::new();
    assert_eq!(answer(&project, &[]).await, greedy_answer());
    assert_eq!(answer(&project, &["--allocator", OPTIMAL]).await, optimum());

    export(&project, OPTIMAL).await;
    project.configure("[crisis]\nallocator = \"exported.wasm\"\n");
    assert_eq!(answer(&project, &[]).await, optimum());
    assert_eq!(answer(&project, &["--allocator", GREEDY]).await, greedy_answer());
}

#[tokio::test]
async fn an_empty_problem_has_an_empty_optimum() {
    let empty = json!({"resources": ["water"], "depots": [], "incidents": [], "lanes": []});
    for allocator in [GREEDY, OPTIMAL] {
        let finished = solve(&Project::new(), &empty, &["--allocator", allocator]).await.exits(0);
        assert_eq!(finished.stdout, "{\"shipments\":[],\"optimal\":true}\n");
    }
}

#[tokio::test]
async fn a_faulty_problem_is_refused_by_its_entry() {
    let project = Project::new();
    let faults = [
        ("/depots/1/stock/0", json!(-1), "depots[1].stock[0]: invalid value"),
        ("/incidents/2/severity", json!("dire"), "incidents[2].severity: unknown variant `dire`"),
        ("/incidents/1/need", json!([]), "the need of incidents[1] (`y`)"),
        ("/lanes/3/1", json!(3), "lanes[3] names incident 3"),
    ];
    for (pointer, value, cause) in faults {
        assert_refused(solve(&project, &example_with(pointer, value), &[]).await, 2, cause);
    }
    assert_refused(project.run(&["crisis", "solve", "absent.json"]).await, 2, "absent.json");
}

#[tokio::test]
async fn what_is_no_allocator_is_refused() {
    let project = Project::new();
    let faults = [
        ("builtin:optimal", "builtin:allocator-greedy and builtin:allocator-optimal"),
        ("builtin:delegation-rules", "not an allocator"),
        ("absent.wasm", "absent.wasm"),
        ("problem.json", "not a WebAssembly file"),
        (".", "not a regular file"),
    ];
    for (source, cause) in faults {
        assert_refused(solve(&project, &example(), &["--allocator", source]).await, 2, cause);
    }
}

#[tokio::test]
async fn a_misbehaving_allocator_is_refused_for_each_fault() {
    let project = faulty_plugin::project("[crisis]\nallocator = \"faulty-plugin.wasm\"\n");
    let faults = [
        "shipments[1] brings resources[0] (`tarpaulin`) to more than the stock of depots[0] (`A`), which is 100",
        "shipments[1] brings resources[0] (`tarpaulin`) to more than the need of incidents[0] (`x`), which is 60",
        "shipments[0] uses no lane: none joins depots[1] (`B`) to incidents[1] (`y`)",
        "shipments[0] names depot 9",
        "shipments[0] names incident 9",
        "shipments[0] names resource 9",
        "more than the stock",
        "reasoning[0] names incident 9",
        "it gave up: no\\u{1b}[2J idea",
        "it panicked",
    ];
    for (behaviour, cause) in (1..).zip(faults) {
        let problem = example_with("/incidents/0/population", json!(behaviour));
        assert_refused(solve(&project, &problem, &[]).await, 1, cause);
    }
    assert_eq!(answer(&project, &[]).await, json!({"shipments": [[0, 0, 0, 2]], "optimal": false}));
}

#[tokio::test]
async fn the_configured_allocator_is_in_the_status_and_reloads_with_the_generation() {
    let project = Project::new();
    let (greedy, optimal) = (export(&project, GREEDY).await, export(&project, OPTIMAL).await);
    let no_allocator = export(&project, "builtin:delegation-rules").await;
    project.write("allocator.wasm", &greedy);
    project.configure("[crisis]\nallocator = \"allocator.wasm\"\n");
    let gateway = project.serve().await;
    let live = async || {
        let status = gateway.status().await;
        json!([status["generation"], status["plugins"][0]["name"], status["plugins"][0]["sha256"]])
    };
    assert_eq!(live().await, json!([1, "allocator", sha256_hex(&greedy)]));

    project.replace("allocator.wasm", &optimal);
    gateway.reaches_generation(2).await;
    assert_eq!(live().await, json!([2, "allocator", sha256_hex(&optimal)]));

    project.replace("allocator.wasm", no_allocator);
    gateway.refuses_reload().await;
    assert_eq!(live().await, json!([2, "allocator", sha256_hex(&optimal)]));
    assert!(gateway.status().await["reload_error"].to_string().contains("not an allocator"));
}

#[tokio::test]
async fn an_allocator_among_the_judges_is_pointed_to_its_own_table() {
    let project = Project::with(&format!("[[plugins]]\nname = \"fair\"\nsource = {OPTIMAL:?}\n"));
    assert_refused(project.run(&["check"]).await, 2, "it is an allocator, which judges no calls");
}
