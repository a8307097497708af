//! What the audit log holds of a dispatch plan. This is a stored format: fields may be added, never changed.
#![expect(missing_docs, reason = "these fields are those of `plan.json`, which the manual describes")]

use serde::{Deserialize, Serialize};

use crate::logistics::{Capacity, Urgency};

/// A record that lacks a field must be written again without it, since its hash covers its bytes.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depots: Vec<PlannedDepot>,
    /// The first few dozen hard stops.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stops: Vec<PlannedStop>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nothing_ships: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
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
    #[serde(default, skip_serializing_if = "is_default")]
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub already_supplied: bool,
    /// As `plan.html` words them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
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
