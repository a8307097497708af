//! A dispatch plan, which is `plan.json`, and the other shapes that people read it in. This is a stored format.

mod changes;
mod folder;
mod formatting;
mod geojson;
mod headline;
mod limits;
mod notices;
mod page;
mod record;
mod sheet;
mod terminal;
mod totals;
mod unsettled;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;
use wardpost_model::logistics::{Capacity, Urgency};

use crate::supplies::deliveries::{Account, OverridesFile};
use crate::supplies::{People, UnitLoad};
use crate::verified::{Admitted, Doubt, HardStop, VerifiedIncident};
use crate::{Hazard, Need, Point, StockCounted};
use changes::Changes;
pub use folder::{Folder, PublishError, StagedFiles, WriteError};
use limits::Limit;
pub use totals::PlanInputs;

/// A plan of who gets what, from where. Every total in it is the host's own sum of the shipments.
#[derive(Debug, Serialize)]
pub struct DispatchPlan<'a> {
    version: u32,
    /// The same for the same shipments, made on the same day after the same deliveries.
    id: String,
    batch: &'a str,
    created: Timestamp,
    /// The time that earlier deliveries are counted up to.
    as_of: Timestamp,
    /// Why nothing ships, if nothing does.
    nothing_ships: Option<String>,
    /// Which incidents get nothing and why, and closed roads that may have been missed. The plan leads with these.
    warnings: Vec<String>,
    /// What to know before the tables, a sentence or two each.
    notices: Vec<String>,
    allocator: &'a str,
    allocator_sha256: &'a str,
    optimal: bool,
    days: u32,
    range_km: u32,
    floor_steps_pct: &'a [u32],
    starter_people: u64,
    stock_counted: StockCounted,
    stock_sha256: &'a str,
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
    delivered: Option<&'a Account>,
    changes: Option<Changes<'a>>,
    /// Where the unsettled incidents were written. Staging the files sets this.
    overrides: Option<OverridesFile>,
    #[serde(skip)]
    admitted: &'a Admitted,
}

#[derive(Debug, Serialize)]
struct Totals {
    /// Incidents, with the hard stops.
    incidents: usize,
    /// Incidents that get anything.
    served: usize,
    /// Incidents whose need earlier deliveries have met.
    already_supplied: usize,
    /// Incidents that are planned for an estimated number of people.
    estimates: usize,
    /// The needs that reports name and no planned stock meets.
    unstocked: BTreeSet<Need>,
    /// Pairs of an incident and something that it still needs.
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
    basis: String,
    unit_kg: Option<f64>,
    unit_m3: Option<f64>,
    /// Whether either of those is a default.
    has_default_load: bool,
    /// How many units are lacking for each cause.
    short: BTreeMap<Limit, u64>,
}

/// How much of the need for one item is met.
#[derive(Debug, Serialize)]
struct ItemCoverage<'a> {
    item: &'a str,
    /// What is needed besides `delivered`.
    need: u64,
    /// What earlier deliveries take off the need.
    delivered: u64,
    shipped: u64,
    /// The share of the whole need that is delivered or shipped, from 0 to 1. None if there is no need.
    coverage: Option<f64>,
    /// Why no more is shipped, if more is needed.
    limit: Option<Limit>,
}

#[derive(Debug, Serialize)]
struct DepotTotal<'a> {
    depot: &'a str,
    #[serde(flatten)]
    point: Option<Point>,
    items: Vec<DepotItem<'a>>,
    /// The weight and volume that leave it.
    load: UnitLoad,
    capacity: Capacity,
    /// Whether it holds stock that is needed, and has no room for it on its trucks.
    is_transport_limited: bool,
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
    /// Its head count, or the people that its starter allotment is for.
    planned_for: Option<u64>,
    status: Status,
    flags: Vec<Flag>,
    /// The needs that its reports name and no planned stock meets.
    unstocked: Vec<Need>,
    /// The mean coverage of its items and its unstocked needs, since litres and tents cannot be added.
    coverage: Option<f64>,
    items: Vec<ItemCoverage<'a>>,
    /// The allocator's lines about it.
    reasoning: Vec<String>,
    #[serde(skip)]
    verified: &'a VerifiedIncident,
    #[serde(skip)]
    people: People,
}

/// What a plan does for an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    /// It gets something.
    Supplied,
    /// Earlier deliveries have met its need for every item.
    AlreadySupplied,
    /// It needs something, and gets nothing.
    Unsupplied,
    NoKnownNeed,
}

impl IncidentPlan<'_> {
    fn is_estimate(&self) -> bool {
        matches!(self.people, People::Estimated(_))
    }
}

/// What an officer should look into before an incident's supplies leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Flag {
    HeadCountUnknown,
    HeadCountUnverified,
    WebOnly,
    Unreachable,
    Estimate,
    #[serde(untagged)]
    Doubt(Doubt),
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
    /// Whether trucks limit any depot.
    fn has_trucks(&self) -> bool {
        self.depots.iter().any(|depot| depot.capacity.kg.or(depot.capacity.m3).is_some())
    }

    /// How many shipments leave each depot.
    fn shipment_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.depots.len()];
        for shipment in &self.shipments {
            counts[shipment.at.depot] += 1;
        }
        counts
    }

    /// The shipments of each lane in use, with its two ends.
    fn lanes(&self) -> impl Iterator<Item = (&DepotTotal<'_>, &IncidentPlan<'_>, &[PlannedShipment<'_>])> {
        self.shipments
            .chunk_by(|one, next| (one.at.depot, one.at.incident) == (next.at.depot, next.at.incident))
            .map(|load| (&self.depots[load[0].at.depot], &self.incidents[load[0].at.incident], load))
    }
}
