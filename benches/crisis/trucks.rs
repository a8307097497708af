//! Problems whose trucks are too few, put to the optimal allocator and to OR-Tools.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use serde::Deserialize;
use wardpost_crisis::Allocator;
use wardpost_model::logistics::{Problem, Shipment};
use wardpost_runtime::{Plugin, Runtime, Setup, builtin};

use super::native;
use super::problem::{self, Bound};
use crate::project::Project;
use crate::report::{Report, quantile};

const FILE: &str = "problem.json";
const RUNS: usize = 3;
const SEVERITIES: usize = 5;

/// Incidents, depots, and the lanes of each incident.
const SIZES: [(u32, u32, usize); 6] =
    [(20, 4, 4), (20, 4, 2), (200, 10, 10), (200, 10, 3), (1_000, 20, 20), (2_000, 50, 3)];

/// What a plan achieves. Each unit counts as its share of the total need for its resource.
#[derive(Deserialize)]
struct Objective {
    /// By rank.
    served: Vec<f64>,
    travel: f64,
}

#[derive(Deserialize)]
struct Native {
    #[serde(flatten)]
    objective: Objective,
    solver: String,
    seconds: f64,
}

impl Objective {
    fn of(problem: &Problem, shipments: &[Shipment]) -> Self {
        let total =
            |resource: usize| problem.incidents.iter().map(|it| it.need[resource]).sum::<u64>() as f64;
        let totals: Vec<_> = (0..problem.resources.len()).map(total).collect();
        let km: HashMap<_, _> = problem.lanes.iter().map(|lane| ((lane.0, lane.1), lane.2)).collect();
        let (mut travel, mut received) = (0.0, vec![vec![0; totals.len()]; problem.incidents.len()]);
        for &Shipment(depot, incident, resource, quantity) in shipments {
            travel += f64::from(km[&(depot, incident)]) * quantity as f64 / totals[resource as usize];
            received[incident as usize][resource as usize] += quantity;
        }
        let steps = &problem.policy.floor_steps_pct;
        let mut served = vec![0.0; (steps.len() + 1) * SEVERITIES];
        for (incident, received) in problem.incidents.iter().zip(received) {
            for ((need, units), total) in incident.need.iter().zip(received).zip(&totals) {
                let mut below = 0;
                for (step, &percent) in steps.iter().chain(&[100]).enumerate() {
                    let reached = units.min((need * u64::from(percent)).div_ceil(100));
                    served[step * SEVERITIES + incident.severity as usize] +=
                        (reached - below) as f64 / total;
                    below = reached;
                }
            }
        }
        Self { served, travel }
    }

    /// The largest shortfall of what the first ranks get together, for any number of them, in percent of `best`'s.
    fn shortfall(&self, best: &Self) -> f64 {
        let (mut own_sum, mut best_sum, mut largest) = (0.0, 0.0, 0.0_f64);
        for (own, best) in self.served.iter().zip(&best.served) {
            (own_sum, best_sum) = (own_sum + own, best_sum + best);
            if best_sum > 0.0 {
                largest = largest.max(100.0 * (1.0 - own_sum / best_sum));
            }
        }
        largest
    }
}

async fn start(project: &Project, name: &str) -> Allocator {
    let runtime = Runtime::new(project.path("compiled")).unwrap();
    let component = runtime.compile(builtin(name).unwrap()).await.unwrap();
    let (name, settings, files) = (name.into(), "{}".into(), Vec::new());
    let setup = Setup { name, settings, files, timeout: Setup::TIMEOUT, memory: 512 << 20, fresh: false };
    Allocator::new(Plugin::start(component, setup).await.unwrap())
}

/// The plan's objective, and the median milliseconds of the allocator with the host's checks.
async fn solve(allocator: &Allocator, problem: &Arc<Problem>) -> (Objective, f64) {
    let (mut times, mut shipments) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let started = Instant::now();
        shipments = allocator.solve(Arc::clone(problem)).await.unwrap().plan.shipments;
        times.push(started.elapsed());
    }
    (Objective::of(problem, &shipments), quantile(&mut times, 0.5))
}

pub(super) async fn measure(report: &mut Report) {
    let project = Project::new();
    let optimal = start(&project, "allocator-optimal").await;
    for (incidents, depots, lanes) in SIZES {
        for bound in [Bound::Weight, Bound::Volume] {
            let mut problem = problem::generate(incidents, depots);
            problem::keep_nearest(&mut problem, lanes);
            problem::add_trucks(&mut problem, bound);
            project.save(FILE, serde_json::to_vec(&problem).unwrap());
            let Native { objective: best, solver, seconds } = native::solve(&project.path(FILE)).await;
            let (own, milliseconds) = solve(&optimal, &Arc::new(problem)).await;

            println!(
                "{incidents} incidents with {lanes} lanes each, {depots} depots, trucks short of {bound:?}"
            );
            report.figure(&format!("  OR-Tools' {solver}, native, the solver alone"), seconds * 1000.0, "ms");
            report.figure("  optimal, in WebAssembly, with the host's checks", milliseconds, "ms");
            report.at_most("  optimal's time over OR-Tools'", milliseconds / 1000.0 / seconds, "x", 2.0);
            report.at_most("  need met, short of OR-Tools'", own.shortfall(&best), "%", 1.0);
            report.at_most("  travel, beyond OR-Tools'", 100.0 * (own.travel / best.travel - 1.0), "%", 1.0);
        }
    }
}
