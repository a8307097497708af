//! Works out what each incident still needs, and builds the allocation problem.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use wardpost_model::logistics::{self, FloorPolicy, Lane, Load, Problem};
use wardpost_model::sha256_hex;

use super::Supplies;
use super::deliveries::{Account, Baseline, Context, History, StockCounted};
use super::distances::Routes;
use super::starter::{self, People};
use crate::Need;
use crate::gazetteer::LazyGazetteer;
use crate::table::InputError;
use crate::verified::VerifiedIncident;

/// The age of the newest report past which a plan is taken for an exercise on a past event.
const EXERCISE_AGE: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The settings of one plan.
#[derive(Clone, Debug)]
pub struct PlanSettings {
    /// How many days it provides for.
    pub days: u32,
    /// The longest great-circle lane.
    pub range_km: u32,
    /// Rising percentages of need.
    pub floor_steps_pct: Vec<u32>,
    /// The least number of people that a starter allotment is for. With 0, none is given.
    pub starter_people: u64,
    /// Whether the stock was counted before the earlier deliveries left.
    pub stock_counted: StockCounted,
}

/// An allocation problem, and how its needs came about. Its indices are those of the depots, items and incidents.
pub struct Demand {
    /// The problem, whose needs and stock are what is left after the earlier deliveries.
    pub problem: Arc<Problem>,
    /// The time that those deliveries are counted up to.
    pub(crate) as_of: Timestamp,
    pub(crate) people: Vec<People>,
    /// How much the deliveries take off the need, by incident and then by item.
    pub(crate) delivered: Vec<Vec<u64>>,
    /// The needs of each incident that were met with items which are not in stock.
    pub(crate) otherwise_met: Vec<BTreeSet<Need>>,
    /// None if no deliveries were given.
    pub(crate) account: Option<Account>,
    /// The plan to compare this one with.
    pub(crate) baseline: Option<Baseline>,
    /// A hash of the stock as it was counted, by which a later plan can tell that it was not counted again.
    pub(crate) stock_sha256: String,
    pub(crate) notes: Vec<String>,
    /// Tells of closed roads that match no incident, and that supplies may be taking.
    pub(crate) road_warning: Option<String>,
}

impl Supplies {
    /// Works out the needs of `incidents` at `now`. It calls `gazetteer` only for a delivery's unknown place.
    pub fn demand(
        &self,
        incidents: &[VerifiedIncident],
        settings: &PlanSettings,
        history: &History,
        now: Timestamp,
        gazetteer: LazyGazetteer<'_>,
    ) -> Result<Demand, InputError> {
        let newest = incidents.iter().filter_map(|incident| incident.last_reported).max();
        let as_of = newest.filter(|newest| now.duration_since(*newest) > EXERCISE_AGE).unwrap_or(now);
        let people = starter::people(incidents, settings.starter_people);
        let names: Vec<_> = self.depots.iter().map(|depot| depot.name.as_str()).collect();
        let items: Vec<_> = self.items.iter().map(|item| &item.name).collect();
        let stock_sha256 = sha256_hex(serde_json::json!([names, items, self.stock]).to_string());

        let roads = self.distances.fit(incidents)?;
        let mut problem = self.problem(incidents, &roads.routes, &people, settings);
        let context = Context {
            incidents,
            people: &people,
            items: &self.items,
            depots: &names,
            stock_sha256: &stock_sha256,
            stock_counted: settings.stock_counted,
            days: settings.days,
            as_of,
            is_exercise: as_of != now,
            gazetteer,
        };
        let applied = history.apply(&context, &mut problem)?;
        Ok(Demand {
            problem: Arc::new(problem),
            as_of,
            people,
            delivered: applied.delivered,
            otherwise_met: applied.otherwise_met,
            account: applied.account,
            baseline: applied.baseline,
            stock_sha256,
            notes: [applied.notes, self.notes.clone(), Vec::from_iter(roads.note)].concat(),
            road_warning: roads.warning,
        })
    }

    /// The problem as if nothing had been delivered.
    fn problem(
        &self,
        incidents: &[VerifiedIncident],
        routes: &[Option<&Routes>],
        people: &[People],
        settings: &PlanSettings,
    ) -> Problem {
        let mut lanes = Vec::new();
        for ((index, incident), listed) in (0..).zip(incidents).zip(routes) {
            for (from, depot) in self.depots.iter().enumerate() {
                let direct = || depot.point.map(|point| point.km_to(incident.place.point));
                let km = match listed {
                    Some(listed) => listed.get(&from).copied(),
                    None => direct().filter(|km| *km <= settings.range_km.into()),
                };
                lanes.extend(km.map(|km| Lane(from as u32, index, km.round() as u32)));
            }
        }
        let depots: Vec<_> = (self.depots.iter().zip(&self.stock).enumerate())
            .map(|(index, (depot, stock))| logistics::Depot {
                id: depot.name.clone(),
                stock: stock.clone(),
                capacity: self.fleets.capacity(index, settings.days),
            })
            .collect();
        let incident = |(incident, people): (&VerifiedIncident, &People)| logistics::Incident {
            id: incident.id.clone(),
            severity: incident.severity,
            population: people.number(),
            need: (self.items.iter())
                .map(|item| {
                    item.factor.need(people.number().unwrap_or(0), incident.household_size, settings.days)
                })
                .collect(),
        };
        // A weight or volume is unknown only where no limit applies to it.
        let has_trucks = depots.iter().any(|depot| depot.capacity.kg.or(depot.capacity.m3).is_some());
        let unit_loads = (self.items.iter().filter(|_| has_trucks))
            .map(|item| Load { kg: item.load.kg.unwrap_or(0.0), m3: item.load.m3.unwrap_or(0.0) });
        Problem {
            policy: FloorPolicy { floor_steps_pct: settings.floor_steps_pct.clone() },
            resources: self.items.iter().map(|item| item.name.clone()).collect(),
            unit_loads: unit_loads.collect(),
            depots,
            incidents: incidents.iter().zip(people).map(incident).collect(),
            lanes,
        }
    }
}
