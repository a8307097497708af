//! Summarises a plan for the audit log.

use std::path::Path;

use wardpost_model::{PlanCounts, Planned, PlannedDepot, PlannedIncident, PlannedItem, PlannedStop, cut};

use super::{DispatchPlan, Status, formatting};

/// How many items and incidents the summary lists, which is what the dashboard shows. With `NAME_BYTES` it keeps a
/// record to some kilobytes.
const ROWS: usize = 36;
const NAME_BYTES: usize = 80;
const SENTENCE_BYTES: usize = 400;

pub(super) fn summary(plan: &DispatchPlan<'_>, folder: &Path, plan_sha256: String) -> Planned {
    let name = |text: &str| cut(text, NAME_BYTES).to_owned();
    let items = plan.items.iter().take(ROWS).map(|item| PlannedItem {
        item: name(item.share.item),
        unit: item.unit.map(name),
        stock: item.stock,
        need: item.share.need,
        shipped: item.share.shipped,
        coverage: item.share.coverage,
    });
    let incidents = plan.incidents.iter().take(ROWS).map(|incident| PlannedIncident {
        id: name(incident.id),
        place: name(incident.place),
        severity: incident.severity,
        affected: incident.affected,
        coverage: incident.coverage,
        estimate: incident.planned_for.filter(|_| incident.is_estimate()),
        already_supplied: incident.status == Status::AlreadySupplied,
        flags: formatting::flags(&incident.flags),
    });
    let busy = plan.depots.iter().zip(plan.shipment_counts()).filter(|(_, shipments)| *shipments > 0);
    let depots = busy.take(ROWS).map(|(depot, shipments)| PlannedDepot {
        depot: name(depot.depot),
        shipments,
        kg: depot.load.kg,
        m3: depot.load.m3,
        capacity: depot.capacity,
    });
    let stops = (plan.rejected.iter().take(ROWS)).map(|stop| PlannedStop {
        id: name(&stop.id),
        place: stop.place.as_deref().map(name),
        reason: stop.reason.clone(),
    });
    let sentence = |text: &String| cut(text, SENTENCE_BYTES).to_owned();
    Planned {
        batch: name(plan.batch),
        allocator: name(plan.allocator),
        allocator_sha256: plan.allocator_sha256.to_owned(),
        optimal: plan.optimal,
        counts: PlanCounts {
            incidents: plan.incidents.len(),
            served: plan.totals.served,
            items: plan.items.len(),
            shipments: plan.shipments.len(),
            hard_stops: plan.totals.incidents - plan.incidents.len(),
            estimates: plan.totals.estimates,
            rejected_claims: plan.admitted.rejected.len(),
            alerts: plan.admitted.alerts.len(),
        },
        items: items.collect(),
        incidents: incidents.collect(),
        depots: depots.collect(),
        stops: stops.collect(),
        nothing_ships: plan.nothing_ships.as_ref().map(sentence),
        notices: plan.notices.iter().map(sentence).collect(),
        folder: folder.to_string_lossy().into_owned(),
        plan_sha256,
    }
}
