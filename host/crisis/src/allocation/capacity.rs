//! Checks the capacities of the depots' trucks: that a problem states them soundly, and that a plan keeps to them.

use wardpost_model::logistics::{Depot, Load, Plan, Problem, Shipment};

use super::problem::entry;

/// The share of a capacity by which a load may exceed it, because binary fractions are inexact: a milligram a tonne.
const ROUNDING: f64 = 1e-9;

/// The limit on a unit's kg and m³. It is more than any ship carries, and keeps every sum of loads finite.
const MAX_UNIT_LOAD: f64 = 1e12;

/// Each limit that `depot` has, with its field's name and the matching part of `load`.
fn limits(depot: &Depot, load: Load) -> impl Iterator<Item = (&'static str, f64, f64)> {
    let both = [("kg", depot.capacity.kg, load.kg), ("m3", depot.capacity.m3, load.m3)];
    both.into_iter().filter_map(|(field, limit, amount)| Some((field, limit?, amount)))
}

pub(super) fn check_problem(problem: &Problem) -> Result<(), String> {
    let (loads, resources) = (problem.unit_loads.len(), problem.resources.len());
    if loads != 0 && loads != resources {
        return Err(format!("unit_loads has length {loads}, but resources has {resources}"));
    }
    for (index, (load, name)) in problem.unit_loads.iter().zip(&problem.resources).enumerate() {
        for (field, amount) in [("kg", load.kg), ("m3", load.m3)] {
            if !(0.0..=MAX_UNIT_LOAD).contains(&amount) {
                let load = entry("unit_loads", index, name);
                return Err(format!(
                    "the {field} of {load} is {amount:?}, but must be a number from 0 to {MAX_UNIT_LOAD:e}"
                ));
            }
        }
    }
    for (index, depot) in problem.depots.iter().enumerate() {
        for (field, limit, _) in limits(depot, Load::default()) {
            let depot = || entry("depots", index, &depot.id);
            if !(0.0..f64::INFINITY).contains(&limit) {
                return Err(format!(
                    "the capacity of {} is {limit:?} {field}, but must be a number from 0 up",
                    depot()
                ));
            }
            if loads != resources {
                return Err(format!(
                    "{} has a capacity, so unit_loads must give the kg and m3 of one unit of each resource",
                    depot()
                ));
            }
        }
    }
    Ok(())
}

/// The problem and the plan's shipments must have been checked.
pub(super) fn check_plan(problem: &Problem, plan: &Plan) -> Result<(), String> {
    if problem.unit_loads.is_empty() {
        return Ok(());
    }
    let mut totals = vec![Load::default(); problem.depots.len()];
    for &Shipment(depot, _, resource, quantity) in &plan.shipments {
        let (total, unit) = (&mut totals[depot as usize], problem.unit_loads[resource as usize]);
        total.kg += unit.kg * quantity as f64;
        total.m3 += unit.m3 * quantity as f64;
    }
    for (index, (depot, total)) in problem.depots.iter().zip(totals).enumerate() {
        if let Some((unit, limit, total)) = limits(depot, total).find(|it| it.2 > allowed(it.1)) {
            let depot = entry("depots", index, &depot.id);
            let advice = if plan.has_read_capacities {
                ""
            } else {
                ". This allocator never asked about trucks; use one that does, such as builtin:allocator-greedy"
            };
            return Err(format!(
                "it loads {} {unit} at {depot}, whose trucks have a capacity of {limit} {unit}{advice}",
                without_noise(total)
            ));
        }
    }
    Ok(())
}

/// The units of `resource` that `depot` holds and could ship if its trucks carried nothing else.
pub(super) fn shippable(problem: &Problem, depot: &Depot, resource: usize) -> u64 {
    let unit = problem.unit_loads.get(resource).copied().unwrap_or_default();
    let room = limits(depot, unit).filter(|it| it.2 > 0.0).map(|(_, limit, unit)| allowed(limit) / unit);
    room.fold(depot.stock[resource], |most, room| most.min(room as u64))
}

fn allowed(limit: f64) -> f64 {
    limit + limit * ROUNDING
}

/// Rounds to twelve digits, which hides the error of a sum and still shows any excess.
fn without_noise(amount: f64) -> f64 {
    format!("{amount:.11e}").parse().unwrap_or(amount)
}
