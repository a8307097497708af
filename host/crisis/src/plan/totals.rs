//! Builds a plan and all its totals from the checked shipments.

use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::Timestamp;
use wardpost_model::logistics::{Lane, Problem, Shipment, Urgency};

use super::{
    DepotItem, DepotTotal, DispatchPlan, Flag, IncidentPlan, Indices, ItemCoverage, ItemTotal,
    PlannedShipment, Totals, VERSION,
};
use crate::verified::{Admitted, Basis, HeadCount, VerifiedIncident};
use crate::{Allocation, Allocator, PlanSettings, Supplies};

/// What a plan is made from.
pub struct PlanInputs<'a> {
    /// The incidents, in the problem's order.
    pub admitted: &'a Admitted,
    /// The depots and items, in the problem's order.
    pub supplies: &'a Supplies,
    /// The settings that the problem was built with.
    pub settings: &'a PlanSettings,
    /// The problem that the allocator was given.
    pub problem: &'a Problem,
    /// The allocator that solved it.
    pub allocator: &'a Allocator,
    /// Its answer, whose indices have been checked against the problem.
    pub allocation: &'a Allocation,
}

impl<'a> DispatchPlan<'a> {
    /// Builds the plan, with `created` as its time.
    pub fn new(inputs: &PlanInputs<'a>, created: Timestamp) -> Self {
        let &PlanInputs { admitted, supplies, settings, allocator, allocation, .. } = inputs;
        let mut order: Vec<_> = (0..admitted.incidents.len()).collect();
        order.sort_by_key(|&index| {
            let incident = &admitted.incidents[index];
            (incident.severity as u8, Reverse(incident.affected))
        });
        let mut ranks = vec![0; order.len()];
        for (rank, &index) in order.iter().enumerate() {
            ranks[index] = rank;
        }

        let shipments = inputs.shipments(&ranks);
        let mut received = vec![vec![0; supplies.items.len()]; order.len()];
        let mut drawn = vec![vec![0; supplies.items.len()]; supplies.depots.len()];
        for PlannedShipment { at, quantity, .. } in &shipments {
            received[at.incident][at.item] += quantity;
            drawn[at.depot][at.item] += quantity;
        }
        let mut is_reachable = vec![false; order.len()];
        for &Lane(_, incident, _) in &inputs.problem.lanes {
            is_reachable[incident as usize] = true;
        }
        let mut incidents: Vec<_> = (order.iter().zip(&received))
            .map(|(&index, received)| inputs.incident_plan(index, received, is_reachable[index]))
            .collect();

        let mut reasoning = Vec::new();
        for step in &allocation.plan.reasoning {
            let item = step.resource.and_then(|index| supplies.items.get(index as usize));
            let line = item.map_or_else(|| step.text.clone(), |item| format!("{}: {}", item.name, step.text));
            match step.incident.and_then(|index| ranks.get(index as usize)) {
                Some(&rank) => incidents[rank].reasoning.push(line),
                None => reasoning.push(line),
            }
        }
        Self {
            version: VERSION,
            batch: &admitted.batch,
            created,
            allocator: allocator.name(),
            allocator_sha256: allocator.sha256(),
            optimal: allocation.is_optimal,
            days: settings.days,
            range_km: settings.range_km,
            floor_steps_pct: &settings.floor_steps_pct,
            totals: Totals::of(&incidents, &shipments),
            items: inputs.items(&drawn),
            depots: inputs.depots(&drawn),
            incidents,
            shipments,
            rejected: &admitted.hard_stops,
            reasoning,
            notes: supplies.notes_for(&admitted.incidents),
            admitted,
        }
    }
}

impl<'a> PlanInputs<'a> {
    /// The shipments, by depot and then in the order in which it should load them.
    fn shipments(&self, ranks: &[usize]) -> Vec<PlannedShipment<'a>> {
        let mut lengths = HashMap::with_capacity(self.problem.lanes.len());
        for &Lane(depot, incident, km) in &self.problem.lanes {
            lengths.entry((depot, incident)).and_modify(|min| *min = km.min(*min)).or_insert(km);
        }
        let named = |&Shipment(depot, incident, item, quantity): &Shipment| PlannedShipment {
            incident: &self.admitted.incidents[incident as usize].id,
            depot: &self.supplies.depots[depot as usize].name,
            item: &self.supplies.items[item as usize].name,
            quantity,
            km: lengths[&(depot, incident)],
            at: Indices { depot: depot as usize, incident: ranks[incident as usize], item: item as usize },
        };
        let mut shipments: Vec<_> = self.allocation.plan.shipments.iter().map(named).collect();
        shipments.sort_by_key(|shipment| shipment.at);
        shipments
    }

    fn incident_plan(&self, index: usize, received: &[u64], is_reachable: bool) -> IncidentPlan<'a> {
        let verified = &self.admitted.incidents[index];
        let needs = self.supplies.items.iter().zip(&self.problem.incidents[index].need).zip(received);
        let items: Vec<_> = needs
            .map(|((item, &need), &shipped)| ItemCoverage::new(&item.name, need, shipped))
            .filter(|share| share.need > 0)
            .collect();
        IncidentPlan {
            id: &verified.id,
            hazard: verified.hazard,
            place: &verified.place.name,
            address: verified.place.address(),
            point: verified.place.point,
            severity: verified.severity,
            affected: verified.affected,
            flags: flags(verified, is_reachable),
            coverage: mean(items.iter().filter_map(|share| Some((share.coverage?, 1.0)))),
            items,
            reasoning: Vec::new(),
            verified,
        }
    }

    fn items(&self, drawn: &[Vec<u64>]) -> Vec<ItemTotal<'a>> {
        let items = self.supplies.items.iter().enumerate();
        let totals = items.map(|(index, item)| {
            let need = sum(self.problem.incidents.iter().map(|incident| incident.need[index]));
            ItemTotal {
                share: ItemCoverage::new(&item.name, need, sum(drawn.iter().map(|depot| depot[index]))),
                unit: item.unit.as_deref(),
                stock: sum(self.problem.depots.iter().map(|depot| depot.stock[index])),
                basis: &item.basis,
            }
        });
        totals.collect()
    }

    fn depots(&self, drawn: &[Vec<u64>]) -> Vec<DepotTotal<'a>> {
        let depots = self.supplies.depots.iter().zip(&self.problem.depots).zip(drawn);
        let totals = depots.map(|((depot, held), drawn)| DepotTotal {
            depot: &depot.name,
            point: depot.point,
            items: (self.supplies.items.iter().zip(&held.stock).zip(drawn))
                .map(|((item, &stock), &shipped)| DepotItem { item: &item.name, stock, shipped })
                .filter(|drawn| drawn.stock > 0)
                .collect(),
        });
        totals.collect()
    }
}

impl<'a> ItemCoverage<'a> {
    fn new(item: &'a str, need: u64, shipped: u64) -> Self {
        Self { item, need, shipped, coverage: (need > 0).then(|| shipped as f64 / need as f64) }
    }
}

impl Totals {
    fn of(incidents: &[IncidentPlan<'_>], shipments: &[PlannedShipment<'_>]) -> Self {
        let needs = || incidents.iter().flat_map(|incident| &incident.items);
        let weighted = |incident: &IncidentPlan<'_>| {
            Some((incident.coverage?, weight(incident.severity) * incident.affected? as f64))
        };
        Self {
            served: incidents.iter().filter(|incident| incident.coverage > Some(0.0)).count(),
            needs: needs().count(),
            needs_unserved: needs().filter(|share| share.shipped == 0).count(),
            weighted_coverage: mean(incidents.iter().filter_map(weighted)),
            unit_km: sum(shipments.iter().map(|one| one.quantity.saturating_mul(one.km.into()))),
        }
    }
}

fn flags(incident: &VerifiedIncident, is_reachable: bool) -> Vec<Flag> {
    let flags = [
        (Flag::HeadCountUnknown, incident.affected.is_none()),
        (Flag::HeadCountUnverified, incident.head_count == HeadCount::Unverified),
        (Flag::WebOnly, incident.basis == Basis::WebOnly),
        (Flag::Unreachable, !is_reachable),
    ];
    flags.into_iter().filter_map(|(flag, applies)| applies.then_some(flag)).collect()
}

/// A severity's weight. It is the greedy allocator's, so that weighted coverage shows what a fairer plan gives up.
fn weight(severity: Urgency) -> f64 {
    match severity {
        Urgency::Critical => 4.0,
        Urgency::High => 3.0,
        Urgency::Moderate => 2.0,
        Urgency::Low => 1.0,
        Urgency::Unknown => 0.5,
    }
}

/// The weighted mean of `(value, weight)` pairs, or None if there is no weight.
fn mean(values: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let (total, weights) = values
        .fold((0.0, 0.0), |(total, weights), (value, weight)| (total + value * weight, weights + weight));
    (weights > 0.0).then(|| total / weights)
}

fn sum(amounts: impl Iterator<Item = u64>) -> u64 {
    amounts.fold(0, u64::saturating_add)
}
