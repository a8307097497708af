//! What the audit log holds of a dispatch plan. This is a stored format: fields may be added, never changed.
#![expect(missing_docs, reason = "these fields are those of `plan.json`, which the manual describes")]

use serde::{Deserialize, Serialize};

use crate::logistics::Urgency;

/// A summary whose size does not grow with the plan's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planned {
    pub batch: String,
    pub allocator: String,
    pub allocator_sha256: String,
    pub optimal: bool,
    pub counts: PlanCounts,
    /// The first few dozen.
    pub items: Vec<PlannedItem>,
    /// The gravest few dozen.
    pub incidents: Vec<PlannedIncident>,
    /// Where the files are.
    pub folder: String,
    /// The hash of `plan.json`.
    pub plan_sha256: String,
}

/// How many of each the whole plan has.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PlanCounts {
    pub incidents: usize,
    /// Incidents that get anything.
    pub served: usize,
    pub items: usize,
    pub shipments: usize,
    pub hard_stops: usize,
    pub rejected_claims: usize,
    pub alerts: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedItem {
    pub item: String,
    pub unit: Option<String>,
    pub stock: u64,
    pub need: u64,
    pub shipped: u64,
    pub coverage: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedIncident {
    pub id: String,
    pub place: String,
    pub severity: Urgency,
    pub affected: Option<u64>,
    pub coverage: Option<f64>,
}
