//! What the audit log holds of a dispatch plan. This is a stored format: fields may be added, never changed.
#![expect(missing_docs, reason = "these fields are those of `plan.json`, which the manual describes")]

use serde::{Deserialize, Serialize};

use crate::logistics::{Capacity, Urgency};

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
    /// The first few dozen that ship anything.
    #[serde(default)]
    pub depots: Vec<PlannedDepot>,
    /// The first few dozen hard stops.
    #[serde(default)]
    pub stops: Vec<PlannedStop>,
    pub nothing_ships: Option<String>,
    #[serde(default)]
    pub notices: Vec<String>,
    /// Where the files are.
    pub folder: String,
    /// The hash of `plan.json`.
    pub plan_sha256: String,
}

/// How many of each the whole plan has.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PlanCounts {
    /// Incidents, without the hard stops.
    pub incidents: usize,
    /// Incidents that get anything.
    pub served: usize,
    pub items: usize,
    pub shipments: usize,
    pub hard_stops: usize,
    #[serde(default)]
    pub estimates: usize,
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
    /// The people that its starter allotment is for.
    pub estimate: Option<u64>,
    #[serde(default)]
    pub already_supplied: bool,
    /// As `plan.html` words them.
    #[serde(default)]
    pub flags: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedDepot {
    pub depot: String,
    pub shipments: usize,
    pub kg: Option<f64>,
    pub m3: Option<f64>,
    pub capacity: Capacity,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedStop {
    pub id: String,
    pub place: Option<String>,
    pub reason: String,
}
