//! Capacities: the host's checks, and the real components on seeded random problems.

use std::cmp::Reverse;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use wardpost_model::logistics::{Capacity, Load, Plan, Problem, Shipment};

use super::brute_force::{every_plan, score};
use super::properties::{GREEDY, OPTIMAL, larger, problems, solve};
use crate::allocation::{capacity, optimality, problem};

fn example() -> Problem {
    let problem = json!({
        "resources": ["water", "tents"],
        "unit_loads": [{"kg": 0.1, "m3": 0.001}, {"kg": 55, "m3": 0.25}],
        "depots": [
            {"id": "quay", "stock": [900, 900]},
            {"id": "mill", "stock": [900, 900], "capacity": {"kg": 110.3, "m3": 0.6}},
        ],
        "incidents": [{"id": "ford", "severity": "high", "need": [900, 900]}],
        "lanes": [[0, 0, 1], [1, 0, 2]],
    });
    serde_json::from_value(problem).unwrap()
}

fn check(problem: &Problem, shipments: &[Shipment], has_read_capacities: bool) -> Result<(), String> {
    let plan = Plan { shipments: shipments.into(), reasoning: Vec::new(), has_read_capacities };
    capacity::check_plan(problem, &plan)
}

#[test]
fn a_faulty_capacity_or_load_is_refused_by_its_entry() {
    type Edit = fn(&mut Problem);
    let faults: [(Edit, &str); 8] = [
        (|it| it.depots[1].capacity.kg = Some(-1.0), "the capacity of depots[1] (`mill`) is -1.0 kg"),
        (|it| it.depots[0].capacity.m3 = Some(f64::NAN), "the capacity of depots[0] (`quay`) is NaN m3"),
        (|it| it.depots[0].capacity.kg = Some(f64::INFINITY), "is inf kg"),
        (|it| it.unit_loads[1].kg = -2.0, "the kg of unit_loads[1] (`tents`) is -2.0"),
        (|it| it.unit_loads[0].m3 = f64::NAN, "the m3 of unit_loads[0] (`water`) is NaN"),
        (|it| it.unit_loads[0].kg = 1e300, "is 1e300, but must be a number from 0 to 1e12"),
        (|it| it.unit_loads.truncate(1), "unit_loads has length 1, but resources has 2"),
        (|it| it.unit_loads.clear(), "depots[1] (`mill`) has a capacity, so unit_loads must give"),
    ];
    for (edit, expected) in faults {
        let mut problem = example();
        edit(&mut problem);
        let error = capacity::check_problem(&problem).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn resources_share_a_capacity_and_may_fill_it_exactly() {
    let from_mill =
        |water, tents| [Shipment(1, 0, 0, water), Shipment(1, 0, 1, tents), Shipment(0, 0, 1, 800)];
    assert_eq!(check(&example(), &from_mill(3, 2), true), Ok(()));
    assert_eq!(
        check(&example(), &from_mill(4, 2), true).unwrap_err(),
        "it loads 110.4 kg at depots[1] (`mill`), whose trucks have a capacity of 110.3 kg"
    );
    let error = check(&example(), &from_mill(351, 1), false).unwrap_err();
    assert!(error.contains("0.601 m3") && error.contains("0.6 m3. This allocator never asked"), "{error}");
}

/// Adds trucks, most of which have both limits.
fn with_trucks(
    problems: impl Strategy<Value = Problem>,
    load: impl Strategy<Value = Load> + Clone,
    limit: impl Strategy<Value = f64> + Clone,
) -> impl Strategy<Value = Problem> {
    problems.prop_flat_map(move |problem| {
        let limit = || prop::option::weighted(0.8, limit.clone());
        let parts =
            (vec(load.clone(), problem.resources.len()), vec((limit(), limit()), problem.depots.len()));
        parts.prop_map(move |(unit_loads, limits)| {
            let mut problem = Problem { unit_loads, ..problem.clone() };
            for (depot, (kg, m3)) in problem.depots.iter_mut().zip(limits) {
                depot.capacity = Capacity { kg, m3 };
            }
            problem
        })
    })
}

fn tiny(load: impl Strategy<Value = Load> + Clone, most: u8) -> impl Strategy<Value = Problem> {
    with_trucks(problems((2, 3, 2), 0..=3_u64, 0..=3_u64, 0..9_u32), load, (0..=most).prop_map(f64::from))
}

fn small_load() -> impl Strategy<Value = Load> + Clone {
    (0..4_u8, 0..4_u8).prop_map(|(kg, m3)| Load { kg: kg.into(), m3: m3.into() })
}

/// With loads from a tablet's to a pallet's, and numbers at the ends of their range.
fn large() -> impl Strategy<Value = Problem> {
    let power = |range: std::ops::Range<f64>| range.prop_map(|it| 10_f64.powf(it));
    let part = move || prop_oneof![1 => Just(0.0), 8 => power(-4.0..3.0), 1 => power(-300.0..12.0)];
    let limit = prop_oneof![1 => Just(0.0), 8 => power(0.0..5.0), 2 => power(5.0..25.0), 1 => Just(f64::MAX)];
    with_trucks(larger(), (part(), part()).prop_map(|(kg, m3)| Load { kg, m3 }), limit)
}

/// The problem of one resource.
fn alone(problem: &Problem, resource: usize) -> Problem {
    let mut alone = problem.clone();
    alone.depots.iter_mut().for_each(|depot| depot.stock = vec![depot.stock[resource]]);
    alone.incidents.iter_mut().for_each(|incident| incident.need = vec![incident.need[resource]]);
    alone
}

fn every_plan_that_fits(problem: &Problem) -> Vec<Vec<Shipment>> {
    let mut plans = vec![Vec::new()];
    for resource in 0..problem.resources.len() {
        let mut own = every_plan(&alone(problem, resource));
        own.iter_mut().flatten().for_each(|shipment| shipment.2 = resource as u32);
        plans = plans.iter().flat_map(|plan| own.iter().map(move |own| [&plan[..], own].concat())).collect();
        plans.retain(|plan| check(problem, plan, true).is_ok());
    }
    plans
}

/// What each rank gets, and then travel, with a unit counted as its share of its resource's total need. Greater is
/// better. `whole` stands for a share of 1, and every total need must divide it.
fn shared_score(problem: &Problem, shipments: &[Shipment], whole: u64) -> (Vec<u64>, Reverse<u64>) {
    let (mut ranks, mut travel) = (vec![0; 5 * (problem.policy.floor_steps_pct.len() + 1)], 0);
    for resource in 0..problem.resources.len() {
        let worth = whole / problem.incidents.iter().map(|it| it.need[resource]).sum::<u64>().max(1);
        let own: Vec<_> = shipments.iter().filter(|it| it.2 as usize == resource).copied().collect();
        let (classes, Reverse(unit_km)) = score(&alone(problem, resource), &own);
        ranks.iter_mut().zip(classes).for_each(|(rank, units)| *rank += units * worth);
        travel += unit_km * worth;
    }
    (ranks, Reverse(travel))
}

/// Every total need of a tiny problem, up to 9, divides this.
const WHOLE: u64 = 2520;

fn best_score(problem: &Problem) -> (Vec<u64>, Reverse<u64>) {
    every_plan_that_fits(problem).iter().map(|plan| shared_score(problem, plan, WHOLE)).max().unwrap()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    /// With equal loads, the linear program's optimum is in whole units.
    #[test]
    fn with_equal_loads_the_optimal_allocator_equals_brute_force(
        problem in tiny(Just(Load { kg: 1.0, m3: 1.0 }), 4),
    ) {
        let shipments = solve(&OPTIMAL, &problem).plan.shipments;
        prop_assert_eq!(shared_score(&problem, &shipments, WHOLE), best_score(&problem));
    }

    /// Counted in millionths, the same goods lose next to nothing by rounding.
    #[test]
    fn in_small_units_the_optimal_allocator_is_as_fair_as_brute_force(mut problem in tiny(small_load(), 8)) {
        const PARTS: u64 = 1_000_000;
        problem.policy.floor_steps_pct.clear();
        let mut fine = problem.clone();
        let stock = fine.depots.iter_mut().flat_map(|it| &mut it.stock);
        stock.chain(fine.incidents.iter_mut().flat_map(|it| &mut it.need)).for_each(|units| *units *= PARTS);
        for load in &mut fine.unit_loads {
            *load = Load { kg: load.kg / PARTS as f64, m3: load.m3 / PARTS as f64 };
        }
        let (own, _) = shared_score(&fine, &solve(&OPTIMAL, &fine).plan.shipments, WHOLE * PARTS);
        let best = best_score(&problem).0.into_iter().map(|rank| rank * PARTS);
        let first_difference = own.into_iter().zip(best).find(|&(own, best)| own.abs_diff(best) > 20 * WHOLE);
        prop_assert!(first_difference.is_none_or(|(own, best)| own > best), "{:?}", first_difference);
    }

    #[test]
    fn the_host_calls_only_a_best_plan_optimal_and_with_one_resource_each_of_them(
        problem in tiny(small_load(), 8),
    ) {
        let (lanes, best) = (problem::check(&problem).unwrap(), best_score(&problem));
        for plan in every_plan_that_fits(&problem) {
            let is_proved = optimality::is_optimal(&problem, &lanes, &plan);
            if is_proved || problem.resources.len() == 1 {
                prop_assert_eq!(is_proved, shared_score(&problem, &plan, WHOLE) == best, "{:?}", plan);
            }
        }
    }

    #[test]
    fn every_plan_fits_and_the_optimal_one_leaves_behind_no_unit_that_would(problem in large()) {
        solve(&GREEDY, &problem);
        let shipments = solve(&OPTIMAL, &problem).plan.shipments;
        let (mut left, mut loads) = (problem.clone(), vec![Load::default(); problem.depots.len()]);
        for &Shipment(depot, incident, resource, units) in &shipments {
            let (depot, resource) = (depot as usize, resource as usize);
            left.depots[depot].stock[resource] -= units;
            left.incidents[incident as usize].need[resource] -= units;
            loads[depot].kg += problem.unit_loads[resource].kg * units as f64;
            loads[depot].m3 += problem.unit_loads[resource].m3 * units as f64;
        }
        for lane in &problem.lanes {
            let (depot, load) = (&left.depots[lane.0 as usize], loads[lane.0 as usize]);
            for (resource, unit) in problem.unit_loads.iter().enumerate() {
                let fits = depot.capacity.kg.is_none_or(|kg| load.kg + unit.kg <= kg)
                    && depot.capacity.m3.is_none_or(|m3| load.m3 + unit.m3 <= m3);
                let is_wanted = depot.stock[resource] > 0 && left.incidents[lane.1 as usize].need[resource] > 0;
                prop_assert!(!(fits && is_wanted), "{:?} could take resource {}", lane, resource);
            }
        }
    }

    #[test]
    fn ample_trucks_change_nothing(
        problem in with_trucks(problems((6, 20, 3), 0..300_u64, 0..100_u64, 0..50_u32), small_load(), Just(2700.0)),
    ) {
        let mut unlimited = problem.clone();
        unlimited.depots.iter_mut().for_each(|depot| depot.capacity = Capacity::default());
        for allocator in [&GREEDY, &OPTIMAL] {
            let [with, without] = [&problem, &unlimited].map(|it| solve(allocator, it));
            prop_assert_eq!((with.plan.shipments, with.is_optimal), (without.plan.shipments, without.is_optimal));
        }
    }
}
