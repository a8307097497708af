//! What an [`Allocator`](crate::Allocator) is given and answers with.
//!
//! Depots, incidents and resources are named by their index.

use crate::trucks::TruckSource;
pub use crate::trucks::{Capacity, Load, Trucks};

/// Numbers and never report text, so that no report can steer an allocator.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The length of every `stock` and `need`.
    pub resource_count: usize,
    /// Where stock is.
    pub depots: Vec<Depot>,
    /// Where it is needed.
    pub incidents: Vec<Incident>,
    /// The routes between them.
    pub lanes: Vec<Lane>,
    /// Rising percentages of need. Every incident should reach one step before any gets the next.
    pub floor_steps_pct: Vec<u32>,
    pub(crate) trucks: TruckSource,
}

impl Problem {
    /// A problem with no floor steps, and no limit on trucks.
    pub fn new(
        resource_count: usize,
        depots: Vec<Depot>,
        incidents: Vec<Incident>,
        lanes: Vec<Lane>,
    ) -> Self {
        Self {
            resource_count,
            depots,
            incidents,
            lanes,
            floor_steps_pct: Vec::new(),
            trucks: TruckSource::default(),
        }
    }

    /// The same problem with these trucks, for a test.
    #[must_use]
    pub fn with_trucks(self, trucks: Trucks) -> Self {
        Self { trucks: TruckSource::Given(trucks), ..self }
    }

    /// The depots' trucks, all empty. Each call asks the host, so keep or clone the answer.
    pub fn trucks(&self) -> Trucks {
        self.trucks.get()
    }
}

/// A place that holds stock.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Depot {
    /// Units held of each resource.
    pub stock: Vec<u64>,
}

impl Depot {
    /// A depot that holds `stock`.
    pub fn new(stock: Vec<u64>) -> Self {
        Self { stock }
    }
}

/// How badly an incident needs help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Urgency {
    Critical,
    High,
    Moderate,
    Low,
    Unknown,
}

/// A place that needs help.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Incident {
    /// How badly.
    pub severity: Urgency,
    /// People affected; 0 if nobody knows.
    pub population: u64,
    /// Units needed of each resource.
    pub need: Vec<u64>,
}

impl Incident {
    /// An incident that needs `need`.
    pub fn new(severity: Urgency, population: u64, need: Vec<u64>) -> Self {
        Self { severity, population, need }
    }
}

/// A route that a shipment may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lane {
    /// Where it starts.
    pub depot: usize,
    /// Where it ends.
    pub incident: usize,
    /// Its length.
    pub km: u32,
}

impl Lane {
    /// A route from `depot` to `incident`.
    pub fn new(depot: usize, incident: usize, km: u32) -> Self {
        Self { depot, incident, km }
    }
}

/// An allocator's answer. Start from `Plan::default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// What goes where.
    pub shipments: Vec<Shipment>,
    /// Why, for the officer who reads the plan.
    pub reasoning: Vec<Step>,
}

impl Plan {
    /// Sends `quantity` units of `resource` along `lane`.
    pub fn ship(&mut self, lane: &Lane, resource: usize, quantity: u64) {
        self.shipments.push(Shipment { depot: lane.depot, incident: lane.incident, resource, quantity });
    }

    /// Adds a line of reasoning, with the incident and the resource that it is about, if any.
    pub fn explain(&mut self, incident: Option<usize>, resource: Option<usize>, text: impl Into<String>) {
        self.reasoning.push(Step { incident, resource, text: text.into() });
    }
}

/// Units of one resource on one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shipment {
    /// Where from.
    pub depot: usize,
    /// Where to.
    pub incident: usize,
    /// What.
    pub resource: usize,
    /// How many units.
    pub quantity: u64,
}

/// A line of reasoning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The incident that it is about.
    pub incident: Option<usize>,
    /// The resource that it is about.
    pub resource: Option<usize>,
    /// The line.
    pub text: String,
}

/// Formats a number for a line of reasoning, with a comma between thousands.
///
/// ```
/// assert_eq!(wardpost_sdk::allocation::grouped(1_344_009), "1,344,009");
/// ```
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
