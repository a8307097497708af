//! An allocation problem and its answer. `wit/allocator.wit` documents each field.
#![expect(missing_docs, reason = "these types mirror the documented WIT")]

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    #[serde(default)]
    pub policy: FloorPolicy,
    pub resources: Vec<String>,
    /// One unit of each resource. It may be empty if no depot has a capacity.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unit_loads: Vec<Load>,
    pub depots: Vec<Depot>,
    pub incidents: Vec<Incident>,
    pub lanes: Vec<Lane>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FloorPolicy {
    pub floor_steps_pct: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Depot {
    pub id: String,
    pub stock: Vec<u64>,
    #[serde(default)]
    pub capacity: Capacity,
}

/// The most that a depot's trucks can carry in one plan. None is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Capacity {
    pub kg: Option<f64>,
    pub m3: Option<f64>,
}

/// A weight and a volume.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Load {
    pub kg: f64,
    pub m3: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incident {
    pub id: String,
    pub severity: Urgency,
    #[serde(default)]
    pub population: Option<u64>,
    pub need: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Urgency {
    Critical,
    High,
    Moderate,
    Low,
    Unknown,
}

/// Depot, incident, km.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lane(pub u32, pub u32, pub u32);

/// Depot, incident, resource, quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shipment(pub u32, pub u32, pub u32, pub u64);

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub incident: Option<u32>,
    pub resource: Option<u32>,
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    pub shipments: Vec<Shipment>,
    pub reasoning: Vec<Step>,
    /// Whether the allocator asked for the depots' capacities.
    #[serde(skip)]
    pub has_read_capacities: bool,
}
