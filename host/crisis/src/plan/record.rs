//! Summarises a plan for the audit log.

use std::path::Path;

use wardpost_model::{PlanCounts, Planned, PlannedIncident, PlannedItem, cut};

use super::DispatchPlan;

/// How many items and incidents the summary lists, which is what the dashboard shows. With `NAME_BYTES` it keeps a
/// record to some kilobytes.
const ROWS: usize = 36;
const NAME_BYTES: usize = 80;

pub(super) fn summary(plan: &DispatchPlan<'_>, folder: &Path, plan_sha256: String) -> Planned {
    let name = |text| cut(text, NAME_BYTES).to_owned();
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
    });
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
            hard_stops: plan.rejected.len(),
            rejected_claims: plan.admitted.rejected.len(),
            alerts: plan.admitted.alerts.len(),
        },
        items: items.collect(),
        incidents: incidents.collect(),
        folder: folder.to_string_lossy().into_owned(),
        plan_sha256,
    }
}
