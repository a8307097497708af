//! One large problem, put to both allocators, to HiGHS and to OR-Tools.

use std::time::Instant;

use serde::Deserialize;
use wardpost_model::logistics::{Problem, Shipment};

use super::outcome::Outcome;
use super::{native, problem};
use crate::project::Project;
use crate::report::{Report, quantile};

const FILE: &str = "problem.json";
const RUNS: usize = 5;

#[derive(Deserialize)]
struct Solution {
    shipments: Vec<Shipment>,
    optimal: bool,
}

#[derive(Deserialize)]
struct Natives {
    highs: Native,
    or_tools: Native,
}

#[derive(Deserialize)]
struct Native {
    cost: i64,
    seconds: f64,
}

struct Solved {
    outcome: Outcome,
    is_optimal: bool,
    milliseconds: f64,
}

/// Times the whole command, once a first run has filled the compile cache.
async fn solve(project: &Project, problem: &Problem, allocator: &str) -> Solved {
    let arguments = ["crisis", "solve", FILE, "--allocator", allocator];
    let first = project.run(&arguments).await;
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let started = Instant::now();
        let again = project.run(&arguments).await;
        times.push(started.elapsed());
        assert!(again == first, "{allocator} gave two plans for one problem");
    }
    let Solution { shipments, optimal } = serde_json::from_str(&first).unwrap();
    Solved {
        outcome: Outcome::of(problem, &shipments),
        is_optimal: optimal,
        milliseconds: quantile(&mut times, 0.5),
    }
}

pub(super) async fn measure(report: &mut Report) {
    let (project, problem) = (Project::new(), problem::generate(2_000, 50));
    project.save(FILE, serde_json::to_vec(&problem).unwrap());
    let Natives { highs, or_tools } = native::solve(&project.path(FILE)).await;
    let optimal = solve(&project, &problem, "builtin:allocator-optimal").await;
    let greedy = solve(&project, &problem, "builtin:allocator-greedy").await;
    assert!(optimal.is_optimal, "the host does not find the plan optimal");
    assert_eq!([highs.cost, or_tools.cost], [optimal.outcome.cost; 2], "the objectives differ");

    let (incidents, depots, resources) =
        (problem.incidents.len(), problem.depots.len(), problem.resources.len());
    println!("{incidents} incidents, {depots} depots, {resources} resources: all three reach {}", highs.cost);
    report.figure("HiGHS, native, the solver alone", highs.seconds * 1000.0, "ms");
    report.figure("OR-Tools, native, the solver alone", or_tools.seconds * 1000.0, "ms");
    report.figure("optimal, in WebAssembly, the whole command, median", optimal.milliseconds, "ms");
    report.figure("greedy, in WebAssembly, the whole command, median", greedy.milliseconds, "ms");
    report.at_most(
        "optimal's time over HiGHS's",
        optimal.milliseconds / 1000.0 / highs.seconds,
        "x",
        1.0 / 3.0,
    );
    report.figure("optimal's time over OR-Tools'", optimal.milliseconds / 1000.0 / or_tools.seconds, "x");
    for (name, Solved { outcome, .. }) in [("greedy", greedy), ("optimal", optimal)] {
        report.figure(&format!("{name}: needs left with nothing"), outcome.percent_with_nothing, "%");
        report.figure(
            &format!("{name}: coverage, weighted by severity and people"),
            outcome.weighted_percent,
            "%",
        );
        report.figure(&format!("{name}: travel"), outcome.unit_km as f64 / 1e6, "million unit-km");
    }
}
