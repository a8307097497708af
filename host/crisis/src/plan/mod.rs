//! A dispatch plan, which is `plan.json`, and the other shapes that people read it in. This is a stored format.

mod folder;
mod formatting;
mod geojson;
mod page;
mod record;
mod sheet;
mod terminal;
mod totals;

use jiff::Timestamp;
use serde::Serialize;
use wardpost_model::logistics::Urgency;

use crate::verified::{Admitted, HardStop, VerifiedIncident};
use crate::{Hazard, Point};
pub use folder::{PublishError, StagedFiles, WriteError};
pub use totals::PlanInputs;

/// The `version` of the plans that this release writes.
const VERSION: u32 = 1;

/// A plan of who gets what, from where. Every total in it is the host's own sum of the shipments.
#[derive(Debug, Serialize)]
pub struct DispatchPlan<'a> {
    version: u32,
    batch: &'a str,
    created: Timestamp,
    allocator: &'a str,
    allocator_sha256: &'a str,
    optimal: bool,
    days: u32,
    range_km: u32,
    floor_steps_pct: &'a [u32],
    totals: Totals,
    items: Vec<ItemTotal<'a>>,
    depots: Vec<DepotTotal<'a>>,
    /// The incidents, by severity and then by head count, highest first.
    incidents: Vec<IncidentPlan<'a>>,
    shipments: Vec<PlannedShipment<'a>>,
    rejected: &'a [HardStop],
    /// The allocator's lines that are about no one incident.
    reasoning: Vec<String>,
    notes: Vec<String>,
    #[serde(skip)]
    admitted: &'a Admitted,
}

#[derive(Debug, Serialize)]
struct Totals {
    /// Incidents that get anything.
    served: usize,
    /// Pairs of an incident and an item that it needs.
    needs: usize,
    /// The needs that get nothing. Floor steps reduce this.
    needs_unserved: usize,
    /// Coverage weighted by severity and people. Floor steps reduce this too.
    weighted_coverage: Option<f64>,
    unit_km: u64,
}

#[derive(Debug, Serialize)]
struct ItemTotal<'a> {
    #[serde(flatten)]
    share: ItemCoverage<'a>,
    unit: Option<&'a str>,
    stock: u64,
    basis: &'a str,
}

/// How much of the need for one item is met.
#[derive(Debug, Serialize)]
struct ItemCoverage<'a> {
    item: &'a str,
    need: u64,
    shipped: u64,
    /// The share that is shipped, from 0 to 1. None if there is no need.
    coverage: Option<f64>,
}

#[derive(Debug, Serialize)]
struct DepotTotal<'a> {
    depot: &'a str,
    #[serde(flatten)]
    point: Option<Point>,
    items: Vec<DepotItem<'a>>,
}

#[derive(Debug, Serialize)]
struct DepotItem<'a> {
    item: &'a str,
    stock: u64,
    shipped: u64,
}

#[derive(Debug, Serialize)]
struct IncidentPlan<'a> {
    id: &'a str,
    #[serde(rename = "type")]
    hazard: Hazard,
    place: &'a str,
    address: String,
    #[serde(flatten)]
    point: Point,
    severity: Urgency,
    affected: Option<u64>,
    flags: Vec<Flag>,
    /// The mean coverage of its items, since litres and tents cannot be added.
    coverage: Option<f64>,
    items: Vec<ItemCoverage<'a>>,
    /// The allocator's lines about it.
    reasoning: Vec<String>,
    #[serde(skip)]
    verified: &'a VerifiedIncident,
}

/// What an officer should look into before an incident's supplies leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Flag {
    HeadCountUnknown,
    HeadCountUnverified,
    WebOnly,
    Unreachable,
}

#[derive(Debug, Serialize)]
struct PlannedShipment<'a> {
    incident: &'a str,
    depot: &'a str,
    item: &'a str,
    quantity: u64,
    km: u32,
    /// Its indices in the plan's own lists.
    #[serde(skip)]
    at: Indices,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Indices {
    depot: usize,
    incident: usize,
    item: usize,
}

impl DispatchPlan<'_> {
    /// The shipments of each lane in use, with its two ends.
    fn lanes(&self) -> impl Iterator<Item = (&DepotTotal<'_>, &IncidentPlan<'_>, &[PlannedShipment<'_>])> {
        self.shipments
            .chunk_by(|one, next| (one.at.depot, one.at.incident) == (next.at.depot, next.at.incident))
            .map(|load| (&self.depots[load[0].at.depot], &self.incidents[load[0].at.incident], load))
    }
}
