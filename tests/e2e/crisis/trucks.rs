//! `crisis solve` with trucks: the bundled allocators, and those built before and since the WIT had capacities.

use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use crate::compatibility::FROZEN;
use crate::containment::faulty_plugin;
use crate::support::{Finished, Project};

/// Built once `problem` had `capacities` and `unit-loads`, and never again.
const FROZEN_TRUCKS: &[u8] = include_bytes!("../../plugins/frozen/frozen-0.1.0-trucks.wasm");

/// The whole need is 15,500 kg and 35 m³.
fn example(capacity: Value) -> Value {
    json!({
        "policy": {"floor_steps_pct": [20]},
        "resources": ["water", "tents"],
        "unit_loads": [{"kg": 1, "m3": 0.001}, {"kg": 55, "m3": 0.25}],
        "depots": [{"id": "quay", "stock": [50000, 500], "capacity": capacity}],
        "incidents": [{"id": "ford", "severity": "critical", "population": 500, "need": [10000, 100]}],
        "lanes": [[0, 0, 12]],
    })
}

async fn solve(project: &Project, problem: &Value, options: &[&str]) -> Finished {
    project.write("problem.json", problem.to_string());
    project.run(&[&["crisis", "solve", "problem.json"], options].concat()).await
}

#[tokio::test]
async fn the_bundled_allocators_fill_the_trucks_and_only_a_proved_plan_is_optimal() {
    let project = Project::new();
    let cases = [
        ("greedy", json!({"kg": 7750}), [5000, 50], false),
        ("greedy", json!({"kg": 9000, "m3": 14}), [4000, 40], false),
        ("optimal", json!({"kg": 7750}), [2250, 100], false),
        ("optimal", json!({"kg": 19000, "m3": 20}), [10000, 40], false),
        ("optimal", json!({"kg": 15500, "m3": 35}), [10000, 100], true),
    ];
    for (name, capacity, [water, tents], optimal) in cases {
        let options = ["--allocator", &format!("builtin:allocator-{name}")];
        let answer = solve(&project, &example(capacity), &options).await.exits(0).json_lines().remove(0);
        assert_eq!(answer, json!({"shipments": [[0, 0, 0, water], [0, 0, 1, tents]], "optimal": optimal}));
    }
}

#[tokio::test]
async fn a_faulty_or_misspelt_capacity_is_refused() {
    let project = Project::new();
    let mut without_loads = example(json!({"kg": 5}));
    without_loads.as_object_mut().unwrap().remove("unit_loads");
    let faults = [
        (example(json!({"kg": -5})), "the capacity of depots[0] (`quay`) is -5.0 kg"),
        (example(json!({"tonnes": 5})), "unknown field `tonnes`, expected `kg` or `m3`"),
        (example(json!({"kg": "5 t"})), "depots[0].capacity.kg: invalid type"),
        (without_loads, "depots[0] (`quay`) has a capacity, so unit_loads must give"),
    ];
    for (problem, cause) in faults {
        let stderr = solve(&project, &problem, &[]).await.exits(2).stderr;
        assert!(stderr.contains(cause), "{stderr}");
    }
}

/// The component ships the first floor step of the last resource, which is 20 tents.
#[tokio::test]
async fn an_allocator_from_before_trucks_works_until_it_overloads_them() {
    let project = Project::new();
    project.write("old.wasm", FROZEN);
    let options = ["--allocator", "old.wasm"];
    let answer = solve(&project, &example(json!({"kg": 1100})), &options).await.exits(0).json_lines();
    assert_eq!(answer[0]["shipments"], json!([[0, 0, 1, 20]]));

    let refused = solve(&project, &example(json!({"m3": 4.5})), &options).await.exits(1);
    let cause = "it loads 5 m3 at depots[0] (`quay`), whose trucks have a capacity of 4.5 m3. This allocator never \
                 asked about trucks";
    assert!(refused.stdout.is_empty() && refused.stderr.contains(cause), "{refused:?}");
}

#[tokio::test]
async fn the_sdk_does_not_ask_about_trucks_for_an_allocator_that_ignores_them() {
    let project = faulty_plugin::project("[crisis]\nallocator = \"faulty-plugin.wasm\"\n");
    let stderr = solve(&project, &example(json!({"kg": 1})), &[]).await.exits(1).stderr;
    assert!(stderr.contains("it loads 2 kg") && stderr.contains("never asked about trucks"), "{stderr}");
}

#[tokio::test]
async fn the_frozen_component_reads_both_capacities_and_loads() {
    assert_eq!(sha256_hex(FROZEN_TRUCKS), "9f88d7c968640e0df2fdb11e00d7daaf821b98e3ab785d2f959b60fa8422e19d");
    let project = Project::new();
    project.write("frozen.wasm", FROZEN_TRUCKS);
    for (capacity, litres) in [(json!({"kg": 700, "m3": 9}), 700), (json!({"kg": 700, "m3": 0.5}), 500)] {
        let finished = solve(&project, &example(capacity), &["--allocator", "frozen.wasm"]).await;
        assert_eq!(finished.exits(0).json_lines()[0]["shipments"], json!([[0, 0, 0, litres]]));
    }
}
