//! Stock, depots, distances and need factors, and the allocation problem that they make.

mod conversion;
mod defaults;
mod depots;
mod distances;
mod factors;
mod goods;
mod site;
mod stock;
#[cfg(test)]
mod tests;
mod units;

use std::path::PathBuf;

use wardpost_model::logistics::{self, FloorPolicy, Lane, Problem};

use crate::allocation::MAX_RESOURCES;
use crate::gazetteer::LazyGazetteer;
use crate::table::{InputError, Quoted};
use crate::verified::VerifiedIncident;
pub use depots::Depot;
use distances::Distances;
use factors::{Factor, Factors};
use stock::Stock;

/// The officer's files.
#[derive(Clone, Debug, Default)]
pub struct SupplyFiles {
    /// What each depot holds.
    pub stock: PathBuf,
    /// Where the depots are.
    pub depots: Option<PathBuf>,
    /// How far each place is from each depot.
    pub distances: Option<PathBuf>,
    /// How much a person needs.
    pub factors: Option<PathBuf>,
}

/// The settings of one plan.
#[derive(Clone, Debug)]
pub struct PlanSettings {
    /// How many days it provides for.
    pub days: u32,
    /// The longest great-circle lane.
    pub range_km: u32,
    /// Rising percentages of need.
    pub floor_steps_pct: Vec<u32>,
}

/// An item of stock that has a need factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// Its name in the stock file, with its unit if it is held in several.
    pub name: String,
    /// What it is counted in, if not in pieces.
    pub unit: Option<String>,
    /// How need is worked out, and whose factor it is.
    pub basis: String,
}

/// All that the executor knows besides the incidents.
#[derive(Clone, Debug)]
pub struct Supplies {
    /// The depots, in the order of the stock file.
    pub depots: Vec<Depot>,
    /// The items, in the same order.
    pub items: Vec<Item>,
    /// What the officer should know about how the files were read, a sentence each.
    pub notes: Vec<String>,
    /// The units held, by depot, then by item.
    stock: Vec<Vec<u64>>,
    factors: Vec<Factor>,
    distances: Distances,
}

impl Supplies {
    /// Reads the files. It calls `gazetteer` only for a name that they do not place.
    pub fn load(files: &SupplyFiles, gazetteer: LazyGazetteer<'_>) -> Result<Self, InputError> {
        let mut notes = Vec::new();
        let mut stock = Stock::read(&files.stock, &mut notes)?;
        if let Some(path) = &files.depots {
            depots::locate_by_file(&mut stock.depots, path)?;
        }
        let distances =
            files.distances.as_ref().map(|path| Distances::read(path, &mut stock.depots, gazetteer));
        let distances = distances.transpose()?.unwrap_or_default();
        notes.extend(distances.unmatched_depots_note());
        let depots =
            depots::located(stock.depots, files.depots.as_deref(), &distances, gazetteer, &mut notes)?;

        let own = files
            .factors
            .as_ref()
            .map(|path| Factors::read(path, &mut notes))
            .transpose()?
            .unwrap_or_default();
        let (mut items, mut factors, mut held) = (Vec::new(), Vec::new(), vec![Vec::new(); depots.len()]);
        let mut unplanned = Vec::new();
        for goods in stock.goods {
            let default = || {
                let rule = defaults::find(&goods)?;
                if files.factors.is_some() {
                    notes.push(format!("The factors lack {}, so it has the default.", Quoted(&goods.name)));
                }
                Some(rule)
            };
            let Some((factor, unit, basis)) = own.find(&goods).or_else(default) else {
                unplanned.push(Quoted(&goods.name).to_string());
                continue;
            };
            for (depot, held) in held.iter_mut().enumerate() {
                held.push(goods.whole_units_at(depot));
            }
            if goods.has_fractions() {
                notes.push(format!("The stock of {} is rounded down to whole units.", Quoted(&goods.name)));
            }
            items.push(Item { name: goods.name, unit, basis });
            factors.push(factor);
        }
        if items.len() > MAX_RESOURCES {
            let message = format!("it is over the limit of {MAX_RESOURCES} items with a need per person");
            return Err(InputError::new(files.stock.display(), message));
        }
        if !unplanned.is_empty() {
            let names = unplanned.join(", ");
            let advice =
                "give a file with the columns item,per_person or item,per_person_per_day to --factors";
            if items.is_empty() {
                let message = format!("no item has a known need per person ({names}); {advice}");
                return Err(InputError::new(files.stock.display(), message));
            }
            notes.push(format!(
                "Not planned, for want of a need per person: {names}. To plan them, {advice}."
            ));
        }
        Ok(Self { depots, items, notes, stock: held, factors, distances })
    }

    /// The [notes](Self::notes), with what the officer should know of how the files fit `incidents`.
    pub(crate) fn notes_for(&self, incidents: &[VerifiedIncident]) -> Vec<String> {
        self.notes.iter().cloned().chain(self.distances.unmatched_incidents_note(incidents)).collect()
    }

    /// Builds the allocation problem, whose indices are those of the depots, the items and `incidents`. An incident
    /// with no head count needs nothing.
    pub fn problem(&self, incidents: &[VerifiedIncident], settings: &PlanSettings) -> Problem {
        let mut lanes = Vec::new();
        for (index, incident) in (0..).zip(incidents) {
            let listed = self.distances.to(&incident.id, &incident.place);
            for (from, depot) in self.depots.iter().enumerate() {
                let direct = || depot.point.map(|point| point.km_to(incident.place.point));
                let km = match listed {
                    Some(listed) => listed.get(&from).copied(),
                    None => direct().filter(|km| *km <= settings.range_km.into()),
                };
                lanes.extend(km.map(|km| Lane(from as u32, index, km.round() as u32)));
            }
        }
        let depot = |(depot, stock): (&Depot, &Vec<u64>)| logistics::Depot {
            id: depot.name.clone(),
            stock: stock.clone(),
            capacity: logistics::Capacity::default(),
        };
        let incident = |incident: &VerifiedIncident| logistics::Incident {
            id: incident.id.clone(),
            severity: incident.severity,
            population: incident.affected,
            need: self
                .factors
                .iter()
                .map(|factor| factor.need(incident.affected.unwrap_or(0), settings.days))
                .collect(),
        };
        Problem {
            policy: FloorPolicy { floor_steps_pct: settings.floor_steps_pct.clone() },
            resources: self.items.iter().map(|item| item.name.clone()).collect(),
            unit_loads: Vec::new(),
            depots: self.depots.iter().zip(&self.stock).map(depot).collect(),
            incidents: incidents.iter().map(incident).collect(),
            lanes,
        }
    }
}
