//! Checks that an allocator's plan can be carried out, and sorts and merges its shipments.

use wardpost_model::cut;
use wardpost_model::logistics::{Plan, Problem, Shipment, Step};

use super::problem::{Lanes, entry};

/// The limit on lines of reasoning: five lines for each of 10,000 needs, and as much as a page can hold.
const MAX_LINES: usize = 50_000;
/// The limit on one line of reasoning: a few sentences.
const LINE_BYTES: usize = 512;

pub(super) fn check(problem: &Problem, lanes: &Lanes, mut plan: Plan) -> Result<Plan, String> {
    check_shipments(problem, lanes, &plan.shipments)?;
    plan.shipments.retain(|shipment| shipment.3 > 0);
    plan.shipments.sort_unstable();
    plan.shipments.dedup_by(|next, kept| {
        let is_repeat = (next.0, next.1, next.2) == (kept.0, kept.1, kept.2);
        if is_repeat {
            // Together they are within the depot's stock.
            kept.3 += next.3;
        }
        is_repeat
    });
    bound_reasoning(problem, &mut plan.reasoning)?;
    Ok(plan)
}

/// Checks that each shipment uses a lane and stays within stock and need. Counting down from stock and need leaves
/// no sum that could overflow.
fn check_shipments(problem: &Problem, lanes: &Lanes, shipments: &[Shipment]) -> Result<(), String> {
    let mut stock: Vec<_> = problem.depots.iter().map(|depot| depot.stock.clone()).collect();
    let mut need: Vec<_> = problem.incidents.iter().map(|incident| incident.need.clone()).collect();
    for (index, &Shipment(from, to, resource, quantity)) in shipments.iter().enumerate() {
        let fault = |what: String| format!("shipments[{index}] {what}");
        let missing = |what: &str, named: u32| fault(format!("names {what} {named}, which does not exist"));
        let depot = problem.depots.get(from as usize).ok_or_else(|| missing("depot", from))?;
        let incident = problem.incidents.get(to as usize).ok_or_else(|| missing("incident", to))?;
        let item = problem.resources.get(resource as usize).ok_or_else(|| missing("resource", resource))?;
        let has_lane = lanes.km(from, to).is_some();

        let (from, to, resource) = (from as usize, to as usize, resource as usize);
        let source = || entry("depots", from, &depot.id);
        let target = || entry("incidents", to, &incident.id);
        if !has_lane {
            return Err(fault(format!("uses no lane: none joins {} to {}", source(), target())));
        }
        let excess = |what: &str, owner: String, limit: u64| {
            let item = entry("resources", resource, item);
            fault(format!("brings {item} to more than the {what} of {owner}, which is {limit}"))
        };
        let (stock, need) = (&mut stock[from][resource], &mut need[to][resource]);
        *stock =
            stock.checked_sub(quantity).ok_or_else(|| excess("stock", source(), depot.stock[resource]))?;
        *need =
            need.checked_sub(quantity).ok_or_else(|| excess("need", target(), incident.need[resource]))?;
    }
    Ok(())
}

/// Truncates the reasoning and checks its indices. Long reasoning is no reason to refuse a plan that people are
/// waiting for.
fn bound_reasoning(problem: &Problem, reasoning: &mut Vec<Step>) -> Result<(), String> {
    if reasoning.len() > MAX_LINES {
        let text = format!("{} more lines of reasoning are left out.", reasoning.len() - MAX_LINES);
        reasoning.truncate(MAX_LINES);
        reasoning.push(Step { incident: None, resource: None, text });
    }
    for (index, step) in reasoning.iter_mut().enumerate() {
        let subjects = [
            ("incident", step.incident, problem.incidents.len()),
            ("resource", step.resource, problem.resources.len()),
        ];
        for (what, named, count) in subjects {
            if let Some(named) = named.filter(|&named| named as usize >= count) {
                return Err(format!("reasoning[{index}] names {what} {named}, which does not exist"));
            }
        }
        step.text.truncate(cut(&step.text, LINE_BYTES).len());
    }
    Ok(())
}
