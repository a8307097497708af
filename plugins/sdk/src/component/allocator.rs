//! Exports the allocator interface. Casts between `usize` and `u32` lose nothing on `wasm32`.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use super::lifecycle::{Exports, plugin};
use super::worlds::Allocator::exports::wardpost::plugin::allocator as wit;
use super::worlds::Allocator::wardpost::plugin::logistics;
use crate::Allocator;
use crate::allocation::{Depot, Incident, Lane, Problem, Shipment, Step, Urgency};
use crate::trucks::{Capacity, Load, TruckSource, Trucks};

thread_local! {
    /// The handle of the host's problem, while it is being solved.
    static PROBLEM: Cell<Option<u32>> = const { Cell::new(None) };
}

impl<P: Allocator + 'static> wit::Guest for Exports<P> {
    fn allocate(problem: &logistics::Problem) -> Result<wit::Plan, String> {
        PROBLEM.set(Some(problem.handle()));
        let plan = plugin::<P>().allocate(&Problem {
            resource_count: problem.resource_count() as usize,
            depots: problem.depots().into_iter().map(|depot| Depot::new(depot.stock)).collect(),
            incidents: problem.incidents().into_iter().map(incident).collect(),
            lanes: problem.lanes().into_iter().map(lane).collect(),
            floor_steps_pct: problem.floor_steps_pct(),
            trucks: TruckSource::Host(trucks),
        });
        PROBLEM.set(None);
        let plan = plan?;
        Ok(wit::Plan {
            shipments: plan.shipments.into_iter().map(shipment).collect(),
            reasoning: plan.reasoning.into_iter().map(step).collect(),
        })
    }
}

fn trucks() -> Trucks {
    let Some(handle) = PROBLEM.get() else { return Trucks::default() };
    // SAFETY: `allocate` borrows the handle for as long as it is in `PROBLEM`, and this copy is never dropped.
    let problem = ManuallyDrop::new(unsafe { logistics::Problem::from_handle(handle) });
    Trucks::new(
        problem.capacities().into_iter().map(|it| Capacity::new(it.kg, it.m3)).collect(),
        problem.unit_loads().into_iter().map(|it| Load::new(it.kg, it.m3)).collect(),
    )
}

fn incident(incident: logistics::Incident) -> Incident {
    let severity = match incident.severity {
        logistics::Urgency::Critical => Urgency::Critical,
        logistics::Urgency::High => Urgency::High,
        logistics::Urgency::Moderate => Urgency::Moderate,
        logistics::Urgency::Low => Urgency::Low,
        logistics::Urgency::Unknown => Urgency::Unknown,
    };
    Incident::new(severity, incident.population, incident.need)
}

fn lane(lane: logistics::Lane) -> Lane {
    Lane::new(lane.depot as usize, lane.incident as usize, lane.km)
}

fn shipment(Shipment { depot, incident, resource, quantity }: Shipment) -> wit::Shipment {
    wit::Shipment { depot: depot as u32, incident: incident as u32, resource: resource as u32, quantity }
}

fn step(Step { incident, resource, text }: Step) -> wit::Step {
    let narrow = |index: usize| index as u32;
    wit::Step { incident: incident.map(narrow), resource: resource.map(narrow), text }
}
