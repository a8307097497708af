//! Seeded random problems, put to the real components.

use std::sync::{Arc, LazyLock};

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wardpost_model::logistics::{Depot, FloorPolicy, Incident, Lane, Problem, Urgency};
use wardpost_runtime::{Plugin, Runtime, Setup, builtin};

use super::brute_force::{best_score, every_plan, score};
use crate::allocation::{Allocation, Allocator, optimality, problem};

static EXECUTOR: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
pub(super) static GREEDY: LazyLock<Allocator> = LazyLock::new(|| start("allocator-greedy"));
pub(super) static OPTIMAL: LazyLock<Allocator> = LazyLock::new(|| start("allocator-optimal"));

fn start(name: &str) -> Allocator {
    let cache = tempfile::tempdir().unwrap();
    EXECUTOR.block_on(async {
        let runtime = Runtime::new(cache.path().join("cache")).unwrap();
        let component = runtime.compile(builtin(name).unwrap()).await.unwrap();
        let (name, settings, files) = (name.into(), "{}".into(), Vec::new());
        let setup =
            Setup { name, settings, files, timeout: Setup::TIMEOUT, memory: Setup::MEMORY, fresh: false };
        Allocator::new(Plugin::start(component, setup).await.unwrap())
    })
}

/// Panics if the host refuses the plan.
pub(super) fn solve(allocator: &Allocator, problem: &Problem) -> Allocation {
    EXECUTOR.block_on(allocator.solve(Arc::new(problem.clone()))).unwrap()
}

/// With up to this many depots, incidents and resources.
pub(super) fn problems(
    (depots, incidents, resources): (usize, usize, usize),
    stock: impl Strategy<Value = u64> + Clone,
    need: impl Strategy<Value = u64> + Clone,
    km: impl Strategy<Value = u32> + Clone,
) -> impl Strategy<Value = Problem> {
    use Urgency::{Critical, High, Low, Moderate, Unknown};
    (1..=depots, 1..=incidents, 1..=resources, 0.2..0.99).prop_flat_map(
        move |(depots, incidents, resources, density)| {
            let depot = vec(stock.clone(), resources).prop_map(|stock| Depot {
                id: "depot".into(),
                stock,
                capacity: Default::default(),
            });
            let severity = prop::sample::select(vec![Critical, High, High, Moderate, Low, Low, Unknown]);
            let incident = (severity, any::<Option<u64>>(), vec(need.clone(), resources)).prop_map(
                |(severity, population, need)| Incident { id: "incident".into(), severity, population, need },
            );
            let lanes =
                vec(prop::option::weighted(density, km.clone()), depots * incidents).prop_map(move |kms| {
                    let lane = |(index, km): (usize, Option<u32>)| {
                        Some(Lane((index / incidents) as u32, (index % incidents) as u32, km?))
                    };
                    kms.into_iter().enumerate().filter_map(lane).collect()
                });
            (btree_set(0..=100_u32, 0..4), vec(depot, depots), vec(incident, incidents), lanes).prop_map(
                move |(steps, depots, incidents, lanes)| Problem {
                    unit_loads: Vec::new(),
                    policy: FloorPolicy { floor_steps_pct: steps.into_iter().collect() },
                    resources: vec!["resource".into(); resources],
                    depots,
                    incidents,
                    lanes,
                },
            )
        },
    )
}

fn tiny() -> impl Strategy<Value = Problem> {
    problems((3, 4, 1), 0..=4_u64, 0..=4_u64, 0..9_u32)
}

/// Scarce and plentiful; with many equal distances; and with numbers at the ends of their range.
pub(super) fn larger() -> impl Strategy<Value = Problem> {
    let huge = || prop_oneof![0..3_u64, any::<u64>(), u64::MAX - 2..=u64::MAX];
    prop_oneof![
        problems((12, 80, 3), 0..300_u64, 0..100_u64, 0..1000_u32),
        problems((12, 80, 2), 0..300_u64, 0..100_u64, 0..3_u32),
        problems((8, 20, 2), huge(), huge(), prop_oneof![0..2_u32, any::<u32>(), Just(u32::MAX)]),
    ]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_optimal_allocator_equals_brute_force(problem in tiny()) {
        prop_assert_eq!(score(&problem, &solve(&OPTIMAL, &problem).plan.shipments), best_score(&problem));
    }

    #[test]
    fn the_host_calls_exactly_the_best_plans_optimal(problem in tiny()) {
        let (lanes, best) = (problem::check(&problem).unwrap(), best_score(&problem));
        for plan in every_plan(&problem) {
            prop_assert_eq!(optimality::is_optimal(&problem, &lanes, &plan), score(&problem, &plan) == best, "{:?}", plan);
        }
    }

    #[test]
    fn every_plan_is_feasible_and_the_optimal_one_passes_the_hosts_check(problem in larger()) {
        let (greedy, optimal) = (solve(&GREEDY, &problem), solve(&OPTIMAL, &problem));
        prop_assert!(optimal.is_optimal);
        // The optimum is also a greatest flow.
        let units = |it: &Allocation| it.plan.shipments.iter().map(|it| u128::from(it.3)).sum::<u128>();
        prop_assert!(units(&greedy) <= units(&optimal));
    }
}

#[test]
fn reasoning_is_bounded_and_says_so() {
    let incident =
        Incident { id: "incident".into(), severity: Urgency::Low, population: None, need: vec![1; 100] };
    let problem = Problem {
        unit_loads: Vec::new(),
        policy: FloorPolicy::default(),
        resources: vec!["resource".into(); 100],
        depots: Vec::new(),
        incidents: vec![incident; 150],
        lanes: Vec::new(),
    };
    for allocator in [&GREEDY, &OPTIMAL] {
        let reasoning = solve(allocator, &problem).plan.reasoning;
        assert_eq!(reasoning.iter().filter(|step| step.incident.is_some()).count(), 10_000);
        assert!(reasoning.iter().any(|step| step.text.contains("100 ") && step.text.contains("one by one")));
    }
}
