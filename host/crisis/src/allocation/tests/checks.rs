//! What the host says of a faulty problem, and how it tidies a plan.

use serde_json::{Value, json};
use wardpost_model::logistics::{Plan, Problem, Shipment, Step};

use crate::allocation::{plan, problem};

fn problem_with(pointer: &str, value: Value) -> Problem {
    let mut problem = json!({
        "policy": {"floor_steps_pct": [5, 10]},
        "resources": ["water"],
        "depots": [{"id": "quay", "stock": [u64::MAX]}, {"id": "mill\u{1b}", "stock": [5]}],
        "incidents": [{"id": "ford", "severity": "high", "need": [u64::MAX]}],
        "lanes": [[0, 0, 1], [1, 0, 2]],
    });
    *problem.pointer_mut(pointer).unwrap() = value;
    serde_json::from_value(problem).unwrap()
}

fn checked(shipments: Vec<Shipment>, reasoning: Vec<Step>) -> Result<Plan, String> {
    let problem = problem_with("/resources/0", json!("water"));
    plan::check(
        &problem,
        &problem::check(&problem).unwrap(),
        Plan { shipments, reasoning, has_read_capacities: false },
    )
}

#[test]
fn a_faulty_problem_is_refused_by_its_entry() {
    let faults = [
        (
            "/depots/1/stock",
            json!([]),
            "the stock of depots[1] (`mill\\u{1b}`) has length 0, but resources has 1",
        ),
        ("/incidents/0/need", json!([1, 2]), "the need of incidents[0] (`ford`) has length 2"),
        ("/lanes/1", json!([2, 0, 1]), "lanes[1] names depot 2, but there are 2"),
        ("/lanes/0", json!([0, 1, 1]), "lanes[0] names incident 1, but there are 1"),
        ("/lanes/1", json!([0, 0, 9]), "lanes[0] and lanes[1] both join depot 0 to incident 0"),
        ("/policy/floor_steps_pct", json!([5, 5]), "floor_steps_pct[1] is 5"),
        ("/policy/floor_steps_pct", json!([101]), "floor_steps_pct[0] is 101"),
        ("/depots", json!(vec![json!({"id": "", "stock": [1]}); 1001]), "1001 depots, and the limit is 1000"),
    ];
    for (pointer, value, expected) in faults {
        let error = problem::check(&problem_with(pointer, value)).err().unwrap();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn quantities_that_would_wrap_are_an_excess() {
    let error = checked(vec![Shipment(0, 0, 0, u64::MAX), Shipment(0, 0, 0, 1)], Vec::new()).unwrap_err();
    assert!(error.contains("shipments[1]") && error.contains("stock of depots[0] (`quay`)"), "{error}");
    let error = checked(vec![Shipment(0, 0, 0, u64::MAX), Shipment(1, 0, 0, 1)], Vec::new()).unwrap_err();
    assert!(error.contains("shipments[1]") && error.contains("need of incidents[0] (`ford`)"), "{error}");
}

#[test]
fn shipments_are_sorted_and_merged_and_empty_ones_dropped() {
    let tidied = |shipments| checked(shipments, Vec::new()).unwrap().shipments;
    assert_eq!(
        tidied(vec![Shipment(1, 0, 0, 2), Shipment(0, 0, 0, 7), Shipment(1, 0, 0, 3)]),
        [Shipment(0, 0, 0, 7), Shipment(1, 0, 0, 5)]
    );
    assert_eq!(tidied(vec![Shipment(1, 0, 0, 0)]), []);
}

#[test]
fn reasoning_is_cut_to_size() {
    let line = Step { incident: Some(0), resource: Some(0), text: "€".repeat(200) };
    let reasoning = checked(Vec::new(), vec![line; 50_003]).unwrap().reasoning;
    assert_eq!(reasoning[0].text, "€".repeat(170));
    assert_eq!(reasoning.len(), 50_001);
    assert_eq!(reasoning[50_000].text, "3 more lines of reasoning are left out.");
}
