//! Builds a plan and all its totals from the checked shipments.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use wardpost_model::logistics::{Lane, Shipment, Urgency};
use wardpost_model::{cut, sha256_hex};

use super::changes::Changes;
use super::limits::{Limit, Remainder};
use super::{
    DepotItem, DepotTotal, DispatchPlan, Flag, IncidentPlan, Indices, ItemCoverage, ItemTotal,
    PlannedShipment, Status, Totals, headline, notices,
};
use crate::supplies::People;
use crate::supplies::deliveries::{PLAN_VERSION, day_of, fingerprint};
use crate::verified::{Admitted, Basis, HeadCount, VerifiedIncident};
use crate::{Allocation, Allocator, Demand, Need, PlanSettings, Supplies};

/// What a plan is made from.
pub struct PlanInputs<'a> {
    /// The incidents, in the problem's order.
    pub admitted: &'a Admitted,
    /// The depots and items, in the problem's order.
    pub supplies: &'a Supplies,
    /// The settings that the problem was built with.
    pub settings: &'a PlanSettings,
    /// The problem that the allocator was given, and how it came about.
    pub demand: &'a Demand,
    /// The allocator that solved it.
    pub allocator: &'a Allocator,
    /// Its answer, whose indices have been checked against the problem.
    pub allocation: &'a Allocation,
}

impl<'a> DispatchPlan<'a> {
    /// Builds the plan, with `created` as its time.
    pub fn new(inputs: &PlanInputs<'a>, created: Timestamp) -> Self {
        let &PlanInputs { admitted, supplies, settings, demand, allocator, allocation } = inputs;
        let mut order: Vec<_> = (0..admitted.incidents.len()).collect();
        order.sort_by_key(|&index| {
            let incident = &admitted.incidents[index];
            (incident.severity as u8, Reverse(incident.affected), Reverse(demand.people[index].number()))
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
        let mut remainder = Remainder::new(&demand.problem, &supplies.items, &drawn);
        let mut incidents: Vec<_> = (order.iter().zip(&received))
            .map(|(&index, received)| inputs.incident_plan(index, received, &mut remainder))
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
        let held = (0..supplies.items.len()).filter(|&item| remainder.is_held(item));
        let stocked = held.filter_map(|item| supplies.items[item].meets).collect();
        let mut plan = Self {
            version: PLAN_VERSION,
            id: inputs.id(&shipments, created),
            batch: &admitted.batch,
            created,
            as_of: demand.as_of,
            nothing_ships: None,
            warnings: Vec::new(),
            notices: Vec::new(),
            allocator: allocator.name(),
            allocator_sha256: allocator.sha256(),
            optimal: allocation.is_optimal,
            days: settings.days,
            range_km: settings.range_km,
            floor_steps_pct: &settings.floor_steps_pct,
            starter_people: settings.starter_people,
            stock_counted: settings.stock_counted,
            stock_sha256: &demand.stock_sha256,
            totals: inputs.totals(&incidents, &shipments, &stocked),
            items: inputs.items(&drawn, &incidents),
            depots: inputs.depots(&drawn, &remainder),
            changes: (demand.baseline.as_ref())
                .map(|since| Changes::new(since, incidents.iter().map(|it| it.verified))),
            incidents,
            shipments,
            rejected: &admitted.hard_stops,
            reasoning,
            notes: demand.notes.clone(),
            delivered: demand.account.as_ref(),
            overrides: None,
            admitted,
        };
        plan.nothing_ships = plan.shipments.is_empty().then(|| notices::nothing_ships(&plan));
        plan.warnings = headline::warnings(&plan, demand.road_warning.as_deref());
        plan.notices = notices::of(&plan, &supplies.unplanned);
        plan
    }
}

impl<'a> PlanInputs<'a> {
    /// The shipments, by depot and then in the order in which it should load them.
    fn shipments(&self, ranks: &[usize]) -> Vec<PlannedShipment<'a>> {
        let mut lengths = HashMap::with_capacity(self.demand.problem.lanes.len());
        for &Lane(depot, incident, km) in &self.demand.problem.lanes {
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

    /// Names the plan. Two with the same shipments are two only if a day or a delivery lies between them.
    fn id(&self, shipments: &[PlannedShipment<'_>], created: Timestamp) -> String {
        let shipped =
            fingerprint(shipments.iter().map(|it| ([it.incident, it.depot, it.item], it.quantity as f64)));
        let earlier = self.demand.account.iter().flat_map(|account| &account.totals);
        let earlier = fingerprint(earlier.map(|it| ([&*it.incident, "", &*it.item], it.quantity as f64)));
        format!("{shipped}-{}", cut(&sha256_hex(format!("{} {earlier}", day_of(created))), 6))
    }

    fn incident_plan(
        &self,
        index: usize,
        received: &[u64],
        remainder: &mut Remainder<'_>,
    ) -> IncidentPlan<'a> {
        let (verified, people) = (&self.admitted.incidents[index], self.demand.people[index]);
        let (needs, delivered) = (&self.demand.problem.incidents[index].need, &self.demand.delivered[index]);
        let (mut items, mut unstocked) = (Vec::new(), &verified.needs - &self.demand.otherwise_met[index]);
        for (at, item) in self.supplies.items.iter().enumerate() {
            let limit = (received[at] < needs[at]).then(|| remainder.limit(index, at));
            let share = ItemCoverage::new(&item.name, [needs[at], delivered[at], received[at]], limit);
            items.extend(Some(share).filter(|share| share.coverage.is_some()));
            unstocked.retain(|need| Some(*need) != item.meets);
        }
        // With nobody to plan for, it has no coverage for those needs to lower.
        let unstocked: Vec<_> = unstocked.into_iter().filter(|_| people.number() > Some(0)).collect();
        let status = match items.iter().map(|share| (share.shipped > 0, share.need > 0)).max() {
            Some((true, _)) => Status::Supplied,
            Some((false, true)) => Status::Unsupplied,
            Some((false, false)) => Status::AlreadySupplied,
            None => Status::NoKnownNeed,
        };
        let shares = items.iter().filter_map(|share| share.coverage).chain(unstocked.iter().map(|_| 0.0));
        IncidentPlan {
            id: &verified.id,
            hazard: verified.hazard,
            place: &verified.place.name,
            address: verified.place.address(),
            point: verified.place.point,
            severity: verified.severity,
            affected: verified.affected,
            planned_for: people.number(),
            status,
            flags: flags(verified, people, remainder.is_reachable(index)),
            coverage: mean(shares.map(|share| (share, 1.0))),
            unstocked,
            items,
            reasoning: Vec::new(),
            verified,
            people,
        }
    }

    fn items(&self, drawn: &[Vec<u64>], incidents: &[IncidentPlan<'_>]) -> Vec<ItemTotal<'a>> {
        let Demand { problem, delivered, .. } = self.demand;
        let mut shortages = HashMap::<_, BTreeMap<Limit, u64>>::new();
        for share in incidents.iter().flat_map(|incident| &incident.items) {
            let Some(limit) = share.limit else { continue };
            let short = shortages.entry(share.item).or_default().entry(limit).or_default();
            *short = short.saturating_add(share.need - share.shipped);
        }
        // One run of the planner has one household size.
        let size = self.admitted.incidents.first().map(|it| it.household_size).unwrap_or_default();
        let totals = self.supplies.items.iter().enumerate().map(|(index, item)| {
            let need = sum(problem.incidents.iter().map(|incident| incident.need[index]));
            let [delivered, shipped] =
                [delivered.as_slice(), drawn].map(|rows| sum(rows.iter().map(|row| row[index])));
            let stock = sum(problem.depots.iter().map(|depot| depot.stock[index]));
            let mut short = shortages.remove(item.name.as_str()).unwrap_or_default();
            let chief = short.iter().max_by_key(|(_, units)| **units).map(|(limit, _)| *limit);
            // More trucks could carry only what is left.
            let left = stock.saturating_sub(shipped);
            if let Some(units) = short.get_mut(&Limit::Transport).filter(|units| **units > left) {
                let beyond = std::mem::replace(units, left) - left;
                let lacking = short.entry(Limit::Stock).or_default();
                *lacking = lacking.saturating_add(beyond);
            }
            ItemTotal {
                share: ItemCoverage::new(&item.name, [need, delivered, shipped], chief),
                unit: item.unit.as_deref(),
                stock,
                basis: item.basis(size),
                unit_kg: item.load.kg,
                unit_m3: item.load.m3,
                has_default_load: item.has_default_load,
                short,
            }
        });
        totals.collect()
    }

    fn depots(&self, drawn: &[Vec<u64>], remainder: &Remainder<'_>) -> Vec<DepotTotal<'a>> {
        let depots = self.supplies.depots.iter().zip(&self.demand.problem.depots).enumerate();
        let totals = depots.map(|(index, (depot, held))| DepotTotal {
            depot: &depot.name,
            point: depot.point,
            items: (self.supplies.items.iter().zip(&held.stock).zip(&drawn[index]))
                .map(|((item, &stock), &shipped)| DepotItem { item: &item.name, stock, shipped })
                .filter(|drawn| drawn.stock > 0)
                .collect(),
            load: remainder.loads[index],
            capacity: held.capacity,
            is_transport_limited: remainder.is_transport_limited[index],
        });
        totals.collect()
    }

    /// `stocked` are the needs that some depot holds an item for.
    fn totals(
        &self,
        incidents: &[IncidentPlan<'_>],
        shipments: &[PlannedShipment<'_>],
        stocked: &BTreeSet<Need>,
    ) -> Totals {
        let open = || incidents.iter().flat_map(|incident| &incident.items).filter(|share| share.need > 0);
        let with = |status| incidents.iter().filter(|incident| incident.status == status).count();
        // Nothing that a hard stop says is believed, so it counts as an incident of the mean weight that needs every item.
        let stops = self.admitted.hard_stops.iter().map(|stop| &stop.id).collect::<HashSet<_>>().len();
        let unmet =
            stops * self.supplies.items.len() + incidents.iter().map(|it| it.unstocked.len()).sum::<usize>();
        let weighted =
            |it: &IncidentPlan<'_>| Some((it.coverage?, weight(it.severity) * it.planned_for? as f64));
        let weighed = incidents.iter().filter_map(weighted).count() as f64;
        let coverage = mean(incidents.iter().filter_map(weighted))
            .map(|mean| mean * (weighed / (weighed + stops as f64)));
        // An item that has run out is as absent as one that was never held.
        let is_lacking = |incident: &IncidentPlan<'_>, need: &Need| {
            let mut items = self.supplies.items.iter().filter(|item| item.meets == Some(*need));
            let is_open =
                |name: &str| incident.items.iter().any(|share| share.item == name && share.need > 0);
            incident.unstocked.contains(need)
                || incident.planned_for.is_none() && items.clone().next().is_none()
                || items.any(|item| is_open(&item.name))
        };
        let asked = incidents.iter().flat_map(|it| it.verified.needs.iter().map(move |need| (it, need)));
        Totals {
            incidents: incidents.len() + stops,
            served: with(Status::Supplied),
            already_supplied: with(Status::AlreadySupplied),
            estimates: incidents.iter().filter(|incident| incident.is_estimate()).count(),
            unstocked: asked
                .filter(|(it, need)| !stocked.contains(need) && is_lacking(it, need))
                .map(|(_, need)| *need)
                .collect(),
            needs: open().count() + unmet,
            needs_unserved: open().filter(|share| share.shipped == 0 && share.delivered == 0).count() + unmet,
            weighted_coverage: coverage.or((stops > 0).then_some(0.0)),
            unit_km: sum(shipments.iter().map(|one| one.quantity.saturating_mul(one.km.into()))),
        }
    }
}

impl<'a> ItemCoverage<'a> {
    fn new(item: &'a str, [need, delivered, shipped]: [u64; 3], limit: Option<Limit>) -> Self {
        let (met, whole) = (shipped.saturating_add(delivered), need.saturating_add(delivered));
        Self {
            item,
            need,
            delivered,
            shipped,
            coverage: (whole > 0).then(|| met as f64 / whole as f64),
            limit,
        }
    }
}

fn flags(incident: &VerifiedIncident, people: People, is_reachable: bool) -> Vec<Flag> {
    let flags = [
        (Flag::HeadCountUnknown, incident.affected.is_none() || incident.head_count == HeadCount::Unknown),
        (Flag::Estimate, matches!(people, People::Estimated(_))),
        (Flag::HeadCountUnverified, incident.head_count == HeadCount::Unverified),
        (Flag::WebOnly, incident.basis == Basis::WebOnly),
        (Flag::Unreachable, !is_reachable),
    ];
    let flags = flags.into_iter().filter_map(|(flag, applies)| applies.then_some(flag));
    flags.chain(incident.doubts.iter().copied().map(Flag::Doubt)).collect()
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
