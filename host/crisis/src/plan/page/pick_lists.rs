//! What each depot's pick list says.

use serde::Serialize;
use wardpost_model::logistics::Capacity;

use crate::plan::{DispatchPlan, formatting};
use crate::supplies::UnitLoad;

#[derive(Serialize)]
pub(super) struct PickList<'a> {
    depot: &'a str,
    load: UnitLoad,
    capacity: Capacity,
    /// What to take from the shelves.
    totals: Vec<Line<'a>>,
    /// Where it goes, the gravest first.
    destinations: Vec<Destination<'a>>,
}

#[derive(Serialize)]
struct Destination<'a> {
    id: &'a str,
    address: &'a str,
    severity: String,
    km: u32,
    /// The people that a starter allotment is for.
    estimate: Option<u64>,
    flags: Vec<String>,
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    item: &'a str,
    quantity: u64,
    unit: Option<&'a str>,
    kg: Option<f64>,
}

/// A list for every depot, which is empty if it ships nothing.
pub(super) fn of<'a>(plan: &'a DispatchPlan<'_>) -> Vec<PickList<'a>> {
    let line = |index: usize, quantity: u64| {
        let item = &plan.items[index];
        Line {
            item: item.share.item,
            quantity,
            unit: item.unit,
            kg: item.unit_kg.map(|kg| kg * quantity as f64),
        }
    };
    let mut lists: Vec<_> = (plan.depots.iter())
        .map(|it| PickList {
            depot: it.depot,
            load: it.load,
            capacity: it.capacity,
            totals: Vec::new(),
            destinations: Vec::new(),
        })
        .collect();
    for (_, incident, load) in plan.lanes() {
        lists[load[0].at.depot].destinations.push(Destination {
            id: incident.id,
            address: &incident.address,
            severity: formatting::severity(incident.severity),
            km: load[0].km,
            estimate: incident.planned_for.filter(|_| incident.is_estimate()),
            flags: formatting::flags(&incident.flags),
            lines: load.iter().map(|shipment| line(shipment.at.item, shipment.quantity)).collect(),
        });
    }
    for shipments in plan.shipments.chunk_by(|one, next| one.at.depot == next.at.depot) {
        let mut totals = vec![0; plan.items.len()];
        for shipment in shipments {
            totals[shipment.at.item] += shipment.quantity;
        }
        let shipped = totals.into_iter().enumerate().filter(|(_, quantity)| *quantity > 0);
        lists[shipments[0].at.depot].totals = shipped.map(|(item, quantity)| line(item, quantity)).collect();
    }
    lists
}
